package vm

import (
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// Frame is one host's place in a Func, with its registers. It serves one goroutine at a time.
type Frame struct {
	session   session
	evaluator evaluator
	current   activation
}

// NewFrame returns a frame that has nothing to run yet. The variables may change whenever it is suspended.
func (m *Machine) NewFrame(vars Variables, c Controller) *Frame {
	f := &Frame{session: session{machine: m, controller: c}}
	f.evaluator = evaluator{&f.session, vars}
	f.current.evaluator = &f.evaluator
	return f
}

// Start places the frame at an instruction of fn. No register has a value then.
func (f *Frame) Start(fn *ir.Func, pc int) {
	a := &f.current
	if a.fn != fn {
		a.fn, a.sites = fn, f.session.machine.sitesOf(fn)
	}
	clear(a.regs)
	a.regs, a.pc = slices.Grow(a.regs[:0], fn.Regs)[:fn.Regs], pc
}

// Run executes until it meets an instruction that suspends, or a return, and gives that
// instruction with the position already past it. An error is a *diag.Diagnostic.
func (f *Frame) Run() (*ir.Instr, error) {
	e := &f.evaluator
	outer := e.begin()
	e.framed = true
	in, err := f.current.run()
	e.framed = false
	if err = e.end(outer, err); err != nil {
		return nil, err
	}
	return in, nil
}

// Get returns the value of a register or a constant.
func (f *Frame) Get(o ir.Operand) value.Value { return f.current.get(o) }

// Set gives a register a value.
func (f *Frame) Set(reg ir.Operand, v value.Value) { f.current.regs[reg] = v }

// Jump makes pc the next instruction.
func (f *Frame) Jump(pc int) { f.current.pc = pc }

// PC is the next instruction.
func (f *Frame) PC() int { return f.current.pc }

// Pos is the source of the instruction that ran last.
func (f *Frame) Pos() diag.Pos { return f.current.pos() }

// Env evaluates templates against the frame's variables.
func (f *Frame) Env() Env { return &f.evaluator }
