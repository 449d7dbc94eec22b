package languages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type gemArgs struct {
	Name                string `is:"required" doc:"The gem."`
	Version             string `doc:"Its version."`
	State               string `default:"present" choices:"present|absent|latest" doc:"What it is to be."`
	GemSource           string `type:"path" doc:"A .gem file to install it from."`
	Repository          string `aliases:"source" doc:"Another server to install it from."`
	Executable          string `type:"path" doc:"The command that runs gem."`
	IncludeDependencies bool   `default:"true" doc:"Install what it needs too."`
	UserInstall         bool   `default:"true" doc:"Install in the user's home."`
	InstallDir          string `type:"path" doc:"Install in this folder. It needs 'user_install' off."`
	Bindir              string `type:"path" doc:"Where its programs go."`
	Norc                bool   `default:"true" doc:"Read no .gemrc."`
	PreRelease          bool   `default:"false" doc:"Accept a pre-release."`
	IncludeDoc          bool   `default:"false" doc:"Make its documentation."`
	EnvShebang          bool   `default:"false" doc:"Have its programs find Ruby through env."`
	BuildFlags          string `doc:"An argument for building its extensions."`
	Force               bool   `default:"false" doc:"Pass over the checks of dependencies."`
}

var gemSpec = module.Spec{
	Name:  "community.general.gem",
	Doc:   "Installs, updates and removes Ruby's gems.",
	Check: true,
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"gem_source", "repository"}, {"gem_source", "version"}}},
	Result: &ir.Record{Name: "gem", Fields: []ir.Field{
		{Name: "name", Type: ir.Str}, {Name: "state", Type: ir.Str}, {Name: "version", Type: ir.Str},
		{Name: "rc", Type: ir.Int}, {Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str},
	}},
	TestedAgainst: "RubyGems with local files and a local server",
	Main:          module.Func[gemArgs](manageGem),
}

type gem struct {
	*module.Handle
	*gemArgs
	program []string
}

func (g *gem) command(effect module.Effect, verb string, words ...[]string) module.Command {
	c := module.Command{Args: g.Expanded(slices.Concat(g.program, []string{verb}, platform.Flag("--norc", g.Norc), slices.Concat(words...))...), Effect: effect}
	if g.InstallDir != "" && verb != "install" {
		c.Env = []string{"GEM_HOME=" + g.InstallDir}
	}
	return c
}

// versions lists those of the gem, the newest first.
func (g *gem) versions(effect module.Effect, where ...string) (found []string) {
	list := g.command(effect, "list", where, []string{"^" + g.Name + "$"})
	out := g.Run(list)
	if out.Code != 0 { // asking for the release only now saves starting Ruby
		release := make([]int, 3)
		if _, err := fmt.Sscanf(g.Query(append(g.program, "--version")...).Stdout, "%d.%d.%d", &release[0], &release[1], &release[2]); err == nil && slices.Compare(release, []int{2, 5, 2}) < 0 {
			g.Refuse("a RubyGems before 2.5.2")
		}
		out = g.MustRun(list)
	}
	for line := range strings.Lines(out.Stdout) {
		name, listed, ok := strings.Cut(strings.TrimSpace(line), " (")
		if !ok || strings.Contains(name, " ") {
			continue
		}
		for entry := range strings.SplitSeq(strings.TrimSuffix(listed, ")"), ", ") {
			version, _, _ := strings.Cut(strings.TrimPrefix(entry, "default: "), " ") // platforms follow
			found = append(found, version)
		}
	}
	return found
}

func (g *gem) isInstalled() bool {
	return slices.ContainsFunc(g.versions(module.Reads), func(version string) bool { return g.Version == "" || version == g.Version })
}

func manageGem(h *module.Handle, args *gemArgs) *value.Dict {
	latest := args.State == "latest"
	switch platform.Operands(h, args.Name, args.GemSource); {
	case latest && args.Version != "":
		h.Fail("Cannot specify version when state=latest")
	case latest && args.GemSource != "":
		h.Fail("Cannot maintain state=latest when installing from local source")
	case args.UserInstall && args.InstallDir != "":
		h.Fail("install_dir requires user_install=false")
	}
	g := &gem{h, args, commandOr(h, args.Executable, "gem")}
	if latest {
		args.Version = cmp.Or(g.versions(module.Consults, append([]string{"--remote"}, option("--source", args.Repository)...)...)...)
	}
	changed := g.isInstalled() == (args.State == "absent")
	places := slices.Concat(option("--install-dir", args.InstallDir), option("--bindir", args.Bindir))
	version, force := option("--version", args.Version), platform.Flag("--force", args.Force)
	switch {
	case !changed || h.Check:
	case args.State == "absent":
		out := h.MustRun(g.command(module.Changes, "uninstall", places, version, platform.Flag("--all", version == nil), []string{"--executable"}, force, []string{args.Name}))
		if g.isInstalled() {
			h.Fail("Failed to uninstall gem '"+args.Name+"': it is still present after 'gem uninstall'. This usually happens with default or system gems "+
				"provided by the OS, which cannot be removed with the gem command.", "rc", out.Code, "stdout", out.Stdout, "stderr", out.Stderr)
		}
	default:
		h.MustRun(g.command(module.Changes, "install", version, option("--source", args.Repository), platform.Flag("--ignore-dependencies", !args.IncludeDependencies),
			platform.Flag("--user-install", args.UserInstall), platform.Flag("--no-user-install", !args.UserInstall), places,
			platform.Flag("--pre", args.PreRelease), platform.Flag("--no-document", !args.IncludeDoc), platform.Flag("--env-shebang", args.EnvShebang),
			[]string{cmp.Or(args.GemSource, args.Name)}, option("--", args.BuildFlags), force))
	}
	result := module.Fields("name", args.Name, "state", args.State, "changed", changed)
	if args.Version != "" {
		module.Add(result, "version", args.Version)
	}
	return result
}
