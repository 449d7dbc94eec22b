package golden

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

func TestInputPastALimitIsRefusedWithinTwoGigabytes(t *testing.T) {
	t.Parallel()
	doubled := "v0: x\n"
	for n := 1; n <= 40; n++ {
		doubled += fmt.Sprintf("v%d: ['{{ v%d }}', '{{ v%[2]d }}']\n", n, n-1)
	}
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte(`-- cmd --
ulimit -d 2000000
"$(dirname "$(readlink -f /srv/bin/ansible)")/playc" check site.yml -e @doubled.yml >/dev/null; echo "check: $?"
ansible-playbook site.yml -e @doubled.yml 2>&1 | grep -A1 '^ok:\|^fatal:' | grep -o 'without ending\|at most [0-9]*\|in a row\|calls of macros\|too large'
-- doubled.yml --
` + doubled + `-- site.yml --
- hosts: localhost
  gather_facts: false
  ignore_errors: true
  tasks:
  - debug: {msg: "{{ lookup('file', '/dev/zero') }}"}
  - {debug: {}, with_sequence: end=16000000}
  - {debug: {}, loop: "{{ range(1000001) | list }}"}
  - debug: {msg: "{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(60) }}"}
  - debug: {msg: "{{ v40 }}"}
  - debug: {msg: "{{ 1` + strings.Repeat(" + 1", 50000) + ` }}"}
`)), false)
	if want := "check: 0\nwithout ending\nat most 1000000\nat most 1000000\ncalls of macros\ntoo large\nin a row\n[exit 0]\n"; got != want {
		t.Errorf("got\n%s%s", got, stderr)
	}
}
