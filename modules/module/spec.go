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
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"playc/modules/argspec"

	"playc/ir"
	"playc/ir/value"
)

// Spec describes a module. Validation, the type checker and the documentation all read it.
type Spec struct {
	Name    string   // in full, such as ansible.builtin.copy
	Aliases []string // other names, short or in full, that the reference resolves to this module
	Doc     string
	Result  *ir.Record
	Facts   []string // the variables that its result sets, beyond the gathered facts; PREFIX{NAME} ends in an argument

	// Main declares the parameters and, in a module, is its function.
	Main  Main
	Rules argspec.Rules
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
	// the arguments before validation and may edit them. Those that Main lacks are the backend's to judge.
	Backend func(h *Handle, args *value.Dict) *Spec
	// Older says how earlier releases of ansible-core had the module.
	Older []Amendment

	former []argspec.Param // those that In has added
}

// Main is a Func, a Takes or a Documented.
type Main interface{ isMain() }

// paramsOf asks a Func's type, where a method would put all of A's tags into the agent once more, as its name.
func paramsOf(m Main) []argspec.Param {
	if listed, ok := m.(Documented); ok {
		return listed
	}
	t := reflect.TypeOf(m)
	if t.Kind() == reflect.Func {
		return argspec.OfType(t.In(1).Elem())
	}
	return argspec.OfType(t.Field(0).Type.Elem())
}

type callable interface{ call(h *Handle) *value.Dict }

// Func returns a module's result, with the reference's keys. A is a struct as argspec.Of describes it.
type Func[A any] func(h *Handle, args *A) *value.Dict

func (Func[A]) isMain() {}

func (f Func[A]) call(h *Handle) *value.Dict {
	args := new(A)
	argspec.ReadInto(args, h.Values())
	return f(h, args)
}

// Takes declares the parameters of an action, or of a module that leaves its work to a Backend.
type Takes[A any] struct{ _ [0]A }

func (Takes[A]) isMain() {}

// Documented are the parameters of a module that is not native, as its documentation lists them.
type Documented []argspec.Param

func (Documented) isMain() {}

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

// OwnParams are the parameters without those that Files adds.
func (s *Spec) OwnParams() []argspec.Param {
	switch {
	case s.Main == nil:
		return nil
	case s.former == nil:
		return paramsOf(s.Main)
	}
	return slices.Concat(paramsOf(s.Main), s.former)
}

// AllParams is OwnParams, followed by the shared ones that Files adds.
func (s *Spec) AllParams() []argspec.Param {
	own := s.OwnParams()
	if !s.Files {
		return own
	}
	fileParams := argspec.Of[fileArgs]()
	all := append(make([]argspec.Param, 0, len(own)+len(fileParams)), own...)
	for i := range fileParams {
		if argspec.Find(own, fileParams[i].Name) == nil {
			all = append(all, fileParams[i])
		}
	}
	return all
}

// Param returns the parameter with a name or alias, or nil.
func (s *Spec) Param(name string) *argspec.Param {
	if p := argspec.Find(s.OwnParams(), name); p != nil || !s.Files {
		return p
	}
	return argspec.Find(argspec.Of[fileArgs](), name)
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
		if p == nil {
			continue
		}
		if what, refused := p.Refuses(name, v); refused {
			found = append(found, Refusal{name, s.ShortName() + ": playc does not support " + what + ": " + p.Refused})
		}
	}
	return found
}

// SetsFacts reports whether the module's result may hold facts. It is false for a nil Spec.
func (s *Spec) SetsFacts() bool {
	return s != nil && s.Result != nil && slices.ContainsFunc(s.Result.Fields, func(f ir.Field) bool { return f.Name == "ansible_facts" })
}

// FactNames returns the Facts of a call whose arguments may still be templates. It is nil if they cannot be told.
func (s *Spec) FactNames(args *value.Dict) (names []string) {
	for _, name := range s.Facts {
		if prefix, param, varies := strings.Cut(strings.TrimSuffix(name, "}"), "{"); varies {
			given, isText := args.At(param).(value.Str)
			if !isText || value.IsLazy(given) {
				return nil
			}
			name = prefix + given.Text
		}
		names = append(names, name)
	}
	return names
}

// Validate checks and converts args for an action. The error is the first problem or refusal.
func Validate[A any](s *Spec, args *value.Dict) (*A, error) {
	v := argspec.Validate(s.AllParams(), s.Rules, args, nil)
	if err := s.reject(s.Name, args, v.Problems); err != nil {
		return nil, err
	}
	return argspec.Read[A](v.Values), nil
}

func (s *Spec) reject(name string, args *value.Dict, problems []argspec.Problem) error {
	if len(problems) > 0 && problems[0].Fault == argspec.Unknown {
		return fmt.Errorf("Unsupported parameters for (%s) module: %s", name, problems[0].Message)
	} else if len(problems) > 0 {
		return errors.New(problems[0].Message)
	}
	if refusals := s.Refusals(args); len(refusals) > 0 {
		return errors.New(refusals[0].Message)
	}
	return nil
}
