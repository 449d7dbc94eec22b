// Package pyliteral reads Python's literals, as in an INI inventory or a module's argument.
package pyliteral

import (
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"playc/ir/value"
)

const maxDepth = 200

// Parse reads text as Python's ast.literal_eval does, with tuples and sets as lists. Text
// that is no literal is a string. Each string value is made by str.
func Parse(text string, str func(string) value.Str) value.Value {
	if !utf8.ValidString(text) {
		return str(text)
	}
	p := parser{rest: text, str: str}
	if v := p.tuple(""); v != nil && strings.TrimSpace(text) != "" && (p.rest == "" || p.rest[0] == '#') {
		return v
	}
	return str(text)
}

// Read is Parse for text that may span lines. It keeps tuples, makes every string data, and returns nil for
// what is no literal. With json, it also knows true, false and null.
func Read(text string, json bool) value.Value {
	p := parser{rest: text, str: value.String, lines: true, json: json}
	if !utf8.ValidString(text) {
		return nil
	}
	return p.tuple("")
}

// The parser's methods return nil for what is no literal.
type parser struct {
	rest  string
	str   func(string) value.Str
	depth int
	// As for Read.
	lines, json bool
}

func (p *parser) accept(token string) (found bool) {
	for p.lines {
		if p.rest = strings.TrimLeft(p.rest, " \t\r\n\f"); !strings.HasPrefix(p.rest, "#") {
			break
		}
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, " \t"), token)
	return found
}

// closes accepts the token end, where "" stands for the end of the text.
func (p *parser) closes(end string) bool {
	return p.accept(end) && (end != "" || p.rest == "" || p.rest[0] == '#')
}

// each calls item for the parts between commas, up to end. It reports whether there was a comma.
func (p *parser) each(end string, item func() bool) (comma, ok bool) {
	for !p.closes(end) {
		if !item() {
			return false, false
		}
		if !p.accept(",") {
			return comma, p.closes(end)
		}
		comma = true
	}
	return comma, true
}

func (p *parser) tuple(end string) value.Value {
	var items []value.Value
	comma, ok := p.each(end, func() bool {
		items = append(items, p.value())
		return items[len(items)-1] != nil
	})
	switch {
	case !ok, len(items) == 0 && end == "":
		return nil
	case len(items) == 1 && !comma && end != "]":
		return items[0]
	case p.lines && end != "]":
		return value.NewTuple(items...)
	}
	return value.NewList(items...)
}

func (p *parser) braces() value.Value {
	d := value.NewDict(0)
	pairs, members := 0, 0
	_, ok := p.each("}", func() bool {
		key, member := p.value(), value.None
		if s, ok := key.(value.Str); ok && p.accept(":") {
			key, member = value.String(s.Text), p.value()
			pairs++
		} else if p.accept(":") {
			member = p.value()
			pairs++
		}
		if _, unhashable := key.(*value.Dict); key == nil || member == nil || unhashable || p.lines && value.Hashable(key) != nil {
			return false
		}
		d.Put(key, member)
		members++
		return true
	})
	switch {
	case ok && pairs == members:
		return d
	case ok && pairs == 0:
		return value.NewList(d.Keys()...)
	}
	return nil
}

func (p *parser) value() value.Value {
	if p.depth++; p.depth > maxDepth {
		return nil
	}
	defer func() { p.depth-- }()
	switch {
	case p.accept("["):
		return p.tuple("]")
	case p.accept("("):
		return p.tuple(")")
	case p.accept("{"):
		return p.braces()
	case p.accept("True"), p.json && p.accept("true"):
		return value.True
	case p.accept("False"), p.json && p.accept("false"):
		return value.False
	case p.accept("None"), p.json && p.accept("null"):
		return value.None
	case p.accept("-"):
		return p.number("-")
	case p.accept("+"):
		return p.number("")
	}
	text, ok := p.quoted()
	if !ok {
		return p.number("")
	}
	for {
		more, ok := p.quoted()
		if !ok {
			return p.str(text)
		}
		text += more
	}
}

func (p *parser) number(sign string) value.Value {
	p.accept("")
	if p.rest == "" || p.rest[0] != '.' && (p.rest[0] < '0' || p.rest[0] > '9') {
		return nil
	}
	end := strings.IndexAny(p.rest, " \t\r\n,:#)]}")
	if end < 0 {
		end = len(p.rest)
	}
	token := strings.ToLower(p.rest[:end])
	p.rest = p.rest[end:]
	prefixed := len(token) > 1 && strings.IndexByte("xob", token[1]) >= 0
	if !prefixed && strings.ContainsAny(token, ".e") {
		if f, err := strconv.ParseFloat(sign+token, 64); err == nil {
			return value.Float(f)
		}
		return nil
	}
	n, ok := new(big.Int).SetString(sign+token, 0)
	switch {
	case !ok, token[0] == '0' && !prefixed && n.Sign() != 0: // 0644 is no number in Python 3
		return nil
	case n.IsInt64():
		return value.Int(n.Int64())
	}
	return value.BigInt{Int: n}
}

// quoted reads one string literal, and moves on only if there is one.
func (p *parser) quoted() (string, bool) {
	p.accept("")
	body := strings.TrimLeft(p.rest, "rRbBuU")
	prefix := strings.ToLower(p.rest[:len(p.rest)-len(body)])
	if body == "" || body[0] != '"' && body[0] != '\'' || len(prefix) > 1 && prefix != "rb" && prefix != "br" {
		return "", false
	}
	quote := body[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(body, triple) {
		quote = triple
	}
	var text []byte
	for body = body[len(quote):]; body != ""; {
		if rest, closed := strings.CutPrefix(body, quote); closed {
			p.rest = rest
			return string(text), true
		}
		switch {
		case p.lines && body[0] == '\n' && len(quote) == 1:
			return "", false
		case body[0] != '\\' || len(body) == 1:
			text, body = append(text, body[0]), body[1:]
		case strings.Contains(prefix, "r"):
			text, body = append(text, body[:2]...), body[2:]
		default:
			var ok bool
			if text, body, ok = unescape(text, body); !ok {
				return "", false
			}
		}
	}
	return "", false
}

// unescape appends the character of the escape that body starts with.
func unescape(text []byte, body string) (longer []byte, rest string, ok bool) {
	if octal := min(3, len(body)-1-len(strings.TrimLeft(body[1:], "01234567"))); octal > 0 {
		code, err := strconv.ParseInt(body[1:1+octal], 8, 32)
		return utf8.AppendRune(text, rune(code)), body[1+octal:], err == nil
	}
	if body[1] == '"' || body[1] == '\'' {
		return append(text, body[1]), body[2:], true
	}
	char, _, rest, err := strconv.UnquoteChar(body, 0)
	if err != nil {
		return append(text, '\\'), body[1:], strings.IndexByte("xuUN", body[1]) < 0
	}
	return utf8.AppendRune(text, char), rest, true
}
