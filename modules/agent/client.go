package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"playc/ir/value"
	"playc/modules/agent/launch"
	"playc/modules/module"
)

const (
	maxOpenStreams = 2 * module.ReadAhead // of one call
	maxErrorText   = 16 << 10             // of an error from the agent
	// maxStray bounds what may arrive for a call after it was cancelled: far more than can be in flight.
	maxStray = 2 * MaxMessage
	// limitSlack lets the caller's own deadline come first. The agent's is for when the link is lost.
	limitSlack = time.Second
)

var (
	// ErrLost means that the agent's output ended. A call that was under way may or may not have run.
	ErrLost = errors.New("the agent ended")
	// ErrStale means that the agent has not taken the call, and that a new one must.
	ErrStale = errors.New("the agent no longer equals a new login")
	// ErrNotRun means that a call whose link was lost has changed nothing, and may be made again.
	ErrNotRun = errors.New("the task did not reach the host")
)

// LostError is ErrLost for a call that was sent.
type LostError struct{ Receipt Receipt }

func (*LostError) Error() string { return ErrLost.Error() }
func (*LostError) Unwrap() error { return ErrLost }

// refusal is the agent's word that a call could not be made.
type refusal string

func (r refusal) Error() string { return string(r) }

// plainErrors are the replies that say no more than their kind.
var plainErrors = map[kind]error{kindStale: ErrStale, kindNotRun: ErrNotRun, kindUnknown: ErrUnknown}

func errorFrame(err error) frame {
	for kind, plain := range plainErrors {
		if errors.Is(err, plain) {
			return frame{kind: kind}
		}
	}
	if _, is := errors.AsType[launch.NoAgentError](err); is {
		return frame{kind: kindNoAgent, payload: []byte(err.Error())}
	}
	return frame{kind: kindError, payload: []byte(err.Error())}
}

// replyIn undoes errorFrame, and reports whether the frame ends a call.
func replyIn(f frame) (reply, bool) {
	text := f.payload[:min(len(f.payload), maxErrorText)]
	switch f.kind {
	case kindResult:
		return reply{result: f.payload}, true
	case kindError:
		return reply{err: refusal(text)}, true
	case kindNoAgent:
		return reply{err: launch.NoAgentError(text)}, true
	}
	return reply{err: plainErrors[f.kind]}, plainErrors[f.kind] != nil
}

// Client makes calls to one agent. It is safe for concurrent use.
type Client struct {
	agent launch.Agent
	out   *outbox
	done  chan struct{}
	stale atomic.Bool
	heard atomic.Bool
	stray int // only the reader uses it

	mu      sync.Mutex
	lastTag uint32
	calls   map[uint32]*pending
	uploads map[uint32]*upload
	err     error
}

// pending is a call that awaits its result.
type pending struct {
	tag     uint32
	acts    bool
	sources int
	reply   chan reply
	open    atomic.Int32

	mu      sync.Mutex // held while the streams are used, so that none is after the call returns
	streams Streams
	over    bool
}

type reply struct {
	result []byte
	err    error
}

// upload is a source on its way to the agent.
type upload struct {
	call   *pending
	credit chan struct{} // closed when the agent wants no more
}

// NewClient talks to an agent that has said that it is ready. It reads r until that fails.
func NewClient(r io.Reader, w io.Writer, agent launch.Agent, login Login) *Client {
	c := &Client{agent: agent, out: newOutbox(w), done: make(chan struct{}), calls: map[uint32]*pending{}, uploads: map[uint32]*upload{}}
	c.out.post(frame{kind: kindHello, payload: login.encode()})
	go c.read(newPacketReader(r, agent.Marker))
	return c
}

// Done is closed when the client can make no more calls.
func (c *Client) Done() <-chan struct{} { return c.done }

// Usable reports whether the agent is running, and has not said that a new login would differ.
func (c *Client) Usable() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err == nil && !c.stale.Load()
}

// Silent reports whether calls are waiting, and nothing has arrived since it was last asked. It then asks for a sign of life.
func (c *Client) Silent() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	silent := len(c.calls) > 0 && !c.heard.Swap(false)
	if silent {
		c.out.post(frame{kind: kindPing})
	}
	return silent
}

// Close tells the agent that the link ends on purpose. It waits only a moment for a link that takes nothing.
func (c *Client) Close() {
	c.out.post(frame{kind: kindBye})
	c.out.finish(200 * time.Millisecond)
}

// Call makes a call. A nil result is a probe's "unknown". When ctx ends it returns at once: a deadline
// ends the call's commands, and any other end leaves them to finish.
func (c *Client) Call(ctx context.Context, call Call) (*value.Dict, error) {
	v, err := call.envelope()
	if err != nil {
		return nil, err
	}
	sources := 0
	if call.Request != nil {
		sources = len(call.Request.Sources)
	}
	data, err := c.exchange(ctx, v, sources, call.Streams)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 && v.acts() {
		return nil, ProtocolError("no result")
	}
	return decodeResult(data)
}

// Prepare starts the child agent for become, without waiting for it.
func (c *Client) Prepare(become *Become, epoch uint64) {
	c.out.post(frame{kind: kindCall, payload: envelope{become: become.encode(), epoch: epoch}.encode()})
}

func (c *Client) exchange(ctx context.Context, v envelope, sources int, streams Streams) ([]byte, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if deadline, set := ctx.Deadline(); set {
		v.limit = max(time.Until(deadline), 0) + limitSlack
	}
	call := c.register(v.acts(), sources, streams)
	if v.sent != nil {
		v.sent(Receipt{c.agent, call.tag})
	}
	if c.out.post(frame{kindCall, call.tag, v.encode()}); v.posted != nil {
		v.posted()
	}
	var r reply
	select {
	case r = <-call.reply:
	case <-ctx.Done():
		c.abandon(call, context.Cause(ctx), !v.acts() || TimedOut(ctx))
		r = <-call.reply // the agent's own, if that came first: it has been told to keep it no longer
	}
	call.mu.Lock()
	defer call.mu.Unlock()
	call.over = true
	return r.result, r.err
}

// TimedOut reports whether ctx has ended in the one way that ends a command.
func TimedOut(ctx context.Context) bool {
	return errors.Is(ctx.Err(), context.DeadlineExceeded) || errors.Is(context.Cause(ctx), context.DeadlineExceeded)
}

func (c *Client) register(acts bool, sources int, streams Streams) *pending {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastTag++
	call := &pending{tag: c.lastTag, acts: acts, sources: sources, streams: streams, reply: make(chan reply, 1)}
	if c.err != nil {
		call.reply <- reply{err: ErrStale}
	} else {
		c.calls[call.tag] = call
	}
	return call
}

func (c *Client) abandon(call *pending, why error, end bool) {
	if !c.settle(call, reply{err: why}, false) {
		return
	}
	if end {
		c.out.post(frame{kind: kindCancel, tag: call.tag})
	} else {
		c.out.post(frame{kind: kindDetach, tag: call.tag})
	}
}

// settle gives a call its reply, unless it has had one. got tells the agent so.
func (c *Client) settle(call *pending, r reply, got bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.calls[call.tag] != call {
		return false
	}
	delete(c.calls, call.tag)
	for id, u := range c.uploads {
		if u.call == call {
			c.endUpload(id)
		}
	}
	if got {
		c.out.post(frame{kind: kindGot, tag: call.tag})
	}
	call.reply <- r
	return true
}

func (c *Client) read(r io.Reader) {
	var err error
	for err == nil {
		var f frame
		if f, err = readFrame(r); err == nil {
			c.heard.Store(true)
			err = c.handle(f)
		}
	}
	if _, broken := errors.AsType[ProtocolError](err); !broken && !errors.Is(err, ErrStale) {
		err = ErrLost
	}
	c.out.close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.err = err
	for id := range c.uploads {
		c.endUpload(id)
	}
	for _, call := range c.calls {
		if errors.Is(err, ErrLost) {
			call.reply <- reply{err: &LostError{Receipt{c.agent, call.tag}}}
		} else {
			call.reply <- reply{err: err}
		}
	}
	clear(c.calls)
	close(c.done)
}

func (c *Client) handle(f frame) error {
	c.mu.Lock()
	call, u := c.calls[f.tag], c.uploads[f.tag]
	switch {
	case f.kind == kindClose && u != nil:
		c.endUpload(f.tag)
	case f.kind == kindCredit && u != nil && len(u.credit) < streamWindow:
		u.credit <- struct{}{}
		c.mu.Unlock()
		return nil
	}
	c.mu.Unlock()

	r, ends := replyIn(f)
	if f.kind == kindStale {
		c.stale.Store(true)
	}
	switch {
	case f.kind < kindResult || f.kind > kindNoAgent:
		return ProtocolError(fmt.Sprintf("a message of kind %d", f.kind))
	case f.kind == kindStale && f.tag == 0:
		return ErrStale
	case call == nil || f.kind == kindCredit || f.kind == kindClose || f.kind == kindPong:
	case ends:
		c.stray = 0
		c.settle(call, r, call.acts)
		return nil
	default:
		return c.serve(call, f)
	}
	// The extra charge ends a flood of empty frames soon.
	if c.stray += len(f.payload) + 256; c.stray > maxStray {
		return ProtocolError("endless messages that answer no request")
	}
	return nil
}
