package sshconn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"playc/builtins/gate"
	"playc/modules/agent/launch"
	"playc/runtime/transport/internal/conn"
	"playc/runtime/transport/internal/sshconf"
)

// openSSH starts the ssh program for each command. They share a ControlMaster where the reference's would.
type openSSH struct {
	dialer   *Dialer
	settings *Settings
	config   *sshconf.Config
	args     []string
	server   string   // see firstHop
	helpers  *helpers // nil if ssh needs no secret from playc, and there is nobody to ask
	master   string   // the socket of the ControlMaster that is this connection's own, or ""
}

func (d *Dialer) openSSH(ctx context.Context, s *Settings, config *sshconf.Config, args []string, master string) (conn.Conn, error) {
	// The escape character would cut a stream that happens to hold a newline, a tilde and a dot.
	o := &openSSH{dialer: d, settings: s, config: config, master: master, server: firstHop(ctx, config), args: append(args, "-e", "none")}
	if config.Get("serveraliveinterval") == "" {
		interval := max(s.Timeout/4, time.Second).Truncate(time.Second)
		o.args = append(o.args, "-o", fmt.Sprintf("ServerAliveInterval=%.0f", interval.Seconds()), "-o", fmt.Sprintf("ServerAliveCountMax=%d", max(maxSilence/interval, 1)))
	}
	if s.Password.IsSet() || s.Passphrase.IsSet() || s.Key.IsSet() || d.Prompt != nil && d.CanAskPass && !d.hasOwnAskPass() {
		var err error
		if o.helpers, err = d.startHelpers(s, config); err != nil {
			return nil, err
		}
	}
	return o, nil
}

func (*openSSH) Alive() bool { return true }
func (*openSSH) Near() bool  { return false }

func (o *openSSH) Shared() bool {
	return o.master != "" || o.config.Named("controlpath") != "" && o.settings.shares(o.config)
}

func (o *openSSH) Close() {
	if o.master != "" {
		stopMaster(o.master)
	}
	if o.helpers != nil {
		o.helpers.close()
	}
}

// RefusesTerminal asks only where that takes no further login.
func (o *openSSH) RefusesTerminal(ctx context.Context) bool {
	if !o.Shared() {
		return false
	}
	process, err := o.Start(ctx, "test -t 0", true)
	if err != nil {
		return false
	}
	defer process.Stop()
	go func() { _, _ = io.Copy(io.Discard, launch.Attend(process, nil, nil).Out) }()
	code, err := process.Wait()
	return err == nil && code == 1
}

// errExit255 has no text, since ssh has said on its standard error what went wrong.
var errExit255 = errors.New("")

func (o *openSSH) Start(ctx context.Context, command string, terminal bool) (*launch.Process, error) {
	mode := "-T"
	if terminal {
		mode = "-tt"
	}
	cmd := gate.Command(context.WithoutCancel(ctx), o.settings.Executable, append(slices.Clip(o.args), mode, o.settings.Host, command)...)
	cmd.Env, cmd.Dir = o.dialer.Environ, o.dialer.Dir
	if o.helpers != nil {
		cmd.Env = slices.Concat(cmd.Env, o.helpers.env)
	}
	// Without a terminal ssh is out of the reach of Ctrl-C, and puts its questions to the helper.
	if o.helpers != nil || o.dialer.Prompt == nil || o.dialer.hasOwnAskPass() {
		launch.Detach(cmd)
	}
	done := func(bool) {}
	if !isSocket(o.master) { // or there is no handshake
		var err error
		if done, err = o.dialer.turn(ctx, o.server); err != nil {
			return nil, err
		}
	}
	process, err := launch.Start(cmd)
	if err != nil {
		done(false)
		return nil, err
	}
	// Output shows that the login is over. So does the timeout, for a command that prints nothing.
	timer := time.AfterFunc(o.settings.Timeout, func() { done(false) })
	process.Stdout = &firstRead{process.Stdout, func() { timer.Stop(); done(false) }}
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
