package sshconn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"

	"playc/runtime/transport/internal/conn"
	"playc/runtime/transport/internal/sshconf"
)

// Dial logs in, or leaves that to the first command if OpenSSH is needed. Fresh passes over a ControlMaster.
func (d *Dialer) Dial(ctx context.Context, s Settings, fresh bool) (conn.Conn, error) {
	d.setUp.Do(func() { d.local = sync.OnceValue(func() *sshconf.Local { return sshconf.NewLocal(d.Environ, d.Dir) }) })
	args, err := s.arguments()
	if err != nil {
		return nil, err
	}
	plain := args
	if fresh {
		args = append([]string{"-o", "ControlPath=none"}, args...)
	}
	config, err := d.local().Resolve(ctx, args, s.Host)
	if err != nil {
		return nil, err
	}
	why := d.whyOpenSSH(&s, config)
	if why == "" {
		d.Verbose(3, s.Host, fmt.Sprintf("ESTABLISH SSH CONNECTION FOR USER: %s (%s port %s, built-in client)", config.User(), config.Host(), config.Port()))
		logIn := func(ctx context.Context) (*client, error) { return d.connect(ctx, &s, config, nil, 0) }
		c, err := logIn(ctx)
		if err == nil {
			c.logIn = logIn
			return c, nil
		}
		var needed bool
		if why, needed = errors.AsType[sshconf.Unsupported](err); !needed {
			return nil, err
		}
	}
	if s.Client == Builtin {
		return nil, fmt.Errorf("OpenSSH is needed because %s, but PLAYC_SSH is builtin", why)
	}
	if _, err := exec.LookPath(s.Executable); err != nil {
		return nil, fmt.Errorf("OpenSSH is needed because %s: %w", why, err)
	}
	d.Verbose(3, s.Host, fmt.Sprintf("ESTABLISH SSH CONNECTION FOR USER: %s (with %s, because %s)", config.User(), s.Executable, why))
	switch {
	case !s.shares(config):
	case config.Named("controlpath") != "" && (openMaster(config) != "" || config.Get("controlmaster") != "" || s.ControlPath != ""):
		_ = os.MkdirAll(s.ControlDir, 0o700) // ssh says so if it needs the folder
		args = slices.Concat(args, masterArgs)
	default:
		if master := newMasterPath(s.ControlDir); master != "" {
			return d.openSSH(ctx, &s, config, slices.Concat([]string{"-o", "ControlPath=" + master}, plain, masterArgs), master)
		}
	}
	return d.openSSH(ctx, &s, config, args, "")
}

// Close ends the connections to jump hosts.
func (d *Dialer) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, jump := range d.jumps {
		jump.cancel()
	}
}
