package vm

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
)

func (e *evaluator) tilde(pieces []value.Value) (value.Value, error) {
	for i, piece := range pieces {
		var err error
		if pieces[i], err = e.whole(piece); err != nil {
			return nil, err
		}
	}
	return e.joinText(pieces)
}

// concat joins a template's output. It may overwrite pieces.
func (e *evaluator) concat(pieces []value.Value) value.Value {
	kept := pieces[:0]
	for _, piece := range pieces {
		if _, isNone := piece.(value.NoneType); !isNone {
			kept = append(kept, piece)
		}
	}
	if len(kept) == 0 {
		return value.None
	} else if len(kept) == 1 {
		return kept[0]
	}
	var err error
	for i, piece := range kept {
		if piece == value.Omit {
			kept[i] = value.String("")
		} else if data, isBytes := piece.(value.Bytes); isBytes {
			kept[i] = value.String(string(data))
		} else if kept[i], err = e.forText(piece); err != nil {
			return value.Defer(err)
		}
	}
	text, err := e.joinText(kept)
	if err != nil {
		return value.Defer(err)
	}
	return text
}

func (e *evaluator) forText(piece value.Value) (value.Value, error) {
	if piece = e.expand(piece); !e.machine.Dialect.Has(ir.PythonText) {
		return value.FinishForText(piece)
	}
	piece = printable(piece)
	if u, ok := piece.(*value.Undefined); ok {
		return nil, u.Err
	}
	return piece, nil
}

func (s *session) joinText(pieces []value.Value) (value.Value, error) {
	size := 0
	for _, piece := range pieces {
		if str, ok := piece.(value.Str); ok {
			size += len(str.Text)
		} else {
			size += 8
		}
	}
	if size > value.MaxText {
		return nil, value.ErrTooLarge
	}
	if size >= longText && len(pieces) > 1 {
		return appendText(s.growing.from(value.Text(pieces[0]), size), pieces[1:])
	}
	var text strings.Builder
	text.Grow(size)
	return appendText(&text, pieces)
}

func appendText(text *strings.Builder, pieces []value.Value) (value.Value, error) {
	for _, piece := range pieces {
		if text.WriteString(value.Text(piece)); text.Len() > value.MaxText {
			return nil, value.ErrTooLarge
		}
	}
	return value.String(text.String()), nil
}

// longText is the length from which a string may share its storage with a shorter one.
const longText = 256

// growingTexts are the long strings that were joined last. A loop that adds to a string keeps each item's version in
// its results. A Builder never changes what it has given out, so those versions can all be the start of one array.
type growingTexts []*strings.Builder

// from returns a Builder that holds head, and is to grow to size.
func (g *growingTexts) from(head string, size int) *strings.Builder {
	const kept = 8
	var text *strings.Builder
	if i := slices.IndexFunc(*g, func(b *strings.Builder) bool { return b.String() == head }); i >= 0 {
		text = (*g)[i]
		*g = slices.Delete(*g, i, i+1)
	} else {
		text, *g = &strings.Builder{}, slices.Delete(*g, 0, len(*g)/kept)
		text.Grow(size)
		text.WriteString(head)
	}
	*g = append(*g, text)
	return text
}

func (s *session) withNewlines(v value.Value, count int, newline string) (value.Value, error) {
	str, ok := v.(value.Str)
	if missing := count - (len(str.Text) - len(strings.TrimRight(str.Text, "\n"))); ok && missing > 0 {
		return s.joinText([]value.Value{v, value.String(strings.Repeat(newline, missing))})
	}
	return v, nil
}

// buffer collects a template's output, which is only joined at the end.
type buffer struct {
	pieces []value.Value
	strict bool
}

func (*buffer) TypeName() string { return "buffer" }

func (b *buffer) add(piece value.Value) error {
	if u, ok := piece.(*value.Undefined); ok && b.strict {
		return u.Err
	}
	if len(b.pieces) >= value.MaxItems {
		return value.ErrTooLarge
	}
	b.pieces = append(b.pieces, piece)
	return nil
}
