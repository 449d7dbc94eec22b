package languages

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type npmArgs struct {
	Name          string              `doc:"The package. Without it, those of the project at 'path'."`
	Version       string              `doc:"Its version."`
	State         string              `default:"present" choices:"present|absent|latest" doc:"What it is to be."`
	Path          string              `type:"path" doc:"The project's folder."`
	Global        bool                `default:"false" doc:"Install for the whole machine."`
	Executable    string              `type:"path" doc:"The command that runs npm."`
	Registry      argspec.Opt[string] `doc:"Another registry."`
	Ci            bool                `default:"false" doc:"Install afresh from the lock file."`
	Production    bool                `default:"false" doc:"Leave out what only development needs."`
	IgnoreScripts bool                `default:"false" doc:"Run none of the packages' scripts."`
	UnsafePerm    bool                `default:"false" doc:"Run them without dropping privileges."`
	NoOptional    bool                `default:"false" doc:"Leave out optional dependencies."`
	NoBinLinks    bool                `default:"false" doc:"Make no links to the packages' programs."`
	Force         bool                `default:"false" doc:"Pass '--force'."`
}

var npmSpec = module.Spec{
	Name:  "community.general.npm",
	Doc:   "Installs, updates and removes Node.js packages.",
	Check: true,
	Rules: argspec.Rules{RequiredIf: []argspec.Requirement{
		{Param: "state", Value: "absent", Needs: []string{"name"}}, {Param: "global", Value: false, Needs: []string{"path"}},
	}},
	Result:        &ir.Record{Name: "npm"},
	TestedAgainst: "npm with local packages",
	Main:          module.Func[npmArgs](manageNode),
}

func npmCommand(h *module.Handle, args *npmArgs, effect module.Effect, target string, verb ...string) module.Command {
	argv := strings.Fields(args.Executable)
	if len(argv) == 0 {
		argv = []string{h.Require("npm")}
	}
	argv = append(append(argv, verb...), platform.Flag("--global", args.Global)...)
	if effect == module.Changes && verb[0] != "uninstall" {
		argv = append(argv, platform.Flag("--production", args.Production)...)
	}
	if argv = append(argv, slices.Concat(platform.Flag("--ignore-scripts", args.IgnoreScripts),
		platform.Flag("--unsafe-perm", args.UnsafePerm))...); target != "" {
		argv = append(argv, target)
	}
	argv = append(argv, platform.Option("--registry", args.Registry)...)
	argv = append(argv, slices.Concat(platform.Flag("--no-optional", args.NoOptional),
		platform.Flag("--no-bin-links", args.NoBinLinks), platform.Flag("--force", args.Force))...)
	return module.Command{Args: h.Expanded(argv...), Effect: effect, Dir: args.Path, Env: []string{"LANGUAGE=C", "LC_ALL=C"}}
}

func manageNode(h *module.Handle, args *npmArgs) *value.Dict {
	name, state, dir := args.Name, args.State, args.Path
	platform.Operands(h, name)
	if dir != "" && !h.Exists(dir) {
		if h.Check {
			return module.Fields("changed", state != "absent")
		}
		h.Must(h.MkdirAll(dir, 0o777))
	} else if dir != "" && !h.IsDir(dir) {
		h.Failf("path %s is not a directory", dir)
	}
	target := name
	if args.Version != "" && state != "absent" {
		target += "@" + args.Version
	}
	var verbs []string
	if args.Ci {
		verbs = []string{"ci"}
	} else if installed, complete := nodePackages(h, args); state == "absent" && installed[name] {
		verbs = []string{"uninstall"}
	} else if state != "absent" && (!complete || target != "" && !installed[target]) {
		verbs = []string{"install"}
	}
	if state == "latest" && !args.Ci && strings.TrimSpace(h.Run(npmCommand(h, args, module.Consults, target, "outdated")).Stdout) != "" {
		verbs = append(verbs, "update")
	}
	for _, verb := range verbs {
		if !h.Check {
			h.MustRun(npmCommand(h, args, module.Changes, target, verb))
		}
	}
	return module.Fields("changed", verbs != nil)
}

// nodePackages gives each installed package as NAME and as NAME@VERSION, and whether the project lacks nothing.
func nodePackages(h *module.Handle, args *npmArgs) (installed map[string]bool, complete bool) {
	decoded, err := pyjson.Decode(cmp.Or(h.Run(npmCommand(h, args, module.Consults, "", "list", "--json", "--long")).Stdout, "{}"))
	if err != nil {
		h.Failf("Failed to parse NPM output with error %v", err)
	}
	project, _ := decoded.(*value.Dict)
	dependencies, complete := project.At("dependencies").(*value.Dict)
	installed = map[string]bool{}
	for name, entry := range dependencies.All() {
		if details, _ := entry.(*value.Dict); value.Truth(details.At("missing")) || value.Truth(details.At("invalid")) {
			complete = false
		} else {
			installed[name], installed[name+"@"+value.Text(details.At("version"))] = true, true
		}
	}
	return installed, complete
}
