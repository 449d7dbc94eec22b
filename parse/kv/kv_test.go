package kv_test

import (
	"errors"
	"testing"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/kv"
)

var arguments = []struct {
	text     string
	freeForm bool
	want     string
}{
	{"", false, "{}"},
	{`a=1  b="x y" c='{{ d | f("=") }}' e={{ g }}`, false, `{'a': '1', 'b': 'x y', 'c': '{{ d | f("=") }}', 'e': '{{ g }}'}`},
	{`a="x\ny\x41\u00e9\d" b\=c =d`, false, `{'a': 'x\nyAé\\d', '_raw_params': 'b=c =d'}`},
	{"echo  a=b chdir=/tmp '\\n'\n  next \\\n line\n", true, `{'chdir': '/tmp', '_raw_params': "echo  a=b '\\n'\n  next line\n"}`},
	{"a={% if x %}\n1 {% endif %} b=2", false, `{'a': '{% if x %}', 'b': '2', '_raw_params': '1 {% endif %}'}`},
}

func TestParse(t *testing.T) {
	for _, c := range arguments {
		got, err := kv.Parse(value.String(c.text), c.freeForm)
		if err != nil || value.Repr(got) != c.want || value.IsLazy(got) {
			t.Errorf("Parse(%q) = %s, %v; want %s as data", c.text, value.Repr(got), err, c.want)
		}
	}
}

func TestPiecesKeepTrust(t *testing.T) {
	got, err := kv.Parse(value.Authored("a={{ x }} b=1", diag.Pos{File: "f", Line: 3}), false)
	if err != nil || !value.IsLazy(got.At("a")) || value.IsLazy(got.At("b")) || got.At("b").(value.Str).Pos().Line != 3 {
		t.Errorf("Parse = %#v, %v", got, err)
	}
}

func TestUnbalanced(t *testing.T) {
	for _, text := range []string{"echo it's", "a={{ b", `a="b`} {
		if _, err := kv.Parse(value.String(text), true); !errors.Is(err, kv.ErrUnbalanced) {
			t.Errorf("Parse(%q): %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range arguments {
		f.Add(c.text, c.freeForm)
	}
	f.Fuzz(func(t *testing.T, text string, freeForm bool) {
		if got, err := kv.Parse(value.String(text), freeForm); err == nil && value.IsLazy(got) {
			t.Errorf("Parse(%q) made a template out of data", text)
		}
	})
}
