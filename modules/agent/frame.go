// Package agent is the program that runs modules on a host, and the client that talks to it.
//
// Both ends exchange frames over one pair of streams: a length, a kind, a tag
// and a payload. A tag names a call or a file stream, so any number are under
// way at once. A call that names a Become is passed to a child agent, which is
// started through sudo or the like and kept for later calls. When its input
// ends, an agent finishes what it has begun, keeps the replies that did not
// arrive for the agent of a later login, and exits.
//
// A Client trusts nothing that it reads. The agent is itself a Client of its children.
package agent

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

type kind byte

// Frames to the agent. A change to any frame raises the number in launch.Ready.
const (
	kindCall      kind = iota + 1 // a call
	kindCancel                    // ends the call, and its commands
	kindChunk                     // the next part of a stream
	kindStreamEnd                 // an error's text, or nothing
	kindHello                     // a Login; it comes first
	kindDetach                    // nobody waits for the call, which is left to finish
	kindGot                       // the call's reply has arrived
	kindPing                      // asks for a sign of life
	kindBye                       // the link ends on purpose
)

// Frames from the agent.
const (
	kindResult  kind = iota + 16 // a dict, or nothing for "unknown"
	kindError                    // why the call could not be made
	kindOpen                     // asks for one of the call's sources as a new stream
	kindCredit                   // one chunk of the stream was used
	kindClose                    // the stream is no longer read
	kindSend                     // content for the call's sink
	kindOutput                   // a stream's number, and what a command wrote to it
	kindPong                     // answers kindPing
	kindStale                    // ErrStale; with tag 0, for every call that has had no reply
	kindNotRun                   // ErrNotRun
	kindUnknown                  // ErrUnknown
	kindNoAgent                  // a launch.NoAgentError's text
)

const (
	// MaxMessage bounds a request or a result, in bytes. Files are streamed, and have no limit.
	MaxMessage = 128 << 20

	headerSize     = 9
	chunkSize      = 128 << 10
	streamWindow   = 32       // chunks of one stream that may be unread
	maxBacklog     = 1 << 20  // bytes that may wait to be written before senders do
	maxLiveBacklog = 16 << 20 // or before live output is dropped
)

type frame struct {
	kind    kind
	tag     uint32
	payload []byte
}

// ProtocolError means that the other end broke the protocol.
type ProtocolError string

func (e ProtocolError) Error() string { return "the agent sent a malformed reply: " + string(e) }

func readFrame(r io.Reader) (frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return frame{}, err
	}
	f := frame{kind: kind(header[4]), tag: binary.BigEndian.Uint32(header[5:])}
	size := binary.BigEndian.Uint32(header[:])
	if size > MaxMessage {
		return f, ProtocolError(fmt.Sprintf("%d bytes in one message, where the limit is %d MiB", size, MaxMessage>>20))
	}
	// Memory is claimed as data arrives, not on the header's word.
	for have := 0; have < int(size); have = len(f.payload) {
		more := min(int(size)-have, max(3*have, 2*chunkSize))
		f.payload = slices.Grow(f.payload, more)[:have+more]
		if _, err := io.ReadFull(r, f.payload[have:]); err != nil {
			return f, err
		}
	}
	return f, nil
}

// outbox writes frames in order. Those that arrive during a write leave together in the next.
type outbox struct {
	w io.Writer

	mu      sync.Mutex
	room    sync.Cond
	backlog []byte
	writing bool
	closed  bool
}

func newOutbox(w io.Writer) *outbox {
	o := &outbox{w: w}
	o.room.L = &o.mu
	return o
}

// post queues frames without waiting. A failed write is not reported: the reader sees the stream end.
func (o *outbox) post(frames ...frame) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	for _, f := range frames {
		o.backlog = binary.BigEndian.AppendUint32(o.backlog, uint32(len(f.payload)))
		o.backlog = binary.BigEndian.AppendUint32(append(o.backlog, byte(f.kind)), f.tag)
		o.backlog = append(o.backlog, f.payload...)
	}
	if !o.writing {
		o.writing = true
		go o.flush()
	}
}

// stream is post for bulk data: it first waits for room, and reports whether the outbox is still open.
func (o *outbox) stream(f frame) bool {
	o.mu.Lock()
	for len(o.backlog) > maxBacklog && !o.closed {
		o.room.Wait()
	}
	open := !o.closed
	o.mu.Unlock()
	o.post(f)
	return open
}

func (o *outbox) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	var spare []byte
	for len(o.backlog) > 0 && !o.closed {
		batch := o.backlog
		o.backlog = spare[:0]
		o.room.Broadcast()
		o.mu.Unlock()
		_, err := o.w.Write(batch)
		o.mu.Lock()
		spare, o.closed = batch, o.closed || err != nil
	}
	o.writing, o.backlog = false, nil
	o.room.Broadcast()
}

func (o *outbox) waiting() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.backlog)
}

// finish closes the outbox once all is written, or the time is up.
func (o *outbox) finish(limit time.Duration) {
	defer time.AfterFunc(limit, o.close).Stop()
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.writing && !o.closed {
		o.room.Wait()
	}
	o.closed = true
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.room.Broadcast()
}
