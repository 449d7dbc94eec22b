package sshconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"playc/ir/diag"
	"playc/runtime/transport/internal/conn"
	"playc/runtime/transport/internal/sshconf"
)

// maxHandshakes to one address stays below sshd's MaxStartups, past which it drops connections at random.
const maxHandshakes = 8

// Dialer holds what a run's SSH connections share: files that were read, unlocked keys and jump hosts.
type Dialer struct {
	Environ []string
	Dir     string
	// CanAskPass says that the running program calls AnswerIfAsked.
	CanAskPass bool
	Warn       diag.Sink
	Verbose    func(level int, host, text string)
	Prompt     func(text string, echo bool) (string, error) // nil without a terminal

	local     func() *sshconf.Local
	setUp     sync.Once
	hosts     knownHosts
	keys      keyFiles
	prompting sync.Mutex

	mu         sync.Mutex
	handshakes map[string]*turns
	jumps      map[string]*jumpHost
}

// Dial logs in, or leaves that to the first command if OpenSSH is needed. Fresh passes over a ControlMaster.
func (d *Dialer) Dial(ctx context.Context, s Settings, fresh bool) (conn.Conn, error) {
	d.setUp.Do(func() { d.local = sync.OnceValue(func() *sshconf.Local { return sshconf.NewLocal(d.Environ, d.Dir) }) })
	args, err := s.arguments()
	if err != nil {
		return nil, err
	}
	plain := args
	if fresh {
		args = append([]string{"-o", "ControlPath=none"}, args...)
	}
	config, err := d.local().Resolve(ctx, args, s.Host)
	if err != nil {
		return nil, err
	}
	why := d.whyOpenSSH(&s, config)
	if why == "" {
		d.Verbose(3, s.Host, fmt.Sprintf("ESTABLISH SSH CONNECTION FOR USER: %s (%s port %s, built-in client)", config.User(), config.Host(), config.Port()))
		logIn := func(ctx context.Context) (*client, error) { return d.connect(ctx, &s, config, nil, 0) }
		c, err := logIn(ctx)
		if err == nil {
			c.logIn = logIn
			return c, nil
		}
		var needed bool
		if why, needed = errors.AsType[sshconf.Unsupported](err); !needed {
			return nil, err
		}
	}
	if s.Client == Builtin {
		return nil, fmt.Errorf("OpenSSH is needed because %s, but PLAYC_SSH is builtin", why)
	}
	if _, err := exec.LookPath(s.Executable); err != nil {
		return nil, fmt.Errorf("OpenSSH is needed because %s: %w", why, err)
	}
	d.Verbose(3, s.Host, fmt.Sprintf("ESTABLISH SSH CONNECTION FOR USER: %s (with %s, because %s)", config.User(), s.Executable, why))
	switch {
	case !s.shares(config):
	case config.Named("controlpath") != "" && (openMaster(config) != "" || config.Get("controlmaster") != "" || s.ControlPath != ""):
		_ = os.MkdirAll(s.ControlDir, 0o700) // ssh says so if it needs the folder
		args = slices.Concat(args, masterArgs)
	default:
		if master := newMasterPath(s.ControlDir); master != "" {
			return d.openSSH(ctx, &s, config, slices.Concat([]string{"-o", "ControlPath=" + master}, plain, masterArgs), master)
		}
	}
	return d.openSSH(ctx, &s, config, args, "")
}

func (d *Dialer) whyOpenSSH(s *Settings, config *sshconf.Config) sshconf.Unsupported {
	switch {
	case s.Client == OpenSSH:
		return "PLAYC_SSH is openssh"
	case s.Executable != "ssh":
		return "ssh_executable is set"
	}
	if path := openMaster(config); path != "" {
		return sshconf.Unsupported("a ControlMaster is open at " + path)
	}
	if config.On("gssapiauthentication") && config.On("gssapidelegatecredentials") {
		return "Kerberos credentials are to be delegated"
	}
	return config.Unsupported
}

// Close ends the connections to jump hosts.
func (d *Dialer) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, jump := range d.jumps {
		jump.cancel()
	}
}

// turns are the handshakes that may be under way with one server.
type turns struct {
	taken chan struct{}
	limit int // under the dialer's lock
}

// turn waits until one more handshake with a server may start, and returns the function that ends it.
// A server that drops one is given one fewer from then on.
func (d *Dialer) turn(ctx context.Context, server string) (func(dropped bool), error) {
	d.mu.Lock()
	if d.handshakes == nil {
		d.handshakes = map[string]*turns{}
	}
	t := d.handshakes[server]
	if t == nil {
		t = &turns{taken: make(chan struct{}, maxHandshakes), limit: maxHandshakes}
		d.handshakes[server] = t
	}
	d.mu.Unlock()
	select {
	case t.taken <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	var once sync.Once
	return func(dropped bool) {
		once.Do(func() {
			d.mu.Lock()
			defer d.mu.Unlock()
			if dropped && t.limit > 1 {
				t.limit--
			} else {
				<-t.taken
			}
		})
	}, nil
}

// firstHop names the server that sees a login's handshake first: by its address, since it may have many names.
// Hosts behind one ProxyCommand count as one.
func firstHop(ctx context.Context, config *sshconf.Config) string {
	if command := config.Named("proxycommand"); command != "" {
		return command
	}
	host := config.Host()
	if config.Named("proxyjump") == "" {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if addresses, _ := net.DefaultResolver.LookupHost(ctx, host); len(addresses) > 0 {
			host = slices.Min(addresses)
		}
	}
	return host + " " + config.Port()
}

// ask puts one question at a time to the user.
func (d *Dialer) ask(config *sshconf.Config, question string, echo bool) (string, error) {
	if d.Prompt == nil || config.On("batchmode") {
		return "", errors.New("there is no terminal to ask on")
	}
	d.prompting.Lock()
	defer d.prompting.Unlock()
	return d.Prompt(question, echo)
}

// jumpHost is a connection that all the hosts behind it share.
type jumpHost struct {
	done   chan struct{}
	client *client
	err    error
	cancel context.CancelFunc
}

func (j *jumpHost) failed() bool {
	select {
	case <-j.done:
		return j.err != nil || !j.client.Alive()
	default:
		return false
	}
}

const maxJumps = 10

// jump returns the connection to the last of the hops, through those before it.
func (d *Dialer) jump(ctx context.Context, s *Settings, file string, hops []string, depth int) (*client, error) {
	if depth > maxJumps {
		return nil, errors.New("the ProxyJump settings form a loop")
	}
	// The depth is part of the key so that a loop ends, instead of waiting for itself.
	key := fmt.Sprint(file, hops, depth)
	d.mu.Lock()
	j := d.jumps[key]
	if j == nil || j.failed() {
		own, cancel := context.WithCancel(context.Background())
		j = &jumpHost{done: make(chan struct{}), cancel: cancel}
		if d.jumps == nil {
			d.jumps = map[string]*jumpHost{}
		}
		d.jumps[key] = j
		go func() {
			defer close(j.done)
			if j.client, j.err = d.dialJump(own, &Settings{Timeout: s.Timeout}, file, hops, depth); j.err == nil {
				context.AfterFunc(own, j.client.Close)
			}
		}()
	}
	d.mu.Unlock()
	select {
	case <-j.done:
		return j.client, j.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// dialJump follows ssh: of the command line, only -F applies to a jump host.
func (d *Dialer) dialJump(ctx context.Context, s *Settings, file string, hops []string, depth int) (*client, error) {
	last := hops[len(hops)-1]
	hop, err := url.Parse("ssh://" + strings.TrimPrefix(last, "ssh://"))
	if err != nil {
		return nil, sshconf.Unsupported("the jump host " + strconv.Quote(last) + " is not understood")
	}
	var args []string
	for _, flag := range [][]string{{"-F", file}, {"-l", hop.User.Username()}, {"-p", hop.Port()}} {
		if flag[1] != "" {
			args = append(args, flag...)
		}
	}
	config, err := d.local().Resolve(ctx, args, hop.Hostname())
	if err != nil {
		return nil, err
	}
	s.Executable = "ssh"
	if why := d.whyOpenSSH(s, config); why != "" {
		return nil, why
	}
	c, err := d.connect(ctx, s, config, slices.Clip(hops[:len(hops)-1]), depth+1)
	if err != nil {
		return nil, fmt.Errorf("jump host %s: %w", cmp.Or(hop.Host, last), err)
	}
	return c, nil
}
