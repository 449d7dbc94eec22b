package symbolic

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/vm"
)

// changes is what a template has changed in place, where only a run knows whether or how.
type changes struct {
	became map[value.Value]value.Value // a list, dict or symbol, and what it is now
	spoilt map[place]bool              // all that has been made unknown in that way
	sifts  map[value.Value]*sift       // by their loop objects
}

type place struct {
	owner value.Value
	name  string
}

// sift is what a for loop with a test has kept.
type sift struct {
	item    value.Value
	path    int // how many conditions stand around the loop
	kept    []value.Value
	doubted bool
}

func (e *Evaluator) spoil(p place) {
	if e.spoilt == nil {
		e.spoilt = map[place]bool{}
	}
	e.spoilt[p] = true
}

func hasIdentity(v value.Value) bool {
	switch v.(type) {
	case *value.List, *value.Dict, *Symbol:
		return true
	}
	return false
}

// now is v with all that has happened to it and, if deep, to its members.
func (e *Evaluator) now(v value.Value, deep bool) value.Value {
	for hasIdentity(v) && e.became[v] != nil {
		v = e.became[v]
	}
	if !deep || value.IsPlain(v) {
		return v
	}
	changed := false
	member := func(old value.Value) value.Value {
		current := e.now(old, true)
		changed = changed || hasIdentity(old) && current != old
		return current
	}
	var rebuilt value.Value
	switch v := v.(type) {
	case *value.List:
		items := slices.Clone(v.Items())
		for i := range items {
			items[i] = member(items[i])
		}
		rebuilt = v.Like(items)
	case *value.Dict:
		d := value.NewDict(v.Len())
		for _, entry := range v.Entries() {
			d.Put(entry.Key, member(entry.Value))
		}
		rebuilt = d
	}
	if changed {
		return rebuilt
	}
	return v
}

// stepAmongChanges shows an instruction its operands as they are now.
func (e *Evaluator) stepAmongChanges(r *vm.Running) (*ir.Instr, error) {
	in := &r.Func().Code[r.PC()]
	deep := !slices.Contains([]ir.Op{ir.OpAttr, ir.OpItem, ir.OpMethod, ir.OpStore, ir.OpMove, ir.OpSetAttr, ir.OpIter, ir.OpInvoke}, in.Op) &&
		(in.Op != ir.OpOwn || r.Func().Text(in.B) == "")
	for o := range r.Func().Reads(r.PC()) {
		if reg := *o; !reg.IsConst() && hasIdentity(r.Get(reg)) {
			if old := r.Get(reg); in.Op != ir.OpReturn && (!in.Op.Info().Result || in.Dst != reg) {
				defer r.Set(reg, old)
			}
			r.Set(reg, e.now(r.Get(reg), deep))
		}
	}
	return e.step(r)
}

// change stands a Symbol in for a value that a method changes.
func (e *Evaluator) change(env vm.Env, receiver value.Value, name string, args []value.Value) value.Value {
	old := e.Close(env, e.now(receiver, true))
	call := New(Method, name, append([]value.Value{old}, args...)...)
	changed := &Symbol{Kind: Choice, Args: []value.Value{All(e.path...), call, old}}
	if len(e.path) == 0 {
		changed = call
	} else if name == "append" && len(args) == 1 { // which would double in length each time
		changed = New(Operator, "+", old, New(Choice, "", All(e.path...), value.NewList(args...), value.NewList()))
	}
	if e.became == nil {
		e.became = map[value.Value]value.Value{}
	}
	var replace func(value.Value)
	replace = func(v value.Value) {
		if s, is := ofKind(v, Choice); is { // it may be either of them
			replace(s.Args[1])
			replace(s.Args[2])
		} else if !Is(v) {
			e.spoil(place{owner: v})
		}
		if hasIdentity(v) && e.became[v] == nil && v != value.Value(changed) && (v == receiver || value.OwnershipOf(v) != value.Shared) {
			e.became[v] = changed
		}
	}
	replace(receiver)
	if Is(receiver) { // it may stand for a list or a dict from which nothing leads to the change
		e.Marks = append(e.Marks, changed)
	}
	if name == "pop" || name == "popitem" || name == "setdefault" {
		return call
	}
	return value.None
}

// setAttr sets a namespace's attribute where a run may not.
func (e *Evaluator) setAttr(r *vm.Running, in *ir.Instr) error {
	owner, name, v := r.Get(in.A), r.Func().Text(in.B), r.Get(in.C)
	if Is(owner) {
		e.GiveUp("a namespace that only a run can name")
		return errGivenUp
	}
	e.spoil(place{owner, name})
	either := New(Choice, "", All(e.path...), e.Close(r.Env(), v), e.Close(r.Env(), e.now(value.Attr(owner, name), true)))
	r.Jump(r.PC() + 1)
	return vm.SetAttr(owner, name, either)
}

// visit notes the item of a loop, in case its test keeps it.
func (e *Evaluator) visit(loop, item value.Value) {
	if s := e.sifts[loop]; s != nil {
		s.item = item
	}
}

func (e *Evaluator) startSift(loop value.Value, path int) {
	if e.sifts == nil {
		e.sifts = map[value.Value]*sift{}
	}
	e.sifts[loop] = &sift{item: value.None, path: path}
}

func (e *Evaluator) keep(r *vm.Running, in *ir.Instr) {
	s := e.sifts[r.Get(in.A)]
	kept := value.NewList(s.item)
	if len(e.path) == s.path {
		s.kept = append(s.kept, kept)
		return
	}
	s.kept, s.doubted = append(s.kept, New(Choice, "", All(e.path[s.path:]...), e.Close(r.Env(), kept), value.NewList())), true
}

// kept is the items that a loop has kept so far, or nil if the VM knows them.
func (e *Evaluator) kept(env vm.Env, loop value.Value) value.Value {
	if len(e.sifts) == 0 || loop.TypeName() != "LoopContext" && !Is(loop) {
		return nil
	}
	if s := e.sifts[loop]; s != nil && s.doubted {
		return New(Operator, "+", append([]value.Value{value.NewList()}, e.closeAll(env, s.kept)...)...)
	}
	return nil
}
