package dump

import (
	"slices"
	"strings"
	"unicode/utf8"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// Line is one line of a listing. Its Head is a keyword, and its Remark stands at the right.
type Line struct{ Indent, Head, Text, Remark string }

// Include is what a dynamic include brings in.
type Include struct {
	Body     *ir.Func
	Handlers []*ir.Handler
}

// Template is a file that a task renders.
type Template struct {
	Path  string
	Reads []string // variables, with their values
	Text  string
}

// width bounds the lines of a listing.
const width = 120

// lister writes a program for people. No line holds a position or a number, so an edit changes only its own lines.
type lister struct {
	writer
	lines      []Line
	shown      map[string]bool // the included files
	everywhere []string        // the play's keywords, which its tasks do not repeat
	handlers   []*ir.Handler
	templates  []Template
}

// Listing returns each task in a few lines: its loop, its conditions, its call and what follows that.
func Listing(p *ir.Program, o Options) []Line {
	l := &lister{writer: writer{Options: o}}
	for _, play := range p.Plays {
		start := len(l.lines)
		if start > 0 {
			l.lines = append(l.lines, Line{})
		}
		l.add("", "play", title(play.Name), l.file(play.Pos))
		for keyword, v := range play.Keywords.All() {
			l.add("  ", keyword, Value(v), "")
		}
		l.everywhere = nil
		for keyword, v := range play.Scope.Keywords.All() {
			if ir.KeywordKind(keyword) != 0 && keyword != "name" && !play.Keywords.Has(keyword) || keyword == "environment" && !play.Scope.Keywords.Has("no_log") {
				l.everywhere = append(l.everywhere, argument(value.String(keyword), expression{text: Value(v)}))
			}
		}
		if l.everywhere != nil {
			l.add("  ", "with", strings.Join(l.everywhere, " "), "")
		}
		head := len(l.lines)
		l.shown, l.handlers = map[string]bool{}, slices.Clone(play.Handlers)
		l.tasks(play.Body, "  ")
		for i := 0; i < len(l.handlers); i++ {
			l.tasks(l.handlers[i].Body, "  ")
		}
		if len(l.lines) == head && o.Keep != nil {
			l.lines = l.lines[:start]
		}
	}
	slices.SortStableFunc(l.templates, func(a, b Template) int { return strings.Compare(a.Path, b.Path) })
	for _, t := range l.templates {
		l.lines = append(l.lines, Line{})
		if l.add("", "template", l.file(diag.Pos{File: t.Path}), ""); t.Reads != nil {
			l.add("  ", "reads", strings.Join(t.Reads, ", "), "")
		}
		for line := range strings.Lines(t.Text) {
			l.add("  ", "|", strings.TrimRight(line, "\r\n"), "")
		}
	}
	return l.lines
}

// Render joins the parts of a line, after paint has seen each.
func (l Line) Render(head, remark func(string) string) string {
	text := strings.TrimRight(l.Indent+head(l.Head)+" "+l.Text, " ")
	if l.Head == "" {
		text = l.Indent + l.Text
	}
	if l.Remark == "" {
		return text
	}
	used := utf8.RuneCountInString(strings.TrimRight(l.Indent+l.Head+" "+l.Text, " "))
	column := min(remarkColumn, width-2-utf8.RuneCountInString(l.Remark))
	return text + strings.Repeat(" ", max(0, column-used)+2) + remark(l.Remark)
}

func (l *lister) file(pos diag.Pos) string { return l.place(diag.Pos{File: pos.File}) }

// add wraps text at the width: at a space outside quotes if there is one, or else at any.
func (l *lister) add(indent, head, text, remark string) {
	const narrowest = 40
	for rest := []rune(text); ; indent, head = indent+strings.Repeat(" ", min(len(head), 1)*4), "" {
		room := max(narrowest, width-len(indent)-len(head)-1)
		if len(rest) <= room {
			if remark != "" && len(rest)+len(remark)+2 > room {
				l.lines = append(l.lines, Line{indent, head, string(rest), ""})
				l.add(indent+"    ", "", remark, "")
			} else {
				l.lines = append(l.lines, Line{indent, head, string(rest), remark})
			}
			return
		}
		cut := breakAt(rest[:room+1])
		l.lines, rest = append(l.lines, Line{indent, head, string(rest[:cut]), ""}), []rune(strings.TrimPrefix(string(rest[cut:]), " "))
	}
}

func breakAt(text []rune) int {
	outside, anywhere, quoted := 0, 0, false
	for i, r := range text {
		switch {
		case r == '"' && (i == 0 || text[i-1] != '\\'):
			quoted = !quoted
		case r == ' ' && !quoted:
			outside, anywhere = i, i
		case r == ' ':
			anywhere = i
		}
	}
	if outside > len(text)/3 {
		return outside
	} else if anywhere > len(text)/3 {
		return anywhere
	}
	return len(text) - 1
}

// sectionsOf lists, outermost first, the sections around a task of the blocks that have a rescue or an always.
func sectionsOf(task *ir.Task) (sections []*ir.Region) {
	for r := task.Region; r != nil; r = r.Parent {
		if r.Block.Rescue || r.Block.Always {
			sections = append(sections, r)
		}
	}
	slices.Reverse(sections)
	return sections
}

func (l *lister) tasks(fn *ir.Func, outer string) {
	var open []*ir.Region
	for span := range fn.Spans() {
		task, start := span.Task, len(l.lines)
		if task == nil || task.Implicit && task.Kind == ir.MetaTask {
			continue
		}
		sections, indent, same := sectionsOf(task), outer, true
		for i, section := range sections {
			if same = same && i < len(open) && open[i] == section; !same {
				l.add(indent, [...]string{ir.Body: "block", ir.Rescue: "rescue", ir.Always: "always"}[section.Section], "", "")
			}
			indent += "  "
		}
		l.task(reader{fn, span, hiddenInstructions(fn, span, false)}, indent)
		own := len(l.lines)
		if l.included(task, indent+"  "); l.keeps(task) || len(l.lines) > own {
			open = sections
		} else {
			l.lines = l.lines[:start]
		}
	}
}

func (o Options) keeps(task *ir.Task) bool { return o.Keep == nil || o.Keep(task) }

func (l *lister) included(task *ir.Task, indent string) {
	if l.Includes == nil {
		return
	}
	for _, in := range l.Includes(task) {
		name, start := l.file(diag.Pos{File: in.Body.Name}), len(l.lines)
		if l.shown[name] && l.Keep == nil {
			l.add(indent, "brings", name+", as above", "")
			continue
		} else if l.shown[name] {
			continue
		}
		l.shown[name], l.handlers = true, append(l.handlers, in.Handlers...)
		l.add(indent, "brings", name, "")
		if l.tasks(in.Body, indent+"  "); len(l.lines) == start+1 && !l.keeps(task) {
			l.lines = l.lines[:start]
		}
	}
}

// task folds a task's instructions into its lines.
func (l *lister) task(r reader, indent string) {
	task, head, remark := r.span.Task, "task", l.file(r.span.Task.Pos)
	if task.Handler {
		head = "handler"
	}
	if l.Runner != nil {
		remark = strings.TrimSpace(remark + "  " + l.Runner(task))
	}
	name, traits := title(task.Name), instruction{fn: r.fn, hidden: r.hidden[0]}.traits(task)
	traits = slices.DeleteFunc(traits, func(trait string) bool {
		keyword, _, _ := strings.Cut(trait, "=")
		return trait == "run_once=false" || slices.Contains(strings.Fields("register loop_var loop_with no_log ignore_errors ignore_unreachable check_mode delegate_to"), keyword)
	})
	if listen, listens := task.Written("listen"); listens && task.Handler {
		traits = append(traits, "listen="+Value(listen))
	}
	l.add(indent, head, name, remark)
	indent += "  "
	var conditions []string
	var call *Line
	for pc := r.span.Start; pc < r.span.End; pc++ {
		in := &r.fn.Code[pc]
		switch in.Op {
		case ir.OpLoop:
			items := r.operand(in.A, pc).text
			if lookup := r.fn.Text(in.B); lookup != "" {
				items = lookup + "(" + items + ")"
			}
			variable := "item"
			if written := task.Setting(ir.LoopVar); written.IsSet() {
				variable = value.Text(written.Written)
			}
			l.add(indent, "for", variable+" in "+items, "")
		case ir.OpSkip:
			if before := &r.fn.Code[pc-1]; call == nil && before.Op == ir.OpJumpIf {
				conditions = append(conditions, r.operand(before.A, pc-1).text)
			} else if call == nil && before.Op != ir.OpUnsupported && !slices.Contains(conditions, "false") {
				conditions = append(conditions, "false")
			}
		case ir.OpKeyword:
			traits = append(traits, argument(value.String(ir.Keyword(in.A).String()), r.operand(in.B, pc)))
		case ir.OpNotify:
			traits = append(traits, "notify="+reader{r.fn, r.span, make([]bool, len(r.hidden))}.operand(in.A, pc).text)
		case ir.OpJudge:
			if ir.Keyword(in.A) != ir.Label {
				traits = append(traits, argument(value.String(ir.Keyword(in.A).String()), r.operand(in.C, pc)))
			}
		case ir.OpRetry:
			if task.Until {
				traits = append(traits, argument(value.String("until"), r.operand(in.B, pc)))
			}
		case ir.OpBreak:
			traits = append(traits, argument(value.String("break_when"), r.operand(in.A, pc)))
		case ir.OpUnsupported, ir.OpRaise:
			l.add(indent, "fails", instruction{fn: r.fn, hidden: r.hidden[pc-r.span.Start]}.value(in.A), "")
		case ir.OpCall:
			call = &Line{Head: "call", Text: r.call(pc)}
		case ir.OpMeta:
			call = &Line{Head: "meta", Text: r.fn.Text(in.A)}
		default:
		}
	}
	if conditions != nil {
		l.add(indent, "if", strings.Join(conditions, "; "), "")
	}
	if call != nil {
		l.add(indent, call.Head, call.Text, "")
	}
	if traits = slices.DeleteFunc(traits, func(trait string) bool { return slices.Contains(l.everywhere, trait) }); len(traits) > 0 {
		l.add(indent, "with", strings.Join(traits, " "), "")
	}
	if l.Templates != nil && l.keeps(task) {
		for _, t := range l.Templates(task) {
			if !slices.ContainsFunc(l.templates, func(known Template) bool { return known.Path == t.Path && known.Text == t.Text }) {
				l.templates = append(l.templates, t)
			}
		}
	}
}

// call spells the call at pc, with the variable that gets its result and that result's type.
func (r reader) call(pc int) string {
	in, task := &r.fn.Code[pc], r.span.Task
	name := strings.TrimPrefix(task.Resolved, "ansible.builtin.")
	if name == "" && !value.HasMarkers(task.Action) {
		name = task.Action
	} else if name == "" {
		name = r.operand(in.A, pc).text
	}
	text := strings.Join(append([]string{name}, r.moduleArguments(in.B, pc)...), " ")
	if task.Register() == "" {
		return text
	}
	result := ir.Dict.String()
	if r.fn.Types != nil {
		result = r.fn.Types[pc].String()
	}
	if task.Loop != nil {
		result = "{results: list[" + result + "]}"
	}
	return text + " -> " + task.Register() + ": " + result
}
