package golden

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

// The handle refuses to write in check mode and in a probe, so a module that went around it would change a host in a dry run.
func TestModulesChangeAHostOnlyThroughTheHandle(t *testing.T) {
	const netlink = "Socket SetsockoptInt Sendto ParseNetlinkMessage ParseNetlinkRouteAttr "
	harmless := map[string][]string{
		"os":      strings.Fields("Getuid Geteuid Getgid Getegid Open NewFile ReadFile Readlink Stat Lstat SameFile DirFS"),
		"syscall": strings.Fields(netlink + "Errno Open Read Close"),
		"unix":    strings.Fields(netlink + "ByteSliceToString Read Close Stat Statfs Uname"),
		"exec":    nil,
	}
	seen := 0
	must(t, fs.WalkDir(os.DirFS(".."), "modules/internal", func(path string, _ fs.DirEntry, err error) error {
		if path == "modules/internal/fixture" { // it lays out files for tests
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../"+path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			pkg, name := calledIn(node)
			if allowed, watched := harmless[pkg]; watched {
				if seen++; !slices.Contains(allowed, name) {
					t.Errorf("%s calls %s.%s; use the handle, or list it here if it changes nothing", path, pkg, name)
				}
			}
		}
		return nil
	}))
	if seen == 0 {
		t.Error("no call was found at all")
	}
}

// calledIn returns both names of a call such as os.Open().
func calledIn(node ast.Node) (pkg, name string) {
	if call, ok := node.(*ast.CallExpr); ok {
		if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
			if owner, ok := selector.X.(*ast.Ident); ok {
				return owner.Name, selector.Sel.Name
			}
		}
	}
	return "", ""
}
