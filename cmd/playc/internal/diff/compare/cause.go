package compare

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/trace"
	"playc/runtime/vars"
)

// causes finds the edits behind a change, as one host has it.
func (c *comparer) causes(e example) []Cause {
	var old, now *trace.Turn
	if e.before != nil {
		old = e.before.Turn
	}
	if e.after != nil {
		now = e.after.Turn
	}
	own := cmp.Or(now, old)
	if own == nil {
		return nil
	}
	// A task that one revision never comes to lies behind an include.
	for via := own; via != nil && (old == nil || now == nil); via = via.Via {
		if e.after != nil {
			old, now = c.twin(c.before.host(e.host), via), via
		} else {
			old, now = via, c.twin(c.after.host(e.host), via)
		}
	}
	var found []Cause
	for ; old != nil && now != nil && found == nil; old, now = old.Via, now.Via {
		found = c.between(old, now, 0)
	}
	if found == nil && own.Task != nil {
		other := c.before.host(e.host)
		if e.after == nil {
			other = c.after.host(e.host)
		}
		for _, role := range vars.RoleChain(own.Task.Scope.Role) {
			if !slices.ContainsFunc(other.Turns, func(t *trace.Turn) bool {
				return t.Task != nil && slices.ContainsFunc(vars.RoleChain(t.Task.Scope.Role), func(r *ir.Role) bool { return r.Name == role.Name })
			}) {
				return []Cause{{c.place(role.Pos), "the role " + role.Name}}
			}
		}
		return []Cause{{c.place(own.Task.Pos), "the task"}}
	} else if found == nil {
		return []Cause{{c.place(own.Play.Pos), "the play"}}
	}
	return found
}

// twin is a host's turn at the task of a turn in the other revision, or nil.
func (c *comparer) twin(h *trace.Host, turn *trace.Turn) *trace.Turn {
	id := taskOf(turn, c.keys)
	if i := slices.IndexFunc(h.Turns, func(t *trace.Turn) bool { return t.Task != nil && t.Task.ID.Name == id.Name && taskOf(t, c.keys) == id }); i >= 0 {
		return h.Turns[i]
	}
	return nil
}

// between lists what two turns have read differently.
func (c *comparer) between(old, now *trace.Turn, depth int) (found []Cause) {
	const maxDepth = 4 // of tasks that set variables from one another's
	if old.Task != nil && now.Task != nil {
		if pos, differs := c.edit(old.Task, now.Task); differs {
			found = append(found, Cause{c.place(pos), "the task"})
		}
	}
	for _, f := range now.Files {
		i := slices.IndexFunc(old.Files, func(was *trace.File) bool { return c.keys.Local(was.Path) == c.keys.Local(f.Path) })
		if i >= 0 && old.Files[i].Key(c.keys) != f.Key(c.keys) {
			found = append(found, Cause{c.place(diag.Pos{File: f.Path, Line: firstDifference(old.Files[i], f)}), "the file"})
		}
	}
	before := make(map[[2]string]trace.Read, len(old.Reads))
	for _, r := range old.Reads {
		before[[2]string{r.Host, r.Name}] = r
	}
	for _, r := range now.Reads {
		was, both := before[[2]string{r.Host, r.Name}]
		if !both || c.keys.Of(was.Value) == c.keys.Of(r.Value) {
			continue
		}
		if was.Setter != nil && r.Setter != nil && depth < maxDepth {
			if deeper := c.between(was.Setter, r.Setter, depth+1); deeper != nil {
				found = append(found, deeper...)
				continue
			}
		}
		found = append(found, c.variable(was, r))
	}
	return found
}

func (c *comparer) variable(was, now trace.Read) Cause {
	before, after := was.Pos(), now.Pos()
	switch {
	case slices.Contains([]string{"groups", "group_names", "play_hosts"}, now.Name) || strings.HasPrefix(now.Name, "ansible_play_"):
		return Cause{What: "the inventory"}
	case now.Value == nil || after.File == "" || before.File != after.File && was.Outranks(now):
		return Cause{c.place(before), now.Name + ", no longer set here"}
	}
	pos, path := c.within(was.Value, now.Value, after)
	return Cause{c.place(pos), c.masked(now.Name + path)}
}

// within finds the first member in which two values differ.
func (c *comparer) within(old, now value.Value, pos diag.Pos) (diag.Pos, string) {
	if before, isDict := old.(*value.Dict); isDict {
		after, _ := now.(*value.Dict)
		for _, e := range after.Entries() {
			if was, _ := before.Lookup(e.Key); c.keys.Of(was) != c.keys.Of(e.Value) {
				pos, path := c.within(was, e.Value, trace.KeyPos(after, e.Key, pos))
				return pos, "." + value.Text(e.Key) + path
			}
		}
	} else if before, isList := old.(*value.List); isList {
		after, _ := now.(*value.List)
		for i, item := range after.Items() {
			if i >= before.Len() {
				return value.PosOf(item, pos), ""
			} else if c.keys.Of(before.Items()[i]) != c.keys.Of(item) {
				pos, _ = c.within(before.Items()[i], item, value.PosOf(item, pos))
				return pos, ""
			}
		}
	}
	return pos, ""
}

// edit finds where two tasks are written differently: in their arguments, or in a keyword on or around them.
func (c *comparer) edit(old, now *ir.Task) (diag.Pos, bool) {
	if before, after := old.Args.Copy(), now.Args.Copy(); c.keys.Of(before) != c.keys.Of(after) || old.Resolved != now.Resolved {
		pos, _ := c.within(before, after, now.Pos)
		return pos, true
	} else if c.keys.Of(old.Loop) != c.keys.Of(now.Loop) {
		pos, _ := c.within(old.Loop, now.Loop, value.PosOf(now.Loop, now.Pos))
		return pos, true
	}
	for a, b := old.Scope, now.Scope; a != nil && b != nil; a, b = a.Parent, b.Parent {
		before, after := a.Keywords.Copy(), b.Keywords.Copy()
		for _, harmless := range [...]string{"name", "tags", "register"} {
			before.Delete(harmless)
			after.Delete(harmless)
		}
		if c.keys.Of(before) != c.keys.Of(after) {
			pos, _ := c.within(before, after, b.Pos)
			return pos, true
		}
	}
	return diag.Pos{}, false
}

// firstDifference is the first line in which two files differ, or 0 if it is not to be told.
func firstDifference(old, now *trace.File) int32 {
	before, _ := old.Content.(value.Str)
	after, known := now.Content.(value.Str)
	if !known || now.Secret {
		return 0
	}
	line := int32(1)
	for i := 0; i < min(len(before.Text), len(after.Text)) && before.Text[i] == after.Text[i]; i++ {
		if after.Text[i] == '\n' {
			line++
		}
	}
	return line
}
