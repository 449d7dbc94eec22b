package vault_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"playc/ir/diag"
	"playc/runtime/config"
	"playc/runtime/vault"
)

func TestSourcesAndMatching(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(
		os.WriteFile(filepath.Join(dir, "file"), []byte(" from-file\r\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "keys-client.sh"), []byte("#!/bin/sh\necho \"for-$2\"\n"), 0o700))
	if err != nil {
		t.Fatal(err)
	}
	for _, mustMatch := range []bool{false, true} {
		cfg, err := config.Load([]string{"ANSIBLE_VAULT_ID_MATCH=" + map[bool]string{true: "true"}[mustMatch]}, dir, nil)
		if err != nil {
			t.Fatal(err)
		}
		var said []string
		keyring, err := vault.Load(t.Context(), cfg, vault.Sources{
			IDs: []string{"dev@keys-client.sh", "absent", "ask@prompt"}, PasswordFiles: []string{"file"},
			Prompt: func(text string) (string, error) { said = append(said, text); return "typed", nil },
			Warn:   func(*diag.Diagnostic) { said = append(said, "warning") },
		})
		if err != nil || !slices.Equal(said, []string{"Vault password (ask): ", "warning"}) {
			t.Fatalf("%q, %v", said, err)
		}
		for _, c := range [][2]string{{"dev", "for-dev"}, {"ask", "typed"}, {"", "from-file"}, {"mislabelled", "typed"}} {
			var other vault.Keyring
			other.Add(c[0], []byte(c[1]))
			sealed, _ := other.Encrypt([]byte("text"), "")
			if text, err := keyring.Decrypt(sealed); (string(text) == "text") == (mustMatch && c[0] == "mislabelled") {
				t.Errorf("match=%v, %s: %q, %v", mustMatch, c[0], text, err)
			}
		}
		if opened := keyring.Opened(); len(opened) != 1 {
			t.Errorf("Opened() = %q", opened)
		}
	}
}

func TestNilKeyringAndPrinting(t *testing.T) {
	var keyring vault.Keyring
	keyring.Add("", []byte("hunter2"))
	sealed, _ := keyring.Encrypt(nil, "")
	if _, err := (*vault.Keyring)(nil).Decrypt(sealed); !errors.Is(err, vault.ErrNoSecrets) {
		t.Errorf("a nil keyring: %v", err)
	}
	if shown := fmt.Sprintf("%v %s %#v", keyring.Secrets(), keyring.Secrets(), keyring.Secrets()[0]); strings.Contains(shown, "hunter2") || strings.Contains(shown, "104") {
		t.Errorf("printing shows the password: %s", shown)
	}
}
