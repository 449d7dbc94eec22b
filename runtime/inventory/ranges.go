package inventory

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"playc/runtime/inventory/internal/address"
)

// byName before a range keeps it from being a subscript or a glob, since the reference finds no name that starts so.
const byName = "="

// Fold writes distinct hosts as a pattern such as db02,web[07:09], which as a limit selects exactly them.
func (inv *Inventory) Fold(hosts []string) string {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	var terms []string
	for _, folded := range address.Fold(hosts) {
		switch {
		case len(folded.Names) > 1 && inv.graph.rangeOf(folded.String()) != nil:
			terms = append(terms, folded.String())
		case len(folded.Names) > 2 && inv.graph.rangeOf(byName+folded.String()) != nil:
			terms = append(terms, byName+folded.String())
		default:
			for _, name := range folded.Names {
				terms = append(terms, literalTerm(name))
			}
		}
	}
	pattern := strings.Join(terms, ",")
	if len(terms) == 1 && !slices.Equal(splitPattern(pattern), terms) {
		pattern += ","
	}
	return pattern
}

// literalTerm is a host's name or, where a pattern would read that as more, a regular expression for it.
func literalTerm(name string) string {
	if name == strings.TrimSpace(name) && !strings.Contains(name, ",") && strings.IndexAny(name, "!&@") != 0 {
		return name
	}
	var term strings.Builder
	for _, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r > 0xffff {
			term.WriteRune(r)
		} else {
			fmt.Fprintf(&term, `\u%04x`, r)
		}
	}
	return "~" + term.String() + `\Z`
}

// rangeOf returns the names that a term of the limit stands for as a range. It is nil if the term has
// a meaning in the reference, as a subscript or a glob: web[0:2] is the first three hosts of a group web.
func (g *graph) rangeOf(term string) []string {
	names := g.expand(strings.TrimPrefix(term, byName))
	if names == nil || g.hosts[term] != nil {
		return nil
	}
	expression, _, _, _ := g.cutSubscript(term)
	if g.groups[expression] != nil || g.hosts[expression] != nil || isLocalhost(expression) {
		return nil
	} else if !strings.Contains(expression, "[") {
		return names
	} else if groups, hosts, err := g.search(expression); err != nil || len(groups)+len(hosts) > 0 {
		return nil
	}
	return names
}

// expand is nil unless a term has ranges, and they name a host.
func (g *graph) expand(term string) []string {
	if _, port, isAddress := address.Parse(term); !strings.Contains(term, "[") || !isAddress || port != 0 {
		return nil
	}
	names, _, err := address.Expand(term)
	if err != nil || !slices.ContainsFunc(names, func(name string) bool { return g.hosts[name] != nil }) {
		return nil
	}
	return names
}

// matchLimitTerm is matchTerm with ranges. A play's own pattern has none, since the reference would skip that play.
func (g *graph) matchLimitTerm(term string) (hosts []*host, err error) {
	names := g.rangeOf(term)
	if names == nil {
		if _, bounds, _ := strings.Cut(term, "[0"); bounds != "" && unicode.IsDigit(rune(bounds[0])) && strings.HasSuffix(term, "]") && g.expand(term) != nil {
			g.warnf("%s counts places in a group, from 0. For the hosts with those numbers, write %s", term, byName+term)
		}
		return g.matchTerm(term)
	}
	var missing []string
	for _, name := range names {
		if h := g.hosts[name]; h != nil {
			hosts = append(hosts, h)
		} else {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		err = g.mismatch(fmt.Sprintf("%s (%d of the names in %s)", missing[0], len(missing), term))
	}
	return hosts, err
}

// Unmatched returns the terms of the limit that select no host, and those among the patterns that exclude none.
func (inv *Inventory) Unmatched(patterns ...string) (limit, exclusions []string) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	g := inv.graph
	idle := func(term string, match func(string) ([]*host, error)) bool {
		if term == "" || g.hosts[term] != nil {
			return false
		}
		bare := strings.TrimLeft(term[:1], "!&") + term[1:]
		hosts, err := match(bare)
		return (len(hosts) == 0 || err != nil) && g.groups[bare] == nil // a group may be empty on purpose
	}
	for _, term := range inv.limit {
		if idle(term, g.matchLimitTerm) {
			limit = append(limit, term)
		}
	}
	for _, pattern := range patterns {
		for _, term := range splitPattern(pattern) {
			if term[0] == '!' && idle(term, g.matchTerm) {
				exclusions = append(exclusions, term)
			}
		}
	}
	return limit, exclusions
}

// HasLimit reports whether the limit has a term. One that has none lets every host through.
func (inv *Inventory) HasLimit() bool {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	return slices.ContainsFunc(inv.limit, func(term string) bool { return term != "" })
}
