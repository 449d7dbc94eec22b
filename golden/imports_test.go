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

// eachImport calls visit with what the files under a folder import. Every file counts, whatever its build tags. A test may use a later stage to try its own.
func eachImport(t *testing.T, folder string, visit func(file, imported string)) {
	must(t, fs.WalkDir(os.DirFS(".."), folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("..", path), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			visit(path, strings.Trim(spec.Path.Value, `"`))
		}
		return nil
	}))
}

func TestImportsRunOneWay(t *testing.T) {
	stages := []string{"ir", "parse", "modules", "vm", "builtins", "lower", "optimize", "runtime", "cmd"}
	for rank, stage := range stages {
		eachImport(t, stage, func(file, imported string) {
			imported, ours := strings.CutPrefix(imported, "playc/")
			if other, _, _ := strings.Cut(imported, "/"); ours && !slices.Contains(stages[:rank+1], other) {
				t.Errorf("%s imports %s, which is not an earlier stage", file, imported)
			}
		})
	}
}

func TestPackagesKeepToTheirJobs(t *testing.T) {
	const internal = "playc/runtime/internal/"
	for folder, barred := range map[string][]string{
		"vm/play":                 {"os", "io", "net", "syscall", "playc/parse", "playc/modules"},
		"lower":                   {"os"}, // project files come through parse/source
		"optimize":                {"os"},
		"optimize/abstract":       {"playc/optimize/check", "playc/optimize/finding", "playc/optimize/policy"}, // it judges nothing
		"runtime/files":           {"os"},
		"builtins/catalog":        {"os"},
		"runtime/inventory":       {"os"},
		"runtime/vars":            {"os"},
		"runtime/template":        {"os"},
		"runtime/project":         {"os", "playc/runtime/engine", "playc/runtime/event", "playc/runtime/internal"},
		"runtime/internal/invoke": {"playc/parse", internal + "ahead", internal + "sched"},
		"runtime/internal/ahead":  {"playc/parse", internal + "sched"},
		"runtime/internal/sched":  {"playc/parse", "playc/builtins/actiontable", "playc/runtime/transport"},
		"runtime/engine":          {"playc/parse", "playc/modules"},
	} {
		eachImport(t, folder, func(file, imported string) {
			if slices.ContainsFunc(barred, func(tree string) bool { return strings.HasPrefix(imported+"/", tree+"/") }) {
				t.Errorf("%s imports %s", file, imported)
			}
		})
	}
}
