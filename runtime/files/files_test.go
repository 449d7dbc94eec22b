package files_test

import (
	"errors"
	"io/fs"
	"path/filepath"
	"testing"

	"playc/builtins/outfile"
	"playc/ir/value"
	"playc/runtime/files"
	"playc/runtime/vault"
)

func TestLoadSharesUntilTheFileChanges(t *testing.T) {
	var keyring vault.Keyring
	keyring.Add("", []byte("pw"))
	loader, path := files.New(nil, &keyring, nil), filepath.Join(t.TempDir(), "vars.yml")
	if _, err := loader.Load(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
	sealed, _ := keyring.Encrypt([]byte("a: two"), "")
	for _, c := range []struct {
		content []byte
		want    string
		secret  bool
	}{{[]byte("a: one"), "one", false}, {sealed, "two", true}} {
		if err := outfile.Write(path, c.content, outfile.Options{}); err != nil {
			t.Fatal(err)
		}
		first, err := loader.LoadDict(path)
		second, _ := loader.LoadDict(path)
		if a, _ := first.At("a").(value.Str); err != nil || first != second || a.Text != c.want || a.Origin.Secret != c.secret {
			t.Errorf("a = %+v, shared: %v, %v", a, first == second, err)
		}
	}
	if _, err := files.New(nil, nil, nil).Load(path); !errors.Is(err, vault.ErrNoSecrets) {
		t.Errorf("without a password: %v", err)
	}
}
