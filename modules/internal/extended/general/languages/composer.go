package languages

import (
	"slices"
	"strings"
	"unicode"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type composerArgs struct {
	Command               string `default:"install" doc:"The verb, such as 'update' or 'require'."`
	Arguments             string `default:"" doc:"The words after it."`
	WorkingDir            string `type:"path" doc:"The project's folder."`
	GlobalCommand         bool   `default:"false" doc:"Work on the user's own packages."`
	Executable            string `type:"path" aliases:"php_path" doc:"The PHP interpreter."`
	ComposerExecutable    string `type:"path" doc:"Composer itself."`
	PreferSource          bool   `default:"false" doc:"Install from version control where possible."`
	PreferDist            bool   `default:"false" doc:"Install from archives where possible."`
	NoDev                 bool   `default:"true" doc:"Leave out what only development needs."`
	NoScripts             bool   `default:"false" doc:"Run none of the project's scripts."`
	NoPlugins             bool   `default:"false" doc:"Load no plugins."`
	ApcuAutoloader        bool   `default:"false" is:"inert" doc:"Has no effect, as in the reference."`
	OptimizeAutoloader    bool   `default:"true" doc:"Make a map of the classes."`
	ClassmapAuthoritative bool   `default:"false" doc:"Load classes from that map only."`
	IgnorePlatformReqs    bool   `default:"false" doc:"Install even if PHP or its extensions do not fit."`
}

var composerSpec = module.Spec{
	Name:          "community.general.composer",
	Doc:           "Runs a command of Composer, PHP's package manager.",
	Check:         true,
	Rules:         argspec.Rules{RequiredIf: []argspec.Requirement{{Param: "global_command", Value: false, Needs: []string{"working_dir"}}}},
	Result:        &ir.Record{Name: "composer", Fields: []ir.Field{{Name: "stdout", Type: ir.Str}, {Name: "stdout_lines", Type: ir.Strs}}},
	TestedAgainst: "Composer 2 with local packages",
	Main:          module.Func[composerArgs](runComposer),
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func runComposer(h *module.Handle, args *composerArgs) *value.Dict {
	if strings.ContainsFunc(args.Command, unicode.IsSpace) {
		h.Fail("Use the 'arguments' param for passing arguments with the 'command'")
	}
	arguments, program := platform.Words(h, "arguments", args.Arguments), []string{args.Executable, args.ComposerExecutable}
	for i, usual := range [...]string{"php", "composer"} {
		if program[i] == "" {
			program[i] = h.Require(usual, "/usr/local/bin")
		}
	}
	place := []string{"--working-dir", args.WorkingDir}
	if args.GlobalCommand {
		program, place = append(program, "global"), nil
	}
	run := func(effect module.Effect, before, after []string) module.Output {
		return h.Run(module.Command{Args: h.Expanded(slices.Concat(program, before, place, after)...), Effect: effect})
	}
	help := run(module.Consults, []string{"help", args.Command}, []string{"--no-interaction", "--format=json"})
	if help.Code != 0 {
		h.Fail(oneLine(help.Stderr))
	}
	described, err := pyjson.Decode(help.Stdout)
	if err != nil {
		h.Failf("cannot read composer's help for %s: %v", args.Command, err)
	}
	takes, words, effect := membersOf(described, "definition", "options"), []string{args.Command}, module.Changes
	for _, flag := range []struct {
		name string
		on   bool
	}{
		{"no-ansi", true}, {"no-interaction", true}, {"no-progress", true}, {"prefer-source", args.PreferSource}, {"prefer-dist", args.PreferDist},
		{"no-dev", args.NoDev}, {"no-scripts", args.NoScripts}, {"no-plugins", args.NoPlugins}, {"optimize-autoloader", args.OptimizeAutoloader},
		{"classmap-authoritative", args.ClassmapAuthoritative}, {"ignore-platform-reqs", args.IgnorePlatformReqs}, {"dry-run", h.Check},
	} {
		words = append(words, platform.Flag("--"+flag.name, flag.on && takes.Has(flag.name))...)
	}
	if h.Check && !takes.Has("dry-run") {
		return module.Fields("changed", false, "skipped", true, "msg", "command '"+args.Command+"' does not support check mode, skipping")
	} else if h.Check {
		effect = module.Consults
	}
	out := run(effect, words, arguments)
	if out.Code != 0 {
		h.Fail(oneLine(out.Stderr), "stdout", out.Stderr)
	}
	said := oneLine(out.Stdout + out.Stderr)
	return module.Fields("changed", !platform.ContainsAny(said, "Nothing to install or update", "Nothing to install, update or remove"), "msg", said, "stdout", out.Stdout+out.Stderr)
}
