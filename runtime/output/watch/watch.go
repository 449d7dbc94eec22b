// Package watch shows an operator what the fleet is doing: a status line and
// live output while it runs, and a summary, a profile and a page afterwards.
//
// All of it comes from the run's events, and none of it is on by default where
// the output is a pipe. Results arrive censored under no_log. Text that came out
// of a vault is masked before it is kept or shown.
package watch

import (
	"fmt"
	"time"

	"playc/builtins/outfile"
	"playc/runtime/event"
	"playc/runtime/output"
)

// Options choose what is shown.
type Options struct {
	// Columns gives the terminal's width as it is now. If it is nil there is no status line.
	Columns                func() int
	Live, Summary, Profile bool
	Report                 string // the path of the page, if one is wanted
	// Inputs are the files that the page must not be written over. It may be nil.
	Inputs *outfile.Inputs
	// Aside prints on stderr, because a program reads stdout.
	Aside bool
	// Secrets returns the plain text of the vaults that have been opened so far, oldest first. It may be nil.
	Secrets func() [][]byte
}

// Watcher is the consumer that does it. It belongs after the transcript's.
type Watcher struct {
	Options
	display  *output.Display
	masker   masker
	progress *progress
	live     live
	record   *record
	profile  profile
	changed  bool
}

// New returns a Watcher, which must be closed.
func New(display *output.Display, opts Options) *Watcher {
	w := &Watcher{Options: opts, display: display, masker: masker{opened: opts.Secrets}}
	if opts.Columns != nil {
		w.progress = startProgress(display, opts.Columns)
	}
	if opts.Summary || opts.Report != "" {
		w.record = newRecord(&w.masker, opts.Report != "")
	}
	return w
}

// Consume takes one event.
func (w *Watcher) Consume(e *event.Event) {
	if w.progress != nil {
		w.progress.consume(e, &w.masker)
	}
	if w.Live {
		w.consumeLive(e)
	}
	if w.record != nil {
		w.record.consume(e)
	}
	if w.Profile {
		w.profile.consume(e)
	}
	if e.Kind == event.Result && e.Outcome.Status == event.Changed {
		w.changed = true
	}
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
	ran := w.record != nil && len(w.record.rows) > 0
	if w.Summary && ran {
		w.printSummary(w.record.summary())
	}
	if w.Profile {
		w.printProfile()
	}
	if w.Report != "" && !w.record.start.IsZero() {
		_ = w.Flush() // the page may go to stdout too; the buffer keeps its error
		return w.record.writePage(w.Report, w.Inputs)
	}
	return nil
}

func (w *Watcher) print(text string, tone output.Tone) {
	if w.Aside {
		w.display.Remark(text, tone)
	} else {
		w.display.Print(text, tone)
	}
}

func (w *Watcher) banner(title string) {
	if w.Aside {
		w.display.Remark("\n"+title, output.Plain)
	} else {
		w.display.Banner(title)
	}
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// rounded keeps about three digits of a duration.
func rounded(d time.Duration) time.Duration {
	unit := time.Microsecond
	for unit < time.Second && d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit)
}
