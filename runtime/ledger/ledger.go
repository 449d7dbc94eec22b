// Package ledger is the controller's account of an undoable run: which task went to which host, as which user, and
// what of its work the host has not kept. It is lines of JSON. A step's first line is written before the host hears
// of the step, so a run that is killed can be undone too.
package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"playc/modules/module"
	"playc/runtime/mask"
)

// Format is the version that this release writes. It reads all up to that.
const Format = 1

// Way is how a host was reached. It has no password.
type Way struct {
	Connection   string `json:"connection"`
	Address      string `json:"address,omitempty"`
	Port         int    `json:"port,omitempty"`
	User         string `json:"user,omitempty"`
	BecomeMethod string `json:"become_method,omitempty"`
	BecomeUser   string `json:"become_user,omitempty"`
}

// Notification is what a step told the handlers of a host.
type Notification struct {
	Host   string   `json:"host"`
	Play   int      `json:"play"` // the journal's number
	Topics []string `json:"topics"`
}

// Step is one call that was let change a host.
type Step struct {
	Number   int            `json:"step"`
	Host     string         `json:"host,omitempty"` // the one that was acted on
	Way      Way            `json:"way,omitzero"`
	Task     string         `json:"task,omitempty"`
	Notifies []Notification `json:"notifies,omitempty"`

	Ended   bool     `json:"ended,omitempty"`   // its result has come
	Changed bool     `json:"changed,omitempty"` // or it has failed, perhaps half way
	Kept    int      `json:"kept,omitempty"`    // how many paths and services
	Lost    []string `json:"lost,omitempty"`    // what was not
}

// NotKept notes a part of the step's work that an undo cannot take back. It does nothing for nil.
func (s *Step) NotKept(what string) {
	if s != nil && !slices.Contains(s.Lost, what) {
		s.Lost = append(s.Lost, what)
	}
}

// Ledger is one that has been read.
type Ledger struct {
	Format int     `json:"format"`
	Key    string  `json:"key"` // the ID of the first of the runs that share it
	Steps  []*Step `json:"-"`   // by Number
}

// Store names what a host has kept.
func (l *Ledger) Store(host string) string {
	return fmt.Sprintf("%s-%.6x", l.Key, sha256.Sum256([]byte(host)))
}

// Read reads a ledger. A later line of a step adds to the first. A last line that is not whole is about nothing that was done.
func Read(data []byte) (*Ledger, error) {
	l := &Ledger{}
	head, rest, _ := bytes.Cut(data, []byte("\n"))
	if err := json.Unmarshal(head, l); l.Format > Format {
		return nil, fmt.Errorf("its ledger has format %d, and this playc reads up to %d", l.Format, Format)
	} else if err != nil || l.Key == "" {
		return nil, errors.New("its ledger is damaged at line 1")
	}
	for i, line := range bytes.Split(rest[:bytes.LastIndexByte(rest, '\n')+1], []byte("\n")) {
		if len(line) == 0 {
			continue
		}
		var s Step
		if err := json.Unmarshal(line, &s); err != nil || s.Number < 0 || s.Number > len(l.Steps) {
			return nil, fmt.Errorf("its ledger is damaged at line %d", i+2)
		} else if s.Number == len(l.Steps) {
			l.Steps = append(l.Steps, &s)
			continue
		}
		first := l.Steps[s.Number]
		if first.Notifies = append(first.Notifies, s.Notifies...); s.Ended {
			first.Ended, first.Changed, first.Kept, first.Lost = true, s.Changed, s.Kept, s.Lost
		}
	}
	return l, nil
}

// Limits bound what a host keeps.
type Limits struct {
	Bytes int64
	Days  int
}

// Writer adds to a ledger. It is safe for concurrent use.
type Writer struct {
	ledger  Ledger
	limits  Limits
	secrets *mask.Set

	mu       sync.Mutex
	out      *json.Encoder
	steps    int
	notifies bool
	err      error // after one, a line may be torn, and no other may follow it
}

// NewWriter starts a ledger with what an earlier one has.
func NewWriter(out io.Writer, earlier *Ledger, limits Limits, secrets *mask.Set) (*Writer, error) {
	w := &Writer{ledger: Ledger{Format: Format, Key: earlier.Key}, limits: limits, secrets: secrets, out: json.NewEncoder(out), steps: len(earlier.Steps)}
	w.err = w.out.Encode(w.ledger)
	for _, s := range earlier.Steps {
		w.write(*s)
	}
	return w, w.err
}

func (w *Writer) write(s Step) {
	if w.notifies = w.notifies || len(s.Notifies) > 0; w.err == nil {
		w.err = w.out.Encode(s)
	}
}

// Begin numbers a step and notes it. If it fails, the step must not be taken.
func (w *Writer) Begin(s *Step) error {
	s.Task = w.secrets.Text(s.Task)
	for _, n := range s.Notifies {
		for i, topic := range n.Topics {
			n.Topics[i] = w.secrets.Text(topic)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	s.Number = w.steps
	if w.write(*s); w.err != nil {
		return fmt.Errorf("the task was not run, since it could not be noted for an undo: %w", w.err)
	}
	w.steps++
	return nil
}

// Keeping is what a step asks its host to keep.
func (w *Writer) Keeping(s *Step) module.Keeping {
	return module.Keeping{Store: w.ledger.Store(s.Host), Step: s.Number, Bytes: w.limits.Bytes, Days: w.limits.Days}
}

// End notes how a step has ended. If that cannot be written, an undo names the step as one whose end is not known.
func (w *Writer) End(s *Step) {
	for i, what := range s.Lost {
		s.Lost[i] = w.secrets.Text(what)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.write(Step{Number: s.Number, Ended: true, Changed: s.Changed, Kept: s.Kept, Lost: s.Lost})
}

// Notify adds notifications to a step that has begun.
func (w *Writer) Notify(step int, notifies []Notification) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if step >= 0 && step < w.steps {
		w.write(Step{Number: step, Notifies: notifies})
	}
}

// Notifies reports whether any step has notified a handler. It is false for nil.
func (w *Writer) Notifies() bool {
	if w == nil {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.notifies
}
