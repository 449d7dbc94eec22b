package sshconn

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"playc/ir/diag"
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

// hasOwnAskPass reports whether ssh has a program of the user's to put its questions to.
func (d *Dialer) hasOwnAskPass() bool {
	env := d.local().Getenv
	return env("SSH_ASKPASS") != "" && env("SSH_ASKPASS_REQUIRE") != "never" && (env("DISPLAY")+env("WAYLAND_DISPLAY") != "" || env("SSH_ASKPASS_REQUIRE") == "force")
}

// asksOwnProgram reports whether ssh would put a question to that program, and not to the terminal.
func (d *Dialer) asksOwnProgram() bool {
	return d.hasOwnAskPass() && (d.Prompt == nil || d.local().Getenv("SSH_ASKPASS_REQUIRE") != "")
}
