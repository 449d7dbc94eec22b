// Package shlex is Python's shlex: the words of a POSIX shell.
package shlex

import (
	"errors"
	"strings"
)

// Split splits a command line as a POSIX shell would, expanding nothing.
func Split(line string) ([]string, error) {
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

// Quote returns text as one word of a POSIX shell.
func Quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+=:,./-_"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'"
}

// Join quotes words so that a shell reads them back.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
