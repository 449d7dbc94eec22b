package sched

import (
	"context"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/runtime/event"
	"playc/runtime/internal/account"
	"playc/vm/play"
)

// OpenAccount starts the account of a run. The function that it returns emits it, however the run has ended.
func (s *Scheduler) OpenAccount(ctx context.Context, programs []*ir.Program) (end func(err *error)) {
	s.Runner.Out.Record(func(book *account.Book) { *book = account.Book{Selected: s.selected} })
	s.unplayed = nil
	for _, program := range programs {
		s.unplayed = append(s.unplayed, program.Plays...)
	}
	return func(err *error) {
		var unknown []string
		for (s.Runner.Watched || s.Runner.Recorded) && len(s.unplayed) > 0 {
			play := s.unplayed[0]
			if plan, hosts, err := s.Runner.Project.Hosts(context.WithoutCancel(ctx), play); err == nil {
				s.expect(play, plan.Name, hosts)
			} else { // its pattern needs what was never set
				unknown = append(unknown, play.Pos.String())
				s.expect(play, "", nil)
			}
		}
		ended := &event.Event{Kind: event.Ended}
		s.Runner.Out.Record(func(book *account.Book) {
			ended.Account = book.Close(func(host string) bool { return *err == nil && !s.isLost(host) })
		})
		ended.Account.Broken, ended.Account.Unplanned = *err != nil, unknown
		s.Runner.Out.Emit(ended)
	}
}

func (s *Scheduler) isLost(host string) bool { return s.Run.Failed[host] || s.Run.Unreachable[host] }

// selected reports whether a task is one that the run was asked for. Under --tags, one that always runs is not.
func (s *Scheduler) selected(task *ir.Task) bool {
	if task.Implicit || task.Kind != ir.ActionTask {
		return false
	}
	return len(s.Runner.Project.Tags) == 0 || !slices.Contains(task.Tags, "always") || slices.ContainsFunc(s.Runner.Project.Tags, func(tag string) bool {
		return tag == "all" || tag == "tagged" || slices.Contains(task.Tags, tag)
	})
}

// expect notes that a play is meant for these hosts.
func (s *Scheduler) expect(play *ir.Play, name string, hosts []string) {
	s.unplayed = s.unplayed[slices.Index(s.unplayed, play)+1:]
	s.Runner.Out.Record(func(book *account.Book) { book.Expect(name, hosts) })
}

// settle notes how each host has left a batch that has been concluded.
func (b *batch) settle(names []string) {
	b.out.Record(func(book *account.Book) {
		hosts := b.machine.Hosts
		for _, name := range names[min(len(hosts), len(names)):] { // --start-at-task has passed over the play
			book.Settle(name, account.Exit{})
		}
		for _, h := range hosts {
			exit := account.Exit{Began: len(h.Last.Stack) > 0, Lost: b.sched.isLost(h.Name), CutShort: h.State != play.Ended || h.Failing || h.Stopped}
			if h.State == play.Running {
				exit.Next = h.Task()
				if exit.NextName = exit.Next.Title(value.TextOrEmpty(exit.Next.Name)); exit.Next.Implicit && exit.Next.Kind == ir.MetaTask {
					exit.NextName = "handlers"
				}
			}
			book.Settle(h.Name, exit)
		}
	})
}
