package watch

import (
	"encoding/json"
	"fmt"
	"strings"

	"playc/runtime/display"
	"playc/runtime/event"
	"playc/runtime/output"
)

func (w *Watcher) printSummary(s summary) { w.printTitled("SUMMARY", s) }

func (w *Watcher) printTitled(title string, s summary) {
	w.banner(title)
	w.print(s.Headline, display.Plain)
	if s.Caveat != "" {
		w.print(s.Caveat, display.Skip)
	}
	for _, task := range s.Unchecked {
		w.print("skipped in check mode: "+task, display.Skip)
	}
	for _, g := range s.Groups {
		tone := display.Error
		if g.Kind == kindNames[event.Changed] {
			tone = display.Changed
		}
		w.print("", display.Plain)
		switch g.Kind { // nothing else names the hosts that were left behind, so all of them are listed
		case fateNames[event.Stopped]:
			w.print(fmt.Sprintf("stopped at %s: %s", g.Task, strings.Join(g.Hosts, ", ")), display.Warn)
		case fateNames[event.NotReached]:
			w.print(fmt.Sprintf("not reached by the play %s: %s", g.Task, strings.Join(g.Hosts, ", ")), display.Warn)
		default:
			w.print(fmt.Sprintf("%s on %s: %s", g.Kind, listed(g.Hosts, 20), g.Task), tone)
		}
		for line := range strings.Lines(strings.TrimRight(g.Text, "\n")) {
			if tone == display.Changed {
				w.print("    "+line, output.DiffTone(line))
			} else {
				w.print("    "+line, display.Plain)
			}
		}
	}
}

// PrintSummary prints what --summary does.
func (f *Findings) PrintSummary(out *display.Display) {
	(&Watcher{display: out}).printSummary(f.record(everyHost).summary())
}

func (w *Watcher) writeSummary() error {
	if w.SummaryJSON == "-" {
		return json.NewEncoder(w.display).Encode(w.record.findings(true).Summary())
	}
	_ = w.Flush() // the file may be stdout too; the buffer keeps its error
	return writeSummary(w.SummaryJSON, w.record.findings(true), w.Inputs)
}

// PrintTasks prints each change and failure, task by task.
func (f *Findings) PrintTasks(out *display.Display) {
	for _, task := range f.Tasks {
		out.Print(fmt.Sprintf("\n%s | %s (%s)", task.Play, task.Name, task.Place), display.Plain)
		for _, r := range task.Results {
			status, tone := r.Status, display.Error
			switch {
			case r.Tolerated:
				status, tone = status+", ignored or rescued", display.Warn
			case r.Changed:
				tone = display.Changed
			case r.Unchecked:
				status, tone = "skipped in check mode", display.Skip
			}
			out.Print("  "+status+": "+strings.Join(r.Hosts, ", "), tone)
			for line := range strings.Lines(strings.TrimRight(r.Diff, "\n")) {
				out.Print("    "+line, output.DiffTone(line))
			}
			for line := range strings.Lines(r.Message) {
				out.Print("    "+line, display.Plain)
			}
		}
	}
}
