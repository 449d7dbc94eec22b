package sidecar

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"playc/ir/value"
	"playc/modules/module"
)

// patience is how long a process may take over what its plugins do at exit.
const patience = 30 * time.Second

// Worker is a process that runs plugins. It serves one goroutine at a time.
type Worker struct {
	line
	sidecar *Sidecar
	parent  *parent
	socket  *net.UnixConn
	pid     int
	gone    error // why it takes no more calls
}

// Role says what a worker is for.
type Role string

// Ansible would run the plugins of Actions and Templates in a task's own process.
const (
	OutsideTasks Role = ""
	Actions      Role = "actions"
	Templates    Role = "templates" // filters, tests and lookups
)

// Fork returns a worker that has the plugins loaded, and has run none.
func (s *Sidecar) Fork(ctx context.Context, role Role, plugins ...Plugin) (*Worker, error) {
	s.used.Store(true)
	w, err := s.fork(ctx, role, plugins)
	if errors.Is(err, errWasDead) {
		w, err = s.fork(ctx, role, plugins)
	}
	if err == nil && role != OutsideTasks && s.options.Spares {
		s.Warm(role)
	}
	return w, err
}

// errWasDead says that a parent which had served before did not answer. No plugin has run, so another may try.
var errWasDead = fmt.Errorf("%w since its last call", errBroken)

func (s *Sidecar) fork(ctx context.Context, role Role, plugins []Plugin) (w *Worker, err error) {
	err = s.withParent(ctx, func(p *parent) (err error) {
		defer func(served bool) {
			if served && errors.Is(err, errBroken) {
				err = errWasDead
			}
		}(p.revision >= 0)
		if err := p.prepare(&s.options, plugins); err != nil {
			return err
		}
		if w = p.takeSpare(role); w == nil {
			w, err = s.spawn(p, role, false)
		}
		return err
	})
	if err != nil && w != nil {
		w.discard()
		return nil, err
	}
	return w, err
}

// spawn has the parent fork. A spare rehearses its role while it waits.
func (s *Sidecar) spawn(p *parent, role Role, spare bool) (*Worker, error) {
	socket, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	if pass(p.passing, theirs) != nil {
		socket.Close()
		return nil, errBroken
	}
	p.mu.Lock()
	ended := value.NewList(p.ended...)
	p.ended = nil
	p.mu.Unlock()
	pid, err := p.exchange(Call{Function: "serve.fork", Args: module.Fields("role", string(role), "spare", spare, "ended", ended)})
	if err != nil {
		socket.Close()
		return nil, err
	}
	number, _ := value.AsInt(pid)
	w := &Worker{line: newLine(&s.options, socket, socket), sidecar: s, parent: p, socket: socket, pid: int(number)}
	w.learn = p.hear
	return w, nil
}

// Alive reports whether the worker can take a call.
func (w *Worker) Alive() bool { return w != nil && w.gone == nil }

// Call makes a call. Ending ctx kills the worker, and all that it has started.
func (w *Worker) Call(ctx context.Context, call Call) (value.Value, error) {
	if w.gone != nil {
		return nil, w.gone
	}
	spared := context.AfterFunc(ctx, func() { _ = w.socket.Close() })
	result, err := w.exchange(call)
	if spared() && !errors.Is(err, errBroken) {
		return result, err
	}
	kill(w.pid)
	_ = w.socket.Close()
	if w.gone = ctx.Err(); w.gone == nil {
		w.gone = fmt.Errorf("%w in the middle of a plugin%s", errBroken, w.status(ctx))
	} else {
		w.release()
	}
	return nil, w.gone
}

// status says how the worker has ended, if its parent can tell.
func (w *Worker) status(ctx context.Context) (text string) {
	_ = w.sidecar.withParent(ctx, func(p *parent) error {
		if p != w.parent {
			return nil
		}
		status, err := p.exchange(Call{Function: "serve.reap", Args: module.Fields("worker", w.pid)})
		if code, known := value.AsInt(status); known && code < 0 {
			text = fmt.Sprintf(" (signal %d)", -code)
		} else if known {
			text = fmt.Sprintf(" (exit status %d)", code)
		}
		return err
	})
	return text
}

// release lets the parent reap the worker, after which its process ID is no longer ours to signal.
func (w *Worker) release() {
	w.parent.mu.Lock()
	defer w.parent.mu.Unlock()
	w.parent.ended = append(w.parent.ended, value.Int(w.pid))
}

// Close ends the worker, and shows what it still has to say.
func (w *Worker) Close() {
	if !w.Alive() {
		return
	}
	w.gone = errBroken
	deadline := time.Now().Add(patience)
	_ = errors.Join(w.socket.CloseWrite(), w.socket.SetDeadline(deadline)) // reading then fails too
	for _, err := w.receive(); err == nil; _, err = w.receive() {
	}
	if time.Now().After(deadline) {
		kill(w.pid)
	}
	_ = w.socket.Close()
	w.release()
}
