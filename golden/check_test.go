package golden

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"
)

// TestCheckExpectations checks each project in check/ with the arguments on the first line of its
// archive. A line that is to be reported ends in "#! error NAME" or "#! warning NAME". Any other finding fails the test.
func TestCheckExpectations(t *testing.T) {
	paths, err := filepath.Glob("check/*.txtar")
	must(t, err)
	expectation := regexp.MustCompile(`#! ((?:error|warning) [a-z-]+)`)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			must(t, err)
			var want, got []string
			for _, file := range txtar.Parse(text).Files {
				for i, line := range strings.Split(string(file.Data), "\n") {
					for _, match := range expectation.FindAllStringSubmatch(line, -1) {
						want = append(want, fmt.Sprintf("%s:%d %s", file.Name, i+1, match[1]))
					}
				}
			}
			arguments, _, _ := strings.Cut(string(text), "\n")
			found := newProject(t, string(text)).check(strings.Fields(arguments)...)
			for _, f := range found {
				if f.Name != "unsupported" { // which depends on whether there is a Python
					got = append(got, fmt.Sprintf("%s:%d %s %s", f.File, f.Line, f.Severity, f.Name))
				}
			}
			slices.Sort(want)
			if slices.Sort(got); !slices.Equal(want, got) {
				t.Errorf("%s\n%+v", cmp.Diff(want, got), found)
			}
		})
	}
}

func TestSurveysKeepVaultsShut(t *testing.T) {
	p := newProject(t, `
-- password --
open sesame
-- hosts --
web1
-- group_vars/all.yml --
pin: 987654
state: hunter2
nested: {file: hunter2}
-- site.yml --
- hosts: all
  vars: {joined: "{{ state }}-{{ pin }}", peer: "{{ hostvars.web1.state }}{{ vars.pin }}"}
  tasks:
    - file: {path: "/{{ joined }}", state: "{{ state }}", owner: "{{ pin }}"}
    - template: {src: "{{ nested.file }}", dest: /x}
    - debug: {msg: "{{ joined }}"}
`)
	p.run(0, "playc", "vault", "encrypt", "--vault-password-file", "password", "group_vars/all.yml")
	out, errOut := p.run(0, "playc", "check", "-i", "hosts", "site.yml")
	contains(t, out+errOut, "No password opens the vault", "0 errors")

	shown := ""
	for _, command := range []string{"check", "compile --dump-ir --host web1", "explain joined --host web1", "explain nested --host web1", "explain peer --host web1"} {
		out, errOut := p.run(0, "playc", append(strings.Fields(command), "-i", "hosts", "--vault-password-file", "password", "site.yml")...)
		shown += out + errOut
	}
	if contains(t, shown, "[secret-in-output]", "joined = <masked>"); strings.Contains(shown, "hunter2") || strings.Contains(shown, "987654") {
		t.Errorf("a secret is shown:\n%s", shown)
	}
	out, _ = p.run(0, "playc", "explain", "joined", "--host", "web1", "--show-secrets", "-i", "hosts", "--vault-password-file", "password", "site.yml")
	contains(t, out, `joined = "hunter2-987654"`)
}

func TestVariablesMayComeFromAScriptThatDidNotRun(t *testing.T) {
	p := newProject(t, `
-- inventory/hosts --
web1
-- site.yml --
- hosts: all
  tasks: [{debug: {msg: "{{ region }}"}}]
`)
	p.run(1, "playc", "check", "-i", "inventory", "site.yml")
	p.write("inventory/cloud.sh", `#!/bin/sh
cat /var/cache/cloud.json
`)
	out, _ := p.run(0, "playc", "check", "-i", "inventory", "site.yml")
	contains(t, out, "warning: nothing defines 'region'")
}

func TestCheckSumsUpTasksAndIsStrictOnRequest(t *testing.T) {
	p := newProject(t, `
-- site.yml --
- hosts: all
  tasks: [{ping: , when: 1 == 2}, {action: "{{ ansible_facts.pkg_mgr }} name=git"}]
-- other.yml --
- hosts: all
  tasks: [{block: [{ping: }, {ping: }]}]
`)
	out, _ := p.run(0, "playc", "check", "-i", "web1,", "site.yml")
	contains(t, out, "2 tasks: 1 native, 1 not resolved", "reached 2 of the project's 4 tasks (50%)", "0 errors, 1 warning")
	p.run(1, "playc", "check", "-i", "web1,", "site.yml", "--strict")
	p.run(0, "playc", "check", "-i", "web1,", "other.yml", "--strict")
}

func TestCheckCountsTasksThatALinkLeadsTo(t *testing.T) {
	p := newProject(t, `
-- site.yml --
- hosts: all
  tasks: [{import_tasks: linked/tasks/one.yml}]
-- shared/tasks/one.yml --
- template: {src: ../templates/one.j2, dest: /etc/one}
- ping:
-- shared/templates/one.j2 --
text
-- shared/tasks/two.yml --
- ping:
`)
	if err := os.Symlink("shared", filepath.Join(p.dir, "linked")); err != nil {
		t.Fatal(err)
	}
	out, _ := p.run(0, "playc", "check", "-i", "web1,", "site.yml")
	contains(t, out, "reached 2 of the project's 3 tasks")
	out, _ = p.run(0, "playc", "check", "-i", "web1,")
	contains(t, out, "3 tasks, all native")
}

func TestExplainUsesCachedFactsAndNamesEachFile(t *testing.T) {
	p := newProject(t, `
-- ansible.cfg --
[defaults]
fact_caching = jsonfile
fact_caching_connection = cache
-- vars/Debian.yml --
package: apache2
-- vars/RedHat.yml --
package: httpd
-- site.yml --
- hosts: all
  tasks:
    - include_vars: "{{ ansible_facts.os_family }}.yml"
    - debug: {msg: "{{ package }}"}
-- facts.yml --
- hosts: all
  gather_facts: false
  tasks: [{set_fact: {os_family: Debian, cacheable: true}}]
`)
	explain := func() string {
		out, _ := p.run(0, "playc", "explain", "package", "--host", "web1", "-i", "web1,", "site.yml")
		return strings.Join(strings.Fields(out), " ")
	}
	contains(t, explain(), `set at vars/RedHat.yml:1 include_vars "httpd" or at vars/Debian.yml:1 include_vars "apache2"`)
	p.run(0, "playc", "run", "-i", "web1,", "facts.yml")
	contains(t, explain(), `package = "apache2" set at vars/Debian.yml:1`, "as the cache has them")
}

func TestCheckLooksForAnUnknownNameInEveryFolder(t *testing.T) {
	p := newProject(t, `
-- roles/app/tasks/main.yml --
- {command: ask, register: r}
- template: {src: "app-{{ r.stdout }}.j2", dest: /x}
- include_vars: "setup-{{ r.stdout }}.yml"
- include_tasks: "setup-{{ r.stdout }}.yml"
-- roles/app/vars/setup-b.yml --
port: 1
-- roles/app/tasks/setup-a.yml --
- {ping: , when: port == 1}
-- roles/app/templates/app-a.j2 --
-- templates/app-a.j2 --
{% if %}
-- templates/app-b.j2 --
{% if %}
-- setup-all.yml --
- {hosts: all, roles: [app]}
`)
	out := p.output("check -i web1, setup-all.yml")
	if contains(t, out, "templates/app-b.j2"); strings.Contains(out, "app-a.j2") || strings.Contains(out, "setup-all.yml:") || strings.Contains(out, "setup-a.yml") {
		t.Error(out)
	}
}

func TestCheckTriesTheVaultsThatAreSentOrBorrowed(t *testing.T) {
	p := newProject(t, `
-- first --
one
-- second --
two
-- key --
secret
-- site.yml --
- hosts: web
  tasks:
    - copy: {src: key, dest: /etc/key}
    - copy: {content: "{{ hostvars['db'].pin }}", dest: /etc/pin}
`)
	pin, _ := p.run(0, "playc", "vault", "encrypt_string", "--vault-password-file", "first", "1234", "-n", "pin")
	p.write("host_vars/db.yml", pin)
	p.run(0, "playc", "vault", "encrypt", "--vault-password-file", "first", "key")
	out, _ := p.run(1, "playc", "check", "-i", "web,db", "--vault-password-file", "second", "site.yml")
	contains(t, out, "key: error: none of the given passwords", "2 errors")
	p.run(0, "playc", "check", "-i", "web,db", "--vault-password-file", "first", "site.yml", "--strict")
}

func TestFindingsQuoteNoSecret(t *testing.T) {
	p := newProject(t, `
-- hosts --
web1
-- site.yml --
- hosts: all
  vars:
    db_password: hunter2
  tasks:
    - file: {path: /srv, state: "{{ db_password }}"}
    - set_fact: fresh=false key=hunter2
      no_log: true
`)
	out, errOut := p.run(1, "playc", "check", "-i", "hosts", "site.yml", "--ansible-core", "2.16", "--upgrade-to", "2.20")
	contains(t, out, "[invalid-argument]", "[upgrade-differs]")
	if strings.Contains(out+errOut, "hunter2") {
		t.Errorf("the secret is shown:\n%s%s", out, errOut)
	}
}
