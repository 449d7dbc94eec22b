package python

import (
	"bufio"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyjson"
)

//go:embed sidecar/*.py
var sidecarFiles embed.FS

// bootstrap reads the sidecar's files from its first line of input, so that nothing is written to disk.
const bootstrap = `import json, sys, types
sys.path.pop(0)
sys.modules["playc"] = types.ModuleType("playc")
sys.modules["playc"].__path__ = []
for name, source in json.loads(sys.stdin.buffer.readline()).items():
    module = sys.modules["playc." + name] = types.ModuleType("playc." + name)
    module.__package__ = "playc"
    setattr(sys.modules["playc"], name, module)
    exec(compile(source, "playc/" + name + ".py", "exec"), module.__dict__)
module.main()`

// sidecarModules are in the order in which they import each other.
var sidecarModules = []string{"link", "adapter", "values", "templates", "actions", "sources", "callbacks", "serve"}

// process is one sidecar. It serves one call at a time, and may ask questions of its own meanwhile.
type process struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr tail
	dirs   int // how many plugin folders it was started with
}

// tail keeps the end of what a process wrote.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-4096):]
	return len(p), nil
}

func (b *Bridge) dirs() (playbooks, plugins []string) {
	if b.catalog == nil {
		return nil, nil
	}
	return b.catalog.Dirs()
}

func (b *Bridge) start() (*process, error) {
	found, err := b.ready()
	if err != nil {
		return nil, err
	}
	cfg := b.options.Config
	playbooks, plugins := b.dirs()
	p := &process{cmd: exec.Command(found.interpreter, "-c", bootstrap), dirs: len(playbooks) + len(plugins)}
	p.cmd.Env, p.cmd.Dir, p.cmd.Stderr, p.cmd.WaitDelay = cfg.Environ(), cfg.Dir(), &p.stderr, 100*time.Millisecond
	if p.in, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("the Python bridge cannot start: %w", err)
	}
	p.out = bufio.NewReaderSize(out, 64<<10)
	sources := &value.Dict{}
	for _, name := range sidecarModules {
		source, err := sidecarFiles.ReadFile("sidecar/" + name + ".py")
		if err != nil {
			return nil, err
		}
		sources.Set(name, value.String(string(source)))
	}
	setup := value.NewDict(3).Set("playbooks", value.Strings(playbooks)).Set("plugins", value.Strings(plugins)).Set("verbosity", value.Int(cfg.Int("DEFAULT_VERBOSITY")))
	if err := errors.Join(p.send(sources), p.send(setup)); err != nil {
		return nil, p.died()
	}
	// Its first answer says that it has stopped reading ahead on the streams that it is about to move.
	if _, err := p.out.ReadBytes('\n'); err != nil {
		return nil, p.died()
	}
	return p, nil
}

func (p *process) send(message *value.Dict) error {
	line, err := pyjson.Encode(message, pyjson.Options{})
	if err == nil {
		_, err = io.WriteString(p.in, line+"\n")
	}
	return err
}

var errDied = errors.New("the Python bridge ended")

func (p *process) died() error {
	_ = p.cmd.Process.Kill()
	err := p.cmd.Wait()
	return fmt.Errorf("%w (%w): %s", errDied, err, strings.TrimSpace(string(p.stderr.text)))
}

// close lets the sidecar finish what its plugins do at exit.
func (p *process) close() {
	_ = p.in.Close()
	timer := time.AfterFunc(5*time.Second, func() { _ = p.cmd.Process.Kill() })
	defer timer.Stop()
	_ = p.cmd.Wait()
}

// PluginError is an exception in a plugin.
type PluginError struct {
	Text        string
	Unreachable bool
}

func (e *PluginError) Error() string { return e.Text }

// call sends one request, and answers the sidecar's questions until it replies.
func (b *Bridge) call(ctx context.Context, p *process, c *conversation, name string, args *value.Dict) (value.Value, error) {
	defer context.AfterFunc(ctx, func() { _ = p.cmd.Process.Kill() })()
	message := value.NewDict(2).Set("call", value.String(name)).Set("args", c.encode(args))
	for {
		if err := p.send(message); err != nil {
			return nil, errors.Join(err, p.died())
		}
		line, err := p.out.ReadString('\n')
		var decoded value.Value
		if err == nil {
			decoded, err = pyjson.Decode(line)
		}
		reply, ok := decoded.(*value.Dict)
		switch {
		case err != nil || !ok:
			return nil, p.died()
		case reply.Has("result"):
			return c.decode(reply.At("result")), nil
		case value.Truth(reply.At("undefined")):
			return nil, value.NewUndefined("%s", value.Text(reply.At("error"))).Err
		case reply.Has("error"):
			return nil, &PluginError{Text: value.Text(reply.At("error")), Unreachable: value.Truth(reply.At("unreachable"))}
		}
		question, _ := c.decode(reply.At("args")).(*value.Dict)
		answer, err := b.answer(c, value.Text(reply.At("ask")), question)
		if err != nil {
			c.refused = err
			message = value.NewDict(1).Set("error", value.String(err.Error()))
		} else {
			message = value.NewDict(1).Set("result", c.encode(answer))
		}
	}
}

func (b *Bridge) answer(c *conversation, question string, args *value.Dict) (value.Value, error) {
	text := value.Text(args.At("text"))
	switch question {
	case "print":
		if b.options.Stdout != nil {
			fmt.Fprintln(b.options.Stdout, text)
		}
	case "warn":
		b.options.Warn(diag.Warnf(diag.Pos{}, "%s", text))
	case "deprecated":
		b.options.Warn(&diag.Diagnostic{Severity: diag.Deprecation, Text: text})
	case "decrypt":
		plain, err := b.options.Decrypt([]byte(text))
		return value.Bytes(plain), err
	case "keys", "member":
		return c.read(question, args)
	default:
		if c.task == nil {
			return nil, fmt.Errorf("only an action plugin can ask for %s", question)
		}
		return c.task(question, args)
	}
	return value.None, nil
}

// pool has as many sidecars as calls overlap, since an action plugin holds one while it waits for its host.
type pool struct {
	mu       sync.Mutex
	idle     []*process
	held     []*process // by callback plugins, for the whole run
	count    int
	lastGrew time.Time
}

// A start costs far more than most calls, so a call first waits a while for a sidecar that is busy.
const (
	growthPause = 700 * time.Millisecond
	idlePoll    = 500 * time.Microsecond
)

func (b *Bridge) take(ctx context.Context) (*process, error) {
	playbooks, plugins := b.dirs()
	for asked := time.Now(); ctx.Err() == nil; time.Sleep(idlePoll) {
		b.pool.mu.Lock()
		if last := len(b.pool.idle) - 1; last >= 0 {
			p := b.pool.idle[last]
			if b.pool.idle = b.pool.idle[:last]; p.dirs == len(playbooks)+len(plugins) {
				b.pool.mu.Unlock()
				return p, nil
			}
			b.pool.count-- // Ansible's loaders remember what they did not find
			go p.close()
		}
		grow := b.pool.count == 0 || time.Since(asked) > growthPause && time.Since(b.pool.lastGrew) > growthPause
		if grow {
			b.pool.count, b.pool.lastGrew = b.pool.count+1, time.Now()
		}
		b.pool.mu.Unlock()
		if grow {
			p, err := b.start()
			if err != nil {
				b.give(nil)
			}
			return p, err
		}
	}
	return nil, ctx.Err()
}

// give returns a sidecar to the pool, or nil for one that is gone.
func (b *Bridge) give(p *process) {
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	if p == nil {
		b.pool.count--
	} else {
		b.pool.idle = append(b.pool.idle, p)
	}
}

// ask makes one call on any sidecar.
func (b *Bridge) ask(ctx context.Context, c *conversation, name string, args *value.Dict) (value.Value, error) {
	p, err := b.take(ctx)
	if err != nil {
		return nil, err
	}
	result, err := b.call(ctx, p, c, name, args)
	if errors.Is(err, errDied) || ctx.Err() != nil {
		p = nil
	}
	b.give(p)
	return result, err
}

// Close ends the sidecars.
func (b *Bridge) Close() {
	b.pool.mu.Lock()
	all := slices.Concat(b.pool.idle, b.pool.held)
	b.pool.idle, b.pool.held, b.pool.count = nil, nil, 0
	b.pool.mu.Unlock()
	var closing sync.WaitGroup
	for _, p := range all {
		closing.Go(p.close)
	}
	closing.Wait()
}
