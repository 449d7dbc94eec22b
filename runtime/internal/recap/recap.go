// Package recap keeps the figures that a playbook ends with.
package recap

import (
	"cmp"
	"slices"

	"playc/ir/value"
	"playc/runtime/event"
)

// Stats counts results for the recap. Only whoever is showing output touches it.
type Stats struct {
	hosts  map[string]*event.HostStats
	custom *value.Dict
}

// Of returns a host's counts, to add to.
func (s *Stats) Of(host string) *event.HostStats {
	if s.hosts == nil {
		s.hosts = map[string]*event.HostStats{}
	}
	if s.hosts[host] == nil {
		s.hosts[host] = &event.HostStats{Name: host}
	}
	return s.hosts[host]
}

// SetCustom applies the result of set_stats. owner is a host, or "_run".
func (s *Stats) SetCustom(owner string, data *value.Dict, aggregate bool) {
	own, _ := s.custom.At(owner).(*value.Dict)
	own = own.Copy()
	for name, v := range data.All() {
		if old, ok := own.Get(name); ok && aggregate {
			v = aggregated(old, v)
		}
		own.Set(name, v)
	}
	if s.custom == nil {
		s.custom = &value.Dict{}
	}
	s.custom.Set(owner, own)
}

func aggregated(old, v value.Value) value.Value {
	if old.TypeName() != v.TypeName() {
		return old
	}
	if d, ok := old.(*value.Dict); ok {
		merged := d.Copy()
		for name, member := range v.(*value.Dict).All() {
			_, nested := member.(*value.Dict)
			if inner, ok := d.At(name).(*value.Dict); ok && nested {
				member = aggregated(inner, member)
			}
			merged.Set(name, member)
		}
		return merged
	}
	if sum, err := value.Add(old, v); err == nil {
		return sum
	}
	return old
}

// Event returns what has been counted, with the hosts by name.
func (s *Stats) Event() *event.Stats {
	recap := &event.Stats{Custom: s.custom.Copy()}
	for _, h := range s.hosts {
		recap.Hosts = append(recap.Hosts, *h)
	}
	slices.SortFunc(recap.Hosts, func(a, b event.HostStats) int { return cmp.Compare(a.Name, b.Name) })
	return recap
}
