//go:build unix

package pki

import (
	"bytes"
	"encoding/pem"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"playc/ir/value"
	"playc/modules/internal/extended/pki/der"
	"playc/modules/module"
)

// host is a folder in which modules run.
type host struct {
	testing.TB
	dir string
}

func newHost(t testing.TB) host { return host{t, t.TempDir()} }

func (h host) call(spec *module.Spec, probe bool, args ...any) *value.Dict {
	return module.Run(h.Context(), spec, &module.Request{Args: module.Fields(args...), Dir: h.dir, Probe: probe}, nil)
}

// run expects success, and reports whether there was a change.
func (h host) run(spec *module.Spec, args ...any) bool {
	h.Helper()
	result := h.call(spec, false, args...)
	if value.Truth(result.At("failed")) {
		h.Fatalf("%s: %s", spec.Name, value.Text(result.At("msg")))
	}
	return value.Truth(result.At("changed"))
}

func (h host) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h host) read(name string) []byte {
	content, err := os.ReadFile(filepath.Join(h.dir, name))
	h.must(err)
	return content
}

func (h host) write(name string, content []byte) {
	h.must(os.WriteFile(filepath.Join(h.dir, name), content, 0o600))
}

func (h host) perm(name string) os.FileMode {
	info, err := os.Lstat(filepath.Join(h.dir, name))
	h.must(err)
	return info.Mode().Perm()
}

func TestWhatCannotBeReadIsHandedOverAndStays(t *testing.T) {
	h := newHost(t)
	h.run(&privateKeySpec, "path", "good", "type", "ECC", "curve", "secp256r1")
	good, _ := pem.Decode(h.read("good"))
	octets := der.Encode(der.OctetString, make([]byte, 32))
	pkcs8 := func(algorithm ...[]byte) []byte {
		return der.PEM("PRIVATE KEY", der.Seq(der.Small(0), der.Seq(algorithm...), der.Encode(der.OctetString, octets)))
	}
	key := []any{"regenerate", "full_idempotence"}
	signed := []any{"privatekey_path", "good"}
	for name, c := range map[string]struct {
		spec    *module.Spec
		content []byte
		args    []any
	}{
		"an unknown algorithm": {&privateKeySpec, pkcs8(der.OID("2.16.840.1.101.3.4.3.17")), key},
		"an unknown curve":     {&privateKeySpec, pkcs8(der.OID("1.2.840.10045.2.1"), der.OID("1.2.156.10197.1.301")), key},
		"DER":                  {&privateKeySpec, good.Bytes, key},
		"OpenSSH's format":     {&privateKeySpec, der.PEM("OPENSSH PRIVATE KEY", good.Bytes), key},
		"one long line":        {&privateKeySpec, bytes.ReplaceAll(h.read("good"), []byte("\n"), []byte(" ")), key},
		"a wrong public point": {&privateKeySpec, der.PEM(good.Type, append(bytes.Clone(good.Bytes[:len(good.Bytes)-4]), "oops"...)), key},
		"an unknown cipher": {&privateKeySpec, pem.EncodeToMemory(&pem.Block{
			Type: good.Type, Bytes: octets, Headers: map[string]string{"Proc-Type": "4,ENCRYPTED", "DEK-Info": "ARIA-128-CBC,00"},
		}), []any{"passphrase", "sesame"}},
		"an unknown scheme":    {&privateKeySpec, der.PEM("ENCRYPTED PRIVATE KEY", der.Seq(der.Seq(der.OID("1.2.840.113549.1.5.3")), octets)), []any{"passphrase", "sesame"}},
		"an odd OpenSSH key":   {&keyPairSpec, der.PEM("OPENSSH PRIVATE KEY", good.Bytes), key},
		"an odd public key":    {&publicKeySpec, der.PEM("PUBLIC KEY", good.Bytes), signed},
		"an odd request":       {&requestSpec, der.PEM("CERTIFICATE REQUEST", good.Bytes), signed},
		"a trusted root":       {&certificateSpec, der.PEM("TRUSTED CERTIFICATE", good.Bytes), append([]any{"provider", "selfsigned"}, signed...)},
		"parameters for X9.42": {&dhParamSpec, der.PEM("X9.42 DH PARAMETERS", good.Bytes), []any{"size", 512}},
	} {
		h.write("odd", c.content)
		if result := h.call(c.spec, false, append([]any{"path", "odd"}, c.args...)...); !result.Has(module.HandOver) {
			t.Errorf("%s was not handed over: %s", name, value.Repr(result))
		}
		if !bytes.Equal(h.read("odd"), c.content) {
			t.Errorf("%s was replaced", name)
		}
	}
}

func TestNamesWithSeveralSpellingsAreHandedOver(t *testing.T) {
	h := newHost(t)
	h.run(&privateKeySpec, "path", "key", "type", "Ed25519")
	for _, name := range []string{"DNS:ß☃", "DNS:é。b", "URI:git://", "URI:https://[::1]/", "email:a@"} {
		if result := h.call(&requestPipeSpec, false, "privatekey_path", "key", "subject_alt_name", name); !result.Has(module.HandOver) {
			t.Errorf("%s was not handed over: %s", name, value.Repr(result))
		}
	}
}

func TestAKeyStaysHoweverItWasSaved(t *testing.T) {
	h := newHost(t)
	h.run(&privateKeySpec, "path", "key", "type", "Ed25519")
	clean := string(h.read("key"))
	for _, saved := range []string{
		clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSpace(clean), "  " + strings.ReplaceAll(clean, "\n", " \n  "),
		"Bag Attributes\n    friendlyName: caf\xe9\n" + clean + string(der.PEM("CERTIFICATE", []byte("more"))),
	} {
		if h.write("key", []byte(saved)); h.run(&privateKeySpec, "path", "key", "type", "Ed25519", "format", "pkcs8", "passphrase", "") {
			t.Errorf("replaced %q", saved)
		}
	}
}

func TestANewKeyNeverInheritsWideRights(t *testing.T) {
	for _, spec := range []*module.Spec{&privateKeySpec, &keyPairSpec} {
		h := newHost(t)
		h.write("key", nil)
		h.must(os.Chmod(h.dir+"/key", 0o644))
		h.must(os.Link(h.dir+"/key", h.dir+"/old"))
		h.must(os.Symlink("old", h.dir+"/link"))
		for _, name := range []string{"link", "key"} {
			h.run(spec, "path", name, "size", 1024, "force", true)
		}
		h.run(spec, "path", "symbolic", "size", 1024, "mode", "u+w")
		// New content starts with the mode of the file that it replaces, so that has to be narrowed first.
		for _, name := range []string{"key", "old", "link", "symbolic"} {
			if perm := h.perm(name); perm != 0o600 {
				t.Errorf("%s: %s has the mode %o", spec.Name, name, perm)
			}
		}
	}
}

type task struct {
	spec *module.Spec
	args []any
}

func tasks(bits int) []task {
	return []task{
		{&privateKeySpec, []any{"path", "key", "size", bits}},
		{&publicKeySpec, []any{"path", "public", "privatekey_path", "key"}},
		{&requestSpec, []any{"path", "request", "privatekey_path", "key", "common_name", "a.test"}},
		{&certificateSpec, []any{"path", "certificate", "privatekey_path", "key", "csr_path", "request", "provider", "selfsigned"}},
		{&certificateInfoSpec, []any{"path", "certificate"}},
		{&keyPairSpec, []any{"path", "id", "size", bits}},
		{&dhParamSpec, []any{"path", "dh", "size", 512}},
	}
}

func TestProbesAnswerOnlyOnceConverged(t *testing.T) {
	h := newHost(t)
	for _, task := range tasks(1024) {
		if before := h.call(task.spec, true, task.args...); (before != nil) != (task.spec == &certificateInfoSpec) {
			t.Errorf("%s: the first probe gave %v", task.spec.Name, before)
		}
		if h.run(task.spec, task.args...); h.call(task.spec, true, task.args...) == nil {
			t.Errorf("%s does not answer a probe", task.spec.Name)
		}
	}
	block, _ := pem.Decode(h.read("dh"))
	if prime := der.Parse(block.Bytes).Fields(2, 2)[0].Int(); !prime.ProbablyPrime(10) || !new(big.Int).Rsh(prime, 1).ProbablyPrime(10) {
		t.Errorf("%v is no safe prime", prime)
	}
}

func BenchmarkConverged(b *testing.B) {
	h := newHost(b)
	for _, task := range tasks(4096) {
		h.run(task.spec, task.args...)
		b.Run(task.spec.ShortName(), func(b *testing.B) {
			for b.Loop() {
				h.run(task.spec, task.args...)
			}
		})
	}
}

func TestAKeyPairThatCannotBeWrittenKeepsTheOldKey(t *testing.T) {
	h := newHost(t)
	h.run(&keyPairSpec, "path", "id", "type", "ed25519", "backend", "cryptography")
	old := h.read("id")
	h.must(os.Remove(filepath.Join(h.dir, "id.pub")))
	h.must(os.MkdirAll(filepath.Join(h.dir, "id.pub", "in the way"), 0o755))
	result := h.call(&keyPairSpec, false, "path", "id", "type", "ecdsa", "backend", "cryptography")
	if !value.Truth(result.At("failed")) || !bytes.Equal(h.read("id"), old) {
		t.Errorf("the key is not the old one, or the task has not failed: %s", value.Repr(result))
	}
}

// Red Hat's takes a host key that the group ssh_keys may read, and others do not.
func TestSSHKeygenJudgesAKeyThatAGroupMayRead(t *testing.T) {
	h := newHost(t)
	h.run(&keyPairSpec, "path", "id", "type", "ed25519", "backend", "cryptography")
	h.must(os.Chmod(filepath.Join(h.dir, "id"), 0o640))
	for program, fails := range map[string]bool{"true": false, "false": true} {
		standIn, err := exec.LookPath(program)
		h.must(err)
		bin := t.TempDir()
		h.must(os.Symlink(standIn, filepath.Join(bin, "ssh-keygen")))
		request := &module.Request{Args: module.Fields("path", "id", "type", "ed25519"), Dir: h.dir, Env: []string{"PATH=" + bin}}
		if result := module.Run(t.Context(), &keyPairSpec, request, nil); value.Truth(result.At("failed")) != fails || value.Truth(result.At("changed")) {
			t.Errorf("with %s as ssh-keygen: %s", program, value.Repr(result))
		}
	}
}
