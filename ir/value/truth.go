package value

import "strings"

// Truth is Python's bool(v).
func Truth(v Value) bool {
	switch v := v.(type) {
	case Bool:
		return bool(v)
	case Str:
		return v.Text != ""
	case Int:
		return v != 0
	case Float:
		return v != 0
	case Bytes:
		return v != ""
	case TimeDelta:
		return v != TimeDelta{}
	case NoneType, *Undefined:
		return false
	case interface{ Len() int }:
		return v.Len() > 0
	}
	return true
}

// ParseBool reads the spellings of a boolean that keywords, settings and module arguments accept.
func ParseBool(v Value) (result, ok bool) {
	switch v := v.(type) {
	case Bool:
		return bool(v), true
	case Int:
		return v == 1, v == 0 || v == 1
	case Float:
		return v == 1, v == 0 || v == 1
	case Str:
		switch strings.ToLower(strings.TrimSpace(v.Text)) {
		case "y", "yes", "on", "1", "true", "t":
			return true, true
		case "n", "no", "off", "0", "false", "f":
			return false, true
		}
	}
	return false, false
}
