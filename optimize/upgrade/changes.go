package upgrade

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/finding"
	"playc/vm"
	"playc/vm/play"
)

// place is a template, or a text that an older dialect reads in its own way.
type place struct {
	kind kind
	name string
	pos  diag.Pos
}

type kind uint8

const (
	variable kind = iota
	argument
	file
	items
	conditional
)

func (p place) String() string {
	return [...]string{
		variable: "'" + p.name + "'", argument: "the argument '" + p.name + "'", file: "the template's text", items: "the loop", conditional: "the conditional",
	}[p.kind]
}

// change is a place with its two outcomes.
type change struct {
	place
	system        int
	before, after *outcome
	alone         *outcome // under the later dialect, with the earlier one's values of the variables that it reads
	task          diag.Pos
	stops, hidden bool
}

func newChange(w *abstract.Walker, at place, system int, before, after, alone *outcome) *change {
	c := &change{place: at, system: system, before: before, after: after, alone: alone, hidden: before.secret || after.secret || secret.Name(at.name)}
	c.stops = after.err != nil && w.Now() != play.Never && !w.Tolerated() && !after.fromFacts && !after.fromResults
	if w.Task != nil {
		c.task, c.hidden = w.Task.Pos, c.hidden || w.Task.MayHideOutput()
	}
	return c
}

func (c *change) isOwn() bool { return c.before.differs(c.alone) }

// findings has one for each change. A variable that only hands on another's change is a note of that one.
func (c *comparer) findings() (found []*finding.Finding) {
	changes := slices.SortedFunc(maps.Values(c.changes), func(a, b *change) int { return a.pos.Compare(b.pos) })
	roots := map[string]*finding.Finding{}
	for _, change := range changes {
		if change.isOwn() {
			f := c.describe(change)
			if found, f.Hint = append(found, f), advice(change); change.kind == variable {
				roots[change.name] = cmp.Or(roots[change.name], f)
			}
		}
	}
	for _, change := range changes {
		if change.isOwn() {
			continue
		}
		read := slices.Concat(change.before.read, change.after.read)
		i := slices.IndexFunc(read, func(name string) bool { return roots[name] != nil })
		if i >= 0 && change.kind == variable && change.after.err == nil {
			root := roots[read[i]]
			root.Notes = append(root.Notes, diag.Note{Pos: change.pos, Text: change.String() + " changes with it"})
			continue
		}
		f := c.describe(change)
		if found = append(found, f); i >= 0 {
			f.Notes = append(f.Notes, diag.Note{Pos: roots[read[i]].Pos, Text: "that comes of '" + read[i] + "'"})
		} else {
			f.Hint = advice(change)
		}
	}
	for pos := range c.retried {
		d := diag.Warnf(pos, "without until, retries has no effect under %s, and under %s repeats the task until it succeeds", c.sides[0].release(), c.sides[1].release())
		d.Name, d.Hint = finding.UpgradeDiffers, "add until, or remove retries"
		found = append(found, &finding.Finding{Diagnostic: *d, Subject: "retries", Task: pos})
	}
	finding.Sort(found)
	return found
}

func (c *comparer) describe(change *change) *finding.Finding {
	from, to := c.sides[0].release(), c.sides[1].release()
	f := &finding.Finding{Subject: change.name, Task: change.task, Diagnostic: diag.Diagnostic{Name: finding.UpgradeDiffers, Severity: diag.Warning, Pos: change.pos}}
	if change.after.err != nil {
		f.Name, f.Text = finding.UpgradeFails, fmt.Sprintf("%s is %s under %s, and fails under %s", change, change.spell(change.before.value), from, to)
		if !change.hidden {
			f.Text += ": " + diag.Message(change.after.err)
		}
		if change.stops {
			f.Severity = diag.Error
		}
	} else {
		path, a, b := firstDifference(change.before.value, change.after.value)
		if change.kind == file {
			path, a, b = firstLine(value.Text(a), value.Text(b))
		} else if path != "" && !change.hidden {
			path = " at " + path
		} else {
			path = ""
		}
		f.Text = fmt.Sprintf("%s%s is %s under %s, and %s under %s", change, path, change.spell(a), from, change.spell(b), to)
	}
	if change.before.fromResults {
		f.Text += ", with an example for what only a run knows"
	} else if change.before.fromFacts {
		f.Text += ", for example on " + systems[change.system].name
	}
	return f
}

// Release names a dialect without its revision.
func Release(d ir.Dialect) string {
	minor, _ := d.Numbers()
	return fmt.Sprintf("2.%d", minor)
}

func (c *change) spell(v value.Value) string {
	const longest = 70
	switch text := []rune(value.Repr(v)); {
	case v == value.Omit || vm.IsOmitText(v):
		return "omit"
	case c.hidden || c.kind == file && c.after.err != nil:
		return "of type " + v.TypeName()
	case len(text) > longest:
		return string(text[:longest]) + "..."
	default:
		return string(text)
	}
}

// firstDifference returns the smallest parts that differ, or nil, and the path to them.
func firstDifference(a, b value.Value) (path string, first, second value.Value) {
	switch a := a.(type) {
	case *value.List:
		if b, ok := b.(*value.List); ok && a.Len() == b.Len() {
			for i, item := range a.Items() {
				if path, x, y := firstDifference(item, b.Items()[i]); x != nil {
					return fmt.Sprintf("[%d]%s", i, path), x, y
				}
			}
			return "", nil, nil
		}
	case *value.Dict:
		if b, ok := b.(*value.Dict); ok && value.Equal(value.NewList(a.Keys()...), value.NewList(b.Keys()...)) {
			for i, e := range a.Entries() {
				if path, x, y := firstDifference(e.Value, b.Entries()[i].Value); x != nil {
					return "[" + value.Repr(e.Key) + "]" + path, x, y
				}
			}
			return "", nil, nil
		}
	}
	if a.TypeName() == b.TypeName() && value.Equal(a, b) || vm.IsOmitText(a) && b == value.Omit {
		return "", nil, nil
	}
	return "", a, b
}

func firstLine(a, b string) (place string, first, second value.Value) {
	x, y := append(strings.Split(a, "\n"), ""), append(strings.Split(b, "\n"), "")
	i := 0
	for i < min(len(x), len(y))-1 && x[i] == y[i] {
		i++
	}
	return fmt.Sprintf(" in line %d", i+1), value.String(x[i]), value.String(y[i])
}

// advice says how to write a place so that both dialects agree.
func advice(c *change) string {
	before, after := c.before.value, c.after.value
	if c.after.err == nil {
		_, before, after = firstDifference(before, after)
	}
	kind := ir.TypeOf(before)
	switch {
	case errors.Is(c.after.err, vm.ErrUntrusted):
		return "write the expression without {{ }}, and use lookup('vars', name) for a variable whose name is computed"
	case errors.Is(c.after.err, value.ErrUndefined):
		return "guard what may be undefined where it is read, with 'is defined' or default(). Pass JSON text through from_json before you look into it"
	case c.kind == conditional:
		return "write it without {{ }}, and make it give a boolean: compare it with something, or end it with 'is truthy'. Test types with 'is string' and its like"
	case c.kind == file:
		return "in that line, pass None through default('', true), and give values their type with string, int or to_json"
	case after == value.None:
		return "give the empty text itself: end the expression with | default('', true), or add {% else %}{{ '' }} to the if"
	case kind.Is(ir.KindStr) && value.IsNumber(after):
		return "end the expression with | string to keep the text. To get a number in both, add | int where it is read"
	case kind.Is(ir.KindBool):
		return "write true or false as YAML does, without quotes or key=value, or give it by one expression, such as {{ a == b }}"
	case kind.Is(ir.KindList | ir.KindDict):
		return "build it in one expression, and end one that gives a range with | list. Pass text through from_yaml, or to_json where text is meant"
	}
	return "give the value its type with a filter such as string, int, bool or list"
}
