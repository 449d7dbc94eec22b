package pki

import (
	"cmp"
	"encoding/base64"
	"errors"
	"strings"

	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/pki/certs"
	"playc/modules/internal/extended/pki/der"
	"playc/modules/internal/extended/pki/keys"
	"playc/modules/module"
)

type keyWish struct {
	library
	Type           keys.Type   `default:"RSA" choices:"DSA|ECC|Ed25519|Ed448|RSA|X25519|X448" doc:"The algorithm."`
	Size           int         `default:"4096" doc:"The bits of an RSA or DSA key."`
	Curve          string      `choices:"secp224r1|secp256k1|secp256r1|secp384r1|secp521r1|secp192r1|brainpoolP256r1|brainpoolP384r1|brainpoolP512r1|sect163k1|sect163r2|sect233k1|sect233r1|sect283k1|sect283r1|sect409k1|sect409r1|sect571k1|sect571r1" doc:"The curve of an ECC key. All but secp224r1, secp256r1, secp384r1 and secp521r1 need the openssl program."`
	Passphrase     string      `is:"secret" doc:"The passphrase that protects the key."`
	Cipher         string      `default:"auto" doc:"With a passphrase, it must be auto."`
	Format         keys.Format `default:"auto_ignore" choices:"pkcs1|pkcs8|raw|auto|auto_ignore" doc:"How the key is stored. auto_ignore takes an existing key in any format."`
	FormatMismatch string      `default:"regenerate" choices:"regenerate|convert" doc:"What becomes of a key in another format."`
	Regenerate     string      `default:"full_idempotence" choices:"never|fail|partial_idempotence|full_idempotence|always" doc:"When an existing key may be replaced. Only the last two replace one that cannot be read."`
}

type privateKeyArgs struct {
	file
	keyWish
}

type privateKeyPipeArgs struct {
	keyWish
	Content          argspec.Opt[string] `is:"secret" doc:"The present key."`
	ContentBase64    bool                `name:"content_base64" default:"false" doc:"Whether content is in Base64."`
	ReturnCurrentKey bool                `default:"false" doc:"Return the key even if it stays as it is."`
}

const keyFields = "type:str size:int curve:str fingerprint privatekey"

var keyRules = argspec.Rules{RequiredIf: []argspec.Requirement{{Param: "type", Value: "ECC", Needs: []string{"curve"}}}}

var privateKeySpec = module.Spec{
	Name: "community.crypto.openssl_privatekey", Doc: "Keeps a private key in a file, which by default only its owner can read.",
	Files: true, Check: true, Diff: true, TestedAgainst: testedAgainst,
	Rules: keyRules, Result: record("openssl_privatekey", keyFields+fileFields), Main: module.Func[privateKeyArgs](runPrivateKey),
}

// An action has it run on the controller.
var privateKeyPipeSpec = module.Spec{
	Name: "community.crypto.openssl_privatekey_pipe", Doc: "Makes a private key on the controller and returns it, unless the one given will do.",
	Check: true, Diff: true, TestedAgainst: testedAgainst,
	Rules: keyRules, Result: record("openssl_privatekey_pipe", keyFields), Main: module.Func[privateKeyPipeArgs](runPrivateKeyPipe),
}

func runPrivateKey(h *module.Handle, a *privateKeyArgs) *value.Dict {
	needFolder(h, a.Path, "")
	result, old := a.start(), a.open(readIfThere(h, a.Path))
	if a.absent() {
		a.remove(h, result)
		return a.report(result, storedKey{}, storedKey{}, a.ReturnContent)
	}
	if a.Force {
		a.Regenerate = "always"
	}
	want := h.Attributes()
	want.Mode = cmp.Or(want.Mode, "0600")
	create, now := a.plan(h, old), old
	a.settle(h, result, create != nil, want, writeSecret, func() []byte {
		now = create()
		return now.content
	})
	return a.report(result, old, now, a.ReturnContent)
}

func runPrivateKeyPipe(h *module.Handle, a *privateKeyPipeArgs) *value.Dict {
	var old storedKey
	if a.Content.Given {
		content := append([]byte{}, a.Content.V...)
		if a.ContentBase64 {
			var err error
			if content, err = base64.StdEncoding.DecodeString(strings.Join(strings.Fields(a.Content.V), "")); err != nil {
				h.Fail("Cannot decode Base64 encoded data: " + err.Error())
			}
		}
		old = a.open(content)
	}
	create, now := a.plan(h, old), old
	if create != nil {
		now = create()
	}
	return a.report(module.Fields("changed", create != nil, "failed", false), old, now, create != nil || a.ReturnCurrentKey)
}

// storedKey is the content of a key's file, and what came of reading it. Without a file, content is nil.
type storedKey struct {
	content []byte
	format  keys.Format
	key     *keys.Private
	err     error
}

func (w *keyWish) open(content []byte) storedKey {
	s := storedKey{content: content, format: keys.FormatOf(content)}
	if content == nil {
		return s
	}
	if s.format == keys.Raw {
		// Bytes alone do not tell the two types of 32 apart.
		for _, kind := range [...]keys.Type{w.Type, keys.X25519, keys.X448, keys.Ed448} {
			if s.key = keys.FromRaw(kind, content); s.key != nil {
				if w.Passphrase != "" {
					s.err = keys.ErrNotLocked
				}
				return s
			}
		}
	}
	if s.key, s.err = keys.Load(content, w.Passphrase); s.err != nil {
		s.key = nil
	}
	return s
}

func (w *keyWish) format() keys.Format {
	switch {
	case w.Format != "auto" && w.Format != "auto_ignore":
		return w.Format
	case w.Type.IsRaw():
		return keys.PKCS8
	}
	return keys.Traditional
}

func (w *keyWish) fits(key *keys.Private) bool {
	if key.Type == keys.ECC {
		return w.Type == keys.ECC && key.Curve.Name == w.Curve
	}
	return key.Type == w.Type && (key.Type.IsRaw() || key.Size() == w.Size)
}

// The messages name a parameter `generate`, as the reference's do.
const (
	wontProceed  = " Will not proceed. To force regeneration, call the module with `generate` set to "
	needFull     = wontProceed + "`full_idempotence` or `always`, or with `force=true`."
	needPartial  = wontProceed + "`partial_idempotence`, `full_idempotence` or `always`, or with `force=true`."
	wrongKeyKind = "Key has wrong type and/or size." + needPartial
)

// plan returns the way to the key that the task asks for, or nil if the old one will do.
func (w *keyWish) plan(h *module.Handle, old storedKey) func() storedKey {
	generate := func() storedKey {
		curve := keys.CurveNamed(w.Curve)
		if w.Type == keys.ECC && curve.Deprecated {
			h.Warn("Elliptic curves of type " + w.Curve + " should not be used for new keys!")
		}
		key, err := keys.Generate(h, w.Type, w.Size, curve)
		check(h, err)
		return w.store(h, key)
	}
	if old.content == nil || w.Regenerate == "always" {
		return generate
	}
	if old.err != nil {
		if unsure(old.err) {
			check(h, old.err)
		} else if w.Regenerate != "full_idempotence" {
			h.Fail("Unable to read the key. The key is protected with a another passphrase / no passphrase or broken." + needFull)
		}
		return generate
	}
	var complaint string
	misfiled := w.Format != "auto_ignore" && old.format != w.format()
	if !w.fits(old.key) {
		complaint = wrongKeyKind
	} else if misfiled && w.FormatMismatch == "regenerate" {
		complaint = "Key has wrong format." + needPartial + " To convert the key, set `format_mismatch` to `convert`."
	}
	switch {
	case complaint != "" && w.Regenerate == "fail":
		h.Fail(complaint)
	case complaint != "" && w.Regenerate != "never":
		return generate
	case misfiled && w.FormatMismatch == "convert":
		return func() storedKey { return w.store(h, old.key) }
	}
	return nil
}

func (w *keyWish) store(h *module.Handle, key *keys.Private) storedKey {
	if w.Passphrase != "" && w.Cipher == "" {
		check(h, der.Unsupported("a passphrase with an empty cipher, which would leave the key unprotected"))
	} else if w.Passphrase != "" && w.Cipher != "auto" {
		h.Fail(`Cryptography backend can only use "auto" for cipher option.`)
	}
	content, err := key.Store(w.format(), w.Passphrase)
	if errors.Is(err, keys.ErrFormat) {
		h.Failf(`Cryptography backend cannot serialize the private key in the required format "%s"`, w.Format)
	}
	check(h, err)
	return storedKey{content: content, format: w.format(), key: key}
}

func (w *keyWish) report(result *value.Dict, old, now storedKey, withContent bool) *value.Dict {
	module.Add(result, "type", string(w.Type), "size", w.Size, "fingerprint", nil, "diff", diff(old.summary(), now.summary()))
	if now.key != nil {
		module.Add(result, "fingerprint", certs.Style{}.Fingerprints(now.key.DER()))
	}
	if w.Type == keys.ECC {
		module.Add(result, "curve", w.Curve)
	}
	if withContent && now.format == keys.Raw {
		module.Add(result, "privatekey", textOrNone(base64.StdEncoding.AppendEncode(nil, now.content)))
	} else if withContent {
		module.Add(result, "privatekey", textOrNone(now.content))
	}
	return result
}

func (s storedKey) summary() *value.Dict {
	switch {
	case s.content == nil:
		return module.Fields()
	case s.key == nil || s.format == keys.Raw:
		return module.Fields("can_parse_key", false, "key_is_consistent", nil)
	}
	return describePrivate(s.key, brief)
}
