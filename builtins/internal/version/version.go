// Package version orders version strings.
//
// Each scheme turns a string into a key: a list that Python's own ordering compares.
package version

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"playc/ir/value"
	"playc/ir/value/pystr"
)

// Compare orders two versions under the scheme loose, strict, semver (or semantic) or pep440.
func Compare(a, b, scheme string) (int, error) {
	var parse func(string) *value.List
	switch scheme {
	case "loose":
		parse = Loose
	case "strict":
		parse = strict
	case "semver", "semantic":
		parse = semantic
	case "pep440":
		parse = pep440
	default:
		return 0, fmt.Errorf("Invalid version type (%s). Must be one of 'loose', 'strict', 'semver', 'semantic', 'pep440'", scheme)
	}
	x, y := parse(a), parse(b)
	if x == nil || y == nil {
		if x != nil {
			a = b
		}
		return 0, fmt.Errorf("Version comparison failed: invalid %s version '%s'", scheme, a)
	}
	order, err := value.Compare(x, y)
	if err != nil {
		return 0, &IncomparableError{a, b}
	}
	return order, nil
}

// IncomparableError is two loose versions that differ first where one has a number and the other a word.
type IncomparableError struct{ a, b string }

func (e *IncomparableError) Error() string {
	return fmt.Sprintf("Version comparison failed: '%s' and '%s' set a number against a word", e.a, e.b)
}

// Loose returns the runs of digits, of small letters and of anything else, without the dots.
func Loose(text string) *value.List {
	class := func(c byte) int {
		return slices.Index([]bool{c == '.', '0' <= c && c <= '9', 'a' <= c && c <= 'z'}, true)
	}
	parts := make([]value.Value, 0, 4)
	for start, end := 0, 1; start < len(text); end++ {
		if end < len(text) && class(text[end]) == class(text[start]) {
			continue
		}
		if text[start] != '.' {
			parts = append(parts, numberOrWord(text[start:end]))
		}
		start = end
	}
	return value.NewList(parts...)
}

func numberOrWord(text string) value.Value {
	if strings.Trim(text, "0123456789") == "" {
		if n, ok := pystr.ParseInt(text, 10); ok {
			return n
		}
	}
	return value.String(text)
}

// number reads digits, of which there may be none.
func number(digits string) value.Value { return numberOrWord("0" + digits) }

// ranked returns a key that sorts by rank first.
func ranked(rank int, rest ...value.Value) value.Value {
	return value.NewList(append([]value.Value{value.Int(rank)}, rest...)...)
}

// identifiers ranks each number against each word as given.
func identifiers(parts []string, numberRank, wordRank int) (keys []value.Value) {
	for _, part := range parts {
		key, rank := numberOrWord(part), numberRank
		if _, ok := key.(value.Str); ok {
			rank = wordRank
		}
		keys = append(keys, ranked(rank, key))
	}
	return keys
}

func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

const (
	semanticNumber = `(0|[1-9]\d*)`
	semanticPart   = `(?:0|[1-9]\d*|\d*[A-Za-z-][\dA-Za-z-]*)`
)

var (
	strictPattern   = pattern(`^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?\n?$`)
	semanticPattern = pattern(`^` + semanticNumber + `\.` + semanticNumber + `\.` + semanticNumber +
		`(?:-(` + semanticPart + `(?:\.` + semanticPart + `)*))?(?:\+[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*)?\n?$`)
	pep440Pattern = pattern(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[._-]?(alpha|a|beta|b|preview|pre|rc|c)[._-]?(\d*))?` +
		`(-\d+|[._-]?(?:post|rev|r)[._-]?\d*)?([._-]?dev[._-]?\d*)?(?:\+([a-z\d]+(?:[._-][a-z\d]+)*))?$`)
)

func strict(text string) *value.List {
	m := strictPattern().FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	stage := ranked(1)
	if m[4] != "" {
		stage = ranked(0, value.String(m[4]), number(m[5]))
	}
	return value.NewList(number(m[1]), number(m[2]), number(m[3]), stage)
}

func semantic(text string) *value.List {
	m := semanticPattern().FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	stage := ranked(1)
	if m[4] != "" {
		stage = ranked(0, identifiers(strings.Split(m[4], "."), 0, 1)...)
	}
	return value.NewList(number(m[1]), number(m[2]), number(m[3]), stage)
}

func pep440(text string) *value.List {
	m := pep440Pattern().FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if m == nil {
		return nil
	}
	release := Loose(m[2]).Items()
	for len(release) > 0 && release[len(release)-1] == value.Int(0) {
		release = release[:len(release)-1]
	}
	trailing := func(segment string) value.Value { return number(strings.TrimLeft(segment, "._-deoprstv")) }
	pre, post, dev := ranked(4), ranked(0), ranked(1)
	if m[3] != "" {
		rank := strings.IndexByte("ab", m[3][0]) + 1
		if rank == 0 {
			rank = 3 // every other word means a release candidate
		}
		pre = ranked(rank, number(m[4]))
	} else if m[5] == "" && m[6] != "" {
		pre = ranked(0)
	}
	if m[5] != "" {
		post = ranked(1, trailing(m[5]))
	}
	if m[6] != "" {
		dev = ranked(0, trailing(m[6]))
	}
	local := identifiers(strings.FieldsFunc(m[7], func(r rune) bool { return strings.ContainsRune("._-", r) }), 1, 0)
	return value.NewList(number(m[1]), value.NewList(release...), pre, post, dev, value.NewList(local...))
}
