package engine_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"playc/runtime/engine"
	"playc/runtime/event"
	"playc/runtime/transport/sshtest"
)

// meddling writes a play whose hosts affect one another through a shared folder, commands, delegation and handlers.
func meddling(seed uint64) map[string]string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 2)), files: map[string]string{}}
	var tasks []any
	for range 14 {
		path := "{{ playbook_dir }}/shared/" + pick(g, "x", "y")
		look := []any{obj{"stat": obj{"path": path}, "register": "seen"}, obj{"debug": obj{"msg": "{{ seen.stat.checksum | default('none') }}"}}}
		change := pick(g,
			obj{"copy": obj{"dest": path, "content": pick(g, "one\n", "two\n")}},
			obj{"lineinfile": obj{"path": path, "line": "{{ item }}", "create": true}, "loop": []string{"one", "two", "one"}},
			obj{"file": obj{"path": path, "state": "absent"}},
			obj{"shell": "echo {{ inventory_hostname }} >> " + path, "changed_when": false},
			obj{"shell": "echo made > " + path, "args": obj{"creates": path}},
			obj{"set_fact": obj{"piped": "{{ lookup('pipe', 'echo piped >> ' ~ playbook_dir ~ '/shared/x') }}"}},
			obj{"meta": "flush_handlers"},
		)
		// One host changes things at a time, so that the plain run has only one possible outcome.
		change["when"] = "inventory_hostname == '" + pick(g, "a", "b") + "'"
		if change["meta"] == nil && g.chance(30) {
			change["delegate_to"], change["notify"] = pick(g, "localhost", "a"), "wipe"
		}
		if tasks = append(tasks, change); g.chance(60) {
			tasks = append(tasks, look...)
		}
	}
	wipe := obj{"name": "wipe", "file": obj{"path": "{{ playbook_dir }}/shared/y", "state": "absent"}, "run_once": true}
	g.save("site.yml", []any{obj{"hosts": "all", "gather_facts": false, "tasks": tasks, "handlers": []any{wipe}}})
	return g.files
}

type timings struct {
	event.Consumer
	used *int
}

func (c timings) Consume(ev *event.Event) {
	if c.Consumer.Consume(ev); ev.Kind == event.Recap {
		for _, timing := range ev.Stats.Timing {
			if timing.Name == "run-ahead answers used" {
				*c.used += timing.Count
			}
		}
	}
}

// compareWithPlain runs each generated play with and without run-ahead, and returns the differences.
func compareWithPlain(t *testing.T, plays uint64, stopAtFirst bool) (diffs []string, used int) {
	server := sshtest.Start(t, sshtest.Options{})
	for seed := range plays {
		p := newProject(t, meddling(seed))
		p.write(map[string]string{"hosts": "a " + server.InventoryVars() + "\nb " + server.InventoryVars() + "\n"})
		p.tweak = func(o *engine.Options) { o.Events = timings{o.Events, &used} }
		run := func(env ...string) []string {
			shared := filepath.Join(p.dir, "shared")
			if err := os.RemoveAll(shared); err != nil {
				t.Fatal(err)
			}
			p.write(map[string]string{"shared/x": "one\n"})
			printed, code := p.run(env...)
			if code != 0 {
				t.Fatalf("exit %d:\n%s", code, printed)
			}
			state := ending(printed, code)
			for _, name := range []string{"x", "y"} {
				content, err := fs.ReadFile(os.DirFS(shared), name)
				state = append(state, fmt.Sprintf("%s: %q %v", name, content, err == nil))
			}
			return state
		}
		if diff := cmp.Diff(run("PLAYC_OPTIMIZE=0"), run()); diff != "" {
			if diffs = append(diffs, fmt.Sprintf("seed %d (-plain +ahead):\n%s", seed, diff)); stopAtFirst {
				break
			}
		}
	}
	return diffs, used
}

func TestRunAheadIsInvisible(t *testing.T) {
	diffs, used := compareWithPlain(t, 20, false)
	if len(diffs) > 0 {
		t.Error(strings.Join(diffs, "\n"))
	}
	if used == 0 {
		t.Error("no answer was used, so nothing was shown")
	}
}

func TestRunAheadShowsWithoutTheChangeCount(t *testing.T) {
	defer engine.IgnoreChangeCount()()
	if diffs, _ := compareWithPlain(t, 25, true); len(diffs) == 0 {
		t.Error("the generated plays cannot tell stale answers from fresh ones")
	}
}
