package ahead

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"time"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/event"
	"playc/runtime/internal/emit"
	"playc/runtime/internal/invoke"
	"playc/runtime/transport"
	"playc/vm/play"
)

// How far one scout goes.
const (
	maxProbes       = 128
	maxScoutedTasks = 256
	maxScoutedTime  = 250 * time.Millisecond
	maxInlineBytes  = 1 << 20 // sent with the probes
	maxScoutedBytes = 8 << 20 // read on the controller
)

// scout drives a copy of a host on through the coming tasks, to learn which requests they would make if none of
// them finds anything to do. It reads the answers that earlier scouts have brought.
// It evaluates whatever can end or steer the play, or stops there. It is its own Effects.
type scout struct {
	runner  *invoke.Runner
	sites   *invoke.Sites
	targets []transport.Target // for which it may ask
	probes  []scouted

	known     map[probeKey]*answer // asked for by earlier scouts
	impatient <-chan struct{}      // closed when the real task could go on

	inline, read int64
	leads        bool // its probes wait on the host for the task in hand
	unsure       bool // of how the task in hand ends
	calls        bool // the task in hand surely comes to its call
	breaks       bool // it has a break_when
	doubtsNames  bool // a set_fact may or may not have run
	stopped      bool
}

type scouted struct {
	key     probeKey
	request *module.Request
}

// explore starts with the rest of the task that origin is in.
func (s *scout) explore(origin *invoke.Turn, h *play.Host) {
	ctx, cancel := context.WithTimeout(s.runner.Eager, maxScoutedTime)
	defer cancel()
	setup := invoke.Setup{Step: origin.Step, Host: h, Play: origin.Play, Vars: origin.Vars.Draft(), Shown: emit.Turn{Send: func(*event.Event) {}}, Ahead: s.runner.Foresight().Files}
	if s.unsure, s.calls, setup.Within = true, true, origin.Loop(); setup.Within == nil {
		s.suppose(setup, &play.Outcome{Task: h.Task(), Registered: s.AsVariable(nil)})
	} else if setup.Within.HasItemWithFacts() { // which neither the copy nor the agent knows of
		s.leads = false
	}
	for range maxScoutedTasks {
		if s.stopped || h.State != play.Running || ctx.Err() != nil {
			return
		}
		switch task := h.Task(); {
		case task.Kind == ir.MetaTask:
			s.stopped = task.Meta != ir.FlushHandlers || len(h.Topics)+len(h.Notified) > 0
			s.suppose(setup, &play.Outcome{Task: task, Status: play.Skipped})
		case task.Setting(ir.Debugger).IsSet() || value.Truth(task.Setting(ir.RunOnce).Written) && !origin.Step.HasOneHost():
			return
		default:
			setup.Step, s.breaks = origin.Step.Of(h), task.Breaks
			s.suppose(setup, s.sites.Take(ctx, s.runner, setup, s))
		}
		if setup.Within != nil && origin.HasFailedItem() { // which the copy has not seen
			return
		}
		if setup.Within = nil; s.doubtsNames {
			setup.Edits = withoutVars()
		}
	}
}

// suppose takes the copy past a task, or stops if the play might not go on from there as it seems to.
func (s *scout) suppose(setup invoke.Setup, o *play.Outcome) {
	o.Unsure = o.Unsure || s.unsure
	unknown, named := s.sets(o.Task)
	if s.stopped = s.stopped || !o.IsSupposable() || o.Fatal != nil || o.Status == play.Failed && !o.Ignored || o.Unsure && s.steers(o.Task, unknown, named); s.stopped {
		return
	}
	if s.stopped = !setup.Step.HasOneHost() && o.Task.Scope.Inherited(ir.DelegateFacts).IsSet(); s.stopped { // another host may set this one's
		return
	}
	if o.Unsure {
		o.Registered = spoiled
	}
	writes, ok := setup.Step.Suppose(setup.Host, o, func(target play.Target) (*ir.Func, error) {
		if o.Task.Kind == ir.IncludeTasks {
			if err := s.WillRead(target.Name); err != nil {
				return nil, err
			}
		}
		return s.runner.Foresight().Include(setup.Play, o.Task, target)
	})
	if o.Unsure {
		writes = append(writes, unknown)
		s.doubtsNames = s.doubtsNames || unknown.Vars != nil && unknown.Layer == play.SetFact
	}
	othersMayWrite := !setup.Step.HasOneHost() && o.Task.Kind != ir.MetaTask && (!named || unknown.Vars != nil)
	if othersMayWrite || slices.ContainsFunc(writes, func(w play.SetVariables) bool { return w.Vars.Len() > 0 }) {
		setup.Vars.SupposeHostVars(spoiled)
	}
	for _, w := range writes {
		if w.Layer != play.Facts {
			setup.Vars.Suppose(w.Vars, w.Layer == play.IncludeVars)
		} else {
			setup.Vars.SupposeFacts(w.Vars)
		}
	}
	s.stopped, s.unsure, s.leads, s.calls = !ok, false, false, false
}

func (s *scout) unknown() error {
	s.unsure = true
	return play.ErrUnknown
}

func (s *scout) stop() error {
	s.stopped = true
	return s.unknown()
}

// Start lets a scout into the actions whose effects are only to read. At one that waits or may change something, later answers would be void.
func (s *scout) Start(c *invoke.Call) error {
	switch native, k := c.Found.Native, c.Turn.Keywords; {
	case s.stopped || k.Async > 0 || c.Waits() || !c.Found.IsNative():
	case native == nil || native.Probes || native.Name == ir.IncludeVarsAction:
		return nil
	case native.Local && c.Effects()&(ir.Changes|ir.ReadsController) == 0 && !c.Info().EditsInventory():
		return nil
	}
	return s.stop()
}

// Send notes a request that the real turn is expected to make.
func (s *scout) Send(_ *invoke.Call, target transport.Target, request *module.Request, _ transport.Streams, probe bool) (*value.Dict, error) {
	if !probe {
		return nil, s.stop()
	}
	key := keyOf(target, request)
	s.calls = true
	if known := s.known[key]; known != nil {
		return s.await(known)
	}
	if slices.Contains(s.targets, target) && !slices.ContainsFunc(s.probes, func(p scouted) bool { return p.key == key }) {
		for _, source := range request.Sources {
			s.inline += int64(len(source.Inline))
		}
		request.Probe, s.probes = true, append(s.probes, scouted{key, request})
		s.stopped = len(s.probes) >= maxProbes || s.inline >= maxInlineBytes
	}
	return nil, s.unknown()
}

// await gives an earlier answer as the request's result. If the host has something to do there, later answers would be void.
func (s *scout) await(a *answer) (*value.Dict, error) {
	select {
	case <-a.arrived:
	case <-s.impatient:
	}
	select {
	case <-a.arrived:
		if a.result == nil {
			return nil, s.stop()
		}
		return replica(a.result).(*value.Dict), nil
	default:
		return nil, s.unknown()
	}
}

// WillRead lets a scout read a few ordinary files of the controller.
func (s *scout) WillRead(path string) error {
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

// Wait comes between items. It ends a loop that pauses or may have been broken off, or in which the scout has stopped.
func (s *scout) Wait(seconds float64) error {
	if seconds > 0 || s.stopped || s.unsure && s.breaks {
		return s.stop()
	}
	return nil
}

// AsVariable spoils whatever reads a result that the scout lacks.
func (s *scout) AsVariable(result *value.Dict) value.Value {
	if s.unsure {
		return spoiled
	}
	return result
}

func (s *scout) Change(*invoke.Call) error                       { return s.stop() }
func (s *scout) Impure(*invoke.Turn, bool) error                 { return s.unknown() }
func (*scout) UnitStarted(*invoke.Call)                          {}
func (*scout) End(*invoke.Call, error)                           {}
func (*scout) Admit(*invoke.Turn, string, *value.Dict) error     { return nil }
func (*scout) Report(*invoke.Turn, play.Progress, *play.Attempt) {}
func (*scout) Warn(*diag.Diagnostic)                             {}
