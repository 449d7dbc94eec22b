package template

import (
	"context"
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower/jinja"
	"playc/vm"
)

var splices = flag.Int("splices", 2000, "how many templates TestSplices makes")

// harmless hides the builtins that could touch the machine.
type harmless struct{ vm.Library }

func (h harmless) Find(kind vm.BuiltinKind, name string) *vm.Builtin {
	if b := h.Library.Find(kind, name); b != nil && b.Effects&(ir.ReadsController|ir.Changes) == 0 {
		return b
	}
	return nil
}

// robustness returns a check that any text lowers to valid IR, and runs without a panic or a change to a variable.
func robustness(tb testing.TB) func(t *testing.T, text string) {
	e, vars := testEngine(tb)
	before := value.Repr(vars)
	return func(t *testing.T, text string) {
		machine := &vm.Machine{Compiler: jinja.NewCompiler(), Library: harmless{e.machine.Library}}
		source := value.Authored(text, diag.Pos{File: "f", Line: 1, Col: 1})
		if err := ir.VerifyFunc(machine.Compiler.Compile(vm.Source{Text: source})); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		defer func() {
			if cause := recover(); cause != nil {
				t.Errorf("%q: panic: %v", text, cause)
			}
		}()
		if v, err := machine.NewEnv(variables{vars}, controller{ctx, e}).Resolve(source); err == nil && value.IsLazy(v) {
			t.Errorf("%q: the result is still lazy", text)
		}
		if value.Repr(vars) != before {
			t.Fatalf("%q changed a variable", text)
		}
	}
}

func writtenTemplates(t testing.TB) (templates []string) {
	for _, r := range recordings(t) {
		if !r.generated {
			templates = append(templates, r.template)
		}
	}
	return templates
}

func FuzzValue(f *testing.F) {
	for _, text := range writtenTemplates(f) {
		f.Add(text)
	}
	f.Fuzz(robustness(f))
}

// Swapping whole words and tags between templates reaches the VM far more often than changing bytes does.
func TestSplices(t *testing.T) {
	check, templates, random := robustness(t), writtenTemplates(t), rand.New(rand.NewPCG(1, 2))
	var patterns []*regexp.Regexp
	var pieces [][]string
	for _, pattern := range []string{`\{%.*?%\}|\{\{.*?\}\}`, `'[^']*'|\b\w+\b`, `\.\w+`, `\([^()]*\)`} {
		patterns = append(patterns, regexp.MustCompile(pattern))
		all := patterns[len(patterns)-1].FindAllString(strings.Join(templates, "\n"), -1)
		slices.Sort(all)
		pieces = append(pieces, slices.Compact(all))
	}
	for range *splices {
		text := templates[random.IntN(len(templates))]
		for range 1 + random.IntN(2) {
			kind := random.IntN(len(patterns))
			if places := patterns[kind].FindAllStringIndex(text, -1); places != nil {
				place := places[random.IntN(len(places))]
				if kind == 0 && random.IntN(2) == 0 {
					place[1] = place[0] // a tag may also be added
				}
				text = text[:place[0]] + pieces[kind][random.IntN(len(pieces[kind]))] + text[place[1]:]
			}
		}
		check(t, text)
	}
}
