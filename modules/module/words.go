package module

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// SplitWords splits a command line as a POSIX shell would, expanding nothing.
func SplitWords(line string) ([]string, error) {
	var words []string
	var word []byte
	var quote byte
	started := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && quote != '\'':
			if i++; i == len(line) {
				return nil, errors.New("No escaped character")
			}
			if quote == '"' && line[i] != '"' && line[i] != '\\' {
				word = append(word, '\\')
			}
			word, started = append(word, line[i]), true
		case quote == 0 && (c == '\'' || c == '"'):
			quote, started = c, true
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			if started {
				words, word, started = append(words, string(word)), word[:0], false
			}
		default:
			word, started = append(word, c), true
		}
	}
	if quote != 0 {
		return nil, errors.New("No closing quotation")
	}
	if started {
		words = append(words, string(word))
	}
	return words, nil
}

// JoinWords quotes words so that a shell reads them back.
func JoinWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("@%+=:,./-", r) }) {
			word = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}

// Match is Python's fnmatch: * and ? match any character, a slash too, and [!a-z] negates.
func Match(pattern, name string) bool {
	// On a mismatch the last star takes one more character, which keeps the work quadratic.
	afterStar, starEnd, starred := "", "", false
	for pattern != "" || name != "" {
		if strings.HasPrefix(pattern, "*") {
			pattern = pattern[1:]
			afterStar, starEnd, starred = pattern, name, true
			continue
		}
		if r, size := utf8.DecodeRuneInString(name); pattern != "" && size > 0 {
			if rest, ok := matchRune(pattern, r); ok {
				pattern, name = rest, name[size:]
				continue
			}
		}
		if !starred || starEnd == "" {
			return false
		}
		_, size := utf8.DecodeRuneInString(starEnd)
		starEnd = starEnd[size:]
		pattern, name = afterStar, starEnd
	}
	return true
}

func matchRune(pattern string, r rune) (rest string, ok bool) {
	first, size := utf8.DecodeRuneInString(pattern)
	set, negated := strings.CutPrefix(pattern[size:], "!")
	if first != '[' || set == "" || !strings.Contains(set[1:], "]") {
		return pattern[size:], first == r || first == '?'
	}
	end := 1 + strings.IndexByte(set[1:], ']')
	members := []rune(set[:end])
	for i := 0; i < len(members); i++ {
		low, high := members[i], members[i]
		if i+2 < len(members) && members[i+1] == '-' {
			high = members[i+2]
			i += 2
		}
		ok = ok || low <= r && r <= high
	}
	return set[end+1:], ok != negated
}
