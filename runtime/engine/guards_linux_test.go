package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"playc/runtime/transport/sshtest"
)

const (
	canary      = `slurp: {src: "{{ traps }}/canary"}`
	unknownStat = `ping: {}, {stat: {path: /absent}, register: seen}, `
	// factsOnce returns a fact if its argument is first.
	factsOnce = "#!/bin/sh\nif grep -q first \"$1\"; then echo '{\"ansible_facts\": {\"wanted\": false}}'; else echo '{}'; fi\n"
)

// In each play the canary's task or item is skipped, for a reason that a scout cannot know.
func TestScoutsPassNoGuardThatTheyCannotRead(t *testing.T) {
	traps, server := newTraps(t), sshtest.Start(t, sshtest.Options{})
	hosts := fmt.Sprintf("a %[1]s\nb %[1]s\n[all:vars]\ntraps=%s\n", server.InventoryVars(), traps.dir)
	for name, play := range map[string]struct{ hosts, tasks string }{
		"break_when": {"a", `{stat: {path: "{{ item }}"}, loop: [/absent, "{{ traps }}/canary"], register: seen, loop_control: {break_when: not seen.stat.exists}}`},
		"facts that may be missing": {"a", unknownStat + `{getent: {database: passwd}, when: seen.stat.exists}, {` +
			canary + `, when: "'getent_passwd' in ansible_facts"}`},
		"a variable that may be missing": {"a", unknownStat + `{set_fact: {word: a}, when: seen.stat.exists}, {` + canary + `, when: "'word' in vars"}`},
		"an earlier item's facts":        {"a", `{facts_once: {turn: "{{ item }}"}, loop: [first, second]}, {` + canary + `, when: wanted | default(true)}`},
		"another host's delegate_facts": {"all", `ping: {}, {set_fact: {wanted: false}, delegate_to: a, delegate_facts: true, when: inventory_hostname == 'b'}, {` +
			canary + `, when: inventory_hostname == 'a' and wanted | default(true)}`},
	} {
		p := newProject(t, map[string]string{"hosts": hosts, "library/facts_once": factsOnce,
			"site.yml": "[{hosts: " + play.hosts + ", gather_facts: false, tasks: [" + play.tasks + ", ping: {data: last}, command: 'true']}]"})
		var printed string
		var code int
		if touched := traps.during(func() { printed, code = p.run() }); code != 0 || len(touched) > 0 {
			t.Errorf("%s: exit %d; %s\n%s", name, code, strings.Join(touched, ", "), printed)
		}
	}
}
