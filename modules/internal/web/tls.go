package web

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"path"
	"slices"
	"strings"

	"playc/modules/module"
)

// olderSuites are those that OpenSSL offers by default and Go only when asked. Appliances may have no others.
var olderSuites = []uint16{
	tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256,
	tls.TLS_RSA_WITH_AES_256_GCM_SHA384, tls.TLS_RSA_WITH_AES_128_GCM_SHA256,
	tls.TLS_RSA_WITH_AES_128_CBC_SHA256, tls.TLS_RSA_WITH_AES_256_CBC_SHA, tls.TLS_RSA_WITH_AES_128_CBC_SHA,
}

// ErrNoCommonSuite says that a server took none of the suites that Go has, nor openssl, before anything was sent to it.
var ErrNoCommonSuite = errors.New("the server's TLS suites, such as those with DHE, CCM or CBC with SHA-384")

func tlsConfig(h *module.Handle, o Options) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: true, Renegotiation: tls.RenegotiateFreelyAsClient} //nolint:gosec // secure sets VerifyConnection
	if o.ClientCert != "" {
		pair, err := tls.LoadX509KeyPair(h.Abs(o.ClientCert), h.Abs(cmp.Or(o.ClientKey, o.ClientCert)))
		if err != nil {
			return nil, err
		}
		// By itself Go withholds a certificate whose issuer the server does not list.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	for name := range strings.SplitSeq(strings.Join(o.Ciphers, ":"), ":") {
		if name != "" {
			config.CipherSuites = append(config.CipherSuites, cipherSuite(h, name))
		}
	}
	if config.CipherSuites == nil {
		for _, suite := range tls.CipherSuites() {
			config.CipherSuites = append(config.CipherSuites, suite.ID)
		}
		config.CipherSuites = append(config.CipherSuites, olderSuites...)
	}
	return config, nil
}

// secure starts TLS with a host.
func (e *exchange) secure(conn net.Conn, host string) (net.Conn, error) {
	config := e.tls.Clone()
	if config.ServerName = host; !e.Insecure {
		trusted, err := e.roots()
		if err != nil {
			return conn, err
		}
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if err := verify(state.PeerCertificates, trusted.pool, host); err != nil {
				return &tls.CertificateVerificationError{Err: err}
			}
			return nil
		}
	}
	client := tls.Client(conn, config)
	err := client.Handshake()
	if err != nil && e.Ciphers == nil && client.ConnectionState().CipherSuite == 0 && isHandshakeFailure(err) {
		err = ErrNoCommonSuite
	}
	return client, err
}

// isHandshakeFailure looks for the server's alert of that name. Its type is private, and only prints like the public one.
func isHandshakeFailure(err error) bool {
	const handshakeFailure = tls.AlertError(40)
	alert, ok := errors.AsType[*net.OpError](err)
	return ok && alert.Err.Error() == handshakeFailure.Error()
}

// verify checks a server's certificates as OpenSSL does: no key may be weak, and
// the common name counts in a certificate that lists no DNS name.
func verify(sent []*x509.Certificate, trusted *x509.CertPool, host string) error {
	leaf, options := *sent[0], x509.VerifyOptions{Roots: trusted, Intermediates: x509.NewCertPool()}
	for _, certificate := range sent[1:] {
		options.Intermediates.AddCert(certificate)
	}
	chains, err := sent[0].Verify(options)
	if err != nil {
		return err
	}
	chains = slices.DeleteFunc(chains, func(chain []*x509.Certificate) bool { return slices.ContainsFunc(chain, hasWeakKey) })
	if len(chains) == 0 {
		return errors.New("certificate key too weak")
	}
	// Go has held only the listed names to the limits of the issuers.
	limitsNames := func(c *x509.Certificate) bool { return len(c.PermittedDNSDomains)+len(c.ExcludedDNSDomains) > 0 }
	if len(leaf.DNSNames) == 0 && slices.ContainsFunc(chains, func(chain []*x509.Certificate) bool { return !slices.ContainsFunc(chain, limitsNames) }) {
		leaf.DNSNames = []string{leaf.Subject.CommonName}
	}
	return leaf.VerifyHostname(host)
}

// hasWeakKey applies OpenSSL's security level 2, which Python asks for.
func hasWeakKey(certificate *x509.Certificate) bool {
	switch key := certificate.PublicKey.(type) {
	case *rsa.PublicKey:
		return key.N.BitLen() < 2040
	case *ecdsa.PublicKey:
		return key.Params().BitSize < 224
	}
	return false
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

// authorities are the certificates that are trusted.
type authorities struct {
	pool  *x509.CertPool
	files [][]byte // that the pool was filled from; none if it is the platform's
}

// roots reads the trusted certificates afresh, since the task before may have installed one.
func roots(h *module.Handle, caFile string) (*authorities, error) {
	trusted := &authorities{pool: x509.NewCertPool()}
	add := func(name string) bool {
		pem, _ := h.ReadFile(name)
		if !trusted.pool.AppendCertsFromPEM(pem) {
			return false
		}
		trusted.files = append(trusted.files, pem)
		return true
	}
	if caFile != "" {
		if !add(caFile) {
			return nil, fmt.Errorf("%s holds no certificate that can be read", caFile)
		}
		return trusted, nil
	}
	if !slices.ContainsFunc([]string{h.Env.Get("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
		"/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}, add) {
		if system, err := x509.SystemCertPool(); err == nil {
			trusted.pool = system
		}
	}
	for _, dir := range [...]string{h.Env.Get("SSL_CERT_DIR"), "/etc/pki/tls/certs", "/etc/pki/ca-trust/extracted/pem", "/usr/share/ca-certificates/cacert.org", "/etc/ansible"} {
		entries, _ := h.ReadDir(dir)
		for _, entry := range entries {
			if slices.Contains([]string{".pem", ".cer", ".crt", ".0"}, path.Ext(entry.Name())) {
				add(dir + "/" + entry.Name())
			}
		}
	}
	// OpenSSL also trusts what is linked by its hash. The distribution's own are in the bundle already.
	entries, _ := h.ReadDir("/etc/ssl/certs")
	for _, entry := range entries {
		if name := "/etc/ssl/certs/" + entry.Name(); path.Ext(name) == ".0" && !strings.HasPrefix(h.RealPath(name), "/usr/share/ca-certificates/") {
			add(name)
		}
	}
	return trusted, nil
}
