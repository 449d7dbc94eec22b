package diag

import (
	"strings"
	"unicode"
)

// Nearest returns the candidate that name is most likely a misspelling of, or "".
func Nearest(name string, candidates []string) string {
	best, limit := "", max(1, min(3, len(name)/3))
	folded := strings.ToLower(name)
	for _, candidate := range candidates {
		if candidate == name || max(len(candidate)-len(name), len(name)-len(candidate)) > limit {
			continue
		}
		if d := distance(folded, strings.ToLower(candidate), limit); d < limit || d == limit && (best == "" || candidate < best) {
			best, limit = candidate, d
		}
	}
	return best
}

// distance counts insertions, deletions, substitutions and swaps of neighbours, and gives up above limit.
// A project has thousands of long names, and a full table for each pair took most of a check's time.
func distance(a, b string, limit int) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case a == "" || b == "":
		return len(a) + len(b)
	case max(len(a)-len(b), len(b)-len(a), 1) > limit:
		return limit + 1
	}
	rest := min(distance(a[1:], b[1:], limit-1), distance(a[1:], b, limit-1), distance(a, b[1:], limit-1))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		rest = min(rest, distance(a[2:], b[2:], limit-1))
	}
	return 1 + rest
}

// Misspelt returns the candidate that is one slip of the hand away from name, or "".
// Names that differ in a digit, a leading underscore or a plural are often both meant.
func Misspelt(name string, candidates []string) string {
	const shortest = 4
	best := ""
	for _, candidate := range candidates {
		a, b := name, candidate
		if len(b) < shortest || len(a) > len(b)+1 || len(b) > len(a)+1 || best != "" && best < candidate {
			continue
		}
		for a != "" && b != "" && a[0] == b[0] {
			a, b = a[1:], b[1:]
		}
		for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
			a, b = a[:len(a)-1], b[:len(b)-1]
		}
		swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
		if !swapped && (len(a) > 1 || len(b) > 1 || a == b) || strings.ContainsFunc(a+b, unicode.IsDigit) ||
			strings.TrimLeft(name, "_") == strings.TrimLeft(candidate, "_") || name == candidate+"s" || candidate == name+"s" {
			continue
		}
		best = candidate
	}
	return best
}
