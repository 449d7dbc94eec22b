package engine_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Each expression is one instruction that is met again after what it reads has changed.
const overAllHosts = `
- hosts: all
  gather_facts: false
  vars:
    ports: "{{ groups.all | map('extract', hostvars, 'port') | sum }}"
    last: "{{ groups.all | sort | last }}"
    others: "{{ groups.all | reject('eq', inventory_hostname) | first }}"
    noted: "{{ groups.all | map('extract', hostvars, 'note') | unique | join }}"
    chains:
      - "{{ hostvars.values() | map(attribute='port') | sum }}"
      - "{{ hostvars | dict2items | selectattr('value.port', 'gt', 1) | map(attribute='key') | list }}"
      - "{{ groups.all | map('extract', hostvars) | selectattr('port', 'eq', port) | map(attribute='inventory_hostname') | first }}"
      - "{% set all = hostvars.values() %}{% set me = inventory_hostname %}{{ all | map(attribute='port') | max }} {{ me }} {{ all | length }}"
      - "{% for h, v in hostvars.items() %}{{ h if v.port > 1 }}{{ '.' if loop.last }}{% endfor %}"
      - "{% for h, v in hostvars.items() %}{{ v.port if h == inventory_hostname }}{% endfor %}"
      - "{% for h in groups.all if hostvars[h].port > 1 %}{{ h }}{{ ',' if not loop.last }}{% endfor %}"
      - "{% for h in groups.all if hostvars[h].port > port %}{{ loop.length }}{% else %}none{% endfor %}"
  tasks:
    - debug: &show {msg: "{{ inventory_hostname }} {{ ports }} {{ last }} {{ others }} {{ chains }}"}
    - {set_fact: {port: 2}, when: inventory_hostname == 'n03'}
    - debug: *show
    - {include_vars: more.yml, when: inventory_hostname == 'n04'}
    - debug: *show
    - add_host: {name: z}
    - debug: *show
    - debug: {msg: "{% set own = groups.all | sort %}{{ own.pop() }} {{ own | length }}"}
    - debug: {msg: "{{ lookup('pipe', 'echo ' ~ item ~ ' >note') }}{{ noted }}"}
      loop: [old, new]
      run_once: true
`

// Each long loop is met three times, with the very same containers, whose content has changed.
const overChangingContainers = `
- hosts: localhost
  gather_facts: false
  tasks:
    - debug: {msg: "a{% set ns = namespace() %}{% set w = [ns] %}{% for i in range(3) %}{% set ns.v = i %}{% for h in groups.all %}{% if loop.first %}{{ w[0].v }}{% endif %}{% endfor %}{% endfor %}"}
    - debug: {msg: "b{% set w = {'c': cycler(0, 1, 2)} %}{% for i in range(3) %}{% for h in groups.all %}{% if loop.first %}{{ w.c.next() }}{% endif %}{% endfor %}{% endfor %}"}
    - debug: {msg: "{{ lookup('template', 'outer.j2') }}"}
`

func TestARecalledLoopSeesWhatATemplateHasChanged(t *testing.T) {
	p := newProject(t, map[string]string{
		"site.yml": overChangingContainers, "hosts": "n[01:70]",
		"outer.j2": "c{% set d = {'k': 9} %}{% for i in range(3) %}{% set _ = d.update(k=i) %}{% include 'inner.j2' %}{% endfor %}",
		"inner.j2": "{% for h in groups.all %}{% if loop.first %}{{ d.k }}{% endif %}{% endfor %}",
	})
	printed, code := p.run()
	for _, want := range []string{"a012", "b012", "c012"} {
		if !strings.Contains(printed, want) {
			t.Errorf("exit %d, and no %q in:\n%s", code, want, printed)
		}
	}
}

func TestRecalledFiltersAreInvisible(t *testing.T) {
	p := newProject(t, map[string]string{
		"site.yml": overAllHosts, "more.yml": "port: 5", "hosts": "n[01:70]",
		"group_vars/all.yml": `{port: 1, ansible_connection: local, note: "{{ lookup('file', playbook_dir ~ '/note') }}"}`,
	})
	printed, code := p.run()
	for _, want := range []string{"n01 70 n70 n02", "n02 71 n70 n01", "n70 75 n70 n01", "n70 76 z", `"msg": "new"`} {
		if !strings.Contains(printed, want) {
			t.Fatalf("exit %d, and no %q in:\n%s", code, want, printed)
		}
	}
	if plain, _ := p.run("PLAYC_OPTIMIZE=0"); plain != printed {
		t.Error(cmp.Diff(strings.Split(plain, "\n"), strings.Split(printed, "\n")))
	}
}

// Versions of a long string or list share their storage, and each item's result must still show its own.
const growing = `
- hosts: localhost
  gather_facts: false
  vars: {text: "{{ 'x' * 300 }}", names: "{{ range(70) | map('string') | list }}"}
  tasks:
    - set_fact:
        text: "{{ text }}{{ item }}"
        branch: "{{ text + '-' + item }}"
        names: "{{ names | union([item, '7', item]) }}"
        once: "{{ (names + [item]) | unique }}"
      loop: [a, b, a, B, c]
      register: r
    - debug: {msg: "{% for f in r.results | map(attribute='ansible_facts') %}{{ f.text[300:] }} {{ f.branch[300:] }} {{ f.names[70:] | join }} {{ f.once[70:] | join }};{% endfor %}"}
`

func TestGrownValuesKeepTheirVersions(t *testing.T) {
	printed, code := newProject(t, map[string]string{"site.yml": growing, "hosts": "localhost"}).run()
	if want := "a -a a a;ab a-b ab ab;aba ab-a ab ab;abaB aba-B abB ab;abaBc abaB-c abBc abc;"; !strings.Contains(printed, want) {
		t.Errorf("exit %d, and no %q in:\n%s", code, want, printed)
	}
}

const cachedInALoop = `
- hosts: a
  gather_facts: false
  tasks:
    - set_fact: {"{{ item.0 }}": "{{ item.1 }}", cacheable: true}
      loop: [[x, 1], [y, 2], [x, 3], [y, 4]]
      when: item.1 < 4
    - set_fact: {"{{ item }}": 5, cacheable: "{{ item == 'z' }}"}
      loop: [z, own]
    - debug: {msg: "{{ ansible_facts | to_json | replace('\"', '') }} {{ x }} {{ y }} {{ own }}"}
`

func TestALoopCachesWhatEachItemSet(t *testing.T) {
	printed, code := newProject(t, map[string]string{"site.yml": cachedInALoop, "hosts": "a"}).run()
	if want := "{x: 3, y: 2, z: 5} 3 2 5"; !strings.Contains(printed, want) {
		t.Errorf("exit %d, and no %q in:\n%s", code, want, printed)
	}
}
