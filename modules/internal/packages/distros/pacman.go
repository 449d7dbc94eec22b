package distros

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type pacmanArgs struct {
	Name                 []string `aliases:"pkg package" doc:"Packages, groups, files or URLs."`
	State                string   `default:"present" choices:"present|installed|absent|removed|latest" doc:"What they are to be."`
	UpdateCache          bool     `doc:"Fetch the databases first."`
	Upgrade              bool     `doc:"Upgrade every package."`
	Force                bool     `default:"false" doc:"Remove whatever depends on a package, and fetch even fresh databases."`
	RemoveNosave         bool     `default:"false" doc:"Keep no copy of changed configuration."`
	Reason               string   `choices:"explicit|dependency" doc:"The reason to record for the installation."`
	ReasonFor            string   `default:"new" choices:"new|all" doc:"Which of the packages get that reason."`
	Executable           string   `default:"pacman" doc:"Another program with pacman's options."`
	ExtraArgs            string   `default:"" doc:"Further words for installing and removing."`
	UpgradeExtraArgs     string   `default:"" doc:"Further words for an upgrade."`
	UpdateCacheExtraArgs string   `default:"" doc:"Further words for fetching the databases."`
}

var pacmanSpec = module.Spec{
	Name:  "community.general.pacman",
	Doc:   "Installs, upgrades and removes Arch's packages.",
	Check: true, Diff: true,
	Rules: argspec.Rules{RequiredOneOf: [][]string{{"name", "update_cache", "upgrade"}}, MutuallyExclusive: [][]string{{"name", "upgrade"}}},
	Result: &ir.Record{Name: "pacman", Fields: []ir.Field{
		{Name: "packages", Type: ir.Strs}, {Name: "cache_updated", Type: ir.Bool}, {Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str},
		{Name: "diff", Type: ir.Dict},
	}},
	TestedAgainst: "pacman with a local repository",
	Main:          module.Func[pacmanArgs](manageArch),
}

type pacman struct {
	*module.Handle
	args      *pacmanArgs
	program   string
	result    *value.Dict
	installed map[string][]string
}

func manageArch(h *module.Handle, args *pacmanArgs) *value.Dict {
	platform.SpeakPlainly(h)
	platform.Operands(h, args.Name...)
	p := &pacman{Handle: h, args: args, program: h.Require(args.Executable), result: module.Fields("changed", false)}
	if args.UpdateCache {
		p.refresh()
	}
	p.installed = p.table("--query")
	switch {
	case args.Upgrade:
		p.upgrade()
	case len(args.Name) > 0 && removes(args.State):
		p.remove()
	case len(args.Name) > 0:
		p.install()
	case !args.UpdateCache:
		p.note("msg", "Nothing to do")
	}
	return p.result
}

// note adds a paragraph to one of the result's texts.
func (p *pacman) note(key, text string) {
	if earlier, ok := p.result.Get(key); ok && text != "" {
		text = value.Text(earlier) + "\n" + text
	}
	if text != "" {
		module.Add(p.result, key, text)
	}
}

// table runs a query, and gives the further words under the first of each line.
func (p *pacman) table(args ...string) map[string][]string {
	rows := map[string][]string{}
	for line := range strings.Lines(p.Query(append([]string{p.program}, args...)...).Stdout) {
		if words := strings.Fields(line); len(words) > 1 {
			rows[words[0]] = append(rows[words[0]], words[1:]...)
		}
	}
	return rows
}

// run fails the module with the complaint unless pacman succeeds.
func (p *pacman) run(effect module.Effect, complaint string, args ...[]string) string {
	command := append([]string{p.program}, slices.Concat(args...)...)
	out := p.Run(module.Command{Args: p.Expanded(command...), Effect: effect})
	if out.Code != 0 || effect == module.Changes {
		p.note("stdout", out.Stdout)
		p.note("stderr", out.Stderr)
	}
	if out.Code != 0 {
		p.note("msg", complaint)
		p.result.Delete("changed")
		p.FailWith(module.Add(p.result, "cmd", command), value.Text(p.result.At("msg")))
	}
	return out.Stdout
}

func (p *pacman) refresh() {
	if p.Check {
		module.Add(p.result, "changed", true, "cache_updated", true, "msg", "Would have updated the package db")
		return
	}
	listing := func() string { return p.Query(p.program, "--sync", "--list").Stdout }
	before := listing()
	p.run(module.Changes, "could not update package db", []string{"--sync", "--refresh"},
		platform.Words(p.Handle, "update_cache_extra_args", p.args.UpdateCacheExtraArgs),
		platform.Flag("--refresh", p.args.Force))
	updated := p.args.Force || listing() != before
	module.Add(p.result, "changed", updated, "cache_updated", updated, "msg", "Updated package db")
}

// upgrades maps a package to the words "OLD -> NEW".
func (p *pacman) upgrades() map[string][]string {
	rows := p.table("--query", "--upgrades")
	maps.DeleteFunc(rows, func(_ string, words []string) bool { return len(words) != 3 }) // a fourth is [ignored]
	return rows
}

func (p *pacman) change(packages, before, after []string) {
	lines := func(items []string) string {
		return strings.Join(append(slices.Sorted(slices.Values(items)), ""), "\n")
	}
	module.Add(p.result, "changed", true, "packages", packages, "diff", module.Fields("before", lines(before), "after", lines(after)))
}

func (p *pacman) upgrade() {
	upgrades := p.upgrades()
	if len(upgrades) == 0 {
		p.note("msg", "Nothing to upgrade")
		return
	}
	var before, after []string
	for name, versions := range upgrades {
		before, after = append(before, name+"-"+versions[0]), append(after, name+"-"+versions[2])
	}
	if p.change(slices.Sorted(maps.Keys(upgrades)), before, after); p.Check {
		p.note("msg", fmt.Sprintf("%d packages would have been upgraded", len(upgrades)))
		return
	}
	p.run(module.Changes, "Could not upgrade", []string{"--sync", "--sysupgrade", "--quiet", "--noconfirm"},
		platform.Words(p.Handle, "upgrade_extra_args", p.args.UpgradeExtraArgs))
	p.note("msg", "System upgraded")
}

// archPackage is a package's name, with what to call it and the operation that installs it.
type archPackage struct{ name, source, operation string }

// resolve turns groups, provided names and files into packages. It asks only about what is not installed.
func (p *pacman) resolve() []archPackage {
	var packages []archPackage
	groups := sync.OnceValue(func() map[string][]string { return p.table("--sync", "--groups", "--groups") })
	for _, source := range p.args.Name {
		members := []string{source}
		if p.installed[source] == nil {
			members = groups()[source]
		}
		for _, name := range members {
			packages = append(packages, archPackage{name, name, "--sync"})
		}
		if members != nil || source == "" {
			continue
		}
		var out module.Output
		for _, operation := range []string{"--sync", "--upgrade"} {
			out = p.Run(module.Command{Args: p.Expanded(p.program, operation, "--print-format", "%n", source), Effect: module.Consults})
			if words := strings.Fields(out.Stdout); out.Code == 0 && len(words) > 0 {
				packages = append(packages, archPackage{words[len(words)-1], source, operation})
				break
			}
		}
		if out.Code != 0 && !removes(p.args.State) {
			p.Fail("Failed to list package "+source, "stdout", out.Stdout, "stderr", out.Stderr, "rc", out.Code)
		}
	}
	return packages
}

func (p *pacman) install() {
	var upgrades map[string][]string
	if p.args.State == "latest" {
		upgrades = p.upgrades()
	}
	explicit := sync.OnceValue(func() map[string][]string { return p.table("--query", "--explicit") })
	reasonOf := func(name string) string {
		if explicit()[name] != nil {
			return "explicit"
		}
		return "dependency"
	}
	sources, reason := map[string][]string{}, p.args.Reason
	var relabel, touched, before, after []string
	for _, wanted := range p.resolve() {
		isNew := p.installed[wanted.name] == nil
		if isNew || upgrades[wanted.name] != nil || wanted.operation == "--upgrade" {
			sources[wanted.operation] = append(sources[wanted.operation], wanted.source)
		}
		if reason != "" && (isNew || p.args.ReasonFor == "all" && reasonOf(wanted.name) != reason) {
			relabel = append(relabel, wanted.name)
		}
	}
	options := append([]string{"--noconfirm", "--noprogressbar", "--needed"}, platform.Words(p.Handle, "extra_args", p.args.ExtraArgs)...)
	operations := slices.Sorted(maps.Keys(sources))
	for _, operation := range operations {
		for line := range strings.Lines(p.run(module.Consults, "Failed to list package(s) to install", options, []string{operation, "--print-format", "%n %v"}, sources[operation])) {
			words := strings.Fields(line)
			if len(words) != 2 || words[0] == "loading" {
				continue
			}
			name, label := words[0], ""
			if old := p.installed[name]; old != nil {
				label = "-" + reasonOf(name)
				before = append(before, name+"-"+old[0]+label)
			}
			if slices.Contains(relabel, name) {
				label = "-" + reason
			}
			touched, after = append(touched, name), append(after, name+"-"+words[1]+label)
		}
	}
	if touched = slices.Compact(slices.Sorted(slices.Values(append(touched, relabel...)))); len(touched) == 0 {
		module.Add(p.result, "packages", touched)
		p.note("msg", "package(s) already installed")
		return
	}
	if p.change(touched, before, after); p.Check {
		p.note("msg", fmt.Sprintf("Would have installed %d packages", len(touched)))
		return
	}
	const complaint = "Failed to install package(s)"
	for _, operation := range operations {
		p.run(module.Changes, complaint, options, []string{operation}, sources[operation])
	}
	if relabel != nil {
		p.run(module.Changes, complaint, []string{"--noconfirm", "--database", "--as" + strings.Replace(reason, "dependency", "deps", 1)}, relabel)
	}
	p.note("msg", fmt.Sprintf("Installed %d package(s)", len(touched)))
}

func (p *pacman) remove() {
	var names []string
	for _, wanted := range p.resolve() {
		if p.installed[wanted.name] != nil {
			names = append(names, wanted.name)
		}
	}
	if names == nil {
		module.Add(p.result, "packages", names)
		p.note("msg", "package(s) already absent")
		return
	}
	options := slices.Concat([]string{"--remove", "--noconfirm", "--noprogressbar"}, platform.Words(p.Handle, "extra_args", p.args.ExtraArgs),
		platform.Flag("--nodeps", p.args.Force), platform.Flag("--nodeps", p.args.Force))
	going := strings.Fields(p.run(module.Consults, "failed to list package(s) to remove", options, []string{"--print-format", "%n-%v"}, names))
	if p.change(going, going, nil); p.Check {
		p.note("msg", fmt.Sprintf("Would have removed %d packages", len(going)))
		return
	}
	p.run(module.Changes, "failed to remove package(s)", options, platform.Flag("--nosave", p.args.RemoveNosave), names)
	p.note("msg", fmt.Sprintf("Removed %d package(s)", len(going)))
}
