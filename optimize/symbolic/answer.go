package symbolic

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/vm"
)

func operatorOf(op ir.Op) string {
	return [...]string{"not", "-", "+", "+", "-", "*", "/", "//", "%", "**", "==", "!=", "<", "<=", ">", ">=", "in"}[op-ir.OpNot]
}

// answer gives an instruction's result, or nil where the VM can.
func (e *Evaluator) answer(r *vm.Running, in *ir.Instr) (value.Value, error) {
	env := r.Env()
	switch in.Op {
	case ir.OpAttr, ir.OpItem:
		owner, key := r.Get(in.A), r.Get(in.B)
		if kept := e.kept(env, owner); kept != nil {
			return New(Leaf, "loop."+value.Text(key), kept, owner), nil
		} else if _, undefined := key.(*value.Undefined); !undefined && (Is(owner) || Is(key)) {
			return e.Member(env, owner, key), nil
		}
	case ir.OpNot, ir.OpNeg, ir.OpPlus:
		if a := r.Get(in.A); Is(a) {
			return New(Operator, operatorOf(in.Op), e.Close(env, a)), nil
		}
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpFloorDiv, ir.OpMod, ir.OpPow, ir.OpEq, ir.OpNe, ir.OpLt, ir.OpLe, ir.OpGt, ir.OpGe, ir.OpIn:
		return e.binary(env, in.Op, r.Get(in.A), r.Get(in.B))
	case ir.OpSlice:
		if all := append([]value.Value{r.Get(in.A)}, operands(r, in.B)...); slices.ContainsFunc(all, Is) {
			return New(Method, "slice", e.closeAll(env, all)...), nil
		}
	case ir.OpUnpack:
		if whole := r.Get(in.A); Is(whole) {
			items := make([]value.Value, in.B)
			for i := range items {
				items[i] = e.Member(env, whole, value.Int(i))
			}
			return value.NewTuple(items...), nil
		}
	case ir.OpDict:
		for pairs := r.Func().Lists[in.A]; len(pairs) > 0; pairs = pairs[2:] {
			if Holds(r.Get(pairs[0])) {
				return New(Function, "dict", e.closeAll(env, operands(r, in.A))...), nil
			}
		}
	case ir.OpConcat, ir.OpTilde:
		if slices.ContainsFunc(r.Func().Lists[in.A], func(o ir.Operand) bool { return !value.IsPlain(r.Get(o)) }) {
			return e.join(env, operands(r, in.A), in.Op), nil
		}
	case ir.OpCollect, ir.OpSplice:
		return e.join(env, *vm.Pieces(r.Get(in.A)), in.Op), nil
	case ir.OpNewlines:
		return withNewlines(r.Get(in.A), int(in.B), r.Func().Text(in.C)), nil
	case ir.OpFinish:
		if v := r.Get(in.A); !value.IsPlain(v) {
			if v = e.Open(env, v); Holds(v) {
				return e.Finish(env, v)
			}
		}
	case ir.OpCondition, ir.OpReread:
		if v := r.Get(in.A); Is(v) || in.Op == ir.OpReread && Holds(e.Open(env, v)) {
			return v, nil
		}
	case ir.OpIter:
		return e.iterate(r, in)
	case ir.OpMethod:
		return e.method(r, in)
	case ir.OpFunction, ir.OpInvoke:
		return e.call(r, in)
	case ir.OpSource:
		if Holds(e.Open(env, r.Get(in.A))) {
			return e.GiveUp("a template whose name only a run knows"), nil
		}
		e.entered = true
	default:
	}
	return nil, nil
}

func operands(r *vm.Running, list ir.Operand) []value.Value {
	values := make([]value.Value, len(r.Func().Lists[list]))
	for i, o := range r.Func().Lists[list] {
		values[i] = r.Get(o)
	}
	return values
}

// arguments lists those of a call: the positional ones, and then the named.
func arguments(r *vm.Running, in *ir.Instr) []value.Value {
	args := operands(r, in.B)
	for pairs := r.Func().Lists[in.C]; len(pairs) > 0; pairs = pairs[2:] {
		args = append(args, r.Get(pairs[1]))
	}
	return args
}

// written is those arguments as a Symbol keeps them.
func (e *Evaluator) written(r *vm.Running, in *ir.Instr) []value.Value {
	args := e.closeAll(r.Env(), arguments(r, in))
	for i, names := 0, r.Func().Lists[in.C]; i < len(names); i += 2 {
		at := len(args) - (len(names)-i)/2
		args[at] = New(Named, r.Func().Text(names[i]), args[at])
	}
	return args
}

// Member is owner[key], where either may be a Symbol.
func (e *Evaluator) Member(env vm.Env, owner, key value.Value) value.Value {
	if _, undefined := owner.(*value.Undefined); undefined {
		return owner
	}
	s, unknown := owner.(*Symbol)
	switch m, isMapping := owner.(value.Mapping); {
	case !unknown && !Is(key):
		return e.decided(env, env.Member(owner, key))
	case unknown && s.Kind == Choice && e.forks < maxForks:
		e.forks++
		return e.Lazily(s.Args[0], e.Member(env, env.Open(s.Args[1], 0), key), e.Member(env, env.Open(s.Args[2], 0), key))
	case unknown && s.Members != nil && !Is(key):
		if member := s.Members(key); member != nil {
			return member
		}
	case isMapping && m.TypeName() == "HostVars":
		return e.anyHost(env, m, e.Close(env, key))
	case isMapping:
		owner = matching(env, m, e.Close(env, key))
	}
	return New(Member, "", e.Close(env, owner), e.Close(env, key))
}

// matching keeps the members that a key may name.
func matching(env vm.Env, m value.Mapping, key value.Value) *value.Dict {
	patterns, kept := Patterns(key), &value.Dict{}
	for _, name := range m.Keys() {
		if !slices.ContainsFunc(patterns, func(pattern string) bool { return guess.Matches(pattern, value.Text(name)) }) {
			continue
		}
		if member := env.Member(m, name); member.TypeName() != "HostVars" {
			kept.Put(name, member)
		}
	}
	return kept
}

// anyHost is the variables of a host that only a run can name. Each of them rests on that variable of every host.
func (e *Evaluator) anyHost(env vm.Env, hostvars value.Mapping, host value.Value) *Symbol {
	whole := New(Opaque, "the variables of a host that only a run can name")
	whole.Members = func(name value.Value) value.Value {
		all := value.NewList()
		for _, other := range hostvars.Keys() {
			all.Append(other, e.Close(env, env.Member(env.Member(hostvars, other), name)))
		}
		return New(Member, "", New(Member, "", New(Leaf, "hostvars", all), host), name)
	}
	return whole
}

func (e *Evaluator) binary(env vm.Env, op ir.Op, a, b value.Value) (value.Value, error) {
	if value.IsPlain(a) && value.IsPlain(b) {
		return nil, nil
	}
	_, firstList := a.(*value.List)
	_, secondList := b.(*value.List)
	_, inDict := b.(*value.Dict)
	switch m, inMapping := b.(value.Mapping); {
	case op == ir.OpAdd && firstList && secondList, op == ir.OpIn && inDict && !Is(a):
		return nil, nil
	case op == ir.OpIn && inMapping && !Is(a):
		return e.isDefined(env, env.Member(m, a), true), nil
	case op == ir.OpIn && inMapping:
		b = value.NewList(m.Keys()...)
	}
	if a, b = e.Close(env, a), e.Close(env, b); !Holds(a) && !Holds(b) {
		return nil, nil
	}
	for _, operand := range [...]value.Value{a, b} {
		if u, undefined := operand.(*value.Undefined); undefined {
			return nil, u.Err
		}
	}
	if op == ir.OpAdd && (isText(a) || isText(b)) {
		return asText(a, b), nil
	}
	return New(Operator, operatorOf(op), a, b), nil
}

func isText(v value.Value) bool {
	_, known := v.(value.Str)
	_, made := ofKind(v, Text)
	return known || made
}

// join puts pieces together if one is not known, and otherwise gives nil.
func (e *Evaluator) join(env vm.Env, pieces []value.Value, op ir.Op) value.Value {
	if len(pieces) == 1 && op != ir.OpSplice || !slices.ContainsFunc(pieces, func(piece value.Value) bool { return !value.IsPlain(piece) && Holds(e.Open(env, piece)) }) {
		return nil
	}
	if pieces = e.closeAll(env, pieces); op == ir.OpTilde {
		return asText(pieces...)
	} else if op == ir.OpSplice {
		return New(Function, "evaluate", asText(pieces...))
	}
	return Join(pieces...)
}

// withNewlines ends a text in as many newlines as its template has. It gives nil for one that is known.
func withNewlines(v value.Value, count int, newline string) value.Value {
	s, unknown := v.(*Symbol)
	if !unknown {
		return nil
	}
	if s.Kind == Text {
		if end, known := s.Args[len(s.Args)-1].(value.Str); known {
			return asText(s, value.String(missingNewlines(end.Text, count, newline)))
		}
	}
	return New(Filter, newlines, s, value.Int(count), value.String(newline))
}

// newlines names the filter that does so for a text whose end is not known.
const newlines = "ending in newlines"

func missingNewlines(text string, count int, newline string) string {
	return strings.Repeat(newline, max(0, count-(len(text)-len(strings.TrimRight(text, "\n")))))
}

func (e *Evaluator) iterate(r *vm.Running, in *ir.Instr) (value.Value, error) {
	over := r.Get(in.A)
	if kept := e.kept(r.Env(), over); kept != nil {
		if loop, unknown := over.(*Symbol); unknown {
			kept = New(Filter, "select", loop.Args[0], kept)
		}
		return e.loopOver(kept), nil
	} else if loop, is := ofKind(over, Leaf); is && loop.Name == "loop" {
		return loop, nil
	}
	if Is(over) {
		loop := e.loopOver(e.Close(r.Env(), over))
		e.startSift(loop, len(e.path)+1)
		return loop, nil
	} else if in.B == 0 {
		return nil, nil
	}
	if _, err := r.Step(); err != nil {
		return nil, err
	}
	e.startSift(r.Get(in.Dst), len(e.path))
	return r.Get(in.Dst), nil
}

func (e *Evaluator) method(r *vm.Running, in *ir.Instr) (value.Value, error) {
	env, name, args := r.Env(), r.Func().Text(in.A), arguments(r, in)
	receiver, rest := args[0], args[1:]
	_, isMapping := receiver.(value.Mapping)
	_, isDict := receiver.(*value.Dict)
	switch builtIn := value.HasMethod(receiver, name); {
	case !builtIn && !Is(receiver):
		if e.isStateful(receiver, name) || e.kept(env, receiver) != nil || name == "changed" && slices.ContainsFunc(rest, Holds) {
			return e.GiveUp("a cycler or a loop's state, under a condition that only a run can decide"), nil
		}
		return nil, nil // a macro takes symbols as they are
	case value.Mutates(name):
		moves := name == "append" || !slices.ContainsFunc(rest, Is) && (name != "sort" && name != "remove" || !Holds(e.Open(env, receiver)))
		if len(e.path) > 0 || Is(receiver) || !moves {
			return e.change(env, receiver, name, e.written(r, in)[1:]), nil
		}
		return nil, nil
	case name == "get" && len(rest) > 0 && (!isDict && isMapping || Is(receiver) || Is(rest[0])):
		return e.orElse(env, e.Member(env, receiver, rest[0]), append(rest, value.None)[1]), nil
	case isMapping || name == "copy" && !Is(receiver):
		return nil, nil
	}
	if !slices.ContainsFunc(args, func(v value.Value) bool { return Holds(e.Open(env, v)) }) {
		return nil, nil
	}
	return New(Method, name, e.written(r, in)...), nil
}

// isStateful reports whether a call would move an object on, where a run may not make it.
func (e *Evaluator) isStateful(callee value.Value, method string) bool {
	return len(e.path) > 0 && (callee.TypeName() == "Cycler" || callee.TypeName() == "method" && method == "" || callee.TypeName() == "LoopContext" && method == "changed")
}

func (e *Evaluator) call(r *vm.Running, in *ir.Instr) (value.Value, error) {
	callee, name := r.Get(in.A), ""
	if in.Op == ir.OpFunction {
		name = r.Func().Text(in.A)
		callee = r.Local(name)
	}
	switch args := arguments(r, in); {
	case Is(callee) || e.isStateful(callee, ""):
		return e.GiveUp("a macro or a joiner, under a condition that only a run can decide"), nil
	case callee.TypeName() != "function" || name == "namespace":
	case name == "now", slices.ContainsFunc(operands(r, in.B), Is) && (name == "range" || name == "dict"):
		return New(Function, name, e.written(r, in)...), nil
	case name == "dict" && len(args) > 0 && hasUnknownKeys(e.Open(r.Env(), args[0])):
		return New(Function, name, e.written(r, in)...), nil
	case len(args) > 0 && Is(args[0]) && name != "dict":
		return e.GiveUp(name + "() of what only a run knows"), nil
	}
	return nil, nil
}

func hasUnknownKeys(pairs value.Value) bool {
	list, _ := pairs.(*value.List)
	return slices.ContainsFunc(list.Items(), func(pair value.Value) bool { return Is(pair) || Is(value.GetItem(pair, value.Int(0))) })
}

// lookedUp adds to a lookup's Symbol the options that the VM has taken for itself.
func (e *Evaluator) lookedUp(r *vm.Running, in *ir.Instr, s *Symbol) value.Value {
	whole := *s
	whole.key, whole.searched, whole.Args = 0, false, slices.Clone(s.Args)
	if name := r.Func().Text(in.A); in.Op == ir.OpFunction && name != "lookup" {
		whole.Name = "query"
	}
	for pairs := r.Func().Lists[in.C]; len(pairs) > 0; pairs = pairs[2:] {
		if name := r.Func().Text(pairs[0]); name == "wantlist" || name == "errors" {
			whole.Args = append(whole.Args, New(Named, name, e.Close(r.Env(), r.Get(pairs[1]))))
		}
	}
	return &whole
}
