package check

import (
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/check/internal/guess"
	"playc/optimize/finding"
	"playc/parse/playbook"
)

// maxItems bounds how many items of a loop are walked one by one. One unknown item stands for the rest.
const maxItems = 100

// turn is one host's walk of one task.
type turn struct {
	task    *ir.Task
	place   Place
	locals  map[string]value.Value    // the loop's variables, and the result so far
	cache   map[value.Str]value.Value // rendered templates
	frames  []*frame
	explore bool // the task is met for the first time, so its dead code is walked too
	remote  bool // it is run once, by another host

	loop value.Value // its items; nil if there is no loop
	// A loop over something undefined does no harm if the task is then skipped, so its failures are held back.
	holding         bool
	held            []use
	keywords        map[string]value.Value
	called, skipped bool
	asserting       bool // an assert's own conditions are being walked
	doomed          bool // a condition has failed on something undefined, so no run gets further
	layered         bool // some of its arguments come from a template that gives a dict
}

// enter starts a turn in a scope. It fails if the variables there do not load.
func (w *walker) enter(scope *ir.Scope) bool {
	place, err := w.stage.At(scope, w.items)
	if err != nil {
		w.failedToLoad(err, scope.Pos)
		return false
	}
	w.turn = turn{place: place}
	return true
}

func (w *walker) runTask(fn *ir.Func, span ir.Span, r reach) {
	task := span.Task
	key := task.Pos
	if task.Implicit {
		key.Col = -int32(len(task.Action)) // it has the place of its play or role, as other tasks do
	}
	explore := !w.explored[key]
	if r == dead && !explore || !w.enter(task.Scope) {
		return
	}
	w.explored[key], w.task, w.explore = true, task, explore
	w.learnScope(task.Scope)
	w.arguments[task.Args] = true
	if explore {
		w.list()
	}
	if w.watch != nil {
		w.watch.taskStarts(w)
	}
	if once, _ := value.ParseBool(task.Keywords.At("run_once")); once && !w.first && r != dead {
		r, w.remote, w.explore = dead, true, true
	}
	end, regs := span.Start+1, ir.Operand(0)
	for ; end < span.End && fn.Code[end].Op != ir.OpReport; end++ {
		w.holding, regs = w.holding || fn.Code[end].Op == ir.OpLoop, max(regs, fn.Code[end].Dst+1)
	}
	f := &frame{fn: fn, state: state{regs: make([]value.Value, regs)}, outer: r, explore: w.explore, top: true}
	w.frames = append(w.frames, f)
	w.run(f, span.Start+1, end)
	if explore && !task.Implicit {
		w.checkWritten()
	}
}

// now is whether a run gets to the instruction that is being walked.
func (w *walker) now() reach {
	r := certain
	for _, f := range w.frames {
		r = max(r, f.reach())
	}
	return r
}

// tolerated reports whether the play goes on if the task fails.
func (w *walker) tolerated() bool {
	if w.task == nil {
		return false
	}
	for scope := w.task.Scope; scope != nil; scope = scope.Parent {
		if scope.Rescued {
			return true
		}
	}
	ignores, plain := value.ParseBool(w.task.Keywords.At("ignore_errors"))
	return ignores || !plain && w.task.Keywords.Has("ignore_errors")
}

// sure reports whether a run can get here with the very values that the walk has.
func (w *walker) sure() bool {
	return w.now() != dead && !w.doomed && !w.host.open && !w.World.Sealed()
}

// mistake reports what would fail the task. A literal one is in the text itself. Any other
// follows from the values of variables, and counts only as far as those can be trusted.
func (w *walker) mistake(name string, literal bool, pos diag.Pos, subject, format string, args ...any) *finding.Finding {
	if !literal && w.now() == dead {
		return &finding.Finding{}
	}
	if pos.File == "" && w.task != nil {
		pos = w.task.Pos
	}
	return w.reportInTask(name, (literal || w.sure()) && !w.tolerated(), pos, subject, format, args...)
}

func (w *walker) reportInTask(name string, grave bool, pos diag.Pos, subject, format string, args ...any) *finding.Finding {
	f := w.report(name, grave, pos, subject, format, args...)
	if w.task != nil {
		f.Task = w.task.Pos
	}
	return f
}

// schedule carries out an instruction that the VM leaves to the scheduler.
func (w *walker) schedule(f *frame, pc int) value.Value {
	in := &f.fn.Code[pc]
	switch in.Op {
	case ir.OpKeyword:
		if w.keywords == nil {
			w.keywords = map[string]value.Value{}
		}
		w.keywords[f.fn.Text(in.A)] = w.expand(w.operand(f, in.B))
	case ir.OpArgs:
		w.layered = true
		return layered(w.operand(f, in.A), w.operand(f, in.B))
	case ir.OpSkip:
		w.skipped = w.skipped || !f.dead
	case ir.OpNotify:
		w.notify(w.expand(w.operand(f, in.A)), f.fn.Pos[pc])
	case ir.OpLoop:
		w.loop = w.loopItems(w.operand(f, in.A), f.fn.Text(in.B), f.fn.Pos[pc])
		w.use(f, w.loop)
		w.loop, w.holding = guess.Settled(w.loop), false
	case ir.OpUnsupported:
		w.host.open = w.host.open || w.task.Action == "import_role" // a missing role might define anything
	case ir.OpCall:
		if w.called = w.called || !f.dead; !f.dead {
			for _, u := range w.held {
				w.fails(u)
			}
		}
		w.call(w.operand(f, in.B))
	case ir.OpMeta:
		w.meta(f.fn.Text(in.A))
	case ir.OpBind:
		w.setLocal(f.fn.Text(in.A), w.unfinishedResult())
	case ir.OpRegister:
		w.register(f.fn.Text(in.A))
	case ir.OpItemDone:
		if w.operand(f, in.B) == value.Omit {
			w.printed(w.locals[w.loopVar()], "as the loop's item")
		}
	default:
	}
	return guess.Of(ir.Dict)
}

func layered(below, above value.Value) value.Value {
	a, ok := below.(*value.Dict)
	if b, both := above.(*value.Dict); ok && both {
		return a.Copy().Update(b)
	}
	return guess.Of(ir.Dict)
}

func (w *walker) setLocal(name string, v value.Value) {
	if w.locals == nil {
		w.locals = map[string]value.Value{}
	}
	w.locals[name], w.cache = v, nil
}

func (w *walker) meta(action string) {
	r, role := w.now(), w.task.Scope.Role
	switch action {
	case "end_play", "end_host", "end_batch":
		role = nil
	case "end_role":
	case "refresh_inventory":
		w.regrouped, w.host.open = true, true
		return
	default:
		return
	}
	switch r {
	case certain:
		w.ended[role] = dead
		if _, conditional := w.task.Written("when"); !conditional && role == nil && len(w.includes) == 0 {
			w.stoppedAt = w.task
		}
	case maybe:
		w.ended[role] = max(w.ended[role], maybe)
	case dead:
	}
}

func (w *walker) loopVar() string {
	if name, ok := guess.Text(w.resolve(w.task.Keywords.At("loop_var"))); ok {
		return name
	}
	return "item"
}

// iterate walks the body of a task's loop, which follows the nextitem at pc, once for each item.
func (w *walker) iterate(f *frame, pc int) {
	end := pc + 1
	for f.fn.Code[end].Op != ir.OpJump || int(f.fn.Code[end].A) != pc {
		end++
	}
	explore := w.explore
	once := func(item value.Value, r reach) {
		w.bindItem(item)
		body := &frame{fn: f.fn, state: f.clone(), outer: max(f.reach(), r), explore: explore, top: true}
		body.dead = body.dead || r == dead
		w.frames = append(w.frames, body)
		w.run(body, pc+1, end)
		w.frames, explore = w.frames[:len(w.frames)-1], false
	}
	list, known := w.loop.(*value.List)
	switch {
	case !known:
		once(guess.Element(w.loop), maybe)
	case list.Len() == 0 && explore:
		once(guess.Of(ir.Any), dead)
	}
	for i, item := range list.Items() {
		if i == maxItems || i > 0 && f.reach() == dead {
			once(guess.Of(ir.Any), maybe)
			break
		}
		once(item, certain)
	}
	w.locals, w.cache = nil, nil
}

func (w *walker) bindItem(item value.Value) {
	name := w.loopVar()
	w.locals = nil
	w.learnName(name, w.task.Pos)
	w.setLocal(name, item)
	w.setLocal("ansible_loop_var", value.String(name))
	if index, ok := guess.Text(w.resolve(w.task.Keywords.At("index_var"))); ok {
		w.setLocal(index, guess.Of(ir.Int))
	}
}

func (w *walker) loopItems(terms value.Value, lookup string, pos diag.Pos) value.Value {
	if lookup == "" {
		return terms
	}
	if _, unknown := terms.(*guess.Unknown); unknown && playbook.ShortName(lookup) == "items" {
		return terms
	}
	return w.lookup(lookup, playbook.Listed(w.expand(terms)), value.NewDict(1).Set("wantlist", value.True), pos)
}
