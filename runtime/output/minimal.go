package output

import (
	"cmp"
	"strings"

	"playc/ir/value"
	"playc/runtime/display"
	"playc/runtime/event"
)

// minimal is the format of ad hoc commands: results, with no banners and no recap.
type minimal struct {
	out     *display.Display
	format  *resultFormat
	oneLine bool
}

func newMinimal(s *setup) event.Consumer {
	return &minimal{out: s.display, format: chosenResultFormat(s.Config, "minimal")}
}

func newOneLine(s *setup) event.Consumer {
	return &minimal{out: s.display, format: newResultFormat(s.Config), oneLine: true}
}

func (m *minimal) Flush() error { return m.out.Flush() }

func (m *minimal) Consume(e *event.Event) {
	switch e.Kind {
	case event.Result:
		if m.oneLine {
			m.resultLine(e)
		} else {
			m.result(e)
		}
	case event.Diff:
		if diff := e.Outcome.Data.At("diff"); !m.oneLine && value.Truth(diff) {
			m.out.PrintPieces(m.format.diffPieces(diff))
		}
	case event.Message:
		printMessage(m.out, e)
	case event.Problem:
		if !m.oneLine || e.Task == nil {
			printProblem(m.out, e, display.ToStdout)
		}
	}
}

func statusWord(status event.Status) (string, display.Tone) {
	switch status {
	case event.Changed:
		return "CHANGED", display.Changed
	case event.Skipped:
		return "SKIPPED", display.Skip
	case event.Failed:
		return "FAILED", display.Error
	case event.Unreachable:
		return "UNREACHABLE", display.Unreachable
	}
	return "SUCCESS", display.OK
}

// ranCommand reports whether a result is shown as a command's output and not as data.
func ranCommand(e *event.Event) bool {
	otherwise := "ansible_job_id"
	if e.Outcome.Status == event.Failed {
		otherwise = "module_stderr"
	}
	return e.Outcome.Status != event.Unreachable && isBuiltin(e, "command", "shell", "raw") && !e.Outcome.Data.Has(otherwise)
}

func commandHead(e *event.Event) string {
	word, _ := statusWord(e.Outcome.Status)
	return e.Host + " | " + word + " | rc=" + cmp.Or(textAt(e.Outcome.Data, "rc"), "-1")
}

func (m *minimal) result(e *event.Event) {
	word, tone := statusWord(e.Outcome.Status)
	data := e.Outcome.Data
	switch {
	case e.Outcome.Status == event.Skipped:
		m.out.Print(e.Host+" | "+word, tone)
	case ranCommand(e):
		m.out.Print(commandHead(e)+" >>\n"+textAt(data, "stdout")+textAt(data, "stderr")+textAt(data, "msg")+"\n", tone)
	case e.Outcome.Status >= event.Failed:
		m.out.Print(e.Host+" | "+word+"! => "+m.format.dumpIndented(reported(e), 4), tone)
	default:
		m.out.Print(e.Host+" | "+word+" => "+m.format.dumpIndented(m.format.tidied(e), 4), tone)
	}
}

func (m *minimal) resultLine(e *event.Event) {
	word, tone := statusWord(e.Outcome.Status)
	data := e.Outcome.Data
	switch {
	case e.Outcome.Status == event.Skipped:
		m.out.Print(e.Host+" | "+word, tone)
		return
	case e.Outcome.Status == event.Unreachable:
		m.out.Print(e.Host+" | "+word+"!: "+textAt(data, "msg"), tone)
		return
	case ranCommand(e):
		escape := strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace
		line := commandHead(e) + " | (stdout) " + escape(textAt(data, "stdout"))
		if stderr := textAt(data, "stderr"); stderr != "" {
			line += " (stderr) " + escape(stderr)
		}
		m.out.Print(line, tone)
		if e.Outcome.Status != event.Failed {
			return
		}
	case e.Outcome.Status == event.Failed && !e.Outcome.Loop:
		m.out.Print("An exception occurred during task execution. To see the full traceback, use -vvv. The error was: (traceback unavailable)", tone)
	}
	if e.Outcome.Status == event.Failed {
		word += "!"
	}
	m.out.Print(e.Host+" | "+word+" => "+strings.ReplaceAll(m.format.dumpFlat(reported(e), isVerbose(e.Outcome)), "\n", ""), tone)
}
