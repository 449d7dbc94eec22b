// Package kv reads the key=value form of task arguments and extra variables.
//
// Words are separated by spaces and line ends, except inside quotes and Jinja blocks. The
// separators beyond one space stay on the word before them, so that a free-form command
// can be put together again with its layout intact.
package kv

import (
	"errors"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/runenames"

	"playc/ir/diag"
	"playc/ir/value"
)

// RawParams is the key under which Parse puts the words that are not key=value.
const RawParams = "_raw_params"

// ErrUnbalanced is the cause when text ends inside quotes or a Jinja block.
var ErrUnbalanced = errors.New("failed at splitting arguments, either an unbalanced jinja2 block or quotes")

// nesting tracks what is open at the end of a piece of text.
type nesting struct {
	quote  byte
	blocks [3]int
}

func (n *nesting) inBlock() bool { return n.blocks != [3]int{} }

// scan reads a piece without spaces.
func (n *nesting) scan(piece string) {
	for i := range len(piece) {
		switch c := piece[i]; {
		case c != '"' && c != '\'', i > 0 && piece[i-1] == '\\':
		case n.quote == 0:
			n.quote = c
		case n.quote == c:
			n.quote = 0
		}
	}
	for i, marks := range [...][2]string{{"{{", "}}"}, {"{%", "%}"}, {"{#", "#}"}} {
		n.blocks[i] = max(0, n.blocks[i]+strings.Count(piece, marks[0])-strings.Count(piece, marks[1]))
	}
}

// Split cuts text into words. Quotes stay in them. A lone backslash joins its line to the next.
func Split(text string) ([]string, error) {
	var words [][]byte
	extend := func(parts ...string) {
		if len(words) == 0 {
			words = append(words, nil)
		}
		for _, part := range parts {
			words[len(words)-1] = append(words[len(words)-1], part...)
		}
	}
	var open nesting
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		for i, piece := range strings.Split(line, " ") {
			switch continues := open.quote != 0 || open.inBlock(); {
			case piece == "" && i == 0:
			case piece == "":
				extend(" ")
			case piece == `\` && open.quote == 0:
				ended = false
			case continues && i == 0:
				extend(piece)
				open.scan(piece)
			case continues:
				extend(" ", piece)
				open.scan(piece)
			default:
				words = append(words, []byte(piece))
				open.scan(piece)
			}
		}
		if ended {
			extend("\n")
		}
	}
	if open.quote != 0 || open.inBlock() {
		return nil, ErrUnbalanced
	}
	result := make([]string, len(words))
	for i, word := range words {
		result[i] = string(word)
	}
	return result, nil
}

// Join puts words from Split together again.
func Join(words []string) string {
	var b strings.Builder
	for _, word := range words {
		if b.Len() > 0 && !strings.HasSuffix(b.String(), "\n") {
			b.WriteByte(' ')
		}
		b.WriteString(word)
	}
	return b.String()
}

// Parse reads key=value words, and gathers the others under RawParams. With freeForm, as for
// command and shell, only those modules' own options are keys. Keys and values keep the trust of s.
func Parse(s value.Str, freeForm bool) (*value.Dict, error) {
	words, err := Split(s.Text)
	if err != nil {
		return nil, diag.Parsef(s.Pos(), "%w", err).
			WithHint("Close each quote and each {{, {%% and {#, or give the arguments as a YAML mapping. An apostrophe counts as a quote, even in a comment.")
	}
	piece := func(text string) value.Str {
		if s.Origin == nil {
			return value.String(text)
		}
		origin := *s.Origin
		origin.Templated = origin.Vault == nil && value.HasMarkers(text)
		return value.Str{Text: text, Origin: &origin}
	}
	args := value.NewDict(len(words))
	var raw []string
	for _, word := range words {
		decoded, err := decodeEscapes(word)
		if err != nil {
			return nil, diag.Parsef(s.Pos(), "%w", err).WithHint("Double the backslash, or give the arguments as a YAML mapping.")
		}
		switch at := separator(decoded); {
		case at < 0 && strings.Contains(decoded, "="):
			raw = append(raw, strings.ReplaceAll(decoded, `\=`, "="))
		case at < 0, freeForm && !isCommandOption(decoded[:at]):
			raw = append(raw, word)
		default:
			args.Put(piece(strings.TrimSpace(decoded[:at])), piece(Unquote(strings.TrimSpace(decoded[at+1:]))))
		}
	}
	if len(raw) > 0 {
		args.Put(piece(RawParams), piece(Join(raw)))
	}
	return args, nil
}

// separator finds the first = that neither starts the word nor follows a backslash.
func separator(word string) int {
	for i := 1; i < len(word); i++ {
		if word[i] == '=' && word[i-1] != '\\' {
			return i
		}
	}
	return -1
}

func isCommandOption(key string) bool {
	switch key {
	case "creates", "removes", "chdir", "executable", "warn", "stdin", "stdin_add_newline", "strip_empty_ends":
		return true
	}
	return false
}

// Unquote removes one pair of matching quotes from around text.
func Unquote(text string) string {
	if n := len(text); n > 1 && text[0] == text[n-1] && (text[0] == '"' || text[0] == '\'') && text[n-2] != '\\' {
		return text[1 : n-1]
	}
	return text
}

// decodeEscapes reads Python's one-letter, hexadecimal and named escapes, and leaves other backslashes alone.
func decodeEscapes(word string) (string, error) {
	if !strings.Contains(word, `\`) {
		return word, nil
	}
	var out []byte
	for i := 0; i < len(word); i++ {
		if word[i] == '\\' && i+1 < len(word) {
			if k := strings.IndexByte(`\'"abfnrtv`, word[i+1]); k >= 0 {
				out = append(out, "\\'\"\a\b\f\n\r\t\v"[k])
				i++
				continue
			}
			if name, _, closed := strings.Cut(word[i:], "}"); closed && len(name) > len(`\N{`) && strings.HasPrefix(name, `\N{`) {
				named, ok := runesByName()[strings.ToUpper(name[len(`\N{`):])]
				if !ok {
					return "", errors.New(`a \N{...} escape names no Unicode character`)
				}
				out, i = utf8.AppendRune(out, named), i+len(name)
				continue
			}
			if k := strings.IndexByte("xuU", word[i+1]); k >= 0 && i+2+2<<k <= len(word) {
				if code, err := strconv.ParseUint(word[i+2:i+2+2<<k], 16, 31); err == nil {
					out = utf8.AppendRune(out, rune(code))
					i += 1 + 2<<k
					continue
				}
			}
		}
		out = append(out, word[i])
	}
	return string(out), nil
}

var runesByName = sync.OnceValue(func() map[string]rune {
	const lastNamed = 0x1FFFF // ideographs follow, which have no names of their own
	runes := map[string]rune{}
	for r := range rune(lastNamed) {
		runes[runenames.Name(r)] = r
	}
	return runes
})
