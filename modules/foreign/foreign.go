// Package foreign runs, on the target, a module that is not native: one in
// Python through a fork server, or one in any other language as a program.
//
// Source 0 of a request is the module. For Python, source 1 is a tar archive of
// the module_utils that it needs. Both are kept under their checksums, so they
// travel to a host once.
package foreign

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/argspec"
	"playc/modules/module"
)

// How a module takes its arguments.
const (
	Python = "python" // through AnsibleModule
	InFile = "file"   // from the file that its first argument names
	Pasted = "pasted" // in the place of ArgumentsMarker in its source
)

// ArgumentsMarker is what a Pasted module has where its arguments go.
const ArgumentsMarker = "<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"

// Spec is the request that the controller makes. No playbook can name it.
var Spec = module.Spec{
	Name: "playc.foreign", Check: true, Diff: true, Run: run,
	Params: []argspec.Param{
		{Name: "style", Required: true, Choices: []string{Python, InFile, Pasted}},
		{Name: "name", Required: true, Doc: "The file's name or, for Python, the name to import it under."},
		{Name: "arguments", Required: true, Doc: "As the module reads them."},
		{Name: "interpreter", Type: argspec.List, Doc: "The command that runs it; none for a binary."},
		{Name: "candidates", Type: argspec.List, Doc: "Interpreters to look for, the first of which replaces the command's first word."},
		{Name: "remote_tmp", Type: argspec.Path, Doc: "Where a module in Python makes its temporary folder."},
		{Name: "as_fact", Type: argspec.Bool, Doc: "Return the interpreter that was found as a fact."},
		{Name: "announce", Doc: "The host's name, to warn that an interpreter was discovered."},
	},
}

func run(h *module.Handle) *value.Dict {
	h.NoProbe()
	h.PlainResult()
	interpreter, discovered := h.Strs("interpreter"), ""
	for _, candidate := range h.Strs("candidates") {
		if discovered = h.Which(candidate); discovered != "" && len(interpreter) > 0 {
			interpreter[0] = discovered
			break
		}
	}
	var out module.Output
	var err error
	if h.Str("style") == Python {
		out, err = runPython(h, interpreter)
	} else {
		out, err = runProgram(h, interpreter)
	}
	var result *value.Dict
	switch {
	case len(interpreter) > 0 && h.Which(interpreter[0]) == "":
		result = module.Fields("failed", true, "msg", "The module interpreter '"+interpreter[0]+"' was not found.",
			"module_stdout", "", "module_stderr", "/bin/sh: 1: "+interpreter[0]+": not found\n", "rc", 127) // as the reference's shell says
	case err != nil:
		result = module.Fields("failed", true, "msg", "The module could not be run: "+err.Error())
	default:
		result = parse(out)
	}
	if host := h.Str("announce"); discovered != "" && host != "" {
		warn(result, "Host "+value.Repr(value.String(host))+" is using the discovered Python interpreter at "+value.Repr(value.String(discovered))+
			", but future installation of another Python interpreter could cause a different interpreter to be discovered.")
	}
	if discovered != "" && h.Bool("as_fact") {
		facts, _ := result.At("ansible_facts").(*value.Dict)
		result.Set("ansible_facts", facts.Copy().Set("discovered_interpreter_python", value.String(discovered)))
	}
	if !result.Has("invocation") {
		result.Set("invocation", value.None) // or this request's own would be reported, secrets and all
	}
	return result
}

func readSource(h *module.Handle, index int) ([]byte, error) {
	source, err := h.OpenSource(index)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return io.ReadAll(source)
}

func runProgram(h *module.Handle, interpreter []string) (module.Output, error) {
	program, err := readSource(h, 0)
	if err != nil {
		return module.Output{}, err
	}
	path := filepath.Join(h.TempDir(), "AnsiballZ_"+filepath.Base(h.Str("name")))
	command := module.Command{Args: append(interpreter, path), Effect: module.Reads, Module: true} // it is the module that honours check mode
	given := strings.NewReplacer(`"_ansible_tmpdir": null`, `"_ansible_tmpdir": `+strconv.Quote(h.TempDir()+"/"),
		" _ansible_tmpdir=None ", " _ansible_tmpdir="+shlex.Quote(h.TempDir()+"/")+" ").Replace(h.Str("arguments"))
	if h.Str("style") == Pasted {
		program = []byte(strings.ReplaceAll(string(program), ArgumentsMarker, given))
	} else {
		arguments := filepath.Join(h.TempDir(), "args")
		if err := os.WriteFile(arguments, []byte(given), 0o600); err != nil {
			return module.Output{}, err
		}
		command.Args = append(command.Args, arguments)
	}
	if err := os.WriteFile(path, program, 0o700); err != nil {
		return module.Output{}, err
	}
	return h.TryRun(command)
}
