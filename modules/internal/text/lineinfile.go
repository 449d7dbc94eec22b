package text

import (
	"fmt"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

var lineinfile = module.Spec{
	Name:  "ansible.builtin.lineinfile",
	Doc:   "Makes sure that a line is in a file, or that matching lines are not.",
	Files: true, Check: true, Diff: true,
	Params: []argspec.Param{
		pathParam,
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the line should be there."},
		{Name: "line", Aliases: []string{"value"}, Doc: "The line."},
		{Name: "regexp", Aliases: []string{"regex"}, Doc: "Finds the line to replace, or those to remove."},
		{Name: "search_string", Doc: "The same, as plain text."},
		{Name: "backrefs", Type: argspec.Bool, Default: false, Doc: "`line` may use the groups of `regexp`, and is never added."},
		{Name: "insertafter", Doc: "Add the line after the one that matches this, or at `EOF` or `BOF`."},
		{Name: "insertbefore", Doc: "Add the line before the one that matches this, or at `BOF`."},
		{Name: "firstmatch", Type: argspec.Bool, Default: false, Doc: "Go by the first match, not the last."},
		{Name: "create", Type: argspec.Bool, Default: false, Doc: "Make the file if it is missing."},
		backupParam, validateParam, encodingParam,
	},
	Rules:  argspec.Rules{MutuallyExclusive: [][]string{{"insertbefore", "insertafter"}, {"regexp", "search_string"}, {"backrefs", "search_string"}}},
	Result: &ir.Record{Name: "lineinfile", Fields: []ir.Field{{Name: "msg", Type: ir.Str}, {Name: "backup", Type: ir.Str}, {Name: "found", Type: ir.Int}}},
	Run:    runLineinfile,
}

func runLineinfile(h *module.Handle) *value.Dict {
	const matchesAll = " is an empty string, which will match every line in the file. " +
		"This may have unintended consequences, such as replacing the last line in the file rather than appending."
	if h.Given("regexp") && h.Str("regexp") == "" {
		h.Warn("The regular expression" + matchesAll + " If this is desired, use '^' to match every line in the file and avoid this warning.")
	} else if h.Given("search_string") && h.Str("search_string") == "" {
		h.Warn("The search string" + matchesAll)
	}
	d := open(h)
	d.text = platform.UnixLines(d.text)
	if h.Str("state") == "absent" {
		return removeLines(d)
	}
	switch {
	case h.Bool("backrefs") && !h.Given("regexp"):
		h.Fail("regexp is required with backrefs=true")
	case !h.Given("line"):
		h.Fail("line is required with state=present")
	case !d.existed && !h.Bool("create"):
		h.Fail("Destination "+d.path+" does not exist !", "rc", 257)
	}
	lines, msg := placeLine(h, splitLines(d.text))
	e := d.finish(strings.Join(lines, ""), msg != "", msg)
	return module.Fields("changed", e.changed, "msg", e.msg, "backup", d.backup, "diff", e.diff)
}

// selector returns the test that regexp or search_string stands for, or nil.
func selector(h *module.Handle) func(line string) bool {
	if h.Given("regexp") {
		re := compile(h, h.Str("regexp"), 0)
		return func(line string) bool { return re.find(line) != nil }
	}
	if needle := h.Str("search_string"); h.Given("search_string") {
		return func(line string) bool { return strings.Contains(line, needle) }
	}
	return nil
}

// indexOf returns the first or the last line that passes a test, or -1.
func indexOf(lines []string, first bool, test func(string) bool) int {
	if first {
		return slices.IndexFunc(lines, test)
	}
	for i, line := range slices.Backward(lines) {
		if test(line) {
			return i
		}
	}
	return -1
}

// placeLine returns the lines with the wanted one among them, and what it did, if anything.
func placeLine(h *module.Handle, lines []string) (placed []string, msg string) {
	line, first := h.Str("line"), h.Bool("firstmatch")
	isLine := func(other string) bool { return strings.TrimRight(other, "\n") == line }
	at, anchor := -1, -1
	if selects := selector(h); selects != nil {
		at = indexOf(lines, first, selects)
	}
	if at >= 0 && h.Bool("backrefs") {
		var err error
		line, err = compile(h, h.Str("regexp"), 0).find(lines[at]).Expand(line)
		h.Must(err)
	} else if at < 0 {
		anchor = findAnchor(h, lines, isLine)
		searched := lines
		// With firstmatch, the reference stops looking for the line itself at the anchor.
		if first && anchor >= 0 {
			searched = lines[:anchor]
		}
		at = indexOf(searched, false, isLine)
	}
	if at >= 0 {
		if line = strings.TrimSuffix(line, "\n") + "\n"; lines[at] == line {
			return lines, ""
		}
		return slices.Replace(lines, at, at+1, line), "line replaced"
	}
	switch {
	case h.Bool("backrefs"):
		return lines, ""
	case h.Str("insertbefore") == "BOF" || h.Str("insertafter") == "BOF":
		at = 0
	case anchor < 0:
		at = len(lines)
	case h.Given("insertbefore"):
		at = anchor
	case anchor+1 < len(lines) && isLine(lines[anchor+1]):
		return lines, ""
	default:
		at = anchor + 1
	}
	return insertLines(lines, at, line+"\n"), "line added"
}

// findAnchor returns the line that insertafter or insertbefore points at, or -1.
func findAnchor(h *module.Handle, lines []string, isLine func(string) bool) int {
	source := h.Str("insertafter") + h.Str("insertbefore")
	if source == "" || source == "BOF" || h.Str("insertafter") == "EOF" {
		return -1
	}
	re := compile(h, source, 0)
	return indexOf(lines, h.Bool("firstmatch"), func(line string) bool { return !isLine(line) && re.find(line) != nil })
}

// insertLines adds lines, ending the one before them if it lacks its newline.
func insertLines(lines []string, at int, added ...string) []string {
	if at > 0 && !strings.HasSuffix(lines[at-1], "\n") {
		lines[at-1] += "\n"
	}
	return slices.Insert(lines, at, added...)
}

func removeLines(d *document) *value.Dict {
	h := d.h
	selects := selector(h)
	if selects == nil && !h.Given("line") {
		h.Fail("one of line, search_string, or regexp is required with state=absent")
	} else if selects == nil {
		selects = func(line string) bool { return strings.TrimRight(line, "\n") == h.Str("line") }
	}
	if !d.existed {
		return module.Fields("changed", false, "msg", "file not present")
	}
	lines := splitLines(d.text)
	found, msg := len(lines), ""
	lines = slices.DeleteFunc(lines, selects)
	if found -= len(lines); found > 0 {
		msg = fmt.Sprintf("%d line(s) removed", found)
	}
	e := d.finish(strings.Join(lines, ""), found > 0, msg)
	return module.Fields("changed", e.changed, "found", found, "msg", e.msg, "backup", d.backup, "diff", e.diff)
}
