// Package output has the formats, which turn a run's events into what a user or a calling program reads.
//
// Each is an event.Consumer that prints through a display.Display. Text that mirrors Ansible
// keeps Ansible's wording to the byte, because other programs parse it.
package output

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/runtime/display"
	"playc/runtime/event"
)

// Format describes a built-in format.
type Format struct {
	Name    string // in full; the last part alone will do
	Stdout  bool   // it writes the transcript, and so excludes the others that do
	Summary string
	build   func(*setup) event.Consumer
}

// Formats lists the built-in formats.
func Formats() []Format {
	return []Format{
		{"ansible.builtin.default", true, "The transcript of plays, tasks and results", func(s *setup) event.Consumer { return newTranscript(s) }},
		{"ansible.builtin.minimal", true, "Results only, as for ad hoc commands", newMinimal},
		{"ansible.builtin.oneline", true, "One line for each result", newOneLine},
		{"ansible.posix.debug", true, "The transcript, with output and messages set apart as text", newDebug},
		{"ansible.posix.json", true, "The whole run as one JSON document", newJSON},
		{"ansible.posix.jsonl", true, "One line of JSON for each event", newJSONLines},
		{"community.general.yaml", true, "The transcript, with results as YAML", newYAML},
		{runnerFormat, true, "Events for ansible-runner and AWX", newRunner},
		{"ansible.builtin.junit", false, "A JUnit report, with a test case for each task and host", newJUnit},
		{"ansible.builtin.tree", false, "Each host's last result in a file", newTree},
		{"ansible.posix.profile_tasks", false, "The time of each task, and the slowest at the end", newTaskTimes},
		{"ansible.posix.timer", false, "The time of the whole run", newTimer},
	}
}

func findFormat(name string) (Format, bool) {
	name = strings.TrimPrefix(name, "ansible.legacy.")
	for _, format := range Formats() {
		if format.Name == name || format.Name[strings.LastIndexByte(format.Name, '.')+1:] == name {
			return format, true
		}
	}
	return Format{}, false
}

// builtin is findFormat, unless the user's own callback hides it. ansible-runner brings its own, which playc's stands in for.
func (s *setup) builtin(name string) (Format, bool) {
	format, ok := findFormat(name)
	if ok && format.Name != runnerFormat && s.Hidden != nil && s.Hidden(name) {
		return Format{}, false
	}
	return format, ok
}

// New returns the consumer that prints a run in the chosen formats.
func New(out *display.Display, opts Options) (event.Consumer, error) {
	s := &setup{Options: opts, display: out}
	var all Tee
	if !opts.AdHoc && s.Config.Bool("RETRY_FILES_ENABLED") {
		all = append(all, &retryFile{out: out, dir: s.Config.String("RETRY_FILES_SAVE_PATH")})
	}
	name := cmp.Or(s.Config.String("DEFAULT_STDOUT_CALLBACK"), "default")
	main, err := opts.Stdout, error(nil)
	if main == nil {
		main, err = s.build(name, true)
	}
	if err != nil {
		return nil, err
	} else if main == nil {
		return nil, unknownFormat(name, true)
	}
	all = append(all, main)

	var seen []string
	for _, name := range s.Config.List("CALLBACKS_ENABLED") {
		format, builtin := s.builtin(name)
		key := cmp.Or(format.Name, name)
		if builtin && format.Stdout || slices.Contains(seen, key) {
			continue
		}
		seen = append(seen, key)
		if extra, err := s.build(name, false); err != nil {
			return nil, err
		} else if extra != nil {
			all = append(all, extra)
		} else { // the reference too goes on without it
			problem := unknownFormat(name, false)
			problem.Severity = diag.Warning
			out.Report(problem)
		}
	}
	return all, errors.Join(s.errs...)
}

func (s *setup) build(name string, stdout bool) (event.Consumer, error) {
	if format, ok := s.builtin(name); ok && format.Stdout == stdout {
		return format.build(s), nil
	} else if !ok && s.Foreign != nil {
		return s.Foreign(name, stdout)
	}
	return nil, nil
}

func unknownFormat(name string, stdout bool) *diag.Diagnostic {
	var known []string
	for _, format := range Formats() {
		if format.Stdout == stdout {
			known = append(known, format.Name[strings.LastIndexByte(format.Name, '.')+1:])
		}
	}
	problem := &diag.Diagnostic{Text: fmt.Sprintf("Could not load '%s' callback plugin.", name)}
	return problem.WithHint("Built in are: %s.", strings.Join(known, ", "))
}

// Tee hands each event to several consumers, in order.
type Tee []event.Consumer

// Consume hands e to each consumer.
func (t Tee) Consume(e *event.Event) {
	for _, consumer := range t {
		consumer.Consume(e)
	}
}

// Flush flushes each consumer.
func (t Tee) Flush() error {
	var err error
	for _, consumer := range t {
		err = errors.Join(err, consumer.Flush())
	}
	return err
}

func newDebug(s *setup) event.Consumer {
	t := newTranscript(s)
	t.format.textApart = true
	return t
}

func newYAML(s *setup) event.Consumer {
	t := newTranscript(s)
	t.format.yaml, t.format.pretty = true, true
	return t
}
