package languages

import (
	"cmp"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

var npmSpec = module.Spec{
	Name:  "community.general.npm",
	Doc:   "Installs, updates and removes Node.js packages.",
	Check: true,
	Params: []argspec.Param{
		{Name: "name", Doc: "The package. Without it, those of the project at `path`."},
		{Name: "version", Doc: "Its version."},
		{Name: "state", Default: "present", Choices: []string{"present", "absent", "latest"}, Doc: "What it is to be."},
		{Name: "path", Type: argspec.Path, Doc: "The project's folder."},
		{Name: "global", Type: argspec.Bool, Default: false, Doc: "Install for the whole machine."},
		{Name: "executable", Type: argspec.Path, Doc: "The command that runs npm."},
		{Name: "registry", Doc: "Another registry."},
		{Name: "ci", Type: argspec.Bool, Default: false, Doc: "Install afresh from the lock file."},
		{Name: "production", Type: argspec.Bool, Default: false, Doc: "Leave out what only development needs."},
		{Name: "ignore_scripts", Type: argspec.Bool, Default: false, Doc: "Run none of the packages' scripts."},
		{Name: "unsafe_perm", Type: argspec.Bool, Default: false, Doc: "Run them without dropping privileges."},
		{Name: "no_optional", Type: argspec.Bool, Default: false, Doc: "Leave out optional dependencies."},
		{Name: "no_bin_links", Type: argspec.Bool, Default: false, Doc: "Make no links to the packages' programs."},
		{Name: "force", Type: argspec.Bool, Default: false, Doc: "Pass `--force`."},
	},
	Rules: argspec.Rules{RequiredIf: []argspec.Requirement{
		{Param: "state", Value: "absent", Needs: []string{"name"}}, {Param: "global", Value: false, Needs: []string{"path"}},
	}},
	Result:        &ir.Record{Name: "npm"},
	TestedAgainst: "npm with local packages",
	Run:           manageNode,
}

func npmCommand(h *module.Handle, effect module.Effect, target string, verb ...string) module.Command {
	args := strings.Fields(h.Str("executable"))
	if len(args) == 0 {
		args = []string{h.Require("npm")}
	}
	args = append(append(args, verb...), platform.Flags(h, "global", "--global")...)
	if effect == module.Changes && verb[0] != "uninstall" {
		args = append(args, platform.Flags(h, "production", "--production")...)
	}
	if args = append(args, platform.Flags(h, "ignore_scripts", "--ignore-scripts", "unsafe_perm", "--unsafe-perm")...); target != "" {
		args = append(args, target)
	}
	args = append(args, platform.Options(h, "registry", "--registry")...)
	args = append(args, platform.Flags(h, "no_optional", "--no-optional", "no_bin_links", "--no-bin-links", "force", "--force")...)
	return module.Command{Args: h.Expanded(args...), Effect: effect, Dir: h.Str("path"), Env: []string{"LANGUAGE=C", "LC_ALL=C"}}
}

func manageNode(h *module.Handle) *value.Dict {
	name, state, dir := h.Str("name"), h.Str("state"), h.Str("path")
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
	if h.Str("version") != "" && state != "absent" {
		target += "@" + h.Str("version")
	}
	var verbs []string
	if h.Bool("ci") {
		verbs = []string{"ci"}
	} else if installed, complete := nodePackages(h); state == "absent" && installed[name] {
		verbs = []string{"uninstall"}
	} else if state != "absent" && (!complete || target != "" && !installed[target]) {
		verbs = []string{"install"}
	}
	if state == "latest" && !h.Bool("ci") && strings.TrimSpace(h.Run(npmCommand(h, module.Consults, target, "outdated")).Stdout) != "" {
		verbs = append(verbs, "update")
	}
	for _, verb := range verbs {
		if !h.Check {
			h.MustRun(npmCommand(h, module.Changes, target, verb))
		}
	}
	return module.Fields("changed", verbs != nil)
}

// nodePackages gives each installed package as NAME and as NAME@VERSION, and whether the project lacks nothing.
func nodePackages(h *module.Handle) (installed map[string]bool, complete bool) {
	decoded, err := pyjson.Decode(cmp.Or(h.Run(npmCommand(h, module.Consults, "", "list", "--json", "--long")).Stdout, "{}"))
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
