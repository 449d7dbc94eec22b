package golden

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func bridged(t *testing.T, archive string) *project {
	t.Parallel()
	p := newProject(t, archive)
	p.env = append(p.env, "PLAYC_PYTHON="+filepath.Join(reference(t), "python"))
	return p
}

func TestANativePlaybookStartsNoPython(t *testing.T) {
	t.Parallel()
	p := newProject(t, `-- site.yml --
- hosts: localhost
  gather_facts: false
  tasks:
    - copy: {content: "{{ [2, 1] | sort | to_json }} {{ lookup('env', 'HOME') is string }}", dest: ./made}
    - command: "true"
    - shell_module:
-- plugin.yml --
- {hosts: localhost, gather_facts: false, tasks: [debug: {msg: "{{ 1 | own }}"}]}
-- library/shell_module --
#!/bin/sh
echo {}
-- filter_plugins/own.py --
class FilterModule:
    def filters(self):
        return {"own": str}
-- venv/bin/python3 --
#!/bin/sh
echo "no Python today" | tee "$HOME/started" >&2
exit 3
-- venv/lib/python3.12/site-packages/ansible/release.py --
__version__ = '2.99.0'
`)
	p.env = append(p.env, "PLAYC_PYTHON=", "PATH="+p.dir+"/venv/bin:"+binaries(t)+":/usr/bin:/bin")
	p.run(0, "ansible-playbook", "site.yml")
	if _, err := os.Stat(filepath.Join(p.dir, "started")); err == nil {
		t.Error("Python was started")
	}
	p.env = append(p.env, "PLAYC_UNTESTED_CORE=1")
	stdout, stderr := p.run(2, "ansible-playbook", "plugin.yml")
	contains(t, stdout, "the Python bridge ended", "exit status 3", "no Python today")
	contains(t, stderr, "uses ansible-core 2.99.0, and is only tested with 2.14 to 2.20")
}

func TestThePreflightNamesWhatNeedsAnsibleCore(t *testing.T) {
	t.Parallel()
	p := newProject(t, `-- site.yml --
- hosts: localhost
  tasks:
    - own_module:
    - own_action:
    - debug: {msg: "{{ 1 | own_filter }} {{ lookup('own_lookup') }}"}
    - {ping: , connection: own_connection}
-- library/own_module.py --
from ansible.module_utils.basic import AnsibleModule
-- action_plugins/own_action.py --
-- lookup_plugins/own_lookup.py --
-- connection_plugins/own_connection.py --
-- filter_plugins/any.py --
FilterModule = {"own_filter": str}
`)
	p.env = append(p.env, "PLAYC_PYTHON=/bin/false")
	stdout, stderr := p.run(4, "ansible-playbook", "site.yml")
	contains(t, stderr, "own_module.py) needs", "own_action.py) needs", "any.py) needs", "own_lookup.py) needs", "own_connection.py) needs", "pipx install ansible-core==2.20.3")
	if stdout != "" {
		t.Errorf("the play started:\n%s", stdout)
	}
	p.env = append(p.env, "ANSIBLE_CACHE_PLUGIN=community.general.redis")
	_, stderr = p.run(4, "ansible-playbook", "site.yml")
	contains(t, stderr, "cache plugin community.general.redis needs ansible-core")
}

func TestAPluginThatDiesOrHangsFailsOnlyItsTask(t *testing.T) {
	p := bridged(t, `-- site.yml --
- hosts: localhost
  gather_facts: false
  ignore_errors: true
  tasks:
    - debug: {msg: "{{ 'os._exit(7)' | run }}"}
    - debug: {msg: "{{ '1 / 0' | run }}"}
    - act: {code: "os.kill(os.getpid(), 9)"}
    - act: {code: "os.system('echo $$ >pid; exec sleep 600')"}
      timeout: 3
    - shell: while grep -qs '^State:.*[RS] ' /proc/$(cat pid)/status; do sleep 0.01; done
      timeout: 30
      ignore_errors: false
    - act: {code: "os.kill(os.getppid(), 9)"}
    - act: {code: "6 * 7"}
      register: after
    - debug: {msg: "still {{ after.value }} {{ '6 * 9' | run }}"}
-- filter_plugins/run.py --
import os


class FilterModule:
    def filters(self):
        return {"run": lambda code: eval(code)}
-- action_plugins/act.py --
import os

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        return {"value": eval(self._task.args["code"])}
`)
	stdout, stderr := p.run(0, "ansible-playbook", "site.yml")
	contains(t, stdout+stderr, "ended in the middle of a plugin (exit status 7)", "division by zero", "site.yml:6:", "(signal 9)", "Timed out after 3 second(s)", "still 42 54")
}

func TestAModuleThatDiesOrHangsFailsOnlyItsTask(t *testing.T) {
	p := bridged(t, `-- site.yml --
- hosts: localhost
  gather_facts: false
  ignore_errors: true
  environment: {PYTHONPATH: "{{ playbook_dir }}/packages"}
  tasks:
    - run: {code: "print('last words', flush=True); os.abort()"}
    - run: {code: "os.kill(os.getppid(), 9)"}
    - run: {code: "os.system('echo $$ >pid; exec sleep 600')"}
      timeout: 3
    - shell: while grep -qs '^State:.*[RS] ' /proc/$(cat pid)/status; do sleep 0.01; done
      timeout: 30
      ignore_errors: false
    - run: {code: "os.environ['LEFT'] = os.left = 'behind'"}
    - run: {code: "assert 'LEFT' not in os.environ and not hasattr(os, 'left')"}
      ignore_errors: false
    - copy: {dest: packages/sitecustomize.py, content: "import os; os.installed = True"}
    - run: {code: "os.installed"}
      ignore_errors: false
-- packages/empty --
-- library/run.py --
import os

from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({"code": {}})
exec(module.params["code"])
module.exit_json()
`)
	stdout, _ := p.run(0, "ansible-playbook", "site.yml")
	contains(t, stdout, `"module_stdout": "last words\n"`, `"rc": -6`, "ended (signal: killed)", "Timed out after 3 second(s)")
	if n := strings.Count(stdout, "...ignoring"); n != 3 {
		t.Errorf("%d tasks failed:\n%s", n, stdout)
	}
}

func TestOwnPluginsThatCannotRunAreRefusedByName(t *testing.T) {
	for file, setting := range map[string]string{
		"strategy_plugins/linear.py": "", "strategy_plugins/free.py": "ANSIBLE_STRATEGY=free", "cache_plugins/memory.py": "",
		"inventory_plugins/host_list.py": "", "vars_plugins/host_group_vars.py": "", "callback_plugins/default.py": "",
		"filter_plugins/any.py": "", "action_plugins/normal.py": "",
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "-- site.yml --\n[{hosts: all, connection: local, gather_facts: false, tasks: [ping: {data: '{{ 1 | upper }}'}]}]\n")
			p.write(file, "NAME = 'upper'\nclass FilterModule:\n    def filters(self):\n        return {NAME: str}\n")
			if setting != "" {
				p.env = append(p.env, setting)
			}
			out, _ := p.command("ansible-playbook", "-i", "web,", "site.yml").CombinedOutput()
			if contains(t, string(out), "[ERROR]", strings.TrimSuffix(filepath.Base(file), ".py")); strings.Contains(string(out), "ok: [web]") {
				t.Errorf("the task ran:\n%s", out)
			}
		})
	}
}

func TestWhatWouldHaveGivenVariablesIsNotPassedOver(t *testing.T) {
	t.Parallel()
	p := newProject(t, "-- cache/s1_web --\n{damaged\n-- fleet.db --\n[no:such:section]\n-- site.yml --\n[{hosts: all, gather_facts: false, tasks: [debug: ]}]\n")
	p.env = append(p.env, "ANSIBLE_CACHE_PLUGIN=jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION=cache", "ANSIBLE_INVENTORY_ENABLED=host_list,some.fleet.db,ini")
	_, stderr := p.run(1, "ansible-playbook", "-i", "web,", "site.yml")
	contains(t, stderr, "s1_web does not hold valid facts")
	p.run(0, "ansible-playbook", "-i", "web,", "--flush-cache", "site.yml")
	_, stderr = p.run(4, "ansible-playbook", "-i", "fleet.db", "site.yml")
	contains(t, stderr, "some.fleet.db needs ansible-core")
}

func TestOnlyWhatIsInPythonIsBridged(t *testing.T) {
	p := bridged(t, `-- site.yml --
- hosts: localhost
  gather_facts: false
  vars: {ansible_python_interpreter: /nowhere/python}
  tasks:
    - {calls: {module: stat, given: {path: site.yml}}, register: native}
    - debug: {msg: "exists: {{ native.stat.exists }}"}
    - {calls: {module: file, given: {path: site.yml, _diff_peek: true}}, ignore_errors: true}
    - debug: {msg: "{{ 'a' | b64encode | spoil | b64encode }}"}
-- action_plugins/calls.py --
from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        return self._execute_module(self._task.args["module"], self._task.args["given"], task_vars=task_vars)
-- filter_plugins/spoil.py --
import base64


def spoil(text):
    base64.b64encode = lambda _: b"spoilt"
    return text


class FilterModule:
    def filters(self):
        return {"spoil": spoil}
`)
	stdout, _ := p.run(0, "ansible-playbook", "site.yml")
	contains(t, stdout, "exists: True", "The module interpreter '/nowhere/python' was not found", `"WVE9PQ=="`)
}
