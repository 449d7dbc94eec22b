package optimize

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/finding"
)

// Preflight names everything in p that this build cannot run, and each literal notify that
// no handler can answer, in order of position. It looks at tasks that the tags leave out too.
// Run it before Program, since pruning drops what a false condition hides.
func Preflight(p *ir.Program, o Options) diag.List {
	c := newPreflight(o)
	for _, play := range p.Plays {
		c.answers = nil
		if !o.AllowMissingHandlers {
			c.answers = answeredNames(play)
		}
		c.hasHosts = sync.OnceValue(func() bool { return o.HasHosts(play) })
		c.function(play.Body)
		for _, handler := range play.Handlers {
			c.function(handler.Body)
		}
	}
	c.found.Sort()
	return c.found
}

// PreflightFunc is Preflight for what a dynamic include brings in. It leaves notify to the run.
func PreflightFunc(fn *ir.Func, o Options) diag.List {
	c := newPreflight(o)
	c.function(fn)
	c.found.Sort()
	return c.found
}

type preflight struct {
	session  *session
	answers  map[string]bool // the names that the play's handlers answer; nil if any might be
	hasHosts func() bool
	found    diag.List
	seen     map[diag.Note]bool // a role's task or a play's keyword is met many times
}

func newPreflight(o Options) *preflight {
	return &preflight{session: newSession(o), seen: map[diag.Note]bool{}}
}

func (c *preflight) refuse(name string, pos diag.Pos, exit int, text string) *diag.Diagnostic {
	d := &diag.Diagnostic{Name: name, Pos: pos, Text: text, Exit: exit}
	if key := (diag.Note{Pos: pos, Text: text}); !c.seen[key] {
		c.seen[key] = true
		c.found = append(c.found, d)
	}
	return d
}

func (c *preflight) function(fn *ir.Func) {
	for use := range Uses(fn) {
		c.instruction(use)
	}
}

func (c *preflight) instruction(use Use) {
	fn, pc, task := use.Fn, use.PC, use.Task
	in, pos := &fn.Code[pc], fn.Pos[pc]
	switch {
	case in.Op == ir.OpUnsupported:
		if d := c.refuse(refusalNames[ir.Refusal(in.C)], pos, int(in.B), fn.Text(in.A)); task != nil && ir.Refusal(in.C) == ir.UnknownModule {
			d.Cause = Absent{Plugin: task.Action}
		} else if task != nil && ir.Refusal(in.C) == ir.MissingRole {
			d.Cause = Absent{Role: value.Text(task.Name)}
		}
	case in.Op == ir.OpCall:
		c.arguments(task)
	case in.Op == ir.OpKeyword && in.B.IsConst():
		c.keyword(task, ir.Keyword(in.A), fn.Const(in.B), pos)
	case in.Op == ir.OpNotify && c.answers != nil:
		names, _ := task.Written("notify")
		c.notify(task, names, pos)
	case c.session.Plugin != nil && c.session.Library != nil:
		for kind, name := range use.Plugins(c.session.Library) {
			if reason := c.session.Plugin(kind, name); reason != "" {
				_ = c.refuse(finding.Unsupported, pos, diag.ExitParse, reason)
			}
		}
	}
}

// Absent is the cause of a finding about something that is not there, and has its name as written. A module counts as a plugin.
type Absent struct{ Role, Plugin, File, Handler string }

func (a Absent) Error() string { return a.Role + a.Plugin + a.File + a.Handler + " is not there" }

// ErrRefusedValue is the cause of a refusal that quotes the value of an argument or a keyword.
var ErrRefusedValue = errors.New("a value is refused")

func (c *preflight) refuseValue(reason string, pos diag.Pos, exit int) {
	if reason != "" {
		c.refuse(finding.Unsupported, pos, exit, reason).Cause = ErrRefusedValue
	}
}

var refusalNames = map[ir.Refusal]string{
	ir.OtherRefusal: finding.Unsupported, ir.UnknownModule: finding.UnknownModule, ir.UnknownLookup: finding.UnknownLookup, ir.MissingRole: finding.MissingRole,
}

func (c *preflight) arguments(task *ir.Task) {
	spec := c.session.natives.Find(task.Resolved).Spec
	if spec == nil {
		return
	}
	refusals := spec.Refusals(task.Args)
	if len(refusals) > 0 && c.session.HandsOver != nil && c.session.HandsOver(task.Resolved) {
		return
	}
	for _, refusal := range refusals {
		pos := task.Pos
		for _, e := range task.Args.Entries() {
			if key, ok := e.Key.(value.Str); ok && key.Text == refusal.Param && key.Origin != nil {
				pos = key.Pos()
			}
		}
		c.refuseValue(refusal.Message, pos, diag.ExitParse)
	}
}

func (c *preflight) keyword(task *ir.Task, keyword ir.Keyword, v value.Value, pos diag.Pos) {
	name, ok := v.(value.Str)
	switch {
	case !ok || name.IsTemplate():
	case keyword == ir.Connection && c.session.Connection != nil:
		c.refuseValue(c.session.Connection(name.Text), pos, diag.ExitParse)
	case keyword == ir.BecomeMethod && c.session.BecomeMethod != nil:
		if become, _ := task.Written("become"); become != value.False {
			c.refuseValue(c.session.BecomeMethod(name.Text), pos, diag.ExitFailed)
		}
	}
}

func (c *preflight) notify(task *ir.Task, names value.Value, pos diag.Pos) {
	switch names := names.(type) {
	case *value.List:
		for _, name := range names.Items() {
			c.notify(task, name, pos)
		}
	case value.Str:
		if names.IsTemplate() || names.Text == "" || c.answers[names.Text] || !c.selected(task) {
			return
		}
		if names.Origin != nil {
			pos = names.Pos()
		}
		d := c.refuse(finding.MissingHandler, pos, diag.ExitError, fmt.Sprintf(
			"The requested handler '%s' was not found in either the main handlers list nor in the listening handlers list", names.Text))
		d.Cause = Absent{Handler: names.Text}
		if near := diag.Nearest(names.Text, slices.Collect(maps.Keys(c.answers))); near != "" {
			d.Hint = fmt.Sprintf("did you mean '%s'?", near)
		}
	}
}

// answeredNames is nil if a templated handler, or a role that is missing or that an include brings in, might answer any name.
func answeredNames(play *ir.Play) map[string]bool {
	if slices.ContainsFunc(play.Body.Code, func(in ir.Instr) bool { return in.Op == ir.OpInclude }) || LacksRole(play) {
		return nil
	}
	answers := map[string]bool{}
	for _, handler := range play.Handlers {
		for _, name := range handler.Names() {
			if value.IsLazy(name) {
				return nil
			}
			answers[value.Text(name)] = true
		}
	}
	return answers
}

// LacksRole reports whether a role that a play lists or imports was not found.
func LacksRole(play *ir.Play) bool {
	return slices.ContainsFunc(play.Body.Code, func(in ir.Instr) bool { return in.Op == ir.OpUnsupported && ir.Refusal(in.C) == ir.MissingRole })
}

// selected reports whether a run may get to a task. Whether it gets to a handler is left to the run.
func (c *preflight) selected(task *ir.Task) bool {
	return c.session.HasHosts == nil || !task.Excluded && !task.Handler && c.hasHosts()
}
