package compose

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// event is one thing that Compose says of a resource.
type event struct{ kind, id, status, message string }

// report is all that it says.
type report struct {
	events   []event
	warnings []string
}

const (
	unknown = "unknown"
	layer   = "image-layer"

	pulling  = "Pulling"
	building = "Building"
	failed   = "Error"
	warning  = "Warning"
)

var (
	kinds     = []string{"Network", "Image", "Volume", "Container", "Service"}
	work      = []string{"Creating", "Starting", "Restarting", "Stopping", "Killing", "Removing", "Recreate", pulling, building}
	layerWork = []string{"Pulling fs layer", "Waiting", "Downloading", "Verifying Checksum", "Extracting", "Working"}
	layerDone = []string{"Already exists", "Download complete", "Pull complete"}
	outcomes  = []string{
		"Started", "Healthy", "Exited", "Restarted", "Running", "Created", "Stopped", "Killed", "Removed", "Recreated", "Pulled", "Built",
		"Waiting", failed, warning,
	}
)

func isStatus(text string) bool {
	return slices.Contains(work, text) || slices.Contains(outcomes, text)
}

func (e event) isWork() bool {
	if e.kind == layer {
		return slices.Contains(layerWork, e.status)
	}
	return slices.Contains(work, e.status)
}

func (r *report) add(e event) {
	if r.events = append(r.events, e); e.status == warning || e.status == "" && e.message != "" {
		r.warnings = append(r.warnings, "Docker compose: "+e.kind+" "+cmp.Or(e.id, "None")+": "+e.message)
	}
}

func (r *report) unreadable(line string) {
	r.warnings = append(r.warnings, "Cannot parse event from line: "+strconv.Quote(line))
}

// errors words the events that are errors.
func (r *report) errors() string {
	var lines []string
	for _, e := range r.events {
		if e.status != failed {
			continue
		}
		subject := "General error"
		if e.id != "" {
			subject = "Error when processing " + strings.TrimPrefix(e.kind+" ", unknown+" ") + e.id
		}
		lines = append(lines, subject+": "+cmp.Or(e.message, e.status))
	}
	return strings.Join(lines, "\n")
}

// message is a line of --progress json, or of Compose's log in that mode.
type message struct {
	ID, Status, Text, Message, Level, Msg string
	Parent                                string `json:"parent_id"`
	Tail, Error                           bool
}

// readJSON reads the output of Compose 2.29 and later.
func readJSON(output string) (r report) {
	for line := range strings.Lines(output) {
		var m message
		line = strings.TrimSpace(line)
		if text, ok := strings.CutPrefix(line, "Warning: "); ok {
			r.add(event{unknown, "", warning, text})
		} else if json.Unmarshal([]byte(line), &m) != nil {
			r.unreadable(line)
		} else if !strings.HasSuffix(m.ID, "==>") { // the steps of a dry build
			r.add(m.event())
		}
	}
	return r
}

func (m *message) event() event {
	e := event{unknown, m.ID, m.Status, m.Text}
	kind, id, hasKind := strings.Cut(m.ID, " ")
	image, ofImage := strings.CutPrefix(m.Parent, "Image ")
	service, isBuild := strings.CutPrefix(m.Text, "build service ")
	switch {
	case m.Tail && strings.HasPrefix(strings.ToLower(m.Text), "warning:"):
		return event{unknown, "", warning, strings.TrimSpace(m.Text[strings.IndexByte(m.Text, ':')+1:])}
	case m.Tail:
		return event{unknown, "", failed, m.Text}
	case m.Error:
		return event{unknown, m.ID, failed, m.Message}
	case isBuild && m.ID == " ":
		return event{"service", service, building, ""}
	case ofImage && (m.Status == "Working" || m.Status == "Done"):
		e.kind, e.id = layer, image
	case hasKind:
		if e.id = id; slices.Contains(kinds, kind) {
			e.kind = strings.ToLower(kind)
		}
	case m.Text == pulling || m.Text == "Pulled":
		e = event{"image", m.ID, m.Text, m.Status}
	case m.Text != "Working" && slices.Contains(layerWork, m.Text) || slices.Contains(layerDone, m.Text):
		e = event{layer, m.ID, m.Text, m.Status}
	case m.Status == "" && strings.HasPrefix(m.Text, "Skipped - "):
		e.status = "Skipped"
	case m.Level == "warning":
		e.status, e.message = warning, m.Msg
	case m.Level == "error":
		e.status, e.message = failed, m.Msg
	}
	if !isStatus(e.status) && isStatus(e.message) { // releases differ in which field has it
		e.status, e.message = e.message, e.status
	}
	return e
}

// readText reads the output of earlier releases. What follows an error belongs to it, and a failure's last line is one.
func readText(output string, isFailure bool) (r report) {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	for i, line := range lines {
		line = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "DRY-RUN MODE -"))
		_, logged, isWarning := strings.Cut(line, " level=warning msg=")
		switch e, isEvent := textEvent(line); {
		case line == "" || strings.HasPrefix(line, "==>"):
		case isEvent:
			r.add(e)
		case isWarning && strings.HasPrefix(line, "time="):
			if quoted, err := strconv.QuotedPrefix(logged); err == nil {
				logged, _ = strconv.Unquote(quoted)
			}
			r.warnings = append(r.warnings, logged)
		case len(r.events) > 0 && r.events[len(r.events)-1].status == failed:
			last := &r.events[len(r.events)-1]
			last.message = strings.TrimPrefix(last.message+"\n"+line, "\n")
		case strings.HasPrefix(line, "Error ") || len(lines) == 1 || isFailure && i == len(lines)-1:
			r.add(event{unknown, "", failed, line})
		default:
			r.unreadable(line)
		}
	}
	return r
}

func cutWord(text string) (word, rest string) {
	word, rest, _ = strings.Cut(text, " ")
	return word, strings.TrimSpace(rest)
}

func textEvent(line string) (event, bool) {
	first, rest := cutWord(line)
	second, tail := cutWord(rest)
	switch {
	case slices.Contains(kinds, first) && isStatus(tail):
		return event{strings.ToLower(first), second, tail, ""}, true
	case slices.Contains(kinds, first) && tail != "":
		return event{strings.ToLower(first), second, "", tail}, true
	case rest == pulling || rest == "Pulled":
		return event{"service", first, rest, ""}, true
	case second == failed || second == warning || second == "Skipped":
		return event{unknown, first, second, tail}, true
	case first == "build" && second == "service":
		return event{"service", tail, building, ""}, true
	}
	for _, status := range slices.Concat(layerWork, layerDone) {
		if progress, ok := strings.CutPrefix(rest, status); ok && (progress == "" || strings.IndexAny(strings.TrimSpace(progress), "[0123456789") == 0) {
			return event{layer, first, status, ""}, true
		}
	}
	return event{}, false
}
