package abstract

import (
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/modules/argspec"
	"playc/modules/module"
	"playc/vm"
)

// World is everything outside the program. The walk reads no file and knows no
// precedence of its own, so it sees what a run would see.
type World interface {
	// Match returns the inventory's hosts that a pattern selects.
	Match(pattern string) ([]string, error)
	// Likeness is equal for hosts that are so alike that one can stand for the others.
	Likeness(host string) string
	// Groups describes the inventory: each group with its hosts.
	Groups() *value.Dict
	// GroupBy puts hosts in a group. It returns false if the inventory is not to be changed.
	GroupBy(hosts []string, group string) bool
	// InventoryVariables lists every layer of variables that the inventory has for a play.
	InventoryVariables(play *ir.Play) []Layer
	// Sealed reports whether some variables could not be read, as in a vault without its password.
	Sealed() bool
	// Enter starts a play for one of its hosts, which keeps what earlier plays have set.
	Enter(play *ir.Play, hosts []string, host string) Stage

	// Action describes what a task calls.
	Action(task *ir.Task) Action
	// IsPlugin reports whether a filter, test or lookup is not built in, and exists as Python.
	IsPlugin(kind vm.BuiltinKind, name string) bool

	// Files lists the files that match a pattern in the syntax of filepath.Match.
	Files(pattern string) []string
	// Read returns a file's content, and whether it came out of a vault.
	Read(path string) (data []byte, secret bool, err error)
	// Load returns the data in a YAML or JSON file.
	Load(path string) (value.Value, error)
	// Needs says that a run is sure to load a file.
	Needs(path string)
}

// Stage is one host in one play.
type Stage interface {
	// At returns the variables in a scope. items are the loop variables of the dynamic includes around it.
	At(scope *ir.Scope, items []*value.Dict) (Place, error)
	// Set stores variables as set_fact and register do, and Include as include_vars does.
	Set(vars *value.Dict)
	Include(vars *value.Dict)
	// Sealed is the World's, for the variables of this host alone.
	Sealed() bool
	// AddRoles gives the play the roles that an include has brought.
	AddRoles(roles []*ir.Role)

	IncludeTasks(task *ir.Task, path string, items []*value.Dict) (*lower.Included, error)
	IncludeRole(task *ir.Task, args *value.Dict, items []*value.Dict) (*lower.Included, error)
}

// Place is the variables that one host sees in one scope.
type Place interface {
	vm.Variables
	// Env evaluates as a run would, which only works where nothing is unknown.
	Env() vm.Env
	// Definitions lists each layer that sets a variable, the one that wins first.
	Definitions(name string) []Definition
	// SearchPath lists the folders for relative names.
	SearchPath() []string
}

// Layer is the variables from one source.
type Layer struct {
	Label string
	Vars  *value.Dict
}

// Definition is one place that sets a variable.
type Definition struct {
	Label  string // its level of precedence
	Pos    diag.Pos
	Value  value.Value // as written
	Secret bool        // it is in a vault
	Level  ir.Level
}

// Action is what is known of a module or action.
type Action struct {
	Spec       *module.Spec    // nil if there is none to rely on
	Params     []argspec.Param // all of the Spec's
	Effects    ir.Effects
	Bridged    bool // it needs an installed ansible-core
	PowerShell bool
	Plugin     string // the file of its action plugin, if that is not native
	// Source is the text of a module that is not native. Its Spec then comes from its documentation.
	Source []byte
}
