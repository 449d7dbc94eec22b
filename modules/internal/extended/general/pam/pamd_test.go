package pam

import (
	"fmt"
	"testing"
)

// The reference drops the comments between a new rule and its neighbour.
func TestANewRuleLeavesCommentsAlone(t *testing.T) {
	rule := func(module string) line { return line{kind: "auth", control: "required", module: module} }
	lines := []line{rule("a"), {text: "# one"}, rule("b"), {text: "# two"}, rule("c")}
	for state, want := range map[string][]line{
		"before": {lines[0], lines[1], rule("new"), lines[2], lines[3], lines[4]},
		"after":  {lines[0], lines[1], lines[2], rule("new"), lines[3], lines[4]},
	} {
		args := &pamdArgs{Type: "auth", Control: "required", ModulePath: "b", NewType: "auth", NewControl: "required", NewModulePath: "new", State: state}
		if got, count := (edit{pamdArgs: args}).apply(lines); count != 1 || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: %d changes give %v, want %v", state, count, got, want)
		}
	}
}
