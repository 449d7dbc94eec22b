// Package nss finds users, groups and hosts as the C library would. A static program cannot load
// NSS modules, so what a directory or a local resolver knows is asked of getent.
package nss

import (
	"context"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

var filesOnly atomic.Bool

// KeepToFiles stops this process from starting getent, for good. It then knows only what the system's files say.
func KeepToFiles() { filesOnly.Store(true) }

// getent returns the system's answer, or "" if it has none. The program may also be in one of the folders.
func getent(ctx context.Context, database, key string, folders ...string) string {
	if filesOnly.Load() || key == "" || strings.HasPrefix(key, "-") {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for _, folder := range append([]string{"/usr/bin", "/bin"}, folders...) {
		if program, err := exec.LookPath(folder + "/getent"); err == nil && strings.HasPrefix(folder, "/") {
			out, _ := exec.CommandContext(ctx, program, database, key).Output()
			return string(out)
		}
	}
	return ""
}

// ByName returns the fields of the passwd or group entry that answers to a name, or nil.
// A directory may spell the name otherwise, as `kim` for `kim@corp.test`.
func ByName(database, name string, folders ...string) []string {
	fields := entry(database, name, folders)
	// getent takes digits for a number, which a name never is.
	if _, err := strconv.ParseUint(strings.TrimLeft(name, " +"), 10, 64); err == nil && fields != nil && fields[0] != name {
		return nil
	}
	return fields
}

// ByID returns the fields of the passwd or group entry with a number, or nil.
func ByID(database string, id int, folders ...string) []string {
	return entry(database, strconv.Itoa(id), folders)
}

func entry(database, key string, folders []string) []string {
	line, _, _ := strings.Cut(getent(context.Background(), database, key, folders...), "\n")
	if fields := strings.Split(line, ":"); len(fields) > 3 {
		return fields
	}
	return nil
}

// User is user.Lookup, for directory accounts too. It returns nil if there is no such user.
func User(name string) *user.User {
	if found, err := user.Lookup(name); err == nil {
		return found
	}
	return userOf(ByName("passwd", name))
}

// UserWithID is user.LookupId, for directory accounts too. It returns nil if there is no such user.
func UserWithID(uid int) *user.User {
	if found, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		return found
	}
	return userOf(ByID("passwd", uid))
}

// CurrentUser is the account of this process, or nil.
func CurrentUser() *user.User {
	if found := UserWithID(os.Getuid()); found != nil {
		return found
	}
	found, _ := user.Current() // Windows has no numbers, and a container may have only $USER
	return found
}

// Home returns the home folder of a user, or of this process's for "".
func Home(name string) (string, bool) {
	var account *user.User
	if name == "" {
		account = CurrentUser()
	} else {
		account = User(name)
	}
	if account == nil {
		return "", false
	}
	return account.HomeDir, true
}

// GroupName returns the name of the group with a number, or "".
func GroupName(gid int) string {
	if found, err := user.LookupGroupId(strconv.Itoa(gid)); err == nil {
		return found.Name
	} else if fields := ByID("group", gid); fields != nil {
		return fields[0]
	}
	return ""
}

func userOf(fields []string) *user.User {
	if len(fields) < 7 {
		return nil
	}
	return &user.User{Username: fields[0], Uid: fields[2], Gid: fields[3], Name: fields[4], HomeDir: fields[5]}
}
