package compare

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/symbolic"
	"playc/optimize/trace"
)

// alignment pairs a host's calls in two revisions.
type alignment struct {
	before, after []*trace.Call
	partner       []int // for each call of after, that of before, or -1
	taken         []bool
	moved         []bool // by the index in after; nil if none has
}

// likeness is what two calls have in common. The zero value matches nothing.
type likeness struct {
	key    symbolic.Key
	task   ir.TaskID
	action string
	text   string
}

// taskOf names a turn's task alike in both revisions. A role that lies beside the playbook's folder has its whole path in its ID.
func taskOf(turn *trace.Turn, keys *symbolic.Keys) (id ir.TaskID) {
	if turn.Task != nil {
		id = turn.Task.ID
		id.File = keys.Local(id.File)
	}
	return id
}

// targetOf is what a call acts on, or nil.
func targetOf(c *trace.Call) value.Value {
	for _, name := range [...]string{"dest", "path", "name", "package", "url", "repo", "user", "cmd", "argv", "key", "action", "src"} {
		if v := c.Field(name); v != nil {
			return v
		}
	}
	return nil
}

func align(before, after []*trace.Call, keys *symbolic.Keys) *alignment {
	a := &alignment{before: before, after: after, partner: slices.Repeat([]int{-1}, len(after)), taken: make([]bool, len(before))}
	alike := func(x, y *trace.Call) bool {
		return x.Key == y.Key || x.Action == y.Action && taskOf(x.Turn, keys) == taskOf(y.Turn, keys) && keys.Of(targetOf(x)) == keys.Of(targetOf(y)) &&
			keys.Of(x.Item) == keys.Of(y.Item) // or else a loop's items may have shifted
	}
	start, oldEnd, newEnd := 0, len(before), len(after)
	for ; start < min(oldEnd, newEnd) && alike(before[start], after[start]) && (oldEnd == newEnd || before[start].Key == after[start].Key); start++ {
		a.pair(start, start)
	}
	for ; start < min(oldEnd, newEnd) && before[oldEnd-1].Key == after[newEnd-1].Key; oldEnd, newEnd = oldEnd-1, newEnd-1 {
		a.pair(oldEnd-1, newEnd-1)
	}
	if start == oldEnd || start == newEnd {
		return a
	}
	target := func(c *trace.Call) (l likeness) {
		if v := targetOf(c); v != nil {
			l = likeness{key: keys.Of(v), action: c.Action}
		}
		return l
	}
	for _, of := range [...]func(*trace.Call) likeness{
		func(c *trace.Call) likeness { return likeness{key: c.Key, task: taskOf(c.Turn, keys)} },
		func(c *trace.Call) likeness { return likeness{key: c.Key} },
		func(c *trace.Call) likeness {
			return likeness{key: keys.Of(targetOf(c)), task: taskOf(c.Turn, keys), action: c.Action}
		},
		func(c *trace.Call) likeness {
			return likeness{key: keys.Of(targetOf(c)), text: taskOf(c.Turn, keys).Name}
		},
		target,
		func(c *trace.Call) likeness { return likeness{task: taskOf(c.Turn, keys), action: c.Action} },
		func(c *trace.Call) likeness { return likeness{text: taskOf(c.Turn, keys).Name, action: c.Action} },
	} {
		a.match(of)
	}
	a.matchNeighbours()
	a.findMoves()
	for j, i := range a.partner {
		if a.moved[j] && after[j].Item != nil && after[j].Key != before[i].Key { // one item has gone, and another has come
			a.partner[j], a.taken[i], a.moved[j] = -1, false, false
		}
	}
	return a
}

func (a *alignment) pair(old, now int) { a.partner[now], a.taken[old] = old, true }

// match pairs the calls that are left and alike, in their order.
func (a *alignment) match(of func(*trace.Call) likeness) {
	waiting := map[likeness][]int{}
	for i, c := range a.before {
		if !a.taken[i] {
			waiting[of(c)] = append(waiting[of(c)], i)
		}
	}
	delete(waiting, likeness{})
	last := -1
	for j, c := range a.after {
		if a.partner[j] < 0 {
			if l := of(c); len(waiting[l]) > 0 {
				at, _ := slices.BinarySearch(waiting[l], last) // of equal ones, the next in its place
				at = min(at, len(waiting[l])-1)
				a.pair(waiting[l][at], j)
				waiting[l] = slices.Delete(waiting[l], at, at+1)
			}
		}
		if a.partner[j] >= 0 {
			last = a.partner[j]
		}
	}
}

// matchNeighbours pairs two calls of one action that stand in the same place.
func (a *alignment) matchNeighbours() {
	next := 0
	for j, c := range a.after {
		if a.partner[j] < 0 && next < len(a.before) && !a.taken[next] && a.before[next].Action == c.Action {
			a.pair(next, j)
		}
		if a.partner[j] >= 0 {
			next = a.partner[j] + 1
		}
	}
}

// findMoves keeps the most pairs that are in the same order on both sides. The others have moved.
func (a *alignment) findMoves() {
	var ends []int // of the best run of each length
	previous := make([]int, len(a.after))
	for j, old := range a.partner {
		if old < 0 {
			continue
		}
		at, _ := slices.BinarySearchFunc(ends, old, func(end, old int) int { return a.partner[end] - old })
		if previous[j] = -1; at > 0 {
			previous[j] = ends[at-1]
		}
		if at == len(ends) {
			ends = append(ends, j)
		}
		ends[at] = j
	}
	a.moved = make([]bool, len(a.after))
	for j, old := range a.partner {
		a.moved[j] = old >= 0
	}
	if len(ends) > 0 {
		for j := ends[len(ends)-1]; j >= 0; j = previous[j] {
			a.moved[j] = false
		}
	}
}
