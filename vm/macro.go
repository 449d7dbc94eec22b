package vm

import (
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/vm/internal/object"
)

// macro is a macro, the body of a call block or a recursive loop, with the scope it was defined in.
type macro struct {
	fn      *ir.Func
	params  []string
	traits  ir.Operand
	lineage *lineage
	scope   *scope
	depth   int // of a recursive loop
}

func (*macro) TypeName() string { return "Macro" }

func (m *macro) String() string { return fmt.Sprintf("<Macro '%s'>", m.fn.Name) }

func (m *macro) Attr(name string) (value.Value, bool) {
	switch name {
	case "name":
		return value.String(m.fn.Name), true
	case "arguments":
		return value.NewTuple(value.Strings(m.params).Items()...), true
	case "catch_varargs":
		return value.Bool(m.traits&ir.MacroVarargs != 0), true
	case "catch_kwargs":
		return value.Bool(m.traits&ir.MacroKwargs != 0), true
	case "caller":
		return value.Bool(m.traits&ir.MacroCaller != 0), true
	}
	return nil, false
}

func (a *activation) newMacro(in *ir.Instr) *macro {
	m := &macro{fn: a.fn.Funcs[in.A], traits: in.C, lineage: a.lineage, scope: a.scope}
	for _, param := range a.fn.Lists[in.B] {
		m.params = append(m.params, a.fn.Text(param))
	}
	return m
}

func (e *evaluator) callMacro(m *macro, args arguments) (value.Value, error) {
	if e.macros++; e.macros > maxMacros {
		return nil, e.stop(fmt.Errorf("the template was stopped after %d calls of macros, the last of '%s'", maxMacros, m.fn.Name))
	}
	s, err := m.bind(args)
	if err != nil {
		return nil, err
	}
	body := activation{fn: m.fn, lineage: m.lineage, scope: s}
	if m.traits&ir.MacroLoop != 0 {
		deeper := *m
		deeper.depth++
		body.recursion = &object.Recursion{Body: &deeper, Depth: m.depth}
	}
	return e.execute(body)
}

// bind returns the scope in which the macro's body runs.
func (m *macro) bind(args arguments) (*scope, error) {
	s := &scope{parent: m.scope, names: make([]scopeEntry, 0, len(m.params)+1)}
	byName := func(name, ifMissing string) {
		v, ok := args.named.Delete(name)
		if !ok {
			v = value.NewUndefined(ifMissing, name)
		}
		s.names = append(s.names, scopeEntry{name, v, !ok})
	}
	for i, name := range m.params {
		if i < len(args.positional) {
			s.set(name, args.positional[i])
		} else {
			byName(name, "parameter '%s' was not provided")
		}
	}
	if m.traits&ir.MacroCaller != 0 {
		byName("caller", "No %s defined")
	}
	if m.traits&ir.MacroKwargs != 0 {
		s.set("kwargs", args.named.Copy())
	} else if args.named.Len() > 0 {
		return nil, fmt.Errorf("macro '%s' takes no keyword argument %s", m.fn.Name, value.Repr(args.named.Keys()[0]))
	}
	extra := args.positional[min(len(m.params), len(args.positional)):]
	if m.traits&ir.MacroVarargs != 0 {
		s.set("varargs", value.NewTuple(slices.Clone(extra)...))
	} else if len(extra) > 0 {
		return nil, fmt.Errorf("macro '%s' takes not more than %d argument(s)", m.fn.Name, len(m.params))
	}
	return s, nil
}
