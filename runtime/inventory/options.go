package inventory

import (
	"context"
	"io"
	"sync/atomic"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/config"
	"playc/runtime/factcache"
	"playc/runtime/files"
)

// Options are what reading an inventory needs. Each may be left out.
type Options struct {
	Config *config.Config
	Files  *files.Loader
	Warn   diag.Sink
	// Verbose receives the remarks that the reference prints at -v and above.
	Verbose func(level int, text string)
	// Stderr receives what inventory scripts write there.
	Stderr io.Writer

	// ExtraVars are the variables given with -e, for constructed's use_extra_vars.
	ExtraVars *value.Dict
	// Python runs the plugins that are not built in. Without it they are refused.
	Python Python

	shut    bool         // the gate is, so no script or Python plugin runs, nor a lookup in a plugin's templates
	plugged *atomic.Bool // a vars plugin has been asked for a task
}

// Python is the way to inventory and vars plugins that are written in Python.
type Python interface {
	// Missing says why no plugin can run, or returns nil.
	Missing() error
	// Own returns the file of the user's own plugin with a short name, which hides a built-in one, or "". It runs nothing.
	Own(kind, name string) string
	// Inventory runs a plugin on a source, and answers as a script does to --list.
	// It returns nil if the plugin does not want the source. known is what earlier sources gave, in the same form.
	Inventory(ctx context.Context, plugin, source string, known *value.Dict) (*value.Dict, error)
	// VarsDirs returns the vars_plugins folders of the playbooks and roles, whose plugins are asked about every folder.
	VarsDirs() []string
	// Vars returns what the vars plugins of a stage, "inventory" or "task", have in dir for a host or group:
	// those that come before host_group_vars, and those that come after it.
	Vars(stage, dir, name string, isHost bool) (before, after *value.Dict, err error)
	// FactCache returns a cache plugin.
	FactCache(name string) (factcache.Plugin, error)
}

func (o *Options) merge(layers []Layer) *value.Dict {
	merged := value.NewDict(0)
	for _, layer := range layers {
		merged = o.Files.Combine(merged, layer.Vars)
	}
	return merged
}
