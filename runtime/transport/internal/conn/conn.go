// Package conn is what every way to a host has in common: it can start a command line.
package conn

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unique"

	"playc/builtins/gate"
	"playc/modules/agent/launch"
)

// Conn is a way to one host, as one user.
type Conn interface {
	// Start hands a command line to the host's shell. An error means that the host cannot be reached.
	Start(ctx context.Context, command string, terminal bool) (*launch.Process, error)
	// Alive reports whether Start may still work.
	Alive() bool
	// Near reports whether bytes reach the host so fast that compression costs more than it saves, and a round trip next to nothing.
	Near() bool
	// Shared reports whether commands share one login to the host, and so what PAM gave that.
	Shared() bool
	// RefusesTerminal reports whether the host is known to give none.
	RefusesTerminal(ctx context.Context) bool
	Close()
}

// Secret is a password or key. It is comparable, and prints as a placeholder or an address, never as its text.
type Secret struct{ text unique.Handle[string] }

// NewSecret wraps text. The empty text gives the zero Secret.
func NewSecret(text string) Secret {
	if text == "" {
		return Secret{}
	}
	return Secret{unique.Make(text)}
}

// IsSet reports whether there is a secret.
func (s Secret) IsSet() bool { return s != Secret{} }

// Reveal returns the text.
func (s Secret) Reveal() string {
	if !s.IsSet() {
		return ""
	}
	return s.text.Value()
}

// Format prints a placeholder for every verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "********") }

// Words is a list of strings that can be compared.
type Words string

// Join returns list as Words.
func Join(list ...string) Words {
	if len(list) == 0 {
		return ""
	}
	return Words(strings.Join(list, "\x00") + "\x00")
}

// List undoes Join.
func (w Words) List() []string {
	list := strings.Split(string(w), "\x00")
	return list[:len(list)-1]
}

// Program is a connection through a local program, such as a shell, docker or chroot.
type Program struct {
	Args Words // the command line comes after these, as one more argument
	Env  Words // laid over the controller's environment
	// File is offered to the program as /dev/fd/3, which keeps credentials out of its arguments.
	File Secret
	Far  bool // the program reaches its host over a network
}

// Open returns the connection. Its commands start in dir.
func (p Program) Open(environ []string, dir string) Conn { return &program{p, environ, dir} }

type program struct {
	Program
	environ []string
	dir     string
}

func (*program) Alive() bool  { return true }
func (p *program) Near() bool { return !p.Far }
func (*program) Shared() bool { return false }
func (*program) Close()       {}

func (*program) RefusesTerminal(context.Context) bool { return false }

func (p *program) Start(ctx context.Context, command string, terminal bool) (*launch.Process, error) {
	args := append(p.Args.List(), command)
	cmd := gate.Command(context.WithoutCancel(ctx), args[0], args[1:]...)
	cmd.Env, cmd.Dir = slices.Concat(p.environ, p.Env.List()), p.dir
	if p.File.IsSet() {
		file, err := namelessFile(p.File.Reveal())
		if err != nil {
			return nil, err
		}
		defer file.Close()
		cmd.ExtraFiles = []*os.File{file}
	}
	if terminal {
		return launch.StartOnTerminal(cmd, true)
	}
	launch.Detach(cmd)
	return launch.Start(cmd)
}

func namelessFile(content string) (*os.File, error) {
	file, err := os.CreateTemp("", "playc-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(file.Name()); err == nil {
		_, err = file.WriteAt([]byte(content), 0)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}
