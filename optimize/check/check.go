// Package check finds the mistakes in a program that a run would only meet when it got there.
//
// It watches a walk of the abstract world, and judges what that meets. In dead code
// only mistakes in the text itself count.
//
// An error means that a run with these inputs fails if it gets there. Where that rests on
// a condition that only a run knows, or the failure would be rescued or ignored, it warns,
// as it does of what runs and does the wrong thing. In doubt it says nothing.
package check

import (
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/optimize"
	"playc/optimize/abstract"
	"playc/optimize/check/corpus"
	"playc/optimize/finding"
	"playc/optimize/policy"
)

// Options say what to check against.
type Options struct {
	abstract.Options
	Preflight optimize.Options
	Refusals  diag.List // what the pre-flight has found in the programs themselves
	Become    bool      // the default of the become keyword

	BrokenConditionals bool // allow_broken_conditionals is on
	Describe           bool // fill in Result.Tasks
	// InputsUnknown says that nobody has told how the playbooks are run, so that a variable which nothing defines may come from -e.
	InputsUnknown bool
	// WillRun says that these are the very inputs of a run, so that a variable which only a sample or a manual names is missing.
	WillRun bool
	// Project, if not nil, returns the text of all the project's files.
	Project func() []corpus.File
	// Installed, if not nil, is true of a file that is not the project's to mend. Only what is sure to fail there is reported.
	Installed func(path string) bool
	// Sends, if not nil, is told of each file that a task decrypts on its way to a host, and whether a run is sure to.
	Sends func(path string, sure bool)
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
	// Templates has the files that were read as templates.
	Templates map[string]bool
	// Walked has the plays that a host took part in.
	Walked map[*ir.Play]bool

	known map[read]value.Value // nil where the value varies or is unknown
}

// Run checks programs that have not been optimised. Each is taken as a run of its own.
func Run(programs []*ir.Program, worldOf func() abstract.World, o Options) *Result {
	c := newChecker(o)
	c.refusals(o.Refusals)
	for _, p := range programs {
		c.walk.Program(p, worldOf())
	}
	if c.walk.Retracted {
		clear(c.result.known)
	}
	c.judgeGaps()
	c.judgeHandlers()
	c.judgeOverrides()
	c.judgeVaults()
	c.judgeLoops()
	c.judgeValues()
	c.judgeDryRun()
	finding.Sort(c.result.Findings)
	return c.result
}

// checker holds what is gathered over all hosts and plays.
type checker struct {
	Options
	walk     *abstract.Walk
	result   *Result
	reported map[reportKey]*finding.Finding

	plugins      map[*ir.Func][]string // the Python filters, tests and lookups in each template
	described    map[string]*policy.Task
	notices      *notices // of the play in hand
	stoppedAt    *ir.Task // a meta task that ends the batch in hand whatever the variables are
	takenOut     *ir.Task // the task that has last taken a host out of a balancer, if none has put it back
	sinceOut     int      // calls
	corpus       *corpus.Corpus
	blind        *finding.Finding            // the first that tells of something which could not be seen
	looked       map[*ir.Scope]bool          // for slips
	lookedAt     map[diag.Pos]bool           // the same, however often they are imported
	unfollowedAs map[string]*finding.Finding // the first of each name
	patterns     map[string]bool             // that compile
	slipped      map[reportKey]bool

	names
	loops     loopUse
	dryRun    dryRun
	demands   demands
	handlers  handlerUse
	overrides overrideUse
}

func newChecker(o Options) *checker {
	c := &checker{
		Options: o,
		result: &Result{
			Includes: map[diag.Pos][]*lower.Included{}, Written: map[diag.Pos]*Task{}, Walked: map[*ir.Play]bool{}, known: map[read]value.Value{},
			Templates: map[string]bool{},
		},
		reported: map[reportKey]*finding.Finding{}, described: map[string]*policy.Task{}, plugins: map[*ir.Func][]string{},
		notices: newNotices(), names: newNames(o.Inputs), handlers: newHandlerUse(), overrides: newOverrideUse(),
		corpus: corpus.New(o.Project), unfollowedAs: map[string]*finding.Finding{}, patterns: map[string]bool{}, slipped: map[reportKey]bool{}, looked: map[*ir.Scope]bool{},
		lookedAt: map[diag.Pos]bool{}, demands: demands{}, loops: loopUse{unread: map[diag.Pos]*ir.Task{}}, dryRun: dryRun{skipped: map[*ir.Task]*ir.Task{}},
	}
	c.walk = abstract.New(o.Options, c)
	return c
}
