package yaml_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/yaml"
)

var documents = []struct{ text, want string }{
	{"", "None"},
	{"# only a comment\n", "None"},
	{"---\n", "None"},
	{"[yes, No, ON, oN, y, ~, Null]", "[True, False, True, 'oN', 'y', None, None]"},
	{"[0644, 0o644, 08, 0x1F, 0b11, 1_000, -0, +5]", "[420, '0o644', '08', 31, 3, 1000, 0, 5]"},
	{"- 22:22\n- 80:80\n- 1:30.5\n- 12345678901234567890", "[1342, '80:80', 90.5, 12345678901234567890]"},
	{"[1.10, .5, -.5, 1.0e+3, 1e3, 1.0e3, -.inf, 1., 1.2.3, .]", "[1.1, 0.5, '-.5', 1000.0, '1e3', '1.0e3', -inf, 1.0, '1.2.3', '.']"},
	{"- 2001-01-02\n- 2001-1-2\n- 2001-01-02 03:04:05.5Z", "[datetime.date(2001, 1, 2), '2001-1-2', datetime.datetime(2001, 1, 2, 3, 4, 5, 500000, tzinfo=datetime.timezone.utc)]"},
	{`{"a": 1e3, "b": "\ud83d\ude80\/", "c": [-0.0, NaN]}`, "{'a': 1000.0, 'b': '🚀/', 'c': [-0.0, nan]}"},
	{"\ufeffa: 1\r\nb: |\r\n  x\r\n", `{'a': 1, 'b': 'x\n'}`},
	{"- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {w: 0, <<: [*a, *b], x: 3}", "[{'x': 1, 'y': 1}, {'y': 2, 'z': 2}, {'y': 1, 'z': 2, 'x': 3, 'w': 0}]"},
	{"{a: 1, b: 2, a: 3, 1: x, '1': y, =: z}", "{'a': 3, 'b': 2, 1: 'x', '1': 'y', '=': 'z'}"},
	{"[!!str 1, !!int '2', !!float 3, !!binary aGk=, !unsafe '4', '5']", "['1', 2, 3.0, b'hi', 4, '5']"},
}

func TestLoad(t *testing.T) {
	for _, c := range documents {
		got, err := yaml.Load("f.yml", []byte(c.text), yaml.Options{})
		if err != nil || value.Repr(got) != c.want {
			t.Errorf("Load(%q) = %v, %v; want %s", c.text, got, err, c.want)
		}
	}
}

func TestTrustAndPositions(t *testing.T) {
	for _, text := range []string{
		"\n a:   '{{ x }}'\n b: !unsafe ['{{ x }}']\n c: !vault abc",
		"{\n \"a\": \"{{ x }}\", \"b\": [{\"__ansible_unsafe\": \"{{ x }}\"}], \"c\": {\"__ansible_vault\": \"abc\"}}",
	} {
		v, err := yaml.Load("f", []byte(text), yaml.Options{Trusted: true, Secret: true})
		if err != nil {
			t.Fatal(err)
		}
		d := v.(*value.Dict)
		key, a := d.Keys()[0].(value.Str), d.At("a").(value.Str)
		if key.Pos().String() != "f:2:2" || a.Pos().String() != "f:2:7" || !a.IsTemplate() || !a.Origin.Secret {
			t.Errorf("%q: key at %v, value from %+v", text, key.Pos(), a.Origin)
		}
		if value.IsLazy(d.At("b")) || d.At("c").(*value.Vaulted).Ciphertext != "abc" {
			t.Errorf("%q: tags were not applied: %s", text, value.Repr(d))
		}
	}
}

func TestErrors(t *testing.T) {
	bomb := "a0: &a0 [x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for _, c := range []struct{ text, at, want string }{
		{"a:\n\tb: 1", "f:2:1", "Tabs"},
		{"```yaml\na: 1\n```", "f:1:1", "Markdown"},
		{"// note\n{\"a\": 1}", "f:1:1", "// comments"},
		{"a: 1\nb:\u00a02\nc: 3", "f:2:1", "no-break"},
		{"a:\n    b: [1]\nc: d: e", "f:3:5", "Colons"},
		{"a: {{ x }}", "f:1:4", "missing quotes"},
		{"a: {{ x }}/y", "f:1:4", "missing quotes"},
		{"- a: note: this", "f:1:10", "Colons"},
		{`a: "x" in y`, "f:1:4", "starting with a quote"},
		{"a: 1\n---\nb: 2", "f:2:1", "single document"},
		{"&x [*x]", "f:1:5", "inside the value"},
		{"a: *x", "f:1:4", "anchor"},
		{"a: 2001-13-01", "f:1:4", "no such date"},
		{"a: [b, ?c]", "f:1:8", "`?`"},
		{"a: !foo b", "f:1:4", "'!foo'"},
		{"a: 1\nb: caf\xe9\n", "f:2:7", "UTF-8"},
		{"{a: 1, a: 2}", "f:1:8", "duplicate"},
		{strings.Repeat("[", 3000) + strings.Repeat("]", 3000), "f:1:1001", "deep"},
		{bomb, "f:8:38", "Aliases expand"},
	} {
		_, err := yaml.Load("f", []byte(c.text), yaml.Options{Duplicates: yaml.RefuseDuplicates})
		if err == nil || !strings.HasPrefix(err.Error(), c.at+": ") || !strings.Contains(err.Error(), c.want) || diag.ExitCode(err) != 4 {
			t.Errorf("Load(%.40q): %v; want %q at %s", c.text, err, c.want, c.at)
		}
	}
}

func TestSecretsStayOutOfDiagnostics(t *testing.T) {
	for _, text := range []string{"a: *hunter2", "a: !hunter2 b", "a: !!int hunter2", "{hunter2: 1, hunter2: 2}"} {
		_, err := yaml.Load("f", []byte(text), yaml.Options{Secret: true, Duplicates: yaml.RefuseDuplicates})
		if err == nil || strings.Contains(diag.Render(err), "hunter2") {
			t.Errorf("Load(%q): %v", text, err)
		}
	}
}

func TestRenderedError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "site.yml")
	text := []byte("- hosts: all\n  vars:\n    a: {{ b }}\n")
	_, err := yaml.Load(path, text, yaml.Options{})
	for content, want := range map[string]bool{string(text): true, "$ANSIBLE_VAULT;1.1;AES256\n1\n2\n": false} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got := diag.Render(err)
		if !strings.HasPrefix(got, "[ERROR]: ") || strings.Contains(got, "\n         ^ column 8\n") != want {
			t.Errorf("with %q on disk:\n%s", content, got)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, c := range documents {
		f.Add([]byte(c.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := yaml.Load("f", data, yaml.Options{})
		if err != nil && diag.ExitCode(err) != diag.ExitParse || err == nil && v == nil {
			t.Errorf("Load(%q) = %v, %v", data, v, err)
		}
	})
}
