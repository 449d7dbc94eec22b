package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// terminal remembers how to undo a hidden prompt that a signal cuts short.
type terminal struct {
	mu    sync.Mutex
	fd    int
	state *term.State
}

func (t *terminal) save(fd int) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fd = fd
	t.state, err = term.GetState(fd)
	return err
}

func (t *terminal) restore() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.state != nil {
		_ = term.Restore(t.fd, t.state) // it fails only if the terminal is gone
		t.state = nil
	}
}

// IsTerminal reports whether one of the App's streams is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Interactive reports whether stdin is a terminal.
func (app *App) Interactive() bool { return IsTerminal(app.Stdin) }

// AskRaw lets a line editor read from a terminal, key by key.
func (app *App) AskRaw(ctx context.Context, keyboard *os.File, edit func() (string, error)) (string, error) {
	if err := errors.Join(app.Display.Flush(), app.terminal.save(int(keyboard.Fd()))); err != nil {
		return "", err
	}
	defer app.terminal.restore()
	if _, err := term.MakeRaw(int(keyboard.Fd())); err != nil {
		return "", err
	}
	return await(ctx, edit)
}

// Ask prints a prompt on stdout and reads one line from stdin. At the end of input it returns io.EOF.
func (app *App) Ask(ctx context.Context, prompt string) (string, error) {
	defer app.Display.HoldStatus()()
	if _, err := io.WriteString(app.Display, prompt); err != nil {
		return "", err
	}
	if err := app.Display.Flush(); err != nil {
		return "", err
	}
	return await(ctx, func() (string, error) { return readLine(app.Stdin) })
}

// AskSecret reads a line from the terminal without echo. With no terminal it
// prompts on stderr and reads stdin, as Python's getpass does.
func (app *App) AskSecret(ctx context.Context, prompt string) (string, error) {
	defer app.Display.HoldStatus()()
	if err := app.Display.Flush(); err != nil {
		return "", err
	}
	in, out := app.Stdin, app.Stderr
	if in == os.Stdin {
		if tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0); err == nil {
			defer tty.Close()
			in, out = tty, tty
		}
	}
	if file, ok := in.(*os.File); ok && IsTerminal(file) {
		if err := app.terminal.save(int(file.Fd())); err != nil {
			return "", err
		}
		defer app.terminal.restore()
		// Echo goes off before the prompt appears, since programs answer it at once.
		if err := hideInput(int(file.Fd())); err != nil {
			return "", err
		}
	}
	// Callers match the prompt, so it is written in one piece.
	if _, err := io.WriteString(out, prompt); err != nil {
		return "", err
	}
	answer, err := await(ctx, func() (string, error) { return readLine(in) })
	_, _ = io.WriteString(out, "\n") // the newline that was not echoed
	return answer, err
}

// await gives up on a read when ctx ends.
func await(ctx context.Context, read func() (string, error)) (string, error) {
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// readLine reads a byte at a time, to leave the rest of the input for the next reader.
func readLine(in io.Reader) (string, error) {
	var line []byte
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		_, err := io.ReadFull(in, next)
		if err == nil && next[0] == '\n' || errors.Is(err, io.EOF) && len(line) > 0 {
			return strings.TrimSuffix(string(line), "\r"), nil
		} else if err != nil {
			return "", err
		}
	}
}
