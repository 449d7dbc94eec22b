package golden

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func summaryOf(p *project, code int, args ...string) string {
	p.t.Helper()
	out, _ := p.run(code, "ansible-playbook", append(args, "--summary")...)
	_, summary, _ := strings.Cut(out, "\nSUMMARY *")
	return summary
}

func TestEveryHostHasAnEnding(t *testing.T) {
	const (
		first = "{name: First, debug: }, "
		sick  = "{name: Health, fail: , when: inventory_hostname == 'h3'}, "
		last  = "{name: Last, debug: }"
	)
	play := func(name, keywords, tasks string) string {
		return "- {name: " + name + ", hosts: web, gather_facts: false, " + keywords + "tasks: [" + tasks + "]}\n"
	}
	for name, c := range map[string]struct {
		playbook string
		code     int
		want     []string
		retry    string // only where the reference writes none; the rest is recorded from it
	}{
		"max_fail_percentage": {play("Roll", "serial: [1, 2], max_fail_percentage: 20, ", first+sick+last), 2, []string{
			"\n1 host is unchanged; h3 failed; h2 was stopped; h4 and h5 were not reached\n", "\nstopped at Health: h2\n", "\nnot reached by the play Roll: h4, h5\n",
		}, ""},
		"any_errors_fatal": {play("All", "any_errors_fatal: true, ", "{block: ["+sick+"], always: ["+last+"]}") + "- {name: Later, hosts: db}\n", 2, []string{
			"\nh3 failed; 4 hosts were stopped; db1 was not reached\n", "\nstopped at Health: h1, h2, h4, h5\n", "\nnot reached by the play Later: db1\n",
		}, ""},
		"run_once": {play("Once", "", "{name: Migrate, fail: , run_once: true}, "+last), 2, []string{"\nstopped at Migrate: h2, h3, h4, h5\n"}, ""},
		"a batch is lost": {play("One", "", last) + play("Roll", "serial: 1, ", sick+last), 2, []string{
			"\n2 hosts are unchanged; h3 failed; h4 and h5 were not reached\n",
		}, ""},
		"end_play": {play("Roll", "serial: 2, ", "{name: Enough, meta: end_play}, "+last) + "- {hosts: db, gather_facts: false, tasks: [debug: ]}\n", 0, []string{
			"\nstopped at Enough: h1, h2\n", "\nnot reached by the play Roll: h3, h4, h5\n",
		}, ""},
		"end_host": {play("Free", "strategy: free, ", "{name: Leave, meta: end_host, when: inventory_hostname == 'h2'}, "+last), 0, []string{
			"\n4 hosts are unchanged; h2 was stopped\n", "\nstopped at Leave: h2\n",
		}, ""},
		"rescued": {play("Safe", "", "{block: ["+sick+"], rescue: ["+last+"]}"), 0, []string{"\n5 hosts are unchanged\n"}, ""},
		"cleared": {play("Clear", "", sick+"{meta: clear_host_errors}, "+last) + play("Next", "", last), 0, []string{"\nstopped at Health: h3\n"}, ""},
		"unreachable": {play("Dark", "", "{ping: , vars: {ansible_connection: ssh, ansible_ssh_executable: 'false'}, when: inventory_hostname == 'h1'}, "+
			"{ping: , vars: {ansible_connection: ssh, ansible_ssh_executable: 'false'}, when: inventory_hostname == 'h2', ignore_unreachable: true}"), 4, []string{
			"\n3 hosts are unchanged; h1 is unreachable; h2 was unreachable for some tasks\n",
		}, ""},
		"an error": {play("Roll", "serial: 2, ", first+"{name: Tell, debug: , changed_when: true, notify: '{{ 1 }}'}, "+last) + "- {hosts: '{{ unset }}'}\n", 1, []string{
			"The run was cut short. The hosts are not known of 1 play", "\nstopped at Tell: h1, h2\n", "\nnot reached by the play Roll: h3, h4, h5\n",
		}, "h1\nh2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "-- hosts --\n[web]\nh[1:5]\n[db]\ndb1\n-- site.yml --\n"+c.playbook)
			p.env = append(p.env, "ANSIBLE_RETRY_FILES_ENABLED=1")
			contains(t, summaryOf(p, c.code, "-i", "hosts", "site.yml"), c.want...)
			if c.retry != "" && p.read("site.retry") != c.retry {
				t.Errorf("the retry file has %q", p.read("site.retry"))
			}
		})
	}
}

func TestARunThatSawNothingIsAnError(t *testing.T) {
	p := newProject(t, `
-- sources/good --
[web]
web1
-- sources/script --
#!/bin/sh
exit 1
-- site.yml --
- hosts: web
  gather_facts: false
  tasks:
    - {debug: , tags: always}
    - {name: Real, debug: , tags: real}
- {hosts: absent, tasks: [debug: ]}
`)
	for cause, args := range map[string][]string{
		"could not be read":    {"-i", "sources"},
		"missing could not be": {"-i", "sources/good", "-i", "missing"},
		"No host matched":      {"-i", "other,"},
		"No task was selected": {"-i", "sources/good", "--tags", "raal"},
		"--start-at-task":      {"-i", "sources/good", "--start-at-task", "Raal"},
	} {
		args = append(args, "site.yml", "--check")
		p.run(0, "ansible-playbook", args...)
		_, stderr := p.run(1, "ansible-playbook", append(args, "--detailed-exit-code")...)
		contains(t, stderr, cause)
		if summary := summaryOf(p, 1, args...); !strings.Contains(summary, ", so ") {
			t.Errorf("%q gives the summary %s", args, summary)
		}
	}
	contains(t, summaryOf(p, 0, "-i", "sources/good", "site.yml", "--tags", "real", "--detailed-exit-code"), "\n1 host is unchanged\n")
}

func TestLocalhostDoesNotVouchForAnEmptyInventory(t *testing.T) {
	p := newProject(t, `
-- hosts --
db1
-- script --
#!/bin/sh
echo {}
-- unmounted/.keep --
-- local.yml --
- {hosts: localhost, gather_facts: false, tasks: [debug: ]}
-- web.yml --
- {hosts: web, tasks: [debug: ]}
`)
	contains(t, summaryOf(p, 1, "-i", "script", "local.yml", "web.yml"), "The inventory has no hosts")
	contains(t, summaryOf(p, 1, "-i", "hosts", "-i", "unmounted", "local.yml"), "unmounted could not be read")
	summaryOf(p, 0, "local.yml")
	summaryOf(p, 0, "-i", "hosts", "local.yml", "web.yml")
}

func TestARunThatDoesNotStartLeavesNoOlderReport(t *testing.T) {
	p := newProject(t, "-- good.yml --\n- {hosts: localhost, gather_facts: false, tasks: [{name: Marked, debug: }]}\n-- bad.yml --\n- {\n-- own.html --\nmine\n")
	for code, flag := range map[int]string{4: "bad.yml", 1: "-e@absent.yml"} {
		p.run(0, "ansible-playbook", "good.yml", "--report", "run.html")
		p.run(code, "ansible-playbook", "good.yml", flag, "--report", "run.html")
		if page := p.read("run.html"); strings.Contains(page, "Marked") || !strings.Contains(page, "The run did not start") {
			t.Errorf("with %s the older page stays", flag)
		}
	}
	if p.run(4, "ansible-playbook", "bad.yml", "--report", "own.html"); p.read("own.html") != "mine\n" {
		t.Error("a file that is no report was replaced")
	}
}

func TestOutputsSpareInputsAndDevices(t *testing.T) {
	const playbook = "- {hosts: all, gather_facts: false, tasks: [{name: Marked, debug: }]}\n"
	p := newProject(t, "-- hosts --\nhosts\n-- one.yml --\n"+playbook+"-- two.yml --\n"+playbook+"-- kept.html --\nold\n")
	must(t, os.Symlink("two.yml", filepath.Join(p.dir, "link.html")))
	for _, report := range []string{"one.yml", "two.yml", "hosts", "link.html", "."} {
		if stdout, _ := p.run(5, "ansible-playbook", "-i", "hosts", "--report", report, "two.yml"); stdout != "" {
			t.Errorf("with --report %s the run began", report)
		}
	}
	p.run(0, "ansible", "all", "-i", "hosts", "-m", "debug", "--tree", ".")
	p.write("index.html", "source")
	p.write("copy.yml", "- {hosts: localhost, gather_facts: false, tasks: [copy: {src: index.html, dest: copied}]}")
	if p.run(1, "ansible-playbook", "copy.yml", "--report", "index.html"); p.read("index.html") != "source" {
		t.Error("the source of a copy was written over")
	}
	p.env = append(p.env, "ANSIBLE_LOG_PATH=one.yml")
	p.run(0, "ansible-playbook", "-i", "hosts", "one.yml", "--report", "kept.html")
	if p.read("one.yml") != playbook || p.read("two.yml") != playbook || p.read("hosts") != "hosts\n" {
		t.Error("an input was written over")
	}
	if info, err := os.Stat(filepath.Join(p.dir, "kept.html")); err != nil || info.Mode() != 0o644 {
		t.Errorf("the old page has lost its mode: %v, %v", info, err)
	}
	stdout, _ := p.run(0, "ansible-playbook", "-i", "hosts", "one.yml", "--report", "/dev/stdout")
	contains(t, stdout, "ignored=0   \n\n<!DOCTYPE html>")
	p.run(0, "ansible-playbook", "-i", "hosts", "one.yml", "--report", "new/page")
	p.run(0, "ansible-playbook", "-i", "hosts", "one.yml", "--report", "new/page")
}

func TestAnInterruptedRunHasAnAccount(t *testing.T) {
	p := newProject(t, strings.Replace(gated, "  tasks:", "  serial: 1\n  tasks:", 1))
	p.env = append(p.env, "ANSIBLE_RETRY_FILES_ENABLED=1")
	term := p.atTerminal("ansible-playbook", "-i", "fast,slow,late", "site.yml", "--summary", "--live", "--batch-pause=0")
	term.expect("[slow] | begun")
	term.press("\x03")
	term.expect("Interrupted")
	p.write("slow", "")
	contains(t, screen(term.finish(99)), "The run was cut short.", "\nstopped at Hidden: slow\n", "\nnot reached by the play all: late\n")
	if got := p.read("site.retry"); got != "slow\n" {
		t.Errorf("the retry file has %q", got)
	}
}
