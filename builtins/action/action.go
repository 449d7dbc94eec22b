// Package action is the contract between the scheduler and the part of a task
// that runs on the controller. A module with no Action is simply sent to the host.
package action

import (
	"context"
	"io"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
	"playc/vm"
)

// Action is the controller's side of a task.
type Action struct {
	Name    string // in full, such as ansible.builtin.template
	Aliases []string
	// Spec gives the parameters, result and documentation. Run checks the arguments against it.
	Spec    *module.Spec
	Effects ir.Effects
	// Local marks an action that never connects to the host.
	Local bool
	// Async marks an action that may run under the async keyword.
	Async bool
	// Probes marks an action that may be run ahead: all that it does itself is read, and
	// it returns the errors of Task.Module as they are.
	Probes bool
	// Run returns the task's result. An error fails the task, with its text as msg.
	Run func(t Task) (*value.Dict, error)
}

// Task is one host's turn at a task, or at one item of its loop.
type Task interface {
	Context() context.Context
	Env() vm.Env
	Info() *ir.Task
	Host() string // the inventory name of the host that is acted on: the delegate, if there is one
	// HostEnv has the variables of Host, which are the delegate's under delegation.
	HostEnv() vm.Env
	// Args are rendered, with module_defaults applied. The action owns them.
	Args() *value.Dict
	Check() bool
	Diff() bool
	Verbosity() int

	// Module runs a module on the host. The task's environment, modes and user are filled in,
	// and so are the module_defaults of a module other than the task's own. The caller owns
	// the result. An error, such as an unreachable host, is for Run to return.
	Module(call ModuleCall) (*value.Dict, error)
	// Shell runs a command line through the host's shell, with no agent.
	Shell(call ShellCall) (ShellResult, error)
	// Connection describes how the host is reached.
	Connection() (Connection, error)
	// Reconnect drops the host's connection, so that the next call logs in again.
	Reconnect()

	// WillRead comes before an action that may be run ahead reads a file or folder of the controller. Run returns its error.
	WillRead(path string) error

	// Print writes a line of the transcript at once.
	Print(text string)
	// Prompt asks on the terminal. It returns false if there is none, or if the timeout passes.
	Prompt(text string, echo bool, timeout time.Duration) (answer string, ok bool, err error)
}

// ModuleCall is one request to a module.
type ModuleCall struct {
	Name    string
	Args    *value.Dict
	Sources []module.Source
	Open    func(index int) (io.ReadCloser, error) // serves the Sources that are not inline
	Sink    io.Writer                              // receives what the module sends
	// OnController runs the module on the controller instead, without become.
	OnController bool
	// Async, if not 0, starts the module as a job with that many seconds, whose results file is in AsyncDir.
	Async    int
	AsyncDir string
}

// ShellCall is one command line for the host's login shell.
type ShellCall struct {
	Command  string
	Stdin    io.Reader
	Terminal bool // run under a pseudo-terminal where the connection would
	NoBecome bool
	WithEnv  bool // apply the task's environment keyword
	Portable bool // Command is for a POSIX shell, whatever the login shell is
	// ConnectTimeout bounds the wait for a login, if it is not 0.
	ConnectTimeout time.Duration
}

// ShellResult is what a ShellCall gave.
type ShellResult struct {
	Code           int
	Stdout, Stderr []byte
}

// Connection is what another program, such as rsync, needs to reach the host.
type Connection struct {
	Kind         string // ssh, local, docker and so on
	Address      string
	Port         int // 0 if not set
	User         string
	KeyFile      string
	Password     func() string // nil if there is none
	Program      []string      // docker or podman, with the arguments that come before exec
	SSHArgs      []string
	BecomeMethod string // "" without become
	BecomeUser   string
}
