package record

import (
	"errors"
	"io"

	"playc/runtime/history"
	"playc/runtime/ledger"
)

// ReadLedger returns that of an undoable run.
func ReadLedger(folder history.Folder, id string) (*ledger.Ledger, error) {
	data, err := folder.Read(id, history.Ledger)
	if err != nil {
		return nil, err
	}
	return ledger.Read(data)
}

// openLedger makes the run undoable. A run that resumes another goes on with its ledger, so that one undo takes back both.
func (r *Recorder) openLedger(unrecorded error) (io.Closer, error) {
	if unrecorded != nil {
		return nil, unrecorded
	}
	earlier, cfg := &ledger.Ledger{Key: r.Start.ID}, r.app.Config
	if from := r.Start.Resumes; from != "" && r.Folder.Has(from, history.Ledger) {
		var err error
		if earlier, err = ReadLedger(r.Folder, from); err != nil {
			return nil, err
		}
	}
	file, err := r.Folder.Append(r.Start.ID, history.Ledger)
	if err != nil {
		return nil, err
	}
	limits := ledger.Limits{Bytes: int64(min(max(0, cfg.Int("playc.undo_size")), 1<<30)) << 20, Days: min(max(1, cfg.Int("playc.undo_days")), 1e5)}
	if r.Ledger, err = ledger.NewWriter(file, earlier, limits, r.app.Display.Secrets); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	r.Session.Engine.KeepLedger(r.Ledger)
	return file, nil
}
