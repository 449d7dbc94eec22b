package engine_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
)

type obj = map[string]any

// generator writes playbooks of blocks, loops, failures, handlers, roles and includes, which stay on the controller.
type generator struct {
	*rand.Rand
	files  map[string]string
	names  int
	roles  []string
	inRole bool
}

func generate(seed uint64) map[string]string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), files: map[string]string{}}
	var plays []any
	for range 1 + g.IntN(2) {
		plays = append(plays, g.play())
	}
	g.save("site.yml", append(plays, obj{"hosts": "all", "gather_facts": false, "tasks": []any{g.report()}}))
	return g.files
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) save(path string, content any) {
	text, _ := json.MarshalIndent(content, "", " ")
	g.files[path] = string(text) + "\n"
}

func (g *generator) play() obj {
	play := obj{"hosts": pick(g, "all", "all", "a,b", "b,c"), "gather_facts": false, "tasks": g.tasks(0), "vars": obj{"v": "play"}}
	var handlers []any
	for i := range 3 {
		h := obj{"name": fmt.Sprint("h", i), "debug": obj{"msg": "handled"}}
		switch g.IntN(8) {
		case 0:
			h = obj{"name": h["name"], "fail": obj{"msg": "handler"}, "when": g.condition()}
		case 1:
			h["changed_when"], h["notify"] = true, fmt.Sprint("h", g.IntN(3))
		case 2:
			h = obj{"name": h["name"], "include_tasks": g.name("handlers") + ".yml"}
			g.save(h["include_tasks"].(string), []any{g.report(), g.report()})
		}
		if i == 0 || g.chance(40) {
			h["listen"] = "topic"
		}
		handlers = append(handlers, h)
	}
	play["handlers"] = handlers
	for _, option := range []struct {
		key   string
		value any
	}{{"serial", pick[any](g, 1, 2, "50%", []int{1, 2})}, {"force_handlers", true}, {"any_errors_fatal", true}, {"max_fail_percentage", 40}, {"order", "reverse_sorted"}} {
		if g.chance(12) {
			play[option.key] = option.value
		}
	}
	for _, section := range []string{"pre_tasks", "post_tasks"} {
		if g.chance(20) {
			play[section] = g.tasks(2)
		}
	}
	if g.chance(30) {
		play["roles"] = []any{g.role(1), obj{"role": g.role(1), "when": g.condition()}}
	}
	return play
}

func (g *generator) role(depth int) string {
	if len(g.roles) > 0 && g.chance(50) {
		return pick(g, g.roles...)
	}
	name, outer := g.name("r"), g.inRole
	g.inRole = true
	g.save("roles/"+name+"/tasks/main.yml", g.tasks(depth+1))
	g.inRole = outer
	g.save("roles/"+name+"/"+pick(g, "defaults", "vars")+"/main.yml", obj{pick(g, "v", "w"): name})
	if len(g.roles) > 0 && g.chance(40) {
		g.save("roles/"+name+"/meta/main.yml", obj{"dependencies": []string{pick(g, g.roles...)}})
	}
	g.roles = append(g.roles, name)
	return name
}

func (g *generator) condition() any {
	return pick[any](g, "inventory_hostname == 'a'", "inventory_hostname != 'a'", "inventory_hostname == 'b'", "inventory_hostname != 'c'",
		"n | default(0) > 0", "last is defined and last is changed", "1 + 1 == 2", false, []string{"true", "inventory_hostname == 'c'"})
}

func (g *generator) report() obj {
	return obj{"name": g.name("t"), "debug": obj{"msg": "{{ n | default(0) }} {{ v | default('-') }} {{ w | default('-') }} {{ item | default('-') }} {{ ansible_play_hosts | join }}"}}
}

func (g *generator) tasks(depth int) []any {
	var tasks []any
	for range 1 + g.IntN(4-min(depth, 2)) {
		var t obj
		switch kind := g.IntN(10); {
		case depth < 3 && kind < 2:
			t = g.block(depth)
		case depth < 3 && kind < 4:
			t = g.include(depth)
		case kind == 4:
			t = obj{"meta": pick(g, "flush_handlers", "flush_handlers", "flush_handlers", "end_host", "end_batch", "end_play", "clear_host_errors"), "when": g.condition()}
			if g.inRole && g.chance(30) {
				t["meta"] = "end_role"
			}
		default:
			t = g.task()
		}
		if g.chance(25) {
			t["when"] = g.condition()
		}
		if g.chance(15) {
			t["vars"] = obj{pick(g, "v", "w"): g.name("v")}
		}
		tasks = append(tasks, t)
	}
	return tasks
}

func (g *generator) block(depth int) obj {
	block := obj{"block": g.tasks(depth + 1)}
	for _, section := range []string{"rescue", "always"} {
		if g.chance(60) {
			block[section] = g.tasks(depth + 1)
		}
	}
	if g.chance(10) {
		block[pick(g, "any_errors_fatal", "ignore_errors", "run_once")] = true
	}
	return block
}

func (g *generator) include(depth int) obj {
	t, dynamic := obj{}, g.chance(60)
	kind := map[bool]string{true: "include_", false: "import_"}[dynamic]
	if g.chance(30) {
		t[kind+"role"] = obj{"name": g.role(depth), "allow_duplicates": g.chance(70), "public": g.chance(50)}
	} else {
		name, outer := g.name("f"), g.inRole
		g.save(name+".yml", g.tasks(depth+1))
		if t[kind+"tasks"] = name + ".yml"; dynamic && g.chance(30) {
			g.save(name+"a.yml", g.tasks(depth+1))
			t[kind+"tasks"] = name + "{{ 'a' if inventory_hostname in ['b'] else '' }}.yml"
		}
		g.inRole = outer
	}
	if dynamic && g.chance(25) {
		t["loop"] = pick[any](g, []int{1, 2}, "{{ [inventory_hostname == 'a', 7] }}")
	}
	return t
}

func (g *generator) task() obj {
	t := g.report()
	switch g.IntN(8) {
	case 0, 1:
		t = obj{"name": t["name"], "fail": obj{"msg": "no"}, "when": g.condition()}
	case 2:
		t = obj{"name": t["name"], "set_fact": obj{"n": "{{ n | default(0) + 1 }}"}}
	case 3, 4:
		t["changed_when"], t["notify"] = g.condition(), pick(g, "h0", "h1", "h2", "topic")
	case 5:
		// In the reference, whether a host sees another fail in the same task is a race.
		t["debug"], t["failed_when"] = obj{"msg": "{{ v | default('-') }}"}, g.condition()
	}
	for _, option := range []struct {
		key   string
		value any
	}{{"register", "last"}, {"ignore_errors", true}, {"run_once", true}, {"loop", pick(g, []int{}, []int{1, 2})}} {
		if g.chance(12) {
			t[option.key] = option.value
		}
	}
	return t
}
