// Package explain says where a variable's value comes from, by watching a walk of the abstract world.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/dump"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/vm/play"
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
	// Alternative says that it counts only in some runs, and the next one in others.
	Alternative bool
}

// Viewpoint is the place from which a variable was explained.
type Viewpoint struct {
	Play *ir.Play
	Task *ir.Task // nil at the end of the play
	Open bool     // something that was not followed may have set it too
}

// maxVariables bounds how many variables one explanation follows.
const maxVariables = 60

// Variable walks o.Host up to the task with a name. Without one it stops at the first task that
// reads the variable, or else at the end of the first play in which the variable is defined.
func Variable(p *ir.Program, world abstract.World, o abstract.Options, variable, taskName string) (*Explanation, Viewpoint, error) {
	e := &explainer{variable: variable, taskName: taskName, possible: map[string][]abstract.Sets{}}
	e.walk = abstract.New(o, e)
	e.walk.Program(p, world)
	if found := cmp.Or(e.atTask, e.atEnd); found != nil {
		found.viewpoint.Open = found.viewpoint.Open || e.walk.Retracted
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

type explainer struct {
	walk               *abstract.Walk
	variable, taskName string
	atTask, atEnd      *sighting
	names              []string
	possible           map[string][]abstract.Sets // what tasks may have set since the last that is sure to have, the latest first
	walked, busy       bool
	settled            bool // no run comes to the task before it comes to it as atTask has it
}

type sighting struct {
	explanation *Explanation
	viewpoint   Viewpoint
}

func (x *explainer) Observe(w *abstract.Walker, event abstract.Event) {
	if w == nil || !w.IsWatched() {
		return
	}
	switch event := event.(type) {
	case abstract.TaskStarts:
		x.taskStarts(w)
	case abstract.Sets:
		x.sets(event)
	case abstract.Reads:
		x.reads(w, event.Name)
	case abstract.HostEnds:
		if w = w.At(w.Play.Scope, nil); w != nil {
			x.playEnds(w)
		}
	}
}

func (x *explainer) sets(e abstract.Sets) {
	switch e.Reach {
	case play.Certain:
		x.possible[e.Name] = []abstract.Sets{e}
	case play.Maybe:
		others := slices.DeleteFunc(x.possible[e.Name], func(earlier abstract.Sets) bool { return earlier.Key.Pos() == e.Key.Pos() })
		x.possible[e.Name] = slices.Insert(others, 0, e)
	case play.Never:
	}
}

// alternatives gives each value that tasks may have set its own place, where d has them all as one.
func (x *explainer) alternatives(name string, d abstract.Definition) (all []abstract.Definition) {
	if len(x.possible[name]) < 2 || !guess.IsUnknown(d.Value) {
		return nil
	}
	for _, e := range x.possible[name] {
		all = append(all, abstract.Definition{Label: d.Label, Pos: e.Key.Pos(), Value: e.Value, Secret: secret.Vaulted(e.Key)})
	}
	return all
}

func (x *explainer) sight(w *abstract.Walker) *sighting {
	x.busy, w = true, w.Afresh()
	defer func() { x.busy = false }()
	return &sighting{x.explain(w, x.variable, map[string]bool{}, w.Conceals()), Viewpoint{w.Play, w.Task, w.Host.Open || x.walk.World.Sealed()}}
}

func (x *explainer) taskStarts(w *abstract.Walker) {
	if name := value.Text(w.Task.Name); x.taskName != "" && !x.settled {
		role := w.Task.Scope.Role
		if x.names = append(x.names, name); name == x.taskName || role != nil && role.Name+" : "+name == x.taskName ||
			value.IsLazy(w.Task.Name) && value.Text(w.Resolve(w.Task.Name)) == x.taskName {
			x.meet(w)
		}
	}
}

func (x *explainer) reads(w *abstract.Walker, name string) {
	if name == x.variable && x.taskName == "" && x.atTask == nil && !x.busy && w.Task != nil && w.Now() != play.Never {
		x.atTask = x.sight(w)
	}
}

// meet takes the first meeting with the task. If a run may miss that one, the value holds only if later ones agree.
func (x *explainer) meet(w *abstract.Walker) {
	now := x.sight(w)
	if x.settled = w.First; x.atTask == nil {
		x.atTask = now
	} else if first := x.atTask.explanation; first.Value != now.explanation.Value || first.Missing != now.explanation.Missing || now.explanation.Partial {
		first.Value, first.Missing, first.Partial = "", false, true
	}
	x.atTask.viewpoint.Open = x.atTask.viewpoint.Open || now.viewpoint.Open
}

func (x *explainer) playEnds(w *abstract.Walker) {
	if x.walked = true; x.taskName == "" && (x.atEnd == nil || x.atEnd.explanation.Missing) {
		x.atEnd = x.sight(w)
	}
}

// explain masks the values if they go into a task with no_log.
func (x *explainer) explain(w *abstract.Walker, name string, above map[string]bool, masked bool) *Explanation {
	v, defined := w.Variable(name)
	if v = w.Expand(v); masked && defined && !w.IsAnyVariables(v) && !guess.IsMissing(v) {
		v = guess.Hidden(v)
	}
	e := &Explanation{Name: name, Missing: !defined || guess.IsMissing(v), Value: x.spell(v)}
	guess.Each(v, func(u *guess.Unknown) { e.Partial = e.Partial || !u.Secret || u.Type.Kinds == 0 })
	if w.IsAnyVariables(v) {
		return e // its members are other variables, secrets among them
	}
	definitions := w.Place.Definitions(name)
	if w.Local(name) {
		definitions = slices.Insert(definitions, 0, abstract.Definition{Label: "the task's loop", Pos: w.Task.Pos, Value: v})
	}
	listed, alternatives := definitions, 0
	if len(definitions) > 0 && !w.Local(name) {
		if all := x.alternatives(name, definitions[0]); all != nil {
			listed, alternatives = append(all, definitions[1:]...), len(all)
		}
	}
	for i, d := range listed {
		source := Source{Label: d.Label, Pos: d.Pos, Text: x.spell(d.Value), Alternative: i+1 < alternatives}
		if x.walk.Reveal == nil && (masked || d.Secret || secret.Name(name) && !value.IsWholeTemplate(d.Value)) {
			source.Text = dump.Mask
		}
		if setter := w.Host.Setter(name); setter != nil && d.Level == ir.SetByTask {
			source.Pos = setter.Pos
		}
		e.Definitions = append(e.Definitions, source)
	}
	if len(definitions) == 0 || above[name] || len(above) > maxVariables {
		return e
	}
	above[name] = true // and so explained once, however often it is read
	written := definitions[0].Value
	if setter := w.Host.Setter(name); setter != nil && definitions[0].Level == ir.SetByTask {
		written, masked = setter.Args.At(name), masked || x.walk.HidePasswords && setter.MayHideOutput()
	}
	for _, read := range w.NamesIn(written) {
		if read != name {
			e.From = append(e.From, x.explain(w, read, above, masked))
		}
	}
	return e
}

// spell writes a value for a person to read. It gives "" for one of which nothing is known.
func (x *explainer) spell(v value.Value) string {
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
		if guess.IsUnknown(member) {
			return shown(cmp.Or(x.spell(member), guess.Spell(guess.Hole)))
		}
		return member
	})
	if x.walk.Reveal != nil {
		return dump.Unmasked(v)
	}
	return dump.Value(v)
}

// shown is a member that prints as it is.
type shown string

func (s shown) TypeName() string { return "text" }
func (s shown) String() string   { return string(s) }
