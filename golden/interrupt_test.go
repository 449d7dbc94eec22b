package golden

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The first item of Install runs until the test makes the file "go". Two hosts have forks, and the third queues.
const rollout = `
-- ansible.cfg --
[defaults]
forks = 2
-- site.yml --
- hosts: all
  gather_facts: false
  connection: local
  strategy: "{{ how }}"
  handlers:
    - {name: Restart, command: touch restarted}
    - {name: Reload, command: touch reloaded}
    - {name: Unused, command: touch unused}
  tasks:
    - {name: Configure, debug: {}, changed_when: true, notify: Restart}
    - name: Install
      shell: touch {{ inventory_hostname }}-{{ item }}-begun; until test -e go; do sleep 0.02; done; touch {{ inventory_hostname }}-{{ item }}-ended
      loop: [1, 2]
      notify: Reload
    - {name: Next, command: touch next}
`

func (p *project) await(names ...string) {
	p.t.Helper()
	for _, name := range names {
		for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
			if _, err := os.Stat(filepath.Join(p.dir, name)); err == nil {
				break
			} else if time.Now().After(deadline) {
				p.t.Fatal(err)
			}
		}
	}
}

func (p *project) made(pattern string) string {
	paths, _ := filepath.Glob(filepath.Join(p.dir, pattern))
	return strings.ReplaceAll(strings.Join(paths, " "), p.dir+"/", "")
}

func TestTheFirstInterruptWaitsAndStartsNothing(t *testing.T) {
	for strategy, hosts := range map[string]string{"linear": "a,b,c", "free": "a,b"} {
		t.Run(strategy, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, rollout)
			term := p.atTerminal("ansible-playbook", "-i", hosts, "site.yml", "-e", "how="+strategy, "--report", "run.html")
			p.await("a-1-begun", "b-1-begun")
			term.press("\x03")
			term.expect("still running")
			term.expect("Install: ")
			must(t, os.WriteFile(p.dir+"/go", nil, 0o644))
			shown := screen(term.finish(99))
			contains(t, shown, "changed: [a] => (item=1)", "changed: [b] => (item=1)", "between two items", "Restart: "+hosts, "Reload: a,b", "User interrupted execution")
			if got := p.made("?-*") + p.made("next") + p.made("re*ed"); got != "a-1-begun a-1-ended b-1-begun b-1-ended" || strings.Contains(shown, "Unused") {
				t.Errorf("made %s, and printed:\n%s", got, shown)
			}
			contains(t, p.read("run.html"), `"name":"Configure"`)
		})
	}
}

func TestTheFirstInterruptLetsALookupsCommandFinish(t *testing.T) {
	t.Parallel()
	p := newProject(t, "-- site.yml --\n- hosts: all\n  gather_facts: false\n  tasks:\n"+
		"    - set_fact: {x: \"{{ lookup('pipe', 'touch begun; until test -e go; do sleep 0.02; done; touch ended') }}\"}\n")
	term := p.atTerminal("ansible-playbook", "-i", "a,", "site.yml")
	p.await("begun")
	term.press("\x03")
	term.expect("still running")
	p.write("go", "")
	if term.finish(99); p.made("ended") == "" {
		t.Error("the command was cut short")
	}
}

func TestLeavingAtOnceLetsChangesFinish(t *testing.T) {
	for code, leave := range map[int]func(*terminal){
		99:  func(term *terminal) { term.press("\x03"); term.expect("still running"); term.press("\x03") },
		143: func(term *terminal) { must(t, term.cmd.Process.Signal(syscall.SIGTERM)) },
	} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, rollout)
			term := p.atTerminal("ansible-playbook", "-i", "a,b,c", "site.yml", "-e", "how=linear")
			p.await("a-1-begun", "b-1-begun")
			leave(term)
			contains(t, screen(term.finish(code)), "in flight, and finish on their hosts unseen:\n  Install: a,b", "Restart: a,b,c", "Reload: a,b")
			must(t, os.WriteFile(p.dir+"/go", nil, 0o644))
			p.await("a-1-ended", "b-1-ended")
			p.awaitAgents() // which keep their results
		})
	}
}

func TestAnInterruptEndsAWaitAtOnce(t *testing.T) {
	p := newProject(t, `
-- site.yml --
- hosts: all
  gather_facts: false
  connection: local
  tasks: [{command: "false", retries: 3, delay: 3600}]
`)
	term := p.atTerminal("ansible-playbook", "-i", "a,", "site.yml")
	term.expect("RETRYING")
	term.press("\x03")
	term.expect("User interrupted execution")
	term.finish(99)
}

func TestAFailureNamesTheHandlersThatAreDue(t *testing.T) {
	p := newProject(t, `
-- site.yml --
- hosts: all
  gather_facts: false
  connection: local
  handlers:
    - {name: First, fail: {}, when: inventory_hostname == 'handler', listen: both}
    - {name: Second, debug: {}, listen: both}
    - {name: Third, debug: {}}
  tasks:
    - {debug: {}, changed_when: true, notify: both}
    - {meta: end_host, when: inventory_hostname == 'ended'}
    - {fail: {}, when: inventory_hostname == 'task'}
    - {command: "test {{ item }} = 1", loop: [1, 2], when: inventory_hostname == 'item', notify: Third}
`)
	_, stderr := p.run(2, "ansible-playbook", "-i", "fine,ended,task,item,handler", "site.yml")
	contains(t, stderr, "have not run:\n  First: task,item\n  Second: task,item,handler\n  Third: item\n")
	if _, stderr = p.run(0, "ansible-playbook", "-i", "fine,ended", "site.yml"); stderr != "" {
		t.Errorf("a run that ends well says:\n%s", stderr)
	}
}

func TestBatchesWaitOnlyAfterADisruption(t *testing.T) {
	p := newProject(t, `
-- site.yml --
- hosts: all
  gather_facts: false
  connection: local
  serial: 1
  tasks:
    - {file: {path: "{{ inventory_hostname }}", state: touch}, tags: files}
    - {command: "true", changed_when: false, tags: look}
    - {command: "true", tags: restart}
`)
	for flags, want := range map[string]string{
		"--tags restart":                 "Waiting 0.4 s before 'command' on b",
		"--tags restart --batch-pause 1": "before 'command' on b",
		"--tags restart --batch-pause 0": "",
		"--tags restart --check":         "",
		"--tags files":                   "",
		"--tags look":                    "",
	} {
		_, stderr := p.run(0, "ansible-playbook", append([]string{"-i", "a,b", "site.yml"}, strings.Fields(flags)...)...)
		if !strings.Contains(stderr, want) || want == "" && stderr != "" {
			t.Errorf("%s: want %q in %q", flags, want, stderr)
		}
	}
}
