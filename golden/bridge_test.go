//go:build bridge

package golden

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"
)

// TestBridge runs the cases that need servers, libraries and other releases of ansible-core. tools/bridge installs those.
func TestBridge(t *testing.T) {
	sandbox := needSandbox(t)
	paths, err := filepath.Glob("bridge/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			must(t, err)
			want := take(archive, "want")
			got, stderr := runCase(t, sandbox, *archive, true)
			if *record {
				archive.Files = append(archive.Files, txtar.File{Name: "want", Data: []byte(got)})
				must(t, os.WriteFile(path, txtar.Format(archive), 0o644))
			} else if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")); diff != "" {
				t.Errorf("golden/%s (-reference +playc):\n%s\nstderr:\n%s", path, diff, stderr)
			}
		})
	}
}
