// Package platform answers what kind of machine this is: its distribution, its
// package and service managers, its mounts and its name.
//
// The answers come from files, read through a Tree, so that they cost
// microseconds and can be tested on small fixture trees.
package platform

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Tree is the folder that stands for "/". Its methods take absolute paths and
// treat what cannot be read as absent.
type Tree string

// Root is the machine's own tree.
const Root Tree = ""

// Raw returns a file's content.
func (t Tree) Raw(name string) (string, bool) {
	// os.ReadFile offers each file to the poller, which doubles the system calls for a one-line file.
	fd, err := syscall.Open(string(t)+name, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer func() { _ = syscall.Close(fd) }()
	var small [2048]byte
	data := small[:0]
	for {
		if len(data) == cap(data) {
			data = slices.Grow(data, 3*len(data))
		}
		n, err := syscall.Read(fd, data[len(data):cap(data)])
		switch {
		case err == syscall.EINTR:
		case err != nil:
			return "", false
		case n == 0:
			return string(data), true
		case len(data)+n < len(small) && strings.HasPrefix(name, "/sys/block/"): // a disk's many attributes each come whole
			return string(data[:len(data)+n]), true
		default:
			data = data[:len(data)+n]
		}
	}
}

// Text returns a file's content without the space around it.
func (t Tree) Text(name string) string {
	text, _ := t.Raw(name)
	return strings.TrimSpace(text)
}

// Lines returns the lines of a file's Text.
func (t Tree) Lines(name string) []string {
	text := t.Text(name)
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

// Number returns the integer that a file holds.
func (t Tree) Number(name string) (int64, bool) {
	n, err := strconv.ParseInt(t.Text(name), 0, 64)
	return n, err == nil
}

// Exists reports whether name leads to anything.
func (t Tree) Exists(name string) bool {
	_, err := os.Stat(string(t) + name)
	return err == nil
}

// IsFile reports whether name leads to a regular file.
func (t Tree) IsFile(name string) bool {
	info, err := os.Stat(string(t) + name)
	return err == nil && info.Mode().IsRegular()
}

// IsDir reports whether name leads to a folder.
func (t Tree) IsDir(name string) bool {
	info, err := os.Stat(string(t) + name)
	return err == nil && info.IsDir()
}

// Names lists a folder in order.
func (t Tree) Names(dir string) []string {
	fd, err := syscall.Open(string(t)+dir+"/", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	folder := os.NewFile(uintptr(fd), dir) // which, unlike os.Open, does not offer it to the poller
	defer folder.Close()
	names, _ := folder.Readdirnames(-1)
	slices.Sort(names)
	return names
}

// Link returns what a symbolic link holds.
func (t Tree) Link(name string) string {
	target, _ := os.Readlink(string(t) + name)
	return target
}

// LinkName returns the last element of what a symbolic link holds.
func (t Tree) LinkName(name string) string {
	if target := t.Link(name); target != "" {
		return path.Base(target)
	}
	return ""
}

// Real resolves every link in name. It returns name itself if that leads nowhere.
func (t Tree) Real(name string) string {
	resolved, err := filepath.EvalSymlinks(string(t) + name)
	if err != nil {
		return name
	}
	return strings.TrimPrefix(resolved, string(t))
}

// Settings reads a file of shell assignments, such as os-release.
func (t Tree) Settings(name string) map[string]string {
	return parseSettings(t.Text(name))
}

func parseSettings(text string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(text) {
		key, text, ok := strings.Cut(strings.TrimSpace(line), "=")
		if !ok || strings.HasPrefix(key, "#") {
			continue
		}
		text = strings.TrimSpace(text)
		if len(text) > 1 && (text[0] == '"' || text[0] == '\'') {
			if end := strings.LastIndexByte(text, text[0]); end > 0 {
				text = strings.ReplaceAll(text[1:end], `\"`, `"`)
			}
		}
		settings[strings.TrimSpace(key)] = text
	}
	return settings
}

// ContainsAny reports whether text holds one of the words.
func ContainsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// Start returns a file's first bytes.
func (t Tree) Start(name string, count int) string {
	file, err := os.Open(string(t) + name)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, count)
	n, _ := file.Read(start)
	return string(start[:n])
}
