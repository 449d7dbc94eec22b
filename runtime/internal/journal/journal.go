// Package journal notes how far each host of a run has got, so that a later run can go on from there.
//
// For each play and host it has a Track: the tasks that the host has been through, each with the Memo of its outcome.
// A run that takes a journal up drives the plays from their start. A host follows its track, in step with the others and
// without a turn, until it comes to where it stopped; from there it is live, and adds to the track.
package journal

import (
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/vm/play"
)

// Journal is that of one run and of those that it has taken up. The zero Journal is empty.
type Journal struct {
	// Files are those that the run has read.
	Files []string
	// Withheld names the variables of which parts were not stored.
	Withheld []string

	plays    []*Play // in the order in which they began, over all runs
	complete bool    // the last play has begun

	written []*ir.Play
	byPlay  map[*ir.Play]*Play
	closed  int             // how many of the written plays lie behind the stored run
	joined  map[string]bool // the hosts that this run has taken further, or added
}

// Play is the journal of one play.
type Play struct {
	Number   int
	Prompted *value.Dict
	Written  *ir.Play // nil if it has not been found again

	mark    mark
	places  places
	batches [][]string
	tracks  map[string]*Track
	absent  map[string]bool // drawn, and no longer selected
	leftOut []string        // selected, and no part of the stored run
}

// Open finds the stored plays among those that are to run. It fails if one that hosts had begun is not there.
func (j *Journal) Open(written []*ir.Play) error {
	j.written, j.byPlay, j.joined = written, map[*ir.Play]*Play{}, map[string]bool{}
	if len(j.plays) == 0 {
		return nil
	}
	old := make([]mark, len(j.plays))
	for i, p := range j.plays {
		old[i] = p.mark
	}
	var err error
	for i, at := range match(old, playMarks(written)) {
		if p := j.plays[i]; at >= 0 {
			p.Written, j.byPlay[written[at]], j.closed = written[at], p, max(j.closed, at+1)
		} else if len(p.tracks) > 0 {
			err = fmt.Errorf("the play '%s' is gone or renamed, or cannot be told from another of that name", p.mark.title)
		}
	}
	if j.complete {
		j.closed = len(written)
	}
	return err
}

// Stored returns the journal of a play that has begun, or nil.
func (j *Journal) Stored(written *ir.Play) *Play { return j.byPlay[written] }

// Behind reports whether the stored run had come as far as a play.
func (j *Journal) Behind(written *ir.Play) bool {
	return slices.Contains(j.written[:j.closed], written)
}

// Plays lists those that have begun.
func (j *Journal) Plays() []*Play { return j.plays }

// HasStops reports whether a host has stopped short of a play's end. It is false for nil.
func (j *Journal) HasStops() bool {
	return j != nil && slices.ContainsFunc(j.plays, func(p *Play) bool {
		return slices.ContainsFunc(p.Hosts(), func(host string) bool { return p.tracks[host].stop != nil })
	})
}

// Join lets a host into the plays that the stored run has been through without it.
func (j *Journal) Join(host string) { j.joined[host] = true }

// Draw returns a play's journal and its batches: those that were drawn before, and then those of the hosts that are new to it.
func (j *Journal) Draw(written *ir.Play, plan *play.Plan, selected []string) (*Play, [][]string, error) {
	p := j.byPlay[written]
	if p == nil {
		p = &Play{Number: len(j.plays), Written: written, tracks: map[string]*Track{}}
		j.plays, j.byPlay[written] = append(j.plays, p), p
	}
	j.complete = j.complete || written == j.written[len(j.written)-1]
	if !j.Behind(written) {
		var err error
		p.batches, err = plan.Draw(selected)
		return p, p.batches, err
	}
	p.absent = map[string]bool{}
	for _, name := range slices.Concat(p.batches...) {
		p.absent[name] = true
	}
	var added []string
	for _, name := range selected {
		switch {
		case p.absent[name]:
			delete(p.absent, name)
		case j.joined[name]:
			added = append(added, name)
		default:
			p.leftOut = append(p.leftOut, name)
		}
	}
	more, err := plan.Draw(added)
	if len(more) == 1 && len(p.batches) == 1 && !plan.Serial() {
		p.batches[0] = inOrderOf(selected, plan, append(p.batches[0], added...))
	} else {
		p.batches = append(p.batches, more...)
	}
	var batches [][]string
	for _, batch := range p.batches {
		if batch = slices.DeleteFunc(slices.Clone(batch), func(name string) bool { return p.absent[name] }); len(batch) > 0 {
			batches = append(batches, batch)
		}
	}
	return p, batches, err
}

func inOrderOf(selected []string, plan *play.Plan, hosts []string) []string {
	ordered, _ := plan.Order(selected) // Draw reports an error
	ranks := make(map[string]int, len(ordered))
	for i, name := range ordered {
		ranks[name] = i
	}
	slices.SortStableFunc(hosts, func(a, b string) int { return ranks[a] - ranks[b] })
	return hosts
}

// Track returns a host's. One that has none is live from the start.
func (p *Play) Track(host string) *Track {
	t := p.tracks[host]
	if t == nil {
		t = &Track{host: host, places: &p.places, live: true, cut: -1, entries: make([]entry, 0, min(len(p.Written.Body.Tasks), 64))}
		p.tracks[host] = t
	}
	return t
}

// Hosts lists those that have a track, in the order of the batches.
func (p *Play) Hosts() []string {
	return slices.DeleteFunc(slices.Concat(p.batches...), func(name string) bool { return p.tracks[name] == nil })
}

// RanWithout returns the Memo of the task at which t's host waits, from a host of its batch that is no longer selected.
func (p *Play) RanWithout(t *Track) *play.Memo {
	for _, batch := range p.batches {
		if len(p.absent) == 0 || !slices.Contains(batch, t.host) {
			continue
		}
		for _, name := range batch {
			if other := p.tracks[name]; p.absent[name] && other != nil && other.memoAt(t.at) != nil {
				return other.memoAt(t.at)
			}
		}
	}
	return nil
}

// Forgive lets a host's failures stand as they were, since the playbook has cleared them.
func (j *Journal) Forgive(host string) {
	for _, p := range j.plays {
		if t := p.tracks[host]; t != nil && t.cut >= 0 {
			t.cut, t.stop = -1, nil
		}
	}
}

// EachValue visits what the hosts have stored. hidden says that it comes of a no_log task.
func (j *Journal) EachValue(visit func(v value.Value, hidden bool)) {
	memo := func(registered value.Value, noLog bool, traces []play.Trace) {
		if registered != nil {
			visit(registered, noLog)
		}
		for _, trace := range traces {
			visit(trace.Data, trace.NoLog)
		}
	}
	for _, p := range j.plays {
		visit(p.Prompted, false)
		for _, t := range p.tracks {
			for _, e := range t.entries {
				if e.unfold(); e.memo != nil {
					memo(e.memo.Registered, e.memo.NoLog, e.memo.Traces)
				}
			}
			if t.stop != nil {
				memo(t.stop.Registered, t.stop.noLog, t.stop.Items)
			}
		}
	}
}
