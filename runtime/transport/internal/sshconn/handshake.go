package sshconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"playc/modules/agent/launch"
	"playc/runtime/transport/internal/sshconf"
)

var errDropped = errors.New("kex" + droppedWords + "Connection closed by remote host") // OpenSSH's words

// connect logs in with the built-in client. Hops, if there are any, replace the host's own ProxyJump.
func (d *Dialer) connect(ctx context.Context, s *Settings, config *sshconf.Config, hops []string, depth int) (_ *client, err error) {
	if jump := config.Named("proxyjump"); len(hops) == 0 && jump != "" {
		hops = strings.Split(config.Tokens(jump), ",")
	}
	var through *client
	server := firstHop(ctx, config)
	if len(hops) > 0 {
		if through, err = d.jump(ctx, s, config.File, hops, depth); err != nil {
			return nil, err
		}
		server += " " + strings.Join(hops, ",")
	}
	done, err := d.turn(ctx, server)
	if err != nil {
		return nil, err
	}
	defer func() { done(errors.Is(err, errDropped)) }()

	l := &login{dialer: d, settings: s, config: config, timeout: cmp.Or(config.Duration("connecttimeout"), s.Timeout)}
	wire, err := l.open(ctx, through)
	for left := config.Int("connectionattempts", 1) - 1; err != nil && left > 0 && ctx.Err() == nil; left-- {
		time.Sleep(time.Second)
		wire, err = l.open(ctx, through)
	}
	if err != nil {
		return nil, err
	}
	return l.handshake(ctx, wire)
}

func (l *login) open(ctx context.Context, through *client) (*stream, error) {
	c := l.config
	if command := c.Named("proxycommand"); through == nil && command != "" {
		// It keeps the terminal, on which it may ask questions, so it must ignore the terminal's Ctrl-C.
		ignoreInterrupt := "trap '' INT; "
		if strings.HasSuffix(l.dialer.local().Getenv("SHELL"), "csh") {
			ignoreInterrupt = "onintr -; "
		}
		process, err := launch.Start(l.dialer.local().Command(context.WithoutCancel(ctx), ignoreInterrupt+"exec "+c.Tokens(command)))
		if err != nil {
			return nil, fmt.Errorf("ProxyCommand: %w", err)
		}
		console := launch.Attend(process, nil, nil)
		return &stream{Conn: proxyConn{console: console}, said: func() string { console.Drain(); return console.Said() }}, nil
	}

	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	dialer := &net.Dialer{}
	if source := c.Get("bindaddress"); source != "" {
		local, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(source, "0"))
		if err != nil {
			return nil, fmt.Errorf("BindAddress: %w", err)
		}
		dialer.LocalAddr = local
	}
	dial, network := dialer.DialContext, "tcp"
	switch family := c.Get("addressfamily"); {
	case through != nil:
		dial = through.ssh.DialContext
	case family == "inet":
		network = "tcp4"
	case family == "inet6":
		network = "tcp6"
	}
	socket, err := dial(ctx, network, net.JoinHostPort(c.Host(), c.Port()))
	if err != nil {
		if errors.Is(err, syscall.ECONNRESET) {
			return nil, errDropped
		}
		return nil, l.dialError(err)
	}
	peer, _ := socket.RemoteAddr().(*net.TCPAddr)
	l.direct = through == nil
	return &stream{Conn: socket, near: l.direct && peer != nil && peer.IP.IsLoopback()}, nil
}

// dialError uses OpenSSH's words, which playbooks and people search for.
func (l *login) dialError(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		why := lookup.Err
		if lookup.IsNotFound {
			why = "Name or service not known"
		}
		// Without cgo, Go knows the hosts file and DNS, but not mDNS, LDAP or libvirt's names.
		if lookup.IsNotFound && l.settings.Client == Auto && hasOtherResolvers() {
			return sshconf.Unsupported("the name " + l.config.Host() + " is in neither DNS nor the hosts file")
		}
		return fmt.Errorf("ssh: Could not resolve hostname %s: %s", l.config.Host(), why)
	}
	why := "Connection timed out"
	if timeout, ok := errors.AsType[net.Error](err); !ok || !timeout.Timeout() {
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		why = strings.ToUpper(err.Error()[:1]) + err.Error()[1:]
	}
	return fmt.Errorf("ssh: connect to host %s port %s: %s", l.config.Host(), l.config.Port(), why)
}

func (l *login) handshake(ctx context.Context, wire *stream) (*client, error) {
	var late atomic.Bool
	l.deadline = time.AfterFunc(l.timeout, func() { late.Store(true); _ = wire.Close() })
	defer l.deadline.Stop()
	defer context.AfterFunc(ctx, func() { _ = wire.Close() })()
	defer l.closeKeyAgent()

	config, err := l.clientConfig()
	if err != nil {
		_ = wire.Close()
		return nil, err
	}
	c, channels, requests, err := ssh.NewClientConn(wire, net.JoinHostPort(l.config.Host(), l.config.Port()), config)
	switch {
	case err == nil:
		return l.newClient(ssh.NewClient(c, channels, requests), wire), nil
	case late.Load() && wire.reads.Load() <= 1: // the one read that closing has ended
		return nil, fmt.Errorf("Connection timed out during banner exchange\r\nConnection to %s port %s timed out", l.config.Host(), l.config.Port()) // OpenSSH's words
	case late.Load():
		return nil, fmt.Errorf("the connection to %s port %s timed out during the login", l.config.Host(), l.config.Port())
	}
	if _, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return nil, sshconf.Unsupported("the host shares no algorithm with the built-in client")
	}
	if refused, ok := errors.AsType[hostKeyError](err); ok {
		return nil, refused
	}
	if errors.Is(err, errNoMoreWays) || strings.Contains(err.Error(), "unable to authenticate") {
		return nil, l.denied()
	}
	if wire.said != nil && wire.said() != "" {
		return nil, fmt.Errorf("ProxyCommand: %s", wire.said())
	}
	if !wire.greeted.Load() {
		return nil, fmt.Errorf("%w\r\nConnection closed by %s port %s", errDropped, l.config.Host(), l.config.Port())
	}
	return nil, fmt.Errorf("the connection to %s port %s was closed: %w", l.config.Host(), l.config.Port(), err)
}

func (l *login) clientConfig() (*ssh.ClientConfig, error) {
	standard, weak := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	var empty string
	choose := func(option string, standard, weak []string) []string {
		chosen := l.config.Algorithms(option, standard, slices.Concat(standard, weak))
		if len(chosen) == 0 { // the library would take that for its defaults
			empty = option
		}
		return chosen
	}
	l.known, l.knownExactly = l.knownKeys()
	config := &ssh.ClientConfig{
		User: l.config.User(),
		Config: ssh.Config{
			KeyExchanges: choose("kexalgorithms", standard.KeyExchanges, weak.KeyExchanges),
			Ciphers:      choose("ciphers", standard.Ciphers, weak.Ciphers),
			MACs:         choose("macs", standard.MACs, weak.MACs),
		},
		HostKeyAlgorithms: preferKnown(choose("hostkeyalgorithms", standard.HostKeys, weak.HostKeys), l.known),
		HostKeyCallback:   func(_ string, _ net.Addr, key ssh.PublicKey) error { return l.checkHostKey(key) },
		AuthCallback:      l.authenticator(),
	}
	if empty != "" {
		return nil, sshconf.Unsupported("the built-in client has none of the algorithms in " + empty)
	}
	return config, nil
}

// proxyConn is a ProxyCommand as a connection. The SSH library uses only the methods that are given here.
type proxyConn struct {
	net.Conn
	console *launch.Console
}

func (p proxyConn) Read(b []byte) (int, error)  { return p.console.Out.Read(b) }
func (p proxyConn) Write(b []byte) (int, error) { return p.console.Stdin.Write(b) }
func (proxyConn) LocalAddr() net.Addr           { return &net.TCPAddr{} }
func (proxyConn) RemoteAddr() net.Addr          { return &net.TCPAddr{} }

func (p proxyConn) Close() error {
	p.console.Terminate()
	_ = p.console.Stdin.Close()
	// What it has printed is still to be read, so its pipes stay a moment longer.
	go func() { p.console.Drain(); p.console.Stop() }()
	return nil
}

func hasOtherResolvers() bool {
	data, _ := os.ReadFile("/etc/nsswitch.conf")
	for line := range strings.Lines(string(data)) {
		if sources, ok := strings.CutPrefix(line, "hosts:"); ok {
			return slices.ContainsFunc(strings.Fields(sources), func(source string) bool {
				return source != "files" && source != "dns" && source != "myhostname" && source[0] != '['
			})
		}
	}
	return false
}
