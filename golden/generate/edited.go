package generate

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
)

// Edited is a project that can be edited at random. Its site.yml writes files named HOST-... into the folder `out`.
type Edited interface {
	Files() map[string]string
	Edit()
}

// fleet is made of slots, each with dice of its own. An edit throws one slot's dice again.
type fleet struct {
	*Dice
	seed     uint64
	versions map[string]uint64
	used     []string
	known    bool
}

// Fleet returns a project of variables, templates, loops, includes and handlers, in which no task fails.
// If known is not set, it also has facts, results and lookups.
func Fleet(seed uint64, known bool) Edited {
	return &fleet{Dice: NewDice(seed, 3), seed: seed, versions: map[string]uint64{}, known: known}
}

func (g *fleet) Edit() {
	for before := g.Files(); maps.Equal(before, g.Files()); {
		g.versions[Pick(g.Dice, g.used...)]++
	}
}

func (g *fleet) slot(parts ...any) *Dice {
	name, hash := fmt.Sprintln(parts...), fnv.New64()
	hash.Write([]byte(name))
	g.used = append(g.used, name)
	return NewDice(g.seed, hash.Sum64()+g.versions[name])
}

func (g *fleet) Files() map[string]string {
	g.used, g.Dice.Files = nil, map[string]string{}
	files := g.Dice.Files
	files["hosts"] = "h1\nh2\nh3\n[web]\nh1\n" + Pick(g.slot("web"), "", "h2\n", "h3\n") + "[all:vars]\nansible_connection=local\n"
	for _, place := range strings.Fields("roles/app/defaults/main roles/app/vars/main group_vars/web host_vars/h2 vars/Linux vars/other vars/x vars/y") {
		g.Save(place+".yml", g.variables(place, 25))
	}
	g.Save("group_vars/all.yml", g.variables("all", 100))
	for _, name := range []string{"one", "two", "part"} {
		for line := range 4 {
			files["roles/app/templates/"+name+".j2"] += g.line(g.slot(name, line), name != "part")
		}
		files["roles/app/files/tree/"+name] = fmt.Sprintf("static\n%d\n", g.slot("file", name).IntN(9))
	}
	g.Save("roles/app/tasks/main.yml", g.tasks("main", 7))
	for _, name := range []string{"more", "by-x", "by-y"} {
		g.Save("roles/app/tasks/"+name+".yml", g.tasks(name, 2))
	}
	g.Save("roles/app/handlers/main.yml", []any{g.handler("first"), g.handler("second")})
	play := Obj{"hosts": Pick(g.slot("hosts"), "all", "all", "all", "web"), "gather_facts": false, "roles": []string{"app"}, "vars": g.variables("play", 10)}
	if !g.known {
		play["pre_tasks"] = []any{
			Obj{"setup": Obj{"gather_subset": "!all,!min,platform"}},
			Obj{"command": "echo " + Pick(g.slot("said"), "x", "y", "{{ side }}"), "register": "said"},
		}
	}
	g.Save("site.yml", []any{play, Obj{"hosts": "h3", "gather_facts": false, "tasks": []any{g.writes(g.slot("last"), "last")}}})
	return files
}

func (g *fleet) variables(place string, percent int) Obj {
	vars := Obj{}
	for _, name := range strings.Fields("word other side flag list dict") {
		if d := g.slot(place, name); d.Chance(percent) {
			vars[name] = g.value(d, name)
		}
	}
	return vars
}

func (g *fleet) value(d *Dice, name string) any {
	word := func() string { return fmt.Sprint("w", d.IntN(5)) }
	switch name {
	case "other":
		return Pick(d, word(), "{{ word }}-o", "{{ "+g.unknown(d)+" }}", "{{ word if "+g.condition(d)+" else 'no' }}")
	case "side":
		return Pick(d, "x", "y")
	case "flag":
		return d.Chance(50)
	case "list":
		return []string{word(), Pick(d, "z", "{{ word }}", "{{ other }}"), "last"}[:d.IntN(4)]
	case "dict":
		return Obj{"a": Obj{"on": d.Chance(50), "v": word()}, "b": Obj{"on": true, "v": Pick(d, word(), "{{ other }}")}}
	}
	return word()
}

func (g *fleet) unknown(d *Dice) string {
	if g.known {
		return "side"
	}
	return Pick(d, "ansible_system", "ansible_facts.system", "said.stdout", "lookup('env', 'LANG')", "hostvars.h1.said.stdout | default('-')")
}

func (g *fleet) condition(d *Dice) string {
	if g.known || d.Chance(40) {
		return Pick(d, "flag", "not flag", "word != 'w1'", "'web' in group_names", "inventory_hostname != 'h2'", "side == 'x'")
	}
	return Pick(d, "ansible_system == 'Linux'", "ansible_system != 'Linux'", "said.stdout == 'x'", "said.stdout == 'x' and flag", "flag or said.stdout == 'y'")
}

func (g *fleet) expression(d *Dice) string {
	return Pick(d, "word", "other", "other | upper", "list | join(',')", "list | length", "dict.b.v", "extra | default('unset')", "inventory_hostname", g.unknown(d),
		"dict | dict2items | selectattr('value.on') | map(attribute='value.v') | join", "dict | combine({'a': {'v': other}}, recursive=true) | to_json",
		"groups.web | map('extract', hostvars, 'word') | join", "hostvars.h2.word", "list | select('ne', 'Linux') | first | default(word)",
		"lookup('vars', 'word')", "{'x': word, 'y': other}[side]", "list | sort | unique | join",
		"(hostvars.h1 if "+g.condition(d)+" else hostvars.h2).word")
}

func (g *fleet) line(d *Dice, mayInclude bool) string {
	a, b, c := "{{ "+g.expression(d)+" }}", "{{ "+g.expression(d)+" }}", g.condition(d)
	lines := []string{
		fmt.Sprintf("plain %d\n", d.IntN(9)), "key = " + a + "\n", "key = " + a + " " + b + "\n",
		"{% if " + c + " %}\nyes " + a + "\n{% else %}\nno " + b + "\n{% endif %}\n",
		"{% for x in list if x != other %}\n{{ loop.index }} {{ x }}\n{% endfor %}\n",
		"{% for x in " + g.unknown(d) + " if x != 'L' %}{{ x }}" + a + "{{ '' if loop.last else ',' }}{% endfor %}.\n",
		"{% set all = [] %}{% if " + c + " %}{% set _ = all.append(word) %}{% endif %}{% if all %}{{ all[0] }}" + a + "{% else %}" + b + "{% endif %}.\n",
		"{% set ns = namespace(seen=false) %}{% for x in " + g.unknown(d) + " %}{% if ns.seen %}" + a + "{% endif %}{% set ns.seen = true %}{% endfor %}.\n",
		"{% set own = word %}{% if " + c + " %}{% set own = other %}{% endif %}own {{ own }}\n",
		"{% macro show(v) %}{% if " + c + " %}[{{ v }}]{% endif %}{% endmacro %}macro {{ show(other) }}\n",
	}
	if mayInclude {
		lines = append(lines, "{% include 'part.j2' %}\n.\n", "{{ lookup('file', 'tree/part') }}\n")
	}
	return Pick(d, lines...)
}

func (g *fleet) handler(name string) Obj {
	h := g.writes(g.slot("handler", name), "handler-"+name)
	h["name"] = name
	return h
}

func (g *fleet) writes(d *Dice, name string) Obj {
	return Obj{"copy": Obj{"content": "{{ " + g.expression(d) + " }} {{ word }}\n", "dest": "{{ out }}/{{ inventory_hostname }}-" + name}}
}

func (g *fleet) tasks(file string, count int) (tasks []any) {
	for i := range count {
		name := fmt.Sprint(file, i)
		t := g.task(g.slot(name), name, file == "main")
		if d := g.slot(name, "when"); d.Chance(30) {
			t["when"] = g.condition(d)
		}
		if d := g.slot(name, "vars"); d.Chance(15) {
			t["vars"] = Obj{"word": g.value(d, "word")}
		}
		if d := g.slot(name, "name"); d.Chance(90) {
			t["name"] = fmt.Sprint(name, " ", d.IntN(99))
			tasks = append(tasks, t)
		}
	}
	if d := g.slot(file, "order"); d.Chance(30) && len(tasks) > 1 {
		i, j := d.IntN(len(tasks)), d.IntN(len(tasks))
		tasks[i], tasks[j] = tasks[j], tasks[i]
	}
	return tasks
}

func (g *fleet) task(d *Dice, name string, mayInclude bool) Obj {
	dest, side := "{{ out }}/{{ inventory_hostname }}-"+name, "side"
	if !g.known {
		side = Pick(d, side, "said.stdout")
	}
	switch kind := d.IntN(13); {
	case kind < 3:
		return Obj{"template": Obj{"src": Pick(d, "one.j2", "two.j2"), "dest": dest}, "notify": Pick(g.slot(name, "notify"), []string{}, []string{"first"}, []string{"second"})}
	case kind == 3:
		return Obj{"copy": Obj{"src": Pick(d, "tree/one", "tree/two"), "dest": dest}}
	case kind == 4:
		return Obj{"copy": Obj{"content": "{{ item.value.v }}\n", "dest": dest + "-{{ item.key }}"}, "with_dict": "{{ dict }}", "when": "item.value.on"}
	case kind == 5:
		return Obj{"copy": Obj{"content": "{{ item }}\n", "dest": dest + "-{{ i }}"}, "loop": "{{ list }}", "loop_control": Obj{"index_var": "i"}}
	case kind < 8:
		return Obj{"set_fact": Obj{Pick(d, "word", "other", "extra"): "{{ " + g.expression(d) + " }}"}}
	case kind == 8:
		return Obj{"include_vars": Pick(d, "x.yml", "{{ "+side+" }}.yml")}
	case kind == 9 && !g.known:
		return Obj{"include_vars": "{{ item }}", "with_first_found": []string{"{{ ansible_system }}.yml", "other.yml"}}
	case kind == 10 && mayInclude:
		return Obj{Pick(g.slot(name, "how"), "include_tasks", "import_tasks"): "more.yml"}
	case kind == 11 && mayInclude:
		return Obj{"include_tasks": "by-{{ " + side + " }}.yml"}
	}
	return g.writes(d, name)
}

// tangle is a Playbook whose tasks write what they would show. An edit changes its documents.
type tangle struct {
	*Dice
	documents map[string]any
}

// Tangle returns a project with failures, rescues, batches and hosts that set one another's variables.
func Tangle(seed uint64) Edited {
	g := &tangle{NewDice(seed, 4), map[string]any{}}
	g.Dice.Files = Playbook(seed)
	for name, text := range g.Dice.Files {
		var document any
		if json.Unmarshal([]byte(text), &document) == nil {
			g.documents[name] = document
		}
	}
	g.each(func(o Obj) {
		if debug, _ := o["debug"].(Obj); debug != nil {
			delete(o, "debug")
			o["copy"] = Obj{"content": debug["msg"], "dest": "{{ out }}/{{ inventory_hostname }}-" + g.Name("file")}
		}
	})
	return g
}

// each visits every mapping, in a fixed order.
func (g *tangle) each(visit func(Obj)) {
	var walk func(any)
	walk = func(v any) {
		if list, isList := v.([]any); isList {
			for _, item := range list {
				walk(item)
			}
		} else if o, isMap := v.(Obj); isMap {
			visit(o)
			for _, key := range slices.Sorted(maps.Keys(o)) {
				walk(o[key])
			}
		}
	}
	walk(g.documents)
}

func (g *tangle) Files() map[string]string {
	for name, document := range g.documents {
		g.Save(name, document)
	}
	return maps.Clone(g.Dice.Files)
}

func (g *tangle) Edit() {
	var all []Obj
	g.each(func(o Obj) { all = append(all, o) })
	for before := g.Files(); maps.Equal(before, g.Files()); {
		o := Pick(g.Dice, all...)
		if len(o) == 0 {
			continue
		}
		key := Pick(g.Dice, slices.Sorted(maps.Keys(o))...)
		switch list, _ := o[key].([]any); {
		case len(list) > 1 && key != "site.yml" && key != "handlers":
			if i := g.IntN(len(list) - 1); g.Chance(50) {
				o[key] = slices.Delete(list, i, i+1)
			} else {
				list[i], list[i+1] = list[i+1], list[i]
			}
		case key == "when" || key == "failed_when" || key == "changed_when":
			o[key] = (&writer{Dice: g.Dice}).condition()
		case slices.Contains([]string{"u", "s", "v", "w"}, key):
			o[key] = g.Name("edit")
		case slices.Contains(strings.Fields("serial order force_handlers any_errors_fatal max_fail_percentage ignore_errors run_once notify register loop listen rescue always delegate_facts"), key):
			delete(o, key)
		}
	}
}
