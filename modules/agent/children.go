package agent

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// idleLife is how long an unprivileged user's agent waits for another call.
	idleLife = time.Second
	// maxRenewals bounds how many children in a row may turn a call down.
	maxRenewals = 8
)

// children are the agents that run as other users, one for each Become.
type children struct {
	executable string
	openFiles  int

	mu       sync.Mutex
	byBecome map[string]*child
	alive    map[*child]struct{} // those too that are retired, until their process has ended
	epoch    uint64              // the highest that a call has had
}

// acquire returns the child for a call, and starts one if there is none but refused, which has turned the call down.
// It returns nil for a call that needs none, and for a probe as a user whom no task has become.
func (cs *children) acquire(v envelope, refused *child) (*child, error) {
	if len(v.become) == 0 {
		return nil, nil
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.epoch = max(cs.epoch, v.epoch)
	c := cs.byBecome[string(v.become)]
	if c != nil && (c == refused || !c.serves(v)) {
		cs.retire(c)
		c = nil
	}
	if c == nil {
		if v.work == workProbe && refused == nil {
			return nil, nil
		}
		become, err := decodeBecome(v.become)
		if err != nil {
			return nil, err
		}
		if cs.byBecome == nil {
			cs.byBecome, cs.alive = map[string]*child{}, map[*child]struct{}{}
		}
		c = startChild(cs.executable, string(v.become), become, Login{Epoch: cs.epoch, OpenFiles: cs.openFiles})
		cs.byBecome[c.key], cs.alive[c] = c, struct{}{}
	}
	if c.calls++; v.acts() {
		c.acting++
	}
	return c, nil
}

// call passes a call on to c, and to a new child if c no longer equals one. It releases the child.
func (cs *children) call(ctx context.Context, c *child, l *link, v envelope) ([]byte, error) {
	for range maxRenewals {
		result, err := c.call(ctx, l, v)
		if cs.release(c, v); !errors.Is(err, ErrStale) {
			return result, err
		}
		if !v.acts() && !cs.mayRenew(c) {
			return nil, nil
		}
		if c, err = cs.acquire(v, c); err != nil {
			return nil, err
		}
	}
	cs.release(c, v)
	return nil, errors.New("the agent that runs as " + c.user() + " keeps ending before it takes the task")
}

// mayRenew reports whether c's user is still wanted: a probe must not bring back one that has had to make way.
func (cs *children) mayRenew(c *child) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return cs.byBecome[c.key] != nil
}

func (cs *children) release(c *child, v envelope) {
	if c == nil {
		return
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c.calls--; v.acts() {
		c.acting--
	}
	switch {
	case cs.byBecome[c.key] != c:
		cs.retire(c)
	case c.calls > 0 || c.privileged():
	case c.idle != nil:
		c.idle.Reset(idleLife)
	default:
		c.idle = time.AfterFunc(idleLife, func() {
			<-c.started
			cs.mu.Lock()
			defer cs.mu.Unlock()
			if c.calls == 0 {
				cs.retire(c)
			}
		})
	}
}

// retire keeps c from new calls, and stops it unless one of its calls must finish. It needs cs.mu.
func (cs *children) retire(c *child) {
	if cs.byBecome[c.key] == c {
		delete(cs.byBecome, c.key)
	}
	if c.acting == 0 {
		go func() {
			c.stop()
			cs.mu.Lock()
			defer cs.mu.Unlock()
			delete(cs.alive, c)
		}()
	}
}

// makeWay retires the idle children of unprivileged users other than one. Under the reference such a user has no
// process between tasks, and usermod, pgrep and umount can tell. The function that it returns waits for their end.
func (cs *children) makeWay(user string) (wait func()) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	var leaving []*child
	for c := range cs.alive {
		if c.acting == 0 && !c.privileged() && c.user() != user {
			cs.retire(c)
			leaving = append(leaving, c)
		}
	}
	return func() {
		for _, c := range leaving {
			waitAtMost(2*exitGrace, c.stop)
		}
	}
}

// stop lets go of every child. Each ends by itself.
func (cs *children) stop() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for c := range cs.alive {
		cs.retire(c)
	}
}
