//go:build systems

package golden

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// The reference shows it, so this cannot be a recorded case.
func TestAFailedSubscriptionHidesItsPassword(t *testing.T) {
	t.Parallel()
	helpers, err := os.ReadFile("systems/postgresql/helpers.sh")
	must(t, err)
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte("-- cmd --\n" + string(helpers) + `
postgres_up
steps list
-- list --
subscription {login_db: postgres, name: away, publications: [news], connparams: {host: /srv/none, password: hunter2}}
subscription {login_db: postgres, name: typo, publications: [1st], connparams: {host: /srv/none, password: a-password-that-is-longer-than-what-the-error-shows-of-the-line-hunter2}}
subscription {login_db: postgres, name: odd, publications: [news], connparams: {password: hunter2;select}, trust_input: false}
`)), false)
	if strings.Count(got, "FAILED!") != 3 || strings.Count(got, "password=********") != 3 || strings.Contains(got, "hunter2") {
		t.Errorf("got\n%s%s", got, stderr)
	}
}

func TestASubscriptionsPasswordIsOnlyInItsRegister(t *testing.T) {
	t.Parallel()
	helpers, err := os.ReadFile("systems/postgresql/helpers.sh")
	must(t, err)
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte("-- cmd --\n" + string(helpers) + `
postgres_up
export XDG_STATE_HOME=/srv/state
ansible-playbook -vvv site.yml 2>&1 | tee verbose
ANSIBLE_STDOUT_CALLBACK=ansible.posix.json ansible-playbook site.yml >json
in_python ansible-playbook -v -e ansible_python_interpreter=/usr/bin/python3 site.yml >python
grep -c 'password=\*\*\*' json python | grep -v :0 | cut -d: -f1 | xargs echo masked in
find /srv/state verbose json python -type f -exec zcat -f {} + | grep -ao '.hunter[0-9]' || echo no leak
-- site.yml --
- hosts: localhost
  gather_facts: false
  module_defaults:
    community.postgresql.postgresql_subscription: {login_db: postgres, name: away, publications: [news]}
  tasks:
    - community.postgresql.postgresql_subscription: {connparams: {host: /srv/none, password: "{{ 'hunter' ~ 1 }}"}, subsparams: {connect: false, slot_name: NONE}}
      register: made
    - community.postgresql.postgresql_subscription: {connparams: "{{ item }}"}
      loop: [{host: /srv/none, password: "{{ 'hunter' ~ 2 }},x"}]
    - community.postgresql.postgresql_info: {login_db: postgres, filter: databases}
    - community.postgresql.postgresql_subscription: {state: absent}
    - debug: {var: made}
    - debug: {msg: "it ran {{ made }}"}
    - {assert: {that: "made.final_state.conninfo.password == 'hunter' ~ 1", success_msg: register keeps it}}
    - fail: {msg: "{{ made.queries[0] }}"}
    - debug: {var: made}
`)), false)
	if contains(t, got, "register keeps it", "password=********", "masked in json python", "no leak"); strings.Contains(got+stderr, "hunter1") || strings.Contains(got+stderr, "hunter2") {
		t.Errorf("got\n%s%s", got, stderr)
	}
}
