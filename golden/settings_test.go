package golden

import (
	"go/ast"
	"go/constant"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"playc/runtime/config"
)

// A setting that is not in the table reads as false, 0 or "", so no run would show the slip.
func TestEverySettingThatIsReadExists(t *testing.T) {
	mode := packages.NeedName | packages.NeedTypes | packages.NeedSyntax | packages.NeedTypesInfo
	loaded, err := packages.Load(&packages.Config{Mode: mode, Dir: ".."}, "./builtins/...", "./runtime/...", "./cmd/...")
	must(t, err)
	seen := 0
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			t.Fatal(p.Errors)
		}
		check := func(x ast.Expr) {
			if v := p.TypesInfo.Types[x].Value; v != nil && v.Kind() == constant.String {
				name := constant.StringVal(v)
				if seen++; config.Find(name) == nil && name != "" && !strings.HasPrefix(name, "_") { // that is a suffix
					t.Errorf("%s: there is no setting %s", p.Fset.Position(x.Pos()), name)
				}
			}
		}
		for x, typed := range p.TypesInfo.Types {
			if named, ok := typed.Type.(*types.Named); ok && named.String() == "playc/runtime/config.Name" {
				check(x)
			} else if call, ok := x.(*ast.CallExpr); ok {
				for _, name := range settingsNamedIn(p.TypesInfo, call) {
					check(name)
				}
			}
		}
	}
	if seen < 100 {
		t.Errorf("only %d names were found", seen)
	}
}

// settingsNamedIn knows the functions that take a name as a string, since users give them names too.
func settingsNamedIn(info *types.Info, call *ast.CallExpr) []ast.Expr {
	if callee, ok := typeutil.Callee(info, call).(*types.Func); ok {
		switch callee.FullName() {
		case "(*playc/runtime/config.Config).Value", "playc/runtime/config.Find", "(playc/vm.Controller).Setting":
			return call.Args
		case "playc/cmd/playc/internal/cli.Setting":
			return call.Args[4:]
		}
	}
	return nil
}
