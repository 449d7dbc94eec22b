package undo

import (
	"cmp"
	"context"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/module"
	agent "playc/modules/undo"
	"playc/runtime/ledger"
	"playc/runtime/project"
)

// ways lists, for each host on which something may have been kept, the logins and users that did it, the latest first.
func ways(l *ledger.Ledger) (hosts []string, byHost map[string][]ledger.Way) {
	byHost = map[string][]ledger.Way{}
	for _, s := range l.Steps {
		if s.Ended && s.Kept == 0 || s.Way.Connection == "" {
			continue
		} else if byHost[s.Host] == nil {
			hosts = append(hosts, s.Host)
		}
		byHost[s.Host] = slices.Insert(slices.DeleteFunc(byHost[s.Host], func(w ledger.Way) bool { return userOf(w) == userOf(s.Way) }), 0, s.Way)
	}
	return hosts, byHost
}

// userOf is the same for ways that surely end at one store.
func userOf(w ledger.Way) string {
	user := cmp.Or(w.BecomeUser, w.User, "the login user")
	if w.Connection == "local" {
		return user + " on the controller"
	}
	return user
}

func template(text string) value.Value {
	return value.Authored("{{ "+text+" }}", diag.Pos{File: "<undo>"})
}

// stage is one of the plays that an undo is made of.
type stage struct {
	title, task   string
	check, settle bool
}

// compile returns a play that runs the undo module on each host, once for each of its ways. All that comes from the ledger stays data.
func (u *undoing) compile(ctx context.Context, p *project.Project, s stage) (*ir.Program, error) {
	items := value.NewDict(len(u.hosts))
	for _, host := range u.hosts {
		list := value.NewList()
		for _, w := range u.ways[host] {
			list.Append(module.Fields(
				"store", u.ledger.Store(host), "label", "as "+userOf(w), "connection", w.Connection, "port", w.Port, "user", w.User, "method", w.BecomeMethod, "become", w.BecomeUser,
			))
		}
		items.Set(host, list)
	}
	task := module.Fields(
		"name", s.task, agent.Spec.Name, module.Fields("store", template("playc_way.store"), "force", u.force, "settle", s.settle),
		"loop", template("playc_ways[inventory_hostname]"), "loop_control", module.Fields("loop_var", "playc_way", "label", template("playc_way.label")),
		"port", template("playc_way.port or omit"), "no_log", false, "tags", value.Strings([]string{"always"}),
		"vars", module.Fields(
			"ansible_connection", template("playc_way.connection"), "ansible_user", template("playc_way.user or omit"), "ansible_become", template("playc_way.become != ''"),
			"ansible_become_user", template("playc_way.become or omit"), "ansible_become_method", template("playc_way.method or omit"),
		),
	)
	if s.check {
		task.Set("check_mode", value.True)
	}
	play := module.Fields(
		"name", s.title, "hosts", u.hosts, "gather_facts", false, "strategy", "linear", "any_errors_fatal", false, "vars", module.Fields("playc_ways", items), "tasks", value.NewList(task),
	)
	return p.CompileData(ctx, "undo", u.playbookDir, value.NewList(play))
}
