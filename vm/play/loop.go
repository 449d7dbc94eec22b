package play

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// NotAListError is the failure of a `loop` over v.
func NotAListError(v value.Value) error {
	return fmt.Errorf("The `loop` value must resolve to a 'list', not '%s'.", v.TypeName())
}

func (t *state) startLoop(terms value.Value, lookup string) error {
	items, err := t.site.Items(terms, lookup)
	if err != nil {
		return err
	}
	list, ok := items.(*value.List)
	if !ok {
		return NotAListError(items)
	} else if list.Len() > ir.MaxLoop {
		return fmt.Errorf("The loop has %d items, and a task takes at most %d. Pass the module a list, or split the loop.", list.Len(), ir.MaxLoop)
	}
	if t.loop, t.outcome.Loop = (loopState{items: list, index: -1, start: t.site.PC()}), true; list.Len() == 0 {
		return nil
	}
	t.outcome.Items = make([]Attempt, 0, min(list.Len(), 64))
	var values [5]value.Value
	for i, keyword := range [...]ir.Keyword{ir.LoopVar, ir.IndexVar, ir.Pause, ir.Extended, ir.ExtendedAllItems} {
		if values[i], err = settingValue(t.task.Setting(keyword), t.render); err != nil {
			return err
		} else if isUnknown(values[i]) {
			values[i] = value.None
		}
	}
	l := &t.loop
	l.variable, l.indexVar = cmp.Or(value.TextOrEmpty(values[0]), "item"), value.TextOrEmpty(values[1])
	l.pause, _ = value.AsFloat(values[2])
	l.extended, l.allItems = values[3] == value.True, values[4] != value.False
	if !value.ValidName(strings.TrimSpace(l.variable)) {
		return fmt.Errorf("Invalid variable name '%s' for loop_var.", l.variable)
	}
	if t.site.Defined(l.variable) {
		t.site.Warn(diag.Warnf(t.task.Pos, "The loop variable '%s' is already in use.", l.variable).
			WithHint("set another loop_var in the task's loop_control"))
	}
	return nil
}

// nextItem binds the loop's variables to the next item, if there is one.
func (t *state) nextItem() bool {
	l := &t.loop
	if l.index++; l.goesOn == Never || l.index >= l.items.Len() {
		return false
	}
	if len(t.outcome.unmet) > 0 && t.takeFinished() {
		return t.nextItem()
	}
	if l.index > 0 {
		if t.outcome.Fatal = t.site.Wait(l.pause); t.outcome.Fatal != nil {
			return false
		}
	}
	t.beginAttempt(l.index, l.goesOn)
	l.variables = value.NewDict(2).Set(l.variable, l.items.Items()[l.index]).Set("ansible_loop_var", value.String(l.variable))
	if l.indexVar != "" {
		l.variables.Set(l.indexVar, value.Int(l.index)).Set("ansible_index_var", value.String(l.indexVar))
	}
	if l.extended {
		l.variables.Set("ansible_loop", l.details())
	}
	t.site.SetItem(l.variables)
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

// noteItemError ends the loop if, under ir.ErrorEndsLoop, the item's templates have failed.
func (t *state) noteItemError(stage ir.Stage, err error, failure *value.Dict) {
	_, called := errors.AsType[callError](err)
	if t.run.Dialect.Has(ir.ErrorEndsLoop) && t.loop.variables != nil && !called && holds(failure.At("failed")) && (stage == ir.InArguments || stage == ir.InKeywords) {
		t.loop.broken, t.loop.goesOn = failure, Never
	}
}

func (t *state) itemDone(result *value.Dict, label value.Value) {
	l := &t.loop
	if l.broken != nil {
		return
	}
	a := t.endAttempt(result, ItemEnded)
	if result.Update(l.variables); label == value.Omit {
		label = l.variables.At(l.variable)
	}
	a.Label = label
	t.outcome.Items = append(t.outcome.Items, a)
	t.site.Report(ItemEnded, &t.outcome.Items[len(t.outcome.Items)-1])
	t.outcome.InFlight = t.outcome.InFlight || a.InFlight
}

// loopResult sums up the items. A failure is ignored only if that of every item that failed is.
func (t *state) loopResult() *value.Dict {
	o := t.outcome
	if t.loop.broken != nil {
		return t.loop.broken
	} else if len(o.Items) == 0 {
		return value.NewDict(4).Set("changed", value.False).Set("skipped", value.True).
			Set("skipped_reason", value.String("No items in the list")).Set("results", value.NewList())
	}
	results := make([]value.Value, len(o.Items))
	sum := value.NewDict(6).Set("results", value.None).Set("skipped", value.True)
	o.IgnoreErrors, o.IgnoreUnreachable = !t.run.Doubting, true
	for i, a := range o.Items {
		results[i], o.NoLog, o.Bridged = a.Data, o.NoLog || a.NoLog, o.Bridged || a.Bridged
		if holds(a.Data.At("changed")) {
			sum.Set("changed", value.True)
		}
		if !holds(a.Data.At("skipped")) {
			sum.Set("skipped", value.False)
		}
		if holds(a.Data.At("failed")) {
			sum.Set("failed", value.True).Set("msg", value.String("One or more items failed"))
			o.IgnoreErrors = o.IgnoreErrors && a.IgnoreErrors
		}
		if holds(a.Data.At("unreachable")) {
			sum.Set("unreachable", value.True)
			o.IgnoreUnreachable = o.IgnoreUnreachable && a.IgnoreUnreachable
		}
		for _, key := range []string{"warnings", "deprecations"} {
			if more := value.Listed(a.Data.At(key)); len(more) > 0 {
				all, _ := sum.At(key).(*value.List)
				sum.Set(key, value.NewList(append(all.Items(), more...)...))
				own := a.Data.Copy()
				own.Delete(key)
				results[i], a.Data = own, own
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
