package keys

import (
	"cmp"
	"strings"

	"playc/modules/internal/extended/pki/der"
	"playc/modules/module"
)

// openssl does the arithmetic of a curve that Go lacks. A key reaches it through a pipe.
func openssl(h *module.Handle, curve *Curve, key []byte, args ...string) (output string, err error) {
	program := h.Which("openssl")
	if program == "" {
		return "", der.Unsupported("the curve " + curve.Name + " on a host without the openssl program")
	}
	out := h.Run(module.Command{Args: append([]string{program}, args...), Stdin: string(key), Effect: module.Consults})
	if out.Code != 0 {
		err = der.Unsupported("the curve " + curve.Name + " where openssl fails: " + strings.TrimSpace(out.Stderr))
	}
	return out.Stdout, err
}

func generateWithOpenSSL(h *module.Handle, curve *Curve) (*Private, error) {
	name := cmp.Or(map[string]string{"secp192r1": "prime192v1"}[curve.Name], curve.Name)
	text, err := openssl(h, curve, nil, "ecparam", "-genkey", "-noout", "-name", name)
	if err != nil {
		return nil, err
	}
	return Load([]byte(text), "")
}

func scratch(h *module.Handle, name string, content []byte) string {
	path := h.TempDir() + "/" + name
	h.Must(h.WriteInPlace(path, string(content), 0o600))
	return path
}

func (k *Private) signWithOpenSSL(h *module.Handle, digest string, message []byte) ([]byte, error) {
	signature, err := openssl(h, k.Curve, der.PEM(ecLabel, k.inner(true)), "dgst", "-"+digest, "-sign", "/dev/stdin", scratch(h, "message", message))
	if err != nil {
		return nil, err
	}
	// Reading took the key's public point on trust.
	if valid, err := k.verifyWithOpenSSL(h, digest, message, []byte(signature)); !valid {
		return nil, cmp.Or(err, error(der.Unsupported(mismatched)))
	}
	return []byte(signature), nil
}

func (k *Public) verifyWithOpenSSL(h *module.Handle, digest string, message, signature []byte) (bool, error) {
	verdict, err := openssl(h, k.Curve, k.PEM(), "dgst", "-"+digest, "-verify", "/dev/stdin",
		"-signature", scratch(h, "signature", signature), scratch(h, "message", message))
	if strings.EqualFold(strings.TrimSpace(verdict), "Verification failure") { // its exit code is that of any error
		return false, nil
	}
	return err == nil, err
}
