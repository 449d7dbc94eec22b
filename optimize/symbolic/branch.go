package symbolic

import (
	"errors"
	"slices"
	"strconv"

	"playc/ir"
	"playc/ir/value"
	"playc/vm"
)

// maxForks bounds the branches that one task walks both ways.
const maxForks = 100_000

// region is code that a run may leave out, with what it leaves behind.
type region struct {
	end     int
	moves   []ir.Operand // the registers in which ways meet
	buffers []ir.Operand
	names   []string // that it sets in the scope around it
}

// regionOf finds where the ways that part at pc meet again. It fails if one of them leaves or restarts a loop.
func regionOf(fn *ir.Func, pc, end int) (g region, ok bool) {
	var own []ir.Operand
	depth := 0
	for at := pc + 1; at < end; at++ {
		in := &fn.Code[at]
		for to := range in.Targets() {
			if end = max(end, int(*to)); int(*to) <= pc {
				return g, false
			}
		}
		switch {
		case in.Op == ir.OpMove && !slices.Contains(g.moves, in.Dst):
			g.moves = append(g.moves, in.Dst)
		case in.Op == ir.OpBuffer:
			own = append(own, in.Dst)
		case in.Op == ir.OpEmit && !slices.Contains(own, in.A) && !slices.Contains(g.buffers, in.A):
			g.buffers = append(g.buffers, in.A)
		case in.Op == ir.OpEnter:
			depth++
		case in.Op == ir.OpLeave:
			depth--
		case in.Op == ir.OpStore && depth == 0 && !slices.Contains(g.names, fn.Text(in.A)):
			g.names = append(g.names, fn.Text(in.A))
		}
	}
	g.end = end
	return g, true
}

// way is what one way through a region has left: a value for each of its moves, buffers and names.
type way struct{ moves, buffers, names []value.Value }

// take walks a region from start under a condition, and then takes back what that has done.
func (e *Evaluator) take(r *vm.Running, g region, start int, c value.Value) (w way, err error) {
	before, lengths := way{}, make([]int, len(g.buffers))
	for _, reg := range g.moves {
		before.moves = append(before.moves, r.Get(reg))
	}
	for i, reg := range g.buffers {
		lengths[i] = len(*vm.Pieces(r.Get(reg)))
	}
	for _, name := range g.names {
		before.names = append(before.names, r.Local(name))
	}
	assumed, closeScopes := len(e.assumed), r.Scope()
	e.assume(c, true)
	e.path = append(e.path, c)
	r.Jump(start)
	_, err = e.walk(r, g.end)
	if closeScopes(); err != nil {
		e.Failures = append(e.Failures, err)
	}

	for i, reg := range g.moves {
		if w.moves = append(w.moves, r.Get(reg)); err != nil {
			w.moves[i] = value.Defer(err)
		}
		r.Set(reg, before.moves[i])
	}
	for i, reg := range g.buffers {
		pieces := vm.Pieces(r.Get(reg))
		if w.buffers = append(w.buffers, Join(e.closeAll(r.Env(), (*pieces)[lengths[i]:])...)); err != nil {
			w.buffers[i] = value.Defer(err)
		} else if u, undefined := w.buffers[i].(*value.Undefined); undefined {
			e.Failures = append(e.Failures, u.Err)
		}
		*pieces = (*pieces)[:lengths[i]]
	}
	for i, name := range g.names {
		w.names = append(w.names, r.Local(name))
		r.SetLocal(name, before.names[i])
	}
	if err != nil && len(g.buffers) == 0 && len(g.names) > 0 {
		e.Marks = append(e.Marks, New(Choice, "", All(e.path...), value.Defer(err), value.None))
	}
	e.assumed, e.path = e.assumed[:assumed], e.path[:len(e.path)-1]
	if errors.Is(err, errGivenUp) {
		return w, err
	}
	return w, nil
}

func (e *Evaluator) closeAll(env vm.Env, values []value.Value) []value.Value {
	closed := make([]value.Value, len(values))
	for i, v := range values {
		closed[i] = e.Close(env, v)
	}
	return closed
}

func (e *Evaluator) enter(fn *ir.Func, pc, end int) (region, error) {
	g, ok := regionOf(fn, pc, end)
	if e.forks++; !ok {
		e.GiveUp("break or continue, where only a run knows whether")
	} else if e.forks > maxForks {
		e.GiveUp("too many conditions that only a run can decide")
	} else {
		return g, nil
	}
	return g, errGivenUp
}

// branch walks both ways of a jump on a Symbol, and leaves choices where they meet.
func (e *Evaluator) branch(r *vm.Running, in *ir.Instr, tested value.Value) error {
	fn, pc := r.Func(), r.PC()
	ifTrue, ifFalse := int(in.B), pc+1
	if in.Op == ir.OpJumpUnless {
		ifTrue, ifFalse = ifFalse, ifTrue
	}
	c := e.Close(r.Env(), tested)
	holds, known := e.truth(c)
	if fn.Code[pc+1].Op == ir.OpSkip { // a task's own condition
		holds, known = e.Assume(c), true
	}
	if known {
		if r.Jump(ifFalse); holds {
			r.Jump(ifTrue)
		}
		return nil
	}
	g, err := e.enter(fn, pc, int(in.B))
	if err != nil {
		return err
	}
	yes, first := e.take(r, g, ifTrue, c)
	no, second := e.take(r, g, ifFalse, Not(c))
	if err := errors.Join(first, second); err != nil {
		return err
	}
	for i, reg := range g.moves {
		if meets(fn, pc, g.end, reg) {
			r.Set(reg, e.Lazily(c, yes.moves[i], no.moves[i]))
		}
	}
	for i, reg := range g.buffers {
		pieces := vm.Pieces(r.Get(reg))
		*pieces = append(*pieces, e.Either(c, yes.buffers[i], no.buffers[i]))
	}
	for i, name := range g.names {
		r.SetLocal(name, e.Lazily(c, yes.names[i], no.names[i]))
	}
	r.Jump(g.end)
	return nil
}

// meets reports whether both ways of the branch at pc leave a value in a register: it is the one that the region sets last.
func meets(fn *ir.Func, pc, end int, reg ir.Operand) bool {
	last := &fn.Code[end-1]
	return end-1 > pc && last.Op == ir.OpMove && last.Dst == reg
}

// loopOver is the object of a for loop whose items only a run knows.
func (e *Evaluator) loopOver(over value.Value) *Symbol {
	return New(Leaf, "loop", over, value.Int(e.loops))
}

// Item stands for each item of a list that only a run knows.
func Item(name string, list value.Value) *Symbol { return New(Leaf, name, list) }

// repeat walks the body of such a loop with an item that is not known. It does so again while that
// makes more values unknown, since a later pass of the run may take ways that the first does not.
func (e *Evaluator) repeat(r *vm.Running, in *ir.Instr, loop *Symbol) error {
	pc := r.PC()
	g, err := e.enter(r.Func(), pc, int(in.B)-1)
	if err != nil {
		return err
	}
	name := "item"
	if e.loops++; e.loops > 1 {
		name += strconv.Itoa(e.loops)
	}
	defer func() { e.loops-- }()
	item, body := Item(name, loop), way{}
	for again, passes := true, 0; again && err == nil; passes++ {
		const most = 8
		spoilt := len(e.spoilt)
		r.Set(in.Dst, item)
		body, err = e.take(r, g, pc+1, New(Function, "each", loop.Args[0]))
		again = len(e.spoilt) > spoilt && passes < most
	}
	for i, text := range body.buffers {
		if pieces := vm.Pieces(r.Get(g.buffers[i])); text != value.None {
			*pieces = append(*pieces, New(Each, "", item, loop.Args[0], text))
		}
	}
	r.Jump(int(in.B))
	return err
}
