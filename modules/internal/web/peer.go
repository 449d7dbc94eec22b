package web

import (
	"crypto/x509"
	"errors"
)

// VerifyPeer checks the certificates that a server sent as OpenSSL does. With no host, any name will do.
func VerifyPeer(sent []*x509.Certificate, trusted *x509.CertPool, host string) error {
	err := verify(sent, trusted, host)
	if _, wrongName := errors.AsType[x509.HostnameError](err); wrongName && host == "" {
		return nil
	}
	return err
}
