package compare

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"playc/ir/diag"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/optimize/symbolic"
	"playc/optimize/trace"
	"playc/runtime/output"
)

const hidden = "********"

func (c *comparer) masked(text string) string {
	return c.before.Secrets.Text(c.after.Secrets.Text(c.keys.Local(symbolic.Plain(text))))
}

func (c *comparer) place(pos diag.Pos) string {
	if pos.File, pos.Col = c.keys.Local(pos.File), 0; filepath.IsAbs(pos.File) {
		if rel, err := filepath.Rel(c.dir, pos.File); err == nil {
			pos.File = filepath.ToSlash(rel)
		}
	}
	return pos.String()
}

// Title is how a task is called in a sentence.
func (t Task) Title() string {
	if t.Name != "" {
		return strconv.Quote(t.Name)
	}
	return strings.TrimSpace(t.Action + " " + t.Target)
}

func (c *comparer) task(call *trace.Call) Task {
	t := Task{Action: call.Action, Handler: call.Handler != nil, Place: c.place(call.Turn.Play.Pos)}
	if task := call.Turn.Task; task != nil {
		t.Name, t.Place = c.masked(value.TextOrEmpty(task.Name)), c.place(task.Pos)
	} else if call.Action == trace.ConnectionAction {
		t.Place = ""
	}
	if target := targetOf(call); target != nil && !call.NoLog {
		const longest = 200
		text, _, more := strings.Cut(strings.TrimSpace(c.masked(symbolic.Spell(target))), "\n")
		if t.Target = text; more || len(text) > longest {
			t.Target = strings.ToValidUTF8(text[:min(len(text), longest)], "") + " ..."
		}
	}
	return t
}

func (c *comparer) handlers(call *trace.Call) (names []string) {
	for _, handler := range call.Notifies {
		names = append(names, c.masked(cmp.Or(value.TextOrEmpty(handler.Name), handler.Action)))
	}
	return names
}

func (c *comparer) handlerList(call *trace.Call) string {
	if len(call.Notifies) == 0 {
		return ""
	}
	return symbolic.Literal(value.Strings(c.handlers(call)))
}

func (c *comparer) condition(call *trace.Call) string {
	when := call.Field(trace.When)
	if when == nil {
		return ""
	} else if call.NoLog {
		return hidden
	}
	return c.masked(symbolic.Expression(when))
}

// lone describes a call that one revision has.
func (c *comparer) lone(kind Kind, call *trace.Call) *Change {
	change := &Change{Kind: kind, Tasks: []Task{c.task(call)}, When: c.condition(call)}
	if kind == Removed && call.Turn.Task != nil {
		if call.Notifies != nil {
			change.Parts = []Part{{Name: "notify", Old: c.handlerList(call)}}
		}
		if item, isText := call.Item.(value.Str); isText && !call.NoLog && !strings.Contains(change.Tasks[0].Target, c.masked(item.Text)) {
			change.Parts = append(change.Parts, Part{Name: "item", Old: strconv.Quote(c.masked(item.Text))})
		}
		return change
	}
	old, now := &trace.Call{}, call
	if kind == Removed {
		old, now = now, old
	}
	c.parts(change, old, now)
	change.Handlers = c.handlers(now)
	change.Parts = slices.DeleteFunc(change.Parts, func(p Part) bool {
		return p.Name == trace.When || p.Name == trace.Source && len(call.Files) > 0 || p.New == strconv.Quote(change.Tasks[0].Target) ||
			strings.ReplaceAll(p.New, `"`, "'") == change.Tasks[0].Target && p.New != ""
	})
	return change
}

// both describes two calls with different keys. It gives nil if they do the same all the same.
func (c *comparer) both(old, now *trace.Call) *Change {
	change := &Change{Kind: Changed, Tasks: []Task{c.task(now)}}
	if old.Action != now.Action {
		change.Parts = []Part{{Name: "action", Old: old.Action, New: now.Action}}
	}
	unseen := c.parts(change, old, now)
	if !slices.ContainsFunc(change.Parts, func(p Part) bool { return p.Name == trace.When }) {
		change.When = c.condition(now)
	}
	if before, after := value.NewList(slices.Clone(old.Marks)...), value.NewList(slices.Clone(now.Marks)...); c.keys.Of(before) != c.keys.Of(after) {
		unseen = append(unseen, before, after)
	}
	if now.Acts {
		change.Handlers = c.handlers(now)
	}
	switch {
	case len(change.Parts) > 0:
	case unseen == nil:
		return nil
	default:
		if change.Kind, change.Why = Unknown, c.why(now, unseen); change.Why == usesResults && !now.Acts {
			return nil
		} else if change.Why == usesResults {
			return c.downstream(now)
		}
	}
	return change
}

// why says what two values rest on that differ, and are spelt alike.
func (c *comparer) why(call *trace.Call, values []value.Value) string {
	count := map[symbolic.Key]int{}
	var roots []*symbolic.Symbol
	for side := range 2 {
		var all []value.Value
		for i := side; i < len(values); i += 2 {
			all = append(all, values[i])
		}
		symbolic.Visit(value.NewList(all...), func(s *symbolic.Symbol) bool {
			if s.Kind <= symbolic.Opaque {
				count[c.keys.Of(s)] |= 1 << side
				roots = append(roots, s)
			}
			return s.Kind != symbolic.Result
		})
	}
	roots = slices.DeleteFunc(roots, func(s *symbolic.Symbol) bool { return count[c.keys.Of(s)] == 3 })
	switch first := func(kind symbolic.Kind) int {
		return slices.IndexFunc(roots, func(s *symbolic.Symbol) bool { return s.Kind == kind })
	}; {
	case first(symbolic.Opaque) >= 0:
		return "it has " + roots[first(symbolic.Opaque)].Name
	case first(symbolic.Sealed) >= 0:
		return "the vault of '" + roots[first(symbolic.Sealed)].Name + "' has changed, and no password opens it"
	case first(symbolic.Result) >= 0:
		return usesResults
	case call.Field(trace.Fails) != nil && !call.NoLog:
		return "what it reads has changed, and it fails in both revisions: " + c.masked(value.Text(call.Field(trace.Fails)))
	case len(roots) > 0 && roots[0].Name == trace.WayToDelegate:
		return "the connection variables of a host that it may be delegated to have changed"
	case len(roots) > 0 && roots[0].Name == trace.SomeFile:
		return "only a run knows which file a lookup reads, and one that it may read has changed"
	case len(roots) > 0:
		return "only a run knows " + c.masked(symbolic.Spell(roots[0])) + ", which rests on something that has changed"
	}
	return "something has changed within an expression that only a run can evaluate"
}

// parts describes each field and file that differs. It returns, in pairs, the values that differ and are spelt alike.
func (c *comparer) parts(change *Change, old, now *trace.Call) (unseen []value.Value) {
	add := func(name string, before, after value.Value, isFile, isSecret bool) {
		if c.keys.Of(before) == c.keys.Of(after) {
			return
		}
		part, shows := c.part(change, name, before, after, isFile)
		switch {
		case !shows:
			unseen = append(unseen, before, after)
			return
		case old.NoLog || now.NoLog:
			part = Part{Name: name, Note: "differs, and the task has no_log"}
		case isSecret:
			part = Part{Name: name, Note: "differs, and is a secret"}
		}
		change.Parts = append(change.Parts, part)
	}
	var names []string
	for _, f := range slices.Concat(now.Fields, old.Fields) {
		if !slices.Contains(names, f.Name) && (f.Name != trace.Source || !isRenamed(old, now)) {
			names = append(names, f.Name)
			add(f.Name, field(old, f.Name), field(now, f.Name), false, secret.Name(strings.TrimPrefix(f.Name, "environment ")))
		}
	}
	if len(old.Files) > 0 && len(now.Files) == 0 && now.Action == "copy" && now.Field(trace.Source) != nil && now.Field("remote_src") == nil {
		change.Parts = append(change.Parts, Part{Name: "content", Note: "its source has no file that can be read from the project"})
		return unseen
	}
	before, after := filesOf(old), filesOf(now)
	for _, f := range slices.Concat(now.Files, old.Files) {
		if was, is := before[f.Name], after[f.Name]; was != nil || is != nil {
			was, is = cmp.Or(was, &trace.File{}), cmp.Or(is, &trace.File{})
			add(strings.TrimSpace("content "+c.masked(f.Name)), was.Content, is.Content, true, was.Secret || is.Secret)
			before[f.Name], after[f.Name] = nil, nil
		}
	}
	return unseen
}

// field is all that a call has under a name, or nil.
func field(call *trace.Call, name string) value.Value {
	var all []value.Value
	for _, f := range call.Fields {
		if f.Name == name {
			all = append(all, f.Value)
		}
	}
	if len(all) > 1 {
		return value.NewList(all...)
	}
	return call.Field(name)
}

func filesOf(call *trace.Call) map[string]*trace.File {
	files := map[string]*trace.File{}
	for _, f := range call.Files {
		if twin := files[f.Name]; twin != nil && twin.Path != f.Path {
			f = &trace.File{Content: symbolic.Join(twin.Content, f.Content), Secret: twin.Secret || f.Secret}
			files[twin.Name] = f
			continue
		}
		files[f.Name] = f
	}
	return files
}

// isRenamed reports whether the name of the source makes no difference, since dest is named like it and so is no folder.
func isRenamed(old, now *trace.Call) bool {
	dest := now.Field("dest")
	if dest == nil || len(old.Files) != 1 || len(now.Files) != 1 || old.Files[0].Name != "" || now.Files[0].Name != "" {
		return false
	}
	name := symbolic.Spell(dest)
	name = name[strings.LastIndexByte(name, '/')+1:]
	return slices.ContainsFunc([]*trace.Call{old, now}, func(call *trace.Call) bool {
		return call.Field(trace.Source) != nil && strings.TrimSuffix(value.Text(call.Field(trace.Source)), ".j2") == name
	})
}

// part shows two values, of which one may be nil. It reports whether they read differently.
func (c *comparer) part(change *Change, name string, before, after value.Value, isFile bool) (Part, bool) {
	const longLine, longText = 100, 1 << 20
	spell := symbolic.Literal
	if name == trace.When {
		spell = symbolic.Expression
	}
	isLines := func(v value.Value) bool {
		switch v.(type) {
		case *value.List, *value.Dict:
			return len(symbolic.Literal(v)) > longLine
		}
		return v != nil && name != trace.When && strings.Contains(strings.TrimSuffix(symbolic.Spell(v), "\n"), "\n")
	}
	asLines := isFile || name == "content" || isLines(before) || isLines(after)
	if asLines {
		spell = lines
	}
	var texts [2]string
	for i, v := range [...]value.Value{before, after} {
		if v != nil {
			c.after.Secrets.AddNamed(v)
			texts[i] = c.keys.Local(spell(v))
		}
	}
	if texts[0] == texts[1] && asLines && !symbolic.Holds(value.NewList(cmp.Or(before, value.None), cmp.Or(after, value.None))) {
		return Part{Name: name, Note: "differs, but not in its text"}, true // it comes or goes empty, or has another type
	} else if texts[0] == texts[1] {
		return Part{}, before == nil || after == nil
	}
	if slices.ContainsFunc(texts[:], func(text string) bool {
		return len(text) > longText || !utf8.ValidString(text) || strings.Contains(text, "\x00")
	}) {
		return Part{Name: name, Note: fmt.Sprintf("differs, and is binary or large: %d bytes, was %d", len(texts[1]), len(texts[0]))}, true
	} else if !asLines {
		change.Symbolic = change.Symbolic || name == trace.When || symbolic.IsOpen(texts[0]+texts[1])
		return Part{Name: name, Old: c.masked(texts[0]), New: c.masked(texts[1])}, true
	}
	hunks, open := c.unified(texts[0], texts[1])
	change.Symbolic = change.Symbolic || open
	return Part{Name: name, Diff: hunks}, true
}

// lines writes text as it is, and a list or a dict with a line for each member.
func lines(v value.Value) string {
	var b strings.Builder
	var write func(v value.Value, indent, head string)
	write = func(v value.Value, indent, head string) {
		const short = 60
		list, _ := v.(*value.List)
		dict, _ := v.(*value.Dict)
		if list.Len()+dict.Len() == 0 || head != "" && len(symbolic.Literal(v)) < short {
			b.WriteString(indent + head + symbolic.Literal(v) + "\n")
			return
		} else if head != "" {
			b.WriteString(indent + strings.TrimSpace(head) + "\n")
			indent += "  "
		}
		for _, item := range list.Items() {
			write(item, indent, "- ")
		}
		for key, member := range dict.All() {
			write(member, indent, key+": ")
		}
	}
	switch v.(type) {
	case *value.List, *value.Dict:
		write(v, "", "")
		return b.String()
	}
	return symbolic.Spell(v)
}

// tag follows a line that shows less than it holds, until the lines have been compared.
const tag = "\ue001"

// unified gives the hunks between two texts. A line with a secret in it differs if the secret does.
// open says that a line which differs has something that only a run knows.
func (c *comparer) unified(before, after string) (hunks string, open bool) {
	shown := func(text string) value.Value {
		masked := c.before.Secrets.Text(c.after.Secrets.Text(text))
		if masked == text {
			return value.String(text)
		}
		real, all := strings.Split(text, "\n"), strings.Split(masked, "\n")
		for i, line := range all {
			if len(real) == len(all) && line != real[i] {
				all[i] += tag + value.Text(c.keys.Text(real[i]).Value())
			} else if len(real) != len(all) && strings.Contains(line, hidden) { // a secret has taken its line ends with it
				all[i] += tag + value.Text(c.keys.Text(text).Value())
			}
		}
		return value.String(strings.Join(all, "\n"))
	}
	var b strings.Builder
	patch := output.DiffText(value.NewDict(2).Set("before", shown(before)).Set("after", shown(after)))
	for i, line := range strings.Split(strings.TrimRight(patch, "\n"), "\n") {
		if i < 2 { // the names of the files
			continue
		}
		line, _, _ = strings.Cut(line, tag)
		if open = open || line != "" && line[0] != ' ' && symbolic.IsOpen(line); strings.HasPrefix(line, "@@") {
			line += c.enclosing(after, line)
		}
		b.WriteString(symbolic.Plain(line) + "\n")
	}
	return b.String(), open
}

// enclosing names the conditions and loops that are open where a hunk starts.
func (c *comparer) enclosing(text, header string) string {
	var first int
	if _, rest, _ := strings.Cut(header, "+"); !symbolic.IsOpen(text) {
		return ""
	} else if _, err := fmt.Sscanf(rest, "%d", &first); err != nil {
		return ""
	}
	all := strings.SplitAfter(text, "\n")
	if open := symbolic.OpenTags(strings.Join(all[:min(len(all), max(0, first-1))], "")); len(open) > 0 {
		return " " + c.masked(strings.Join(open, ", "))
	}
	return ""
}
