// Package method is the methods of Python's built-in types, as far as value.HasMethod lists them.
//
// The caller has rendered whatever a method looks at, and owns a receiver that the method changes.
package method

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"playc/ir/value"
)

// Call runs a method that the receiver has.
func Call(receiver value.Value, name string, args []value.Value, named *value.Dict) (value.Value, error) {
	c := call{name: name, args: args, named: named}
	var v value.Value
	switch r := receiver.(type) {
	case value.Str:
		if c.markup = r.Markup; c.markup {
			v = c.onMarkup(r)
		} else {
			v = c.onString(r.Text)
		}
	case value.Bytes:
		v = c.onBytes(string(r))
	case *value.List:
		v = c.onList(r)
	case value.Range:
		items, err := value.Items(r)
		c.check(err)
		v = c.onList(value.NewList(items...))
	case value.Mapping:
		v = c.onMapping(r)
	case value.Date:
		v = c.onDate(value.DateTime{Time: r.Time}, false)
	case value.DateTime:
		v = c.onDateTime(r)
	case value.TimeDelta:
		c.signature("")
		v = value.Float(r.Seconds())
	default:
		v = c.onNumber(r)
	}
	if c.err != nil {
		return nil, c.err
	}
	return v, nil
}

// call reads a method's arguments. It keeps the first error, and gives harmless values after it.
type call struct {
	name   string
	args   []value.Value // after signature: by parameter, with nil for one that was left out
	named  *value.Dict
	err    error
	markup bool // the receiver is safe in HTML
}

func (c *call) check(err error) bool {
	if c.err == nil {
		c.err = err
	}
	return c.err == nil
}

// fail returns None, for the method to return.
func (c *call) fail(format string, args ...any) value.Value {
	c.check(fmt.Errorf(format, args...))
	return value.None
}

// signature binds the arguments, and reports whether they fit. Each word of params is a
// parameter: one that ends in "?" is optional, and one that ends in "=" may also be named.
func (c *call) signature(params string) bool {
	count, required := 0, 0
	for param := range strings.FieldsSeq(params) {
		if name, ok := strings.CutSuffix(param, "="); ok && c.named.Has(name) {
			if count < len(c.args) && c.args[count] != nil {
				c.fail("%s() got multiple values for argument '%s'", c.name, name)
			}
			c.args = append(slices.Clip(c.args), make([]value.Value, max(count+1-len(c.args), 0))...)
			c.args[count], _ = c.named.Delete(name)
		} else if !ok && !strings.HasSuffix(param, "?") {
			required++
		}
		count++
	}
	switch {
	case c.named.Len() > 0:
		c.fail("%s() got an unexpected keyword argument %s", c.name, value.Repr(c.named.Keys()[0]))
	case len(c.args) < required || slices.Contains(c.args[:required], nil):
		c.fail("%s() takes at least %d argument(s), and got %d", c.name, required, len(c.args))
	case len(c.args) > count:
		c.fail("%s() takes at most %d argument(s), and got %d", c.name, count, len(c.args))
	}
	return c.err == nil
}

func (c *call) has(i int) bool { return i < len(c.args) && c.args[i] != nil }

// arg returns None for an argument that was left out.
func (c *call) arg(i int) value.Value {
	if !c.has(i) {
		return value.None
	}
	return c.args[i]
}

func (c *call) text(i int, byDefault string) string {
	s, ok := c.arg(i).(value.Str)
	if !c.has(i) {
		return byDefault
	} else if !ok {
		c.fail("%s() argument %d must be str, not %s", c.name, i+1, c.arg(i).TypeName())
	}
	return s.Text
}

func (c *call) int(i, byDefault int) int {
	n, ok := value.AsInt(c.arg(i))
	if !c.has(i) {
		return byDefault
	} else if !ok {
		c.fail("'%s' object cannot be interpreted as an integer", c.arg(i).TypeName())
	}
	return int(min(max(n, math.MinInt32), math.MaxInt32))
}

// bounds reads a start and an end from the arguments i and i+1, as a slice would. The start may lie past the length.
func (c *call) bounds(i, length int) (start, end int) {
	bound := func(i, byDefault int) int {
		if c.arg(i) == value.None {
			return byDefault
		}
		n := c.int(i, 0)
		if n < 0 {
			return max(n+length, 0)
		}
		return n
	}
	return bound(i, 0), min(bound(i+1, length), length)
}
