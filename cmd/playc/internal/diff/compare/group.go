package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"playc/ir/value"
)

// groups gathers the hosts that have the same change.
type groups struct {
	all    []*Change
	byText map[string]*Change
	last   map[*Change]*Change // the group of a change that several hosts have in common
}

// maxExamples bounds for how many hosts of a group the causes are sought.
const maxExamples = 20

// details is what a change does, without its tasks and the lines around those that differ.
func (c *Change) details() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %q %q %q %t", c.Kind, c.Play, c.Why, c.Handlers, c.Indirect)
	for _, p := range c.Parts {
		fmt.Fprintf(&b, "\n%q %q %q %q\n", p.Name, p.Old, p.New, p.Note)
		for line := range strings.Lines(p.Diff) {
			if line[0] == '+' || line[0] == '-' || line[0] == '\\' {
				b.WriteString(line)
			}
		}
	}
	return b.String()
}

func (c *Change) text() string { return c.details() + fmt.Sprint(c.When, c.Tasks) }

// add enters a host's change. order is that of its task in the run.
func (g *groups) add(change *Change, e example, order int) {
	group := g.last[change]
	if group == nil {
		text := change.text()
		if group = g.byText[text]; group == nil {
			copied := *change
			group, copied.order = &copied, order
			g.byText[text], g.all = group, append(g.all, group)
		}
		g.last[change] = group
	}
	if len(group.Hosts) == 0 || group.Hosts[len(group.Hosts)-1] != e.host {
		if group.Hosts = append(group.Hosts, e.host); len(group.examples) < maxExamples {
			group.examples = append(group.examples, e)
		}
	}
}

// merge joins the changes for which key gives the same text. One for which it gives "" stays alone.
func merge(changes []*Change, key func(*Change) string, join func(into, other *Change)) (merged []*Change) {
	first := map[string]*Change{}
	for _, change := range changes {
		k := key(change)
		if into := first[k]; k != "" && into != nil {
			join(into, change)
			into.examples = append(into.examples, change.examples[:min(len(change.examples), max(0, maxExamples-len(into.examples)))]...)
		} else {
			first[k], merged = change, append(merged, change)
		}
	}
	return merged
}

const ownName = "<inventory_hostname>"

// replaceWord replaces a word where no letter or digit touches it: the host db is not in mariadb.
func replaceWord(text, word, with string) string {
	var b strings.Builder
	goesOn := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for at := 0; ; {
		before, after, found := strings.Cut(text[at:], word)
		if b.WriteString(before); !found {
			return b.String()
		} else if at += len(before); goesOn(utf8.DecodeLastRuneInString(text[:at])) || goesOn(utf8.DecodeRuneInString(after)) {
			b.WriteString(word)
		} else {
			b.WriteString(with)
		}
		at += len(word)
	}
}

// generalised is a lone host's change with a Symbol in the place of its name.
func (c *Change) generalised() *Change {
	general, replace := *c, func(text string) string { return replaceWord(text, c.Hosts[0], ownName) }
	general.Tasks, general.Parts, general.When = slices.Clone(c.Tasks), slices.Clone(c.Parts), replace(c.When)
	for i := range general.Tasks {
		general.Tasks[i].Target = replace(general.Tasks[i].Target)
	}
	for i := range general.Parts {
		p := &general.Parts[i]
		p.Old, p.New, p.Note = replace(p.Old), replace(p.New), replace(p.Note)
		var hunks strings.Builder
		for line := range strings.Lines(p.Diff) {
			if line[0] == '@' || line[0] == '\\' {
				hunks.WriteString(line)
			} else {
				hunks.WriteString(line[:1] + replace(line[1:]))
			}
		}
		p.Diff = hunks.String()
	}
	return &general
}

// finish shows once what differs only in the host's own name, and what is the same for several tasks.
func (c *comparer) finish() []*Change {
	changes := merge(c.found.all, func(change *Change) string {
		if len(change.Hosts) > 1 || change.Hosts[0] == "" {
			return ""
		}
		return change.generalised().text()
	}, func(into, other *Change) {
		if len(into.Hosts) == 1 {
			*into = *into.generalised()
		}
		into.Hosts = append(into.Hosts, other.Hosts...)
	})
	slices.SortStableFunc(changes, func(a, b *Change) int { return cmp.Compare(a.order, b.order) })
	changes = merge(changes, func(change *Change) string {
		slices.Sort(change.Hosts)
		if change.Hosts = slices.Compact(change.Hosts); len(change.Tasks) != 1 || change.Play != "" {
			return ""
		} else if file, _, _ := strings.Cut(change.Tasks[0].Place, ":"); change.Kind == Removed {
			return change.details() + fmt.Sprint(change.Hosts, file)
		} else if change.Why == usesResults {
			return fmt.Sprint(usesResults, change.Indirect)
		} else if change.Kind == Added {
			return change.details() + fmt.Sprint(change.Hosts, change.When, change.Tasks[0].Place)
		}
		return change.details() + fmt.Sprint(change.Hosts, change.Parts) // two files are shown as one only if the lines around agree too
	}, func(into, other *Change) {
		if !slices.Contains(into.Tasks, other.Tasks[0]) {
			into.Tasks = append(slices.Clip(into.Tasks), other.Tasks...)
		}
		for _, handler := range other.Handlers {
			if !slices.Contains(into.Handlers, handler) {
				into.Handlers = append(slices.Clip(into.Handlers), handler)
			}
		}
		if into.When != other.When {
			into.When = ""
		}
		if !slices.Equal(into.Hosts, other.Hosts) {
			into.Hosts = hostsOf([]*Change{into, other})
		}
	})
	for _, change := range changes {
		for _, e := range change.examples {
			for _, cause := range c.causes(e) {
				if !slices.Contains(change.Causes, cause) {
					change.Causes = append(slices.Clip(change.Causes), cause)
				}
			}
		}
		change.Group = cmp.Or(groupOf(change.Hosts, c.after.Groups), groupOf(change.Hosts, c.before.Groups))
	}
	return changes
}

// groupOf names a group that has just these hosts, which are sorted.
func groupOf(hosts []string, groups *value.Dict) (found string) {
	for name, members := range groups.All() {
		if list, _ := members.(*value.List); len(hosts) > 1 && list.Len() == len(hosts) && !slices.ContainsFunc(list.Items(), func(member value.Value) bool {
			_, found := slices.BinarySearch(hosts, value.Text(member))
			return !found
		}) {
			if found = name; name != "all" && name != "ungrouped" {
				break
			}
		}
	}
	return found
}
