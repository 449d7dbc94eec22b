package generate

import (
	"fmt"
	"strings"
)

// Watched are the variables that each task named "show..." prints, under their names. One that is undefined shows as Undefined.
var Watched = []string{"n", "s", "v", "w"}

// Undefined stands for a variable that a task did not find.
const Undefined = "-"

type writer struct {
	*Dice
	roles    []string
	inRole   bool
	byHost   bool // below an include whose name depends on the host, where the reference cannot import
	repeated bool // a host may come to these tasks more than once
}

// Playbook returns site.yml, the inventory `hosts` and the files that they need. Its tasks stay on the controller.
// It has blocks, failures, loops, handlers, roles, includes and batches, and hosts that set one another's variables.
// A task named "need..." fails unless a variable is defined, and no host comes to it twice.
func Playbook(seed uint64) map[string]string {
	g := &writer{Dice: NewDice(seed, 1)}
	var plays []any
	for range 1 + g.IntN(2) {
		plays = append(plays, g.play())
	}
	g.Save("site.yml", append(plays, Obj{"hosts": "all", "gather_facts": false, "tasks": []any{g.show()}}))
	g.Files["hosts"] = "a\nb " + Pick(g.Dice, "", "w=of-b") + "\nc\n[all:vars]\nansible_connection=local\n"
	return g.Files
}

func (g *writer) play() Obj {
	play := Obj{"hosts": Pick(g.Dice, "all", "all", "a,b", "b,c"), "gather_facts": false, "tasks": g.tasks(0), "vars": Obj{"v": "play", "h": "h"}}
	play["handlers"] = []any{g.handler(0), g.handler(1), g.handler(2)}
	g.sprinkle(play, 12, option{"serial", Pick[any](g.Dice, 1, 2, "50%", []int{1, 2})}, option{"force_handlers", true},
		option{"any_errors_fatal", true}, option{"max_fail_percentage", 40}, option{"order", "reverse_sorted"})
	for _, section := range []string{"pre_tasks", "post_tasks"} {
		if g.Chance(20) {
			play[section] = g.tasks(2)
		}
	}
	if g.Chance(30) {
		play["roles"] = []any{g.role(1), Obj{"role": g.role(1), "when": g.condition()}}
	}
	return play
}

func (g *writer) handler(number int) Obj {
	h := g.show()
	switch g.IntN(8) {
	case 0:
		h = Obj{"fail": Obj{"msg": "handler"}, "when": g.condition()}
	case 1:
		h["changed_when"], h["notify"] = true, fmt.Sprint("h", g.IntN(3))
	case 2:
		h = Obj{"include_tasks": g.Name("handlers") + ".yml"}
		g.Save(h["include_tasks"].(string), []any{g.show(), g.assignment(), g.show()})
	case 3, 4:
		h = g.assignment()
	}
	if h["name"] = fmt.Sprint(Pick(g.Dice, "h", "h", "{{ h }}"), number); number == 0 || g.Chance(40) {
		h["listen"] = "topic"
	}
	return h
}

// again writes tasks that a host may come to more than once.
func (g *writer) again(depth int) []any {
	defer func(outer bool) { g.repeated = outer }(g.repeated)
	g.repeated = true
	return g.tasks(depth + 1)
}

func (g *writer) role(depth int) string {
	if len(g.roles) > 0 && g.Chance(50) {
		return Pick(g.Dice, g.roles...)
	}
	name, outer := g.Name("r"), g.inRole
	g.inRole = true
	g.Save("roles/"+name+"/tasks/main.yml", g.again(depth))
	g.inRole = outer
	g.Save("roles/"+name+"/"+Pick(g.Dice, "defaults", "vars")+"/main.yml", Obj{Pick(g.Dice, "v", "w"): name})
	if len(g.roles) > 0 && g.Chance(40) {
		g.Save("roles/"+name+"/meta/main.yml", Obj{"dependencies": []string{Pick(g.Dice, g.roles...)}})
	}
	g.roles = append(g.roles, name)
	return name
}

// condition may be one that only a run can decide.
func (g *writer) condition() any {
	const hidden = "lookup('env', 'PLAYC_NOT_SET')"
	return Pick[any](g.Dice, "inventory_hostname == 'a'", "inventory_hostname != 'a'", "inventory_hostname == 'b'", "inventory_hostname != 'c'",
		"n | default(0) > 0", "last is defined and last is changed", "1 + 1 == 2", false, []string{"true", "inventory_hostname == 'c'"},
		hidden+" == ''", hidden+" != ''", hidden+" ~ inventory_hostname == 'a'")
}

func (g *writer) show() Obj {
	msg := Obj{"item": "{{ item | default('-') }}", "hosts": "{% for host in ansible_play_hosts if host %}{{ host }}{% endfor %}"}
	for _, name := range Watched {
		msg[name] = "{{ " + name + " | default('" + Undefined + "') }}"
	}
	return Obj{"name": g.Name("show"), "debug": Obj{"msg": msg}}
}

func (g *writer) assignment() Obj {
	name := g.Name("set")
	return Obj{"name": name, "set_fact": Pick(g.Dice, Obj{"n": "{{ n | default(0) + 1 }}"}, Obj{"s": name}, Obj{"s": "{{ inventory_hostname }}"}, Obj{"w": "{{ v }}"}, Obj{"u": name})}
}

func (g *writer) tasks(depth int) []any {
	var tasks []any
	for range 1 + g.IntN(4-min(depth, 2)) {
		var t Obj
		switch kind := g.IntN(10); {
		case depth < 3 && kind < 2:
			t = g.block(depth)
		case depth < 3 && kind < 4:
			t = g.include(depth)
		case kind == 4:
			t = Obj{"meta": Pick(g.Dice, "flush_handlers", "flush_handlers", "flush_handlers", "end_host", "end_batch", "end_play", "clear_host_errors"), "when": g.condition()}
			if g.inRole && g.Chance(30) {
				t["meta"] = "end_role"
			}
		default:
			t = g.task()
		}
		g.sprinkle(t, 25, option{"when", g.condition()})
		g.sprinkle(t, 15, option{"vars", Obj{Pick(g.Dice, "v", "w"): g.Name("v")}})
		if tasks = append(tasks, t); g.Chance(30) {
			tasks = append(tasks, g.show())
		}
	}
	return tasks
}

func (g *writer) block(depth int) Obj {
	block := Obj{"block": g.tasks(depth + 1)}
	for _, section := range []string{"rescue", "always"} {
		if g.Chance(60) {
			block[section] = g.tasks(depth + 1)
		}
	}
	g.sprinkle(block, 10, option{Pick(g.Dice, "any_errors_fatal", "ignore_errors", "run_once"), true})
	return block
}

func (g *writer) include(depth int) Obj {
	t, dynamic := Obj{}, g.byHost || g.Chance(60)
	kind := map[bool]string{true: "include_", false: "import_"}[dynamic]
	switch name := g.Name("f"); {
	case !g.byHost && g.Chance(30):
		t[kind+"role"] = Obj{"name": g.role(depth), "allow_duplicates": g.Chance(70), "public": g.Chance(50)}
	case dynamic && g.Chance(30):
		defer func(outer bool) { g.byHost = outer }(g.byHost)
		g.byHost, t[kind+"tasks"] = true, name+"{{ 'a' if inventory_hostname in ['b'] else '' }}.yml"
		g.Save(name+".yml", g.again(depth))
		g.Save(name+"a.yml", g.again(depth))
	default:
		t[kind+"tasks"] = name + ".yml"
		g.Save(name+".yml", g.again(depth))
	}
	if dynamic {
		g.sprinkle(t, 25, option{"loop", Pick[any](g.Dice, []int{1, 2}, "{{ [inventory_hostname == 'a', 7] }}")})
	}
	return t
}

// task reads nothing that another host writes in the same task, since in the reference that is a race.
func (g *writer) task() Obj {
	t := g.show()
	switch name := g.Name("t"); g.IntN(15) {
	case 0, 1:
		t = Obj{"name": name, "fail": Obj{"msg": "no"}, "when": g.condition()}
	case 2, 3:
		t = g.assignment()
	case 4, 5:
		t["changed_when"], t["notify"] = g.condition(), Pick(g.Dice, "h0", "h1", "h2", "topic", "{{ h }}1")
	case 6:
		t = Obj{"name": name, "debug": Obj{"msg": "{{ v }}"}, "failed_when": g.condition()}
	case 7:
		t = Obj{"name": name, "set_fact": Obj{Pick(g.Dice, "u", "s", "w"): name}, "delegate_to": Pick(g.Dice, "a", "b", "c"), "delegate_facts": true}
	case 8:
		t = Obj{"name": name, "add_host": Obj{"name": Pick(g.Dice, "b", "c", "d"), Pick(g.Dice, "u", "s", "w"): name}}
	case 9:
		t = Obj{"name": name, "include_vars": name + ".yml"}
		g.Save("vars/"+name+".yml", Obj{Pick(g.Dice, "u", "s", "w"): Pick(g.Dice, name, "{{ v }}")})
	case 10, 11, 12:
		if !g.repeated {
			return Obj{"name": strings.Replace(name, "t", "need", 1), "assert": Obj{"that": Pick(g.Dice, "u", "u", "u", "s") + " != 'x'", "quiet": true}}
		}
	}
	g.sprinkle(t, 12, option{"register", "last"}, option{"ignore_errors", true}, option{"run_once", true}, option{"loop", Pick(g.Dice, []int{}, []int{1, 2})})
	return t
}
