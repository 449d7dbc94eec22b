// Package apt has the modules for Debian's packages, repositories, keys and answers.
//
// None needs python3-apt. What is installed comes from dpkg's status file, so a task with
// nothing to do starts no process. What is available is asked of apt-cache, unless the lists show that nothing is new.
package apt

import (
	"slices"
	"strconv"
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

type aptArgs struct {
	Package        []string `aliases:"pkg name" doc:"The packages: 'NAME', 'NAME=VERSION' or 'NAME>=VERSION', with shell wildcards."`
	State          string   `default:"present" choices:"absent|build-dep|fixed|latest|present" doc:"What they are to be."`
	Deb            string   `type:"path" doc:"A package file or its URL, to install with what it depends on."`
	Upgrade        string   `default:"no" choices:"dist|full|no|safe|yes" doc:"Upgrade every package."`
	UpdateCache    bool     `aliases:"update-cache" doc:"Fetch the package lists first."`
	CacheValidTime int      `default:"0" doc:"Fetch them only if they are older than so many seconds."`
	retryArgs
	DefaultRelease          string            `aliases:"default-release" doc:"The release to prefer."`
	InstallRecommends       argspec.Opt[bool] `aliases:"install-recommends" doc:"Install recommended packages too."`
	OnlyUpgrade             bool              `default:"false" doc:"Pass over packages that are not installed."`
	Purge                   bool              `default:"false" doc:"Remove configuration files too."`
	Autoremove              bool              `default:"false" doc:"Remove what nothing needs any more."`
	Autoclean               bool              `default:"false" doc:"Delete downloaded files that are no longer on offer."`
	Clean                   bool              `default:"false" doc:"Delete all downloaded files."`
	FailOnAutoremove        bool              `default:"false" doc:"Fail rather than remove a package."`
	Force                   bool              `default:"false" doc:"Pass '--force-yes'."`
	ForceAptGet             bool              `default:"false" doc:"Upgrade with apt-get even where aptitude is installed."`
	AllowUnauthenticated    bool              `aliases:"allow-unauthenticated" default:"false" doc:"Accept unsigned packages."`
	AllowDowngrade          bool              `aliases:"allow-downgrade allow_downgrades allow-downgrades" default:"false" doc:"Accept a lower version than the installed one."`
	AllowChangeHeldPackages bool              `default:"false" doc:"Change held packages too."`
	DpkgOptions             string            `default:"force-confdef,force-confold" doc:"Options for dpkg, with commas between."`
	PolicyRcD               argspec.Opt[int]  `doc:"The exit code of a passing policy-rc.d. 101 keeps services from starting."`
	LockTimeout             int               `default:"60" doc:"Seconds to wait for apt's lock."`
	AutoInstallModuleDeps   bool              `default:"true" is:"inert" doc:"Has no effect: playc needs no Python library."`
}

// retryArgs say how the package lists are fetched.
type retryArgs struct {
	UpdateCacheRetries       int `default:"5" doc:"How often to try fetching them."`
	UpdateCacheRetryMaxDelay int `default:"12" doc:"The longest wait between tries, in seconds."`
}

var aptSpec = module.Spec{
	Name:  "ansible.builtin.apt",
	Doc:   "Installs, upgrades and removes Debian packages.",
	Check: true, Diff: true,
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"deb", "package", "upgrade"}}},
	Result: &ir.Record{Name: "apt", Fields: []ir.Field{
		{Name: "cache_updated", Type: ir.Bool}, {Name: "cache_update_time", Type: ir.Int},
		{Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str}, {Name: "rc", Type: ir.Int}, {Name: "diff"},
	}},
	TestedAgainst: "apt and dpkg with a local repository",
	Main:          module.Func[aptArgs](managePackages),
}

// session is one request's work with apt.
type session struct {
	*module.Handle
	args   *aptArgs
	status *dpkg.Status
	pins   func() string
}

func newSession(h *module.Handle, args *aptArgs) session {
	platform.SpeakPlainly(h)
	h.Env = append(h.Env, "DEBIAN_FRONTEND=noninteractive", "DEBIAN_PRIORITY=critical")
	status, err := dpkg.ReadStatus()
	if err != nil {
		h.Fail("this host has no database of Debian packages: " + module.ErrorText(err))
	}
	s := session{Handle: h, args: args, status: status}
	s.pins = sync.OnceValue(s.readPins)
	return s
}

func managePackages(h *module.Handle, args *aptArgs) *value.Dict {
	s := newSession(h, args)
	names, upgrade, state := args.Package, args.Upgrade, args.State
	idle := len(names) == 0 && upgrade == "no" && args.Deb == ""
	if args.Clean {
		if result := s.clean(); idle {
			return result
		}
	}
	updated, updatedAt := false, listsTime(h)
	if args.UpdateCache || args.CacheValidTime != 0 {
		if updated, updatedAt = s.updateIfStale(); idle {
			return module.Fields("changed", updated, "cache_updated", updated, "cache_update_time", updatedAt.Unix())
		}
	}
	everything := slices.Contains(names, "*")
	names = slices.DeleteFunc(names, func(name string) bool { return name == "*" })
	switch {
	case upgrade != "no":
		return s.upgrade(upgrade)
	case args.Deb != "":
		return s.installFiles()
	case everything && state == "latest" && len(names) > 0:
		h.Fail("unable to install additional packages when upgrading all installed packages")
	case everything && state == "latest":
		return s.upgrade("yes")
	case len(names) == 0 && args.Autoclean:
		return s.tidy("autoclean", "Del ")
	case len(names) == 0 && args.Autoremove:
		return s.tidy("autoremove", "The following packages will be REMOVED")
	case state == "absent":
		return s.remove(s.parseRequests(names))
	}
	return s.install(s.parseRequests(names), module.Fields("cache_updated", updated, "cache_update_time", updatedAt.Unix()))
}

// command starts a command line for apt-get or aptitude.
func (s session) command(program string, flags ...string) []string {
	args := []string{s.Require(program), "-y"}
	for option := range strings.SplitSeq(s.args.DpkgOptions, ",") {
		args = append(args, "-o", "Dpkg::Options::=--"+option)
	}
	args = append(args, "-o", "DPkg::Lock::Timeout="+strconv.Itoa(s.args.LockTimeout))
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
	if s.args.PolicyRcD.Given {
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
		script := strings.NewReader("#!/bin/sh\nexit " + strconv.Itoa(s.args.PolicyRcD.V) + "\n")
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
	out := s.transact(append(s.command("apt-get", slices.Concat(platform.Flag("--purge", s.args.Purge),
		platform.Flag("--force-yes", s.args.Force))...), verb))
	return module.Add(s.report("apt-get "+verb, out, module.Fields()), "changed", strings.Contains(out.Stdout, sign))
}

func (s session) upgrade(mode string) *value.Dict {
	program, verb := "apt-get", []string{"upgrade", "--with-new-pkgs"}
	flags := slices.Concat(platform.Flag("--force-yes", s.args.Force),
		platform.Flag("--no-remove", s.args.FailOnAutoremove),
		platform.Flag("--allow-downgrades", s.args.AllowDowngrade), platform.Flag("--auto-remove", s.args.Autoremove))
	// aptitude has no counterpart of the last two.
	if needsAptGet := s.args.ForceAptGet || s.args.FailOnAutoremove || s.args.AllowDowngrade; mode != "dist" && !needsAptGet && s.Which("aptitude") != "" {
		program, verb, flags = "aptitude", []string{"safe-upgrade"}, platform.Flag("--allow-untrusted", s.args.Force)
		if mode == "full" {
			verb = []string{"full-upgrade"}
		}
	} else if mode == "dist" || mode == "full" {
		verb = []string{"dist-upgrade"}
	}
	out := s.transact(slices.Concat(s.command(program, flags...),
		platform.Flag("--allow-unauthenticated", s.args.AllowUnauthenticated), s.release(), verb))
	result := s.report(program+" "+strings.Join(verb, " "), out, module.Fields("msg", out.Stdout))
	if didNothing(out.Stdout) {
		result.Set("changed", value.False).Delete("diff")
	}
	return result
}

func (s session) release() []string {
	if s.args.DefaultRelease == "" {
		return nil
	}
	return []string{"-t", s.args.DefaultRelease}
}
