//go:build unix

package pki

import (
	"bytes"
	"encoding/pem"
	"testing"
	"time"

	"playc/modules/internal/extended/pki/certs"
	"playc/modules/internal/extended/pki/der"
	"playc/modules/internal/extended/pki/keys"
	"playc/modules/internal/extended/pki/names"
	"playc/modules/module"
)

var sampleNames = []string{
	"DNS:Bücher.test", "IP:10.0.0.0/255.0.0.0", "IP:::1", "email:a@b", "URI:HTTP://u@B:01/a?#b", "RID:1.2.3",
	"otherName:1.2;c:1:41", "otherName:1.2;EXPLICIT:200A,UTF8:a", `dirName:CN=a\,\20, O=#41`,
}

// addBlock adds the label and content of a file's PEM block to the corpus.
func addBlock(f *testing.F, content []byte) {
	block, _ := pem.Decode(content)
	f.Add(block.Type, block.Bytes)
}

// A key that loads is the same key once it is stored again.
func FuzzKeys(f *testing.F) {
	h := newHost(f)
	for _, args := range [][]any{{"size", 1024}, {"type", "DSA", "size", 1024}, {"type", "ECC", "curve", "secp256r1"}, {"type", "Ed448"}, {"type", "X25519", "passphrase", "sesame"}} {
		for _, format := range []string{"auto", "pkcs8"} {
			h.run(&privateKeySpec, append([]any{"path", "key", "format", format, "format_mismatch", "convert"}, args...)...)
			addBlock(f, h.read("key"))
		}
	}
	for _, kind := range []string{"ecdsa", "ed25519", "dsa"} {
		h.run(&keyPairSpec, "path", "id", "type", kind, "backend", "cryptography", "private_key_format", "ssh")
		addBlock(f, h.read("id"))
	}
	f.Fuzz(func(t *testing.T, label string, data []byte) {
		content, passphrase := der.PEM(label, data), ""
		if label == "ENCRYPTED PRIVATE KEY" {
			passphrase = "sesame"
		}
		if public, err := keys.LoadSSH(content, ""); err == nil {
			if _, err := public.SSHLine(); err != nil {
				t.Fatal(err)
			}
		}
		if public, err := keys.LoadPublic(content); err == nil {
			certs.Numbers(public)
		}
		key, err := keys.Load(content, passphrase)
		if err != nil {
			return
		}
		stored, err := key.Store(keys.PKCS8, "")
		if err != nil {
			t.Fatal(err)
		}
		if again, err := keys.Load(stored, ""); err != nil || !again.Equal(&key.Public) {
			t.Fatalf("it changed on the way: %v", err)
		}
	})
}

// Whatever loads can be described and compared, and satisfies itself.
func FuzzCertificates(f *testing.F) {
	h := newHost(f)
	h.run(&privateKeySpec, "path", "key", "type", "Ed25519")
	h.run(&requestSpec, "path", "request", "privatekey_path", "key", "CN", "a", "subject_alt_name", sampleNames, "key_usage", "cRLSign",
		"extended_key_usage", "serverAuth", "basic_constraints", "CA:TRUE,pathlen:1", "name_constraints_permitted", "DNS:a",
		"authority_cert_issuer", "DNS:a", "authority_cert_serial_number", 1)
	h.run(&certificateSpec, "path", "certificate", "provider", "selfsigned", "privatekey_path", "key", "csr_path", "request")
	addBlock(f, h.read("request"))
	addBlock(f, h.read("certificate"))
	f.Fuzz(func(t *testing.T, label string, data []byte) {
		style, content := certs.Style{Spelling: names.Unicode, Brief: true}, der.PEM(label, data)
		request, err := certs.LoadRequest(content)
		if certificate, notOne := certs.Load(content); notOne == nil {
			request, err = &certificate.Request, nil
			_, _ = style.Certificate(certificate)
		}
		if err != nil {
			return
		}
		_, _ = style.Request(request)
		if request.Key.Type != keys.ECC { // some curves would start openssl
			_, _ = request.SignedBy(&module.Handle{}, request.Key)
		}
		for _, e := range request.Extensions {
			if !e.Equal(e) || !e.Satisfies(e) && e.OID != certs.TLSFeature {
				t.Fatalf("%s differs from itself", e.OID)
			}
		}
	})
}

// Text from a task or a file is refused, or gives something that can be read back.
func FuzzText(f *testing.F) {
	for _, text := range append([]string{"+1w2d3h4m5", "20300101000000+0100", string(der.PEM("A", []byte("a")))}, sampleNames...) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if general, err := names.General([]string{text}, "name"); err == nil {
			if n := der.Parse(general[0]); n.Err() != nil {
				t.Fatalf("%x is not DER", general[0])
			} else {
				names.Unicode.Format(n)
			}
		}
		now := time.Unix(2e9, 0)
		if at, err := certs.ParseTime(text, "time", now); err == nil && at.Year() > 0 {
			if again, err := certs.ParseTime(certs.FormatTime(at), "time", now); err != nil || !again.Equal(at) {
				t.Fatalf("%v came back as %v: %v", at, again, err)
			}
		}
		if blocks, err := der.Blocks([]byte(text)); err == nil && len(blocks) > bytes.Count([]byte(text), []byte("-----BEGIN")) {
			t.Fatalf("%d blocks", len(blocks))
		}
	})
}
