package transport

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"sync"
	"time"

	"playc/builtins/action"
	"playc/builtins/wait"
	"playc/ir/value"
	"playc/modules/agent"
	"playc/runtime/transport/internal/sshconn"
)

const (
	// maxAgents bounds how many agents one call may pass through.
	maxAgents = 20
	// epochLife is how long a host is supposed to stay as it is while playc changes nothing.
	epochLife = time.Second
)

// epoch counts the moments after which a host may differ: the end of any change on any host, and the passing of time.
// An agent that is sent a higher count than it has seen checks whether it still equals a new login.
type epoch struct {
	mu    sync.Mutex
	count uint64
	since time.Time
}

func (e *epoch) advance() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.count, e.since = e.count+1, time.Now()
}

func (e *epoch) now() uint64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Since(e.since) > epochLife {
		e.count, e.since = e.count+1, time.Now()
	}
	return e.count
}

// notSentError says that the host was reached, but that no agent could be started there.
type notSentError struct{ error }

func (e notSentError) Unwrap() error { return e.error }

// deliver has a call that may change the host carried out once. It moves to a new agent when the last one turns the call
// down, and after a closed link it logs in again and collects the result. The call is only repeated on the host's word
// that it has not begun.
func (p *Pool) deliver(ctx context.Context, t Target, call agent.Call, probes *convoy) (*value.Dict, error) {
	defer p.epoch.advance()
	call.Epoch, call.Request = p.epoch.now(), p.shareLock(call.Request)
	waiting, release := untilWithheld(ctx)
	defer release()
	var sink *resumingSink
	if call.Streams.Sink != nil {
		sink = &resumingSink{sink: call.Streams.Sink, given: sha256.New()}
		call.Streams.Sink = sink
	}
	if err := deliveryOf(ctx).attach(&call); err != nil {
		return nil, err
	}
	var loss error // why the last link closed
	for range maxAgents {
		if loss != nil { // the call has begun
			waiting = ctx
		}
		s, a, err := p.agentAfter(waiting, t, loss != nil)
		switch {
		case err == nil:
		case waiting.Err() != nil || errors.Is(err, errClosed):
			return nil, err
		case loss != nil:
			return nil, inFlight(loss, err)
		case action.IsUnreachable(err):
			return nil, err
		default:
			return nil, notSentError{err}
		}
		if call.Shell != nil && call.Shell.Terminal {
			call.Shell.Terminal = s.allowsTerminal(ctx)
		} else if call.Request != nil && call.Request.Terminal {
			call.Request.Terminal = s.allowsTerminal(ctx)
		}
		// A result that is owed is collected whatever has become of the lock.
		if err := p.keepLock(waiting, t, s, a.client); err != nil && call.Collect == nil {
			if p.release(s); agentGone(err) {
				continue
			}
			return nil, err
		}
		p.lodgers.dismiss(ctx, t, a.client)
		if err := withheld(ctx); err != nil && call.Collect == nil {
			p.release(s)
			return nil, err
		}
		p.lodgers.note(t, a.client)
		p.shutdowns.note(t, call)
		ended := probes.lead(a.client, &call)
		result, err := a.client.Call(ctx, call)
		ended(err)
		lost, wasLost := errors.AsType[*agent.LostError](err)
		if _, malformed := errors.AsType[agent.ProtocolError](err); malformed {
			p.retire(s)
		} else if wasLost && p.isClosed() {
			loss = errClosed
		} else if wasLost {
			loss = s.explainEnd(a.console, "the agent ended before the module did")
		}
		p.release(s)
		switch {
		case wasLost && (t.IsLocal() || p.isClosed()):
			return nil, inFlight(loss, nil)
		case wasLost:
			p.options.Notice(t.address, "the connection was closed during a task; logging in again to collect its result")
			if sink != nil { // it only reads, and what it has sent may be lost
				sink.restart()
			} else if call.Collect == nil {
				call.Collect = &lost.Receipt
			}
		case errors.Is(err, agent.ErrUnknown) && loss != nil:
			return nil, inFlight(loss, err)
		case errors.Is(err, agent.ErrUnknown):
			return nil, ErrOutcomeUnknown
		case errors.Is(err, agent.ErrNotRun):
			call.Collect = nil
		case errors.Is(err, agent.ErrStale):
			p.options.Verbose(3, t.address, "starting a new agent, since a new login may differ")
		case err == nil && sink != nil && sink.again != nil:
			return nil, errSourceChanged
		default:
			return result, err
		}
	}
	return nil, &UnreachableError{Msg: fmt.Sprintf("Failed to connect to the host via %s: %d agents in a row ended before the task did", t.Kind(), maxAgents), InFlight: true}
}

// agentAfter is agentFor. After a closed link it keeps trying for as long as the connection's timeout, since sshd may be restarting.
// A host that was told to shut down gets one try.
func (p *Pool) agentAfter(ctx context.Context, t Target, loss bool) (*session, *runningAgent, error) {
	const lastLogin = 2 * time.Second // for one that begins just in time
	if loss && p.shutdowns.expected(t) {
		trying, cancel := context.WithTimeoutCause(ctx, lastLogin, &UnreachableError{Msg: "the host was told to shut down, and does not answer"})
		defer cancel()
		return p.agentFor(trying, t, true)
	}
	deadline := time.Now().Add(t.login.Value().ssh.Timeout)
	s, a, err := p.agentFor(ctx, t, true)
	for pause := 50 * time.Millisecond; loss && action.IsUnreachable(err) && !sshconn.IsDenial(err.Error()) && time.Until(deadline) > pause; pause = min(2*pause, time.Second) {
		trying, cancel := context.WithDeadlineCause(ctx, deadline.Add(lastLogin), err)
		if err = wait.For(trying, pause); err == nil {
			s, a, err = p.agentFor(trying, t, true)
		}
		cancel()
	}
	return s, a, err
}

// inFlight is the error of a call that may have run: why its link closed, and why its result could not be collected.
func inFlight(loss, collecting error) error {
	msg := loss.Error()
	if collecting != nil {
		msg += "\nThe task's result could not be collected: " + collecting.Error()
	}
	if _, unreachable := errors.AsType[*UnreachableError](loss); unreachable {
		return &UnreachableError{Msg: msg, InFlight: true}
	}
	return errors.New(msg)
}

var errSourceChanged = errors.New("the connection was closed during the transfer, and the file has changed since; run the task again")

// resumingSink lets content be sent again from its start. What the sink already has is compared, and passed over.
type resumingSink struct {
	sink         io.Writer
	given, again hash.Hash // of what the sink has, and of as much of it as has come again
	size, skip   int64
}

func (r *resumingSink) restart() {
	if r.skip = r.size; r.skip > 0 {
		r.again = sha256.New()
	}
}

func (r *resumingSink) Write(p []byte) (int, error) {
	old := min(r.skip, int64(len(p)))
	if old > 0 {
		r.again.Write(p[:old])
		if r.skip -= old; r.skip == 0 && !bytes.Equal(r.again.Sum(nil), r.given.Sum(nil)) {
			return 0, errSourceChanged
		} else if r.skip == 0 {
			r.again = nil
		}
	}
	r.given.Write(p[old:])
	r.size += int64(len(p)) - old
	n, err := r.sink.Write(p[old:])
	return n + int(old), err
}
