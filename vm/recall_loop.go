package vm

import (
	"maps"
	"slices"
	"sync/atomic"

	"playc/ir"
	"playc/ir/value"
)

// A template that lists every host is rendered once for each. So a long loop notes all that it reads, and the next host that
// would read the very same values takes its output. A loop that calls a builtin with effects is never taken.

// loopSite is what is known of one loop.
type loopSite struct {
	end    int          // the instruction after it; 0 if it does more than print
	out    ir.Operand   // the buffer that it prints to
	inputs []ir.Operand // the registers that it reads from before

	last   atomic.Pointer[recalledLoop]
	credit atomic.Int64 // hits less misses
}

// maxDebt is how many more misses than hits a loop may have before it is no longer watched.
const maxDebt = 8

type recalledLoop struct {
	inputs []any
	reads  map[string]any
	pieces []value.Value
}

// surveyLoop looks at the loop that starts at an instruction. What its body sets is out of sight after it.
func surveyLoop(fn *ir.Func, start int) *loopSite {
	loop := fn.Code[start].Dst
	next := start + slices.IndexFunc(fn.Code[start:], func(in ir.Instr) bool { return in.Op == ir.OpNext && in.A == loop })
	if next < start {
		return &loopSite{}
	}
	s, written, prints := &loopSite{end: int(fn.Code[next].B)}, map[ir.Operand]bool{}, false
	for pc := start; pc < s.end; pc++ {
		in := &fn.Code[pc]
		toOuter := in.Op == ir.OpEmit && !written[in.A]
		if in.Op.Info().Suspends || in.Op == ir.OpSetAttr || toOuter && prints && in.A != s.out || jumpsOutside(in, start, s.end) {
			return &loopSite{}
		} else if toOuter {
			s.out, prints = in.A, true
		}
		for o := range fn.Reads(pc) {
			if !o.IsConst() && !written[*o] && (!toOuter || o != &in.A) {
				s.inputs = append(s.inputs, *o)
			}
		}
		if in.Op.Info().Result {
			written[in.Dst] = true
		}
	}
	if !prints || isReadFrom(fn, s.end, loop) {
		return &loopSite{}
	}
	return s
}

func jumpsOutside(in *ir.Instr, start, end int) bool {
	for o := range in.Targets() {
		if int(*o) < start || int(*o) > end {
			return true
		}
	}
	return false
}

// isReadFrom reports whether a register's value is used at or after an instruction, as a loop's is by its else.
func isReadFrom(fn *ir.Func, pc int, register ir.Operand) bool {
	for ; pc < len(fn.Code); pc++ {
		for o := range fn.Reads(pc) {
			if *o == register {
				return true
			}
		}
		if in := &fn.Code[pc]; in.Op.Info().Result && in.Dst == register {
			break
		}
	}
	return false
}

// recallLoop carries out the whole loop that the current instruction starts, if that is one to remember.
func (a *activation) recallLoop(in *ir.Instr) (done bool, err error) {
	if !a.machine.Recall || a.sites == nil || a.lineage != nil || a.stepping || !isLong(a.get(in.A)) {
		return false, nil
	}
	place := &a.sites[a.pc-1]
	if place.Load() == nil {
		place.CompareAndSwap(nil, &site{loop: surveyLoop(a.fn, a.pc-1)})
	}
	s := place.Load().loop
	if s.end == 0 || s.credit.Load() < -maxDebt {
		return false, nil
	}
	inputs := make([]any, len(s.inputs))
	for i, register := range s.inputs {
		if inputs[i] = identity(a.regs[register]); inputs[i] == nil {
			return false, nil
		}
	}
	out := a.regs[s.out].(*buffer)
	if last := s.last.Load(); last != nil && slices.Equal(last.inputs, inputs) && readsAlike(a.vars, last.reads) {
		s.credit.Add(1)
		out.pieces, a.pc = append(out.pieces, last.pieces...), s.end
		return true, nil
	} else if last != nil {
		s.credit.Add(-1)
	}
	if slices.ContainsFunc(s.inputs, func(register ir.Operand) bool { return mayChange(a.regs[register]) }) {
		s.credit.Add(-1)
		return false, nil
	}
	return true, a.watchLoop(s, inputs, out)
}

// mayChange reports whether v is a container that may come to read otherwise and keep its identity:
// one that a template owns, or that holds such a one or an object, such as a namespace.
func mayChange(v value.Value) bool {
	if value.IsPlain(v) {
		return false
	}
	unsteady := func(member value.Value) bool {
		switch member.(type) {
		case *value.List, *value.Dict:
			return mayChange(member)
		case value.Str, *value.Vaulted:
			return false
		}
		return !value.IsPlain(member)
	}
	switch c := v.(type) {
	case *value.List:
		return value.OwnershipOf(c) != value.Shared || slices.ContainsFunc(c.Items(), unsteady)
	case *value.Dict:
		return value.OwnershipOf(c) != value.Shared || slices.ContainsFunc(c.Entries(), func(e value.Entry) bool { return unsteady(e.Value) })
	}
	return false
}

func isLong(v value.Value) bool {
	sized, ok := v.(interface{ Len() int })
	return ok && sized.Len() >= longList
}

func readsAlike(vars Variables, reads map[string]any) bool {
	for name, was := range reads {
		if identityOfVariable(vars.Lookup(name)) != was {
			return false
		}
	}
	return true
}

// watchLoop runs a loop, and keeps its output with what it has read.
func (a *activation) watchLoop(s *loopSite, inputs []any, out *buffer) error {
	// A variable that is rendered already would hide what it reads. Those without effects come out the same again.
	maps.DeleteFunc(a.memo, func(key memoKey, entry memoEntry) bool { return key.reader == 0 && entry.value != nil })
	a.expansions = nil
	watched := &watchedVariables{Variables: a.vars, reads: map[string]any{}}
	a.vars = watched
	defer func() { a.vars = watched.Variables }()
	impure, impureCalls, printed := a.impure, a.machine.impureCalls.Load(), len(out.pieces)
	body := *a
	for body.pc, body.stepping = a.pc-1, true; body.pc != s.end; {
		if _, err := body.run(); err != nil {
			a.pc = body.pc
			return err
		}
	}
	a.pc = s.end
	pieces := slices.Clone(out.pieces[printed:])
	if watched.spoilt || a.impure != impure || a.machine.impureCalls.Load() != impureCalls || a.halt != nil ||
		slices.ContainsFunc(pieces, func(piece value.Value) bool { return !value.IsPlain(piece) }) {
		s.credit.Add(-1)
		return nil
	}
	// One piece alone keeps its type, so what were several stay two.
	if len(pieces) > 2 && !slices.ContainsFunc(pieces, func(piece value.Value) bool { return piece == value.None || !isAtom(piece) }) {
		if joined, err := joinText(pieces); err == nil {
			pieces = []value.Value{joined, value.String("")}
		}
	}
	s.last.Store(&recalledLoop{inputs, watched.reads, pieces})
	return nil
}

// watchedVariables notes what is read of them.
type watchedVariables struct {
	Variables
	reads  map[string]any
	spoilt bool
}

func (w *watchedVariables) Lookup(name string) (value.Value, bool) {
	v, ok := w.Variables.Lookup(name)
	if _, known := w.reads[name]; !known {
		w.reads[name] = identityOfVariable(v, ok)
		w.spoilt = w.spoilt || w.reads[name] == nil || ok && mayChange(v)
	}
	return v, ok
}

func (w *watchedVariables) Names() []string {
	w.spoilt = true
	return w.Variables.Names()
}

func identityOfVariable(v value.Value, defined bool) any {
	if !defined {
		return struct{}{}
	}
	return identity(v)
}

// identity returns something that is equal for two values only if they behave alike among the same variables, or nil.
func identity(v value.Value) any {
	type container struct {
		of  value.Value
		len int // a loop's results grow in place
	}
	switch v := v.(type) {
	case Stamped:
		return v.Stamp()
	case *value.List:
		return container{v, v.Len()}
	case *value.Dict:
		return container{v, v.Len()}
	case value.Str, *value.Vaulted:
		return v
	}
	if isAtom(v) {
		return v
	}
	return nil
}
