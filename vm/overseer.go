package vm

import (
	"path/filepath"
	"sync"

	"playc/ir"
	"playc/ir/value"
	"playc/vm/internal/object"
)

// Overseer drives the instructions of a Machine one by one, so that it can answer for those whose operands only a run knows.
type Overseer interface {
	// Run executes up to an instruction that suspends or returns.
	Run(*Running) (*ir.Instr, error)
}

// Running is a Func in the hands of an Overseer.
type Running struct{ a activation }

var runnings sync.Pool

// overseen works on a copy, which keeps the activations of other machines off the heap.
func (a *activation) overseen() (*ir.Instr, error) {
	r, reused := runnings.Get().(*Running)
	if !reused {
		r = new(Running)
	}
	defer runnings.Put(r)
	r.a = *a
	r.a.stepping = true
	in, err := a.machine.Overseer.Run(r)
	a.pc = r.a.pc
	return in, err
}

// Step executes the next instruction. It returns that instruction if it suspends or returns.
func (r *Running) Step() (*ir.Instr, error) { return r.a.run() }

// Func is the code that is running.
func (r *Running) Func() *ir.Func { return r.a.fn }

// Env has the variables that it reads.
func (r *Running) Env() Env { return r.a.evaluator }

// PC is the next instruction.
func (r *Running) PC() int { return r.a.pc }

// Jump makes pc the next instruction.
func (r *Running) Jump(pc int) { r.a.pc = pc }

// Get returns the value of a register or a constant.
func (r *Running) Get(o ir.Operand) value.Value { return r.a.get(o) }

// Set gives a register a value.
func (r *Running) Set(reg ir.Operand, v value.Value) { r.a.regs[reg] = v }

// Local returns what a name stands for, in the scopes or among the variables.
func (r *Running) Local(name string) value.Value {
	if v, ok := r.a.lookup(name); ok {
		return r.a.force(v)
	}
	return &value.Undefined{Err: &value.UndefinedError{Name: name}}
}

// SetLocal sets a name in the current scope.
func (r *Running) SetLocal(name string, v value.Value) { r.a.scope.set(name, v) }

// Scope returns a function that closes the scopes which are opened from now on.
func (r *Running) Scope() (restore func()) {
	current := r.a.scope
	return func() { r.a.scope = current }
}

// Pieces gives access to what a buffer has collected.
func Pieces(b value.Value) *[]value.Value { return &b.(*buffer).pieces }

// Evaluate gives the value of a source as the template leaves it, without Env's step of finishing.
func Evaluate(env Env, source Source) (value.Value, error) {
	e := env.(*evaluator)
	var file *templateFile
	if source.Kind == FileSource {
		file = &templateFile{source.Options, filepath.Dir(source.Text.Pos().File)}
	}
	outer := e.begin()
	framed := e.framed
	e.framed = true // the overseer bounds the recursion through hostvars
	v, err := e.render(e.machine.Compiler.Compile(source), file)
	e.framed = framed
	return e.result(outer, v, err)
}

// SetAttr sets an attribute of a namespace.
func SetAttr(namespace value.Value, name string, v value.Value) error {
	return object.SetAttr(namespace, name, v)
}
