package system

import (
	"cmp"
	"slices"
	"strings"

	"playc/builtins/action"
	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
)

type gatherFactsArgs struct {
	GatherSubset  []value.Value `is:"relayed" doc:"As for setup."`
	GatherTimeout int           `is:"relayed" doc:"As for setup."`
	Filter        []value.Value `is:"relayed" doc:"As for setup."`
	FactPath      string        `type:"path" is:"relayed" doc:"As for setup."`
	Parallel      bool          `is:"relayed" doc:"Run the modules at once, each bounded by 'gather_timeout'. It is the default where there are several."`
}

var gatherSpec = module.Spec{
	Name:          "ansible.builtin.gather_facts",
	Doc:           "Runs the fact modules that the `facts_modules` setting names, which by default is setup.",
	Check:         true,
	Main:          module.Takes[gatherFactsArgs]{},
	Result:        &ir.Record{Name: "gather_facts", Fields: []ir.Field{{Name: "ansible_facts", Type: ir.Dict}, {Name: "failed_modules", Type: ir.Dict}}, Open: true},
	TestedAgainst: "Debian 12",
}

func runSetup(t action.Task) (*value.Dict, error) { return callSetup(t, t.Args()) }

func callSetup(t action.Task, args *value.Dict) (*value.Dict, error) {
	discovers := !withPython(t, args).Has("_python")
	result, err := t.Module(action.ModuleCall{Name: setupName, Args: args})
	if facts, ok := result.At("ansible_facts").(*value.Dict); ok && discovers {
		if python, ok := facts.At("ansible_python").(*value.Dict); ok {
			facts.Set("discovered_interpreter_python", python.At("executable"))
		}
	}
	return result, err
}

func isSetup(name string) bool { return name == "smart" || module.Answers(name, setupName, nil) }

func factModules(t action.Task) []string {
	chosen := t.Env().Var("ansible_facts_modules")
	if _, undefined := chosen.(*value.Undefined); undefined {
		chosen, _, _ = t.Env().Controller().Setting("FACTS_MODULES")
	}
	items := strings.Split(textOf(chosen), ",")
	if list, ok := chosen.(*value.List); ok {
		items = nil
		for _, item := range list.Items() {
			items = append(items, value.Text(item))
		}
	}
	var names []string
	for _, name := range items {
		if name = strings.TrimSpace(name); name != "" && (!isSetup(name) || !slices.ContainsFunc(names, isSetup)) {
			names = append(names, name)
		}
	}
	if chosen == nil {
		return []string{"smart"}
	}
	return names
}

// networkSystem names the system of a network device, on which setup would describe the controller instead.
func networkSystem(t action.Task) string {
	return cmp.Or(textOf(t.Args().At("network_os")), textOf(t.Env().Var("ansible_network_os")), fact(t, "network_os"))
}

// networkFactModule is the module that the reference has for a system, or "".
func networkFactModule(system string) string {
	for full := range strings.FieldsSeq("arista.eos.eos cisco.asa.asa cisco.ios.ios cisco.iosxr.iosxr cisco.nxos.nxos community.network.ironware " +
		"extreme.exos.exos extreme.slxos.slxos extreme.voss.voss frr.frr.frr junipernetworks.junos.junos vyos.vyos.vyos") {
		if system == full {
			return full + "_facts"
		} else if system == full[strings.LastIndexByte(full, '.')+1:] {
			return "ansible.legacy." + system + "_facts"
		}
	}
	return ""
}

func gatherFacts(t action.Task) (*value.Dict, error) {
	facts, warnings := value.NewDict(0), value.NewList()
	failed, skipped := value.NewDict(0), value.NewDict(0)
	names := factModules(t)
	if system := networkSystem(t); system != "" && slices.Contains(names, "smart") {
		names = slices.DeleteFunc(names, func(name string) bool { return name == "smart" })
		if own := networkFactModule(system); own != "" {
			names = append(names, own)
		} else if len(names) == 0 {
			return nil, action.Failf("No fact modules available and we could not find a fact module for your network OS (%s), "+
				"try setting one via the `FACTS_MODULES` configuration.", system)
		}
	}
	results, err := callFactModules(t, names)
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		result := results[i]
		if name == "smart" {
			name = "ansible.legacy.setup"
		}
		switch {
		case value.Truth(result.At("failed")):
			failed.Set(name, result)
		case value.Truth(result.At("skipped")):
			skipped.Set(name, result)
		default:
			found, _ := result.At("ansible_facts").(*value.Dict)
			said, _ := result.At("warnings").(*value.List)
			facts = merge(facts, found)
			warnings.Append(said.Items()...)
		}
	}
	result := module.Fields("ansible_facts", facts.Set("_ansible_facts_gathered", value.True), "_ansible_verbose_override", true)
	if warnings.Len() > 0 {
		result.Set("warnings", warnings)
	}
	if skipped.Len() > 0 {
		module.Add(result, "msg", "The following modules were skipped: "+listKeys(skipped)+".", "skipped_modules", skipped)
		if skipped.Len() == len(names) {
			result.Set("skipped", value.True)
		}
	}
	if failed.Len() > 0 {
		module.Add(result, "failed", true, "msg", "The following modules failed to execute: "+listKeys(failed)+".", "failed_modules", failed)
	}
	return result, nil
}

// merge lays later over earlier, dict by dict, and joins lists. It owns both.
func merge(earlier, later *value.Dict) *value.Dict {
	if earlier.Len() == 0 && later != nil {
		return later
	}
	for name, v := range later.All() {
		switch old := earlier.At(name).(type) {
		case *value.Dict:
			if dict, ok := v.(*value.Dict); ok {
				v = merge(old, dict)
			}
		case *value.List:
			if list, ok := v.(*value.List); ok {
				kept := slices.DeleteFunc(slices.Clone(old.Items()), func(item value.Value) bool {
					return slices.ContainsFunc(list.Items(), func(other value.Value) bool { return value.Equal(item, other) })
				})
				v = value.NewList(append(kept, list.Items()...)...)
			}
		}
		earlier.Set(name, v)
	}
	return earlier
}

func listKeys(dict *value.Dict) string {
	var keys []string
	for key := range dict.All() {
		keys = append(keys, key)
	}
	return strings.Join(keys, ", ")
}
