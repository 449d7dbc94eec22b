// Package symbolic lets the VM evaluate Jinja over values that only a run knows.
//
// Such a value is a Symbol, which keeps the expression that it stands for. The VM carries out every instruction
// whose operands are known, so known text is a run's own. An Evaluator answers for the others, and walks both ways
// of a branch on a Symbol. Two values with the same Key are equal in a run that has the same facts and results.
package symbolic

import (
	"slices"

	"playc/ir/value"
	"playc/optimize/abstract/guess"
)

// Kind says what a Symbol stands for.
type Kind uint8

// The kinds. The Args of the first four are never shown, and only tell such symbols apart.
const (
	Leaf     Kind = iota // a fact, the clock, a loop's item
	Result               // what a task has registered
	Sealed               // a value in a vault that no password opens
	Opaque               // what could not be followed, and so equals nothing in another revision
	Member               // Args[0][Args[1]]
	Operator             // Name between or before Args
	Filter               // Args[0] | Name(Args[1:])
	Test                 // Args[0] is Name(Args[1:])
	Method               // Args[0].Name(Args[1:])
	Function             // Name(Args)
	Named                // Name=Args[0], among arguments
	Choice               // Args[1] if Args[0] else Args[2]
	Text                 // Args, joined
	Each                 // the text Args[2] for each Args[0] in Args[1]
	Of                   // Args[0] as the host Name has it
)

// Symbol is a value that only a run knows.
type Symbol struct {
	Kind Kind
	Name string
	Args []value.Value
	// Shown, if set, is the text that it is written as.
	Shown string
	// Members, if set, gives a member, or nil for one that is no more than a member of this.
	Members func(key value.Value) value.Value

	key               Key
	results, searched bool // whether it rests on a Result, once that has been asked
}

// New returns a Symbol.
func New(kind Kind, name string, args ...value.Value) *Symbol {
	return &Symbol{Kind: kind, Name: name, Args: args}
}

// TypeName makes a Symbol a value.Value.
func (*Symbol) TypeName() string { return "unknown" }

// Unknown marks it for the play machine.
func (*Symbol) Unknown() {}

func (s *Symbol) String() string { return Plain(Spell(s)) }

// Is reports whether v itself is a Symbol.
func Is(v value.Value) bool {
	_, is := v.(*Symbol)
	return is
}

func ofKind(v value.Value, kind Kind) (*Symbol, bool) {
	s, is := v.(*Symbol)
	return s, is && s.Kind == kind
}

// Holds reports whether v is or holds a Symbol, or a mapping such as hostvars whose members may be.
func Holds(v value.Value) bool {
	if value.IsPlain(v) {
		return false
	}
	switch v := v.(type) {
	case *value.List:
		return slices.ContainsFunc(v.Items(), Holds)
	case *value.Dict:
		return slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return Holds(e.Key) || Holds(e.Value) })
	case *Symbol, value.Mapping:
		return true
	}
	return false
}

// Map returns v with each part that is neither finished data nor a list or a dict replaced.
func Map(v value.Value, replace func(value.Value) value.Value) value.Value {
	if value.IsPlain(v) {
		return v
	}
	switch v := v.(type) {
	case *value.List:
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = Map(item, replace)
		}
		return v.Like(items)
	case *value.Dict:
		d := value.NewDict(v.Len())
		for _, e := range v.Entries() {
			d.Put(e.Key, Map(e.Value, replace))
		}
		return d
	}
	return replace(v)
}

// Visit calls see once with each Symbol in v. It goes into the Args of those for which see says true.
func Visit(v value.Value, see func(*Symbol) bool) {
	var seen map[*Symbol]bool
	var visit func(value.Value)
	visit = func(v value.Value) {
		if value.IsPlain(v) {
			return
		}
		switch v := v.(type) {
		case *value.List:
			for _, item := range v.Items() {
				visit(item)
			}
		case *value.Dict:
			for _, e := range v.Entries() {
				visit(e.Value)
			}
		case *Symbol:
			if seen == nil {
				seen = map[*Symbol]bool{}
			}
			if !seen[v] {
				if seen[v] = true; see(v) {
					visit(value.NewTuple(v.Args...))
				}
			}
		}
	}
	visit(v)
}

// Not is the opposite of a condition.
func Not(c value.Value) value.Value { return New(Operator, "not", c) }

// All is the condition that each of some holds. Those that are nil are left out, and none at all gives nil.
func All(conditions ...value.Value) (all value.Value) {
	for _, c := range conditions {
		if s, is := ofKind(c, Operator); is && s.Name == "and" { // so that nesting makes no difference
			all = All(all, s.Args[0])
			c = s.Args[1]
			if inner, nested := ofKind(c, Operator); nested && inner.Name == "and" {
				all, c = All(all, inner.Args[0], inner.Args[1]), nil
			}
		}
		if all == nil {
			all = c
		} else if c != nil {
			all = New(Operator, "and", all, c)
		}
	}
	return all
}

// Join is a template's output. A lone piece keeps its type, and an undefined one is the result.
func Join(pieces ...value.Value) value.Value {
	pieces = slices.DeleteFunc(slices.Clone(pieces), func(piece value.Value) bool { return piece == value.None })
	switch len(pieces) {
	case 0:
		return value.None
	case 1:
		return pieces[0]
	}
	return asText(pieces...)
}

// asText joins known neighbours, so that equal text has one form however it was put together.
func asText(pieces ...value.Value) value.Value {
	var parts []value.Value
	var known []byte
	var add func(value.Value)
	add = func(piece value.Value) {
		if text, is := ofKind(piece, Text); is {
			for _, part := range text.Args {
				add(part)
			}
		} else if Holds(piece) {
			if len(known) > 0 {
				parts, known = append(parts, value.String(string(known))), known[:0]
			}
			parts = append(parts, piece)
		} else if data, isBytes := piece.(value.Bytes); isBytes {
			known = append(known, data...)
		} else if finished, _ := value.FinishForText(piece); finished != value.Omit {
			known = append(known, value.Text(finished)...)
		}
	}
	for _, piece := range pieces {
		if u := value.FirstUndefined(piece); u != nil {
			return u
		}
		add(piece)
	}
	if parts == nil {
		return value.String(string(known))
	} else if len(known) > 0 {
		parts = append(parts, value.String(string(known)))
	}
	return New(Text, "", parts...)
}

// Patterns lists what v may spell, with a guess.Hole for any text.
func Patterns(v value.Value) []string {
	const most = 64
	s, is := v.(*Symbol)
	var all []string
	switch _, undefined := v.(*value.Undefined); {
	case undefined:
		return nil
	case !is:
		return []string{value.Text(v)}
	case s.Kind == Choice:
		all = append(Patterns(s.Args[1]), Patterns(s.Args[2])...)
	case s.Kind == Text:
		all = []string{""}
		for _, part := range s.Args {
			var longer []string
			for _, end := range Patterns(part) {
				for _, start := range all {
					longer = append(longer, start+end)
				}
			}
			if all = longer; len(all) > most {
				break
			}
		}
	}
	if len(all) == 0 || len(all) > most {
		return []string{guess.Hole}
	}
	return all
}

// RestsOnResults reports whether a Result lies anywhere in v.
func RestsOnResults(v value.Value) bool {
	if value.IsPlain(v) {
		return false
	}
	switch v := v.(type) {
	case *value.List:
		return slices.ContainsFunc(v.Items(), RestsOnResults)
	case *value.Dict:
		return slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return RestsOnResults(e.Value) })
	case *Symbol:
		if !v.searched {
			v.results, v.searched = v.Kind == Result || slices.ContainsFunc(v.Args, RestsOnResults), true
		}
		return v.results
	}
	return false
}
