// Package paths is Python's os.path and glob, on the controller.
//
// Go's own functions clean what they touch. These keep a path as it was
// written, since the result ends up in users' files.
package paths

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"playc/modules/nss"
)

const maxLinks = 255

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

// Real is os.path.realpath: it follows the links that exist, and keeps the rest of the path.
func Real(p string) (string, error) {
	if !path.IsAbs(p) {
		folder, err := os.Getwd()
		if err != nil {
			return "", err
		}
		p = Join(filepath.ToSlash(folder), p)
	}
	resolved, links := "/", 0
	for pending := Components(p); len(pending) > 0; {
		next := path.Join(resolved, pending[0])
		pending = pending[1:]
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		if links++; path.IsAbs(target) {
			resolved = "/"
		}
		pending = append(Components(target), pending...)
	}
	return resolved, nil
}

// ExpandUser is os.path.expanduser.
func ExpandUser(p string) string {
	if !strings.HasPrefix(p, "~") {
		return p
	}
	name, _, _ := strings.Cut(p[1:], "/")
	home, known := os.LookupEnv("HOME")
	if name != "" || !known {
		account := nss.User(name)
		if name == "" {
			account = nss.CurrentUser()
		}
		if account == nil {
			return p
		}
		home = account.HomeDir
	}
	if expanded := strings.TrimRight(home, "/") + p[1+len(name):]; expanded != "" {
		return expanded
	}
	return "/"
}

// ExpandVars is os.path.expandvars, which leaves a variable that is not set as it is.
func ExpandVars(p string) string {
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
		text, set := os.LookupEnv(name)
		if !set {
			text = "$" + rest[:len(rest)-len(p)]
		}
		b.WriteString(text)
	}
}

// IsFile is os.path.isfile.
func IsFile(p string) bool {
	info, err := os.Stat(p)
	return err == nil && info.Mode().IsRegular()
}

// IsDir is os.path.isdir.
func IsDir(p string) bool {
	info, err := os.Stat(p)
	return err == nil && info.IsDir()
}

// IsMount is os.path.ismount.
func IsMount(p string) bool {
	info, err := os.Lstat(p)
	if err != nil || info.Mode()&os.ModeSymlink != 0 {
		return false
	}
	above, err := Real(Join(p, ".."))
	if err != nil {
		return false
	}
	parent, err := os.Lstat(above)
	return err == nil && (Ownership(info).device != Ownership(parent).device || os.SameFile(info, parent))
}
