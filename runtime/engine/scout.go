package engine

import (
	"errors"
	"slices"

	"playc/builtins/catalog"
	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/event"
	"playc/runtime/transport"
)

// How far one scout goes.
const (
	maxProbes       = 128
	maxScoutedTasks = 256
	maxScoutedBytes = 1 << 20
)

var errScouted = errors.New("the result is not known yet")

// scout runs a copy of a frame on through the coming tasks, to learn which
// requests they would make if none of them finds anything to do. It may guess
// wrong at no risk: an answer to a request that is never made is never used.
type scout struct {
	target   transport.Target
	keys     []probeKey
	requests []*module.Request
	bytes    int

	supposed *value.Dict // what the tasks so far would have set
	resumeAt int         // the item of the first task's loop that the real turn has not reached
	stopped  bool
}

// stop ends the scouting. It is safe on the nil scout of a real turn.
func (s *scout) stop() error {
	if s == nil {
		return nil
	}
	s.stopped = true
	return errScouted
}

// admit lets a scout into the actions that only read. At one that may change something, later answers would be void.
func (s *scout) admit(t *turn, found *catalog.Action) error {
	native := found.Native
	switch {
	case s.stopped || t.keywords.async > 0 || !found.IsNative():
		return s.stop()
	case native == nil || native.Probes || native.Name == setFactAction:
		return nil
	case native.Local && !bypassesHostLoop(native.Name):
		return errScouted
	}
	return s.stop()
}

// ask notes a request that the real frame is expected to make.
func (s *scout) ask(target transport.Target, request *module.Request, probe bool) error {
	switch {
	case !probe:
		return s.stop()
	case target != s.target:
		return errScouted
	}
	for _, source := range request.Sources {
		s.bytes += len(source.Inline)
	}
	s.keys, s.requests = append(s.keys, keyOf(target, request)), append(s.requests, request)
	s.stopped = len(s.requests) >= maxProbes || s.bytes >= maxScoutedBytes
	return errScouted
}

// explore starts with the rest of the task that origin is in.
func (s *scout) explore(origin *turn) {
	t := origin.newTurn()
	defer origin.turns.Put(t)
	t.scout, s.supposed = s, &value.Dict{}
	stack := slices.Clone(origin.frame.stack)
	at := &stack[len(stack)-1]
	if origin.loop.items == nil {
		s.suppose(origin.step.task, nil)
		at.pc = int(at.fn.Code[at.pc].B)
	} else {
		s.resumeAt = origin.loop.index + 1
	}
	for tasks := 0; !s.stopped && tasks < maxScoutedTasks; {
		at = &stack[len(stack)-1]
		switch in := &at.fn.Code[at.pc]; in.Op {
		case ir.OpTask:
			tasks++
			s.visit(t, origin.frame, at)
			s.resumeAt, at.pc = 0, int(in.B)
		case ir.OpJump:
			at.pc = int(in.A)
		case ir.OpEnd:
			if len(stack) == 1 || at.flush != nil {
				return
			}
			if len(at.rest) > 0 {
				*at = activation{fn: at.rest[0].fn, items: at.rest[0].items, rest: at.rest[1:]}
			} else {
				stack = stack[:len(stack)-1]
				stack[len(stack)-1].pc++
			}
		default:
			at.pc++
		}
	}
}

func (s *scout) visit(t *turn, f *frame, at *activation) {
	task := at.fn.Tasks[at.fn.Code[at.pc].A]
	role := task.Scope.Role
	switch {
	case task.Excluded || isInclude(task.Resolved) || task.Implicit && task.Resolved == metaAction:
	case role != nil && !role.AllowDuplicates && f.roles[role.Key] == roleCompleted:
	case task.Resolved == metaAction:
		s.stopped = text(task.Args.At("_raw_params")) != "flush_handlers" || len(f.topics) > 0
	default:
		o := t.run(&step{task: task, event: &event.Task{}}, f, at, func(*event.Event) {})
		if s.stopped = s.stopped || o.fatal != nil; !s.stopped {
			s.suppose(task, o)
		}
	}
}

// suppose notes what a task would set. A result that the scout lacks spoils whatever reads it.
func (s *scout) suppose(task *ir.Task, o *outcome) {
	if o != nil && task.Resolved == setFactAction && o.status <= event.Changed {
		for _, a := range o.attempts() {
			facts, _ := a.data.At("ansible_facts").(*value.Dict)
			s.supposed.Update(facts)
		}
	}
	if name := text(task.Keywords.At("register")); name != "" {
		s.supposed.Set(name, &value.Undefined{Err: errScouted, Broken: true})
	}
}
