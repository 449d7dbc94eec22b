package watch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"playc/runtime/event"
	"playc/runtime/output"
)

// summary is what changed and what failed. The page has it too.
type summary struct {
	Headline string   `json:"headline"`
	Caveat   string   `json:"caveat"`
	Groups   []*group `json:"groups"`
}

// group is the hosts on which one task had the same diff or the same error.
type group struct {
	Kind  string   `json:"kind"` // changed, failed or unreachable
	Task  string   `json:"task"`
	Hosts []string `json:"hosts"`
	Text  string   `json:"text"` // the first host's
}

var kindNames = [...]string{event.OK: "ok", event.Changed: "changed", event.Skipped: "skipped", event.Failed: "failed", event.Unreachable: "unreachable"}

// verdict is how one host fared.
type verdict struct {
	status   event.Status
	subjects []string
}

func (r *record) summary() summary {
	s := summary{Groups: []*group{}}
	verdicts, unchecked := make([]verdict, len(r.hosts)), 0
	for _, row := range r.rows {
		groups, skipped := map[[2]string]*group{}, false
		for _, host := range slices.Sorted(maps.Keys(row.cells)) {
			c, name := row.cells[host], r.hosts[host]
			skipped = skipped || c.unchecked
			if c.status == event.OK || c.status == event.Skipped || c.status >= event.Failed && c.tolerated {
				continue
			}
			verdicts[host].note(c, row.handler)
			text, likeness := c.message, strings.ReplaceAll(c.message, name, "\x00")
			if c.status == event.Changed {
				text, likeness = c.diff, withoutHeaders(c.diff)
			}
			key := [2]string{kindNames[c.status], likeness}
			if groups[key] == nil {
				groups[key] = &group{Kind: key[0], Task: row.name, Text: text}
				s.Groups = append(s.Groups, groups[key])
			}
			groups[key].Hosts = append(groups[key].Hosts, name)
		}
		if skipped {
			unchecked++
		}
	}
	s.Headline = r.headline(verdicts)
	if unchecked > 0 {
		s.Caveat = counted(unchecked, "task was", "tasks were") + " skipped in check mode, and may hide more."
	}
	return s
}

func (v *verdict) note(c *cell, handler bool) {
	v.status = max(v.status, c.status)
	for _, subject := range c.subjects {
		if !handler && !slices.Contains(v.subjects, subject) { // a handler only follows from a change
			v.subjects = append(v.subjects, subject)
		}
	}
}

// withoutHeaders drops the files' names from a diff, since they often differ by host.
func withoutHeaders(diff string) string {
	var body strings.Builder
	for line := range strings.Lines(diff) {
		if !strings.HasPrefix(line, "--- before") && !strings.HasPrefix(line, "+++ after") {
			body.WriteString(line)
		}
	}
	return body.String()
}

// headline is such as "9 hosts match; web-07 differs in nginx.conf".
func (r *record) headline(verdicts []verdict) string {
	byStatus, bySubjects := map[event.Status][]string{}, map[string][]string{}
	var order []string
	for host, v := range verdicts {
		byStatus[v.status] = append(byStatus[v.status], r.hosts[host])
		if subjects := listed(v.subjects, 3); v.status == event.Changed {
			if bySubjects[subjects] == nil {
				order = append(order, subjects)
			}
			bySubjects[subjects] = append(bySubjects[subjects], r.hosts[host])
		}
	}
	same, differ := [2]string{"host is unchanged", "hosts are unchanged"}, [2]string{"changed", "changed"}
	if r.check {
		same, differ = [2]string{"host matches", "hosts match"}, [2]string{"differs", "differ"}
	}
	var clauses []string
	clause := func(hosts []string, verbs [2]string, rest string) {
		if len(hosts) > 3 {
			clauses = append(clauses, fmt.Sprintf("%d hosts %s%s", len(hosts), verbs[1], rest))
		} else if len(hosts) > 0 {
			clauses = append(clauses, listed(hosts, 3)+" "+verbs[min(1, len(hosts)-1)]+rest)
		}
	}
	if n := len(byStatus[event.OK]); n > 0 {
		clauses = append(clauses, counted(n, same[0], same[1]))
	}
	if len(order) > 4 {
		clause(byStatus[event.Changed], differ, fmt.Sprintf(" in %d ways", len(order)))
	} else {
		for _, subjects := range order {
			clause(bySubjects[subjects], differ, strings.TrimSuffix(" in "+subjects, " in "))
		}
	}
	clause(byStatus[event.Failed], [2]string{"failed", "failed"}, "")
	clause(byStatus[event.Unreachable], [2]string{"is", "are"}, " unreachable")
	return strings.Join(clauses, "; ")
}

// listed writes the first few names as a list in prose.
func listed(names []string, few int) string {
	switch last := len(names) - 1; {
	case last < 1:
		return strings.Join(names, "")
	case last < few:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}

func (w *Watcher) printSummary(s summary) {
	w.banner("SUMMARY")
	w.print(s.Headline, output.Plain)
	if s.Caveat != "" {
		w.print(s.Caveat, output.Skip)
	}
	for _, g := range s.Groups {
		tone := output.Error
		if g.Kind == kindNames[event.Changed] {
			tone = output.Changed
		}
		w.print("", output.Plain)
		w.print(fmt.Sprintf("%s on %s: %s", g.Kind, listed(g.Hosts, 20), g.Task), tone)
		for line := range strings.Lines(strings.TrimRight(g.Text, "\n")) {
			if tone == output.Changed {
				w.print("    "+line, output.DiffTone(line))
			} else {
				w.print("    "+line, output.Plain)
			}
		}
	}
}
