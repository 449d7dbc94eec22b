// Package display owns stdout, stderr and the log file. All that playc prints goes through a Display,
// which colours it, and keeps a host's text from driving the terminal.
package display

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"

	"playc/ir"
	"playc/ir/diag"
	"playc/runtime/config"
	"playc/runtime/mask"
)

// Style says how a Display writes. The zero Style is plain text for a pipe.
type Style struct {
	Config  *config.Config // verbosity, colours and which warnings show
	Columns int            // of the terminal; 0 if stdout is none
}

// Display writes to stdout through one buffer, to stderr and to the log, in
// the order of the calls. It is safe for concurrent use.
type Display struct {
	// Secrets, if set, are masked in warnings and errors, whose wording is playc's own.
	Secrets *mask.Set

	style     Style
	verbosity int
	color     bool
	codes     [toneCount]string

	mu     sync.Mutex
	stdout *bufio.Writer
	stderr io.Writer
	log    *logFile
	shown  map[string]bool // warnings and errors, each of which appears once
	status bool            // a status line is on the screen, with the cursor at its start
	holds  int             // how many prompts keep it away
	held   []line          // until those have been answered
}

// New returns a Display. A colour name that it does not know leaves that tone uncoloured.
func New(stdout, stderr io.Writer, style Style) *Display {
	d := &Display{style: style, stdout: bufio.NewWriterSize(unreadIsFine{stdout}, 32<<10), stderr: stderr}
	cfg := style.Config
	d.verbosity = cfg.Int("DEFAULT_VERBOSITY")
	terminal, _ := cfg.Env("TERM")
	noColor, _ := cfg.Env("NO_COLOR")
	if d.color = style.Columns > 0 && terminal != "dumb" && noColor == "" && !cfg.Bool("ANSIBLE_NOCOLOR") || cfg.Bool("ANSIBLE_FORCE_COLOR"); d.color {
		for tone := OK; tone < toneCount; tone++ {
			d.codes[tone] = colorCode(cfg.String(toneSettings[tone]))
		}
	}
	return d
}

// unreadIsFine drops what is written to a pipe whose reader has gone.
type unreadIsFine struct{ io.Writer }

func (w unreadIsFine) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		return len(p), nil
	}
	return n, err
}

// Style returns how d writes.
func (d *Display) Style() Style { return d.style }

// HasColor reports whether d colours its text.
func (d *Display) HasColor() bool { return d.color }

// Verbosity is the number of -v flags.
func (d *Display) Verbosity() int { return d.verbosity }

// SetVerbosity changes that number, between runs.
func (d *Display) SetVerbosity(level int) { d.verbosity = level }

// Where says which of a Display's destinations get a text.
type Where uint8

// The destinations.
const (
	ToStdout Where = 1 << iota
	ToStderr
	ToLog
	asProblem // the log gives it the level of its tone
)

// Print writes text and ends the line. Control characters are shown as text.
func (d *Display) Print(text string, tone Tone) { d.PrintTo(text, tone, ToStdout|ToLog) }

// Remark is Print for stderr.
func (d *Display) Remark(text string, tone Tone) { d.PrintTo(text, tone, ToStderr|ToLog) }

// Verbose prints text if there are at least level -v flags.
func (d *Display) Verbose(level int, text string) {
	switch {
	case d.verbosity < level:
		if d.log != nil && d.log.verbosity >= level {
			d.PrintTo(text, Verbose, ToLog)
		}
	case d.style.Config.Bool("VERBOSE_TO_STDERR"):
		d.Remark(text, Verbose)
	default:
		d.Print(text, Verbose)
	}
}

// Banner prints a heading, filled with stars to the width of the terminal.
func (d *Display) Banner(text string) {
	text = strings.TrimSpace(text)
	stars := max(3, max(79, d.style.Columns-1)-textWidth(text))
	d.Print("\n"+text+" "+strings.Repeat("*", stars), Plain)
}

// Report prints a warning or an error on stderr, unless it has been printed. It is a diag.Sink.
func (d *Display) Report(problem *diag.Diagnostic) { d.ReportTo(d.masked(problem), ToStderr) }

func (d *Display) masked(problem *diag.Diagnostic) *diag.Diagnostic {
	masked := *problem
	masked.Text, masked.Hint, masked.Notes = d.Secrets.Text(problem.Text), d.Secrets.Text(problem.Hint), slices.Clone(problem.Notes)
	for i, note := range masked.Notes {
		masked.Notes[i].Text = d.Secrets.Text(note.Text)
	}
	return &masked
}

// ReportError reports each diagnostic in err, or else err's text.
func (d *Display) ReportError(err error) {
	if list, ok := errors.AsType[diag.List](err); ok {
		for _, problem := range list {
			d.Report(problem)
		}
	} else if problem, ok := errors.AsType[*diag.Diagnostic](err); ok {
		d.Report(problem)
	} else {
		d.Report(&diag.Diagnostic{Text: err.Error()})
	}
}

// FormerWords reports whether errors are shown as before ansible-core 2.19.
func (d *Display) FormerWords() bool { return d.style.Config.Dialect().Has(ir.FormerWords) }

// ReportTo is Report for a chosen stream. It masks nothing.
func (d *Display) ReportTo(problem *diag.Diagnostic, stream Where) {
	tone := Error
	switch problem.Severity {
	case diag.Warning:
		tone = Warn
	case diag.Deprecation:
		if !d.style.Config.Bool("DEPRECATION_WARNINGS") {
			return
		}
		tone = Deprecate
	}
	text := diag.Render(problem)
	if d.FormerWords() {
		text = diag.RenderFormer(problem)
	}
	d.mu.Lock()
	repeated := d.shown[text]
	if d.shown == nil {
		d.shown = map[string]bool{}
	}
	d.shown[text] = true
	d.mu.Unlock()
	if !repeated {
		d.PrintTo(text, tone, stream|ToLog|asProblem)
	}
}

// Write passes bytes to stdout as they are, for output that is a document and not a message.
func (d *Display) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.eraseStatus()
	return d.stdout.Write(p)
}

// Flush writes out what is buffered, and returns the first error that stdout has given.
func (d *Display) Flush() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stdout.Flush()
}

// Close flushes the display and closes its log.
func (d *Display) Close() error {
	if d.log != nil && d.log.err != nil {
		d.Report(diag.Warnf(diag.Pos{}, "The log is incomplete: %v", d.log.err))
	}
	err := d.Flush()
	if d.log != nil {
		err = errors.Join(err, d.log.file.Close())
	}
	return err
}

// PrintTo is Print for chosen destinations.
func (d *Display) PrintTo(text string, tone Tone, to Where) {
	text = d.Harmless(text)
	d.emit(d.Paint(strings.TrimSuffix(text, "\n"), tone), text, tone, to)
}

// Piece is a stretch of text in one tone.
type Piece struct {
	Text string
	Tone Tone
}

// PrintPieces is Print for a text of several tones.
func (d *Display) PrintPieces(pieces []Piece) {
	var screen, plain strings.Builder
	for _, piece := range pieces {
		text := d.Harmless(piece.Text)
		screen.WriteString(d.Paint(text, piece.Tone))
		plain.WriteString(text)
	}
	d.emit(strings.TrimSuffix(screen.String(), "\n"), plain.String(), Plain, ToStdout|ToLog)
}

// emit writes a line that is ready for the screen, and its plain form for the log.
func (d *Display) emit(screen, plain string, tone Tone, to Where) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.holds > 0 && d.style.Columns > 0 {
		d.held = append(d.held, line{screen, to})
	} else {
		d.writeLine(line{screen, to})
	}
	if to&ToLog != 0 && d.log != nil {
		d.log.write(plain, tone, to&asProblem != 0)
	}
}

type line struct {
	text string
	to   Where
}

func (d *Display) writeLine(l line) {
	d.eraseStatus()
	// The buffer keeps its first error for Flush, and there is nowhere to report one from stderr.
	switch {
	case l.to&ToStdout != 0:
		_, _ = d.stdout.WriteString(l.text)
		_ = d.stdout.WriteByte('\n')
	case l.to&ToStderr != 0:
		_ = d.stdout.Flush()
		_, _ = io.WriteString(d.stderr, l.text+"\n")
	}
}
