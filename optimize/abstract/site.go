package abstract

import (
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/parse/playbook"
	"playc/vm/play"
)

// maxItems bounds how many items of a loop are walked one by one. One unknown item stands for the rest.
const maxItems = 100

// site is a walker as the play machine drives it through one task.
type site struct {
	w      *Walker
	frame  *frame
	pc     int
	outer  reach // of the task
	behind bool  // a host that is not walked comes first

	exactItems int   // how many of the loop's items are the run's
	standsIn   reach // of the item after those, if there is one
	inexact    bool
}

func (s *site) Start(fn *ir.Func, pc int) {
	s.frame = &frame{fn: fn, meanings: s.w.meanings, state: state{regs: make([]value.Value, registersOf(fn, pc)), result: -1}, outer: s.outer, explore: s.w.explore, top: true}
	s.w.frames, s.pc, s.w.holding = append(s.w.frames, s.frame), pc, s.w.Task.Loop != nil && s.w.Task.Conditional
}

// registersOf counts those of the task that starts at pc. Its play has as many as the longest task needs, and each branch copies them.
func registersOf(fn *ir.Func, pc int) (count ir.Operand) {
	for ; pc < len(fn.Code) && fn.Code[pc].Op != ir.OpTask; pc++ {
		count = max(count, fn.Code[pc].Dst+1)
	}
	return count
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
				s.w.tell(Explores{f.fn, pc, true})
			}
			return in, nil
		case in.Op == ir.OpJump && f.fn.Code[in.A].Op == ir.OpNextItem:
			s.pc = int(in.A)
		default:
			s.w.step(f, pc)
		}
	}
}

func (s *site) Get(o ir.Operand) value.Value { return s.w.operand(s.frame, o) }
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
	case !s.w.Remote:
		return s.w.Now()
	case s.frame.dead && (!s.w.walk.isPartial() || s.w.Task.Kind == ir.MetaTask && !s.behind):
		return dead
	}
	return maybe
}

func (s *site) Render(v value.Value) (value.Value, error) { return s.w.rendered(v), nil }

func (s *site) Items(terms value.Value, lookup string) (value.Value, error) {
	s.w.loop = s.w.loopItems(terms, lookup, s.Pos())
	s.w.use(s.frame, s.w.loop)
	s.w.loop, s.w.holding = guess.Settled(s.w.loop), false
	s.w.tell(Loops{s.w.loop, s.Pos()})
	list, known := s.w.loop.(*value.List)
	items, most := list.Items(), maxItems
	if s.w.Now() == dead {
		most = 1
	}
	switch s.standsIn = maybe; {
	case !known:
		s.inexact = true
		return value.NewList(guess.Element(s.w.loop)), nil
	case len(items) > most:
		s.inexact, s.exactItems = true, most
	case len(items) == 0 && s.w.explore:
		s.standsIn = dead
	default:
		s.exactItems = len(items)
		return list, nil
	}
	return value.NewList(append(slices.Clip(items[:s.exactItems]), guess.Of(ir.Any))...), nil
}

func (s *site) Defined(string) bool                 { return false }
func (s *site) SetLocal(name string, v value.Value) { s.w.setLocal(name, v) }

func (s *site) SetItem(variables *value.Dict) {
	s.w.tell(Defines{value.Text(variables.At("ansible_loop_var")), s.w.Task.Pos})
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
		s.w.setLocal(name, v)
	}
}

func (s *site) AsVariable(_ *value.Dict, final bool) value.Value {
	if final {
		return s.w.register(s.w.Task.Register())
	}
	return s.w.unfinishedResult()
}

func (s *site) Begin(_ *play.Attempt, _ *play.Keywords, item int, r reach) {
	if item < 0 {
		return
	}
	if item >= s.exactItems {
		r = max(r, s.standsIn)
	}
	s.frame.premises = nil
	s.frame.outer, s.frame.explore = max(s.outer, r), s.w.explore && (item == 0 || s.w.Remote)
}

func (s *site) Report(progress play.Progress, a *play.Attempt) {
	if progress == play.ItemEnded {
		s.w.tell(ItemEnds{a.Label, !s.frame.fn.Code[s.pc-1].B.IsConst()})
		s.frame.outer = s.outer
	}
}

func (s *site) Keyword(keyword ir.Keyword, v value.Value) value.Value {
	if v = s.w.Expand(v); keyword == ir.Notify {
		s.w.tell(Notifies{v, s.Pos()})
		return v
	}
	if s.w.Keywords == nil {
		s.w.Keywords = map[ir.Keyword]value.Value{}
	}
	s.w.Keywords[keyword] = v
	return v
}

func (s *site) Refuse(_ *diag.Diagnostic, kind ir.Refusal) error {
	s.w.Host.Open = s.w.Host.Open || kind == ir.MissingRole || IsRemovedInclude(s.w.Task) // it might define anything
	return nil
}

func (s *site) Action(value.Value) (string, error) {
	f := s.frame
	if s.w.called = s.w.called || !f.dead; !f.dead {
		s.w.skipped = f.isBypassed()
		for _, u := range s.w.held {
			s.w.tell(u)
		}
	}
	return s.w.Task.Resolved, nil
}

func (s *site) Call(args *value.Dict) (*value.Dict, error) {
	if s.w.Task.Kind == ir.MetaTask {
		s.w.tell(Steers{})
		return nil, nil
	}
	s.w.sets = &value.Dict{}
	action := s.w.call(args)
	result := value.NewDict(4).Set("changed", guess.Of(ir.Bool)).Set("ansible_facts", s.w.sets)
	if action.Spec != nil && action.Effects&(ir.ReadsHost|ir.Changes) == 0 && !s.w.Task.EditsInventory() {
		result.Set("changed", value.False)
	}
	if delegated := s.w.Keywords[ir.DelegateFacts]; delegated != nil && delegated != value.False && s.w.walk.isPartial() {
		for _, name := range s.w.setNames { // a host that is not walked may set them for anyone
			s.w.walk.shared[name] = true
		}
	}
	return result, nil
}

func (s *site) Include(args, item *value.Dict) ([]play.Target, error) {
	s.w.call(args)
	s.w.item, s.w.targets = item, nil
	if s.w.Task.Kind == ir.IncludeTasks {
		s.w.includeTasks(args)
	} else {
		s.w.includeRole(args)
	}
	return s.w.targets, nil
}

func (*site) Delegate(name string) (string, error)           { return name, nil }
func (*site) EditInventory(play.InventoryEdit) (bool, error) { return false, nil } // Call has seen to that
func (*site) Wait(float64) error                             { return nil }
func (*site) Warn(*diag.Diagnostic)                          {}
func (*site) Fatal(error) error                              { return nil }

func (w *Walker) loopItems(terms value.Value, lookup string, pos diag.Pos) value.Value {
	if lookup == "" {
		return terms
	}
	if guess.IsUnknown(terms) && playbook.ShortName(lookup) == "items" {
		return terms
	}
	return w.lookup(lookup, value.Listed(w.Expand(terms)), value.NewDict(1).Set("wantlist", value.True), pos)
}

// IsRemovedInclude reports whether a task is the `include` that the reference no longer has.
func IsRemovedInclude(task *ir.Task) bool {
	return task.Resolved == "" && playbook.ShortName(task.Action) == "include"
}
