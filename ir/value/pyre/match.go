package pyre

import "unicode/utf8"

// Match is one match. Group 0 is all of it.
type Match struct {
	re    *Regexp
	text  string
	spans []int
}

// Start is the offset of the match.
func (m *Match) Start() int { return m.spans[0] }

// End is the offset after the match.
func (m *Match) End() int { return m.spans[1] }

// Span returns the offsets of a group, which are -1 if it took no part or does not exist.
func (m *Match) Span(group int) (start, end int) {
	if group < 0 || group > m.re.Groups() {
		return -1, -1
	}
	return m.spans[2*group], m.spans[2*group+1]
}

// Group returns the text of a group, or "" if it took no part.
func (m *Match) Group(group int) string {
	start, end := m.Span(group)
	if start < 0 {
		return ""
	}
	return m.text[start:end]
}

// subject is a text as the engine reads it.
type subject struct {
	text    string
	runes   []rune
	offsets []int // of every stride-th rune; nil if each rune is one byte
}

const stride = 32

func newSubject(text string) subject {
	s := subject{text: text, runes: decode(text)}
	if len(s.runes) < len(text) {
		s.offsets = make([]int, 0, len(s.runes)/stride+2)
		index := 0
		for at := range text {
			if index%stride == 0 {
				s.offsets = append(s.offsets, at)
			}
			index++
		}
		s.offsets = append(s.offsets, len(text))
	}
	return s
}

func (s subject) offset(index int) int {
	if s.offsets == nil {
		return index
	}
	at := s.offsets[index/stride]
	for range index % stride {
		_, size := utf8.DecodeRuneInString(s.text[at:])
		at += size
	}
	return at
}

// decode gives each byte that is not UTF-8 a lone surrogate, as Python does.
func decode(text string) []rune {
	runes := make([]rune, 0, len(text))
	for at, r := range text {
		if r == utf8.RuneError {
			if _, size := utf8.DecodeRuneInString(text[at:]); size == 1 {
				r = 0xdc00 + rune(text[at])
			}
		}
		runes = append(runes, r)
	}
	return runes
}
