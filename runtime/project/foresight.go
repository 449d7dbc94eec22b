package project

import (
	"errors"
	"slices"
	"sync"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/runtime/files"
	"playc/runtime/vars"
	"playc/vm/play"
)

// Foresight loads what a run may come to include. It has files and a compiler of its own, so that the run
// still warns of each file when it gets there, and of none that it never reads.
type Foresight struct {
	Files *files.Loader

	project  *Project
	compiler *lower.Compiler
	bodies   sync.Map // foreseenKey to a func that gives the code
}

type foreseenKey struct {
	task *ir.Task
	what string
}

var errUnforeseeable = errors.New("only the run can tell what this includes")

// NewForesight returns one that has loaded nothing.
func (p *Project) NewForesight() *Foresight {
	quiet := func(*diag.Diagnostic) {}
	f, o := &Foresight{project: p, Files: p.Files.Apart(quiet)}, p.lowerOptions()
	o.Files, o.Warn, o.Parser.Warn, o.Wary = f.Files, quiet, quiet, true
	f.compiler = lower.New(o)
	return f
}

// Include returns the code that an include would bring in, unless that depends on variables or would change the rest of the play.
func (f *Foresight) Include(variables *vars.Play, task *ir.Task, target play.Target) (*ir.Func, error) {
	key := foreseenKey{task, target.Name}
	if task.Kind == ir.IncludeRole {
		key.what += value.Repr(value.NewList(target.Args, target.Item.Copy()))
	}
	load, _ := f.bodies.LoadOrStore(key, sync.OnceValues(func() (*ir.Func, error) {
		included, err := include(f.compiler, variables, task, target, func(*ir.Play, *ir.Scope, value.Value) (value.Value, error) { return nil, errUnforeseeable })
		if err != nil {
			return nil, err
		} else if slices.ContainsFunc(included.Roles, func(r *ir.Role) bool { return r.Public }) {
			return nil, errUnforeseeable
		}
		return included.Body, f.project.PrepareIncluded(included)
	}))
	return load.(func() (*ir.Func, error))()
}
