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

// region is what is known of code that may be recalled: a loop, a chain of calls, or a chain and the loop over its result.
type region struct {
	inputs []ir.Operand // the registers that it reads from before
	exits  []int        // the instructions after those calls whose result is all that the code so far leaves behind
	end    int          // the instruction after the loop; 0 if there is none, or it does more than print
	out    ir.Operand   // the buffer that it prints to

	last   atomic.Pointer[recalledRegion]
	credit atomic.Int64 // hits less misses
}

// maxDebt is how many more misses than hits a region may have before it is no longer watched.
const maxDebt = 8

type recalledRegion struct {
	inputs []any
	reads  map[string]any
	end    int
	result value.Value   // of the call before end, if the chain gave plain data
	pieces []value.Value // or else what the loop printed
}

// noteReads adds an instruction's operands, but for one, to the inputs if the region has not written them.
func (s *region) noteReads(fn *ir.Func, pc int, written map[ir.Operand]bool, but *ir.Operand) {
	for o := range fn.Reads(pc) {
		if !o.IsConst() && !written[*o] && o != but {
			s.inputs = append(s.inputs, *o)
		}
	}
	if in := &fn.Code[pc]; in.Op.Info().Result {
		written[in.Dst] = true
	}
}

// loopEnd returns the instruction after the loop that starts at another, or 0.
func loopEnd(fn *ir.Func, start int) int {
	loop := fn.Code[start].Dst
	next := slices.IndexFunc(fn.Code[start:], func(in ir.Instr) bool { return in.Op == ir.OpNext && in.A == loop })
	if next < 0 {
		return 0
	}
	end := int(fn.Code[start+next].B)
	if in := &fn.Code[end]; in.Op == ir.OpIter && in.A == loop { // this one only sifts the items for that one
		end = loopEnd(fn, end)
	}
	if end == 0 || isReadFrom(fn, end, loop) {
		return 0
	}
	return end
}

// addLoop takes in the loop that starts at an instruction, if it only prints. What its body sets is out of sight after it.
func (s *region) addLoop(fn *ir.Func, start int, written map[ir.Operand]bool) {
	end, body, prints := loopEnd(fn, start), region{}, false
	for pc := start; pc < end; pc++ {
		in := &fn.Code[pc]
		toOuter := in.Op == ir.OpEmit && !written[in.A]
		if in.Op.Info().Suspends || in.Op == ir.OpSetAttr || toOuter && prints && in.A != body.out || jumpsOutside(in, start, end) {
			return
		} else if toOuter {
			body.out, prints = in.A, true
			body.noteReads(fn, pc, written, &in.A)
		} else {
			body.noteReads(fn, pc, written, nil)
		}
	}
	if prints && !slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return in.Op == ir.OpSplice && in.A == body.out }) { // which tells the pieces apart
		s.inputs, s.end, s.out = append(s.inputs, body.inputs...), end, body.out
	}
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
	if !a.mayRecall() || !isLong(a.get(in.A)) {
		return false, nil
	}
	place := &a.sites[a.pc-1]
	if place.Load() == nil {
		s := &region{}
		s.addLoop(a.fn, a.pc-1, map[ir.Operand]bool{})
		place.CompareAndSwap(nil, &site{region: s})
	}
	return a.recall(place.Load().region)
}

func (a *activation) mayRecall() bool {
	return a.machine.Recall && a.sites != nil && a.lineage == nil && !a.stepping
}

// recall carries out a region that starts at the current instruction, unless watching it is of no use.
func (a *activation) recall(s *region) (done bool, err error) {
	if s.end == 0 && s.exits == nil || s.credit.Load() < -maxDebt {
		return false, nil
	}
	inputs := make([]any, len(s.inputs))
	for i, register := range s.inputs {
		if inputs[i] = identity(a.regs[register]); inputs[i] == nil {
			return false, nil
		}
	}
	if last := s.last.Load(); last != nil && slices.Equal(last.inputs, inputs) && readsAlike(a.vars, last.reads) {
		s.credit.Add(1)
		if a.pc = last.end; last.result != nil {
			a.regs[a.fn.Code[a.pc-1].Dst] = last.result
		} else {
			out := a.regs[s.out].(*buffer)
			out.pieces = append(out.pieces, last.pieces...)
		}
		return true, nil
	} else if last != nil {
		s.credit.Add(-1)
	}
	if slices.ContainsFunc(s.inputs, func(register ir.Operand) bool { return mayChange(a.regs[register]) }) {
		s.credit.Add(-1)
		return false, nil
	}
	return true, a.watch(s, inputs)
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

// watch runs a region, and keeps what comes of it with what it has read.
func (a *activation) watch(s *region, inputs []any) error {
	// A variable that is rendered already would hide what it reads. Those without effects come out the same again.
	maps.DeleteFunc(a.memo, func(key memoKey, entry memoEntry) bool { return key.reader == 0 && entry.value != nil })
	a.expansions = nil
	watched := &watchedVariables{Variables: a.vars, reads: map[string]any{}}
	a.vars = watched
	defer func() { a.vars = watched.Variables }()
	impure, impureCalls := a.impure, a.machine.impureCalls.Load()
	seen, plain := &recalledRegion{inputs: inputs, reads: watched.reads}, false
	a.pc--
	for _, exit := range s.exits {
		if err := a.stepTo(exit); err != nil {
			return err
		} else if v := a.regs[a.fn.Code[exit-1].Dst]; value.IsPlain(v) {
			seen.result, plain = v, true
			break
		}
	}
	if !plain && s.end > 0 {
		out := a.regs[s.out].(*buffer)
		printed := len(out.pieces)
		if err := a.stepTo(s.end); err != nil {
			return err
		}
		seen.pieces, plain = a.condensed(out.pieces[printed:])
	}
	if seen.end = a.pc; !plain || watched.spoilt || a.impure != impure || a.halt != nil {
		s.credit.Add(-1)
	} else if a.machine.impureCalls.Load() == impureCalls { // such a call may well be another host's, so it is no miss
		s.last.Store(seen)
	}
	return nil
}

func (a *activation) stepTo(end int) (err error) {
	a.stepping = true
	for a.pc != end && err == nil {
		_, err = a.run()
	}
	a.stepping = false
	return err
}

// condensed returns pieces that print alike and are fewer, if they are fit to keep.
func (a *activation) condensed(pieces []value.Value) (_ []value.Value, plain bool) {
	isBlank := func(piece value.Value) bool { _, blank := piece.(value.Blank); return blank }
	if slices.ContainsFunc(pieces, func(piece value.Value) bool { return !value.IsPlain(piece) && !isBlank(piece) }) {
		return nil, false
	}
	// One piece alone keeps its type, so what were several stay two.
	if len(pieces) > 2 && !slices.ContainsFunc(pieces, func(piece value.Value) bool { return piece == value.None || !isAtom(piece) && !isBlank(piece) }) {
		if joined, err := a.joinText(pieces); err == nil {
			return []value.Value{joined, value.String("")}, true
		}
	}
	return slices.Clone(pieces), true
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
