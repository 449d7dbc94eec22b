package vault_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/vault"
)

func run(ctx context.Context, stdout io.Writer, args ...string) int {
	app := cli.App{
		Stdin: strings.NewReader(""), Stdout: stdout, Stderr: io.Discard,
		Environ:  []string{"PATH=" + os.Getenv("PATH"), "ANSIBLE_LOCAL_TEMP=tmp", "EDITOR=sh editor"},
		Commands: []cli.Command{{Name: "vault", Program: "ansible-vault", New: vault.New}},
	}
	return app.Run(ctx, append([]string{"ansible-vault"}, args...))
}

func project(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEncryptOverwritesThePlainText(t *testing.T) {
	project(t, map[string]string{"pw": "x", "file": "secret"})
	old, err := os.Open("file")
	if err != nil {
		t.Fatal(err)
	}
	defer old.Close()
	code := run(t.Context(), io.Discard, "encrypt", "--vault-id", "pw", "file")
	if left, _ := io.ReadAll(old); code != 0 || !bytes.Equal(left, make([]byte, len("secret"))) {
		t.Errorf("exit %d, and the old file holds %q", code, left)
	}
}

func TestOneClosedVaultChangesNoFile(t *testing.T) {
	project(t, map[string]string{"pw": "x", "other": "y", "a": "1", "b": "2"})
	run(t.Context(), io.Discard, "encrypt", "--vault-id", "pw", "a")
	run(t.Context(), io.Discard, "encrypt", "--vault-id", "other", "b")
	code := run(t.Context(), io.Discard, "decrypt", "--vault-id", "pw", "a", "b")
	if a, _ := os.ReadFile("a"); code != 1 || !bytes.HasPrefix(a, []byte("$ANSIBLE_VAULT")) {
		t.Errorf("exit %d, and a holds %q", code, a)
	}
}

// canceller interrupts the command once the editor has spoken.
type canceller context.CancelFunc

func (c canceller) Write(p []byte) (int, error) { c(); return len(p), nil }

func TestAnInterruptedEditIsKeptOnlyAsAVault(t *testing.T) {
	project(t, map[string]string{"pw": "x", "file": "secret", "editor": `echo half >> "$1"; cp "$1" "$1.swp"; echo ready; exec sleep 60`})
	run(t.Context(), io.Discard, "encrypt", "--vault-id", "pw", "file")
	before, err1 := os.ReadFile("file")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	code := run(ctx, canceller(cancel), "edit", "--vault-id", "pw", "file")
	after, err2 := os.ReadFile("file")
	left, err3 := os.ReadDir("tmp")
	if err := errors.Join(err1, err2, err3); err != nil || code == 0 || len(left) != 1 || !bytes.Equal(before, after) {
		t.Fatalf("exit %d, left %v, vault unchanged: %v, %v", code, left, bytes.Equal(before, after), err)
	}
	if got := view(t, "tmp/"+left[0].Name()); got != "secrethalf\n" {
		t.Errorf("the kept edit is %q", got)
	}
}

func view(t *testing.T, name string) string {
	var out strings.Builder
	run(t.Context(), &out, "view", "--vault-id", "pw", name)
	return out.String()
}

func TestAnEditOfAVaultThatChangedMeanwhileLosesNeither(t *testing.T) {
	project(t, map[string]string{"pw": "x", "file": "old\n", "theirs": "theirs\n", "editor": `echo mine >"$1"; cp theirs file`})
	run(t.Context(), io.Discard, "encrypt", "--vault-id", "pw", "file", "theirs")
	code := run(t.Context(), io.Discard, "edit", "--vault-id", "pw", "file")
	left, _ := os.ReadDir("tmp")
	if code != 1 || len(left) != 1 || view(t, "file")+view(t, "tmp/"+left[0].Name()) != "theirs\nmine\n" {
		t.Errorf("exit %d, left %v", code, left)
	}
}

func TestThePasswordFileIsNotWrittenOver(t *testing.T) {
	project(t, map[string]string{"pw": "x", "file": "secret"})
	for _, args := range [][]string{{"pw"}, {"file", "--output", "pw"}} {
		code := run(t.Context(), io.Discard, append([]string{"encrypt", "--vault-id", "prod@pw"}, args...)...)
		if pw, _ := os.ReadFile("pw"); code != 1 || string(pw) != "x" {
			t.Errorf("%v: exit %d, and pw holds %q", args, code, pw)
		}
	}
}

func TestEncryptLeavesNoPlainTextUnderAnotherName(t *testing.T) {
	project(t, map[string]string{"pw": "x", "file": "secret\n"})
	if err := os.Link("file", "other"); err != nil {
		t.Fatal(err)
	}
	if code := run(t.Context(), io.Discard, "encrypt", "--vault-id", "pw", "file"); code != 0 || view(t, "other") != "secret\n" {
		t.Errorf("exit %d, and the other name is no vault", code)
	}
}
