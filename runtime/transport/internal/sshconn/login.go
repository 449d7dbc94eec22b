package sshconn

import (
	"bytes"
	"io"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"playc/runtime/transport/internal/sshconf"
)

// login is one attempt of the built-in client.
type login struct {
	dialer   *Dialer
	settings *Settings
	config   *sshconf.Config
	timeout  time.Duration
	deadline *time.Timer // stopped while the user is asked something

	direct       bool // no proxy is on the way
	known        []*knownKey
	knownExactly bool
	hostKey      ssh.PublicKey // once it is accepted
	keyChanged   bool          // and yet accepted, so no secret may be sent
	keyAgent     io.Closer
	offered      []string            // the server's ways to authenticate
	passedOver   sshconf.Unsupported // a way that only OpenSSH has
	sentSecret   bool
	keyProblems  []string
}

// unhurried runs f, which waits for the user, outside the time limit.
func (l *login) unhurried(f func()) {
	l.deadline.Stop()
	defer l.deadline.Reset(l.timeout)
	f()
}

// stream is the byte stream under a connection. It counts reads, which show that the host is alive.
type stream struct {
	net.Conn
	reads   atomic.Int64
	greeted atomic.Bool // the server has sent its banner
	flowing atomic.Bool // a command has started
	start   []byte
	near    bool
	said    func() string // what a ProxyCommand printed
}

func (s *stream) Read(p []byte) (int, error) {
	// Until it runs a command, sshd holds each small packet back for as long as the one before is unconfirmed.
	if len(p) > 1 && !s.flowing.Load() {
		acknowledge(s.Conn)
	}
	n, err := s.Conn.Read(p)
	// The banner is read a byte at a time. A server that turns a client away may first say why.
	if s.reads.Add(1); !s.greeted.Load() {
		s.start = append(s.start[max(len(s.start)-3, 0):], p[:n]...)
		s.greeted.Store(bytes.Contains(s.start, []byte("SSH-")))
	}
	return n, err
}
