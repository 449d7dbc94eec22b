package golden

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"playc/ir/value"
	"playc/runtime/engine"
	"playc/runtime/event"
	"playc/runtime/files"
	"playc/runtime/inventory"
)

// onEvent is a consumer that is only a function.
type onEvent func(*event.Event)

func (f onEvent) Consume(e *event.Event) { f(e) }
func (onEvent) Flush() error             { return nil }

// The first run lasts until it is cancelled, which the end of the second does.
func TestTwoRunsShareAProcess(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "site.yml")
	must(t, os.WriteFile(path, []byte(`
- hosts: all
  connection: local
  gather_facts: false
  tasks:
    - copy: {content: "{{ seconds }}", dest: "{{ playbook_dir }}/{{ inventory_hostname }}"}
    - {name: Sleep, command: "sleep {{ seconds }}"}
`), 0o644))
	run := func(ctx context.Context, host string, seconds int, events onEvent) (int, error) {
		loader := files.New(nil, nil, nil)
		hosts, err := inventory.Load(ctx, []string{host + ","}, inventory.Options{Files: loader})
		if err != nil {
			return 0, err
		}
		e := engine.New(engine.Options{Files: loader, Inventory: hosts, Events: events, ExtraVars: value.NewDict(1).Set("seconds", value.Int(seconds))})
		defer e.Close()
		program, err := e.Compile(ctx, path)
		if err != nil {
			return 0, err
		}
		return e.Run(ctx, program)
	}

	ctx, cancel := context.WithCancel(t.Context())
	var second sync.WaitGroup
	code, err := run(ctx, "slow", 300, func(e *event.Event) {
		if e.Kind == event.TaskStart && e.Task.Name == "Sleep" {
			second.Go(func() {
				defer cancel()
				if code, err := run(t.Context(), "quick", 0, func(*event.Event) {}); code != 0 || err != nil {
					t.Errorf("the second run gave %d, %v", code, err)
				}
			})
		}
	})
	cancel()
	second.Wait()
	if code == 0 && err == nil {
		t.Error("the first run did not notice that it was cancelled")
	}
	for host, want := range map[string]string{"slow": "300", "quick": "0"} {
		if got, _ := os.ReadFile(filepath.Join(dir, host)); string(got) != want {
			t.Errorf("%s has %q, want %q", host, got, want)
		}
	}
}
