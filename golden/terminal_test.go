package golden

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// terminal is a command at a real pseudo-terminal.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	pty    *os.File
	output chan string
	seen   string
	unread int // where in seen the next expect starts
}

func (p *project) atTerminal(name string, args ...string) *terminal {
	p.t.Helper()
	cmd := p.command(name, args...)
	cmd.Env = append(cmd.Env, "TERM=xterm", "NO_COLOR=1")
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 120})
	must(p.t, err)
	p.t.Cleanup(func() { file.Close() })
	term := &terminal{t: p.t, cmd: cmd, pty: file, output: make(chan string, 1<<12)}
	go func() {
		defer close(term.output)
		// Linux may report that the other end has closed before it gives what was written just before that.
		for buffer, failures := make([]byte, 1<<12), 0; failures < 2; {
			n, err := file.Read(buffer)
			if term.output <- string(buffer[:n]); err != nil {
				failures++
			}
		}
	}()
	return term
}

// expect waits for text, and returns what came before it since the last expect.
func (term *terminal) expect(text string) string {
	term.t.Helper()
	for deadline := time.After(30 * time.Second); ; {
		if before, _, found := strings.Cut(term.seen[term.unread:], text); found {
			term.unread += len(before) + len(text)
			return before
		}
		select {
		case more, open := <-term.output:
			if term.seen += more; open {
				continue
			}
		case <-deadline:
		}
		term.t.Fatalf("no %q in %q", text, term.seen[term.unread:])
	}
}

func (term *terminal) press(keys string) {
	term.t.Helper()
	_, err := term.pty.WriteString(keys)
	must(term.t, err)
}

// finish waits for the command's end, and returns all that it wrote.
func (term *terminal) finish(wantCode int) string {
	term.t.Helper()
	for more := range term.output {
		term.seen += more
	}
	if err := term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != wantCode {
		term.t.Fatalf("%v, want exit code %d\n%s", err, wantCode, term.seen)
	}
	return term.seen
}

const eraseStatus = "\r\x1b[J"

// screen drops each status line that was erased.
func screen(output string) string {
	pieces := strings.Split(strings.ReplaceAll(output, "\r\n", "\n"), eraseStatus)
	for i, piece := range pieces[:len(pieces)-1] {
		pieces[i] = piece[:strings.LastIndexByte(piece, '\n')+1]
	}
	return strings.Join(pieces, "")
}

// Each host's command runs until the test makes a file with the host's name.
const gated = `
-- site.yml --
- hosts: all
  gather_facts: false
  connection: local
  tasks:
    - {name: First, fail: {}, when: inventory_hostname == 'bad', no_log: true}
    - name: Wait
      shell: echo begun; echo uneasy >&2; until test -e {{ playbook_dir }}/{{ inventory_hostname }}; do sleep 0.02; done; printf ended
    - {name: Hidden, command: echo hush, no_log: true}
    - {script: say}
    - {script: say hush, no_log: true}
-- say --
#!/bin/sh
echo scripted $1
-- fast --
`

func TestStatusLine(t *testing.T) {
	p := newProject(t, gated)
	p.env = append(p.env, "PLAYC_RECORD=false") // each run has an ID of its own
	args := []string{"-i", "fast,slow,bad", "site.yml"}
	term := p.atTerminal("ansible-playbook", args...)
	term.expect("task 2/")
	term.expect(" | 1/2 done, 1 running, 1 failed | waiting for slow ")
	term.expect("s | Wait\r")
	must(t, pty.Setsize(term.pty, &pty.Winsize{Rows: 24, Cols: 20}))
	term.expect(" | 1/2 done\r")
	p.write("slow", "")
	shown := screen(term.finish(2))

	piped, _ := p.run(2, "ansible-playbook", args...)
	stars := strings.NewReplacer("*", "")
	if stars.Replace(shown) != stars.Replace(piped) || strings.ContainsAny(piped, "\r\x1b") {
		t.Errorf("the terminal was left with\n%q\nand a pipe got\n%q", shown, piped)
	}
}

func TestStatusLineGivesWayToPrompts(t *testing.T) {
	p := newProject(t, gated)
	term := p.atTerminal("ansible-playbook", "-i", "slow,", "site.yml", "--step", "--start-at-task", "Wait")
	term.expect("(c)ontinue: ")
	term.press("y\n")
	term.expect("waiting for slow")
	p.write("slow", "")
	term.expect("TASK: Hidden (N)o/(y)es/(c)ontinue: ")
	time.Sleep(350 * time.Millisecond) // several turns of the status line
	term.press("n\n")
	if between := term.expect("n\r\n"); between != "" {
		t.Errorf("%q was written over the prompt", between)
	}
	term.press("c\n")
	term.finish(0)
}

func TestLiveOutput(t *testing.T) {
	p := newProject(t, gated)
	term := p.atTerminal("ansible-playbook", "-i", "slow,", "site.yml", "--live")
	term.expect("[slow] | begun\r\n") // while the command cannot have ended
	p.write("slow", "")
	shown := screen(term.finish(0))
	contains(t, shown, "[slow] ! uneasy\n", "[slow] | ended\nchanged: [slow]\n", "[slow] | scripted\n")
	if strings.Contains(shown, "hush") {
		t.Errorf("no_log output in:\n%s", shown)
	}
}

func TestPasswordsAreNotEchoed(t *testing.T) {
	p := newProject(t, "-- password --\nvault-word\n-- secret.yml --\nword: opened\n")
	p.run(0, "ansible-vault", "encrypt", "--vault-password-file", "password", "secret.yml")
	term := p.atTerminal("ansible", "localhost", "-k", "-K", "--vault-id", "prod@prompt", "-e", "@secret.yml", "-m", "debug", "-a", "var=word")
	for _, prompt := range []string{"SSH password: ", "BECOME password[defaults to SSH password]: ", "Vault password (prod): "} {
		term.expect(prompt)
		term.press("vault-word\n")
	}
	if out := term.finish(0); strings.Contains(out, "vault-word") || !strings.Contains(out, `"word": "opened"`) {
		t.Errorf("the terminal showed:\n%s", out)
	}
}

func TestConsoleEditsLines(t *testing.T) {
	p := newProject(t, "-- hosts --\n[web]\nweb1\n[database]\ndb1\n")
	term := p.atTerminal("ansible-console", "-i", "hosts", "-c", "local", "-u", "me")
	for _, step := range [][2]string{
		{"me@all (2)[f:5]$ ", "cd dat\t\r"},
		{"me@database (1)[f:5]$ ", "fail ms\tfirst\r"},
		{`"msg": "first"`, ""},
		{"$ ", "\x1b[A-again\r"}, // the line before, on a host that has failed
		{`"msg": "first-again"`, ""},
		{"$ ", "check yes\r"},
		{"$ ", "check yse\r"},
		{"$ ", "!touch made\r"},
		{"db1 | SKIPPED", ""},
		{"$ ", "\x04"},
	} {
		term.expect(step[0])
		term.press(step[1])
	}
	contains(t, term.finish(0), "Ansible-console was exited.")
	if _, err := os.Stat(filepath.Join(p.dir, "made")); err == nil {
		t.Error("check mode was lost")
	}
}

func TestRunOutlivesItsReader(t *testing.T) {
	p := newProject(t, gated)
	p.write("last.yml", `[{hosts: all, connection: local, gather_facts: false, tasks: [{command: sleep 0.1}, {command: "touch {{ playbook_dir }}/end"}]}]`)
	p.run(0, "/bin/sh", "-c", "ansible-playbook -i slow, site.yml last.yml | { grep -q Wait; exec <&-; touch slow; }")
	p.read("end")
}
