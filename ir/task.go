package ir

import (
	"cmp"
	"slices"

	"playc/ir/diag"
	"playc/ir/value"
)

// RawParams is the argument under which an action gets text that has no key.
const RawParams = "_raw_params"

// The actions whose results the play machine treats in a way of their own.
const (
	SetFactAction     = "ansible.builtin.set_fact"
	IncludeVarsAction = "ansible.builtin.include_vars"
	DebugAction       = "ansible.builtin.debug"
	AddHostAction     = "ansible.builtin.add_host"
	GroupByAction     = "ansible.builtin.group_by"
)

// TaskID names a task as it is written, in a way that survives moved lines.
type TaskID struct {
	File    string // relative to the playbook's folder
	Roles   string // the chain of roles that led to it
	Name    string // or else its action
	Ordinal int    // among the tasks of its Func that agree in the rest
}

// TaskKind says who carries a task out.
type TaskKind uint8

// The kinds.
const (
	ActionTask TaskKind = iota
	GatherTask          // the play's own gathering of facts
	MetaTask
	IncludeTasks
	IncludeRole
)

// Includes reports whether it is a dynamic include.
func (k TaskKind) Includes() bool { return k == IncludeTasks || k == IncludeRole }

// Meta is a meta action.
type Meta uint8

// The meta actions. Those up to Noop take no condition.
const (
	NoMeta Meta = iota
	RefreshInventory
	ResetConnection
	Noop
	FlushHandlers
	ClearFacts
	ClearHostErrors
	EndBatch
	EndPlay
	EndHost
	EndRole
)

// MetaNames has each Meta's name.
var MetaNames = []string{
	"", "refresh_inventory", "reset_connection", "noop", "flush_handlers", "clear_facts", "clear_host_errors", "end_batch", "end_play", "end_host", "end_role",
}

func (m Meta) String() string { return MetaNames[m] }

// IsPerHost reports whether each host runs it, and not just the first.
func (m Meta) IsPerHost() bool {
	return m == Noop || m == ResetConnection || m == FlushHandlers || m == EndHost || m == EndRole
}

// Setting returns a keyword that is read outside the task's instructions, after inheritance.
func (t *Task) Setting(k Keyword) Setting { return Setting{k, t.Keywords.At(k.String())} }

func (t *Task) text(k Keyword) string {
	s, _ := t.Setting(k).Written.(value.Str)
	return s.Text
}

// Register is the variable that gets the task's result, or "".
func (t *Task) Register() string { return t.text(Register) }

// LoopWith is the lookup of a with_ loop, or "".
func (t *Task) LoopWith() string { return t.text(LoopWith) }

// Collections lists where the task's short names are looked for.
func (t *Task) Collections() (names []string) {
	for _, name := range value.Listed(t.Setting(Collections).Written) {
		names = append(names, value.Text(name))
	}
	return names
}

// DefaultsByAction maps the full name of each action to its layers of module_defaults. It may be nil.
func (t *Task) DefaultsByAction() *value.Dict {
	byAction, _ := t.Setting(ModuleDefaults).Written.(*value.Dict)
	return byAction
}

// ModuleDefaults returns an action's layers of default arguments, weakest first.
func (t *Task) ModuleDefaults(action string) []value.Value {
	return value.Listed(t.DefaultsByAction().At(action))
}

// Writes reports whether the author gave the task an argument.
func (t *Task) Writes(argument string) bool { return t.Args.Has(argument) }

// BypassesHostLoop reports whether the task's action runs for the first host only.
func (t *Task) BypassesHostLoop() bool {
	return t.Resolved == AddHostAction || t.Resolved == "ansible.builtin.pause"
}

// EditsInventory reports whether the task adds hosts or groups.
func (t *Task) EditsInventory() bool {
	return t.Resolved == AddHostAction || t.Resolved == GroupByAction
}

// IncludedRole returns the role that the arguments of include_role or import_role name.
func IncludedRole(args *value.Dict) string {
	if name, ok := args.Get("name"); ok {
		return value.Text(name)
	}
	return value.Text(args.At("role"))
}

// Title is the task's banner, given its rendered name.
func (t *Task) Title(name string) string {
	switch role := t.Scope.Role; {
	case t.Kind == IncludeRole:
		return cmp.Or(name, t.Action+" : "+IncludedRole(t.Args))
	case role != nil:
		return role.FullName() + " : " + cmp.Or(name, t.Action)
	}
	return cmp.Or(name, t.Action)
}

// ArgumentAt names the templated argument that a position lies in: the last one that starts before it.
func (t *Task) ArgumentAt(at diag.Pos) (name string) {
	for key, v := range t.Args.All() {
		if pos := value.PosOf(v, diag.Pos{}); value.IsLazy(v) && (name == "" || pos.File == at.File && pos.Compare(at) <= 0) {
			name = key
		}
	}
	return name
}

// KeywordAt names the keyword, of the task or around it, that a position lies in.
func (t *Task) KeywordAt(at diag.Pos) (name string) {
	nearest := diag.Pos{}
	for s := t.Scope; s != nil; s = s.Parent {
		for _, e := range s.Keywords.Entries() {
			if pos := value.PosOf(e.Key, diag.Pos{}); pos.File == at.File && pos.Compare(at) < 0 && (name == "" || nearest.Compare(pos) < 0) {
				name, nearest = value.Text(e.Key), pos
			}
		}
	}
	return name
}

// Written returns a keyword as the author wrote it, on the task or on the nearest scope that has it.
func (t *Task) Written(keyword string) (value.Value, bool) {
	if v, ok := t.Keywords.Get(keyword); ok {
		return v, true
	}
	for scope := t.Scope; scope != nil; scope = scope.Parent {
		if v, ok := scope.Keywords.Get(keyword); ok {
			return v, true
		}
	}
	return nil, false
}

// MayHideOutput reports whether the task has a no_log keyword that is not plainly false.
func (t *Task) MayHideOutput() bool {
	v, ok := t.Written("no_log")
	if !ok || v == value.None {
		return false
	}
	hides, plain := value.ParseBool(v)
	return hides || !plain
}

// Names lists what a notify may call the handler: its name and the topics that it listens to,
// each also after its role's name. Its name and its topics may be templates.
func (h *Handler) Names() []value.Value {
	names, task := slices.Clone(h.Listen), h.Body.Tasks[0]
	if task.Name != value.None {
		names = append(names, task.Name)
	}
	if role := task.Scope.Role; role != nil {
		for _, name := range names {
			suffix := " : " + value.Text(name)
			names = append(names, value.String(role.Name+suffix), value.String(role.Collection+"."+role.Name+suffix))
		}
	}
	return names
}
