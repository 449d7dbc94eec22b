package project

import (
	"playc/ir"
	"playc/vm"
)

// WarmBridge starts Python in the background if a play's own code calls a plugin, so that it loads while hosts are logged in to.
func (p *Project) WarmBridge(plays []*ir.Play) {
	if p.Config.Int("playc.optimize") == 0 || p.NoExec {
		return
	}
	for _, play := range plays {
		if p.callsPlugin(play.Body) {
			p.Python.Warm()
			return
		}
	}
}

func (p *Project) callsPlugin(fn *ir.Func) bool {
	kinds := map[ir.Op]vm.BuiltinKind{ir.OpFilter: vm.Filter, ir.OpTest: vm.Test, ir.OpLookup: vm.Lookup}
	var task *ir.Task
	for i := range fn.Code {
		switch in := &fn.Code[i]; {
		case in.Op == ir.OpTask:
			if task = fn.Tasks[in.A]; task.Excluded || task.Resolved == "" {
				continue
			}
			if found, err := p.Catalog.Action(task.Resolved, nil); err == nil && found.Plugin != "" {
				return true
			}
		case task != nil && !task.Excluded && (in.Op == ir.OpFilter || in.Op == ir.OpTest || in.Op == ir.OpLookup):
			if kind, name := kinds[in.Op], fn.Text(in.A); p.native.Find(kind, name) == nil && p.PluginFile(kind, name) != "" {
				return true
			}
		}
	}
	return false
}
