package remote

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"playc/builtins/action"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/agent/launch"
	"playc/modules/argspec"
	"playc/modules/module"
)

var commandResult = ir.Record{Name: "raw", Fields: []ir.Field{
	{Name: "rc", Type: ir.Int}, {Name: "stdout", Type: ir.Str}, {Name: "stdout_lines"}, {Name: "stderr", Type: ir.Str}, {Name: "stderr_lines"},
}}

type rawArgs struct {
	RawParams  argspec.Opt[string] `name:"_raw_params"`
	Executable string              `doc:"Another shell to run the command with."`
}

var rawSpec = module.Spec{
	Name:     "ansible.builtin.raw",
	Doc:      "Hands a command line to the host's login shell. It needs no agent.",
	FreeForm: true,
	Main:     module.Takes[rawArgs]{},
	Result:   &commandResult,
}

type scriptArgs struct {
	RawParams  string `name:"_raw_params"`
	Cmd        string `doc:"The script on the controller, followed by its arguments."`
	Creates    string `doc:"Skip the task if this path exists."`
	Removes    string `doc:"Skip the task unless this path exists."`
	Chdir      string `doc:"The folder to run in."`
	Executable string `doc:"The program to run the script with."`
	Decrypt    bool   `default:"true" doc:"Decrypt a script that is a vault."`
}

var scriptSpec = module.Spec{
	Name:     "ansible.builtin.script",
	Doc:      "Copies a script to the host and runs it there. It needs no agent.",
	FreeForm: true,
	Check:    true,
	Main:     module.Takes[scriptArgs]{},
	Rules: argspec.Rules{
		RequiredOneOf:     [][]string{{"_raw_params", "cmd"}},
		MutuallyExclusive: [][]string{{"_raw_params", "cmd"}},
	},
	Result: &commandResult,
}

// runRaw checks no arguments: the reference passes over those that it does not know.
func runRaw(t action.Task) (*value.Dict, error) {
	if sets(t, "environment") {
		t.Env().Controller().Warn(diag.Warnf(t.Info().Pos, "raw module does not support the environment keyword"))
	}
	if t.Check() {
		return module.Fields("skipped", true), nil
	}
	args := argspec.Loose[rawArgs](t.Args())
	if !args.RawParams.Given {
		return nil, errors.New("raw needs a command")
	}
	command := args.RawParams.V
	if value.Truth(t.Args().At("executable")) { // older playbooks say false for none
		command = args.Executable + " -c " + shlex.Quote(command)
	}
	return report(t.Shell(action.ShellCall{Command: command, Terminal: true}))
}

func report(out action.ShellResult, err error) (*value.Dict, error) {
	if err != nil {
		return nil, err
	}
	stdout, stderr := string(out.Stdout), string(out.Stderr)
	result := module.Fields("rc", out.Code, "stdout", stdout, "stdout_lines", value.SplitLines(stdout, false),
		"stderr", stderr, "stderr_lines", value.SplitLines(stderr, false), "changed", true)
	if out.Code != 0 {
		module.Add(result, "failed", true, "msg", "non-zero return code")
	}
	return result, nil
}

func runScript(t action.Task) (*value.Dict, error) {
	args, err := module.Validate[scriptArgs](&scriptSpec, t.Args())
	if err != nil {
		return nil, err
	}
	if reason, err := whySkipped(t, args.Creates, args.Removes); reason != "" || err != nil {
		return skip(reason), err
	}
	chdir := args.Chdir
	if chdir != "" && !path.IsAbs(chdir) {
		return nil, fmt.Errorf("chdir %s must be an absolute path for a Unix-aware remote node", chdir)
	}
	line := strings.TrimSpace(args.RawParams + args.Cmd)
	words, err := shlex.Split(line)
	if err != nil || len(words) == 0 {
		return nil, errors.Join(fmt.Errorf("%q does not name a script", line), err)
	}
	source, tried := t.Env().Controller().FindFile("files", words[0])
	if source == "" {
		return nil, action.NotFound(words[0], tried)
	}
	read := os.ReadFile
	if args.Decrypt {
		read = t.Env().Controller().ReadFile
	}
	content, err := read(source)
	switch {
	case err != nil:
		return nil, err
	case t.Check() && args.Creates+args.Removes != "":
		return module.Fields("changed", true), nil
	case t.Check():
		return skip("Check mode is not supported for this task."), nil
	}

	name := filepath.Base(source)
	folder, err := upload(t, name, content)
	if err != nil {
		return nil, err
	}
	command := args.Executable + " " + shlex.Quote(path.Join(folder, name)) + afterFirstWord(line)
	if chdir != "" {
		command = "cd " + shlex.Quote(chdir) + " && " + command
	}
	cleanUp := "trap " + shlex.Quote("rm -rf "+shlex.Quote(folder)) + " EXIT; trap 'exit 1' HUP TERM; "
	return report(t.Shell(action.ShellCall{Command: cleanUp + command, Terminal: true, WithEnv: true, Portable: true}))
}

// afterFirstWord returns the arguments as the author wrote them, for the host's shell to split.
func afterFirstWord(line string) string {
	for i, c := range line {
		if c == ' ' || c == '\t' || c == '\n' {
			if _, err := shlex.Split(line[:i]); err == nil {
				return line[i:]
			}
		}
	}
	return ""
}

func whySkipped(t action.Task, creates, removes string) (string, error) {
	exists := func(name string) (bool, error) {
		out, err := t.Shell(action.ShellCall{Command: "test -e " + shellPath(name), Portable: true})
		return out.Code == 0, err
	}
	if creates != "" {
		if found, err := exists(creates); found || err != nil {
			return creates + " exists, matching creates option", err
		}
	}
	if removes != "" {
		if found, err := exists(removes); !found || err != nil {
			return removes + " does not exist, matching removes option", err
		}
	}
	return "", nil
}

// shellPath quotes a path, but lets the shell expand the home folder that it starts with.
func shellPath(name string) string {
	for _, home := range []string{"~/", "$HOME/", "${HOME}/"} {
		if rest, ok := strings.CutPrefix(name, home); ok {
			return "~/" + shlex.Quote(rest)
		}
	}
	return shlex.Quote(name)
}

// upload writes a script as the task's user, into a new folder that only that user can enter, and returns the folder.
func upload(t action.Task, name string, content []byte) (string, error) {
	marker := launch.NewMarker()
	own, file := "playc-"+string(marker), shlex.Quote("./"+name)
	var tries []string
	for _, base := range []string{shellPath(shellOption(t, "remote_tmp")), "/var/tmp", "/tmp"} {
		tries = append(tries, fmt.Sprintf("{ mkdir -p %[1]s && mkdir %[1]s/%[2]s && cd %[1]s/%[2]s; } 2>/dev/null", base, own))
	}
	// The length marks the end, since input that passes through a terminal has none. Not every head counts bytes.
	command := fmt.Sprintf("umask 077; %[1]s || exit; { head -c %[2]d || dd bs=1 count=%[2]d; } >%[3]s && "+
		"test `wc -c <%[3]s` -eq %[2]d && chmod 700 %[3]s && %[4]s && pwd || { rm -rf ../%[5]s; exit 1; }",
		strings.Join(tries, " || "), len(content), file, marker.Echo("in"), own)
	out, err := t.Shell(action.ShellCall{Command: command, Stdin: bytes.NewReader(content), Portable: true})
	if err != nil {
		return "", err
	}
	_, folder, _ := strings.Cut(strings.ReplaceAll(string(out.Stdout), "\r", ""), marker.Line("in"))
	if folder = strings.TrimSpace(folder); out.Code != 0 || path.Base(folder) != own {
		return "", fmt.Errorf("could not copy %s to a temporary folder on the host; set ansible_remote_tmp to one that can be written: %s", name, out.Stderr)
	}
	return folder, nil
}

// skip is the result of a skip that the reference raises as an exception, and so gives no `failed` key.
func skip(msg string) *value.Dict {
	return module.Fields("changed", false, "skipped", true, "msg", msg, "_ansible_raised", true)
}
