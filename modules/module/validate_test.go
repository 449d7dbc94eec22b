package module

import (
	"strings"
	"testing"

	"playc/modules/argspec"

	"playc/ir/diag"
	"playc/ir/value"
)

type sampleArgs struct {
	Name  string `aliases:"id" is:"required"`
	State string `default:"up" choices:"up|down|no" refused:"it is not built" only:"no"`
	Fast  bool   `default:"false" refused:"it is not built"`
	Ports []int
	Extra *value.Dict
	Size  int `type:"bytes"`
	Peers []struct {
		Host string `is:"required"`
		Port int    `default:"22"`
	}
}

var sample = Spec{
	Name: "a.b.sample",
	Main: Takes[sampleArgs]{},
	Rules: argspec.Rules{
		MutuallyExclusive: [][]string{{"ports", "peers"}},
		RequiredIf:        []argspec.Requirement{{Param: "state", Value: "down", Needs: []string{"ports", "peers"}, Any: true}},
		RequiredBy:        []argspec.Requirement{{Param: "size", Needs: []string{"extra"}}},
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
		v := argspec.Validate(sample.OwnParams(), sample.Rules, Add(Fields("name", "n"), c.given...), nil)
		if got := value.Repr(v.Values.At(c.name)); got != c.want || v.Problems != nil {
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
		if _, err := Validate[sampleArgs](&sample, Add(Fields("name", "n"), given...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v, want %s", given, err, want)
		}
	}
}

func TestTemplatesAndDefaultsAreNotRefused(t *testing.T) {
	later := value.Authored("{{ x }}", diag.Pos{})
	if _, err := Validate[sampleArgs](&sample, Fields("name", later, "state", later, "ports", later, "fast", "no")); err != nil {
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
