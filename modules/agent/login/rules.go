package login

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// rules is what the settings of PAM, NSS and sudo say about where else a login looks.
type rules struct {
	named    []string // files outside /etc
	inEtc    []string // the members of /etc that they name
	etc      string
	included map[string]bool
	opaque   bool // a program, a server or a clock has a say
	hidden   bool // this user cannot read them all
}

var (
	// opaqueWords are the PAM modules that run programs, and sudo's time limits, which count from its start.
	opaqueWords  = []string{"pam_exec", "pam_script", "pam_python", "command_timeout", "TIMEOUT=", "NOTAFTER="}
	localSources = []string{"files", "compat", "systemd"}
)

func readRules(etc string, sudo bool) *rules {
	r := &rules{etc: etc, included: map[string]bool{}}
	for _, name := range []string{"pam.d", "security"} {
		r.read(filepath.Join(etc, name), 0)
	}
	// PAM's own private files, such as old passwords, name nothing.
	if r.hidden = false; sudo {
		for _, name := range []string{"sudo.conf", "sudoers", "sudoers.d"} {
			r.read(filepath.Join(etc, name), 0)
		}
	}
	sources, _ := os.ReadFile(etc + "/nsswitch.conf")
	for line := range strings.Lines(string(sources)) {
		line, _, _ = strings.Cut(line, "#")
		if database, list, _ := strings.Cut(line, ":"); slices.Contains([]string{"passwd", "group", "initgroups", "sudoers"}, database) {
			r.opaque = r.opaque || slices.ContainsFunc(strings.Fields(list), func(source string) bool {
				return source[0] != '[' && !slices.Contains(localSources, source)
			})
		}
	}
	return r
}

// read takes in a file or a folder of rules. What they include, or give to an option, is read in turn.
func (r *rules) read(path string, depth int) {
	info, err := os.Stat(path)
	var content []byte
	var entries []fs.DirEntry
	switch {
	case err != nil || depth > 4:
	case info.IsDir():
		entries, err = os.ReadDir(path)
	case info.Mode().IsRegular() && info.Size() < 1<<20:
		content, err = os.ReadFile(path)
	}
	r.hidden = r.hidden || errors.Is(err, fs.ErrPermission)
	for _, entry := range entries {
		if member := path + "/" + entry.Name(); !entry.IsDir() {
			r.name(member)
			r.read(member, depth+1)
		}
	}
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSpace(line)
		includes := strings.HasPrefix(strings.TrimLeft(line, "#@"), "include")
		if strings.HasPrefix(line, "#") && !includes {
			continue
		}
		r.opaque = r.opaque || slices.ContainsFunc(opaqueWords, func(word string) bool { return strings.Contains(line, word) })
		for word := range strings.FieldsFuncSeq(line, func(c rune) bool { return strings.ContainsRune(" \t=,:\"", c) }) {
			if includes && word[0] != '/' {
				word = filepath.Join(filepath.Dir(path), word)
			}
			if word[0] == '/' {
				r.name(word)
			}
			if includes && !r.included[word] {
				r.included[word] = true
				r.read(word, depth+1)
			}
		}
	}
}

// name notes a path unless it is watched, or of a kind that changes all the time.
func (r *rules) name(path string) {
	r.inEtc = append(r.inEtc, namesIn(r.etc, []byte(path))...)
	for _, elsewhere := range []string{"/etc/", "/dev/", "/proc/", "/var/log/"} {
		if strings.HasPrefix(path, elsewhere) {
			return
		}
	}
	if !slices.Contains(r.named, path) {
		r.named = append(r.named, path)
	}
}
