// Package languages has the modules for the package managers of programming languages.
// Each asks its program what is to be done, since only that knows its packages' dependencies.
package languages

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&pipSpec, &npmSpec}

type pipArgs struct {
	Name                   argspec.Opt[[]string] `doc:"Requirements, paths or URLs."`
	Version                argspec.Opt[string]   `doc:"The version of the one package."`
	Requirements           argspec.Opt[string]   `doc:"A requirements file on the host."`
	State                  string                `default:"present" choices:"present|absent|latest|forcereinstall" doc:"What they are to be."`
	Virtualenv             string                `type:"path" doc:"A virtual environment, which is made if it is missing."`
	VirtualenvCommand      string                `type:"path" default:"virtualenv" doc:"The command that makes it, such as 'python3 -m venv'."`
	VirtualenvPython       string                `doc:"The interpreter to make it with."`
	VirtualenvSitePackages bool                  `default:"false" doc:"Let it see the system's packages."`
	Executable             argspec.Opt[string]   `type:"path" doc:"The pip to use."`
	ExtraArgs              string                `doc:"Further words for pip."`
	Editable               bool                  `default:"false" doc:"Install in place."`
	Chdir                  argspec.Opt[string]   `type:"path" doc:"The folder to work in."`
	Umask                  string                `doc:"The umask for pip, in octal."`
	BreakSystemPackages    bool                  `default:"false" doc:"Install into a Python that the system manages."`
	Python                 string                `name:"_python" doc:"The host's ansible_python_interpreter, which playc fills in."`
}

var pipSpec = module.Spec{
	Name:  "ansible.builtin.pip",
	Doc:   "Installs and removes Python packages.",
	Check: true,
	Rules: argspec.Rules{
		RequiredOneOf:     [][]string{{"name", "requirements"}},
		MutuallyExclusive: [][]string{{"name", "requirements"}, {"executable", "virtualenv"}},
	},
	Result: &ir.Record{Name: "pip", Fields: []ir.Field{
		{Name: "cmd"}, {Name: "name"}, {Name: "version"}, {Name: "state", Type: ir.Str}, {Name: "requirements"}, {Name: "virtualenv"},
		{Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str},
	}},
	TestedAgainst: "pip and venv with local wheels",
	Main:          module.Func[pipArgs](managePython),
}

// pip keeps what its commands said, for the result.
type pip struct {
	*module.Handle
	args           *pipArgs
	environment    string
	stdout, stderr string
}

func (p *pip) command(effect module.Effect, args ...string) module.Command {
	return module.Command{Args: p.withoutWorkingFolder(p.Expanded(args...)), Effect: effect, Dir: cmp.Or(p.args.Chdir.V, p.Env.Get("TMPDIR"), "/tmp"), Umask: p.args.Umask}
}

// withoutWorkingFolder turns `python -m NAME` into a script that runs NAME. With -m or -c, Python imports from
// the working folder first, where other users may write. -P is too new, and -I would hide the user's own packages.
func (p *pip) withoutWorkingFolder(args []string) []string {
	const runModule = "import runpy, sys; runpy.run_module(sys.argv.pop(1), run_name='__main__', alter_sys=True)"
	at := slices.IndexFunc(args, func(word string) bool { return strings.HasPrefix(word, "-m") })
	isPython := func(word string) bool { return pypath.Match("*py[tp][hy]*", path.Base(word)) }
	if at < 0 || at > 1 && !slices.ContainsFunc(args[:at], isPython) {
		return args
	}
	return slices.Concat(args[:at], []string{p.script("run", runModule)}, strings.Fields(args[at][2:]), args[at+1:])
}

// script puts Python code in the private folder, which then is the first place that it imports from.
func (p *pip) script(name, code string) string {
	file := p.TempDir() + "/playc-" + name + ".py"
	p.Must(p.WriteInPlace(file, code+"\n", 0o600))
	return file
}

// run returns the command's own output, and keeps it.
func (p *pip) run(effect module.Effect, args ...string) string {
	out := p.Run(p.command(effect, args...))
	p.stdout, p.stderr = p.stdout+out.Stdout, p.stderr+out.Stderr
	if wasAbsent := p.args.State == "absent" && strings.Contains(out.Stdout+out.Stderr, "not installed"); out.Code != 0 && !wasAbsent {
		p.fail(args)
	}
	return out.Stdout
}

func (p *pip) report(changed bool, args []string) *value.Dict {
	environment := value.None
	if p.environment != "" {
		environment = value.String(p.environment)
	}
	return module.Fields("changed", changed, "cmd", args, "name", p.args.Name, "version", p.args.Version, "state", p.args.State,
		"requirements", p.args.Requirements, "virtualenv", environment, "stdout", p.stdout, "stderr", p.stderr)
}

func managePython(h *module.Handle, args *pipArgs) *value.Dict {
	p, state := &pip{Handle: h, args: args, environment: args.Virtualenv}, args.State
	if _, err := strconv.ParseUint(cmp.Or(args.Umask, "0"), 8, 12); err != nil {
		h.Fail("umask must be an octal integer")
	} else if state == "latest" && args.Version.Given {
		h.Fail("version is incompatible with state=latest")
	}
	var creation []string
	if p.environment != "" {
		if args.Chdir.Given && !path.IsAbs(p.environment) {
			p.environment = path.Join(args.Chdir.V, p.environment)
		}
		if !h.Exists(p.environment + "/bin/activate") {
			creation = p.createEnvironment()
		}
		h.Env = append(h.Env, "PATH="+p.environment+"/bin:"+h.Env.Get("PATH"))
	}
	if args.BreakSystemPackages {
		h.Env = append(h.Env, "PIP_BREAK_SYSTEM_PACKAGES=1")
	}
	program, wanted := p.program(), p.wanted()
	verb := map[string][]string{"present": {"install"}, "absent": {"uninstall", "-y"}, "latest": {"install", "-U"},
		"forcereinstall": {"install", "-U", "--force-reinstall"}}[state]
	extra := platform.Words(h, "extra_args", args.ExtraArgs)
	if args.Editable && !slices.Contains(extra, "-e") {
		extra = append(extra, "-e")
	}
	argv := slices.Concat(program, verb, extra, wanted)
	switch {
	case args.Requirements.V != "":
		argv = append(argv, "-r", args.Requirements.V)
	case wanted == nil && creation != nil:
		return p.report(true, creation)
	case wanted == nil:
		h.Warn("No valid name or requirements file found.")
		return module.Fields("changed", false)
	}
	if h.Check && (extra != nil || wanted == nil || state == "latest" || state == "forcereinstall") {
		return module.Fields("changed", true)
	} else if h.Check {
		listing, installed := p.installed(program)
		if listing[len(listing)-1] == "freeze" && (slices.Contains(wanted, "pip") || slices.Contains(wanted, "setuptools")) {
			h.Refuse("predicting pip or setuptools with a pip that cannot list them")
		}
		changed := slices.ContainsFunc(wanted, func(text string) bool { return isInstalled(text, installed.Stdout) == (state == "absent") })
		return module.Fields("changed", changed, "cmd", strings.Join(listing, " "), "stdout", installed.Stdout, "stderr", installed.Stderr)
	}
	// From a file or source control pip may install the same version again, so only the list can tell.
	compares := state != "absent" && (wanted == nil || slices.ContainsFunc(wanted, isCheckout))
	var before module.Output
	if compares {
		_, before = p.installed(program)
	}
	said := p.run(module.Changes, argv...)
	changed := strings.Contains(said, "Successfully installed") || state == "absent" && strings.Contains(said, "Successfully uninstalled")
	if compares {
		_, after := p.installed(program)
		changed = after.Stdout != before.Stdout
	}
	return p.report(changed || creation != nil, argv)
}

// installed lists the packages as NAME==VERSION. Before pip 9 only freeze does.
func (p *pip) installed(program []string) (command []string, out module.Output) {
	command = append(slices.Clip(program), "list", "--format=freeze")
	if out = p.Run(p.command(module.Consults, command...)); out.Code != 0 {
		command = append(slices.Clip(program), "freeze")
		if out = p.Run(p.command(module.Consults, command...)); out.Code != 0 {
			p.stdout, p.stderr = out.Stdout, out.Stderr
			p.fail(command)
		}
	}
	return command, out
}

func (p *pip) fail(command []string) {
	message := ""
	if p.stdout != "" {
		message = "stdout: " + p.stdout
	}
	if p.stderr != "" {
		message += "\n:stderr: " + p.stderr
	}
	p.Fail(message, "cmd", command)
}

func isCheckout(name string) bool {
	scheme, _, found := strings.Cut(name, "+")
	return found && slices.Contains([]string{"git", "svn", "hg", "bzr"}, scheme)
}

func (p *pip) wanted() []string {
	wanted := rejoin(p.args.Name.V)
	version := strings.TrimSpace(p.args.Version.V)
	switch {
	case version == "" || wanted == nil:
	case len(wanted) > 1:
		p.Fail("'version' argument is ambiguous when installing multiple package distributions. " +
			"Please specify version restrictions next to each package in 'name' argument.")
	case parseRequirement(wanted[0]).bounds != nil:
		p.Fail("The 'version' argument conflicts with any version specifier provided along with a package name. " +
			"Please keep the version specifier, but remove the 'version' argument.")
	default:
		wanted[0] += p.bounds(wanted[0], version)
	}
	return wanted
}

// bounds is what `version` adds to a name. As in the reference, that is nothing unless the two make a requirement.
func (p *pip) bounds(name, version string) string {
	bounds := strings.ReplaceAll(version, " ", "")
	if '0' <= bounds[0] && bounds[0] <= '9' {
		bounds = "==" + bounds
	}
	limits, marker, _ := strings.Cut(bounds, ";")
	if parseRequirement(name).name == "" || strings.Contains(name, ";") ||
		slices.ContainsFunc(strings.Split(limits, ","), func(bound string) bool { return !isBound(bound) }) {
		p.Warn("The version " + version + " is left out, since it makes no valid requirement with " + module.HideCredentials(name))
		return ""
	} else if marker != "" {
		return limits + version[strings.Index(version, ";"):]
	}
	return limits
}

func (p *pip) createEnvironment() []string {
	if p.Check {
		p.Exit(module.Fields("changed", true))
	}
	args := platform.Words(p.Handle, "virtualenv_command", p.args.VirtualenvCommand)
	if len(args) == 0 {
		p.Fail("virtualenv_command is empty")
	} else if !strings.Contains(args[0], "/") {
		args[0] = p.Require(args[0])
	}
	isVenv := path.Base(args[0]) == "pyvenv" || strings.Contains(strings.Join(args, " ")+" ", " -m venv ") || slices.Contains(args, "-mvenv")
	args = append(args, platform.Flag("--system-site-packages", p.args.VirtualenvSitePackages)...)
	if isVenv && p.args.VirtualenvPython != "" {
		p.Fail("virtualenv_python should not be used when using the venv module or pyvenv as virtualenv_command")
	} else if python := cmp.Or(p.args.VirtualenvPython, platform.Python(p.Handle, p.args.Python)); !isVenv && python != "" {
		args = append(args, "-p"+python)
	}
	args = append(args, p.environment)
	p.run(module.Changes, args...)
	return args
}

// program prefers the pip of the host's Python to whichever is on the PATH.
func (p *pip) program() []string {
	if p.environment != "" {
		for _, name := range []string{"/bin/pip3", "/bin/pip"} {
			if p.May(module.Execute, p.environment+name) {
				return []string{p.environment + name}
			}
		}
		p.Failf("Unable to find pip in the virtualenv, %s, under any of these names: pip3, pip. Make sure pip is present in the virtualenv.", p.environment)
	}
	if !p.args.Executable.Given {
		const hasPip = "import importlib.util as u; raise SystemExit(not u.find_spec('pip'))"
		if python := platform.Python(p.Handle, p.args.Python); python != "" && p.Query(python, p.script("find", hasPip)).Code == 0 {
			return []string{python, "-m", "pip"}
		}
	}
	name := cmp.Or(p.args.Executable.V, "pip3")
	program := p.Which(name)
	if program == "" {
		p.Failf("Unable to find any of %s to use.  pip needs to be installed.", name)
	}
	return []string{program}
}
