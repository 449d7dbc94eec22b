package database

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"strings"

	"playc/modules/internal/web"
	"playc/modules/module"
)

// TLS names the files of a secured connection.
type TLS struct {
	Authorities string // if "", the server is not verified
	Host        string // the name that its certificate must have, if any
	Cert, Key   string
	// AddressAsName lets a certificate that lists no address have Host's as a name, as libpq does.
	AddressAsName bool
}

// Config reads the files.
func (t TLS) Config(h *module.Handle) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: true} //nolint:gosec // VerifyConnection does it, as OpenSSL would
	if t.Authorities != "" {
		content, err := h.ReadFile(t.Authorities)
		if err != nil {
			return nil, err
		}
		trusted := x509.NewCertPool()
		if !trusted.AppendCertsFromPEM(content) {
			return nil, fmt.Errorf("no certificate found in %s", t.Authorities)
		}
		config.VerifyConnection = func(state tls.ConnectionState) error {
			host, leaf := t.Host, state.PeerCertificates[0]
			if t.AddressAsName && net.ParseIP(host) != nil && len(leaf.IPAddresses) == 0 && (leaf.Subject.CommonName == host || slices.Contains(leaf.DNSNames, host)) {
				host = ""
			}
			if err := web.VerifyPeer(state.PeerCertificates, trusted, host); err != nil {
				return &tls.CertificateVerificationError{Err: err}
			}
			return nil
		}
	}
	if t.Cert == "" {
		return config, nil
	}
	cert, err := h.ReadFile(t.Cert)
	if err != nil {
		return nil, err
	}
	key, err := h.ReadFile(cmp.Or(t.Key, t.Cert))
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(key); block == nil || strings.HasPrefix(block.Type, "ENCRYPTED") || len(block.Headers) > 0 {
		h.Refuse("a client key that is encrypted or not in PEM")
	}
	pair, err := tls.X509KeyPair(cert, key)
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return config, err
}
