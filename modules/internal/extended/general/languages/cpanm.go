package languages

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type cpanmArgs struct {
	Name                   argspec.Opt[string] `aliases:"pkg" doc:"A module, an archive or the address of one."`
	Version                argspec.Opt[string] `doc:"The least version; with '@' before it, the exact one."`
	FromPath               string              `type:"path" doc:"A folder or an archive to install from."`
	Notest                 bool                `default:"false" doc:"Run no tests."`
	Locallib               argspec.Opt[string] `type:"path" doc:"Install under this folder."`
	Mirror                 argspec.Opt[string] `doc:"Another mirror of CPAN."`
	MirrorOnly             bool                `default:"false" doc:"Use that mirror's index too."`
	Installdeps            bool                `default:"false" doc:"Install only what it needs."`
	InstallRecommendations argspec.Opt[bool]   `doc:"Install what it recommends."`
	InstallSuggestions     argspec.Opt[bool]   `doc:"Install what it suggests."`
	Executable             string              `type:"path" doc:"The program."`
	Mode                   string              `default:"new" choices:"compatibility|new" doc:"With 'compatibility', nothing is done if Perl can load 'name'."`
	NameCheck              string              `doc:"Do nothing if Perl can load this module."`
}

var cpanmSpec = module.Spec{
	Name:  "community.general.cpanm",
	Doc:   "Installs Perl's modules with cpanminus.",
	Rules: argspec.Rules{RequiredOneOf: [][]string{{"name", "from_path"}}},
	Result: &ir.Record{Name: "cpanm", Fields: []ir.Field{
		{Name: "name", Type: ir.Any}, {Name: "version", Type: ir.Any}, {Name: "binary", Type: ir.Str}, {Name: "cpanm_version", Type: ir.Str},
		{Name: "rc", Type: ir.Int}, {Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str},
	}},
	TestedAgainst: "cpanm with a local mirror",
	Main:          module.Func[cpanmArgs](installPerl),
}

func installPerl(h *module.Handle, args *cpanmArgs) *value.Dict {
	result, target, loaded := module.Fields("name", args.Name, "version", args.Version), cmp.Or(args.FromPath, args.Name.V), args.NameCheck
	older := args.Mode == "compatibility"
	switch platform.Operands(h, target); {
	case older && loaded != "":
		failWithCopies(h, result, "Parameter name_check can only be used with mode=new")
	case older:
		h.Warn("'mode=compatibility' is deprecated, use 'mode=new' instead")
		loaded = args.Name.V
	case args.Name.V != "" && args.FromPath != "":
		failWithCopies(h, result, "Parameters 'name' and 'from_path' are mutually exclusive when 'mode=new'")
	}
	program := locate(h, cmp.Or(args.Executable, "cpanm"))
	module.Add(result, "binary", program)
	banner, _, _ := strings.Cut(h.MustRun(inEnglish(h, module.Reads, []string{program, "--version"})).Stdout, "\n")
	release := regexp.MustCompile(`version\s+([\d.]+)\s`).FindStringSubmatch(banner)
	if release == nil {
		failWithCopies(h, result, "Failed to determine version number. First line of output: "+banner)
	}
	if module.Add(result, "cpanm_version", release[1]); loaded != "" && perlLoads(h, args, loaded) {
		return module.Add(result, "changed", false)
	}
	if version := args.Version.V; !older && version != "" {
		switch isGit := strings.HasSuffix(target, ".git"); {
		case strings.HasSuffix(target, ".tar.gz"):
			failWithCopies(h, result, "parameter 'version' must not be used when installing from a file")
		case h.IsDir(target):
			failWithCopies(h, result, "parameter 'version' must not be used when installing from a directory")
		case isGit && version[0] == '~':
			failWithCopies(h, result, "operator '~' not allowed in version parameter when installing from git repository")
		case version[0] == '@' || version[0] == '~':
			target += version
		case isGit:
			target += "@" + version
		default:
			target += "~" + version
		}
	}
	with := func(what string, choice argspec.Opt[bool]) []string {
		return append(platform.Flag("--with-"+what, choice.V), platform.Flag("--without-"+what, !choice.Or(true))...)
	}
	out := h.MustRun(inEnglish(h, module.Changes, slices.Concat([]string{program}, platform.Flag("--notest", args.Notest), platform.Option("--local-lib", args.Locallib),
		platform.Option("--mirror", args.Mirror), platform.Flag("--mirror-only", args.MirrorOnly), platform.Flag("--installdeps", args.Installdeps),
		with("recommends", args.InstallRecommendations), with("suggests", args.InstallSuggestions), []string{target})))
	return module.Add(result, "changed", !strings.Contains(out.Stdout+out.Stderr, "is up to date"))
}

// perlLoads reports whether Perl has a module in at least the task's version. Anything but a name and a version stays out of Perl's code.
func perlLoads(h *module.Handle, args *cpanmArgs, name string) bool {
	wanted := strings.TrimSpace(name + " " + args.Version.V)
	if !regexp.MustCompile(`^\w+(::\w+)*( +v?[\d._]+)?$`).MatchString(wanted) {
		return false
	}
	env := platform.Flag("PERL5LIB="+args.Locallib.V+"/lib/perl5", args.Locallib.V != "")
	return h.Run(inEnglish(h, module.Consults, []string{h.Require("perl"), "-le", "use " + wanted + ";"}, env...)).Code == 0
}
