package vm

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"playc/ir"
	"playc/ir/value"
)

// omitText is `omit` under ir.OmitAsText. It is random, so that no host can have an argument dropped.
var omitText = sync.OnceValue(func() string {
	return fmt.Sprintf("__omit_place_holder__%016x%016x%08x", rand.Uint64(), rand.Uint64(), rand.Uint32())
})

// OmitIn is the value of `omit` in a dialect.
func OmitIn(d ir.Dialect) value.Value {
	if d.Has(ir.OmitAsText) {
		return value.String(omitText())
	}
	return value.Omit
}

// IsOmitText reports whether v is the string that stands for omit.
func IsOmitText(v value.Value) bool {
	s, ok := v.(value.Str)
	return ok && s.Text == omitText()
}

// Omitted puts Omit in the place of its string: in v itself, unless that is a list's item, and in every dict within v.
func Omitted(d ir.Dialect, v value.Value, isItem bool) value.Value {
	switch {
	case !d.Has(ir.OmitAsText), !holdsOmitText(v):
		return v
	case IsOmitText(v) && !isItem:
		return value.Omit
	}
	_, isList := v.(*value.List)
	return mapMembers(v, false, func(member value.Value) value.Value { return Omitted(d, member, isList) })
}

func holdsOmitText(v value.Value) bool {
	switch v := v.(type) {
	case *value.List:
		return slices.ContainsFunc(v.Items(), holdsOmitText)
	case *value.Dict:
		return slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return holdsOmitText(e.Value) })
	}
	return IsOmitText(v)
}
