package trace

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/symbolic"
	"playc/vm"
	"playc/vm/play"
)

// site is a turn as the play machine drives it.
type site struct {
	turn *turn
	at   *play.Host

	attempt  *play.Attempt
	keywords *play.Keywords
	fields   []Field // the keywords of the attempt in hand
	call     *Call   // and its call, if it has made one
	ending   bool    // all attempts are over

	items    []value.Value // the condition of each of the loop's items
	open     bool          // only a run knows the items
	attempts []*Call       // of each item; nil for one that is skipped
	item     *value.Dict
}

func (s *site) eval() *symbolic.Evaluator { return s.turn.batch.tracer.eval }

func (s *site) Start(fn *ir.Func, pc int)       { s.turn.frame.Start(fn, pc) }
func (s *site) Get(o ir.Operand) value.Value    { return s.turn.frame.Get(o) }
func (s *site) Set(o ir.Operand, v value.Value) { s.turn.frame.Set(o, v) }
func (s *site) Jump(pc int)                     { s.turn.frame.Jump(pc) }
func (s *site) PC() int                         { return s.turn.frame.PC() }
func (s *site) Pos() diag.Pos                   { return s.turn.frame.Pos() }

func (s *site) Render(v value.Value) (value.Value, error) { return s.turn.Render(v) }
func (s *site) Warn(d *diag.Diagnostic)                   { s.turn.Warn(d) }

// Run also keeps the verdicts that the machine is about to apply.
func (s *site) Run() (*ir.Instr, error) {
	in, err := s.turn.frame.Run()
	if err != nil {
		return nil, err
	}
	switch in.Op {
	case ir.OpJudge:
		s.verdict(ir.Keyword(in.A).String(), s.Get(in.C))
	case ir.OpRetry:
		s.verdict("until", s.Get(in.B))
	case ir.OpBreak:
		if n := len(s.attempts); n > 0 && symbolic.Is(s.Get(in.A)) {
			s.open, s.call = true, s.attempts[n-1]
			s.verdict("break_when", s.Get(in.A))
			s.finishCall()
		}
	case ir.OpReport:
		s.ending = true
	default:
	}
	return in, nil
}

func (s *site) verdict(keyword string, v value.Value) {
	if failure, broken := v.(*value.Dict); broken {
		v = failure.At("msg")
	}
	if s.call == nil && (v == value.True || symbolic.Is(v)) && keyword != ir.Label.String() && s.attempt.Reach != play.Never {
		s.record(s.attempt.Action)
	}
	if s.call != nil && v != value.None {
		s.call.Fields = append(s.call.Fields, Field{keyword, v})
	}
}

func (s *site) Reach() play.Reach {
	if !s.ending && len(s.eval().Guards) > 0 {
		return play.Maybe
	}
	return s.at.Reach()
}

// when is the condition of the attempt in hand, or nil.
func (s *site) when() value.Value {
	return symbolic.All(append([]value.Value{s.turn.stand.when}, s.eval().Guards...)...)
}

func (s *site) Items(terms value.Value, lookup string) (value.Value, error) {
	all := value.NewList()
	counted := s.turn.Task.Setting(ir.IndexVar).IsSet() || s.turn.Task.Setting(ir.Extended).IsSet()
	ways := []symbolic.Way{{Value: s.eval().Open(s.turn.env, s.turn.batch.tracer.unsealed("value", terms))}}
	if !counted {
		ways = symbolic.Ways(ways[0].Value)
	}
	for _, way := range ways {
		if _, undefined := way.Value.(*value.Undefined); undefined && way.If != nil {
			way.Value = symbolic.New(symbolic.Leaf, "undefined")
		}
		items, err := s.itemsOf(way.Value, lookup)
		if err != nil {
			return nil, err
		}
		if symbolic.Is(items) {
			s.open, way.If = true, symbolic.All(way.If, symbolic.New(symbolic.Function, "each", items))
			item := symbolic.Item("item", items)
			if items = value.NewList(item); s.turn.Task.Resolved == ir.SetFactAction { // a later item meets what an earlier one has set
				items = value.NewList(item, symbolic.Item("next item", item))
			}
		}
		list, isList := items.(*value.List)
		if !isList && way.If == nil {
			return items, nil
		} else if !isList {
			list = value.NewList(symbolic.New(symbolic.Function, "not a list", items))
		}
		for _, item := range list.Items() {
			all.Append(item)
			s.items = append(s.items, way.If)
		}
	}
	return all, nil
}

func (s *site) itemsOf(terms value.Value, lookup string) (value.Value, error) {
	if lookup == "" || symbolic.Is(terms) && symbolic.ShortName(lookup) == "items" {
		return terms, nil
	}
	var named *value.Dict
	if symbolic.ShortName(lookup) == "first_found" {
		named = value.NewDict(1).Set("with_action", value.String(s.turn.Task.Action))
	}
	list, isList := terms.(*value.List)
	if !isList {
		list = value.NewList(terms)
	}
	items, err := s.turn.env.Apply(vm.Lookup, lookup, list.Items(), named)
	if err != nil {
		return nil, err
	}
	return s.eval().Finish(s.turn.env, items)
}

func (s *site) Defined(string) bool { return false }

func (s *site) SetLocal(name string, v value.Value) {
	if s.turn.locals == nil {
		s.turn.locals = value.NewDict(4)
	}
	s.turn.locals.Set(name, v)
}

func (s *site) SetItem(variables *value.Dict) {
	if index, named := variables.At("ansible_index_var").(value.Str); named && s.open {
		variables.Set(index.Text, s.turn.batch.tracer.leaf(index.Text))
	}
	if variables.Has("ansible_loop") && s.open {
		variables.Set("ansible_loop", s.turn.batch.tracer.leaf("ansible_loop"))
	}
	for name, v := range variables.All() {
		s.SetLocal(name, v)
	}
	s.item = variables
}

func (s *site) SetLocals(_ play.Layer, vars *value.Dict, _ play.Reach) {
	for name, v := range vars.All() {
		before, defined := s.turn.Lookup(name)
		if !defined {
			before = &value.Undefined{Err: &value.UndefinedError{Name: name}}
		}
		s.SetLocal(name, s.eval().Lazily(symbolic.All(s.eval().Guards...), v, before))
	}
}

// AsVariable gives a Symbol for a result, which rests on the calls that have made it. That of a task with no call is known.
func (s *site) AsVariable(result *value.Dict, final bool) value.Value {
	name := s.turn.Task.Register()
	if !final && s.call != nil {
		return symbolic.New(symbolic.Result, name)
	} else if !final || len(s.turn.Calls) == 0 && s.turn.guarded == nil {
		return result.Copy()
	}
	whole := symbolic.New(symbolic.Result, name, value.String(""))
	if len(s.turn.Calls) == 0 {
		return symbolic.New(symbolic.Function, "result", s.turn.guarded, result.Copy())
	}
	s.turn.result = s.turn.Calls[0].Key
	s.turn.earlier = s.turn.host.count(s.turn.result)
	whole.Args[0] = value.Float(s.turn.earlier)
	for _, c := range s.turn.Calls {
		whole.Args = append(whole.Args, c.Key.Value())
	}
	if items, looped := result.At("results").(*value.List); looped && items.Len() == len(s.attempts) {
		results := s.itemResults(whole, items)
		whole.Args = append(whole.Args, results)
		whole.Members = func(key value.Value) value.Value {
			if value.Text(key) == "results" && !s.open && !slices.ContainsFunc(s.items, symbolic.Is) {
				return results
			}
			return nil
		}
	}
	return whole
}

// itemResults gives the result of each item, of which the loop's variables are known.
func (s *site) itemResults(whole *symbolic.Symbol, items *value.List) *value.List {
	results := value.NewList()
	for i, item := range items.Items() {
		data, _ := item.(*value.Dict)
		if s.attempts[i] == nil {
			results.Append(data.Copy())
			continue
		}
		variable := value.Text(data.At("ansible_loop_var"))
		again := 0
		for _, c := range s.attempts[:i] {
			if c != nil && c.Key == s.attempts[i].Key {
				again++
			}
		}
		one := symbolic.New(symbolic.Result, whole.Name+".results["+value.Text(value.Int(i))+"]", whole.Args[0], value.Float(again), s.attempts[i].Key.Value(), value.NewList(data.At(variable)))
		one.Members = func(key value.Value) value.Value {
			if name := value.Text(key); name == variable || name == value.Text(data.At("ansible_index_var")) {
				return data.At(name)
			}
			return nil
		}
		results.Append(one)
	}
	return results
}

func (s *site) Begin(a *play.Attempt, k *play.Keywords, item int, _ play.Reach) {
	s.attempt, s.keywords, s.fields, s.call = a, k, nil, nil
	marks := s.eval().Marks
	if s.eval().Begin(s.turn.stand.assumed()); item == 0 {
		s.eval().Marks = marks // those of the loop itself
	}
	if item >= 0 {
		s.eval().Assume(s.items[item])
	}
}

// Keyword leaves out one that says what holds anyway.
func (s *site) Keyword(keyword ir.Keyword, v value.Value) value.Value {
	shown := v
	switch {
	case keyword == ir.Notify:
		return v
	case keyword == ir.Environment:
		if rendered, err := s.turn.Render(v); err == nil && symbolic.Is(rendered) {
			s.fields = append(s.fields, Field{"environment", rendered})
		}
		return v
	case symbolic.Is(v): // it may be omit, and then the value around it holds
		for scope := s.turn.Task.Scope; scope != nil; scope = scope.Parent {
			if outer, err := s.turn.Render(scope.Keywords.At(keyword.String())); err == nil && outer != value.None && s.eval().Keys.Of(outer) != s.eval().Keys.Of(v) {
				s.eval().Marks = append(s.eval().Marks, outer)
			}
		}
	default:
		shown, _ = keyword.Convert(v)
	}
	usual := shown == value.False && keyword != ir.CheckMode && keyword != ir.Diff
	if keyword == ir.Become {
		usual = shown == value.Bool(s.turn.batch.tracer.Become)
	}
	if shown != nil && shown != value.Omit && shown != value.None && !usual {
		s.fields = append(s.fields, Field{keyword.String(), shown})
	}
	return v
}

func (s *site) Delegate(name string) (string, error) { return name, nil }

func (s *site) Refuse(why *diag.Diagnostic, kind ir.Refusal) error {
	switch kind {
	case ir.MissingRole:
		s.turn.blinds = append(s.turn.blinds, "the role '"+value.Text(s.turn.Task.Name)+"' is not installed")
	case ir.UnknownLookup:
		s.turn.blinds = append(s.turn.blinds, why.Text)
	default:
	}
	return nil
}

func (s *site) Action(name value.Value) (string, error) {
	if s.turn.Task.Resolved != "" {
		return s.turn.Task.Resolved, nil
	}
	return value.Text(name), nil
}

func (s *site) EditInventory(edit play.InventoryEdit) (bool, error) {
	s.turn.own, s.turn.batch.tracer.varying = true, nil
	clear(s.turn.batch.tracer.foreigns)
	return true, s.turn.batch.tracer.world.Edit(edit)
}

func (*site) Wait(float64) error { return nil }
func (*site) Fatal(error) error  { return nil }

// Report ends an attempt.
func (s *site) Report(progress play.Progress, a *play.Attempt) {
	notifies := len(s.keywords.Notify) > 0 && a.Data.At("changed") != value.False && a.Status() != play.Skipped
	if s.call == nil && (a.Cause != nil || len(s.eval().Marks) > 0 || len(s.turn.inputs) > 0 && s.turn.host.Vaults == nil || notifies) {
		s.record(s.turn.Task.Action)
	}
	if c := s.call; c != nil {
		if a.Cause != nil {
			s.fail(a.Cause)
		} else if s.turn.host.Vaults == nil {
			s.lacks()
		}
		if c.Marks, c.NoLog = append(c.Marks, s.eval().Marks...), a.NoLog; progress == play.ItemEnded {
			c.Item = a.Label
		}
		if notifies {
			s.notify()
		}
		s.finishCall()
	}
	if progress == play.ItemEnded {
		s.attempts = append(s.attempts, s.call)
	}
}

// lacks records the variables without which the task fails, or may.
func (s *site) lacks() {
	for _, in := range s.turn.inputs {
		name := "may fail"
		if in.sure {
			name, s.call.Failure = Fails, cmp.Or(s.call.Failure, in.failure)
		}
		s.call.Fields = append(s.call.Fields, Field{name, value.String("'" + in.name + "' is undefined")})
	}
}

func (s *site) finishCall() {
	if s.call != nil {
		s.turn.batch.tracer.seal(s.call)
		s.turn.halts = s.turn.halts || s.call.Halts
		s.turn.batch.tracer.fleet.Halts = s.turn.batch.tracer.fleet.Halts || s.turn.halts
	}
}

// fail records a failure. It may be the trace's own, so the call then rests on all that the task has read.
func (s *site) fail(cause *diag.Diagnostic) {
	if s.turn.failure == nil {
		s.turn.failure, s.turn.sure = cause, s.when() == nil
	}
	c, text := s.call, cause.Text
	c.Failure = cause
	if c.Fields = append(c.Fields, Field{Fails, value.String(strings.TrimPrefix(strings.SplitN(text, "\n", 2)[0], "Task failed: "))}); s.turn.Task.Args != nil {
		c.Marks = append(c.Marks, s.turn.Task.Args)
	}
	for _, r := range s.turn.Reads {
		if r.Value != nil {
			c.Marks = append(c.Marks, r.Value)
		}
	}
	for _, f := range s.turn.Files {
		c.Marks = append(c.Marks, f.Content)
	}
}

func (s *site) notify() {
	for _, name := range s.keywords.Notify {
		due := s.turn.batch.machine.Due(&play.Host{Topics: []play.Topic{{Name: name}}})
		if len(due) == 0 || symbolic.Is(name) { // a later include may bring its handler
			if s.call.Fields = append(s.call.Fields, Field{"notify", name}); !symbolic.Is(name) { // if none does, the run ends
				s.call.Halts, s.turn.batch.tracer.fleet.Coupled = true, true
			}
		}
		for _, h := range due {
			if !slices.Contains(s.call.Notifies, h.Task()) {
				s.call.Notifies = append(s.call.Notifies, h.Task())
			}
		}
	}
}
