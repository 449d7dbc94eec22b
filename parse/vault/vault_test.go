package vault_test

import (
	"bytes"
	"errors"
	"testing"

	"playc/parse/vault"
)

func TestEveryAlterationIsNoticed(t *testing.T) {
	sealed, err := vault.Encrypt([]byte("sixteen bytes..."), []byte("pw"), "", []byte("s"))
	if err != nil {
		t.Fatal(err)
	}
	if text, err := vault.Decrypt(bytes.ReplaceAll(sealed, []byte("\n"), []byte("\r\n")), []byte("pw")); string(text) != "sixteen bytes..." {
		t.Fatalf("with CRLF: %q, %v", text, err)
	}
	for i := bytes.IndexByte(sealed, '\n') + 1; i < len(sealed); i += 7 {
		altered := bytes.Clone(sealed)
		altered[i] ^= 1
		if text, err := vault.Decrypt(altered, []byte("pw")); sealed[i] != '\n' && !errors.Is(err, vault.ErrPassword) && !errors.Is(err, vault.ErrFormat) {
			t.Errorf("byte %d altered: %q, %v", i, text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	sealed, _ := vault.Encrypt([]byte("text"), []byte("pw"), "id", []byte("s"))
	key, _ := vault.Derive([]byte("pw"), []byte("s"))
	f.Add(sealed)
	f.Add([]byte("$ANSIBLE_VAULT;1.1;AES256\n0a0a"))
	f.Fuzz(func(t *testing.T, data []byte) {
		envelope, err := vault.Parse(data)
		if err != nil {
			return
		}
		if text, err := envelope.Open(key); err == nil && string(text) != "text" {
			t.Errorf("a forged vault opened to %q", text)
		}
	})
}
