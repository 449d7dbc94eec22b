package rpm

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/internal/web"
	"playc/modules/module"
)

// dnf is one request's work with the program.
type dnf struct {
	*module.Handle
	args    *commonArgs
	five    bool
	notes   []string // the result's `results`
	changed bool
	repos   []string // every repository that the host has, once that has been asked
}

// commaList also splits the items that hold several names.
func commaList(items []string) []string {
	var names []string
	for name := range strings.SplitSeq(strings.Join(items, ","), ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func managePackages(h *module.Handle, args *commonArgs, five bool) *value.Dict {
	platform.SpeakPlainly(h)
	d, names, state := &dnf{Handle: h, args: args, five: five}, commaList(args.Name), args.State
	platform.Operands(h, names...)
	if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, " ") && !strings.ContainsAny(name, "@<>=") }) {
		h.Fail("It appears that a space separated string of packages was passed in as an argument. " +
			"To operate on several packages, pass a comma separated string of packages or a list of packages.")
	}
	switch {
	case args.Autoremove && state != "" && state != "absent":
		h.Fail("Autoremove should be used alone or with state=absent", "results", d.notes)
	case args.ConfFile.Given && !h.May(module.Read, args.ConfFile.V):
		h.Fail("cannot read configuration file", "conf_file", args.ConfFile.V, "results", d.notes)
	case !h.IsDir(args.Installroot):
		h.Failf("Installroot %s must be a directory", args.Installroot)
	case args.List != "":
		return module.Fields("msg", "", "results", d.list(args.List))
	case args.UpdateCache && names == nil:
		d.consult("makecache")
		return module.Fields("msg", "Cache updated", "changed", false, "results", d.notes, "rc", 0)
	case os.Geteuid() != 0 && !args.DownloadOnly:
		h.Fail("This command has to be run under the root user.", "results", d.notes)
	}
	switch {
	case state == "absent" || state == "removed" || args.Autoremove:
		d.remove(d.removeCollections(names))
	case state == "latest" && slices.Equal(names, []string{"*"}):
		d.transact("upgrade")
	default:
		d.install(d.installCollections(names, state == "latest"), state == "latest")
	}
	message := "Nothing to do"
	if d.changed && h.Check {
		message = "Check mode: No changes made, but would have if not in check mode"
	} else if d.changed {
		message = ""
	}
	return module.Fields("msg", message, "changed", d.changed, "results", d.notes, "rc", 0)
}

func (d *dnf) query(args ...string) []Package {
	if root := d.args.Installroot; root != "/" {
		args = append([]string{"--root", root}, args...)
	}
	return Query(d.Handle, args...)
}

func isFile(name string) bool {
	return strings.HasSuffix(name, ".rpm") || strings.Contains(name, "://")
}

// needsDNF reports whether only the repositories can tell what a name stands for.
func needsDNF(name string) bool { return strings.ContainsAny(name, "@*?[<>= ") || isFile(name) }

// installedAmong returns a test for whether a name stands for an installed package.
func (d *dnf) installedAmong(names []string) func(name string) bool {
	var byName []Package
	if plain := slices.DeleteFunc(slices.Clone(names), needsDNF); len(plain) > 0 {
		byName = d.query(plain...)
	}
	return func(name string) bool {
		// Left to `dnf install`, a bound that is met already would bring the newest version.
		if strings.ContainsAny(name, "<>=") && !strings.ContainsAny(name, "@*?[") && !isFile(name) {
			return strings.TrimSpace(d.consult("repoquery", "--installed", "--whatprovides", name)) != ""
		} else if needsDNF(name) {
			return false
		}
		if slices.ContainsFunc(byName, func(p Package) bool { return p.Name == name }) || byName != nil && d.query(name) != nil {
			return true
		}
		// A provider counts only where no package has the name itself: curl-minimal is not curl.
		return d.query("--whatprovides", name) != nil && (strings.ContainsAny(name, "/(") || strings.TrimSpace(d.consult("repoquery", name)) == "")
	}
}

func (d *dnf) install(names []string, latest bool) {
	var fresh, stale []string
	installed := d.installedAmong(names)
	for _, name := range names {
		if strings.Contains(name, "://") {
			name = web.Download(d.Handle, name, web.Options{Insecure: !d.args.ValidateCerts})
		}
		if isFile(name) {
			d.notes = append(d.notes, "Installed "+name)
			// Under update_only, the reference takes a file only if that very build is installed.
			if build := Query(d.Handle, "-p", "--nosignature", name); len(build) == 1 && (d.args.UpdateOnly && !d.five || slices.Contains(d.query(build[0].Name), build[0])) {
				continue
			}
		}
		switch {
		case installed(name):
			if latest || d.args.UpdateOnly {
				stale = append(stale, name)
			}
		case d.args.UpdateOnly && !needsDNF(name):
			d.notes = append(d.notes, "Packages providing "+name+" not installed due to update_only specified")
		case d.args.UpdateOnly:
			stale = append(stale, name)
		default:
			if fresh = append(fresh, name); latest && needsDNF(name) && !isFile(name) {
				stale = append(stale, name)
			}
		}
	}
	if fresh = d.withoutDowngrades(fresh); len(fresh) > 0 {
		d.transact("install", fresh...)
	}
	if stale != nil {
		d.transact("upgrade", stale...)
	}
}

// withoutDowngrades drops the names that ask for less than is installed, which dnf itself would grant.
func (d *dnf) withoutDowngrades(names []string) []string {
	hasVersion := func(name string) bool { return isFile(name) || pypath.Match("*[-<=][0-9 ]*", name) }
	if d.args.AllowDowngrade || !slices.ContainsFunc(names, hasVersion) {
		return names
	}
	downgrades := d.rehearse("install", names).downgraded
	return slices.DeleteFunc(names, func(name string) bool {
		if isFile(name) {
			builds := Query(d.Handle, "-p", "--nosignature", name)
			return len(builds) == 1 && slices.Contains(downgrades, builds[0].Name)
		}
		return slices.ContainsFunc(downgrades, func(lower string) bool { return pypath.Match(lower+"[- <=][0-9 <=]*", name) })
	})
}

func (d *dnf) remove(names []string) {
	if slices.ContainsFunc(names, isFile) {
		d.Fail("Cannot remove paths -- please specify package name.", "results", d.notes)
	}
	var targets []string
	installed := d.installedAmong(names)
	for _, name := range names {
		if needsDNF(name) || installed(name) {
			targets = append(targets, name)
		} else {
			d.notes = append(d.notes, "No match for argument: "+name)
		}
	}
	if targets != nil {
		d.transact("remove", targets...)
	}
	if d.args.Autoremove {
		d.transact("autoremove")
	}
}

// command is dnf with the options that hold for every verb.
func (d *dnf) command(verb string) []string {
	program := "dnf5"
	if !d.five {
		program = cmp.Or(d.Which("dnf-3"), "dnf")
	}
	args := append([]string{d.Require(program)}, slices.Concat(platform.Flag("--cacheonly", d.args.Cacheonly),
		platform.Flag("--refresh", d.args.UpdateCache))...)
	set := func(option string, setting argspec.Optional) {
		args = append(args, platform.Flag(option+"="+value.Text(module.Value(setting)), setting.Any() != nil)...)
	}
	each := func(option string, items []string) {
		for _, item := range commaList(items) {
			if !strings.HasSuffix(option, "repo") || verb != listAll && d.hasRepository(item) {
				args = append(args, option+"="+item)
			}
		}
	}
	set("--config", d.args.ConfFile)
	set("--releasever", d.args.Releasever)
	set("--setopt=disable_excludes", d.args.DisableExcludes)
	set("--setopt=best", d.args.Best)
	args = append(args, setopt("install_weak_deps", d.args.InstallWeakDeps), setopt("sslverify", d.args.Sslverify),
		setopt("clean_requirements_on_remove", d.args.Autoremove))
	each("--disablerepo", d.args.Disablerepo)
	each("--enablerepo", d.args.Enablerepo)
	each("--exclude", d.args.Exclude)
	each("--disableplugin", d.args.DisablePlugin)
	each("--enableplugin", d.args.EnablePlugin)
	if d.args.Nobest.Given {
		args = append(args, setopt("best", !d.args.Nobest.V))
	}
	if root := d.args.Installroot; root != "/" {
		args = append(args, "--installroot="+d.Abs(root))
	}
	if d.args.DisableGPGCheck {
		args = append(args, "--nogpgcheck")
	} else {
		args = append(args, "--setopt=gpgcheck=True", "--setopt=localpkg_gpgcheck=True")
	}
	if d.args.SkipBroken && d.five {
		args = append(args, "--setopt=skip_broken=True", "--setopt=skip_unavailable=True")
	} else if d.args.SkipBroken {
		args = append(args, "--setopt=strict=False")
	}
	words := strings.Fields(verb)
	switch {
	case verb == "upgrade" && !d.five && (d.args.Security || d.args.Bugfix): // to the version that an advisory names, and no further
		words[0] = "upgrade-minimal"
	case verb == "module install":
		words = append(words, "--setopt=module_stream_switch=True")
	}
	if args = append(args, words...); verb == "module install" || verb == "install" || verb == "upgrade" {
		args = append(args, slices.Concat(platform.Flag("--allowerasing", d.args.Allowerasing), platform.Flag("--downloadonly", d.args.DownloadOnly))...)
		if d.args.DownloadOnly && d.args.DownloadDir.Given {
			args = append(args, "--setopt=destdir="+d.Abs(d.args.DownloadDir.V))
		}
	}
	if verb == "upgrade" {
		args = append(args, slices.Concat(platform.Flag("--security", d.args.Security), platform.Flag("--bugfix", d.args.Bugfix))...)
	}
	return args
}

func setopt(name string, on bool) string {
	return "--setopt=" + name + "=" + value.Text(value.Bool(on))
}

const listAll = "repolist --all"

// hasRepository reports whether a pattern matches any. The reference passes over one that does not, where the program fails.
func (d *dnf) hasRepository(pattern string) bool {
	if d.repos == nil {
		d.repos = d.repositories(listAll)
	}
	return slices.ContainsFunc(d.repos, func(id string) bool { return pypath.Match(pattern, id) })
}

func (d *dnf) repositories(verb string) []string {
	ids := []string{}
	for line := range strings.Lines(d.consult(verb)) {
		if words := strings.Fields(line); len(words) > 0 && !strings.HasPrefix(line, "repo id") {
			ids = append(ids, words[0])
		}
	}
	return ids
}

// consult runs a verb that changes no package.
func (d *dnf) consult(verb string, args ...string) string {
	out := d.Run(module.Command{Args: append(d.command(verb), append(args, "-q", "-y")...), Effect: module.Consults})
	if out.Code != 0 {
		d.fail(out)
	}
	return out.Stdout
}

// rehearse learns what a verb would do.
func (d *dnf) rehearse(verb string, names []string) plan {
	out := d.Run(module.Command{Args: slices.Concat(d.command(verb), []string{"--assumeno"}, names), Effect: module.Consults})
	if out.Code != 0 && !strings.Contains(out.Stderr+out.Stdout, "Operation aborted") && !nothingToUpgrade(verb, out) {
		d.fail(out)
	}
	return parsePlan(out.Stdout)
}

// nothingToUpgrade reports a failure only because a pattern or group matches nothing installed.
func nothingToUpgrade(verb string, out module.Output) bool {
	return verb == "upgrade" && platform.ContainsAny(out.Stderr, "No packages marked for upgrade", "available, but not installed")
}

// transact carries out a verb. What it did is told by rpm, and in check mode by dnf's table.
func (d *dnf) transact(verb string, names ...string) {
	var done plan
	before := d.query("-a")
	if d.Check {
		done = d.rehearse(verb, names)
	} else {
		out := d.Change(slices.Concat(d.command(verb), []string{"-y"}, names)...)
		if out.Code != 0 && !nothingToUpgrade(verb, out) {
			d.fail(out)
		}
		done = parsePlan(out.Stdout)
	}
	label := "Installed: "
	if d.args.DownloadOnly {
		label = "Downloaded: "
	}
	if d.Check || d.args.DownloadOnly {
		done.addReplaced(before)
	} else {
		after := d.query("-a")
		done.coming, done.going = onlyIn(after, before), onlyIn(before, after)
	}
	for _, p := range done.coming {
		d.notes = append(d.notes, label+p.String())
	}
	for _, p := range done.going {
		d.notes = append(d.notes, "Removed: "+p.String())
	}
	d.changed = d.changed || len(done.coming)+len(done.going) > 0 || done.switchesModules
}

func onlyIn(these, others []Package) []Package {
	return slices.DeleteFunc(slices.Clone(these), func(p Package) bool { return p.Name == "gpg-pubkey" || slices.Contains(others, p) })
}

func (d *dnf) fail(out module.Output) {
	var failures []string
	for line := range strings.Lines(out.Stdout + out.Stderr) {
		if name, ok := strings.CutPrefix(strings.TrimSpace(line), "No match for argument: "); ok {
			failures = append(failures, "No package "+name+" available.")
		}
	}
	message := strings.TrimSpace(out.Stderr)
	if failures != nil {
		message = "Failed to install some of the specified packages"
	} else if platform.ContainsAny(message, "GPG check FAILED", "checking of packages via GPG keys") {
		message = "Failed to validate GPG signature for a package: " + message
	} else if strings.Contains(message, "Error downloading packages") {
		message = "Failed to download packages: " + message
	} else if strings.Contains(message, "Problem") && !strings.Contains(message, "signature") {
		message = "Depsolve Error occurred: " + message
	}
	d.Fail(message, "failures", failures, "results", d.notes, "rc", 1)
}

func (d *dnf) list(what string) []*value.Dict {
	var found []*value.Dict
	if what == "repos" || what == "repositories" {
		for _, id := range d.repositories("repolist") {
			found = append(found, module.Fields("repoid", id, "state", "enabled"))
		}
		return found
	}
	platform.Operands(d.Handle, what)
	selections := [][]string{{"--installed", what}, {"--available", what}}
	if what == "installed" || what == "available" || what == "updates" || what == "upgrades" {
		selections = [][]string{{"--" + strings.Replace(what, "updates", "upgrades", 1)}}
	}
	for _, selection := range selections {
		state := "available"
		if selection[0] == "--installed" {
			state = "installed"
		}
		for line := range strings.Lines(d.consult("repoquery", append(selection, "--qf", `%{name} %{epoch} %{version} %{release} %{arch} %{repoid}\n`)...)) {
			if f := strings.Fields(line); len(f) == 6 {
				full := f[1] + ":" + f[0] + "-" + f[2] + "-" + f[3] + "." + f[4]
				found = append(found, module.Fields("name", f[0], "arch", f[4], "epoch", f[1], "release", f[3], "version", f[2],
					"repo", f[5], "envra", full, "nevra", full, "yumstate", state))
			}
		}
	}
	return found
}
