package play

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// state is what a turn keeps between its instructions.
type state struct {
	site    Site
	render  ir.Render
	run     *Run
	task    *ir.Task
	fn      *ir.Func
	outcome *Outcome

	catch     *ir.Instr
	caught    error
	registers bool
	loop      loopState
	current   Attempt
	keywords  Keywords
}

// loopState is where a turn is in its task's loop.
type loopState struct {
	items              *value.List
	index              int
	start              int   // the instruction that takes the next item
	goesOn             Reach // after break_when
	variable, indexVar string
	extended, allItems bool
	pause              float64
	variables          *value.Dict // those of the item in hand, if the task is an include
	broken             *value.Dict // the failure that has ended it early
	draft              func(InventoryEdit) (bool, error)
	drafted            []InventoryEdit // what its items have asked of add_host
}

// NoTraceback is what the reference keeps under a failed result's exception.
var NoTraceback = value.String("(traceback unavailable)")

func (t *state) beginAttempt(item int, r Reach) {
	t.current = Attempt{Action: t.task.Resolved, Reach: Never, delegated: Never, delegateFacts: Never}
	if setting := t.task.Setting(ir.DelegateTo); setting.IsTemplate() {
		t.current.DelegateName = value.Text(setting.Written)
	}
	t.keywords = t.run.Defaults
	if t.keywords.Tries, t.keywords.delay = 1, 5; t.task.Until {
		t.keywords.Tries += 3
	}
	t.site.Begin(&t.current, &t.keywords, item, r)
}

// endAttempt completes a result, and returns it with the keywords that held for it.
func (t *state) endAttempt(result *value.Dict, progress Progress) Attempt {
	a, k := &t.current, &t.keywords
	a.Data, a.Diff = result, k.Diff
	a.takeMarks()
	chosen := func(set value.Value, keyword ir.Keyword, fallback bool) bool {
		if set != nil {
			return truth(set) != Never
		}
		return flag(t.task.Setting(keyword), t.render, fallback)
	}
	a.NoLog = a.NoLog || chosen(k.noLog, ir.NoLog, t.run.Defaults.NoLog)
	a.IgnoreErrors, a.IgnoreUnreachable = chosen(k.ignoreErrors, ir.IgnoreErrors, false), chosen(k.ignoreUnreachable, ir.IgnoreUnreachable, false)
	if holds(result.At("failed")) {
		if a.InFlight || holds(result.At("changed")) {
			a.owes = k.Notify
		}
		if !result.Has("exception") {
			result.Set("exception", NoTraceback)
		}
		if !result.Has("msg") {
			result.Set("msg", value.String("Task failed: Action failed: Unknown error."))
		}
	} else if !holds(result.At("skipped")) {
		if a.Notify = k.Notify; a.InFlight {
			a.owes = k.Notify
		}
	}
	if progress == TaskEnded {
		t.site.Report(progress, a)
	}
	return *a
}

// callError is an error of the action itself, once its arguments are rendered.
type callError struct{ error }

func (e callError) Unwrap() error { return e.error }

// layered lays one dict of arguments over another.
func layered(low, high value.Value) (value.Value, error) {
	merged := &value.Dict{}
	for _, layer := range []value.Value{low, high} {
		d, ok := layer.(*value.Dict)
		if isUnknown(layer) {
			return layer, nil
		} else if !ok && layer != value.Omit {
			return nil, fmt.Errorf("Task args must resolve to a 'dict' not '%s'.", layer.TypeName())
		}
		merged.Update(d)
	}
	return merged, nil
}

// WithDefaults returns a copy of args with the task's module_defaults for an action beneath them, or nil if
// only a run knows them. own says that it is the task's own action, and not a module that this one calls.
func WithDefaults(task *ir.Task, action string, own bool, args value.Value, render ir.Render) (*value.Dict, error) {
	merged, err := layered(value.Omit, args)
	given, ok := merged.(*value.Dict)
	if !ok {
		return nil, err
	}
	var defaults value.Value = (*value.Dict)(nil)
	for _, layer := range task.ModuleDefaults(action) {
		if value.IsWholeTemplate(layer) {
			if layer, err = render(layer); err != nil {
				return nil, err
			}
		}
		if defaults, err = layered(defaults, layer); err != nil || isUnknown(defaults) {
			return nil, err
		}
	}
	for key, raw := range defaults.(*value.Dict).All() {
		// An argument that is omitted takes the module's own default, not the playbook's.
		if given.Has(key) || own && task.Writes(key) {
			continue
		}
		v, err := render(raw)
		if err != nil {
			return nil, err
		}
		if v != value.Omit {
			given.Set(key, v)
		}
	}
	return given, nil
}

// isRefusal reports whether an action has turned its task down. One that sends a file does so for any fault of that file.
func (t *state) isRefusal(err error) bool {
	_, own := errors.AsType[verdict](err)
	_, lost := errors.AsType[unreachable](err)
	_, late := errors.AsType[TimeoutError](err)
	sends := slices.Contains([]string{"copy", "template", "script", "unarchive", "assemble"}, strings.TrimPrefix(t.current.Action, "ansible.builtin."))
	return own || sends && !lost && !late && !errors.Is(err, ErrUnknown) && t.site.Fatal(err) == nil
}

// call runs the task's action once.
func (t *state) call(name, given value.Value) (*value.Dict, error) {
	a := &t.current
	action, err := t.site.Action(name)
	if err != nil {
		return nil, callError{err}
	}
	a.Action, a.Reach = action, t.site.Reach()
	args, err := WithDefaults(t.task, action, true, given, t.render)
	if err != nil {
		return nil, err
	}
	if t.task.Kind.Includes() {
		return t.include(args)
	}
	if t.outcome.Host.rescuable(t.task) {
		a.Args = args.Copy()
	}
	result, err := t.site.Call(args)
	if err == nil && !holds(result.At("failed")) {
		err = t.editInventory(result)
	}
	if err != nil && t.run.Dialect.Has(ir.JudgedActions) && t.isRefusal(err) {
		result, err = value.NewDict(4).Set("failed", value.True).Set("msg", value.String(diag.FormerMessage(err))), nil
	}
	if err != nil {
		return nil, callError{err}
	}
	if !result.Has("failed") && !result.Has("_ansible_raised") {
		rc, has := result.Get("rc")
		result.Set("failed", value.Bool(has && value.Text(rc) != "0"))
	}
	if t.keywords.attempts++; t.keywords.Tries > 1 {
		result.Set("attempts", value.Int(t.keywords.attempts))
	}
	if !result.Has("changed") {
		result.Set("changed", value.False)
	}
	return result, nil
}

// editInventory does what add_host or group_by asks for. It cannot wait for Commit: the result says whether it changed anything.
func (t *state) editInventory(result *value.Dict) error {
	edit, asked := inventoryEdit(t.outcome.Host.Name, result)
	if !asked {
		return nil
	}
	apply, l := t.site.EditInventory, &t.loop
	drafter, drafts := t.site.(Drafter)
	if drafts = drafts && l.items != nil && edit.Group == ""; drafts {
		if l.draft == nil {
			l.draft = drafter.DraftInventory()
		}
		apply = l.draft
	}
	changed, err := apply(edit)
	if result.Set("changed", value.Bool(changed)); drafts && err == nil {
		l.drafted = append(l.drafted, edit)
	}
	return err
}

// Drafter is a Site that can try add_host without doing it. The hosts of a loop are then added when it has
// ended: in the reference, each item sees the inventory as it was before the task.
type Drafter interface {
	// DraftInventory returns a stand-in for EditInventory, which knows of its own earlier edits.
	DraftInventory() func(InventoryEdit) (bool, error)
}

func inventoryEdit(host string, result *value.Dict) (edit InventoryEdit, asked bool) {
	groups := result.At("parent_groups")
	if added, ok := result.At("add_host").(*value.Dict); ok {
		edit.Host, groups = value.TextOrEmpty(added.At("host_name")), added.At("groups")
		edit.Vars, _ = added.At("host_vars").(*value.Dict)
	} else if edit.Host, edit.Group = host, value.TextOrEmpty(result.At("add_group")); !result.Has("add_group") {
		return edit, false
	}
	for _, group := range value.Listed(groups) {
		edit.Groups = append(edit.Groups, value.Text(group))
	}
	return edit, true
}

// include is the call of an include, which only renders its arguments. Commit loads what they name.
func (t *state) include(args *value.Dict) (result *value.Dict, err error) {
	result = value.NewDict(4)
	if args != nil {
		args.Delete("apply")
	}
	if t.current.Targets, err = t.site.Include(args, t.loop.variables); err != nil {
		return nil, callError{err}
	}
	if t.task.Kind == ir.IncludeTasks && args != nil {
		if file, _ := args.Delete(ir.RawParams); file == nil || truth(file) == Never {
			result.Set("failed", value.True).Set("msg", value.String("No include file was specified to the include"))
		} else {
			result.Set("include", file)
		}
	}
	if !result.Has("failed") {
		result.Set("include_args", args)
	}
	if t.loop.items == nil {
		result.Set("changed", value.False)
	}
	return result, nil
}

var conditionWasFalse value.Value = value.String("Conditional result was False")

func (t *state) skipped(condition value.Value) *value.Dict {
	if t.current.Cause = nil; t.task.Kind != ir.MetaTask {
		return value.NewDict(6).Set("changed", value.False).Set("skipped", value.True).
			Set("skip_reason", conditionWasFalse).Set("false_condition", condition)
	}
	host, meta := t.outcome.Host.Name, t.task.Meta
	consequence := map[ir.Meta]string{
		ir.FlushHandlers: "not running handlers for " + host, ir.ClearFacts: "not clearing facts and fact cache for " + host,
		ir.ClearHostErrors: "not clearing host error state for " + host, ir.EndBatch: "continuing current batch",
		ir.EndPlay: "continuing play", ir.EndHost: "continuing execution for " + host, ir.EndRole: "continuing role for " + host,
	}[meta]
	msg := meta.String()
	if meta == ir.EndHost {
		msg = "end_host conditional evaluated to false, " + consequence
	}
	return value.NewDict(3).Set("msg", value.String(msg)).Set("skipped", value.True).
		Set("skip_reason", value.String(meta.String()+" conditional evaluated to False, "+consequence))
}

// bind shows a result, and the facts in it, to the rest of the task.
func (t *state) bind(name string, result *value.Dict) {
	a := &t.current
	a.Data = result
	if a.takeMarks(); name != "" {
		t.site.SetLocal(name, t.site.AsVariable(result, false))
	}
	if facts := a.facts(); facts != nil {
		t.site.SetLocals(a.layer(), facts, a.Reach)
	}
}

// judge applies a keyword's verdict: a Bool, or the failure that working it out ended in.
func (t *state) judge(keyword ir.Keyword, result *value.Dict, verdict value.Value) *value.Dict {
	failure, broken := verdict.(*value.Dict)
	switch {
	case broken && !holds(failure.At("failed")): // the site cannot tell yet
	case keyword == ir.Label:
		return result.Set("failed", value.True).Set("msg", failure.At("msg"))
	case result.Has("skipped") || result.Has("changed_when_result") || t.task.Kind.Includes():
		if broken && !result.Has("changed_when_result") {
			t.current.Cause = nil
		}
	case broken:
		result.Set("failed", value.True).Set(keyword.String()+"_result", failure.At("msg"))
	case keyword == ir.ChangedWhen:
		result.Set("changed", verdict)
	default:
		result.Set("failed", verdict).Set("failed_when_result", verdict)
		if exception, had := result.Get("exception"); had && verdict == value.False {
			result.Delete("exception")
			result.Set("failed_when_suppressed_exception", exception)
		}
	}
	return result
}

// retry reports whether to call the task again, after waiting. satisfied is None if the task has no until.
func (t *state) retry(result *value.Dict, satisfied value.Value) (again bool, err error) {
	k := &t.keywords
	if k.Tries == 1 || t.run.Doubting || satisfied == value.True || satisfied == value.None && !holds(result.At("failed")) {
		return false, nil
	}
	if k.attempts == k.Tries {
		result.Set("attempts", value.Int(k.Tries-1)).Set("failed", value.True)
		return false, nil
	}
	shown := t.current
	shown.Data, shown.NoLog = result.Copy().Set("retries", value.Int(k.Tries)), k.NoLog
	t.site.Report(Retrying, &shown)
	if t.current.Cause = nil; k.delay < 0 {
		return true, t.site.Wait(1)
	}
	return true, t.site.Wait(k.delay)
}
