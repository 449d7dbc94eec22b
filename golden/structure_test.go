package golden

import (
	"errors"
	"go/ast"
	gobuild "go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// sourcePackage is a package whose own names are resolved. Those of its imports are not.
type sourcePackage struct {
	dir   string
	set   *token.FileSet
	info  *types.Info
	types *types.Package
}

type noImports struct{}

func (noImports) Import(string) (*types.Package, error) { return nil, errors.ErrUnsupported }

func packagesUnder(t *testing.T, folder string) (all []sourcePackage) {
	must(t, fs.WalkDir(os.DirFS(".."), folder, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		found, _ := gobuild.ImportDir(filepath.Join("..", dir), 0)
		p := sourcePackage{dir: dir, set: token.NewFileSet(), info: &types.Info{Uses: map[*ast.Ident]types.Object{}}}
		var files []*ast.File
		for _, name := range found.GoFiles {
			file, err := parser.ParseFile(p.set, filepath.Join("..", dir, name), nil, parser.SkipObjectResolution)
			must(t, err)
			files = append(files, file)
		}
		p.types, _ = (&types.Config{Importer: noImports{}, Error: func(error) {}}).Check(dir, p.set, files, p.info)
		all = append(all, p)
		return nil
	}))
	return all
}

// largestCycle returns the most files that all reach one another through the names that they use.
func (p sourcePackage) largestCycle() (largest []string) {
	reaches := map[string]map[string]bool{}
	for use, object := range p.info.Uses {
		if object.Pkg() == p.types {
			from, to := filepath.Base(p.set.Position(use.Pos()).Filename), filepath.Base(p.set.Position(object.Pos()).Filename)
			if reaches[from] == nil {
				reaches[from] = map[string]bool{}
			}
			reaches[from][to] = true
		}
	}
	for via := range reaches {
		for _, reached := range reaches {
			if reached[via] {
				maps.Copy(reached, reaches[via])
			}
		}
	}
	for file, reached := range reaches {
		cycle := slices.DeleteFunc(slices.Sorted(maps.Keys(reached)), func(other string) bool { return !reaches[other][file] })
		if len(cycle) > len(largest) {
			largest = cycle
		}
	}
	return largest
}

func TestRuntimeHasNoLargeCycleOfFiles(t *testing.T) {
	const most = 6
	for _, p := range packagesUnder(t, "runtime") {
		if cycle := p.largestCycle(); len(cycle) > most {
			t.Errorf("%s: %d files refer to one another: %v", p.dir, len(cycle), cycle)
		}
	}
}

// A struct that embeds a pointer to the one that made it gets all its methods, and nobody can tell what it needs.
func TestNoStructEmbedsItsParent(t *testing.T) {
	for _, p := range slices.Concat(packagesUnder(t, "runtime"), packagesUnder(t, "vm/play"), packagesUnder(t, "optimize")) {
		for _, name := range p.types.Scope().Names() {
			fields, ok := p.types.Scope().Lookup(name).Type().Underlying().(*types.Struct)
			for i := 0; ok && i < fields.NumFields(); i++ {
				pointer, ok := fields.Field(i).Type().(*types.Pointer)
				if !ok || !fields.Field(i).Embedded() {
					continue
				}
				if parent, ok := pointer.Elem().(*types.Named); ok && parent.Obj().Pkg() == p.types && parent.NumMethods() > 0 {
					t.Errorf("%s: %s embeds *%s", p.dir, name, parent.Obj().Name())
				}
			}
		}
	}
}
