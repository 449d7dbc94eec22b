package languages

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/argspec"
	python "playc/modules/internal/packages/languages"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type pipxArgs struct {
	State              string              `default:"install" choices:"present|absent|install|install_all|uninstall|uninstall_all|inject|uninject|upgrade|upgrade_shared|upgrade_all|reinstall|reinstall_all|latest|pin|unpin" doc:"What to do."`
	Name               argspec.Opt[string] `doc:"The application, perhaps with bounds on its version."`
	Source             argspec.Opt[string] `doc:"What to install it from, as pip takes it."`
	InstallApps        bool                `default:"false" doc:"Link the programs of injected packages too."`
	InstallDeps        bool                `default:"false" doc:"Link the programs of its dependencies too."`
	InjectPackages     []string            `doc:"Packages to add to its environment, or to take from it."`
	Force              bool                `default:"false" doc:"Do it even if it is done."`
	IncludeInjected    bool                `default:"false" doc:"Upgrade injected packages too."`
	IndexURL           argspec.Opt[string] `doc:"Another index of packages."`
	Python             argspec.Opt[string] `doc:"The interpreter of a new environment."`
	SystemSitePackages bool                `default:"false" doc:"Let the environment see the system's packages."`
	Editable           bool                `default:"false" doc:"Install a project in place."`
	PipArgs            argspec.Opt[string] `doc:"Further words for pip."`
	Suffix             argspec.Opt[string] `doc:"An ending for the names of the environment and its programs."`
	SpecMetadata       string              `type:"path" doc:"For install_all, what 'pipx list --json' printed."`
	Global             bool                `default:"false" doc:"Work on the applications of all users."`
	Executable         string              `type:"path" doc:"The program. By default the host's Python runs its pipx module."`
	HostPython         string              `name:"_python" doc:"The host's ansible_python_interpreter, which playc fills in."`
}

var pipxSpec = module.Spec{
	Name:  "community.general.pipx",
	Doc:   "Installs, upgrades and removes Python applications, each in an environment of its own.",
	Check: true, Diff: true,
	Rules: argspec.Rules{RequiredBy: []argspec.Requirement{{Param: "suffix", Needs: []string{"name"}}}, RequiredIf: pipxNeeds()},
	Result: &ir.Record{Name: "pipx", Fields: []ir.Field{
		{Name: "name", Type: ir.Any}, {Name: "source", Type: ir.Any}, {Name: "index_url", Type: ir.Any}, {Name: "force", Type: ir.Bool},
		{Name: "application", Type: ir.Dict}, {Name: "version", Type: ir.Str}, {Name: "cmd", Type: ir.Any}, {Name: "rc", Type: ir.Int},
		{Name: "stdout", Type: ir.Any}, {Name: "stderr", Type: ir.Any}, {Name: "diff", Type: ir.Dict},
	}},
	TestedAgainst: "pipx with local wheels",
	Main:          module.Func[pipxArgs](managePipx),
}

func pipxNeeds() []argspec.Requirement {
	needs := []argspec.Requirement{
		{Param: "state", Value: "install_all", Needs: []string{"spec_metadata"}}, {Param: "state", Value: "inject", Needs: []string{"name", "inject_packages"}},
	}
	for state := range strings.FieldsSeq("present install absent uninstall upgrade reinstall latest pin unpin") {
		needs = append(needs, argspec.Requirement{Param: "state", Value: state, Needs: []string{"name"}})
	}
	return needs
}

type pipx struct {
	*module.Handle
	*pipxArgs
	program      []string
	application  string // the name of its environment
	result       *value.Dict
	changed, ran bool
}

func (p *pipx) run(effect module.Effect, argv []string) module.Output {
	return p.MustRun(inEnglish(p.Handle, effect, argv, "USE_EMOJI=0", "PIPX_USE_EMOJI=0"))
}

// do runs a verb with those of the task's options that it takes.
func (p *pipx) do(verb string, operands ...string) {
	takes := map[string]string{
		"install":        "index-url include-deps force python system-site-packages editable pip-args suffix",
		"install-all":    "index-url force python system-site-packages editable pip-args",
		"upgrade":        "include-injected index-url force editable pip-args",
		"inject":         "index-url include-apps include-deps force editable pip-args",
		"reinstall-all":  "python",
		"upgrade-all":    "include-injected force",
		"upgrade-shared": "pip-args",
	}
	flags := map[string]bool{
		"include-deps": p.InstallDeps, "include-apps": p.InstallApps, "include-injected": p.IncludeInjected,
		"force": p.Force, "system-site-packages": p.SystemSitePackages, "editable": p.Editable,
	}
	options := map[string]argspec.Opt[string]{"index-url": p.IndexURL, "python": p.Python, "suffix": p.Suffix}
	argv := slices.Concat(p.program, []string{verb}, platform.Flag("--global", p.Global))
	for name := range strings.FieldsSeq(takes[verb]) {
		argv = slices.Concat(argv, platform.Flag("--"+name, flags[name]), platform.Option("--"+name, options[name]),
			platform.Flag("--pip-args="+p.PipArgs.V, name == "pip-args" && p.PipArgs.Given))
	}
	argv = append(argv, operands...)
	if module.Add(p.result, "stdout", nil, "stderr", nil, "cmd", argv); !p.Check {
		out := p.run(module.Changes, argv)
		module.Add(p.result, "stdout", out.Stdout, "stderr", out.Stderr)
		p.ran = true
	}
}

// installed describes the task's application, or all if it names none.
func (p *pipx) installed() *value.Dict {
	listing, err := pyjson.Decode(p.run(module.Consults, slices.Concat(p.program, []string{"list", "--include-injected", "--json"}, platform.Flag("--global", p.Global))).Stdout)
	if err != nil {
		p.Failf("cannot read what pipx lists: %v", err)
	}
	found := module.Fields()
	for name, environment := range membersOf(listing, "venvs").All() {
		if p.Name.Given && name != p.application {
			continue
		}
		own, injected := membersOf(environment, "metadata", "main_package"), module.Fields()
		for other, details := range membersOf(environment, "metadata", "injected_packages").All() {
			injected.Set(other, member(details, "package_version"))
		}
		found.Set(name, module.Fields("name", name, "version", own.At("package_version"), "pinned", own.At("pinned"), "injected", injected))
	}
	return found
}

// bareName is the name without extras and bounds.
func (p *pipx) bareName() (name string, isRequirement bool) {
	if !strings.ContainsAny(p.Name.V, "<>=!~[]") {
		return strings.TrimSpace(p.Name.V), false
	}
	match := regexp.MustCompile(`^\s*(\w[\w.-]*)\s*(\[[\w\s,.-]*\])?(\s*([<>]=?|[=!~]=)\s*\d[\w.*+!]*\s*,?)*$`).FindStringSubmatch(p.Name.V)
	if match == nil {
		p.Refuse("a name that is more than a package with extras and bounds")
	}
	return match[1], true
}

func managePipx(h *module.Handle, args *pipxArgs) *value.Dict {
	p := &pipx{Handle: h, pipxArgs: args, result: module.Fields("name", args.Name, "source", args.Source, "index_url", args.IndexURL, "force", args.Force)}
	platform.Operands(h, append([]string{args.Name.V, args.Source.V}, args.InjectPackages...)...)
	if args.Executable != "" {
		p.program = []string{locate(h, args.Executable)}
	} else if p.program = []string{platform.Python(h, args.HostPython), "-m", "pipx"}; p.program[0] == "" {
		h.Fail("found no Python to run pipx with: set executable")
	}
	name, isRequirement := p.bareName()
	p.application = name + args.Suffix.V
	before := p.installed()
	version := strings.TrimSpace(p.run(module.Consults, append(p.program, "--version")).Stdout)
	module.Add(p.result, "application", before, "version", version)
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && slices.Compare([]int{major, minor}, []int{1, 7}) < 0 {
		failWithCopies(h, p.result, "The pipx tool must be at least at version 1.7.0")
	}
	if args.State == "install" || args.State == "present" {
		p.install(before, name, isRequirement)
	} else {
		p.manage(before.Len() > 0)
	}
	after := before
	if p.ran {
		after = p.installed()
	}
	differs := !value.Equal(before, after)
	if h.Diff && differs {
		module.Add(p.result, "diff", module.Fields("before", module.Fields("application", before), "after", module.Fields("application", after)))
	} else if h.Diff {
		module.Add(p.result, "diff", module.Fields())
	}
	return module.Add(p.result, "application", after, "changed", p.changed || differs)
}

func (p *pipx) install(installed *value.Dict, name string, isRequirement bool) {
	source := p.Source.V
	if isRequirement && source == "" {
		source = p.Name.V
		module.Add(p.result, "source", source)
	}
	if installed.Len() > 0 && isRequirement && !python.Satisfies(p.Name.V, value.Text(member(installed, p.application, "version"))) {
		p.Force = true
	}
	if p.changed = installed.Len() == 0 || p.Force; p.changed {
		p.do("install", cmp.Or(source, name))
	}
}

func (p *pipx) manage(exists bool) {
	name, verb := p.Name.V+p.Suffix.V, strings.ReplaceAll(p.State, "_", "-")
	attempts := map[string]string{"upgrade": "upgrade", "reinstall": "reinstall", "inject": "inject packages into", "uninject": "uninject packages into"}
	if attempt := attempts[verb]; attempt != "" && !exists {
		failWithCopies(p.Handle, p.result, "Trying to "+attempt+" a non-existent application: "+name)
	}
	switch verb {
	case "absent", "uninstall":
		if exists {
			p.do("uninstall", name)
		}
	case "latest":
		if p.changed = !exists || p.Force; p.changed {
			p.do("install", cmp.Or(p.Source.V, p.Name.V))
		}
		p.do("upgrade", p.Name.V)
	case "install-all":
		p.changed = true
		p.do(verb, p.SpecMetadata)
	case "reinstall":
		p.changed = true
		p.do(verb, append([]string{name}, platform.Option("--python", p.Python)...)...)
	case "upgrade":
		p.changed = p.Force
		p.do(verb, name)
	case "inject", "uninject":
		p.changed = p.Force && verb == "inject"
		p.do(verb, append([]string{name}, p.InjectPackages...)...)
	case "pin", "unpin":
		p.do(verb, p.Name.V)
	default:
		p.changed = p.Force && verb == "upgrade-all"
		p.do(verb)
	}
}
