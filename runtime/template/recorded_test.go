package template

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/lower/jinja"
	"playc/optimize"
	"playc/runtime/config"
)

var corpus = flag.String("corpus", "testdata/*.tsv", "the files that tools/jinja/record.py wrote")

func testEngine(t testing.TB) (*Engine, *value.Dict) {
	extensions := value.Strings([]string{"jinja2.ext.do", "jinja2.ext.loopcontrols"})
	e := New(Options{SearchPath: []string{"testdata/templates"}, Config: (*config.Config)(nil).With("DEFAULT_JINJA2_EXTENSIONS", extensions)})
	vars, err := e.loader.LoadDict("testdata/vars.yml")
	if err != nil {
		t.Fatal(err)
	}
	return e, vars
}

type recording struct {
	template, outcome string
	generated         bool // it may hold several mistakes, so any failure will do
}

func recordings(t testing.TB) (all []recording) {
	paths, _ := filepath.Glob(*corpus)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			quoted, outcome, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
			template, err := pyjson.Decode(quoted)
			if err != nil {
				t.Fatalf("%s: %s: %v", path, quoted, err)
			}
			all = append(all, recording{value.Text(template), outcome, filepath.Base(path) != "written.tsv"})
		}
	}
	if len(all) == 0 {
		t.Fatalf("nothing is recorded in %s", *corpus)
	}
	return all
}

func outcome(v value.Value, err error) string {
	switch {
	case errors.Is(err, value.ErrUndefined):
		return "!undefined"
	case err != nil:
		return "!error"
	}
	return value.Repr(v)
}

// inline runs a template as part of a play's own instructions, after the passes.
func inline(t *testing.T, e *Engine, text string, vars *value.Dict) (value.Value, error) {
	b := ir.NewBuilder("test")
	b.Dialect = e.machine.Dialect
	b.Emit(ir.OpReturn, jinja.Value(b, value.Authored(text, diag.Pos{File: "test", Line: 1, Col: 1})))
	fn := b.Finish()
	if err := errors.Join(ir.VerifyFunc(fn), optimize.Func(fn, optimize.Options{Level: 1, Verify: true, Library: e.machine.Library, Fold: e.machine.Fold})); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	frame := e.machine.NewFrame(variables{vars}, controller{t.Context(), e})
	frame.Start(fn, 0)
	in, err := frame.Run()
	if err != nil {
		return nil, err
	}
	return frame.Get(in.A), nil
}

// Each template gives what the reference gave, whether or not it is folded, and changes no variable.
func TestRecorded(t *testing.T) {
	e, vars := testEngine(t)
	before := value.Repr(vars)
	for _, r := range recordings(t) {
		v, err := e.Value(t.Context(), r.template, vars)
		got := outcome(v, err)
		if got != r.outcome && (!r.generated || got[0] != '!' || r.outcome[0] != '!') {
			t.Errorf("%q\n\treference: %s\n\tplayc:     %s %v", r.template, r.outcome, got, err)
		}
		if folded := outcome(inline(t, e, r.template, vars)); folded != got {
			t.Errorf("%q\n\tplain:  %s\n\tfolded: %s", r.template, got, folded)
		}
		if value.Repr(vars) != before {
			t.Fatalf("%q changed a variable", r.template)
		}
	}
}
