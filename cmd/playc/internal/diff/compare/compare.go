package compare

import (
	"maps"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/symbolic"
	"playc/optimize/trace"
	"playc/runtime/config"
	"playc/runtime/mask"
)

// Side is one revision.
type Side struct {
	Name, Root string
	Fleet      *trace.Fleet
	Secrets    *mask.Set
	Config     *config.Config
	Groups     *value.Dict
	Sealed     []string // the files of variables that no password opens
	Submodules map[string]string
}

type comparer struct {
	before, after *Side
	keys          *symbolic.Keys
	dir           string // that places are relative to

	found    groups
	pairs    map[[2]*trace.Call]*Change       // nil where they do the same
	plays    map[*ir.Play]*ir.Play            // for those of after, the one of before
	stale    map[string]map[symbolic.Key]bool // for each host, the calls whose results may differ
	halted   map[string]bool                  // the hosts on which a run may stop at another place
	foreigns map[string][]*trace.Call         // each host's unchanged calls that use another's results
}

// Sides compares two revisions, between which some files differ. dir is the project's working folder.
func Sides(before, after *Side, files []string, dir string) *Report {
	c := &comparer{
		before: before, after: after, keys: before.Fleet.Keys, dir: dir, found: groups{byText: map[string]*Change{}, last: map[*Change]*Change{}},
		pairs: map[[2]*trace.Call]*Change{}, plays: map[*ir.Play]*ir.Play{}, stale: map[string]map[symbolic.Key]bool{},
		halted: map[string]bool{}, foreigns: map[string][]*trace.Call{},
	}
	var hosts []string
	for _, name := range slices.Concat(after.Fleet.Order, before.Fleet.Order) {
		old, now := before.host(name), after.host(name)
		if _, done := c.stale[name]; !done && len(old.Turns)+len(now.Turns) > 0 {
			hosts, c.stale[name] = append(hosts, name), nil
			c.host(old, now)
		}
	}
	c.spread(hosts)
	c.spreadHalts(hosts)
	c.playOrder(hosts)
	c.project(files, hosts)
	r := &Report{From: before.Name, To: after.Name, Files: len(files), Hosts: len(hosts), Changes: []*Change{}, CannotTell: []*Change{}}
	for _, change := range c.finish() {
		if change.Kind == Unknown || change.Kind == Unseen {
			r.CannotTell = append(r.CannotTell, change)
		} else {
			r.Changes = append(r.Changes, change)
		}
	}
	return r
}

func (s *Side) host(name string) *trace.Host {
	if h := s.Fleet.Hosts[name]; h != nil {
		return h
	}
	return &trace.Host{Name: name}
}

// hostDiff is the comparison of one host.
type hostDiff struct {
	*alignment
	paths             []string              // of the files that its changes write
	subjects          []string              // the last parts of the words in its changes' targets
	near              map[symbolic.Key]bool // the stale calls that name one of those
	anywhere          bool                  // one of them may do more than that
	name              string
	oldBodies, bodies map[*ir.Task]symbolic.Key // what each handler does
	joins, leaves     map[*ir.Play]*Change
	stale             map[symbolic.Key]bool // the calls whose results may differ; nil before the first change
}

func (c *comparer) host(old, now *trace.Host) {
	h := &hostDiff{alignment: align(old.Calls, now.Calls, c.keys), name: now.Name, near: map[symbolic.Key]bool{}, oldBodies: bodiesOf(old), bodies: bodiesOf(now)}
	h.joins, h.leaves = c.memberships(now, old, c.before, Joins), c.memberships(old, now, c.after, Leaves)
	next := 0
	removeUpTo := func(end int) {
		for ; next < end; next++ {
			if !h.taken[next] {
				c.unpaired(h, Removed, h.before[next], h.leaves, example{now.Name, h.before[next], nil})
			}
		}
	}
	for j, call := range h.after {
		i := h.partner[j]
		if i < 0 {
			c.unpaired(h, Added, call, h.joins, example{now.Name, nil, call})
		} else {
			moved := h.moved != nil && h.moved[j]
			if !moved {
				removeUpTo(i)
				if c.plays[call.Turn.Play] == nil {
					c.plays[call.Turn.Play] = h.before[i].Turn.Play
				}
			}
			c.paired(h, h.before[i], call, moved, j)
		}
		if h.stale != nil && (call.Turn.Task == nil || call.Turn.Task.Register() != "" || call.Learns) && h.mayNotice(call) {
			h.stale[call.Key], h.near[call.Key] = true, h.near[call.Key] || h.isNear(call)
		}
	}
	removeUpTo(len(h.before))
	for _, changes := range [...]map[*ir.Play]*Change{h.joins, h.leaves} {
		for _, play := range slices.SortedFunc(maps.Keys(changes), func(a, b *ir.Play) int { return a.Pos.Compare(b.Pos) }) {
			if len(changes[play].Tasks) > 0 {
				c.found.add(changes[play], example{host: now.Name}, -1)
			}
		}
	}
}

func bodiesOf(h *trace.Host) (bodies map[*ir.Task]symbolic.Key) {
	seen := map[symbolic.Key]*ir.Task(nil)
	for _, call := range h.Calls {
		if call.Handler == nil || seen[call.Key] == call.Handler { // it may run at several flushes
			continue
		} else if bodies == nil {
			bodies, seen = map[*ir.Task]symbolic.Key{}, map[symbolic.Key]*ir.Task{}
		}
		bodies[call.Handler], seen[call.Key] = bodies[call.Handler].With(call.Key), call.Handler
	}
	return bodies
}

func playName(play *ir.Play) string {
	if play.Name != value.None {
		return value.Text(play.Name)
	}
	return value.Text(play.Keywords.At("hosts"))
}

// memberships starts a change for each play that a host is in, and that the other revision has without that host.
func (c *comparer) memberships(h, other *trace.Host, otherSide *Side, kind Kind) (changes map[*ir.Play]*Change) {
	for _, play := range h.Plays {
		same := func(p *ir.Play) bool {
			return playName(p) == playName(play) && c.keys.Local(p.Pos.File) == c.keys.Local(play.Pos.File)
		}
		if slices.ContainsFunc(other.Plays, same) || !slices.ContainsFunc(otherSide.Fleet.Plays, same) {
			continue
		} else if changes == nil {
			changes = map[*ir.Play]*Change{}
		}
		cause := Cause{What: "the inventory"}
		if twin := otherSide.Fleet.Plays[slices.IndexFunc(otherSide.Fleet.Plays, same)]; !value.Equal(twin.Keywords.At("hosts"), play.Keywords.At("hosts")) {
			cause = Cause{c.place(value.PosOf(play.Keywords.At("hosts"), play.Pos)), "hosts"}
		}
		changes[play] = &Change{Kind: kind, Play: c.masked(playName(play)), Causes: []Cause{cause}}
	}
	return changes
}

func (c *comparer) unpaired(h *hostDiff, kind Kind, call *trace.Call, memberships map[*ir.Play]*Change, e example) {
	if whole := memberships[call.Turn.Play]; whole != nil {
		h.touch(call)
		c.acts(h, &trace.Call{Acts: true, Halts: call.Halts && call.Field(trace.When) == nil && call.Action != "assert"})
		if call.Turn.Task != nil {
			whole.Tasks = append(whole.Tasks, c.task(call))
		}
		return
	}
	h.touch(call)
	c.acts(h, call, &trace.Call{Halts: call.Action == trace.PlayAction && (c.after.Fleet.Halts || c.before.Fleet.Halts)})
	key := [2]*trace.Call{e.before, e.after}
	if c.pairs[key] == nil {
		c.pairs[key] = c.lone(kind, call)
	}
	c.found.add(c.pairs[key], e, call.Turn.Clock)
}

func (c *comparer) paired(h *hostDiff, old, now *trace.Call, moved bool, at int) {
	e, change := example{h.name, old, now}, (*Change)(nil)
	if old.Key != now.Key {
		var known bool
		if change, known = c.pairs[[2]*trace.Call{old, now}]; !known {
			change = c.both(old, now)
			c.pairs[[2]*trace.Call{old, now}] = change
		}
	}
	if change != nil {
		h.touch(old)
		h.touch(now)
		c.acts(h, &trace.Call{Acts: old.Acts || now.Acts || now.Turn.Task == nil || now.Turn.Task.Register() != "", Halts: c.haltsOtherwise(old, now, change)})
		c.found.add(change, e, now.Turn.Clock)
	}
	if len(old.Notifies)+len(now.Notifies) > 0 && !h.sameHandlers(old, now) {
		c.acts(h, now)
		c.found.add(&Change{Kind: Changed, Tasks: []Task{c.task(now)}, Parts: []Part{{Name: "notify", Old: c.handlerList(old), New: c.handlerList(now)}}}, e, now.Turn.Clock)
	}
	if moved {
		h.touch(now)
		c.acts(h, now, &trace.Call{Halts: h.passesHalt(at)})
		where := "it now comes first"
		for ; at > 0 && h.moved[at-1]; at-- {
		}
		if at > 0 {
			where = "it now comes after " + c.task(h.after[at-1]).Title()
		}
		c.found.add(&Change{Kind: Moved, Tasks: []Task{c.task(now)}, Parts: []Part{{Name: "order", Note: where}}}, e, now.Turn.Clock)
	}
	if change != nil && change.Kind != Unknown || !now.Acts {
		return
	}
	for _, use := range now.Uses {
		if use.Host != "" && use.Host != h.name {
			c.foreigns[h.name] = append(c.foreigns[h.name], now)
			break
		} else if change == nil && h.stale[use.Call] {
			entry := *c.downstream(now)
			if entry.Indirect = !slices.ContainsFunc(now.Uses, func(use trace.Use) bool { return h.near[use.Call] }); entry.Indirect {
				h.reach(now)
			} else {
				h.touch(now)
			}
			c.found.add(&entry, example{host: h.name}, now.Turn.Clock)
			break
		}
	}
}

// sameHandlers reports whether two calls fire handlers that do the same. One whose own task has changed counts, since that is told of it.
func (h *hostDiff) sameHandlers(old, now *trace.Call) bool {
	answers := func(a, b *ir.Task) bool {
		if h.oldBodies[a] == h.bodies[b] {
			return true
		}
		return value.Equal(a.Name, b.Name) && !slices.ContainsFunc(slices.Collect(maps.Keys(h.bodies)), func(other *ir.Task) bool {
			return h.bodies[other] == h.oldBodies[a] && h.oldBodies[a] != 0
		})
	}
	for _, a := range old.Notifies {
		if !slices.ContainsFunc(now.Notifies, func(b *ir.Task) bool { return answers(a, b) }) {
			return false
		}
	}
	return !slices.ContainsFunc(now.Notifies, func(b *ir.Task) bool {
		return !slices.ContainsFunc(old.Notifies, func(a *ir.Task) bool { return answers(a, b) })
	})
}

// playOrder finds plays that have changed places, which no host sees if they have none in common.
func (c *comparer) playOrder(hosts []string) {
	latest := -1
	for _, play := range c.after.Fleet.Plays {
		at := slices.Index(c.before.Fleet.Plays, c.plays[play])
		if at >= latest || at < 0 {
			latest = max(latest, at)
			continue
		}
		change := &Change{
			Kind: Moved, Tasks: []Task{{Name: c.masked(playName(play)), Action: trace.PlayAction, Place: c.place(play.Pos)}},
			Parts:  []Part{{Name: "order", Note: "it now comes after the play " + c.masked(playName(c.before.Fleet.Plays[latest]))}},
			Causes: []Cause{{c.place(diag.Pos{File: play.Pos.File, Line: play.Pos.Line}), "the play"}},
		}
		for _, name := range hosts {
			if slices.Contains(c.after.host(name).Plays, play) {
				c.found.add(change, example{host: name}, 0)
			}
		}
	}
}
