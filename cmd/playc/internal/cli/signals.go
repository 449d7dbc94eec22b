package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"playc/ir/diag"
	"playc/runtime/output"
)

// interrupt is why a command's context was cancelled.
type interrupt struct{ signal os.Signal }

func (i interrupt) Error() string { return "stopped by the signal " + i.signal.String() }

func (i interrupt) report(display *output.Display) int {
	if number, ok := i.signal.(syscall.Signal); ok && i.signal != os.Interrupt {
		display.ReportError(i)
		return 128 + int(number)
	}
	display.Report(&diag.Diagnostic{Text: "User interrupted execution"})
	return diag.ExitInterrupted
}

// grace is how long a command has to clean up after a signal.
const grace = 5 * time.Second

// watchSignals returns a context that the first signal cancels. A second one,
// or a command that does not end, stops the process.
func (app *App) watchSignals() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() { // Notify starts a thread, which the command need not wait for
		signals := make(chan os.Signal, 2)
		// A script's background job starts with SIGINT ignored, and the reference stops for it all the same.
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		if !signal.Ignored(syscall.SIGHUP) { // as under nohup
			signal.Notify(signals, syscall.SIGHUP)
		}
		// A reader that goes away, as head does, must not stop a run half way through the fleet.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		stop := interrupt{<-signals}
		cancel(stop)
		select {
		case <-signals:
		case <-time.After(grace):
		}
		app.terminal.restore()
		os.Exit(stop.report(output.NewDisplay(app.Stdout, app.Stderr, output.Style{})))
	}()
	return ctx
}
