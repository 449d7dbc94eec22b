// Package playbook turns loaded YAML into plays, blocks, tasks and role
// references, with positions. It accepts Ansible's whole grammar and reads no
// files: what a name refers to, and whether playc can run it, is decided later.
package playbook

import (
	"playc/ir/diag"
	"playc/ir/value"
)

// Header is what every part of a playbook has.
type Header struct {
	Pos      diag.Pos
	Name     value.Value // None if there is none
	Vars     *value.Dict
	Keywords *value.Dict // all those without a field of their own, as written
}

// Entry is one item of a playbook: a *Play or an *Import.
type Entry interface{ entry() }

// Play maps hosts to tasks.
type Play struct {
	Header
	Roles                                []*RoleRef
	PreTasks, Tasks, PostTasks, Handlers []Node
}

// Import is an import_playbook entry.
type Import struct {
	Header
	Path value.Value
}

// Node is one item of a list of tasks: a *Task or a *Block.
type Node interface{ node() }

// Block groups tasks.
type Block struct {
	Header
	Body, Rescue, Always []Node
}

// Task is one action with its keywords. Includes and imports are tasks too.
type Task struct {
	Header
	Action      value.Str
	Args        *value.Dict
	ArgsFrom    value.Value // the template given as `args`, or nil
	Loop        value.Value // nil if there is no loop
	LoopWith    string      // the lookup of a with_ loop
	LoopControl *value.Dict
}

// RoleRef names a role in a play's roles or in a role's dependencies.
type RoleRef struct {
	Header
	Role   value.Str
	Params *value.Dict
}

// RoleMeta is a role's meta/main.yml.
type RoleMeta struct {
	AllowDuplicates bool
	Dependencies    []*RoleRef
	Collections     []value.Value
	ArgumentSpecs   *value.Dict
}

func (*Play) entry()   {}
func (*Import) entry() {}
func (*Block) node()   {}
func (*Task) node()    {}
