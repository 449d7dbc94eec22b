package address

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Folded is a name that may hold ranges, with the names that it stands for.
type Folded struct {
	Names []string
	parts []string // text and numbers in turn; a number may have become a range
}

func (f Folded) String() string { return strings.Join(f.parts, "") }

// Fold is the inverse of Expand. The names must be distinct, and come back in natural order.
func Fold(names []string) []Folded {
	singles, most := make([]Folded, len(names)), 0
	for i, name := range names {
		singles[i] = Folded{[]string{name}, splitNumbers(name)}
		most = max(most, len(singles[i].parts))
	}
	slices.SortFunc(singles, compareNaturally)
	forwards, backwards := singles, singles
	for at := 1; at < most; at += 2 {
		forwards, backwards = foldAt(forwards, at), foldAt(backwards, most-1-at)
	}
	if len(forwards) < len(backwards) {
		return forwards
	}
	return backwards
}

// splitNumbers returns an odd count of parts. What is no network name is one part, since it could not be read back.
func splitNumbers(name string) (parts []string) {
	for isName(name) || len(parts) > 0 {
		start := strings.IndexAny(name, digits)
		if start < 0 {
			break
		}
		rest := strings.TrimLeft(name[start:], digits)
		parts, name = append(parts, name[:start], name[start:len(name)-len(rest)]), rest
	}
	return append(parts, name)
}

func compareNaturally(a, b Folded) int {
	for i := range min(len(a.parts), len(b.parts)) {
		order := cmp.Compare(a.parts[i], b.parts[i])
		if i%2 == 1 {
			order = cmp.Or(cmp.Compare(len(a.parts[i]), len(b.parts[i])), order)
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a.parts), len(b.parts))
}

// foldAt joins the terms that differ only in one number.
func foldAt(terms []Folded, at int) (joined []Folded) {
	const longestNumber = 9
	var families [][]Folded
	places := map[string]int{}
	for _, term := range terms {
		if at >= len(term.parts) || len(term.parts[at]) > longestNumber {
			families = append(families, []Folded{term})
			continue
		}
		key := strings.Join(term.parts[:at], "") + "\x00" + strings.Join(term.parts[at+1:], "")
		if _, seen := places[key]; !seen {
			places[key], families = len(families), append(families, nil)
		}
		families[places[key]] = append(families[places[key]], term)
	}
	for _, family := range families {
		for len(family) > 0 {
			term, count := leadingRange(family, at)
			joined, family = append(joined, term), family[count:]
		}
	}
	return joined
}

// leadingRange joins as many of the first terms as count up in even steps.
func leadingRange(family []Folded, at int) (term Folded, count int) {
	if len(family) == 1 {
		return family[0], 1
	}
	begin, width := family[0].parts[at], 0
	if begin[0] == '0' && len(begin) > 1 {
		width = len(begin)
	}
	first, _ := strconv.Atoi(begin) // both are short and all digits
	second, _ := strconv.Atoi(family[1].parts[at])
	step := second - first
	for count = 1; step > 0 && count < len(family); count++ {
		if next := family[count].parts[at]; next != fmt.Sprintf("%0*d", width, first+count*step) || width > 0 && len(next) != width {
			break
		}
	}
	if count < 2 || step > 1 && count < 4 {
		return family[0], 1
	}
	term.parts = slices.Clone(family[0].parts)
	if term.parts[at] = "[" + begin + ":" + family[count-1].parts[at]; step > 1 {
		term.parts[at] += ":" + strconv.Itoa(step)
	}
	term.parts[at] += "]"
	for _, member := range family[:count] {
		term.Names = append(term.Names, member.Names...)
	}
	return term, count
}
