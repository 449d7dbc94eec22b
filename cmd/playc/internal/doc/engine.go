package doc

import (
	"strings"

	settings "playc/cmd/playc/internal/config"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
	"playc/runtime/config"
	"playc/runtime/transport"
)

// This file describes what the engine itself does, and so has no spec.

const builtin = "ansible.builtin."

func controlEntries() (found []*entry) {
	file := argspec.Param{Name: "file", Doc: "The file of tasks. It may also be written on its own."}
	apply := argspec.Param{Name: "apply", Type: argspec.Dict, Doc: "Keywords for the tasks that are brought in."}
	role := func(more ...argspec.Param) module.Documented {
		params := append(more,
			argspec.Param{Name: "name", Required: true, Doc: "The role."},
			argspec.Param{Name: "allow_duplicates", Type: argspec.Bool, Default: value.True, Doc: "Run it even if it has run with the same parameters."},
			argspec.Param{Name: "public", Type: argspec.Bool, Doc: "Let the rest of the play see its variables and defaults."},
			argspec.Param{Name: "rolespec_validate", Type: argspec.Bool, Default: value.True, Doc: "Check its arguments against its argument spec."})
		for _, folder := range [...]string{"tasks", "vars", "defaults", "handlers"} {
			params = append(params, argspec.Param{Name: folder + "_from", Default: value.String("main"), Doc: "The file to take from its " + folder + " folder."})
		}
		return params
	}
	for _, spec := range []*module.Spec{
		{Name: "import_playbook", Doc: "Puts another playbook's plays here, when the playbook is compiled."},
		{Name: "import_tasks", Doc: "Puts a file's tasks here, when the playbook is compiled.", Main: module.Documented{file}},
		{Name: "include_tasks", Doc: "Runs a file's tasks, when a host gets here.", Main: module.Documented{file, apply}},
		{Name: "import_role", Doc: "Puts a role here, when the playbook is compiled.", Main: role()},
		{Name: "include_role", Doc: "Runs a role, when a host gets here.", Main: role(apply)},
		{Name: "meta", Doc: "Tells the engine to do something. That is one of clear_facts, clear_host_errors, end_batch, end_host, " +
			"end_play, end_role, flush_handlers, noop, refresh_inventory and reset_connection."},
	} {
		spec.Check = true
		found = append(found, moduleEntry(builtin+spec.Name, nil, spec, true))
	}
	return found
}

var enginePlugins = [...]struct{ kind, name, summary string }{
	{"cache", "jsonfile", "Keeps each host's facts in a JSON file"},
	{"cache", "memory", "Keeps facts for one run"},
	{"inventory", "advanced_host_list", "Hosts and ranges of hosts, separated by commas"},
	{"inventory", "auto", "Hands a YAML file to the plugin that it names"},
	{"inventory", "constructed", "Makes groups and variables from expressions"},
	{"inventory", "generator", "Makes hosts and groups from each combination of layers"},
	{"inventory", "host_list", "Hosts separated by commas"},
	{"inventory", "ini", "An INI file"},
	{"inventory", "script", "A program that prints JSON"},
	{"inventory", "toml", "A TOML file"},
	{"inventory", "yaml", "A YAML or JSON file"},
	{"shell", "sh", "A POSIX shell"},
	{"strategy", "debug", "Like linear, with the debugger after a failure"},
	{"strategy", "free", "Hosts do not wait for each other"},
	{"strategy", "host_pinned", "Like free, but a host keeps its place until it has finished the play"},
	{"strategy", "linear", "Every host finishes a task before any starts the next"},
	{"vars", "host_group_vars", "Reads group_vars and host_vars"},
}

func engineEntries(kind string) (found []*entry) {
	switch kind {
	case "connection":
		for _, name := range transport.Connections() {
			found = append(found, pluginEntry(name, "Runs tasks over the "+shortName(name)+" connection"))
		}
	case "become":
		for _, name := range transport.BecomeMethods() {
			found = append(found, pluginEntry(name, "Runs tasks as another user with "+shortName(name)))
		}
	}
	for _, plugin := range enginePlugins {
		if plugin.kind == kind {
			found = append(found, pluginEntry(builtin+plugin.name, plugin.summary))
		}
	}
	return found
}

// pluginEntry takes a plugin's options from the table of settings.
func pluginEntry(name, summary string) *entry {
	e := &entry{name: name}
	e.load = func() (*value.Dict, error) {
		options := value.NewDict(0)
		for _, s := range config.Settings() {
			if option, own := strings.CutPrefix(s.Name, e.shortName()+"."); own {
				options.Set(option, settings.Definition(&s))
			}
		}
		return newPage(e, described(summary).Set("name", value.String(e.shortName())).Set("options", options), value.None, value.None), nil
	}
	return e
}
