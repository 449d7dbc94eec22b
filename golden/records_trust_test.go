package golden

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

const twoPlaybooks = `
-- conf --
old
-- site.yml --
- hosts: localhost
  gather_facts: false
  tasks:
    - {name: Early, fail: , when: kept_out | default(false)}
    - {copy: {content: "new\n", dest: conf}, notify: Restart}
    - {name: Gate, command: test -e open, changed_when: false}
  handlers: [{name: Restart, shell: echo restart >> log}]
-- other.yml --
- hosts: localhost
  gather_facts: false
  tasks: [{copy: {content: other, dest: other}}, {command: test -e open, changed_when: false}]
`

func TestResumeWithoutAnIDDoesNotGuess(t *testing.T) {
	t.Parallel()
	for name, next := range map[string][]string{"changed nothing": {"site.yml", "-e", "kept_out=true"}, "is another playbook's": {"other.yml"}} {
		p := newProject(t, twoPlaybooks)
		p.run(2, "playc", "run", "site.yml")
		p.run(2, "playc", append([]string{"run"}, next...)...)
		p.write("open", "")
		runs := p.records()
		_, said := p.run(1, "playc", "resume")
		contains(t, said, "unclear which run is meant", "playc resume "+runs[0].ID, "playc resume "+runs[1].ID)
		p.run(0, "playc", "run", "other.yml")
		_, said = p.run(1, "playc", "resume")
		contains(t, said, "it has finished", "playc resume "+runs[1].ID)
		if p.run(0, "playc", "resume", runs[1].ID); p.read("log") != "restart\n" {
			t.Errorf("after a run that %s, the log is %q", name, p.read("log"))
		}
	}
}

func TestTheDefaultRunIsNeitherAnotherPersonsNorOneBehindADamagedRecord(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoPlaybooks)
	p.run(2, "playc", "run", "site.yml", "--undoable")
	p.env = append(p.env, "SUDO_USER=kim")
	for _, want := range []string{"The last run here was started by", "unclear which run was the last"} {
		_, resume := p.run(1, "playc", "resume")
		_, undo := p.run(1, "playc", "undo", "--yes")
		contains(t, resume, want)
		contains(t, undo, want)
		p.write(recordsFolder+"29990101-000000-000000.run", "")
	}
}

func TestUndoWithoutAnIDTakesBackNoEarlierRunAndNoUndo(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoPlaybooks)
	p.write("open", "")
	p.run(0, "playc", "run", "site.yml", "--undoable")
	good := p.records()[0].ID
	p.run(1, "playc", "run", "nosuch.yml", "--undoable")
	_, unstarted := p.run(1, "playc", "undo", "--yes")
	p.run(0, "playc", "run", "other.yml", "--undoable")
	_, unclear := p.run(1, "playc", "undo", "--yes")
	contains(t, unstarted+unclear+p.read("conf"), "it did not start", "playc undo "+good, "new")

	p.run(0, "playc", "undo", good, "--yes")
	_, again := p.run(1, "playc", "undo", "--yes")
	contains(t, again+p.read("conf"), "To make those changes again: playc undo "+p.records()[0].ID, "old")
}

func TestARunWhosePIDIsInUseAgainIsNotRunning(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoPlaybooks)
	p.run(2, "playc", "run", "site.yml", "--undoable")
	name := recordsFolder + p.records()[0].ID + ".run"
	start, _, _ := strings.Cut(p.read(name), "\n")
	p.write(name, strings.TrimSuffix(start, "}")+`,"pid":`+strconv.Itoa(os.Getpid())+"}\n")
	contains(t, p.records()[0].State, "killed")
}

const unmarked = `
-- site.yml --
- hosts: localhost
  vars: {greeting: "{{ told.stdout }}"}
  tasks:
    - {shell: echo Zq$((1+1))Zq, register: printed}
    - {shell: echo Zq$((1+2))Zq >&2; false, ignore_errors: true}
    - {command: echo hello, register: told, notify: [Tell, Render]}
    - set_fact: {url: "db://me:{{ lookup('env', 'DB_LOGIN') }}@db/{{ printed.stdout }}", rendered: by a template}
    - {shell: "echo {{ url }} >&2; test -e open"}
    - {copy: {content: "{{ url }} {{ ansible_env.HOME | length > 0 }}", dest: put}, notify: [Tell, Render]}
  handlers:
    - {name: Tell, shell: "echo {{ greeting }} >> log"}
    - {name: Render, template: {src: t.j2, dest: out}}
-- t.j2 --
{{ rendered }}
`

func TestWhatNothingMarksAsASecretIsStoredOnlyWhileItIsNeeded(t *testing.T) {
	t.Parallel()
	p := newProject(t, unmarked)
	p.env = append(p.env, "DB_LOGIN=ZqloginZq", "UNMENTIONED=ZqotherZq")
	p.run(2, "playc", "run", "site.yml", "--undoable", "--diff")
	lacks(t, p.stored(""), "ZqloginZq", "ZqotherZq")
	p.write("open", "")
	p.env = append(p.env, "DB_LOGIN=changed")
	stdout, stderr := p.run(0, "playc", "resume", "--check", "-e", "url=given")
	contains(t, stdout+stderr, "$DB_LOGIN")
	p.env = append(p.env, "DB_LOGIN=ZqloginZq")
	p.run(0, "playc", "resume")
	contains(t, p.read("put"), "db://me:ZqloginZq@db/Zq2Zq True")
	if p.made(recordsFolder+p.records()[2].ID+".journal") != "" {
		t.Error("a run that was taken up still has its journal")
	}

	q := newProject(t, unmarked)
	q.write("open", "")
	q.env = append(q.env, "DB_LOGIN=ZqloginZq", "UNMENTIONED=ZqotherZq")
	q.run(0, "playc", "run", "site.yml", "--undoable")
	lacks(t, q.stored(""), "Zq")
	q.run(0, "playc", "undo", "--yes")
	contains(t, q.read("log")+q.read("out"), "hello\nhello\nby a template")
}
