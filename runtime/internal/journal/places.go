package journal

import (
	"playc/ir"
	"playc/ir/value"
	"playc/vm/play"
)

// nowhere is the parent of a play's own tasks.
const nowhere = -1

// frame is one thing that an include or a flush has opened.
type frame struct {
	parent int32
	nth    int
}

// place is a play.Address as a node of a tree, so that an entry needs only its number.
type place struct {
	frame
	mark    // as it was stored; a new place has none
	handler bool
	gathers bool

	fn    *ir.Func // nil until a host has come to the Func, and for good if the task is gone
	index int
	now   *mark // set if it was stored and has been found again

	groups map[string]*value.Dict // the results of a group_by
}

// shared returns one result for all the hosts that a group_by has put into the same groups.
func (p *place) shared(result *value.Dict) *value.Dict {
	group := value.TextOrEmpty(result.At("add_group"))
	if known := p.groups[group]; known != nil && value.Equal(known.At("parent_groups"), result.At("parent_groups")) {
		return known
	} else if p.groups == nil {
		p.groups = map[string]*value.Dict{}
	}
	p.groups[group] = result
	return result
}

func (p *place) task() *ir.Task { return p.fn.Tasks[p.index] }

// places numbers those of a play.
type places struct {
	all    []*place
	stored map[frame][]int32
	// An included file may be compiled several times, so a task is known by its ID. The instruction is the quick way there.
	byID    map[idKey]int32
	byCode  map[codeKey]int32
	matched map[codeKey]bool
	// Hosts come in step, so most are where the one before was.
	lastKey codeKey
	last    int32
}

type idKey struct {
	frame
	id ir.TaskID
}

type codeKey struct {
	frame
	fn *ir.Func
	pc int
}

// of returns the place of a host's task.
func (ps *places) of(h *play.Host) int32 {
	at := int32(nowhere)
	for i := range h.Stack {
		p := &h.Stack[i]
		key := codeKey{frame{at, p.Nth}, p.Fn, p.PC}
		if key == ps.lastKey {
			at = ps.last
			continue
		}
		known, ok := ps.byCode[key]
		if !ok {
			known = ps.find(key.frame, p.Fn, p.TaskIndex())
			ps.byCode[key] = known
		}
		at, ps.lastKey, ps.last = known, key, known
	}
	return at
}

func (ps *places) find(in frame, fn *ir.Func, index int) int32 {
	if ps.byID == nil {
		ps.byID, ps.byCode, ps.matched = map[idKey]int32{}, map[codeKey]int32{}, map[codeKey]bool{}
	}
	if whole := (codeKey{frame: in, fn: fn}); len(ps.stored[in]) > 0 && !ps.matched[whole] {
		ps.matched[whole] = true
		ps.recognize(in, fn)
	}
	task := fn.Tasks[index]
	key := idKey{in, task.ID}
	if _, known := ps.byID[key]; !known {
		ps.byID[key] = int32(len(ps.all))
		ps.all = append(ps.all, &place{frame: in, fn: fn, index: index, handler: task.Handler, gathers: task.Kind == ir.GatherTask})
	}
	return ps.byID[key]
}

// recognize finds the stored places of a frame among the tasks of fn.
func (ps *places) recognize(in frame, fn *ir.Func) {
	old, current := make([]mark, len(ps.stored[in])), taskMarks(fn.Tasks)
	for i, number := range ps.stored[in] {
		old[i] = ps.all[number].mark
	}
	for i, index := range match(old, current) {
		if number := ps.stored[in][i]; index >= 0 {
			p := ps.all[number]
			p.fn, p.index, p.now, ps.byID[idKey{in, fn.Tasks[index].ID}] = fn, index, &current[index], number
		}
	}
}

// within returns which of the things that the include at one place has brought in holds another place, or -1.
func (ps *places) within(include, at int32) int {
	for ; at != nowhere; at = ps.all[at].parent {
		if ps.all[at].parent == include {
			return ps.all[at].nth
		}
	}
	return -1
}

// firstGone returns the outermost place on the way to one that has not been found again, or nil.
func (ps *places) firstGone(at int32) (gone *place) {
	for ; at != nowhere; at = ps.all[at].parent {
		if ps.all[at].fn == nil {
			gone = ps.all[at]
		}
	}
	return gone
}
