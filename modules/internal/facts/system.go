package facts

import (
	"cmp"
	"os"
	"strconv"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

func (g *gatherer) machine(facts *value.Dict) {
	k := g.kernel
	short, _, _ := strings.Cut(k.Node, ".")
	facts.Update(textDict("system", k.System, "kernel", k.Release, "kernel_version", k.Version, "machine", k.Machine,
		"hostname", short, "nodename", k.Node, "architecture", k.Machine))
	if g.wants("ansible_fqdn") || g.wants("ansible_domain") {
		full := g.fullName()
		_, domain, _ := strings.Cut(full, ".")
		facts.Set("fqdn", text(full)).Set("domain", text(domain))
	}
	bits := g.userspaceBits()
	facts.Set("userspace_bits", text(bits))
	if pypath.Match("i[3-6]86", k.Machine) {
		facts.Set("architecture", text("i386")).Set("userspace_architecture", text("i386"))
	} else if k.Machine == "x86_64" && bits == "32" {
		facts.Set("userspace_architecture", text("i386"))
	} else if k.Machine == "x86_64" {
		facts.Set("userspace_architecture", text("x86_64"))
	}
	id, _, _ := strings.Cut(cmp.Or(g.tree.Text("/var/lib/dbus/machine-id"), g.tree.Text("/etc/machine-id")), "\n")
	setIfAny(facts, "machine_id", id)
}

// fullName also asks the sources of host names that only the C library can read, such as LDAP and NIS.
func (g *gatherer) fullName() string {
	full := g.tree.FullName(g.deadline, g.kernel.Node)
	if strings.Contains(full, ".") || !platform.ContainsAny(labelled(g.tree.Text("/etc/nsswitch.conf"), "hosts"), "ldap", "nis", "sss", "wins", "db", "libvirt") {
		return full
	}
	entry, _, _ := strings.Cut(g.ask("getent", "hosts", g.kernel.Node), "\n")
	for i, name := range strings.Fields(entry) {
		if i > 0 && strings.Contains(name, ".") {
			return name
		}
	}
	return full
}

// userspaceBits goes by the shell, since the agent is built for the kernel.
func (g *gatherer) userspaceBits() string {
	if g.tree.Start("/bin/sh", 5) == "\x7fELF\x01" {
		return "32"
	}
	return strconv.Itoa(strconv.IntSize)
}

func (g *gatherer) identify() platform.Distribution {
	k := g.kernel
	d := platform.Distribution{Name: k.System, Release: k.Release, Version: k.Version}
	switch k.System {
	case "Linux":
		return g.tree.Distribution()
	case "Darwin":
		version, _ := g.output("/usr/bin/sw_vers", "-productVersion")
		d.Name, d.Version = "MacOSX", strings.TrimSpace(version)
	case "FreeBSD":
		d.Version, _, _ = strings.Cut(k.Release, "-")
	}
	d.Major, _, _ = strings.Cut(d.Version, ".")
	return d
}

func (g *gatherer) system(facts *value.Dict) {
	d := g.distribution()
	facts.Update(textDict("distribution", d.Name, "distribution_release", d.Release, "distribution_version", d.Version,
		"distribution_major_version", d.Major, "os_family", d.Family()))
	setIfAny(facts, "distribution_minor_version", d.Minor)
	setIfAny(facts, "distribution_file_path", d.File)
	setIfAny(facts, "distribution_file_variety", d.Variety)
	setIfAny(facts, "distribution_file_search_string", d.Marker)
	if d.Parsed {
		facts.Set("distribution_file_parsed", value.True)
	}
}

func (g *gatherer) packageManager(facts *value.Dict) {
	facts.Set("pkg_mgr", text(g.tree.PackageManager(g.distribution().Family())))
}

func (g *gatherer) serviceManager(facts *value.Dict) {
	facts.Set("service_mgr", text(g.tree.ServiceManager()))
}

func (g *gatherer) systemd(facts *value.Dict) {
	if !g.tree.SystemdRuns() || !g.wants("ansible_systemd") {
		return
	}
	heading, rest, _ := strings.Cut(g.versionOf(g.which("systemctl"), "--version"), "\n")
	features, _, _ := strings.Cut(rest, "\n")
	if words := strings.Fields(heading); len(words) > 1 {
		version, _ := strconv.Atoi(words[1])
		facts.Set("systemd", module.Fields("features", features, "version", version))
	}
}

// lsb gives what lsb_release prints, from the files that it would read where those are known.
func (g *gatherer) lsb(facts *value.Dict) {
	var id, release, description, codename string
	program, own := g.which("lsb_release"), g.tree.Settings("/etc/lsb-release")
	switch {
	case program == "" || !g.wants("ansible_lsb"):
	case strings.Contains(platform.Root.Text(program), "LSB_OS_RELEASE"):
		file := g.tree.Settings("/etc/os-release")
		if id = file["ID"]; strings.EqualFold(id, file["NAME"]) {
			id = file["NAME"]
		} else if id != "" {
			id = strings.ToUpper(id[:1]) + id[1:]
		}
		release, description, codename = cmp.Or(file["VERSION_ID"], "n/a"), cmp.Or(file["PRETTY_NAME"], "n/a"), cmp.Or(file["VERSION_CODENAME"], "n/a")
	case own["DISTRIB_ID"] != "Ubuntu": // whose slow script prints what the file has
		out := g.ask(program, "-a")
		id, description, codename = labelled(out, "Distributor ID"), labelled(out, "Description"), labelled(out, "Codename")
		release = cmp.Or(labelled(out, "Release"), labelled(out, "LSB Version"))
	}
	if id+release+description+codename == "" {
		id, release, description, codename = own["DISTRIB_ID"], own["DISTRIB_RELEASE"], own["DISTRIB_DESCRIPTION"], own["DISTRIB_CODENAME"]
	}
	lsb := value.NewDict(5)
	major, _, _ := strings.Cut(release, ".")
	for _, field := range [...][2]string{{"id", id}, {"description", description}, {"release", release}, {"codename", codename}, {"major_release", major}} {
		setIfAny(lsb, field[0], strings.Trim(field[1], `"'`))
	}
	facts.Set("lsb", lsb)
}

func (g *gatherer) kernelArguments(facts *value.Dict) {
	// As in the reference, quotes hold a word together only if they open it.
	quoted, starts := false, true
	words := strings.FieldsFunc(g.tree.Text("/proc/cmdline"), func(r rune) bool {
		quoted = quoted != (r == '"' && (starts || quoted))
		starts = r == ' ' && !quoted
		return starts
	})
	if len(words) == 0 {
		return
	}
	last, every := value.NewDict(len(words)), value.NewDict(len(words))
	for _, word := range words {
		name, setting, assigned := strings.Cut(word, "=")
		given := value.True
		if assigned {
			given = text(setting)
		}
		last.Set(name, given)
		earlier, repeated := every.Get(name)
		if list, ok := earlier.(*value.List); ok && assigned {
			list.Append(given)
		} else if repeated && assigned {
			every.Set(name, value.NewList(earlier, given))
		} else {
			every.Set(name, given)
		}
	}
	facts.Set("cmdline", last).Set("proc_cmdline", every)
}

func (g *gatherer) load(facts *value.Dict) {
	if words := strings.Fields(g.tree.Text("/proc/loadavg")); len(words) > 2 {
		averages := value.NewDict(3)
		for i, period := range [...]string{"1m", "5m", "15m"} {
			average, _ := strconv.ParseFloat(words[i], 64)
			averages.Set(period, value.Float(average))
		}
		facts.Set("loadavg", averages)
	}
}

func (g *gatherer) chroot(facts *value.Dict) {
	facts.Set("is_chroot", value.Bool(g.h.Env.Get("debian_chroot") != "" || platform.InChroot()))
}

func (g *gatherer) environment(facts *value.Dict) {
	env := value.NewDict(len(g.h.Env))
	for _, variable := range g.h.Env {
		name, setting, _ := strings.Cut(variable, "=")
		env.Set(name, text(setting))
	}
	facts.Set("env", env)
}

// user is the one collector that looks up accounts, which the handle allows one goroutine at a time.
func (g *gatherer) user(facts *value.Dict) {
	env := g.h.Env
	name := cmp.Or(env.Get("LOGNAME"), env.Get("USER"), env.Get("LNAME"), env.Get("USERNAME"))
	user := g.h.LookupUser(name)
	if user == nil {
		if user = g.h.LookupUID(os.Getuid()); user == nil {
			return
		}
	}
	module.Add(facts, "user_id", cmp.Or(name, user.Name), "user_uid", user.UID, "user_gid", user.GID, "user_gecos", text(user.Comment),
		"user_dir", user.Home, "user_shell", user.Shell, "real_user_id", os.Getuid(), "effective_user_id", os.Geteuid(),
		"real_group_id", os.Getgid(), "effective_group_id", os.Getegid())
}

// findPython gives the interpreter that the reference would use, or nothing.
func (g *gatherer) findPython() (program, version string) {
	if !g.wants("ansible_python") && !g.wants("ansible_python_version") {
		return "", ""
	} else if program = platform.Python(g.h, g.args.Python); program == "" {
		return "", ""
	} else if version = platform.PythonVersion(program); version == "" {
		_, version, _ = strings.Cut(strings.TrimSpace(g.versionOf(program, "-V")), " ")
	}
	return program, version
}

func (g *gatherer) pythonVersion(facts *value.Dict) {
	_, version := g.interpreter()
	setIfAny(facts, "python_version", version)
}

func (g *gatherer) python(facts *value.Dict) {
	program, version := g.interpreter()
	numbers := strings.FieldsFunc(version, func(r rune) bool { return r < '0' || r > '9' })
	if len(numbers) < 3 {
		return
	}
	level := "final"
	for _, early := range [...][2]string{{"a", "alpha"}, {"b", "beta"}, {"rc", "candidate"}} {
		if strings.Contains(version, early[0]) {
			level = early[1]
		}
	}
	var n [4]int
	for i := range min(len(n), len(numbers)) {
		n[i], _ = strconv.Atoi(numbers[i])
	}
	parts := module.Fields("major", n[0], "minor", n[1], "micro", n[2], "releaselevel", level, "serial", n[3])
	info := value.NewList()
	for _, part := range parts.All() {
		info.Append(part)
	}
	module.Add(facts, "python", module.Fields("version", parts, "version_info", info, "executable", program, "has_sslcontext", true, "type", "cpython"))
}
