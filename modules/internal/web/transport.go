package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"playc/modules/module"
)

func newTransport(h *module.Handle, o Options) (*http.Transport, error) {
	timeout := cmp.Or(o.Timeout, 10*time.Second)
	config, err := tlsConfig(h, o)
	if err != nil {
		return nil, describe(err)
	}
	transport := &http.Transport{
		TLSClientConfig: config, DisableKeepAlives: true, DisableCompression: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if o.UnixSocket != "" {
				network, address = "unix", h.Abs(o.UnixSocket)
			}
			conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return impatientConn{conn, timeout}, nil
		},
	}
	if !o.NoProxy && o.UnixSocket == "" {
		transport.Proxy = func(r *http.Request) (*url.URL, error) { return proxyFor(h.Env, r.URL) }
	}
	return transport, nil
}

// impatientConn times out when nothing moves in either direction, however long the whole transfer takes.
type impatientConn struct {
	net.Conn
	timeout time.Duration
}

func (c impatientConn) Read(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // fails only on a closed connection, as the read then does
	return c.Conn.Read(data)
}

func (c impatientConn) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(data)
}

// proxyFor reads the task's environment, which Go's own look-up would miss.
func proxyFor(env module.Environment, target *url.URL) (*url.URL, error) {
	setting := func(name string) string {
		if text, ok := env.Lookup(name); ok {
			return text
		}
		return env.Get(strings.ToUpper(name))
	}
	proxy := setting(target.Scheme + "_proxy")
	for exception := range strings.SplitSeq(setting("no_proxy"), ",") {
		suffix := "." + strings.ToLower(strings.TrimLeft(strings.TrimSpace(exception), "."))
		if suffix == ".*" || strings.HasSuffix("."+strings.ToLower(target.Hostname()), suffix) && suffix != "." ||
			strings.HasSuffix("."+strings.ToLower(target.Host), suffix) && suffix != "." {
			proxy = ""
		}
	}
	if proxy == "" {
		return nil, nil //nolint:nilnil // how net/http is told to connect directly
	}
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	parsed, err := url.Parse(proxy)
	if err != nil {
		return nil, errors.New("the proxy's address is not a URL")
	}
	return parsed, nil
}

func tlsConfig(h *module.Handle, o Options) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: o.Insecure} //nolint:gosec // only with validate_certs: false
	if o.ClientCert != "" {
		pair, err := tls.LoadX509KeyPair(h.Abs(o.ClientCert), h.Abs(cmp.Or(o.ClientKey, o.ClientCert)))
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	for name := range strings.SplitSeq(strings.Join(o.Ciphers, ":"), ":") {
		if name != "" {
			config.CipherSuites = append(config.CipherSuites, cipherSuite(h, name))
		}
	}
	return config, nil
}

// cipherSuite finds a suite by OpenSSL's name for it.
func cipherSuite(h *module.Handle, name string) uint16 {
	respell := strings.NewReplacer("TLS_RSA_WITH_", "", "TLS_", "", "WITH_", "", "CBC_", "", "AES_", "AES", "POLY1305_SHA256", "POLY1305", "_", "-")
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		if name == suite.Name || name == respell.Replace(suite.Name) {
			return suite.ID
		}
	}
	h.Refuse("the cipher " + name + ": name each suite in full")
	return 0
}

// roots reads the trusted certificates afresh, since the task before may have installed one.
func roots(h *module.Handle, caFile string) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	add := func(name string) bool {
		pem, _ := h.ReadFile(name)
		return pool.AppendCertsFromPEM(pem)
	}
	if caFile != "" {
		if !add(caFile) {
			return nil, fmt.Errorf("%s holds no certificate that can be read", caFile)
		}
		return pool, nil
	}
	if !slices.ContainsFunc([]string{h.Env.Get("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
		"/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}, add) {
		if system, err := x509.SystemCertPool(); err == nil {
			pool = system
		}
	}
	for _, dir := range [...]string{h.Env.Get("SSL_CERT_DIR"), "/etc/pki/tls/certs", "/etc/ansible"} {
		entries, _ := h.ReadDir(dir)
		for _, entry := range entries {
			if slices.Contains([]string{".pem", ".cer", ".crt", ".0"}, path.Ext(entry.Name())) {
				add(dir + "/" + entry.Name())
			}
		}
	}
	return pool, nil
}

func requestFailed(reason string) error {
	return fmt.Errorf("Request failed: <urlopen error %s>", reason)
}

// describe words a failure to get an answer as urllib does, since playbooks retry on those words.
func describe(err error) error {
	operation, _ := errors.AsType[*net.OpError](err)
	dialling := operation != nil && (operation.Op == "dial" || operation.Op == "proxyconnect")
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
		return requestFailed(module.ErrorText(err))
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errors.New("Connection failure: timed out")
	case errors.Is(err, io.EOF):
		return errors.New("Connection failure: Remote end closed connection without response")
	}
	return errors.New("Connection failure: " + module.ErrorText(err))
}
