package text

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

var blockinfile = module.Spec{
	Name:  "ansible.builtin.blockinfile",
	Doc:   "Keeps a block of lines between two marker lines.",
	Files: true, Check: true, Diff: true,
	Params: []argspec.Param{
		pathParam,
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the block should be there."},
		{Name: "block", Aliases: []string{"content"}, Default: "", Doc: "The lines. Without any, the block is removed."},
		{Name: "marker", Default: "# {mark} ANSIBLE MANAGED BLOCK", Doc: "The form of the marker lines."},
		{Name: "marker_begin", Default: "BEGIN", Doc: "What `{mark}` is in the first marker."},
		{Name: "marker_end", Default: "END", Doc: "What `{mark}` is in the second."},
		{Name: "insertafter", Doc: "Put a new block after the last line that matches this, or at `EOF`."},
		{Name: "insertbefore", Doc: "Put a new block before the last line that matches this, or at `BOF`."},
		{Name: "prepend_newline", Type: argspec.Bool, Default: false, Doc: "Keep an empty line before the block."},
		{Name: "append_newline", Type: argspec.Bool, Default: false, Doc: "Keep an empty line after the block."},
		{Name: "create", Type: argspec.Bool, Default: false, Doc: "Make the file if it is missing."},
		backupParam, validateParam, encodingParam,
	},
	Rules:  argspec.Rules{MutuallyExclusive: [][]string{{"insertbefore", "insertafter"}}},
	Result: &ir.Record{Name: "blockinfile", Fields: []ir.Field{{Name: "msg", Type: ir.Str}, {Name: "backup_file", Type: ir.Str}}},
	Run:    runBlockinfile,
}

func runBlockinfile(h *module.Handle) *value.Dict {
	d, present := open(h), h.Str("state") == "present"
	if !d.existed && !h.Bool("create") {
		h.Fail("Path "+d.path+" does not exist !", "rc", 257)
	} else if !d.existed && !present {
		return module.Fields("changed", false, "msg", "File "+d.path+" not present")
	}
	marker := func(mark string) string {
		line, _, err := compile(h, `\{mark\}`, 0).Sub(h.Str("marker"), h.Str(mark), 0) // which reads backslashes, as in the reference
		h.Must(err)
		return line + "\n"
	}
	begin, end := marker("marker_begin"), marker("marker_end")
	lines, at := cutBlock(splitLines(d.text), begin, end)
	if at < 0 {
		at = blockPlace(h, d.text, lines)
	}
	var block []string
	msg := "Block removed"
	if body := h.Str("block"); present && body != "" {
		block, msg = []string{begin, strings.TrimSuffix(body, "\n") + "\n", end}, "Block inserted"
	}
	if present && h.Bool("prepend_newline") && at > 0 && lines[at-1] != "\n" {
		block = slices.Insert(block, 0, "\n")
	}
	if present && h.Bool("append_newline") && at < len(lines) && lines[at] != "\n" {
		block = append(block, "\n")
	}
	text := strings.Join(insertLines(lines, at, block...), "")
	if !d.existed {
		msg = "File created"
	} else if text == d.text {
		msg = ""
	}
	e := d.finish(text, msg != "", msg)
	result := module.Fields("changed", e.changed, "msg", e.msg, "diff", e.diff)
	if d.backup != "" {
		module.Add(result, "backup_file", d.backup)
	}
	return result
}

// cutBlock takes out the lines from one marker to the other, and says where they were, or -1.
func cutBlock(lines []string, begin, end string) (rest []string, at int) {
	first := indexOf(lines, false, func(line string) bool { return line == begin })
	last := indexOf(lines, false, func(line string) bool { return line == end })
	if first < 0 || last < 0 {
		return lines, -1
	}
	return slices.Delete(lines, min(first, last), max(first, last)+1), min(first, last)
}

// blockPlace is where a new block goes. A pattern with the flag m is matched against the whole text.
func blockPlace(h *module.Handle, text string, lines []string) int {
	after, source := h.Given("insertafter"), h.Str("insertafter")+h.Str("insertbefore")
	switch {
	case !after && source == "BOF":
		return 0
	case !after && !h.Given("insertbefore"), after && source == "EOF":
		return len(lines)
	}
	re, at := compile(h, source, 0), -1
	if flags, _, _ := strings.Cut(source, ")"); !strings.HasPrefix(flags, "(?") || strings.Trim(flags[2:], "aiLmsux") != "" || !strings.Contains(flags, "m") {
		at = indexOf(lines, false, func(line string) bool { return re.find(line) != nil })
	} else if match := re.find(text); match != nil && after {
		at = strings.Count(text[:match.End()], "\n")
	} else if match != nil {
		at = strings.Count(text[:match.Start()], "\n")
	}
	if at < 0 {
		return len(lines)
	} else if after {
		return min(at+1, len(lines))
	}
	return at
}
