package abstract

import (
	"fmt"

	"playc/ir"
	"playc/ir/value"
	"playc/vm/play"
)

// StandIn is the host that walks a play for which the inventory has none.
const StandIn = "(any host)"

// Host is what one walked host carries from play to play.
type Host struct {
	Name  string
	Alike []string // those that it stands for, itself included
	// Open says that it may have variables that the walk has not seen.
	Open    bool
	facts   []string               // patterns of the facts that its tasks have added
	ghosts  map[string]value.Value // what dead code has set, for other dead code to read
	setters map[string]*ir.Task
	journal Journal
}

func (k *Walk) newHost(name string) *Host {
	return &Host{
		Name: name, Alike: []string{name}, Open: name == StandIn,
		ghosts: map[string]value.Value{}, setters: map[string]*ir.Task{},
	}
}

// chooseHosts picks all, or else two of each kind, since the first host of a group often has a part of its own.
func (k *Walk) chooseHosts(members [][]string, all bool) {
	var names []string
	k.hosts[StandIn] = k.newHost(StandIn)
	plays := map[string]string{}
	for i, hosts := range members {
		for _, name := range hosts {
			if plays[name] == "" && name != StandIn {
				names = append(names, name)
			}
			plays[name] += fmt.Sprint(i, " ")
		}
	}
	kinds := map[string][]*Host{}
	for _, name := range names {
		kind := plays[name] + k.World.Likeness(name)
		if chosen := kinds[kind]; !all && len(chosen) >= 2 && name != k.Host {
			chosen[1].Alike, k.partial = append(chosen[1].Alike, name), true
			continue
		}
		k.hosts[name] = k.newHost(name)
		kinds[kind] = append(kinds[kind], k.hosts[name])
	}
	if k.Host != "" && k.hosts[k.Host] == nil { // group_by may yet bring it into a play
		k.hosts[k.Host] = k.newHost(k.Host)
	}
}

// members are the play's hosts, or the stand-in if it has none or they are not known.
func (k *Walk) members(plan *play.Plan) []string {
	if hosts, err := k.World.Match(plan.Pattern); err == nil && len(hosts) > 0 && plan.Patterns != nil {
		return hosts
	}
	return []string{StandIn}
}

// isPartial reports whether a run has hosts that are not walked.
func (k *Walk) isPartial() bool { return k.partial || k.regrouped }

// Setter is the last task that sets a variable for the host, be it in dead code. It may be nil.
func (h *Host) Setter(name string) *ir.Task { return h.setters[name] }
