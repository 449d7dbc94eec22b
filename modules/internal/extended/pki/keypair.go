package pki

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"os"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/pki/der"
	"playc/modules/internal/extended/pki/keys"
	"playc/modules/module"
)

type keyPairArgs struct {
	Path             string              `type:"path" is:"required" doc:"The file of the private key. The public key's has .pub added."`
	State            string              `default:"present" choices:"present|absent" doc:"Whether the two files should exist."`
	Type             string              `default:"rsa" choices:"rsa|dsa|rsa1|ecdsa|ed25519" refused:"OpenSSH dropped it in 7.6" only:"rsa1" doc:"The algorithm."`
	Size             argspec.Opt[int]    `doc:"The bits of the key: by default 4096 for rsa, 1024 for dsa and 256 for ecdsa."`
	Force            bool                `default:"false" doc:"Make the key anew even if it is as asked."`
	Comment          argspec.Opt[string] `doc:"The comment after the public key."`
	Regenerate       string              `default:"partial_idempotence" choices:"never|fail|partial_idempotence|full_idempotence|always" doc:"When an existing key may be replaced. Only the last two replace one that cannot be read."`
	Passphrase       string              `is:"secret" doc:"The passphrase that protects the key. The backend opensshbin takes no notice of it."`
	PrivateKeyFormat string              `default:"auto" choices:"auto|pkcs1|pkcs8|ssh" doc:"How the private key is stored. A key in another format is replaced."`
	Backend          string              `default:"auto" choices:"auto|cryptography|opensshbin" doc:"Whether ssh-keygen or playc makes the key. auto takes ssh-keygen if there is one, and no passphrase."`
}

var keyPairSpec = module.Spec{
	Name: "community.crypto.openssh_keypair", Doc: "Keeps a private and a public key for OpenSSH in two files.",
	Files: true, Check: true, Diff: true, TestedAgainst: "OpenSSH",
	Result: record("openssh_keypair", "size:int type:str filename:str fingerprint:str public_key:str comment:str"), Main: module.Func[keyPairArgs](runKeyPair),
}

// keyPair is one task's work.
type keyPair struct {
	*keyPairArgs
	h      *module.Handle
	keygen string // the program, if that is the backend
	bits   int
}

func runKeyPair(h *module.Handle, a *keyPairArgs) *value.Dict {
	p := newKeyPair(h, a)
	old := p.look()
	now, changed := old, false
	if a.State == "absent" {
		for _, path := range p.paths() {
			there := h.Exists(path)
			if changed = changed || there; there && !h.Check {
				h.Must(h.Remove(path))
			}
		}
	} else {
		now, changed = p.converge(old)
	}
	result := module.Fields("changed", changed, "size", p.bits, "type", a.Type, "filename", a.Path,
		"fingerprint", now.fingerprint(), "public_key", now.line, "comment", now.comment)
	if h.Diff {
		if a.State == "absent" {
			now = pairState{}
		}
		module.Add(result, "diff", diff(old.summary(), now.summary()))
	}
	return result
}

func newKeyPair(h *module.Handle, a *keyPairArgs) *keyPair {
	p := &keyPair{keyPairArgs: a, h: h, bits: a.Size.Or(map[string]int{"rsa": 4096, "dsa": 1024, "ecdsa": 256}[a.Type])}
	if a.Backend == "opensshbin" || a.Backend == "auto" && a.Passphrase == "" {
		if p.keygen, a.Passphrase = h.Which("ssh-keygen"), ""; p.keygen == "" && a.Backend != "auto" {
			h.Fail("Cannot find the OpenSSH binary in the PATH")
		}
	}
	switch {
	case a.Type == "ed25519":
		p.bits = 256
	case a.Type == "rsa" && p.bits < 1024:
		h.Fail("For RSA keys, the minimum size is 1024 bits and the default is 4096 bits. Attempting to use bit lengths under 1024 will cause the module to fail.")
	case a.Type == "dsa" && p.bits != 1024:
		h.Fail("DSA keys must be exactly 1024 bits as specified by FIPS 186-2.")
	case a.Type == "ecdsa" && !slices.Contains([]int{256, 384, 521}, p.bits):
		h.Fail("For ECDSA keys, size determines the key length by selecting from one of three elliptic curve sizes: 256, 384 or 521 bits. " +
			"Attempting to use bit lengths other than these three values for ECDSA keys will cause this module to fail.")
	}
	if needFolder(h, a.Path, ""); h.IsDir(a.Path) {
		h.Fail(a.Path + " is a directory. Please specify a path to a file.")
	} else if p.keygen != "" && a.PrivateKeyFormat != "auto" {
		h.Fail("'auto' is the only valid option for 'private_key_format' when 'backend' is not 'cryptography'")
	}
	if a.Force {
		a.Regenerate = "always"
	}
	return p
}

func (p *keyPair) paths() [2]string { return [2]string{p.Path, p.Path + ".pub"} }

func (p *keyPair) kind() keys.Type {
	return map[string]keys.Type{"rsa": keys.RSA, "dsa": keys.DSA, "ecdsa": keys.ECC, "ed25519": keys.Ed25519}[p.Type]
}

// pairState is what the two files hold.
type pairState struct {
	exists        bool         // the private one
	key           *keys.Public // its public half, if that is known
	err           error        // why it cannot be used
	format        string
	line, comment string // of the public one
}

var errExposed = errors.New("others can read the key, so ssh-keygen does not use it")

func (p *keyPair) look() (s pairState) {
	h := p.h
	public, _ := h.ReadText(p.Path + ".pub") // one that cannot be read is made anew
	if words := append(strings.SplitN(strings.Trim(strings.ReplaceAll(public, "\r\n", "\n"), " \n"), " ", 3), ""); len(words) > 2 {
		s.line, s.comment = words[0]+" "+words[1], words[2]
	}
	info, err := h.Stat(p.Path)
	if s.exists = err == nil; !s.exists {
		return s
	}
	content, err := h.ReadFile(p.Path)
	if err != nil {
		s.err = der.Unsupported("a key that it may not read: " + module.ErrorText(err))
	} else if keys.IsSSH(content) {
		s.key, s.err = keys.LoadSSH(content, p.Passphrase)
	} else {
		s.key, s.err = p.loadPEM(content, s.line)
	}
	if p.keygen != "" {
		if s.err == nil && info.UID == os.Getuid() && info.Perm()&0o077 != 0 && h.Run(p.derivation()).Code != 0 {
			s.err = errExposed // Red Hat's ssh-keygen lets the group ssh_keys read it, as its host keys do
		}
		return s
	}
	// Releases of the reference's library disagree on whether a needless passphrase makes a key unreadable.
	if errors.Is(s.err, keys.ErrNotLocked) && s.key != nil && p.Regenerate == "full_idempotence" && p.fits(pairState{key: s.key, format: "SSH"}) {
		s.err = der.Unsupported("a passphrase for a key that has none, with regenerate=full_idempotence")
	}
	if s.err != nil {
		s.key = nil
	}
	if s.format = strings.ToUpper(string(keys.FormatOf(content))); keys.IsSSH(content) {
		s.format = "SSH"
	}
	return s
}

// derivation has ssh-keygen print the public half, which it does only for a key that it would use.
func (p *keyPair) derivation() module.Command {
	return module.Command{Args: []string{p.keygen, "-P", "", "-y", "-f", p.Path}, Effect: module.Consults}
}

// loadPEM reads a key in one of OpenSSL's formats. Of a locked one, ssh-keygen knows what the line of the public file says.
func (p *keyPair) loadPEM(content []byte, line string) (*keys.Public, error) {
	key, err := keys.Load(content, p.Passphrase)
	if errors.Is(err, keys.ErrLocked) {
		_, encoded, _ := strings.Cut(line, " ")
		wire, _ := base64.StdEncoding.DecodeString(encoded)
		public, _ := keys.ReadSSHPublic(wire) // nil if the line is no key
		return public, err
	} else if err != nil {
		return nil, err
	}
	if _, _, err := key.SSH(); err != nil || key.Type == keys.Ed25519 && p.keygen != "" {
		return nil, der.Unsupported("this " + string(key.Type) + " key, which is not in OpenSSH's format")
	}
	return &key.Public, nil
}

func (s pairState) fingerprint() string {
	if s.key == nil {
		return ""
	}
	_, wire, _ := s.key.SSH() // look lets no other key through
	sum := sha256.Sum256(wire)
	return "SHA256:" + base64.RawStdEncoding.EncodeToString(sum[:])
}

func (s pairState) summary() *value.Dict {
	summary := module.Fields()
	if s.key != nil {
		kind := strings.ToLower(strings.Replace(string(s.key.Type), "ECC", "ecdsa", 1))
		module.Add(summary, "size", s.key.Size(), "type", kind, "fingerprint", s.fingerprint(), "format", s.format)
	}
	if _, encoded, found := strings.Cut(s.line, " "); found {
		module.Add(summary, "comment", s.comment, "public_key", encoded)
	}
	return summary
}

func (p *keyPair) fits(s pairState) bool {
	return s.key != nil && s.key.Type == p.kind() && s.key.Size() == p.bits && (p.PrivateKeyFormat == "auto" || strings.EqualFold(p.PrivateKeyFormat, s.format))
}

// keeps reports whether the old private key stays.
func (p *keyPair) keeps(old pairState) bool {
	switch {
	case !old.exists || p.Regenerate == "always":
		return false
	case unsure(old.err):
		check(p.h, old.err)
	case old.err != nil && p.Regenerate != "full_idempotence":
		p.h.Fail("Unable to read the key. The key is protected with a passphrase or broken." + needFull)
	case p.Regenerate == "fail" && !p.fits(old):
		p.h.Fail(wrongKeyKind)
	case old.err != nil && p.fits(old): // the right key, but ssh-keygen cannot use it, and says why
		p.h.MustRun(p.derivation())
	}
	return p.Regenerate == "never" || p.fits(old)
}

func (p *keyPair) converge(old pairState) (now pairState, changed bool) {
	h, now := p.h, old
	var mend func()
	if !p.keeps(old) {
		mend = p.generate
	} else if line, _ := old.key.SSHLine(); line != old.line || p.Comment.Or(old.comment) != old.comment {
		mend = func() { p.restore(line) }
	}
	if changed = mend != nil; changed && !h.Check {
		mend()
		now = p.look()
	}
	for _, path := range p.paths() {
		changed = h.SetAttributes(path, h.Attributes(), nil) || changed
	}
	return now, changed
}
