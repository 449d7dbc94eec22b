package control

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"playc/builtins/action"
	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
)

type addHostArgs struct {
	Name   string        `aliases:"host hostname" is:"relayed required" doc:"Its name, with an optional :port."`
	Groups []value.Value `aliases:"group groupname" is:"relayed" doc:"The groups to put it in."`
}

var addHost = action.Action{
	Name: "ansible.builtin.add_host", Local: true, Run: runAddHost,
	Spec: &module.Spec{
		Name: "ansible.builtin.add_host", Check: true, Open: true,
		Doc:    "Adds a host to the inventory for the rest of the run. Other arguments become its variables.",
		Main:   module.Takes[addHostArgs]{},
		Result: &ir.Record{Name: "add_host", Fields: []ir.Field{{Name: "add_host", Type: ir.Dict, Doc: "What was added."}}},
	},
}

func first(args *value.Dict, names ...string) value.Value {
	for _, name := range names {
		if v, ok := args.Get(name); ok {
			return v
		}
	}
	return value.None
}

func runAddHost(t action.Task) (*value.Dict, error) {
	args := t.Args()
	if raw, given := args.Delete(ir.RawParams); given {
		d, ok := raw.(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("add_host takes a mapping of arguments, not a %s", raw.TypeName())
		}
		args = d.Copy().Update(args)
	}
	given := first(args, "name", "hostname", "host")
	name := value.Text(given)
	if given == value.None || name == "" {
		return nil, action.Failf("name, host or hostname needs to be provided")
	}
	if host, text, err := net.SplitHostPort(name); err == nil && host != "" {
		if port, err := strconv.Atoi(text); err == nil {
			name = host
			args.Set("ansible_ssh_port", value.Int(port))
		}
	}
	listed := first(args, "groupname", "groups", "group")
	if text, ok := listed.(value.Str); ok && text.Text != "" {
		listed = value.Strings(strings.Split(text.Text, ","))
	}
	list, ok := listed.(*value.List)
	if !ok && value.Truth(listed) {
		return nil, action.Failf("the groups of add_host must be a list, or names with commas between them")
	}
	var groups []string
	for _, item := range list.Items() {
		if group := strings.TrimSpace(value.Text(item)); !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	for _, own := range []string{"name", "hostname", "groupname", "groups"} {
		args.Delete(own)
	}
	added := value.NewDict(3).Set("host_name", value.String(name)).Set("groups", value.Strings(groups)).Set("host_vars", args)
	return value.NewDict(3).Set("changed", value.False).Set("add_host", added), nil
}

type groupByArgs struct {
	Key     string        `is:"relayed required" doc:"The group's name."`
	Parents []value.Value `default:"all" is:"relayed" doc:"The groups that it belongs to."`
}

var groupBy = action.Action{
	Name: "ansible.builtin.group_by", Local: true, Run: runGroupBy,
	Spec: &module.Spec{
		Name: "ansible.builtin.group_by", Doc: "Puts the host in a group for the rest of the run.", Check: true,
		Main: module.Takes[groupByArgs]{},
		Result: &ir.Record{Name: "group_by", Fields: []ir.Field{
			{Name: "add_group", Type: ir.Str, Doc: "The group."},
			{Name: "parent_groups", Type: ir.Strs, Doc: "Its parents."},
		}},
	},
}

func runGroupBy(t action.Task) (*value.Dict, error) {
	if err := onlyArgs(t, "key", "parents"); err != nil {
		return nil, err
	}
	key, ok := t.Args().Get("key")
	if !ok {
		return failure(value.String("the 'key' param is required when using group_by")), nil
	}
	if _, ok := key.(value.Str); !ok {
		return nil, fmt.Errorf("the 'key' of group_by must be text, not a %s", key.TypeName())
	}
	groupName := func(v value.Value) value.Value { return value.String(strings.ReplaceAll(value.Text(v), " ", "-")) }
	parents := value.NewList()
	for _, parent := range value.Listed(t.Args().At("parents")) {
		parents.Append(groupName(parent))
	}
	if !t.Args().Has("parents") {
		parents.Append(value.String("all"))
	}
	return value.NewDict(4).Set("changed", value.False).Set("add_group", groupName(key)).Set("parent_groups", parents), nil
}
