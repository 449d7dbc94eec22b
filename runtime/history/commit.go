package history

import (
	"os"
	"path/filepath"
	"strings"
)

// Commit returns the git commit that is checked out around a folder, or "". Starting git would take as long as a quick run.
func Commit(dir string) string {
	for {
		if info, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return head(filepath.Join(dir, ".git"), info.IsDir())
		} else if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

func head(git string, isDir bool) string {
	if !isDir { // a worktree or a submodule
		git = within(filepath.Dir(git), strings.TrimPrefix(textOf(git), "gitdir: "))
	}
	commit := textOf(filepath.Join(git, "HEAD"))
	if ref, symbolic := strings.CutPrefix(commit, "ref: "); symbolic {
		git = within(git, textOf(filepath.Join(git, "commondir")))
		if commit = textOf(filepath.Join(git, ref)); commit == "" {
			before, _, packed := strings.Cut(textOf(filepath.Join(git, "packed-refs"))+"\n", " "+ref+"\n")
			if packed {
				commit = before[strings.LastIndexByte(before, '\n')+1:]
			}
		}
	}
	if len(commit) > 64 || strings.Trim(commit, "0123456789abcdef") != "" {
		return ""
	}
	return commit
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func textOf(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}
