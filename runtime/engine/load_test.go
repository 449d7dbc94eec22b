package engine_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"playc/golden/generate"
	"playc/ir/diag"
	"playc/optimize"
)

func TestBadPlaybooksNameThePlace(t *testing.T) {
	for _, c := range []struct {
		playbook, want string
		exit           int
	}{
		{"- hosts: all\n  task: []", "site.yml:2:3 'task' is not a valid attribute for a Play did you mean 'tasks'?", 4},
		{"- hosts: all\n  tasks:\n  - debug:\n    wen: true", "site.yml:4:5 conflicting action statements: debug, wen is 'wen' meant to be the keyword 'when'?", 4},
		{"- hosts: all\n  tasks:\n  - include_tasks: x.yml\n    become: true", "site.yml:4:5 'become' is not a valid attribute for a TaskInclude put it under", 4},
		{"- hosts: all\n  tasks:\n  - import_tasks: self.yml", "self.yml:1:3 A recursion loop was detected", 1},
		{"- import_playbook: site.yml", "site.yml:1:3 A recursion loop was detected", 1},
		{"- hosts: all\n  tasks:\n  - import_tasks: gone.yml", "site.yml:3:5 ", 1},
		{"- tasks: []", "site.yml:1:3 The field 'hosts' is required", 4},
	} {
		p := newProject(t, map[string]string{"site.yml": c.playbook, "self.yml": "- import_tasks: self.yml"})
		_, err := p.compile(p.open(&bytes.Buffer{}))
		d, ok := errors.AsType[*diag.Diagnostic](err)
		if !ok {
			t.Errorf("%q: got %v", c.playbook, err)
			continue
		}
		if got := fmt.Sprint(d.Pos, " ", d.Text, " ", d.Hint); !strings.Contains(got, c.want) || diag.ExitCode(err) != c.exit {
			t.Errorf("%q: exit %d, %s", c.playbook, diag.ExitCode(err), got)
		}
	}
}

// FuzzLoader checks that whatever loads gives IR that the verifier accepts after every pass.
func FuzzLoader(f *testing.F) {
	f.Add("- hosts: all\n  roles: [{role: r, x: 1}]\n  tasks:\n  - block: [{command: a=b c, with_items: [1], until: x}]\n    rescue: [meta: end_host]\n")
	f.Add("- hosts: all\n  handlers: [{block: [{name: h, local_action: ping data=1}]}]\n  module_defaults: {ping: {}}\n  tasks: [{include_role: {name: r}, loop: [1], loop_control: {label: '{{ x'}}]\n")
	f.Add(generate.Playbook(1)["site.yml"])
	f.Fuzz(func(t *testing.T, text string) {
		p := newProject(t, map[string]string{"site.yml": text, "roles/r/tasks/main.yml": "- debug:"})
		if strings.Contains(text, "/") || strings.Contains(text, "lookup") || strings.Contains(text, "q(") || strings.Contains(text, "query") {
			return // it could read or run something outside the project
		}
		e := p.open(&bytes.Buffer{})
		program, err := p.compile(e)
		if err != nil {
			return
		}
		_ = e.Project().Preflight(t.Context(), program) // it must not panic, whatever it finds
		options := e.Project().OptimizeOptions()
		options.Verify = true
		if err := optimize.Program(program, options); err != nil {
			t.Fatal(err)
		}
	})
}
