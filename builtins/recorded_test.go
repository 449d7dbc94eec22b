package builtins_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"playc/builtins"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower/jinja"
	"playc/parse/yaml"
	"playc/vm"
)

type variables struct{ *value.Dict }

func (v variables) Lookup(name string) (value.Value, bool) { return v.Get(name) }

func (v variables) Names() (names []string) {
	for name := range v.All() {
		names = append(names, name)
	}
	return names
}

// bareController has no files, hosts or settings. The lookups that need them are covered by golden/cases/builtins.
type bareController struct{ vm.Controller }

func (bareController) Context() context.Context { return context.Background() }
func (bareController) Warn(*diag.Diagnostic)    {}

func newEnv(t testing.TB) vm.Env {
	text, err := os.ReadFile("testdata/vars.yml")
	if err != nil {
		t.Fatal(err)
	}
	vars, err := yaml.Load("vars.yml", text, yaml.Options{Trusted: true})
	if err != nil {
		t.Fatal(err)
	}
	machine := &vm.Machine{Compiler: jinja.NewCompiler(), Library: builtins.Library()}
	return machine.NewEnv(variables{vars.(*value.Dict)}, bareController{})
}

// outcome words a result as testdata/record.py does.
func outcome(env vm.Env, expression string) (string, error) {
	v, err := env.Resolve(value.Authored("{{ "+expression+" }}", diag.Pos{}))
	switch {
	case errors.Is(err, value.ErrUndefined):
		return "undefined", err
	case err != nil || v == value.Omit:
		return "fails", err
	}
	return value.Repr(v), nil
}

func TestExpressionsGiveWhatTheReferenceGave(t *testing.T) {
	time.Local = time.UTC
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no recordings")
	}
	env := newEnv(t)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(string(text), "\n")
		for i := 0; i+1 < len(lines); i += 2 {
			if got, err := outcome(env, lines[i]); got != lines[i+1][1:] {
				t.Errorf("%s:%d: %s\n got %s (%v)\nwant %s", file, i+1, lines[i], got, err, lines[i+1][1:])
			}
		}
	}
}
