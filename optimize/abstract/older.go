package abstract

import (
	"playc/ir"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/vm"
)

// reread asks the VM what a known output is read back as. Of any other, only the type is lost.
func (w *Walker) reread(f *frame, pc int) value.Value {
	in := &f.fn.Code[pc]
	output, kept := w.Expand(w.operand(f, in.A)), w.operand(f, in.B)
	if kept == value.True || guess.IsMissing(output) {
		return output
	}
	if guess.IsKnown(output) && !guess.IsUnknown(kept) {
		return w.compute(f, pc)
	}
	if t := guess.TypeOf(output); in.C == ir.AsData && t.Is(ir.KindBool|ir.KindList|ir.KindDict|ir.KindUndefined) {
		return output
	}
	u := guess.Blur(output)
	if u.Type, u.Truth = ir.Any, nil; !guess.TypeOf(output).MayBe(ir.KindUndefined) {
		u.Type = u.Type.Without(ir.KindUndefined)
	}
	return u
}

// isScalar gives whether a variable is written as a number or None.
func (w *Walker) isScalar(name string) value.Value {
	written, ok := w.locals[name]
	if !ok && !w.varies(name) && !w.isDoubted(name) {
		written, ok = w.Place.Lookup(name)
	}
	if !ok || guess.IsUnknown(written) {
		return guess.Of(ir.Bool)
	}
	return value.Bool(vm.IsScalar(written))
}

// wholly is a variable's value where a member that is undefined makes all of it so.
func (w *Walker) wholly(v value.Value) value.Value {
	if !w.walk.Machine.Dialect.Has(ir.WholeVariables) || !value.IsLazy(v) {
		return v
	}
	var doubtful []value.Value
	v = w.Expand(v)
	guess.Each(v, func(u *guess.Unknown) {
		if u.Gaps != nil {
			doubtful = append(doubtful, u)
		}
	})
	if doubtful == nil {
		return v
	}
	return guess.Derive(ir.Any, append(doubtful, v)...)
}

// rendered is v as an argument or a keyword gets it.
func (w *Walker) rendered(v value.Value) value.Value {
	return vm.Omitted(w.walk.Machine.Dialect, w.Expand(v), false)
}

// storedFact is what set_fact makes of a value.
func (w *Walker) storedFact(v value.Value) value.Value {
	u, unknown := v.(*guess.Unknown)
	if !unknown || !w.walk.Machine.Dialect.Has(ir.FactBooleans) || !u.Type.MayBe(ir.KindStr) {
		return vm.StoredFact(w.walk.Machine.Dialect, v)
	}
	u = guess.Blur(u)
	u.Type, u.Truth = u.Type.With(ir.KindBool), nil
	return u
}
