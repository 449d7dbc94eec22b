package agent

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"playc/modules/agent/launch"
)

// An agent shares its output with whatever else the login has started, and on a terminal with wall. So what it
// says travels in packets that a pipe keeps whole, each with a mark and a checksum, and the rest is passed over.
const (
	packetSize   = 4096 // PIPE_BUF
	markSize     = 8
	packetHeader = markSize + 2 + 4
)

// markOf starts with a byte that no text has.
func markOf(marker launch.Marker) []byte {
	mark := make([]byte, markSize)
	copy(mark, "\xff"+marker)
	return mark
}

type packetWriter struct {
	w      io.Writer
	packet []byte
}

// Packets wraps the output of the agent that was started with marker.
func Packets(w io.Writer, marker launch.Marker) io.Writer { return &packetWriter{w, markOf(marker)} }

func (p *packetWriter) Write(data []byte) (int, error) {
	for part := range slices.Chunk(data, packetSize-packetHeader) {
		p.packet = binary.BigEndian.AppendUint16(p.packet[:markSize], uint16(len(part)))
		p.packet = append(binary.BigEndian.AppendUint32(p.packet, crc32.ChecksumIEEE(part)), part...)
		if _, err := p.w.Write(p.packet); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

type packetReader struct {
	r      *bufio.Reader
	mark   []byte
	unread []byte // in r's buffer
}

func newPacketReader(r io.Reader, marker launch.Marker) *packetReader {
	return &packetReader{r: bufio.NewReaderSize(r, 2*packetSize), mark: markOf(marker)}
}

func (p *packetReader) Read(into []byte) (int, error) {
	for skipped := 0; len(p.unread) == 0; skipped++ {
		header, err := p.r.Peek(packetHeader)
		if err != nil {
			return 0, err
		} else if skipped > maxStray {
			return 0, ProtocolError("endless text that is no message")
		} else if !bytes.HasPrefix(header, p.mark) {
			_, _ = p.r.Discard(1)
			continue
		}
		size, sum := int(binary.BigEndian.Uint16(header[markSize:])), binary.BigEndian.Uint32(header[markSize+2:])
		packet, err := p.r.Peek(min(packetHeader+size, packetSize))
		if err != nil {
			return 0, err
		} else if crc32.ChecksumIEEE(packet[packetHeader:]) != sum {
			return 0, ErrLost // other text has cut into it, which is as good as a closed link
		}
		p.unread = packet[packetHeader:]
		_, _ = p.r.Discard(len(packet))
	}
	n := copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}
