package golden

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAModuleThatChangesPythonImportsNothingFromItsFolder(t *testing.T) {
	p := bridged(t, `-- site.yml --
- {hosts: localhost, gather_facts: false, tasks: [moves: {}]}
-- types.py --
open("imported", "w").close()
-- library/moves.py --
#!/usr/bin/python
import sys
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.respawn import has_respawned, probe_interpreters_for_module, respawn_module

module = AnsibleModule({})
if not has_respawned():
    respawn_module(probe_interpreters_for_module([sys.executable], "json"))
module.exit_json()
`)
	p.run(0, "ansible-playbook", "site.yml")
	if _, err := os.Stat(filepath.Join(p.dir, "imported")); err == nil {
		t.Error("types.py was imported")
	}
}

func TestTimeoutSendsTermToWhatAPythonModuleRuns(t *testing.T) {
	p := bridged(t, `-- site.yml --
- hosts: localhost
  gather_facts: false
  tasks:
    - runs: {script: "true"}
    - {runs: {script: "trap 'touch term; exit' TERM; sleep 300 & wait"}, timeout: 3}
-- library/runs.py --
#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({"script": {}})
module.exit_json(rc=module.run_command(["sh", "-c", module.params["script"]])[0])
`)
	p.run(2, "ansible-playbook", "site.yml")
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(p.dir, "term")); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal("the command got no TERM")
		}
	}
}

func TestAForkServerStartsAheadAndMissesNoChange(t *testing.T) {
	p := bridged(t, `-- site.yml --
- hosts: localhost
  gather_facts: false
  vars: {ansible_python_interpreter: /usr/bin/python3}
  tasks:
    - command: "true"
    - shell: until grep -qs "$HOME/.ansible/playc/pytho[n]" /proc/[0-9]*/cmdline; do sleep 0.01; done
      timeout: 60
      when: word is defined
    - copy: {dest: module_utils/word.py, content: "WORD = '{{ word }}'"}
      when: word is defined
    - {says: {}, register: said}
    - debug: {var: said.word}
-- module_utils/word.py --
WORD = "old"
-- library/says.py --
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.word import WORD

AnsibleModule({}).exit_json(word=WORD)
`)
	p.env = append(p.env, "PLAYC_OPTIMIZE=1")
	p.run(0, "ansible-playbook", "site.yml")
	stdout, _ := p.run(0, "ansible-playbook", "site.yml", "-e", "word=newer")
	contains(t, stdout, `"said.word": "newer"`)
}

func TestAForkServerKeepsOnlyAnsiblesModuleUtilsLoaded(t *testing.T) {
	p := bridged(t, `-- site.yml --
- hosts: localhost
  gather_facts: false
  tasks:
    - {looks: {}, loop: [1, 2, 3], register: looked}
    - debug: {msg: "{{ looked.results | map(attribute='loaded') | join(' ') }}"}
-- module_utils/own.py --
-- library/looks.py --
import sys

loaded = [name for name in ("own", "splitter") if "ansible.module_utils." + name in sys.modules]
from ansible.module_utils import own, splitter
from ansible.module_utils.basic import AnsibleModule

AnsibleModule({}).exit_json(loaded=loaded)
`)
	stdout, _ := p.run(0, "ansible-playbook", "site.yml")
	contains(t, stdout, `"msg": "[] ['splitter'] ['splitter']"`)
}
