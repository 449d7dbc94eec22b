package sched

import (
	"cmp"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/runtime/event"
	"playc/runtime/internal/account"
	"playc/vm/play"
)

// world is a batch as the play machine sees it.
type world struct{ batch *batch }

func (w world) Render(at play.Where, v value.Value) (value.Value, error) {
	return w.batch.project.Render(w.batch.ctx, w.batch.place(at))(v)
}

func (world) Same(a, b value.Value) play.Reach { return play.When(value.Text(a) == value.Text(b)) }
func (w world) Gathered(host string) bool      { return w.batch.project.Store.Host(host).Gathered() }
func (w world) RunsOnce(task *ir.Task) bool    { return w.batch.project.PluginRunsOnce(task) }

func (w world) Refresh() error { return w.batch.project.Inventory.Refresh(w.batch.ctx) }

func (w world) Selected() ([]string, error) {
	return w.batch.project.Inventory.Match(w.batch.plan.Patterns...)
}

func (w world) Load(task *ir.Task, target play.Target, items []*value.Dict) (*play.Unit, error) {
	b, key := w.batch, includeKey{task, target.Name}
	if unit := b.included[key]; unit != nil {
		return unit, nil
	}
	defer b.sched.Runner.Profile.Since("compile", time.Now())
	included, err := b.project.Include(b.vars, task, target, b.project.Renderer(b.ctx, items))
	if err == nil {
		err = b.project.PrepareIncluded(included)
	}
	if err != nil {
		return nil, err
	}
	if included.Shareable {
		b.included[key] = &play.Unit{Body: included.Body}
	}
	return &play.Unit{Body: included.Body, Roles: included.Roles, Handlers: included.Handlers}, nil
}

func (w world) Apply(write play.Write) error {
	b, store := w.batch, w.batch.project.Store
	switch write := write.(type) {
	case play.SetVariables:
		switch host := store.Host(write.Host); write.Layer {
		case play.SetFact:
			host.Set(write.Vars)
		case play.IncludeVars:
			host.Include(write.Vars)
		case play.Facts:
			if b.current.recalls(write.Host) {
				host.RecallFacts(write.Vars)
			} else {
				host.AddFacts(write.Vars)
			}
		}
	case play.SetFailure:
		o := write.Outcome
		store.Host(o.Host.Name).Set(value.NewDict(2).Set("ansible_failed_task", b.taskFields(b.current, &o.Attempt)).Set("ansible_failed_result", o.Data))
	case play.AddStats:
		b.sched.Stats.SetCustom(cmp.Or(write.Host, "_run"), write.Data, write.Aggregate)
	case play.ClearFacts:
		if len(b.current.live) > 0 {
			return store.Host(write.Host).ClearFacts()
		}
		store.Host(write.Host).RecallFacts(nil)
	case play.RemoveHost:
		b.vars.Remove(write.Host)
	case play.SetStanding:
		b.vars.SetStanding(write.Host, write.Standing)
	case play.SetHosts:
		b.vars.SetHosts(write.All, write.Batch)
	case play.AddRoles:
		b.vars.AddRoles(write.Roles)
	}
	return nil
}

func (w world) Tell(notice play.Notice) {
	b := w.batch
	switch notice := notice.(type) {
	case play.Problem:
		b.out.Problem(notice.Diagnostic)
	case play.Remark:
		if len(b.current.live) > 0 && (b.sched.Runner.Verbosity >= 2 || b.current.Task.Kind == ir.MetaTask) { // a log may want the latter
			b.out.Message(2, string(notice))
		}
	case play.Notified:
		if len(b.current.live) == 0 {
			return
		}
		task := b.describe(notice.Handler.Task(), notice.Handler.Name(), b.project.Check)
		b.out.Emit(&event.Event{Kind: event.Notified, Play: b.event, Host: notice.Host, Task: task})
	case play.Included:
		b.showInclude(notice)
	case play.Diverted:
		b.replay.Diverted(notice.Host)
		b.out.Record(func(book *account.Book) { book.Stop(notice.Host) })
	case play.NoHostsRemaining:
		b.out.Emit(&event.Event{Kind: event.NoHostsRemaining, Play: b.event})
	}
}
