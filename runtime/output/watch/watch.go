// Package watch shows an operator what the fleet is doing: a status line and
// live output while it runs, and a summary, a profile and a page afterwards.
//
// All of it comes from the run's events, and none of it is on by default where
// the output is a pipe. Results arrive censored under no_log. The run's secrets
// are masked before anything is kept or shown, and those learnt later again at the end.
package watch

import (
	"errors"
	"slices"
	"time"

	"playc/builtins/outfile"
	"playc/ir/diag"
	"playc/runtime/display"
	"playc/runtime/event"
	"playc/runtime/mask"
)

// Options choose what is shown.
type Options struct {
	// Columns gives the terminal's width as it is now. If it is nil there is no status line.
	Columns                func() int
	Live, Summary, Profile bool
	Report                 string // the path of the page, if one is wanted
	SummaryJSON            string // the path of the summary as JSON, or "-" for stdout
	// Keep has the run's Findings gathered, and KeepDiffs their diffs too.
	Keep, KeepDiffs bool
	// Inputs are the files that the page must not be written over. It may be nil.
	Inputs *outfile.Inputs
	// Aside prints on stderr, because a program reads stdout.
	Aside bool
	// Secrets are masked. It may be nil.
	Secrets *mask.Set
	// Unparsed lists the sources of the inventory that could not be read. It may be nil.
	Unparsed func() []string
	// Hosts lists the hosts of the inventory. It may be nil.
	Hosts func() []string
	// Fold writes hosts as a pattern. Batches needs it.
	Fold func(hosts []string) string
	// Batches sums up each serial batch when the next is due.
	Batches bool
}

// Watcher is the consumer that does it. It belongs after the transcript's.
type Watcher struct {
	Options
	display  *display.Display
	progress *progress
	live     live
	record   *record
	profile  profile
	changed  bool
	hostless bool // a play matched no host
	account  *event.Account

	batch     *record
	lastBatch *event.Batch
}

// New returns a Watcher, which must be closed.
func New(out *display.Display, opts Options) *Watcher {
	w := &Watcher{Options: opts, display: out, account: &event.Account{}}
	if opts.Columns != nil {
		w.progress = startProgress(out, opts.Columns)
	}
	if shown := opts.Summary || opts.Report != "" || opts.SummaryJSON != ""; shown || opts.Keep {
		w.record = newRecord(opts.Secrets, opts.Report != "")
		w.record.unshown, w.record.noDiffs = !shown, !shown && !opts.KeepDiffs
	}
	return w
}

// Consume takes one event.
func (w *Watcher) Consume(e *event.Event) {
	if w.progress != nil {
		w.progress.consume(e, w.Secrets)
	}
	if w.Live {
		w.consumeLive(e)
	}
	if w.record != nil {
		w.record.consume(e)
	}
	if w.Batches {
		w.consumeBatch(e)
	}
	if w.Profile {
		w.profile.consume(e)
	}
	if e.Kind == event.Result && changes(e.Outcome) {
		w.changed = true
	} else if e.Kind == event.Ended {
		w.account = e.Account
	} else if e.Kind == event.NoHostsMatched {
		w.hostless = true
	}
}

// Blind returns why the run cannot vouch for the fleet even if nothing in it failed, or nil.
func (w *Watcher) Blind() error {
	var unparsed []string
	if w.Unparsed != nil {
		unparsed = w.Unparsed()
	}
	switch {
	case len(unparsed) > 0:
		return diag.Errorf(diag.Pos{}, "The inventory %s could not be read, so hosts may be missing", listed(unparsed, 3)).WithHint("Mend the source, or leave it out.")
	case w.account.Broken:
	case len(w.account.Endings) == 0:
		return diag.Errorf(diag.Pos{}, "No host matched, so nothing was looked at").WithHint("Check the inventory, the plays' hosts and --limit.")
	case w.hostless && w.Hosts != nil && len(w.Hosts()) == 0:
		return diag.Errorf(diag.Pos{}, "The inventory has no hosts, so only localhost was looked at").WithHint("Check the inventory.")
	case !w.account.Selected && !slices.ContainsFunc(w.account.Endings, func(e event.Ending) bool { return e.Fate >= event.HostFailed }):
		return diag.Errorf(diag.Pos{}, "No task was selected, so nothing was looked at").WithHint("Check --tags, --skip-tags and --start-at-task.")
	}
	return nil
}

// Flush writes out live output.
func (w *Watcher) Flush() error { return w.display.Flush() }

// Changed reports whether any task changed a host, or would have.
func (w *Watcher) Changed() bool { return w.changed }

// Close removes the status line, and prints and writes what comes after the run, however that ended.
func (w *Watcher) Close() error {
	if w.progress != nil {
		w.progress.stop()
	}
	ran := w.record != nil && !w.record.start.IsZero()
	if ran {
		w.record.close(w.account, w.Blind())
	}
	if w.Summary && ran {
		w.printSummary(w.record.summary())
	}
	if w.Profile {
		w.printProfile()
	}
	if !ran {
		return errors.Join(RetractReport(w.Report), RetractSummary(w.SummaryJSON))
	}
	var err error
	if w.SummaryJSON != "" {
		err = w.writeSummary()
	}
	if w.Report != "" {
		_ = w.Flush() // the page may go to stdout too; the buffer keeps its error
		err = errors.Join(err, w.record.writePage(w.Report, w.Inputs))
	}
	return err
}

// Findings is what a closed Watcher has seen change and fail. It is nil if no run started.
func (w *Watcher) Findings() *Findings {
	if w.record == nil || w.record.start.IsZero() {
		return nil
	}
	return w.record.findings(w.KeepDiffs)
}

func (w *Watcher) print(text string, tone display.Tone) {
	if w.Aside {
		w.display.Remark(text, tone)
	} else {
		w.display.Print(text, tone)
	}
}

func (w *Watcher) banner(title string) {
	if w.Aside {
		w.display.Remark("\n"+title, display.Plain)
	} else {
		w.display.Banner(title)
	}
}

// rounded keeps about three digits of a duration.
func rounded(d time.Duration) time.Duration {
	unit := time.Microsecond
	for unit < time.Second && d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit)
}
