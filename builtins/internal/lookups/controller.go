package lookups

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"playc/builtins/gate"
	"playc/builtins/internal/define"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyre"
	"playc/ir/value/pystr"
	"playc/vm"
)

func environment(env vm.Env, term string, o define.Options) ([]value.Value, error) {
	words := pystr.Fields(term, 1)
	if len(words) == 0 {
		return nil, errors.New("the name of the environment variable is empty")
	}
	if text, set := define.Getenv(env)(words[0]); set {
		return single(text), nil
	}
	if undefined, ok := o.Value("default").(*value.Undefined); ok && !undefined.Broken {
		return []value.Value{value.NewUndefined("The environment variable '%s' is not set: %v", words[0], undefined.Err)}, nil
	}
	return []value.Value{o.Value("default")}, nil
}

func variable(env vm.Env, name string, o define.Options) ([]value.Value, error) {
	switch v, defined := env.Variables().Lookup(name); {
	case defined:
		return []value.Value{env.Open(v, 0)}, nil
	case o.IsSet("default"):
		return []value.Value{o.Value("default")}, nil
	}
	return []value.Value{value.Defer(&value.UndefinedError{
		Reason: fmt.Sprintf("No variable named '%s' was found.", name), Before: "No variable found with this name: " + name,
	})}, nil
}

func variableNames(env vm.Env, pattern string, _ define.Options) (names []value.Value, err error) {
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return nil, fmt.Errorf("Unable to use %q as a search parameter: %w", pattern, err)
	}
	for _, name := range env.Variables().Names() {
		if m, err := re.Search(name); err != nil {
			return nil, err
		} else if m != nil {
			names = append(names, value.String(name))
		}
	}
	return names, nil
}

// hostNames gives nothing for a pattern that is not one, as the reference does.
func hostNames(env vm.Env, terms define.Rest) ([]string, error) {
	flat, err := flattened(terms)
	if err != nil {
		return nil, err
	}
	patterns, err := define.Strings(flat)
	if err != nil || len(patterns) == 0 {
		return nil, err
	}
	for i, pattern := range patterns {
		if len(patterns) > 1 && !strings.ContainsAny(pattern, ",[") {
			patterns[i] = strings.ReplaceAll(pattern, ":", ",")
		}
	}
	names, _ := env.Controller().MatchHosts(strings.Join(patterns, ","))
	return names, nil
}

func setting(env vm.Env, name string, o define.Options) ([]value.Value, error) {
	onMissing := o.Text("on_missing")
	if onMissing != "error" && onMissing != "warn" && onMissing != "skip" {
		return nil, fmt.Errorf("on_missing is '%s', and its valid values are error, warn and skip", onMissing)
	} else if o.IsSet("plugin_type") != o.IsSet("plugin_name") {
		return nil, errors.New("Both plugin_type and plugin_name are required, cannot use one without the other.")
	}
	v, origin, known := settingOf(env, name, o)
	switch {
	case known && o.Bool("show_origin"):
		return []value.Value{value.NewList(v, value.String(origin))}, nil
	case known:
		return []value.Value{v}, nil
	case onMissing == "error":
		return nil, diag.Formerly(fmt.Errorf("No config definition exists for '%s'.", name), "Unable to find setting %s", name)
	case onMissing == "warn":
		define.Warn(env, diag.Warning, "Skipping %s: there is no such setting.", name)
	}
	return nil, nil
}

func settingOf(env vm.Env, name string, o define.Options) (value.Value, string, bool) {
	if o.IsSet("plugin_name") {
		plugin := o.Text("plugin_name")
		name = plugin[strings.LastIndexByte(plugin, '.')+1:] + "." + name
	}
	v, origin, known := env.Controller().Setting(name)
	if s, ok := v.(value.Str); ok {
		v = value.String(s.Text) // what a lookup gives is data
	}
	return v, origin, known
}

// orphanWait is how long a command's background children may keep its output open.
const orphanWait = time.Minute

// runCommand leaves the command out of its errors, since it may hold a secret.
func runCommand(env vm.Env, command string) (string, error) {
	// It keeps the terminal, to ask for a passphrase, but the first Ctrl-C there lets it finish.
	shell := gate.Command(env.Controller().Context(), "/bin/sh", "-c", "trap '' INT; "+command)
	shell.Dir, shell.Stderr = baseFolder(env), os.Stderr
	shell.Env = append(define.Environ(env), "PWD="+shell.Dir)
	shell.WaitDelay = orphanWait
	output, err := shell.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("the command returned %d", exit.ExitCode())
	}
	return string(output), err
}

func pipe(env vm.Env, command string, _ define.Options) ([]value.Value, error) {
	output, err := runCommand(env, command)
	return single(strings.TrimRightFunc(output, pystr.IsSpace)), err
}

func commandLines(env vm.Env, command string, _ define.Options) ([]value.Value, error) {
	output, err := runCommand(env, command)
	return byteLines(output), err
}

func withNewlines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}

// byteLines is bytes.splitlines, which knows fewer line ends than that of str.
func byteLines(text string) (lines []value.Value) {
	for line := range strings.Lines(withNewlines(text)) {
		lines = append(lines, value.String(strings.TrimSuffix(line, "\n")))
	}
	return lines
}
