package project

import (
	"slices"

	"playc/ir"
	"playc/modules"
	"playc/optimize"
	"playc/vm"
)

// Needs is what compiled code will need besides the controller and the core agent, as far as its text tells.
type Needs struct {
	Extended bool       // a module that the core agent lacks
	Modules  []*ir.Task // that call a module which is not native

	action  bool             // an action plugin in Python
	plugins []vm.BuiltinKind // of its filters, tests and lookups in Python
}

// Needs looks at a play's handlers, and at the tasks that the tags select. It does not follow dynamic includes.
func (p *Project) Needs(play *ir.Play) *Needs {
	known, ok := p.needs.Load(play)
	if !ok {
		known, _ = p.needs.LoadOrStore(play, p.needsOf(play.Body, play.Handlers))
	}
	return known.(*Needs)
}

func (p *Project) needsOf(body *ir.Func, handlers []*ir.Handler) *Needs {
	needs := &Needs{}
	p.addNeeds(needs, body)
	for _, handler := range handlers {
		p.addNeeds(needs, handler.Body)
	}
	return needs
}

func (p *Project) addNeeds(needs *Needs, fn *ir.Func) {
	for use := range optimize.Uses(fn) {
		task := use.Task
		if task != nil && task.Excluded {
			continue
		}
		for kind, name := range use.Plugins(p.native) {
			if !slices.Contains(needs.plugins, kind) && p.PluginFile(kind, name) != "" {
				needs.plugins = append(needs.plugins, kind)
			}
		}
		if use.Fn.Code[use.PC].Op != ir.OpTask || task.Resolved == "" {
			continue
		}
		switch found, err := p.Catalog.Action(task.Resolved, nil); {
		case err != nil:
		case found.Plugin != "":
			needs.action = true
		case found.Source != "":
			needs.Modules = append(needs.Modules, task)
		case found.Module != nil && modules.IsExtended(task.Resolved):
			needs.Extended = true
		}
	}
}

// WarmBridge starts Python in the background if the plays call a plugin, so that it loads while hosts are logged in to.
func (p *Project) WarmBridge(plays []*ir.Play) {
	for _, play := range plays {
		p.warm(p.Needs(play), play.Dir)
	}
}

func (p *Project) warm(needs *Needs, playbookDir string) {
	if p.Config.Int("playc.optimize") == 0 || p.NoExec {
		return
	}
	if needs.action {
		p.Python.WarmActions()
	}
	for _, kind := range needs.plugins {
		p.Python.WarmTemplates(kind.String(), playbookDir)
	}
}
