package transport

import (
	"os"
	"sync/atomic"

	"playc/modules/agent"
	"playc/modules/agent/launch"
	"playc/runtime/transport/internal/sshconn"
)

// hooked says that this executable can stand in for the agent. It is a fact of the program, not of a run.
var hooked atomic.Bool

// RunAgentIfAsked makes the running program its own agent, and OpenSSH's password helper. Call it first in
// main, or in TestMain: in a process that was started for one of those jobs it does not return.
//
// A program that does not call it runs local modules in its own process, without become or async,
// and reaches other hosts only with an agent that is embedded or lies beside it.
func RunAgentIfAsked() {
	if len(os.Args) > 1 && os.Args[1] == launch.Flag {
		os.Exit(agent.Main(os.Args[1:]))
	}
	if code, asked := sshconn.AnswerIfAsked(os.Args[1:]); asked {
		os.Exit(code)
	}
	hooked.Store(true)
}

// self is the path of the running program, or "" if it cannot serve as an agent.
func self() string {
	if !hooked.Load() {
		return ""
	}
	path, _ := agent.Executable()
	return path
}
