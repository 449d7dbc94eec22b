// Package event is everything that a user sees of a run. Each output format is a Consumer.
//
// Events arrive one at a time and in transcript order. A consumer must not
// change what they point to.
package event

import (
	"time"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// Consumer receives a run's events.
type Consumer interface {
	Consume(*Event)
	// Flush writes out what is buffered. It is called before the run waits, prompts or ends.
	Flush() error
}

// Kind says what happened, and which fields of the Event are set.
type Kind uint8

// The kinds of event.
const (
	PlaybookStart    Kind = iota // Path
	PlayStart                    // Play, and Batch if it has hosts; once for each serial batch
	NoHostsMatched               // Play
	NoHostsRemaining             // Play
	TaskStart                    // Task, Hosts; also for a handler
	HostStart                    // Task, Host; sent at once, ahead of transcript order
	HostDone                     // Task, Host; sent at once, ahead of transcript order
	LiveOutput                   // Task, Host, Text, Stream; sent at once, ahead of transcript order
	Result                       // Task, Host, Outcome
	ItemResult                   // Task, Host, Outcome
	Retry                        // Task, Host, Outcome; its Data has attempts and retries
	Diff                         // Task, Host, Outcome; its Data has diff
	AsyncPoll                    // Task, Host, Outcome
	AsyncOK                      // Task, Host, Outcome
	AsyncFailed                  // Task, Host, Outcome
	Included                     // Task, Hosts, Path, Outcome (only Label and InLoop)
	Notified                     // Task (the handler), Host
	VarsPrompt                   // Text (the variable's name), Outcome (only Data: the prompt's options)
	Message                      // Text, shown from Verbosity up
	Problem                      // Diagnostic: a warning, or an error that goes with a failed result
	Recap                        // Stats
	Ended                        // Account; the last event of a run, however it ended
	BatchDue                     // Play, Batch; before the question whether to start it
)

// Event is one thing that happened.
type Event struct {
	Kind       Kind
	Time       time.Time
	Play       *Play
	Batch      *Batch
	Task       *Task
	Host       string
	Hosts      []string
	Path       string
	Text       string
	Stream     int
	Verbosity  int
	Outcome    *Outcome
	Diagnostic *diag.Diagnostic
	Stats      *Stats
	Account    *Account
}

// Play is a play as it starts.
type Play struct {
	Name     string // its pattern, if it has no name
	Pattern  string
	Pos      diag.Pos
	Strategy string
	Check    bool
	Tasks    int      // how many tasks are known before it starts
	Source   *ir.Play // nil in an event that no engine made
}

// Batch is one of the serial batches of a play.
type Batch struct {
	Number, Count int // from 1
	Hosts         []string
	Before, Total int // hosts in the earlier batches, and in all
}

// Task is a task as it starts. The events of one start share one *Task.
type Task struct {
	Name     string // as in the banner: rendered, and with its role's name in front
	Action   string // as written
	Resolved string // in full
	Role     string
	Pos      diag.Pos
	Args     *value.Dict // as written
	Tags     []string
	LoopWith string // the lookup of a with_* loop
	Index    int    // its place among Play.Tasks; an included task has its include's
	Handler  bool
	Include  bool // include_tasks or include_role
	Check    bool
	NoLog    bool
	Source   *ir.Task // nil in an event that no engine made
}

// Status is how a task or an item ended.
type Status uint8

// The statuses.
const (
	OK Status = iota
	Changed
	Skipped
	Failed
	Unreachable
)

// Outcome is the result of a task or an item on one host.
type Outcome struct {
	Status Status
	// Data is the result as `register` has it. Under no_log it is already censored.
	Data       *value.Dict
	Args       *value.Dict // as they were rendered; only for callback plugins, and nil under no_log
	Action     string      // in full; it differs from the task's where a template chose it
	Delegate   string      // the host that acted instead, as delegate_to names it
	Address    string      // the delegate's ansible_host, if that differs
	Via        *value.Dict // the variables of the connection to the delegate
	Label      value.Value // of a loop item
	InLoop     bool        // an item's result
	Loop       bool        // a whole loop's result: its items have been reported
	Ignored    bool        // by ignore_errors or ignore_unreachable
	Rescued    bool
	NoLog      bool
	Verbose    bool // shown in full at any verbosity, as debug and assert are
	Terse      bool // not shown even with -v, as gathered facts are
	Start, End time.Time
	Cost       Cost
}

// Cost is what a task took on one host, for --profile.
type Cost struct {
	Python     bool          // its module, or one of its plugins, ran through the bridge
	Starting   time.Duration // how much of its time it waited for Python to start
	Login      time.Duration // and for the login and the agent
	RoundTrips int           // that it waited for
}

// Stats is the recap.
type Stats struct {
	Hosts  []HostStats // sorted by name
	Lost   []string    // the hosts that count as failed or unreachable, sorted; others' failures may have made them so
	Custom *value.Dict // from set_stats, by host name or "_run"
	Check  bool
	// Resumable says that the run has failed, and that a host has a place to go on from.
	Resumable bool
	Timing    []Timing
}

// HostStats counts one host's results.
type HostStats struct {
	Name                                                        string
	OK, Changed, Unreachable, Failed, Skipped, Rescued, Ignored int
}

// Timing is the time spent in one phase, or just a count, for --profile.
type Timing struct {
	Name  string
	Count int
	Total time.Duration
}
