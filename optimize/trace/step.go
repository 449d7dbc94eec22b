package trace

import (
	"errors"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/symbolic"
	"playc/vm/play"
)

// standing is what the includes, blocks and handlers around a host's task say of it.
type standing struct {
	when     value.Value // the conditions of the includes, or nil
	doubt    value.Value // whatever else may keep a run from getting there, or nil
	vague    bool        // the doubt is spelt as that of other blocks or roles, so nothing follows from it
	sections string      // of the blocks that have a rescue or an always section
	handler  *ir.Task
	via      *Turn
	shadow   bool // it only runs the task in the place of an earlier host
}

// assumed is what holds wherever the task runs, or nil.
func (s standing) assumed() value.Value {
	if s.vague {
		return s.when
	}
	return symbolic.All(s.when, s.doubt)
}

// inclusion is one target of an include.
type inclusion struct {
	when value.Value
	turn *Turn
	file string
}

// stepState is what the hosts of a step share.
type stepState struct {
	task     *ir.Task
	sections string
	ways     map[symbolic.Key]*symbolic.Symbol // to its delegates
	logins   []string                          // the connection variables that the task's scopes set
	variants []variant                         // the latest turns that others can share
}

func (b *batch) take(step *play.Step) []*play.Outcome {
	t, first := b.tracer, &b.actors[step.Actors[0].Index]
	t.clock++
	clear(t.guards)
	b.step = stepState{task: step.Task, sections: sectionsOf(step.Actors[0]), logins: loginsOf(step.Task.Scope), variants: b.step.variants[:0]}
	b.outcomes, b.taken, b.once = slices.Grow(b.outcomes[:0], len(step.Actors)), b.taken[:0], nil
	t.fleet.Coupled = t.fleet.Coupled || step.Once() && len(b.actors) > 1 || step.Task.Setting(ir.AnyErrorsFatal).IsSet() || step.Task.Setting(ir.DelegateTo).IsSet()
	for i, h := range step.Actors {
		a := &b.actors[h.Index]
		a.stand = b.standingOf(a, h)
		shadow := i > 0 && step.Shadows(h) && b.machine.Plan.Strategy.InStep()
		if t.ctx.Err() != nil || shadow && first.stand.when == nil && !first.host.mayHalt && !b.machine.Unordered(h) {
			continue
		}
		if b.watch(a, step.Task, step.Task.Scope, h.Top().Items); shadow {
			a.stand.shadow = true
			a.stand.when = symbolic.All(a.stand.when, t.leaf("no earlier host runs it"))
		}
		u := b.sharedTurn(a, h)
		if u == nil {
			if u = b.ownTurn(step, a, h); u == nil {
				continue
			}
		}
		if b.keep(a, u); !shadow {
			b.outcomes = append(b.outcomes, *u.outcome)
			b.taken = append(b.taken, &b.outcomes[len(b.outcomes)-1])
			if b.taken[len(b.taken)-1].Host = h; step.Once() {
				b.once = a
			}
		}
	}
	return b.taken
}

// keep enters a turn in the records of the hosts that it concerns.
func (b *batch) keep(a *actor, u *turn) {
	task := b.step.task
	if task.Kind != ir.MetaTask && !u.halts && u.learnt == nil && u.vaults == nil && u.blinds == nil {
		a.host.add(u.Turn)
		return
	}
	hosts := []*actor{a}
	if task.Kind == ir.MetaTask && !task.Meta.IsPerHost() {
		hosts = hosts[:0]
		for i := range b.actors {
			hosts = append(hosts, &b.actors[i])
		}
	}
	for _, h := range hosts {
		h.host.mayHalt = h.host.mayHalt || u.halts
		if h.host.add(u.Turn); len(u.Calls) > 0 && task.Meta >= ir.EndBatch {
			h.host.ended = symbolic.New(symbolic.Leaf, "the host gets past "+task.Meta.String(), u.Calls[0].Key.Value())
		}
	}
	if u.learnt != nil {
		a.host.learnt, a.host.anyName, a.host.namespace = u.learnt, a.host.anyName || u.anyName, nil
		clear(b.tracer.foreigns)
	}
	for _, path := range u.vaults {
		if !slices.Contains(a.host.Vaults, path) {
			a.host.Vaults = append(slices.Clip(a.host.Vaults), path)
		}
	}
	for _, why := range u.blinds {
		b.tracer.blind(task.Pos, a.host.Name, why)
	}
}

func sectionsOf(h *play.Host) string {
	var names []string
	for i := len(h.Stack) - 1; i >= 0; i-- {
		for r := h.Stack[i].Task().Region; r != nil; r = r.Parent {
			if r.Block.Rescue || r.Block.Always {
				names = append(names, [...]string{ir.Body: "block", ir.Rescue: "rescue", ir.Always: "always"}[r.Section])
			}
		}
	}
	slices.Reverse(names)
	return strings.Join(names, ", ")
}

func loginsOf(scope *ir.Scope) (logins []string) {
	for s := scope; s.Parent != nil; s = s.Parent {
		logins = addLogins(addLogins(logins, s.Vars.Keys()), s.Params.Keys())
		if role := s.Role; role != nil && role != s.Parent.Role {
			for _, vars := range [...]*value.Dict{role.Vars, role.Params, role.EntryVars, role.Defaults} {
				logins = addLogins(logins, vars.Keys())
			}
		}
	}
	return logins
}

func (b *batch) standingOf(a *actor, h *play.Host) standing {
	t, s := b.tracer, standing{sections: b.step.sections}
	for i := 1; i < len(h.Stack); i++ {
		if p := &h.Stack[i]; p.Flush != nil {
			s.handler = p.Fn.Tasks[0]
		} else {
			s.when, s.via = t.includes[p.Name].when, t.includes[p.Name].turn
		}
	}
	switch {
	case h.Reach() == play.Certain:
	case s.handler != nil:
		s.doubt = symbolic.New(symbolic.Leaf, "the handler runs", value.Int(h.Stack[1].Order))
	case strings.Contains(s.sections, "rescue"):
		s.doubt, s.vague = t.leaf("the block is rescued"), true
	case h.Doubts.MayHaveEnded || h.Doubts.MayLeave != nil:
		s.doubt = a.host.ended
	case b.step.task.Scope.Role != nil && h.Roles[b.step.task.Scope.Role.Key].Completed && !b.step.task.Scope.Role.AllowDuplicates:
		s.doubt, s.vague = t.leaf("the role has not run yet"), true
	}
	return s
}

// ownTurn has the machine take a host through its task. A variable that is missing fails the task, and yet a vault
// may have it, or a run be given it. So the task is taken again with a Symbol in its place, to see all else that it does.
func (b *batch) ownTurn(step *play.Step, a *actor, h *play.Host) (u *turn) {
	const mostInputs = 200
	var inputs []input
	for more := true; more && len(inputs) < mostInputs; {
		if u = b.turnAt(a.host, a.stage, step.Task.Scope, h.Top().Items); u == nil {
			return nil
		}
		u.Task, u.Via, u.stand, u.inputs, more = step.Task, a.stand.via, a.stand, inputs, false
		b.site = site{turn: u, at: h}
		u.outcome = b.taker.Take(step, h, &b.site)
		for i, err := range append([]error{u.failure}, b.tracer.eval.Failures...) {
			missing, _ := errors.AsType[*value.UndefinedError](err)
			if missing != nil && missing.Within == nil && missing.Name != "" && !isInput(inputs, missing.Name) {
				inputs, more = append(inputs, input{missing.Name, err, i == 0 && u.sure}), true
			}
		}
	}
	b.offer(u, a, h)
	return u
}

// input is a variable that a task needs, and that nothing is seen to define.
type input struct {
	name    string
	failure error
	sure    bool // no condition stands in the way
}

func isInput(inputs []input, name string) bool {
	return slices.ContainsFunc(inputs, func(i input) bool { return i.name == name })
}
