// Package report writes the difference between two revisions: for a terminal, for a program, or for a pull request's comment.
package report

import (
	"fmt"
	"slices"
	"strings"

	"playc/cmd/playc/internal/diff/compare"
	"playc/runtime/display"
	"playc/runtime/output"
)

// few is how many hosts, tasks or causes are named before the rest are counted.
const few = 6

func listed(names []string) string {
	if len(names) > few+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}

// Summary is the verdict in one sentence.
func Summary(r *compare.Report) string {
	between := " from " + r.From + " to " + r.To
	var opens []string
	if n := len(ofKind(r, compare.Unknown)); n > 0 {
		opens = append(opens, display.Counted(n, "thing")+" cannot be told without a run")
	}
	if n := len(ofKind(r, compare.Unseen)); n > 0 {
		opens = append(opens, display.Counted(n, "thing")+" could not be followed")
	}
	switch open := strings.Join(opens, " and "); {
	case r.Files == 0 && len(r.Changes)+len(r.CannotTell) == 0:
		return "No change" + between + ": no file differs."
	case len(r.Changes)+len(r.CannotTell) == 0:
		return fmt.Sprintf("No change%s: each of %s does the same, although %s.", between, display.Counted(r.Hosts, "host"), differ(r.Files))
	case len(r.Changes) == 0:
		return "No certain change" + between + ", but " + open + "."
	case len(r.CannotTell) > 0:
		between += "; " + open
	}
	return fmt.Sprintf("%s on %d of %s%s.", display.Counted(len(r.Changes), "change"), len(r.Changed()), display.Counted(r.Hosts, "host"), between)
}

func ofKind(r *compare.Report, kind compare.Kind) []*compare.Change {
	return slices.DeleteFunc(slices.Clone(r.CannotTell), func(c *compare.Change) bool { return c.Kind != kind })
}

// The starts of the sections' titles.
const (
	unknownTitle = "Cannot tell, for "
	unseenTitle  = "Not followed, for "
)

func differ(files int) string {
	if files == 1 {
		return "1 file differs"
	}
	return display.Counted(files, "file") + " differ"
}

// section is the changes that the same hosts have.
type section struct {
	title string
	lines []string
}

func sections(changes []*compare.Change) (all []*section) {
	byHosts := map[string]*section{}
	for _, c := range changes {
		key := strings.Join(c.Hosts, "\n")
		s := byHosts[key]
		if s == nil {
			s = &section{title: hostsOf(c)}
			byHosts[key], all = s, append(all, s)
		}
		s.lines = append(s.lines, linesOf(c)...)
	}
	return all
}

func hostsOf(c *compare.Change) string {
	switch {
	case c.Group != "":
		return fmt.Sprintf("%s (%s)", c.Group, display.Counted(len(c.Hosts), "host"))
	case len(c.Hosts) > few+1:
		return display.Counted(len(c.Hosts), "host") + ": " + listed(c.Hosts)
	}
	return listed(c.Hosts)
}

func title(t compare.Task) string {
	text := strings.TrimSpace(t.Action + " " + t.Target)
	if t.Handler {
		text = "handler " + text
	}
	if t.Name != "" {
		text += "  " + t.Title()
	}
	return strings.TrimSpace(text + "  " + t.Place)
}

// eachOnce lists a task once, and without a target where its hosts or items have several.
func eachOnce(tasks []compare.Task) (once []compare.Task) {
	at := map[string]int{}
	for _, t := range tasks {
		if i, seen := at[t.Place]; seen && once[i].Action == t.Action {
			once[i].Target = ""
		} else {
			at[t.Place], once = len(once), append(once, t)
		}
	}
	return once
}

// linesOf writes a change. The first character of each line is as in a patch.
func linesOf(c *compare.Change) (lines []string) {
	tasks := c.Tasks
	switch sign := map[compare.Kind]string{compare.Added: "+", compare.Removed: "-", compare.Changed: "~", compare.Moved: ">"}[c.Kind]; {
	case c.Play != "":
		lines = append(lines, fmt.Sprintf("%s %s the play %q, with %s", map[compare.Kind]string{compare.Joins: "+", compare.Leaves: "-"}[c.Kind], c.Kind, c.Play, display.Counted(len(tasks), "task")))
		tasks = nil
	case c.Kind == compare.Setting:
		lines = append(lines, "~ settings")
	case sign == "":
		lines, tasks = append(lines, "? "+c.Why), eachOnce(tasks)
	default:
		for _, t := range tasks[:min(len(tasks), few)] {
			lines = append(lines, sign+" "+title(t))
		}
		if len(tasks) > few {
			lines = append(lines, fmt.Sprintf("%s and %d more", sign, len(tasks)-few))
		}
		tasks = nil
	}
	for i, t := range tasks {
		if i == few {
			lines = append(lines, fmt.Sprintf("    and %d more", len(tasks)-few))
			break
		}
		lines = append(lines, "    "+title(t))
	}
	if c.When != "" {
		lines = append(lines, "    if "+c.When)
	}
	for _, p := range c.Parts {
		lines = append(lines, partLines(p)...)
	}
	if len(c.Handlers) > 0 {
		lines = append(lines, "    fires "+listed(c.Handlers))
	}
	var causes []string
	for _, cause := range c.Causes {
		if cause.Place == "" {
			causes = append(causes, cause.What)
		} else if cause.What != "the task" || !slices.ContainsFunc(c.Tasks, func(t compare.Task) bool { return t.Place == cause.Place }) {
			causes = append(causes, cause.Place+" ("+cause.What+")")
		}
	}
	if c.Kind == compare.Unseen && len(c.Causes) > 0 {
		lines[0] += "  " + c.Causes[0].Place
	} else if causes != nil {
		lines = append(lines, "    because of "+listed(causes))
	}
	return lines
}

func partLines(p compare.Part) (lines []string) {
	if p.Note != "" {
		return []string{"    " + p.Name + ": " + p.Note}
	}
	if p.Old, p.New = whereTheyDiffer(p.Old, p.New); p.Old != "" {
		lines = append(lines, "-   "+p.Name+": "+p.Old)
	}
	if p.New != "" {
		lines = append(lines, "+   "+p.Name+": "+p.New)
	}
	if p.Diff != "" && p.Name != "content" {
		lines = append(lines, "    "+p.Name+":")
	}
	for line := range strings.Lines(p.Diff) {
		if line = strings.TrimSuffix(line, "\n"); strings.HasPrefix(line, "@") || strings.HasPrefix(line, `\`) || line == "" {
			lines = append(lines, "    "+line)
		} else {
			lines = append(lines, line[:1]+"     "+line[1:])
		}
	}
	return lines
}

// whereTheyDiffer cuts what two long values have in common, but for a little around the rest.
func whereTheyDiffer(before, after string) (string, string) {
	const long, around = 200, 50
	a, b := []rune(before), []rune(after)
	if min(len(a), len(b)) < long {
		return before, after
	}
	start, end := 0, 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for end < min(len(a), len(b))-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	cut := func(text []rune) string {
		if end > around {
			text = append(slices.Clip(text[:len(text)-end+around]), []rune(" ...")...)
		}
		if start > around {
			return "... " + string(text[start-around:])
		}
		return string(text)
	}
	return cut(a), cut(b)
}

// oneLine keeps a user's text from starting a line of its own.
var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace

// Text is the report for a terminal.
func Text(r *compare.Report) (pieces []display.Piece) {
	add := func(text string, tone display.Tone) {
		pieces = append(pieces, display.Piece{Text: oneLine(text), Tone: tone}, display.Piece{Text: "\n"})
	}
	for i, changes := range [...][]*compare.Change{r.Changes, ofKind(r, compare.Unknown), ofKind(r, compare.Unseen)} {
		for _, s := range sections(changes) {
			add([...]string{"", unknownTitle, unseenTitle}[i]+s.title, display.Included)
			for _, line := range s.lines {
				switch line[0] {
				case '~', '>':
					add(line, display.Changed)
				case '?':
					add(line, display.Warn)
				default:
					add(line, output.DiffTone(line))
				}
			}
			add("", display.Plain)
		}
	}
	add(Summary(r), display.Plain)
	return pieces
}
