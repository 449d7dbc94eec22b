package check

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/optimize/check/corpus"
	"playc/optimize/finding"
	"playc/vm/play"
)

// loopUse is whether the tasks with loops read their items.
type loopUse struct {
	unread  map[diag.Pos]*ir.Task // so far; nil for one that may read it
	open    *ir.Task              // whose items are being walked, and not yet read
	unknown bool                  // only a run knows the items of the last loop
}

func loopVariable(task *ir.Task) string {
	return cmp.Or(value.TextOrEmpty(task.Keywords.At("loop_var")), "item")
}

func (c *checker) startLoop(w *abstract.Walker, e abstract.Loops) {
	task := w.Task
	if t := guess.TypeOf(e.Items).Without(ir.KindUndefined); task.LoopWith() == "" && !t.MayBe(ir.KindList|ir.KindOther|ir.KindUndefined) && (!task.Conditional || !value.IsLazy(task.Loop)) &&
		(!t.MayBe(ir.KindNone) && e.Items != value.String("") || isSure(w)) && !c.Machine.Dialect.Rereads() {
		_ = c.mistake(w, finding.FailingExpression, !value.IsLazy(task.Loop), e.Pos, "loop", "a loop takes a list, and is given %s", abstract.Noun(t))
	}
	if _, seen := c.loops.unread[task.Pos]; !seen {
		if c.loops.unread[task.Pos] = nil; needsItem(task) {
			c.loops.unread[task.Pos] = task
		}
	}
	c.loops.open = c.loops.unread[task.Pos]
}

// needsItem is false where a loop only counts, or where the item may be read in ways that a walk does not see.
func needsItem(task *ir.Task) bool {
	name, items := loopVariable(task), value.Repr(task.Loop)
	list, listed := task.Loop.(*value.List)
	if task.Kind.Includes() || task.Resolved == "" || !value.ValidName(name) || task.Keywords.Has("index_var") || task.Keywords.Has("extended") ||
		listed && !value.IsLazy(list) && (list.Len() < 2 || value.IsNumber(list.Items()[0])) || strings.Contains(items, "range(") || slices.Contains([]string{"sequence", "first_found", "fileglob"}, task.LoopWith()) {
		return false
	}
	written := value.Repr(task.Args)
	if strings.Contains(written, "lookup(") || strings.Contains(written, "query(") || strings.Contains(written, ".j2") && !strings.HasSuffix(task.Resolved, "builtin.template") {
		return false
	}
	for scope := task.Scope; scope != nil; scope = scope.Parent {
		if corpus.HasWord(value.Repr(scope.Vars)+value.Repr(scope.Keywords), name) && !task.Keywords.Has("loop_var") || corpus.HasWord(value.Repr(scope.Vars), name) {
			return false
		}
	}
	return true
}

// observeLoop watches for whatever reads, or may read, the item of the open loop.
func (c *checker) observeLoop(w *abstract.Walker, event abstract.Event) {
	name, reads := loopVariable(c.loops.open), false
	switch e := event.(type) {
	case abstract.Reads:
		setter := w.Host.Setter(e.Name)
		reads = e.Name == name || e.Name == "vars" || guess.IsUnknown(e.Value) && !strings.HasPrefix(e.Name, "ansible_") && (setter == nil || setter.Resolved == ir.IncludeVarsAction)
	case abstract.Rendered:
		reads = mayRead(e.Fn, name)
	case abstract.Calls:
		reads = w.Builtin() == "template" && len(w.FilesNamed(value.Text(e.Args.At("src")))) == 0
	case abstract.Raises:
		reads = true
	case abstract.TaskEnds:
		c.loops.open = nil
	}
	if reads {
		c.loops.unread[c.loops.open.Pos], c.loops.open = nil, nil
	}
}

func mayRead(fn *ir.Func, name string) bool {
	return slices.ContainsFunc(fn.Code, func(in ir.Instr) bool {
		return (in.Op == ir.OpLoad || in.Op == ir.OpLocal) && fn.Text(in.A) == name || in.Op == ir.OpSource || in.Op == ir.OpLookup
	}) || slices.ContainsFunc(fn.Funcs, func(inner *ir.Func) bool { return mayRead(inner, name) })
}

func (c *checker) judgeLoops() {
	for pos, task := range c.loops.unread {
		if task != nil {
			f := c.report(finding.UnreadItem, false, pos, value.Text(task.Name), "nothing reads '%s', so the task does the same for each item", loopVariable(task))
			f.Task = pos
		}
	}
}

// isSure reports whether a run comes here with the walk's values, under no condition that only it knows.
func isSure(w *abstract.Walker) bool { return w.Sure() && w.Now() == play.Certain }
