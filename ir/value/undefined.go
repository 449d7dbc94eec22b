package value

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// ErrUndefined is found by errors.Is in every error that comes of using a missing name, key or attribute.
var ErrUndefined = errors.New("undefined value")

// UndefinedError says what is missing.
type UndefinedError struct {
	Name   string // the variable, key or attribute; "" if Reason explains
	Within Value  // the value that lacks it; nil for a variable
	Key    Value  // the key, if it is not a string
	Reason string
	Before string // the Reason before ansible-core 2.19, if that was another
}

func (e *UndefinedError) Error() string {
	if e.Reason != "" {
		return e.Reason
	}
	name := Repr(String(e.Name))
	if e.Key != nil {
		name = Repr(e.Key)
	}
	if e.Within == nil {
		return name + " is undefined"
	}
	if e.Key != nil && !Truth(e.Key) { // the reference leaves the wording for index 0 to Jinja
		return fmt.Sprintf("%s object has no element %s", e.Within.TypeName(), name)
	}
	return fmt.Sprintf("object of type '%s' has no attribute %s", e.Within.TypeName(), name)
}

// Former has Jinja's own words.
func (e *UndefinedError) Former() string {
	if e.Within == nil || e.Reason != "" {
		return cmp.Or(e.Before, e.Error())
	}
	owner := e.Within.TypeName() + " object"
	if e.Within == None {
		owner = "None"
	}
	if e.Key != nil {
		return owner + " has no element " + Repr(e.Key)
	}
	return fmt.Sprintf("'%s' has no attribute %s", owner, Repr(String(e.Name)))
}

// Is matches ErrUndefined.
func (e *UndefinedError) Is(target error) bool { return target == ErrUndefined }

// NewUndefined returns a value that `default` replaces, and whose use fails with the message.
func NewUndefined(format string, args ...any) *Undefined {
	return &Undefined{Err: &UndefinedError{Reason: fmt.Sprintf(format, args...)}}
}

// Defer turns an error into a value that raises it when used. It is Broken unless err is an ErrUndefined.
func Defer(err error) *Undefined {
	return &Undefined{Err: err, Broken: !errors.Is(err, ErrUndefined)}
}

func missingMember(within, key Value) *Undefined {
	if s, ok := key.(Str); ok {
		if text, isText := within.(Str); isText && onlyPythonHas(text, s.Text) {
			return Defer(fmt.Errorf("playc does not support the attribute '%s' of a time of day or of safe text", s.Text))
		}
		return &Undefined{Err: &UndefinedError{Name: s.Text, Within: within}}
	}
	return &Undefined{Err: &UndefinedError{Key: key, Within: within}}
}

// onlyPythonHas reports whether text stands for an object that has the attribute, which `default` must then not replace.
func onlyPythonHas(text Str, name string) bool {
	switch name {
	case "unescape", "striptags", "escape":
		return text.Markup
	case "hour", "minute", "second", "microsecond", "tzinfo", "isoformat", "strftime":
		_, err := time.Parse(time.TimeOnly, text.Text)
		return err == nil && text.Origin == nil
	}
	return false
}

// FirstUndefined returns v, or its first member at any depth, that is undefined; otherwise nil.
// It does not look into computed mappings.
func FirstUndefined(v Value) *Undefined {
	if flagsOf(v)&holdsUnfinished == 0 {
		return nil
	}
	switch v := v.(type) {
	case *Undefined:
		return v
	case *List:
		for _, item := range v.items {
			if u := FirstUndefined(item); u != nil {
				return u
			}
		}
	case *Dict:
		for _, e := range v.entries {
			if u := FirstUndefined(e.Value); u != nil {
				return u
			}
		}
	}
	return nil
}

// Blank is what an inline `if` without `else` gives when its condition is false.
// It prints as nothing, is empty and false, and cannot be stored.
type Blank struct{}

// TypeName is Jinja's name for it.
func (Blank) TypeName() string { return "Undefined" }

// Len is 0.
func (Blank) Len() int { return 0 }

func (Blank) String() string { return "Undefined" }

// ErrBlank is what arithmetic on a Blank, or a member of one, raises.
var ErrBlank = errors.New("the inline if-expression evaluated to false and no else section was defined")

// usable returns the error that an operator raises on meeting one of the operands.
func usable(operands ...Value) error {
	for _, v := range operands {
		switch v := v.(type) {
		case *Undefined:
			return v.Err
		case Blank:
			return ErrBlank
		}
	}
	return nil
}
