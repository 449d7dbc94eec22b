package sched

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/runtime/event"
	"playc/runtime/internal/emit"
	"playc/runtime/internal/invoke"
	"playc/runtime/internal/preview"
	"playc/runtime/internal/prompt"
	"playc/vm/play"
)

// standing tells where the next batch stands among those of its play. A resumed run may have passed over some.
func (d *driver) standing(hosts []string) *event.Batch {
	next := event.Batch{Count: len(d.batches)}
	if d.batch != nil {
		next = *d.batch.standing
	} else {
		for _, batch := range d.batches {
			next.Total += len(batch)
		}
	}
	for next.Number < next.Count {
		next.Before, next.Hosts = next.Before+len(next.Hosts), d.batches[next.Number]
		if next.Number++; slices.Equal(next.Hosts, hosts) {
			break
		}
	}
	return &next
}

// confirm asks whether to start a batch, under --confirm-batches. Only a clear answer counts, since keys get pressed during a rollout.
func (d *driver) confirm(next *event.Batch) error {
	s := d.sched
	s.Runner.Out.Emit(&event.Event{Kind: event.BatchDue, Play: d.event, Batch: next})
	question := fmt.Sprintf("Go on with batch %d of %d? (y)es/(n)o/(c)ontinue without asking: ", next.Number, next.Count)
	for {
		answer, err := s.Runner.Asker.Ask(d.ctx, question, true)
		if !s.Runner.Asker.Interactive() || errors.Is(err, io.EOF) {
			s.Runner.Out.Message(0, answer) // nothing has echoed it
		}
		stop := &diag.Diagnostic{Text: fmt.Sprintf("Stopped before batch %d of %d", next.Number, next.Count), Exit: diag.ExitInterrupted}
		switch answer = strings.ToLower(strings.TrimSpace(answer)); {
		case errors.Is(err, io.EOF):
			stop.Text += ", since --confirm-batches got no answer on standard input"
			return stop
		case err != nil:
			return err
		case answer == "n" || answer == "no":
			return stop
		case slices.Contains([]string{"y", "yes", "c", "continue"}, answer):
			s.Confirming = answer[0] == 'y'
			return nil
		}
	}
}

// details is what a person at a terminal is told of a step, or nil.
func (b *batch) details(s *step) *prompt.Details {
	if !b.sched.Attended {
		return nil
	}
	const mostDiffs = 10
	turnOf := func(h *play.Host) preview.Turn {
		return preview.Turn{Runner: b.sched.Runner, Sites: &b.sites, Setup: invoke.Setup{
			Step: s.Step, Host: h, Play: b.vars, Vars: b.project.Store.Host(h.Name), Shown: emit.Turn{Play: b.event, Task: s.event, Host: h.Name},
		}}
	}
	pos, hosts := s.event.Pos, s.live[0].Name
	if pos.Col, pos.File = 0, strings.TrimPrefix(pos.File, b.project.Config.Dir()+"/"); len(s.live) > 1 {
		hosts += fmt.Sprintf(", the first of %d hosts", len(s.live))
	}
	return &prompt.Details{
		Lines: append([]string{fmt.Sprintf("%s: %s on %s", pos, s.event.Action, hosts)}, turnOf(s.live[0]).Arguments(b.ctx)...),
		Diff: func() (lines []string) {
			var texts []string
			sharing := map[string][]string{}
			for _, h := range s.live[:min(mostDiffs, len(s.live))] {
				text := turnOf(h).Diff(b.ctx)
				if sharing[text] = append(sharing[text], h.Name); len(sharing[text]) == 1 {
					texts = append(texts, text)
				}
			}
			for _, text := range texts {
				lines = append(lines, b.project.Inventory.Fold(sharing[text])+":", text)
			}
			if len(s.live) > mostDiffs {
				lines = append(lines, fmt.Sprintf("The other %d hosts were not asked.", len(s.live)-mostDiffs))
			}
			return lines
		},
	}
}
