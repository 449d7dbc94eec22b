package invoke

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"playc/builtins/catalog"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/runtime/project"
	"playc/runtime/python"
	"playc/runtime/vars"
	"playc/vm"
	"playc/vm/play"
)

// site is a Turn as the play machine drives it.
type site struct {
	turn     Turn
	effects  Effects
	found    *catalog.Action // by the attempt in hand
	paths    *sync.Map
	fallback func(name string) (value.Value, bool)
}

// Sites keeps registers from one turn to the next. Its zero value is ready, and serves one Runner.
type Sites struct {
	idle  sync.Pool
	paths sync.Map // includedName to the file that it means
}

type includedName struct {
	task *ir.Task
	name string
}

// Take takes a host through its task. It changes nothing that another turn can see.
func (sites *Sites) Take(ctx context.Context, r *Runner, setup Setup, effects Effects) *play.Outcome {
	s, ok := sites.idle.Get().(*site)
	if !ok {
		s = &site{}
		s.fallback, s.turn.frame = s.turn.connectionVariable, r.Project.Machine.NewFrame(&s.turn.view, &s.turn.controller)
	}
	defer sites.idle.Put(s)
	t, task := &s.turn, setup.Step.Task
	t.Setup, t.Runner, s.effects, s.paths = setup, r, effects, &sites.paths
	t.machine.Within, t.machine.Finished = setup.Within, setup.Finished
	t.controller = project.Controller{Project: r.Project, Ctx: ctx, Dir: t.Play.Dir, Scope: task.Scope, Turn: s, Ahead: t.Ahead}
	place := vars.Place{Play: t.Play, Host: t.Vars, Scope: task.Scope, Items: t.Host.Top().Items, Controller: &t.controller, OneTask: true}
	if err := r.Project.Store.Open(&t.view, place); err != nil {
		return &play.Outcome{Host: t.Host, Task: task, Fatal: err}
	}
	if t.view.Fallback = s.fallback; t.Edits != nil {
		t.view.Locals = t.Edits.Vars.Copy()
	}
	defer func() {
		t.settleCost()
		t.plugins.End()
		t.controller.Turn = nil // a value that outlives the turn may still hold its controller
	}()
	return t.machine.Take(t.Step, t.Host, s)
}

func (s *site) Start(fn *ir.Func, pc int)                 { s.turn.frame.Start(fn, pc) }
func (s *site) Run() (*ir.Instr, error)                   { return s.turn.frame.Run() }
func (s *site) Get(o ir.Operand) value.Value              { return s.turn.frame.Get(o) }
func (s *site) Set(o ir.Operand, v value.Value)           { s.turn.frame.Set(o, v) }
func (s *site) Jump(pc int)                               { s.turn.frame.Jump(pc) }
func (s *site) PC() int                                   { return s.turn.frame.PC() }
func (s *site) Pos() diag.Pos                             { return s.turn.frame.Pos() }
func (s *site) Reach() play.Reach                         { return play.Certain }
func (s *site) Render(v value.Value) (value.Value, error) { return s.turn.frame.Env().Resolve(v) }

func (s *site) Items(terms value.Value, lookup string) (value.Value, error) {
	if lookup == "" {
		if hint := vm.RereadHint(terms); hint != "" && !s.turn.frame.Env().Dialect().Rereads() {
			return nil, diag.Errorf(s.Pos(), "%w", play.NotAListError(terms)).WithHint("%s", hint)
		}
		return terms, nil
	}
	env := s.turn.frame.Env()
	terms = env.Expand(terms)
	list, isList := terms.(*value.List)
	if _, isDict := terms.(*value.Dict); isDict && env.Dialect().Has(ir.ListedTerms) && (lookup == "list" || lookup == "indexed_items") {
		return nil, fmt.Errorf("with_%s expects a list", lookup)
	} else if !isList {
		list = value.NewList(terms)
	}
	var named *value.Dict
	if strings.HasSuffix("."+lookup, ".first_found") { // it looks in the folder that the task's action would
		named = value.NewDict(1).Set("with_action", value.String(s.turn.Step.Task.Action))
	}
	items, err := env.Apply(vm.Lookup, lookup, list.Items(), named)
	if err != nil {
		return nil, err
	}
	return value.Finish(items)
}

func (s *site) Defined(name string) bool {
	_, defined := s.turn.view.Defined(name)
	return defined
}

func (s *site) SetLocal(name string, v value.Value) {
	view := &s.turn.view
	if view.Locals == nil {
		view.Locals = value.NewDict(4)
	}
	view.Locals.Set(name, v)
}

func (s *site) SetItem(variables *value.Dict) { s.SetLocals(play.SetFact, variables, play.Certain) }

func (s *site) SetLocals(layer play.Layer, variables *value.Dict, _ play.Reach) {
	if layer == play.Facts {
		earlier, _ := s.turn.view.Lookup("ansible_facts")
		known, _ := earlier.(*value.Dict)
		variables = s.turn.Runner.Project.Store.FactVariables(known, variables)
	}
	for name, v := range variables.All() {
		s.SetLocal(name, v)
	}
}

func (s *site) AsVariable(result *value.Dict, _ bool) value.Value {
	return s.effects.AsVariable(result)
}

func (s *site) Begin(a *play.Attempt, k *play.Keywords, _ int, _ play.Reach) {
	t := &s.turn
	t.Attempt, t.Keywords, t.delegate, t.resolved = a, k, nil, nil
}

func (*site) Keyword(_ ir.Keyword, v value.Value) value.Value { return v }
func (*site) Refuse(why *diag.Diagnostic, _ ir.Refusal) error { return why }

func (s *site) Delegate(name string) (string, error) {
	t, p := &s.turn, s.turn.Runner.Project
	if host, ok := p.Inventory.Host(name); ok && !host.Implicit {
		name = host.Name
	}
	place, view := t.view.Place, &vars.View{}
	place.Host = p.Store.Host(name)
	if err := p.Store.Open(view, place); err != nil {
		return "", err
	}
	view.Locals, t.delegate = t.view.Locals.Copy().Set("inventory_hostname", value.String(t.Host.Name)), view
	return name, nil
}

func (s *site) Action(name value.Value) (full string, err error) {
	var search []string
	if task := s.turn.Step.Task; task.Resolved == "" {
		search = task.Collections()
	}
	if s.found, err = s.turn.Runner.Project.Catalog.Action(value.Text(name), search); err != nil {
		return "", err
	}
	return s.found.Name, nil
}

func (s *site) Call(args *value.Dict) (*value.Dict, error) {
	t := &s.turn
	if t.Step.Task.Meta == ir.ResetConnection {
		t.reconnect()
		return nil, nil
	}
	t.Edits.Apply(args)
	if err := s.effects.Admit(t, s.found.Name, args); err != nil {
		return nil, err
	}
	if t.Attempt.Args != nil || t.Runner.Project.Python.HasCallbacks() {
		t.Attempt.Args = args.Copy()
	}
	c := &Call{Turn: t, Found: s.found, effects: s.effects, ctx: t.Runner.Patient, args: args}
	if c.IsLocal() || c.Found.Name == "ansible.builtin.wait_for_connection" { // an interrupt has nothing to wait for
		c.ctx = t.Runner.Eager
	}
	return c.perform()
}

func (s *site) Include(args, item *value.Dict) ([]play.Target, error) {
	t, task := &s.turn, s.turn.Step.Task
	t.Edits.Apply(args)
	if err := s.effects.Admit(t, s.found.Name, args); err != nil {
		return nil, err
	}
	target := play.Target{Name: ir.IncludedRole(args), Args: args, Item: item}
	if task.Kind == ir.IncludeTasks {
		key := includedName{task, value.TextOrEmpty(args.At(ir.RawParams))}
		path, known := s.paths.Load(key)
		if !known {
			path, _ = s.paths.LoadOrStore(key, lower.IncludedFile(t.Play.Play, task, key.name))
		}
		target.Name = path.(string)
	}
	return []play.Target{target}, nil
}

func (s *site) EditInventory(edit play.InventoryEdit) (changed bool, err error) {
	return s.turn.Runner.EditInventory(s.turn.Play, edit)
}

// EditInventory adds a host or a group during a play, and reports whether that changed anything.
func (r *Runner) EditInventory(during *vars.Play, edit play.InventoryEdit) (changed bool, err error) {
	r.inventoryMu.Lock()
	defer r.inventoryMu.Unlock()
	if edit.Group != "" {
		return r.Project.Inventory.GroupBy(edit.Host, edit.Group, edit.Groups)
	}
	if changed, err = r.Project.Inventory.AddHost(edit.Host, edit.Groups, edit.Vars); changed {
		during.AddHost(edit.Host)
	}
	return changed, err
}

// Fatal ends the run at an interrupt. A turn that is changing a host is only ended in a wait, or by leaving at once.
func (s *site) Fatal(err error) error {
	if ended := s.turn.controller.Ctx.Err(); ended != nil {
		return ended
	} else if interrupted := s.turn.Runner.Eager.Err(); interrupted != nil && errors.Is(err, interrupted) {
		return interrupted
	}
	return nil
}

func (s *site) Wait(seconds float64) error              { return s.effects.Wait(seconds) }
func (s *site) Report(p play.Progress, a *play.Attempt) { s.effects.Report(&s.turn, p, a) }
func (s *site) Warn(d *diag.Diagnostic)                 { s.effects.Warn(d) }
func (s *site) Impure(changes bool) error               { return s.effects.Impure(&s.turn, changes) }
func (s *site) WillRead(path string) error              { return s.effects.WillRead(path) }
func (s *site) Conceal(secret string)                   { s.turn.Runner.Secrets.Add(value.String(secret)) }
func (s *site) PluginSession() *python.Session          { return &s.turn.plugins }
