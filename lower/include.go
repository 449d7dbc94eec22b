package lower

import (
	"path/filepath"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/playbook"
	"playc/parse/source"
)

// Included is the code that a dynamic include brings in.
type Included struct {
	Body     *ir.Func
	Roles    []*ir.Role    // new to the play
	Handlers []*ir.Handler // new to the play
	// Shareable says that it depends only on the task and the file, so any item and host may use it.
	Shareable bool
}

// IncludedFile returns the file that an include_tasks task of play means by name.
func IncludedFile(play *ir.Play, task *ir.Task, name string) string {
	return findTaskFile(absolute("."), play.Dir, task.Scope, name, task.Handler, true, source.Exists, func(string) bool { return false })
}

// IncludeTasks lowers the file at path for an include_tasks task. play.Roles are the play's roles so far.
func (c *Compiler) IncludeTasks(play *ir.Play, task *ir.Task, path string, render Render) (*Included, error) {
	return c.include(play, task, path, render, func(u *unit, scope *ir.Scope, end ir.Operand) error {
		data, err := c.Files.Load(path)
		if err != nil {
			return located(err, task.Pos)
		}
		if _, ok := data.(*value.List); !ok && data != value.None {
			return diag.Errorf(task.Pos, "included task files must contain a list of tasks")
		}
		nodes, err := c.taskFile(path, task.Handler)
		if err != nil {
			return err
		}
		scope.Dir = filepath.Dir(path)
		if !task.Handler {
			return u.file(nodes, scope, end)
		}
		return u.eachHandler(nodes, scope, func() {}, func(t *playbook.Task, scope *ir.Scope) error {
			return u.task(t, scope, end, taskKind{handler: true})
		})
	})
}

// IncludeRole lowers the role that an include_role task names with its rendered args.
// item holds the variables of the task's loop, if it has one.
func (c *Compiler) IncludeRole(play *ir.Play, task *ir.Task, args, item *value.Dict, render Render) (*Included, error) {
	return c.include(play, task, ir.IncludedRole(args), render, func(u *unit, scope *ir.Scope, end ir.Operand) error {
		return u.bringRole(args, task.Scope.Vars.Copy().Update(item), scope, collections(task.Scope), true, end)
	})
}

// include opens the scope of a dynamic include. Its tasks inherit what lies around the
// include and what it applies, and none of the include's own keywords.
func (c *Compiler) include(play *ir.Play, task *ir.Task, name string, render Render, body func(*unit, *ir.Scope, ir.Operand) error) (*Included, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	growing := *play
	growing.Roles, growing.Handlers = slices.Clip(play.Roles), nil
	u := &unit{Compiler: c, render: render, play: &growing, b: c.newBuilder(name)}
	own := task.Scope
	scope := &ir.Scope{Parent: own.Parent, Pos: task.Pos, Vars: own.Vars, Params: own.Vars, Role: own.Role, Dynamic: true}
	if apply, _ := task.Args.At("apply").(*value.Dict); apply.Len() > 0 {
		block, err := c.Parser.Block(apply, task.Pos, task.Handler)
		if err != nil {
			return nil, err
		}
		scope = newScope(scope, &block.Header)
	}
	end := u.b.Label()
	if err := body(u, scope, end); err != nil {
		return nil, err
	}
	u.b.Mark(end)
	u.b.Emit(ir.OpEnd)
	roles := growing.Roles[len(play.Roles):]
	return &Included{Body: u.b.Finish(), Roles: roles, Handlers: growing.Handlers, Shareable: !u.rendered && len(roles) == 0}, nil
}
