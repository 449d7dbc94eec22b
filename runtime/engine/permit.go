package engine

import (
	"context"
	"time"

	"playc/builtins/catalog"
	"playc/ir/diag"
	"playc/runtime/engine/internal/pace"
)

// hold takes one of the forks, which the turn keeps to its end. From then on an interrupt lets its work finish.
func (t *turn) hold() error {
	if t.outcome.held {
		return t.batch.ctx.Err()
	}
	if err := t.place.Hold(t.batch.ctx, activity{t.step.event, t.frame.name}); err != nil {
		return err
	}
	t.outcome.held, t.controller.ctx = true, t.patient
	return nil
}

// change comes before anything that may alter a host. It waits for a fork and for the reference's pace.
func (c *actionCall) change() error {
	if c.endChange != nil {
		return nil
	}
	if c.place.Behind() && !c.outcome.held {
		if target, err := c.target(); err == nil && c.found.Module != nil {
			c.connections().pool.Warm(c.batch.ctx, target) // logging in needs no fork
		}
	}
	if err := c.keepPace(); err != nil {
		return err
	}
	if err := c.hold(); err != nil {
		return err
	}
	c.endChange, c.current.acted = c.changes.begin(), !c.keywords.check
	return nil
}

// charge moves the turn on by what the reference spends on a call of the action.
func (t *turn) charge(found *catalog.Action) {
	kind, cost := pace.Harmless, pace.ControllerCost
	if !found.IsNative() {
		kind, cost = pace.OfPlugin()
	} else if found.Native == nil || !found.Native.Local {
		kind, cost = pace.Of(found.Name)
	}
	t.current.kind = kind
	t.outcome.lag += cost * pace.Lag(t.step.waves)
}

func (c *actionCall) keepPace() error {
	kind, lag := c.current.kind, c.outcome.lag
	if kind == pace.Harmless || c.keywords.check {
		return nil
	}
	if kind.Disrupts() {
		wait, first := c.pacer.BatchWait(lag)
		if first {
			c.out.warn(diag.Warnf(diag.Pos{}, "Waiting %.1f s before '%s' on %s, so that the batch before can come back into service.",
				wait.Seconds(), c.step.event.Name, c.frame.name).WithHint("--batch-pause SECONDS sets another time, or none"))
		}
		if err := c.waitFor("pause between batches", wait); err != nil {
			return err
		}
	}
	return c.waitFor("wait for units to settle", c.pacer.UnitWait(c.step.task, c.frame.name, lag))
}

func (c *actionCall) waitFor(reason string, length time.Duration) error {
	if length <= 0 {
		return nil
	}
	defer c.profile.since(reason, time.Now())
	return c.sleep(length.Seconds())
}

// sleep waits between a turn's calls. An interrupt ends it.
func (t *turn) sleep(seconds float64) error {
	if seconds <= 0 {
		return nil
	}
	defer t.changes.begin()()
	return sleep(t.batch.ctx, seconds)
}

func sleep(ctx context.Context, seconds float64) error {
	timer := time.NewTimer(time.Duration(min(seconds, 1e9) * float64(time.Second)))
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
