package template

import (
	"math/rand/v2"
	"testing"

	"playc/ir"
	"playc/ir/value"
)

func olderEngine(t *testing.T) (*Engine, *value.Dict) {
	e, vars := testEngine(t)
	d, err := ir.ParseDialect("2.16")
	if err != nil {
		t.Fatal(err)
	}
	e.options.Config = e.options.Config.WithDialect(d)
	return New(e.options), vars
}

func TestFoldingKeepsAnOlderDialect(t *testing.T) {
	e, vars := olderEngine(t)
	for _, r := range recordings(t) {
		plain := outcome(e.Value(t.Context(), r.template, vars))
		if folded := outcome(inline(t, e, r.template, vars)); folded != plain {
			t.Errorf("%q\n\tplain:  %s\n\tfolded: %s", r.template, plain, folded)
		}
	}
}

// watched notes that the variable `trap` was read.
type watched struct {
	variables
	sprung *bool
}

func (w watched) Lookup(name string) (value.Value, bool) {
	*w.sprung = *w.sprung || name == "trap"
	return w.variables.Lookup(name)
}

func TestDataIsNeverCodeInAnOlderDialect(t *testing.T) {
	e, _ := olderEngine(t)
	parts := []string{"trap", " or trap or ", " ~ trap ~ ", "{{ trap }}", "{", "{ trap }}", "'", `"`, "'''", `\`, "[", "]", ",", "1", "\n", "#", "r"}
	dice := rand.New(rand.NewPCG(1, 2))
	data := func() value.Str {
		text := ""
		for range 1 + dice.IntN(4) {
			text += parts[dice.IntN(len(parts))]
		}
		return value.String(text)
	}
	for range 1000 {
		vars, sprung := value.NewDict(2).Set("a", data()).Set("b", data()), false
		env := e.machine.NewEnv(watched{variables{vars}, &sprung}, controller{t.Context(), e})
		for _, text := range []string{
			"{{ a }}", "{{ a }}{{ b }}", "false or {{ a }} {{ b }}", "{{ [a, b] }} | first", `'\{{ a }}' == '{{ b }}'`, `"{{ a }}{{ b }}" == ''`,
			"lookup('list', '{{ a }}{{ b }}')", "lookup('list', {{ [a] }})", "['{{ a }}', '{{ b }}']",
		} {
			source := value.Authored(text, value.Str{}.Pos())
			_, _ = env.Condition(source) // most of these fail, which does no harm
			if _, _ = env.Resolve(source); sprung {
				t.Fatalf("%s evaluated a part of %s", text, value.Repr(vars))
			}
		}
		if same, err := e.Condition(t.Context(), `'{{ a }}' == a and "{{ b }}" == b`, vars); !same {
			t.Fatalf("%s changed between quotes: %v", value.Repr(vars), err)
		}
	}
}
