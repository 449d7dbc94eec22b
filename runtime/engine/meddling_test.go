package engine_test

import (
	"slices"
	"strings"

	"playc/golden/generate"
)

type obj = generate.Obj

// meddler writes a play whose hosts affect one another through a shared folder, commands, delegation and handlers.
// It also waits for changes from outside, changes what a login sees, and guards tasks that must never be tried.
type meddler struct {
	*generate.Dice
	hosts   []string
	relogin bool // log in anew for each task
}

const (
	waitTask    = "wait for the outside" // when it starts, the test changes shared/x
	reloginTask = "log in anew"
	traps       = "{{ ansible_traps }}/"
)

func meddling(seed uint64, relogin bool) map[string]string {
	m := meddler{generate.NewDice(seed, 2), []string{"a", "b"}[:1+seed%2], relogin}
	var tasks []any
	for range 4 {
		tasks = append(tasks, generate.Pick(m.Dice, m.change, m.change, m.wait, m.guarded, m.guarded, m.tolerant, m.blind, m.included, m.login)()...)
	}
	wipe := obj{"name": "wipe", "file": obj{"path": m.shared("y"), "state": "absent"}, "run_once": true}
	m.Save("site.yml", []any{obj{"hosts": m.hosts, "gather_facts": false, "vars": obj{"wanted": true}, "tasks": tasks, "handlers": []any{wipe}}})
	return m.Files
}

func (m meddler) shared(name string) string { return "{{ playbook_dir }}/shared/" + name }

// onHost is a task that needs a login.
func (m meddler) onHost(task obj) []any {
	if m.relogin {
		return []any{obj{"name": reloginTask, "meta": "reset_connection"}, task}
	}
	return []any{task}
}

// onOne has one host act at a time, so that the plain run has only one possible outcome.
func (m meddler) onOne(task obj) obj {
	task["when"] = "inventory_hostname == '" + generate.Pick(m.Dice, m.hosts...) + "'"
	return task
}

func (m meddler) look(path string) []any {
	return append(m.onHost(obj{"stat": obj{"path": path, "get_mime": false, "get_attributes": false}, "register": "seen"}),
		obj{"debug": obj{"msg": "{{ seen.stat.checksum | default('none') }} {{ seen.stat.mode | default('') }}"}})
}

// start gives the hosts a reason to send their scouts.
func (m meddler) start() []any { return m.onHost(obj{"ping": obj{}}) }

func (m meddler) change() []any {
	path := m.shared(generate.Pick(m.Dice, "x", "y"))
	change := m.onOne(generate.Pick(m.Dice,
		obj{"copy": obj{"dest": path, "content": generate.Pick(m.Dice, "one\n", "two\n")}},
		obj{"lineinfile": obj{"path": path, "line": "{{ item }}", "create": true}, "loop": []string{"one", "two", "one"}},
		obj{"file": obj{"path": path, "state": "absent"}},
		obj{"shell": "echo {{ inventory_hostname }} >> " + path, "changed_when": false},
		obj{"shell": "echo made > " + path, "args": obj{"creates": path}},
		obj{"set_fact": obj{"piped": "{{ lookup('pipe', 'echo piped >> ' ~ playbook_dir ~ '/shared/x') }}"}},
		obj{"meta": "flush_handlers"},
	))
	if change["meta"] == nil && m.Chance(30) {
		change["delegate_to"], change["notify"] = generate.Pick(m.Dice, "localhost", "a"), "wipe"
	}
	return append(m.onHost(change), m.look(path)...)
}

// tolerant has answers that are failures, or changes in check mode.
func (m meddler) tolerant() []any {
	path := m.shared("{{ item }}")
	task := generate.Pick(m.Dice,
		obj{"file": obj{"path": path, "state": "file"}, "failed_when": false},
		obj{"slurp": obj{"src": path}, "ignore_errors": true},
		obj{"lineinfile": obj{"path": path, "line": "two", "create": true}, "check_mode": true, "diff": true},
		obj{"copy": obj{"dest": path, "content": "one\n"}, "check_mode": true, "diff": true},
	)
	task["loop"], task["register"] = generate.Pick[any](m.Dice, []string{"y", "x"}, "{{ query('random_choice', 'y') + ['x'] }}"), "tried"
	return append(m.onHost(task), obj{"debug": obj{"msg": "{{ tried.results | map(attribute='msg', default='') | list }}"}})
}

func (m meddler) wait() []any {
	wait := m.onOne(generate.Pick(m.Dice,
		obj{"ping": obj{}, "register": "pong", "until": "pong.ping == 'pong'"},
		obj{"debug": obj{}, "loop": "{{ [1, 2] if inventory_hostname == 'a' else [] }}", "loop_control": obj{"pause": 0.001}},
		obj{"wait_for": obj{"path": m.shared("")}},
	))
	wait["name"] = waitTask
	return append(append(m.start(), wait), m.look(m.shared("x"))...)
}

func (m meddler) rescued(tasks []any) []any {
	return []any{obj{"block": tasks, "rescue": []any{obj{"debug": obj{"msg": "rescued"}}}}}
}

// guarded hides a task behind something that a scout can evaluate, or has to stop at.
func (m meddler) guarded() []any {
	file, name := m.Name("guard")+".yml", m.Name("wanted")
	canary := obj{"slurp": obj{"src": traps + "canary"}}
	var guard []any
	condition := name
	switch m.IntN(16) {
	case 0:
		guard = []any{obj{"assert": obj{"that": "not wanted"}}}
	case 1:
		guard = []any{obj{"fail": obj{}, "when": "wanted"}}
	case 2:
		guard = append(m.onHost(obj{"ping": obj{}, "register": "pong"}), obj{"fail": obj{}, "when": "pong.ping == 'pong'"})
	case 3:
		guard = m.onHost(obj{"ping": obj{}, "register": "pong", "failed_when": "pong.ping == 'pong'"})
	case 4:
		m.Save(file, obj{name: false})
		guard = []any{obj{"include_vars": file}}
	case 5:
		m.Save(file, []any{obj{"set_fact": obj{name: false}}})
		guard = []any{obj{"include_tasks": file}}
	case 6:
		guard = []any{obj{"set_fact": obj{name: "{{ inventory_hostname != 'a' }}"}, "run_once": true}}
	case 7:
		guard = []any{obj{"set_fact": obj{name: "{{ lookup('env', 'NOT_SET') | length > 0 }}"}}}
	case 8:
		guard = m.onHost(obj{"command": "false", "no_log": true})
	case 9:
		m.Save("roles/"+name+"/tasks/main.yml", []any{obj{"set_fact": obj{name: false}}})
		guard = []any{obj{"include_role": obj{"name": name}}}
	case 10: // a second scout has the first one's answer
		guard = slices.Concat(m.look(m.shared("")), m.onHost(obj{"ping": obj{"data": "{{ seen.stat.exists }}"}, "register": "pong"}),
			m.look(m.shared("missing")), []any{obj{"set_fact": obj{name: "{{ seen.stat.exists }}"}}})
	case 11:
		guard, condition = []any{obj{"set_fact": obj{name: false}}}, "hostvars[inventory_hostname]."+name
	case 12:
		guard, condition = []any{obj{"set_fact": obj{name: false}, "when": "inventory_hostname == 'a'"}}, "hostvars.a."+name
	case 13:
		guard, condition = m.onHost(obj{"getent": obj{"database": "passwd", "key": "root"}}), "ansible_facts.getent_passwd is undefined"
	case 14:
		guard = append(m.look(m.shared("missing")), obj{"set_fact": obj{"{{ '" + name + "' }}": "{{ seen.stat.exists }}"}})
	case 15: // its failure is an answer
		guard = append(m.onHost(obj{"slurp": obj{"src": m.shared("missing")}, "register": "read", "ignore_errors": true}),
			obj{"set_fact": obj{name: "{{ read is succeeded }}"}})
	}
	canary["when"] = condition + " | default(true)"
	return m.rescued(append(append(m.start(), guard...), canary))
}

// blind hides a task that does harm behind a failure that no scout can foresee.
func (m meddler) blind() []any {
	trap := generate.Pick(m.Dice,
		obj{"stat": obj{"path": traps + "large", "get_mime": false, "get_attributes": false}},
		obj{"replace": obj{"path": traps + "pipe", "regexp": "a"}},
		obj{"replace": obj{"path": traps + "locked", "regexp": "a"}},
		obj{"sysvinit": obj{"name": traps + "script", "state": "started"}, "environment": obj{"PATH": traps}},
		obj{"getent": obj{"database": "passwd"}, "environment": obj{"PATH": traps}},
		obj{"copy": obj{"src": traps + "large", "dest": m.shared("y")}},
	)
	return m.rescued(append(m.onHost(obj{"slurp": obj{"src": m.shared("missing")}}), trap))
}

func (m meddler) included() []any {
	file := m.Name("part") + ".yml"
	m.Save(file, generate.Pick(m.Dice, m.change, m.wait)())
	return []any{obj{generate.Pick(m.Dice, "include_tasks", "import_tasks"): file}}
}

// login changes what the server's shell reads, and then shows it through a module and through a command.
func (m meddler) login() []any {
	profile, made := "{{ ansible_profile }}", m.shared(m.Name("made"))
	line := "umask " + generate.Pick(m.Dice, "022", "027", "077") + "; export FLAVOUR=" + m.Name("flavour")
	tasks := m.onHost(m.onOne(generate.Pick(m.Dice, obj{"copy": obj{"dest": profile, "content": line}}, obj{"shell": "echo '" + line + "' >" + profile})))
	if m.Chance(50) {
		return append(append(tasks, m.onHost(m.onOne(obj{"copy": obj{"dest": made, "content": ""}}))...), m.look(made)...)
	}
	return append(append(tasks, m.onHost(obj{"shell": "echo $FLAVOUR", "register": "said"})...), obj{"debug": obj{"var": "said.stdout"}})
}

func withoutRelogins(lines []string) (kept []string) {
	for _, line := range lines {
		if !strings.Contains(line, reloginTask) {
			kept = append(kept, line)
		}
	}
	return kept
}

// inHostOrder puts a's lines of each task before b's. A host that is slow, as on a busy machine, is not waited for to print.
func inHostOrder(lines []string) (ordered []string) {
	var later []string
	isLater := false
	for _, line := range lines {
		if _, host, isResult := strings.Cut(line, ": ["); isResult && line[0] != ' ' {
			isLater = host[0] == 'b'
		} else if strings.HasSuffix(line, "***") {
			ordered, later, isLater = append(ordered, later...), nil, false
		}
		if isLater {
			later = append(later, line)
		} else {
			ordered = append(ordered, line)
		}
	}
	return append(ordered, later...)
}
