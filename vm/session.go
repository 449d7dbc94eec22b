package vm

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// The limits of one evaluation.
const (
	maxDepth     = 500         // variables, macros and includes within each other
	maxOverflows = 100         // times that maxDepth is reached, since each failure may be put aside
	maxSteps     = 100_000_000 // loop iterations and calls
	maxMacros    = 5_000_000   // calls of them, which cost far more than an iteration
	maxGoFrames  = 4000        // for recursion through hostvars, where each host has a session of its own
)

var errRecursion = fmt.Errorf("Recursive loop detected in template: variables, macros or includes are nested more than %d deep", maxDepth)

// session is the state that an Env shares with those made from it by With.
// An evaluation lasts from an outermost call into it until that call returns.
type session struct {
	machine    *Machine
	controller Controller

	stack []value.Value // registers and arguments
	top   int

	entries, depth   int
	steps, overflows int
	macros           int
	framed           bool  // the outermost call is Frame.Run
	folding          bool  // only what is pure may run
	halt             error // ends the evaluation, whatever has been put aside

	growing    growingTexts
	memo       map[memoKey]memoEntry
	expansions map[expansionKey]value.Value
	template   uint64 // identifies the template that is running
	serial     uint64
	impure     uint64 // rises with each result that might come out otherwise next time
}

// reserve returns room on the stack, which is released by putting top back.
func (s *session) reserve(n int) []value.Value {
	if s.top+n > len(s.stack) {
		s.stack = make([]value.Value, 2*(s.top+n)+8) // what was reserved stays valid in the old one
	}
	s.top += n
	return s.stack[s.top-n : s.top : s.top]
}

// newTemplate starts a template's identity, and returns the one before.
func (s *session) newTemplate() (outer uint64) {
	s.serial++
	outer, s.template = s.template, s.serial
	return outer
}

func (s *session) begin() (outer uint64) {
	if s.entries++; s.entries == 1 {
		s.halt, s.steps, s.overflows, s.macros = nil, 0, 0, 0
	}
	return s.newTemplate()
}

// end closes what begin opened, and returns the error for the caller.
func (e *evaluator) end(outer uint64, err error) error {
	if e.halt != nil && !errors.Is(err, e.halt) {
		err = e.halt
	}
	if e.template, e.entries = outer, e.entries-1; e.entries > 0 {
		return err
	}
	if e.expansions = nil; len(e.memo) > 0 {
		clear(e.memo)
	}
	if err != nil {
		d := explain(err, e.vars)
		d.Hint = cmp.Or(d.Hint, olderHint(err, e.machine.Dialect))
		return d
	}
	return nil
}

func (s *session) stop(err error) error {
	if s.halt == nil {
		s.halt = err
	}
	return s.halt
}

// step counts a unit of work. It is the one place that notices cancellation.
func (s *session) step() error {
	if s.steps++; s.steps%1024 == 0 {
		if s.steps > maxSteps {
			return s.stop(fmt.Errorf("the template was stopped after %d loop iterations and calls", maxSteps))
		}
		if s.controller != nil && s.controller.Context().Err() != nil {
			return s.stop(s.controller.Context().Err())
		}
	}
	return s.halt
}

func (s *session) tooDeep() bool {
	if s.depth == 0 && !s.framed {
		var frame [1]uintptr
		return runtime.Callers(maxGoFrames, frame[:]) > 0
	}
	return s.depth >= maxDepth
}

func (s *session) warn(d *diag.Diagnostic) {
	if s.controller != nil {
		s.controller.Warn(d)
	}
}

func (s *session) setting(name string) (v value.Value, ok bool) {
	if s.controller != nil {
		v, _, ok = s.controller.Setting(name)
	}
	return v, ok
}

// execute runs the Func of a prepared activation to its return.
func (e *evaluator) execute(a activation) (value.Value, error) {
	if err := e.step(); err != nil {
		return nil, err
	}
	if e.tooDeep() {
		if e.impure, e.overflows = e.impure+1, e.overflows+1; e.overflows > maxOverflows {
			return nil, e.stop(errRecursion)
		}
		return nil, errRecursion
	}
	top := e.top
	a.evaluator, a.sites, a.regs = e, e.machine.sitesOf(a.fn), e.reserve(a.fn.Regs)
	e.depth++
	in, err := a.run()
	e.depth, e.top = e.depth-1, top
	if err != nil {
		return nil, err
	}
	return a.get(in.A), nil
}

// render runs a whole template. file is nil for one that is not a file.
func (e *evaluator) render(fn *ir.Func, file *templateFile) (value.Value, error) {
	outer := e.newTemplate()
	v, err := e.execute(activation{fn: fn, file: file})
	e.template = outer
	return v, err
}
