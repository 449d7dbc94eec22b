package golden

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Every file counts, whatever its build tags. A test may use a later stage to try its own.
func TestImportsRunOneWay(t *testing.T) {
	stages := []string{"ir", "parse", "modules", "vm", "builtins", "lower", "optimize", "runtime", "cmd"}
	for rank, stage := range stages {
		must(t, fs.WalkDir(os.DirFS(".."), stage, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("..", path), nil, parser.ImportsOnly)
			if err != nil {
				return err
			}
			for _, spec := range file.Imports {
				imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "playc/")
				if other, _, _ := strings.Cut(imported, "/"); ours && !slices.Contains(stages[:rank+1], other) {
					t.Errorf("%s imports %s, which is not an earlier stage", path, imported)
				}
			}
			return nil
		}))
	}
}
