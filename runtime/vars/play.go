package vars

import (
	"slices"
	"sync"
	"sync/atomic"

	"playc/ir"
	"playc/ir/value"
	machine "playc/vm/play"
)

// Play is the variables that the hosts of a play share.
type Play struct {
	*ir.Play
	store *Store

	// Prompted holds the answers to vars_prompt, and Title the play's rendered name.
	// Both are set before any host starts.
	Prompted *value.Dict
	Title    value.Value

	exported atomic.Pointer[exports]
	byRole   sync.Map // *ir.Role to *roleLayers
	files    sync.Map // *Host to *loadedFiles; the key is a nil *Host if no name is a template

	mu         sync.Mutex
	started    bool
	all, batch []string
	member     map[string]bool // all as a set, once AddHost needs it
	removed    map[string]bool
	standing   map[string]machine.Standing
	lists      map[string]*value.List
}

// exports is what a play's roles show to all of its tasks.
type exports struct {
	roles          []*ir.Role
	defaults, vars tier
}

// tier is a run of layers, weakest first: as they were written, and flattened for speed.
type tier struct{ exact, flat []Layer }

// Play starts the variables of a play, or of one batch of it.
func (s *Store) Play(play *ir.Play) *Play {
	p := &Play{Play: play, store: s, Title: play.Name, removed: map[string]bool{}, standing: map[string]machine.Standing{}}
	if !value.Truth(play.Name) {
		p.Title = play.Keywords.At("hosts")
	}
	p.exported.Store(&exports{})
	p.AddRoles(play.Roles)
	return p
}

// AllRoles lists the play's roles, with those included so far.
func (p *Play) AllRoles() []*ir.Role { return p.exported.Load().roles }

// AddRoles adds the roles that an include brought in.
func (p *Play) AddRoles(roles []*ir.Role) {
	next := *p.exported.Load()
	next.roles = append(next.roles, roles...)
	var defaults, vars []Layer
	for _, role := range roles {
		if role.Public {
			defaults, vars = appendTree(defaults, role, defaultsOf), appendTree(vars, role, varsOf)
		}
	}
	next.defaults, next.vars = p.store.extend("role defaults", next.defaults, defaults), p.store.extend("role vars", next.vars, vars)
	p.exported.Store(&next)
}

// SetHosts says which hosts the play has, and which of them are in this batch.
func (p *Play) SetHosts(all, batch []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.all, p.batch, p.member, p.lists, p.started = slices.Clip(all), batch, nil, nil, true
}

// AddHost counts a host that add_host made among the play's.
func (p *Play) AddHost(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.member == nil {
		p.member = make(map[string]bool, len(p.all))
		for _, host := range p.all {
			p.member[host] = true
		}
	}
	if !p.member[name] {
		p.all, p.member[name], p.lists = append(p.all, name), true, nil
	}
}

// Remove takes a host that failed or ended out of ansible_play_hosts and ansible_play_batch.
func (p *Play) Remove(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.removed[name], p.lists = true, nil
}

// SetStanding changes a host's standing for the rest of the batch.
func (p *Play) SetStanding(name string, standing machine.Standing) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.standing[name], p.lists = standing, nil
}

type hostList struct {
	names []string
	list  *value.List
}

// listOf spares a play with `serial: 1` a new list of all its hosts for each of them.
func (s *Store) listOf(names []string) *value.List {
	last := s.allHosts.Load()
	if last == nil || len(names) == 0 || len(last.names) != len(names) || &last.names[0] != &names[0] {
		last = &hostList{names, value.Strings(names)}
		s.allHosts.Store(last)
	}
	return last.list
}

// hostsBeforeStart is what the play's own keywords see. As in the reference, a pattern that is a template stands for all.
func (p *Play) hostsBeforeStart() (all, batch []string) {
	batch, _ = p.store.Inventory.Match("all") // the run reports a pattern that is wrong
	hosts := p.Keywords.At("hosts")
	if hosts == value.None || value.IsLazy(hosts) {
		return batch, batch
	}
	var patterns []string
	for _, pattern := range value.Listed(hosts) {
		patterns = append(patterns, value.Text(pattern))
	}
	all, _ = p.store.Inventory.Match(patterns...)
	return all, batch
}

// hostList builds each list of hosts once for all who ask, until the hosts change.
func (p *Play) hostList(variable string) *value.List {
	p.mu.Lock()
	defer p.mu.Unlock()
	if list := p.lists[variable]; list != nil {
		return list
	}
	if !p.started {
		p.all, p.batch = p.hostsBeforeStart()
	}
	names := p.batch
	if variable == "ansible_play_hosts_all" || variable == "ansible_play_hosts" {
		if names = p.all; len(p.removed) == 0 {
			return p.store.listOf(names)
		}
	}
	if variable != "ansible_play_hosts_all" {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			switch variable {
			case "ansible_current_hosts":
				return p.standing[name] != machine.Current
			case "ansible_failed_hosts":
				return p.standing[name] != machine.GivenUp
			}
			return p.removed[name]
		})
	}
	if p.lists == nil {
		p.lists = map[string]*value.List{}
	}
	p.lists[variable] = value.Strings(names)
	return p.lists[variable]
}
