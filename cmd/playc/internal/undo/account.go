package undo

import (
	"fmt"
	"slices"
	"strings"

	"playc/cmd/playc/internal/record"
	"playc/ir/value"
	agent "playc/modules/undo"
	"playc/runtime/display"
	"playc/runtime/event"
	"playc/runtime/ledger"
)

// section is lines, each with the hosts that it holds for.
type section struct {
	lines []string
	hosts map[string][]string
}

func (s *section) add(host, line string) {
	if s.hosts == nil {
		s.hosts = map[string][]string{}
	}
	hosts := s.hosts[line]
	if hosts == nil {
		s.lines = append(s.lines, line)
	}
	if !slices.Contains(hosts, host) {
		s.hosts[line] = append(hosts, host)
	}
}

func (s *section) print(out *display.Display, title string, tone display.Tone) {
	if len(s.lines) > 0 {
		out.Print("\n"+title, display.Plain)
	}
	for _, line := range s.lines {
		out.Print(out.Secrets.Text("  "+record.Few(slices.Sorted(slices.Values(s.hosts[line])))+": "+line), tone)
	}
}

type hostInPlay struct {
	host string
	play int
}

// account gathers what the undo module says on each host, in a rehearsal or in the undo itself. It is also the engine's Flush.
type account struct {
	ledger *ledger.Ledger
	// told hears of the handlers that one of the module's own steps has made due.
	told func(step int, notifies []ledger.Notification)

	done, left, lost, handlers, noHandlers section
	unchanged                              section         // commands and the like that reported no change
	answered                               map[string]bool // the hosts on which the module has run for every way
	present                                map[int]bool    // the steps that their hosts still have
	due                                    map[hostInPlay][]string
	order                                  []hostInPlay
	asked                                  map[hostInPlay]bool
}

func newAccount(l *ledger.Ledger) *account {
	return &account{ledger: l, answered: map[string]bool{}, present: map[int]bool{}, due: map[hostInPlay][]string{}, asked: map[hostInPlay]bool{}}
}

func (*account) Flush() error { return nil }

func (a *account) Consume(e *event.Event) {
	if e.Kind != event.Result || e.Task.Resolved != agent.Spec.Name {
		return
	}
	results := value.Listed(e.Outcome.Data.At("results"))
	if len(results) == 0 {
		results = []value.Value{e.Outcome.Data}
	}
	a.answered[e.Host] = e.Outcome.Status <= event.Changed || a.answered[e.Host]
	for _, item := range results {
		result, _ := item.(*value.Dict)
		if !result.Has(agent.Steps) {
			a.left.add(e.Host, "the undo could not do all of its work there: "+strings.TrimSpace(value.Text(result.At("msg"))))
			continue
		}
		for key, into := range map[string]*section{agent.Done: &a.done, agent.Left: &a.left, agent.Lost: &a.lost} {
			for _, line := range value.Listed(result.At(key)) {
				into.add(e.Host, value.Text(line))
			}
		}
		for _, s := range a.stepsIn(result.At(agent.Steps), e.Host) {
			a.present[s.Number] = true
		}
		var notifies []ledger.Notification
		for _, s := range a.stepsIn(result.At(agent.Undone), e.Host) {
			notifies = append(notifies, s.Notifies...)
		}
		a.notify(notifies)
		if own, ok := result.At(agent.OwnStep).(value.Int); ok && a.told != nil && notifies != nil {
			a.told(int(own), notifies)
		}
	}
}

// stepsIn returns the steps that a host names, if they are that host's.
func (a *account) stepsIn(numbers value.Value, host string) (steps []*ledger.Step) {
	for _, v := range value.Listed(numbers) {
		if n, _ := value.AsInt(v); n >= 0 && n < int64(len(a.ledger.Steps)) && a.ledger.Steps[n].Host == host {
			steps = append(steps, a.ledger.Steps[n])
		}
	}
	return steps
}

func (a *account) notify(notifies []ledger.Notification) {
	for _, n := range notifies {
		key := hostInPlay{n.Host, n.Play}
		if a.due[key] == nil {
			a.order = append(a.order, key)
		}
		for _, topic := range n.Topics {
			if !slices.Contains(a.due[key], topic) {
				a.due[key] = append(a.due[key], topic)
			}
		}
	}
}

func (a *account) Topics(play int, host string) []value.Value {
	a.asked[hostInPlay{host, play}] = true
	return value.Strings(a.due[hostInPlay{host, play}]).Items()
}

func (a *account) Unanswered(play int, host string, topics []value.Value) {
	for _, topic := range a.due[hostInPlay{host, play}] {
		if slices.ContainsFunc(topics, func(v value.Value) bool { return value.Text(v) == topic }) {
			a.noHandlers.add(host, topic+": the playbook no longer has it")
		} else if a.asked[hostInPlay{host, play}] {
			a.handlers.add(host, topic)
		}
	}
}

// close adds what the ledger says of the hosts within the limit, and the handlers that no play has come to, for that reason.
func (a *account) close(within func(host string) bool, reason string) {
	for _, key := range a.order {
		for _, topic := range a.due[key] {
			if !a.asked[key] {
				a.noHandlers.add(key.host, topic+": "+reason)
			}
		}
	}
	for _, s := range a.ledger.Steps {
		if !within(s.Host) {
			continue
		} else if answered, heard := a.answered[s.Host]; s.Kept > 0 && !heard {
			a.left.add(s.Host, "all that it has kept, since the undo did not come to it")
		} else if s.Kept > 0 && answered && !a.present[s.Number] {
			a.left.add(s.Host, s.Task+": what it replaced is no longer on the host")
		}
		switch what := fmt.Sprintf("%s (%s)", s.Task, strings.Join(s.Lost, "; ")); {
		case !s.Ended:
			a.lost.add(s.Host, s.Task+" (its end was not seen; only the files that are listed were kept)")
		case len(s.Lost) > 0 && s.Changed:
			a.lost.add(s.Host, what)
		case len(s.Lost) > 0:
			a.unchanged.add(s.Host, what)
		}
	}
}

// printIrreversible names what stays, whatever the undo does.
func (a *account) printIrreversible(out *display.Display, title string) {
	a.lost.print(out, title, display.Error)
	a.unchanged.print(out, "These reported no change, and whatever they did stays:", display.Skip)
}
