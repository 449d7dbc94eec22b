package ir

import (
	"playc/ir/diag"
	"playc/ir/value"
)

// Program is a compiled playbook. It holds values and instructions, and no syntax tree.
type Program struct {
	Path  string
	Plays []*Play
}

// Play is what a set of hosts runs.
type Play struct {
	Name     value.Value // None if it has none
	Pos      diag.Pos
	Dir      string      // playbook_dir
	Keywords *value.Dict // those that the scheduler reads, as written: hosts, serial, vars_files and so on
	Scope    *Scope      // the root of its tasks' scopes; its Vars are the play's
	Roles    []*Role     // listed or imported, in order
	Body     *Func
	Handlers []*Handler
}

// Handler is a task that runs at a flush, if it was notified.
type Handler struct {
	Listen []value.Value
	Group  int   // of equal names, the first in the last group answers
	Body   *Func // Body.Tasks[0] is the handler's task
}

// Role is one use of a role, with its parameters.
type Role struct {
	Name            string // as the author wrote it, without its collection
	Collection      string
	Path            string
	Pos             diag.Pos
	Key             string // equal for uses that count as the same run of the role
	AllowDuplicates bool
	Public          bool        // its defaults and variables are visible to the whole play
	Defaults, Vars  *value.Dict // from its defaults/ and vars/
	Params          *value.Dict // given beside its name
	EntryVars       *value.Dict // given under vars: beside its name
	Deps            []*Role
	Parent          *Role // the role that depends on this one
	Includer        *Role // the role that included or imported this one
}

// Scope is what a play, role, block, import or include hands down to the tasks within it.
// A dynamic include is compiled from its Scope alone.
type Scope struct {
	Parent   *Scope
	Pos      diag.Pos
	Vars     *value.Dict // play, block or task variables
	Params   *value.Dict // an include's variables, which rank higher
	Keywords *value.Dict // those that tasks inherit, as written: become, when, tags and so on
	Role     *Role       // the role that the tasks within belong to
	Dir      string      // the folder of the imported or included file or role that opened it, if one did
	Rescued  bool        // a failure within goes to a rescue section
	Dynamic  bool        // opened by a dynamic include
}

// MaxLoop bounds the items of a task's loop, each of which leaves a result in memory.
const MaxLoop = 1_000_000

// Task is what the scheduler and the transcript know of a task. What the task does is in the instructions.
type Task struct {
	Name     value.Value // None if it has none
	Action   string      // as written
	Resolved string      // its full name, such as ansible.builtin.copy; "" if computed or unknown
	Pos      diag.Pos
	Scope    *Scope      // its own; Vars and Keywords are those written on the task
	Keywords *value.Dict // those that the scheduler reads, after inheritance: run_once, throttle, loop_var and so on
	Tags     []string
	Args     *value.Dict // as written, for listings and the debugger
	Loop     value.Value // as written, for callback plugins; nil if there is none
	Implicit bool        // playc added it: fact gathering, a flush or a role's argument check
	Handler  bool
	Excluded bool // --tags or --skip-tags leaves it out

	ID     TaskID
	Kind   TaskKind
	Meta   Meta // of a MetaTask
	Region *Region
	// What its instructions do, for those who do not run them.
	Conditional, Templated, Until bool
	ArgsFrom                      bool // some arguments come from a template that gives a dict
	JudgesChange, JudgesFailure   bool // it has such conditions, other than a plain false
	Breaks                        bool // its loop has a break_when
	AwaitsSuccess                 bool // if it is tried again, that is only because its action has failed
}

// FullName is the role's name with its collection, if it is in one.
func (r *Role) FullName() string {
	if r.Collection == "" {
		return r.Name
	}
	return r.Collection + "." + r.Name
}

// Setting returns one of the play's own keywords.
func (p *Play) Setting(k Keyword) Setting {
	if k == Title {
		return Setting{k, p.Name}
	}
	return Setting{k, p.Keywords.At(k.String())}
}

// Inherited returns the innermost value of a keyword that scopes hand down.
func (s *Scope) Inherited(k Keyword) Setting {
	for ; s != nil; s = s.Parent {
		if v, ok := s.Keywords.Get(k.String()); ok {
			return Setting{k, v}
		}
	}
	return Setting{k, value.None}
}

// InRescuedBlock reports whether a failure in the scope goes to a rescue section.
func (s *Scope) InRescuedBlock() bool {
	for ; s != nil; s = s.Parent {
		if s.Rescued {
			return true
		}
	}
	return false
}
