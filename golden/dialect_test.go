package golden

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"playc/ir"
)

func TestTheReleaseIsChosenInEachWay(t *testing.T) {
	t.Parallel()
	p := newProject(t, "-- ansible.cfg --\n[playc]\nansible_core = 2.15\n")
	says := func(want string, flags ...string) {
		t.Helper()
		stdout, _ := p.run(0, "ansible", append(flags, "--version")...)
		contains(t, stdout, "[core "+want+"]")
		stdout, _ = p.run(0, "ansible", append(flags, "localhost", "-m", "debug", "-a", "var=ansible_version.full")...)
		contains(t, stdout, `"`+want+`"`)
	}
	says("2.15.13")
	p.env = append(p.env, "PLAYC_ANSIBLE_CORE=2.18.7")
	says("2.18.7")
	says("2.20.3", "--ansible-core", "2.20")
	_, stderr := p.run(2, "playc", "check", "site.yml", "--ansible-core=2.9")
	contains(t, stderr, "'2.9' is not a release of ansible-core from 2.14 to 2.20")
	p.env = append(p.env, "PLAYC_ANSIBLE_CORE=new")
	_, stderr = p.run(5, "ansible", "--version")
	contains(t, stderr, "PLAYC_ANSIBLE_CORE", "'new' is not a release")
}

func TestAHintNamesTheReleaseThatAcceptsATask(t *testing.T) {
	t.Parallel()
	for task, release := range map[string]string{
		`{debug: , when: "'a' | length"}`:                           "2.18",
		`{debug: , when: "{{ 1 }} == 1"}`:                           "2.18",
		`{debug: , loop: "[{{ 1 }}]"}`:                              "2.18",
		`{debug: {msg: "{{ v.k }}"}, vars: {v: "{'k': {{ 1 }} }"}}`: "2.18",
		`{debug: , vars: [a: 1]}`:                                   "2.17",
		`{include: "other.yml word=hi"}`:                            "2.15",
		`{include: "{{ item }}.yml word=hi", loop: [other]}`:        "2.15",
	} {
		p := newProject(t, "-- other.yml --\n- assert: {that: word == 'hi'}\n-- site.yml --\n- {hosts: localhost, gather_facts: false, tasks: ["+task+"]}\n")
		out, err := p.command("ansible-playbook", "site.yml").CombinedOutput()
		if contains(t, string(out), "--ansible-core "+release); err == nil || strings.Contains(string(out), "ALLOW_BROKEN") {
			t.Errorf("%s: %v\n%s", task, err, out)
		}
		stdout, _ := p.run(0, "ansible-playbook", "site.yml", "--ansible-core", release)
		contains(t, stdout, "ok: [localhost]")
		p.run(0, "playc", "check", "site.yml", "--ansible-core", release)
	}
}

func TestCheckFindsNoErrorInWhatAnOlderReleaseRan(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("cases/core-2.16/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		archive, err := os.ReadFile(path)
		must(t, err)
		if strings.Contains(string(archive), "-- site.yml --") {
			newProject(t, string(archive)).run(0, "playc", "check", "-i", "web1,", "--ansible-core", "2.16", "site.yml")
		}
	}
}

func TestAnOlderInstalledReleaseIsNamedOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, `-- site.yml --
- {hosts: localhost, gather_facts: false, tasks: [debug: ]}
-- venv/bin/python3 --
#!/bin/false
-- venv/lib/python3.12/site-packages/ansible/release.py --
__version__ = '2.16.3'
`)
	p.env = append(p.env, "PLAYC_PYTHON=", "PATH="+p.dir+"/venv/bin")
	if _, stderr := p.run(0, "ansible-playbook", "site.yml", "site.yml"); strings.Count(stderr, "`ansible_core = 2.16.3` under [playc]") != 1 {
		t.Errorf("want one notice in:\n%s", stderr)
	}
	if _, stderr := p.run(0, "ansible-playbook", "site.yml", "--ansible-core", "2.20"); strings.Contains(stderr, "ansible_core") {
		t.Errorf("want no notice in:\n%s", stderr)
	}
}

func TestAnOlderReleaseRefusesTheSettingsThatItWouldActOn(t *testing.T) {
	t.Parallel()
	p := newProject(t, "-- ansible.cfg --\n[defaults]\nerror_on_undefined_vars = no\n-- site.yml --\n- {hosts: localhost, gather_facts: false}\n")
	p.run(0, "ansible-playbook", "site.yml")
	_, stderr := p.run(4, "ansible-playbook", "site.yml", "--ansible-core", "2.16")
	contains(t, stderr, "DEFAULT_UNDEFINED_VAR_BEHAVIOR", "2.16.3 acts on it")
}

// The recordings, and not the changelogs, say where each switch belongs. They cannot tell 2.18 from its neighbours.
func TestEachSwitchIsRecordedOnBothSides(t *testing.T) {
	archive, err := txtar.ParseFile("cases/releases/switches.txtar")
	must(t, err)
	recorded := map[int]map[string]string{}
	for minor := 14; minor <= 20; minor++ {
		recorded[minor] = sectionsOf(take(archive, fmt.Sprintf("want 2.%d", minor)))
	}
	for _, s := range ir.Switches {
		before, after := s.Until-1, s.Until
		if before == 18 {
			before--
		} else if after == 18 {
			after++
		}
		earlier, later := recorded[before][s.Name], recorded[after][s.Name]
		if earlier == later {
			t.Errorf("%s: 2.%d and 2.%d both gave %q", s.Name, before, after, earlier)
		}
	}
}

// sectionsOf splits a case's output at its lines "== NAME".
func sectionsOf(output string) map[string]string {
	sections := map[string]string{}
	for _, section := range strings.Split("\n"+output, "\n== ")[1:] {
		name, shown, _ := strings.Cut(section, "\n")
		sections[name] += shown
	}
	return sections
}
