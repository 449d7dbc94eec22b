package value

import "math"

// A container can hold another many times over, so a few steps can build one that no machine could write out.
const (
	maxExtent = 1 << 28 // members at all depths, with one more for each 16 bytes of text
	maxNested = 1000
)

// extent is how large a container would be if it were written out. It is kept up as members come and go.
type extent struct {
	size  uint32
	depth uint16
}

func extentOf(v Value) extent {
	switch v := v.(type) {
	case *List:
		return v.extent
	case *Dict:
		return v.extent
	case Str:
		return extent{size: uint32(min(len(v.Text)/16, math.MaxInt32))}
	}
	return extent{}
}

func (e *extent) add(member Value) {
	m := extentOf(member)
	e.size = uint32(min(uint64(e.size)+uint64(m.size)+1, math.MaxUint32))
	e.depth = max(e.depth, min(m.depth, maxNested)+1)
}

func (e *extent) remove(member Value) { e.size -= min(e.size, extentOf(member).size+1) }

// Oversized reports whether v is a container that is too large or too deep to be written out. It takes constant time.
func Oversized(v Value) bool {
	e := extentOf(v)
	return e.size > maxExtent || e.depth > maxNested
}
