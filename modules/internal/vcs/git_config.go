package vcs

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

type gitConfigArgs struct {
	Name    string `is:"required" doc:"The setting."`
	Value   string `doc:"Its value."`
	State   string `default:"present" choices:"present|absent" doc:"Whether it should be set."`
	AddMode string `default:"replace-all" choices:"add|replace-all" doc:"Whether to keep its other values."`
	Scope   string `choices:"file|local|global|system" doc:"Which configuration. By default, the system's."`
	Repo    string `type:"path" doc:"The repository, for the local scope."`
	File    string `type:"path" doc:"The file, for the file scope."`
}

var gitConfig = module.Spec{
	Name:  "community.general.git_config",
	Doc:   "Sets or removes one of git's settings.",
	Check: true, Diff: true, TestedAgainst: "git",
	Rules: argspec.Rules{RequiredIf: []argspec.Requirement{
		{Param: "scope", Value: "local", Needs: []string{"repo"}},
		{Param: "scope", Value: "file", Needs: []string{"file"}},
		{Param: "state", Value: "present", Needs: []string{"value"}},
	}},
	Result: &ir.Record{Name: "git_config", Fields: []ir.Field{{Name: "msg", Type: ir.Str}}},
	Main:   module.Func[gitConfigArgs](runGitConfig),
}

func runGitConfig(h *module.Handle, args *gitConfigArgs) *value.Dict {
	noOptions(h, "name", args.Name)
	name, wanted, unset := args.Name, args.Value, args.State == "absent"
	base := module.Command{Args: []string{h.Require("git"), "config", "--includes"}, Dir: "/", Env: []string{"LC_ALL=C"}}
	if !unset && wanted == "" {
		h.Fail("If state=present, a value must be specified. Use the community.general.git_config_info module to read a config value.")
	}
	switch scope := cmp.Or(args.Scope, "system"); scope {
	case "file":
		base.Args = append(base.Args, "-f", args.File)
	case "local":
		base.Args, base.Dir = append(base.Args, "--local"), args.Repo
	default:
		base.Args = append(base.Args, "--"+scope)
	}
	list, set := base, base
	list.Args, list.Effect = append(slices.Clip(base.Args), "--get-all", name), module.Reads
	out := h.Run(list)
	if out.Code >= 2 {
		h.Fail(out.Stderr, "rc", out.Code, "cmd", strings.Join(list.Args, " "))
	}
	var before, after []string
	for line := range strings.Lines(out.Stdout) {
		before = append(before, strings.TrimSuffix(line, "\n"))
	}
	switch adding := args.AddMode == "add"; {
	case unset && before == nil:
		return module.Fields("changed", false, "msg", "no setting to unset")
	case unset:
		set.Args = append(set.Args, "--unset-all", name)
	case out.Stdout == wanted+"\n" || adding && slices.Contains(before, wanted):
		return module.Fields("changed", false, "msg", "")
	case adding:
		set.Args, after = append(set.Args, "--add", name, wanted), append(slices.Clip(before), wanted)
	default:
		set.Args, after = append(set.Args, "--replace-all", name, wanted), []string{wanted}
	}
	if !h.Check {
		if out := h.Run(set); out.Code != 0 {
			h.Fail(out.Stderr, "rc", out.Code, "cmd", set.Args)
		}
	}
	header := strings.Join(set.Args, " ")
	diff := module.Fields("before_header", header, "before", shownValues(before), "after_header", header, "after", shownValues(after))
	return module.Fields("msg", "setting changed", "diff", diff, "changed", true)
}

func shownValues(values []string) value.Value {
	if len(values) > 1 {
		return value.Strings(values)
	}
	return value.String(strings.Join(values, "") + "\n")
}
