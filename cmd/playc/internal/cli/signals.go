package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"playc/ir/diag"
	"playc/runtime/display"
)

// interrupt is why a command's context was cancelled.
type interrupt struct{ signal os.Signal }

func (i interrupt) Error() string { return "stopped by the signal " + i.signal.String() }

func (i interrupt) report(out *display.Display) int {
	if number, ok := i.signal.(syscall.Signal); ok && i.signal != os.Interrupt {
		out.ReportError(i)
		return 128 + int(number)
	}
	out.Report(&diag.Diagnostic{Text: "User interrupted execution"})
	return diag.ExitInterrupted
}

// grace is how long a command has to clean up after a signal.
const grace = 5 * time.Second

// patience lets a run outlast the first Ctrl-C.
type patience struct {
	mu    sync.Mutex
	leave context.CancelFunc // set while a run waits for its changes
	ended chan struct{}
}

// Patient returns a context that outlasts a first Ctrl-C, which ends ctx. Anything else that ends ctx ends it too,
// and so does a second signal. Until done is called, the process waits for the command however long it takes.
func (app *App) Patient(ctx context.Context) (_ context.Context, done func()) {
	patient, leave := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		if context.Cause(ctx) != (interrupt{os.Interrupt}) {
			leave()
		}
	})
	p, ended := cmp.Or(app.patience, &patience{}), make(chan struct{})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.leave, p.ended = leave, ended
	return patient, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		stop()
		close(ended)
		p.leave = nil
	}
}

// await lets a patient run go on until it ends, or until the next signal.
func (p *patience) await(signals <-chan os.Signal) {
	p.mu.Lock()
	leave, ended := p.leave, p.ended
	p.mu.Unlock()
	if leave == nil {
		return
	}
	select {
	case <-ended:
	case <-signals:
		leave()
	}
}

// watchSignals returns a context that the first signal cancels. A further one, or a command that does not end, stops the process.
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
		if cancel(stop); stop.signal == os.Interrupt {
			app.patience.await(signals)
		}
		select {
		case <-signals:
		case <-time.After(grace):
		}
		app.terminal.restore()
		os.Exit(stop.report(display.New(app.Stdout, app.Stderr, display.Style{})))
	}()
	return ctx
}
