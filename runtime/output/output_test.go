package output

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/config"
	"playc/runtime/display"
	"playc/runtime/event"
)

// What the formats print is recorded from the reference, under golden/cases/cli.
// These tests are about what playc adds.

func settings(t *testing.T, environ ...string) *config.Config {
	t.Helper()
	cfg, err := config.Load(append(environ, "HOME="+t.TempDir()), t.TempDir(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// printed returns both streams, in the order in which they were written.
func printed(t *testing.T, style display.Style, events ...*event.Event) string {
	t.Helper()
	var out strings.Builder
	consumer, err := New(display.New(&out, &out, style), Options{Config: style.Config})
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range events {
		consumer.Consume(e)
	}
	if err := consumer.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestHostsCannotDriveTheTerminal(t *testing.T) {
	const attack = "\x1b]0;title\a\x1b[2J\u009b2J\rhidden\b"
	text := value.String(attack)
	task := &event.Task{Name: attack, Action: "shell"}
	diff := value.NewDict(3).Set("before", value.String("a\n")).Set("after", text).Set("prepared", text)
	data := value.NewDict(3).Set("stdout", text).Set("changed", value.True).Set("diff", diff)
	outcome := &event.Outcome{Status: event.Changed, Data: data, Label: text, Verbose: true}
	for _, format := range []string{"default", "minimal", "oneline", "debug", "yaml", "jsonl"} {
		got := printed(t, display.Style{Config: settings(t, "ANSIBLE_STDOUT_CALLBACK="+format, "NO_COLOR=1"), Columns: 80},
			&event.Event{Kind: event.PlayStart, Play: &event.Play{Name: attack}},
			&event.Event{Kind: event.TaskStart, Task: task},
			&event.Event{Kind: event.Diff, Task: task, Host: attack, Outcome: outcome},
			&event.Event{Kind: event.ItemResult, Task: task, Host: attack, Outcome: outcome},
			&event.Event{Kind: event.Problem, Diagnostic: diag.Warnf(diag.Pos{}, "%s", attack)},
			&event.Event{Kind: event.Result, Task: task, Host: attack, Outcome: outcome},
			&event.Event{Kind: event.Recap, Stats: &event.Stats{Hosts: []event.HostStats{{Name: attack}}}},
		)
		if strings.ContainsAny(got, "\x1b\a\u009b\r\b") || !strings.Contains(got, `\u001b[2J`) {
			t.Errorf("%s printed %q", format, got)
		}
	}
}

func TestWarningsComeOnceAndInOrder(t *testing.T) {
	warning := &event.Event{Kind: event.Problem, Diagnostic: diag.Warnf(diag.Pos{}, "mind")}
	got := printed(t, display.Style{}, &event.Event{Kind: event.Message, Text: "one"}, warning, &event.Event{Kind: event.Message, Text: "two"}, warning)
	if want := "one\n" + diag.Render(warning.Diagnostic) + "two\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTreeStaysInItsFolder(t *testing.T) {
	dir := t.TempDir()
	cfg := settings(t, "ANSIBLE_CALLBACKS_ENABLED=tree", "ANSIBLE_CALLBACK_TREE_DIR="+filepath.Join(dir, "tree"))
	got := printed(t, display.Style{Config: cfg}, &event.Event{Kind: event.Result, Task: &event.Task{}, Host: "../out", Outcome: &event.Outcome{}})
	if _, err := os.Stat(filepath.Join(dir, "out")); !errors.Is(err, os.ErrNotExist) || !strings.Contains(got, "is not saved") {
		t.Errorf("stat: %v; printed %q", err, got)
	}
}

func TestTaskTimesAddUpBatchesAndRank(t *testing.T) {
	start := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	task := func(name string, second int) *event.Event {
		return &event.Event{Kind: event.TaskStart, Task: &event.Task{Name: name}, Time: start.Add(time.Duration(second) * time.Second)}
	}
	got := printed(t, display.Style{Config: settings(t, "ANSIBLE_CALLBACKS_ENABLED=ansible.posix.profile_tasks,timer")},
		task("once", 0), task("twice", 40), task("twice", 70), &event.Event{Kind: event.Recap, Stats: &event.Stats{}, Time: start.Add(95 * time.Second)})
	for _, want := range []string{
		"Friday 02 January 2026  03:05:15 +0000 (0:00:30.000)       0:01:10.000 ******** \n",
		"twice " + strings.Repeat("-", 66) + " 55.00s\nonce ",
		"Playbook run took 0 days, 0 hours, 1 minutes, 35 seconds\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("missing %q in:\n%s", want, got)
		}
	}
}

func BenchmarkTranscript(b *testing.B) {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		b.Fatal(err)
	}
	defer null.Close()
	consumer, _ := New(display.New(null, null, display.Style{}), Options{})
	e := &event.Event{Kind: event.Result, Task: &event.Task{Name: "task"}, Host: "web1", Outcome: &event.Outcome{}}
	b.ReportAllocs()
	for b.Loop() {
		consumer.Consume(e)
	}
}
