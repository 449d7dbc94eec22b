package mask

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

type span struct{ start, end int }

// index finds many texts in one pass. It knows each by its first bytes and its length.
type index map[string]*bucket

type bucket struct {
	lengths []int
	texts   map[string]bool
}

func (x index) add(text string) {
	if len(text) < shortest {
		return
	}
	b := x[text[:shortest]]
	if b == nil {
		b = &bucket{texts: map[string]bool{}}
		x[text[:shortest]] = b
	}
	if b.texts[text] = true; !slices.Contains(b.lengths, len(text)) {
		b.lengths = append(b.lengths, len(text))
	}
}

func (x index) find(text string) (found []span) {
	for i := 0; i+shortest <= len(text); i++ {
		b := x[text[i:i+shortest]]
		if b == nil {
			continue
		}
		for _, n := range b.lengths {
			if i+n <= len(text) && b.texts[text[i:i+n]] {
				found = append(found, span{i, i + n})
			}
		}
	}
	return found
}

// skeleton is what stays the same of a text when JSON, YAML, Python or a shell quotes it, however
// often: it has no quotes, backslashes, white space or control characters, and escapes are read.
// If asked, it also tells where in text each of its bytes came from.
func skeleton(text string, traced bool) (string, []span) {
	bare := make([]byte, 0, len(text))
	var sources []span
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == '\\' {
			r, size = escape(text[at:])
		}
		if utf16.IsSurrogate(r) && strings.HasPrefix(text[at+size:], `\`) {
			if low, more := escape(text[at+size:]); utf16.IsSurrogate(low) {
				r, size = utf16.DecodeRune(r, low), size+more
			}
		}
		dropped := r == '"' || r == '\'' || r == '\\' || r == utf8.RuneError || !utf8.ValidRune(r) || unicode.IsSpace(r) || unicode.IsControl(r)
		if !dropped {
			for bare = utf8.AppendRune(bare, r); traced && len(sources) < len(bare); {
				sources = append(sources, span{at, at + size})
			}
		}
		at += size
	}
	return string(bare), sources
}

// escape reads a run of backslashes with what they introduce. For a control character it gives a space.
func escape(text string) (r rune, size int) {
	rest := strings.TrimLeft(text, `\`)
	if size = len(text) - len(rest); rest == "" {
		return ' ', size
	} else if strings.IndexByte("0abefnrtvLNP_", rest[0]) >= 0 {
		return ' ', size + 1
	}
	if kind := strings.IndexByte("xuU", rest[0]); kind >= 0 && len(rest) > 2<<kind {
		if code, err := strconv.ParseUint(rest[1:1+2<<kind], 16, 31); err == nil {
			return rune(code), size + 1 + 2<<kind
		}
	}
	return ' ', size
}
