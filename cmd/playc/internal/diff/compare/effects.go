package compare

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/optimize/symbolic"
	"playc/optimize/trace"
)

// pathOf is the one file or folder that a call concerns, or "" if it may concern more.
func pathOf(call *trace.Call) string {
	const ofFiles = " template copy file lineinfile blockinfile replace ini_file stat slurp git get_url unarchive "
	if path, known := targetOf(call).(value.Str); known && strings.HasPrefix(path.Text, "/") && strings.Contains(ofFiles, " "+symbolic.ShortName(call.Action)+" ") {
		return strings.TrimSuffix(path.Text, "/") + "/"
	}
	return ""
}

// touch notes what a call that differs names, and what it may do to the host.
func (h *hostDiff) touch(call *trace.Call) {
	h.reach(call)
	h.near[call.Key] = true
	for _, word := range wordsOf(call) {
		if subject := path.Base(word); !strings.HasPrefix(word, "-") && !slices.Contains(h.subjects, subject) {
			h.subjects = append(h.subjects, subject)
		}
	}
}

func wordsOf(call *trace.Call) []string {
	target := targetOf(call)
	if target == nil {
		return nil
	}
	return strings.FieldsFunc(symbolic.Plain(symbolic.Spell(target)), func(r rune) bool { return strings.ContainsRune(" \t\n'\"=<>|;&()[],", r) })
}

// isNear reports whether a call names what a change so far does, or a folder that one writes in.
func (h *hostDiff) isNear(call *trace.Call) bool {
	return slices.ContainsFunc(wordsOf(call), func(word string) bool {
		return slices.ContainsFunc(strings.Split(word, "/"), func(part string) bool { return slices.Contains(h.subjects, part) }) ||
			slices.ContainsFunc(h.paths, func(changed string) bool { return strings.HasPrefix(changed, strings.TrimSuffix(word, "/")+"/") })
	})
}

// reach notes what a call that may differ may do to the host.
func (h *hostDiff) reach(call *trace.Call) {
	if path := pathOf(call); path != "" && call.Acts {
		h.paths = append(h.paths, path)
	} else if call.Acts || call.Turn.Task == nil {
		h.anywhere = true
	}
}

// mayNotice reports whether a call's result may show the changes so far. A module that keeps to one path, or to the accounts, only sees changes there.
func (h *hostDiff) mayNotice(call *trace.Call) bool {
	seen := []string{pathOf(call)}
	if call.Action == "user" || call.Action == "group" || call.Action == "getent" {
		seen = []string{"/etc/passwd/", "/etc/group/", "/etc/shadow/", "/etc/login.defs/", "/etc/nsswitch.conf/", "/etc/default/useradd/"}
	}
	return h.anywhere || seen[0] == "" || slices.ContainsFunc(h.paths, func(path string) bool {
		return slices.ContainsFunc(seen, func(other string) bool { return strings.HasPrefix(path, other) || strings.HasPrefix(other, path) })
	})
}

// acts notes that from here on the host may be in another state.
func (c *comparer) acts(h *hostDiff, calls ...*trace.Call) {
	if slices.ContainsFunc(calls, func(call *trace.Call) bool { return call.Halts }) {
		c.halted[h.name] = true
	}
	if h.stale == nil && slices.ContainsFunc(calls, func(call *trace.Call) bool {
		return call.Acts || call.Turn != nil && (call.Turn.Task == nil || call.Turn.Task.Register() != "")
	}) {
		h.stale = map[symbolic.Key]bool{}
		c.stale[h.name] = h.stale
	}
}

func (c *comparer) downstream(call *trace.Call) *Change {
	key := [2]*trace.Call{call, call}
	if c.pairs[key] == nil {
		c.pairs[key] = &Change{Kind: Unknown, Why: usesResults, Tasks: []Task{c.task(call)}, Handlers: c.handlers(call)}
	}
	return c.pairs[key]
}

// spread follows the results that hosts take from one another. Once one has reached a host, any of that host's may differ.
func (c *comparer) spread(hosts []string) {
	reached := map[string]bool{}
	for again := true; again; {
		again = false
		for _, name := range hosts {
			c.foreigns[name] = slices.DeleteFunc(c.foreigns[name], func(call *trace.Call) bool {
				if !slices.ContainsFunc(call.Uses, func(use trace.Use) bool {
					host := cmp.Or(use.Host, name)
					return reached[host] || c.stale[host][use.Call]
				}) {
					return false
				}
				c.found.add(c.downstream(call), example{host: name}, call.Turn.Clock)
				again, reached[name] = again || !reached[name], true
				return true
			})
		}
	}
}

// haltsOtherwise reports whether a change bears on where a host stops.
func (c *comparer) haltsOtherwise(old, now *trace.Call, change *Change) bool {
	const steering = " when that fails notify failed_when within ignore_errors any_errors_fatal run_once action max_fail_percentage "
	if now.Turn.Task == nil && now.Action == trace.PlayAction {
		return c.after.Fleet.Halts || c.before.Fleet.Halts
	}
	return (old.Halts || now.Halts) && (now.Action == "set_fact" || now.Action == "include_vars" ||
		slices.ContainsFunc(change.Parts, func(p Part) bool { return strings.Contains(steering, " "+p.Name+" ") }))
}

// passesHalt reports whether the call at a place has moved past one that may stop the host.
func (h *hostDiff) passesHalt(at int) bool {
	for j, call := range h.after {
		if call.Halts && h.partner[j] >= 0 && (j < at) != (h.partner[j] < h.partner[at]) {
			return true
		}
	}
	return false
}

// spreadHalts tells that a host may stop at another place, and that the others may notice.
func (c *comparer) spreadHalts(hosts []string) {
	own := &Change{Kind: Unknown, Why: "a task that stops the host has changed, and with it which of the later ones run"}
	others := &Change{Kind: Unknown, Why: "another host may stop at another place, which these may notice"}
	for _, name := range hosts {
		if c.halted[name] {
			c.found.add(own, example{host: name}, math.MaxInt)
		} else if len(c.halted) > 0 && (c.before.Fleet.Coupled || c.after.Fleet.Coupled) {
			c.found.add(others, example{host: name}, math.MaxInt)
		}
	}
}

const usesResults = "it uses a result that the other changes may alter"
