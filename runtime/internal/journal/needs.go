package journal

import (
	"path/filepath"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/runtime/mask"
)

// Needs is the names that the handlers of a run, and the headers of its plays, may read. An undo needs no other variable.
type Needs struct {
	words   mask.Words
	pending []string      // words whose definitions may name others
	defined []*value.Dict // the variables around the handlers
	seen    map[*value.Dict]bool
}

// HandlerNeeds starts the Needs. The caller adds the definitions that each host has.
func (j *Journal) HandlerNeeds() *Needs {
	n := &Needs{words: mask.Words{}, seen: map[*value.Dict]bool{}}
	for _, p := range j.plays {
		if p.Written == nil {
			continue
		}
		n.add(p.Written.Name, p.Written.Keywords)
		for _, h := range p.Written.Handlers {
			n.add(h.Listen...)
			n.addTask(h.Body.Tasks[0])
		}
		handles := make([]bool, len(p.places.all))
		for i, at := range p.places.all { // those of included roles, and what handlers include
			if handles[i] = at.handler || at.parent != nowhere && handles[at.parent]; handles[i] && at.fn != nil {
				n.addTask(at.task())
			}
		}
	}
	return n
}

func (n *Needs) add(values ...value.Value) {
	for _, v := range values {
		switch v := v.(type) {
		case value.Str:
			n.pending = append(n.pending, n.words.Add(v.Text)...)
		case *value.List:
			n.add(v.Items()...)
		case *value.Dict:
			if !n.seen[v] {
				n.seen[v] = true
				for _, e := range v.Entries() {
					n.add(e.Key, e.Value)
				}
			}
		}
	}
}

func (n *Needs) addTask(t *ir.Task) {
	n.add(t.Name, value.String(t.Action), t.Args, t.Loop, t.Keywords)
	for s := t.Scope; s != nil; s = s.Parent {
		n.add(s.Keywords)
		around := []*value.Dict{s.Vars, s.Params}
		for r := s.Role; r != nil; r = r.Parent {
			around = append(around, r.Defaults, r.Vars, r.Params, r.EntryVars)
		}
		for _, vars := range around {
			if vars.Len() > 0 && !slices.Contains(n.defined, vars) {
				n.defined = append(n.defined, vars)
			}
		}
	}
}

// Follow adds what the needed variables are defined by, and the templates among the files if a handler may render one.
func (n *Needs) Follow(files []string, definitions func(name string) []value.Value) {
	for len(n.pending) > 0 {
		word := n.pending[0]
		n.pending = n.pending[1:]
		found := definitions(word)
		for _, vars := range n.defined {
			found = append(found, vars.At(word))
		}
		n.add(slices.DeleteFunc(found, func(v value.Value) bool { return !value.IsLazy(v) })...)
		for _, path := range files {
			if ending := filepath.Ext(path); word == "template" && (ending != ".yml" && ending != ".yaml" || filepath.Base(filepath.Dir(path)) == "templates") {
				n.pending = append(n.pending, n.words.AddFile(path)...)
			}
		}
	}
}
