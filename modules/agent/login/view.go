// Package login keeps a long-lived agent equal to a new one.
//
// The reference starts a shell, a sudo and a Python for every task, so each task sees what earlier ones did to them.
// A View tells when a new agent might differ from the running one. It goes by where logins get their settings, not by
// which settings there are: anything in /etc that the login's programs can find, whatever the rules of PAM and sudo name
// elsewhere, the home's dot files, and what the shell's start-up files give when they are run again. A login that asks a
// program or a server is always in doubt.
package login

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"time"
)

// Reads says what ran on the way to an agent, and would run again on the way to a new one.
type Reads uint8

// Every process reads the files at the top of /etc: accounts, names, the time zone and libraries. Go keeps some of them.
const (
	// Shell is the login shell, with its start-up files.
	Shell Reads = 1 << iota
	// Session is PAM, with sshd or a become program.
	Session
	// Sudo is sudo, with its rules.
	Sudo
)

const (
	// clockTick is how far a file's time may lag behind the clock.
	clockTick = 10 * time.Millisecond
	// unsureFor is how long a login is trusted whose rules cannot be read.
	unsureFor = time.Second
)

// View is the host as one login found it. It costs next to nothing until it is asked. It is not safe for concurrent use.
type View struct {
	reads    Reads
	etc      string
	since    time.Time
	folder   string // in which the login started
	dotFiles string
	startUp  func() string   // what the shell's start-up files gave; nil if they do nothing
	code     func() []string // the files of the become program; none if they are not known

	named     []string // the members of etc that a login may read; nil for all
	unwatched []string // files at the top of etc
	rules     *rules
	watcher   *watcher
	changed   bool
}

// Note returns the view of a login that began a while ago.
func Note(reads Reads, age time.Duration) *View { return note("/etc", reads, age) }

func note(etc string, reads Reads, age time.Duration) *View {
	v := &View{reads: reads, etc: etc, since: time.Now().Add(-age - clockTick), code: func() []string { return nil }}
	if reads&Shell == 0 {
		v.code = parentCode
	}
	if v.folder, _ = os.Getwd(); reads != 0 {
		v.dotFiles = dotFiles()
	}
	if os.Getenv("SSH_CLIENT") != "" && reads != 0 && !startsIdle(etc) {
		v.startUp = inBackground(runStartUp)
	}
	return v
}

// Settle returns once the view is complete. It comes before the agent's first change and its first answer, after which
// another login may change something. It alone may be called at any time.
func (v *View) Settle() {
	if v.startUp != nil {
		v.startUp()
	}
}

// Changed reports whether a new login might differ.
func (v *View) Changed() bool {
	v.changed = v.changed || v.clockWasSet() || v.etcChanged() && (!v.narrow() || v.foldersChanged()) || v.shellChanged()
	return v.changed
}

// ChangedForChild is Changed for a call that is passed to a child, which reads /etc for itself. On a connection that stays
// open, Linux's sshd has done with /etc, and the child inherits only what the shell gives.
func (v *View) ChangedForChild() bool {
	if v.reads != Shell || runtime.GOOS != "linux" {
		return v.Changed()
	}
	v.changed = v.changed || v.clockWasSet() || v.anyTouched([]string{v.etc + "/nologin", v.etc + "/ssh/sshrc"}) ||
		v.startUp == nil && !startsIdle(v.etc) && v.topChanged() || v.shellChanged()
	return v.changed
}

func (v *View) shellChanged() bool {
	return v.folderMoved() || v.reads != 0 && dotFiles() != v.dotFiles || v.startUp != nil && v.startUp() != runStartUp()
}

// clockWasSet reports whether the times of files can no longer be compared with the login's.
func (v *View) clockWasSet() bool {
	now := time.Now()
	return (now.Sub(v.since) - now.Round(0).Sub(v.since.Round(0))).Abs() > time.Second
}

// folderMoved reports whether the folder in which commands start has been replaced, or mounted over.
func (v *View) folderMoved() bool {
	held, _ := os.Stat(".")
	named, _ := os.Stat(v.folder)
	return held != nil && v.folder != "" && !os.SameFile(held, named)
}

// touched reports whether a file has changed since the login. One from the future was there before the clock was set back.
func (v *View) touched(path string) bool {
	at := changeTime(path)
	return !at.Before(v.since) && time.Until(at) < time.Minute
}

func (v *View) anyTouched(paths []string) bool {
	for _, path := range paths {
		if v.touched(path) {
			return true
		}
	}
	return false
}

// topChanged leaves the plain files at the top of /etc to the watcher. That hears nothing of a link's target, or of a mounted file.
func (v *View) topChanged() bool {
	if v.watcher.working() {
		return v.watcher.sawChange() || v.anyTouched(v.unwatched)
	}
	if v.watcher == nil {
		v.watcher = newWatcher()
	}
	v.watcher.add(v.etc)
	v.unwatched = []string{v.etc + "/ssh/sshrc"}
	entries, _ := os.ReadDir(v.etc)
	mounts, _ := os.ReadFile("/proc/self/mounts")
	for _, entry := range entries {
		switch path := v.etc + "/" + entry.Name(); {
		case entry.IsDir(), entry.Name() == "mtab": // it shows what /proc does, which is always new
		case entry.Type() == fs.ModeSymlink, bytes.Contains(mounts, []byte(" "+path+" ")):
			v.unwatched = append(v.unwatched, path)
		case v.touched(path):
			return true
		}
	}
	return v.touched(v.etc) || v.anyTouched(v.unwatched)
}

func (v *View) etcChanged() bool {
	walked := v.watcher.working()
	return v.topChanged() || v.reads&Session != 0 && (v.rulesChanged() || !walked && v.foldersChanged())
}

func (v *View) rulesChanged() bool {
	if v.rules == nil {
		v.rules = readRules(v.etc, v.reads&Sudo != 0)
	}
	return v.rules.opaque || v.rules.hidden && time.Since(v.since) > unsureFor || hasTimeLimit() || v.anyTouched(v.rules.named)
}

// treeChanged walks a folder, and has the watcher spare later walks. A link changes only together with its folder.
func (v *View) treeChanged(folder string) bool {
	if v.watcher.add(folder); v.touched(folder) {
		return true
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path := folder + "/" + entry.Name()
		if entry.IsDir() && entry.Name() != ".git" && v.treeChanged(path) || entry.Type().IsRegular() && v.touched(path) {
			return true
		} else if entry.Type() == fs.ModeSymlink && v.named != nil {
			v.noteLink(path)
		}
	}
	return false
}

// dotFiles returns text that changes with any of the home's dot files, or those that sshd reads for a command.
func dotFiles() string {
	home := os.Getenv("HOME")
	names := []string{".ssh/environment", ".ssh/rc"}
	entries, _ := os.ReadDir(home)
	for _, entry := range entries {
		if entry.Name()[0] == '.' && !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	var text []byte
	for _, name := range names {
		text = fmt.Append(text, name, changeTime(home+"/"+name).UnixNano())
	}
	return string(text)
}
