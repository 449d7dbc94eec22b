package invoke

import (
	"errors"
	"time"

	"playc/ir"
	"playc/runtime/transport"
)

// lock takes the locks that a call needs under --lock. A delegated change is made on a host's behalf, as when
// a balancer drains it, so it needs that host's lock as well as the delegate's. The controller is no host of a fleet.
func (a *Acting) lock(c *Call) error {
	t, r := c.Turn, a.Runner
	if r.Locking == nil || c.Check() || c.IsLocal() || c.Effects()&ir.Changes == 0 {
		return nil
	}
	if foreign, err := c.reachedByPlugins(); err != nil {
		return err
	} else if foreign {
		return errors.New("--lock cannot lock a host that is reached through a plugin for its connection, become method or shell")
	}
	target, err := t.target()
	if err == nil {
		err = a.awaitFirstLock()
	}
	if err == nil && t.delegate != nil {
		if err = a.lockOwnHost(t); target.IsLocal() {
			return err
		}
	}
	if err != nil {
		return err
	}
	return r.Pool().Lock(r.Eager, target, c.Host())
}

// awaitFirstLock lets the foremost host take a run's first lock. Of two runs that start together, one then waits with none.
func (a *Acting) awaitFirstLock() error {
	const look = 0.002
	r := a.Runner
	limit := r.Locking.Wait + 10*time.Second // the foremost may itself be waiting, without a lock, for this one
	for start := time.Now(); !a.Place.First() && !r.Pool().LockDecided() && time.Since(start) < limit; {
		if err := sleep(r.Eager, look); err != nil {
			return err
		}
	}
	return nil
}

// lockOwnHost passes over a host that cannot be reached, since the delegate may be about to create it.
func (a *Acting) lockOwnHost(t *Turn) error {
	r, own := a.Runner, *t
	own.delegate, own.resolved = nil, nil
	target, unresolved := own.target()
	if _, absent := r.unlockable.Load(target); absent || unresolved != nil || target.IsLocal() && own.Keywords.Connection.Has("connection") {
		return nil //nolint:nilerr // a task on the host itself reports it
	}
	err := r.Pool().Lock(r.Eager, target, t.Host.Name)
	if _, locked := errors.AsType[*transport.LockedError](err); locked {
		return err
	} else if err != nil {
		r.unlockable.Store(target, true)
	}
	return r.Eager.Err()
}
