package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"playc/builtins/catalog"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/playbook"
	"playc/runtime/transport"
	"playc/vm"
)

// NeedsBridge says why name, which file has, cannot run, or returns nil.
func (p *Project) NeedsBridge(name, file string) error {
	if err := p.Python.Missing(); err != nil {
		return fmt.Errorf("%s (%s) needs ansible-core, but %w", name, file, err)
	}
	return nil
}

// Unrunnable says why an action that is not native cannot run, or "" if it can.
func (p *Project) Unrunnable(a *catalog.Action) string {
	if p.Python.Needed(a) && p.Python.Missing() != nil {
		return p.NeedsBridge(a.Name, cmp.Or(a.Plugin, a.Source)).Error()
	}
	return ""
}

func (p *Project) unrunnablePlugin(kind vm.BuiltinKind, name string) string {
	if file := p.PluginFile(kind, name); file != "" && p.Python.Missing() != nil {
		return p.NeedsBridge(name, file).Error()
	}
	return ""
}

// PluginFor returns the file of a connection or become method that playc lacks, or that the user's own
// hides playc's with. It returns "" if playc's serves, and an error if nothing can.
func (p *Project) PluginFor(kind, name string, native func(string) error) (file string, err error) {
	if err = native(name); err != nil {
		file = p.Catalog.PluginFile(kind, name)
	} else if short := strings.TrimPrefix(name, "ansible.legacy."); !strings.Contains(short, ".") {
		file = p.Catalog.OwnFile(kind, short)
	}
	if file != "" {
		err = p.NeedsBridge(name, file)
	}
	return file, err
}

func (p *Project) checkConnection(name string) error {
	_, err := p.PluginFor("connection", name, transport.CheckConnection)
	return err
}

func (p *Project) checkBecome(name string) error {
	_, err := p.PluginFor("become", name, transport.CheckBecome)
	return err
}

// PluginRunsOnce reports whether the task's action plugin asks to run for the first host only.
func (p *Project) PluginRunsOnce(task *ir.Task) bool {
	if task.Resolved == "" {
		return false
	}
	found, err := p.Catalog.Action(task.Resolved, nil)
	return err == nil && found.Once
}

// StandIn returns the action in Python that a native one hands over to, or nil.
func (p *Project) StandIn(name string) *catalog.Action {
	if found, err := p.Catalog.Interpreted(name, nil); err == nil && !found.IsNative() && p.Python.Missing() == nil {
		return found
	}
	return nil
}

// refuseOwn names a plugin of the user's that would take the place of a built-in one, where playc cannot let it.
func (p *Project) refuseOwn(kind, name string, pos diag.Pos) *diag.Diagnostic {
	short := strings.TrimPrefix(name, "ansible.legacy.")
	file := p.Catalog.OwnFile(kind, short)
	if file == "" || strings.Contains(short, ".") {
		return nil
	}
	d := diag.Parsef(pos, "The %s plugin %s hides the built-in %s, and playc cannot run it in that place.", kind, file, short)
	d.Name = "unsupported"
	return d.WithHint("rename the plugin, or ask for ansible.builtin.%s", short)
}

// hiddenBuiltins refuses the user's own cache and strategy plugins under built-in names.
func (p *Project) hiddenBuiltins(programs []*ir.Program) (refusals diag.List) {
	refuse := func(kind, name, builtins string, pos diag.Pos) {
		if d := p.refuseOwn(kind, name, pos); d != nil && slices.Contains(strings.Fields(builtins), playbook.ShortName(name)) {
			refusals = append(refusals, d)
		}
	}
	refuse("cache", p.Config.String("CACHE_PLUGIN"), "memory jsonfile", diag.Pos{})
	const strategies = "linear free host_pinned debug"
	for _, program := range programs {
		for _, play := range program.Plays {
			written := play.Setting(ir.Strategy).Written
			names := []string{cmp.Or(value.TextOrEmpty(written), p.Config.String("DEFAULT_STRATEGY"))}
			if value.IsLazy(written) {
				names = strings.Fields(strategies)
			}
			for _, name := range names {
				refuse("strategy", name, strategies, play.Pos)
			}
		}
	}
	return refusals
}
