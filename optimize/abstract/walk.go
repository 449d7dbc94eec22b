// Package abstract is a world for the play machine in which values may be unknown.
//
// It walks the unoptimised IR with the inventory's variables, and with Unknowns for facts,
// results and lookups. Where a condition is unknown it takes both ways. Where it is known it
// walks the other side once, as dead code. It connects to nothing, runs no lookup and judges
// nothing: it tells an Observer what it meets.
package abstract

import (
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/vm"
)

// Options say what a walk starts from.
type Options struct {
	Machine       *vm.Machine
	Inputs        []string // variables that a run is given, with values that are not known
	Host          string   // is walked even if others could stand for it
	HidePasswords bool     // treat variables that are named like passwords as secrets
	RolesPath     []string // the project's own folders of roles
	CachedFacts   bool     // take the facts that the host has from a cache as its facts
	OpensVaults   bool     // tell also of the vaults that a host reads through hostvars
	// Reveal, if not nil, opens vaulted values, and nothing is treated as a secret.
	Reveal func(*value.Vaulted) (value.Value, error)
}

// Walk holds what is gathered over all hosts, plays and programs.
type Walk struct {
	Options
	World     World // of the program in hand
	Retracted bool  // a value that seemed certain was not

	observer Observer
	hosts    map[string]*Host
	partial  bool // some hosts are not walked

	inputs    map[string]bool   // given from outside, or at a prompt
	declared  map[string]bool   // demanded by an assert, a fail or an argument spec
	shared    map[string]bool   // set on one host by another
	inventory map[string]string // the level at which the inventory sets a variable for some host
	grouped   bool              // by a group_by that the walk has followed
	regrouped bool              // add_host or group_by has changed the groups
	written   []string          // arguments that may name files that the run makes on the controller
	budget    int               // of tasks in includes, which may recurse without end

	explored  map[diag.Pos]bool // tasks whose dead code has been walked
	visited   map[*ir.Func]bool // and templates
	followed  map[includeKey]bool
	compiled  map[templateKey]*ir.Func
	types     map[*ir.Func][]ir.Type
	records   map[recordKey]*ir.Record
	factNames map[string]bool // whether each name may be a fact's
	binds     map[callShape]bool
	veils     map[value.Value]value.Value

	anyVariables  value.Value // hostvars, one of its members, or vars
	skippedResult *value.Dict
}

const taskBudget = 500_000

// New prepares a walk.
func New(o Options, observer Observer) *Walk {
	k := &Walk{
		Options: o, observer: observer, budget: taskBudget, anyVariables: guess.Of(ir.Dict), skippedResult: skippedResult(),
		inputs: map[string]bool{}, declared: map[string]bool{}, inventory: map[string]string{},
		explored: map[diag.Pos]bool{}, visited: map[*ir.Func]bool{}, followed: map[includeKey]bool{},
		compiled: map[templateKey]*ir.Func{}, types: map[*ir.Func][]ir.Type{}, records: map[recordKey]*ir.Record{}, veils: map[value.Value]value.Value{},
	}
	for _, name := range o.Inputs {
		k.inputs[name] = true
	}
	return k
}

// Declare says that no run gets further without a variable, so from here on it counts as given.
func (k *Walk) Declare(name string) { k.declared[name] = true }

// InventoryLevel says where the inventory sets a variable for some host. It is "" if it does not.
func (k *Walk) InventoryLevel(name string) string { return k.inventory[name] }

// PosOf is where the author wrote v, if it is text.
func PosOf(v value.Value, fallback diag.Pos) diag.Pos {
	if s, ok := v.(value.Str); ok && s.Origin != nil && s.Pos().File != "" {
		return s.Pos()
	}
	return fallback
}
