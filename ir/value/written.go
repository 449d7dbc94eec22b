package value

import (
	"strings"

	"playc/ir/diag"
)

// Listed returns the items of a keyword that takes one value or a list of them.
func Listed(v Value) []Value {
	switch v := v.(type) {
	case nil, NoneType, OmitType:
		return nil
	case *List:
		return v.Items()
	}
	return []Value{v}
}

// ValidName reports whether a variable may have this name.
func ValidName(name string) bool {
	for i, c := range []byte(name) {
		letter := c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	switch name {
	case "", "true", "false", "none", "True", "False", "None", "not":
		return false
	}
	return true
}

// PosOf returns where the author wrote v, or fallback if that is not known.
func PosOf(v Value, fallback diag.Pos) diag.Pos {
	switch v := v.(type) {
	case Str:
		if v.Origin != nil {
			return v.Origin.Pos
		}
	case *Vaulted:
		return v.Pos
	case *Dict:
		if v.Len() > 0 {
			return PosOf(v.Entries()[0].Key, fallback)
		}
	case *List:
		if v.Len() > 0 {
			return PosOf(v.Items()[0], fallback)
		}
	}
	return fallback
}

// IsWholeTemplate reports whether v is a template and nothing else, and so may give any type.
func IsWholeTemplate(v Value) bool {
	s, ok := v.(Str)
	return ok && (strings.HasPrefix(s.Text, "{{") || strings.HasPrefix(s.Text, "{%")) &&
		(strings.HasSuffix(strings.TrimSuffix(s.Text, "\n"), "}}") || strings.HasSuffix(strings.TrimSuffix(s.Text, "\n"), "%}"))
}

// TextOrEmpty is v as text, or "" for None: a keyword or a field that is not set.
func TextOrEmpty(v Value) string {
	if v == None {
		return ""
	}
	return Text(v)
}
