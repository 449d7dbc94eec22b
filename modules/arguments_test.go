package modules

import (
	"go/ast"
	"go/types"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// A parameter that no code reads would be accepted and dropped in silence.
func TestEveryArgumentIsRead(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, "playc/modules/...", "playc/builtins/internal/...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("the packages do not load: ", err)
	}
	read, declared := map[types.Object]bool{}, map[*types.Var]reflect.StructTag{}
	for _, pkg := range loaded {
		for name, instance := range pkg.TypesInfo.Instances {
			switch generic := pkg.TypesInfo.Uses[name]; generic.Pkg().Name() + "." + generic.Name() {
			case "module.Func", "module.Takes":
				eachField(instance.TypeArgs.At(0), func(field *types.Var, tag reflect.StructTag) { declared[field] = tag })
			case "argspec.Of": // the code goes through them all, by name
				eachField(instance.TypeArgs.At(0), func(field *types.Var, _ reflect.StructTag) { read[field] = true })
			}
		}
		for _, file := range pkg.Syntax {
			noteReads(pkg.TypesInfo, file, read)
		}
	}
	if len(declared) < 500 {
		t.Errorf("only %d parameters were found", len(declared))
	}
	for field, tag := range declared {
		excused := strings.Contains(tag.Get("is"), "inert") || strings.Contains(tag.Get("is"), "relayed") || tag.Get("refused") != "" && tag.Get("only") == ""
		if !read[field] && !excused {
			t.Errorf(`%s: nothing reads %s: honour it, refuse it, or mark it is:"inert"`, loaded[0].Fset.Position(field.Pos()), field.Name())
		}
	}
}

// eachField visits the parameters that a type declares, and their own options.
func eachField(t types.Type, visit func(*types.Var, reflect.StructTag)) {
	if named, ok := t.(*types.Named); ok && named.Obj().Name() == "Opt" {
		t = named.TypeArgs().At(0)
	}
	switch t := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		eachField(t.Elem(), visit)
	case *types.Struct:
		for i := range t.NumFields() {
			field, tag := t.Field(i), reflect.StructTag(t.Tag(i))
			if field.Exported() && !field.Embedded() {
				visit(field.Origin(), tag)
			}
			if field.Embedded() || field.Exported() && tag.Get("refused") == "" && !strings.Contains(tag.Get("is"), "inert") && !strings.Contains(tag.Get("is"), "relayed") {
				eachField(field.Type(), visit)
			}
		}
	}
}

// noteReads passes over a field that is only assigned to.
func noteReads(info *types.Info, file *ast.File, read map[types.Object]bool) {
	assigned := map[ast.Expr]bool{}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			for _, target := range node.Lhs {
				assigned[target] = true
			}
		case *ast.SelectorExpr:
			if field, ok := info.Uses[node.Sel].(*types.Var); ok && !assigned[node] {
				read[field.Origin()] = true
			}
		}
	}
}
