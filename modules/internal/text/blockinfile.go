package text

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

type blockinfileArgs struct {
	Path           string              `aliases:"dest destfile name" type:"path" is:"required" doc:"The file to edit."`
	State          string              `default:"present" choices:"absent|present" doc:"Whether the block should be there."`
	Block          string              `aliases:"content" default:"" doc:"The lines. Without any, the block is removed."`
	Marker         string              `default:"# {mark} ANSIBLE MANAGED BLOCK" doc:"The form of the marker lines."`
	MarkerBegin    string              `default:"BEGIN" doc:"What '{mark}' is in the first marker."`
	MarkerEnd      string              `default:"END" doc:"What '{mark}' is in the second."`
	Insertafter    argspec.Opt[string] `doc:"Put a new block after the last line that matches this, or at 'EOF'."`
	Insertbefore   argspec.Opt[string] `doc:"Put a new block before the last line that matches this, or at 'BOF'."`
	PrependNewline bool                `default:"false" doc:"Keep an empty line before the block."`
	AppendNewline  bool                `default:"false" doc:"Keep an empty line after the block."`
	Create         bool                `default:"false" doc:"Make the file if it is missing."`
	savingArgs
}

var blockinfile = module.Spec{
	Name:  "ansible.builtin.blockinfile",
	Doc:   "Keeps a block of lines between two marker lines.",
	Files: true, Check: true, Diff: true,
	Rules:  argspec.Rules{MutuallyExclusive: [][]string{{"insertbefore", "insertafter"}}},
	Result: &ir.Record{Name: "blockinfile", Fields: []ir.Field{{Name: "msg", Type: ir.Str}, {Name: "backup_file", Type: ir.Str}}},
	Main:   module.Func[blockinfileArgs](runBlockinfile),
}

func runBlockinfile(h *module.Handle, args *blockinfileArgs) *value.Dict {
	d, present := open(h, args.Path, args.savingArgs), args.State == "present"
	if !d.existed && !args.Create {
		h.Fail("Path "+d.path+" does not exist !", "rc", 257)
	} else if !d.existed && !present {
		return module.Fields("changed", false, "msg", "File "+d.path+" not present")
	}
	marker := func(mark string) string {
		line, _, err := compile(h, `\{mark\}`, 0).Sub(args.Marker, mark, 0) // which reads backslashes, as in the reference
		h.Must(err)
		return line + "\n"
	}
	begin, end := marker(args.MarkerBegin), marker(args.MarkerEnd)
	lines, at := cutBlock(splitLines(d.text), begin, end)
	if at < 0 {
		at = blockPlace(h, args, d.text, lines)
	}
	var block []string
	msg := "Block removed"
	if body := args.Block; present && body != "" {
		block, msg = []string{begin, strings.TrimSuffix(body, "\n") + "\n", end}, "Block inserted"
	}
	if present && args.PrependNewline && at > 0 && lines[at-1] != "\n" {
		block = slices.Insert(block, 0, "\n")
	}
	if present && args.AppendNewline && at < len(lines) && lines[at] != "\n" {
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
func blockPlace(h *module.Handle, args *blockinfileArgs, text string, lines []string) int {
	after, source := args.Insertafter.Given, args.Insertafter.V+args.Insertbefore.V
	switch {
	case !after && source == "BOF":
		return 0
	case !after && !args.Insertbefore.Given, after && source == "EOF":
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
