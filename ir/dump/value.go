package dump

import (
	"strconv"
	"strings"

	"playc/ir/secret"
	"playc/ir/value"
)

// Mask stands where a secret would.
const Mask = "<masked>"

// Value spells v on one line, as a Jinja literal, with its secrets masked.
func Value(v value.Value) string { return spell(v, true) }

// Unmasked is Value with nothing hidden.
func Unmasked(v value.Value) string { return spell(v, false) }

func spell(v value.Value, masked bool) string {
	switch v := v.(type) {
	case value.Str:
		if masked && secret.Vaulted(v) {
			return Mask
		}
		return strconv.Quote(v.Text)
	case *value.Vaulted:
		return Mask
	case value.NoneType, value.Bool:
		return strings.ToLower(value.Repr(v))
	case value.OmitType:
		return "omit"
	case *value.Undefined:
		return "undefined"
	case *value.List:
		items := make([]string, v.Len())
		for i, item := range v.Items() {
			items[i] = spell(item, masked)
		}
		if v.IsTuple() {
			return "(" + strings.Join(items, ", ") + ")"
		}
		return "[" + strings.Join(items, ", ") + "]"
	case *value.Dict:
		entries := make([]string, v.Len())
		for i, e := range v.Entries() {
			member := Mask
			if !masked || !secretKey(e.Key) {
				member = spell(e.Value, masked)
			}
			entries[i] = spell(e.Key, masked) + ": " + member
		}
		return "{" + strings.Join(entries, ", ") + "}"
	}
	return value.Repr(v)
}

// secretKey also takes a key out of a vault as a sign, since the number or boolean under it carries none.
func secretKey(key value.Value) bool { return secret.Vaulted(key) || secret.Name(value.Text(key)) }

// word spells a name without quotes where that cannot be misread.
func word(v value.Value) string {
	text, ok := v.(value.Str)
	if !ok || text.Text == "" || secret.Vaulted(v) || isRegisterName(text.Text) {
		return Value(v)
	}
	for _, r := range text.Text {
		if r != '_' && r != '.' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') {
			return Value(v)
		}
	}
	return text.Text
}

func isRegisterName(text string) bool {
	return len(text) > 1 && text[0] == 'r' && strings.Trim(text[1:], "0123456789") == ""
}
