package trace

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"playc/builtins/action"
	"playc/builtins/actiontable"
	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/optimize/abstract"
	"playc/optimize/symbolic"
	"playc/vm"
	"playc/vm/play"
)

func shortAction(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, "ansible.builtin."), "ansible.legacy.")
}

// record starts the attempt's call, with its condition.
func (s *site) record(name string) *Call {
	s.call = &Call{Turn: s.turn.Turn, Action: shortAction(cmp.Or(s.turn.Task.Resolved, name)), Handler: s.turn.stand.handler}
	s.turn.Calls = append(s.turn.Calls, s.call)
	if when := s.when(); when != nil {
		s.call.Fields = append(s.call.Fields, Field{When, when})
	}
	if s.turn.stand.sections != "" {
		s.call.Fields = append(s.call.Fields, Field{"within", value.String(s.turn.stand.sections)})
	}
	return s.call
}

// Call carries out what only sets variables or hosts, and records anything else.
func (s *site) Call(args *value.Dict) (*value.Dict, error) {
	name := shortAction(s.attempt.Action)
	if s.turn.Task.Kind == ir.MetaTask {
		if !s.turn.Task.Implicit {
			s.record(name).Fields = append(s.call.Fields, Field{"action", value.String(s.turn.Task.Meta.String())})
		}
		return nil, nil
	}
	if args == nil {
		return s.unknownArguments(name), nil
	}
	switch name {
	case "set_fact", "include_vars":
		if s.turn.stand.shadow { // what it sets is not followed
			s.describe(abstract.Action{}, args)
			s.call.Halts = true
		} else if cached, _ := value.ParseBool(args.At("cacheable")); cached { // which outlives the run
			s.describe(abstract.Action{}, args)
		}
		return s.setVariables(name, args)
	case "add_host", "group_by":
		s.describe(abstract.Action{}, args)
		return s.regroup(name, args)
	case "assert":
		args = s.asserted(args)
	case "validate_argument_spec":
		args = undescribed(args).(*value.Dict)
	case "debug":
		if source, named := args.At("var").(value.Str); named && source.Origin != nil {
			if v, err := s.turn.evaluate(vm.Source{Text: source, Kind: vm.ExpressionSource}); err != nil {
				args = args.Copy().Set("var", value.String(source.Text+", which is undefined"))
			} else if !symbolic.Is(v) || symbolic.Expression(v) != source.Text {
				args = args.Copy().Set("value", v)
			}
		}
	}
	known := s.turn.batch.tracer.world.Action(s.turn.Task)
	if strings.Contains(known.Plugin, "action_plugins") {
		s.turn.blinds = append(s.turn.blinds, "the action plugin "+name+notRun)
	}
	c := s.record(name)
	args, err := s.attach(c, known, args)
	if s.describe(known, args); err != nil {
		return nil, err
	}
	c.Acts = known.Effects&ir.Changes != 0 || known.Spec == nil
	if short := symbolic.ShortName(name); s.turn.Task.Kind != ir.GatherTask && (strings.HasSuffix(short, "_facts") || short == "getent" || short == "setup") ||
		bytes.Contains(known.Source, []byte("ansible_facts")) {
		s.turn.learnt, c.Learns, s.turn.anyName = c, true, known.Spec == nil || known.Source != nil
	}
	result := value.NewDict(4).Set("changed", value.False)
	if c.Acts {
		result.Set("changed", s.turn.batch.tracer.leaf("changed"))
	}
	return result, nil
}

// unknownArguments is the call of a task whose arguments come from a template that only a run can evaluate.
func (s *site) unknownArguments(name string) *value.Dict {
	s.record(name).Acts = true
	s.turn.blinds = append(s.turn.blinds, "only a run knows the task's arguments")
	return value.NewDict(4).Set("changed", s.turn.batch.tracer.leaf("changed"))
}

// describe gives the call its arguments, under their parameters' own names, and its keywords.
func (s *site) describe(known abstract.Action, args *value.Dict) {
	if s.call == nil {
		s.record(s.attempt.Action)
	}
	var fields []Field
	for name, v := range args.All() {
		if name == ir.RawParams {
			name = "cmd"
		}
		if known.Spec != nil && known.Spec.Param(name) != nil {
			p := known.Spec.Param(name)
			if name, v = p.Name, usual(p, v); p.Default != nil && known.Source == nil && s.eval().Keys.Of(v) == s.eval().Keys.Of(usual(p, p.Default)) {
				continue
			}
		}
		fields = append(fields, Field{name, v})
	}
	slices.SortFunc(fields, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	fields = append(fields, s.fields...)
	for name, v := range s.keywords.Environment.All() {
		fields = append(fields, Field{"environment " + name, v})
	}
	for _, keyword := range [...]ir.Keyword{ir.RunOnce, ir.Throttle, ir.AnyErrorsFatal, ir.Pause} {
		if v, _ := s.turn.Render(s.turn.Task.Setting(keyword).Written); v != nil && value.Truth(v) {
			fields = append(fields, Field{keyword.String(), v})
		}
	}
	if i := slices.IndexFunc(s.fields, func(f Field) bool { return f.Name == ir.DelegateTo.String() }); i >= 0 {
		s.call.Marks = append(s.call.Marks, s.wayTo(s.fields[i].Value))
	}
	logins := s.turn.batch.step.logins
	if s.turn.host.logins != nil {
		logins = addLogins(logins, value.Strings(s.turn.host.logins).Items())
	}
	s.call.Fields = slices.Concat(s.call.Fields, fields, s.turn.logins(logins))
}

// WayToDelegate names the Symbol for the connection variables of a task's delegate.
const WayToDelegate = "the way to its delegate"

// wayTo rests on how a delegate is reached. One that only a run can name may be any host.
func (s *site) wayTo(delegate value.Value) *symbolic.Symbol {
	b, key := s.turn.batch, symbolic.Key(0)
	all := hostVars{b}
	names := []value.Value{delegate}
	if !symbolic.Is(delegate) {
		key = b.tracer.Keys.Of(delegate)
	}
	if known := b.step.ways[key]; known != nil {
		return known
	} else if key == 0 {
		names = all.Keys()
	}
	way := symbolic.New(symbolic.Leaf, WayToDelegate)
	for _, name := range names {
		member, _ := all.Lookup(name)
		if host, listed := member.(*foreign); listed {
			for _, login := range addLogins(b.tracer.logins, value.Strings(host.host.logins).Items()) {
				if _, set := host.place.Lookup(login); set {
					v, _ := host.Lookup(value.String(login))
					way.Args = append(way.Args, name, value.String(login), v)
				}
			}
		}
	}
	if b.step.ways == nil {
		b.step.ways = map[symbolic.Key]*symbolic.Symbol{}
	}
	b.step.ways[key] = way
	return way
}

// usual is an argument in one spelling of those that a module takes alike.
func usual(p *argspec.Param, v value.Value) value.Value {
	text, isText := v.(value.Str)
	number, isNumber := v.(value.Int)
	switch truth, isBool := value.ParseBool(v); {
	case p.Type == argspec.Bool && isBool:
		return value.Bool(truth)
	case p.Name == "mode" && isNumber:
		return value.String(fmt.Sprintf("%04o", int64(number)))
	case p.Name == "mode" && isText && len(text.Text) == 3 && strings.Trim(text.Text, "01234567") == "":
		return value.String("0" + text.Text)
	case isNumber && (p.Type == argspec.Int || p.Type == argspec.Str):
		return value.String(value.Text(v))
	}
	return v
}

// undescribed is an argument spec without what only its documentation and its messages show.
func undescribed(v value.Value) value.Value {
	d, isDict := v.(*value.Dict)
	if !isDict {
		return v
	}
	kept := value.NewDict(d.Len())
	for _, e := range d.Entries() {
		_, isOption := e.Value.(*value.Dict)
		if name := value.Text(e.Key); name == "provided_arguments" || name == "default" {
			kept.Put(e.Key, e.Value)
		} else if name != "validate_args_context" && (name != "description" || isOption) {
			kept.Put(e.Key, undescribed(e.Value))
		}
	}
	return kept
}

// asserted is an assert's arguments with what is left of its conditions.
func (s *site) asserted(args *value.Dict) *value.Dict {
	open := value.NewList()
	for _, condition := range value.Listed(args.At("that")) {
		verdict := condition
		if source, isText := condition.(value.Str); isText {
			var err error
			if verdict, err = s.turn.evaluate(vm.Source{Text: source, Kind: vm.ConditionSource}); err != nil || verdict == value.False {
				verdict = value.String(source.Text + ", which does not hold")
			}
		}
		if verdict != value.True {
			open.Append(verdict)
		}
	}
	return value.NewDict(1).Set("that", open)
}

// localTask is what a run's own action is given, if it never gets as far as the host.
type localTask struct {
	action.Task
	env  vm.Env
	task *ir.Task
	args *value.Dict
}

func (t localTask) Env() vm.Env       { return t.env }
func (t localTask) Info() *ir.Task    { return t.task }
func (t localTask) Args() *value.Dict { return t.args }

func (u *turn) runAction(name string, env vm.Env, args *value.Dict) (*value.Dict, error) {
	return actiontable.Find("ansible.builtin." + name).Run(localTask{env: env, task: u.Task, args: args.Copy()})
}

// symbolicEnv gives symbols where the VM's own would refuse them.
type symbolicEnv struct {
	vm.Env
	tracer *tracer
	// capture, if set, gets a template file in place of its being rendered.
	capture *template
}

func (e symbolicEnv) Resolve(v value.Value) (value.Value, error) {
	return e.tracer.eval.Finish(e.Env, v)
}

// With keeps out what differs from one checkout, or one minute, to the next.
func (e symbolicEnv) With(extra *value.Dict) vm.Env {
	for _, name := range [...]string{"template_host", "template_uid", "template_mtime", "template_run_date"} {
		if extra.Has(name) {
			extra.Set(name, e.tracer.leaf(name))
		}
	}
	if e.capture != nil {
		e.capture.variables = extra
	}
	return symbolicEnv{e.Env.With(extra), e.tracer, e.capture}
}

func (e symbolicEnv) Render(text value.Str, options vm.TemplateOptions) (value.Value, error) {
	source := vm.Source{Text: text, Kind: vm.FileSource, Options: options}
	if e.capture != nil {
		e.capture.source = source
		return nil, errCaptured
	}
	return evaluateIn(e.tracer, e.Env, source)
}

// setVariables is set_fact or include_vars.
func (s *site) setVariables(name string, args *value.Dict) (result *value.Dict, err error) {
	t := s.turn.batch.tracer
	if name == "include_vars" {
		result, err = s.includeVars(args)
	} else if slices.ContainsFunc(args.Keys(), func(key value.Value) bool { v, _ := s.turn.Render(key); return symbolic.Is(v) }) {
		s.turn.blinds = append(s.turn.blinds, "only a run knows the name of the variable that it sets")
		s.describe(abstract.Action{}, args)
		return &value.Dict{}, nil
	} else {
		result, err = s.turn.runAction(name, symbolicEnv{Env: s.turn.env, tracer: t}, args)
	}
	if facts, set := result.At("ansible_facts").(*value.Dict); set && err == nil {
		s.turn.guarded = symbolic.All(s.turn.guarded, symbolic.All(s.eval().Guards...))
		s.turn.own = s.turn.own || s.turn.Task.Setting(ir.DelegateTo).IsSet()
		if t.guards[facts] = (guard{symbolic.All(s.when(), s.turn.stand.doubt), s.turn}); s.keywords.NoLog {
			t.Secrets.Add(facts)
		}
	}
	return result, err
}

func (s *site) includeVars(args *value.Dict) (*value.Dict, error) {
	t, parameter := s.turn.batch.tracer, "file"
	if !args.Has(parameter) {
		parameter = ir.RawParams
	}
	ways := []symbolic.Way{{Value: args.At(parameter)}}
	if symbolic.Is(ways[0].Value) {
		ways = s.turn.candidates(ways[0].Value, "vars")
	}
	merged := &value.Dict{}
	for _, way := range ways {
		one := args.Copy()
		if way.Value != value.None {
			one.Set(parameter, way.Value)
		}
		if symbolic.Holds(one) || args.Has("dir") && !s.turn.holdsFolder(value.Text(args.At("dir"))) {
			s.turn.blinds = append(s.turn.blinds, "only a run knows which variables it includes")
			continue
		}
		result, err := s.turn.runAction("include_vars", s.turn.env, one)
		if err == nil && result.At("failed") == value.True {
			err = action.Failf("%s", value.Text(result.At("message")))
		}
		facts, _ := result.At("ansible_facts").(*value.Dict)
		if way.If == nil {
			return result, err
		}
		for _, e := range facts.Entries() {
			before, set := merged.Lookup(e.Key)
			if !set {
				if before, set = s.turn.host.journal.Own(play.IncludeVars, value.Text(e.Key)); !set {
					before = weaker{}
				}
				s.turn.own = s.turn.own || t.varies(value.Text(e.Key)) // a later host may have set it, though this one has not
			}
			merged.Put(e.Key, t.eval.Lazily(way.If, t.unsealed(value.Text(e.Key), e.Value), before))
		}
	}
	return value.NewDict(2).Set("ansible_facts", merged), nil
}

// regroup is add_host or group_by. Where only a run knows what it does, the hosts of later plays are not known.
func (s *site) regroup(name string, args *value.Dict) (*value.Dict, error) {
	named := slices.ContainsFunc(strings.Fields("name host hostname groups group groupname key parents "+ir.RawParams), func(parameter string) bool {
		return symbolic.Holds(args.At(parameter))
	})
	if named || s.when() != nil {
		s.turn.batch.tracer.blind(s.turn.Task.Pos, "", "only a run knows the groups after "+name) // which any host may read
	}
	if named {
		return &value.Dict{}, nil
	}
	return s.turn.runAction(name, s.turn.env, symbolic.Foreign(s.turn.host.Name, args).(*value.Dict))
}
