package module

import "sync/atomic"

const (
	// maxOutput is how much of a command's streams is kept. It leaves room for the rest of a result.
	maxOutput = MaxContent - 8<<20
	// minOutput is kept of each stream, however much the other has had.
	minOutput = 1 << 20

	// OutputDropped says that a command printed more than is kept.
	OutputDropped = "The command ran to its end, but only the first 120 MiB of its output are kept. Write it to a file and fetch that."
)

// OutputRoom is the room that a command's streams share. It is safe for concurrent use.
type OutputRoom struct {
	used    atomic.Int64
	dropped atomic.Bool
}

// Take returns as much of data as may be added to a stream that has kept so many bytes.
func (r *OutputRoom) Take(kept int, data []byte) []byte {
	before := r.used.Add(int64(len(data))) - int64(len(data))
	if left := max(maxOutput-before, int64(minOutput-kept), 0); left < int64(len(data)) {
		r.dropped.Store(true)
		return data[:left]
	}
	return data
}

// Overflowed reports whether anything was dropped.
func (r *OutputRoom) Overflowed() bool { return r.dropped.Load() }
