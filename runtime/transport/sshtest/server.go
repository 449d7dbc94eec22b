// Package sshtest is an SSH server for tests. It runs in the test's process, on a
// loopback port, and needs no root: commands run as the current user, in a home of their own.
package sshtest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"
)

// Options vary a Server. The zero value accepts only the server's KeyFile.
type Options struct {
	Password string   // is accepted too, if set
	Shell    string   // the login shell; /bin/sh if empty
	Env      []string // laid over the login's environment
	// Configure may change the server's keys and ways to authenticate.
	Configure func(*ssh.ServerConfig)
	// OpenSSH hands each connection to the real sshd, and skips the test if there is none. It
	// lets in only the current user, with KeyFile, and takes no other option than Env.
	OpenSSH bool
}

// Server is a running SSH server. In process it accepts any user name, and forwards TCP to loopback addresses only.
type Server struct {
	Host       string
	Port       int
	Home       string // of the login
	KeyFile    string // the client's private key
	KnownHosts string // a file with the server's key
	// ConfigFile is an ssh_config that sends every host name to this server, and keeps the user's own files out.
	ConfigFile string

	options     Options
	connections atomic.Int64
	flowing     sync.RWMutex

	mu   sync.Mutex
	open []*faultyConn
}

// Start starts a server that stops when the test ends.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	s := &Server{
		Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, options: options, Home: Home(t),
		KeyFile: filepath.Join(folder, "key"), KnownHosts: filepath.Join(folder, "known_hosts"), ConfigFile: filepath.Join(folder, "config"),
	}
	hostKey, hostPEM := NewKey(t)
	userKey, userPEM := NewKey(t)
	clientConfig := fmt.Sprintf("HostName %s\nPort %d\nIdentityFile %q\nIdentityAgent none\nUserKnownHostsFile %q\nGlobalKnownHostsFile /dev/null\n",
		s.Host, s.Port, s.KeyFile, s.KnownHosts)
	if err := errors.Join(
		os.WriteFile(s.KeyFile, userPEM, 0o600), os.WriteFile(s.ConfigFile, []byte(clientConfig), 0o600),
		os.WriteFile(s.KnownHosts, fmt.Appendf(nil, "[%s]:%d %s", s.Host, s.Port, ssh.MarshalAuthorizedKey(hostKey.PublicKey())), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	config := s.serverConfig(hostKey, userKey.PublicKey())
	t.Cleanup(func() {
		_ = listener.Close()
		s.Drop()
	})
	serve := func(c net.Conn) { s.serve(c, config) }
	if options.OpenSSH {
		serve = s.realServer(t, hostPEM, userKey.PublicKey())
	}
	go s.accept(listener, serve)
	return s
}

// NewKey returns a new key, and its private half as a key file holds it.
func NewKey(t testing.TB) (ssh.Signer, []byte) {
	t.Helper()
	_, private, err := ed25519.GenerateKey(nil)
	signer, signerErr := ssh.NewSignerFromKey(private)
	block, blockErr := ssh.MarshalPrivateKey(private, "")
	if err := errors.Join(err, signerErr, blockErr); err != nil {
		t.Fatal(err)
	}
	return signer, pem.EncodeToMemory(block)
}

// InventoryVars are the variables of an INI inventory's host line that lead to this server.
func (s *Server) InventoryVars() string {
	return fmt.Sprintf("ansible_host=%s ansible_port=%d ansible_ssh_common_args='-F %s'", s.Host, s.Port, s.ConfigFile)
}

// Connections is how many clients have connected so far.
func (s *Server) Connections() int { return int(s.connections.Load()) }

// Drop cuts every open connection.
func (s *Server) Drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.open {
		_ = c.Close()
	}
	s.open = nil
}

// Forget closes every open connection on the client's side only, as a router that has lost its state would.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.open {
		c.forgotten.Store(true)
		_ = c.Conn.Close()
	}
}

// Stall holds back all that the server sends, until resume is called.
func (s *Server) Stall() (resume func()) {
	s.flowing.Lock()
	return s.flowing.Unlock
}

func (s *Server) serverConfig(hostKey ssh.Signer, userKey ssh.PublicKey) *ssh.ServerConfig {
	verdict := func(ok bool) (*ssh.Permissions, error) {
		if !ok {
			return nil, errors.New("denied")
		}
		return &ssh.Permissions{}, nil
	}
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		return verdict(bytes.Equal(key.Marshal(), userKey.Marshal()))
	}}
	if s.options.Password != "" {
		config.PasswordCallback = func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			return verdict(string(password) == s.options.Password)
		}
	}
	config.AddHostKey(hostKey)
	if s.options.Configure != nil {
		s.options.Configure(config)
	}
	return config
}

func (s *Server) accept(listener net.Listener, serve func(net.Conn)) {
	for {
		socket, err := listener.Accept()
		if err != nil {
			return
		}
		c := &faultyConn{Conn: socket, flowing: &s.flowing, closed: make(chan struct{})}
		c.close = sync.OnceFunc(func() { close(c.closed) })
		s.connections.Add(1)
		s.mu.Lock()
		s.open = append(s.open, c)
		s.mu.Unlock()
		go serve(c)
	}
}

// faultyConn is the server's end of a connection.
type faultyConn struct {
	net.Conn
	flowing   *sync.RWMutex
	forgotten atomic.Bool
	closed    chan struct{}
	close     func()
}

func (c *faultyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil && c.forgotten.Load() {
		<-c.closed
	}
	return n, err
}

func (c *faultyConn) Write(p []byte) (int, error) {
	c.flowing.RLock()
	forgotten := c.forgotten.Load()
	c.flowing.RUnlock()
	if forgotten {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (c *faultyConn) Close() error {
	c.close()
	return c.Conn.Close()
}

func (s *Server) serve(c net.Conn, config *ssh.ServerConfig) {
	defer c.Close()
	login, channels, requests, err := ssh.NewServerConn(c, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for channel := range channels {
		switch channel.ChannelType() {
		case "session":
			go s.session(login, channel)
		case "direct-tcpip":
			go forward(channel)
		default:
			_ = channel.Reject(ssh.UnknownChannelType, "")
		}
	}
}

func forward(request ssh.NewChannel) {
	var to struct {
		Host     string
		Port     uint32
		From     string
		FromPort uint32
	}
	if ssh.Unmarshal(request.ExtraData(), &to) != nil || !net.ParseIP(to.Host).IsLoopback() {
		_ = request.Reject(ssh.Prohibited, "only loopback addresses")
		return
	}
	far, err := net.Dial("tcp", net.JoinHostPort(to.Host, strconv.Itoa(int(to.Port))))
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	defer far.Close()
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	go func() {
		_, _ = io.Copy(channel, far)
		_ = channel.Close()
	}()
	_, _ = io.Copy(far, channel)
}
