// Package optimize runs the passes between lowering and the VM, and the pre-flight.
//
// A pass rewrites one Func in place, in time linear in its size, since passes
// run on every start. With the optional ones off, a playbook behaves the same.
// The pre-flight changes nothing: it names all that this build cannot run.
package optimize

import (
	"fmt"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
	"playc/optimize/internal/native"
	"playc/vm"
)

// Options steer the passes and the pre-flight. A callback that is nil refuses or knows nothing.
type Options struct {
	Level     int    // 0 runs only the required passes
	StopAfter string // the last pass to run; "" for all
	Verify    bool   // check the IR after every pass
	Library   vm.Library

	// Fold evaluates one instruction, as vm.Machine.Fold does. Without it only branches are folded.
	Fold func(fn *ir.Func, pc int, get func(ir.Operand) value.Value) (value.Value, bool)
	// Known gives a variable's value at a task, where the caller has proved it.
	Known func(task *ir.Task, name string) (value.Value, bool)

	// Connection, BecomeMethod and Plugin say why this build cannot run what has the name, or "" if it can.
	// Plugin is asked about the filters, tests and lookups that Library lacks. It gives "" for a
	// name that exists nowhere, which is the author's mistake and fails its task.
	Connection, BecomeMethod func(name string) string
	Plugin                   func(kind vm.BuiltinKind, name string) string
	// HandsOver reports whether Ansible's own module can take over an argument that the native action refuses.
	HandsOver func(action string) bool
	// AllowMissingHandlers is set when error_on_missing_handler is off.
	AllowMissingHandlers bool
	// HasHosts, if set, has the pre-flight pass over the notify of a task that is not selected, or whose play has no host.
	HasHosts func(*ir.Play) bool
}

// Lowered is the name, for StopAfter, of the state before any pass.
const Lowered = "lower"

type pass struct {
	name     string
	run      func(*session, *ir.Func)
	required bool
}

var passes = [...]pass{
	{name: "fold", run: (*session).fold},
	{name: "prune", run: (*session).prune},
	{name: "types", run: (*session).types, required: true},
}

// passOrder holds the reasons for the order of passes. A test compares the two.
var passOrder = [...]struct{ first, then, why string }{
	{"fold", "prune", "folding decides branches, and leaves the code that they cut off and its own moves behind"},
	{"fold", "types", "a constant has a narrower type than the instruction that it replaces"},
	{"prune", "types", "types stand in a table beside the code, which pruning would have to compact"},
}

// Passes lists the names that StopAfter takes, in order.
func Passes() []string {
	names := []string{Lowered}
	for _, p := range passes {
		names = append(names, p.name)
	}
	return names
}

// Native returns the spec, which may be nil, and the effects of the action that lowering resolved to name.
func Native(name string) (*module.Spec, ir.Effects) {
	a := new(native.Table).Find(name)
	return a.Spec, a.Effects
}

// session is what the passes share within one call.
type session struct {
	Options
	natives native.Table
}

func newSession(o Options) *session { return &session{Options: o} }

// Program runs the passes over every play and handler.
func Program(p *ir.Program, o Options) error {
	s := newSession(o)
	for fn := range p.Funcs() {
		if err := s.run(fn); err != nil {
			return err
		}
	}
	return nil
}

// Func runs the passes over one Func, such as a dynamic include brings in.
func Func(fn *ir.Func, o Options) error { return newSession(o).run(fn) }

func (s *session) run(fn *ir.Func) error {
	if s.StopAfter != "" && !slices.Contains(Passes(), s.StopAfter) {
		return fmt.Errorf("there is no pass %q: choose from %s", s.StopAfter, strings.Join(Passes(), ", "))
	}
	last := Lowered
	for i := 0; ; i++ {
		if s.Verify {
			if err := ir.VerifyFunc(fn); err != nil {
				return fmt.Errorf("this is a bug in playc: after the pass %q: %w", last, err)
			}
		}
		if i == len(passes) || last == s.StopAfter {
			return nil
		}
		if last = passes[i].name; passes[i].required || s.Level > 0 {
			passes[i].run(s, fn)
		}
	}
}
