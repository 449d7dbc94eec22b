// Package distros has the package modules for Alpine, Arch and SUSE. Each drives its manager's program.
package distros

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&apkSpec, &pacmanSpec, &zypperSpec}

func removes(state string) bool { return state == "absent" || state == "removed" }

// rehearsable is the effect of a command that is told to simulate in check mode.
func rehearsable(h *module.Handle) module.Effect {
	if h.Check {
		return module.Consults
	}
	return module.Changes
}

type apkArgs struct {
	Name        []string `doc:"The packages."`
	State       string   `default:"present" choices:"present|installed|absent|removed|latest" doc:"What they are to be."`
	UpdateCache bool     `default:"false" doc:"Fetch the indexes first."`
	Upgrade     bool     `default:"false" doc:"Upgrade every package."`
	Available   bool     `default:"false" doc:"In an upgrade, take the repositories' version even if it is lower."`
	NoCache     bool     `default:"false" doc:"Keep no index on the host."`
	Repository  []string `doc:"Repositories to use in place of the host's."`
	World       string   `default:"/etc/apk/world" doc:"The file that lists what was asked for."`
}

var apkSpec = module.Spec{
	Name:          "community.general.apk",
	Doc:           "Installs, upgrades and removes Alpine's packages.",
	Check:         true,
	Rules:         argspec.Rules{MutuallyExclusive: [][]string{{"name", "upgrade"}}},
	Result:        &ir.Record{Name: "apk", Fields: []ir.Field{{Name: "packages", Type: ir.Strs}, {Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str}}},
	TestedAgainst: "a stand-in for apk",
	Main:          module.Func[apkArgs](manageAlpine),
}

type apk struct {
	*module.Handle
	args    *apkArgs
	program []string
}

func (a apk) ask(args ...string) module.Output {
	return a.Run(module.Command{Args: a.Expanded(slices.Concat(a.program, args)...), Effect: module.Consults})
}

func manageAlpine(h *module.Handle, args *apkArgs) *value.Dict {
	platform.SpeakPlainly(h)
	a, names := apk{h, args, append([]string{h.Require("apk")}, platform.Flag("--no-cache", args.NoCache)...)}, args.Name
	if platform.Operands(h, names...); slices.ContainsFunc(names, func(name string) bool { return strings.TrimSpace(name) == "" }) {
		h.Fail("Package name(s) cannot be empty or whitespace-only")
	}
	for _, repository := range args.Repository {
		a.program = append(a.program, "--repository", repository, "--repositories-file", "/dev/null")
	}
	if args.UpdateCache {
		out := a.ask("update")
		if out.Code != 0 {
			h.Fail("could not update package db", "stdout", out.Stdout, "stderr", out.Stderr)
		} else if len(names) == 0 && !args.Upgrade {
			return module.Fields("changed", true, "msg", "updated repository indexes", "stdout", out.Stdout, "stderr", out.Stderr)
		}
	}
	switch {
	case args.Upgrade:
		result := a.transact([]string{"upgrade"}, platform.Flag("--available", args.Available), "upgraded packages", "failed to upgrade packages")
		if strings.HasPrefix(value.Text(result.At("stdout")), "OK") {
			module.Add(result, "changed", false, "msg", "packages already upgraded")
		}
		return result
	case removes(args.State):
		return a.remove(names)
	}
	return a.install(names)
}

func (a apk) transact(verb, operands []string, success, failure string) *value.Dict {
	if a.Check {
		verb = append(verb, "--simulate")
	}
	out := a.Run(module.Command{Args: a.Expanded(slices.Concat(a.program, verb, operands)...), Effect: rehearsable(a.Handle)})
	var touched []string
	for line := range strings.Lines(out.Stdout) { // such as "(1/2) Installing curl (8.5.0-r0)"
		if _, step, _ := strings.Cut(line, ") "); line[0] == '(' && len(strings.Fields(step)) > 1 {
			touched = append(touched, strings.Fields(step)[1])
		}
	}
	result := module.Fields("stdout", out.Stdout, "stderr", out.Stderr, "packages", touched)
	if out.Code != 0 {
		a.FailWith(result, failure)
	}
	return module.Add(result, "changed", true, "msg", success)
}

func (a apk) install(names []string) *value.Dict {
	world := strings.Fields(platform.Content(a.Handle, a.args.World))
	var fresh, stale []string
	for _, name := range names {
		asked := slices.ContainsFunc(world, func(entry string) bool {
			rest, ok := strings.CutPrefix(entry, name)
			return ok && (rest == "" || strings.ContainsAny(rest[:1], "@=<>~"))
		})
		if !asked {
			fresh = append(fresh, name)
		} else if a.args.State == "latest" {
			stale = append(stale, a.outdated(name)...)
		}
	}
	verb, targets := []string{"add"}, append(fresh, stale...)
	if targets == nil {
		return module.Fields("changed", false, "msg", "package(s) already installed")
	} else if stale != nil {
		verb = append(verb, "--upgrade")
	}
	listed := value.Repr(value.Strings(targets))
	return a.transact(verb, targets, "installed "+listed+" package(s)", "failed to install "+listed)
}

// outdated gives a package if it has an upgrade or, for a virtual one, those of its members that do.
func (a apk) outdated(name string) []string {
	members := []string{name}
	if strings.HasPrefix(a.ask("-v", "info", "--description", name).Stdout, name+": virtual meta package") {
		_, depends, _ := strings.Cut(a.ask("-v", "info", "--depends", name).Stdout, " ")
		members = strings.Fields(depends)
	}
	return slices.DeleteFunc(members, func(member string) bool { return !strings.Contains(a.ask("version", member).Stdout, " < ") })
}

func (a apk) remove(names []string) *value.Dict {
	isGone := func(name string) bool {
		return a.Query(a.Expanded(append(a.program, "-v", "info", "--installed", name)...)...).Code != 0
	}
	if names = slices.DeleteFunc(names, isGone); len(names) == 0 {
		return module.Fields("changed", false, "msg", "package(s) already removed")
	}
	listed := value.Repr(value.Strings(names)) + " package(s)"
	result := a.transact([]string{"del", "--purge"}, names, "removed "+listed, "failed to remove "+listed)
	// apk succeeds even where it keeps a package that another needs.
	if !a.Check && len(slices.DeleteFunc(names, isGone)) > 0 {
		result.Delete("changed")
		a.FailWith(result, "failed to remove "+listed)
	}
	return result
}
