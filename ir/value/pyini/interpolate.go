package pyini

import (
	"fmt"
	"slices"
	"strings"

	"playc/ir/value"
)

const (
	maxDepth      = 10 // as in Python
	maxReferences = 10_000
)

// Interpolate replaces each %% in text, and each %(name)s by the value of that one of the options.
func (d Dialect) Interpolate(text string, options []Option) (string, error) {
	in := interpolation{Dialect: d, options: options}
	err := in.write(text, 0)
	return in.out.String(), err
}

type interpolation struct {
	Dialect
	options    []Option
	out        strings.Builder
	references int
}

func (in *interpolation) write(text string, depth int) error {
	for {
		before, rest, found := strings.Cut(text, "%")
		if in.out.WriteString(before); !found {
			return nil
		} else if strings.HasPrefix(rest, "%") {
			in.out.WriteByte('%')
			text = rest[1:]
			continue
		}
		reference, after, closed := strings.Cut(rest, ")s")
		name, opened := strings.CutPrefix(reference, "(")
		if !opened || !closed {
			return fmt.Errorf("'%%' must be followed by '%%' or '(', found: '%%%s'", rest)
		}
		name = in.Spell(name)
		at := slices.IndexFunc(in.options, func(o Option) bool { return o.Name == name })
		if at < 0 || depth == maxDepth {
			return fmt.Errorf("%%(%s)s refers to a key that is missing, or to itself", name)
		} else if in.references++; in.references > maxReferences || in.out.Len() > value.MaxText {
			return value.ErrTooLarge
		} else if err := in.write(in.options[at].Value, depth+1); err != nil {
			return err
		}
		text = after
	}
}
