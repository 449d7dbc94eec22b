package languages

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// pythonVersion is a version of PEP 440. A part that it lacks is absent.
type pythonVersion struct {
	epoch            int
	release          []int
	stage, pre       int // the rank of a, b or rc, and its number
	post, dev        int
	local            string
	isPre, malformed bool
}

const absent = -1

var versionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|beta|preview|pre|rc|a|b|c)[-_.]?(\d*))?` +
		`(-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?([-_.]?dev[-_.]?\d*)?(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?$`)
})

func parseVersion(text string) pythonVersion {
	parts := versionPattern().FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return pythonVersion{malformed: true}
	}
	number := func(part string) int {
		if part == "" {
			return absent
		}
		n, _ := strconv.Atoi(strings.TrimLeft(part, "-_.deoprstv"))
		return n
	}
	v := pythonVersion{
		epoch: max(0, number(parts[1])), pre: max(0, number(parts[4])), post: number(parts[5]), dev: number(parts[6]),
		local: strings.NewReplacer("-", ".", "_", ".").Replace(parts[7]), isPre: parts[3]+parts[6] != "",
	}
	for part := range strings.SplitSeq(parts[2], ".") {
		v.release = append(v.release, number(part))
	}
	switch {
	case parts[3] != "":
		v.stage = 1 + min(2, int(parts[3][0]-'a')) // every other spelling is of rc
	case v.dev == absent || v.post != absent: // 1.0.dev1 alone comes before 1.0a1
		v.stage = 4
	}
	return v
}

// padded is the epoch and the first numbers of the release.
func (v pythonVersion) padded(count int) []int {
	return slices.Concat([]int{v.epoch}, v.release, make([]int, count))[:1+count]
}

func (v pythonVersion) startsWith(other pythonVersion, count int) bool {
	return slices.Equal(v.padded(count), other.padded(count))
}

// compare leaves out the local part.
func (v pythonVersion) compare(other pythonVersion) int {
	count := max(len(v.release), len(other.release))
	key := func(v pythonVersion) []int {
		if v.dev == absent {
			v.dev = math.MaxInt
		}
		return append(v.padded(count), v.stage, v.pre, v.post, v.dev)
	}
	return slices.Compare(key(v), key(other))
}

func splitBound(bound string) (operator, limit string) {
	limit = strings.TrimLeft(bound, operators)
	return bound[:len(bound)-len(limit)], limit
}

// isBound reports whether a text such as ">=1.2" is a bound of PEP 440.
func isBound(bound string) bool {
	operator, limit := splitBound(bound)
	prefix, isPattern := strings.CutSuffix(limit, ".*")
	switch v := parseVersion(prefix); operator {
	case "===":
		return limit != ""
	case "==", "!=":
		return !v.malformed
	case "<", "<=", ">", ">=", "~=":
		return !v.malformed && !isPattern && v.local == "" && (operator != "~=" || len(v.release) > 1)
	}
	return false
}

// admits applies one bound.
func admits(bound, version string) bool {
	operator, limit := splitBound(bound)
	prefix, isPattern := strings.CutSuffix(limit, ".*")
	have, want := parseVersion(version), parseVersion(prefix)
	if operator == "===" || have.malformed || !isBound(bound) {
		return operator == "===" && strings.EqualFold(limit, version)
	} else if isPattern {
		return have.startsWith(want, len(want.release)) == (operator == "==")
	}
	order, sameRelease := have.compare(want), have.startsWith(want, max(len(have.release), len(want.release)))
	switch operator {
	case "~=":
		return order >= 0 && have.startsWith(want, len(want.release)-1)
	case "<":
		return order < 0 && (!sameRelease || want.isPre || !have.isPre)
	case ">":
		return order > 0 && (!sameRelease || want.post != absent || have.post == absent)
	case "<=":
		return order <= 0
	case ">=":
		return order >= 0
	}
	return (order == 0 && have.local == cmp.Or(want.local, have.local)) == (operator == "==")
}
