package trace

import (
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/symbolic"
)

// Fleet is what each host of one revision does.
type Fleet struct {
	Keys  *symbolic.Keys
	Hosts map[string]*Host
	Order []string // of the hosts, as they were met
	Plays []*ir.Play
	Blind []*Blind
	// Coupled says that what one host does depends on whether another has failed.
	Coupled bool
	Halts   bool // some call does
}

// Blind is something that the trace could not follow, and behind which anything may differ.
type Blind struct {
	Pos   diag.Pos
	Why   string
	Hosts []string // nil for all
}

// Host is one host's program.
type Host struct {
	Name   string
	Plays  []*ir.Play
	Turns  []*Turn
	Calls  []*Call
	Vaults []string // that no password opens, and that it takes variables from

	listed     bool // it is no implicit localhost, whose variables the inventory does not list
	mayHalt    bool
	journal    abstract.Journal
	facts      *value.Dict // as given; nil if none are known
	cached     *value.Dict // by set_fact
	setters    map[string]*Turn
	namespace  value.Value  // ansible_facts
	learnt     *Call        // the last call that may have given it more facts
	anyName    bool         // a fact of any name, that is
	ended      value.Value  // the condition that no meta task has ended it, or nil
	connection symbolic.Key // of the last that was recorded
	logins     []string     // the connection variables that its tasks have set
}

// Turn is a host's turn at a task. Hosts that read equal values share one.
type Turn struct {
	Task  *ir.Task // nil for the start of a play
	Play  *ir.Play
	Reads []Read
	Files []*File // that templates and lookups have read
	Calls []*Call
	Via   *Turn // the include that led here
	Clock int   // the number of its step in the run

	place abstract.Place
}

// Read is a variable as a turn found it.
type Read struct {
	Name   string
	Value  value.Value // as written; nil if it is undefined
	Host   string      // "" for its own
	Setter *Turn       // that has set it, if one has

	place abstract.Place
}

// Pos is where the variable is set.
func (r Read) Pos() diag.Pos {
	if definitions := r.place.Definitions(r.Name); len(definitions) > 0 && r.Setter == nil {
		for _, d := range definitions {
			if d.Value == r.Value {
				return d.Pos
			}
		}
		return definitions[0].Pos
	} else if r.Setter != nil && r.Setter.Task != nil {
		return KeyPos(r.Setter.Task.Args, value.String(r.Name), value.PosOf(r.Value, r.Setter.Task.Pos))
	}
	return diag.Pos{}
}

// Outranks reports whether r's definition beats that of a read in another revision, which it has beside it.
func (r Read) Outranks(other Read) bool {
	definitions := other.place.Definitions(other.Name)
	return len(definitions) > 0 && slices.IndexFunc(r.place.Definitions(r.Name), func(d abstract.Definition) bool { return d.Label == definitions[0].Label }) > 0
}

// KeyPos is where the author wrote a key of d.
func KeyPos(d *value.Dict, key value.Value, fallback diag.Pos) diag.Pos {
	for _, e := range d.Entries() {
		if value.Equal(e.Key, key) {
			return abstract.PosOf(e.Key, fallback)
		}
	}
	return fallback
}

// The actions of the calls that no task makes.
const (
	PlayAction       = "play"
	ConnectionAction = "connection"
)

// Call is one thing that a host does. Two with the same Key do the same.
type Call struct {
	Key      symbolic.Key
	Turn     *Turn
	Action   string
	Fields   []Field // the condition, arguments and keywords
	Files    []*File // whose content it sends or uses
	Marks    []value.Value
	Item     value.Value // its label in a loop, or nil
	Handler  *ir.Task    // that it runs in, or nil
	Notifies []*ir.Task
	Uses     []Use
	Failure  error
	Acts     bool // it may change something
	Learns   bool // it may add facts
	Halts    bool // it is meant to fail or end a host, or is sure to
	NoLog    bool
}

// Use is a result that a call rests on.
type Use struct {
	Host string // "" for its own
	Call symbolic.Key
}

// Field is one part of a Call.
type Field struct {
	Name  string
	Value value.Value
}

// The fields that are neither arguments nor keywords.
const (
	When   = "when"
	Fails  = "fails"
	Source = "src"
)

// Field returns the value of one, or nil.
func (c *Call) Field(name string) value.Value {
	for _, f := range c.Fields {
		if f.Name == name {
			return f.Value
		}
	}
	return nil
}

// File is content from the controller.
type File struct {
	Name    string      // within a folder that is copied, or the way to it where it is one of several; otherwise ""
	Path    string      // of its source
	Content value.Value // text, or a Symbol
	Secret  bool        // its source is a vault
	Runs    bool        // its source is executable

	key symbolic.Key
}

// Key identifies its content.
func (f *File) Key(keys *symbolic.Keys) symbolic.Key {
	if f.key == 0 {
		f.key = keys.Of(f.Content)
	}
	return f.key
}
