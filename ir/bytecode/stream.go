package bytecode

import (
	"encoding/binary"
	"fmt"
)

// maxDepth bounds the nesting that Decode follows, so that bad input cannot exhaust the stack.
const maxDepth = 10_000

// stream is written or read by the same calls, so the two directions cannot drift apart.
// After its first error it reads zeros.
type stream struct {
	reading bool
	data    []byte // written so far, or still to read
	err     error
	depth   int

	textIDs map[string]int
	texts   []string
	ids     map[any]int // of the pointers written
	objects []any       // the pointers read
}

func (s *stream) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
	if s.reading {
		s.data = nil
	}
}

type integer interface {
	~int | ~int32 | ~int64 | ~uint8 | ~uint16
}

func number[T integer](s *stream, n *T) {
	if !s.reading {
		s.data = binary.AppendVarint(s.data, int64(*n))
		return
	}
	wide, size := binary.Varint(s.data)
	if size <= 0 || int64(T(wide)) != wide {
		s.fail("a number is cut short or out of range")
		return
	}
	*n, s.data = T(wide), s.data[size:]
}

// length is a count of things that take at least a byte each, which bounds what bad input can allocate.
func (s *stream) length(n int) int {
	number(s, &n)
	if s.reading && (s.err != nil || n < 0 || n > len(s.data)) {
		s.fail("a length of %d runs past the end", n)
		return 0
	}
	return n
}

func (s *stream) flags(flags ...*bool) {
	bits := 0
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	number(s, &bits)
	if s.reading {
		for i, flag := range flags {
			*flag = bits&(1<<i) != 0
		}
	}
}

// text spells each string once, and refers to it by number afterwards.
func (s *stream) text(texts ...*string) {
	for _, text := range texts {
		id := s.textIDs[*text]
		number(s, &id)
		switch {
		case !s.reading && id == 0:
			s.length(len(*text))
			s.data = append(s.data, *text...)
			s.textIDs[*text] = len(s.textIDs) + 1
		case !s.reading:
		case id == 0:
			n := s.length(0)
			*text, s.data = string(s.data[:n]), s.data[n:]
			s.texts = append(s.texts, *text)
		case id < 0 || id > len(s.texts):
			s.fail("there is no string %d", id)
		default:
			*text = s.texts[id-1]
		}
	}
}

func slice[T any](s *stream, items *[]T, each func(*T)) {
	n := s.length(len(*items))
	if !s.reading {
		for i := range *items {
			each(&(*items)[i])
		}
		return
	}
	// It grows as it is read, since nested lengths could each claim the rest of the input.
	for ; n > 0 && s.err == nil; n-- {
		var item T
		each(&item)
		*items = append(*items, item)
	}
}

// How a pointer is spelt: as absent, as fresh and followed by what it leads to, or by its number.
const (
	absent = iota
	fresh
	firstID
)

// refer spells a pointer, and reports whether what it leads to must follow.
func refer[T any](s *stream, p **T) bool {
	id := absent
	if !s.reading && *p != nil {
		id = max(fresh, s.ids[*p])
	}
	number(s, &id)
	if s.reading && id != absent && id != fresh {
		ok := id >= firstID && id-firstID < len(s.objects)
		if ok {
			*p, ok = s.objects[id-firstID].(*T)
		}
		if !ok {
			s.fail("there is no %T numbered %d", *p, id)
		}
	}
	return id == fresh
}

func (s *stream) remember(pointer any) {
	if s.reading {
		s.objects = append(s.objects, pointer)
	} else {
		s.ids[pointer] = len(s.ids) + firstID
	}
}

// cyclic spells a shared structure that may lead back to itself, as a role does through its dependencies.
func cyclic[T any](s *stream, p **T, fields func(*T)) {
	if refer(s, p) {
		if s.reading {
			*p = new(T)
		}
		s.remember(*p)
		s.nested(func() { fields(*p) })
	}
}

// shared spells a structure once, however many point to it. It is numbered only when it
// is whole, so no input can make it part of itself.
func shared[T any](s *stream, p **T, fields func(*T)) {
	if refer(s, p) {
		if s.reading {
			*p = new(T)
		}
		s.nested(func() { fields(*p) })
		s.remember(*p)
	}
}

// owned spells a structure that nothing else points to.
func owned[T any](s *stream, p **T, fields func(*T)) {
	present := *p != nil
	if s.flags(&present); !present {
		return
	}
	if s.reading {
		*p = new(T)
	}
	s.nested(func() { fields(*p) })
}

func (s *stream) nested(body func()) {
	if s.depth++; s.depth > maxDepth {
		s.fail("things are nested more than %d deep", maxDepth)
	} else {
		body()
	}
	s.depth--
}
