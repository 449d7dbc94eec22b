package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"playc/modules/agent/launch"
)

// An agent whose link is lost keeps its results in files, and the agent of a later login hands them on. One file,
// written once the first agent reads no more, lists the calls that it has begun. Each reply follows in a file of its own.

// keptFor is how long a result that nobody has collected is safe from being swept away.
const keptFor = time.Hour

const keptPrefix = "result-"

// Receipt names a call whose reply did not arrive.
type Receipt struct {
	Agent launch.Agent
	Tag   uint32
}

// keptFolders are tried in turn, since a disk may be full.
func keptFolders() (folders []string) {
	if home := os.Getenv("HOME"); home != "" {
		folders = append(folders, filepath.Join(home, ".ansible", "playc"))
	}
	for shared := range strings.FieldsSeq(launch.SharedFolders) {
		folders = append(folders, fmt.Sprintf("%s/playc-results-%d", shared, os.Geteuid()))
	}
	return folders
}

func listName(marker launch.Marker) string { return keptPrefix + string(marker) }

func replyName(marker launch.Marker, tag uint32) string {
	return fmt.Sprintf("%s-%d", listName(marker), tag)
}

// keep writes a file whole, where only this user can read it. If no folder takes it, the call's outcome stays unknown.
func keep(name string, content []byte) {
	for _, folder := range keptFolders() {
		if os.MkdirAll(folder, 0o700) != nil || !isPrivate(folder) {
			continue
		}
		file := filepath.Join(folder, name)
		if os.WriteFile(file+".part", content, 0o600) == nil && os.Rename(file+".part", file) == nil {
			return
		}
		_ = os.Remove(file + ".part")
	}
}

func keepList(marker launch.Marker, tags []uint32) {
	var list []byte
	for _, tag := range tags {
		list = fmt.Appendln(list, tag)
	}
	keep(listName(marker), list)
}

func keepReply(marker launch.Marker, f frame) {
	keep(replyName(marker, f.tag), append([]byte{byte(f.kind)}, f.payload...))
}

func readKept(name string) (content []byte, found bool) {
	for _, folder := range keptFolders() {
		if isPrivate(folder) {
			if content, err := os.ReadFile(filepath.Join(folder, name)); err == nil {
				return content, true
			}
		}
	}
	return nil, false
}

// sweep removes the files that are named, and any that are old.
func sweep(names ...string) {
	for _, folder := range keptFolders() {
		if !isPrivate(folder) {
			continue
		}
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), keptPrefix) {
				continue
			}
			if info, err := entry.Info(); err == nil && (time.Since(info.ModTime()) > keptFor || slices.Contains(names, entry.Name())) {
				_ = os.Remove(filepath.Join(folder, entry.Name()))
			}
		}
	}
}

// ErrUnknown means that an agent has gone and left no word of a call, as when its host was restarted.
var ErrUnknown = errors.New("the agent that had the task is gone, and has kept no result")

// collect waits for the reply that another agent owes. It first tells that agent that its link is lost, which it may
// not have noticed: until it has stopped reading, a call that it has not begun could still reach it.
func collect(ctx context.Context, r Receipt) (frame, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		running := isRunning(r.Agent)
		list, listed := readKept(listName(r.Agent.Marker))
		if reply, _ := readKept(replyName(r.Agent.Marker, r.Tag)); len(reply) > 0 {
			return frame{kind: kind(reply[0]), payload: reply[1:]}, nil
		}
		switch {
		case listed && !slices.Contains(strings.Fields(string(list)), fmt.Sprint(r.Tag)):
			return frame{}, ErrNotRun
		case !running:
			return frame{}, ErrUnknown
		case !listed:
			tellAbandoned(r.Agent.PID)
		}
		select {
		case <-ctx.Done():
			return frame{}, ErrStale // this link is lost too, and the next agent is asked the same
		case <-time.After(pause):
		}
	}
}
