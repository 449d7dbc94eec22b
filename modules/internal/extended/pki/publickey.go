package pki

import (
	"strings"

	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/pki/certs"
	"playc/modules/internal/extended/pki/keys"
	"playc/modules/module"
)

type publicKeyArgs struct {
	file
	signingKey
	library
	Format string `default:"PEM" choices:"OpenSSH|PEM" doc:"How the key is stored."`
}

var publicKeySpec = module.Spec{
	Name: "community.crypto.openssl_publickey", Doc: "Keeps the public half of a private key in a file.",
	Files: true, Check: true, Diff: true, TestedAgainst: testedAgainst,
	Rules: argspec.Rules{
		MutuallyExclusive: [][]string{keyParams},
		RequiredIf:        []argspec.Requirement{{Param: "state", Value: "present", Needs: keyParams, Any: true}},
	},
	Result: record("openssl_publickey", "privatekey format:str fingerprint:dict publickey"+fileFields), Main: module.Func[publicKeyArgs](runPublicKey),
}

func runPublicKey(h *module.Handle, a *publicKeyArgs) *value.Dict {
	needFolder(h, a.Path, "'")
	result := module.Add(a.start(), "privatekey", a.PrivatekeyPath.Any(), "format", a.Format,
		"fingerprint", module.Fields(), "diff", diff(module.Fields(), module.Fields()))
	switch {
	case a.absent():
		a.remove(h, result)
	case h.Check && (a.Force || !h.Exists(a.Path) || a.PrivatekeyPath.Given && !h.Exists(a.PrivatekeyPath.V)):
		module.Add(result, "changed", true) // the private key may be yet to come
	default:
		a.derive(h, result)
	}
	if a.ReturnContent {
		content, _ := h.ReadFile(a.Path) // none if it cannot be read
		module.Add(result, "publickey", textOrNone(content))
	}
	return result
}

func (a *publicKeyArgs) derive(h *module.Handle, result *value.Dict) {
	a.source().mustExist(h, "private key")
	key, old := a.loadKey(h), readIfThere(h, a.Path)
	wanted, stale := key.PEM(), a.Force || old == nil
	if a.Format == "OpenSSH" {
		line, err := key.SSHLine()
		check(h, err)
		words := strings.Fields(string(old))
		wanted, stale = []byte(line), stale || len(words) < 2 || words[0]+" "+words[1] != line
	} else if !stale {
		have, err := keys.LoadPublic(old)
		if unsure(err) {
			check(h, err)
		}
		stale = err != nil || !have.Equal(&key.Public)
	}
	now := a.settle(h, result, stale, h.Attributes(), writePublic, func() []byte { return wanted })
	if !h.Check { // where the reference describes nothing
		module.Add(result, "fingerprint", certs.Style{}.Fingerprints(key.DER()), "diff", diffOf(old, now, "can_parse_key", func(content []byte) (*value.Dict, error) {
			return describePublic(content, brief)
		}))
	}
}
