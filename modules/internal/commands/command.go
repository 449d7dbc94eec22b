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

var command = module.Spec{
	Name:     "ansible.builtin.command",
	Doc:      "Runs a program, with no shell. In check mode it only tests `creates` and `removes`.",
	FreeForm: true, Check: true,
	Params: commandParams[:], Rules: commandRules, Older: olderCommand, Result: &commandResult,
	Run: func(h *module.Handle) *value.Dict { return runCommand(h, h.Bool("_uses_shell")) },
}

var shell = module.Spec{
	Name:     "ansible.builtin.shell",
	Doc:      "Runs a script in /bin/sh or another shell. In check mode it only tests `creates` and `removes`.",
	FreeForm: true, Check: true,
	Params: commandParams[:len(commandParams)-1], Rules: commandRules, Older: olderCommand, Result: &commandResult,
	Run: func(h *module.Handle) *value.Dict {
		module.Add(h.Values(), "_uses_shell", true, "expand_argument_vars", true)
		return runCommand(h, true)
	},
}

var commandParams = [...]argspec.Param{
	{Name: "_raw_params", Doc: "The command, written as free-form text."},
	{Name: "_uses_shell", Type: argspec.Bool, Default: false, Doc: "Makes command behave as shell."},
	{Name: "cmd", Doc: "The command, as one line."},
	{Name: "argv", Type: argspec.List, Elements: argspec.Str, Doc: "The command, as a list of words."},
	{Name: "chdir", Type: argspec.Path, Doc: "The folder to run it in."},
	{Name: "executable", Doc: "The shell to use. command ignores it with a warning."},
	{Name: "creates", Type: argspec.Path, Doc: "Do nothing if a path matches this pattern."},
	{Name: "removes", Type: argspec.Path, Doc: "Do nothing unless a path matches this pattern."},
	{Name: "stdin", Doc: "Text for the standard input."},
	{Name: "stdin_add_newline", Type: argspec.Bool, Default: true, Doc: "End that text with a newline."},
	{Name: "strip_empty_ends", Type: argspec.Bool, Default: true, Doc: "Drop the line ends that close stdout and stderr."},
	// The last, because shell lacks it.
	{Name: "expand_argument_vars", Type: argspec.Bool, Default: true, Doc: "Expand ~ and $NAME in each word."},
}

var commandRules = argspec.Rules{
	RequiredOneOf:     [][]string{{"_raw_params", "cmd", "argv"}},
	MutuallyExclusive: [][]string{{"_raw_params", "cmd", "argv"}},
}

// olderCommand judges in the module itself what is now a rule, so its result has an rc.
var olderCommand = []module.Amendment{{Under: ir.FormerWords, Amend: func(spec *module.Spec) {
	run := spec.Run
	spec.Rules, spec.Run = argspec.Rules{}, func(h *module.Handle) *value.Dict {
		line, words := strings.TrimSpace(cmp.Or(h.Str("_raw_params"), h.Str("cmd"))) != "", len(h.Strs("argv")) > 0
		if line == words {
			refusal := map[bool]string{false: "no command given", true: "only command or argv can be given, not both"}[line]
			h.FailWith(module.Add(unstarted(value.None), "rc", 256), refusal)
		}
		return run(h)
	}
}}}

func unstarted(shown value.Value) *value.Dict {
	return module.Fields("changed", false, "stdout", "", "stderr", "", "rc", nil, "cmd", shown, "start", nil, "end", nil, "delta", nil, "msg", "")
}

var commandResult = ir.Record{Name: "command", Fields: []ir.Field{
	{Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str}, {Name: "rc", Type: ir.Type{Kinds: ir.KindInt | ir.KindNone}},
	{Name: "cmd"}, {Name: "start"}, {Name: "end"}, {Name: "delta"}, {Name: "msg", Type: ir.Str},
}}

func runCommand(h *module.Handle, inShell bool) *value.Dict {
	c, shown := commandOf(h, inShell)
	result := unstarted(shown)
	if c.Dir != "" {
		if _, err := h.Stat(c.Dir + "/."); err != nil {
			h.FailWith(result, "Unable to change directory before execution.")
		}
	}
	if path, state := needless(h, c.Dir, func(pattern string) bool { return len(h.Glob(pattern)) > 0 }); path != "" {
		verb := "Did"
		if h.Check {
			verb = "Would"
		}
		return module.Add(result, "rc", 0, "msg", verb+" not run command since '"+path+"' "+state, "stdout", "skipped, since "+path+" "+state)
	}
	if h.Check {
		guarded := h.Given("creates") || h.Given("removes")
		if module.Add(result, "changed", guarded, "rc", 0, "msg", "Command would have run if not in check mode"); !guarded {
			module.Add(result, "skipped", true)
		}
		return result
	}
	start := time.Now()
	out := h.Run(c)
	if h.Bool("strip_empty_ends") {
		out.Stdout, out.Stderr = strings.TrimRight(out.Stdout, "\r\n"), strings.TrimRight(out.Stderr, "\r\n")
	}
	addTimes(module.Add(result, "changed", true, "stdout", out.Stdout, "stderr", out.Stderr, "rc", out.Code), start)
	if out.Code != 0 {
		h.FailWith(result, "non-zero return code")
	}
	return result
}

// commandOf returns the command to run, and the form in which the result shows it.
func commandOf(h *module.Handle, inShell bool) (module.Command, value.Value) {
	c := module.Command{Dir: h.Str("chdir"), Stdin: h.Str("stdin")}
	if c.Stdin != "" && h.Bool("stdin_add_newline") {
		c.Stdin += "\n"
	}
	line, words := cmp.Or(h.Str("_raw_params"), h.Str("cmd")), h.Strs("argv")
	if inShell && line != "" {
		c.Args = []string{cmp.Or(h.Str("executable"), "/bin/sh"), "-c", line}
		return c, value.String(line)
	}
	if line != "" {
		var err error
		if words, err = shlex.Split(line); err != nil {
			h.Fail("Task failed: Module failed: " + err.Error())
		}
	}
	if len(words) == 0 {
		h.Fail("no command given", "rc", 257, "cmd", nil)
	}
	if inShell {
		c.Args = []string{cmp.Or(h.Str("executable"), "/bin/sh"), "-c", shlex.Join(words...)}
		return c, value.Strings(words)
	}
	if executable := h.Str("executable"); executable != "" {
		h.Warn("As of Ansible 2.4, the parameter 'executable' is no longer supported with the 'command' module. Not using '" + executable + "'.")
	}
	for _, word := range words {
		if h.Bool("expand_argument_vars") {
			word = h.Env.Expand(word)
		}
		c.Args = append(c.Args, word)
	}
	return c, value.Strings(words)
}

// needless returns the path that creates or removes names, and what holds of it, if that spares the command.
func needless(h *module.Handle, dir string, exists func(string) bool) (path, state string) {
	within := func(name string) string {
		if dir == "" || strings.HasPrefix(name, "/") {
			return name
		}
		return dir + "/" + name
	}
	if path := h.Str("creates"); path != "" && exists(within(path)) {
		return path, "exists"
	}
	if path := h.Str("removes"); path != "" && !exists(within(path)) {
		return path, "does not exist"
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
