package lower

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playc/builtins/catalog"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower/jinja"
	"playc/parse/playbook"
)

// schedulerKeywords are needed outside a task's instructions: before it starts, or when it fails early.
var schedulerKeywords = []ir.Keyword{
	ir.RunOnce, ir.Throttle, ir.AnyErrorsFatal, ir.IgnoreErrors, ir.IgnoreUnreachable, ir.NoLog,
	ir.Debugger, ir.CheckMode, ir.Collections, ir.Register, ir.DelegateTo,
}

// callKeywords are set by instructions, once the task's conditions hold.
var callKeywords = []ir.Keyword{
	ir.NoLog, ir.IgnoreErrors, ir.IgnoreUnreachable, ir.Connection, ir.Port, ir.RemoteUser,
	ir.Become, ir.BecomeUser, ir.BecomeMethod, ir.BecomeFlags, ir.BecomeExe, ir.DelegateFacts,
	ir.CheckMode, ir.Diff, ir.Timeout, ir.Async, ir.Poll, ir.Retries, ir.Delay,
}

var kinds = map[string]ir.TaskKind{
	"ansible.builtin.meta": ir.MetaTask, "ansible.builtin.include_tasks": ir.IncludeTasks, "ansible.builtin.include_role": ir.IncludeRole,
}

type taskKind struct{ implicit, handler bool }

// refusal is why a task cannot run.
type refusal struct {
	reason string
	exit   int
	kind   ir.Refusal
}

func (u *unit) unsupported(why refusal) {
	u.b.Emit(ir.OpUnsupported, u.b.Name(why.reason), ir.Operand(why.exit), ir.Operand(why.kind))
}

func (u *unit) task(t *playbook.Task, parent *ir.Scope, onFail ir.Operand, kind taskKind) error {
	info, err := u.describe(t, parent, kind)
	if err != nil {
		return err
	}
	var refused *refusal
	if !t.Action.IsTemplate() {
		if refused, err = u.resolve(t, info); err != nil {
			return err
		}
	}
	if t.LoopWith != "" && u.HasLookup != nil && !u.HasLookup(t.LoopWith) {
		return u.unknownLoop(t, info, onFail)
	}
	if info.Kind = kinds[info.Resolved]; kind.implicit && t.Action.Text == "gather_facts" {
		info.Kind = ir.GatherTask
	} else if info.Kind == ir.MetaTask {
		return u.metaTask(info, onFail)
	}
	next := u.open(info, onFail)
	result := u.b.Reg()
	attempt := func() { u.attempt(t, info, refused, result) }
	if t.Loop == nil {
		attempt()
	} else {
		u.loop(t, info.Scope, result, attempt)
	}
	u.b.Pos = t.Pos
	if name := registered(t); name != "" {
		u.b.Emit(ir.OpRegister, u.b.Name(name), result)
	}
	u.b.Emit(ir.OpReport, result, onFail)
	if info.Kind.Includes() {
		u.b.Emit(ir.OpInclude, onFail)
	}
	u.b.Mark(next)
	return nil
}

// refuse emits a task that does nothing but fail.
func (u *unit) refuse(info *ir.Task, why refusal, onFail ir.Operand) {
	b := u.b
	next, done := u.open(info, onFail), b.Label()
	result := b.Emit(ir.OpCatch, done, ir.Operand(ir.InCondition))
	u.unsupported(why)
	b.EmitTo(result, ir.OpSkip, b.Const(value.False))
	b.Mark(done)
	b.Emit(ir.OpReport, result, onFail)
	b.Mark(next)
}

func registered(t *playbook.Task) string {
	name, _ := t.Keywords.At("register").(value.Str)
	return name.Text
}

// open emits the task instruction, and returns the label that the caller marks after the task.
func (u *unit) open(info *ir.Task, onFail ir.Operand) ir.Operand {
	b := u.b
	b.FreeRegs()
	b.Pos = info.Pos
	info.ID, info.Region = u.identify(info), cmp.Or(u.region, &ir.Region{Block: &ir.Block{Pos: info.Pos}})
	b.Func.Tasks = append(b.Func.Tasks, info)
	next := b.Label()
	b.Emit(ir.OpTask, ir.Operand(len(b.Func.Tasks)-1), next, onFail)
	return next
}

// identify gives the next task of the Func its ID.
func (u *unit) identify(info *ir.Task) ir.TaskID {
	id := ir.TaskID{File: strings.TrimPrefix(info.Pos.File, u.play.Dir+string(filepath.Separator)), Name: info.Action}
	if value.Truth(info.Name) {
		id.Name = value.Text(info.Name)
	}
	for role := info.Scope.Role; role != nil; role = cmp.Or(role.Parent, role.Includer) {
		id.Roles = "/" + role.FullName() + id.Roles
	}
	if u.ordinals == nil {
		u.ordinals = map[ir.TaskID]int{}
	}
	ordinal := u.ordinals[id]
	u.ordinals[id], id.Ordinal = ordinal+1, ordinal
	return id
}

// judges reports whether a task has conditions under a keyword, other than a plain false.
func judges(t *playbook.Task, keyword ir.Keyword) bool {
	conditions := value.Listed(t.Keywords.At(keyword.String()))
	return len(conditions) > 0 && conditions[0] != value.False
}

// awaitsSuccess reports whether a task's until, if it has one, asks only that it has not failed.
func awaitsSuccess(t *playbook.Task) bool {
	return !slices.ContainsFunc(value.Listed(t.Keywords.At("until")), func(condition value.Value) bool {
		test, own := strings.CutPrefix(strings.TrimSpace(value.TextOrEmpty(condition)), registered(t)+" is ")
		return !own || !slices.Contains([]string{"succeeded", "success", "successful", "not failed"}, test)
	})
}

func (u *unit) describe(t *playbook.Task, parent *ir.Scope, kind taskKind) (*ir.Task, error) {
	if u.tasks++; u.tasks > maxTasks {
		return nil, diag.Errorf(t.Pos, "imports and role dependencies multiply to more than %d tasks", maxTasks)
	}
	scope := newScope(parent, &t.Header)
	info := &ir.Task{
		Name: t.Name, Action: t.Action.Text, Pos: t.Pos, Scope: scope, Keywords: &value.Dict{}, Args: t.Args,
		Implicit: kind.implicit, Handler: kind.handler,
		Conditional: len(Accumulated(scope, "when")) > 0, Templated: value.IsLazy(t.Args) || t.ArgsFrom != nil, ArgsFrom: t.ArgsFrom != nil,
		Until: len(value.Listed(t.Keywords.At("until"))) > 0, JudgesChange: judges(t, ir.ChangedWhen), JudgesFailure: judges(t, ir.FailedWhen),
	}
	info.AwaitsSuccess = !info.JudgesFailure && awaitsSuccess(t)
	info.Breaks = t.Loop != nil && len(value.Listed(t.LoopControl.At("break_when"))) > 0
	for _, keyword := range schedulerKeywords {
		if found := settings(scope, keyword.String()); len(found) > 0 && found[0] != value.None {
			info.Keywords.Set(keyword.String(), found[0])
		}
	}
	for name, v := range t.LoopControl.All() {
		if name != "label" && name != "break_when" {
			info.Keywords.Set(name, v)
		}
	}
	if info.Loop = t.Loop; t.LoopWith != "" {
		info.Keywords.Set("loop_with", value.String(t.LoopWith))
	}
	defaults, err := u.moduleDefaults(scope)
	if err != nil {
		return nil, err
	}
	if defaults.Len() > 0 {
		info.Keywords.Set("module_defaults", defaults)
	}
	if !kind.handler {
		tags, err := u.tags(scope)
		if err != nil {
			return nil, err
		}
		info.Tags, info.Excluded = slices.Compact(slices.Sorted(slices.Values(texts(tags)))), !u.selected(tags)
	}
	return info, nil
}

// resolve fills in the task's full action name, or says why the action cannot run.
func (u *unit) resolve(t *playbook.Task, info *ir.Task) (*refusal, error) {
	action, err := u.Catalog.Action(t.Action.Text, collections(info.Scope))
	if err != nil {
		reason, exit := err.Error(), diag.ExitParse
		if errors.Is(err, catalog.ErrRemoved) {
			exit = diag.ExitError
		}
		if playbook.ShortName(t.Action.Text) == "include" {
			reason, exit = "The 'include' action has been removed. Use include_tasks or import_tasks instead.", diag.ExitError
			if !u.Dialect.Has(ir.BareInclude) {
				reason += " " + ir.BareInclude.Hint() + "."
			}
		} else if errors.Is(err, catalog.ErrNotFound) {
			reason += ". This often indicates a misspelling, missing collection, or incorrect module path."
			if near := diag.Nearest(playbook.ShortName(t.Action.Text), catalog.NativeNames()); near != "" {
				reason += " Did you mean '" + near + "'?"
			}
		}
		if u.Strict {
			return nil, &diag.Diagnostic{Pos: t.Pos, Text: reason, Exit: exit}
		}
		return &refusal{reason, exit, ir.UnknownModule}, nil
	}
	info.Resolved = action.Name
	if action.Deprecated != "" {
		u.Warn(&diag.Diagnostic{Severity: diag.Deprecation, Pos: t.Pos, Text: action.Deprecated})
	}
	if !action.IsNative() {
		if reason := u.Unrunnable(action); reason != "" {
			return &refusal{reason, diag.ExitParse, ir.OtherRefusal}, nil
		}
	}
	return nil, nil
}

// attempt emits one turn at a task: for a loop, one item. Every path leaves result set.
func (u *unit) attempt(t *playbook.Task, info *ir.Task, refused *refusal, result ir.Operand) {
	b, scope := u.b, info.Scope
	done := b.Label()
	b.EmitTo(result, ir.OpCatch, done, ir.Operand(ir.InKeywords))
	u.keyword(scope, ir.DelegateTo)
	u.guard(scope, result, done)
	b.Pos = t.Pos
	if refused != nil {
		u.unsupported(*refused)
	}
	u.keywords(scope)
	if found := settings(scope, "notify"); len(found) > 0 && value.Truth(found[0]) {
		names := jinja.Value(b, found[0])
		b.Pos = value.PosOf(found[0], t.Pos)
		b.Emit(ir.OpNotify, names)
	}
	action := b.Name(info.Resolved)
	if info.Resolved == "" {
		action = jinja.Value(b, t.Action)
	}
	args := u.arguments(t, info, result, done)
	again := b.Label()
	b.Mark(again)
	b.Pos = t.Pos
	b.EmitTo(result, ir.OpCall, action, args)
	u.verdicts(t, result, again, done)
	b.Mark(done)
}

// guard goes to done, with a skipped result, at the first condition that is false.
func (u *unit) guard(scope *ir.Scope, result, done ir.Operand) {
	b := u.b
	for _, condition := range Accumulated(scope, "when") {
		holds := b.Label()
		b.Pos = value.PosOf(condition, scope.Pos)
		b.Emit(ir.OpJumpIf, jinja.Condition(b, condition), holds)
		b.EmitTo(result, ir.OpSkip, b.Const(asData(condition)))
		b.Emit(ir.OpJump, done)
		b.Mark(holds)
	}
}

// asData keeps a condition's text from being rendered when it is shown in a result.
func asData(v value.Value) value.Value {
	if s, ok := v.(value.Str); ok {
		return value.String(s.Text)
	}
	return v
}

// all gives whether every condition holds, and evaluates none after the first that does not.
func (u *unit) all(conditions []value.Value) ir.Operand {
	b := u.b
	if len(conditions) == 1 {
		return jinja.Condition(b, conditions[0])
	}
	verdict, decided := b.Reg(), b.Label()
	for _, condition := range conditions {
		b.EmitTo(verdict, ir.OpMove, jinja.Condition(b, condition))
		b.Emit(ir.OpJumpUnless, verdict, decided)
	}
	b.Mark(decided)
	return verdict
}

func (u *unit) keywords(scope *ir.Scope) {
	for _, keyword := range callKeywords {
		if keyword != ir.Retries || u.mayRetry(scope.Keywords) {
			u.keyword(scope, keyword)
		}
	}
	for _, layer := range Accumulated(scope, "environment") {
		// It is rendered at run time: each entry may be left out, and a play's would be compiled for every task.
		u.b.Emit(ir.OpKeyword, ir.Operand(ir.Environment), u.b.Const(layer))
	}
}

// mayRetry reports whether `retries` counts among a task's keywords.
func (u *unit) mayRetry(keywords *value.Dict) bool {
	return !u.Dialect.Has(ir.RetriesNeedUntil) || len(value.Listed(keywords.At("until"))) > 0
}

// keyword sets one keyword. A template that gives omit falls back on the value around it.
func (u *unit) keyword(scope *ir.Scope, keyword ir.Keyword) {
	b, found := u.b, settings(scope, keyword.String())
	if len(found) == 0 {
		return
	}
	b.Pos = value.PosOf(found[0], scope.Pos)
	chosen := jinja.Value(b, found[0])
	if len(found) > 1 && value.IsLazy(found[0]) {
		reg, given := b.Reg(), b.Label()
		b.EmitTo(reg, ir.OpMove, chosen)
		for _, outer := range found[1:] {
			b.Emit(ir.OpGiven, reg, given)
			b.EmitTo(reg, ir.OpMove, jinja.Value(b, outer))
		}
		b.Mark(given)
		chosen = reg
	}
	b.Emit(ir.OpKeyword, ir.Operand(keyword), chosen)
}

// unrendered names the argument of an action that the action evaluates itself.
var unrendered = [][2]string{
	{"ansible.builtin.assert", "that"},
	{"ansible.builtin.include_tasks", "apply"},
	{"ansible.builtin.include_role", "apply"},
}

// takesRawParams lists the actions, beside the free-form ones, that take text without a key.
var takesRawParams = []string{"include_vars", "include_tasks", "include_role", "add_host", "group_by", "set_fact"}

func (u *unit) arguments(t *playbook.Task, info *ir.Task, result, done ir.Operand) ir.Operand {
	b, args := u.b, t.Args
	if value.IsLazy(args) || t.ArgsFrom != nil {
		b.EmitTo(result, ir.OpCatch, done, ir.Operand(ir.InArguments))
	}
	var layers []ir.Operand
	if t.ArgsFrom != nil {
		layers = append(layers, jinja.Value(b, t.ArgsFrom))
	}
	short := playbook.ShortName(info.Resolved)
	if raw, ok := args.Get(ir.RawParams); ok && info.Resolved != "" && !playbook.FreeForm(short) && !slices.Contains(takesRawParams, short) {
		args = args.Copy()
		args.Delete(ir.RawParams)
		if value.IsWholeTemplate(raw) {
			layers = append(layers, jinja.Value(b, raw))
		} else {
			b.Emit(ir.OpRaise, b.Name(fmt.Sprintf("Action '%s' does not support raw params.", strings.TrimPrefix(info.Resolved, "ansible.legacy."))), ir.Operand(ir.BadArguments))
		}
	}
	var kept *value.Dict
	rows := unrendered
	if u.Dialect.Has(ir.NestedTemplates) {
		rows = append(slices.Clip(rows), [2]string{"ansible.builtin.debug", "var"})
	}
	for _, row := range rows {
		if v, ok := args.Get(row[1]); ok && row[0] == info.Resolved && value.IsLazy(v) {
			args, kept = args.Copy(), value.NewDict(1).Set(row[1], v)
			args.Delete(row[1])
		}
	}
	layers = append(layers, jinja.Value(b, args))
	if kept != nil {
		layers = append(layers, b.Const(kept))
	}
	merged := layers[0]
	for _, layer := range layers[1:] {
		merged = b.Emit(ir.OpArgs, merged, layer)
	}
	return merged
}

// verdicts emits changed_when, failed_when and until, which all see the result so far.
func (u *unit) verdicts(t *playbook.Task, result, again, done ir.Operand) {
	b := u.b
	until := value.Listed(t.Keywords.At("until"))
	retried := len(until) > 0 || t.Keywords.At("retries") != value.None && u.mayRetry(t.Keywords)
	judged := t.Keywords.At("changed_when") != value.None || t.Keywords.At("failed_when") != value.None
	if !retried && !judged {
		return
	}
	b.Emit(ir.OpBind, b.Name(registered(t)), result)
	for _, keyword := range []ir.Keyword{ir.ChangedWhen, ir.FailedWhen} {
		if conditions := value.Listed(t.Keywords.At(keyword.String())); len(conditions) > 0 {
			u.judged(keyword, result, func() ir.Operand { return u.all(conditions) })
		}
	}
	if retried {
		b.EmitTo(result, ir.OpCatch, done, ir.Operand(ir.InKeywords))
		satisfied := b.Const(value.None)
		if len(until) > 0 {
			satisfied = u.all(until)
		}
		b.EmitTo(result, ir.OpRetry, result, satisfied, again)
	}
}

// judged lets a keyword's verdict, or the error in working it out, amend the result.
func (u *unit) judged(keyword ir.Keyword, result ir.Operand, evaluate func() ir.Operand) {
	b := u.b
	known := b.Label()
	verdict := b.Emit(ir.OpCatch, known, ir.Operand(ir.InCondition))
	b.EmitTo(verdict, ir.OpMove, evaluate())
	b.Mark(known)
	b.EmitTo(result, ir.OpJudge, ir.Operand(keyword), result, verdict)
}
