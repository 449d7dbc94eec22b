package golden

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"playc/golden/generate"
)

var undoSeeds = flag.Int("undo-seeds", 3, "how many generated runs to undo, with faults and without")

// tree describes all that is under t. New content that a killed agent had not yet put in place is no part of it.
func (p *project) tree() string {
	p.t.Helper()
	listing, _ := p.run(0, "/bin/sh", "-c", `find t ! -name '.playc_*' -printf '%p %y %m %U:%G %l\n' | sort
find t -type f ! -name '.playc_*' -print0 | sort -z | xargs -0r cksum; find t ! -type l ! -name '.playc_*' -print0 | sort -z | xargs -0 getfacl -s`)
	return listing
}

// killWithin starts playc, and kills it and its agents at some moment within a time. Any moment must do.
func (p *project) killWithin(longest time.Duration, dice *rand.Rand, args ...string) {
	cmd := p.command("playc", args...)
	must(p.t, cmd.Start())
	time.Sleep(time.Duration(dice.Int64N(int64(longest))))
	tasks, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", cmd.Process.Pid))
	for _, file := range tasks {
		children, _ := os.ReadFile(file)
		for child := range strings.FieldsSeq(string(children)) {
			if pid, err := strconv.Atoi(child); err == nil && dice.IntN(4) > 0 {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	p.awaitAgents()
}

func TestAnUndoPutsBackGeneratedEdits(t *testing.T) {
	t.Parallel()
	needPrograms(t, "\nNeeds: setfacl")
	cutShort := 0
	for seed := *firstSeed; seed < *firstSeed+*undoSeeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			layOut, files := generate.Edits(uint64(seed))
			p, dice := newProject(t, ""), rand.New(rand.NewPCG(uint64(seed), 0))
			must(t, generate.Write(p.dir, files))
			p.run(0, "/bin/sh", "-ec", layOut)
			is := func(want, when string) {
				if diff := cmp.Diff(want, p.tree()); diff != "" {
					t.Fatalf("%s (-want +got):\n%s\n%s", when, diff, files["site.yml"])
				}
			}
			before, start := p.tree(), time.Now()
			p.run(0, "playc", "run", "site.yml", "--undoable")
			took, after := time.Since(start), p.tree()
			p.run(0, "playc", "undo", "--check", "--diff")
			is(after, "after a check")
			p.run(0, "playc", "undo", "--yes")
			is(before, "after the undo")
			if before == after {
				return
			}
			p.run(0, "playc", "undo", "--yes", "last")
			is(after, "after the undo of the undo")
			p.run(0, "playc", "undo", "--yes", "last")
			is(before, "after the undo of that")

			for range 2 {
				must(t, os.RemoveAll(p.dir+"/.local"))
				p.killWithin(took, dice, "run", "site.yml", "--undoable")
				if runs := p.records(); len(runs) > 0 {
					p.killWithin(took, dice, "undo", runs[0].ID, "--yes")
					p.attempt("undo", runs[0].ID, "--yes", "--force") // the run may not have got as far as a ledger
					if runs[0].State == "killed" {
						cutShort++
					}
				}
				is(before, "after a run and an undo that were killed")
			}
		})
	}
	t.Logf("%d runs were killed half way", cutShort)
}

const hardening = `
-- hosts --
a
b
[all:vars]
ansible_connection=local
-- a.conf --
old
-- b.conf --
old
-- site.yml --
- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {service: sshd}
    - include_role: {name: ssh}
    - {name: Migrate, command: "true", notify: Unrelated}
    - {name: Gate, command: test -e open}
    - {name: Banner, copy: {content: hello, dest: "{{ inventory_hostname }}.banner"}}
  handlers: [{name: Unrelated, shell: "echo unrelated >> {{ inventory_hostname }}.log"}]
-- roles/ssh/tasks/main.yml --
- {name: Harden, copy: {content: "new\n", dest: "{{ inventory_hostname }}.conf"}, notify: Restart}
-- roles/ssh/handlers/main.yml --
- {name: Restart, shell: "echo {{ service }} $(cat {{ inventory_hostname }}.conf) >> {{ inventory_hostname }}.log"}
`

func harden(t *testing.T, env ...string) *project {
	p := newProject(t, hardening)
	p.env = append(p.env, env...)
	p.run(2, "playc", "run", "-i", "hosts", "site.yml", "--undoable")
	p.write("open", "")
	p.run(0, "playc", "resume")
	return p
}

func TestAnUndoAsksLeavesWhatHasChangedAndRunsHandlers(t *testing.T) {
	t.Parallel()
	p := harden(t)
	plan, stderr := p.run(1, "playc", "undo")
	contains(t, plan+stderr, "a: restore "+p.dir+"/a.conf", "b: remove "+p.dir+"/b.banner", "Then it notifies:\n  a, b: Restart\n", "a, b: Migrate (a command)", "Give --yes")
	p.write("b.conf", "by hand\n")
	cmd := p.command("playc", "undo", "--limit", "a")
	cmd.Stdin = strings.NewReader("y\n")
	must(t, cmd.Run())
	if got := p.read("a.log") + p.read("b.log") + p.made("*.banner"); got != "unrelated\nsshd new\nsshd old\nunrelated\nsshd new\nb.banner" {
		t.Errorf("got %q", got)
	}
	left, _ := p.run(2, "playc", "undo", "--yes")
	contains(t, left+p.read("b.conf"), "Left alone:\n  b: "+p.dir+"/b.conf: it has changed since", "by hand")
	p.run(0, "playc", "undo", "--yes", "--force")
	if got := p.read("a.log") + p.read("b.log"); got != "unrelated\nsshd new\nsshd old\nunrelated\nsshd new\nsshd old\n" {
		t.Errorf("got %q", got)
	}
	p.run(0, "playc", "undo", "--yes", "last")
	contains(t, p.read("b.log"), "sshd old\nsshd by hand\n")
}

func TestAnUndoClaimsNothingThatItHasNotDone(t *testing.T) {
	t.Parallel()
	stores := func(p *project, pattern string) []string {
		files, _ := filepath.Glob(p.dir + "/.local/state/playc/undo/" + pattern)
		return files
	}
	for want, spoil := range map[string]func(*project){
		"the copy that was kept is damaged or gone": func(p *project) {
			for _, file := range stores(p, "*/*.1") {
				must(t, os.WriteFile(file, []byte("other"), 0o600))
			}
		},
		"what it replaced is no longer on the host": func(p *project) { must(t, os.RemoveAll(stores(p, "")[0])) },
	} {
		p := harden(t)
		spoil(p)
		said, _ := p.run(2, "playc", "undo", "--yes")
		contains(t, said+p.read("a.conf"), want, "new\n")
		lacks(t, said, "restore "+p.dir)
	}

	p := harden(t, "PLAYC_UNDO_SIZE=0")
	said, _ := p.run(0, "playc", "undo", "--yes")
	contains(t, said, "It cannot take back:\n  ", "a.conf: its content was too large to keep")

	p.write("a.banner", "by hand")
	said, _ = p.run(2, "playc", "undo", p.records()[1].ID, "--yes", "--force")
	contains(t, said+p.read("a.banner"), "too large to be kept in its turn", "by hand")

	p = harden(t)
	must(t, os.RemoveAll(p.dir+"/roles")) // the change has been reverted
	said, _ = p.run(2, "playc", "undo", "--yes")
	contains(t, said+p.read("a.conf"), "It cannot notify:\n  a, b: Restart", "Not notified:", "old\n")

	p.run(0, "playc", "adhoc", "localhost", "-m", "copy", "-a", `dest=plain.yml content='[{"hosts": "localhost", "gather_facts": false}]'`)
	p.run(0, "playc", "run", "plain.yml")
	_, stderr := p.run(1, "playc", "undo", "--yes")
	contains(t, stderr, "not made with --undoable")
}

func TestAnUndoSparesTheLastCopyOfWhatItCannotPutBack(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
-- conf --
old
-- data --
rows
-- site.yml --
- hosts: localhost
  gather_facts: false
  tasks:
    - copy: {content: new, dest: conf, backup: true}
    - copy: {src: "{{ playbook_dir }}/data", dest: moved, remote_src: true}
    - file: {path: data, state: absent}
`)
	p.env = append(p.env, "PLAYC_UNDO_SIZE=0")
	p.run(0, "playc", "run", "site.yml", "--undoable")
	said, _ := p.run(2, "playc", "undo", "--yes", "--force")
	contains(t, said, "moved: it holds the old content of "+p.dir+"/data")
	contains(t, p.read(p.made("conf.*"))+p.read("moved"), "old\nrows\n")
}

func TestAnUndoTakesBackWhatAnArchiveHasReplaced(t *testing.T) {
	t.Parallel()
	needPrograms(t, "\nNeeds: setfacl")
	p := newProject(t, `
-- new/app/conf --
new
-- new/app/lib/é "x" --
-- t/app/conf --
old
-- t/app/link --
a file
-- t/app/own --
-- site.yml --
- hosts: localhost
  gather_facts: false
  tasks:
    - unarchive: {src: a.tar, dest: "{{ playbook_dir }}/t", mode: go=}
    - {name: Stripped, unarchive: {src: a.tar, dest: "{{ playbook_dir }}/elsewhere", extra_opts: [--strip-components=1]}}
`)
	p.run(0, "/bin/sh", "-ec", "mkdir elsewhere; ln -s conf new/app/link; ln new/app/conf new/app/twin; tar cf a.tar -C new .")
	before := p.tree()
	p.run(0, "playc", "run", "site.yml", "--undoable")
	said, _ := p.run(0, "playc", "undo", "--yes")
	contains(t, said, "Not taken back:\n  localhost: Stripped (what tar did)\n")
	if diff := cmp.Diff(before, p.tree()); diff != "" {
		t.Error(diff)
	}
}
