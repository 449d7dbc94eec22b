package agent

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"playc/ir/value"
	"playc/modules/module"
)

const (
	maxOpenStreams = 2 * module.ReadAhead // of one call
	maxErrorText   = 16 << 10             // of an error from the agent
	// maxStray bounds what may arrive for a call after it was cancelled: far more than can be in flight.
	maxStray = 2 * MaxMessage
)

// ErrLost means that the agent's output ended. A call that was under way may or may not have run.
var ErrLost = errors.New("the agent ended")

// refusal is the agent's word that a call could not be made.
type refusal string

func (r refusal) Error() string { return string(r) }

// Client makes calls to one agent. It is safe for concurrent use.
type Client struct {
	out   *outbox
	done  chan struct{}
	stale atomic.Bool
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
func NewClient(r io.Reader, w io.Writer) *Client {
	c := &Client{out: newOutbox(w), done: make(chan struct{}), calls: map[uint32]*pending{}, uploads: map[uint32]*upload{}}
	go c.read(r)
	return c
}

// Done is closed when the client can make no more calls.
func (c *Client) Done() <-chan struct{} { return c.done }

// Usable reports whether the agent is running, and still as a new login would be.
func (c *Client) Usable() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err == nil && !c.stale.Load()
}

// Call runs a module, as another user if become is not nil. A nil result is a probe's "unknown".
// Cancelling ctx returns at once, and ends the module's commands.
func (c *Client) Call(ctx context.Context, become *Become, r *module.Request, streams Streams) (*value.Dict, error) {
	request, err := encodeRequest(r)
	if err != nil {
		return nil, err
	}
	data, err := c.exchange(ctx, envelope{become: become.encode(), request: request, probe: r.Probe}, len(r.Sources), streams)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 && !r.Probe {
		return nil, ProtocolError("no result")
	}
	return decodeResult(data)
}

// Prepare starts the child agent for become, without waiting for it.
func (c *Client) Prepare(become *Become) {
	c.out.post(frame{kind: kindCall, payload: envelope{become: become.encode()}.encode()})
}

// Probe sends requests together, as probes, and starts no child for them. One that fails gives a nil result.
// The error is ctx's, or says that the child that they waited for did not start.
func (c *Client) Probe(ctx context.Context, become *Become, requests []*module.Request) ([]*value.Dict, error) {
	calls := make([]*pending, len(requests))
	frames := make([]frame, 0, len(requests))
	as := become.encode()
	for i, r := range requests {
		probe := *r
		probe.Probe = true
		if request, err := encodeRequest(&probe); err == nil {
			calls[i] = c.register(0, Streams{})
			frames = append(frames, frame{kindCall, calls[i].tag, envelope{become: as, request: request, probe: true}.encode()})
		}
	}
	c.out.post(frames...)
	results := make([]*value.Dict, len(requests))
	kept, failure := 0, error(nil)
	for i, call := range calls {
		if call == nil {
			continue
		}
		data, err := c.await(ctx, call)
		if refused, ok := errors.AsType[refusal](err); ok && i == 0 {
			failure = refused
		}
		if kept += len(data); err == nil && kept <= MaxMessage {
			results[i], _ = decodeResult(data) // the real call will meet the same error, and report it
		}
	}
	return results, cmp.Or(context.Cause(ctx), failure)
}

func (c *Client) exchange(ctx context.Context, v envelope, sources int, streams Streams) ([]byte, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	v.wantsOutput = streams.Output != nil
	call := c.register(sources, streams)
	c.out.post(frame{kindCall, call.tag, v.encode()})
	return c.await(ctx, call)
}

func (c *Client) register(sources int, streams Streams) *pending {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastTag++
	call := &pending{tag: c.lastTag, sources: sources, streams: streams, reply: make(chan reply, 1)}
	if c.err != nil {
		call.reply <- reply{err: c.err}
	} else {
		c.calls[call.tag] = call
	}
	return call
}

func (c *Client) await(ctx context.Context, call *pending) ([]byte, error) {
	var r reply
	select {
	case r = <-call.reply:
	case <-ctx.Done():
		r.err = context.Cause(ctx)
		c.abandon(call, r.err)
	}
	call.mu.Lock()
	defer call.mu.Unlock()
	call.over = true
	return r.result, r.err
}

func (c *Client) abandon(call *pending, why error) {
	if c.settle(call, reply{err: why}) {
		c.out.post(frame{kind: kindCancel, tag: call.tag})
	}
}

// settle gives a call its reply, unless it has had one.
func (c *Client) settle(call *pending, r reply) bool {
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
	call.reply <- r
	return true
}

func (c *Client) read(r io.Reader) {
	var err error
	for err == nil {
		var f frame
		if f, err = readFrame(r); err == nil {
			err = c.handle(f)
		}
	}
	if _, broken := errors.AsType[ProtocolError](err); !broken {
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
		call.reply <- reply{err: err}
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

	switch {
	case f.kind < kindResult || f.kind > kindStale:
		return ProtocolError(fmt.Sprintf("a message of kind %d", f.kind))
	case f.kind == kindStale:
		c.stale.Store(true)
	case call == nil || f.kind == kindCredit || f.kind == kindClose:
	case f.kind == kindResult:
		c.stray = 0
		c.settle(call, reply{result: f.payload})
		return nil
	case f.kind == kindError:
		c.settle(call, reply{err: refusal(f.payload[:min(len(f.payload), maxErrorText)])})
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

// serve handles a frame that uses one of the call's streams.
func (c *Client) serve(call *pending, f frame) error {
	call.mu.Lock()
	defer call.mu.Unlock()
	switch {
	case call.over:
	case f.kind == kindOpen && len(f.payload) == 8:
		return c.startUpload(call, binary.BigEndian.Uint32(f.payload), binary.BigEndian.Uint32(f.payload[4:]))
	case f.kind == kindSend && call.streams.Sink != nil && len(f.payload) > 0:
		if _, err := call.streams.Sink.Write(f.payload); err != nil {
			c.abandon(call, err)
		}
	case f.kind == kindOutput && call.streams.Output != nil && len(f.payload) > 1:
		call.streams.Output(int(f.payload[0]), f.payload[1:])
	default:
		return ProtocolError("data that the task did not ask for")
	}
	return nil
}

func (c *Client) startUpload(call *pending, id, index uint32) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.calls[call.tag] != call {
		return nil
	}
	if c.uploads[id] != nil || call.open.Add(1) > maxOpenStreams {
		return ProtocolError("too many requests for files")
	}
	u := &upload{call: call, credit: make(chan struct{}, streamWindow)}
	for range streamWindow {
		u.credit <- struct{}{}
	}
	c.uploads[id] = u
	go func() {
		end := frame{kind: kindStreamEnd, tag: id}
		if err := c.pump(u, id, index); err != nil {
			end.payload = []byte(err.Error())
		}
		c.out.stream(end)
	}()
	return nil
}

// endUpload needs c.mu.
func (c *Client) endUpload(id uint32) {
	u := c.uploads[id]
	delete(c.uploads, id)
	u.call.open.Add(-1)
	for len(u.credit) > 0 {
		select {
		case <-u.credit:
		default:
		}
	}
	close(u.credit)
}

// chunks spares a tree of small files a fresh buffer for each.
var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

func (c *Client) pump(u *upload, id, index uint32) error {
	if u.call.streams.Open == nil || uint64(index) >= uint64(u.call.sources) {
		return fmt.Errorf("the task offers no source %d", index)
	}
	source, err := u.call.streams.Open(int(index))
	if err != nil {
		return err
	}
	defer source.Close()
	buffer, _ := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(buffer)
	chunk := buffer[:]
	for range u.credit {
		n, err := fill(source, chunk)
		if n > 0 && !c.out.stream(frame{kindChunk, id, chunk[:n]}) {
			break
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
	return errors.New("the transfer was stopped")
}

// fill is io.ReadFull, except that it keeps a source's own io.ErrUnexpectedEOF apart from its end.
func fill(r io.Reader, buf []byte) (n int, err error) {
	for n < len(buf) && err == nil {
		var more int
		more, err = r.Read(buf[n:])
		n += more
	}
	return n, err
}
