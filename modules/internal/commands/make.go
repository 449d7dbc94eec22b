package commands

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type makeArgs struct {
	Chdir   string                `type:"path" is:"required" doc:"The folder to run it in."`
	Target  argspec.Opt[string]   `doc:"The target."`
	Targets argspec.Opt[[]string] `doc:"Several targets."`
	Params  *value.Dict           `doc:"Variables to set."`
	File    argspec.Opt[string]   `type:"path" doc:"The makefile."`
	Jobs    argspec.Opt[int]      `doc:"How many jobs to run at once."`
	Make    string                `type:"path" doc:"The make program."`
}

var makeSpec = module.Spec{
	Name:  "community.general.make",
	Doc:   "Runs make, unless its targets are up to date.",
	Check: true, TestedAgainst: "GNU make",
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"target", "targets"}}},
	Result: &ir.Record{Name: "make", Fields: []ir.Field{
		{Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str}, {Name: "command", Type: ir.Str},
		{Name: "target"}, {Name: "targets"}, {Name: "params"}, {Name: "chdir", Type: ir.Str}, {Name: "file"}, {Name: "jobs"},
	}},
	Main: module.Func[makeArgs](runMake),
}

func runMake(h *module.Handle, args *makeArgs) *value.Dict {
	argv := []string{cmp.Or(args.Make, h.Which("gmake"))}
	if argv[0] == "" {
		argv[0] = h.Require("make")
	}
	argv = slices.Concat(argv, platform.Option("-j", args.Jobs), platform.Option("-f", args.File), args.Targets.V)
	if args.Target.V != "" {
		argv = append(argv, args.Target.V)
	}
	for name, setting := range args.Params.All() {
		if setting != value.None {
			name += "=" + value.Text(setting)
		}
		argv = append(argv, name)
	}
	out := h.Run(module.Command{Args: append(h.Expanded(argv...), "-q"), Dir: args.Chdir, Effect: module.Consults})
	changed := out.Code != 0
	if changed && !h.Check {
		out = h.MustRun(module.Command{Args: h.Expanded(argv...), Dir: args.Chdir})
	}
	return module.Fields("changed", changed, "failed", false, "stdout", strings.TrimRight(out.Stdout, "\r\n"), "stderr", strings.TrimRight(out.Stderr, "\r\n"),
		"target", args.Target, "targets", args.Targets, "params", args.Params, "chdir", args.Chdir, "file", args.File, "jobs", args.Jobs, "command", shlex.Join(argv...))
}
