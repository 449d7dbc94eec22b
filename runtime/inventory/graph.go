package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/source"
)

type host struct {
	name     string
	implicit bool
	late     bool // added by a task
	vars     *value.Dict
	groups   []*group // those that hold it directly
}

type group struct {
	name              string
	late              bool
	depth, priority   int
	vars              *value.Dict
	hosts             []*host // may hold hosts that have left: see ownHosts
	children, parents []*group
}

// membership is what all hosts that are directly in the same groups share.
type membership struct {
	groups []*group // with their ancestors, from lowest to highest precedence
	names  *value.List
	layers map[string][]Layer // by playbook folder
}

// graph is the inventory's content. It has no lock of its own.
type graph struct {
	options        *Options
	hosts          map[string]*host
	hostOrder      []string
	groups         map[string]*group
	groupOrder     []*group
	all, ungrouped *group
	localhost      *host
	varsFiles

	source      string // the one being read
	sourceVars  [2]value.Value
	loaded      bool
	withheld    bool     // the shut gate has kept something from running
	failed      []string // the sources that gave nothing
	passedOver  []string // under ir.IgnoredINIFiles
	edits       int
	warned      map[string]bool
	groupsVar   *value.Dict
	below       map[*group][]*host
	matches     map[string][]*host
	selections  map[string][]string
	memberships map[string]*membership
}

func newGraph(options *Options) *graph {
	g := &graph{options: options, hosts: map[string]*host{}, groups: map[string]*group{}, warned: map[string]bool{}}
	g.all, g.ungrouped = g.newGroup("all"), g.newGroup("ungrouped")
	g.link(g.all, g.ungrouped)
	g.setSource("")
	return g
}

// edited drops everything that lists hosts.
func (g *graph) edited() {
	g.edits++
	g.groupsVar, g.below, g.matches, g.selections = nil, nil, nil, nil
}

func (g *graph) report(d *diag.Diagnostic) {
	if g.options.Warn != nil && !g.warned[d.Error()] {
		g.warned[d.Error()] = true
		g.options.Warn(d)
	}
}

func (g *graph) warnf(format string, args ...any) { g.report(diag.Warnf(diag.Pos{}, format, args...)) }

func (g *graph) deprecatef(format string, args ...any) {
	d := diag.Warnf(diag.Pos{File: g.source}, format, args...)
	d.Severity = diag.Deprecation
	g.report(d)
}

func isLocalhost(name string) bool {
	return name == "localhost" || name == "127.0.0.1" || name == "::1"
}

// find returns a host, or nil. It makes the implicit localhost when that is first asked for.
func (g *graph) find(name string) *host {
	if h := g.hosts[name]; h != nil || !isLocalhost(name) {
		return h
	}
	if g.localhost == nil {
		python := g.options.Config.String("playc.python")
		if python == "" || python == "none" {
			python = "/usr/bin/python3"
		}
		vars := value.NewDict(2).Set("ansible_python_interpreter", value.String(python)).Set("ansible_connection", value.String("local"))
		g.localhost = &host{name: name, implicit: true, vars: vars}
	}
	return g.localhost
}

// addHost adds a host if it is new, and puts it in a group, which may be nil. Only a new host takes the port.
func (g *graph) addHost(name string, in *group, port int) (*host, error) {
	if name == "" {
		return nil, errors.New("invalid empty host name provided")
	}
	h := g.hosts[name]
	if h == nil {
		h = &host{name: name, late: g.loaded, vars: value.NewDict(4)}
		if port != 0 {
			h.vars.Set("ansible_port", value.Int(port))
		}
		h.vars.Set("inventory_file", g.sourceVars[0]).Set("inventory_dir", g.sourceVars[1])
		g.hosts[name], g.hostOrder = h, append(g.hostOrder, name)
		g.edited()
		if isLocalhost(name) && g.localhost == nil {
			g.localhost = h
		} else if isLocalhost(name) {
			g.warnf("A duplicate localhost-like entry was found (%s). First found localhost was %s", name, g.localhost.name)
		}
	}
	if in != nil {
		g.join(in, h)
	}
	return h, nil
}

func (g *graph) join(in *group, h *host) {
	if !slices.Contains(h.groups, in) {
		h.groups, in.hosts = append(h.groups, in), append(in.hosts, h)
		g.edited()
	}
}

// identifier replaces what a variable's name cannot hold with underscores.
func identifier(name string) string {
	first := true
	return strings.Map(func(r rune) rune {
		valid := unicode.IsLetter(r) || !first && unicode.IsNumber(r)
		if first = false; valid {
			return r
		}
		return '_'
	}, name)
}

// groupName applies force_valid_group_names.
func (g *graph) groupName(name string) string {
	valid := identifier(name)
	if valid == name {
		return name
	}
	switch g.options.Config.String("TRANSFORM_INVALID_GROUP_CHARS") {
	case "never":
		if !g.warned["group names"] {
			g.warned["group names"] = true
			g.warnf("Invalid characters were found in group names but not replaced, first in %q.", name)
		}
	case "always":
		g.warnf("Invalid characters were found in group names and automatically replaced: %q is %q.", name, valid)
		return valid
	case "silently":
		return valid
	}
	return name
}

func (g *graph) addGroup(name string) (*group, error) {
	if name == "" {
		return nil, errors.New("invalid empty group name provided")
	}
	if g.groups[name] == nil {
		name = g.groupName(name)
	}
	if found := g.groups[name]; found != nil {
		return found, nil
	}
	return g.newGroup(name), nil
}

func (g *graph) newGroup(name string) *group {
	made := &group{name: name, late: g.loaded, priority: 1, vars: value.NewDict(0)}
	g.groups[name], g.groupOrder = made, append(g.groupOrder, made)
	g.edited()
	return made
}

func (g *graph) addChild(parent, child *group) error {
	if slices.Contains(child.parents, parent) {
		return nil
	}
	if child == g.all || slices.Contains(walk([]*group{parent}, parentsOf), child) {
		return fmt.Errorf("adding group '%s' as child to '%s' creates a recursive dependency loop", child.name, parent.name)
	}
	g.link(parent, child)
	return nil
}

func (g *graph) link(parent, child *group) {
	parent.children, child.parents = append(parent.children, child), append(child.parents, parent)
	child.deepen(parent.depth + 1)
	g.memberships = nil
	g.edited()
}

func (gr *group) deepen(depth int) {
	if gr.depth < depth {
		gr.depth = depth
		for _, child := range gr.children {
			child.deepen(depth + 1)
		}
	}
}

func parentsOf(gr *group) []*group  { return gr.parents }
func childrenOf(gr *group) []*group { return gr.children }

// walk lists start and all that next leads to, breadth first.
func walk(start []*group, next func(*group) []*group) []*group {
	var order []*group
	seen := map[*group]bool{}
	for i := 0; ; i++ {
		for _, gr := range start {
			if !seen[gr] {
				seen[gr], order = true, append(order, gr)
			}
		}
		if i == len(order) {
			return order
		}
		start = next(order[i])
	}
}

// ownHosts leaves out the hosts that have left, which is cheaper here than one by one when they leave.
func (gr *group) ownHosts() []*host {
	if gr.name == "ungrouped" {
		gr.hosts = slices.DeleteFunc(gr.hosts, func(h *host) bool { return !slices.Contains(h.groups, gr) })
	}
	return gr.hosts
}

func (g *graph) hostsBelow(top *group) []*host {
	hosts, ok := g.below[top]
	if ok {
		return hosts
	}
	for _, gr := range walk([]*group{top}, childrenOf) {
		hosts = append(hosts, gr.ownHosts()...)
	}
	hosts = slices.DeleteFunc(distinct(hosts), func(h *host) bool { return h.implicit && top == g.all })
	remember(&g.below, top, hosts)
	return hosts
}

func remember[K comparable, V any](cache *map[K]V, key K, v V) {
	if *cache == nil {
		*cache = map[K]V{}
	}
	(*cache)[key] = v
}

// distinct drops repeats in place.
func distinct(hosts []*host) []*host {
	seen := make(map[*host]bool, len(hosts))
	return slices.DeleteFunc(hosts, func(h *host) bool {
		repeated := seen[h]
		seen[h] = true
		return repeated
	})
}

func names(hosts []*host) []string {
	result := make([]string, len(hosts))
	for i, h := range hosts {
		result[i] = h.name
	}
	return result
}

func (g *graph) membershipOf(h *host) *membership {
	key := make([]byte, 0, 128)
	for _, gr := range h.groups {
		key = append(append(key, gr.name...), 0)
	}
	if m := g.memberships[string(key)]; m != nil {
		return m
	}
	groups := walk(h.groups, parentsOf)
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority, b.priority), cmp.Compare(a.name, b.name))
	})
	var groupNames []string
	for _, gr := range groups {
		if gr != g.all {
			groupNames = append(groupNames, gr.name)
		}
	}
	slices.Sort(groupNames)
	m := &membership{groups: groups, names: value.Strings(groupNames)}
	remember(&g.memberships, string(key), m)
	return m
}

// settleGroup puts a group without a parent below `all`.
func (g *graph) settleGroup(gr *group) {
	if gr != g.all && len(gr.parents) == 0 {
		g.link(g.all, gr)
	}
}

// settleHost keeps a host in `ungrouped` exactly if it is in no other group.
func (g *graph) settleHost(h *host) {
	grouped := slices.ContainsFunc(h.groups, func(gr *group) bool { return gr != g.all && gr != g.ungrouped })
	if at := slices.Index(h.groups, g.ungrouped); grouped && at >= 0 {
		h.groups = slices.Delete(h.groups, at, at+1)
		g.edited()
	} else if !grouped && !h.implicit {
		g.join(g.ungrouped, h)
	}
	if g.groups[h.name] != nil {
		g.warnf("Found both group and host with same name: %s", h.name)
	}
}

// setVar sets a variable while sources are read. As in the reference, a group hides a host of the same name.
func (g *graph) setVar(entity string, key, v value.Value) error {
	name, isText := key.(value.Str)
	if !isText || name.Text == "" || identifier(name.Text) != name.Text {
		g.deprecatef("Accepting inventory variable with invalid name %s.", value.Repr(key))
	}
	var vars *value.Dict
	if gr := g.groups[entity]; gr == nil {
		vars = g.hosts[entity].vars
	} else if vars = gr.vars; name.Text == "ansible_group_priority" {
		priority, err := strconv.ParseFloat(strings.TrimSpace(value.Text(v)), 64)
		if err != nil {
			return fmt.Errorf("ansible_group_priority of group '%s' must be an integer", entity)
		}
		gr.priority, g.memberships = int(priority), nil
		return nil
	}
	if old, ok := vars.Lookup(key); ok {
		one := func(v value.Value) *value.Dict { return value.NewDict(1).Set("", v) }
		v = g.options.Files.Combine(one(old), one(v)).At("")
	}
	vars.Put(key, v)
	return nil
}

func (g *graph) setVars(entity string, vars *value.Dict) error {
	for _, e := range vars.Entries() {
		if err := g.setVar(entity, e.Key, e.Value); err != nil {
			return err
		}
	}
	return nil
}

func (g *graph) addHosts(hostNames []string, in *group, port int, vars *value.Dict) error {
	for _, name := range hostNames {
		if _, err := g.addHost(name, in, port); err != nil {
			return err
		}
		if err := g.setVars(name, vars); err != nil {
			return err
		}
	}
	return nil
}

func folderOf(path string) string {
	if source.IsDir(path) {
		return path
	}
	return filepath.Dir(path)
}

// setSource decides inventory_file and inventory_dir for the hosts that come next.
func (g *graph) setSource(name string) {
	switch g.source = name; {
	case name == "":
		g.sourceVars = [2]value.Value{value.None, value.None}
	case filepath.IsAbs(name):
		g.sourceVars = [2]value.Value{value.String(name), value.String(filepath.Dir(name))}
	default: // the reference gives a list of hosts the text "None" as its folder
		g.sourceVars = [2]value.Value{value.String(name), value.String("None")}
	}
}
