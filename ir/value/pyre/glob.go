package pyre

import "strings"

// Glob returns the expression for a shell pattern, as Python's fnmatch reads it: * also matches a slash.
func Glob(glob string) string {
	var b strings.Builder
	for glob != "" {
		plain := strings.IndexAny(glob+"*", "*?[")
		b.WriteString(Escape(glob[:plain]))
		if glob = glob[plain:]; glob == "" {
			break
		}
		rest := glob[1:]
		class, negated := strings.CutPrefix(rest, "!")
		switch end := strings.IndexByte(class[min(1, len(class)):], ']') + 1; {
		case glob[0] == '*':
			b.WriteString(".*")
			rest = strings.TrimLeft(rest, "*")
		case glob[0] == '?':
			b.WriteString(".")
		case end == 0:
			b.WriteString(`\[`)
		default:
			if b.WriteString("["); negated {
				b.WriteString("^")
			}
			b.WriteString(strings.ReplaceAll(Escape(class[:end]), `\-`, "-") + "]")
			rest = class[end+1:]
		}
		glob = rest
	}
	return b.String() + `\Z`
}
