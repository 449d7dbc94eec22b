package text

import (
	"fmt"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyre"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

var replace = module.Spec{
	Name:  "ansible.builtin.replace",
	Doc:   "Replaces every match of a regular expression in a file.",
	Files: true, Check: true, Diff: true,
	Params: []argspec.Param{
		pathParam,
		{Name: "regexp", Required: true, Doc: "What to look for. `^` and `$` match at each line."},
		{Name: "replace", Default: "", Doc: "What to put there. It may use the groups."},
		{Name: "after", Doc: "Look only after the match of this."},
		{Name: "before", Doc: "Look only before the match of this."},
		backupParam, validateParam, encodingParam,
	},
	Result: &ir.Record{Name: "replace", Fields: []ir.Field{{Name: "rc", Type: ir.Int}, {Name: "msg", Type: ir.Str}, {Name: "backup_file", Type: ir.Str}}},
	Run:    runReplace,
}

func runReplace(h *module.Handle) *value.Dict {
	d, result := open(h), module.Fields("rc", 0)
	if !d.existed {
		h.Fail("Path "+d.path+" does not exist !", "rc", 257)
	}
	d.text = platform.UnixLines(d.text)
	start, end := 0, len(d.text)
	if after, before := h.Str("after"), h.Str("before"); after+before != "" {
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
	section, count, err := compile(h, h.Str("regexp"), pyre.Multiline).Sub(d.text[start:end], h.Str("replace"), 0)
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
