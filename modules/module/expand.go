package module

import (
	"slices"
	"strings"
)

// Expanded returns a command's words with ~ and $NAME replaced, as the reference does for most of the
// programs that its modules start. A word that holds a NoLog argument, such as a password, stays as it is.
func (h *Handle) Expanded(words ...string) []string {
	expanded := slices.Clone(words)
	for i, word := range words {
		if !slices.ContainsFunc(h.secrets, func(secret string) bool { return strings.Contains(word, secret) }) {
			expanded[i] = h.Env.Expand(word)
		}
	}
	return expanded
}

// Word returns an argument as a program gets it: see Expanded.
func (h *Handle) Word(name string) string { return h.Expanded(h.Str(name))[0] }
