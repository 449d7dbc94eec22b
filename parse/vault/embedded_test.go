package vault_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"playc/parse/vault"
)

func FuzzFind(f *testing.F) {
	other, err := vault.Encrypt([]byte("another text, which is longer"), []byte("x"), "id", []byte("salt"))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(other))
	f.Add("a: !vault |\r\n  " + strings.ReplaceAll(string(other), "\n", "\r\n  ") + "\n# $ANSIBLE_VAULT;1.1;AES256\n# 30")
	f.Add(`{"__ansible_vault": "` + strings.ReplaceAll(string(other), "\n", `\n`) + `"} !vault $ANSIBLE_VAULT`)
	want, _ := vault.Parse(other)
	f.Fuzz(func(t *testing.T, text string) {
		for _, e := range vault.Find([]byte(text)) {
			if _, err := e.Envelope(); err != nil || e.Comment {
				continue
			}
			again := vault.Find(slices.Concat(e.Respell(other), []byte("\n")))
			if got, err := again[0].Envelope(); err != nil || !bytes.Equal(got.Salt, want.Salt) {
				t.Fatalf("a vault that is laid out as in %q cannot be read: %v", text, err)
			}
		}
	})
}
