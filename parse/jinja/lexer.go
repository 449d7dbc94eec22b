package jinja

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pystr"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenText
	tokenPrintStart
	tokenPrintEnd
	tokenTagStart
	tokenTagEnd
	tokenName
	tokenOperator
	tokenString
	tokenNumber
)

type token struct {
	kind tokenKind
	text string // a string's is decoded
	pos  diag.Pos
}

// opener is a way in which text can end.
type opener uint8

const (
	opensPrint opener = iota
	opensTag
	opensComment
	opensLineStatement
	opensLineComment
	openers
)

type lexer struct {
	Syntax
	text   string // with \n for every line end
	at     int
	tokens []token

	// Positions are asked for in order, so the lexer counts on from the last one.
	pos     diag.Pos
	posAt   int
	lineCol int32 // the column at which each further line starts

	next [openers]int // where each opener was last found, so that text is searched once
}

func newLexer(source value.Str, syntax Syntax) *lexer {
	l := &lexer{Syntax: syntax.withDefaults(), text: source.Text, lineCol: 1}
	if spare, ok := spareTokens.Get().(*[]token); ok {
		l.tokens = *spare
	}
	if source.Origin != nil {
		l.pos, l.lineCol = source.Origin.TextStart()
	}
	if l.pos.Line == 0 {
		l.pos.Line, l.pos.Col = 1, 1
	}
	if strings.Contains(l.text, "\r") {
		l.text = strings.ReplaceAll(strings.ReplaceAll(l.text, "\r\n", "\n"), "\r", "\n")
	}
	for i := range l.next {
		l.next[i] = -1
	}
	return l
}

// spareTokens has the room of lexers that are done. A tree keeps none of its tokens.
var spareTokens sync.Pool

func (l *lexer) release() { spareTokens.Put(new(l.tokens[:0])) }

func (l *lexer) position(at int) diag.Pos {
	for _, r := range l.text[l.posAt:max(at, l.posAt)] {
		if r == '\n' && l.lineCol > 0 {
			l.pos.Line, l.pos.Col = l.pos.Line+1, l.lineCol
		} else {
			l.pos.Col++
		}
	}
	l.posAt = max(at, l.posAt)
	return l.pos
}

func (l *lexer) emit(kind tokenKind, text string, at int) {
	l.tokens = append(l.tokens, token{kind, text, l.position(at)})
}

func (l *lexer) take(prefix string) bool {
	found := strings.HasPrefix(l.text[l.at:], prefix)
	if found {
		l.at += len(prefix)
	}
	return found
}

func (l *lexer) skipSpace() {
	l.at = len(l.text) - len(strings.TrimLeftFunc(l.text[l.at:], pystr.IsSpace))
}

func (l *lexer) template() {
	d := l.delimiters()
	if d[opensPrint] == d[opensTag] || d[opensPrint] == d[opensComment] || d[opensTag] == d[opensComment] {
		fail(l.position(l.at), "block, variable and comment start strings must be different")
	}
	if !l.KeepTrailingNewline && l.at < len(l.text) {
		l.text = strings.TrimSuffix(l.text, "\n")
	}
	for l.at < len(l.text) {
		kind, start, end := l.findOpener()
		if kind == openers {
			l.emitText(l.text[l.at:])
			break
		}
		l.textBefore(start, end, kind != opensPrint)
		switch kind {
		case opensPrint:
			l.emit(tokenPrintStart, l.VariableStart, start)
			l.code(tokenPrintEnd, l.PlainBackslashes, func() bool { return l.takeEnd(l.VariableEnd, false) })
		case opensTag:
			if l.takeRawTag("raw") {
				l.raw(start)
				break
			}
			l.emit(tokenTagStart, l.BlockStart, start)
			l.code(tokenTagEnd, false, func() bool { return l.takeEnd(l.BlockEnd, true) })
		case opensComment:
			l.comment(start)
		case opensLineStatement:
			l.emit(tokenTagStart, l.LineStatement, start)
			l.code(tokenTagEnd, false, l.takeLineEnd)
		default:
			line, _, _ := strings.Cut(l.text[l.at:], "\n")
			l.at += len(line)
		}
	}
	l.emit(tokenEnd, "", len(l.text))
}

func (l *lexer) delimiters() [openers]string {
	return [openers]string{l.VariableStart, l.BlockStart, l.CommentStart, l.LineStatement, l.LineComment}
}

// findOpener returns the first opener, the longest of those that start together, or openers if there is none.
func (l *lexer) findOpener() (first opener, start, end int) {
	first, start = openers, len(l.text)
	delimiters := l.delimiters()
	for kind := range openers {
		delimiter := delimiters[kind]
		if delimiter == "" {
			continue
		}
		if l.next[kind] < l.at {
			l.next[kind] = l.search(delimiter, kind == opensLineStatement)
		}
		at := l.next[kind]
		if at == len(l.text) {
			continue
		}
		from := at
		if kind >= opensLineStatement {
			from = l.at + len(strings.TrimRight(l.text[l.at:at], " \t\v"))
		}
		if from < start || from == start && len(delimiter) > len(delimiters[first]) {
			first, start, end = kind, from, at+len(delimiter)
		}
	}
	return first, start, end
}

func (l *lexer) search(delimiter string, firstInLine bool) int {
	for from := l.at; ; {
		i := strings.Index(l.text[from:], delimiter)
		if i < 0 {
			return len(l.text)
		}
		if !firstInLine {
			return from + i
		}
		if before := strings.TrimRight(l.text[:from+i], " \t\v"); before == "" || strings.HasSuffix(before, "\n") {
			return from + i
		}
		from += i + 1
	}
}

// textBefore emits the text up to the delimiter between start and end, and moves past that and its sign.
func (l *lexer) textBefore(start, end int, isBlock bool) {
	text, after := l.text[l.at:start], l.text[end:]
	switch {
	case strings.HasPrefix(after, "-"):
		text, end = strings.TrimRightFunc(text, pystr.IsSpace), end+1
	case strings.HasPrefix(after, "+"):
		end++
	case isBlock && l.LStripBlocks:
		line := strings.LastIndexByte(text, '\n') + 1
		startsLine := line > 0 || l.at == 0 || l.text[l.at-1] == '\n'
		if startsLine && strings.TrimLeftFunc(text[line:], pystr.IsSpace) == "" {
			text = text[:line]
		}
	}
	l.emitText(text)
	l.at = end
}

func (l *lexer) emitText(text string) {
	if text != "" {
		l.emit(tokenText, strings.ReplaceAll(text, "\n", l.Newline), l.at)
	}
}

// takeEnd moves past a closing delimiter, its sign, and the space that they remove.
func (l *lexer) takeEnd(delimiter string, isBlock bool) bool {
	start := l.at
	if isBlock && l.take("+") && l.take(delimiter) {
		return true
	}
	if l.at = start; l.take("-") && l.take(delimiter) {
		l.skipSpace()
		return true
	}
	if l.at = start; !l.take(delimiter) {
		return false
	}
	if isBlock && !l.NoTrimBlocks {
		l.take("\n")
	}
	return true
}

// takeLineEnd ends a line statement, which takes the empty lines after it along.
func (l *lexer) takeLineEnd() bool {
	start := l.at
	if l.skipSpace(); l.at < len(l.text) {
		l.at = start + strings.LastIndexByte(l.text[start:l.at], '\n') + 1
	}
	return l.at > start || l.at == len(l.text)
}

func (l *lexer) comment(start int) {
	i := strings.Index(l.text[l.at:], l.CommentEnd)
	if i < 0 {
		fail(l.position(start), "Missing end of comment tag")
	}
	if l.at += i; i > 0 && (l.text[l.at-1] == '-' || l.text[l.at-1] == '+') {
		l.at--
	}
	l.takeEnd(l.CommentEnd, true)
}

// takeRawTag moves past the rest of a tag that holds only the name, raw or endraw.
func (l *lexer) takeRawTag(name string) bool {
	start := l.at
	if l.skipSpace(); l.take(name) {
		// The newline after an opening raw stays, whatever trim_blocks says.
		if l.skipSpace(); l.takeEnd(l.BlockEnd, name != "raw") {
			return true
		}
	}
	l.at = start
	return false
}

func (l *lexer) raw(start int) {
	body := l.at
	for from := body; ; {
		i := strings.Index(l.text[from:], l.BlockStart)
		if i < 0 {
			fail(l.position(start), "Missing end of raw directive")
		}
		tag := from + i
		l.at = tag + len(l.BlockStart)
		_ = l.take("-") || l.take("+")
		if l.takeRawTag("endraw") {
			end := l.at
			l.at = body
			l.textBefore(tag, tag+len(l.BlockStart), true)
			l.at = end
			return
		}
		from = tag + 1
	}
}

// code emits the tokens of an expression or a tag, up to where takeEnd finds its end outside any brackets.
func (l *lexer) code(end tokenKind, plainBackslashes bool, takeEnd func() bool) {
	var closers []byte
	for {
		start := l.at
		if len(closers) == 0 && takeEnd() {
			l.emit(end, "", start)
			return
		}
		if l.at == len(l.text) {
			return
		}
		switch r, _ := utf8.DecodeRuneInString(l.text[l.at:]); {
		case pystr.IsSpace(r):
			l.skipSpace()
		case '0' <= r && r <= '9':
			l.number()
		case r == '_' || unicode.IsLetter(r):
			l.at = len(l.text) - len(strings.TrimLeftFunc(l.text[l.at:], isNameRune))
			l.emit(tokenName, l.text[start:l.at], start)
		case r == '\'' || r == '"':
			l.quoted(plainBackslashes)
		default:
			closers = l.operator(r, closers)
		}
	}
}

func isNameRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func (l *lexer) operator(r rune, closers []byte) []byte {
	start := l.at
	if !l.take("**") && !l.take("//") && !l.take("==") && !l.take("!=") && !l.take("<=") && !l.take(">=") {
		if !strings.ContainsRune("+-*/%~[](){}<>=.:|,;", r) {
			fail(l.position(start), "unexpected char %s", value.Repr(value.String(string(r))))
		}
		l.at++
	}
	l.emit(tokenOperator, l.text[start:l.at], start)
	if i := strings.IndexRune("([{", r); i >= 0 {
		return append(closers, ")]}"[i])
	}
	switch last := len(closers) - 1; {
	case !strings.ContainsRune(")]}", r):
		return closers
	case last < 0:
		fail(l.position(start), "unexpected '%c'", r)
	case rune(closers[last]) != r:
		fail(l.position(start), "unexpected '%c', expected '%c'", r, closers[last])
	}
	return closers[:len(closers)-1]
}
