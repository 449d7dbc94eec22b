package golden

import (
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Each task adds a line to its host's log. The host b fails at Start for the item two, until port.yml is mended.
const halfWay = `
-- hosts --
[web]
a
b
[all:vars]
ansible_connection=local
-- port.yml --
port: "{{ 'bad' if inventory_hostname == 'b' else 80 }}"
-- site.yml --
- hosts: web
  gather_facts: false
  handlers:
    - {name: Restart, shell: "echo restart {{ made.stdout }} >> {{ inventory_hostname }}.log"}
  tasks:
    - include_vars: port.yml
    - {name: Make, shell: "echo make >> {{ inventory_hostname }}.log; cat said", register: made, notify: Restart}
    - {name: Migrate, shell: "echo migrate >> once.log; echo v7", run_once: true, register: schema}
    - {name: Services, include_tasks: service.yml, loop: "{{ services | default(['one', 'two', 'three']) }}"}
    - {name: Last, shell: "echo last {{ schema.stdout }} {{ hostvars.a.made.rc }} >> {{ inventory_hostname }}.log"}
- hosts: web
  gather_facts: false
  tasks:
    - {name: Announce, shell: "echo announce >> once.log; echo done", run_once: true, register: told}
    - {name: Later, shell: "echo later {{ told.stdout }} >> {{ inventory_hostname }}.log"}
-- service.yml --
- {name: Install, shell: "echo install {{ item }} >> {{ inventory_hostname }}.log"}
- {name: Start, shell: "test {{ port }}{{ item }} != badtwo && echo start {{ item }} >> {{ inventory_hostname }}.log"}
-- said --
'{{ lookup("pipe", "touch evaluated") }}'
`

func stopHalfWay(t *testing.T, flags ...string) *project {
	p := newProject(t, halfWay)
	_, stderr := p.run(2, "playc", append([]string{"run", "-i", "hosts", "site.yml"}, flags...)...)
	contains(t, stderr, "playc resume "+p.records()[0].ID)
	return p
}

func (p *project) edit(name, old, replacement string) {
	p.t.Helper()
	contains(p.t, p.read(name), old)
	p.write(name, strings.Replace(p.read(name), old, replacement, 1))
}

func TestAMendedRunGoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	p := stopHalfWay(t)
	whole, once := p.read("a.log"), p.read("once.log")
	p.write("port.yml", "port: 80")
	p.edit("site.yml", "    - include_vars", "\n\n    - {name: Newcomer, fail: }\n    - include_vars")
	p.edit("site.yml", "echo migrate", "echo edited")
	p.run(0, "playc", "resume", "--check")
	stdout, stderr := p.run(0, "playc", "resume")
	contains(t, stderr, "b: at 'Start'", "'Newcomer' is new or moved, and is passed over", "'Migrate' has been edited, and is not run again")
	lacks(t, stdout, "[a]", "Make")
	if p.read("a.log") != whole || p.read("b.log") != whole || p.read("once.log") != once || p.made("evaluated") != "" {
		t.Errorf("a has\n%sb has\n%sand once there ran\n%s", p.read("a.log"), p.read("b.log"), p.read("once.log"))
	}
	runs := p.records()
	_, again := p.run(1, "playc", "resume", runs[2].ID)
	_, finished := p.run(1, "playc", "resume")
	contains(t, again+finished, "run "+runs[0].ID+" has taken it up already", "it has finished")
}

func TestResumeRefusesWhereThePlaceIsGoneOrUnclear(t *testing.T) {
	t.Parallel()
	for want, edit := range map[string][3]string{
		"the task 'Start', where it stopped, is gone":    {"service.yml", "name: Start", "name: Begin"},
		"the task 'Services', where it stopped, is gone": {"site.yml", "name: Services", "name: Daemons"},
		"cannot be told from another":                    {"service.yml", `- {name: Start, shell: "test`, "- {name: Start, ping: }\n" + `- {name: Start, shell: "true; test`},
		"its items have changed":                         {"site.yml", "'one', 'two'", "'two', 'one'"},
		"the play 'web' is gone":                         {"site.yml", "- hosts: web", "- name: Named\n  hosts: web"},
		"handler 'Restart' was not found":                {"site.yml", "name: Restart,", "listen: \"{{ other | default('x') }}\", name: \"{{ 'Other' }}\","},
	} {
		p := stopHalfWay(t)
		before := p.read("b.log")
		p.edit(edit[0], edit[1], edit[2])
		_, stderr := p.run(1, "playc", "resume", "-e", "port=80")
		if contains(t, stderr, "cannot be resumed", want); p.read("b.log") != before {
			t.Errorf("%s: a task has run", want)
		}
		p.edit(edit[0], edit[2], edit[1])
		p.run(0, "playc", "resume", "-e", "port=80")
	}
}

func TestResumeSkipsTheFailedTaskAndTakesMendedItems(t *testing.T) {
	t.Parallel()
	p := newProject(t, strings.Replace(halfWay, "  handlers:", "  any_errors_fatal: true\n  handlers:", 1))
	p.run(2, "playc", "run", "-i", "hosts", "site.yml")
	p.run(0, "playc", "resume", "--skip-failed")
	if want := strings.Replace(p.read("a.log"), "start two\n", "", 1); p.read("b.log") != want {
		t.Errorf("b has\n%s", p.read("b.log"))
	}
	p = stopHalfWay(t)
	p.run(0, "playc", "resume", "-e", "{services: [one, second, third]}")
	contains(t, p.read("b.log"), "start one\ninstall two\nstart second\ninstall third\n")
}

func TestOnlyOneOfTwoResumesRuns(t *testing.T) {
	t.Parallel()
	p := stopHalfWay(t)
	id := p.records()[0].ID
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() { _ = p.command("playc", "resume", id, "-e", "port=80").Run() })
	}
	if both.Wait(); p.read("b.log") != p.read("a.log") {
		t.Errorf("b has\n%s", p.read("b.log"))
	}
}

func TestASecretIsStoredEncryptedOrNotAtAll(t *testing.T) {
	t.Parallel()
	const site = `
-- password --
open sesame
-- site.yml --
- hosts: localhost
  gather_facts: false
  tasks:
    - {command: echo hunter22, register: key, no_log: true}
    - {command: test -e mended}
    - {copy: {content: "{{ key.rc }} {{ key.stdout | default('a default') }}", dest: put}}
`
	p := newProject(t, site)
	p.run(2, "playc", "run", "site.yml")
	p.write("mended", "")
	stdout, stderr := p.run(2, "playc", "resume")
	contains(t, stderr+stdout, "not stored: key", "a part of 'key' was not stored")
	p.run(0, "playc", "resume", "-e", "{key: {rc: 0, stdout: given}}")

	q := newProject(t, site)
	q.run(2, "playc", "run", "site.yml", "--vault-password-file", "password")
	q.write("mended", "")
	_, stderr = q.run(1, "playc", "resume", "--vault-password-file", "site.yml")
	q.run(0, "playc", "resume")
	contains(t, stderr+p.read("put")+q.read("put"), "none that is given opens it", "0 given0 hunter22")
}

func TestATaskThatFinishedUnseenIsCollected(t *testing.T) {
	t.Parallel()
	for _, kept := range []bool{true, false} {
		p := newProject(t, strings.Replace(rollout, "touch {{ inventory_hostname }}-{{ item }}-ended", "echo {{ item }} >> ran", 1))
		cmd := p.command("playc", "run", "-i", "a,", "site.yml", "-e", "how=linear")
		must(t, cmd.Start())
		p.await("a-1-begun")
		must(t, cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait()
		p.write("go", "")
		if p.awaitAgents(); !kept {
			must(t, os.RemoveAll(p.dir+"/.ansible"))
			stdout, _ := p.run(2, "playc", "resume")
			contains(t, stdout, "cannot tell what became of it")
		}
		if p.run(0, "playc", "resume", "--skip-failed"); p.read("ran") != "1\n2\n" || p.made("re*ed") != "reloaded restarted" {
			t.Errorf("the items that ran are %q, and the handlers %q", p.read("ran"), p.made("re*ed"))
		}
		p.awaitAgents()
	}
}

func TestResumeCopesWithWhatLiesBehindItsHosts(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
-- ansible.cfg --
[defaults]
fact_caching = jsonfile
fact_caching_connection = cache
-- site.yml --
- hosts: all
  gather_facts: false
  connection: local
  tasks:
    - {set_fact: {age: old, cacheable: true}}
    - {name: Part, include_tasks: part.yml}
    - block: [{name: Gate, command: "test {{ inventory_hostname }} = a -o -e open"}]
      always: [shell: echo always >> log]
    - {shell: "echo {{ inventory_hostname }} {{ ansible_facts.age }} >> log"}
-- part.yml --
- shell: echo part >> log
`)
	p.env = append(p.env, "ANSIBLE_FORKS=1")
	p.run(2, "playc", "run", "-i", "a,b", "site.yml")
	must(t, os.RemoveAll(p.dir+"/cache"))
	must(t, os.Rename(p.dir+"/part.yml", p.dir+"/moved.yml"))
	p.write("open", "")
	_, stderr := p.run(1, "playc", "resume")
	contains(t, stderr, "cannot be resumed", "part.yml")
	p.edit("site.yml", "part.yml", "moved.yml")
	_, stderr = p.run(0, "playc", "resume")
	if contains(t, stderr, "An always section ran after the failure on b."); p.read("log") != "part\npart\nalways\nalways\na old\nalways\nb old\n" || p.made("cache/*") != "" {
		t.Errorf("the log is %q, and the cache has %q", p.read("log"), p.made("cache/*"))
	}
}

func TestResumeHasWhatEachItemOfALoopSet(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
-- site.yml --
- hosts: localhost
  gather_facts: false
  tasks:
    - set_fact: {built: "{{ built | default('') }}{{ item }}"}
      loop: [a, b, c]
      when: item != 'b'
    - set_fact: {"{{ item.0 }}": "{{ item.1 }}"}
      loop: [[x, 1], [x, 2], [y, 3], [x, 4], [z, 5]]
    - assert: {that: go is defined}
    - debug: {msg: "{{ built }} {{ x }} {{ y }} {{ z }}"}
`)
	p.run(2, "playc", "run", "-i", "localhost,", "site.yml")
	stdout, _ := p.run(0, "playc", "resume", "-e", "go=1")
	contains(t, stdout, "ac 4 3 5")
}
