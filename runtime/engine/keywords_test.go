package engine_test

import (
	"strings"
	"testing"

	"playc/parse/playbook"
)

// Each row is a play in which «…» marks a use of the keyword. Taking that out must show in the run.
var keywordUses = map[string]string{
	"action":              `tasks: [{«action: ping»}]`,
	"allow_duplicates":    `roles: [m, m] | «allow_duplicates: true»`,
	"always":              `tasks: [{block: [debug: {}], «always: [debug: {}]»}]`,
	"any_errors_fatal":    `tasks: [{fail: {}, when: "inventory_hostname == 'a'", «any_errors_fatal: true»}, debug: {}]`,
	"args":                `tasks: [{debug: {}, «args: {msg: x}»}]`,
	"argument_specs":      `roles: [m] | «argument_specs: {main: {options: {x: {required: true}}}}»`,
	"async":               `tasks: [{debug: {}, «async: 5»}]`,
	"become":              `tasks: [{command: id, become_exe: /bin/false, become_user: someone, «become: true»}]`,
	"become_exe":          `tasks: [{command: id, become: true, become_user: someone, «become_exe: /no/such/program»}]`,
	"become_flags":        `tasks: [{raw: id, become: true, become_user: someone, become_exe: /bin/echo, register: r, «become_flags: -marker»}, debug: {msg: "{{ '-marker' in r | string }}"}]`,
	"become_method":       `tasks: [{ping: {}, become: true, «become_method: nonesuch»}]`,
	"become_user":         `tasks: [{raw: id, become: true, become_exe: /bin/echo, register: r, «become_user: marker»}, debug: {msg: "{{ 'marker' in r | string }}"}]`,
	"block":               `tasks: [«block: [debug: {}]»]`,
	"break_when":          `tasks: [{debug: {}, loop: [1, 2], loop_control: {«break_when: true»}}]`,
	"changed_when":        `tasks: [{debug: {}, «changed_when: true»}]`,
	"check_mode":          `tasks: [{command: "true", «check_mode: true»}]`,
	"collections":         `tasks: [{include_role: {name: inside}, «collections: [own.things]»}]`,
	"connection":          `tasks: [{ping: {}, «connection: nonesuch»}]`,
	"debugger":            `tasks: [{debug: {}, «debugger: always»}]`,
	"delay":               `tasks: [{debug: {}, retries: 1, «delay: soon»}]`,
	"delegate_facts":      `tasks: [{set_fact: {x: 1}, delegate_to: localhost, «delegate_facts: true»}, debug: {var: x}]`,
	"delegate_to":         `tasks: [{debug: {}, «delegate_to: localhost»}]`,
	"dependencies":        `roles: [m] | «dependencies: [plain]»`,
	"diff":                `tasks: [{copy: {dest: new, content: x}, check_mode: true, «diff: true»}]`,
	"environment":         `tasks: [{shell: test -z "$X", «environment: {X: 1}»}]`,
	"extended":            `tasks: [{debug: {msg: "{{ ansible_loop }}"}, loop: [1], loop_control: {«extended: true»}}]`,
	"extended_allitems":   `tasks: [{debug: {msg: "{{ ansible_loop }}"}, loop: [1], loop_control: {extended: true, «extended_allitems: false»}}]`,
	"fact_path":           `gather_facts: true, gather_subset: min, tasks: [debug: {var: ansible_local}], «fact_path: "{{ playbook_dir }}/facts"»`,
	"failed_when":         `tasks: [{debug: {}, «failed_when: true»}]`,
	"force_handlers":      `handlers: [{name: h, debug: {}}], tasks: [{debug: {}, changed_when: true, notify: h}, fail: {}], «force_handlers: true»`,
	"gather_facts":        `«gather_facts: true»`,
	"gather_subset":       `gather_facts: true, «gather_subset: nonesuch»`,
	"gather_timeout":      `gather_facts: true, «gather_timeout: soon»`,
	"handlers":            `tasks: [{debug: {}, changed_when: true, notify: h}], «handlers: [{name: h, debug: {}}]»`,
	"hosts":               `«hosts: b»`,
	"ignore_errors":       `tasks: [{fail: {}, «ignore_errors: true»}]`,
	"ignore_unreachable":  `tasks: [{ping: {}, vars: {ansible_connection: ssh, ansible_ssh_executable: /bin/false}, «ignore_unreachable: true»}]`,
	"import_playbook":     `}«, {import_playbook: other.yml}», {hosts: a, gather_facts: false`,
	"index_var":           `tasks: [{debug: {var: i}, loop: [1], loop_control: {«index_var: i»}}]`,
	"label":               `tasks: [{debug: {}, loop: [1], loop_control: {«label: x»}}]`,
	"listen":              `tasks: [{debug: {}, changed_when: true, notify: h}], handlers: [{name: h, debug: {}}, {debug: {}, «listen: h»}]`,
	"local_action":        `tasks: [{«local_action: debug»}]`,
	"loop":                `tasks: [{debug: {}, «loop: [1]»}]`,
	"loop_control":        `tasks: [{debug: {}, loop: [1], «loop_control: {label: x}»}]`,
	"loop_var":            `tasks: [{debug: {var: x}, loop: [1], loop_control: {«loop_var: x»}}]`,
	"max_fail_percentage": `tasks: [{fail: {}, when: "inventory_hostname == 'a'"}, debug: {}], «max_fail_percentage: 0»`,
	"module_defaults":     `tasks: [debug: {}], «module_defaults: {debug: {msg: x}}»`,
	"name":                `tasks: [{debug: {}, «name: x»}]`,
	"no_log":              `tasks: [{debug: {}, «no_log: true»}]`,
	"notify":              `handlers: [{name: h, debug: {}}], tasks: [{debug: {}, changed_when: true, «notify: h»}]`,
	"order":               `tasks: [debug: {}], «order: reverse_sorted»`,
	"pause":               `tasks: [{debug: {}, loop: [1], loop_control: {«pause: soon»}}]`,
	"poll":                `tasks: [{debug: {}, «poll: soon»}]`,
	"port":                `tasks: [{debug: {var: ansible_port}, «port: 2222»}]`,
	"post_tasks":          `«post_tasks: [debug: {}]»`,
	"pre_tasks":           `«pre_tasks: [debug: {}]»`,
	"register":            `tasks: [{debug: {}, «register: r»}, debug: {var: r}]`,
	"remote_user":         `tasks: [{debug: {var: ansible_user}, «remote_user: x»}]`,
	"rescue":              `tasks: [{block: [fail: {}], «rescue: [debug: {}]»}]`,
	"retries":             `tasks: [{fail: {}, delay: 0, «retries: 1»}]`,
	"role":                `roles: [{name: m, «role: plain»}]`,
	"roles":               `«roles: [plain]»`,
	"run_once":            `tasks: [{debug: {}, «run_once: true»}]`,
	"serial":              `tasks: [debug: {}], «serial: 1»`,
	"strategy":            `tasks: [fail: {}], «strategy: debug»`,
	"tags":                `tasks: [{debug: {}, «tags: never»}]`,
	"tasks":               `«tasks: [debug: {}]»`,
	"throttle":            `tasks: [{debug: {}, «throttle: few»}]`,
	"timeout":             `hosts: a, tasks: [{command: sleep 1.5, «timeout: 1»}]`,
	"until":               `tasks: [{debug: {}, delay: 0, «until: false»}]`,
	"validate_argspec":    `«validate_argspec: main»`,
	"vars":                `tasks: [debug: {var: x}], «vars: {x: 1}»`,
	"vars_files":          `tasks: [debug: {var: x}], «vars_files: [x.yml]»`,
	"vars_prompt":         `tasks: [debug: {var: x}], «vars_prompt: [{name: x, default: 1}]»`,
	"when":                `tasks: [{debug: {}, «when: false»}]`,
}

// galaxy_info is only for Galaxy to read.
const inertKeyword = "galaxy_info"

func TestNoKeywordIsIgnored(t *testing.T) {
	for _, keyword := range playbook.Keywords {
		if keyword.Name == inertKeyword {
			continue
		}
		t.Run(keyword.Name, func(t *testing.T) {
			t.Parallel()
			before, rest, _ := strings.Cut(keywordUses[keyword.Name], "«")
			use, after, _ := strings.Cut(rest, "»")
			if !strings.Contains(use, keyword.Name+":") {
				t.Fatal("the keyword is accepted, and nothing shows that it is honoured or refused")
			}
			p := newProject(t, map[string]string{
				"roles/m/tasks/main.yml": "- debug:", "roles/plain/tasks/main.yml": "- debug:", "x.yml": "x: 1", "facts/own.fact": `{"x": 1}`,
				"collections/ansible_collections/own/things/roles/inside/tasks/main.yml": "- debug:",
				"other.yml": "- {hosts: b, gather_facts: false}", "site.meta.yml": "argument_specs: {main: {options: {}}}",
			})
			run := func(text string) string {
				play, meta, _ := strings.Cut(text, "] | ")
				if play != text {
					play += "]"
				}
				p.write(map[string]string{"site.yml": "[{<<: {hosts: all, gather_facts: false}, " + play + "}]", "roles/m/meta/main.yml": meta})
				printed, code := p.run()
				if strings.Contains(printed, "YAML") {
					t.Fatal(printed)
				}
				return strings.Join(ending(printed, code), "\n")
			}
			if with := run(before + use + after); with == run(before+after) {
				t.Errorf("the run is the same without it:\n%s", with)
			}
		})
	}
}
