// Package transport carries module calls and command lines to hosts.
//
// Resolve turns a host's variables and a task's keywords into a Target. A Pool
// keeps one connection and one agent for each distinct login among the targets,
// and the agent keeps one child for each user that it becomes. All local hosts
// are one login. A request runs once: if its connection closes, the pool logs in
// again and collects the result.
package transport

import (
	"slices"
	"strconv"
	"unique"

	"playc/builtins/action"
	"playc/modules/agent"
	"playc/runtime/transport/internal/become"
	"playc/runtime/transport/internal/conn"
	"playc/runtime/transport/internal/sshconn"
)

// Target is a host and the user to act as there. It comes from Resolve, is small and comparable, and prints no secret.
type Target struct {
	address        string
	login          unique.Handle[login]
	become         unique.Handle[become.Settings] // zero without become
	sameUser       bool                           // become names the login user, so it is skipped
	terminal       bool                           // raw commands run on one
	moduleTerminal bool                           // so do modules
}

// login is what targets that share a connection have in common.
type login struct {
	kind      string
	user      string
	ssh       sshconn.Settings // if kind is ssh
	program   conn.Program     // otherwise
	shell     string           // a POSIX shell on the host
	remoteTmp string
	openFiles int // the soft limit for modules; 0 keeps the login's
}

const (
	kindLocal = "local"
	kindSSH   = "ssh"
)

// Kind is the short name of the connection: ssh, local, docker, podman, kubectl or chroot.
func (t Target) Kind() string { return t.login.Value().kind }

// IsLocal reports whether the host is the controller.
func (t Target) IsLocal() bool { return t.Kind() == kindLocal }

// machine is the same for targets that surely are one host, whichever user logs in.
func (t Target) machine() string {
	if t.IsLocal() {
		return ""
	}
	return t.address + " " + strconv.Itoa(t.login.Value().ssh.Port)
}

// WithoutBecome is t as the login user.
func (t Target) WithoutBecome() Target {
	t.become, t.sameUser = unique.Handle[become.Settings]{}, false
	return t
}

// IsBeside reports whether t is another's login, as that user or as root, whose agent stays for as long as the login does.
func (t Target) IsBeside(other Target) bool {
	return t.login == other.login && (!t.hasBecome() || t.become.Value().User == "root")
}

func (t Target) hasBecome() bool { return t.become != unique.Handle[become.Settings]{} }

// plan says how to become the target's user, or is nil if there is no need.
func (t Target) plan() *agent.Become {
	if !t.hasBecome() || t.sameUser {
		return nil
	}
	return t.become.Value().Plan(t.login.Value().remoteTmp)
}

// Connection describes t to an action.
func (t Target) Connection() action.Connection {
	l := t.login.Value()
	c := action.Connection{Kind: l.kind, Address: t.address, Port: l.ssh.Port, User: l.user, KeyFile: l.ssh.KeyFile}
	if l.kind == kindSSH {
		c.SSHArgs, _ = l.ssh.UserArgs() // connecting reports arguments that do not split
	}
	if args := l.program.Args.List(); slices.Contains(args, "exec") {
		c.Program = args[:slices.Index(args, "exec")]
	}
	if l.ssh.Password.IsSet() {
		c.Password = l.ssh.Password.Reveal
	}
	if t.hasBecome() {
		c.BecomeMethod, c.BecomeUser = t.become.Value().Method.Name, t.become.Value().User
	}
	return c
}

func (t Target) String() string {
	l := t.login.Value()
	text := t.address
	if l.user != "" {
		text = l.user + "@" + text
	}
	if t.hasBecome() {
		text += " as " + t.become.Value().User
	}
	return l.kind + " " + text
}
