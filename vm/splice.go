package vm

import (
	"fmt"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyliteral"
)

// splice joins the pieces of a template into the text of an expression. Only what the author wrote becomes code.
// Between quotes, data is escaped; anywhere else it must spell a literal.
func (e *evaluator) splice(pieces []value.Value, pos diag.Pos) (value.Value, error) {
	var text expressionText
	origin := &value.Origin{Pos: pos, Spliced: true}
	for _, piece := range pieces {
		piece = printable(e.expand(piece))
		if u, ok := piece.(*value.Undefined); ok {
			return nil, u.Err
		}
		s, isText := piece.(value.Str)
		if s.Origin != nil {
			text.write(s.Text)
			origin.Secret = origin.Secret || s.Origin.Secret
		} else if !text.writeData(asText(piece).(value.Str).Text, isText) {
			return nil, &fault{cause: ErrUntrusted, pos: pos, hint: "Text that was computed, or came from a host, is never evaluated. Use the variable itself, without {{ }}."}
		}
		if text.Len() > value.MaxText {
			return nil, value.ErrTooLarge
		}
	}
	return value.Str{Text: text.String(), Origin: origin}, nil
}

// expressionText knows whether its end lies within a string literal.
type expressionText struct {
	strings.Builder
	quote   byte // that the literal began with, or 0
	escaped bool // the last byte is a backslash that takes the next
}

func (t *expressionText) write(code string) {
	for _, c := range []byte(code) {
		switch {
		case t.escaped:
			t.escaped = false
		case t.quote == 0 && (c == '\'' || c == '"'):
			t.quote = c
		case t.quote != 0 && c == '\\':
			t.escaped = true
		case c == t.quote:
			t.quote = 0
		}
	}
	t.WriteString(code)
}

// writeData reports whether the data can stand here without becoming code.
func (t *expressionText) writeData(data string, isText bool) bool {
	switch {
	case t.escaped:
		return false
	case t.quote != 0:
		t.write(strings.NewReplacer(`\`, `\\`, string(t.quote), fmt.Sprintf(`\%c`, t.quote)).Replace(data))
	case strings.TrimSpace(data) == "":
		t.write(data)
	default:
		spelt := pyliteral.Read(strings.TrimSpace(data), isText)
		if spelt == nil {
			return false
		}
		t.write(value.Repr(spelt))
	}
	return true
}

func (e *evaluator) Splice(source value.Str) (value.Str, error) {
	if !source.IsTemplate() {
		return source, nil
	}
	outer := e.begin()
	v, err := e.render(e.machine.Compiler.Compile(Source{Text: source, Kind: SplicedSource}), nil)
	v, err = e.result(outer, v, err)
	text, _ := v.(value.Str)
	return text, err
}
