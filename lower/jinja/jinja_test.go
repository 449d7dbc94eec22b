package jinja

import (
	"slices"
	"strings"
	"testing"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/vm"
)

func authored(text string) value.Str {
	return value.Authored(text, diag.Pos{File: "f", Line: 1, Col: 1})
}

func opcodes(lower func(*ir.Builder, value.Value) ir.Operand, v value.Value) string {
	b := ir.NewBuilder("test")
	lower(b, v)
	var names []string
	for _, in := range b.Finish().Code {
		names = append(names, in.Op.String())
	}
	return strings.Join(names, " ")
}

func TestInlineCode(t *testing.T) {
	secret := authored("{{ user }}:hunter2")
	secret.Origin.Secret = true
	for _, test := range []struct {
		lower func(*ir.Builder, value.Value) ir.Operand
		v     value.Value
		want  string
	}{
		{Value, value.NewList(authored("plain"), value.String("{{ data }}")), ""},
		{Value, authored("{{ root }}/etc"), "load concat finish"},
		{Value, value.NewDict(1).Set("k", authored("{{ a.b | lower }}")), "load attr filter finish dict finish"},
		{Value, authored("{% set x = a %}{{ x }}{{ x }}"), "load concat finish"},
		{Value, authored("{% for i in l %}{{ i }}{% endfor %}"), "buffer load iter next emit jump collect finish"},
		{Value, authored("{{ query('env', 'A') }}"), "lookup finish"},
		{Value, authored("{{ l.append(1) }}"), "template finish"},
		{Value, authored("{{ 1 + }}"), "raise finish"},
		{Value, secret, "finish"},
		{Condition, value.True, ""},
		{Condition, authored("a and b"), "load move jumpunless load move condition"},
		{Condition, authored(" {{ a }}\n"), "load condition"},
		{Condition, authored("a == '{{ b }}'"), "load embedded eq condition"},
		{Condition, value.String("from a host"), "raise"},
	} {
		if got := opcodes(test.lower, test.v); got != test.want {
			t.Errorf("%s: got %q, want %q", value.Repr(test.v), got, test.want)
		}
	}
}

func TestCompilerCompilesOnce(t *testing.T) {
	c := NewCompiler()
	funcs := make(chan *ir.Func)
	for range 8 {
		go func() { funcs <- c.Compile(vm.Source{Text: authored("{{ a }}")}) }()
	}
	var all []*ir.Func
	for range 8 {
		all = append(all, <-funcs)
	}
	if all = slices.Compact(all); len(all) != 1 {
		t.Errorf("compiled %d times", len(all))
	}
	if c.Compile(vm.Source{Text: authored("{{ a }}"), Kind: vm.FileSource}) == all[0] {
		t.Error("a file and a string share their code, though backslashes differ in them")
	}
}
