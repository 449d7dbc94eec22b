package check

import (
	"slices"
	"strings"
	"unicode"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/finding"
	"playc/vm/play"
)

// checkRunOnce reports a task that is meant to run once, and runs once in each batch.
func (c *checker) checkRunOnce(w *abstract.Walker, action abstract.Action) {
	task := w.Task
	if once, _ := value.ParseBool(task.Keywords.At("run_once")); !once || w.Now() == play.Never || !w.Batches() || task.Handler {
		return
	}
	repeats := isCommand(w.Builtin()) && !task.Args.Has("creates") && !task.Args.Has("removes") ||
		slices.ContainsFunc([]string{"migrat", "manage", "_query", "_script"}, func(part string) bool { return strings.Contains(task.Action, part) })
	perBatch := strings.Contains(value.Repr(task.Args), "play_") || task.Loop != nil && strings.Contains(value.Repr(task.Loop), "play_")
	asksController := task.Register() != "" && slices.Contains([]string{"localhost", "127.0.0.1"}, value.Text(task.Keywords.At("delegate_to")))
	if repeats && !asksController && action.Effects&ir.Changes != 0 && !saysOnlyLooks(task) && !perBatch && !conditionsSay(task, "inventory_hostname", "play_") {
		c.reportInTask(w, finding.RunOncePerBatch, false, task.Pos, value.Text(task.Name), "under serial, run_once runs this once in each batch").
			Hint = "move it to a play without serial, or use 'when: inventory_hostname == ansible_play_hosts_all[0]'"
	}
}

// balancers has the modules that take a host out of a balancer and put it back, with the states that do the first.
var balancers = map[string]string{
	"haproxy": "disabled drain", "elb_instance": "absent", "ec2_elb": "absent", "elb_target": "absent", "elb_classic_lb_instance": "absent",
	"bigip_pool_member": "disabled forced_offline absent", "bigip_node": "disabled offline", "apache2_mod_proxy": "disabled drained absent",
	"hcloud_load_balancer_target": "absent", "load_balancer_target": "absent", "lb_member": "absent",
}

// balances reports whether a call takes its host out of a balancer, or puts it in.
func balances(w *abstract.Walker, args *value.Dict) (out, in bool) {
	if states, ok := balancers[w.Task.Action[strings.LastIndexByte(w.Task.Action, '.')+1:]]; ok {
		out = slices.Contains(strings.Fields(states), value.Text(args.At("state")))
		return out, !out
	} else if !isCommand(w.Builtin()) && w.Builtin() != "uri" {
		return false, false
	}
	line := value.Text(w.Task.Args.At(ir.RawParams)) + value.Text(w.Task.Args.At("cmd")) + " " + value.Text(w.Task.Args.At("url"))
	says := func(phrase string) bool { return strings.Contains(line, phrase) }
	if w.Play.Keywords.Has("serial") { // a tool of the project's own
		words := strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) })
		has := func(some string) bool {
			return slices.ContainsFunc(strings.Fields(some), func(word string) bool { return slices.Contains(words, word) })
		}
		if has("lb elb balancer haproxy pool backend upstream") && !has("systemctl") {
			return has("drain disable deregister maint"), has("undrain enable register ready")
		}
	}
	return says("disable server ") || says(" state drain") || says(" state maint"), says("enable server ") || says(" state ready")
}

// checkBalancer reports a host that a failure between two calls would leave out of its balancer.
func (c *checker) checkBalancer(w *abstract.Walker, args *value.Dict) {
	switch out, in := balances(w, args); {
	case w.Now() == play.Never:
	case out:
		c.takenOut, c.sinceOut = w.Task, 0
	case !in:
		c.sinceOut++
	case c.takenOut != nil && c.sinceOut > 0 && w.Task.Region.InBody() && len(w.Includes) == 0 && !w.Task.Scope.InRescuedBlock():
		f := c.report(finding.LeftOutOfBalancer, false, c.takenOut.Pos, value.Text(c.takenOut.Name), "if a later task fails, nothing puts the host back into the balancer")
		f.Task, f.Hint = c.takenOut.Pos, "put the tasks between them in a block, and the one that puts it back under its always"
		f.Notes = []diag.Note{{Pos: w.Task.Pos, Text: "this task puts it back"}}
		fallthrough
	default:
		c.takenOut = nil
	}
}
