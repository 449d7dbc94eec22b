package vm_test

import (
	"fmt"
	"testing"

	"playc/builtins"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower/jinja"
	"playc/vm"
)

type variables map[string]value.Value

func (v variables) Lookup(name string) (value.Value, bool) {
	found, ok := v[name]
	return found, ok
}

func (v variables) Names() (names []string) {
	for name := range v {
		names = append(names, name)
	}
	return names
}

func authored(text string) value.Str {
	return value.Authored(text, diag.Pos{File: "f", Line: 1, Col: 1})
}

func newMachine() *vm.Machine {
	return &vm.Machine{Compiler: jinja.NewCompiler(), Library: builtins.Library()}
}

func TestVariablesMayChangeWhileSuspended(t *testing.T) {
	b := ir.NewBuilder("test")
	for range 2 {
		b.Emit(ir.OpNotify, jinja.Value(b, authored("{{ url }}")))
	}
	vars := variables{"url": authored("http://{{ host }}/")}
	frame := newMachine().NewFrame(vars, nil)
	frame.Start(b.Finish(), 0)
	for _, host := range []string{"a", "b"} {
		vars["host"] = value.String(host)
		in, err := frame.Run()
		if err != nil || in.Op != ir.OpNotify || value.Text(frame.Get(in.A)) != "http://"+host+"/" {
			t.Fatalf("with host %s: %v, %v", host, in, err)
		}
	}
}

// counter is a library with one lookup, which counts its runs.
type counter struct{ runs int }

func (c *counter) Names(vm.BuiltinKind) []string { return nil }

func (c *counter) Find(vm.BuiltinKind, string) *vm.Builtin {
	return &vm.Builtin{Effects: ir.Changes, Fn: func(vm.Env, vm.Call) (value.Value, error) {
		c.runs++
		return value.NewList(value.Int(c.runs)), nil
	}}
}

func TestLookupsRunOnceForEachTemplateThatReadsThem(t *testing.T) {
	vars := variables{
		"tick": authored("{{ lookup('count') }}"), "again": authored("{{ tick }}"),
		"pair": value.NewDict(2).Set("tick", authored("{{ lookup('count') }}")).Set("one", value.Int(1)),
	}
	templates := value.NewList(authored("{{ [tick, again, tick] }}"), authored("{{ tick }}"), authored("{{ pair.one }}"), authored("{{ tick }}"))
	const want = "[[1, 2, 1], 3, 1, 4]"

	v, err := (&vm.Machine{Compiler: jinja.NewCompiler(), Library: &counter{}}).NewEnv(vars, nil).Resolve(templates)
	if err != nil || value.Repr(v) != want {
		t.Errorf("on demand: got %v, %v", v, err)
	}

	b := ir.NewBuilder("test")
	b.Emit(ir.OpReturn, jinja.Value(b, templates))
	frame := (&vm.Machine{Compiler: jinja.NewCompiler(), Library: &counter{}}).NewFrame(vars, nil)
	frame.Start(b.Finish(), 0)
	if in, err := frame.Run(); err != nil || value.Repr(frame.Get(in.A)) != want {
		t.Errorf("inline: got %v, %v", in, err)
	}
}

func TestFold(t *testing.T) {
	for text, want := range map[string]string{
		"{{ 2 ** 10 }}":                 "1024",
		"{{ 'a,b'.split(',') }}":        "['a', 'b']",
		"{{ 'a' | upper }}":             "'A'",
		"{{ 1 / 0 }}":                   "",
		"{{ 'a'.nope }}":                "",
		"{{ 'a' | int(1, 2, 3, 4) }}":   "",
		"{{ 9 | random }}":              "",
		"{{ 'ab' | map('random') }}":    "",
		"{{ lookup('env', 'HOME') }}":   "",
		"{{ now() }}":                   "",
		"{{ '/' is exists }}":           "",
		"{{ 'a' | no_such_filter(1) }}": "",
	} {
		b := ir.NewBuilder("test")
		jinja.Value(b, authored(text))
		got := ""
		if v, ok := newMachine().Fold(b.Finish(), 0, func(ir.Operand) value.Value { return nil }); ok {
			got = value.Repr(v)
		}
		if got != want {
			t.Errorf("%s: folded to %q, want %q", text, got, want)
		}
	}
}

var commonConditions = []string{
	"ansible_facts['os_family'] == 'Debian'",
	"enabled | bool and not result.changed",
	"missing is not defined or missing | length > 0",
	"missing | default(true)",
	"ansible_facts.os_family in ['Debian', 'RedHat']",
	"result.rc != 0 or 'ok' in result.stdout",
	"derived",
}

// conditional returns a function that evaluates text as a play does, for a host with that many facts.
func conditional(t testing.TB, text string, facts int) func() {
	known := value.NewDict(facts).Set("os_family", value.String("Debian"))
	vars := variables{
		"ansible_facts": known, "enabled": value.True, "derived": authored("{{ result.rc == 0 }}"),
		"result": value.NewDict(3).Set("changed", value.False).Set("rc", value.Int(0)).Set("stdout", value.String("all ok")),
	}
	for i := range facts {
		known.Set(fmt.Sprint("fact", i), value.Int(i))
	}
	m, b := newMachine(), ir.NewBuilder("test")
	b.Emit(ir.OpReturn, jinja.Condition(b, authored(text)))
	fn, frame := b.Finish(), m.NewFrame(vars, nil)
	return func() {
		frame.Start(fn, 0)
		if in, err := frame.Run(); err != nil || frame.Get(in.A) != value.True {
			t.Fatalf("%s: %v", text, err)
		}
	}
}

func TestConditionalsAllocateNothing(t *testing.T) {
	for _, text := range commonConditions {
		if allocations := testing.AllocsPerRun(100, conditional(t, text, 100)); allocations != 0 {
			t.Errorf("%s: %v allocations", text, allocations)
		}
	}
}

func BenchmarkConditional(b *testing.B) {
	for _, text := range commonConditions {
		b.Run(text, func(b *testing.B) { loop(b, conditional(b, text, 100)) })
	}
}

func BenchmarkFactLookup(b *testing.B) {
	for _, facts := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint(facts), func(b *testing.B) { loop(b, conditional(b, commonConditions[0], facts)) })
	}
}

func loop(b *testing.B, run func()) {
	b.ReportAllocs()
	for b.Loop() {
		run()
	}
}
