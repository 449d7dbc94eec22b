package policy

import (
	"strings"
	"testing"
)

func TestMistakesHavePositions(t *testing.T) {
	for source, want := range map[string]string{
		"rules:\n  - name: a\n    deny: become && modul == 'shell'\n":               "p.yml:3:21: unknown name modul",
		"rules:\n  - name: a\n    deny: \"become && modul == 'shell'\"\n":           "p.yml:3:22: unknown name modul",
		"rules:\n  - name: a\n    deny: >\n      become &&\n        line > \"3\"\n": "p.yml:5:14: invalid operation: > (mismatched types int and string)",
		"rules:\n  - name: a\n    deny: line + 1\n":                                 "p.yml:3:11: expected bool",
		"rules:\n  - name: a\n    deny: name matches '('\n":                         "p.yml:3:16: error parsing regexp",
		"rules:\n  - name: a\n":                                  "p.yml:2:11: the rule \"a\" has no deny",
		"rules:\n  - {name: syntax, deny: become}\n":             "p.yml:2:12: the name \"syntax\" is taken",
		"rules:\n  - {name: a, deny: become, severity: fatal}\n": "p.yml:2:39: the severity",
		"rule: []\n":                         "p.yml:1:1: unknown field \"rule\"",
		"ignore:\n  - name: unused-handlr\n": "p.yml:2:11: no finding or rule",
		"version: 2\nnovelty: 1\n":           "p.yml: the policy is of version 2",
	} {
		if _, err := Parse("p.yml", []byte(source)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", source, err, want)
		}
	}
}

func TestEnforce(t *testing.T) {
	p, err := Parse("p.yml", []byte("rules:\n  - name: no-curl\n    deny: become && args.cmd matches 'curl.*[|]'\n"))
	if err != nil {
		t.Fatal(err)
	}
	piped := map[string]any{"cmd": "curl x | sh"}
	found, err := p.Enforce([]*Task{{Line: 1, Args: piped}, {Line: 2, Become: true, Args: piped}, {Line: 2, Become: true, Args: piped}, {Line: 3, Become: true}})
	if err != nil || len(found) != 1 || found[0].Pos.Line != 2 || found[0].Name != "no-curl" {
		t.Errorf("got %v, %v", found, err)
	}
	if _, err := p.Enforce([]*Task{{Become: true, Args: map[string]any{"cmd": 1}}}); err == nil {
		t.Error("a rule that cannot be evaluated let a task through")
	}
}

func FuzzParse(f *testing.F) {
	f.Add("inputs: [a]\nignore:\n  - {name: syntax, paths: [x]}\nrules:\n  - name: a\n    deny: |\n      become\n")
	f.Fuzz(func(t *testing.T, source string) {
		if p, err := Parse("p.yml", []byte(source)); (p == nil) == (err == nil) {
			t.Errorf("got %v and %v", p, err)
		}
	})
}
