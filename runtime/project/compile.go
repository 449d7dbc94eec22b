package project

import (
	"context"

	"playc/ir"
	"playc/ir/value"
	"playc/lower"
	"playc/runtime/vars"
	"playc/vm/play"
)

// Compile lowers the playbook in a file, or the one with that name in a collection.
func (p *Project) Compile(ctx context.Context, name string) (*ir.Program, error) {
	return p.Compiler.Playbook(name, p.Renderer(ctx, nil))
}

// CompileData lowers a playbook that is a value. dir is its playbook_dir.
func (p *Project) CompileData(ctx context.Context, name, dir string, data value.Value) (*ir.Program, error) {
	return p.Compiler.Data(name, dir, name, data, p.Renderer(ctx, nil))
}

// Renderer evaluates templates with the variables that belong to no host.
// items are the loop variables of the dynamic includes around them.
func (p *Project) Renderer(ctx context.Context, items []*value.Dict) lower.Render {
	return func(play *ir.Play, scope *ir.Scope, v value.Value) (value.Value, error) {
		view, err := p.View(ctx, vars.Place{Play: p.Store.Play(play), Scope: scope, Items: items})
		if err != nil {
			return nil, err
		}
		return view.Env().Resolve(v)
	}
}

// View returns the variables at a place, outside any turn.
func (p *Project) View(ctx context.Context, place vars.Place) (*vars.View, error) {
	place.Controller = &Controller{Project: p, Ctx: ctx, Dir: place.Play.Dir, Scope: place.Scope}
	view := &vars.View{}
	return view, p.Store.Open(view, place)
}

// Render evaluates templates at a place.
func (p *Project) Render(ctx context.Context, place vars.Place) ir.Render {
	return func(v value.Value) (value.Value, error) {
		view, err := p.View(ctx, place)
		if err != nil {
			return nil, err
		}
		return view.Env().Resolve(v)
	}
}

// Include lowers what a dynamic include brings in, for a play with the roles that it has so far.
func (p *Project) Include(variables *vars.Play, task *ir.Task, target play.Target, render lower.Render) (*lower.Included, error) {
	return include(p.Compiler, variables, task, target, render)
}

func include(c *lower.Compiler, variables *vars.Play, task *ir.Task, target play.Target, render lower.Render) (*lower.Included, error) {
	grown := *variables.Play
	if grown.Roles = variables.AllRoles(); task.Kind == ir.IncludeTasks {
		return c.IncludeTasks(&grown, task, target.Name, render)
	}
	return c.IncludeRole(&grown, task, target.Args, target.Item, render)
}
