package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// The reference starts a shell and a sudo for every task, so it sees what earlier tasks did to them.
// This file notices when a long-lived agent no longer equals a new one.

// stamp changes whenever one of the files does.
func stamp(paths ...string) string {
	var s []byte
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			s = fmt.Append(s, info.ModTime().UnixNano(), info.Size(), inode(info))
		}
		s = append(s, ';')
	}
	return string(s)
}

// loginFiles watches what a shell reads when sshd starts it for a command.
type loginFiles struct {
	paths []string
	stamp string
}

func (l *loginFiles) note() {
	if os.Getenv("SSH_CONNECTION") == "" {
		return
	}
	for _, name := range []string{".bashrc", ".zshenv", ".ssh/environment"} {
		l.paths = append(l.paths, filepath.Join(os.Getenv("HOME"), name))
	}
	l.stamp = stamp(l.paths...)
}

func (l *loginFiles) changed() bool { return stamp(l.paths...) != l.stamp }

// accounts describes users as sudo and su would set them up.
type accounts struct {
	mu     sync.Mutex
	stamp  string
	byUser map[string]string
}

// describe returns text that changes with the user's entry, groups, environment, limits or sudo rules.
func (a *accounts) describe(user string) string {
	session := stamp("/etc/environment", "/etc/default/locale", "/etc/sudoers", "/etc/sudoers.d",
		"/etc/security/limits.conf", "/etc/security/limits.d")
	a.mu.Lock()
	defer a.mu.Unlock()
	if now := stamp("/etc/passwd", "/etc/group"); now != a.stamp {
		a.stamp, a.byUser = now, map[string]string{}
	}
	entry, known := a.byUser[user]
	if !known {
		entry = accountEntry(user)
		if entry == "" {
			entry = a.stamp // a number, or a user from a directory: any change may concern it
		}
		a.byUser[user] = entry
	}
	return session + entry
}

func accountEntry(user string) string {
	passwd, _ := os.ReadFile("/etc/passwd")
	_, entry, found := strings.Cut("\n"+string(passwd), "\n"+user+":")
	if !found {
		return ""
	}
	entry, _, _ = strings.Cut(entry, "\n")
	groups, _ := os.ReadFile("/etc/group")
	for line := range strings.Lines(string(groups)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) == 4 && slices.Contains(strings.Split(fields[3], ","), user) {
			entry += " " + fields[2]
		}
	}
	return entry
}
