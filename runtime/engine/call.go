package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"playc/builtins/action"
	"playc/builtins/catalog"
	"playc/ir"
	"playc/ir/value"
	"playc/parse/playbook"
	"playc/runtime/event"
	"playc/runtime/transport"
	"playc/vm"
)

// callError is an error of the action itself, once its arguments are rendered.
type callError struct{ error }

func (e callError) Unwrap() error { return e.error }

// layered lays one dict of arguments over another.
func layered(low, high value.Value) (*value.Dict, error) {
	merged := &value.Dict{}
	for _, layer := range []value.Value{low, high} {
		d, ok := layer.(*value.Dict)
		if !ok && layer != value.Omit {
			return nil, fmt.Errorf("Task args must resolve to a 'dict' not '%s'.", layer.TypeName())
		}
		merged.Update(d)
	}
	return merged, nil
}

// withDefaults returns a copy of args with the task's module_defaults for an action beneath them.
func (t *turn) withDefaults(name string, args value.Value) (*value.Dict, error) {
	byAction, _ := t.step.task.Keywords.At("module_defaults").(*value.Dict)
	own, err := layered(value.Omit, args)
	if byAction == nil || err != nil {
		return own, err
	}
	env, defaults := t.vm.Env(), &value.Dict{}
	for _, layer := range playbook.Listed(byAction.At(name)) {
		if playbook.IsWholeTemplate(layer) {
			if layer, err = env.Resolve(layer); err != nil {
				return nil, err
			}
		}
		if defaults, err = layered(defaults, layer); err != nil {
			return nil, err
		}
	}
	for key, raw := range defaults.All() {
		// An argument that is omitted takes the module's own default, not the playbook's.
		if own.Has(key) || name == t.current.action && t.step.task.Args.Has(key) {
			continue
		}
		v, err := env.Resolve(raw)
		if err != nil {
			return nil, err
		}
		if v != value.Omit {
			own.Set(key, v)
		}
	}
	return own, nil
}

// call runs the task's action once.
func (t *turn) call(name, given value.Value) (*value.Dict, error) {
	var search []string
	if t.step.task.Resolved == "" {
		for _, collection := range playbook.Listed(t.step.task.Keywords.At("collections")) {
			search = append(search, value.Text(collection))
		}
	}
	found, err := t.catalog.Action(value.Text(name), search)
	if err != nil {
		return nil, callError{err}
	}
	t.current.action = found.Name
	args, err := t.withDefaults(found.Name, given)
	if err != nil {
		return nil, err
	}
	if t.edits != nil {
		t.edits.apply(args)
	}
	if err := t.admitCall(found, args); err != nil {
		return nil, err
	}
	if isInclude(t.step.task.Resolved) {
		result := includeResult(found.Name, args)
		if t.loop.items == nil {
			result.Set("changed", value.False)
		}
		return result, nil
	}
	if t.scout == nil && (t.frame.rescuable(t.step.task) || t.python.HasCallbacks()) {
		t.current.args = args.Copy()
	}
	result, err := t.runAction(found, args)
	if err != nil {
		return nil, callError{err}
	}
	if !result.Has("failed") && !result.Has("_ansible_raised") {
		rc, has := result.Get("rc")
		result.Set("failed", value.Bool(has && value.Text(rc) != "0"))
	}
	if t.keywords.attempts++; t.tries() > 1 {
		result.Set("attempts", value.Int(t.keywords.attempts))
	}
	if !result.Has("changed") {
		result.Set("changed", value.False)
	}
	return result, nil
}

func (t *turn) runAction(found *catalog.Action, args *value.Dict) (result *value.Dict, err error) {
	switch {
	case found.Control:
		return nil, fmt.Errorf("%s cannot be chosen by a template", found.Name)
	case !found.IsNative() && t.unrunnable(found) != "":
		return nil, errors.New(t.unrunnable(found))
	case t.scout != nil:
		if err := t.scout.admit(t, found); err != nil {
			return nil, err
		}
	case t.ctx.Err() != nil:
		return nil, t.ctx.Err()
	default:
		t.charge(found)
		t.startWaiting()
	}
	c := &actionCall{turn: t, ctx: t.patient, found: found, args: args}
	defer func() { c.ended(err) }()
	if native := found.Native; native != nil && native.Local && found.Plugin == "" {
		c.ctx = t.ctx
	} else if t.keywords.timeout > 0 && t.scout == nil { // the time limit is not for the queue
		if err := c.change(); err != nil {
			return nil, err
		}
	}
	if seconds := t.keywords.timeout; seconds > 0 {
		var cancel context.CancelFunc
		c.ctx, cancel = context.WithTimeoutCause(c.ctx, time.Duration(seconds)*time.Second, timeoutError(seconds))
		defer func() {
			if cause := context.Cause(c.ctx); cause != nil {
				result, err = nil, cause
			}
			cancel()
		}()
	}
	if t.current.delegate != nil {
		if target, err := t.target(); err == nil {
			t.current.address, t.current.via = target.Connection().Address, delegatedVars(target.Connection())
		}
	}
	return c.dispatch()
}

// actionCall is one call of an action. It is what the action knows as its action.Task.
type actionCall struct {
	*turn
	ctx   context.Context
	found *catalog.Action
	args  *value.Dict

	endChange func() // set once it may change a host
	detach    int    // the time limit of a job that Module is to leave running
	asyncDir  string
}

// ended closes the call's change, if it had one.
func (c *actionCall) ended(err error) {
	if c.endChange == nil {
		return
	}
	c.endChange()
	if lost, ok := errors.AsType[*transport.UnreachableError](err); ok && lost.InFlight || err != nil && c.patient.Err() != nil {
		c.outcome.inFlight = true
		c.outcome.wouldNotify = append(c.outcome.wouldNotify, topicsOf(c.keywords.notify)...)
	}
}

// run carries the action out through playc's own connection.
func (c *actionCall) run() (*value.Dict, error) {
	if c.found.Plugin != "" {
		return c.runPlugin(true)
	}
	return c.runNative()
}

func (c *actionCall) runNative() (*value.Dict, error) {
	native := c.found.Native
	if native == nil {
		return c.module(c.found, action.ModuleCall{Name: c.step.task.Action, Args: c.args})
	}
	if !native.Local && !native.Probes {
		if err := c.change(); err != nil {
			return nil, err
		}
	} else if native.Local && native.Effects&ir.Changes != 0 { // it waits
		defer c.changes.begin()()
	}
	result, err := native.Run(c)
	if err == nil && changesInventory(native.Name) && result.At("failed") != value.True {
		err = c.changeInventory(result)
	}
	return result, err
}

func (c *actionCall) changeInventory(result *value.Dict) (err error) {
	c.inventoryMu.Lock()
	defer c.inventoryMu.Unlock()
	names := func(v value.Value) (names []string) {
		for _, item := range playbook.Listed(v) {
			names = append(names, value.Text(item))
		}
		return names
	}
	changed := false
	if added, ok := result.At("add_host").(*value.Dict); ok {
		name := text(added.At("host_name"))
		variables, _ := added.At("host_vars").(*value.Dict)
		if changed, err = c.options.Inventory.AddHost(name, names(added.At("groups")), variables); changed {
			c.play.AddHost(name)
		}
	} else {
		changed, err = c.options.Inventory.GroupBy(c.frame.name, text(result.At("add_group")), names(result.At("parent_groups")))
	}
	result.Set("changed", value.Bool(changed))
	return err
}

func (c *actionCall) Context() context.Context { return c.ctx }
func (c *actionCall) Env() vm.Env              { return c.vm.Env() }
func (c *actionCall) Info() *ir.Task           { return c.step.task }
func (c *actionCall) Args() *value.Dict        { return c.args }
func (c *actionCall) Check() bool              { return c.keywords.check }
func (c *actionCall) Diff() bool               { return c.keywords.diff }
func (c *actionCall) Verbosity() int           { return c.settings.verbosity }
func (c *actionCall) HostEnv() vm.Env          { return c.hostView().Env() }
func (c *actionCall) Host() string             { return c.hostView().Host.Name }
func (c *actionCall) Print(text string)        { c.emit(&event.Event{Kind: event.Message, Text: text}) }

func (c *actionCall) WillRead(path string) error { return c.scout.afford(path) }
