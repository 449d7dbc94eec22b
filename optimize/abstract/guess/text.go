package guess

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
)

// Hole stands in a text for what is not known.
const Hole = "\x00"

// Texts are for naming files and handlers, and for policies, so these are generous.
const (
	maxTexts = 16
	maxText  = 2048
)

// Texts lists what v may spell. It is nil if nothing is known.
func Texts(v value.Value) []string {
	switch v := v.(type) {
	case *Unknown:
		return v.Texts
	case value.Str, value.Int, value.Float, value.Bool:
		return []string{value.Text(v)}
	}
	return nil
}

func orHole(texts []string) []string {
	if texts == nil {
		return []string{Hole}
	}
	return texts
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	if all = slices.Compact(all); len(all) > maxTexts {
		return nil
	}
	return all
}

// Concat joins pieces of which some are not known.
func Concat(t ir.Type, pieces ...value.Value) *Unknown {
	result := Derive(t, pieces...)
	result.Texts = []string{""}
	for _, piece := range pieces {
		if piece == value.None {
			continue
		}
		endings := orHole(Texts(piece))
		if len(endings)*len(result.Texts) > maxTexts {
			endings = []string{Hole}
		}
		var longer []string
		for _, start := range result.Texts {
			for _, end := range endings {
				if len(start)+len(end) > maxText {
					end = Hole
				}
				if strings.HasSuffix(start, Hole) {
					end = strings.TrimPrefix(end, Hole)
				}
				longer = append(longer, start+end)
			}
		}
		result.Texts = longer
	}
	return result
}

// Matches reports whether text is one that pattern, with its holes, may stand for.
func Matches(pattern, text string) bool {
	parts := strings.Split(pattern, Hole)
	rest, ok := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 || !ok {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}

// Spell writes a pattern for a person to read.
func Spell(pattern string) string { return strings.ReplaceAll(pattern, Hole, "{{ ... }}") }

// MayEqual reports whether either of two patterns may stand for the other.
func MayEqual(a, b string) bool { return Matches(a, b) || Matches(b, a) }
