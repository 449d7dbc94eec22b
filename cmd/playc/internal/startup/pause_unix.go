//go:build unix

package startup

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

const ctrlC, backspace, rubOut = 3, 8, 127

// Pause reads key by key, so that Ctrl+C asks whether to go on instead of ending the run.
func (t terminal) Pause(ctx context.Context, prompt string, echo bool, limit time.Duration) (answer string, ended bool, err error) {
	keyboard, isFile := t.Stdin.(*os.File)
	if !isFile || !inForeground(keyboard) {
		return "", false, nil
	}
	defer t.Display.HoldStatus()()
	p := pause{ctx: ctx, keyboard: keyboard, show: func(text string) {
		_, _ = io.WriteString(t.Display, text)
		_ = t.Display.Flush() // the run reports an output that fails
	}}
	answer, err = t.AskRaw(ctx, keyboard, func() (string, error) {
		// Only now, with echo off, since programs answer at once.
		p.show(strings.ReplaceAll(prompt+"\n", "\n", "\r\n"))
		return p.dialogue(echo, limit)
	})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return "", false, nil
	}
	return answer, err == nil, err
}

// inForeground is false for a background job, which the terminal would stop if it changed the mode.
func inForeground(keyboard *os.File) bool {
	owner, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err == nil && owner == own
}

type pause struct {
	ctx      context.Context
	keyboard *os.File
	show     func(string)
}

// dialogue reads a line or, with a limit, waits for it to pass.
func (p pause) dialogue(echo bool, limit time.Duration) (string, error) {
	var line []byte
	var deadline time.Time
	if limit > 0 {
		deadline = time.Now().Add(limit)
	}
	for {
		key, err := p.next(deadline)
		switch {
		case err != nil:
			return "", err
		case key == ctrlC:
			return "", p.continueOrAbort()
		case limit > 0:
		case key == '\r' || key == '\n':
			return string(line), nil
		case key == backspace || key == rubOut:
			_, size := utf8.DecodeLastRune(line)
			if line = line[:len(line)-size]; echo {
				p.show("\r\x1b[K" + string(line))
			}
		default:
			if line = append(line, key); echo {
				p.show(string([]byte{key}))
			}
		}
	}
}

func (p pause) continueOrAbort() error {
	p.show("Press 'C' to continue the play or 'A' to abort \r\n")
	for {
		switch key, err := p.next(time.Time{}); {
		case err != nil || key == 'c' || key == 'C':
			return err
		case key == 'a' || key == 'A':
			return errors.New("user requested abort!")
		}
	}
}

// next polls, so that no read is left waiting to swallow the answer to a later prompt.
func (p pause) next(deadline time.Time) (byte, error) {
	const patience = 50 // milliseconds
	for p.ctx.Err() == nil {
		if !deadline.IsZero() && time.Now().After(deadline) {
			return 0, os.ErrDeadlineExceeded
		}
		var readable unix.FdSet // select, since macOS cannot poll a terminal
		fd, wait := int(p.keyboard.Fd()), unix.NsecToTimeval(patience*1e6)
		readable.Set(fd)
		if n, err := unix.Select(fd+1, &readable, nil, nil, &wait); err != nil && !errors.Is(err, unix.EINTR) {
			return 0, err
		} else if n > 0 {
			var key [1]byte
			_, err := p.keyboard.Read(key[:])
			return key[0], err
		}
	}
	return 0, context.Cause(p.ctx)
}
