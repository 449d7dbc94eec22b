package commands

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/argspec"
	"playc/modules/module"
)

type commandArgs struct {
	shellArgs
	ExpandArgumentVars bool `default:"true" doc:"Expand ~ and $NAME in each word."`
}

var command = module.Spec{
	Name:     "ansible.builtin.command",
	Doc:      "Runs a program, with no shell. In check mode it only tests `creates` and `removes`.",
	FreeForm: true, Check: true,
	Rules: commandRules, Result: &commandResult,
	Main: module.Func[commandArgs](runCommand),
	Older: []module.Amendment{{Under: ir.FormerWords, Amend: func(spec *module.Spec) {
		spec.Rules, spec.Main = argspec.Rules{}, module.Func[commandArgs](func(h *module.Handle, args *commandArgs) *value.Dict {
			args.requireOne(h)
			return runCommand(h, args)
		})
	}}},
}

type shellArgs struct {
	RawParams       string              `name:"_raw_params" doc:"The command, written as free-form text."`
	UsesShell       bool                `name:"_uses_shell" default:"false" doc:"Makes command behave as shell."`
	Cmd             string              `doc:"The command, as one line."`
	Argv            []string            `doc:"The command, as a list of words."`
	Chdir           string              `type:"path" doc:"The folder to run it in."`
	Executable      string              `doc:"The shell to use. command ignores it with a warning."`
	Creates         argspec.Opt[string] `type:"path" doc:"Do nothing if a path matches this pattern."`
	Removes         argspec.Opt[string] `type:"path" doc:"Do nothing unless a path matches this pattern."`
	Stdin           string              `doc:"Text for the standard input."`
	StdinAddNewline bool                `default:"true" doc:"End that text with a newline."`
	StripEmptyEnds  bool                `default:"true" doc:"Drop the line ends that close stdout and stderr."`
}

var shell = module.Spec{
	Name:     "ansible.builtin.shell",
	Doc:      "Runs a script in /bin/sh or another shell. In check mode it only tests `creates` and `removes`.",
	FreeForm: true, Check: true,
	Rules: commandRules, Result: &commandResult,
	Main: module.Func[shellArgs](runShell),
	Older: []module.Amendment{{Under: ir.FormerWords, Amend: func(spec *module.Spec) {
		spec.Rules, spec.Main = argspec.Rules{}, module.Func[shellArgs](func(h *module.Handle, args *shellArgs) *value.Dict {
			args.requireOne(h)
			return runShell(h, args)
		})
	}}},
}

var commandRules = argspec.Rules{
	RequiredOneOf:     [][]string{{"_raw_params", "cmd", "argv"}},
	MutuallyExclusive: [][]string{{"_raw_params", "cmd", "argv"}},
}

// requireOne is how older releases judged what is now a rule: in the module itself, so that the result has an rc.
func (a *shellArgs) requireOne(h *module.Handle) {
	if line, words := strings.TrimSpace(cmp.Or(a.RawParams, a.Cmd)) != "", len(a.Argv) > 0; line == words {
		refusal := map[bool]string{false: "no command given", true: "only command or argv can be given, not both"}[line]
		h.FailWith(module.Add(unstarted(value.None), "rc", 256), refusal)
	}
}

func unstarted(shown value.Value) *value.Dict {
	return module.Fields("changed", false, "stdout", "", "stderr", "", "rc", nil, "cmd", shown, "start", nil, "end", nil, "delta", nil, "msg", "")
}

var commandResult = ir.Record{Name: "command", Fields: []ir.Field{
	{Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str}, {Name: "rc", Type: ir.Type{Kinds: ir.KindInt | ir.KindNone}},
	{Name: "cmd"}, {Name: "start"}, {Name: "end"}, {Name: "delta"}, {Name: "msg", Type: ir.Str},
}}

func runShell(h *module.Handle, args *shellArgs) *value.Dict {
	module.Add(h.Values(), "_uses_shell", true, "expand_argument_vars", true)
	args.UsesShell = true
	return runCommand(h, &commandArgs{shellArgs: *args})
}

func runCommand(h *module.Handle, args *commandArgs) *value.Dict {
	c, shown := commandOf(h, args)
	result := unstarted(shown)
	if c.Dir != "" {
		if _, err := h.Stat(c.Dir + "/."); err != nil {
			h.FailWith(result, "Unable to change directory before execution.")
		}
	}
	if path, state := needless(args.Creates.V, args.Removes.V, c.Dir, func(pattern string) bool { return len(h.Glob(pattern)) > 0 }); path != "" {
		verb := "Did"
		if h.Check {
			verb = "Would"
		}
		return module.Add(result, "rc", 0, "msg", verb+" not run command since '"+path+"' "+state, "stdout", "skipped, since "+path+" "+state)
	}
	if h.Check {
		guarded := args.Creates.Given || args.Removes.Given
		if module.Add(result, "changed", guarded, "rc", 0, "msg", "Command would have run if not in check mode"); !guarded {
			module.Add(result, "skipped", true)
		}
		return result
	}
	if len(c.Args) == 0 {
		h.Fail("no command given", "rc", 257, "cmd", nil)
	}
	start := time.Now()
	out := h.Run(c)
	if args.StripEmptyEnds {
		out.Stdout, out.Stderr = strings.TrimRight(out.Stdout, "\r\n"), strings.TrimRight(out.Stderr, "\r\n")
	}
	addTimes(module.Add(result, "changed", true, "stdout", out.Stdout, "stderr", out.Stderr, "rc", out.Code), start)
	if out.Code != 0 {
		h.FailWith(result, "non-zero return code")
	}
	return result
}

// commandOf returns the command to run, and the form in which the result shows it.
func commandOf(h *module.Handle, args *commandArgs) (module.Command, value.Value) {
	c := module.Command{Dir: args.Chdir, Stdin: args.Stdin}
	if c.Stdin != "" && args.StdinAddNewline {
		c.Stdin += "\n"
	}
	line, words := cmp.Or(args.RawParams, args.Cmd), args.Argv
	if args.UsesShell && line != "" {
		c.Args = []string{cmp.Or(args.Executable, "/bin/sh"), "-c", line}
		return c, value.String(line)
	}
	if line != "" {
		var err error
		if words, err = shlex.Split(line); err != nil {
			h.Fail("Task failed: Module failed: " + err.Error())
		}
	}
	if args.UsesShell && len(words) > 0 {
		c.Args = []string{cmp.Or(args.Executable, "/bin/sh"), "-c", shlex.Join(words...)}
		return c, value.Strings(words)
	}
	if executable := args.Executable; executable != "" {
		h.Warn("As of Ansible 2.4, the parameter 'executable' is no longer supported with the 'command' module. Not using '" + executable + "'.")
	}
	for _, word := range words {
		if args.ExpandArgumentVars {
			word = h.Env.Expand(word)
		}
		c.Args = append(c.Args, word)
	}
	return c, value.Strings(words)
}

// needless returns the path that creates or removes names, and what holds of it, if that spares the command.
func needless(creates, removes, dir string, exists func(string) bool) (path, state string) {
	within := func(name string) string {
		if dir == "" || strings.HasPrefix(name, "/") {
			return name
		}
		return dir + "/" + name
	}
	if creates != "" && exists(within(creates)) {
		return creates, "exists"
	}
	if removes != "" && !exists(within(removes)) {
		return removes, "does not exist"
	}
	return "", ""
}

func addTimes(result *value.Dict, start time.Time) {
	const layout = "2006-01-02 15:04:05.000000"
	end := time.Now()
	took := end.Sub(start)
	module.Add(result, "start", start.Format(layout), "end", end.Format(layout),
		"delta", fmt.Sprintf("%d:%s", int(took.Hours()), time.Time{}.Add(took).Format("04:05.000000")))
}
