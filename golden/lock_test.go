package golden

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"playc/runtime/transport/sshtest"
)

// Each command writes its run's name to the host's log as it begins and ends. One stays until the test opens its gate.
const competing = `
-- site.yml --
- hosts: "{{ on | default('all') }}"
  gather_facts: false
  serial: "{{ batch | default(0) }}"
  tasks:
    - {name: Look, stat: {path: /}}
    - name: Work
      shell: echo {{ run }} >>~/log; touch {{ playbook_dir }}/{{ run }}-{{ inventory_hostname }}; {{ work | default(':') }}; echo {{ run }} >>~/log
      loop: [1, 2]
    - {meta: reset_connection}
    - {name: Age the agent, shell: "echo {{ run }} >>~/log; echo '#' >>~/.profile; echo '#' >>~/.bashrc"}
    - {name: Last, shell: "echo {{ run }} >>~/log"}
-- gate --
#!/bin/sh
until test -e "$(dirname "$0")/$1"; do sleep 0.01; done
`

type contest struct {
	*project
	servers []*sshtest.Server
}

func newContest(t *testing.T) *contest {
	c := &contest{project: newProject(t, competing)}
	c.env = append(c.env, "PLAYC_LOCK_FILE=~/lock", "USER=ann", "PLAYC_BATCH_PAUSE=0", "PLAYC_RECORD=false")
	inventory := ""
	for i := range 2 {
		c.servers = append(c.servers, sshtest.Start(t, sshtest.Options{}))
		inventory += fmt.Sprintf("h%d %s\n", i, c.servers[i].InventoryVars())
	}
	c.write("hosts", inventory+"alias ansible_user=other "+c.servers[0].InventoryVars()+"\n")
	return c
}

// rival is a run that has been started.
type rival struct {
	cmd *exec.Cmd
	mu  sync.Mutex
	out strings.Builder
}

func (r *rival) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.out.Write(p)
}

func (r *rival) said() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.out.String()
}

func (c *contest) start(name, hosts string, args ...string) *rival {
	r := &rival{cmd: c.command("playc", append([]string{"run", "-i", "hosts", "site.yml", "-e", "run=" + name + " on=" + hosts}, args...)...)}
	r.cmd.Stdout, r.cmd.Stderr = r, r
	must(c.t, r.cmd.Start())
	return r
}

func (c *contest) gated(gate string) string { return fmt.Sprintf("-e work='%s/gate %s'", c.dir, gate) }

func (c *contest) ends(r *rival, code int, wants ...string) {
	c.t.Helper()
	if err := r.cmd.Wait(); r.cmd.ProcessState.ExitCode() != code {
		c.t.Fatalf("%v, want exit code %d:\n%s", err, code, r.said())
	}
	contains(c.t, r.said(), wants...)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it did not come about that " + what)
		}
	}
}

func (c *contest) log(host int) []string {
	text, _ := os.ReadFile(filepath.Join(c.servers[host].Home, "log"))
	return strings.Fields(string(text))
}

func (c *contest) turns(host int) string { return strings.Join(slices.Compact(c.log(host)), " ") }

func (c *contest) free(host int) bool {
	file, err := os.Open(filepath.Join(c.servers[host].Home, "lock"))
	if err != nil {
		return true
	}
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

func TestALockNamesItsHolderAndLetsReadersIn(t *testing.T) {
	t.Parallel()
	c := newContest(t)
	first := c.start("A", "h0,alias", "--lock", "-vvv", c.gated("go"))
	c.await("A-h0", "A-alias")
	refused, waiting := c.start("B", "h0,h1", "--lock"), c.start("C", "alias", "--lock-wait", "600")
	c.run(0, "ansible", "h0", "-i", "hosts", "--lock", "-m", "setup")
	c.ends(c.start("D", "h0", "--lock", "--check"), 0)
	holder := fmt.Sprintf("(process %d, site.yml), since 2", first.cmd.Process.Pid)
	c.ends(refused, 4, "ok: [h0]", "The host is locked by ann@", holder)
	eventually(t, "a run says that it waits", func() bool { return strings.Contains(waiting.said(), holder) })
	c.write("go", "")
	c.ends(first, 0, "starting a new agent")
	c.ends(waiting, 0, "alias: waiting up to 600 s for the lock of ann@")
	if got := c.turns(0) + ", " + c.turns(1); got != "A C, B" {
		t.Errorf("the hosts were changed by %s", got)
	}
}

func TestALockOutlivesAKilledRunByItsLastCommand(t *testing.T) {
	t.Parallel()
	c := newContest(t)
	killed := c.start("A", "h0", "--lock", c.gated("go"))
	c.await("A-h0")
	must(t, killed.cmd.Process.Kill())
	c.ends(killed, -1)
	c.ends(c.start("B", "h0", "--lock"), 4, "The host is locked by")
	c.write("go", "")
	eventually(t, "the lock goes", func() bool { return c.free(0) })
	if got := strings.Join(c.log(0), ""); got != "AA" {
		t.Errorf("the log is %s", got)
	}
}

func TestAnAsyncJobKeepsTheLock(t *testing.T) {
	t.Parallel()
	c := newContest(t)
	c.run(0, "ansible", "h0", "-i", "hosts", "--lock", "-B", "600", "-P", "0", "-a", c.dir+"/gate go")
	c.ends(c.start("B", "h0", "--lock"), 4, "The host is locked by")
	c.write("go", "")
	eventually(t, "the lock goes with the job", func() bool { return c.free(0) })
}

func TestARunThatLostItsLockStaysOut(t *testing.T) {
	t.Parallel()
	c := newContest(t)
	c.write("two.yml", `[{hosts: h0, gather_facts: false, tasks: [{shell: echo A >>~/log}, {local_action: "shell touch between; ./gate go"}, {shell: echo A >>~/log, ignore_errors: true}]}]`)
	for _, intruded := range []bool{false, true} {
		cut := &rival{cmd: c.command("playc", "run", "-i", "hosts", "two.yml", "--lock")}
		cut.cmd.Stdout = cut
		must(t, cut.cmd.Start())
		c.await("between")
		c.servers[0].Drop()
		eventually(t, "the lock goes with the link", func() bool { return c.free(0) })
		if intruded {
			c.ends(c.start("B", "h0", "--lock"), 0)
		}
		if c.write("go", ""); intruded {
			c.ends(cut, 4, "The lock was lost with the connection or its file, and has been taken by ann@")
		} else {
			c.ends(cut, 0)
		}
		must(t, os.Remove(filepath.Join(c.dir, "go")))
		must(t, os.Remove(filepath.Join(c.dir, "between")))
	}
	if got := strings.Join(c.log(0), ""); got != "AAABBBBBB" {
		t.Errorf("the log is %s", got)
	}
}

func TestOfTwoRunsThatWaitForEachOtherTheLaterGivesWay(t *testing.T) {
	t.Parallel()
	c := newContest(t)
	earlier := c.start("A", "h0,h1", "--lock-wait", "600", "-e", "batch=1", c.gated("go"))
	c.await("A-h0")
	later := c.start("B", "h1,h0", "--lock-wait", "600", "-e", "batch=1", c.gated("go"))
	c.await("B-h1")
	c.write("go", "")
	c.ends(later, 4, "gives way")
	c.ends(earlier, 0)
	if got := c.turns(0) + ", " + c.turns(1); got != "A, B A" {
		t.Errorf("the hosts were changed by %s", got)
	}
}

func TestADelegatedChangeNeedsBothLocks(t *testing.T) {
	t.Parallel()
	c := newContest(t)
	c.write("drain.yml", `[{hosts: "{{ on }}", gather_facts: false, tasks: [{shell: "touch {{ playbook_dir }}/drained", delegate_to: "{{ to }}"}]}]`)
	holder := c.start("A", "h0", "--lock", c.gated("go"))
	c.await("A-h0")
	for _, variables := range []string{"on=h0 to=localhost", "on=h1 to=h0"} {
		out, _ := c.run(4, "playc", "run", "-i", "hosts", "drain.yml", "--lock", "-e", variables)
		contains(t, out+c.made("drained")+".", "The host is locked by", "\n.")
	}
	c.write("go", "")
	c.ends(holder, 0)
}

func TestALockFileIsNoWayToOtherFiles(t *testing.T) {
	p := newProject(t, "-- precious --\ndata\n-- empty --\n")
	must(t, os.Symlink("empty", filepath.Join(p.dir, "link")))
	for _, name := range []string{"precious", "link", "no/folder"} {
		p.env = append(p.env, "PLAYC_LOCK_FILE=~/"+name)
		out, _ := p.run(4, "ansible", "localhost", "--lock", "-a", "touch made")
		contains(t, out, "The host cannot be locked")
	}
	if got := p.read("precious") + p.read("empty") + p.made("made"); got != "data\n" {
		t.Errorf("the files hold %q", got)
	}
}

func TestPullsDoNotOverlap(t *testing.T) {
	t.Parallel()
	c := newContest(t)
	c.write("repo/local.yml", `[{hosts: localhost, gather_facts: false, tasks: [{wait_for: {path: "{{ lookup('env', 'HOME') }}/go", sleep: 0}}, {shell: echo ran >>~/pulled}]}]`)
	c.run(0, "/bin/sh", "-c", "cd repo && git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm first")
	pull := []string{"pull", "-U", c.dir + "/repo", "-d", "checkout", "--lock", "--force"}
	first := &rival{cmd: c.command("playc", pull...)}
	first.cmd.Stdout = first
	must(t, first.cmd.Start())
	eventually(t, "the playbook starts", func() bool { return strings.Contains(first.said(), "TASK [wait_for]") })
	out, _ := c.run(4, "playc", pull...)
	contains(t, out, "The host is locked by")
	c.write("go", "")
	if c.ends(first, 0); c.read("pulled") != "ran\n" {
		t.Errorf("the playbook ran so often: %q", c.read("pulled"))
	}
}

func TestAHostWithoutAnAgentIsNotChangedUnderALock(t *testing.T) {
	t.Parallel()
	p := newProject(t, "-- foreign/uname --\n#!/bin/sh\necho Linux riscv64\n")
	must(t, os.Chmod(filepath.Join(p.dir, "foreign/uname"), 0o755))
	server := sshtest.Start(t, sshtest.Options{Env: []string{"PATH=" + p.dir + "/foreign:" + os.Getenv("PATH")}})
	p.write("hosts", "h "+server.InventoryVars()+"\n")
	p.env = append(p.env, "PLAYC_LOCK_FILE=~/lock")
	touch := []string{"h", "-i", "hosts", "-m", "raw", "-a", "touch " + p.dir + "/made"}
	out, _ := p.run(4, "ansible", append(touch, "--lock")...)
	contains(t, out+p.made("made")+".", "cannot be locked, since playc's agent does not run there", "\n.")
	p.run(0, "ansible", touch...)
	contains(t, p.made("made"), "made")
}
