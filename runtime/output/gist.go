package output

import (
	"playc/ir/value"
	"playc/runtime/config"
	"playc/runtime/display"
	"playc/runtime/event"
)

// Gist is an ad hoc result without its host, and without the times that differ for each.
type Gist struct {
	Word string // such as CHANGED
	Tone display.Tone
	Code string // a command's exit code, or ""
	Text string
	Data *value.Dict
}

// Gists returns the function that gives a result's Gist, in the result format that the settings choose.
func Gists(cfg *config.Config) func(*event.Event) Gist {
	format := chosenResultFormat(cfg, "minimal")
	return func(e *event.Event) (g Gist) {
		g.Word, g.Tone = statusWord(e.Outcome.Status)
		g.Data = without(public(format.tidied(e)), "invocation", "exception", "warnings", "deprecations", "diff", "stdout_lines", "stderr_lines")
		switch data := e.Outcome.Data; {
		case ranCommand(e) && !e.Outcome.NoLog:
			g.Data = filtered(data, func(key string) bool { return key == "rc" || key == "stdout" || key == "stderr" || key == "msg" })
			g.Code = textAt(data, "rc")
			for _, key := range [...]string{"stdout", "stderr", "msg"} {
				if text := textAt(data, key); text != "" {
					g.Text += text + "\n"
				}
			}
		case e.Outcome.Status == event.Unreachable:
			g.Text = textAt(data, "msg") + "\n"
		case e.Outcome.Status != event.Skipped:
			g.Text = format.dumpIndented(g.Data, 4) + "\n"
		}
		return g
	}
}
