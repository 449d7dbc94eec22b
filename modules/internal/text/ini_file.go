package text

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type iniFileArgs struct {
	Path                 string              `aliases:"dest" type:"path" is:"required" doc:"The file to edit."`
	Section              string              `doc:"The section. Without one, the lines before the first."`
	SectionHasValues     []sectionCondition  `doc:"Tells sections of one name apart by what they hold."`
	Option               string              `doc:"The option. Without one, the section itself is meant."`
	Value                argspec.Opt[string] `doc:"Its value."`
	Values               []string            `doc:"Its values, each on a line."`
	State                string              `default:"present" choices:"absent|present" doc:"Whether it should be there."`
	Exclusive            bool                `default:"true" doc:"Act on the option's lines with other values too."`
	AllowNoValue         bool                `default:"false" doc:"Allow an option without '='."`
	NoExtraSpaces        bool                `default:"false" doc:"Write no spaces around '='."`
	IgnoreSpaces         bool                `default:"false" doc:"Leave a line that differs only in those spaces."`
	ModifyInactiveOption bool                `default:"true" doc:"Reuse a line that is commented out."`
	Create               bool                `default:"true" doc:"Make the file if it is missing."`
	Follow               bool                `default:"false" doc:"Write through a link."`
	Backup               bool                `default:"false" doc:"Keep the old file under a dated name."`
}

type sectionCondition struct {
	Option string              `is:"required" doc:"An option that the section must have."`
	Value  argspec.Opt[string] `doc:"The value that it must have."`
	Values []string            `doc:"The values, one of which it must have."`
}

func (sectionCondition) Rules() argspec.Rules {
	return argspec.Rules{MutuallyExclusive: [][]string{{"value", "values"}}}
}

var iniFile = module.Spec{
	Name:  "community.general.ini_file",
	Doc:   "Sets or removes an option or a section of an INI file, and keeps the rest as it is.",
	Files: true, Check: true, Diff: true,
	Rules:  argspec.Rules{MutuallyExclusive: [][]string{{"value", "values"}}},
	Result: &ir.Record{Name: "ini_file", Fields: []ir.Field{{Name: "msg", Type: ir.Str}, {Name: "path", Type: ir.Str}, {Name: "backup_file", Type: ir.Str}}},
	Main:   module.Func[iniFileArgs](runIniFile),
}

func runIniFile(h *module.Handle, args *iniFileArgs) *value.Dict {
	file := args.Path
	e := iniEdit{args: args, option: args.Option, values: valuesOf(args.Value, args.Values), msg: "OK"}
	if args.State == "present" && !args.AllowNoValue && e.values == nil {
		h.Fail("Parameter 'value(s)' must be defined if state=present and allow_no_value=False.")
	}
	if args.Follow && h.IsLink(file) {
		file = h.RealPath(file)
	}
	before, err := h.ReadText(file)
	if h.Exists(file) {
		h.Must(err)
	} else if !args.Create {
		h.Fail("Destination "+file+" does not exist!", "rc", 257)
	}
	before = platform.UnixLines(decode(h, file, before, "utf-8-sig"))
	// As in the reference, an empty file starts as one empty line.
	after := strings.Join(e.apply(splitLines(strings.TrimSuffix(before, "\n")+"\n")), "")
	changed := e.msg != "OK" || before != "" && before != after
	diff := module.TextDiff(args.Path+" (content)", "", "")
	if h.Diff {
		module.Add(diff, "before", before, "after", after)
	}
	result := module.Fields("changed", changed, "diff", diff, "msg", e.msg, "path", args.Path)
	if changed && !h.Check {
		if h.Must(h.MkdirAll(path.Dir(file), 0o777)); args.Backup {
			module.Add(result, "backup_file", h.Backup(file))
		}
		h.Must(h.Replace(file, strings.NewReader(after), module.Replacement{Attributes: h.Attributes(), Unsafe: h.UnsafeWrites()}))
	}
	if !h.Check && h.Exists(file) && h.SetAttributes(file, h.Attributes(), nil) {
		module.Add(result, "changed", true)
	}
	return result
}

// valuesOf returns value or values, without repeats.
func valuesOf(one argspec.Opt[string], several []string) (values []string) {
	if one.Given {
		return []string{one.V}
	}
	for _, text := range several {
		if !slices.Contains(values, text) {
			values = append(values, text)
		}
	}
	return values
}

// iniEdit is one task's change to the lines of a file. msg stays "OK" until it changes something.
type iniEdit struct {
	args   *iniFileArgs
	option string
	values []string // those that have no line yet
	msg    string
}

// setting is what a line says of an option.
type setting struct {
	found, commented bool
	value            string
}

func settingOf(option, line string) setting {
	line = strings.TrimLeft(strings.TrimSuffix(line, "\n"), " \t")
	for _, commented := range [...]bool{false, true} {
		if commented {
			if line == "" || line[0] != '#' && line[0] != ';' {
				break
			}
			line = strings.TrimLeft(line[1:], " \t")
		}
		if rest, ok := strings.CutPrefix(line, option); ok {
			if rest = strings.TrimLeft(rest, " \t"); rest == "" || rest[0] == '=' {
				return setting{true, commented, strings.TrimLeft(strings.TrimPrefix(rest, "="), " \t")}
			}
		}
	}
	return setting{}
}

func (e *iniEdit) line(option, value string) string {
	if e.args.NoExtraSpaces {
		return option + "=" + value + "\n"
	}
	return option + " = " + value + "\n"
}

func (e *iniEdit) apply(lines []string) []string {
	start, end := e.findSection(lines)
	switch present := e.args.State == "present"; {
	case start < 0 && present:
		return append(lines, e.newSection()...)
	case start < 0, present && e.option == "":
		return lines
	case present:
		return slices.Concat(lines[:start], e.set(slices.Clone(lines[start:end])), lines[end:])
	case e.option == "":
		if start > 0 {
			start--
		}
		e.msg = "section removed"
		return slices.Delete(lines, start, end)
	}
	kept := slices.DeleteFunc(slices.Clone(lines[start:end]), func(line string) bool {
		s := settingOf(e.option, line)
		return s.found && !s.commented && (e.args.Exclusive || slices.Contains(e.values, s.value))
	})
	if len(kept) != end-start {
		e.msg = "option changed"
	}
	return slices.Replace(lines, start, end, kept...)
}

// heading is the section's name. Where the lines before the first section lack section_has_values, the reference
// adds one under a fixed name, and each engine has to find the other's.
func (e *iniEdit) heading() string {
	return cmp.Or(e.args.Section, "ad01e11446efb704fcdbdb21f2c43757423d91c5")
}

// findSection returns the lines under the section's heading. start is -1 if there is no such section.
func (e *iniEdit) findSection(lines []string) (start, end int) {
	name := strings.TrimSpace(e.heading())
	for start = 0; start <= len(lines); start = end + 1 {
		for end = start; end < len(lines) && lines[end][0] != '['; end++ {
		}
		named := start == 0 && e.args.Section == ""
		if start > 0 {
			rest, ok := strings.CutPrefix(strings.TrimSpace(lines[start-1][1:]), name)
			named = ok && strings.HasPrefix(strings.TrimSpace(rest), "]")
		}
		if named && e.qualifies(lines[start:end]) {
			return start, end
		}
	}
	return -1, -1
}

func (e *iniEdit) qualifies(section []string) bool {
	for _, condition := range e.args.SectionHasValues {
		values := valuesOf(condition.Value, condition.Values)
		if !slices.ContainsFunc(section, func(line string) bool {
			s := settingOf(condition.Option, line)
			return s.found && (values == nil || slices.Contains(values, s.value))
		}) {
			return false
		}
	}
	return true
}

// set gives the option its values. Lines that have one of them stay, then lines with others
// are reused or dropped, and what is left is added after the section's last setting.
func (e *iniEdit) set(section []string) []string {
	bare := e.args.AllowNoValue
	needsBare := bare
	var others []int
	for i, line := range section {
		s := settingOf(e.option, line)
		if !s.found || s.commented && !e.args.ModifyInactiveOption {
			continue
		}
		switch at := slices.Index(e.values, s.value); {
		case at >= 0 && (s.value != "" || !bare):
			e.rewrite(section, i, e.line(e.option, s.value))
			e.values, needsBare = slices.Delete(e.values, at, at+1), false
		case at >= 0, len(e.values) == 0 && needsBare:
			e.rewrite(section, i, e.option+"\n")
			e.values, needsBare = slices.DeleteFunc(e.values, func(v string) bool { return v == "" }), false
		default:
			others = append(others, i)
		}
	}
	if e.args.Exclusive && !bare {
		for ; len(others) > 0 && len(e.values) > 0; others, e.values = others[1:], e.values[1:] {
			e.rewrite(section, others[0], e.line(e.option, e.values[0]))
		}
		for _, i := range slices.Backward(others) {
			section, e.msg = slices.Delete(section, i, i+1), "option changed"
		}
	}
	added := e.optionLines(e.option, e.values, needsBare)
	if added != nil {
		e.msg = "option added"
	}
	last := indexOf(section, false, func(line string) bool { return !strings.ContainsAny(strings.TrimLeft(line, " \t")[:1], "#;\n") })
	return slices.Insert(section, last+1, added...)
}

func (e *iniEdit) rewrite(section []string, at int, line string) {
	old := settingOf(e.option, section[at])
	if section[at] != line && (!e.args.IgnoreSpaces || old != settingOf(e.option, line)) {
		section[at], e.msg = line, "option changed"
	}
}

// optionLines has a line for each value or, with none and bare set, the option alone.
func (e *iniEdit) optionLines(option string, values []string, bare bool) (lines []string) {
	for _, text := range values {
		lines = append(lines, e.line(option, text))
	}
	if lines == nil && bare {
		return []string{option + "\n"}
	}
	return lines
}

func (e *iniEdit) newSection() []string {
	lines, bare := []string{"[" + e.heading() + "]\n"}, e.args.AllowNoValue
	for _, condition := range e.args.SectionHasValues {
		if option := condition.Option; option != e.option {
			lines = append(lines, e.optionLines(option, valuesOf(condition.Value, condition.Values), bare)...)
		} else if !e.args.Exclusive {
			e.values = append(e.values, slices.DeleteFunc(valuesOf(condition.Value, condition.Values), func(v string) bool { return slices.Contains(e.values, v) })...)
		}
	}
	if e.msg = "only section added"; e.option == "" {
		return lines
	}
	e.msg = "section and option added"
	return append(lines, e.optionLines(e.option, e.values, bare)...)
}
