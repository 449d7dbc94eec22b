package golden

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestOutputsAreWrittenThroughOnePackage(t *testing.T) {
	writes := regexp.MustCompile(`\bos\.(WriteFile|Create|CreateTemp|OpenFile)\(`)
	others := []string{
		"builtins/outfile/",
		"cmd/playc/internal/cli/prompt.go",  // the terminal
		"cmd/playc/internal/diff/revision/", // a revision's files, in a new private folder
		"cmd/playc/internal/galaxy/",        // new staging folders, which are renamed into place
		"cmd/playc/internal/vault/",         // the editor's copy, and wiping
		"runtime/transport/",                // known hosts, unnamed files and test servers
	}
	root := os.DirFS("..")
	for _, stage := range []string{"ir", "parse", "vm", "builtins", "lower", "optimize", "runtime", "cmd"} {
		must(t, fs.WalkDir(root, stage, func(path string, _ fs.DirEntry, err error) error {
			exempt := slices.ContainsFunc(others, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
			if err != nil || exempt || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			source, err := fs.ReadFile(root, path)
			if call := writes.Find(source); call != nil {
				t.Errorf("%s calls %s) in place of builtins/outfile", path, call)
			}
			return err
		}))
	}
}
