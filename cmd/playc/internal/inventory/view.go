package inventory

import (
	"cmp"
	"slices"
	"strings"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/startup"
	"playc/ir/value"
	"playc/runtime/factcache"
	"playc/runtime/inventory"
)

// reserved are the variables that a run sets itself, and that a listing therefore leaves out.
var reserved = []string{
	"ansible_async_path", "ansible_collection_name", "ansible_config_file", "ansible_dependent_role_names",
	"ansible_diff_mode", "ansible_facts", "ansible_forks", "ansible_inventory_sources", "ansible_limit",
	"ansible_play_batch", "ansible_play_hosts", "ansible_play_hosts_all", "ansible_play_role_names",
	"ansible_playbook_python", "ansible_role_name", "ansible_role_names", "ansible_run_tags", "ansible_skip_tags",
	"ansible_verbosity", "ansible_version", "group_names", "groups", "hostvars", "inventory_dir", "inventory_file",
	"inventory_hostname", "inventory_hostname_short", "play_hosts", "playbook_dir", "role_name", "role_names",
	"role_path", "role_uuid",
}

// view turns the inventory into documents, and keeps the first error.
type view struct {
	*startup.Project
	playbookDir string
	export      bool
	facts       *factcache.Cache
	err         error

	chosen               map[string]bool // the hosts within the limit
	seenHost, seenGroups map[string]bool
}

func (v *view) flatten(layers []inventory.Layer, err error) *value.Dict {
	v.err = cmp.Or(v.err, err)
	merged := v.Inventory.Merge(layers)
	vars := value.NewDict(merged.Len())
	for _, e := range merged.Entries() {
		if !slices.Contains(reserved, value.Text(e.Key)) {
			vars.Put(e.Key, e.Value)
		}
	}
	return vars
}

func (v *view) hostVars(host string) *value.Dict {
	if v.export {
		return v.flatten(v.Inventory.OwnLayers(host, true, v.playbookDir))
	}
	layers, err := v.Inventory.Layers(host, v.playbookDir)
	facts, factsErr := v.facts.Get(host)
	return v.flatten(append(layers, inventory.Layer{Vars: facts}, inventory.Layer{Vars: v.ExtraVars}), cmp.Or(err, factsErr))
}

func (v *view) groupVars(group inventory.Group) *value.Dict {
	vars := v.flatten(v.Inventory.OwnLayers(group.Name, false, v.playbookDir))
	if group.Priority != 1 {
		vars.Set("ansible_group_priority", value.Int(group.Priority))
	}
	return vars
}

// group returns a group as listings show it: `all` holds no hosts of its own.
func (v *view) group(name string) inventory.Group {
	group, _ := v.Inventory.Group(name)
	group.Hosts = slices.DeleteFunc(group.Hosts, func(host string) bool { return name == "all" || v.chosen != nil && !v.chosen[host] })
	return group
}

func (v *view) choose() []string {
	hosts, err := v.Inventory.Match("all")
	v.err = cmp.Or(v.err, err)
	v.chosen, v.seenHost, v.seenGroups = map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, host := range hosts {
		v.chosen[host] = true
	}
	return hosts
}

func setIfAny(d *value.Dict, key string, member value.Value) {
	if value.Truth(member) {
		d.Set(key, member)
	}
}

// entry is a group's part of a document.
func (v *view) entry(group inventory.Group, children, hosts value.Value) *value.Dict {
	entry := value.NewDict(3)
	setIfAny(entry, "children", children)
	setIfAny(entry, "hosts", hosts)
	if v.export {
		setIfAny(entry, "vars", v.groupVars(group))
	}
	return entry
}

// withVars maps hosts to their variables, which only a host's first mention carries.
func (v *view) withVars(hosts []string) *value.Dict {
	d := value.NewDict(len(hosts))
	for _, host := range hosts {
		if d.Set(host, value.NewDict(0)); !v.seenHost[host] {
			v.seenHost[host] = true
			d.Set(host, v.hostVars(host))
		}
	}
	return d
}

// flat lists the groups side by side, as scripts and TOML inventories do.
func (v *view) flat(toml bool) *value.Dict {
	hosts, document := v.choose(), value.NewDict(0)
	var visit func(name string)
	visit = func(name string) {
		if v.seenGroups[name] {
			return
		}
		v.seenGroups[name] = true
		group := v.group(name)
		for _, child := range group.Children {
			visit(child)
		}
		switch {
		case !toml:
			setIfAny(document, name, v.entry(group, value.Strings(group.Children), value.Strings(group.Hosts)))
		case name == "all":
			setIfAny(document, name, v.entry(group, value.None, value.None))
		default:
			setIfAny(document, name, v.entry(group, value.Strings(group.Children), v.withVars(group.Hosts)))
		}
	}
	if visit("all"); toml {
		return document
	}
	hostvars := value.NewDict(len(hosts))
	for _, host := range hosts {
		setIfAny(hostvars, host, v.hostVars(host))
	}
	return document.Set("_meta", value.NewDict(2).Set("hostvars", hostvars).Set("profile", value.String("inventory_legacy")))
}

// nested puts each group inside its parents, as YAML inventories do.
func (v *view) nested() *value.Dict {
	v.choose()
	var visit func(into *value.Dict, name string)
	visit = func(into *value.Dict, name string) {
		if v.seenGroups[name] {
			into.Set(name, value.NewDict(0))
			return
		}
		v.seenGroups[name] = true
		group, children := v.group(name), value.NewDict(0)
		for _, child := range group.Children {
			visit(children, child)
		}
		setIfAny(into, name, v.entry(group, children, v.withVars(group.Hosts)))
	}
	document := value.NewDict(1)
	visit(document, "all")
	return document
}

func (v *view) graph(group string, withVars bool) (string, error) {
	if _, ok := v.Inventory.Group(group); !ok {
		return "", cli.Optionsf("Pattern must be valid group name when using --graph")
	}
	var lines []string
	v.draw(&lines, group, 0, withVars)
	return strings.Join(lines, "\n"), v.err
}

func (v *view) draw(lines *[]string, name string, depth int, withVars bool) {
	add := func(depth int, text string) {
		if depth > 0 {
			text = strings.Repeat("  |", depth) + "--" + text
		}
		*lines = append(*lines, text)
	}
	addVars := func(depth int, vars *value.Dict) {
		entries := slices.Clone(vars.Entries())
		slices.SortFunc(entries, func(a, b value.Entry) int { return cmp.Compare(value.Text(a.Key), value.Text(b.Key)) })
		for _, e := range entries {
			add(depth, "{"+value.Text(e.Key)+" = "+value.Text(e.Value)+"}")
		}
	}
	group := v.group(name)
	add(depth, "@"+name+":")
	for _, child := range group.Children {
		v.draw(lines, child, depth+1, withVars)
	}
	for _, host := range group.Hosts {
		if add(depth+1, host); withVars {
			addVars(depth+2, v.hostVars(host))
		}
	}
	if withVars {
		addVars(depth+1, v.groupVars(group))
	}
}
