// Package check finds the mistakes in a program that a run would only meet when it got there.
//
// It drives the play machine over the unoptimised IR, with the inventory's variables,
// and with Unknowns for facts, results and lookups. Where a branch is known it
// walks the other side as dead code, in which only mistakes in the text itself
// count. It connects to nothing and runs no lookup.
//
// An error means that a run with these inputs fails if it gets there. Where the
// checker cannot see all that may define a variable, or where the failure would
// be rescued or ignored, it warns. In doubt it says nothing.
package check

import (
	"cmp"
	"errors"
	"fmt"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/optimize"
	"playc/optimize/finding"
	"playc/optimize/policy"
	"playc/vm"
)

// Options say what to check against.
type Options struct {
	Machine   *vm.Machine
	Preflight optimize.Options
	Refusals  diag.List // what the pre-flight has found in the programs themselves
	Inputs    []string  // variables that a run is given, with values that are not known
	Host      string    // keep what this host reads
	Become    bool      // the default of the become keyword

	BrokenConditionals bool // allow_broken_conditionals is on
	Describe           bool // fill in Result.Tasks
	HidePasswords      bool // treat variables that are named like passwords as secrets
	// Reveal, if not nil, opens vaulted values, and nothing is treated as a secret.
	Reveal func(*value.Vaulted) (value.Value, error)
	// Undecryptable, if not nil, says why a vaulted value cannot be opened, or returns nil. It is sure if a run has no further password.
	Undecryptable func(*value.Vaulted) (sure bool, cause error)
}

// Result is what the walk of one or more programs has shown.
type Result struct {
	Findings []*finding.Finding
	Tasks    []*policy.Task
	// Includes has what each dynamic include was seen to bring in, under the place of its task.
	Includes map[diag.Pos][]*lower.Included
	// Written has every task that was met, under its place.
	Written map[diag.Pos]*Task
	// Walked has the plays that a host took part in.
	Walked map[*ir.Play]bool

	known map[read]value.Value // nil where the value varies or is unknown
}

// read is one variable as one task reads it. A task that an include brings in is told by its place, since Includes has its code only once.
type read struct {
	task  *ir.Task
	place diag.Pos
	name  string
}

// Known gives the value that a variable has whenever the task reads it. It is kept only with Options.Host.
func (r *Result) Known(task *ir.Task, name string) (value.Value, bool) {
	v, static := r.known[read{task: task, name: name}]
	if !static {
		v = r.known[read{place: task.Pos, name: name}]
	}
	return v, v != nil
}

// Run checks programs that have not been optimised. Each is taken as a run of its own.
func Run(programs []*ir.Program, worldOf func() World, o Options) *Result {
	c := newChecker(o)
	c.refusals(o.Refusals)
	for _, p := range programs {
		c.World = worldOf()
		c.program(p)
	}
	if c.retracted {
		clear(c.result.known)
	}
	c.judgeGaps()
	c.judgeHandlers()
	c.judgeOverrides()
	c.judgeVaults()
	finding.Sort(c.result.Findings)
	return c.result
}

// checker holds what is gathered over all hosts and plays.
type checker struct {
	Options
	World     World
	result    *Result
	reported  map[reportKey]*finding.Finding
	hosts     map[string]*host
	partial   bool // some hosts are not walked
	retracted bool // a value that seemed certain was not

	explored  map[diag.Pos]bool     // tasks whose dead code has been walked
	visited   map[*ir.Func]bool     // and templates
	plugins   map[*ir.Func][]string // the Python filters, tests and lookups in each template
	compiled  map[templateKey]*ir.Func
	followed  map[includeKey]bool
	records   map[recordKey]*ir.Record
	described map[string]*policy.Task
	budget    int      // of tasks in includes, which may recurse without end
	written   []string // arguments that may name files that the run makes on the controller

	names
	handlers  handlerUse
	overrides overrideUse
	watch     watcher // for Explain
}

const taskBudget = 500_000

func newChecker(o Options) *checker {
	return &checker{
		Options: o,
		result: &Result{
			Includes: map[diag.Pos][]*lower.Included{}, Written: map[diag.Pos]*Task{}, Walked: map[*ir.Play]bool{}, known: map[read]value.Value{},
		},
		reported: map[reportKey]*finding.Finding{}, explored: map[diag.Pos]bool{}, visited: map[*ir.Func]bool{},
		compiled: map[templateKey]*ir.Func{}, followed: map[includeKey]bool{}, records: map[recordKey]*ir.Record{},
		described: map[string]*policy.Task{}, plugins: map[*ir.Func][]string{}, budget: taskBudget,
		names: newNames(o.Inputs), handlers: newHandlerUse(), overrides: newOverrideUse(),
	}
}

type reportKey struct {
	name, subject string
	pos           diag.Pos
}

// report records a finding once, however many hosts and items meet it. The gravest meeting counts.
func (c *checker) report(name string, grave bool, pos diag.Pos, subject, format string, args ...any) *finding.Finding {
	key := reportKey{name, subject, pos}
	f, seen := c.reported[key]
	if seen && (f.Severity == diag.Error || !grave) {
		return &finding.Finding{} // the caller's notes go nowhere
	}
	if !seen {
		f = new(finding.Finding)
		c.reported[key], c.result.Findings = f, append(c.result.Findings, f)
	}
	*f = finding.Finding{Subject: subject, Diagnostic: diag.Diagnostic{Name: name, Pos: pos, Text: fmt.Sprintf(format, args...)}}
	if !grave {
		f.Severity = diag.Warning
	}
	return f
}

func (c *checker) refusals(list diag.List) {
	for _, d := range list {
		f := c.report(cmp.Or(d.Name, finding.Unsupported), true, d.Pos, d.Text, "%s", d.Text)
		f.Hint, f.Exit, f.Cause = d.Hint, d.Exit, d.Cause
	}
}

// FromError turns an error in loading into a finding. pos stands in where it has no place of its own.
func FromError(err error, pos diag.Pos) *finding.Finding {
	f := &finding.Finding{Diagnostic: diag.Diagnostic{Pos: pos, Text: err.Error(), Exit: diag.ExitCode(err)}}
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		if f.Text, f.Hint, f.Notes = d.Text, d.Hint, d.Notes; d.Pos.File != "" {
			f.Pos = d.Pos
		}
	}
	f.Name, f.Subject = finding.Syntax, f.Text
	return f
}

func suggest(f *finding.Finding, name string, candidates []string) {
	if near := diag.Nearest(name, candidates); near != "" {
		f.Hint = fmt.Sprintf("did you mean '%s'?", near)
	}
}

func posOf(v value.Value, fallback diag.Pos) diag.Pos {
	if s, ok := v.(value.Str); ok && s.Origin != nil && s.Pos().File != "" {
		return s.Pos()
	}
	return fallback
}

// keyPos is where the author wrote a key of d.
func keyPos(d *value.Dict, name string, fallback diag.Pos) diag.Pos {
	for _, e := range d.Entries() {
		if value.Text(e.Key) == name {
			return posOf(e.Key, fallback)
		}
	}
	return fallback
}
