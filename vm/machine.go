// Package vm runs the IR: one resumable loop over a frame's registers.
//
// A Frame runs a play's instructions until one needs the scheduler. An Env
// evaluates templates on demand, for actions and lookups. Both compile the
// templates that they meet in variables through the Machine's Compiler.
//
// Values are lazy. A register never holds a template, but a container in it
// may, and a member is rendered when something takes it out. A failure in a
// variable, a filter or a call does not stop the run: it becomes a
// *value.Undefined, which raises its error only when it is used. Operators,
// tests of truth and the end of a template are such uses.
//
// Variables are shared between hosts and never change. A template that calls a
// method such as append works on copies of its own, made as it reads them.
package vm

import (
	"errors"
	"sync"
	"sync/atomic"

	"playc/ir"
	"playc/ir/value"
)

// ErrImpure is found by errors.Is in the error of a PureOnly machine that met a builtin with effects.
var ErrImpure = errors.New("the evaluation would read or change the controller")

// Machine is what all hosts share. Set its fields before its first use, and do not copy it.
type Machine struct {
	Compiler Compiler
	Library  Library
	Dialect  ir.Dialect // the one that the Compiler and the Library were made for

	// AllowBrokenConditionals lets a conditional's result count by its truth.
	AllowBrokenConditionals bool
	// PureOnly stops an evaluation with ErrImpure before it calls a builtin that reads or
	// changes the controller. No default filter or errors= option gets past that.
	PureOnly bool
	// Recall lets hosts share the result of a pure filter or loop over a long list.
	Recall bool
	// Overseer, if not nil, drives the instructions.
	Overseer Overseer

	impureCalls atomic.Uint64
	sites       sync.Map // from *ir.Func to its sites
}

// Compiler turns text into a Func that returns the text's value. It never fails: the Func raises instead.
type Compiler interface {
	Compile(Source) *ir.Func
}

// Source is a text to compile.
type Source struct {
	Text    value.Str
	Kind    SourceKind
	Options TemplateOptions
	Header  string // the #jinja2: settings that an included file inherits
}

// SourceKind says how a text is read.
type SourceKind uint8

// The kinds of source.
const (
	StringSource     SourceKind = iota // a string in a playbook or a variable
	FileSource                         // a template file
	IncludedSource                     // a file that a template includes, imports or extends
	ExpressionSource                   // an expression without delimiters
	ConditionSource                    // an entry of `when`
	SplicedSource                      // a template that spells an expression
)

// Find returns a builtin of the Library or one of the VM's own global functions, or nil.
func (m *Machine) Find(kind BuiltinKind, name string) *Builtin {
	if kind == Global {
		return findGlobal(name)
	}
	if m.Library == nil {
		return nil
	}
	return m.Library.Find(kind, name)
}

// NewEnv returns an Env over the variables.
func (m *Machine) NewEnv(vars Variables, c Controller) Env { return &m.NewFrame(vars, c).evaluator }

// site is what one instruction has found out, which is the same for every host.
type site struct {
	builtin   *Builtin
	undefined *value.Undefined // what load gives if its name is not defined
	last      *recalled
	region    *region
}

// sites has a place for each instruction of a Func.
type sites []atomic.Pointer[site]

func (m *Machine) sitesOf(fn *ir.Func) sites {
	found, ok := m.sites.Load(fn)
	if !ok {
		found, _ = m.sites.LoadOrStore(fn, make(sites, len(fn.Code)))
	}
	return found.(sites)
}
