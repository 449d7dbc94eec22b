package module

import (
	"strings"
	"testing"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pypath"
)

var sample = Spec{
	Name: "a.b.sample",
	Params: []Param{
		{Name: "name", Aliases: []string{"id"}, Required: true},
		{Name: "state", Default: "up", Choices: []string{"up", "down", "no"}, Refused: "it is not built", RefusedValues: []string{"no"}},
		{Name: "fast", Type: Bool, Default: false, Refused: "it is not built"},
		{Name: "ports", Type: List, Elements: Int},
		{Name: "extra", Type: Dict},
		{Name: "size", Type: Bytes},
		{Name: "peers", Type: List, Elements: Dict, Options: []Param{{Name: "host", Required: true}, {Name: "port", Type: Int, Default: 22}}},
	},
	Rules: Rules{
		MutuallyExclusive: [][]string{{"ports", "peers"}},
		RequiredIf:        []Requirement{{Param: "state", Value: "down", Needs: []string{"ports", "peers"}, Any: true}},
		RequiredBy:        []Requirement{{Param: "size", Needs: []string{"extra"}}},
	},
}

func TestArgumentsAreConverted(t *testing.T) {
	for _, c := range []struct {
		given      []any
		name, want string
	}{
		{[]any{"id", 1.5}, "name", "'1.5'"},
		{[]any{"ports", "1, 2.0,3_0"}, "ports", "[1, 2, 30]"},
		{[]any{"extra", `a=1, b="x y"`}, "extra", "{'a': '1', 'b': 'x y'}"},
		{[]any{"extra", `{'a': True, 'b': ("None's", None)}`}, "extra", `{'a': True, 'b': ["None's", None]}`},
		{[]any{"extra", Fields(), "size", "1.5 KB"}, "size", "1536"},
		{[]any{"peers", []string{"host=a"}}, "peers", "[{'host': 'a', 'port': 22}]"},
		{[]any{"state", false}, "state", "'no'"},
	} {
		v := Validate(sample.Params, sample.Rules, Add(Fields("name", "n"), c.given...), nil)
		if got := value.Repr(v.Args.Arg(c.name)); got != c.want || v.Problems != nil {
			t.Errorf("%v gives %s and %v, want %s", c.given, got, v.Problems, c.want)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for want, given := range map[string][]any{
		"Unsupported parameters for (a.b.sample) module: colour. Supported parameters include: extra, fast, name, peers, ports, size, state (id).": {"colour", 1},

		"value of state must be one of: up, down, no, got: sideways":       {"state", "sideways"},
		"parameters are mutually exclusive: ports|peers":                   {"ports", 1, "peers", []string{}},
		"state is down but any of the following are missing: ports, peers": {"state", "down"},
		"missing parameter(s) required by 'size': extra":                   {"size", 1},
		"missing required arguments: host found in peers":                  {"peers", []string{"port=1"}},
		`unable to convert to int: "'1e999999999'" cannot be converted`:    {"ports", "1e999999999"},
		"playc does not support the parameter fast: it is not built":       {"fast", "yes"},
		"playc does not support state=no":                                  {"state", "no"},
	} {
		if _, err := sample.Validate(Add(Fields("name", "n"), given...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v, want %s", given, err, want)
		}
	}
}

func TestTemplatesAndDefaultsAreNotRefused(t *testing.T) {
	later := value.Authored("{{ x }}", diag.Pos{})
	if _, err := sample.Validate(Fields("name", later, "state", later, "ports", later, "fast", "no")); err != nil {
		t.Error(err)
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]bool{
		"sample": true, "a.b.sample": true, "ansible.legacy.sample": true, "old": true, "a.b.old": true, "c.d.sample": false, "ample": false,
	} {
		if got := Answers(name, sample.Name, []string{"old"}); got != want {
			t.Errorf("Answers(%s) = %v", name, got)
		}
	}
}

func FuzzConvert(f *testing.F) {
	for _, seed := range []string{`{'a': '\x41"'}`, `a=1 b='\`, "1.5 Mb", "~root/${A}$B$", `{'`, "9e18E"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, to := range []Type{Str, Bool, Int, Float, List, Dict, JSON, Bytes, Bits} {
			if v, err := convert(to, value.String(text), nil); err == nil {
				if again, err := convert(to, v, nil); err != nil || value.Repr(again) != value.Repr(v) && to != Bytes && to != Bits {
					t.Errorf("%q as %s is %v, and then %v, %v", text, to, v, again, err)
				}
			}
		}
		if expanded := pypath.ExpandVars(text, Environment{}.Lookup); expanded != text {
			t.Errorf("%q expands to %q with no variables", text, expanded)
		}
	})
}
