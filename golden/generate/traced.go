package generate

import (
	"fmt"
	"strings"
)

// Traced is a project in which each run of a task or handler leaves a new file under out/. The file's name, up to a "+",
// tells the host, the task, its items and the variables that it saw. With -e fault=TASK -e victim=HOST that task fails on
// that host, at the second item of a loop. With -e signal=NAME too, it sends playc that signal instead.
type Traced struct {
	Files map[string]string
	// Tasks are the names that a fault can be given. Rescued are those of them whose failure a rescue section would catch.
	Tasks   []string
	Rescued map[string]bool
	// Forced says that a play has force_handlers, so that a handler may run both after a failure and after the tasks that follow.
	Forced bool
}

// Always starts the names of the tasks in always sections.
const Always = "always"

// Handler starts the names of handlers.
const Handler = "handler"

const seesResult = "{{ made.results | default([made | default({})]) | map(attribute='changed', default=0) | join }}"

type tracer struct {
	*Dice
	Traced
	rescued, always bool
	handlers        []string
}

// Trace returns the project for a seed: site.yml, the inventory `hosts` with a, b and c, and the files that they need.
func Trace(seed uint64) Traced {
	g := &tracer{Dice: NewDice(seed, 21), Traced: Traced{Rescued: map[string]bool{}}}
	plays := []any{g.play("all", true)}
	if g.Chance(70) {
		hosts := Pick(g.Dice, "all", "b,c", "chosen")
		plays = append(plays, g.play(hosts, hosts != "chosen"))
	}
	g.Save("site.yml", plays)
	g.Dice.Files["hosts"] = "a\nb\nc\n[all:vars]\nansible_connection=local\n"
	g.Dice.Files["out/.keep"] = ""
	g.Traced.Files = g.Dice.Files
	return g.Traced
}

func (g *tracer) play(hosts string, batched bool) Obj {
	g.handlers = []string{g.Name(Handler), g.Name(Handler)}
	play := Obj{"hosts": hosts, "gather_facts": false, "handlers": []any{g.leaf(g.handlers[0], "{{ inventory_hostname }}"), g.leaf(g.handlers[1], "{{ inventory_hostname }}")}}
	play["tasks"] = append(g.tasks(0), Obj{"group_by": Obj{"key": "chosen"}, "when": "inventory_hostname != 'b'"})
	if g.Chance(30) {
		play["pre_tasks"] = g.tasks(2)
	}
	if batched {
		g.sprinkle(play, 35, option{"serial", Pick(g.Dice, 1, 2)})
	}
	g.sprinkle(play, 45, Pick(g.Dice, option{"strategy", "free"}, option{"strategy", "free"}, option{"any_errors_fatal", true}, option{"max_fail_percentage", 10}, option{"force_handlers", true}))
	g.Forced = g.Forced || play["force_handlers"] != nil
	return play
}

func (g *tracer) leaf(name, who string) Obj {
	g.Tasks, g.Rescued[name] = append(g.Tasks, name), g.rescued
	seen := "{{ n | default(0) }}-" + seesResult + "-{{ shared | default(0) }}"
	if g.always || strings.HasPrefix(name, Handler) || who == "once" { // they may run at another point, or on another host
		seen = ""
	}
	struck := fmt.Sprintf("fault | default('') == '%s' and victim == inventory_hostname and item | default(2) == 2", name)
	blow := "('' if signal is defined and lookup('pipe', 'kill -' ~ signal ~ ' $PPID; sleep 0.01') == '' else '/missing')"
	return Obj{"name": name, "tempfile": Obj{
		"path":   "{{ playbook_dir }}/out{{ " + blow + " if " + struck + " else '' }}",
		"prefix": who + " " + name + " {{ outer | default(0) }}-{{ item | default(0) }} " + seen + "+",
	}}
}

func (g *tracer) tasks(depth int) (tasks []any) {
	for range 1 + g.IntN(4-min(depth, 2)) {
		switch kind := g.IntN(12); {
		case g.always:
			tasks = append(tasks, g.leaf(g.Name(Always), "{{ inventory_hostname }}"))
		case depth < 2 && kind < 2:
			tasks = append(tasks, g.block(depth))
		case depth < 2 && kind < 5:
			tasks = append(tasks, g.include(depth))
		case kind == 5:
			tasks = append(tasks, Obj{"set_fact": Obj{"n": "{{ n | default(0) + 1 }}"}}, g.task())
		case kind == 6:
			once := g.leaf(g.Name("once"), "once")
			once["run_once"] = true
			g.sprinkle(once, 30, option{"loop", []int{1, 2, 3}})
			tasks = append(tasks, once)
		case kind == 7 && !g.rescued:
			tasks = append(tasks, g.task(), Obj{"meta": "flush_handlers"})
		default:
			tasks = append(tasks, g.task())
		}
	}
	return tasks
}

func (g *tracer) task() Obj {
	t := g.leaf(g.Name("task"), "{{ inventory_hostname }}")
	g.sprinkle(t, 50, option{"notify", Pick(g.Dice, g.handlers...)})
	g.sprinkle(t, 25, option{"register", "made"}, option{"loop", []int{1, 2, 3}}, option{"when", Pick(g.Dice, "inventory_hostname != 'a'", "inventory_hostname != 'c'")})
	if args := t["tempfile"].(Obj); t["loop"] != nil { // the item after one that fails would see that failure
		args["prefix"] = strings.Replace(args["prefix"].(string), seesResult, "", 1)
	}
	return t
}

func (g *tracer) block(depth int) Obj {
	block, outer := Obj{}, g.rescued
	g.rescued = outer || g.Chance(40)
	body := g.tasks(depth + 1)
	if g.rescued && !outer {
		g.rescued, body = outer, append(body, Obj{"fail": nil, "when": Pick(g.Dice, "true", "inventory_hostname == 'b'")})
		block["rescue"] = []any{g.task()}
	}
	if block["block"] = body; g.Chance(60) {
		g.always = true
		block["always"], g.always = g.tasks(2), false
	}
	return block
}

func (g *tracer) include(depth int) Obj {
	t, name := Obj{}, g.Name("part")
	switch g.IntN(3) {
	case 0:
		outer, own := g.handlers, g.Name(Handler)
		g.Save("roles/"+name+"/handlers/main.yml", []any{g.leaf(own, "{{ inventory_hostname }}")})
		g.Rescued[own], g.handlers = false, []string{own, outer[0]}
		g.Save("roles/"+name+"/tasks/main.yml", g.tasks(depth+1))
		g.Save("roles/"+name+"/defaults/main.yml", Obj{"shared": name})
		t["include_role"], g.handlers = Obj{"name": name}, outer
	case 1:
		t["include_tasks"] = name + "{{ 'b' if inventory_hostname == 'b' else '' }}.yml"
		g.Save(name+".yml", g.tasks(depth+1))
		g.Save(name+"b.yml", g.tasks(depth+1))
	default:
		t["include_tasks"] = name + ".yml"
		g.Save(name+".yml", g.tasks(depth+1))
	}
	if depth == 0 && t["include_tasks"] != nil && g.Chance(50) {
		// Items run in the order that their batch first sees them. These lists give one order, whichever hosts are there.
		t["loop"], t["loop_control"] = Pick[any](g.Dice, []int{1, 2}, "{{ [4, 3] if inventory_hostname == 'c' else [4] }}"), Obj{"loop_var": "outer"}
	}
	return t
}
