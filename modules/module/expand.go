package module

import (
	"slices"
	"strings"
)

// Expanded returns a command's words with ~ and $NAME replaced, as the reference does for most of the
// programs that its modules start. It never alters a NoLog argument, such as a password.
func (h *Handle) Expanded(words ...string) []string {
	expanded := slices.Clone(words)
	for i, word := range words {
		atRisk := func(secret string) bool { return strings.ContainsAny(secret, "$~") && strings.Contains(word, secret) }
		if !slices.ContainsFunc(h.secrets, atRisk) {
			expanded[i] = h.Env.Expand(word)
		}
	}
	return expanded
}

// Word returns an argument as a program gets it: see Expanded.
func (h *Handle) Word(text string) string { return h.Expanded(text)[0] }
