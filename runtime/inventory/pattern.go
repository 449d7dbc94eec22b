package inventory

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"playc/ir/diag"
	"playc/ir/value/pypath"
	"playc/ir/value/pyre"
	"playc/parse/source"
	"playc/runtime/inventory/internal/address"
)

const maxGuesses = 10

// SetLimit applies --limit to later calls of Match. A term @FILE stands for the file's lines.
// An empty file selects no host, where the reference takes it for all.
func (inv *Inventory) SetLimit(pattern string) error {
	var limit []string
	empty := ""
	for _, term := range splitPattern(pattern) {
		path, isFile := strings.CutPrefix(term, "@")
		if !isFile {
			limit = append(limit, term)
			continue
		}
		if source.IsDir(inv.options.Config.Path(path)) {
			return diag.Errorf(diag.Pos{}, `Limit starting with "@" must be a file, not a directory: %s`, path)
		}
		data, err := inv.options.Files.Read(inv.options.Config.Path(path))
		if err != nil {
			return diag.Errorf(diag.Pos{}, "Unable to find limit file %s: %w", path, err)
		}
		if strings.TrimSpace(string(data)) == "" {
			empty = path
		}
		for line := range strings.SplitSeq(string(data), "\n") {
			limit = append(limit, strings.TrimSpace(line))
		}
	}
	if empty != "" && !slices.ContainsFunc(limit, func(term string) bool { return term != "" && !isFilter(term) }) {
		return diag.Errorf(diag.Pos{}, "The limit file %s is empty, so no host is selected.", empty).WithHint("To run on all hosts, leave --limit out.")
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	inv.limit, inv.graph.selections = limit, nil
	return nil
}

// Match returns the hosts that the patterns select together, within the limit.
func (inv *Inventory) Match(patterns ...string) ([]string, error) { return inv.match(patterns, true) }

// MatchUnlimited is Match without the limit.
func (inv *Inventory) MatchUnlimited(patterns ...string) ([]string, error) {
	return inv.match(patterns, false)
}

func (inv *Inventory) match(patterns []string, limited bool) ([]string, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	g, key := inv.graph, strconv.FormatBool(limited)+strings.Join(patterns, "\x00")
	if selected, ok := g.selections[key]; ok {
		return selected, nil
	}
	var terms []string
	for _, pattern := range patterns {
		terms = append(terms, splitPattern(pattern)...)
	}
	hosts, err := g.evaluate(terms, g.matchTerm)
	if err != nil {
		return nil, err
	}
	if limited && inv.limit != nil {
		allowed, err := g.evaluate(inv.limit, g.matchLimitTerm)
		if err != nil {
			return nil, err
		}
		hosts = filter(hosts, allowed, true)
	}
	remember(&g.selections, key, names(hosts))
	return g.selections[key], nil
}

// splitPattern cuts at commas, or else at the colons and spaces that are no part of an address or subscript.
func splitPattern(pattern string) []string {
	var terms []string
	if _, _, isAddress := address.Parse(pattern); isAddress || strings.Contains(pattern, ",") {
		terms = strings.Split(pattern, ",")
	} else {
		start, closing := 0, -1
		for i, r := range pattern + ":" {
			if r == '[' && i > closing {
				closing = i + strings.IndexByte(pattern[i:], ']')
			}
			if i > closing && (r == ':' || r == '[' || r == ']' || unicode.IsSpace(r)) {
				terms, start = append(terms, pattern[start:i]), i+len(string(r))
			}
		}
	}
	for i, term := range terms {
		terms[i] = strings.TrimSpace(term)
	}
	return slices.DeleteFunc(terms, func(term string) bool { return term == "" })
}

func isFilter(term string) bool { return term[0] == '&' || term[0] == '!' }

// evaluate takes the union of the plain terms, then applies those with & and !. The caller owns the result.
func (g *graph) evaluate(terms []string, match func(term string) ([]*host, error)) ([]*host, error) {
	var union, filters []string
	for _, term := range terms {
		switch {
		case term == "":
		case isFilter(term):
			filters = append(filters, term)
		default:
			union = append(union, term)
		}
	}
	if len(union) == 0 {
		union = []string{"all"}
	}
	var hosts, excluded []*host
	for _, term := range union {
		if h := g.hosts[term]; h != nil {
			hosts = append(hosts, h)
			continue
		}
		matched, err := match(term)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, matched...)
	}
	for _, term := range filters {
		matched, err := match(term[1:])
		if err != nil {
			return nil, err
		}
		if term[0] == '&' {
			hosts = filter(hosts, matched, true)
		} else {
			excluded = append(excluded, matched...)
		}
	}
	return filter(distinct(hosts), excluded, false), nil
}

// filter keeps, in place, the hosts that are among others, or those that are not.
func filter(hosts, others []*host, among bool) []*host {
	set := make(map[*host]bool, len(others))
	for _, h := range others {
		set[h] = true
	}
	return slices.DeleteFunc(hosts, func(h *host) bool { return set[h] != among })
}

func (g *graph) matchTerm(term string) ([]*host, error) {
	if hosts, ok := g.matches[term]; ok {
		return hosts, nil
	}
	if term == "" {
		return nil, diag.Errorf(diag.Pos{}, "Invalid host list pattern: nothing follows & or !")
	}
	expression, first, last, subscripted := g.cutSubscript(term)
	hosts, err := g.enumerate(expression)
	if err != nil {
		return nil, err
	}
	switch n := len(hosts); {
	case !subscripted || n == 0:
	case last == 0 && (first >= n || first < -n):
		return nil, diag.Errorf(diag.Pos{}, "No hosts matched the subscripted pattern '%s'", term)
	case last == 0:
		hosts = []*host{hosts[(first+n)%n]}
	case last < 0 || last >= n:
		hosts = hosts[min(first, n):]
	default:
		hosts = hosts[min(first, last+1) : last+1]
	}
	remember(&g.matches, term, hosts)
	return hosts, nil
}

// cutSubscript takes [N], [N:M] or [N:] off a term. last is 0 for one host, and -1 for an open end.
func (g *graph) cutSubscript(term string) (expression string, first, last int, ok bool) {
	open := strings.LastIndexByte(term, '[')
	if term[0] == '~' || open < 1 || !strings.HasSuffix(term, "]") || strings.Contains(term[open:], "+") {
		return term, 0, 0, false
	}
	inside := term[open+1 : len(term)-1]
	if index, err := strconv.Atoi(inside); err == nil {
		return term[:open], index, 0, true
	}
	from, to, _ := strings.Cut(strings.Replace(inside, "-", ":", 1), ":")
	first, err := strconv.Atoi(from)
	if last = -1; to != "" && err == nil {
		last, err = strconv.Atoi(to)
	}
	if err != nil || strings.Contains(to, "-") {
		return term, 0, 0, false
	}
	if strings.Contains(inside, "-") {
		g.warnf("Use [x:y] inclusive subscripts instead of [x-y] which has been removed")
	}
	return term[:open], first, last, true
}

// enumerate lists the hosts of the groups that match, then the hosts that match. It keeps repeats, as subscripts count them.
func (g *graph) enumerate(expression string) ([]*host, error) {
	groupNames, hostNames := []string{expression}, []string{expression}
	wild := expression[0] == '~' || strings.ContainsAny(expression, "*?[")
	if wild {
		var err error
		if groupNames, hostNames, err = g.search(expression); err != nil {
			return nil, diag.Errorf(diag.Pos{}, "Invalid host list pattern: %s (%w)", expression, err)
		}
	}
	var hosts []*host
	isGroup := false
	for _, name := range groupNames {
		if gr := g.groups[name]; gr != nil {
			hosts, isGroup = append(hosts, g.hostsBelow(gr)...), true
		}
	}
	for _, name := range hostNames {
		if h := g.hosts[name]; h != nil && (!isGroup || wild || strings.Contains(name, ".")) {
			hosts = append(hosts, h)
		}
	}
	if len(hosts) == 0 && isLocalhost(expression) {
		return []*host{g.find(expression)}, nil
	}
	if len(hosts) == 0 && !isGroup {
		return nil, g.mismatch(expression)
	}
	return hosts, nil
}

// mismatch warns of a term that matches nothing, or returns an error, as the settings say.
func (g *graph) mismatch(expression string) error {
	const mismatch = "Could not match supplied host pattern, ignoring: %s"
	switch g.options.Config.String("HOST_PATTERN_MISMATCH") {
	case "warning":
		d := diag.Warnf(diag.Pos{}, mismatch, expression)
		// A guess compares every name, which a stale limit file of thousands of hosts cannot afford.
		if len(g.warned) < maxGuesses {
			if near := diag.Nearest(expression, append(g.groupNames(), g.hostOrder...)); near != "" {
				d.Hint = "Did you mean " + near + "?"
			}
		}
		g.report(d)
	case "error":
		return diag.Errorf(diag.Pos{}, mismatch, expression)
	}
	return nil
}

func (g *graph) groupNames() []string {
	result := make([]string, len(g.groupOrder))
	for i, gr := range g.groupOrder {
		result[i] = gr.name
	}
	return result
}

// search matches a glob, or a regular expression after ~, against every name.
func (g *graph) search(expression string) (groupNames, hostNames []string, err error) {
	differs := func(name string) bool { return !pypath.Match(expression, name) }
	if regexp, isRegexp := strings.CutPrefix(expression, "~"); isRegexp {
		var re *pyre.Regexp
		if re, err = pyre.Compile(regexp, 0); err != nil {
			return nil, nil, err
		}
		differs = func(name string) bool {
			var m *pyre.Match
			if err == nil {
				m, err = re.Match(name)
			}
			return m == nil
		}
	}
	groupNames, hostNames = slices.DeleteFunc(g.groupNames(), differs), slices.DeleteFunc(slices.Clone(g.hostOrder), differs)
	return groupNames, hostNames, err
}
