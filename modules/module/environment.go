package module

import (
	"os"
	"slices"
	"strings"

	"playc/ir/value/pypath"
)

// Environment is a list of NAME=value, in which a later entry beats an earlier one.
type Environment []string

// Lookup returns a variable's value.
func (e Environment) Lookup(name string) (string, bool) {
	for i := len(e) - 1; i >= 0; i-- {
		if entry := e[i]; len(entry) > len(name) && entry[len(name)] == '=' && strings.HasPrefix(entry, name) {
			return entry[len(name)+1:], true
		}
	}
	return "", false
}

// Get returns a variable's value, or "".
func (e Environment) Get(name string) string {
	text, _ := e.Lookup(name)
	return text
}

// Expand replaces $NAME, ${NAME} and then a leading ~ or ~user. What is not known stays as it is.
func (e Environment) Expand(path string) string {
	return e.ExpandHome(pypath.ExpandVars(path, e.Lookup))
}

// ExpandHome replaces a leading ~ or ~user.
func (e Environment) ExpandHome(path string) string {
	return pypath.ExpandUser(path, e.Lookup, func(name string) (string, bool) {
		if user := (&accounts{env: e}).user(name, os.Getuid()); user != nil {
			return user.Home, true
		}
		return "", false
	})
}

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
