package web

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync"

	"playc/modules/module"
)

// opensslConn is TLS by the host's openssl program, for the suites that Go lacks. The program reaches
// the server through the connection that playc has made, so proxies and time limits hold as ever.
type opensslConn struct {
	net.Conn // to the server
	in       io.Writer
	out      io.Reader
	remarks  *bufio.Scanner
	end      func()

	mu     sync.Mutex
	broken error // why the server's side ended, unless it was closed in order
}

// secureWithOpenSSL is secure by other means. If the program is too old, or has no common suite either, that is ErrNoCommonSuite.
func (e *exchange) secureWithOpenSSL(server net.Conn, host string) (net.Conn, error) {
	socket := e.h.TempDir() + "/tls"
	args, err := e.opensslArgs(socket, host)
	if err != nil {
		return server, err
	}
	cmd, err := e.h.Prepare(module.Command{Args: args, Effect: module.Consults})
	if err != nil {
		return server, ErrNoCommonSuite
	}
	listener, err := new(net.ListenConfig).Listen(e.h.Context(), "unix", socket)
	if err != nil {
		return server, ErrNoCommonSuite
	}
	defer listener.Close()
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	remarks, remarksErr := cmd.StderrPipe()
	if errors.Join(inErr, outErr, remarksErr) != nil || cmd.Start() != nil {
		return server, ErrNoCommonSuite
	}
	c := &opensslConn{Conn: server, in: in, out: out, remarks: bufio.NewScanner(remarks)}
	c.end = sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() }) // its outcome has been read from its streams
	go c.relay(listener)
	return c, c.handshake(!e.Insecure)
}

func (e *exchange) opensslArgs(socket, host string) ([]string, error) {
	args := []string{"openssl", "s_client", "-unix", socket, "-brief", "-ign_eof", "-nocommands", "-tls1_2", "-cipher", "DEFAULT:@SECLEVEL=2"}
	check := "-verify_ip"
	if net.ParseIP(host) == nil {
		args, check = append(args, "-servername", host), "-verify_hostname"
	}
	if e.ClientCert != "" {
		args = append(args, "-cert", e.h.Abs(e.ClientCert), "-key", e.h.Abs(cmp.Or(e.ClientKey, e.ClientCert)))
	}
	if e.Insecure {
		return args, nil
	}
	trusted, err := e.roots()
	if err != nil {
		return nil, err
	}
	args = append(args, "-verify", "100", "-verify_return_error", check, host)
	if trusted.files == nil {
		return args, nil
	}
	bundle := socket + ".pem"
	return append(args, "-CAfile", bundle), e.h.WriteInPlace(bundle, string(bytes.Join(trusted.files, []byte("\n"))), 0o600)
}

// relay carries the encrypted bytes between the program and the server.
func (c *opensslConn) relay(listener net.Listener) {
	program, err := listener.Accept()
	if err != nil {
		return
	}
	defer program.Close()
	go func() { _, _ = io.Copy(c.Conn, program) }() // a failure shows in reading too
	_, err = io.Copy(program, c.Conn)
	c.mu.Lock()
	defer c.mu.Unlock()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.broken = err
	}
}

func (c *opensslConn) failure() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.broken
}

// handshake waits for the program's word. Nothing is given to it before that.
func (c *opensslConn) handshake(verified bool) error {
	for c.remarks.Scan() {
		line := c.remarks.Text()
		if line == "CONNECTION ESTABLISHED" {
			return nil
		} else if strings.HasPrefix(line, "verify error:") && verified {
			return &tls.CertificateVerificationError{Err: errors.New(line[strings.LastIndexByte(line, ':')+1:])}
		}
	}
	return cmp.Or(c.failure(), ErrNoCommonSuite)
}

func (c *opensslConn) Write(data []byte) (int, error) { return c.in.Write(data) }

// Read takes an end without TLS's own notice for an end, as Python does.
func (c *opensslConn) Read(data []byte) (int, error) {
	n, err := c.out.Read(data)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	for c.failure() == nil && c.remarks.Scan() {
		if line := c.remarks.Text(); strings.Contains(line, ":error:") && !strings.Contains(line, "unexpected eof") {
			return n, errors.New(line)
		}
	}
	return n, cmp.Or(c.failure(), err)
}

func (c *opensslConn) Close() error {
	c.end()
	return c.Conn.Close()
}
