// Package sidecar runs Python on the controller. A parent process loads
// ansible-core once, and plugins run in workers that it forks, which costs a few
// milliseconds each. So a plugin that hangs or crashes takes only its own call
// with it. The Python is in the folder playc, and is never written to disk.
package sidecar

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"playc/builtins/gate"
	"playc/ir/value"
	"playc/modules/module"
)

//go:embed playc/*.py
var sources embed.FS

// Script returns the command that runs a script, which cannot import from the working folder.
func Script(ctx context.Context, interpreter, script string, env []string, dir string) *exec.Cmd {
	// sys is built in. Since 3.13 Python imports linecache before the first line, which only the variable prevents.
	const first = `import sys
sys.path[:] = [path for path in sys.path if path]
import os
if os.environ.get("PYTHONSAFEPATH") == "playc":
    del os.environ["PYTHONSAFEPATH"]
`
	cmd := gate.Command(ctx, interpreter, "-c", first+script)
	cmd.Env, cmd.Dir = append([]string{"PYTHONSAFEPATH=playc"}, slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return pair == "PYTHONSAFEPATH=" })...), dir
	return cmd
}

// bootstrap makes the sources on its first line of input importable.
const bootstrap = `import importlib.machinery, json
class Sources:
    files = json.loads(sys.stdin.buffer.readline())
    def find_spec(self, name, *_):
        if name in self.files:
            return importlib.machinery.ModuleSpec(name, self, is_package=name == "playc")
    def create_module(self, spec):
        pass
    def exec_module(self, module):
        module.__file__ = module.__name__.replace(".", "/") + ".py"
        exec(compile(self.files[module.__name__], module.__file__, "exec"), module.__dict__)
sys.meta_path.insert(0, Sources())
import playc.serve
playc.serve.main()`

// What Options.Tell is told of.
const (
	Print       = "print"
	Warning     = "WARNING"
	Deprecation = "DEPRECATION WARNING"
	Junk        = "junk"
)

// Options say how to start a sidecar, and connect it to its run.
type Options struct {
	Context     context.Context // holds the gate
	Interpreter string
	Env         []string
	Dir         string
	TempDir     string // in which ansible-core makes a folder for each process
	Stderr      io.Writer
	Tell        func(notice, text string)
	Decrypt     func(ciphertext []byte) ([]byte, error)
	Spares      bool // fork workers before they are needed
	// Start has the arguments of parent.start.
	Start *value.Dict
	// Revision rises when Settings, the arguments of parent.configure, change.
	Revision func() int
	Settings func() *value.Dict
}

// Sidecar is safe for concurrent use. Its parent starts with the first fork, and again if it dies.
type Sidecar struct {
	options Options
	turn    chan struct{} // held by whoever speaks to the parent
	parent  *parent

	warming context.Context // of the work in the background
	cool    context.CancelFunc
	used    atomic.Bool // a worker has been asked for
	closed  atomic.Bool
}

// New returns a Sidecar that has started nothing.
func New(options Options) *Sidecar {
	s := &Sidecar{options: options, turn: make(chan struct{}, 1)}
	s.warming, s.cool = context.WithCancel(context.Background())
	return s
}

type parent struct {
	line
	cmd      *exec.Cmd
	stdin    io.Closer
	passing  *net.UnixConn // takes the socket of each new worker
	stderr   tail
	revision int
	loaded   map[Plugin]bool
	spares   map[Role][]*Worker

	mu      sync.Mutex
	ended   []value.Value // workers that are yet to be reaped
	lessons []Call
	taught  map[string]bool
}

// Plugin names a plugin for the parent to load, so that each worker need not.
type Plugin struct{ Kind, Name string }

// tail passes on what a process writes, and keeps the end of it.
type tail struct {
	to   io.Writer
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-4096):]
	_, _ = t.to.Write(p) // the process must not block because nobody reads
	return len(p), nil
}

func (s *Sidecar) start() (*parent, error) {
	o := &s.options
	p := &parent{cmd: Script(o.Context, o.Interpreter, bootstrap, o.Env, o.Dir), stderr: tail{to: o.Stderr}, revision: -1, loaded: map[Plugin]bool{}}
	p.spares, p.taught = map[Role][]*Worker{}, map[string]bool{}
	passing, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	p.passing, p.cmd.ExtraFiles = passing, []*os.File{theirs}
	p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, 100*time.Millisecond
	in, inErr := p.cmd.StdinPipe()
	out, outErr := p.cmd.StdoutPipe()
	if err = errors.Join(inErr, outErr); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		passing.Close()
		return nil, fmt.Errorf("the Python bridge cannot start: %w", err)
	}
	p.line, p.stdin = newLine(o, in, out), in
	return p, nil
}

// greet gives a new parent its sources, and has it load ansible-core.
func (p *parent) greet(start *value.Dict) error {
	files := &value.Dict{}
	paths, _ := fs.Glob(sources, "playc/*.py") // the pattern is right
	for _, path := range paths {
		source, _ := sources.ReadFile(path)
		name := strings.TrimSuffix(strings.TrimSuffix(path, ".py"), "/__init__")
		files.Set(strings.ReplaceAll(name, "/", "."), value.String(string(source)))
	}
	if err := p.send(files); err != nil {
		return err
	}
	if _, err := p.receive(); err != nil {
		return err
	}
	_, err := p.exchange(Call{Function: "parent.start", Args: start})
	return err
}

// withParent runs use while nobody else speaks to the parent. Ending ctx kills it, since a plugin may hang as it loads.
func (s *Sidecar) withParent(ctx context.Context, use func(*parent) error) (err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	} else if ctx == s.warming && s.closed.Load() {
		return context.Canceled
	}
	p, isNew := s.parent, s.parent == nil
	if isNew {
		if p, err = s.start(); err != nil {
			return err
		}
	}
	spared := context.AfterFunc(ctx, func() { _ = p.cmd.Process.Kill() })
	if s.parent = p; isNew {
		if err = p.greet(s.options.Start); err != nil && !errors.Is(err, errBroken) {
			err = fmt.Errorf("%w as it started: %w", errBroken, err)
		}
	}
	if err == nil {
		err = use(p)
	}
	if spared() && !errors.Is(err, errBroken) {
		return err
	}
	s.parent = nil
	p.dropSpares()
	_ = p.cmd.Process.Kill()
	_ = p.passing.Close()
	status := p.cmd.Wait()
	if isNew || !s.used.Load() {
		p.removeTemp(s.options.TempDir)
	}
	if ctx.Err() == nil {
		return fmt.Errorf("%w (%s: %v): %s", err, s.options.Interpreter, status, strings.TrimSpace(string(p.stderr.text)))
	}
	return ctx.Err()
}

// removeTemp stands in for a parent that was killed before any plugin ran, and so has left its folder empty.
func (p *parent) removeTemp(dir string) {
	names, _ := fs.Glob(os.DirFS(dir), fmt.Sprintf("ansible-local-%d????????", p.cmd.Process.Pid)) // the pattern is right
	for _, name := range names {
		_ = os.Remove(filepath.Join(dir, name)) // nothing depends on it
	}
}

// Call makes a call in the parent itself.
func (s *Sidecar) Call(ctx context.Context, call Call) error {
	return s.withParent(ctx, func(p *parent) error {
		_, err := p.exchange(call)
		return err
	})
}

// prepare brings the parent up to date for a fork.
func (p *parent) prepare(options *Options, plugins []Plugin) error {
	p.mu.Lock()
	calls := p.lessons
	p.lessons = nil
	p.mu.Unlock()
	if revision := options.Revision(); revision != p.revision {
		p.revision, calls = revision, append(calls, Call{Function: "parent.configure", Args: options.Settings()})
	}
	for _, plugin := range plugins {
		if !p.loaded[plugin] {
			p.loaded[plugin], calls = true, append(calls, Call{Function: "parent.preload", Args: module.Fields("kind", plugin.Kind, "name", plugin.Name)})
		}
	}
	for _, call := range calls {
		p.dropSpares()
		if _, err := p.exchange(call); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the parent. Its workers should be closed first, since it removes their temporary folder.
func (s *Sidecar) Close() {
	if s.closed.Store(true); !s.used.Load() {
		s.cool() // no plugin has anything to do at exit
	}
	defer time.AfterFunc(patience, s.cool).Stop()
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if p := s.parent; p != nil {
		s.parent = nil
		p.dropSpares()
		defer time.AfterFunc(patience, func() { _ = p.cmd.Process.Kill() }).Stop()
		_ = errors.Join(p.stdin.Close(), p.passing.Close(), p.cmd.Wait()) // nothing is left to fail
	}
}
