package engine

import (
	"cmp"
	"fmt"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/playbook"
	"playc/runtime/event"
	"playc/vm"
)

// loopState is where a turn is in its task's loop.
type loopState struct {
	items              *value.List
	index              int
	broken             bool
	variable, indexVar string
	extended, allItems bool
	pause              float64
}

func (t *turn) startLoop(items value.Value, lookup string) (err error) {
	env := t.vm.Env()
	if lookup != "" {
		items = env.Expand(items)
		terms, isList := items.(*value.List)
		if !isList {
			terms = value.NewList(items)
		}
		var named *value.Dict
		if playbook.ShortName(lookup) == "first_found" { // it looks in the folder that the task's action would
			named = value.NewDict(1).Set("with_action", value.String(t.step.task.Action))
		}
		if items, err = env.Apply(vm.Lookup, lookup, terms.Items(), named); err == nil {
			items, err = value.Finish(items)
		}
		if err != nil {
			return err
		}
	}
	list, ok := items.(*value.List)
	if !ok {
		return fmt.Errorf("The `loop` value must resolve to a 'list', not '%s'.", items.TypeName())
	}
	t.loop, t.outcome.loop = loopState{items: list, index: -1}, true
	if t.scout != nil {
		t.loop.index += t.scout.resumeAt
	}
	if list.Len() == 0 {
		return nil
	}
	return t.readLoopControl(env)
}

func (t *turn) readLoopControl(env vm.Env) error {
	var values [5]value.Value
	for i, name := range [...]string{"loop_var", "index_var", "pause", "extended", "extended_allitems"} {
		var err error
		if values[i], err = keywordValue(env, t.step.task.Keywords, name); err != nil {
			return err
		}
	}
	l := &t.loop
	l.variable, l.indexVar = cmp.Or(text(values[0]), "item"), text(values[1])
	l.pause, _ = value.AsFloat(values[2])
	l.extended, l.allItems = values[3] == value.True, values[4] != value.False
	if !playbook.ValidName(strings.TrimSpace(l.variable)) {
		return fmt.Errorf("Invalid variable name '%s' for loop_var.", l.variable)
	}
	if _, taken := t.view.Defined(l.variable); taken {
		t.controller.Warn(diag.Warnf(t.step.task.Pos, "The loop variable '%s' is already in use.", l.variable).
			WithHint("set another loop_var in the task's loop_control"))
	}
	return nil
}

// nextItem binds the loop's variables to the next item, if there is one.
func (t *turn) nextItem() bool {
	l := &t.loop
	if l.index++; l.broken || l.index >= l.items.Len() || t.scout != nil && t.scout.stopped {
		return false
	}
	if t.scout != nil && l.index > 0 && l.pause > 0 {
		t.scout.stopped = true
		return false
	}
	if l.index > 0 && (t.sleep(l.pause) != nil || t.ctx.Err() != nil) {
		t.outcome.fatal = t.ctx.Err()
		return false
	}
	t.beginAttempt()
	t.setLocal("ansible_loop_var", value.String(l.variable))
	t.setLocal(l.variable, l.items.Items()[l.index])
	if l.indexVar != "" {
		t.setLocal("ansible_index_var", value.String(l.indexVar))
		t.setLocal(l.indexVar, value.Int(l.index))
	}
	if l.extended {
		t.setLocal("ansible_loop", l.details())
	}
	return true
}

// details is the ansible_loop variable.
func (l *loopState) details() *value.Dict {
	i, n := l.index, l.items.Len()
	d := value.NewDict(10).Set("index", value.Int(i+1)).Set("index0", value.Int(i)).Set("first", value.Bool(i == 0)).
		Set("last", value.Bool(i == n-1)).Set("length", value.Int(n)).Set("revindex", value.Int(n-i)).Set("revindex0", value.Int(n-i-1))
	if l.allItems {
		d.Set("allitems", l.items)
	}
	if i < n-1 {
		d.Set("nextitem", l.items.Items()[i+1])
	}
	if i > 0 {
		d.Set("previtem", l.items.Items()[i-1])
	}
	return d
}

func (t *turn) itemDone(result *value.Dict, label value.Value) {
	l := &t.loop
	a := t.endAttempt(result)
	item := l.items.Items()[l.index]
	result.Set(l.variable, item).Set("ansible_loop_var", value.String(l.variable))
	if l.indexVar != "" {
		result.Set(l.indexVar, value.Int(l.index)).Set("ansible_index_var", value.String(l.indexVar))
	}
	if l.extended {
		result.Set("ansible_loop", t.view.Locals.At("ansible_loop"))
	}
	if a.label = label; label == value.Omit {
		a.label = item
	}
	t.outcome.items = append(t.outcome.items, a)
	if t.scout != nil {
		return
	}
	shown := a.shown(statusOf(result, nil))
	shown.InLoop = true
	for _, ev := range t.events(t.step, t.frame.name, &a, event.ItemResult, shown) {
		t.emit(ev)
	}
}

// loopResult sums up the items. A failure is ignored only if that of every item that failed is.
func (t *turn) loopResult() *value.Dict {
	o := t.outcome
	if len(o.items) == 0 {
		return value.NewDict(4).Set("changed", value.False).Set("skipped", value.True).
			Set("skipped_reason", value.String("No items in the list")).Set("results", value.NewList())
	}
	results := make([]value.Value, len(o.items))
	sum := value.NewDict(6).Set("results", value.None).Set("skipped", value.True)
	o.ignoreErrors, o.ignoreUnreachable = true, true
	for i, a := range o.items {
		results[i], o.noLog, o.bridged = a.data, o.noLog || a.noLog, o.bridged || a.bridged
		if value.Truth(a.data.At("changed")) {
			sum.Set("changed", value.True)
		}
		if !value.Truth(a.data.At("skipped")) {
			sum.Set("skipped", value.False)
		}
		if value.Truth(a.data.At("failed")) {
			sum.Set("failed", value.True).Set("msg", value.String("One or more items failed"))
			o.ignoreErrors = o.ignoreErrors && a.ignoreErrors
		}
		if value.Truth(a.data.At("unreachable")) {
			sum.Set("unreachable", value.True)
			o.ignoreUnreachable = o.ignoreUnreachable && a.ignoreUnreachable
		}
		for _, key := range []string{"warnings", "deprecations"} {
			if more := playbook.Listed(a.data.At(key)); len(more) > 0 {
				all, _ := sum.At(key).(*value.List)
				sum.Set(key, value.NewList(append(all.Items(), more...)...))
				own := a.data.Copy()
				own.Delete(key)
				results[i], a.data = own, own
			}
		}
	}
	if sum.At("skipped") == value.True {
		sum.Set("msg", value.String("All items skipped"))
	} else if !sum.Has("failed") {
		sum.Set("msg", value.String("All items completed"))
	}
	return sum.Set("results", value.NewList(results...))
}
