package golden

import (
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

var upgrading = []string{"--ansible-core", "2.16", "--upgrade-to", "2.20"}

func isUpgrade(f checkFinding) bool { return strings.HasPrefix(f.Name, "upgrade-") }

// The recordings of the two releases say which tasks change.
func TestUpgradeFindsEachTaskThatChanges(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("cases/releases/switches.txtar")
	must(t, err)
	before, after := sectionsOf(take(archive, "want 2.16")), sectionsOf(take(archive, "want 2.20"))
	found := newProject(t, string(txtar.Format(archive))).check(append(upgrading, "-i", "web1,", "site.yml")...)
	// These change what is shown, or what follows an error, and no template's value.
	unseen := []string{"silent-role-includes", "undefined-shown", "loop-shown", "error-ends-loop", "former-words", "lenient-hostvars", "judged-actions"}
	name, reported := "", map[string]bool{}
	for i, line := range strings.Split(take(archive, "site.yml"), "\n") {
		if _, rest, named := strings.Cut(line, "name: "); named {
			name, _, _ = strings.Cut(rest, ",")
		}
		reported[name] = reported[name] || slices.ContainsFunc(found, func(f checkFinding) bool { return isUpgrade(f) && f.Line == i+1 })
	}
	for name, was := range reported {
		if changes := before[name] != after[name]; name != "" && was != changes && !slices.Contains(unseen, name) {
			t.Errorf("%s: reported is %t, and the recordings are\n%s\n%s", name, was, before[name], after[name])
		}
	}
}

func TestUpgradeNamesCausesAndSettings(t *testing.T) {
	t.Parallel()
	p := newProject(t, `-- ansible.cfg --
[defaults]
gather_subset = min
-- inventory/hosts --
web1
-- inventory/old.ini --
retired
-- site.yml --
- hosts: all
  vars:
    workers: "{{ ansible_processor_vcpus * 2 }}"
    settings: {count: "{{ workers }}"}
    port: "{{ 8000 + 80 }}"
  tasks:
    - wait_for: {port: "{{ port }}"}
    - template: {src: app.j2, dest: /etc/app}
-- app.j2 --
[app]
settings = {{ settings | to_json }}
`)
	out, _ := p.run(0, "playc", append([]string{"check", "-i", "inventory", "site.yml"}, upgrading...)...)
	contains(t, out, "'workers' is '8' under 2.16, and 8 under 2.20, for example on Debian 12", "'settings' changes with it", "| string",
		`in line 2 is 'settings = {"count": "8"}' under 2.16`, "that comes of 'workers'", "gather_subset, from", "old.ini")
	if strings.Contains(out, "the argument 'port'") {
		t.Errorf("the module makes a number of both:\n%s", out)
	}
	_, stderr := p.run(2, "playc", "check", "site.yml", "--upgrade-to", "2.20")
	contains(t, stderr, "needs the older release")
}

func TestUpgradeShowsNoSecretAndRunsNoLookup(t *testing.T) {
	t.Parallel()
	p := newProject(t, `-- site.yml --
- hosts: all
  vars: {db_password: 7654321, pin: "{{ db_password + 0 }}", login: {token: 7654321}, ran: "{{ lookup('pipe', 'touch mark') | int }}"}
  tasks:
    - set_fact: {a: "{{ pin }}", b: "{{ login.token + 0 }}", c: "{{ ran }}"}
    - {set_fact: {d: "{{ 7654000 + 321 }}"}, no_log: true}
`)
	for _, trust := range [][]string{nil, {"--allow-exec"}} {
		found := p.check(slices.Concat(upgrading, trust, []string{"-i", "web1,", "site.yml"})...)
		if found = slices.DeleteFunc(found, func(f checkFinding) bool { return !isUpgrade(f) }); len(found) != 3 {
			t.Errorf("want pin, b and d in %+v", found)
		}
		for _, f := range found {
			if strings.Contains(f.Message, "7654321") {
				t.Errorf("shown: %s", f.Message)
			}
		}
	}
	if _, err := os.Stat(p.dir + "/mark"); err == nil {
		t.Error("the lookup has run")
	}
}
