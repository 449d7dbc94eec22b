package engine

import (
	"context"
	"slices"

	"playc/ir"
	"playc/runtime/engine/internal/account"
	"playc/runtime/event"
)

// record makes an entry in the account, which the events that hosts emit also write to.
func (o *emitter) record(entry func(*account.Book)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	entry(&o.book)
}

// openAccount starts the account of a run. The function that it returns emits it, however the run has ended.
func (e *Engine) openAccount(ctx context.Context, programs []*ir.Program) (end func(err *error)) {
	e.out.record(func(book *account.Book) { *book = account.Book{Selected: e.selected} })
	e.unplayed = nil
	for _, program := range programs {
		e.unplayed = append(e.unplayed, program.Plays...)
	}
	return func(err *error) {
		var unknown []string
		for e.options.Watched && len(e.unplayed) > 0 {
			play := e.unplayed[0]
			name, _, hosts, err := e.Hosts(context.WithoutCancel(ctx), play)
			if err != nil { // its pattern needs what was never set
				unknown = append(unknown, play.Pos.String())
			}
			e.expect(play, name, hosts)
		}
		ended := &event.Event{Kind: event.Ended}
		e.out.record(func(book *account.Book) {
			ended.Account = book.Close(func(host string) bool { return *err == nil && !e.isLost(host) })
		})
		ended.Account.Broken, ended.Account.Unplanned = *err != nil, unknown
		e.out.emit(ended)
	}
}

func (e *Engine) isLost(host string) bool { return e.failed[host] || e.unreachable[host] }

// selected reports whether a task is one that the run was asked for. Under --tags, one that always runs is not.
func (e *Engine) selected(task *ir.Task) bool {
	if task.Implicit || task.Resolved == metaAction || isInclude(task.Resolved) {
		return false
	}
	return len(e.options.Tags) == 0 || !slices.Contains(task.Tags, "always") || slices.ContainsFunc(e.options.Tags, func(tag string) bool {
		return tag == "all" || tag == "tagged" || slices.Contains(task.Tags, tag)
	})
}

// expect notes that a play is meant for these hosts.
func (e *Engine) expect(play *ir.Play, name string, hosts []string) {
	e.unplayed = e.unplayed[slices.Index(e.unplayed, play)+1:]
	e.out.record(func(book *account.Book) { book.Expect(name, hosts) })
}

func (b *batch) noteStop(f *frame) { b.out.record(func(book *account.Book) { book.Stop(f.name) }) }

// settle notes how each host has left the batch.
func (b *batch) settle(hosts []string) {
	b.out.record(func(book *account.Book) {
		for _, name := range hosts[min(len(b.frames), len(hosts)):] { // --start-at-task has passed over the play
			book.Settle(name, account.Exit{})
		}
		for _, f := range b.frames {
			exit := account.Exit{Began: len(f.last.stack) > 0, Lost: b.isLost(f.name), CutShort: f.state != ended || f.failing || f.stopped}
			if f.state == running {
				exit.Next, _ = f.task()
				if exit.NextName = title(exit.Next, text(exit.Next.Name)); exit.Next.Implicit && exit.Next.Resolved == metaAction {
					exit.NextName = "handlers"
				}
			}
			book.Settle(f.name, exit)
		}
	})
}
