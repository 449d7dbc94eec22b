package web

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"playc/ir/nss"
	"playc/modules/module"
)

// dial reaches a server or a proxy. The connection ends with the task.
func (e *exchange) dial(host, port string) (conn net.Conn, err error) {
	dialer := &net.Dialer{Timeout: cmp.Or(e.Timeout, 10*time.Second)}
	if e.UnixSocket != "" {
		conn, err = dialer.DialContext(e.h.Context(), "unix", e.h.Abs(e.UnixSocket))
	} else {
		conn, err = nss.Dial(e.h.Context(), dialer, host, port)
	}
	if err != nil {
		return nil, err
	}
	return impatientConn{conn, dialer.Timeout, context.AfterFunc(e.h.Context(), func() { conn.Close() })}, nil
}

// connect opens the way to target, and returns what the request line is to name. For a proxy it may add to the header.
func (e *exchange) connect(target address, header http.Header) (conn net.Conn, resource string, err error) {
	conn, resource, err = e.connectWith(e.secure, target, header)
	if errors.Is(err, ErrNoCommonSuite) && e.h.Which("openssl") != "" {
		conn, resource, err = e.connectWith(e.secureWithOpenSSL, target, header)
	}
	if errors.Is(err, ErrNoCommonSuite) && e.sent { // it is too late for another module to start over
		err = invalidError(describe(err).Error())
	}
	return conn, resource, err
}

func (e *exchange) connectWith(secure func(net.Conn, string) (net.Conn, error), target address, header http.Header) (conn net.Conn, resource string, err error) {
	proxy, next := address{}, target
	if !e.NoProxy && e.UnixSocket == "" {
		proxy = proxyFor(e.h.Env, target)
	}
	if proxy.host != "" && !proxy.isHTTP() {
		return nil, "", invalidError("playc does not support a proxy of the kind " + proxy.scheme)
	} else if proxy.host != "" {
		next = proxy
	}
	if conn, err = e.dial(next.hostname(), next.port()); err != nil {
		return nil, "", err
	}
	resource = target.resource()
	if user, password := proxy.credentials(); user != "" && password != "" {
		header.Set("Proxy-Authorization", login{user: user, password: password}.basic())
	}
	switch {
	case proxy.host != "" && target.scheme == "https":
		next, err = target, tunnel(conn, target, header)
	case proxy.host != "":
		resource = "http://" + target.host + resource
	}
	if err == nil && next.scheme == "https" {
		conn, err = secure(conn, next.hostname())
	}
	if err != nil {
		conn.Close()
		return nil, "", &net.OpError{Op: "dial", Err: err}
	}
	return conn, resource, nil
}

// tunnel asks a proxy for a line to target. It takes the proxy's credentials out of the header.
func tunnel(proxy net.Conn, target address, header http.Header) error {
	end := net.JoinHostPort(target.hostname(), target.port())
	own := http.Header{"Host": {end}}
	if proof := header.Get("Proxy-Authorization"); proof != "" {
		own.Set("Proxy-Authorization", proof)
		header.Del("Proxy-Authorization")
	}
	if err := writeHead(proxy, http.MethodConnect, end, own); err != nil {
		return err
	}
	answer, err := readHead(bufio.NewReader(proxy)) // nothing follows it, since in TLS the client speaks first
	if err == nil && answer.Status != http.StatusOK {
		err = fmt.Errorf("Tunnel connection failed: %d %s", answer.Status, answer.Reason)
	}
	return err
}

// impatientConn times out when nothing moves in either direction, however long the whole transfer takes.
type impatientConn struct {
	net.Conn
	timeout time.Duration
	unwatch func() bool
}

func (c impatientConn) Close() error {
	c.unwatch()
	return c.Conn.Close()
}

func (c impatientConn) Read(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // fails only on a closed connection, as the read then does
	return c.Conn.Read(data)
}

func (c impatientConn) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(data)
}

// proxyFor reads the task's environment. Without a proxy the address has no host.
func proxyFor(env module.Environment, target address) address {
	setting := func(name string) string {
		if text, ok := env.Lookup(name); ok {
			return text
		}
		return env.Get(strings.ToUpper(name))
	}
	proxy := setting(target.scheme + "_proxy")
	for exception := range strings.SplitSeq(setting("no_proxy"), ",") {
		suffix := "." + strings.ToLower(strings.TrimLeft(strings.TrimSpace(exception), "."))
		if suffix == ".*" || strings.HasSuffix("."+strings.ToLower(target.hostname()), suffix) && suffix != "." ||
			strings.HasSuffix("."+strings.ToLower(target.host), suffix) && suffix != "." {
			proxy = ""
		}
	}
	scheme, rest, found := strings.Cut(strings.TrimSpace(proxy), "://")
	if !found {
		scheme, rest = "http", scheme
	}
	// A password may hold any character unescaped, so the host is what follows the last @.
	at := strings.LastIndexByte(rest, '@')
	host, _ := cutBefore(rest[at+1:], "/")
	return address{scheme: strings.ToLower(scheme), login: rest[:max(0, at)], host: host}
}

func requestFailed(reason string) error {
	return fmt.Errorf("Request failed: <urlopen error %s>", reason)
}

// describe words a failure to get an answer as urllib does, since playbooks retry on those words.
func describe(err error) error {
	operation, _ := errors.AsType[*net.OpError](err)
	dialling := operation != nil && operation.Op == "dial"
	if invalid, ok := errors.AsType[invalidError](err); ok {
		return invalid
	} else if errors.Is(err, ErrNoCommonSuite) {
		return fmt.Errorf("playc does not support %w", ErrNoCommonSuite)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return requestFailed("[Errno -2] Name or service not known")
	} else if ok {
		return requestFailed("[Errno -3] Temporary failure in name resolution")
	}
	switch invalid, _ := errors.AsType[*tls.CertificateVerificationError](err); {
	case invalid != nil:
		return requestFailed("[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: " + invalid.Err.Error())
	case dialling && operation.Timeout():
		return requestFailed("timed out")
	case dialling:
		return requestFailed(module.ErrorText(operation.Err))
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errors.New("Connection failure: timed out")
	case errors.Is(err, io.EOF):
		return errors.New("Connection failure: Remote end closed connection without response")
	}
	return errors.New("Connection failure: " + module.ErrorText(err))
}
