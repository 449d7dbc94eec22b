package record

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"playc/cmd/playc/internal/cli"
	"playc/ir/diag"
	format "playc/parse/vault"
	"playc/runtime/display"
	"playc/runtime/engine"
	"playc/runtime/event"
	"playc/runtime/history"
)

// resumeHint prints the command that takes up a run that did not finish.
type resumeHint struct {
	app        *cli.App
	id         string
	due, shown bool
}

func (*resumeHint) Flush() error { return nil }

// Consume keeps the recap the last thing that a program reads. A person gets the hint after it.
func (h *resumeHint) Consume(e *event.Event) {
	if e.Kind == event.Ended && e.Account.Broken && len(e.Account.Endings) > 0 {
		h.due = true
	} else if e.Kind == event.Recap && e.Stats.Resumable {
		if h.due = true; !cli.IsTerminal(h.app.Stderr) {
			h.show()
		}
	}
}

func (h *resumeHint) show() {
	if h.due && !h.shown {
		h.shown = true
		// Not in the log, whose lines programs read as the reference's.
		h.app.Display.PrintTo("[WARNING]: Not every host has finished. To go on where each stopped: playc resume "+h.id, display.Warn, display.ToStderr)
	}
}

// keepJournal stores how far each host got: as a vault, if the run has a vault password. It reports whether it could.
func (r *Recorder) keepJournal(ctx context.Context, resumable bool) bool {
	passwords := r.Session.Keyring.Secrets()
	data, withheld, err := r.Session.Engine.Journal(context.WithoutCancel(ctx), engine.Storing{Encrypted: len(passwords) > 0, HandlersOnly: !resumable})
	if errors.Is(err, engine.ErrNotBegun) {
		return false
	}
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // which is a valid level
	_, _ = packer.Write(data)                                 // to memory
	_ = packer.Close()
	if data = packed.Bytes(); err == nil && len(passwords) > 0 {
		data, err = format.Encrypt(data, []byte(passwords[0].Reveal()), passwords[0].ID, nil) // never the fixed salt of the settings
	}
	if err == nil {
		err = r.Folder.Write(r.Start.ID, history.Journal, data)
	}
	if err != nil {
		r.app.Display.Report(diag.Warnf(diag.Pos{}, "How far each host got could not be stored, so this run cannot be resumed, nor its handlers run by an undo: %v", err))
	} else if len(withheld) > 0 {
		r.app.Display.Verbose(1, "Secrets in these variables are not stored with the run: "+strings.Join(withheld, ", "))
	}
	return err == nil
}

// Journal returns how far each host got in an earlier run.
func (r *Recorder) Journal(id string) ([]byte, error) {
	data, err := r.Folder.Read(id, history.Journal)
	if err != nil {
		return nil, err
	}
	if sealed := data; format.IsEncrypted(sealed) {
		err = format.ErrPassword
		for _, password := range r.Session.Keyring.Secrets() {
			if data, err = format.Decrypt(sealed, []byte(password.Reveal())); err == nil {
				break
			}
		}
		if err != nil {
			return nil, fmt.Errorf("its journal is encrypted with the vault password that it had, and none that is given opens it: %w", err)
		}
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(unpacker)
	}
	if err != nil {
		return nil, fmt.Errorf("its journal is damaged: %w", err)
	}
	return data, nil
}
