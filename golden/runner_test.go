package golden

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
)

const runnerJob = `
-- job/inventory/hosts --
a ansible_connection=local
b ansible_connection=local
-- job/env/extravars --
word: !unsafe "{{ as it is }}"
-- job/env/passwords --
'asked \[x\]: ': typed
-- job/env/settings --
job_timeout: 120
-- job/env/cmdline --
--forks 1 --diff --check
-- job/project/site.yml --
- {name: Batches, hosts: all, gather_facts: false, serial: 1, vars_prompt: [{name: asked, default: x, private: 'no'}], tasks: [debug: ]}
- name: Deploy
  hosts: all
  gather_facts: false
  roles: [app]
  tasks:
    - {name: Items, debug: {msg: "{{ item }}"}, with_items: [1, 2], when: item == 2, changed_when: true, notify: Handle}
    - {name: Secret, debug: {msg: hush}, no_log: true}
    - {name: Write, copy: {content: "new\n", dest: /nonexistent-file}}
    - include_tasks: more.yml
    - {name: Tolerated, fail: {msg: minor}, ignore_errors: true}
    - {name: Stop, fail: {msg: boom}, when: inventory_hostname == "b"}
  handlers:
    - {name: Handle, debug: {msg: handled}}
- hosts: nobody
-- job/project/more.yml --
- set_stats: {data: {total: 1}}
-- job/project/roles/app/tasks/main.yml --
- {name: Greet, debug: {var: word}}
`

// The job runs with the real ansible-runner, once on the reference and twice on playc.
func TestAnsibleRunner(t *testing.T) {
	runner := filepath.Join(cmp.Or(os.Getenv("PLAYC_RUNNER"), "/opt/playc-runner"), "ansible-runner")
	if _, err := os.Stat(runner); err != nil {
		t.Skip("needs ansible-runner, which tools/runner unpacks")
	}
	run := func(commands, script string) []string {
		p := newProject(t, runnerJob)
		p.env = append(p.env, "PATH="+commands+":"+os.Getenv("PATH"), "JOB_ID=7", "TERM=xterm", "runner="+runner)
		p.run(0, "/bin/sh", "-c", script+"; true")
		return artifacts(t, p)
	}
	const direct = "$runner run job -p site.yml --ident 1"
	want := run(reference(t), direct)
	if len(want) < 40 {
		t.Fatalf("the reference gave only %q", want)
	}
	for _, script := range []string{
		direct,
		"$runner transmit job -p site.yml | $runner worker --private-data-dir $PWD/worker | $runner process job --ident 1",
	} {
		got := run(binaries(t), script)
		if diff := gocmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-reference +playc):\n%s", script, diff)
		}
	}
}

// artifacts describes a job's outcome and each of its events, without what differs from run to run.
func artifacts(t *testing.T, p *project) []string {
	paths, err := filepath.Glob(filepath.Join(p.dir, "job/artifacts/*/job_events/*.json"))
	must(t, err)
	if len(paths) == 0 {
		paths, err = filepath.Glob(filepath.Join(p.dir, "job/artifacts/job_events/*.json"))
		must(t, err)
	}
	type runnerEvent struct {
		Event, UUID, Stdout string
		Counter             int
		Parent              string         `json:"parent_uuid"`
		Job                 int            `json:"job_id"`
		Data                map[string]any `json:"event_data"`
	}
	events := make([]runnerEvent, len(paths))
	for i, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		must(t, json.Unmarshal(text, &events[i]))
	}
	slices.SortFunc(events, func(a, b runnerEvent) int { return a.Counter - b.Counter })

	// Each engine has its own remarks, and the reference an empty diff for every loop item.
	events = slices.DeleteFunc(events, func(e runnerEvent) bool {
		return slices.Contains([]string{"verbose", "warning", "deprecated"}, e.Event) || e.Event == "runner_on_file_diff" && e.Data["diff"] == nil
	})
	// Hosts run side by side, so within a task only each host's own events have an order.
	for from := 0; from < len(events); from++ {
		to := from
		for to < len(events) && strings.HasPrefix(events[to].Event, "runner_") {
			to++
		}
		slices.SortStableFunc(events[from:to], func(a, b runnerEvent) int { return cmp.Compare(fmt.Sprint(a.Data["host"]), fmt.Sprint(b.Data["host"])) })
		from = to
	}

	var lines []string
	names := map[string]string{}
	for _, e := range events {
		names[e.UUID] = fmt.Sprint(e.Event, " ", e.Data["name"])
		_, repeat, _ := strings.Cut(e.UUID, "_")
		line := fmt.Sprintf("%s %s of job %d under %q:", e.Event, repeat, e.Job, names[e.Parent])
		for _, key := range slices.Sorted(maps.Keys(e.Data)) {
			switch v := e.Data[key]; {
			case strings.HasSuffix(key, "uuid") || slices.Contains([]string{"start", "end", "duration", "diff"}, key):
				line += " " + key
			case key == "task_path" || key == "included_file":
				line += " " + key + "=" + filepath.Base(v.(string))
			case key == "res":
				res := v.(map[string]any)
				line += fmt.Sprint(" res=", res["changed"], res["msg"], res["word"], res["censored"], res["item"], res["_ansible_no_log"])
				if items, ok := res["results"].([]any); ok {
					line += fmt.Sprint(" ", items[len(items)-1].(map[string]any)["_ansible_item_label"])
				}
			default:
				line += fmt.Sprint(" ", key, "=", v)
			}
		}
		if !strings.Contains(e.Stdout, "[ERROR]") && e.Event != "playbook_on_include" {
			line += fmt.Sprintf(" printed %q", e.Stdout)
		}
		lines = append(lines, line)
	}
	if len(paths) > 0 {
		dir, _ := filepath.Rel(p.dir, filepath.Dir(filepath.Dir(paths[0])))
		lines = append(lines, p.read(dir+"/status"), p.read(dir+"/rc"))
	}
	return lines
}
