package apt

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/pierrec/lz4/v4"
)

// packedList reads the one kind of LZ4 frame that apt writes. The library's reader for all kinds would add 60 kB to the agent.
type packedList struct {
	source                 *bufio.Reader
	packed, block, history []byte
	unread                 []byte
	ended                  bool
}

const (
	// aptFrame opens a frame of linked blocks of up to lz4Block bytes, without checksums.
	aptFrame = "\x04\x22\x4d\x18\x40\x40\xc0"
	lz4Block = 64 << 10
)

var errOtherFrame = errors.New("the list is not packed as apt packs it")

func newPackedList(source io.Reader) (*packedList, error) {
	l := &packedList{source: bufio.NewReader(source), packed: make([]byte, lz4Block), block: make([]byte, lz4Block)}
	if start, _ := l.source.Peek(len(aptFrame)); string(start) != aptFrame {
		return nil, errOtherFrame
	}
	_, err := l.source.Discard(len(aptFrame))
	return l, err
}

func (l *packedList) Read(into []byte) (int, error) {
	for len(l.unread) == 0 {
		if l.ended {
			return 0, io.EOF
		} else if !l.nextBlock() {
			return 0, errOtherFrame
		}
	}
	n := copy(into, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

func (l *packedList) nextBlock() (ok bool) {
	const stored = 1 << 31 // marks a block that is not packed
	var heading [4]byte
	if _, err := io.ReadFull(l.source, heading[:]); err != nil {
		return false
	}
	word := binary.LittleEndian.Uint32(heading[:])
	if l.ended = word == 0; l.ended {
		_, err := l.source.Peek(1)
		return err == io.EOF // or another frame follows
	} else if word&^stored > lz4Block {
		return false
	}
	l.unread = l.packed[:word&^stored]
	if _, err := io.ReadFull(l.source, l.unread); err != nil {
		return false
	}
	if word&stored == 0 {
		n, err := lz4.UncompressBlockWithDict(l.unread, l.block, l.history)
		if err != nil {
			return false
		}
		l.unread = l.block[:n]
	}
	excess := max(0, len(l.history)+len(l.unread)-lz4Block)
	l.history = append(l.history[:copy(l.history, l.history[excess:])], l.unread...)
	return true
}
