package gate_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// starters are, by package, the names that start a program or load code.
var starters = map[string][]string{
	"os/exec":                  {"Command", "CommandContext"},
	"os":                       {"StartProcess"},
	"syscall":                  {"Exec", "ForkExec", "StartProcess", "CreateProcess"},
	"golang.org/x/sys/unix":    {"Exec"},
	"golang.org/x/sys/windows": {"CreateProcess", "ShellExecute"},
	"golang.org/x/sys/execabs": {"Command", "CommandContext"},
	"plugin":                   {"Open"},
}

// exempt is the gate itself, and what is no part of the controller: the target's side, test servers and the tools of the build.
// ir/nss serves both sides and lies below the gate; cli.ShutGate stops its one program.
var exempt = []string{"builtins/gate", "ir/nss", "modules", "runtime/transport/sshtest", "runtime/transport/internal/agents/pack", "tools", "golden"}

// starts lists the places in a file that start a program, or that make an exec.Cmd to start.
func starts(t *testing.T, name string, source any) (found []string) {
	t.Helper()
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	imported := map[string]string{}
	for _, spec := range file.Imports {
		pkg := strings.Trim(spec.Path.Value, `"`)
		if spec.Name == nil {
			imported[path.Base(pkg)] = pkg
		} else if imported[spec.Name.Name] = pkg; spec.Name.Name == "." && starters[pkg] != nil {
			found = append(found, positions.Position(spec.Pos()).String())
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		if pointer, ok := node.(*ast.StarExpr); ok {
			_, isType := pointer.X.(*ast.SelectorExpr)
			return !isType // a *exec.Cmd has come from somewhere else
		}
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if owner, ok := selector.X.(*ast.Ident); ok {
				pkg, member := imported[owner.Name], selector.Sel.Name
				if slices.Contains(starters[pkg], member) || pkg == "os/exec" && member == "Cmd" {
					found = append(found, positions.Position(node.Pos()).String())
				}
			}
		}
		return true
	})
	return found
}

// Every file counts, whatever its build tags.
func TestOnlyTheGateStartsPrograms(t *testing.T) {
	const sample = `package p; import (run "os/exec"; "os"); var a, b, c = run.Command, &run.Cmd{}, os.StartProcess; var fine *run.Cmd`
	if found := starts(t, "sample.go", sample); len(found) != 3 {
		t.Fatalf("in the sample: %q", found)
	}
	err := fs.WalkDir(os.DirFS("../.."), ".", func(name string, entry fs.DirEntry, err error) error {
		if slices.Contains(exempt, name) || name == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if err == nil && path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") {
			for _, place := range starts(t, "../../"+name, nil) {
				t.Errorf("%s starts a program; use gate.Command", place)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
