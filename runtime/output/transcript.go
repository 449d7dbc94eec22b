package output

import (
	"fmt"
	"path/filepath"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/display"
	"playc/runtime/event"
)

// transcript is Ansible's default callback.
type transcript struct {
	out    *display.Display
	format *resultFormat
	check  bool

	showOK, showSkipped, showArgs, showStarts, showPaths, showCustom, markCheck bool
	failures                                                                    display.Where

	interleaved bool        // the play's hosts do not wait for each other
	announced   *event.Task // whose banner came last
}

func newTranscript(s *setup) *transcript {
	t := &transcript{
		out:         s.display,
		format:      chosenResultFormat(s.Config, "default"),
		check:       s.Check,
		showOK:      s.Config.Bool("default.display_ok_hosts"),
		showSkipped: s.Config.Bool("default.display_skipped_hosts"),
		showArgs:    s.Config.Bool("DISPLAY_ARGS_TO_STDOUT"),
		showStarts:  s.Config.Bool("default.show_per_host_start"),
		showPaths:   s.Config.Bool("default.show_task_path_on_failure"),
		showCustom:  s.Config.Bool("default.show_custom_stats"),
		markCheck:   s.Config.Bool("default.check_mode_markers"),
		failures:    display.ToStdout,
	}
	if s.Config.Bool("default.display_failed_stderr") {
		t.failures = display.ToStderr
	}
	return t
}

func (t *transcript) Flush() error { return t.out.Flush() }

func (t *transcript) Consume(e *event.Event) {
	switch e.Kind {
	case event.PlaybookStart:
		if t.out.Verbosity() > 1 {
			t.out.Banner("PLAYBOOK: " + filepath.Base(e.Path))
		}
		t.dryRunBanner()
	case event.PlayStart:
		t.playBanner(e.Play)
	case event.NoHostsMatched:
		t.out.Print("skipping: no hosts matched", display.Skip)
	case event.NoHostsRemaining:
		t.out.Banner("NO MORE HOSTS LEFT")
	case event.TaskStart:
		// If some results are hidden, a banner waits for the first that is not.
		if !t.interleaved && t.showOK && t.showSkipped {
			t.announced = nil
			t.announce(e.Task)
		}
	case event.HostStart:
		if t.showStarts {
			t.out.Print(fmt.Sprintf(" [started %s: %s on %s]", taskKind(e.Task), e.Task.Name, e.Host), display.OK)
		}
	case event.Result:
		t.result(e)
	case event.ItemResult:
		t.item(e)
	case event.Retry:
		t.retry(e)
	case event.Diff:
		t.diff(e, e.Outcome.Data)
	case event.AsyncPoll, event.AsyncOK, event.AsyncFailed:
		t.async(e)
	case event.Included:
		t.included(e)
	case event.Notified:
		if t.out.Verbosity() > 1 {
			t.out.PrintTo("NOTIFIED HANDLER "+e.Task.Name+" for "+e.Host, display.Verbose, display.ToStdout)
		}
	case event.Message:
		printMessage(t.out, e)
	case event.Problem:
		if e.Task != nil && e.Diagnostic.Severity == diag.Error {
			t.announce(e.Task)
		}
		printProblem(t.out, e, t.failures)
	case event.Recap:
		t.recap(e.Stats)
	}
}

func taskKind(task *event.Task) string {
	if task.Handler {
		return "HANDLER"
	}
	return "TASK"
}

func isInterleaved(play *event.Play) bool {
	strategy := play.Strategy[strings.LastIndexByte(play.Strategy, '.')+1:]
	return strategy == "free" || strategy == "host_pinned"
}

func (t *transcript) checkMark(check bool) string {
	if check && t.markCheck {
		return " [CHECK MODE]"
	}
	return ""
}

func (t *transcript) dryRunBanner() {
	if t.check && t.markCheck {
		t.out.Banner("DRY RUN")
	}
}

func (t *transcript) playBanner(play *event.Play) {
	t.interleaved = isInterleaved(play)
	title := "PLAY"
	if name := strings.TrimSpace(play.Name); name != "" {
		title += " [" + name + "]"
	}
	t.out.Banner(title + t.checkMark(play.Check))
}

// announce prints a task's banner, unless it was the last one.
func (t *transcript) announce(task *event.Task) {
	if last := t.announced; last == task || t.interleaved && last != nil && last.Pos == task.Pos && last.Name == task.Name {
		return
	}
	t.announced = task
	title, name := "TASK [", strings.TrimSpace(task.Name)
	if task.Handler {
		title = "RUNNING HANDLER ["
	}
	if t.showArgs && !task.NoLog {
		name += " " + argumentList(task)
	}
	t.out.Banner(title + name + "]" + t.checkMark(task.Check))
	if t.out.Verbosity() > 1 {
		t.printPath(task)
	}
}

func (t *transcript) printPath(task *event.Task) {
	if path := taskPath(task); path != "" {
		t.out.Print("task path: "+path, display.Debug)
	}
}

// detail is the result that follows a line at -v, or at once if its action asks for that.
func (t *transcript) detail(e *event.Event) string {
	outcome := e.Outcome
	if t.out.Verbosity() == 0 && !isVerbose(outcome) || outcome.Terse {
		return ""
	}
	data := t.format.tidied(e)
	if outcome.Loop {
		data.Delete("results")
	}
	return " => " + t.format.dump(data, isVerbose(outcome))
}

func isVerbose(outcome *event.Outcome) bool { return outcome.Verbose && !outcome.NoLog }

func okWord(outcome *event.Outcome) (string, display.Tone) {
	if outcome.Status == event.Changed {
		return "changed", display.Changed
	}
	return "ok", display.OK
}

func (t *transcript) result(e *event.Event) {
	outcome := e.Outcome
	switch outcome.Status {
	case event.OK, event.Changed:
		if outcome.Status == event.OK && !t.showOK && !e.Task.Include {
			return
		}
		t.announce(e.Task)
		if !outcome.Loop && !e.Task.Include {
			word, tone := okWord(outcome)
			t.out.Print(word+": ["+hostLabel(e)+"]"+t.detail(e), tone)
		}
		return
	case event.Skipped:
		if t.showSkipped {
			t.announce(e.Task)
			t.out.Print("skipping: ["+e.Host+"]"+t.detail(e), display.Skip)
		}
		return
	case event.Failed:
		t.announce(e.Task)
		data := t.format.tidied(e)
		if outcome.Loop && (data.Has("results") || outcome.NoLog) { // a loop of debug has lost them, and so fails once more
			break
		}
		if t.showPaths && t.out.Verbosity() < 2 {
			t.printPath(e.Task)
		}
		t.out.PrintTo("fatal: ["+hostLabel(e)+"]: FAILED! => "+t.format.dump(data, isVerbose(outcome)), display.Error, t.failures|display.ToLog)
	case event.Unreachable:
		t.announce(e.Task)
		t.out.PrintTo("fatal: ["+hostLabel(e)+"]: UNREACHABLE! => "+t.format.dump(reported(e), false), display.Unreachable, t.failures|display.ToLog)
	}
	if outcome.Ignored {
		t.out.Print("...ignoring", display.Skip)
	}
}

func (t *transcript) item(e *event.Event) {
	outcome := e.Outcome
	item := "(item=" + itemLabel(outcome) + ")"
	switch outcome.Status {
	case event.OK, event.Changed:
		if !e.Task.Include && (t.showOK || outcome.Status == event.Changed) {
			t.announce(e.Task)
			word, tone := okWord(outcome)
			t.out.Print(word+": ["+hostLabel(e)+"] => "+item+t.detail(e), tone)
		}
	case event.Skipped:
		if t.showSkipped {
			t.announce(e.Task)
			t.out.Print("skipping: ["+e.Host+"] => "+item+" "+t.detail(e), display.Skip)
		}
	case event.Failed, event.Unreachable:
		t.announce(e.Task)
		t.out.PrintTo("failed: ["+hostLabel(e)+"] "+item+" => "+t.format.dump(t.format.tidied(e), isVerbose(outcome)), display.Error, t.failures|display.ToLog)
	}
}

func (t *transcript) retry(e *event.Event) {
	retries, _ := e.Outcome.Data.At("retries").(value.Int)
	attempts, _ := e.Outcome.Data.At("attempts").(value.Int)
	name := ownName(e.Task)
	if name == e.Task.Action { // a task with no name keeps its role's
		name = e.Task.Name
	}
	line := fmt.Sprintf("FAILED - RETRYING: [%s]: %s (%d retries left).", hostLabel(e), name, retries-attempts)
	if (t.out.Verbosity() > 2 || isVerbose(e.Outcome)) && !e.Outcome.Terse {
		line += "Result was: " + t.format.dump(reported(e), isVerbose(e.Outcome))
	}
	t.out.Print(line, display.Debug)
}

func (t *transcript) diff(e *event.Event, data *value.Dict) {
	if !value.Truth(data.At("changed")) {
		return
	}
	if pieces := t.format.diffPieces(data.At("diff")); len(pieces) > 0 {
		t.announce(e.Task)
		t.out.PrintPieces(pieces)
	}
}

func jobID(data *value.Dict) value.Value {
	if inner, ok := data.At("async_result").(*value.Dict); ok && !value.Truth(data.At("ansible_job_id")) {
		data = inner
	}
	return data.At("ansible_job_id")
}

func (t *transcript) async(e *event.Event) {
	data := e.Outcome.Data
	job := " on " + e.Host + ": jid=" + value.Text(jobID(data))
	switch e.Kind {
	case event.AsyncPoll:
		t.out.Print("ASYNC POLL"+job+" started="+value.Text(data.At("started"))+" finished="+value.Text(data.At("finished")), display.Debug)
	case event.AsyncOK:
		t.out.Print("ASYNC OK"+job, display.Debug)
	default:
		t.out.Print("ASYNC FAILED"+job, display.Debug)
	}
}

func (t *transcript) included(e *event.Event) {
	line := "included: " + e.Path + " for " + strings.Join(e.Hosts, ", ")
	if outcome := e.Outcome; outcome != nil && outcome.InLoop && (outcome.NoLog || outcome.Label != nil && value.Truth(outcome.Label)) {
		line += " => (item=" + itemLabel(outcome) + ")"
	}
	t.out.Print(line, display.Included)
}

// printMessage prints an event of that kind, as every format does.
func printMessage(d *display.Display, e *event.Event) {
	if e.Verbosity == 0 {
		d.Print(e.Text, display.Plain)
	} else {
		d.Verbose(e.Verbosity, e.Text)
	}
}

// printProblem prints an event of that kind. The error of a failed task goes where its result does.
func printProblem(d *display.Display, e *event.Event, failures display.Where) {
	if e.Task == nil || e.Diagnostic.Severity != diag.Error {
		d.Report(e.Diagnostic)
		return
	}
	if d.FormerWords() {
		return // the result says it all
	}
	problem := *e.Diagnostic // it says what its result does, which the reference prints whole
	if e.Task.NoLog {        // the task's lines may hold what it hides
		problem.Pos, problem.Notes = diag.Pos{}, append([]diag.Note{{Pos: problem.Pos, Text: "the task is here"}}, problem.Notes...)
	}
	d.ReportTo(&problem, failures)
}
