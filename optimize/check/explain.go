package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/dump"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/optimize/check/internal/guess"
	"playc/vm"
)

// Explanation says where a variable's value comes from, for one host at one place.
type Explanation struct {
	Name    string
	Value   string // spelt as a literal, with holes and masks; "" if nothing is known
	Missing bool   // it is undefined
	Partial bool   // some of it is only known at run time
	// Definitions lists each layer that sets it, the one that wins first. Their values are masked.
	Definitions []Source
	From        []*Explanation // the variables that the winner's templates read
}

// Source is a Definition as it may be shown.
type Source struct {
	Label string
	Pos   diag.Pos
	Text  string // "" if a task computes it
}

// Viewpoint is the place from which a variable was explained.
type Viewpoint struct {
	Play *ir.Play
	Task *ir.Task // nil at the end of the play
	Open bool     // something that was not followed may have set it too
}

// Explain walks o.Host up to the task with a name. Without one it stops at the first task that
// reads the variable, or else at the end of the first play in which the variable is defined.
func Explain(p *ir.Program, world World, o Options, variable, taskName string) (*Explanation, Viewpoint, error) {
	c, e := newChecker(o), &explainer{variable: variable, taskName: taskName}
	c.World, c.watch = world, e
	c.program(p)
	if found := cmp.Or(e.atTask, e.atEnd); found != nil {
		found.viewpoint.Open = found.viewpoint.Open || c.retracted
		return found.explanation, found.viewpoint, nil
	}
	if !e.walked {
		return nil, Viewpoint{}, fmt.Errorf("no play of %s has the host %s", p.Path, o.Host)
	}
	d := diag.Errorf(diag.Pos{}, "no task that %s gets to is named '%s'", o.Host, taskName)
	if near := diag.Nearest(taskName, e.names); near != "" {
		d.Hint = fmt.Sprintf("did you mean '%s'?", near)
	}
	return nil, Viewpoint{}, d
}

// watcher follows a walk.
type watcher interface {
	taskStarts(*walker)
	reads(w *walker, name string)
	playEnds(*walker)
}

type explainer struct {
	variable, taskName string
	atTask, atEnd      *sighting
	names              []string
	walked, busy       bool
	settled            bool // no run comes to the task before it comes to it as atTask has it
}

type sighting struct {
	explanation *Explanation
	viewpoint   Viewpoint
}

func (e *explainer) sight(w *walker) *sighting {
	e.busy = true
	cache := w.cache
	defer func() { e.busy, w.cache = false, cache }()
	w.cache = nil
	return &sighting{w.explain(e.variable, map[string]bool{}, w.conceals()), Viewpoint{w.play, w.task, w.host.open || w.World.Sealed()}}
}

func (e *explainer) taskStarts(w *walker) {
	if name := value.Text(w.task.Name); e.taskName != "" && !e.settled {
		role := w.task.Scope.Role
		if e.names = append(e.names, name); name == e.taskName || role != nil && role.Name+" : "+name == e.taskName ||
			value.IsLazy(w.task.Name) && display(w.resolve(w.task.Name)) == e.taskName {
			e.meet(w)
		}
	}
}

func (e *explainer) reads(w *walker, name string) {
	if name == e.variable && e.taskName == "" && e.atTask == nil && !e.busy && w.task != nil && w.now() != dead {
		e.atTask = e.sight(w)
	}
}

// meet takes the first meeting with the task. If a run may miss that one, the value holds only if later ones agree.
func (e *explainer) meet(w *walker) {
	now := e.sight(w)
	if e.settled = w.first; e.atTask == nil {
		e.atTask = now
	} else if first := e.atTask.explanation; first.Value != now.explanation.Value || first.Missing != now.explanation.Missing || now.explanation.Partial {
		first.Value, first.Missing, first.Partial = "", false, true
	}
	e.atTask.viewpoint.Open = e.atTask.viewpoint.Open || now.viewpoint.Open
}

func (e *explainer) playEnds(w *walker) {
	if e.walked = true; e.taskName == "" && (e.atEnd == nil || e.atEnd.explanation.Missing) {
		e.atEnd = e.sight(w)
	}
}

// explain masks the values if they go into a task with no_log.
func (w *walker) explain(name string, above map[string]bool, masked bool) *Explanation {
	v, defined := w.variable(name)
	if v = w.expand(v); masked && defined && v != w.anyVariables && !guess.IsMissing(v) {
		v = guess.Hidden(v)
	}
	e := &Explanation{Name: name, Missing: !defined || guess.IsMissing(v), Value: w.spell(v)}
	guess.Each(v, func(u *guess.Unknown) { e.Partial = e.Partial || !u.Secret || u.Type.Kinds == 0 })
	if v == w.anyVariables {
		return e // its members are other variables, secrets among them
	}
	definitions := w.place.Definitions(name)
	if _, ok := w.locals[name]; ok {
		definitions = slices.Insert(definitions, 0, Definition{Label: "the task's loop", Pos: w.task.Pos, Value: v})
	}
	for _, d := range definitions {
		source := Source{Label: d.Label, Pos: d.Pos, Text: w.spell(d.Value)}
		if w.Reveal == nil && (masked || d.Secret || secret.Name(name) && !value.IsWholeTemplate(d.Value)) {
			source.Text = dump.Mask
		}
		if setter := w.host.setters[name]; setter != nil && d.Level == ir.SetByTask {
			source.Pos = setter.Pos
		}
		e.Definitions = append(e.Definitions, source)
	}
	if len(definitions) == 0 || above[name] || len(above) > maxDepth {
		return e
	}
	above[name] = true // and so explained once, however often it is read
	written := definitions[0].Value
	if setter := w.host.setters[name]; setter != nil && definitions[0].Level == ir.SetByTask {
		written, masked = setter.Args.At(name), masked || w.HidePasswords && setter.MayHideOutput()
	}
	for _, read := range w.namesIn(written) {
		if read != name {
			e.From = append(e.From, w.explain(read, above, masked))
		}
	}
	return e
}

// namesIn lists the variables that the templates in v read.
func (w *walker) namesIn(v value.Value) []string {
	loaded, s := map[string]bool{}, &scopes{stored: map[string]bool{}}
	var scan func(*ir.Func)
	scan = func(fn *ir.Func) {
		for _, in := range fn.Code {
			if (in.Op == ir.OpLoad || in.Op == ir.OpLocal) && !vm.IsGlobal(fn.Text(in.A)) && !s.stored[fn.Text(in.A)] {
				loaded[fn.Text(in.A)] = true
			}
		}
		for _, inner := range fn.Funcs {
			scan(inner)
		}
	}
	guess.Map(v, func(leaf value.Value) value.Value {
		if source, ok := leaf.(value.Str); ok {
			if fn := w.compile(templateKey{source: source}); fn != nil {
				s.survey(fn)
				scan(fn)
			}
		}
		return leaf
	})
	return slices.Sorted(maps.Keys(loaded))
}

// spell writes a value for a person to read. It gives "" for one of which nothing is known.
func (w *walker) spell(v value.Value) string {
	if u, ok := v.(*guess.Unknown); ok {
		if u.Secret {
			return dump.Mask
		}
		var texts []string
		for _, text := range u.Texts {
			if text != guess.Hole {
				texts = append(texts, strconv.Quote(guess.Spell(text)))
			}
		}
		if len(texts) > 0 && len(texts) < len(u.Texts) {
			texts = append(texts, "something else")
		}
		return strings.Join(texts, " or ")
	}
	v = guess.Map(v, func(member value.Value) value.Value {
		if isUnknown(member) {
			return shown(cmp.Or(w.spell(member), guess.Spell(guess.Hole)))
		}
		return member
	})
	if w.Reveal != nil {
		return dump.Unmasked(v)
	}
	return dump.Value(v)
}

// shown is a member that prints as it is.
type shown string

func (s shown) TypeName() string { return "text" }
func (s shown) String() string   { return string(s) }
