package playbook

import (
	"slices"
	"sync"
)

// Level is a set of the places where a keyword may stand.
type Level uint16

// The places.
const (
	OnPlay Level = 1 << iota
	OnRole
	OnBlock
	OnTask
	OnHandler
	OnInclude // include_tasks and include_role take only a few of a task's keywords
	OnImportPlaybook
	OnLoopControl
	OnRoleMeta

	onTasks    = OnTask | OnHandler
	onScopes   = OnPlay | OnRole | OnBlock | onTasks
	onAnything = onScopes | OnImportPlaybook | OnRoleMeta
	belowPlay  = OnRole | OnBlock | onTasks
)

// Type is what a keyword's value is converted to, once it is rendered.
type Type uint8

// The types.
const (
	Raw Type = iota
	Bool
	Int
	Float
	Text
)

// Inheritance says what a keyword on a play, role, block or import means for the tasks within.
type Inheritance uint8

// The kinds of inheritance.
const (
	NotInherited Inheritance = iota
	Overridden               // the innermost value counts
	Extended                 // all values count, outermost first
)

// Keyword is one row of the language's table.
type Keyword struct {
	Name        string
	Levels      Level
	Type        Type
	Inheritance Inheritance
}

// Keywords is every keyword of ansible-core 2.20. with_LOOKUP is a form of loop.
var Keywords = []Keyword{
	{"action", onTasks | OnInclude, Raw, NotInherited},
	{"allow_duplicates", OnRoleMeta, Bool, NotInherited},
	{"always", OnBlock, Raw, NotInherited},
	{"any_errors_fatal", onAnything, Bool, Overridden},
	{"args", onTasks | OnInclude, Raw, NotInherited},
	{"argument_specs", OnRoleMeta, Raw, NotInherited},
	{"async", onTasks, Int, NotInherited},
	{"become", onAnything, Bool, Overridden},
	{"become_exe", onAnything, Text, Overridden},
	{"become_flags", onAnything, Text, Overridden},
	{"become_method", onAnything, Text, Overridden},
	{"become_user", onAnything, Text, Overridden},
	{"block", OnBlock, Raw, NotInherited},
	{"break_when", OnLoopControl, Raw, NotInherited},
	{"changed_when", onTasks, Raw, NotInherited},
	{"check_mode", onAnything, Bool, Overridden},
	{"collections", onScopes | OnInclude | OnRoleMeta, Raw, Overridden},
	{"connection", onAnything, Text, Overridden},
	{"debugger", onAnything | OnInclude, Text, Overridden},
	{"delay", onTasks, Float, NotInherited},
	{"delegate_facts", belowPlay, Bool, Overridden},
	{"delegate_to", belowPlay, Text, Overridden},
	{"dependencies", OnRoleMeta, Raw, NotInherited},
	{"diff", onAnything, Bool, Overridden},
	{"environment", onAnything, Raw, Extended},
	{"extended", OnLoopControl, Bool, NotInherited},
	{"extended_allitems", OnLoopControl, Bool, NotInherited},
	{"fact_path", OnPlay, Text, NotInherited},
	{"failed_when", onTasks, Raw, NotInherited},
	{"force_handlers", OnPlay, Bool, NotInherited},
	{"galaxy_info", OnRoleMeta, Raw, NotInherited},
	{"gather_facts", OnPlay, Bool, NotInherited},
	{"gather_subset", OnPlay, Raw, NotInherited},
	{"gather_timeout", OnPlay, Int, NotInherited},
	{"handlers", OnPlay, Raw, NotInherited},
	{"hosts", OnPlay, Raw, NotInherited},
	{"ignore_errors", onAnything | OnInclude, Bool, Overridden},
	{"ignore_unreachable", onAnything, Bool, Overridden},
	{"import_playbook", OnImportPlaybook, Text, NotInherited},
	{"index_var", OnLoopControl, Text, NotInherited},
	{"label", OnLoopControl, Raw, NotInherited},
	{"listen", OnHandler, Raw, NotInherited},
	{"local_action", onTasks, Raw, NotInherited},
	{"loop", onTasks | OnInclude, Raw, NotInherited},
	{"loop_control", onTasks | OnInclude, Raw, NotInherited},
	{"loop_var", OnLoopControl, Text, NotInherited},
	{"max_fail_percentage", OnPlay, Float, NotInherited},
	{"module_defaults", onAnything, Raw, Extended},
	{"name", onAnything | OnInclude, Text, NotInherited},
	{"no_log", onAnything | OnInclude, Bool, Overridden},
	{"notify", OnBlock | onTasks, Raw, Overridden},
	{"order", OnPlay, Text, NotInherited},
	{"pause", OnLoopControl, Float, NotInherited},
	{"poll", onTasks, Int, NotInherited},
	{"port", onAnything, Int, Overridden},
	{"post_tasks", OnPlay, Raw, NotInherited},
	{"pre_tasks", OnPlay, Raw, NotInherited},
	{"register", onTasks | OnInclude, Text, NotInherited},
	{"remote_user", onAnything, Text, Overridden},
	{"rescue", OnBlock, Raw, NotInherited},
	{"retries", onTasks, Int, NotInherited},
	{"role", OnRole, Text, NotInherited},
	{"roles", OnPlay, Raw, NotInherited},
	{"run_once", onAnything | OnInclude, Bool, Overridden},
	{"serial", OnPlay, Raw, NotInherited},
	{"strategy", OnPlay, Text, NotInherited},
	{"tags", onScopes | OnInclude | OnImportPlaybook, Raw, Extended},
	{"tasks", OnPlay, Raw, NotInherited},
	{"throttle", onAnything, Int, Overridden},
	{"timeout", onAnything | OnInclude, Int, Overridden},
	{"until", onTasks, Raw, NotInherited},
	{"validate_argspec", OnPlay, Raw, NotInherited},
	{"vars", onAnything | OnInclude, Raw, NotInherited},
	{"vars_files", OnPlay, Raw, NotInherited},
	{"vars_prompt", OnPlay, Raw, NotInherited},
	{"when", belowPlay | OnInclude | OnImportPlaybook, Raw, Extended},
}

var keywordsByName = sync.OnceValue(func() map[string]*Keyword {
	byName := make(map[string]*Keyword, len(Keywords))
	for i := range Keywords {
		byName[Keywords[i].Name] = &Keywords[i]
	}
	return byName
})

// FindKeyword returns a keyword's row, or nil.
func FindKeyword(name string) *Keyword { return keywordsByName()[name] }

func allowed(name string, level Level) bool {
	k := FindKeyword(name)
	return k != nil && k.Levels&level != 0
}

// KeywordNames lists the keywords of a level.
func KeywordNames(level Level) []string {
	var names []string
	for _, k := range Keywords {
		if k.Levels&level != 0 {
			names = append(names, k.Name)
		}
	}
	return slices.Clip(names)
}
