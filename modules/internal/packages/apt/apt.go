// Package apt has the modules for Debian's packages, repositories, keys and answers.
//
// None needs python3-apt. What is installed comes from dpkg's status file, so a task with
// nothing to do starts no process. What is available is asked of apt-cache, in one call.
package apt

import (
	"slices"
	"strings"
	"sync"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/modules/argspec"
	"playc/modules/internal/packages/dpkg"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&aptSpec, &repositorySpec, &deb822Spec, &keySpec, &debconfSpec, &selectionsSpec}

const noPython = "Has no effect: playc needs no Python library."

var aptSpec = module.Spec{
	Name:  "ansible.builtin.apt",
	Doc:   "Installs, upgrades and removes Debian packages.",
	Check: true, Diff: true,
	Params: []argspec.Param{
		{Name: "package", Aliases: []string{"pkg", "name"}, Type: argspec.List, Elements: argspec.Str,
			Doc: "The packages: `NAME`, `NAME=VERSION` or `NAME>=VERSION`, with shell wildcards."},
		{Name: "state", Default: "present", Choices: []string{"absent", "build-dep", "fixed", "latest", "present"}, Doc: "What they are to be."},
		{Name: "deb", Type: argspec.Path, Doc: "A package file or its URL, to install with what it depends on."},
		{Name: "upgrade", Default: "no", Choices: []string{"dist", "full", "no", "safe", "yes"}, Doc: "Upgrade every package."},
		{Name: "update_cache", Aliases: []string{"update-cache"}, Type: argspec.Bool, Doc: "Fetch the package lists first."},
		{Name: "cache_valid_time", Type: argspec.Int, Default: 0, Doc: "Fetch them only if they are older than so many seconds."},
		{Name: "update_cache_retries", Type: argspec.Int, Default: 5, Doc: "How often to try fetching them."},
		{Name: "update_cache_retry_max_delay", Type: argspec.Int, Default: 12, Doc: "The longest wait between tries, in seconds."},
		{Name: "default_release", Aliases: []string{"default-release"}, Doc: "The release to prefer."},
		{Name: "install_recommends", Aliases: []string{"install-recommends"}, Type: argspec.Bool, Doc: "Install recommended packages too."},
		{Name: "only_upgrade", Type: argspec.Bool, Default: false, Doc: "Pass over packages that are not installed."},
		{Name: "purge", Type: argspec.Bool, Default: false, Doc: "Remove configuration files too."},
		{Name: "autoremove", Type: argspec.Bool, Default: false, Doc: "Remove what nothing needs any more."},
		{Name: "autoclean", Type: argspec.Bool, Default: false, Doc: "Delete downloaded files that are no longer on offer."},
		{Name: "clean", Type: argspec.Bool, Default: false, Doc: "Delete all downloaded files."},
		{Name: "fail_on_autoremove", Type: argspec.Bool, Default: false, Doc: "Fail rather than remove a package."},
		{Name: "force", Type: argspec.Bool, Default: false, Doc: "Pass `--force-yes`."},
		{Name: "force_apt_get", Type: argspec.Bool, Default: false, Doc: "Upgrade with apt-get even where aptitude is installed."},
		{Name: "allow_unauthenticated", Aliases: []string{"allow-unauthenticated"}, Type: argspec.Bool, Default: false, Doc: "Accept unsigned packages."},
		{Name: "allow_downgrade", Aliases: []string{"allow-downgrade", "allow_downgrades", "allow-downgrades"}, Type: argspec.Bool, Default: false,
			Doc: "Accept a lower version than the installed one."},
		{Name: "allow_change_held_packages", Type: argspec.Bool, Default: false, Doc: "Change held packages too."},
		{Name: "dpkg_options", Default: "force-confdef,force-confold", Doc: "Options for dpkg, with commas between."},
		{Name: "policy_rc_d", Type: argspec.Int, Doc: "The exit code of a passing policy-rc.d. 101 keeps services from starting."},
		{Name: "lock_timeout", Type: argspec.Int, Default: 60, Doc: "Seconds to wait for apt's lock."},
		{Name: "auto_install_module_deps", Type: argspec.Bool, Default: true, Doc: noPython},
	},
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"deb", "package", "upgrade"}}},
	Result: &ir.Record{Name: "apt", Fields: []ir.Field{
		{Name: "cache_updated", Type: ir.Bool}, {Name: "cache_update_time", Type: ir.Int},
		{Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str}, {Name: "rc", Type: ir.Int}, {Name: "diff"},
	}},
	TestedAgainst: "apt and dpkg with a local repository",
	Run:           managePackages,
}

// session is one request's work with apt.
type session struct {
	*module.Handle
	status *dpkg.Status
	pins   func() string
}

func newSession(h *module.Handle) session {
	platform.SpeakPlainly(h)
	h.Env = append(h.Env, "DEBIAN_FRONTEND=noninteractive", "DEBIAN_PRIORITY=critical")
	status, err := dpkg.ReadStatus()
	if err != nil {
		h.Fail("this host has no database of Debian packages: " + module.ErrorText(err))
	}
	s := session{Handle: h, status: status}
	s.pins = sync.OnceValue(s.readPins)
	return s
}

func managePackages(h *module.Handle) *value.Dict {
	s := newSession(h)
	names, upgrade, state := h.Strs("package"), h.Str("upgrade"), h.Str("state")
	idle := names == nil && upgrade == "no" && h.Str("deb") == ""
	if h.Bool("clean") {
		if result := s.clean(); idle {
			return result
		}
	}
	updated, updatedAt := false, listsTime(h)
	if h.Bool("update_cache") || h.Int("cache_valid_time") != 0 {
		if updated, updatedAt = s.updateIfStale(); idle {
			return module.Fields("changed", updated, "cache_updated", updated, "cache_update_time", updatedAt.Unix())
		}
	}
	everything := slices.Contains(names, "*")
	names = slices.DeleteFunc(names, func(name string) bool { return name == "*" })
	switch {
	case upgrade != "no":
		return s.upgrade(upgrade)
	case h.Str("deb") != "":
		return s.installFiles()
	case everything && state == "latest" && len(names) > 0:
		h.Fail("unable to install additional packages when upgrading all installed packages")
	case everything && state == "latest":
		return s.upgrade("yes")
	case len(names) == 0 && h.Bool("autoclean"):
		return s.tidy("autoclean", "Del ")
	case len(names) == 0 && h.Bool("autoremove"):
		return s.tidy("autoremove", "The following packages will be REMOVED")
	case state == "absent":
		return s.remove(s.parseRequests(names))
	}
	return s.install(s.parseRequests(names), module.Fields("cache_updated", updated, "cache_update_time", updatedAt.Unix()))
}

// command starts a command line for apt-get or aptitude.
func (s session) command(program string, flags ...string) []string {
	args := []string{s.Require(program), "-y"}
	for option := range strings.SplitSeq(s.Str("dpkg_options"), ",") {
		args = append(args, "-o", "Dpkg::Options::=--"+option)
	}
	args = append(args, "-o", "DPkg::Lock::Timeout="+s.Str("lock_timeout"))
	if s.Check {
		args = append(args, "--simulate")
	}
	return append(args, flags...)
}

// transact runs a command that changes packages, or that in check mode was told to simulate.
func (s session) transact(args []string) module.Output {
	if args = s.Expanded(args...); s.Check {
		return s.Run(module.Command{Args: args, Effect: module.Consults})
	}
	if s.Given("policy_rc_d") {
		const policy, saved = "/usr/sbin/policy-rc.d", "/usr/sbin/policy-rc.d.playc-saved"
		// A saved file that is still there is the real one, left by a run that was killed.
		if _, err := s.Lstat(saved); err != nil && s.Exists(policy) {
			s.Must(s.Rename(policy, saved))
		}
		defer func() {
			if s.Rename(saved, policy) != nil {
				_ = s.Remove(policy) // there was none before
			}
		}()
		script := strings.NewReader("#!/bin/sh\nexit " + s.Str("policy_rc_d") + "\n")
		s.Must(s.Replace(policy, script, module.Replacement{Attributes: module.Attributes{Mode: "0755"}}))
	}
	return s.Change(args...)
}

// report is the result of a transaction, or ends the module if that failed.
func (s session) report(what string, out module.Output, result *value.Dict) *value.Dict {
	module.Add(result, "stdout", out.Stdout, "stderr", out.Stderr)
	if out.Code != 0 {
		s.FailWith(module.Add(result, "rc", out.Code), "'"+what+"' failed: "+out.Stderr)
	}
	diff := value.NewDict(1)
	if s.Diff {
		diff = summary(out.Stdout)
	}
	return module.Add(result, "changed", true, "diff", diff)
}

// summary is the part of apt's output that says what it is about to do.
func summary(output string) *value.Dict {
	lines := strings.Split(strings.TrimSuffix(output, "\n"), "\n")
	start := slices.Index(lines, "Resolving dependencies...")
	if start < 0 {
		start = slices.Index(lines, "Reading state information...")
	}
	lines = lines[start+1:]
	if end := slices.IndexFunc(lines, func(line string) bool { return pypath.Match("[0-9]* upgraded, *", line) }); end >= 0 {
		lines = lines[:end+1]
	}
	return module.Fields("prepared", strings.Join(lines, "\n"))
}

func didNothing(output string) bool {
	return platform.ContainsAny(output, "\n0 upgraded, 0 newly installed, 0 to remove", "\n0 packages upgraded, 0 newly installed, 0 to remove")
}

func (s session) clean() *value.Dict {
	var out module.Output
	if !s.Check {
		out = s.Change(s.Require("apt-get"), "clean")
	}
	return s.report("apt-get clean", out, module.Fields("msg", out.Stdout))
}

// tidy runs autoclean or autoremove, whose output holds sign if they found something.
func (s session) tidy(verb, sign string) *value.Dict {
	out := s.transact(append(s.command("apt-get", platform.Flags(s.Handle, "purge", "--purge", "force", "--force-yes")...), verb))
	return module.Add(s.report("apt-get "+verb, out, module.Fields()), "changed", strings.Contains(out.Stdout, sign))
}

func (s session) upgrade(mode string) *value.Dict {
	h := s.Handle
	program, verb := "apt-get", []string{"upgrade", "--with-new-pkgs"}
	flags := platform.Flags(h, "force", "--force-yes", "fail_on_autoremove", "--no-remove", "allow_downgrade", "--allow-downgrades",
		"autoremove", "--auto-remove")
	// aptitude has no counterpart of the last two.
	if needsAptGet := h.Bool("force_apt_get") || h.Bool("fail_on_autoremove") || h.Bool("allow_downgrade"); mode != "dist" && !needsAptGet && h.Which("aptitude") != "" {
		program, verb, flags = "aptitude", []string{"safe-upgrade"}, platform.Flags(h, "force", "--allow-untrusted")
		if mode == "full" {
			verb = []string{"full-upgrade"}
		}
	} else if mode == "dist" || mode == "full" {
		verb = []string{"dist-upgrade"}
	}
	out := s.transact(slices.Concat(s.command(program, flags...), platform.Flags(h, "allow_unauthenticated", "--allow-unauthenticated"), s.release(), verb))
	result := s.report(program+" "+strings.Join(verb, " "), out, module.Fields("msg", out.Stdout))
	if didNothing(out.Stdout) {
		result.Set("changed", value.False).Delete("diff")
	}
	return result
}

func (s session) release() []string {
	if s.Str("default_release") == "" {
		return nil
	}
	return []string{"-t", s.Str("default_release")}
}
