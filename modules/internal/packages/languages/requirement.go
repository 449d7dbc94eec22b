package languages

import (
	"cmp"
	"slices"
	"strconv"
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

// admits applies one bound of PEP 440.
func admits(bound, version string) bool {
	limit := strings.TrimLeft(bound, operators)
	operator := bound[:len(bound)-len(limit)]
	have, want := parseVersion(version), parseVersion(limit)
	order := have.compare(want)
	if strings.HasSuffix(limit, ".*") {
		return have.startsWith(want.release) == (operator == "==")
	}
	switch operator {
	case "~=":
		return order >= 0 && have.startsWith(want.release[:max(0, len(want.release)-1)])
	case "!=":
		return order != 0
	}
	return order == 0 && strings.Contains(operator, "=") || order < 0 && strings.HasPrefix(operator, "<") || order > 0 && strings.HasPrefix(operator, ">")
}

// pythonVersion is the numbers of a release, and then its stage: the rank of dev, a, b, rc or post, and its number.
type pythonVersion struct {
	release      []int
	stage, count int
}

func parseVersion(text string) pythonVersion {
	text, _, _ = strings.Cut(strings.TrimPrefix(strings.ToLower(text), "v"), "+")
	suffix := strings.TrimLeft(text, "0123456789.")
	var v pythonVersion
	for part := range strings.FieldsFuncSeq(text[:len(text)-len(suffix)], func(r rune) bool { return r == '.' }) {
		n, _ := strconv.Atoi(part)
		v.release = append(v.release, n)
	}
	suffix = strings.TrimLeft(suffix, "-_")
	for rank, stage := range []string{"dev", "a", "b", "rc", "", "post"} {
		if stage != "" && strings.HasPrefix(suffix, stage) {
			v.stage = rank - 4
			v.count, _ = strconv.Atoi(strings.TrimLeft(suffix, "abcdefghijklmnopqrstuvwxyz"))
		}
	}
	return v
}

func (v pythonVersion) number(i int) int {
	if i < len(v.release) {
		return v.release[i]
	}
	return 0
}

func (v pythonVersion) startsWith(release []int) bool {
	for i, n := range release {
		if v.number(i) != n {
			return false
		}
	}
	return true
}

func (v pythonVersion) compare(other pythonVersion) int {
	for i := range max(len(v.release), len(other.release)) {
		if order := cmp.Compare(v.number(i), other.number(i)); order != 0 {
			return order
		}
	}
	return cmp.Or(cmp.Compare(v.stage, other.stage), cmp.Compare(v.count, other.count))
}
