package vm

import (
	"context"
	"errors"
	"slices"
	"sync"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// ErrNotConstant says that only a run can evaluate an instruction.
var ErrNotConstant = errors.New("the value is only known at run time")

var foldingRegisters sync.Pool

// Fold returns the result of the instruction at pc, if that is a constant which every host
// would get, without an error or a warning. get returns an operand's value, or nil if unknown.
func (m *Machine) Fold(fn *ir.Func, pc int, get func(ir.Operand) value.Value) (value.Value, bool) {
	v, err := m.Try(fn, pc, get)
	return v, err == nil
}

// Try is Fold with the error that every host would get, or else ErrNotConstant.
func (m *Machine) Try(fn *ir.Func, pc int, get func(ir.Operand) value.Value) (value.Value, error) {
	in := &fn.Code[pc]
	info := in.Op.Info()
	if !info.Result || info.Suspends || info.Effects != ir.Pure || in.Op == ir.OpNext {
		return nil, ErrNotConstant
	}
	var operands []ir.Operand
	for o := range fn.Reads(pc) {
		operands = append(operands, *o)
	}
	known := func(o ir.Operand) value.Value {
		if o.IsConst() {
			return fn.Const(o)
		}
		return get(o)
	}
	if slices.ContainsFunc(operands, func(o ir.Operand) bool { return !isConstant(known(o)) }) {
		return nil, ErrNotConstant
	}
	regs, _ := foldingRegisters.Get().(*[]value.Value) // a long expression has as many as instructions
	if regs == nil || len(*regs) < fn.Regs {
		regs = new(make([]value.Value, fn.Regs))
	}
	defer foldingRegisters.Put(regs)
	s := &session{machine: &Machine{Library: m.Library, Dialect: m.Dialect}, entries: 1, framed: true, folding: true}
	s.controller = unknownWorld{s}
	a := activation{evaluator: &evaluator{s, unknownWorld{s}}, fn: fn, pc: pc + 1, regs: *regs}
	s.machine.Compiler = unknownWorld{s}
	for _, o := range operands {
		if !o.IsConst() {
			a.regs[o] = get(o)
		}
	}
	v, err := a.evaluate(in)
	if u, failed := v.(*value.Undefined); failed && err == nil {
		err = u.Err
	}
	if s.halt != nil || err == nil && !isConstant(v) {
		err = ErrNotConstant
	}
	return v, err
}

func isConstant(v value.Value) bool {
	if l, ok := v.(*value.List); ok && !value.IsPlain(v) {
		return !slices.ContainsFunc(l.Items(), func(item value.Value) bool { return !isConstant(item) })
	}
	return v != nil && (value.IsPlain(v) || v == value.Omit)
}

// unknownWorld stands in for all that is only known at run time. Touching it spoils the fold.
type unknownWorld struct{ session *session }

func (w unknownWorld) spoil() error { return w.session.stop(ErrNotConstant) }

func (unknownWorld) Context() context.Context { return context.Background() }

func (w unknownWorld) Lookup(string) (value.Value, bool)          { return nil, w.spoil() == nil }
func (w unknownWorld) Names() []string                            { return w.SearchPath() }
func (w unknownWorld) FindFile(_, _ string) (string, []string)    { return "", w.SearchPath() }
func (w unknownWorld) ReadFile(string) ([]byte, error)            { return nil, w.spoil() }
func (w unknownWorld) LoadData(string) (value.Value, error)       { return nil, w.spoil() }
func (w unknownWorld) Decrypt([]byte) ([]byte, error)             { return nil, w.spoil() }
func (w unknownWorld) Setting(string) (value.Value, string, bool) { return nil, "", w.spoil() == nil }
func (w unknownWorld) MatchHosts(string) ([]string, error)        { return nil, w.spoil() }
func (w unknownWorld) Warn(*diag.Diagnostic)                      { _ = w.spoil() }

func (w unknownWorld) SearchPath() []string {
	_ = w.spoil()
	return nil
}

// Compile returns a Func that is never run, since the session has halted.
func (w unknownWorld) Compile(Source) *ir.Func {
	_ = w.spoil()
	return nil
}
