package watch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"playc/runtime/display"
	"playc/runtime/event"
)

// summary is what changed and what failed. The page has it too.
type summary struct {
	Headline  string   `json:"headline"`
	Caveat    string   `json:"caveat"`
	Groups    []*group `json:"groups"`
	Unchecked []string `json:"unchecked"` // the tasks that check mode skipped
}

// group is the hosts on which one task had the same diff or the same error, or that were left at one place.
type group struct {
	Kind  string   `json:"kind"` // changed, failed, unreachable, stopped or not reached
	Task  string   `json:"task"` // for hosts that were not reached, the play
	Hosts []string `json:"hosts"`
	Text  string   `json:"text"` // the first host's
}

var kindNames = [...]string{event.OK: "ok", event.Changed: "changed", event.Skipped: "skipped", event.Failed: "failed", event.Unreachable: "unreachable"}

var fateNames = [...]string{
	event.Finished: "finished", event.NotReached: "not reached", event.Stopped: "stopped", event.HostFailed: "failed", event.HostUnreachable: "unreachable",
}

// verdict is what the tasks found on one host.
type verdict struct {
	changed  bool
	unseen   bool // a task could not reach it, and that was ignored
	subjects []string
}

func (r *record) summary() summary {
	s := summary{Groups: []*group{}, Unchecked: []string{}}
	verdicts := make([]verdict, len(r.hosts))
	for _, row := range r.rows {
		groups, skipped := map[[2]string]*group{}, false
		for _, host := range slices.Sorted(maps.Keys(row.cells)) {
			c, name := row.cells[host], r.hosts[host]
			skipped = skipped || c.unchecked
			if verdicts[host].note(c, row.handler); !c.changed && (c.status < event.Failed || c.tolerated) {
				continue
			}
			text, key := c.gist(name)
			if groups[key] == nil {
				groups[key] = &group{Kind: key[0], Task: row.name, Text: text}
				s.Groups = append(s.Groups, groups[key])
			}
			groups[key].Hosts = append(groups[key].Hosts, name)
		}
		if skipped {
			s.Unchecked = append(s.Unchecked, row.name)
		}
	}
	s.Headline, s.Caveat, s.Groups = r.headline(verdicts), r.caveat(len(s.Unchecked)), append(s.Groups, r.leftBehind()...)
	return s
}

func (r *record) caveat(unchecked int) string {
	var sentences []string
	if r.account.Broken {
		sentences = append(sentences, "The run was cut short.")
	}
	if plays := r.account.Unplanned; len(plays) > 0 {
		sentences = append(sentences, "The hosts are not known of "+display.Counted(len(plays), "play")+" that never started, at "+listed(plays, 3)+".")
	}
	if unchecked > 0 {
		sentences = append(sentences, counted(unchecked, "task was", "tasks were")+" skipped in check mode, and may hide more.")
	}
	return strings.Join(sentences, " ")
}

// leftBehind groups the hosts that did not finish, through no failure of their own.
func (r *record) leftBehind() (groups []*group) {
	for _, fate := range [...]event.Fate{event.Stopped, event.NotReached} {
		byPlace := map[[2]string]*group{}
		for _, ending := range r.endings {
			place := [2]string{ending.Play, ending.Task}
			if ending.Fate != fate {
				continue
			} else if byPlace[place] == nil {
				byPlace[place] = &group{Kind: fateNames[fate], Task: cmp.Or(ending.Task, ending.Play)}
				groups = append(groups, byPlace[place])
			}
			byPlace[place].Hosts = append(byPlace[place].Hosts, ending.Host)
		}
	}
	return groups
}

func (v *verdict) note(c *cell, handler bool) {
	v.changed, v.unseen = v.changed || c.changed, v.unseen || c.status == event.Unreachable && c.tolerated
	for _, subject := range c.subjects {
		if !handler && !slices.Contains(v.subjects, subject) { // a handler only follows from a change
			v.subjects = append(v.subjects, subject)
		}
	}
}

// gist returns the text of a change or a failure, and the kind and content by which it equals another host's.
func (c *cell) gist(host string) (text string, key [2]string) {
	if c.changed {
		return c.diff, [2]string{kindNames[event.Changed], changedLines(c.diff)}
	}
	return c.message, [2]string{kindNames[c.status], strings.ReplaceAll(c.message, host, "\x00")}
}

// changedLines drops from a diff what often differs by host: the files' names, and the numbers and context of its hunks.
func changedLines(diff string) string {
	var body strings.Builder
	inHunk := false
	for line := range strings.Lines(diff) {
		switch {
		case strings.HasPrefix(line, "@@ "):
			inHunk = true
		case strings.HasPrefix(line, "--- before"), strings.HasPrefix(line, "+++ after"), inHunk && line[0] == ' ':
		default:
			inHunk = inHunk && line != "\n"
			body.WriteString(line)
		}
	}
	return body.String()
}

// headline is such as "9 hosts match; web-07 differs in nginx.conf".
func (r *record) headline(verdicts []verdict) string {
	byFate, bySubjects := map[event.Fate][]string{}, map[string][]string{}
	var order, unchanged, changed, unseen []string
	for host, v := range verdicts {
		switch name, fate := r.hosts[host], r.endings[host].Fate; {
		case fate != event.Finished:
			byFate[fate] = append(byFate[fate], name)
		case v.unseen:
			unseen = append(unseen, name)
		case v.changed:
			subjects := listed(v.subjects, 3)
			if bySubjects[subjects] == nil {
				order = append(order, subjects)
			}
			changed, bySubjects[subjects] = append(changed, name), append(bySubjects[subjects], name)
		case r.account.Selected && r.since == "":
			unchanged = append(unchanged, name)
		}
	}
	same, differ := [2]string{"host is unchanged", "hosts are unchanged"}, [2]string{"changed", "changed"}
	if r.check {
		same, differ = [2]string{"host matches", "hosts match"}, [2]string{"differs", "differ"}
	}
	var clauses []string
	if r.blind != nil {
		clauses = append(clauses, r.blind.Error())
	}
	clause := func(hosts []string, verbs [2]string, rest string) {
		if len(hosts) > 3 {
			clauses = append(clauses, fmt.Sprintf("%d hosts %s%s", len(hosts), verbs[1], rest))
		} else if len(hosts) > 0 {
			clauses = append(clauses, listed(hosts, 3)+" "+verbs[min(1, len(hosts)-1)]+rest)
		}
	}
	if n := len(unchanged); n > 0 {
		clauses = append(clauses, counted(n, same[0], same[1]))
	}
	if len(order) > 4 {
		clause(changed, differ, fmt.Sprintf(" in %d ways", len(order)))
	} else {
		for _, subjects := range order {
			clause(bySubjects[subjects], differ, strings.TrimSuffix(" in "+subjects, " in "))
		}
	}
	clause(byFate[event.HostFailed], [2]string{"failed", "failed"}, "")
	clause(byFate[event.HostUnreachable], [2]string{"is", "are"}, " unreachable")
	clause(unseen, [2]string{"was", "were"}, " unreachable for some tasks")
	clause(byFate[event.Stopped], [2]string{"was", "were"}, " stopped")
	clause(byFate[event.NotReached], [2]string{"was", "were"}, " not reached")
	if r.since != "" {
		return "New since " + r.since + ": " + cmp.Or(strings.Join(clauses, "; "), "nothing")
	}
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

// counted is display.Counted with a verb that agrees.
func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
