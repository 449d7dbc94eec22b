// Package inventory holds the hosts and groups of a run, and their variables.
//
// Sources are read one after another into a graph of groups. Hosts and groups are known by
// name and keep the order in which the reference would list them. A host's variables are never
// merged: they are a stack of layers, most of which it shares with the other hosts of its groups.
//
// An Inventory is safe for concurrent use. What its methods return is shared and must not be
// changed; it stays as it is when the inventory changes.
package inventory

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"playc/builtins/gate"
	"playc/ir/value"
	"playc/runtime/files"
)

// Inventory is the hosts and groups of a run.
type Inventory struct {
	sources []string
	options Options
	version atomic.Uint64

	mu      sync.Mutex
	graph   *graph
	limit   []string             // nil for none
	changes []func(*graph) error // made by tasks, and made again after Refresh
}

// Load reads sources, which are files, folders, scripts and lists of hosts, as given with -i.
// A source that cannot be parsed is a warning, unless the configuration makes it an error.
func Load(ctx context.Context, sources []string, options Options) (*Inventory, error) {
	if options.Files == nil {
		options.Files = files.New(options.Config, nil, options.Warn)
	}
	options.shut, options.plugged = gate.IsShut(ctx), &atomic.Bool{}
	inv := &Inventory{sources: slices.Clone(sources), options: options}
	var err error
	if inv.graph, err = read(ctx, inv.sources, &inv.options); err != nil {
		return nil, err
	}
	return inv, nil
}

// Refresh reads the sources again, and keeps what AddHost and GroupBy have added.
func (inv *Inventory) Refresh(ctx context.Context) error {
	g, err := read(ctx, inv.sources, &inv.options)
	if err != nil {
		return err
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	for _, change := range inv.changes {
		if err := change(g); err != nil {
			return err
		}
	}
	g.failed = append(g.failed, inv.graph.failed...)
	inv.graph = g
	inv.version.Add(1)
	return nil
}

// Forget reads the sources again, without what AddHost and GroupBy have added.
func (inv *Inventory) Forget(ctx context.Context) error {
	inv.mu.Lock()
	inv.changes = nil
	inv.mu.Unlock()
	return inv.Refresh(ctx)
}

// Version rises whenever the inventory changes, so that callers can keep what they derive from it.
func (inv *Inventory) Version() uint64 { return inv.version.Load() }

// Withheld reports whether a shut gate has so far kept a script or a plugin from running, so that hosts or variables may be missing.
func (inv *Inventory) Withheld() bool {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	return inv.graph.withheld
}

// Unparsed lists the sources that were to be read and gave nothing, at Load or any Refresh.
func (inv *Inventory) Unparsed() []string {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	return inv.graph.failed
}

// PassedOver lists the files that only a later release of ansible-core would have read.
func (inv *Inventory) PassedOver() []string {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	return inv.graph.passedOver
}

// Sources returns the sources as they were given.
func (inv *Inventory) Sources() []string { return inv.sources }

// Hosts returns every host in the order of first mention. The implicit localhost is not among them.
func (inv *Inventory) Hosts() []string {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	return slices.Clip(inv.graph.hostOrder)
}

// Host describes one host.
type Host struct {
	// Name differs from the name asked for where localhost, 127.0.0.1 and ::1 stand for each other.
	Name string
	// Implicit marks the localhost that no source mentions. Its address is 127.0.0.1.
	Implicit bool
}

// Host looks a host up.
func (inv *Inventory) Host(name string) (Host, bool) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if h := inv.graph.find(name); h != nil {
		return Host{h.name, h.implicit}, true
	}
	return Host{}, false
}

// Group describes one group by what it holds directly.
type Group struct {
	Name     string
	Hosts    []string
	Children []string
	Priority int
}

// Group looks a group up.
func (inv *Inventory) Group(name string) (Group, bool) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	found := inv.graph.groups[name]
	if found == nil {
		return Group{}, false
	}
	result := Group{Name: name, Hosts: names(found.ownHosts()), Priority: found.priority}
	for _, child := range found.children {
		result.Children = append(result.Children, child.name)
	}
	return result, true
}

// Groups is the `groups` variable: each group's name with all the hosts below it.
func (inv *Inventory) Groups() *value.Dict {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	g := inv.graph
	if g.groupsVar == nil {
		g.groupsVar = value.NewDict(len(g.groupOrder))
		for _, group := range g.groupOrder {
			g.groupsVar.Set(group.name, value.Strings(names(g.hostsBelow(group))))
		}
	}
	return g.groupsVar
}

// GroupNames is a host's `group_names` variable: its groups and their ancestors but `all`, sorted.
func (inv *Inventory) GroupNames(host string) *value.List {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	if h := inv.graph.find(host); h != nil {
		return inv.graph.membershipOf(h).names
	}
	return value.NewList()
}

// AddHost does the work of add_host: it adds the host and the groups if they are new, and lays
// vars over the host's own. It reports whether that changed anything.
func (inv *Inventory) AddHost(name string, groups []string, vars *value.Dict) (changed bool, err error) {
	groups, vars = slices.Clone(groups), vars.Copy()
	return inv.change(func(g *graph) error {
		h := g.hosts[name]
		if h == nil {
			var err error
			if h, err = g.addHost(name, g.all, 0); err != nil {
				return err
			}
		}
		if combined := g.options.Files.Combine(h.vars, vars); !value.Equal(combined, h.vars) {
			h.vars = combined
			g.edits++
		}
		for _, groupName := range groups {
			group, err := g.addGroup(groupName)
			if err != nil {
				return err
			}
			g.join(group, h)
			g.settleGroup(group)
		}
		g.settleHost(h)
		return nil
	})
}

// GroupBy does the work of group_by: it puts a host in a group, below the given parents.
// It reports whether that changed anything.
func (inv *Inventory) GroupBy(host, group string, parents []string) (changed bool, err error) {
	parents = slices.Clone(parents)
	return inv.change(func(g *graph) error {
		h := g.find(host)
		if h == nil {
			return nil // a refresh has removed it
		}
		child, err := g.addGroup(group)
		if err != nil {
			return err
		}
		for _, name := range parents {
			parent, err := g.addGroup(name)
			if err != nil {
				return err
			}
			if err := g.addChild(parent, child); err != nil {
				return err
			}
			g.settleGroup(parent)
		}
		if !slices.Contains(g.membershipOf(h).groups, child) {
			g.join(child, h)
		}
		g.settleGroup(child)
		g.settleHost(h)
		return nil
	})
}

func (inv *Inventory) change(apply func(*graph) error) (bool, error) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	before := inv.graph.edits
	err := apply(inv.graph)
	if err == nil {
		inv.changes = append(inv.changes, apply)
	}
	changed := inv.graph.edits != before
	if changed {
		inv.version.Add(1)
	}
	return changed, err
}
