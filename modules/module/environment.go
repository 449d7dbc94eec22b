package module

import (
	"os"
	"strings"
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
func (e Environment) Expand(path string) string { return e.ExpandHome(e.expandVariables(path)) }

func (e Environment) expandVariables(text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		if out.WriteString(before); !found {
			return out.String()
		}
		size := len(after) - len(strings.TrimLeftFunc(after, isWordRune))
		name := after[:size]
		if end := strings.IndexByte(after, '}'); end > 0 && after[0] == '{' {
			name, size = after[1:end], end+1
		}
		if replacement, ok := e.Lookup(name); ok && name != "" {
			out.WriteString(replacement)
		} else {
			out.WriteString("$" + after[:size])
		}
		text = after[size:]
	}
}

func isWordRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// ExpandHome replaces a leading ~ or ~user.
func (e Environment) ExpandHome(path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, _, _ := strings.Cut(path[1:], "/")
	home, known := e.Lookup("HOME")
	if name != "" || !known {
		accounts := accounts{env: e}
		user := accounts.user(name, os.Getuid())
		if user == nil {
			return path
		}
		home = user.Home
	}
	if path = strings.TrimRight(home, "/") + path[1+len(name):]; path == "" {
		return "/"
	}
	return path
}
