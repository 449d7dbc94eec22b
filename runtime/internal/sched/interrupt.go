package sched

import (
	"context"

	"playc/ir/diag"
)

// WatchInterrupt returns a context that ends with ctx or when interrupt is closed, whichever is first. The caller must call stop.
func (s *Scheduler) WatchInterrupt(ctx context.Context, interrupt <-chan struct{}) (_ context.Context, stop func()) {
	eager, cancel := context.WithCancel(ctx)
	if interrupt == nil {
		return eager, cancel
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		select {
		case <-eager.Done():
			return
		case <-interrupt:
			cancel()
		}
		var running byName
		for _, a := range s.Runner.Forks.Holders() {
			running.add(a.Task.Name, a.Host)
		}
		if len(running.names) > 0 && ctx.Err() == nil {
			s.Runner.Out.Problem(diag.Warnf(diag.Pos{}, "Interrupted. Nothing new starts. Waiting for what is still running:%s", running).
				WithHint("interrupt again to leave at once, and let it finish on the hosts"))
		}
	}()
	return eager, func() { cancel(); <-done }
}
