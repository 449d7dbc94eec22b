package golden

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const fleet = `
-- hosts --
[web]
web[01:12]
[db]
db[1:3]
[all:vars]
ansible_connection=local
-- ansible.cfg --
[defaults]
inventory = hosts
`

func TestAdhocGroups(t *testing.T) {
	p := newProject(t, fleet)
	p.write("down", fmt.Sprintf("gone[1:2] ansible_connection=ssh ansible_host=127.0.0.1 ansible_port=1 ansible_ssh_common_args='-F %s/hosts.none'\n", p.dir))
	p.write("hosts.none", "")
	ask := []string{"all", "-i", "hosts", "-i", "down", "-m", "shell", "-a",
		`echo openssl; case {{ inventory_hostname }} in web0[789]|db2) echo 1.1;; db3) echo broken >&2; exit 3;; *) echo 3.0;; esac`}
	out, said := p.run(4, "ansible", append(ask, "--group")...)
	contains(t, out+said, "db1,=web[01:06],=web[10:12] | 10 hosts | CHANGED | rc=0\n    openssl\n    3.0\n\ndb2,=web[07:09] | 4 hosts | CHANGED | rc=0\n    openssl\n    1.1\n\n"+
		"gone[1:2] | 2 hosts | UNREACHABLE\n", "\ndb3 | 1 host | FAILED | rc=3\n    openssl\n    broken\n", "17 hosts, 4 distinct results\n")
	out, _ = p.run(4, "ansible", append(ask, "--group", "--diff")...)
	contains(t, out, "    --- the commonest (10 hosts)\n    +++ these\n    @@ -1,2 +1,2 @@\n     openssl\n    -3.0\n    +1.1\n")

	out, _ = p.run(0, "ansible", "db", "--group", "-CD", "-m", "copy", "-a", "dest=x content={{ inventory_hostname == 'db1' }}.")
	contains(t, out, "db2,db3 | 2 hosts | CHANGED\n    --- before\n", "\n    +True.\n")

	var report struct {
		Groups []struct {
			Limit, Status string
			Hosts         []string
			Result        map[string]any
		}
	}
	out, _ = p.run(4, "ansible", append(ask, "--group=json")...)
	must(t, json.Unmarshal([]byte(out), &report))
	if rare := report.Groups[1]; len(report.Groups) != 4 || rare.Result["stdout"] != "openssl\n1.1" || rare.Status != "changed" {
		t.Errorf("the JSON is %s", out)
	}
	for _, g := range report.Groups {
		out, said = p.run(0, "ansible", "all", "-i", "hosts", "-i", "down", "--list-hosts", "--limit", g.Limit)
		if contains(t, out, append(g.Hosts, fmt.Sprintf("(%d)", len(g.Hosts)))...); said != "" {
			t.Errorf("--limit %s warns: %s", g.Limit, said)
		}
	}
}

const strictSite = fleet + `
-- site.yml --
- hosts: web
  gather_facts: false
  tasks:
    - {name: Drain, command: touch drained, tags: drain}
    - {name: Deploy, copy: {dest: "{{ playbook_dir }}/app", content: "{{ release }}"}, tags: deploy}
    - {include_tasks: more.yml, tags: always}
- hosts: db
  gather_facts: false
  tasks:
    - {name: Migrate, debug: {msg: "{{ schema }}"}, tags: deploy}
-- more.yml --
- {debug: {}, tags: included}
-- .playc.yml --
version: 1
inputs: [release]
-- broken.yml --
all: [
-- README.md --
Deploy with -e release=VERSION.
-- deploy.sh --
release=1
-- typo.yml --
- {hosts: "web:!canary", gather_facts: false, tasks: [command: touch drained]}
-- needs/site.yml --
- {hosts: web01, gather_facts: false, tasks: [command: touch ../drained]}
-- needs/requirements.yml --
roles: [{name: acme.web, version: 2.0.0}, {name: acme.db, version: v1.0.0}]
collections: [{name: acme.tools, version: ">=2.0.0"}]
-- needs/roles/acme.web/meta/.galaxy_install_info --
version: 1.0.0
-- needs/roles/acme.db/meta/.galaxy_install_info --
version: 1.0.0
-- needs/collections/ansible_collections/acme/tools/MANIFEST.json --
{"collection_info": {"namespace": "acme", "name": "tools", "version": "1.5.0"}}
`

func TestStrictStopsBeforeTheFirstChange(t *testing.T) {
	p := newProject(t, strictSite)
	const given = "-erelease=1 -eschema=1 site.yml "
	for args, wants := range map[string][]string{
		"site.yml -eschema=1":            {"'release'", "[undefined-variable]"},
		given + "--limit=":               {"--limit is empty"},
		given + "--limit=web,!web99":     {"'!web99' in --limit excludes no host"},
		given + "--limit=web,bd":         {"'bd' in --limit matches no host"},
		given + "--tags=drain,deplyo":    {"No task has the tag 'deplyo'", "Did you mean deploy?"},
		given + "--skip-tags=drian":      {"which --skip-tags names"},
		given + "-i hosts -i broken.yml": {"broken.yml could not be read"},
		"typo.yml":                       {"'!canary' in the play's hosts excludes no host"},
		"typo.yml --limit=db":            {"No play has a host"},
		"needs/site.yml":                 {"role acme.web in", "has 1.0.0, and requirements.yml asks for 2.0.0", "has 1.5.0, and requirements.yml asks for >=2.0.0"},
	} {
		out, said := p.run(1, "ansible-playbook", append(strings.Fields(args), "--strict")...)
		if contains(t, said, append(wants, "--strict has stopped the run")...); out+p.made("drained") != "" || strings.Contains(said, "acme.db") {
			t.Fatalf("%s:\n%s%s", args, out, said)
		}
	}
	p.env = append(p.env, "PLAYC_STRICT=true")
	for _, args := range []string{"site.yml --tags=drain,included", "site.yml -erelease=1 --limit==web[01:02]", given + "--limit=!web01"} {
		p.run(0, "ansible-playbook", strings.Fields(args)...)
	}
}

const rolling = fleet + `
-- site.yml --
- hosts: web[0:5]
  gather_facts: false
  serial: 2
  vars: {db_password: hunter22}
  tasks:
    - name: Configure
      copy: {dest: "{{ playbook_dir }}/{{ inventory_hostname }}.conf", content: "release 2 {{ db_password }}\n"}
    - {name: Wait, shell: "until test -e {{ playbook_dir }}/go || test {{ inventory_hostname }} != web04; do sleep 0.02; done", changed_when: false}
`

func TestConfirmBatches(t *testing.T) {
	p := newProject(t, rolling)
	p.env = append(p.env, "PLAYC_BATCH_PAUSE=0")
	term := p.atTerminal("playc", "run", "site.yml", "--confirm-batches")
	contains(t, term.expect("Go on with batch 2 of 3? "), "BATCH 1 OF 3 [web01,web02]", "changed on web01 and web02: Configure", "Still to come: 4 of 6 hosts. Next: web03,web04")
	term.press("\n")
	term.expect("Go on with batch 2 of 3? ")
	if made := p.made("*.conf"); made != "web01.conf web02.conf" {
		t.Errorf("before the answer there are %s", made)
	}
	term.press("y\n")
	term.expect("batch 2/3, task 2/2 | 2/6 hosts through, 0 failed | waiting for web04")
	p.write("go", "")
	contains(t, term.expect("Go on with batch 3 of 3? "), "changed on web03 and web04: Configure")
	term.press("n\n")
	contains(t, term.finish(99), "Stopped before batch 3 of 3", "playc resume")

	out, _ := p.run(0, "playc", "resume")
	if contains(t, out+p.made("*.conf"), "changed: [web05]", "web06.conf"); strings.Contains(out, "[web04]") || strings.Contains(out, "Go on") {
		t.Errorf("the resumed run went back:\n%s", out)
	}
	_, said := p.run(99, "playc", "run", "site.yml", "--confirm-batches")
	contains(t, said, "got no answer on standard input")
}

func TestStepShowsTheTask(t *testing.T) {
	p := newProject(t, rolling+`-- step.yml --
- hosts: db
  gather_facts: false
  vars: {db_password: hunter22, word: opensesame}
  tasks:
    - {name: Configure, copy: {dest: "{{ playbook_dir }}/{{ inventory_hostname }}.conf", content: "user {{ item }} {{ db_password }}\n"}, loop: [ann], check_mode: false}
    - {name: Ask, uri: {url: "http://127.0.0.1:1", url_password: "{{ word }}"}}
    - {name: Run, command: "touch {{ lookup('pipe', 'touch looked; echo made') }}"}
    - {name: Hide, command: echo hidden-word, no_log: true}
    - {name: Touch, shell: touch touched, check_mode: false}
    - {name: Fetch, command: "curl {{ 'x' * 170 }} https://ann:hidden-word-and-more@example.com"}
    - {name: Break, command: "echo {{ {}['hidden-word'] }}", no_log: true}
`)
	term := p.atTerminal("playc", "run", "step.yml", "--step")
	for _, wants := range [][]string{
		{"step.yml:5: copy on db1, the first of 3 hosts", "  content: VALUE_SPECIFIED_IN_NO_LOG_PARAMETER", "+user ann ********"},
		{"step.yml:6: uri", "  url_password: "},
		{"as written", "only running it can tell"},
		{"hidden by no_log"},
		{"  touch touched", "only running it can tell"},
		{"  curl xxx"},
		{"hidden by no_log"},
	} {
		shown := term.expect("(c)ontinue: ")
		term.press("d\n")
		shown += term.expect("(c)ontinue: ")
		term.press("n\n")
		term.expect("(c)ontinue: ***")
		contains(t, shown, wants...)
	}
	shown := term.finish(0)
	if made := p.made("*.conf") + p.made("looked") + p.made("touched"); made != "" || strings.Contains(shown, "hunter22") || strings.Contains(shown, "opensesame") || strings.Contains(shown, "hidden-word") {
		t.Errorf("it made %q, and showed\n%s", made, shown)
	}
}

func TestATemplatesErrorNamesItsHostsOnce(t *testing.T) {
	p := newProject(t, fleet+`-- site.yml --
- {hosts: db, gather_facts: false, tasks: [{template: {src: t.j2, dest: out}, loop: [a, b]}]}
-- t.j2 --
{{ nope if item == 'b' and inventory_hostname != 'db3' else 1 }}
`)
	shown := screen(p.atTerminal("playc", "run", "site.yml", "--check").finish(2))
	if contains(t, shown, "t.j2:1:", "note: on db1,db2, for the item b\n"); strings.Count(shown, "[ERROR]") != 1 {
		t.Errorf("the terminal showed\n%s", shown)
	}
}

func TestResultsWaitForAPrompt(t *testing.T) {
	p := newProject(t, fleet+`-- site.yml --
- hosts: db1,db2
  gather_facts: false
  strategy: free
  tasks:
    - shell: cd {{ playbook_dir }}; until test -e go; do sleep 0.02; done; echo spo''ken; sleep 0.2; touch gone
`)
	term := p.atTerminal("playc", "run", "site.yml", "--step", "--live")
	term.expect("on db1 (N)o/(y)es/(c)ontinue: ")
	term.press("y\n")
	term.expect("on db2 (N)o/(y)es/(c)ontinue: ")
	p.write("go", "")
	p.await("gone")
	term.press("n\n")
	if between := term.expect("n\r\n"); between != "" {
		t.Errorf("%q was written into the prompt", between)
	}
	term.expect("[db1] | spoken")
	term.finish(0)
}

func TestStrictStartsWhereTheRunDoes(t *testing.T) {
	p := newProject(t, fleet+`-- site.yml --
- {hosts: web01, gather_facts: false, tasks: [debug: {msg: "{{ nope }}"}]}
- hosts: db1
  gather_facts: false
  tasks:
    - {name: Broken, file: {path: "{{ nope }}", state: gone}}
    - {name: Look, command: "true", register: seen}
    - {name: Drain, command: touch drained}
    - {name: Use, debug: {msg: "{{ seen.rc }}"}}
`)
	_, said := p.run(1, "ansible-playbook", "site.yml", "--strict", "--start-at-task=Drain")
	if contains(t, said, "'seen'", "--strict has stopped the run"); strings.Contains(said, "nope") || p.made("drained") != "" {
		t.Errorf("it said\n%s", said)
	}
	p.run(0, "ansible-playbook", "site.yml", "--strict", "--start-at-task=Look")
}

func TestStrictChecksEveryHost(t *testing.T) {
	p := newProject(t, fleet+`-- site.yml --
- hosts: all
  gather_facts: false
  vars: {ports: {a: 1, h1: 1, h2: 2}}
  tasks: [command: touch drained, {template: {src: t.j2, dest: out}, loop: "{{ keys | default([inventory_hostname]) }}"}]
-- t.j2 --
{{ ports[item] }}
-- values --
h[1:2] keys='["a"]'
h[3:4] keys='["a", "b"]'
-- names --
h[1:4]
`)
	for _, inventory := range []string{"values", "names"} {
		_, said := p.run(1, "ansible-playbook", "site.yml", "--strict", "-c", "local", "-i", inventory)
		contains(t, said, "t.j2:1", "--strict has stopped the run")
	}
}
