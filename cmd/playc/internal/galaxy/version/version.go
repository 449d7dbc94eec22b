// Package version orders the versions of roles and collections, and reads ranges of them.
package version

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Any is the range that holds every version, and the version of a collection that states none.
const Any = "*"

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// split cuts a version into the runs of digits and of letters before and after its pre-release dash.
func split(version string) (release, pre []string) {
	version, _, _ = strings.Cut(strings.TrimPrefix(version, "v"), "+")
	head, tail, isPre := strings.Cut(version, "-")
	for field := range strings.SplitSeq(head, ".") {
		if letter := strings.IndexFunc(field, unicode.IsLetter); letter > 0 {
			release, field = append(release, field[:letter]), field[letter:]
		}
		release = append(release, field)
	}
	for len(release) < 3 {
		release = append(release, "0")
	}
	if isPre {
		pre = strings.Split(tail, ".")
	}
	return release, pre
}

// comparePart orders numbers by value, and numbers against words as wordOrder says.
func comparePart(wordOrder int) func(a, b string) int {
	return func(a, b string) int {
		switch {
		case isNumber(a) && isNumber(b):
			a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
			return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
		case isNumber(a):
			return -wordOrder
		case isNumber(b):
			return wordOrder
		}
		return cmp.Compare(a, b)
	}
}

// Compare orders semantic versions as their standard says, and others, such as a role's tags, part by part.
func Compare(a, b string) int {
	releaseA, preA := split(a)
	releaseB, preB := split(b)
	if order := slices.CompareFunc(releaseA, releaseB, comparePart(-1)); order != 0 {
		return order
	} else if preA == nil || preB == nil {
		return cmp.Compare(len(preB), len(preA))
	}
	return slices.CompareFunc(preA, preB, comparePart(1))
}

// IsPreRelease reports whether a version has a part such as -beta.1.
func IsPreRelease(version string) bool {
	_, pre := split(version)
	return pre != nil
}

// IsSemantic reports whether version is MAJOR.MINOR.PATCH with the usual suffixes.
func IsSemantic(version string) bool {
	core := strings.Split(version[:strings.IndexAny(version+"-", "-+")], ".")
	return len(core) == 3 && !slices.ContainsFunc(core, func(part string) bool { return !isNumber(part) }) && !strings.ContainsAny(version, `/\ `)
}

func terms(spec string, each func(operator, bound string)) {
	for term := range strings.SplitSeq(spec, ",") {
		term = strings.TrimSpace(term)
		bound := strings.TrimLeft(term, "=!<>")
		each(term[:len(term)-len(bound)], strings.TrimSpace(bound))
	}
}

// CheckRange returns an error unless spec is like ">=1.0.0,!=1.2.0", "1.4.0" or Any.
func CheckRange(spec string) (err error) {
	terms(spec, func(operator, bound string) {
		if !slices.Contains([]string{"", "=", "==", "!=", "<", "<=", ">", ">="}, operator) || bound != Any && (bound == "" || !isNumber(bound[:1])) {
			err = fmt.Errorf("%q is not a range of versions; write it like >=1.0.0,<2.0.0", spec)
		}
	})
	return err
}

// IsPinned reports whether spec names one version.
func IsPinned(spec string) bool { return spec != Any && !strings.ContainsAny(spec, "<>!,") }

// Within reports whether a version lies in a range that CheckRange accepts.
func Within(version, spec string) bool {
	within := true
	terms(spec, func(operator, bound string) {
		if bound == Any || version == Any {
			return
		}
		switch order := Compare(version, bound); {
		case order == 0:
			within = within && operator != "!=" && operator != "<" && operator != ">"
		case order < 0:
			within = within && strings.ContainsAny(operator, "<!")
		default:
			within = within && strings.ContainsAny(operator, ">!")
		}
	})
	return within
}
