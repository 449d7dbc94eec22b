package engine

import (
	"fmt"
	"net/netip"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/argspec"
	"playc/modules/module"
)

// At returns what lies under some keys of a document, or None.
func At(v value.Value, keys ...string) value.Value {
	for _, key := range keys {
		dict, _ := v.(*value.Dict)
		v = dict.At(key)
	}
	return module.Value(v)
}

// Dict is At for a dict. Anything else gives nil, which reads as empty.
func Dict(v value.Value, keys ...string) *value.Dict {
	dict, _ := At(v, keys...).(*value.Dict)
	return dict
}

// Items is At for a list.
func Items(v value.Value, keys ...string) []value.Value {
	list, _ := At(v, keys...).(*value.List)
	return list.Items()
}

// Text is At for text. None gives "".
func Text(v value.Value, keys ...string) string {
	if v = At(v, keys...); v == value.None {
		return ""
	}
	return value.Text(v)
}

// Texts is At for a list of texts.
func Texts(v value.Value, keys ...string) []string {
	var texts []string
	for _, item := range Items(v, keys...) {
		texts = append(texts, value.Text(item))
	}
	return texts
}

// Or returns v, or fallback in place of None.
func Or(v value.Value, fallback any) value.Value {
	if v == value.None {
		return module.Value(fallback)
	}
	return v
}

// Given returns an argument, or None.
func Given[T any](o argspec.Opt[T]) value.Value {
	return module.Value(o.Any())
}

// Listed returns a list argument, or None.
func Listed(texts []string) value.Value {
	if texts == nil {
		return value.None
	}
	return value.Strings(texts)
}

// NonEmpty returns v, or None in place of anything false.
func NonEmpty(v any) value.Value {
	if v := module.Value(v); value.Truth(v) {
		return v
	}
	return value.None
}

// WithoutNone returns the members that have a value.
func WithoutNone(d *value.Dict) *value.Dict {
	kept := value.NewDict(d.Len())
	for name, v := range d.All() {
		if v != value.None {
			kept.Set(name, v)
		}
	}
	return kept
}

// JSON encodes what came of arguments or of JSON, which cannot fail.
func JSON(v any) string {
	text, _ := pyjson.Encode(module.Value(v), pyjson.Options{})
	return text
}

func word(v value.Value) value.Value {
	if truth, ok := v.(value.Bool); ok {
		return value.String(fmt.Sprint(bool(truth)))
	}
	return value.String(value.Text(v))
}

// Worded returns the members as the texts that the engine takes, such as true for True. nil stays nil.
func Worded(d *value.Dict) *value.Dict { return mapped(d, word) }

// Stringed returns the members as Python prints them. nil stays nil.
func Stringed(d *value.Dict) *value.Dict {
	return mapped(d, func(v value.Value) value.Value { return value.String(value.Text(v)) })
}

func mapped(d *value.Dict, change func(value.Value) value.Value) *value.Dict {
	if d == nil {
		return nil
	}
	changed := value.NewDict(d.Len())
	for name, v := range d.All() {
		changed.Set(name, change(v))
	}
	return changed
}

// Filters is the form that a query gives a dict of filters.
func Filters(d *value.Dict) string {
	return JSON(Or(module.Value(mapped(d, func(v value.Value) value.Value {
		list, isList := v.(*value.List)
		if !isList {
			list = value.NewList(v)
		}
		words := value.NewList()
		for _, item := range list.Items() {
			words.Append(word(item))
		}
		return words
	})), module.Fields()))
}

// Labels returns labels as texts, and fails the module over one that YAML has made ambiguous.
func (e *Engine) Labels(labels *value.Dict) *value.Dict {
	for name, v := range labels.All() {
		switch v.(type) {
		case value.Bool, value.Float:
			e.Failf("The value %s for %s of labels is not a string or something than can be safely converted to a string!",
				value.Repr(v), value.Repr(value.String(name)))
		}
	}
	return Stringed(labels)
}

// Environment checks that every variable is text.
func (e *Engine) Environment(env *value.Dict) *value.Dict {
	for name, v := range env.All() {
		if _, isText := v.(value.Str); !isText {
			e.Failf("Non-string value found for env option. Ambiguous env options must be wrapped in quotes to avoid them being "+
				"interpreted when directly specified in YAML, or explicitly converted to strings when the option is templated. Key: %s", name)
		}
	}
	return env
}

// Joined lists the members, each as its name, the separator and its value. nil gives None.
func Joined(d *value.Dict, separator string) value.Value {
	if d == nil {
		return value.None
	}
	list := value.NewList()
	for name, v := range d.All() {
		list.Append(value.String(name + separator + value.Text(v)))
	}
	return list
}

// Size reads an argument such as 256M, or gives None.
func (e *Engine) Size(name string, text argspec.Opt[string]) value.Value {
	if !text.Given {
		return value.None
	}
	size, err := argspec.ParseSize(text.V, false)
	e.Checked(err, "Failed to convert %s to bytes: ", name)
	return value.Int(size)
}

// SwapSize is Size, where there may also be no limit.
func (e *Engine) SwapSize(name string, text argspec.Opt[string]) value.Value {
	if text.V == "unlimited" || text.V == "-1" {
		return value.Int(-1)
	}
	return e.Size(name, text)
}

// SameAddress reports whether two texts spell one address or subnet.
func SameAddress(a, b string) bool { return canonical(a) == canonical(b) }

func canonical(text string) string {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.String()
	} else if subnet, err := netip.ParsePrefix(text); err == nil && subnet == subnet.Masked() {
		return subnet.String()
	}
	return text
}

// Difference is one thing that is not as the task wants it.
type Difference struct {
	Name       string
	Want, Have value.Value
}

// Differences are what --diff shows.
type Differences []Difference

// Add notes a difference, whose sides are whatever module.Value accepts.
func (d *Differences) Add(name string, want, have any) {
	*d = append(*d, Difference{name, module.Value(want), module.Value(have)})
}

// Compare notes a difference if there is one. None wants nothing.
func (d *Differences) Compare(name string, want, have value.Value) {
	if want != value.None && !value.Equal(want, have) {
		d.Add(name, want, have)
	}
}

// CompareMembers notes each member of want that have lacks.
func (d *Differences) CompareMembers(name string, want, have *value.Dict) {
	for key, v := range want.All() {
		if found, ok := have.Get(key); !ok || !value.Equal(v, found) {
			d.Add(name+"."+key, v, have.At(key))
		}
	}
}

// Into sets before and after in a result's diff.
func (d Differences) Into(diff *value.Dict) *value.Dict {
	before, after := module.Fields(), module.Fields()
	for _, one := range d {
		before.Set(one.Name, one.Have)
		after.Set(one.Name, one.Want)
	}
	return module.Add(diff, "before", before, "after", after)
}
