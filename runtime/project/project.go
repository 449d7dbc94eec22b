// Package project opens a project and compiles its playbooks. It connects to nothing.
package project

import (
	"sync"

	"playc/builtins/catalog"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/runtime/config"
	"playc/runtime/factcache"
	"playc/runtime/files"
	"playc/runtime/inventory"
	"playc/runtime/python"
	"playc/runtime/transport"
	"playc/runtime/vars"
	"playc/vm"
)

// Options describe a project. Flags that stand for settings come through Config.
type Options struct {
	Config    *config.Config
	Files     *files.Loader
	Inventory *inventory.Inventory // with its limit set
	FactCache *factcache.Cache     // nil keeps facts in memory
	Python    *python.Bridge       // the one that the inventory was read with, if any
	ExtraVars *value.Dict
	Warn      diag.Sink

	Limit          string // only for ansible_limit
	Tags, SkipTags []string
	StartAtTask    string
	Check          bool
	Connection     transport.Flags

	// Listing is for --syntax-check and the listings: a module or role that exists nowhere is an error of Compile.
	Listing bool
	// NoExec runs no plugin or lookup while playbooks are compiled and checked.
	NoExec bool
	// Changing, if set, is called around each lookup that may change something.
	Changing func() (end func())
}

// Project is what playbooks are compiled against: files, hosts, variables, plugins and settings.
type Project struct {
	Options
	Catalog  *catalog.Catalog // finds the actions, roles and collections that playbooks can name
	Compiler *lower.Compiler
	Machine  *vm.Machine
	Store    *vars.Store

	native vm.Library // without the project's plugins
	needs  sync.Map   // of each play
}

// Close ends the Python bridge.
func (p *Project) Close() { p.Python.Close() }

// PluginFile returns the Python file that has a filter, test or lookup, or "". It runs nothing.
func (p *Project) PluginFile(kind vm.BuiltinKind, name string) string {
	return p.Catalog.PluginFile(kind.String(), name)
}

// IsLocal reports whether a task is known to stay on the controller.
func (p *Project) IsLocal(t *ir.Task) bool {
	if t.Resolved == "" {
		return false
	}
	action, err := p.Catalog.Action(t.Resolved, nil)
	return err == nil && action.Native != nil && action.Native.Local
}
