package rpm

import (
	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// commonArgs are those of both dnf and dnf5.
type commonArgs struct {
	Name            []string            `aliases:"pkg" default:"[]" doc:"Packages, '@groups', files that they provide, or '.rpm' files and URLs."`
	State           string              `choices:"absent|installed|latest|present|removed" doc:"What they are to be. By default present."`
	List            string              `doc:"List packages instead: installed, available, updates, repos, or those of a name."`
	UpdateCache     bool                `aliases:"expire-cache" default:"false" doc:"Check the repositories' metadata first."`
	Cacheonly       bool                `default:"false" doc:"Use only what is cached."`
	UpdateOnly      bool                `default:"false" doc:"Pass over packages that are not installed."`
	Security        bool                `default:"false" doc:"Take only security updates."`
	Bugfix          bool                `default:"false" doc:"Take only bug fixes."`
	AllowDowngrade  bool                `default:"false" doc:"Accept a lower version than the installed one."`
	Allowerasing    bool                `default:"false" doc:"Remove packages that are in the way."`
	Autoremove      bool                `default:"false" doc:"Remove what nothing needs any more."`
	Best            argspec.Opt[bool]   `doc:"Fail rather than take a lower version."`
	Nobest          argspec.Opt[bool]   `doc:"The opposite of 'best'."`
	SkipBroken      bool                `default:"false" doc:"Pass over packages that cannot be had."`
	InstallWeakDeps bool                `default:"true" doc:"Install recommended packages too."`
	Exclude         []string            `default:"[]" doc:"Packages to leave alone."`
	DisableExcludes argspec.Opt[string] `doc:"Whose configured exclusions to lift: all, main or a repository."`
	Enablerepo      []string            `default:"[]" doc:"Repositories to use as well."`
	Disablerepo     []string            `default:"[]" doc:"Repositories not to use."`
	EnablePlugin    []string            `default:"[]" doc:"Plugins to use as well."`
	DisablePlugin   []string            `default:"[]" doc:"Plugins not to use."`
	DisableGPGCheck bool                `default:"false" doc:"Accept unsigned packages."`
	Sslverify       bool                `default:"true" doc:"Check the repositories' certificates."`
	ValidateCerts   bool                `default:"true" doc:"Check the certificate of a package's URL."`
	DownloadOnly    bool                `default:"false" doc:"Fetch the packages, and install nothing."`
	DownloadDir     argspec.Opt[string] `doc:"Where to put them."`
	ConfFile        argspec.Opt[string] `doc:"Another configuration file."`
	Installroot     string              `default:"/" doc:"The root folder to install into."`
	Releasever      argspec.Opt[string] `doc:"Another release's repositories."`
	LockTimeout     int                 `default:"30" is:"inert" doc:"Has no effect, as in the reference: dnf waits for its lock by itself."`
}

type dnfArgs struct {
	commonArgs
	UseBackend string              `default:"auto" choices:"auto|dnf|yum|yum4|dnf4|dnf5" doc:"Which dnf to use."`
	Use        argspec.Opt[string] `choices:"auto|dnf|yum|yum4|dnf4|dnf5" doc:"The same as 'use_backend'."`
}

var dnfSpec = module.Spec{
	Name:          "ansible.builtin.dnf",
	Aliases:       []string{"yum"},
	Doc:           "Installs, upgrades, removes and lists RPM packages, with dnf or dnf5.",
	Check:         true,
	Result:        &dnfResult,
	Rules:         argspec.Rules{MutuallyExclusive: [][]string{{"name", "list"}, {"best", "nobest"}, {"use", "use_backend"}}},
	Older:         olderDNF,
	TestedAgainst: "dnf 4 and rpm with a local repository",
	Main: module.Func[dnfArgs](func(h *module.Handle, args *dnfArgs) *value.Dict {
		return managePackages(h, &args.commonArgs, usesDNF5(h, args))
	}),
}

type olderArgs struct {
	InstallRepoquery bool `is:"inert" doc:"It has no effect."`
}

var olderDNF = []module.Amendment{{Under: ir.YumOptions, Adds: module.Takes[olderArgs]{}}}

type dnf5Args struct {
	AutoInstallModuleDeps bool `default:"true" is:"inert" doc:"Has no effect: playc needs no Python library."`
	commonArgs
}

var dnf5Spec = module.Spec{
	Older:         olderDNF,
	Name:          "ansible.builtin.dnf5",
	Doc:           "Installs, upgrades, removes and lists RPM packages, with dnf5.",
	Check:         true,
	Result:        &dnfResult,
	Rules:         argspec.Rules{MutuallyExclusive: [][]string{{"name", "list"}, {"best", "nobest"}}},
	TestedAgainst: "samples of its output only",
	Main:          module.Func[dnf5Args](func(h *module.Handle, args *dnf5Args) *value.Dict { return managePackages(h, &args.commonArgs, true) }),
}

var dnfResult = ir.Record{Name: "dnf", Fields: []ir.Field{
	{Name: "results", Type: ir.List}, {Name: "failures", Type: ir.List}, {Name: "rc", Type: ir.Int},
}}

func usesDNF5(h *module.Handle, args *dnfArgs) bool {
	backend := args.Use.Or(args.UseBackend)
	if backend == "auto" || backend == "yum" {
		if backend = platform.Root.PackageManager(platform.Root.Distribution().Family()); backend != "dnf" && backend != "dnf5" {
			h.Fail("Could not detect which major revision of dnf is in use: the host's package manager is " + backend +
				". Set use_backend to dnf4 or dnf5.")
		}
	}
	return backend == "dnf5"
}
