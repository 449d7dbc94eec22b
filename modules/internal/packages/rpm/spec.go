package rpm

import (
	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

var dnfSpec = module.Spec{
	Name:    "ansible.builtin.dnf",
	Aliases: []string{"yum"},
	Doc:     "Installs, upgrades, removes and lists RPM packages, with dnf or dnf5.",
	Check:   true,
	Params:  dnfParams[1:], Result: &dnfResult,
	Rules:         argspec.Rules{MutuallyExclusive: [][]string{{"name", "list"}, {"best", "nobest"}, {"use", "use_backend"}}},
	Older:         olderDNF,
	TestedAgainst: "dnf 4 and rpm with a local repository",
	Run:           func(h *module.Handle) *value.Dict { return managePackages(h, usesDNF5(h)) },
}

var olderDNF = []module.Amendment{{Under: ir.YumOptions, Params: []argspec.Param{{Name: "install_repoquery", Type: argspec.Bool, Doc: "It has no effect."}}}}

var dnf5Spec = module.Spec{
	Older:  olderDNF,
	Name:   "ansible.builtin.dnf5",
	Doc:    "Installs, upgrades, removes and lists RPM packages, with dnf5.",
	Check:  true,
	Params: dnfParams[:len(dnfParams)-2], Result: &dnfResult,
	Rules:         argspec.Rules{MutuallyExclusive: [][]string{{"name", "list"}, {"best", "nobest"}}},
	TestedAgainst: "samples of its output only",
	Run:           func(h *module.Handle) *value.Dict { return managePackages(h, true) },
}

// dnfParams starts with the one parameter that only dnf5 has, and ends with the two that only dnf has.
var dnfParams = [...]argspec.Param{
	{Name: "auto_install_module_deps", Type: argspec.Bool, Default: true, Doc: "Has no effect: playc needs no Python library."},
	{Name: "name", Aliases: []string{"pkg"}, Type: argspec.List, Elements: argspec.Str, Default: []string{},
		Doc: "Packages, `@groups`, files that they provide, or `.rpm` files and URLs."},
	{Name: "state", Choices: []string{"absent", "installed", "latest", "present", "removed"}, Doc: "What they are to be. By default present."},
	{Name: "list", Doc: "List packages instead: installed, available, updates, repos, or those of a name."},
	{Name: "update_cache", Aliases: []string{"expire-cache"}, Type: argspec.Bool, Default: false, Doc: "Check the repositories' metadata first."},
	{Name: "cacheonly", Type: argspec.Bool, Default: false, Doc: "Use only what is cached."},
	{Name: "update_only", Type: argspec.Bool, Default: false, Doc: "Pass over packages that are not installed."},
	{Name: "security", Type: argspec.Bool, Default: false, Doc: "Take only security updates."},
	{Name: "bugfix", Type: argspec.Bool, Default: false, Doc: "Take only bug fixes."},
	{Name: "allow_downgrade", Type: argspec.Bool, Default: false, Doc: "Accept a lower version than the installed one."},
	{Name: "allowerasing", Type: argspec.Bool, Default: false, Doc: "Remove packages that are in the way."},
	{Name: "autoremove", Type: argspec.Bool, Default: false, Doc: "Remove what nothing needs any more."},
	{Name: "best", Type: argspec.Bool, Doc: "Fail rather than take a lower version."},
	{Name: "nobest", Type: argspec.Bool, Doc: "The opposite of `best`."},
	{Name: "skip_broken", Type: argspec.Bool, Default: false, Doc: "Pass over packages that cannot be had."},
	{Name: "install_weak_deps", Type: argspec.Bool, Default: true, Doc: "Install recommended packages too."},
	{Name: "exclude", Type: argspec.List, Elements: argspec.Str, Default: []string{}, Doc: "Packages to leave alone."},
	{Name: "disable_excludes", Doc: "Whose configured exclusions to lift: all, main or a repository."},
	{Name: "enablerepo", Type: argspec.List, Elements: argspec.Str, Default: []string{}, Doc: "Repositories to use as well."},
	{Name: "disablerepo", Type: argspec.List, Elements: argspec.Str, Default: []string{}, Doc: "Repositories not to use."},
	{Name: "enable_plugin", Type: argspec.List, Elements: argspec.Str, Default: []string{}, Doc: "Plugins to use as well."},
	{Name: "disable_plugin", Type: argspec.List, Elements: argspec.Str, Default: []string{}, Doc: "Plugins not to use."},
	{Name: "disable_gpg_check", Type: argspec.Bool, Default: false, Doc: "Accept unsigned packages."},
	{Name: "sslverify", Type: argspec.Bool, Default: true, Doc: "Check the repositories' certificates."},
	{Name: "validate_certs", Type: argspec.Bool, Default: true, Doc: "Check the certificate of a package's URL."},
	{Name: "download_only", Type: argspec.Bool, Default: false, Doc: "Fetch the packages, and install nothing."},
	{Name: "download_dir", Doc: "Where to put them."},
	{Name: "conf_file", Doc: "Another configuration file."},
	{Name: "installroot", Default: "/", Doc: "The root folder to install into."},
	{Name: "releasever", Doc: "Another release's repositories."},
	{Name: "lock_timeout", Type: argspec.Int, Default: 30, Doc: "Has no effect, as in the reference: dnf waits for its lock by itself."},
	{Name: "use_backend", Default: "auto", Choices: []string{"auto", "dnf", "yum", "yum4", "dnf4", "dnf5"}, Doc: "Which dnf to use."},
	{Name: "use", Choices: []string{"auto", "dnf", "yum", "yum4", "dnf4", "dnf5"}, Doc: "The same as `use_backend`."},
}

var dnfResult = ir.Record{Name: "dnf", Fields: []ir.Field{
	{Name: "results", Type: ir.List}, {Name: "failures", Type: ir.List}, {Name: "rc", Type: ir.Int},
}}

func usesDNF5(h *module.Handle) bool {
	backend := h.Str("use_backend")
	if h.Given("use") {
		backend = h.Str("use")
	}
	if backend == "auto" || backend == "yum" {
		if backend = platform.Root.PackageManager(platform.Root.Distribution().Family()); backend != "dnf" && backend != "dnf5" {
			h.Fail("Could not detect which major revision of dnf is in use: the host's package manager is " + backend +
				". Set use_backend to dnf4 or dnf5.")
		}
	}
	return backend == "dnf5"
}
