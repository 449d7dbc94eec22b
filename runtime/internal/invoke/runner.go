// Package invoke runs one action on one host: it is the play machine's Site in a run.
//
// All that a turn does to the outside goes through its Effects. Those of Acting are real. A scout has others.
package invoke

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"playc/ir/diag"
	"playc/optimize/check"
	"playc/runtime/event"
	"playc/runtime/internal/changes"
	"playc/runtime/internal/emit"
	"playc/runtime/internal/forks"
	"playc/runtime/internal/pace"
	"playc/runtime/internal/prompt"
	"playc/runtime/internal/recap"
	"playc/runtime/ledger"
	"playc/runtime/mask"
	"playc/runtime/project"
	"playc/runtime/transport"
)

// Runner is what the turns of a run share.
type Runner struct {
	Project *project.Project
	Out     *emit.Emitter
	Asker   *prompt.Asker
	Changes *changes.Count
	Profile *recap.Profile
	Forks   *forks.Line[Activity]
	Pacer   *pace.Pacer
	Secrets *mask.Set
	Ledger  *ledger.Writer     // nil unless the run is undoable
	Locking *transport.Locking // nil unless hosts are locked
	// Admit, if set, is asked before each call. An error fails the task, and sets Denied.
	Admit  func(check.Call) error
	Denied atomic.Bool

	// Eager ends at an interrupt. Patient outlasts one, and is for what is changing a host.
	Eager, Patient context.Context

	Verbosity     int
	Probes        bool // a module is first asked whether it has anything to do
	Live, Watched bool
	Recorded      bool // what changes or fails outlasts the run

	connectOnce sync.Once
	foreseeOnce sync.Once
	foresight   *project.Foresight
	connected   atomic.Pointer[connections]
	inventoryMu sync.Mutex // one add_host or group_by at a time
	searched    sync.Map   // each searchKey, list and dict in which secrets have been looked for
	heralded    sync.Map   // of herald
	unlockable  sync.Map   // of transport.Target
}

// Activity is a task that is changing a host.
type Activity struct {
	Task *event.Task
	Host string
}

// connections is the run's way to its hosts. It is made when a task first needs it.
type connections struct {
	pool     *transport.Pool
	defaults *transport.Defaults
	stats    transport.Stats
}

func (r *Runner) connections() *connections {
	r.connectOnce.Do(func() {
		cfg := r.Project.Config
		c := &connections{defaults: transport.NewDefaults(cfg, r.Project.Connection)}
		options := transport.Options{
			Warn: r.Out.Problem, Stats: &c.stats, Environ: cfg.Environ(), Dir: cfg.Dir(), Locking: r.Locking, Resumable: r.Recorded,
			Notice: func(host, text string) { r.Out.Problem(diag.Warnf(diag.Pos{}, "%s: %s", host, text)) },
			Verbose: func(level int, host, text string) {
				if level <= r.Verbosity {
					r.Out.Message(level, "<"+host+"> "+text)
				}
			},
		}
		if socket := cfg.String("SSH_AGENT"); socket != "none" && socket != "auto" {
			options.Environ = append(slices.DeleteFunc(options.Environ, func(pair string) bool { return strings.HasPrefix(pair, "SSH_AUTH_SOCK=") }), "SSH_AUTH_SOCK="+socket)
		}
		if r.Asker.Terminal != nil {
			options.Prompt = func(text string, echo bool) (string, error) {
				if !r.Asker.Interactive() {
					return "", errors.New("there is no terminal to ask on")
				}
				return r.Asker.Ask(r.Eager, text, echo)
			}
		}
		c.pool = transport.NewPool(options)
		r.connected.Store(c)
	})
	return r.connected.Load()
}

// Foresight loads files for the run's scouts.
func (r *Runner) Foresight() *project.Foresight {
	r.foreseeOnce.Do(func() { r.foresight = r.Project.NewForesight() })
	return r.foresight
}

// Pool returns the run's connections.
func (r *Runner) Pool() *transport.Pool { return r.connections().pool }

// Close ends every connection.
func (r *Runner) Close() {
	if c := r.connected.Load(); c != nil {
		c.pool.Close()
	}
}

// Timings says where the time went.
func (r *Runner) Timings() []event.Timing {
	timings, c := r.Profile.Timings(), r.connected.Load()
	if c == nil {
		return timings
	}
	add := func(name string, timers ...*transport.Timer) {
		timing := event.Timing{Name: name}
		for _, t := range timers {
			timing.Count, timing.Total = timing.Count+t.Count(), timing.Total+t.Total()
		}
		timings = append(timings, timing)
	}
	add("connect", &c.stats.Connect)
	add("start the agent", &c.stats.Start)
	add("upload", &c.stats.Upload)
	add("round trips", &c.stats.Call, &c.stats.Batch, &c.stats.Shell)
	return timings
}
