package play

import (
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// World is what lies outside a batch, between its turns.
type World interface {
	// Render evaluates a template.
	Render(at Where, v value.Value) (value.Value, error)
	// Same reports whether two names are equal. Of one that is Unknown it may say Maybe.
	Same(a, b value.Value) Reach
	// Gathered reports whether a host's facts are known already.
	Gathered(host string) bool
	// RunsOnce reports whether a task's plugin asks to run for the first host only.
	RunsOnce(*ir.Task) bool
	// Load compiles what an include brings in, and installs nothing.
	Load(task *ir.Task, target Target, items []*value.Dict) (*Unit, error)
	// Refresh reads the inventory again.
	Refresh() error
	// Selected returns the hosts that the play's pattern selects now.
	Selected() ([]string, error)
	Apply(Write) error
	Tell(Notice)
}

// Where says whose variables a template sees. Host may be "".
type Where struct {
	Host  string
	Scope *ir.Scope
	Items []*value.Dict // the loop variables of the includes around Scope
}

// Unit is the code that a dynamic include brings in, with the roles and handlers that are new to the play.
type Unit struct {
	Body     *ir.Func
	Roles    []*ir.Role
	Handlers []*ir.Handler
}

// Write is a change to what hosts can read. It is one of the types below.
type Write interface{ write() }

// Layer is where a host keeps variables that its tasks have set.
type Layer uint8

// The layers.
const (
	SetFact     Layer = iota // and register
	IncludeVars              // with their templates
	Facts
)

// Standing says whether a host is among ansible_current_hosts, among ansible_failed_hosts or in neither.
type Standing uint8

// The standings.
const (
	Current Standing = iota
	GivenUp
	OutOfReach
)

type (
	// SetVariables stores variables of a host.
	SetVariables struct {
		Host  string // "" if only a run knows which
		Layer Layer
		Vars  *value.Dict
		// The rest concerns a Doubting batch.
		Reach     Reach
		Clock     int  // for DoubtSince
		Unordered bool // another host's task made it, and a run may make it earlier or later than the walk does
	}
	// SetFailure shows a rescue section what it rescues from.
	SetFailure struct {
		Step    *Step
		Outcome *Outcome
	}
	// AddStats adds to the figures of set_stats. Host is "" for those of the whole run.
	AddStats struct {
		Host      string
		Data      *value.Dict
		Aggregate bool
	}
	// ClearFacts forgets a host's facts.
	ClearFacts struct{ Host string }
	// RemoveHost takes a host out of ansible_play_hosts.
	RemoveHost struct{ Host string }
	// SetStanding changes a host's Standing.
	SetStanding struct {
		Host     string
		Standing Standing
	}
	// SetHosts says which hosts the play has, and which of them are in the batch.
	SetHosts struct{ All, Batch []string }
	// AddRoles adds roles to the play. Every host sees the variables of those that are public.
	AddRoles struct {
		Roles []*ir.Role
		Reach Reach
	}
	// DoubtSince says that a failure may have kept a host from its own writes, from Clock on.
	DoubtSince struct {
		Host  string
		Clock int
	}
	// DoubtAll says that from here on nothing can be told of any host's variables. Past says that what was told before may not hold either.
	DoubtAll struct{ Past bool }
)

func (SetVariables) write() {}
func (SetFailure) write()   {}
func (AddStats) write()     {}
func (ClearFacts) write()   {}
func (RemoveHost) write()   {}
func (SetStanding) write()  {}
func (SetHosts) write()     {}
func (AddRoles) write()     {}
func (DoubtSince) write()   {}
func (DoubtAll) write()     {}

// Notice is something that a user may be shown. It is one of the types below.
type Notice interface{ notice() }

type (
	// Problem is a warning.
	Problem struct{ *diag.Diagnostic }
	// Remark is a line for -vv.
	Remark string
	// Notified says that a handler is to run on a host.
	Notified struct {
		Host    string
		Handler *Handler
	}
	// Included says that hosts have included something. If Err is set, it could not be loaded, and they have failed.
	Included struct {
		Step     *Step
		Target   Target
		Label    value.Value
		Outcomes []*Outcome
		Err      error
	}
	// Diverted says that another's failure, or a meta action, has put a host off its course.
	Diverted struct{ Host string }
	// NoHostsRemaining says that too many hosts have failed.
	NoHostsRemaining struct{}
)

func (Problem) notice()          {}
func (Remark) notice()           {}
func (Notified) notice()         {}
func (Included) notice()         {}
func (NoHostsRemaining) notice() {}
func (Diverted) notice()         {}
