package pki

import (
	"fmt"
	"strconv"
	"strings"

	"playc/ir/value"
	"playc/modules/internal/extended/pki/der"
	"playc/modules/internal/extended/pki/keys"
	"playc/modules/module"
)

type dhParamArgs struct {
	file
	Size                int    `default:"4096" doc:"The bits of the prime."`
	SelectCryptoBackend string `default:"auto" choices:"auto|cryptography|openssl" doc:"With openssl, that program makes the parameters and tests them on every run."`
}

var dhParamSpec = module.Spec{
	Name: "community.crypto.openssl_dhparam", Doc: "Keeps Diffie-Hellman parameters in a file.",
	Files: true, Check: true, TestedAgainst: testedAgainst,
	Result: record("openssl_dhparam", "size:int dhparams"+fileFields), Main: module.Func[dhParamArgs](runDHParam),
}

const dhLabel = "DH PARAMETERS"

func runDHParam(h *module.Handle, a *dhParamArgs) *value.Dict {
	needFolder(h, a.Path, "'")
	result, fits, create := module.Add(a.start(), "size", a.Size), a.fits, a.create
	if a.SelectCryptoBackend == "openssl" {
		fits, create = a.fitsOpenSSL, a.createWithOpenSSL
	}
	if a.absent() {
		a.remove(h, result)
	} else {
		a.settle(h, result, a.Force || !fits(h), h.Attributes(), writePublic, func() []byte { return create(h) })
	}
	if a.ReturnContent {
		content, _ := h.ReadFile(a.Path) // none if it cannot be read
		module.Add(result, "dhparams", textOrNone(content))
	}
	return result
}

func (a *dhParamArgs) fits(h *module.Handle) bool {
	block, err := der.Find(readIfThere(h, a.Path), dhLabel)
	if unsure(err) {
		check(h, err)
	} else if err != nil {
		return false
	}
	root := der.Parse(block.Bytes)
	prime := root.Fields(2, 3)[0].Int()
	check(h, root.Err())
	return prime.BitLen() == a.Size
}

func (a *dhParamArgs) create(h *module.Handle) []byte {
	if h.NoProbe(); a.Size < 512 {
		h.Fail("DH key_size must be at least 512 bits")
	} else if a.Size > 10000 {
		h.Fail("DH key_size must be at most 10000 bits, which is all that OpenSSL takes")
	}
	prime, err := keys.SafePrime(h.Context(), a.Size)
	check(h, err)
	return der.PEM(dhLabel, der.Seq(der.Int(prime), der.Small(2)))
}

func (a *dhParamArgs) fitsOpenSSL(h *module.Handle) bool {
	out := h.Run(module.Command{Args: []string{h.Require("openssl"), "dhparam", "-check", "-text", "-noout", "-in", a.Path}, Effect: module.Consults})
	return out.Code == 0 && strings.Contains(out.Stdout, fmt.Sprintf("(%d bit)", a.Size)) && !strings.Contains(out.Stdout+out.Stderr, "WARNING")
}

func (a *dhParamArgs) createWithOpenSSL(h *module.Handle) []byte {
	out := h.Run(module.Command{Args: []string{h.Require("openssl"), "dhparam", strconv.Itoa(a.Size)}, Effect: module.Consults})
	if out.Code != 0 {
		h.Fail(out.Stderr)
	}
	return []byte(out.Stdout)
}
