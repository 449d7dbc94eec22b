package sshconn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"time"

	"playc/modules/agent/launch"
	"playc/runtime/transport/internal/conn"
	"playc/runtime/transport/internal/sshconf"
)

// openSSH starts the ssh program for each command. The agent is one command, so a host's modules share one login.
type openSSH struct {
	dialer   *Dialer
	settings *Settings
	config   *sshconf.Config
	args     []string
	helpers  *helpers // nil if ssh needs no secret from playc
}

func (d *Dialer) openSSH(s *Settings, config *sshconf.Config, args []string) (conn.Conn, error) {
	// The escape character would cut a stream that happens to hold a newline, a tilde and a dot.
	o := &openSSH{dialer: d, settings: s, config: config, args: append(args, "-e", "none")}
	if config.Get("serveraliveinterval") == "" {
		o.args = append(o.args, "-o", fmt.Sprintf("ServerAliveInterval=%d", max(s.Timeout/4, time.Second)/time.Second))
	}
	if s.Password.IsSet() || s.Passphrase.IsSet() || s.Key.IsSet() {
		var err error
		if o.helpers, err = d.startHelpers(s, config); err != nil {
			return nil, err
		}
	}
	return o, nil
}

func (*openSSH) Alive() bool { return true }
func (*openSSH) Near() bool  { return false }

func (o *openSSH) Close() {
	if o.helpers != nil {
		o.helpers.close()
	}
}

// errExit255 has no text, since ssh has said on its standard error what went wrong.
var errExit255 = errors.New("")

func (o *openSSH) Start(ctx context.Context, command string, terminal bool) (*launch.Process, error) {
	mode := "-T"
	if terminal {
		mode = "-tt"
	}
	cmd := exec.Command(o.settings.Executable, append(slices.Clip(o.args), mode, o.settings.Host, command)...)
	cmd.Env, cmd.Dir = o.dialer.Environ, o.dialer.Dir
	if o.helpers != nil {
		cmd.Env = slices.Concat(cmd.Env, o.helpers.env)
		launch.Detach(cmd) // before 8.4, ssh asks its helper only if it has no terminal
	}
	done, err := o.dialer.turn(ctx, firstHop(o.config))
	if err != nil {
		return nil, err
	}
	process, err := launch.Start(cmd)
	if err != nil {
		done()
		return nil, err
	}
	// Output shows that the login is over. So does the timeout, for a command that prints nothing.
	timer := time.AfterFunc(o.settings.Timeout, done)
	process.Stdout = &firstRead{process.Stdout, func() { timer.Stop(); done() }}
	wait := process.Wait
	process.Wait = func() (int, error) {
		code, err := wait()
		if err == nil && (code == 255 || code < 0) {
			err = errExit255
		}
		return code, err
	}
	return process, nil
}

type firstRead struct {
	io.Reader
	then func()
}

func (r *firstRead) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if r.then != nil {
		r.then()
		r.then = nil
	}
	return n, err
}
