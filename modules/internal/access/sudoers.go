package access

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type sudoersArgs struct {
	Name        string              `is:"required" doc:"The file's name."`
	State       string              `default:"present" choices:"present|absent" doc:"Whether the rule should be there."`
	User        string              `doc:"The user that it is for."`
	Group       string              `doc:"The group that it is for."`
	Commands    []string            `doc:"The commands that it allows, or 'ALL'."`
	Host        string              `default:"ALL" doc:"The hosts on which it holds."`
	Runas       argspec.Opt[string] `doc:"The user that the commands may run as."`
	Nopassword  bool                `default:"true" doc:"Ask for no password."`
	Noexec      bool                `default:"false" doc:"Keep the commands from starting others."`
	Setenv      bool                `default:"false" doc:"Let the user keep the environment."`
	SudoersPath string              `default:"/etc/sudoers.d" doc:"The folder of rules."`
	Validation  string              `default:"detect" choices:"absent|detect|required" doc:"Whether visudo must check the rule."`
}

var sudoers = module.Spec{
	Name:  "community.general.sudoers",
	Doc:   "Keeps one sudo rule in a file of its own.",
	Check: true, TestedAgainst: "visudo",
	Rules: argspec.Rules{
		MutuallyExclusive: [][]string{{"user", "group"}},
		RequiredIf:        []argspec.Requirement{{Param: "state", Value: "present", Needs: []string{"commands"}}},
	},
	Result: &ir.Record{Name: "sudoers"},
	Main:   module.Func[sudoersArgs](runSudoers),
}

func runSudoers(h *module.Handle, args *sudoersArgs) *value.Dict {
	file := path.Join(args.SudoersPath, args.Name)
	info, err := h.Stat(file)
	if args.State == "absent" {
		if err == nil && !h.Check {
			h.Must(h.Remove(file))
		}
		return module.Fields("changed", err == nil)
	}
	rule, visudo := sudoRule(h, args), h.Which("visudo")
	if args.Validation == "required" {
		visudo = h.Require("visudo")
	}
	if visudo != "" && args.Validation != "absent" {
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

func sudoRule(h *module.Handle, args *sudoersArgs) string {
	who := cmp.Or(args.User, "%"+args.Group)
	if who == "%" {
		h.Fail("one of user and group is required with state=present")
	}
	rule := who + " " + args.Host + "="
	if args.Runas.Given {
		rule += "(" + args.Runas.V + ")"
	}
	tags := slices.Concat(platform.Flag("NOEXEC:", args.Noexec), platform.Flag("NOPASSWD:", args.Nopassword), platform.Flag("SETENV:", args.Setenv))
	return rule + strings.Join(tags, "") + " " + strings.Join(args.Commands, ", ") + "\n"
}
