package source

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"testing"
)

func TestAHomeFolderIsNotSearchedFor(t *testing.T) {
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", "/elsewhere")
	for name, want := range map[string]string{
		"~/x": "/elsewhere/x", "~" + me.Username + "/x": filepath.Join(me.HomeDir, "x"), "~no-such-user/x": "/project/~no-such-user/x",
	} {
		if got := Within("/project", name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestLinksInACircleEnd(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "x.yml")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a", "b"} {
		if err := os.Symlink(".", filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	if found, err := DataFiles(dir, []string{".yml"}); err != nil || !slices.Contains(found, file) || len(found) > 3 {
		t.Error(found, err)
	}
}
