package watch

import (
	"fmt"

	"playc/runtime/display"
	"playc/runtime/event"
)

// consumeBatch keeps a record of the batch in hand, and sums it up when the next is due.
func (w *Watcher) consumeBatch(e *event.Event) {
	switch {
	case e.Kind == event.PlayStart && e.Batch != nil:
		w.batch, w.lastBatch = newRecord(w.Secrets, false), e.Batch
	case e.Kind == event.BatchDue && w.batch != nil:
		w.printBatch(e.Batch)
	}
	if w.batch != nil {
		w.batch.consume(e)
	}
}

func (w *Watcher) printBatch(next *event.Batch) {
	last, account := w.lastBatch, &event.Account{Selected: true}
	for _, host := range last.Hosts {
		account.Endings = append(account.Endings, event.Ending{Host: host, Fate: w.batch.fateOf(host)})
	}
	w.batch.close(account, nil)
	w.printTitled(fmt.Sprintf("BATCH %d OF %d [%s]", last.Number, last.Count, w.Fold(last.Hosts)), w.batch.summary())
	w.print(fmt.Sprintf("\nStill to come: %d of %d hosts. Next: %s", next.Total-next.Before, next.Total, w.Fold(next.Hosts)), display.Plain)
}

// fateOf tells from its results how a host has fared so far.
func (r *record) fateOf(name string) event.Fate {
	host := r.host(name)
	for _, row := range r.rows {
		switch c := row.cells[host]; {
		case c == nil || c.tolerated:
		case c.status == event.Failed:
			return event.HostFailed
		case c.status == event.Unreachable:
			return event.HostUnreachable
		}
	}
	return event.Finished
}
