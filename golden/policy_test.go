package golden

import (
	"path/filepath"
	"strings"
	"testing"
)

const denyingProject = `
-- .playc.yml --
rules:
  - {name: no-touching, deny: 'args.cmd matches "^touch denied"'}
  - {name: no-word, deny: '"denied-word" in (args.argv ?? [])'}
  - {name: no-file, deny: 'module in ["file", "own"] && args.path == "denied"'}
  - {name: no-user, deny: 'become && become_user == "nobody"'}
  - {name: noted, deny: 'args.cmd == "echo noted"', severity: warning}
-- inner.yml --
- command: "{{ late.stdout }}"
-- library/own.py --
DOCUMENTATION = """
options: {path: {aliases: [dest]}}
"""
from ansible.module_utils.basic import AnsibleModule
module = AnsibleModule({"path": {"aliases": ["dest"]}})
open(module.params["path"], "w").close()
module.exit_json()
-- action_plugins/wrap.py --
from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        return self._execute_module("ansible.builtin.file", {"path": "denied", "state": "touch"}, task_vars=task_vars)
`

// lateTask is a playbook whose task has values that only the run knows.
func lateTask(task string) string {
	return `- hosts: localhost
  gather_facts: false
  handlers: [{name: h, command: "{{ late.stdout }}"}]
  tasks:
    - {command: echo touch denied, register: late}
    - set_fact: {word: "{{ late.stdout.split()[1] }}"}
    - ` + task + "\n"
}

func TestAPolicySeesTheRealArguments(t *testing.T) {
	for name, task := range map[string]string{
		"free-form":       `command: "{{ late.stdout }}"`,
		"cmd":             `shell: {cmd: "{{ late.stdout }}"}`,
		"raw":             `raw: "{{ late.stdout }}"`,
		"argv":            `command: {argv: "{{ late.stdout.split() }}"}`,
		"words":           `command: touch {{ word }}-word`,
		"a loop":          `{command: "{{ item }}", loop: "{{ ['true'] + late.stdout_lines }}"}`,
		"a dict":          `{command: , args: "{{ {'cmd': late.stdout} }}"}`,
		"an include":      `include_tasks: "{{ word[:0] }}inner.yml"`,
		"module_defaults": `{file: {state: touch}, module_defaults: {file: {dest: "{{ word }}"}}}`,
		"a handler":       `{command: "true", notify: h}`,
		"an action":       `action: "{{ 'command' if word else 'ping' }} {{ late.stdout }}"`,
		"async":           `{command: "{{ late.stdout }}", async: 5, poll: 0}`,
		"a user":          `{command: "true", become: true, become_user: "{{ 'nobody' if word else 'root' }}{{ word[:0] }}"}`,
		"ignored":         `{command: "{{ late.stdout }}", ignore_errors: true}`,
		"rescued":         `{block: [command: "{{ late.stdout }}"], rescue: [ping: ]}`,
		"bridged":         `own: {dest: "{{ word }}"}`,
		"a plugin's":      `wrap:`,
	} {
		t.Run(name, func(t *testing.T) {
			p := bridged(t, denyingProject+"-- site.yml --\n"+lateTask(task))
			stdout, stderr := p.run(2, "playc", "run", "--enforce-policy", "site.yml")
			contains(t, stdout+stderr, "policy forbids this task [no-")
			if made, _ := filepath.Glob(filepath.Join(p.dir, "denied*")); len(made) > 0 {
				t.Errorf("it ran, and made %q", made)
			}
		})
	}
}

func TestAPolicyLetsThroughWhatItSilences(t *testing.T) {
	t.Parallel()
	p := newProject(t, denyingProject+"-- site.yml --\n"+lateTask(`command: "{{ late.stdout }}"  # playc: ignore no-touching
    - {command: "echo {{ word[:0] }}noted", loop: [1, 2]}`))
	if _, stderr := p.run(0, "playc", "run", "--enforce-policy", "site.yml"); strings.Count(stderr, "[noted]") != 1 {
		t.Errorf("the warning is not shown once:\n%s", stderr)
	}
	p.read("denied")
}
