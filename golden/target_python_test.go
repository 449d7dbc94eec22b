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
