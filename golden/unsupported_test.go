package golden

import (
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

func TestATemplateCannotHideWhatPlaycLacks(t *testing.T) {
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte(`-- cmd --
ansible-playbook site.yml
-- site.yml --
- hosts: localhost
  gather_facts: false
  ignore_errors: true
  tasks:
    - debug: {msg: "{{ now().time().hour | default(0) }}"}
    - debug: {msg: "{{ ('&lt;' | safe).unescape() | default('') }}"}
    - debug: {msg: "{% set a = [1] %}{% set _ = a.extend([a]) %}{{ a }}"}
`)), false)
	if contains(t, got, "'hour'", "'unescape'", "inside itself"); !strings.Contains(got, "ignored=3") {
		t.Errorf("%s\n%s", got, stderr)
	}
}
