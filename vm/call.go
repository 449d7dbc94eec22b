package vm

import (
	"errors"
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/vm/internal/method"
	"playc/vm/internal/object"
)

// arguments are those of one call. The callee may change them.
type arguments struct {
	positional []value.Value
	named      *value.Dict // nil if there are none
}

// firstUndefined returns the first argument that is itself undefined, or nil.
func (args arguments) firstUndefined() *value.Undefined {
	for _, v := range args.positional {
		if u, ok := v.(*value.Undefined); ok {
			return u
		}
	}
	for _, entry := range args.named.Entries() {
		if u, ok := entry.Value.(*value.Undefined); ok {
			return u
		}
	}
	return nil
}

// replace puts what f gives in the place of each argument that is not plain data. It stops at an error.
func (args arguments) replace(f func(value.Value) (value.Value, error)) (err error) {
	for i, v := range args.positional {
		if !value.IsPlain(v) {
			if args.positional[i], err = f(v); err != nil {
				return err
			}
		}
	}
	for _, entry := range args.named.Entries() {
		if !value.IsPlain(entry.Value) {
			v, err := f(entry.Value)
			if err != nil {
				return err
			}
			args.named.Put(entry.Key, v)
		}
	}
	return nil
}

// passed copies a literal container, as the reference does with each argument and result.
// That only shows in a template that changes values in place.
func (a *activation) passed(v value.Value) value.Value {
	if a.lineage == nil || !a.lineage.mutates {
		return v
	}
	return value.Own(v, value.Adopted)
}

func (a *activation) arguments(in *ir.Instr) (args arguments, err error) {
	args.positional = a.gather(in.B)
	for pairs := a.fn.Lists[in.C]; len(pairs) > 0; pairs = pairs[2:] {
		switch name, v := a.fn.Text(pairs[0]), a.get(pairs[1]); name {
		case "*":
			items, err := value.Items(v)
			if err != nil {
				return args, err
			}
			for _, item := range items {
				args.positional = append(args.positional, a.force(item))
			}
		case "**":
			err = a.spread(&args, v)
		default:
			err = args.name(a.get(pairs[0]), a.passed(v))
		}
		if err != nil {
			return args, err
		}
	}
	for i, v := range args.positional {
		if i > 0 || in.Op != ir.OpMethod {
			args.positional[i] = a.passed(v)
		}
	}
	return args, nil
}

func (args *arguments) name(name, v value.Value) error {
	if args.named == nil {
		args.named = value.NewDict(2)
	}
	if s, ok := name.(value.Str); !ok {
		return errors.New("keywords must be strings")
	} else if args.named.Has(s.Text) {
		return fmt.Errorf("got multiple values for keyword argument '%s'", s.Text)
	}
	args.named.Put(name, v)
	return nil
}

func (e *evaluator) spread(args *arguments, v value.Value) error {
	m, ok := v.(value.Mapping)
	if _, err := truth(v); err != nil {
		return err
	} else if !ok {
		return fmt.Errorf("argument after ** must be a mapping, not %s", v.TypeName())
	}
	for _, entry := range value.AsDict(m).Entries() {
		if err := args.name(entry.Key, e.force(entry.Value)); err != nil {
			return err
		}
	}
	return nil
}

// call carries out any of the instructions that call something. A failure of the callee is its result.
func (a *activation) call(in *ir.Instr) (value.Value, error) {
	args, err := a.arguments(in)
	if err != nil {
		return nil, err
	}
	var v value.Value
	switch in.Op {
	case ir.OpFilter, ir.OpTest:
		kind := Filter
		if in.Op == ir.OpTest {
			kind = Test
		}
		b, missing := a.builtin(kind, a.fn.Text(in.A))
		if missing != nil {
			return nil, missing
		}
		if kind == Filter {
			v, err = a.filter(b, args)
		} else {
			v, err = a.callBuiltin(kind, b, b.Name, args, false)
		}
	case ir.OpLookup:
		v, err = a.runLookup(a.fn.Text(in.A), args)
	case ir.OpFunction:
		v, err = a.invoke(a.load(a.fn.Text(in.A)), args)
	case ir.OpMethod:
		receiver, name := args.positional[0], a.fn.Text(in.A)
		if class, ok := receiver.(function); ok && class.Name == "dict" && name == "fromkeys" {
			receiver = value.NewDict(0)
		}
		if args.positional = args.positional[1:]; value.HasMethod(receiver, name) {
			v, err = a.callMethod(receiver, name, args)
		} else {
			v, err = a.invoke(a.attr(receiver, a.get(in.A)), args)
		}
	default:
		v, err = a.invoke(a.get(in.A), args)
	}
	switch u, undefined := v.(*value.Undefined); {
	case a.halt != nil:
		return nil, a.halt
	case err != nil:
		return value.Defer(at(err, a.pos())), nil
	case undefined:
		return a.placed(u), nil
	}
	return a.passed(a.force(v)), nil
}

func (a *activation) invoke(callee value.Value, args arguments) (value.Value, error) {
	switch c := callee.(type) {
	case *macro:
		v, err := a.callMacro(c, args)
		if err != nil && c.traits&ir.MacroLoop == 0 {
			err = through(err, a.pos(), "the macro", c.fn.Name)
		}
		return v, err
	case function:
		return a.callBuiltin(Global, c.Builtin, c.Name, args, false)
	case *value.Undefined:
		return c, nil
	case *object.Loop:
		if c.Recursion == nil {
			return nil, errors.New("the loop must be marked as 'recursive' to be called")
		}
		return a.invoke(c.Recursion.Body, args)
	}
	if u := args.firstUndefined(); u != nil {
		return u, nil
	}
	switch c := callee.(type) {
	case *value.Method:
		return a.callMethod(c.Receiver, c.Name, args)
	case blockReference:
		return a.callBlock(c)
	case *object.Function:
		if args.named != nil {
			return nil, fmt.Errorf("%s() takes no keyword arguments", c.Name)
		}
		if err := args.replace(a.whole); err != nil {
			return nil, err
		}
		return c.Call(args.positional)
	}
	return nil, fmt.Errorf("'%s' object is not callable", callee.TypeName())
}

func (e *evaluator) callMethod(receiver value.Value, name string, args arguments) (v value.Value, err error) {
	if u := args.firstUndefined(); u != nil {
		return u, nil
	}
	mutates := value.Mutates(name)
	if mutates {
		if value.OwnershipOf(receiver) == value.Shared {
			receiver = value.Own(receiver, value.Adopted) // no name holds it, so the change is lost
		}
		if holdsItself(receiver, name, args) {
			return nil, e.stop(errors.New("a list or a dict cannot be put inside itself")) // Python can, so it must not pass unseen
		}
	}
	switch _, isList := receiver.(*value.List); name {
	case "keys", "copy", "clear", "reverse", "append", "insert", "extend", "get", "setdefault", "pop", "popitem":
		// They move members without looking at them.
	case "items", "values":
		receiver, err = e.withMembers(receiver)
	case "update":
		for i, v := range args.positional {
			args.positional[i] = e.Open(v, pairLevels(v))
		}
	case "maketrans":
		if err = args.replace(e.whole); len(args.positional) == 1 && !e.Dialect().Has(ir.PlainContainers) {
			err = errors.New("maketrans takes no dictionary since ansible-core 2.19: give it two strings, or give translate a dictionary of code points")
		}
	case "format", "format_map":
		err = args.replace(func(v value.Value) (value.Value, error) { return e.formatted(v), nil })
	default:
		if err = args.replace(e.whole); err == nil && isList {
			receiver, err = e.whole(receiver)
		}
	}
	if err == nil {
		v, err = method.Call(receiver, name, args.positional, args.named)
	}
	if d, ok := receiver.(*value.Dict); ok && err == nil && (name == "get" || name == "setdefault") && len(args.positional) > 0 {
		if found, ok := d.Lookup(args.positional[0]); ok {
			v = e.member(d, args.positional[0], found)
		}
	}
	return v, err
}

// withMembers returns a mapping whose own members are rendered. As in the reference, a variable's
// member that is undefined fails at once, and a literal's only when it is used.
func (e *evaluator) withMembers(v value.Value) (_ value.Value, err error) {
	d := value.AsDict(v.(value.Mapping))
	if owner := value.OwnershipOf(d); value.IsLazy(d) {
		d = mapMembers(d, owner != value.Shared, func(member value.Value) value.Value {
			_, written := member.(*value.Undefined)
			member = e.force(member)
			if u, undefined := member.(*value.Undefined); undefined && !written && err == nil {
				err = u.Err
			}
			return value.Own(member, owner)
		}).(*value.Dict)
	}
	return d, err
}

// holdsItself reports whether the method would store its receiver within that receiver.
func holdsItself(receiver value.Value, name string, args arguments) bool {
	var within func(v value.Value) bool
	is := func(v value.Value) bool { return v == receiver || within(v) }
	within = func(v value.Value) bool {
		if !value.IsLazy(v) { // whatever holds an owned container counts as lazy
			return false
		}
		if d, ok := v.(*value.Dict); ok {
			return slices.ContainsFunc(d.Entries(), func(e value.Entry) bool { return is(e.Value) })
		}
		l, _ := v.(*value.List)
		return slices.ContainsFunc(l.Items(), is)
	}
	if args.named != nil && within(args.named) {
		return true
	}
	if name == "extend" || name == "update" {
		return slices.ContainsFunc(args.positional, within)
	}
	return name != "remove" && name != "pop" && slices.ContainsFunc(args.positional, is)
}
