package engine_test

import (
	"bytes"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"playc/golden/generate"
	"playc/optimize"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first generated playbook")
	seeds     = flag.Uint64("seeds", 150, "how many playbooks to generate")
)

func TestGeneratedPlaybooks(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := newProject(t, generate.Playbook(seed))
			e := p.open(&bytes.Buffer{})
			program, err := p.compile(e)
			if err != nil {
				t.Fatal(err)
			}
			options := e.Project().OptimizeOptions()
			options.Verify = true
			if err := optimize.Program(program, options); err != nil {
				t.Fatal(err)
			}
			got := ending(p.run())
			if diff := cmp.Diff(ending(p.run("PLAYC_OPTIMIZE=0", "ANSIBLE_FORKS=1")), got); diff != "" {
				t.Errorf("optimization shows (-plain +optimized):\n%s", diff)
			}
		})
	}
}

func ending(printed string, code int) []string {
	return append(strings.Split(generate.Transcript(printed), "\n"), fmt.Sprint("exit ", code))
}

func TestManyHostsUnderEachStrategy(t *testing.T) {
	const hosts = 120
	for _, strategy := range []string{"linear", "free", "host_pinned", "debug"} {
		t.Run(strategy, func(t *testing.T) {
			p := newProject(t, map[string]string{
				"hosts":                     fmt.Sprintf("[web]\nh[001:%03d] ansible_connection=local\n", hosts),
				"part.yml":                  `[{set_fact: {seen: "{{ seen | default([]) + [item] }}"}, changed_when: true, notify: done}]`,
				"roles/r/tasks/main.yml":    `[{debug: {msg: "{{ own }} {{ ansible_play_hosts | length }}"}, changed_when: true, notify: own}]`,
				"roles/r/defaults/main.yml": `own: "{{ inventory_hostname }}"`,
				"roles/r/handlers/main.yml": `[{name: own, debug: {}}]`,
				"site.yml": `
- hosts: web
  gather_facts: false
  strategy: ` + strategy + `
  handlers: [{name: done, assert: {that: "seen == [1, 2]"}}]
  tasks:
    - group_by: {key: "g{{ inventory_hostname[-1] }}"}
    - {include_tasks: part.yml, loop: [1, 2]}
    - include_role: {name: r, public: true}
    - debug: {msg: "{{ groups.web | map('extract', hostvars) | map(attribute='seen', default=[]) | length }}"}
    - block: [{fail: {}, debugger: never}]
      rescue: [{ping: {}, throttle: 7, register: pong}]
    - {set_fact: {shared: 1}, delegate_to: h001, delegate_facts: true}
`})
			printed, code := p.run()
			const recap = "ok=12   changed=4    unreachable=0    failed=0    skipped=0    rescued=1"
			if n := strings.Count(printed, recap); code != 0 || n != hosts {
				t.Errorf("exit %d, %d hosts with the right recap:\n%s", code, n, printed[max(0, len(printed)-1500):])
			}
		})
	}
}
