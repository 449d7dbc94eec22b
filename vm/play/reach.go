package play

import (
	"slices"

	"playc/ir/value"
)

// Reach says whether something happens in a run. In a run itself it is Certain or Never.
type Reach uint8

// The greater of two is that of both together.
const (
	Certain Reach = iota
	Maybe
	Never
)

// When is Certain or Never.
func When(holds bool) Reach {
	if holds {
		return Certain
	}
	return Never
}

// Unknown is a value that only a run knows.
type Unknown interface {
	value.Value
	Unknown()
}

func isUnknown(v value.Value) bool {
	_, unknown := v.(Unknown)
	return unknown
}

// known reports whether no part of v is Unknown.
func known(v value.Value) bool {
	switch v := v.(type) {
	case *value.List:
		return !slices.ContainsFunc(v.Items(), func(item value.Value) bool { return !known(item) })
	case *value.Dict:
		return !slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return !known(e.Value) })
	}
	return !isUnknown(v)
}

// truth is whether v is true.
func truth(v value.Value) Reach {
	if isUnknown(v) {
		return Maybe
	}
	return When(value.Truth(v))
}

func holds(v value.Value) bool { return truth(v) == Certain }
