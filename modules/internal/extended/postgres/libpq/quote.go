package libpq

import (
	"fmt"
	"math"
	"strings"

	"playc/ir/value"
	"playc/modules/internal/extended/database"
)

// Name quotes an identifier.
func Name(name string) string { return database.Quote(name, `"`) }

// Text quotes a string. Connect admits only sessions in which a backslash is plain text.
func Text(text string) string { return database.Quote(text, "'") }

// List joins quoted items with commas.
func List(items []string, quote func(string) string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return strings.Join(quoted, ",")
}

// Literal spells a task's argument.
func Literal(v value.Value) (string, error) {
	text := value.Text(v)
	switch v := v.(type) {
	case value.NoneType:
		return "NULL", nil
	case value.Bool:
		return strings.ToLower(text), nil
	case *value.Dict:
		return "", fmt.Errorf("can't adapt type '%s'", v.TypeName())
	case value.Float:
		if f := float64(v); math.IsNaN(f) || math.IsInf(f, 0) {
			return Text(text) + "::float", nil
		}
	case value.Int, value.BigInt:
	default:
		return Text(text), nil
	}
	if text[0] == '-' { // which after another minus would start a comment
		text = " " + text
	}
	return text, nil
}

// IsPhrase reports whether text that a task writes as SQL, such as a function's signature, stays in its
// place: it closes its quotes and brackets, and has no semicolon, dollar, comment or escape.
func IsPhrase(text string) bool {
	depth := 0
	for text != "" && depth >= 0 {
		switch c := text[0]; {
		case c == '"' || c == '\'':
			quoted, rest, closed := database.CutQuoted(text)
			if !closed || c == '\'' && strings.Contains(quoted, `\`) {
				return false
			}
			text = rest
			continue
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ';' || c == '$' || strings.HasPrefix(text, "--") || strings.HasPrefix(text, "/*"):
			return false
		}
		text = text[1:]
	}
	return depth == 0
}
