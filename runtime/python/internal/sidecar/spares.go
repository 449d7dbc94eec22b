package sidecar

import (
	"slices"

	"playc/ir/value"
)

// sparesKept is how many workers of a role wait for a task. With two, one rehearses while a task takes the other.
const sparesKept = 2

// Warm has the parent start, load plugins and fork spares for a role, in the background. Whoever needs a worker meets any error again.
func (s *Sidecar) Warm(role Role, plugins ...Plugin) {
	go func() {
		for range sparesKept { // one at a time, so that a task can come between
			if s.withParent(s.warming, func(p *parent) error { return s.addSpare(p, role, plugins) }) != nil {
				return
			}
		}
	}()
}

func (s *Sidecar) addSpare(p *parent, role Role, plugins []Plugin) error {
	if err := p.prepare(&s.options, plugins); err != nil || len(p.spares[role]) >= sparesKept {
		return err
	}
	w, err := s.spawn(p, role, true)
	if err == nil {
		p.spares[role] = append(p.spares[role], w)
	}
	return err
}

// takeSpare returns the one that has waited longest, or nil.
func (p *parent) takeSpare(role Role) *Worker {
	for len(p.spares[role]) > 0 {
		w := p.spares[role][0]
		if p.spares[role] = slices.Delete(p.spares[role], 0, 1); isQuiet(w.socket) {
			return w
		}
		w.discard()
	}
	return nil
}

// dropSpares comes when the parent changes or ends: a worker must start from the parent as it is.
func (p *parent) dropSpares() {
	for _, spares := range p.spares {
		for _, w := range spares {
			w.discard()
		}
	}
	clear(p.spares)
}

// discard ends a worker that has had no call.
func (w *Worker) discard() {
	if isQuiet(w.socket) {
		kill(w.pid)
	}
	_ = w.socket.Close()
	w.release()
}

// hear keeps what a worker has had to load, for the parent to load before its next fork.
func (p *parent) hear(lesson *value.Dict) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if text := value.Repr(lesson); !p.taught[text] { // what the parent cannot load is told again and again
		p.taught[text], p.lessons = true, append(p.lessons, Call{Function: "lessons.learn", Args: lesson})
	}
}
