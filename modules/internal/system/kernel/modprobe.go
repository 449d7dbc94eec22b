package kernel

import (
	"path"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type modprobeArgs struct {
	Name       string `is:"required" doc:"The module."`
	State      string `default:"present" choices:"absent|present" doc:"Whether it is to be loaded."`
	Params     string `default:"" doc:"Its parameters."`
	Persistent string `default:"disabled" choices:"disabled|present|absent" doc:"Whether it is loaded at boot, with those parameters."`
}

var modprobeSpec = module.Spec{
	Name:          "community.general.modprobe",
	Doc:           "Loads and unloads a kernel module.",
	Check:         true,
	Result:        &ir.Record{Name: "modprobe", Fields: []ir.Field{{Name: "name", Type: ir.Str}, {Name: "params", Type: ir.Str}, {Name: "state", Type: ir.Str}}},
	TestedAgainst: "its files, and a stand-in for modprobe",
	Main:          module.Func[modprobeArgs](manageModule),
}

func manageModule(h *module.Handle, args *modprobeArgs) *value.Dict {
	name, program, present := args.Name, h.Require("modprobe"), args.State == "present"
	if platform.Operands(h, name); strings.Contains(name, "/") {
		h.Failf("invalid name '%s': a module's name has no slash", name)
	}
	result := module.Fields("changed", false, "name", name, "params", args.Params, "state", args.State)
	if isLoaded(h, name, result) != present {
		command := module.Command{Args: []string{program}}
		if h.Check {
			command.Effect = module.Consults
		}
		if dry := platform.Flag("-n", h.Check); present {
			command.Args = slices.Concat(command.Args, dry, []string{name}, platform.Words(h, "params", args.Params))
		} else {
			command.Args = slices.Concat(command.Args, []string{"-r", name}, dry)
		}
		command.Args = h.Expanded(command.Args...)
		if out := h.Run(command); out.Code != 0 {
			h.FailWith(module.Add(result, "rc", out.Code, "stdout", out.Stdout, "stderr", out.Stderr), out.Stderr)
		}
		// An alias, or a module that the configuration bars, succeeds without appearing.
		module.Add(result, "changed", h.Check || !present || isLoaded(h, name, result))
	}
	if how := args.Persistent; how != "disabled" && persist(h, args, name, how == "present") {
		module.Add(result, "changed", true)
	}
	return result
}

func isLoaded(h *module.Handle, name string, result *value.Dict) bool {
	if strings.Contains("\n"+platform.Root.Text("/proc/modules"), "\n"+strings.ReplaceAll(name, "-", "_")+" ") {
		return true
	}
	builtIn, err := h.ReadText("/lib/modules/" + platform.Uname().Release + "/modules.builtin")
	if err != nil {
		h.FailWith(result, module.ErrorText(err))
	}
	return strings.Contains(builtIn+"\n", "/"+name+".ko\n")
}

// persist makes the lines about a module, in the two folders that are read at boot, the wanted ones.
func persist(h *module.Handle, args *modprobeArgs, name string, present bool) (changed bool) {
	var loading, options []string
	if present {
		loading = []string{name}
		for param := range strings.FieldsSeq(args.Params) {
			options = append(options, "options "+name+" "+param)
		}
	}
	changed = setBootLines(h, "/etc/modules-load.d/"+name+".conf", loading, func(line string) bool { return line == name })
	return setBootLines(h, "/etc/modprobe.d/"+name+".conf", options, func(line string) bool {
		return strings.HasPrefix(line, "options "+name+" ") && strings.Count(line, " ") == 2
	}) || changed
}

// setBootLines comments out the lines that concern the module in every file beside own, and writes the wanted ones to own.
func setBootLines(h *module.Handle, own string, wanted []string, concerns func(line string) bool) (changed bool) {
	var current []string
	edits := map[string]string{}
	for _, file := range slices.DeleteFunc(h.Glob(path.Dir(own)+"/*"), func(file string) bool { return !h.IsFile(file) }) {
		var edited strings.Builder
		before := len(current)
		for line := range strings.Lines(platform.Content(h, file)) {
			bare, _, _ := strings.Cut(strings.ReplaceAll(line, ";", "#"), "#")
			if bare = strings.Join(strings.Fields(bare), " "); concerns(bare) {
				current = append(current, bare)
				edited.WriteByte('#')
			}
			edited.WriteString(line)
		}
		if len(current) > before {
			edits[file] = edited.String()
		}
	}
	asSet := func(lines []string) []string { return slices.Compact(slices.Sorted(slices.Values(lines))) }
	if slices.Equal(asSet(current), asSet(wanted)) {
		return false
	}
	if wanted != nil {
		edits[own] = strings.Join(wanted, "\n") + "\n"
	}
	for file, content := range edits {
		platform.Save(h, file, content, module.Attributes{})
	}
	return true
}
