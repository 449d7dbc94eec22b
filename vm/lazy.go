package vm

import (
	"errors"
	"slices"

	"playc/ir/value"
)

var errCycle = errors.New("Recursive loop detected in template: its value depends on itself")

// memoKey is a template among one set of variables. Its value is kept until the evaluation ends.
type memoKey struct {
	evaluator *evaluator
	origin    *value.Origin
	// reader is the only template that may reuse the value, or 0 if any may. The
	// reference runs a variable's lookups once for each template that reads it.
	reader uint64
}

type memoEntry struct {
	text  string
	value value.Value // nil while it is being rendered
}

// force renders v if it is a template and decrypts it if it is vaulted. A container stays as it is.
func (e *evaluator) force(v value.Value) value.Value {
	switch lazy := v.(type) {
	case value.Str:
		if lazy.IsTemplate() && lazy.Origin.Render != nil {
			return (*lazy.Origin.Render)()
		} else if lazy.IsTemplate() {
			return e.forceTemplate(lazy)
		}
	case *value.Vaulted:
		return e.decrypt(lazy)
	}
	return v
}

func (e *evaluator) forceTemplate(source value.Str) value.Value {
	shared, private := memoKey{e, source.Origin, 0}, memoKey{e, source.Origin, e.template}
	if entry, ok := e.memo[shared]; ok && entry.text == source.Text {
		if entry.value == nil {
			e.impure++ // what is rendered meanwhile would come out otherwise once this is done
			return value.Defer(at(errCycle, source.Pos()))
		}
		return entry.value
	}
	if entry, ok := e.memo[private]; ok && entry.text == source.Text {
		e.impure++
		return entry.value
	}
	if e.memo == nil {
		e.memo = map[memoKey]memoEntry{}
	}
	e.memo[shared] = memoEntry{text: source.Text}
	impure := e.impure
	v, err := e.render(e.machine.Compiler.Compile(Source{Text: source}), nil)
	if err != nil {
		v = value.Defer(at(err, source.Pos()))
	}
	if e.impure == impure {
		e.memo[shared] = memoEntry{source.Text, v}
	} else {
		delete(e.memo, shared)
		e.memo[private] = memoEntry{source.Text, v}
	}
	return v
}

func (e *evaluator) decrypt(v *value.Vaulted) value.Value {
	if e.controller == nil {
		return value.Defer(at(errors.New("no vault secrets are available"), v.Pos))
	}
	text, err := e.controller.Decrypt([]byte(v.Ciphertext))
	if err != nil {
		return value.Defer(at(failure("Attempt to use undecryptable variable", &value.SealedError{Vault: v, Err: err}), v.Pos))
	}
	// It is never a template, as in the reference, whatever markers it has.
	return value.Str{Text: string(text), Origin: &value.Origin{Pos: v.Pos, Secret: true, Vault: v}}
}

// expand renders every template in v. What fails becomes undefined in its place.
func (e *evaluator) expand(v value.Value) value.Value { return e.expandWith(v, AllLevels, false) }

// expandEach is expand for a value that no template has read, in which each template stands alone.
func (e *evaluator) expandEach(v value.Value) value.Value { return e.expandWith(v, AllLevels, true) }

func (e *evaluator) expandWith(v value.Value, levels int, apart bool) value.Value {
	if !value.IsLazy(v) {
		return v
	}
	if apart {
		e.newTemplate()
	}
	v = e.force(v)
	if !value.IsLazy(v) || levels == 0 {
		return v
	}
	// A member's template may give the very container that holds it.
	if e.step() != nil || e.depth >= maxDepth {
		return value.Defer(e.stop(errRecursion))
	}
	// Variables may each name another twice. Once that may be so, each container is expanded once.
	owner, key, impure := value.OwnershipOf(v), expansionKey{e, v, max(levels, AllLevels)}, e.impure
	remembers := e.steps > manySteps && owner == value.Shared
	if remembers && e.expansions[key] != nil {
		return e.expansions[key]
	}
	e.depth++
	v = mapMembers(v, owner != value.Shared, func(member value.Value) value.Value {
		if owner != value.Shared {
			member = value.Own(e.force(member), owner)
		}
		return e.expandWith(member, levels-1, apart)
	})
	if e.depth--; value.Oversized(v) {
		return value.Defer(e.stop(value.ErrTooLarge))
	}
	if remembers && e.impure == impure {
		if e.expansions == nil {
			e.expansions = map[expansionKey]value.Value{}
		}
		e.expansions[key] = v
	}
	return v
}

const manySteps = 10_000

type expansionKey struct {
	evaluator *evaluator
	container value.Value
	levels    int
}

func (e *evaluator) Open(v value.Value, levels int, path ...value.Value) value.Value {
	if len(path) == 0 {
		return e.expandWith(v, levels, false)
	} else if v = e.force(v); !value.IsLazy(v) {
		return v
	}
	// What was rendered is kept, in a copy if the container is shared, or another reader would run its lookups again.
	key, shared := path[0], value.OwnershipOf(v) == value.Shared
	switch c := v.(type) {
	case *value.Dict:
		if found, ok := c.Lookup(key); ok && (value.IsLazy(found) || !shared) {
			if shared {
				c = c.Copy()
			}
			c.Put(key, e.Open(e.member(c, key, found), levels, path[1:]...))
			return c
		}
	case *value.List:
		if name, isName := key.(value.Str); isName {
			key = c.FieldIndex(name.Text)
		}
		if i, ok := value.AsInt(key); ok && -int64(c.Len()) <= i && i < int64(c.Len()) {
			if shared {
				c = c.Like(slices.Clone(c.Items()))
			}
			at := (int(i) + c.Len()) % c.Len()
			c.SetAt(at, e.Open(e.member(c, key, c.Items()[at]), levels, path[1:]...))
			return c
		}
	}
	return v
}

// onDemand is a dict for a format, which renders only the members that it names.
type onDemand struct {
	*value.Dict
	e *evaluator
}

func (d onDemand) Lookup(key value.Value) (value.Value, bool) {
	member, ok := d.Dict.Lookup(key)
	return d.e.expand(member), ok
}

// formatted prepares what is given to % or format.
func (e *evaluator) formatted(v value.Value) value.Value {
	if d, isDict := v.(*value.Dict); isDict && value.IsLazy(d) {
		return onDemand{d, e}
	}
	return e.expand(v)
}

// pairLevels is how deep a dict's constructor reads: a mapping's values, or the two halves of each pair.
func pairLevels(v value.Value) int {
	if _, isList := v.(*value.List); isList {
		return 2
	}
	return 1
}

// mapMembers replaces each member of a list or a dict, in place or in a shared copy.
func mapMembers(v value.Value, inPlace bool, replace func(value.Value) value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		items := v.Items()
		if !inPlace {
			items = make([]value.Value, len(items))
		}
		for i, item := range v.Items() {
			items[i] = replace(item)
		}
		if !inPlace {
			return v.Like(items)
		}
	case *value.Dict:
		d := v
		if !inPlace {
			d = value.NewDict(v.Len())
		}
		for _, entry := range v.Entries() {
			d.Put(entry.Key, replace(entry.Value))
		}
		return d
	}
	return v
}

// freeze returns v without any container that a template owns.
func freeze(v value.Value) value.Value {
	if !value.IsLazy(v) {
		return v
	}
	return mapMembers(v, false, freeze)
}

// member prepares what was found under key in container. What comes out of an owned
// container is owned too, and is put back so that changes to it last.
func (e *evaluator) member(container, key, found value.Value) value.Value {
	found = e.force(found)
	owner := value.OwnershipOf(container)
	if owner == value.Shared {
		return found
	}
	if _, isContainer := found.(*value.List); !isContainer {
		if _, isContainer = found.(*value.Dict); !isContainer {
			return found
		}
	}
	found = value.Own(found, owner)
	switch c := container.(type) {
	case *value.Dict:
		c.Put(key, found)
	case *value.List:
		i, _ := value.AsInt(key)
		c.SetAt((int(i)+c.Len())%c.Len(), found)
	}
	return found
}

// finish returns v as plain data or Omit.
func (e *evaluator) finish(v value.Value) (value.Value, error) {
	if value.IsPlain(v) {
		return v, nil
	}
	return value.Finish(e.expand(v))
}

// whole returns v with its templates rendered, or the error of its first undefined part.
func (e *evaluator) whole(v value.Value) (value.Value, error) {
	if value.IsPlain(v) {
		return v, nil
	}
	v = e.expand(v)
	if m, ok := v.(value.Mapping); ok {
		v = value.AsDict(m)
	}
	if u := value.FirstUndefined(v); u != nil {
		return nil, u.Err
	}
	return v, nil
}
