package golden

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// newerRelease makes a stand-in for an ansible-core 2.22: the reference under that number, whose modules mask nothing.
func newerRelease(t *testing.T) (site string) {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(reference(t), "../lib/python3.??/site-packages/ansible"))
	site = t.TempDir()
	must(t, os.CopyFS(filepath.Join(site, "ansible"), os.DirFS(found[0])))
	standIn := &project{t: t, dir: filepath.Join(site, "ansible")}
	standIn.write("release.py", strings.Replace(standIn.read("release.py"), "2.20.3", "2.22.0", 1))
	standIn.write("module_utils/basic.py", standIn.read("module_utils/basic.py")+"\nremove_values = lambda value, _: value\n")
	return site
}

func TestTheBridgeRefusesANewerRelease(t *testing.T) {
	p := bridged(t, `
-- site.yml --
- hosts: localhost
  gather_facts: false
  ignore_errors: true
  tasks:
    - login: {pin: "hunter2\"é", account: {key: 987654}}
    - login: {code: hunter2, count: many}
    - {login: {pin: hunter2}, vars: {ansible_connection: theirs}}
-- native.yml --
- {hosts: localhost, gather_facts: false, tasks: [ping: ]}
-- connection_plugins/theirs.py --
from ansible.plugins.connection.local import Connection, DOCUMENTATION
-- library/login.py --
from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({
    "pin": {"no_log": True, "aliases": ["code"]}, "count": {"type": "int"},
    "account": {"type": "dict", "options": {"key": {"type": "int", "no_log": True}}},
})
module.exit_json(msg="logged in with %(pin)s" % module.params, account=module.params["account"])
`)
	p.env = append(p.env, "PYTHONPATH="+newerRelease(t))
	p.run(0, "ansible-playbook", "native.yml")
	stdout, stderr := p.run(4, "ansible-playbook", "site.yml")
	if contains(t, stderr, "login.py", "ansible-core 2.22.0 is newer", "ansible-core==2.20.3", "PLAYC_UNTESTED_CORE"); stdout != "" {
		t.Errorf("the play started:\n%s", stdout)
	}
	p.env = append(p.env, "PLAYC_UNTESTED_CORE=1")
	stdout, stderr = p.run(0, "ansible-playbook", "-vvv", "site.yml")
	contains(t, stdout, "logged in with ********", "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER", "censored")
	for line := range strings.Lines(stdout + stderr) {
		if isExcerpt := line[0] >= '0' && line[0] <= '9'; !isExcerpt && (strings.Contains(line, "hunter2") || strings.Contains(line, "987654")) {
			t.Errorf("a no_log value is shown: %s", line)
		}
	}
}
