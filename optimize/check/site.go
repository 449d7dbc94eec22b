package check

import (
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/check/internal/guess"
	"playc/parse/playbook"
	"playc/vm/play"
)

// maxItems bounds how many items of a loop are walked one by one. One unknown item stands for the rest.
const maxItems = 100

// site is a walker as the play machine drives it through one task.
type site struct {
	*walker
	frame  *frame
	pc     int
	outer  reach // of the task
	behind bool  // a host that is not walked comes first

	exactItems int   // how many of the loop's items are the run's
	standsIn   reach // of the item after those, if there is one
	inexact    bool
}

func (s *site) Start(fn *ir.Func, pc int) {
	s.frame = &frame{fn: fn, state: state{regs: make([]value.Value, fn.Regs), result: -1}, outer: s.outer, explore: s.explore, top: true}
	s.frames, s.pc, s.holding = append(s.frames, s.frame), pc, s.task.Looped
}

// Run walks on, through both ways of each branch, to the next instruction that is the machine's.
func (s *site) Run() (*ir.Instr, error) {
	for f := s.frame; ; {
		pc := s.pc
		if s.pc++; !f.arrive(pc) {
			continue
		}
		switch in := &f.fn.Code[pc]; {
		case in.Op.Info().Suspends:
			if f.explore {
				s.checkBuiltins(f, pc)
			}
			return in, nil
		case in.Op == ir.OpJump && f.fn.Code[in.A].Op == ir.OpNextItem:
			s.pc = int(in.A)
		default:
			s.step(f, pc)
		}
	}
}

func (s *site) Get(o ir.Operand) value.Value { return s.operand(s.frame, o) }
func (s *site) PC() int                      { return s.pc }
func (s *site) Pos() diag.Pos                { return s.frame.fn.Pos[s.pc-1] }

func (s *site) Set(o ir.Operand, v value.Value) { s.frame.regs[o], s.frame.result = v, o }

func (s *site) Jump(pc int) {
	s.frame.jump(ir.Operand(pc), s.frame.state)
	s.frame.stopped = true
}

// Reach is at most Maybe for a host that only stands in for the first. Where other hosts are not walked, it stands in for their conditions too.
func (s *site) Reach() reach {
	switch {
	case !s.remote:
		return s.now()
	case s.frame.dead && (!s.isPartial() || s.task.Kind == ir.MetaTask && !s.behind):
		return dead
	}
	return maybe
}

func (s *site) Render(v value.Value) (value.Value, error) { return s.rendered(v), nil }

func (s *site) Items(terms value.Value, lookup string) (value.Value, error) {
	s.loop = s.loopItems(terms, lookup, s.Pos())
	s.use(s.frame, s.loop)
	s.loop, s.holding = guess.Settled(s.loop), false
	list, known := s.loop.(*value.List)
	items, most := list.Items(), maxItems
	if s.now() == dead {
		most = 1
	}
	switch s.standsIn = maybe; {
	case !known:
		s.inexact = true
		return value.NewList(guess.Element(s.loop)), nil
	case len(items) > most:
		s.inexact, s.exactItems = true, most
	case len(items) == 0 && s.explore:
		s.standsIn = dead
	default:
		s.exactItems = len(items)
		return list, nil
	}
	return value.NewList(append(slices.Clip(items[:s.exactItems]), guess.Of(ir.Any))...), nil
}

func (s *site) Defined(string) bool                 { return false }
func (s *site) SetLocal(name string, v value.Value) { s.setLocal(name, v) }

func (s *site) SetItem(variables *value.Dict) {
	s.learnName(value.Text(variables.At("ansible_loop_var")), s.task.Pos)
	if index, ok := variables.At("ansible_index_var").(value.Str); ok && s.inexact {
		variables.Set(index.Text, guess.Of(ir.Int))
	}
	if variables.Has("ansible_loop") && (s.inexact || s.standsIn == dead) {
		variables.Set("ansible_loop", guess.Of(ir.Dict))
	}
	s.SetLocals(play.SetFact, variables, certain)
}

// SetLocals takes the values as they are: assigned has allowed for a call that may not happen.
func (s *site) SetLocals(_ play.Layer, vars *value.Dict, _ reach) {
	for name, v := range vars.All() {
		s.setLocal(name, v)
	}
}

func (s *site) AsVariable(_ *value.Dict, final bool) value.Value {
	if final {
		return s.register(s.task.Register())
	}
	return s.unfinishedResult()
}

func (s *site) Begin(_ *play.Attempt, _ *play.Keywords, item int, r reach) {
	if item < 0 {
		return
	}
	if item >= s.exactItems {
		r = max(r, s.standsIn)
	}
	s.frame.outer, s.frame.explore = max(s.outer, r), s.explore && (item == 0 || s.remote)
}

func (s *site) Report(progress play.Progress, a *play.Attempt) {
	if progress == play.ItemEnded {
		s.printed(a.Label, "as the loop's item")
		s.frame.outer = s.outer
	}
}

func (s *site) Keyword(keyword ir.Keyword, v value.Value) value.Value {
	if v = s.expand(v); keyword == ir.Notify {
		s.notify(v, s.Pos())
		return v
	}
	if s.keywords == nil {
		s.keywords = map[ir.Keyword]value.Value{}
	}
	s.keywords[keyword] = v
	return v
}

func (s *site) Refuse(_ *diag.Diagnostic, kind ir.Refusal) error {
	s.host.open = s.host.open || kind == ir.MissingRole // it might define anything
	return nil
}

func (s *site) Action(value.Value) (string, error) {
	f := s.frame
	if s.called = s.called || !f.dead; !f.dead {
		s.skipped = f.isBypassed()
		for _, u := range s.held {
			s.fails(u)
		}
	}
	return s.task.Resolved, nil
}

func (s *site) Call(args *value.Dict) (*value.Dict, error) {
	if s.task.Kind == ir.MetaTask {
		s.noteEnd()
		return nil, nil
	}
	s.sets = &value.Dict{}
	action := s.call(args)
	result := value.NewDict(4).Set("changed", guess.Of(ir.Bool)).Set("ansible_facts", s.sets)
	if action.Spec != nil && action.Effects&(ir.ReadsHost|ir.Changes) == 0 && !s.task.EditsInventory() {
		result.Set("changed", value.False)
	}
	if delegated := s.keywords[ir.DelegateFacts]; delegated != nil && delegated != value.False && s.isPartial() {
		for _, name := range s.setNames { // a host that is not walked may set them for anyone
			s.shared[name] = true
		}
	}
	return result, nil
}

func (s *site) Include(args, item *value.Dict) ([]play.Target, error) {
	s.call(args)
	s.item, s.targets = item, nil
	if s.task.Kind == ir.IncludeTasks {
		s.includeTasks(args)
	} else {
		s.includeRole(args)
	}
	return s.targets, nil
}

func (*site) Delegate(name string) (string, error)           { return name, nil }
func (*site) EditInventory(play.InventoryEdit) (bool, error) { return false, nil } // Call has seen to that
func (*site) Wait(float64) error                             { return nil }
func (*site) Warn(*diag.Diagnostic)                          {}
func (*site) Fatal(error) error                              { return nil }

// noteEnd keeps a meta task that ends the play whatever the variables are.
func (s *site) noteEnd() {
	ends := s.task.Meta == ir.EndPlay || s.task.Meta == ir.EndHost || s.task.Meta == ir.EndBatch
	if ends && s.now() == certain && !s.task.Conditional && len(s.includes) == 0 && !s.task.Handler {
		s.batch.stoppedAt = s.task
	}
}

func (w *walker) loopItems(terms value.Value, lookup string, pos diag.Pos) value.Value {
	if lookup == "" {
		return terms
	}
	if isUnknown(terms) && playbook.ShortName(lookup) == "items" {
		return terms
	}
	return w.lookup(lookup, value.Listed(w.expand(terms)), value.NewDict(1).Set("wantlist", value.True), pos)
}
