// Package vars answers "what is this variable, for this host, at this task?".
//
// Variables lie in layers, in Ansible's order of precedence. A layer is shared
// by every host that sees it and is never merged into a copy: a look-up walks
// down from the strongest layer. A host owns only what its tasks have set.
// Values come out as they were written; the VM renders their templates.
package vars

import (
	"slices"
	"sync"
	"sync/atomic"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/factcache"
	"playc/runtime/files"
	"playc/runtime/inventory"
	"playc/vm"
)

// Layer is the variables from one source, with a label that names its level of precedence.
type Layer = inventory.Layer

// Options are what all the variables of a run have in common.
type Options struct {
	Inventory *inventory.Inventory
	Files     *files.Loader
	Machine   *vm.Machine
	Cache     *factcache.Cache
	Extra     *value.Dict // from -e
	Magic     *value.Dict // those that hold for the whole run, such as ansible_version
	Warn      diag.Sink

	MergeHashes bool // hash_behaviour=merge
	InjectFacts bool // facts are also variables of their own
	// VarsRoot is playbook_vars_root. With "bottom" or "all", a task reads group_vars and
	// host_vars in the first or in all of its TaskDirs, instead of beside the playbook.
	VarsRoot string
}

// Store holds the variables of a run. It is safe for concurrent use.
type Store struct {
	Options

	mu    sync.RWMutex
	hosts map[string]*Host

	edits     atomic.Uint64            // of any host's variables or facts
	allHosts  atomic.Pointer[hostList] // of the last play, which its batches share
	flattened sync.Map                 // the last tier of each label, since a check enters a play once for each host
}

// NewStore returns a Store in which nothing has been set.
func NewStore(options Options) *Store {
	return &Store{Options: options, hosts: map[string]*Host{}}
}

// Host returns the variables of the host with that name, which need not be in the inventory.
func (s *Store) Host(name string) *Host {
	s.mu.RLock()
	h := s.hosts[name]
	s.mu.RUnlock()
	if h != nil {
		return h
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if h = s.hosts[name]; h == nil {
		h = &Host{Name: name, store: s}
		s.hosts[name] = h
	}
	return h
}

// flatten turns layers, weakest first, into fewer that answer alike. A play
// with a hundred roles then costs one look-up, not a hundred.
func (s *Store) flatten(label string, layers []Layer) []Layer {
	if len(layers) <= 2 || s.MergeHashes {
		return layers
	}
	if last, ok := s.flattened.Load(label); ok && slices.Equal(last.(tier).exact, layers) {
		return last.(tier).flat
	}
	flat := []Layer{merged(label, layers)}
	s.flattened.Store(label, tier{exact: slices.Clone(layers), flat: flat})
	return flat
}

func merged(label string, layers []Layer) Layer {
	all := layers[0].Vars.Copy()
	for _, layer := range layers[1:] {
		all.Update(layer.Vars)
	}
	return Layer{Label: label, Vars: all}
}

// extend lays more layers over a tier. A flat one joins the one below only when it is half as large,
// so a play that includes role after role does not copy all their variables each time.
func (s *Store) extend(label string, t tier, more []Layer) tier {
	if len(more) == 0 {
		return t
	} else if t.exact = append(t.exact, more...); s.MergeHashes {
		return tier{t.exact, t.exact}
	}
	t.flat = slices.Clone(t.flat)
	for _, layer := range s.flatten(label, more) {
		t.flat = append(t.flat, layer)
		for n := len(t.flat); n > 2 && 2*t.flat[n-1].Vars.Len() >= t.flat[n-2].Vars.Len(); n-- {
			t.flat = append(t.flat[:n-2], merged(label, t.flat[n-2:]))
		}
	}
	return t
}
