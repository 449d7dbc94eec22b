package check

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/optimize/check/corpus"
	"playc/optimize/finding"
	"playc/vm/play"
)

// notices are the handlers of one play, and what its tasks notify.
type notices struct {
	handlers []*ir.Handler
	names    map[diag.Pos][]string // the patterns that each handler answers
	sent     []notice
	open     bool // tasks that were not followed may notify, or bring handlers
}

type notice struct {
	pattern string
	pos     diag.Pos
	exact   bool // the name is known, and a run that gets there needs an answer
}

// handlerUse is kept over all plays, since a role's handler may serve only one of them.
type handlerUse struct {
	all  map[diag.Pos]*ir.Task
	used map[diag.Pos]bool
}

func newNotices() *notices { return &notices{names: map[diag.Pos][]string{}} }

func newHandlerUse() handlerUse {
	return handlerUse{all: map[diag.Pos]*ir.Task{}, used: map[diag.Pos]bool{}}
}

func handlerPos(h *ir.Handler) diag.Pos { return h.Body.Tasks[0].Pos }

func (n *notices) add(handlers []*ir.Handler) {
	for _, h := range handlers {
		if _, seen := n.names[handlerPos(h)]; !seen {
			n.handlers, n.names[handlerPos(h)] = append(n.handlers, h), nil
		}
	}
}

func (c *checker) notify(w *abstract.Walker, names value.Value, pos diag.Pos) {
	written, _ := w.Task.Written("notify")
	live := w.Now() != play.Never
	for _, name := range value.Listed(names) {
		if !live && value.IsLazy(written) && !guess.IsKnown(name) || name == value.Omit {
			continue
		}
		for _, pattern := range guess.Concat(ir.Str, name).Texts {
			n := notice{pattern, abstract.PosOf(name, pos), guess.IsKnown(name) && pattern != "" && (w.Sure() || !value.IsLazy(written))}
			if !slices.Contains(c.notices.sent, n) {
				c.notices.sent = append(c.notices.sent, n)
			}
		}
	}
}

func answers(patterns []string, n notice) bool {
	return slices.ContainsFunc(patterns, func(name string) bool { return guess.MayEqual(name, n.pattern) })
}

// noteHandlerNames works out, at the end of a play, the names that each of its handlers may answer.
func (c *checker) noteHandlerNames(w *abstract.Walker) {
	n := c.notices
	for _, h := range n.handlers {
		w := w.At(h.Body.Tasks[0].Scope, nil)
		if w == nil {
			continue
		}
		for _, name := range h.Names() {
			texts := guess.Concat(ir.Str, w.Resolve(name)).Texts
			if value.IsLazy(name) && w.Host.Open {
				texts = []string{guess.Hole}
			}
			for _, text := range texts {
				if !slices.Contains(n.names[handlerPos(h)], text) {
					n.names[handlerPos(h)] = append(n.names[handlerPos(h)], text)
				}
			}
		}
	}
}

func (c *checker) judgeNotices(n *notices) {
	var all []string
	for _, h := range n.handlers {
		pos := handlerPos(h)
		all, c.handlers.all[pos] = append(all, n.names[pos]...), h.Body.Tasks[0]
		if n.open || slices.ContainsFunc(n.sent, func(sent notice) bool { return answers(n.names[pos], sent) }) {
			c.handlers.used[pos] = true
		}
	}
	for _, sent := range n.sent {
		if sent.exact && !n.open && !answers(all, sent) && !c.isReported(finding.MissingHandler, sent.pos) {
			f := c.report(finding.MissingHandler, !c.Preflight.AllowMissingHandlers, sent.pos, sent.pattern, "no handler answers '%s'", sent.pattern)
			f.Cause = optimize.Absent{Handler: sent.pattern}
			suggest(f, sent.pattern, all)
		}
	}
}

func (c *checker) isReported(name string, pos diag.Pos) bool {
	return slices.ContainsFunc(c.result.Findings, func(f *finding.Finding) bool { return f.Name == name && f.Pos == pos })
}

func (c *checker) judgeHandlers() {
	inUse := map[string]bool{}
	for pos := range c.handlers.used {
		inUse[pos.File] = true
	}
	for pos, task := range c.handlers.all {
		// A role that notifies some of its handlers keeps the others in stock, for those who use it.
		offered := task.Scope.Role != nil && inUse[pos.File]
		if name := value.Text(task.Name); !c.handlers.used[pos] && c.Host == "" && !offered && !c.isMentioned(task) {
			_ = c.report(finding.UnusedHandler, false, pos, name, "nothing notifies the handler '%s'", name)
		}
	}
}

// isMentioned reports whether the project names a handler anywhere else. Another playbook or entry point may notify it.
func (c *checker) isMentioned(handler *ir.Task) bool {
	topics, _ := handler.Written("listen")
	for _, name := range append([]value.Value{handler.Name}, value.Listed(cmp.Or(topics, value.None))...) {
		if value.IsLazy(name) || slices.ContainsFunc(c.corpus.Uses(value.TextOrEmpty(name)), func(u corpus.Use) bool {
			key := strings.TrimRight(u.Before, `"' `)
			return !strings.HasSuffix(key, "name:") && !strings.HasSuffix(key, "listen:") && (u.Pos.File != handler.Pos.File || u.Pos.Line != abstract.PosOf(name, handler.Pos).Line)
		}) {
			return true
		}
	}
	return false
}
