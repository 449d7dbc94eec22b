package emit

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/modules"
	"playc/modules/credential"
	"playc/runtime/event"
)

const subscription = "community.postgresql.postgresql_subscription"

// credentialsIn finds those in the result of a native module, also where Python ran it.
func credentialsIn(action string, result *value.Dict) (found credential.Set) {
	// These read credentials back from a server, so they may have some that the task did not give.
	readsBack := strings.HasPrefix(action, "community.postgresql.") || strings.HasPrefix(action, "community.docker.") || action == "ansible.builtin.async_status"
	add := func(result *value.Dict) {
		invocation, _ := result.At("invocation").(*value.Dict)
		args, _ := invocation.At("module_args").(*value.Dict)
		if found.AddInside(args); readsBack && !result.Has("results") {
			found.AddInside(result)
		}
	}
	add(result)
	items, _ := result.At("results").(*value.List)
	for _, item := range items.Items() {
		if item, ok := item.(*value.Dict); ok {
			add(item)
		}
	}
	if found != nil && modules.Find(action) == nil {
		return nil
	}
	return found
}

// withhold masks the credentials in an event's result, while `register` keeps them. A subscription's stay
// masked in later tasks too, since its statements are what one prints to see what it did.
func (o *Emitter) withhold(ev *event.Event) *event.Event {
	if ev.Diagnostic != nil && o.lasting != nil {
		shown, problem := *ev, *ev.Diagnostic
		problem.Text, shown.Diagnostic = o.lasting.Text(problem.Text), &problem
		return &shown
	} else if ev.Outcome == nil || ev.Task == nil {
		return ev
	}
	action := cmp.Or(ev.Outcome.Action, ev.Task.Resolved)
	found := credentialsIn(action, ev.Outcome.Data)
	for _, secret := range found {
		if o.secrets.Add(value.String(secret)); action == subscription {
			o.lasting.Add(secret)
		}
	}
	if found = slices.Concat(found, o.lasting); len(found) == 0 {
		return ev
	}
	shown, outcome := *ev, *ev.Outcome
	outcome.Data, outcome.Args, outcome.Label = found.Dict(outcome.Data), found.Dict(outcome.Args), found.Value(outcome.Label)
	shown.Outcome = &outcome
	return &shown
}
