package ir_test

import (
	"strings"
	"testing"

	"playc/ir"
	"playc/ir/value"
)

func task(b *ir.Builder) {
	b.Func.Tasks = append(b.Func.Tasks, &ir.Task{Name: value.None, Scope: &ir.Scope{}})
	next := b.Label()
	b.Emit(ir.OpTask, ir.Operand(len(b.Func.Tasks)-1), next, next)
	b.Mark(next)
}

func TestVerify(t *testing.T) {
	one := value.Int(1)
	for _, c := range []struct {
		name, want string
		build      func(b *ir.Builder)
		damage     func(f *ir.Func)
	}{
		{name: "set on both branches", build: func(b *ir.Builder) {
			r, other, end := b.Reg(), b.Label(), b.Label()
			b.Emit(ir.OpJumpIf, b.Const(one), other)
			b.EmitTo(r, ir.OpMove, b.Const(one))
			b.Emit(ir.OpJump, end)
			b.Mark(other)
			b.EmitTo(r, ir.OpMove, b.Const(one))
			b.Mark(end)
			b.Emit(ir.OpMove, r)
		}},
		{name: "set on one branch", want: "reads r0", build: func(b *ir.Builder) {
			end := b.Label()
			b.Emit(ir.OpJumpIf, b.Const(one), end)
			r := b.Emit(ir.OpMove, b.Const(one))
			b.Mark(end)
			b.Emit(ir.OpMove, r)
		}},
		{name: "live across a task", want: "reads r0", build: func(b *ir.Builder) {
			r := b.Emit(ir.OpMove, b.Const(one))
			task(b)
			b.Emit(ir.OpMove, r)
		}},
		{name: "set after the catch that reads it", want: "reads r1", build: func(b *ir.Builder) {
			fail := b.Label()
			b.Emit(ir.OpCatch, fail, 0)
			r := b.Emit(ir.OpMove, b.Const(one))
			b.Mark(fail)
			b.Emit(ir.OpDict, b.List(r, r))
		}},
		{name: "hold alone", want: "never released", build: func(b *ir.Builder) { b.Emit(ir.OpHold) }},
		{name: "release alone", want: "no hold", build: func(b *ir.Builder) {
			end := b.Label()
			b.Emit(ir.OpRelease, end)
			b.Mark(end)
		}},
		{name: "jump into an always section", want: "always sections open", build: func(b *ir.Builder) {
			inside, end := b.Label(), b.Label()
			b.Emit(ir.OpJumpIf, b.Const(one), inside)
			b.Emit(ir.OpHold)
			b.Mark(inside)
			b.Emit(ir.OpRelease, end)
			b.Mark(end)
		}},
		{name: "label never placed", want: "operand A of jump", build: func(b *ir.Builder) { b.Emit(ir.OpJump, b.Label()) }},
		{name: "name that is no string", want: "operand A of raise", build: func(b *ir.Builder) { b.Emit(ir.OpRaise, b.Const(one)) }},
		{name: "no end", want: "runs off the end", build: func(*ir.Builder) {}, damage: func(f *ir.Func) { f.Code[0].Op = ir.OpNop }},
		{name: "types disagree", want: "register takes a result and is given int", build: func(b *ir.Builder) {
			b.Emit(ir.OpRegister, b.Name("out"), b.Emit(ir.OpMove, b.Const(one)))
		}, damage: func(f *ir.Func) { f.Types = []ir.Type{ir.Int, ir.Any, ir.Any} }},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := ir.NewBuilder("test")
			c.build(b)
			b.Emit(ir.OpEnd)
			fn := b.Finish()
			if c.damage != nil {
				c.damage(fn)
			}
			err := ir.VerifyFunc(fn)
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestTypeString(t *testing.T) {
	stat := ir.Type{Kinds: ir.KindDict, Record: &ir.Record{Name: "stat"}}
	for _, c := range []struct {
		typ  ir.Type
		want string
	}{
		{ir.Any, "any"},
		{ir.Any.Without(ir.KindUndefined), "defined"},
		{ir.Strs.With(ir.KindUndefined), "list[str]?"},
		{ir.Int.Union(ir.Float), "int|float"},
		{ir.Int.Union(ir.Any), "any"},
		{stat.Union(ir.Str), "str|stat"},
		{stat.Union(ir.Dict), "dict"},
		{ir.Strs.Union(ir.List), "list"},
	} {
		if got := c.typ.String(); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
