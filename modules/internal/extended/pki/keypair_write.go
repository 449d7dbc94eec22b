package pki

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"playc/modules/internal/extended/pki/keys"
	"playc/modules/module"
)

func (p *keyPair) generate() {
	create := p.create
	if p.keygen != "" {
		create = p.createWithKeygen
	}
	private, public := create()
	p.writePublic(public) // first, so that a failure never costs the old key, from which the public file can be made again
	p.writePrivate(private)
}

func (p *keyPair) createWithKeygen() (private, public []byte) {
	h, draft := p.h, p.h.TempDir()+"/key"
	h.MustRun(module.Command{Args: []string{p.keygen, "-q", "-N", "", "-b", strconv.Itoa(p.bits), "-t", p.Type, "-f", draft, "-C", p.Comment.V}, Effect: module.Consults})
	return readIfThere(h, draft), readIfThere(h, draft+".pub")
}

func (p *keyPair) create() (private, public []byte) {
	h := p.h
	if p.PrivateKeyFormat == "auto" && p.Type != "ed25519" && p.sshIsOld() {
		h.Refuse("choosing a format for OpenSSH before 7.8: set private_key_format")
	}
	key, err := keys.Generate(h, p.kind(), p.bits, keys.CurveNamed(fmt.Sprintf("secp%dr1", p.bits)))
	check(h, err)
	if format := keys.Format(p.PrivateKeyFormat); format == keys.Traditional || format == keys.PKCS8 {
		private, err = key.Store(format, p.Passphrase)
	} else {
		private, err = key.StoreSSH(p.Passphrase)
	}
	if errors.Is(err, keys.ErrFormat) {
		h.Fail("unexpected error occurred: ed25519 keys cannot be represented in PKCS1 format")
	}
	check(h, err)
	line, err := key.SSHLine()
	check(h, err)
	return private, []byte(p.commented(line))
}

func (p *keyPair) sshIsOld() bool {
	program := p.h.Which("ssh")
	if program == "" {
		return false
	}
	var major, minor int
	_, version, _ := strings.Cut(p.h.Run(module.Command{Args: []string{program, "-V"}, Effect: module.Consults}).Stderr, "OpenSSH_")
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	return err == nil && (major < 7 || major == 7 && minor < 8)
}

func (p *keyPair) commented(line string) string {
	if p.Comment.V == "" {
		return line
	}
	return line + " " + p.Comment.V
}

// restore writes the public file anew. ssh-keygen also keeps the comment in the private one, and rewrites that in place, so it gets a copy.
func (p *keyPair) restore(line string) {
	if h := p.h; p.keygen != "" && p.Comment.V != "" {
		draft := h.TempDir() + "/key"
		h.Must(h.WriteInPlace(draft, string(readIfThere(h, p.Path)), 0o600))
		h.MustRun(module.Command{Args: []string{p.keygen, "-q", "-c", "-C", p.Comment.V, "-f", draft}, Effect: module.Consults})
		replace(h, h.RealPath(p.Path), readIfThere(h, draft), module.Replacement{})
	}
	p.writePublic([]byte(p.commented(line) + "\n"))
}

// writePrivate keeps the old file's mode, unless that lets everybody in.
func (p *keyPair) writePrivate(content []byte) {
	want, perm := p.h.Attributes(), uint32(0o600)
	if old, err := p.h.Stat(p.Path); err == nil && old.Perm()&0o007 == 0 {
		perm = old.Perm()
	}
	want.Mode = cmp.Or(want.Mode, module.FormatMode(perm))
	writeSecret(p.h, p.Path, content, want)
}

func (p *keyPair) writePublic(content []byte) {
	want, path := p.h.Attributes(), p.Path+".pub"
	if !p.h.Exists(path) {
		want.Mode = cmp.Or(want.Mode, module.FormatMode(0o644&^p.h.Umask()))
	}
	writePublic(p.h, path, content, want)
}
