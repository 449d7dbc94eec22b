package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"playc/builtins/action"
	"playc/ir/value/shlex"
	"playc/modules/agent"
	"playc/modules/agent/launch"
	"playc/modules/module"
	"playc/runtime/transport/internal/sshconn"
)

// maxSentInput is the most input that travels to an agent with its command.
const maxSentInput = 32 << 20

// ShellCall is an action's command line, with what the scheduler knows about it.
type ShellCall struct {
	action.ShellCall
	Env []string // NAME=value; it applies if WithEnv is set
	Dir string   // the working folder of a local command; "" is the pool's
	// Direct keeps the command from the agent, for an action that expects the connection to close.
	Direct bool
	// ModulesFollow says that the host is meant to run modules, and so is neither a switch nor bound to a forced command.
	ModulesFollow bool
	// Output, if set, also gets what the command writes to stream 1 or 2, as it comes.
	Output func(stream int, data []byte)
	// UnitStarted, if set, hears from an agent that a service started during the command.
	UnitStarted func()
}

// Shell runs a command line through the host's shell. It needs no agent, but uses one where the host is known to have
// a POSIX shell, since only then does the command outlive its connection. ctx counts as it does for Call.
func (p *Pool) Shell(ctx context.Context, t Target, call ShellCall) (action.ShellResult, error) {
	defer p.options.Stats.Shell.since(time.Now())
	collecting := deliveryOf(ctx).Collect != ""
	if call.WithEnv && len(call.Env) > 0 {
		file, err := p.sendEnvironment(Follow(ctx, nil), t, call)
		if err != nil {
			return action.ShellResult{}, err
		}
		call.Command = ". " + file + "; " + call.Command
		ctx = Withhold(ctx, context.Background()) // only the command removes the file
	}
	l := t.login.Value()
	sh := agent.Shell{Command: call.Command, Stdin: call.Stdin, Terminal: call.Terminal && t.terminal && call.Stdin == nil}
	if !call.NoBecome {
		sh.Become = t.plan()
	}
	posix := l.kind != kindSSH || sh.Become != nil || call.Portable || call.WithEnv
	known := posix || collecting || p.hasHadAgent(t)
	if !call.Direct && fitsCall(call.Stdin) && (known || call.ModulesFollow) {
		if sh.Cooked, sh.Dir = l.kind == kindSSH, call.Dir; posix {
			sh.Program = l.shell
		}
		if sh.Terminal {
			sh.Env = p.terminalEnv
		}
		answer, err := p.deliver(ctx, t, agent.Call{Shell: &sh, Streams: Streams{Output: call.Output}}, &convoy{})
		if answer.Has(module.UnitStarted) && call.UnitStarted != nil {
			call.UnitStarted()
		}
		if _, unsent := errors.AsType[notSentError](err); collecting || !unsent && (known || !failedAfterLogin(err)) {
			return action.ShellResult(agent.ShellResultOf(answer)), err
		}
		if !known { // the command may be what prepares the host
			defer p.forgetAgent(t)
		}
	}
	if collecting {
		return action.ShellResult{}, ErrOutcomeUnknown
	}
	if l.kind == kindSSH && posix && sh.Become == nil {
		sh.Command = l.shell + " -c " + shlex.Quote(sh.Command)
	}
	defer p.epoch.advance()
	var result agent.ShellResult
	err := p.withRetries(ctx, t, true, func() (err error) {
		result, err = p.runDirect(ctx, t, &sh, call)
		return err
	})
	return action.ShellResult(result), err
}

// failedAfterLogin reports whether err may only mean that the host's shell made nothing of the agent's script.
func failedAfterLogin(err error) bool {
	unreachable, is := errors.AsType[*UnreachableError](err)
	return is && !unreachable.InFlight && !sshconn.IsLoginFailure(unreachable.Msg) && !sshconn.IsDenial(unreachable.Msg)
}

func fitsCall(stdin io.Reader) bool {
	input, sized := stdin.(agent.SizedInput)
	return stdin == nil || sized && input.Size() <= maxSentInput
}

// sendEnvironment passes variables through a private file, since a command line can be read by every user.
func (p *Pool) sendEnvironment(ctx context.Context, t Target, call ShellCall) (file string, err error) {
	var exports strings.Builder
	file = "/tmp/playc-" + string(launch.NewMarker())
	exports.WriteString("rm -f " + file + "\n") // first, since the task may change PATH
	for _, pair := range call.Env {
		exports.WriteString("export " + shlex.Quote(pair) + "\n")
	}
	result, err := p.Shell(ctx, t, ShellCall{Direct: call.Direct, ShellCall: action.ShellCall{
		Command: fmt.Sprintf("umask 077; set -C; dd bs=1 count=%d >%s", exports.Len(), file), Stdin: strings.NewReader(exports.String()),
		Portable: true, NoBecome: call.NoBecome, ConnectTimeout: call.ConnectTimeout,
	}})
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("could not pass the task's environment through %s: %s%s", file, result.Stdout, result.Stderr)
	}
	return file, err
}

// runDirect runs a command on a channel of its own.
func (p *Pool) runDirect(ctx context.Context, t Target, sh *agent.Shell, call ShellCall) (agent.ShellResult, error) {
	login, release := untilWithheld(ctx)
	defer release()
	s, err := p.acquire(login, t, waitForRoom)
	if err != nil {
		return agent.ShellResult{}, err
	}
	defer p.release(s)
	if call.ConnectTimeout > 0 {
		var cancel context.CancelFunc
		login, cancel = context.WithTimeoutCause(login, call.ConnectTimeout, s.unreachable("the login timed out"))
		defer cancel()
	}
	c, err := s.line.conn.wait(login)
	if err != nil {
		return agent.ShellResult{}, err
	}
	if t.IsLocal() && call.Dir != "" {
		c = s.login.program.Open(p.options.Environ, call.Dir)
	}
	if s.login.kind == kindSSH {
		select {
		case s.line.shells <- struct{}{}:
			defer func() { <-s.line.shells }()
		case <-ctx.Done():
			return agent.ShellResult{}, context.Cause(ctx)
		}
	}
	if err := withheld(ctx); err != nil {
		return agent.ShellResult{}, err
	}
	result, _, err := sh.Run(ctx, agent.Way{
		Output: call.Output,
		Start: func(ctx context.Context, line string, terminal bool) (*launch.Process, error) {
			process, err := c.Start(ctx, line, terminal)
			if err != nil {
				return nil, s.unreachable(err.Error())
			}
			*deliveryOf(ctx) = Delivery{Begun: true}
			return process, nil
		},
		Wait: func(console *launch.Console) (int, error) {
			code, err := s.exitStatus(console, 0)
			// The ssh program logs in as part of the command.
			if lost, is := errors.AsType[*UnreachableError](err); is {
				lost.InFlight = !sshconn.IsLoginFailure(lost.Msg)
			}
			return code, err
		},
	})
	return result, err
}
