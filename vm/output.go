package vm

import (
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
	return joinText(pieces)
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
	text, err := joinText(kept)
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

func joinText(pieces []value.Value) (value.Value, error) {
	size := 0
	for _, piece := range pieces {
		if s, ok := piece.(value.Str); ok {
			size += len(s.Text)
		} else {
			size += 8
		}
	}
	if size > value.MaxText {
		return nil, value.ErrTooLarge
	}
	var text strings.Builder
	text.Grow(size)
	for _, piece := range pieces {
		if text.WriteString(value.Text(piece)); text.Len() > value.MaxText {
			return nil, value.ErrTooLarge
		}
	}
	return value.String(text.String()), nil
}

func withNewlines(v value.Value, count int, newline string) value.Value {
	s, ok := v.(value.Str)
	if missing := count - (len(s.Text) - len(strings.TrimRight(s.Text, "\n"))); ok && missing > 0 {
		return value.String(s.Text + strings.Repeat(newline, missing))
	}
	return v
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
