package jinja

import (
	"errors"
	"strings"
	"testing"

	"playc/ir/diag"
	"playc/ir/value"
)

func TestErrorsPointIntoTheFile(t *testing.T) {
	for _, test := range []struct {
		text   string
		layout value.Layout
		want   string
	}{
		{"é {{ a b }}", value.Verbatim, "f:10:12: Syntax error in template: expected token 'end of print statement', got 'b'"},
		{"a\n{{ $ }}", value.Quoted, "f:10:11: Syntax error in template: unexpected char '$'"},
		{"a\r\n{% if x %}\n {% endfor %}", 7, "f:13:11: Syntax error in template: Encountered unknown tag 'endfor'."},
		{"#jinja2:trim_blocks:True\n{{ (] }}", value.Verbatim, "f:11:5: Syntax error in template: unexpected ']', expected ')'"},
		{"{% for x in y %}", value.Verbatim, "Unexpected end of template. Jinja was looking for the following tags: 'endfor' or 'else'."},
		{`{% set x = "\x4" %}`, value.Verbatim, `the \x escape needs 2 hexadecimal digits`},
		{"{{ " + strings.Repeat("(", 100000), value.Verbatim, "nested more than 200 deep"},
		{"{{ " + strings.Repeat("-", 100000), value.Verbatim, "nested more than 200 deep"},
		{strings.Repeat("{% if x %}", 100000), value.Verbatim, "nested more than 200 deep"},
	} {
		source := value.Authored(test.text, diag.Pos{File: "f", Line: 10, Col: 5})
		source.Origin.Layout = test.layout
		if _, err := Parse(source, Syntax{}); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.40q: got %v, want %s", test.text, err, test.want)
		}
	}
}

func TestErrorsKeepSecrets(t *testing.T) {
	source := value.Authored("{{ a hunter2 }}", diag.Pos{File: "vault.yml", Line: 1, Col: 1})
	source.Origin.Secret = true
	if _, err := Parse(source, Syntax{}); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"a {{- b.c[1:2] | d(e, f=1) if g is not h 'i' else -1.5e3 }}",
		"{% for a, b in c if d recursive %}{{ loop(a) }}{% else %}{# e #}{% endfor %}",
		"{% macro m(a=1) %}{% call(x) m(*a, **b) %}{% endcall %}{% endmacro %}{% raw -%} {{ {%+ endraw %}",
		"#jinja2:line_statement_prefix:'#',line_comment_prefix:'##'\n# set a = '\\u00e9' ## b\n",
		"{% extends 'a' %}{% block b scoped %}{% from 'c' import d as e with context %}{% endblock b %}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		source := value.Authored(text, diag.Pos{File: "f", Line: 1, Col: 1})
		_, asTemplate := Parse(source, Syntax{})
		_, asExpression := ParseExpression(source)
		for _, err := range []error{asTemplate, asExpression} {
			if d, ok := errors.AsType[*diag.Diagnostic](err); err != nil && (!ok || d.Pos.Line < 1 || int(d.Pos.Line) > len(text)+1) {
				t.Errorf("an error without a place in the text: %v", err)
			}
		}
	})
}
