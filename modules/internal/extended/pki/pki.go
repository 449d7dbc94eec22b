// Package pki has the modules of community.crypto for keys, requests and certificates.
//
// A file is replaced only when it is certain that the reference would replace it. Whatever playc cannot read or
// compare is handed over before any change.
package pki

import (
	"errors"
	"io/fs"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/pki/der"
	"playc/modules/internal/extended/pki/keys"
	"playc/modules/internal/extended/pki/names"
	"playc/modules/module"
)

// Specs is this family's row in the table of modules.
var Specs = []*module.Spec{
	&privateKeySpec, &privateKeyPipeSpec, &privateKeyInfoSpec, &publicKeySpec, &publicKeyInfoSpec, &requestSpec, &requestPipeSpec, &requestInfoSpec,
	&certificateSpec, &certificatePipeSpec, &certificateInfoSpec, &keyPairSpec, &dhParamSpec,
}

const testedAgainst = "OpenSSL"

type library struct {
	SelectCryptoBackend string `default:"auto" choices:"auto|cryptography" is:"inert" doc:"It has no effect: playc needs no library on the host."`
}

// record lists a result's fields. Each is a name, followed by :str, :int, :bool or :dict where that is certain.
func record(name, fields string) *ir.Record {
	r := &ir.Record{Name: name, Fields: make([]ir.Field, 0, strings.Count(fields, " ")+4)}
	for field := range strings.FieldsSeq(fields) {
		name, kind, _ := strings.Cut(field, ":")
		f := ir.Field{Name: name}
		switch kind {
		case "str":
			f.Type = ir.Str
		case "int":
			f.Type = ir.Int
		case "bool":
			f.Type = ir.Bool
		case "dict":
			f.Type = ir.Dict
		}
		r.Fields = append(r.Fields, f)
	}
	return r
}

// unsure reports whether an error leaves open what the reference would make of the input.
func unsure(err error) bool {
	_, unsupported := errors.AsType[der.Unsupported](err)
	return unsupported
}

// check ends the module if there is an error: it hands over or fails, with further fields.
func check(h *module.Handle, err error, pairs ...any) {
	if what, unsupported := errors.AsType[der.Unsupported](err); unsupported {
		h.Refuse(string(what))
	} else if _, doubted := errors.AsType[names.Doubt](err); doubted {
		h.Fail(err.Error(), module.HandOver, true)
	} else if err != nil {
		h.Fail(module.ErrorText(err), pairs...)
	}
}

// diff describes a file before and after.
func diff(before, after *value.Dict) *value.Dict {
	return module.Fields("before", before, "after", after)
}

func listOrNone(texts []string) any {
	if texts != nil {
		return texts
	}
	return nil
}

func textOrNone(content []byte) any {
	if len(content) > 0 {
		return string(content)
	}
	return nil
}

// source is something that a task gives as a file or as text.
type source struct{ path, content argspec.Opt[string] }

func (s source) given() bool { return s.path.Given || s.content.Given }

func (s source) read(h *module.Handle) ([]byte, error) {
	if s.content.Given {
		return []byte(s.content.V), nil
	}
	content, err := h.ReadFile(s.path.V)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		failed.Path = s.path.V // as the task has it
	}
	return content, err
}

func (s source) mustExist(h *module.Handle, what string) {
	if s.path.Given && !h.Exists(s.path.V) {
		h.Failf("The %s %s does not exist", what, s.path.V)
	}
}

// load reads a source and parses it, or ends the module.
func load[T any](h *module.Handle, s source, parse func([]byte) (T, error)) T {
	content, err := s.read(h)
	check(h, err)
	parsed, err := parse(content)
	check(h, err)
	return parsed
}

// signingKey has the parameters of the private key that a module works from.
type signingKey struct {
	PrivatekeyPath       argspec.Opt[string] `type:"path" doc:"The file of the private key."`
	PrivatekeyContent    argspec.Opt[string] `is:"secret" doc:"The private key itself."`
	PrivatekeyPassphrase string              `is:"secret" doc:"The private key's passphrase."`
}

var keyParams = []string{"privatekey_path", "privatekey_content"}

func (k *signingKey) source() source { return source{k.PrivatekeyPath, k.PrivatekeyContent} }

func (k *signingKey) loadKey(h *module.Handle) *keys.Private {
	return loadKey(h, k.source(), k.PrivatekeyPassphrase)
}

func loadKey(h *module.Handle, s source, passphrase string) *keys.Private {
	return load(h, s, func(content []byte) (*keys.Private, error) {
		key, err := keys.Load(content, passphrase)
		return key, keyError(err)
	})
}

// keyError gives the reference's words for a key that does not load.
func keyError(err error) error {
	switch {
	case err == nil || unsure(err):
		return err
	case errors.Is(err, keys.ErrLocked), errors.Is(err, keys.ErrNotLocked):
		return errors.New("Wrong or empty passphrase provided for private key")
	}
	return errors.New("Wrong passphrase provided for private key, or private key cannot be parsed: " + err.Error())
}

func mustSign(h *module.Handle, key *keys.Private) {
	if !key.Type.Signs() {
		h.Failf("Key of type %s not supported for issuing certificates", key.Type)
	}
}
