package engine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"playc/builtins/catalog"
	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
	"playc/parse/playbook"
	"playc/runtime/event"
	"playc/runtime/transport"
)

// How far one scout goes.
const (
	maxProbes       = 128
	maxScoutedTasks = 256
	maxScoutedTime  = 250 * time.Millisecond
	maxInlineBytes  = 1 << 20 // sent with the probes
	maxScoutedBytes = 8 << 20 // read on the controller
)

// errUnknown stands for what only the real frame can know.
var errUnknown = errors.New("this is not known ahead of time")

// scout runs a copy of a frame on through the coming tasks, to learn which requests they would make if none of
// them finds anything to do. It evaluates whatever can end or steer the play, or stops there.
type scout struct {
	target transport.Target
	probes []scouted

	inline, read int64
	resumeAt     int  // the item of the first task's loop that the real turn has not reached
	unsure       bool // of how the task in hand ends
	stopped      bool
}

type scouted struct {
	key     probeKey
	request *module.Request
}

// stop ends the scouting. It is safe on the nil scout of a real turn.
func (s *scout) stop() error {
	if s == nil {
		return nil
	}
	s.stopped = true
	return errUnknown
}

// admit lets a scout into the actions that only read. At one that waits or may change something, later answers would be void.
func (s *scout) admit(t *turn, found *catalog.Action) error {
	switch native := found.Native; {
	case s.stopped || t.keywords.async > 0 || t.tries() > 1 || !found.IsNative():
	case native == nil || native.Probes:
		return nil
	case native.Local && native.Effects&(ir.Changes|ir.ReadsController) == 0 && !changesInventory(native.Name):
		return nil
	}
	return s.stop()
}

// afford comes before a file of the controller is read. It is safe on the nil scout of a real turn.
func (s *scout) afford(path string) error {
	if s == nil {
		return nil
	}
	const leastCost = 4 << 10
	info, err := os.Stat(path)
	if err != nil || info.Mode()&^fs.ModeDir&fs.ModeType != 0 {
		return s.stop()
	}
	if s.read += max(info.Size(), leastCost); s.read > maxScoutedBytes {
		return s.stop()
	}
	return nil
}

// ask notes a request that the real frame is expected to make.
func (s *scout) ask(target transport.Target, request *module.Request, probe bool) error {
	switch {
	case !probe:
		return s.stop()
	case target != s.target:
		return errUnknown
	}
	for _, source := range request.Sources {
		s.inline += int64(len(source.Inline))
	}
	s.probes = append(s.probes, scouted{keyOf(target, request), request})
	s.stopped = len(s.probes) >= maxProbes || s.inline >= maxInlineBytes
	return errUnknown
}

// resultOf is what an error leaves of a scouted attempt. One that is not known is supposed to find nothing to do.
func (s *scout) resultOf(err error) *value.Dict {
	unknown := errors.Is(err, errUnknown)
	s.unsure = s.unsure || unknown
	return value.NewDict(4).Set("failed", value.Bool(!unknown))
}

// explore starts with the rest of the task that origin is in.
func (s *scout) explore(origin *turn) {
	b, f := origin.batch, origin.frame.draft()
	ctx, cancel := context.WithTimeout(b.ctx, maxScoutedTime)
	defer cancel()
	t := b.newTurn()
	defer b.turns.Put(t)
	t.scout, s.unsure = s, true
	if origin.loop.items == nil {
		s.suppose(b, f, &outcome{task: origin.step.task})
	} else {
		s.resumeAt = origin.loop.index + 1
	}
	for range maxScoutedTasks {
		if s.stopped || f.state != running || ctx.Err() != nil {
			return
		}
		switch task, _ := f.task(); {
		case task.Resolved == metaAction:
			s.stopped = text(task.Args.At(playbook.RawParams)) != "flush_handlers" || len(f.topics)+len(f.notified) > 0
			s.suppose(b, f, &outcome{task: task, status: event.Skipped})
		case isInclude(task.Resolved) || task.Keywords.Has("debugger") || value.Truth(task.Keywords.At("run_once")):
			return
		default:
			s.suppose(b, f, t.run(ctx, &step{task: task, event: &event.Task{}}, f, func(*event.Event) {}))
		}
	}
}

// suppose takes the copy past a task, or stops if the play might not go on from there as it seems to.
func (s *scout) suppose(b *batch, f *frame, o *outcome) {
	task := o.task
	if s.stopped = s.stopped || o.fatal != nil || o.status == event.Failed && !o.ignored || s.unsure && b.steers(task); s.stopped {
		return
	}
	if task.Resolved == setFactAction && o.status <= event.Changed {
		for _, a := range o.attempts() {
			facts, _ := a.data.At("ansible_facts").(*value.Dict)
			f.host.Suppose(facts)
			s.stopped = s.stopped || a.delegateFacts
		}
	}
	if name := text(task.Keywords.At("register")); name != "" {
		f.host.Suppose(value.NewDict(1).Set(name, s.registered(o.data)))
	}
	if o.status == event.Changed || s.unsure && mayHold(task, "changed_when") {
		f.topics = append(f.topics, "") // whatever it notifies, the next flush is not empty
	}
	if o.status != event.Skipped {
		f.ran(task.Scope.Role)
	}
	s.unsure, s.resumeAt = false, 0
	f.pass()
	b.advance(f)
}

// registered is a result as later expressions see it. One that the scout lacks spoils whatever reads it.
func (s *scout) registered(result *value.Dict) value.Value {
	if s != nil && s.unsure {
		return &value.Undefined{Err: errUnknown, Broken: true}
	}
	return result
}

// steers reports whether a task that finds nothing to do can still fail its host or set variables.
func (b *batch) steers(task *ir.Task) bool {
	if task.Resolved == "" || mayHold(task, "failed_when") {
		return true
	}
	found, err := b.catalog.Action(task.Resolved, nil)
	if err != nil || found.Native != nil && found.Native.Local {
		return task.Resolved != debugAction
	}
	return found.Module == nil && found.Native == nil || found.Module.SetsFacts()
}

// mayHold reports whether a task has conditions under a keyword, other than a plain false.
func mayHold(task *ir.Task, keyword string) bool {
	conditions := playbook.Listed(task.Scope.Keywords.At(keyword))
	return len(conditions) > 0 && conditions[0] != value.False
}
