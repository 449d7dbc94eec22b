package languages

import (
	"encoding/json"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type yarnArgs struct {
	Name          string              `doc:"The package. Without it, those of the project at 'path'."`
	Version       string              `doc:"The version to add, if the package is missing."`
	State         string              `default:"present" choices:"present|absent|latest" doc:"What it is to be. 'latest' upgrades all that is outdated."`
	Path          argspec.Opt[string] `type:"path" doc:"The project's folder."`
	Global        bool                `default:"false" doc:"Install outside any project."`
	Executable    string              `type:"path" doc:"The command that runs yarn."`
	Registry      string              `doc:"Another registry."`
	Production    bool                `default:"false" doc:"Leave out what only development needs."`
	IgnoreScripts bool                `default:"false" doc:"Run none of the packages' scripts."`
}

var yarnSpec = module.Spec{
	Name:          "community.general.yarn",
	Doc:           "Installs, upgrades and removes Node.js packages with Yarn 1.",
	Check:         true,
	Result:        &ir.Record{Name: "yarn", Fields: []ir.Field{{Name: "out", Type: ir.Any}, {Name: "err", Type: ir.Any}}},
	TestedAgainst: "Yarn 1 with a local registry",
	Main:          module.Func[yarnArgs](manageYarn),
}

type yarn struct {
	*module.Handle
	*yarnArgs
	program []string
	folder  string
}

// yarnReport is a line of what yarn prints with --json.
type yarnReport struct {
	Type string
	Data json.RawMessage
}

func (y *yarn) command(effect module.Effect, words ...string) module.Command {
	global := y.Global && effect == module.Changes // what only looks has no global form
	c := module.Command{Effect: effect, Args: y.Expanded(slices.Concat(y.program, platform.Flag("global", global), words,
		platform.Flag("--production", y.Production), platform.Flag("--ignore-scripts", y.IgnoreScripts), option("--registry", y.Registry))...)}
	if global || y.folder == "" {
		return c
	}
	if c.Dir = y.folder; !y.Exists(c.Dir) {
		y.Must(y.MkdirAll(c.Dir, 0o777))
	}
	if !y.IsDir(c.Dir) {
		y.Failf("Path provided %s is not a directory", c.Dir)
	} else if !y.IsFile(c.Dir + "/package.json") {
		y.Fail("Package.json does not exist in provided path.")
	}
	return c
}

// ask decodes the report of one kind from a command, if the project has a lock file and there is such a report.
func (y *yarn) ask(kind string, into any, words ...string) {
	if !y.IsFile(y.folder + "/yarn.lock") {
		return
	}
	out := y.Run(y.command(module.Consults, append(words, "--json")...))
	for line := range strings.Lines(out.Stderr) {
		var report yarnReport
		if json.Unmarshal([]byte(line), &report) != nil {
			y.Fail("Unexpected stderr output from Yarn: "+out.Stderr, "stderr", out.Stderr)
		} else if report.Type == "error" {
			y.Fail(out.Stderr)
		}
	}
	for line := range strings.Lines(out.Stdout) {
		var report yarnReport
		if json.Unmarshal([]byte(line), &report) != nil || report.Type == kind && json.Unmarshal(report.Data, into) != nil {
			y.Failf("cannot read what yarn %s prints: %s", words[0], line)
		}
	}
}

func (y *yarn) isInstalled() bool {
	var listing struct{ Trees []struct{ Name string } }
	y.ask("tree", &listing, "list", "--depth=0")
	for _, tree := range listing.Trees {
		if tree.Name[:max(0, strings.LastIndex(tree.Name, "@"))] == y.Name {
			return true
		}
	}
	return false
}

// plan returns the commands that are due.
func (y *yarn) plan() (steps [][]string) {
	if y.Name == "" {
		return [][]string{{"install", "--non-interactive"}}
	}
	installed, target := y.isInstalled(), y.Name
	var outdated struct{ Body []json.RawMessage }
	if y.State == "latest" {
		target += "@latest"
		y.ask("table", &outdated, "outdated")
	} else if y.Version != "" {
		target += "@" + y.Version
	}
	if absent := y.State == "absent"; installed && absent {
		steps = append(steps, []string{"remove", y.Name})
	} else if !installed && !absent {
		steps = append(steps, []string{"add", target})
	}
	if len(outdated.Body) > 0 {
		steps = append(steps, []string{"upgrade", "--latest"})
	}
	return steps
}

func manageYarn(h *module.Handle, args *yarnArgs) *value.Dict {
	switch platform.Operands(h, args.Name); {
	case !args.Global && !args.Path.Given:
		h.Fail("Path must be specified when not using global arg")
	case args.Global && args.Path.V != "":
		h.Fail("Cannot specify path if doing global installation")
	case args.State == "absent" && args.Name == "":
		h.Fail("Package must be explicitly named when uninstalling.")
	}
	y := &yarn{h, args, commandOr(h, args.Executable, "yarn"), args.Path.V}
	if args.Global {
		y.folder = strings.TrimSpace(h.MustRun(module.Command{Args: append(y.program, "global", "dir"), Effect: module.Consults}).Stdout)
	}
	result := module.Fields("changed", false, "out", "", "err", "")
	for _, step := range y.plan() {
		if module.Add(result, "changed", true, "out", nil, "err", nil); !h.Check {
			out := h.MustRun(y.command(module.Changes, step...))
			module.Add(result, "out", out.Stdout, "err", out.Stderr)
		}
	}
	return result
}
