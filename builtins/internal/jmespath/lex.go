package jmespath

import (
	"fmt"
	"strconv"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pyjson"
)

// The kinds of token that are not their own text.
const (
	endToken     = "the end"
	nameToken    = "a name"
	quotedToken  = "a quoted name"
	literalToken = "a literal"
	numberToken  = "a number"
)

type token struct {
	kind  string
	value value.Value
	at    int
}

const (
	digits         = "0123456789"
	nameCharacters = digits + "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func lex(source string) ([]token, error) {
	var tokens []token
	for rest := source; ; {
		rest = strings.TrimLeft(rest, " \t\n\r")
		at := len(source) - len(rest)
		if rest == "" {
			return append(tokens, token{kind: endToken, at: at}), nil
		}
		t, size, err := nextToken(rest)
		if err != nil {
			return nil, fmt.Errorf("bad JMESPath expression at column %d: %w", at+1, err)
		}
		t.at = at
		tokens, rest = append(tokens, t), rest[size:]
	}
}

func nextToken(s string) (t token, size int, err error) {
	for _, symbol := range [...]string{"[]", "[?", "||", "&&", "<=", ">=", "==", "!="} {
		if strings.HasPrefix(s, symbol) {
			return token{kind: symbol}, len(symbol), nil
		}
	}
	switch first := s[:1]; {
	case strings.Contains(".*[]{}(),:@|&<>!", first):
		return token{kind: first}, 1, nil
	case strings.Contains("-"+digits, first):
		size = len(s) - len(strings.TrimLeft(s[1:], digits))
		n, err := strconv.Atoi(s[:size])
		return token{kind: numberToken, value: value.Int(n)}, size, err
	case strings.Contains(nameCharacters, first):
		size = len(s) - len(strings.TrimLeft(s, nameCharacters))
		return token{kind: nameToken, value: value.String(s[:size])}, size, nil
	case strings.Contains("'\"`", first):
		return quoted(s)
	}
	return t, 0, fmt.Errorf("unknown character %q", s[0])
}

func quoted(s string) (t token, size int, err error) {
	quote, end := s[:1], 1
	for ; end < len(s) && s[end] != s[0]; end++ {
		if s[end] == '\\' {
			end++
		}
	}
	if end >= len(s) {
		return t, 0, fmt.Errorf("unclosed %s", quote)
	}
	inside := strings.ReplaceAll(s[1:end], `\`+quote, quote)
	switch t.kind = literalToken; quote {
	case `"`:
		t.kind = quotedToken
		t.value, err = pyjson.Decode(s[:end+1])
	case "'":
		t.value = value.String(inside)
	default:
		// What is not JSON is a string, as in the first versions of JMESPath.
		if t.value, err = pyjson.Decode(inside); err != nil {
			t.value, err = pyjson.Decode(`"` + strings.TrimLeft(inside, " \t\n\r") + `"`)
		}
	}
	return t, end + 1, err
}
