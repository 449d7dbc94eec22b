package login

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A become program looks only in those folders of /etc that something names: its own code, a library or PAM module that
// it has loaded, its rules, or a link. A service's folder is not among them, so an edit there needs no new agent.

// alwaysRead are where rules may appear, and what the agent or its Python reads once.
var alwaysRead = []string{"pam.d", "security", "sudo", "ssl", "pki", "python"}

// parentCode lists the files of the program that has opened this agent's PAM session and waits for its end.
// It is nil if there is none, or this user may not look.
func parentCode() (files []string) {
	maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", os.Getppid()))
	if !bytes.Contains(maps, []byte("/pam_")) {
		return nil
	}
	for line := range strings.Lines(string(maps)) {
		const permissions, path = 1, 5
		if fields := strings.Fields(line); len(fields) > path && fields[path][0] == '/' && strings.Contains(fields[permissions], "x") {
			files = append(files, strings.Join(fields[path:], " "))
		}
	}
	return slices.Compact(files)
}

// namesInCode returns the members of etc that the files name, or nil if that cannot be told.
func namesInCode(etc string, files []string) (names []string) {
	const overlap = 256 // a name that is cut at a piece's end only stands for more
	piece := make([]byte, 256<<10)
	for _, name := range files {
		file, err := os.Open(name)
		if err != nil {
			return nil
		}
		for at, n := int64(0), 0; err == nil; at += int64(n - overlap) {
			n, err = file.ReadAt(piece, at)
			names = append(names, namesIn(etc, piece[:n])...)
		}
		if _ = file.Close(); err != io.EOF {
			return nil
		}
	}
	return names
}

// namesIn returns the members of etc that text names. One that a format or a pattern completes is cut there.
func namesIn(etc string, text []byte) (names []string) {
	for prefix := []byte(etc + "/"); ; {
		var found bool
		if _, text, found = bytes.Cut(text, prefix); !found {
			return names
		}
		end := bytes.IndexFunc(text, func(c rune) bool { return c <= ' ' || c > '~' || strings.ContainsRune(`/%*?[$@{}"',:;=)`, c) })
		if end < 0 {
			end = len(text)
		}
		if end > 0 {
			names = append(names, string(text[:end]))
		}
	}
}

// isNamed lets a name stand for what begins with it, as login.defs does for login.defs.d.
func (v *View) isNamed(member string) bool {
	return slices.ContainsFunc(v.named, func(name string) bool { return strings.HasPrefix(member, name) })
}

// narrow makes the view heed only the folders that are named, and reports whether it could. Reading the code takes
// as long as a new agent, so it is put off until something has changed. The times of files then tell what has.
func (v *View) narrow() bool {
	if v.named != nil || v.reads&Session == 0 {
		return false
	}
	v.watcher.close()
	if v.watcher = nil; v.topChanged() || v.rulesChanged() {
		return false
	}
	names := namesInCode(v.etc, v.code())
	if names == nil {
		return false
	}
	v.named = slices.Compact(slices.Sorted(slices.Values(slices.Concat(names, v.rules.inEtc, alwaysRead))))
	return true
}

// foldersChanged walks the folders of etc that a login may read.
func (v *View) foldersChanged() bool {
	if v.named == nil {
		return v.treeChanged(v.etc)
	}
	entries, _ := os.ReadDir(v.etc)
	walked := map[string]bool{}
	for known := -1; known != len(v.named); { // links add names
		known = len(v.named)
		for _, entry := range entries {
			if path := v.etc + "/" + entry.Name(); !walked[path] && v.isNamed(entry.Name()) {
				if walked[path] = true; entry.Type() == os.ModeSymlink {
					v.noteLink(path)
				} else if entry.IsDir() && v.treeChanged(path) {
					return true
				}
			}
		}
	}
	return false
}

// noteLink names the member of etc to which a link leads.
func (v *View) noteLink(link string) {
	target, _ := os.Readlink(link)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	for _, name := range namesIn(v.etc, []byte(target)) {
		if !v.isNamed(name) {
			v.named = append(v.named, name)
		}
	}
}
