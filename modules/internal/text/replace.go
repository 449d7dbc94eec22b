package text

import (
	"fmt"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyre"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type replaceArgs struct {
	Path    string `aliases:"dest destfile name" type:"path" is:"required" doc:"The file to edit."`
	Regexp  string `is:"required" doc:"What to look for. '^' and '$' match at each line."`
	Replace string `default:"" doc:"What to put there. It may use the groups."`
	After   string `doc:"Look only after the match of this."`
	Before  string `doc:"Look only before the match of this."`
	savingArgs
}

var replace = module.Spec{
	Name:  "ansible.builtin.replace",
	Doc:   "Replaces every match of a regular expression in a file.",
	Files: true, Check: true, Diff: true,
	Result: &ir.Record{Name: "replace", Fields: []ir.Field{{Name: "rc", Type: ir.Int}, {Name: "msg", Type: ir.Str}, {Name: "backup_file", Type: ir.Str}}},
	Main:   module.Func[replaceArgs](runReplace),
}

func runReplace(h *module.Handle, args *replaceArgs) *value.Dict {
	d, result := open(h, args.Path, args.savingArgs), module.Fields("rc", 0)
	if !d.existed {
		h.Fail("Path "+d.path+" does not exist !", "rc", 257)
	}
	d.text = platform.UnixLines(d.text)
	start, end := 0, len(d.text)
	if after, before := args.After, args.Before; after+before != "" {
		between := "(?P<subsection>.*)"
		if after != "" && before != "" {
			between = "(?P<subsection>.*?)"
		}
		re := compile(h, after+between+before, pyre.DotAll)
		match := re.find(d.text)
		if match == nil {
			return module.Add(result, "msg", "Pattern for before/after params did not match the given file: "+re.String(), "changed", false)
		}
		if start, end = match.Span(re.GroupIndex("subsection")); start < 0 {
			h.Fail("after and before must each be one pattern: put an alternation in parentheses")
		}
	}
	section, count, err := compile(h, args.Regexp, pyre.Multiline).Sub(d.text[start:end], args.Replace, 0)
	if err != nil {
		h.Fail("Unable to process replace due to error: " + err.Error())
	}
	text, msg := d.text[:start]+section+d.text[end:], ""
	if text != d.text {
		if msg = fmt.Sprintf("%d replacements made", count); h.Diff {
			result.Set("diff", module.TextDiff(d.path, d.text, text))
		}
	}
	e := d.finish(text, msg != "", msg)
	if d.backup != "" {
		module.Add(result, "backup_file", d.backup)
	}
	return module.Add(result, "msg", e.msg, "changed", e.changed)
}
