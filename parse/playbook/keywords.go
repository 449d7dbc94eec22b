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
	Inheritance Inheritance
}

// Keywords is every keyword of ansible-core 2.20. with_LOOKUP is a form of loop.
var Keywords = []Keyword{
	{"action", onTasks | OnInclude, NotInherited},
	{"allow_duplicates", OnRoleMeta, NotInherited},
	{"always", OnBlock, NotInherited},
	{"any_errors_fatal", onAnything, Overridden},
	{"args", onTasks | OnInclude, NotInherited},
	{"argument_specs", OnRoleMeta, NotInherited},
	{"async", onTasks, NotInherited},
	{"become", onAnything, Overridden},
	{"become_exe", onAnything, Overridden},
	{"become_flags", onAnything, Overridden},
	{"become_method", onAnything, Overridden},
	{"become_user", onAnything, Overridden},
	{"block", OnBlock, NotInherited},
	{"break_when", OnLoopControl, NotInherited},
	{"changed_when", onTasks, NotInherited},
	{"check_mode", onAnything, Overridden},
	{"collections", onScopes | OnInclude | OnRoleMeta, Overridden},
	{"connection", onAnything, Overridden},
	{"debugger", onAnything | OnInclude, Overridden},
	{"delay", onTasks, NotInherited},
	{"delegate_facts", belowPlay, Overridden},
	{"delegate_to", belowPlay, Overridden},
	{"dependencies", OnRoleMeta, NotInherited},
	{"diff", onAnything, Overridden},
	{"environment", onAnything, Extended},
	{"extended", OnLoopControl, NotInherited},
	{"extended_allitems", OnLoopControl, NotInherited},
	{"fact_path", OnPlay, NotInherited},
	{"failed_when", onTasks, NotInherited},
	{"force_handlers", OnPlay, NotInherited},
	{"galaxy_info", OnRoleMeta, NotInherited},
	{"gather_facts", OnPlay, NotInherited},
	{"gather_subset", OnPlay, NotInherited},
	{"gather_timeout", OnPlay, NotInherited},
	{"handlers", OnPlay, NotInherited},
	{"hosts", OnPlay, NotInherited},
	{"ignore_errors", onAnything | OnInclude, Overridden},
	{"ignore_unreachable", onAnything, Overridden},
	{"import_playbook", OnImportPlaybook, NotInherited},
	{"index_var", OnLoopControl, NotInherited},
	{"label", OnLoopControl, NotInherited},
	{"listen", OnHandler, NotInherited},
	{"local_action", onTasks, NotInherited},
	{"loop", onTasks | OnInclude, NotInherited},
	{"loop_control", onTasks | OnInclude, NotInherited},
	{"loop_var", OnLoopControl, NotInherited},
	{"max_fail_percentage", OnPlay, NotInherited},
	{"module_defaults", onAnything, Extended},
	{"name", onAnything | OnInclude, NotInherited},
	{"no_log", onAnything | OnInclude, Overridden},
	{"notify", OnBlock | onTasks, Overridden},
	{"order", OnPlay, NotInherited},
	{"pause", OnLoopControl, NotInherited},
	{"poll", onTasks, NotInherited},
	{"port", onAnything, Overridden},
	{"post_tasks", OnPlay, NotInherited},
	{"pre_tasks", OnPlay, NotInherited},
	{"register", onTasks | OnInclude, NotInherited},
	{"remote_user", onAnything, Overridden},
	{"rescue", OnBlock, NotInherited},
	{"retries", onTasks, NotInherited},
	{"role", OnRole, NotInherited},
	{"roles", OnPlay, NotInherited},
	{"run_once", onAnything | OnInclude, Overridden},
	{"serial", OnPlay, NotInherited},
	{"strategy", OnPlay, NotInherited},
	{"tags", onScopes | OnInclude | OnImportPlaybook, Extended},
	{"tasks", OnPlay, NotInherited},
	{"throttle", onAnything, Overridden},
	{"timeout", onAnything | OnInclude, Overridden},
	{"until", onTasks, NotInherited},
	{"validate_argspec", OnPlay, NotInherited},
	{"vars", onAnything | OnInclude, NotInherited},
	{"vars_files", OnPlay, NotInherited},
	{"vars_prompt", OnPlay, NotInherited},
	{"when", belowPlay | OnInclude | OnImportPlaybook, Extended},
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
