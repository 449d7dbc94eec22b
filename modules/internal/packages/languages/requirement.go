package languages

import (
	"slices"
	"strings"
)

const operators = "<>=!~"

// rejoin splits items at commas, except those within a requirement such as "django>1.11,<2" or "a[b,c]".
func rejoin(items []string) []string {
	var names []string
	for part := range strings.SplitSeq(strings.Join(items, ","), ",") {
		part = strings.TrimSpace(part)
		switch last := len(names) - 1; {
		case part == "":
		case last >= 0 && (strings.ContainsAny(part[:1], operators) || strings.Count(names[last], "[") > strings.Count(names[last], "]")):
			names[last] += "," + part
		default:
			names = append(names, part)
		}
	}
	return names
}

// requirement is a package's name with bounds such as ">=1.2". A path or URL has no name.
type requirement struct {
	name   string
	bounds []string
}

func parseRequirement(text string) requirement {
	text, _, _ = strings.Cut(strings.ReplaceAll(text, " ", ""), ";")
	if strings.ContainsAny(text, "/:@") {
		return requirement{}
	}
	var r requirement
	if at := strings.IndexAny(text, operators); at >= 0 {
		text, r.bounds = text[:at], strings.Split(strings.TrimSuffix(text[at:], ")"), ",")
	}
	text, _, _ = strings.Cut(strings.TrimSuffix(text, "("), "[")
	r.name = strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune("-_.", r) }), "-")
	return r
}

// isInstalled reports whether a listing of NAME==VERSION lines meets a requirement.
func isInstalled(text, listing string) bool {
	wanted := parseRequirement(text)
	for line := range strings.Lines(listing) {
		name, version, ok := strings.Cut(strings.TrimSpace(line), "==")
		if ok && wanted.name != "" && parseRequirement(name).name == wanted.name {
			return !slices.ContainsFunc(wanted.bounds, func(bound string) bool { return !admits(bound, version) })
		}
	}
	return false
}
