// Package pypath is the part of Python's os.path, fnmatch and glob that works on text, for the controller and the agent alike.
//
// Go's own functions clean what they touch. These keep a path as it was written, since the result ends up in users' files.
package pypath

import (
	"cmp"
	"path"
	"strings"
)

// Base is os.path.basename.
func Base(p string) string { return p[strings.LastIndexByte(p, '/')+1:] }

// Dir is os.path.dirname.
func Dir(p string) string {
	head := p[:len(p)-len(Base(p))]
	if trimmed := strings.TrimRight(head, "/"); trimmed != "" {
		return trimmed
	}
	return head
}

// Join is os.path.join.
func Join(parts ...string) string {
	joined := ""
	for _, part := range parts {
		switch {
		case joined == "" || path.IsAbs(part):
			joined = part
		case strings.HasSuffix(joined, "/"):
			joined += part
		default:
			joined += "/" + part
		}
	}
	return joined
}

// Clean is os.path.normpath, which keeps exactly two leading slashes.
func Clean(p string) string {
	if strings.HasPrefix(p, "//") && !strings.HasPrefix(p, "///") {
		return "/" + path.Clean(p)
	}
	return path.Clean(p)
}

// Components returns the names in a path, without empty ones and dots.
func Components(p string) []string {
	var names []string
	for name := range strings.SplitSeq(p, "/") {
		if name != "" && name != "." {
			names = append(names, name)
		}
	}
	return names
}

// Lookup gives the text that a name stands for, if any.
type Lookup func(name string) (string, bool)

// ExpandUser is os.path.expanduser. home gives an account's home folder, and that of the current user for "".
func ExpandUser(p string, env, home Lookup) string {
	if !strings.HasPrefix(p, "~") {
		return p
	}
	name, _, _ := strings.Cut(p[1:], "/")
	folder, known := env("HOME")
	if name != "" || !known {
		if folder, known = home(name); !known {
			return p
		}
	}
	return cmp.Or(strings.TrimRight(folder, "/")+p[1+len(name):], "/")
}

// ExpandVars is os.path.expandvars, which leaves a variable that is not set as it is.
func ExpandVars(p string, env Lookup) string {
	if !strings.Contains(p, "$") {
		return p
	}
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(p, "$")
		if b.WriteString(before); !found {
			return b.String()
		}
		p = strings.TrimLeft(rest, "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
		name := rest[:len(rest)-len(p)]
		if end := strings.IndexByte(rest, '}'); end > 0 && rest[0] == '{' {
			name, p = rest[1:end], rest[end+1:]
		}
		text, set := env(name)
		if !set || name == "" {
			text = "$" + rest[:len(rest)-len(p)]
		}
		b.WriteString(text)
	}
}
