package golden

import (
	"path/filepath"
	"strings"
	"testing"

	"playc/golden/generate"
)

// corners are projects in which a run may differ when @@ goes from 1 to 2, though not in a way that meets the eye.
// Each is a template or a list of tasks, and then files: NAME=TEXT. The result r is only known to a run.
var corners = [][]string{
	{`{{ {"a": 1, "b": v}[r.stdout] }}`},
	{`{{ hostvars[r.stdout].own }}`, "host_vars/b.yml=own: @@"},
	{`{{ (hostvars.a if r.rc else hostvars.b).own }}`, "host_vars/a.yml=own: 0", "host_vars/b.yml=own: @@"},
	{`{{ r.x | map("extract", hostvars, "own") | list }}`, "host_vars/b.yml=own: @@"},
	{`{{ groups[r.stdout] }}`, "hosts=a\n[g@@]\na"},
	{`{{ vars[r.stdout] }}`},
	{`{{ lookup("vars", r.stdout) }}`},
	{`{{ query("vars", "r", r.stdout) }}`},
	{`{{ lookup("varnames", r.stdout) }}`, "host_vars/a.yml=x@@: 1"},
	{`{% include r.stdout ~ ".j2" %}`, "u.j2={{ v }}"},
	{`{% extends r.stdout ~ ".j2" %}`, "u.j2={{ v }}"},
	{`{{ lookup("template", r.stdout ~ ".j2") }}`, "u.j2={{ v }}"},
	{`{% if r.rc %}{% macro m() %}a{% endmacro %}{% else %}{% macro m() %}{{ v }}{% endmacro %}{% endif %}{{ m() }}`},
	{`{% if r.rc %}{% import "u.j2" as m %}{% else %}{% import "w.j2" as m %}{% endif %}{{ m.x }}`, "u.j2={% set x = 0 %}", "w.j2={% set x = @@ %}"},
	{`{% set f = "a".upper if r.rc else v.upper %}{{ f() }}`},
	{`{% macro m() %}{{ caller() }}{% endmacro %}{% if r.rc %}{% call m() %}{{ v }}{% endcall %}{% endif %}`},
	{`{% for a in r.x recursive %}{{ v }}{{ loop(a.c) }}{% endfor %}`},
	{`{% for a in r.x %}{% else %}{{ v }}{% endfor %}`},
	{`{% for a in r.x %}{{ loop.cycle(0, v) }}{% endfor %}`},
	{`{% set d = {} %}{% for a in r.x %}{% set _ = d.update({a: v}) %}{% endfor %}{{ d }}`},
	{`{% set d = {"k": []} %}{% set _ = d[r.stdout].append(v) %}{{ d.k }}`},
	{`{% set a, b = [], [] %}{% set _ = (a if r.rc else b).append(v) %}{{ b }}`},
	{`{% set a = [] %}{% set _ = (r.x | default(a)).append(v) %}{{ a }}`},
	{`{% set a, b = namespace(v=0), namespace(v=0) %}{% set n = a if r.rc else b %}{% set n.v = v %}{{ b.v }}`},
	{`{{ [v, 0] | random }}`},
	{`{{ ansible_facts.x | default(v) }}`},
	{`{{ lookup("pipe", "cat x.txt") }}`, "x.txt=@@"},
	{`{{ lookup("file", r.stdout) }}`, "x.txt=@@"},
	{`{{ (playbook_dir ~ "/x1") is exists }}`, "x@@="},

	{`[{command: a, until: r.rc == @@}]`},
	{`[{command: a, changed_when: r.rc == @@}]`},
	{`[{command: a, loop: [1, 2], register: z, loop_control: {break_when: z.rc == @@}}]`},
	{`[{command: a, vars: {ansible_user: u@@}}]`},
	{`[{file: {path: /a}, module_defaults: {file: {mode: "070@@"}}}]`},
	{`[{command: a, delegate_to: b}]`, "host_vars/b.yml=ansible_host: x@@"},
	{`[{command: a, delegate_to: "{{ r.stdout }}"}]`, "host_vars/b.yml=ansible_host: x@@"},
	{`[{meta: end_host, when: r.rc == @@}, {command: z}]`},
	{`[{block: [{command: a}], rescue: [{command: b@@}]}]`},
	{`[{set_fact: {q: @@}}, {block: [{command: a}], rescue: [{set_fact: {q: 0}}]}, {block: [{command: b}], rescue: [{command: "c {{ q }}"}]}]`},
	{`[{set_fact: {"{{ r.stdout }}": @@}}, {command: "{{ q | default(0) }}"}]`},
	{`[{set_fact: {a: @@, cacheable: true}}]`},
	{`[{action: "{{ r.stdout }} a=@@"}]`},
	{`[{include_vars: "{{ r.stdout }}.yml"}, {command: "{{ q }}"}]`, "vars/a.yml=q: 0", "b.yml=q: @@"},
	{`[{include_vars: "{{ r.stdout }}.yml", when: r.rc}, {command: "{{ item.key }}", with_dict: "{{ d }}", when: v == "1"}]`, "vars/a.yml=d: {a: 1}", "host_vars/a.yml=d: {b: 1}"},
	{`[{debug: {var: v}}]`},
	{`[{mine: }]`, "action_plugins/mine.py="},
	{`[{command: "{{ lookup('mine') }}"}]`, "lookup_plugins/mine.py="},
	{`[{kubernetes.core.k8s: {template: u.j2}}]`, "templates/u.j2={{ v }}"},
	{`[{cisco.ios.ios_config: {src: u.j2}}]`, "templates/u.j2={{ v }}"},
	{`[{uri: {url: "http://a", body_format: form-multipart, body: {f: {filename: x.txt}}}}]`, "files/x.txt=@@"},
	{`[{script: s.sh}]`, "s.sh=@@"},
	{`[{copy: {src: "{{ item }}", dest: /a}, with_fileglob: "*.txt"}]`, "x.txt=@@"},
	{`[{include_tasks: "{{ r.stdout }}"}]`, "x.yml=- command: a@@"},
	{`[{include_role: {name: "{{ r.stdout }}"}}]`, "roles/x/tasks/main.yml=- command: a@@"},
}

func TestDiffNeverCallsACornerNoChange(t *testing.T) {
	t.Parallel()
	for _, corner := range corners {
		files := map[string]string{"hosts": "a\nb", "tasks.yml": corner[0]}
		if !strings.HasPrefix(corner[0], "[") {
			files["t.j2"], files["tasks.yml"] = corner[0], "[{template: {src: t.j2, dest: /x}}]"
		}
		if !strings.Contains(strings.Join(corner, ""), "@@") {
			files["group_vars/all.yml"] = `v: "@@"`
		}
		files["site.yml"] = "[{hosts: a, gather_facts: false, tasks: [{command: ask, register: r}, {import_tasks: tasks.yml}]}]"
		for _, file := range corner[1:] {
			name, text, _ := strings.Cut(file, "=")
			files[name] = text
		}
		p := newProject(t, "")
		for _, side := range []string{"1", "2"} {
			edited := map[string]string{}
			for name, text := range files {
				edited[strings.ReplaceAll(name, "@@", side)] = strings.ReplaceAll(text, "@@", side) + "\n"
			}
			must(t, generate.Write(filepath.Join(p.dir, side), edited))
		}
		p.dir = filepath.Join(p.dir, "2")
		if r := p.diff("--from", "../1", "-i", "hosts", "site.yml"); len(r.Changes)+len(r.CannotTell) == 0 {
			t.Errorf("no change in %q", corner)
		}
	}
}

// The blocks of this project give a templated variable more paths to its values than memory holds.
func TestDiffRendersEachChoiceOnce(t *testing.T) {
	t.Parallel()
	p, edited := newProject(t, ""), generate.Fleet(1066, false)
	must(t, generate.Write(filepath.Join(p.dir, "1"), edited.Files()))
	edited.Edit()
	p.dir = filepath.Join(p.dir, "2")
	must(t, generate.Write(p.dir, edited.Files()))
	if r := p.diff("--from", "../1", "-i", "hosts", "site.yml", "-e", "out=/out"); len(r.Changes) == 0 {
		t.Errorf("no change: %+v", r)
	}
}

func TestDiffKeepsWhatOnlyALaterHostHasIncluded(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
-- vars/own.yml --
q: one
-- vars/os-a.yml --
q: other
-- site.yml --
- hosts: all
  tasks:
    - {include_vars: own.yml, when: inventory_hostname == 'b'}
    - include_vars: "os-{{ ansible_system }}.yml"
    - command: "say {{ q | default('') }}"
`)
	p.shell("git init -q; commit first; echo 'q: two' >vars/own.yml")
	contains(t, p.output("diff -i a,b site.yml"), "1 change on 1 of 2 hosts", "two")
}
