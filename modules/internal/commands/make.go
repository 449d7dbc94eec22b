package commands

import (
	"cmp"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/argspec"
	"playc/modules/module"
)

var makeSpec = module.Spec{
	Name:  "community.general.make",
	Doc:   "Runs make, unless its targets are up to date.",
	Check: true, TestedAgainst: "GNU make",
	Params: []argspec.Param{
		{Name: "chdir", Type: argspec.Path, Required: true, Doc: "The folder to run it in."},
		{Name: "target", Doc: "The target."},
		{Name: "targets", Type: argspec.List, Elements: argspec.Str, Doc: "Several targets."},
		{Name: "params", Type: argspec.Dict, Doc: "Variables to set."},
		{Name: "file", Type: argspec.Path, Doc: "The makefile."},
		{Name: "jobs", Type: argspec.Int, Doc: "How many jobs to run at once."},
		{Name: "make", Type: argspec.Path, Doc: "The make program."},
	},
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"target", "targets"}}},
	Result: &ir.Record{Name: "make", Fields: []ir.Field{
		{Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str}, {Name: "command", Type: ir.Str},
		{Name: "target"}, {Name: "targets"}, {Name: "params"}, {Name: "chdir", Type: ir.Str}, {Name: "file"}, {Name: "jobs"},
	}},
	Run: runMake,
}

func runMake(h *module.Handle) *value.Dict {
	args := []string{cmp.Or(h.Str("make"), h.Which("gmake"))}
	if args[0] == "" {
		args[0] = h.Require("make")
	}
	if h.Given("jobs") {
		args = append(args, "-j", h.Str("jobs"))
	}
	if h.Given("file") {
		args = append(args, "-f", h.Str("file"))
	}
	if args = append(args, h.Strs("targets")...); h.Bool("target") {
		args = append(args, h.Str("target"))
	}
	for name, setting := range h.Dict("params").All() {
		if setting != value.None {
			name += "=" + value.Text(setting)
		}
		args = append(args, name)
	}
	out := h.Run(module.Command{Args: append(h.Expanded(args...), "-q"), Dir: h.Str("chdir"), Effect: module.Consults})
	changed := out.Code != 0
	if changed && !h.Check {
		out = h.MustRun(module.Command{Args: h.Expanded(args...), Dir: h.Str("chdir")})
	}
	result := module.Fields("changed", changed, "failed", false, "stdout", strings.TrimRight(out.Stdout, "\r\n"), "stderr", strings.TrimRight(out.Stderr, "\r\n"))
	for _, name := range [...]string{"target", "targets", "params", "chdir", "file", "jobs"} {
		result.Set(name, h.Arg(name))
	}
	return module.Add(result, "command", shlex.Join(args...))
}
