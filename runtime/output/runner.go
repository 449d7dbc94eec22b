package output

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"playc/builtins/outfile"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/display"
	"playc/runtime/event"
)

const runnerFormat = "awx_display"

// runner speaks ansible-runner's protocol. Each event is a JSON file, and the
// text that it printed stands on stdout between two tokens, of which the first
// names the file. The tokens move the cursor back over themselves, so a terminal hides them.
type runner struct {
	out      *display.Display
	text     event.Consumer // prints the transcript
	dir      string
	jobIDs   *value.Dict
	maxRes   int
	adHoc    bool // AWX shows no play or task for an ad hoc command
	showArgs bool
	keepData func(name string) bool

	playbook, play *value.Dict // what every event within them carries
	taskIDs        map[*event.Task]string
	starts         map[any]*starts // by *ir.Play or *ir.Task
	items          loopItems
	lastTask       *event.Task
	problems       []event.Event // of a result that has not come yet
	err            error
}

func newRunner(s *setup) event.Consumer {
	env := func(name string) string {
		text, _ := s.Config.Env(name)
		return text
	}
	number := func(name, fallback string) int {
		n, err := strconv.Atoi(cmp.Or(env(name), fallback))
		if err != nil {
			s.errs = append(s.errs, fmt.Errorf("%s is %q, but must be a whole number", name, env(name)))
		}
		return n
	}
	r := &runner{
		out:      s.display,
		jobIDs:   value.NewDict(3),
		maxRes:   number("MAX_EVENT_RES", "700000"),
		showArgs: s.Config.Bool("DISPLAY_ARGS_TO_STDOUT"),
		taskIDs:  map[*event.Task]string{},
		starts:   map[any]*starts{},
		items:    loopItems{},
	}
	for _, id := range [...][2]string{{"JOB_ID", "job_id"}, {"AD_HOC_COMMAND_ID", "ad_hoc_command_id"}, {"PROJECT_UPDATE_ID", "project_update_id"}} {
		if env(id[0]) != "" {
			r.jobIDs.Set(id[1], value.Int(number(id[0], "")))
		}
	}
	r.adHoc = r.jobIDs.Has("ad_hoc_command_id")
	omit, onlyFailed := strings.EqualFold(env("RUNNER_OMIT_EVENTS"), "true"), strings.EqualFold(env("RUNNER_ONLY_FAILED_EVENTS"), "true")
	r.keepData = func(name string) bool {
		return !omit && (!onlyFailed || slices.Contains([]string{"runner_on_failed", "runner_on_async_failed", "runner_item_on_failed"}, name))
	}

	if dir := env("AWX_ISOLATED_DATA_DIR"); dir == "" {
		s.errs = append(s.errs, diag.Errorf(diag.Pos{}, "The %s callback needs AWX_ISOLATED_DATA_DIR, which ansible-runner sets.", runnerFormat))
	} else {
		r.dir = filepath.Join(dir, "job_events")
		s.errs = append(s.errs, os.MkdirAll(r.dir, 0o700))
	}
	name := "default"
	if r.adHoc {
		name = "minimal"
	}
	if original := env("ORIGINAL_STDOUT_CALLBACK"); original != runnerFormat {
		name = cmp.Or(original, name)
	}
	var err error
	if r.text, err = s.build(name, true); err == nil && r.text == nil {
		err = unknownFormat(name, true)
	}
	s.errs = append(s.errs, err)
	return r
}

func (r *runner) Consume(e *event.Event) {
	if e.Kind == event.Problem && e.Task != nil {
		r.problems = append(r.problems, *e)
		return
	}
	if e.Kind != event.Result && e.Kind != event.ItemResult && e.Kind != event.HostStart && e.Kind != event.HostDone {
		r.sendProblems()
	}
	name, data := r.describe(e)
	if name == "" {
		r.text.Consume(e)
		return
	}
	r.send(name, data, e)
}

func (r *runner) Flush() error { return cmp.Or(r.err, r.text.Flush()) }

func (r *runner) sendProblems() {
	problems := r.problems
	r.problems = nil
	for i := range problems {
		name, data := r.describe(&problems[i])
		r.send(name, data, &problems[i])
	}
}

func (r *runner) send(name string, data *value.Dict, e *event.Event) {
	id := value.Text(data.At("uuid"))
	envelope := r.jobIDs.Copy().Set("event", value.String(name)).Set("uuid", value.String(id))
	envelope.Set("pid", value.Int(os.Getpid())).Set("created", value.String(isoTime(e.Time)))
	for _, key := range [...]string{"task_uuid", "play_uuid", "playbook_uuid"} {
		if parent := textAt(data, key); parent != "" && parent != id {
			envelope.Set("parent_uuid", value.String(parent))
			break
		}
	}
	if level, ok := data.Delete("verbosity"); ok {
		envelope.Set("verbosity", level)
	}
	if !r.keepData(name) {
		data = value.NewDict(0)
	}
	style := jsonStyle{indent: oneLine, ascii: true, asWritten: true}
	text := dumpJSON(envelope.Set("event_data", data), style)
	if res, ok := data.Get("res"); ok && len(text) > r.maxRes && len(value.Repr(res)) > r.maxRes {
		data.Set("res", value.NewDict(0))
		text = dumpJSON(envelope, style)
	}
	err := outfile.Write(filepath.Join(r.dir, id+"-partial.json"), []byte(text), outfile.Options{Unsynced: true})
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("an event for ansible-runner is lost: %w", err)
	}

	r.token(`{"uuid": ` + strconv.Quote(id) + `}`)
	if e.Kind == event.Result || e.Kind == event.ItemResult {
		for i := range r.problems {
			r.text.Consume(&r.problems[i])
		}
		r.problems = nil
	}
	r.text.Consume(e)
	r.token(`{}`)
}

func (r *runner) token(json string) {
	token := []byte("\x1b[K")
	for chunk := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, []byte(json)), 78) {
		token = fmt.Appendf(token, "%s\x1b[%dD", chunk, len(chunk))
	}
	_, _ = r.out.Write(append(token, "\x1b[K"...)) // Flush reports the error
}
