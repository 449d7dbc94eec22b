package template

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"playc/ir/diag"
	"playc/ir/value"
)

func TestDiagnosticTracesTheChain(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"vars.yml": "port: 80\nurl: \"http://x:{{ prot }}\"\nconf:\n  text: |\n    a\n      {{ url }}\n",
		"main.j2":  "first\n{% include 'part.j2' %}",
		"part.j2":  "\n\n  {{ conf.text | trim }}",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	e := New(Options{})
	vars, err := e.loader.LoadDict(filepath.Join(dir, "vars.yml"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = e.File(t.Context(), filepath.Join(dir, "main.j2"), vars)
	d, ok := errors.AsType[*diag.Diagnostic](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	got := fmt.Sprintln(d, d.Hint)
	for _, note := range d.Notes {
		got += fmt.Sprintln(note.Pos, note.Text)
	}
	const want = `vars.yml:2:19: 'prot' is undefined Did you mean 'port'?
vars.yml:6:10 reached through the variable 'url'
part.j2:3:11 reached through the member 'text'
main.j2:2:4 reached through the template 'part.j2'
`
	if got = strings.ReplaceAll(got, dir+string(filepath.Separator), ""); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestHints(t *testing.T) {
	e, vars := testEngine(t)
	for text, want := range map[string]string{
		"{{ users[0].nmae }}":  "name",
		"{{ word | uppr }}":    "upper",
		"{{ n is defnied }}":   "defined",
		"{{ lookup('fiel') }}": "file",
		"{{ wrod | upper }}":   "word",
	} {
		_, err := e.Value(t.Context(), text, vars)
		if d, ok := errors.AsType[*diag.Diagnostic](err); !ok || d.Hint != "Did you mean '"+want+"'?" {
			t.Errorf("%s: got %#v", text, err)
		}
	}
}

func TestLimits(t *testing.T) {
	e, vars := testEngine(t)
	vars = vars.Copy().Set("nest", value.NewList(value.Authored("{{ nest }}", diag.Pos{}), value.Authored("{{ nest }}", diag.Pos{})))
	for text, want := range map[string]string{
		"{{ cycle }}": "Recursive loop",
		"{{ nest }}":  "Recursive loop",
		"{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}": "Recursive loop",
		"{% for i in l recursive %}{{ loop(l) }}{% endfor %}":      "Recursive loop",
		"{% include 'again.j2' %}":                                 "Recursive loop",
		"{% extends 'again.j2' %}":                                 "Recursive loop",
		"{% block a %}{{ self.a() }}{% endblock %}":                "Recursive loop",
		"{% for i in range(10 ** 12) %}{% endfor %}":               "too large",
		"{{ range(10 ** 12) | list }}":                             "too large",
		"{{ 'ab' * 10 ** 12 }}":                                    "too large",
		"{{ [1] * 10 ** 30 }}":                                     "too large",
		"{{ 'a'.ljust(10 ** 12) }}":                                "too large",
		"{{ '%999999999999d' % 1 }}":                               "too large",
		"{{ 9 ** (9 ** 9) }}":                                      "million bits",
		"{{ l.append(l) }}":                                        "inside itself",
		"{{ d.c.append({'up': [d]}) }}":                            "inside itself",
		"{% set s = namespace(x=[]) %}{% for i in range(99999) %}{% set s.x = [s.x] %}{% endfor %}{{ s.x }}":             "too large",
		"{% set s = namespace(x=[1]) %}{% for i in range(99) %}{% set s.x = [s.x, s.x] %}{% endfor %}{{ s.x | string }}": "too large",
	} {
		if _, err := e.Value(t.Context(), text, vars); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %.200v, want %s", text, err, want)
		}
	}
}

func TestCancellationCannotBeRescued(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	const text = "{% macro m() %}{% for i in range(9999) %}{% endfor %}{% endmacro %}{% set _ = m() %}done"
	if _, err := New(Options{}).Value(ctx, text, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestDataIsNeverEvaluated(t *testing.T) {
	const data = "{{ 6 * 7 }}"
	vars := value.NewDict(2).Set("data", value.String(data)).Set("relay", value.Authored("{{ data }}", diag.Pos{}))
	e := New(Options{})
	for _, text := range []string{
		"{{ relay }}", "{{ [relay][0] }}", "{{ relay | trim }}", "{{ relay[:4] + relay[4:] }}", "{{ lookup('list', relay) }}",
		"{{ lookup('vars', 'relay') }}", "{{ '{' ~ '{ 6 * 7 }}' }}", "{{ ('\"' ~ data ~ '\"') | from_yaml }}", "{{ data | to_json | from_json }}",
		"{% macro m(x) %}{{ x }}{% endmacro %}{{ m(data) }}", "{% raw %}{{ 6 * 7 }}{% endraw %}",
	} {
		if v, err := e.Value(t.Context(), text, vars); err != nil || value.Text(v) != data || value.IsLazy(v) {
			t.Errorf("%s: got %v, %v", text, v, err)
		}
	}
	vars.Set("claim", value.String("1 == 1"))
	if _, err := e.Condition(t.Context(), "{{ claim }}", vars); err == nil {
		t.Error("data was evaluated as a conditional")
	}
}

func TestExtensionsAreOffByDefault(t *testing.T) {
	for _, text := range []string{"{% do 1 %}", "{% for i in [] %}{% break %}{% endfor %}"} {
		if _, err := New(Options{}).Value(t.Context(), text, nil); err == nil || !strings.Contains(err.Error(), "jinja2_extensions") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestHostsShareVariables(t *testing.T) {
	e, vars := testEngine(t)
	var hosts sync.WaitGroup
	for range 8 {
		hosts.Go(func() {
			v, err := e.Value(t.Context(), "{% set _ = users[0].groups.append(lazy) %}{{ users[0].groups }}", vars)
			if got := outcome(v, err); got != "['wheel', 8]" {
				t.Errorf("got %s", got)
			}
		})
	}
	hosts.Wait()
}

func BenchmarkRender(b *testing.B) {
	e, vars := testEngine(b)
	const text = "{% for u in users %}{% if u.groups %}{{ u.name | upper }}:{{ u.uid + lazy }}:{{ u.groups | join(',') }}\n{% endif %}{% endfor %}"
	b.ReportAllocs()
	for b.Loop() {
		if _, err := e.Value(b.Context(), text, vars); err != nil {
			b.Fatal(err)
		}
	}
}
