package agent

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
)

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
			c.abandon(call, err, true)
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
