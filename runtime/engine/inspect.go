package engine

import (
	"context"

	"playc/ir"
	"playc/runtime/vars"
	"playc/vm"
)

// Machine is the VM's shared part. A caller that only inspects may set PureOnly before anything is compiled.
func (e *Engine) Machine() *vm.Machine { return e.machine }

// VariableOptions make a store of variables like the run's own, for a caller that walks a program without running it.
func (e *Engine) VariableOptions() vars.Options { return e.store.Options }

// Controller is this machine as the templates in a scope see it. dir is playbook_dir.
func (e *Engine) Controller(ctx context.Context, dir string, scope *ir.Scope) vm.Controller {
	return &controller{engine: e, ctx: ctx, dir: dir, scope: scope}
}
