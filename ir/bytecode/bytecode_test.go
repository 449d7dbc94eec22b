package bytecode

import (
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

func everyKindOfValue() value.Value {
	pos := diag.Pos{File: "vars.yml", Line: 3, Col: 4}
	moment := time.Date(2024, 2, 29, 1, 2, 3, 4000, time.FixedZone("", 3600))
	return value.NewList(value.None, value.Omit, value.True, value.Int(-7), value.Float(math.Inf(1)),
		value.BigInt{Int: new(big.Int).Lsh(big.NewInt(-1), 80)}, value.String("{{ data }}"), value.Bytes("\xff"),
		value.Str{Text: "{{ code }}", Origin: &value.Origin{Pos: pos, Templated: true, Secret: true}},
		value.Date{Time: time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)}, value.DateTime{Time: moment, Aware: true},
		value.NewTuple(value.Int(1)), value.NewDict(0).Set("k", &value.Vaulted{Ciphertext: "00", Pos: pos}))
}

// fill gives every field under v a value that is not zero, so that a field which is not encoded shows.
func fill(v reflect.Value, within map[reflect.Type]int) {
	switch v.Type() {
	case reflect.TypeFor[value.Value]():
		v.Set(reflect.ValueOf(everyKindOfValue()))
		return
	case reflect.TypeFor[*value.Dict]():
		v.Set(reflect.ValueOf(value.NewDict(0).Set("key", value.Int(1))))
		return
	case reflect.TypeFor[ir.Instr]():
		v.Set(reflect.ValueOf(ir.Instr{Op: ir.OpJudge, Dst: 1, A: -2, B: 3, C: 4}))
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if within[v.Type()] < 2 {
			within[v.Type()]++
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem(), within)
			within[v.Type()]--
		}
	case reflect.Slice:
		if within[v.Type().Elem()] < 2 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0), within)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), within)
		}
	case reflect.String:
		v.SetString("text")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(7).Convert(v.Type()))
	}
}

func TestEveryFieldIsEncoded(t *testing.T) {
	var want, got ir.Program
	fill(reflect.ValueOf(&want).Elem(), map[reflect.Type]int{})
	out := stream{textIDs: map[string]int{}, ids: map[any]int{}}
	out.program(&want)
	in := stream{reading: true, data: out.data}
	if in.program(&got); out.err != nil || in.err != nil {
		t.Fatal(out.err, in.err)
	}
	if path := difference(reflect.ValueOf(want), reflect.ValueOf(got)); path != "" {
		t.Errorf("Program%s is lost: add it to bytecode.go", path)
	}
}

func difference(a, b reflect.Value) string {
	if reflect.DeepEqual(a.Interface(), b.Interface()) {
		return ""
	}
	switch {
	case a.Kind() == reflect.Pointer && !b.IsNil() && a.Type() != reflect.TypeFor[*value.Dict]():
		return difference(a.Elem(), b.Elem())
	case a.Kind() == reflect.Slice && a.Len() == b.Len():
		return difference(a.Index(0), b.Index(0))
	case a.Kind() == reflect.Struct:
		for i := range a.NumField() {
			if path := difference(a.Field(i), b.Field(i)); path != "" {
				return "." + a.Type().Field(i).Name + path
			}
		}
	}
	return " "
}

func sample() *ir.Program {
	app := &ir.Role{Name: "app"}
	app.Deps = []*ir.Role{{Name: "base", Parent: app}}
	root := &ir.Scope{Vars: value.NewDict(0).Set("all", everyKindOfValue())}
	b := ir.NewBuilder("play")
	for i := range ir.Operand(2) {
		b.Func.Tasks = append(b.Func.Tasks, &ir.Task{Name: value.None, Scope: &ir.Scope{Parent: root, Role: app}})
		end := b.Label()
		b.Emit(ir.OpTask, i, end, end)
		b.Emit(ir.OpReport, b.Emit(ir.OpCall, b.Name("ping"), b.Emit(ir.OpDict, b.List())), end)
		b.Mark(end)
	}
	b.Emit(ir.OpEnd)
	return &ir.Program{Plays: []*ir.Play{{Name: value.None, Scope: root, Roles: []*ir.Role{app}, Body: b.Finish()}}}
}

func encoded(t testing.TB, p *ir.Program) []byte {
	data, err := Encode(p)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestSharingIsKept(t *testing.T) {
	p, err := Decode(encoded(t, sample()))
	if err != nil {
		t.Fatal(err)
	}
	play := p.Plays[0]
	for _, task := range play.Body.Tasks {
		if task.Scope.Parent != play.Scope || task.Scope.Role != play.Roles[0] {
			t.Error("a task has its own copy of the play's scope or of its role")
		}
	}
	if play.Roles[0].Deps[0].Parent != play.Roles[0] {
		t.Error("a dependency has its own copy of its parent")
	}
}

func TestBadInputIsRefused(t *testing.T) {
	data := encoded(t, sample())
	for n := range data {
		if _, err := Decode(data[:n]); err == nil {
			t.Fatalf("the first %d of %d bytes decode", n, len(data))
		}
	}
	data[len(magic)+1]++
	if _, err := Decode(data); err == nil || !strings.Contains(err.Error(), "another build") {
		t.Errorf("another opcode table: %v", err)
	}
	p := sample()
	p.Plays[0].Roles[0].Parent = p.Plays[0].Roles[0].Deps[0]
	if _, err := Decode(encoded(t, p)); err == nil || !strings.Contains(err.Error(), "leads back to itself") {
		t.Errorf("a circle of roles: %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encoded(f, sample())[len(header()):])
	f.Fuzz(func(t *testing.T, body []byte) {
		if p, err := Decode(append(header(), body...)); err == nil {
			if _, err := Decode(encoded(t, p)); err != nil {
				t.Errorf("what was decoded does not decode again: %v", err)
			}
		}
	})
}
