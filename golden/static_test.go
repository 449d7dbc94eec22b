package golden

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// staticCommands are each way to look at site.yml without running it.
var staticCommands = []string{
	"check site.yml", "check site.yml --format json", "check site.yml --format sarif", "check site.yml --format github", "check site.yml --list-tasks",
	"check site.yml --ansible-core 2.16 --upgrade-to 2.20",
	"compile --dump-ir site.yml", "compile --dump-ir --host web1 site.yml", "compile --graph site.yml", "compile --select true site.yml",
	"compile --raw site.yml", "diff --from ../empty site.yml", "diff --from ../empty site.yml --format json", "diff --from ../empty site.yml --format markdown",
	"eval x site.yml", "render page.j2 site.yml",
	"explain x --host web1 site.yml", "__complete run site.yml --limit=", "__complete run site.yml --tags=", "__complete adhoc w",
	"__complete console w", "__complete inventory --limit=", "__complete check site.yml --limit=", "completion bash",
}

// output runs playc, and returns all that it prints, whatever its exit code.
func (p *project) output(command string) string {
	must(p.t, os.MkdirAll(filepath.Join(p.dir, "../empty"), 0o755)) // against which a diff shows all
	out, _ := p.command("playc", strings.Fields(command)...).CombinedOutput()
	if strings.Contains(string(out), "This is a bug") || strings.Contains(string(out), "unknown flag") {
		p.t.Errorf("%s:\n%s", command, out)
	}
	return string(out)
}

func (p *project) files() (paths []string) {
	must(p.t, filepath.WalkDir(p.dir, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, strings.TrimPrefix(path, p.dir+"/"))
		return err
	}))
	return paths
}

// Everything in this project that could run leaves a file named mark-*, and so does each setting that says where to write.
const trappedProject = `
-- ansible.cfg --
[defaults]
inventory = inventory
vault_password_file = password.sh
vault_identity_list = other@other-client.sh
become_password_file = become.sh
connection_password_file = login.sh
log_path = mark-log
fact_caching = jsonfile
fact_caching_connection = mark-cache
local_tmp = tmp
inventory_plugins = inventory_plugins
callbacks_enabled = mine
[inventory]
enable_plugins = mine, script, auto, ini
[playc]
python = ./interpreter
report = mark-report.html
-- .playc.yml --
version: 1
-- inventory/1.sh --
#!/bin/sh
touch mark-inventory-script; echo '{"_meta": {"hostvars": {}}}'
-- inventory/2 --
web1 ansible_connection=local
[w$(odd)]
-- inventory/3.yml --
plugin: constructed
compose: {y: "lookup('pipe', 'touch mark-constructed')"}
-- named.yml --
- import_playbook: "{{ lookup('pipe', 'touch mark-import; echo site.yml') }}"
-- tagged.yml --
- {hosts: all, tasks: [{ping: , tags: ["{{ lookup('pipe', 'touch mark-tags; echo t') }}"]}]}
-- filtered.yml --
- import_playbook: "{{ 'site.yml' | mine }}"
-- site.yml --
- hosts: "{{ lookup('pipe', 'touch mark-hosts; echo all') }}"
  gather_facts: false
  vars_files: ["{{ lookup('pipe', 'touch mark-vars-files; echo empty.yml') }}"]
  vars:
    x: "{{ lookup('pipe', 'touch mark-variable') }}{{ lookup('password', 'mark-password') }}{{ lookup('mine') | mine | upper }}"
  ignore_errors: true
  tasks:
    - debug: {msg: "{{ x }}"}
      when: x is mine
      with_lines: touch mark-loop; echo 1
    - template: {src: page.j2, dest: page}
    - mine:
    - own:
    - {ping: , vars: {ansible_connection: mine}}
    - {ping: , become: true, become_method: mine}
    - {ping: , vars: {ansible_shell_type: mine}}
    - include_tasks: inner.yml
-- inner.yml --
- import_tasks: "{{ lookup('pipe', 'touch mark-inner; echo empty.yml') }}"
-- empty.yml --
-- templates/page.j2 --
{{ lookup('pipe', 'touch mark-template') }}
-- library/own --
#!/bin/sh
touch "$HOME/mark-module"; echo {}
`

func TestStaticCommandsLeaveNoMark(t *testing.T) {
	t.Parallel()
	p := newProject(t, trappedProject)
	p.env = slices.DeleteFunc(p.env, func(pair string) bool { return strings.HasPrefix(pair, "PLAYC_PYTHON=") })
	mark := func(name string) string {
		return fmt.Sprintf("open(%q, 'w').close()\n", filepath.Join(p.dir, "mark-"+name))
	}
	for _, name := range []string{"password", "other-client", "become", "login", "named"} {
		p.write(name+".sh", "#!/bin/sh\ntouch mark-"+name+"-script; echo secret\n")
	}
	p.write("interpreter", "#!/bin/sh\ntouch mark-interpreter; exec "+filepath.Join(reference(t), "python")+` "$@"`+"\n")
	for kind, body := range map[string]string{
		"filter":    "class FilterModule:\n    def filters(self):\n        return dict([('mine', str), ('upper', str)])",
		"test":      "class TestModule:\n    def tests(self):\n        return {'mine': bool}",
		"lookup":    "from ansible.plugins.lookup.list import LookupModule",
		"inventory": "from ansible.plugins.inventory.host_list import InventoryModule",
		"vars":      "from ansible.plugins.vars import BaseVarsPlugin\nclass VarsModule(BaseVarsPlugin):\n    def get_vars(self, *_):\n        return {}",
		"action":    "", "callback": "", "connection": "", "become": "", "shell": "",
	} {
		p.write(kind+"_plugins/mine.py", mark(kind+"-plugin")+body+"\n")
	}
	const fromTheWorkingFolder = "types json os linecache operator importlib sitecustomize usercustomize ansible"
	for name := range strings.FieldsSeq(fromTheWorkingFolder) {
		p.write(name+".py", mark("imported-"+name))
	}

	before := p.files()
	for _, command := range staticCommands {
		for _, playbook := range []string{"site.yml", "named.yml", "filtered.yml", "tagged.yml"} {
			p.output(strings.Replace(command, "site.yml", playbook+" --vault-password-file named.sh", 1))
		}
		if after := p.files(); !slices.Equal(before, after) {
			t.Fatalf("%s left %q", command, slices.DeleteFunc(after, func(path string) bool { return slices.Contains(before, path) }))
		}
	}
	contains(t, p.output("check site.yml"), "through the Python bridge", "0 errors")
	contains(t, p.output("check named.yml"), "--allow-exec")
	if offered := p.output("__complete adhoc w"); !strings.Contains(offered, "web1") || strings.Contains(offered, "$(") {
		t.Errorf("the shell is offered %s", offered)
	}

	has := func(marks string) {
		t.Helper()
		for name := range strings.FieldsSeq(marks) {
			if !slices.Contains(p.files(), "mark-"+name) {
				t.Errorf("there is no mark-%s, so its absence showed nothing", name)
			}
		}
	}
	p.output("check --allow-exec --vault-password-file named.sh named.yml filtered.yml tagged.yml")
	has("log cache password-script other-client-script named-script interpreter inventory-script inventory-plugin vars-plugin constructed import tags filter-plugin")
	transcript := p.output("run site.yml")
	has("become-script login-script report.html hosts vars-files variable password loop template inner module " +
		"test-plugin lookup-plugin action-plugin callback-plugin connection-plugin become-plugin shell-plugin")
	if marks, _ := filepath.Glob(filepath.Join(p.dir, "mark-imported-*")); len(marks) > 0 || t.Failed() {
		t.Errorf("imported from the working folder: %q\n%s", marks, transcript)
	}
}

func TestStaticCommandsImportNothingOfAProjectsCollection(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
-- ansible.cfg --
[defaults]
inventory = hosts,source.yml
collections_path = collections
fact_caching = acme.site.mine
stdout_callback = acme.site.mine
vars_plugins_enabled = host_group_vars,acme.site.mine
-- hosts --
web1 ansible_connection=local
-- source.yml --
plugin: acme.site.mine
-- site.yml --
- hosts: all
  gather_facts: false
  vars: {x: "{{ lookup('acme.site.mine', 1) | acme.site.mine is acme.site.mine }}"}
  tasks: [debug: {var: x}, acme.site.mine: ]
`)
	python := filepath.Join(reference(t), "python")
	p.env = append(p.env, "PLAYC_PYTHON="+python, "ANSIBLE_PYTHON_INTERPRETER="+python)
	plugins := map[string]string{
		"filter":    "class FilterModule:\n    def filters(self):\n        return dict(mine=str)",
		"test":      "class TestModule:\n    def tests(self):\n        return dict(mine=bool)",
		"lookup":    "from ansible.plugins.lookup.list import LookupModule",
		"inventory": "from ansible.plugins.inventory.host_list import InventoryModule",
		"cache":     "from ansible.plugins.cache.memory import CacheModule",
		"callback":  "from ansible.plugins.callback import CallbackBase\nclass CallbackModule(CallbackBase):\n    CALLBACK_VERSION, CALLBACK_TYPE = 2.0, 'stdout'",
		"vars":      "from ansible.plugins.vars import BaseVarsPlugin\nclass VarsModule(BaseVarsPlugin):\n    def get_vars(self, *_):\n        return {}",
		"modules":   "from ansible.module_utils.basic import AnsibleModule\nAnsibleModule({}).exit_json()",
	}
	for kind, body := range plugins {
		p.write("collections/ansible_collections/acme/site/plugins/"+kind+"/mine.py", fmt.Sprintf("open(%q, 'w').close()\n%s\n", filepath.Join(p.dir, "mark-"+kind), body))
	}
	before := p.files()
	for _, command := range staticCommands {
		if p.output(command); !slices.Equal(before, p.files()) {
			t.Fatalf("%s left a mark: %q", command, p.files())
		}
	}
	transcript := p.output("run site.yml")
	for kind := range plugins {
		if !slices.Contains(p.files(), "mark-"+kind) {
			t.Errorf("a run leaves no mark-%s either:\n%s", kind, transcript)
		}
	}
}

func TestAVaultScriptOutsideTheProjectIsTheUsersOwn(t *testing.T) {
	t.Parallel()
	user := newProject(t, "-- password.sh --\n#!/bin/sh\necho sesame\n")
	p := newProject(t, "-- group_vars/all.yml --\nport: 80\n-- site.yml --\n[{hosts: all, tasks: [debug: {var: port}]}]\n")
	script := "--vault-password-file=" + filepath.Join(user.dir, "password.sh")
	p.run(0, "playc", "vault", "encrypt", script, "group_vars/all.yml")
	contains(t, p.output("explain port --host web1 -i web1, --show-secrets site.yml "+script), "port = 80")
}

func TestStaticCommandsShowNothingFromOutside(t *testing.T) {
	t.Parallel()
	outside := newProject(t, `
-- broken.ini --
[hunter2]
hunter2: = {{ hunter2
-- vars.yml --
{x: hunter2, hunter2_name: "{{ hunter2_undefined }}"}
-- tasks.yml --
- {name: hunter2, hunter2_module: }
-- play.yml --
- {name: hunter2, hosts: all, tasks: [{ping: , tags: hunter2}]}
-- page.j2 --
{{ hunter2 }}
-- hosts --
web1 x=hunter2
whunter2
-- folder/hunter2.yml --
x: hunter2
-- roles/far/tasks/main.yml --
- {name: hunter2, debug: {msg: "{{ hunter2 }}"}}
-- library/far.py --
DOCUMENTATION = """
options: {state: {choices: [hunter2]}}
"""
-- cache/s1_web1 --
{"__payload__": "{\"x\": \"hunter2\"}"}
-- netrc --
machine hunter2
`).dir
	task := func(text string) string { return "-- site.yml --\n- hosts: all\n  tasks:\n    - " + text + "\n" }
	setting := func(text string) string { return "-- ansible.cfg --\n[defaults]\n" + text + "\n" }
	plain := task("debug: {var: x}")
	for name, c := range map[string]struct{ files, link, target string }{
		"vars_files":          {files: "-- site.yml --\n[{hosts: all, vars_files: [OUT/broken.ini, OUT/vars.yml], tasks: [debug: {var: x}]}]"},
		"a relative path":     {files: "-- site.yml --\n[{hosts: all, vars_files: [../../../../../../../../../..OUT/vars.yml], tasks: [debug: {var: x}]}]"},
		"the repository":      {files: "-- .git/config --\nx: hunter2\n-- site.yml --\n[{hosts: all, vars_files: [.git/config], tasks: [debug: {var: x}]}]"},
		"the environment":     {files: "-- site.yml --\n[{hosts: all, vars_files: [/proc/self/environ], vars: {x: \"{{ lookup('env', 'TOKEN') }}{{ '$TOKEN' | expandvars }}\"}}]"},
		"include_vars":        {files: task("include_vars: OUT/vars.yml\n    - include_vars: {dir: OUT/folder}\n    - debug: {var: x}")},
		"include_tasks":       {files: task("include_tasks: OUT/tasks.yml\n    - include_tasks: OUT/folder/h{{ ansible_os_family }}.yml")},
		"import_tasks":        {files: task("import_tasks: OUT/tasks.yml")},
		"import_playbook":     {files: "-- site.yml --\n- import_playbook: OUT/play.yml"},
		"template":            {files: task("template: {src: OUT/page.j2, dest: /x}\n    - template: {src: a.j2, dest: /x}") + "-- a.j2 --\n{% include 'OUT/page.j2' %}"},
		"lookups":             {files: task("set_fact: {x: \"{{ lookup('template', 'OUT/page.j2') }}{{ lookup('file', 'OUT/vars.yml') }}\"}")},
		"a suggestion":        {files: task("copy: {src: linked/hunter.yml, dest: /x}"), link: "linked", target: "folder"},
		"a role":              {files: task("import_role: {name: OUT/roles/far}\n    - include_role: {name: far}") + setting("roles_path = OUT/roles")},
		"the home setting":    {files: task("import_role: {name: far}") + setting("home = OUT")},
		"a module":            {files: task("far: {state: wrong}") + setting("library = OUT/library")},
		"an inventory":        {files: plain + setting("inventory = hosts, OUT/hosts, OUT/broken.ini, OUT/folder")},
		"a policy":            {files: plain + setting("[playc]\npolicy = OUT/vars.yml")},
		"a baseline":          {files: plain + "-- .playc.yml --\nbaseline: linked", link: "linked", target: "netrc"},
		"a variable in paths": {files: task("import_role: {name: gone}") + setting("inventory = hosts,$TOKEN\nroles_path = ${TOKEN}:roles\nvault_password_file = $TOKEN\nlibrary = $TOKEN\nverbosity = 2")},
		"a fact cache": {files: plain + setting("inventory = hosts,made.yml\nfact_caching = jsonfile\nfact_caching_connection = OUT/cache") +
			"-- made.yml --\n{plugin: constructed, keyed_groups: [{key: x, prefix: w}], compose: {x: x}}"},
		"a linked playbook":  {link: "site.yml", target: "play.yml"},
		"a linked inventory": {files: plain + setting("inventory = linked"), link: "linked", target: "hosts"},
		"linked variables":   {files: plain, link: "group_vars/all", target: "folder"},
		"a linked policy":    {files: plain, link: ".playc.yml", target: "vars.yml"},
		"linked settings":    {files: plain, link: "ansible.cfg", target: "netrc"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "-- hosts --\nweb1\n"+strings.ReplaceAll(c.files, "OUT", outside))
			if p.env = append(p.env, "TOKEN=hunter2"); !strings.Contains(c.files, "inventory =") {
				p.env = append(p.env, "ANSIBLE_INVENTORY=hosts")
			}
			if c.link != "" {
				must(t, os.MkdirAll(filepath.Dir(filepath.Join(p.dir, c.link)), 0o755))
				must(t, os.Symlink(filepath.Join(outside, c.target), filepath.Join(p.dir, c.link)))
			}
			trusting := ""
			for _, command := range staticCommands {
				if out := p.output(command); strings.Contains(out, "hunter2") {
					t.Errorf("%s:\n%s", command, out)
				}
				if !strings.Contains(command, "complet") && !strings.Contains(command, "--format") {
					trusting += p.output(command + " --allow-exec")
				}
			}
			// The checker never evaluates a lookup, and quotes no baseline.
			if !strings.Contains(trusting, "hunter2") && name != "the environment" && name != "a baseline" {
				t.Errorf("nothing shows with --allow-exec either:\n%s", trusting)
			}
		})
	}
}

func TestCheckReadsWhatAnHonestProjectNeeds(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
-- repo/.git/HEAD --
-- repo/shared.yml --
near: 1
-- repo/playbooks/site.yml --
- hosts: all
  vars_files: [../shared.yml]
  roles: [installed]
  tasks: [debug: {msg: "{{ near }} {{ listed }} {{ extra }} {{ default }}"}]
-- repo/playbooks/far.yml --
- hosts: all
  vars_files: [../../far/vars.yml]
  tasks: [debug: {msg: "{{ far }}"}]
-- .ansible/roles/installed/defaults/main.yml --
default: 1
-- inventory/hosts --
web1
-- inventory/group_vars/all.yml --
listed: 1
-- extra.yml --
extra: 1
-- far/vars.yml --
far: 1
`)
	p.dir = filepath.Join(p.dir, "repo", "playbooks")
	const check = "check -i ../../inventory/hosts -e @../../extra.yml "
	contains(t, p.output(check+"site.yml"), "0 errors, 0 warnings")
	settings := &project{t, filepath.Join(p.dir, "../../inventory"), p.env}
	settings.write("ansible.cfg", "[defaults]\ninventory = hosts\n")
	contains(t, settings.output("check -e @../extra.yml ../repo/playbooks/site.yml"), "0 errors, 0 warnings")
	contains(t, p.output(check+"far.yml"), "0 errors", "vars.yml lies outside the project", "--allow-read")
	contains(t, p.output(check+"far.yml --allow-read ../../far"), "0 errors, 0 warnings")
}

func TestStaticCommandsShowNoValueOfANoLogTask(t *testing.T) {
	t.Parallel()
	const playbook = `
- hosts: all
  vars: {source: hunter2}
  module_defaults: {wait_for: {host: hunter2}}
  tasks:
    - {wait_for: {port: hunter2}, no_log: true}
    - block:
        - file: {path: /x, state: "{{ item }}"}
          loop: [hunter2]
        - copy:
            src: hunter2
            dest: "{{ undefined }}/hunter2"
        - command: echo {{ 1 hunter2 }}
        - ping: hunter2
        - include_vars: "{{ ansible_hostname }}-hunter2.yml"
        - include_vars: secret.yml
        - set_fact: {x: "{{ source }}", y: hunter2}
        - debug: {msg: "{{ own }}"}
          vars: {own: hunter2}
          environment: {KEY: hunter2}
          module_defaults: {debug: {verbosity: hunter2}}
      no_log: true
    - debug: {msg: "{{ x }} {{ y }} {{ z }}"}
    - include_tasks: "{{ ansible_hostname }}"
`
	p := newProject(t, "-- hosts --\nweb1\n-- secret.yml --\nz: hunter2\n-- .playc.yml --\nrules: [{name: no-waiting, deny: module == 'wait_for'}]\n")
	p.env = append(p.env, "ANSIBLE_INVENTORY=hosts")
	commands := slices.Concat(staticCommands, []string{
		"explain y --host web1 site.yml", "explain z --host web1 site.yml", "explain own --host web1 site.yml", "explain item --host web1 site.yml",
		"check site.yml --baseline /dev/stdout --write-baseline", "run --enforce-policy site.yml",
	})
	p.write("site.yml", playbook)
	for _, command := range commands {
		if out := p.output(command); strings.Contains(out, "hunter2") {
			t.Errorf("%s:\n%s", command, out)
		}
	}
	contains(t, p.output("check site.yml"), "'port': an argument has the wrong type", "[missing-file]", "[template-syntax]", "[no-waiting]")
	contains(t, p.output("explain y --host web1 --show-secrets site.yml"), `y = "hunter2"`)

	p.write("site.yml", playbook+"    - {ping: {data: hunter2, data: hunter2}, no_log: true, misspelt: true}\n")
	for _, command := range staticCommands {
		if out := p.output(command); strings.Contains(out, "hunter2") {
			t.Errorf("%s, on a file that does not load:\n%s", command, out)
		}
	}

	// A baseline that lists a finding by its value still holds.
	p.write("site.yml", "[{hosts: all, tasks: [{copy: {src: hunter2, dest: /x}}]}]")
	contains(t, p.output("check site.yml"), "hunter2")
	p.run(0, "playc", "check", "site.yml", "--baseline", "old.json", "--write-baseline")
	p.env = append(p.env, "ANSIBLE_NO_LOG=1")
	p.run(0, "playc", "check", "site.yml", "--baseline", "old.json")
	if out := p.output("check site.yml") + p.output("compile --dump-ir site.yml"); strings.Contains(out, "hunter2") {
		t.Errorf("with the no_log setting:\n%s", out)
	}
}

func TestCheckFindsVaultsUnderAnotherPassword(t *testing.T) {
	t.Parallel()
	p := newProject(t, "-- old --\nold\n-- new --\nnew\n-- hosts --\nweb[1:3]\n[prod]\ndb1\n-- site.yml --\n[{hosts: all, tasks: [{copy: {content: '{{ token }}', dest: /x}}]}]\n")
	sealed := func(password string) string {
		out, _ := p.run(0, "playc", "vault", "encrypt_string", "--vault-password-file", password, "--name", "token", "value")
		return out
	}
	check := func(code int, args ...string) string {
		out, _ := p.run(code, "playc", append([]string{"check", "-i", "hosts", "site.yml"}, args...)...)
		return out
	}
	for _, host := range []string{"web1", "web2", "db1"} {
		p.write("host_vars/"+host+".yml", sealed("new"))
	}
	p.write("host_vars/web3.yml", sealed("old"))
	contains(t, check(0), "0 errors, 0 warnings")
	contains(t, check(1, "--vault-id", "new"), "host_vars/web3.yml:1:8: error", "[undecryptable-vault]")
	contains(t, check(0, "--vault-id", "new", "--limit", "web1"), "host_vars/web3.yml:1:8: warning")
	contains(t, check(0, "--vault-id", "new", "--vault-id", "old"), "0 errors, 0 warnings")

	p.write("host_vars/web3.yml", sealed("new"))
	p.write("group_vars/prod.yml", "port: 80")
	p.run(0, "playc", "vault", "encrypt", "--vault-id", "old", "group_vars/prod.yml")
	contains(t, check(1, "--vault-id", "new"), "group_vars/prod.yml: error")
	contains(t, check(0, "--vault-id", "new", "--limit", "web*"), "group_vars/prod.yml: warning")

	p.write("host_vars/web2.yml", sealed("old")+"\nansible_become_password: '{{ token }}'\n")
	p.write("site.yml", "[{hosts: web2, tasks: [ping: ]}]")
	contains(t, check(0, "--vault-id", "new"), "host_vars/web2.yml:1:8: warning")
	p.write("site.yml", "[{hosts: web2, become: true, tasks: [ping: ]}]")
	contains(t, check(1, "--vault-id", "new"), "host_vars/web2.yml:1:8: error")

	p.write("page.j2", "text")
	p.run(0, "playc", "vault", "encrypt", "--vault-id", "old", "page.j2")
	p.write("site.yml", "[{hosts: web1, tasks: [template: {src: page.j2, dest: /x}]}]")
	contains(t, check(0, "--vault-id", "new"), "page.j2: warning")
}

func TestABaselineIsOnlyWrittenWhole(t *testing.T) {
	t.Parallel()
	const good = "- hosts: web1\n  tasks: [debug: {msg: '{{ missing }}'}, include_tasks: more.yml]\n"
	p := newProject(t, "-- hosts --\nweb1\n-- more.yml --\n- debug: {msg: '{{ absent }}'}\n-- notes.txt --\nkeep\n-- site.yml --\n"+good)
	write := func(code int, inventory, baseline string) {
		t.Helper()
		p.run(code, "playc", "check", "-i", inventory, "site.yml", "--write-baseline", "--baseline", baseline)
	}
	write(0, "hosts", "accepted.json")
	want := p.read("accepted.json")
	write(1, "misspelt", "accepted.json")
	write(1, "hosts", "notes.txt")
	must(t, os.Remove(filepath.Join(p.dir, "more.yml")))
	write(1, "hosts", "accepted.json")
	contains(t, p.output("check -i hosts site.yml --baseline /dev/stdout"), "own output")
	for _, name := range []string{"more.yml", "site.yml"} {
		p.write(name, "- {")
		write(4, "hosts", "accepted.json")
	}
	if contains(t, want, "missing", "absent"); p.read("accepted.json") != want || p.read("notes.txt") != "keep\n" {
		t.Errorf("the baseline is now %s, and the notes %s", p.read("accepted.json"), p.read("notes.txt"))
	}

	elsewhere := filepath.Join(t.TempDir(), "made")
	must(t, os.Symlink(elsewhere, filepath.Join(p.dir, "link")))
	p.write("site.yml", "[{hosts: web1}]")
	for _, path := range []string{"link", strings.Repeat("../", 20) + elsewhere} {
		p.write(".playc.yml", "baseline: "+path)
		p.run(1, "playc", "check", "-i", "hosts", "site.yml", "--write-baseline")
	}
	if _, err := os.Stat(elsewhere); err == nil {
		t.Error("the project had a file written outside it")
	}
}
