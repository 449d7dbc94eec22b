package pypath

import (
	"strings"
	"unicode/utf8"
)

// Glob is glob.glob, over the names that list gives for a folder. A wildcard does not match a leading dot.
// What follows the last wildcard is not looked up, so the caller drops the paths that do not exist.
func Glob(pattern string, list func(folder string) []string) []string {
	if !hasWildcard(pattern) {
		return []string{pattern}
	}
	var found []string
	last := Base(pattern)
	for _, folder := range Glob(Dir(pattern), list) {
		if !hasWildcard(last) {
			found = append(found, Join(folder, last))
			continue
		}
		for _, name := range list(Join(folder, ".")) {
			if (name[0] != '.' || last[0] == '.') && Match(last, name) {
				found = append(found, Join(folder, name))
			}
		}
	}
	return found
}

func hasWildcard(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

// MatchSSH is Match for OpenSSH's patterns, in which a bracket stands for itself.
func MatchSSH(pattern, name string) bool { return Match(strings.ReplaceAll(pattern, "[", "[[]"), name) }

// Match is Python's fnmatch: * and ? match any character, a slash too, and [!a-z] negates.
func Match(pattern, name string) bool {
	// On a mismatch the last star takes one more character, which keeps the work quadratic.
	afterStar, starEnd, starred := "", "", false
	for pattern != "" || name != "" {
		if strings.HasPrefix(pattern, "*") {
			pattern = pattern[1:]
			afterStar, starEnd, starred = pattern, name, true
			continue
		}
		if r, size := utf8.DecodeRuneInString(name); pattern != "" && size > 0 {
			if rest, ok := matchRune(pattern, r); ok {
				pattern, name = rest, name[size:]
				continue
			}
		}
		if !starred || starEnd == "" {
			return false
		}
		_, size := utf8.DecodeRuneInString(starEnd)
		starEnd = starEnd[size:]
		pattern, name = afterStar, starEnd
	}
	return true
}

func matchRune(pattern string, r rune) (rest string, ok bool) {
	first, size := utf8.DecodeRuneInString(pattern)
	set, negated := strings.CutPrefix(pattern[size:], "!")
	if first != '[' || set == "" || !strings.Contains(set[1:], "]") {
		return pattern[size:], first == r || first == '?'
	}
	end := 1 + strings.IndexByte(set[1:], ']')
	members := []rune(set[:end])
	for i := 0; i < len(members); i++ {
		low, high := members[i], members[i]
		if i+2 < len(members) && members[i+1] == '-' {
			high = members[i+2]
			i += 2
		}
		ok = ok || low <= r && r <= high
	}
	return set[end+1:], ok != negated
}
