package abstract

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/vm/play"
)

// batchWalk is the world of one batch: it drives the play machine, and keeps what that writes.
type batchWalk struct {
	Offline
	walk    *Walk
	play    *ir.Play
	members []string
	seeking bool // no host has come to the task of --start-at-task

	machine   *play.Batch
	nobody    *Walker // for what belongs to no host
	walkers   map[string]*Walker
	unscanned []*deadCode
	doubted   map[string][]*ir.Role // the variables of public roles that may not have been included
	readers   map[string][]*Host    // who has read a variable where the order of hosts is not known
}

// deadCode is a Func whose tasks are walked as dead code wherever no host takes them.
type deadCode struct {
	fn    *ir.Func
	items []*value.Dict
	spans []ir.Span // those that no host has passed yet
}

func (b *batchWalk) Open(hosts []string) play.World {
	k := b.walk
	b.walkers, b.doubted, b.readers = map[string]*Walker{}, map[string][]*ir.Role{}, map[string][]*Host{}
	for _, name := range hosts {
		if h := k.hosts[name]; h != nil {
			b.walkers[name] = k.newWalker(b, h, true)
			b.walkers[name].tell(HostStarts{})
		}
	}
	return b
}

func (b *batchWalk) Drive(machine *play.Batch) error {
	if b.machine, b.unscanned = machine, nil; len(machine.Hosts) == 0 { // the run starts in a later play
		return nil
	}
	b.expect(b.play.Body, nil)
	for _, h := range b.play.Handlers {
		b.expect(h.Body, nil)
	}
	_ = Steps(machine, func(step *play.Step) (outcomes []*play.Outcome) { // a keyword that fails is the pre-flight's to report, or the run's
		b.scanUpTo(step.Hosts[0].Top())
		b.seeking = step.Hosts[0].Seeking
		for _, h := range step.Actors {
			if o := b.walkers[h.Name].take(step, h, h.Reach()); o != nil {
				outcomes = append(outcomes, o)
			}
		}
		return outcomes
	})
	for i := 0; i < len(b.unscanned); i++ {
		b.scan(b.unscanned[i], len(b.unscanned[i].fn.Code))
	}
	for _, h := range machine.Hosts {
		b.walkers[h.Name].tell(HostEnds{})
	}
	return nil
}

// expect notes code that hosts may come to.
func (b *batchWalk) expect(fn *ir.Func, items []*value.Dict) {
	if !slices.ContainsFunc(b.unscanned, func(code *deadCode) bool { return code.fn == fn }) {
		b.unscanned = append(b.unscanned, &deadCode{fn, items, slices.Collect(fn.Spans())})
	}
}

// scanUpTo walks what lies before a position and was passed over, so that dead code is met in its place.
func (b *batchWalk) scanUpTo(p *play.Position) {
	if i := slices.IndexFunc(b.unscanned, func(code *deadCode) bool { return code.fn == p.Fn }); i >= 0 {
		b.scan(b.unscanned[i], p.PC)
	}
}

func (b *batchWalk) scan(code *deadCode, end int) {
	w := b.walkers[b.walk.Host]
	if w == nil {
		w = b.walkers[b.machine.Hosts[0].Name]
	}
	for ; len(code.spans) > 0 && code.spans[0].Start < end; code.spans = code.spans[1:] {
		if !b.seeking {
			w.takeAside(code.fn, code.spans[0], code.items, nil)
		}
	}
}

func (b *batchWalk) Render(at play.Where, v value.Value) (value.Value, error) {
	w := b.nobody
	if at.Host != "" {
		w = b.walkers[at.Host]
	}
	if w = w.At(at.Scope, at.Items); w == nil {
		return guess.Of(ir.Any), nil
	}
	return w.rendered(v), nil
}

func (*batchWalk) Same(a, b value.Value) reach {
	return Same(a, b, func(v value.Value) []string { return guess.Concat(ir.Str, v).Texts })
}

func (b *batchWalk) Selected() ([]string, error) { return b.members, nil }

func (b *batchWalk) Apply(write play.Write) error {
	k := b.walk
	switch write := write.(type) {
	case play.SetVariables:
		b.setVariables(write)
	case play.DoubtSince:
		b.walkers[write.Host].doubtSince(write.Clock)
	case play.AddRoles:
		b.addRoles(write)
	case play.DoubtAll:
		k.regrouped, k.Retracted = true, k.Retracted || write.Past
		k.doubtAll()
	}
	return nil
}

func (b *batchWalk) setVariables(write play.SetVariables) {
	k := b.walk
	if write.Layer == play.Facts {
		return // they are never known
	}
	for name := range write.Vars.All() {
		if write.Host == "" || write.Unordered {
			k.shared[name] = true
		}
		if write.Unordered && slices.ContainsFunc(b.readers[name], func(h *Host) bool { return h.Name == write.Host || write.Host == "" }) {
			k.retract(name)
		}
	}
	w := b.walkers[write.Host]
	if h := k.hosts[write.Host]; w == nil && h != nil {
		w = k.newWalker(b, h, false)
	}
	if w != nil {
		w.keep(write)
	}
}

func (b *batchWalk) addRoles(write play.AddRoles) {
	b.nobody.stage.AddRoles(write.Roles)
	for _, w := range b.walkers {
		w.stage.AddRoles(write.Roles)
	}
	var doubt func(role *ir.Role)
	doubt = func(role *ir.Role) {
		for _, vars := range []*value.Dict{role.Defaults, role.Vars, role.EntryVars} {
			for name := range vars.All() {
				b.doubted[name] = append(b.doubted[name], role)
			}
		}
		for _, dependency := range role.Deps {
			doubt(dependency)
		}
	}
	for _, role := range write.Roles {
		if role.Public && write.Reach != certain {
			doubt(role)
		}
	}
}
