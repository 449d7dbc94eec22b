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

type lineinfileArgs struct {
	Path         string              `aliases:"dest destfile name" type:"path" is:"required" doc:"The file to edit."`
	State        string              `default:"present" choices:"absent|present" doc:"Whether the line should be there."`
	Line         argspec.Opt[string] `aliases:"value" doc:"The line."`
	Regexp       argspec.Opt[string] `aliases:"regex" doc:"Finds the line to replace, or those to remove."`
	SearchString argspec.Opt[string] `doc:"The same, as plain text."`
	Backrefs     bool                `default:"false" doc:"'line' may use the groups of 'regexp', and is never added."`
	Insertafter  string              `doc:"Add the line after the one that matches this, or at 'EOF' or 'BOF'."`
	Insertbefore argspec.Opt[string] `doc:"Add the line before the one that matches this, or at 'BOF'."`
	Firstmatch   bool                `default:"false" doc:"Go by the first match, not the last."`
	Create       bool                `default:"false" doc:"Make the file if it is missing."`
	savingArgs
}

var lineinfile = module.Spec{
	Name:  "ansible.builtin.lineinfile",
	Doc:   "Makes sure that a line is in a file, or that matching lines are not.",
	Files: true, Check: true, Diff: true,
	Rules:  argspec.Rules{MutuallyExclusive: [][]string{{"insertbefore", "insertafter"}, {"regexp", "search_string"}, {"backrefs", "search_string"}}},
	Result: &ir.Record{Name: "lineinfile", Fields: []ir.Field{{Name: "msg", Type: ir.Str}, {Name: "backup", Type: ir.Str}, {Name: "found", Type: ir.Int}}},
	Main:   module.Func[lineinfileArgs](runLineinfile),
}

func runLineinfile(h *module.Handle, args *lineinfileArgs) *value.Dict {
	const matchesAll = " is an empty string, which will match every line in the file. " +
		"This may have unintended consequences, such as replacing the last line in the file rather than appending."
	if args.Regexp.Given && args.Regexp.V == "" {
		h.Warn("The regular expression" + matchesAll + " If this is desired, use '^' to match every line in the file and avoid this warning.")
	} else if args.SearchString.Given && args.SearchString.V == "" {
		h.Warn("The search string" + matchesAll)
	}
	d := open(h, args.Path, args.savingArgs)
	d.text = platform.UnixLines(d.text)
	if args.State == "absent" {
		return removeLines(d, args)
	}
	switch {
	case args.Backrefs && !args.Regexp.Given:
		h.Fail("regexp is required with backrefs=true")
	case !args.Line.Given:
		h.Fail("line is required with state=present")
	case !d.existed && !args.Create:
		h.Fail("Destination "+d.path+" does not exist !", "rc", 257)
	}
	lines, msg := placeLine(h, args, splitLines(d.text))
	e := d.finish(strings.Join(lines, ""), msg != "", msg)
	return module.Fields("changed", e.changed, "msg", e.msg, "backup", d.backup, "diff", e.diff)
}

// selector returns the test that regexp or search_string stands for, or nil.
func selector(h *module.Handle, args *lineinfileArgs) func(line string) bool {
	if args.Regexp.Given {
		re := compile(h, args.Regexp.V, 0)
		return func(line string) bool { return re.find(line) != nil }
	}
	if needle := args.SearchString.V; args.SearchString.Given {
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
func placeLine(h *module.Handle, args *lineinfileArgs, lines []string) (placed []string, msg string) {
	line, first := args.Line.V, args.Firstmatch
	isLine := func(other string) bool { return strings.TrimRight(other, "\n") == line }
	at, anchor := -1, -1
	if selects := selector(h, args); selects != nil {
		at = indexOf(lines, first, selects)
	}
	if at >= 0 && args.Backrefs {
		var err error
		line, err = compile(h, args.Regexp.V, 0).find(lines[at]).Expand(line)
		h.Must(err)
	} else if at < 0 {
		anchor = findAnchor(h, args, lines, isLine)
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
	case args.Backrefs:
		return lines, ""
	case args.Insertbefore.V == "BOF" || args.Insertafter == "BOF":
		at = 0
	case anchor < 0:
		at = len(lines)
	case args.Insertbefore.Given:
		at = anchor
	case anchor+1 < len(lines) && isLine(lines[anchor+1]):
		return lines, ""
	default:
		at = anchor + 1
	}
	return insertLines(lines, at, line+"\n"), "line added"
}

// findAnchor returns the line that insertafter or insertbefore points at, or -1.
func findAnchor(h *module.Handle, args *lineinfileArgs, lines []string, isLine func(string) bool) int {
	source := args.Insertafter + args.Insertbefore.V
	if source == "" || source == "BOF" || args.Insertafter == "EOF" {
		return -1
	}
	re := compile(h, source, 0)
	return indexOf(lines, args.Firstmatch, func(line string) bool { return !isLine(line) && re.find(line) != nil })
}

// insertLines adds lines, ending the one before them if it lacks its newline.
func insertLines(lines []string, at int, added ...string) []string {
	if at > 0 && !strings.HasSuffix(lines[at-1], "\n") {
		lines[at-1] += "\n"
	}
	return slices.Insert(lines, at, added...)
}

func removeLines(d *document, args *lineinfileArgs) *value.Dict {
	h := d.h
	selects := selector(h, args)
	if selects == nil && !args.Line.Given {
		h.Fail("one of line, search_string, or regexp is required with state=absent")
	} else if selects == nil {
		selects = func(line string) bool { return strings.TrimRight(line, "\n") == args.Line.V }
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
