package play

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
)

// failsInOwnBlock reports whether the latest failure went to a section of the very block that lists the last task.
func (l *Last) failsInOwnBlock() bool {
	return len(l.Stack) > 0 && l.Failures <= l.Stack[len(l.Stack)-1].Task().Region.SectionsLeft()
}

// failHost fails a host through no result of its own. As in ansible-core 2.20, one that is
// failed twice before it takes a task also loses the section that the first failure led to,
// if that belongs to the innermost block.
func (b *Batch) failHost(h *Host) {
	b.apply(RemoveHost{h.Name})
	switch {
	case h.State == Unreachable || h.Stopped:
		return
	case len(h.Last.Stack) > 0 && h.Last.Failures == 0:
		h.rewind()
	case h.State != Running || h.Last.Failures > 0 && !h.Last.failsInOwnBlock():
		return
	}
	b.world.Tell(Diverted{h.Name})
	h.fail()
	b.advance(h)
}

// giveUp makes a host count as failed from now on, whatever it still runs.
func (b *Batch) giveUp(h *Host) {
	h.GivenUp = true
	b.apply(SetStanding{h.Name, GivenUp})
}

// spreadFailures fails further hosts, as run_once, any_errors_fatal and
// max_fail_percentage say, in the steps in which ansible-core 2.20 does.
func (b *Batch) spreadFailures(s *Step, outcomes []*Outcome) (stop bool) {
	var own map[*Host]Status
	for _, o := range outcomes {
		if o.Status < Failed {
			continue
		}
		if own == nil {
			own = map[*Host]Status{}
		}
		if own[o.Host] = o.Status; o.Status == Failed && !o.Ignored && o.Host.State == Ended {
			b.giveUp(o.Host)
		}
	}
	giveUpOthers := func() (left int) {
		for _, h := range b.Hosts {
			if h.State == Unreachable && own[h] != Lost {
				continue
			}
			if left++; own[h] != Failed {
				b.giveUp(h)
				b.failHost(h)
			}
		}
		return left
	}
	local := b.Run.Dialect.Has(ir.RescueStaysLocal) && !s.once && !slices.ContainsFunc(outcomes, func(o *Outcome) bool { return o.Status >= Failed && !o.Rescued })
	if len(own) > 0 && s.errorsFatal && !local {
		giveUpOthers()
	}
	limit, limited := value.AsFloat(b.Plan.maxFail)
	if !limited || b.Run.Doubting || float64(b.givenUp())/float64(len(b.Hosts)) <= limit/100 {
		return false
	}
	b.Aborted = true
	left := giveUpOthers()
	if b.world.Tell(NoHostsRemaining{}); b.givenUp() < left {
		return false
	}
	b.world.Tell(NoHostsRemaining{})
	return true
}

func (b *Batch) givenUp() int {
	return len(slices.DeleteFunc(slices.Clone(b.Hosts), func(h *Host) bool { return !h.GivenUp }))
}
