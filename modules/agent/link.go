package agent

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync/atomic"
)

var errDetachedLink = errors.New("the controller has stopped the transfer")

// link is the agent's side of one call's streams. They may end long before the call does.
type link struct {
	server      *server
	ctx         context.Context
	tag         uint32
	wantsOutput bool
	cut         atomic.Bool // a source did not arrive whole, because the streams had ended
}

func (l *link) Open(index int) (io.ReadCloser, error) {
	s := l.server
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastStream++
	d := &download{link: l, id: s.lastStream, frames: make(chan frame, streamWindow+1)}
	s.downloads[d.id] = d
	s.out.post(frame{kindOpen, l.tag, binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, d.id), uint32(index))})
	return d, nil
}

func (l *link) Send(content io.Reader) error {
	_, err := io.Copy(l, content)
	return err
}

// Write sends p to the caller's sink.
func (l *link) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, chunkSize) {
		if l.ctx.Err() != nil || !l.server.out.stream(frame{kindSend, l.tag, chunk}) {
			return 0, errDetachedLink
		}
	}
	return len(p), nil
}

// Output drops what the link has no room for: a command must not wait for those who watch it.
func (l *link) Output(stream int, data []byte) {
	for chunk := range slices.Chunk(data, chunkSize) {
		if l.wantsOutput && l.ctx.Err() == nil && l.server.out.waiting() < maxLiveBacklog {
			l.server.out.post(frame{kindOutput, l.tag, append([]byte{byte(stream)}, chunk...)})
		}
	}
}

// download is a source as it arrives. It ends with io.EOF only if the controller says that it is whole.
type download struct {
	link   *link
	id     uint32
	frames chan frame
	unread []byte
	err    error
}

func (d *download) Read(p []byte) (int, error) {
	for len(d.unread) == 0 && d.err == nil {
		select {
		case <-d.link.ctx.Done():
			d.err = errDetachedLink
			d.link.cut.Store(true)
		case f := <-d.frames:
			switch {
			case f.kind == kindChunk:
				d.unread = f.payload
				d.link.server.out.post(frame{kind: kindCredit, tag: d.id})
			case len(f.payload) == 0:
				d.err = io.EOF
			default:
				d.err = errors.New(string(f.payload))
			}
		}
	}
	if len(d.unread) == 0 {
		return 0, d.err
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

func (d *download) Close() error {
	s := d.link.server
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.downloads, d.id)
	s.out.post(frame{kind: kindClose, tag: d.id})
	return nil
}
