package dpkg

import (
	"cmp"
	"strings"
)

// Compare orders two versions as Debian's policy does.
func Compare(a, b string) int {
	x, y := splitVersion(a), splitVersion(b)
	return cmp.Or(comparePart(x[0], y[0]), comparePart(x[1], y[1]), comparePart(x[2], y[2]))
}

// splitVersion gives the epoch, the upstream version and the revision.
func splitVersion(version string) [3]string {
	var parts [3]string
	if epoch, rest, ok := strings.Cut(version, ":"); ok {
		parts[0], version = epoch, rest
	}
	if dash := strings.LastIndexByte(version, '-'); dash >= 0 {
		version, parts[2] = version[:dash], version[dash+1:]
	}
	parts[1] = version
	return parts
}

// comparePart takes turns at a run of other characters and a number.
func comparePart(a, b string) int {
	for a != "" || b != "" {
		for weight(a) != 0 || weight(b) != 0 {
			if order := cmp.Compare(weight(a), weight(b)); order != 0 {
				return order
			}
			a, b = a[1:], b[1:]
		}
		restA, restB := strings.TrimLeft(a, "0123456789"), strings.TrimLeft(b, "0123456789")
		x, y := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
		if order := cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y)); order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return 0
}

// weight ranks text's first character: a tilde, then the end or a digit, then letters, then the rest.
func weight(text string) int {
	if text == "" {
		return 0
	}
	switch c := text[0]; {
	case c == '~':
		return -1
	case '0' <= c && c <= '9':
		return 0
	case 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z':
		return int(c)
	default:
		return int(c) + 256
	}
}

// Relation is one item of a field such as Depends: "libc6 (>= 2.34)".
type Relation struct{ Name, Operator, Version string }

// ParseRelations reads such a field. Each member lists alternatives, of which it has at least one.
func ParseRelations(field string) [][]Relation {
	var all [][]Relation
	for group := range strings.SplitSeq(field, ",") {
		var alternatives []Relation
		for item := range strings.SplitSeq(group, "|") {
			name, bound, _ := strings.Cut(item, "(")
			bound = strings.Trim(bound, " )\n")
			version := strings.TrimLeft(bound, "<=>")
			if name = strings.TrimSpace(name); name != "" {
				alternatives = append(alternatives, Relation{name, bound[:len(bound)-len(version)], strings.TrimSpace(version)})
			}
		}
		if alternatives != nil {
			all = append(all, alternatives)
		}
	}
	return all
}

// Admits reports whether a version meets the relation's bound.
func (r Relation) Admits(version string) bool {
	switch order := Compare(version, r.Version); r.Operator {
	case "<<":
		return order < 0
	case "<=", "<":
		return order <= 0
	case "=":
		return order == 0
	case ">=", ">":
		return order >= 0
	case ">>":
		return order > 0
	}
	return true
}

// String is the relation as a control file has it.
func (r Relation) String() string {
	if r.Operator == "" {
		return r.Name
	}
	return r.Name + " (" + r.Operator + " " + r.Version + ")"
}
