// Package module is the form of a native module: a Spec and one function.
//
// The Spec is static data. Validation, the pre-flight, the type checker and the
// documentation all read it. The function looks and changes in one request, and
// touches the host only through a Handle, which keeps reading and writing apart:
// in check mode it refuses to write, and in a probe the first write ends the call
// with the answer "unknown".
//
// Like a test's Fatal, Handle.Fail and Handle.Exit do not return. They, and every
// writing call, belong on the goroutine that runs the module.
package module

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
)

// Spec describes a module. Validation, the type checker and the documentation all read it.
type Spec struct {
	Name    string   // in full, such as ansible.builtin.copy
	Aliases []string // other names, short or in full, that the reference resolves to this module
	Doc     string
	Result  *ir.Record

	Params []Param
	Rules  Rules
	// Files adds mode, owner, group and the other parameters that Handle.Attributes reads.
	Files bool
	// FreeForm marks a module that takes bare text, which arrives as _raw_params.
	FreeForm bool
	// Open marks an action that takes arguments of any name, as set_fact does.
	Open bool
	// Check and Diff say which modes the module honours. Without Check, check mode skips it.
	Check, Diff bool
	// TestedAgainst names the real programs, or the stand-ins, that its recorded cases drive.
	TestedAgainst string
	// Backend, if set, picks on the host the module that does the work, which may be this one. It sees
	// the arguments before validation and may edit them. Those that Params lack are the backend's to judge.
	Backend func(h *Handle, args *value.Dict) *Spec
	// Older says how earlier releases of ansible-core had the module.
	Older []Amendment
	// Run returns the result, with the reference's keys. It is nil in an action's Spec.
	Run func(h *Handle) *value.Dict
}

// Type is what a parameter's value is converted to.
type Type string

// The types, under the reference's names. The zero Type is Str.
const (
	Str     Type = "str"
	Path    Type = "path" // text, with ~ and $NAME expanded on the host
	Bool    Type = "bool"
	Int     Type = "int"
	Float   Type = "float"
	List    Type = "list"
	Dict    Type = "dict"
	Raw     Type = "raw" // left as it is
	JSON    Type = "json"
	JSONArg Type = "jsonarg"
	Bytes   Type = "bytes" // a size such as 10M
	Bits    Type = "bits"
)

// Param is one parameter, or one member of a dict parameter.
type Param struct {
	Name     string
	Aliases  []string
	Type     Type
	Elements Type // of a List; the zero Type leaves the items alone
	Default  any  // whatever Value accepts; nil for none
	Choices  []string
	Required bool
	NoLog    bool     // the value is masked wherever it appears in the result
	Env      []string // environment variables that stand in for a missing argument
	Doc      string

	// Options and Rules describe the members of a Dict, or of each Dict in a List.
	Options       []Param
	Rules         Rules
	ApplyDefaults bool // a missing Dict counts as an empty one

	// Refused says why playc does not honour the parameter. Any value but the default is then
	// refused by name or, if RefusedValues is set, only those.
	Refused       string
	RefusedValues []string
}

// Rules are the constraints between parameters.
type Rules struct {
	MutuallyExclusive [][]string
	RequiredTogether  [][]string
	RequiredOneOf     [][]string
	RequiredIf        []Requirement
	RequiredBy        []Requirement // Value and Any play no part
}

// Requirement says that Param, when it has Value, needs all of Needs, or Any of them.
type Requirement struct {
	Param string
	Value any
	Needs []string
	Any   bool
}

var fileParams = []Param{
	{Name: "mode", Type: Raw, Doc: "Permissions, in octal or as chmod's symbols."},
	{Name: "owner", Doc: "The owning user, by name or number."},
	{Name: "group", Doc: "The owning group, by name or number."},
	{Name: "seuser", Doc: "The user part of the SELinux label."},
	{Name: "serole", Doc: "The role part of the SELinux label."},
	{Name: "selevel", Doc: "The level part of the SELinux label."},
	{Name: "setype", Doc: "The type part of the SELinux label."},
	{Name: "attributes", Aliases: []string{"attr"}, Doc: "File flags, as chattr takes them."},
	{Name: "unsafe_writes", Type: Bool, Default: false, Env: []string{"ANSIBLE_UNSAFE_WRITES"},
		Doc: "Write in place where the file cannot be replaced whole."},
}

// ShortName is the name without its collection.
func (s *Spec) ShortName() string { return s.Name[strings.LastIndexByte(s.Name, '.')+1:] }

// reportedName is what the reference's messages call the module. One that an action runs goes by its legacy name.
func (s *Spec) reportedName(called string) string {
	switch name := s.ShortName(); name {
	case "shell":
		return "ansible.legacy.command"
	case "assemble", "command", "copy", "unarchive", "uri":
		return "ansible.legacy." + name
	default:
		return cmp.Or(called, name)
	}
}

// Answers reports whether a task may call the module by name.
func (s *Spec) Answers(name string) bool { return Answers(name, s.Name, s.Aliases) }

// Answers reports whether name calls the module or action with a full name and aliases.
// Every short name works alone and under ansible.builtin and ansible.legacy, which redirect.
func Answers(name, full string, aliases []string) bool {
	if name == full || slices.Contains(aliases, name) {
		return true
	}
	dot := strings.LastIndexByte(full, '.') + 1
	for _, prefix := range [...]string{"ansible.builtin.", "ansible.legacy.", full[:dot]} {
		if short, ok := strings.CutPrefix(name, prefix); ok {
			name = short
			break
		}
	}
	return name == full[dot:] || slices.Contains(aliases, name)
}

// AllParams is Params, followed by the shared ones that Files adds.
func (s *Spec) AllParams() []Param {
	if !s.Files {
		return s.Params
	}
	all := append(make([]Param, 0, len(s.Params)+len(fileParams)), s.Params...)
	for i := range fileParams {
		if findParam(s.Params, fileParams[i].Name) == nil {
			all = append(all, fileParams[i])
		}
	}
	return all
}

// Param returns the parameter with a name or alias, or nil.
func (s *Spec) Param(name string) *Param {
	if p := findParam(s.Params, name); p != nil || !s.Files {
		return p
	}
	return findParam(fileParams, name)
}

func findParam(params []Param, name string) *Param {
	for i := range params {
		if p := &params[i]; p.Name == name || slices.Contains(p.Aliases, name) {
			return p
		}
	}
	return nil
}

// Refusal is an argument that playc does not honour.
type Refusal struct {
	Param   string // as the task spells it
	Message string
}

// Refusals lists what playc does not honour among args. Templates are passed over, so the
// pre-flight can ask about a task as it is written.
func (s *Spec) Refusals(args *value.Dict) []Refusal {
	var found []Refusal
	for name, v := range args.All() {
		p := s.Param(name)
		if p == nil || p.Refused == "" || isUnknown(v) || v == value.None {
			continue
		}
		if what, refused := p.refuses(name, v); refused {
			found = append(found, Refusal{name, s.ShortName() + ": playc does not support " + what + ": " + p.Refused})
		}
	}
	return found
}

func (p *Param) refuses(name string, v value.Value) (what string, refused bool) {
	if converted, err := convert(p.Type, v, nil); err == nil {
		v = converted
	}
	if p.RefusedValues == nil {
		isDefault := !value.Truth(v)
		if p.Default != nil {
			isDefault = value.Text(v) == value.Text(Value(p.Default))
		}
		return "the parameter " + name, !isDefault
	}
	for _, item := range itemsOf(v) {
		if slices.Contains(p.RefusedValues, value.Text(item)) {
			return name + "=" + value.Text(item), true
		}
	}
	return "", false
}

// isUnknown reports whether v stands for a value that only a run will give.
func isUnknown(v value.Value) bool {
	_, undefined := v.(*value.Undefined)
	return undefined || value.IsLazy(v)
}

// itemsOf returns a list's items, or else v alone.
func itemsOf(v value.Value) []value.Value {
	if list, ok := v.(*value.List); ok {
		return list.Items()
	}
	return []value.Value{v}
}

// SetsFacts reports whether the module's result may hold facts. It is false for a nil Spec.
func (s *Spec) SetsFacts() bool {
	return s != nil && s.Result != nil && slices.ContainsFunc(s.Result.Fields, func(f ir.Field) bool { return f.Name == "ansible_facts" })
}
