package control

import (
	"fmt"

	"playc/builtins/action"
	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
	"playc/vm"
)

type setFactArgs struct {
	Cacheable bool `default:"false" is:"relayed" doc:"Also store them as facts, in the fact cache."`
}

var setFact = action.Action{
	Name: "ansible.builtin.set_fact", Local: true, Run: runSetFact,
	Spec: &module.Spec{
		Name: "ansible.builtin.set_fact", Doc: "Sets each argument as a variable of the host.", Check: true, Open: true,
		Main:   module.Takes[setFactArgs]{},
		Result: &ir.Record{Name: "set_fact", Fields: []ir.Field{{Name: "ansible_facts", Type: ir.Dict, Doc: "What was set."}}},
	},
}

func runSetFact(t action.Task) (*value.Dict, error) {
	args, cacheable := t.Args(), false
	if v, given := args.Delete("cacheable"); given {
		var ok bool
		if cacheable, ok = value.ParseBool(v); !ok {
			return nil, fmt.Errorf("the value %s of 'cacheable' is not a valid boolean", value.Repr(v))
		}
	}
	if args.Len() == 0 {
		return nil, action.Failf("No key/value pairs provided, at least one is required for this action to succeed")
	}
	facts, err := variables(t, args)
	if err != nil {
		return nil, err
	}
	if d := t.Env().Dialect(); d.Has(ir.FactBooleans) {
		for _, e := range facts.Entries() {
			facts.Put(e.Key, vm.StoredFact(d, e.Value))
		}
	}
	return value.NewDict(4).Set("ansible_facts", facts).Set("_ansible_facts_cacheable", value.Bool(cacheable)), nil
}

// variables renders and checks the names in d.
func variables(t action.Task, d *value.Dict) (*value.Dict, error) {
	named := value.NewDict(d.Len())
	for _, e := range d.Entries() {
		key, err := t.Env().Resolve(e.Key)
		if err != nil {
			return nil, err
		}
		if name, ok := key.(value.Str); !ok || !value.ValidName(name.Text) {
			return nil, fmt.Errorf("Invalid variable name %s.", value.Repr(key))
		}
		named.Put(key, e.Value)
	}
	return named, nil
}

type setStatsArgs struct {
	Data      *value.Dict `doc:"The names and their values."`
	PerHost   bool        `default:"false" doc:"Keep them for this host, not for the whole run."`
	Aggregate bool        `default:"true" doc:"Add to an earlier value instead of replacing it."`
}

var setStats = action.Action{
	Name: "ansible.builtin.set_stats", Local: true, Run: runSetStats,
	Spec: &module.Spec{
		Name: "ansible.builtin.set_stats", Doc: "Adds figures to the run's custom statistics.", Check: true,
		Main:   module.Takes[setStatsArgs]{},
		Result: &ir.Record{Name: "set_stats", Fields: []ir.Field{{Name: "ansible_stats", Type: ir.Dict, Doc: "What was set."}}},
	},
}

func runSetStats(t action.Task) (*value.Dict, error) {
	if err := onlyArgs(t, "data", "per_host", "aggregate"); err != nil {
		return nil, err
	}
	if data, given := t.Args().Get("data"); given && data.TypeName() != "dict" {
		return failure(value.String("The 'data' option needs to be a dictionary/hash")), nil
	}
	args := argspec.Loose[setStatsArgs](t.Args())
	data, err := variables(t, args.Data)
	if err != nil {
		return nil, err
	}
	aggregate := args.Aggregate || t.Args().At("aggregate") == value.None
	stats := module.Fields("data", data, "per_host", args.PerHost, "aggregate", aggregate)
	return value.NewDict(3).Set("changed", value.False).Set("ansible_stats", stats), nil
}
