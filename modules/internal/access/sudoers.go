package access

import (
	"cmp"
	"path"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

var sudoers = module.Spec{
	Name:  "community.general.sudoers",
	Doc:   "Keeps one sudo rule in a file of its own.",
	Check: true, TestedAgainst: "visudo",
	Params: []argspec.Param{
		{Name: "name", Required: true, Doc: "The file's name."},
		{Name: "state", Default: "present", Choices: []string{"present", "absent"}, Doc: "Whether the rule should be there."},
		{Name: "user", Doc: "The user that it is for."},
		{Name: "group", Doc: "The group that it is for."},
		{Name: "commands", Type: argspec.List, Elements: argspec.Str, Doc: "The commands that it allows, or `ALL`."},
		{Name: "host", Default: "ALL", Doc: "The hosts on which it holds."},
		{Name: "runas", Doc: "The user that the commands may run as."},
		{Name: "nopassword", Type: argspec.Bool, Default: true, Doc: "Ask for no password."},
		{Name: "noexec", Type: argspec.Bool, Default: false, Doc: "Keep the commands from starting others."},
		{Name: "setenv", Type: argspec.Bool, Default: false, Doc: "Let the user keep the environment."},
		{Name: "sudoers_path", Default: "/etc/sudoers.d", Doc: "The folder of rules."},
		{Name: "validation", Default: "detect", Choices: []string{"absent", "detect", "required"}, Doc: "Whether visudo must check the rule."},
	},
	Rules: argspec.Rules{
		MutuallyExclusive: [][]string{{"user", "group"}},
		RequiredIf:        []argspec.Requirement{{Param: "state", Value: "present", Needs: []string{"commands"}}},
	},
	Result: &ir.Record{Name: "sudoers"},
	Run:    runSudoers,
}

func runSudoers(h *module.Handle) *value.Dict {
	file := path.Join(h.Str("sudoers_path"), h.Str("name"))
	info, err := h.Stat(file)
	if h.Str("state") == "absent" {
		if err == nil && !h.Check {
			h.Must(h.Remove(file))
		}
		return module.Fields("changed", err == nil)
	}
	rule, visudo := sudoRule(h), h.Which("visudo")
	if h.Str("validation") == "required" {
		visudo = h.Require("visudo")
	}
	if visudo != "" && h.Str("validation") != "absent" {
		if out := h.Run(module.Command{Args: []string{visudo, "-c", "-f", "-"}, Stdin: rule + "\n", Effect: module.Reads}); out.Code != 0 {
			h.Fail("Failed to validate sudoers rule:\n"+cmp.Or(out.Stdout, out.Stderr), "stdout", out.Stdout, "stderr", out.Stderr)
		}
	}
	old, _ := h.ReadText(file)
	changed := old != rule || info.Perm()&0o777 != 0o440
	if changed && !h.Check {
		h.Must(h.Replace(h.RealPath(file), strings.NewReader(rule), module.Replacement{Attributes: module.Attributes{Mode: "0440"}}))
	}
	return module.Fields("changed", changed)
}

func sudoRule(h *module.Handle) string {
	who := cmp.Or(h.Str("user"), "%"+h.Str("group"))
	if who == "%" {
		h.Fail("one of user and group is required with state=present")
	}
	rule := who + " " + h.Str("host") + "="
	if h.Given("runas") {
		rule += "(" + h.Str("runas") + ")"
	}
	for _, tag := range [...][2]string{{"noexec", "NOEXEC:"}, {"nopassword", "NOPASSWD:"}, {"setenv", "SETENV:"}} {
		if h.Bool(tag[0]) {
			rule += tag[1]
		}
	}
	return rule + " " + strings.Join(h.Strs("commands"), ", ") + "\n"
}
