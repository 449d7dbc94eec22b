package foreign

import (
	"strings"
	"testing"

	"playc/ir/value"
	"playc/modules/module"
)

// Whatever a module prints, the result is a dict in which the host does not speak to the engine.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"", "{", "}\n{", "junk\n{\"failed\": true}\nmore", `{"results": 1, "warnings": 2, "ansible_facts": {"discovered_interpreter_python": "/x"}}`,
		`{"a": [{"_ansible_no_log": false}]}`, `{"__ansible_type": "WarningSummary"}`, `{"__ansible_type": "DeprecationSummary", "deprecator": {}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stdout string) {
		result := parse(module.Output{Stdout: stdout})
		if result.Has("module_stdout") {
			return
		}
		facts, _ := result.At("ansible_facts").(*value.Dict)
		if facts.Has("discovered_interpreter_python") || strings.Contains(value.Repr(result), "{'_ansible_no_log':") {
			t.Errorf("%q gives %s", stdout, value.Repr(result))
		}
		if value.Truth(result.At("failed")) && !result.Has("msg") {
			t.Errorf("%q fails without a message", stdout)
		}
	})
}
