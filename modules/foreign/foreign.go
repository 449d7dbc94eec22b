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

type foreignArgs struct {
	Style       string   `choices:"python|file|pasted" is:"required"`
	Name        string   `is:"required" doc:"The file's name or, for Python, the name to import it under."`
	Arguments   string   `is:"required" doc:"As the module reads them."`
	Interpreter []string `elements:"" doc:"The command that runs it; none for a binary."`
	Candidates  []string `elements:"" doc:"Interpreters to look for, the first of which replaces the command's first word."`
	RemoteTmp   string   `type:"path" doc:"Where a module in Python makes its temporary folder."`
	AsFact      bool     `doc:"Return the interpreter that was found as a fact."`
	Ahead       bool     `doc:"Run nothing, but start the fork server. It comes as a probe."`
	Announce    string   `doc:"The host's name, to warn that an interpreter was discovered."`
}

// Spec is the request that the controller makes. No playbook can name it.
var Spec = module.Spec{
	Name: "playc.foreign", Check: true, Diff: true, Main: module.Func[foreignArgs](run),
}

func run(h *module.Handle, args *foreignArgs) *value.Dict {
	if !args.Ahead {
		h.NoProbe()
	}
	h.PlainResult()
	interpreter, discovered := args.Interpreter, ""
	for _, candidate := range args.Candidates {
		if discovered = h.Which(candidate); discovered != "" && len(interpreter) > 0 {
			interpreter[0] = discovered
			break
		}
	}
	if args.Ahead {
		startAhead(h, interpreter)
		return module.Fields("changed", false)
	}
	var out module.Output
	var err error
	if args.Style == Python {
		out, err = runPython(h, args, interpreter)
	} else {
		out, err = runProgram(h, args, interpreter)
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
	if host := args.Announce; discovered != "" && host != "" {
		warn(result, "Host "+value.Repr(value.String(host))+" is using the discovered Python interpreter at "+value.Repr(value.String(discovered))+
			", but future installation of another Python interpreter could cause a different interpreter to be discovered.")
	}
	if discovered != "" && args.AsFact {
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

func runProgram(h *module.Handle, args *foreignArgs, interpreter []string) (module.Output, error) {
	program, err := readSource(h, 0)
	if err != nil {
		return module.Output{}, err
	}
	path := filepath.Join(h.TempDir(), "AnsiballZ_"+filepath.Base(args.Name))
	command := module.Command{Args: append(interpreter, path), Effect: module.Reads, Module: true} // it is the module that honours check mode
	given := strings.NewReplacer(`"_ansible_tmpdir": null`, `"_ansible_tmpdir": `+strconv.Quote(h.TempDir()+"/"),
		" _ansible_tmpdir=None ", " _ansible_tmpdir="+shlex.Quote(h.TempDir()+"/")+" ").Replace(args.Arguments)
	if args.Style == Pasted {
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
