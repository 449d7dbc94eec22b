package abstract

import (
	"playc/ir"
	"playc/ir/value"
)

// Written returns a variable with its templates still to render.
func (w *Walker) Written(name string) (value.Value, bool) {
	if v, ok := w.locals[name]; ok {
		return v, true
	} else if w.varies(name) {
		return nil, false
	}
	return w.Place.Lookup(name)
}

// MayBeGiven reports whether a run may have a variable that Written does not find.
func (w *Walker) MayBeGiven(name string) bool {
	return w.varies(name) || w.walk.declared[name] || w.mayBeFact(name) || w.Host.ghosts[name] != nil
}

// IsSetByTask reports whether the definition of a variable that wins is that of set_fact or register.
func (w *Walker) IsSetByTask(name string) bool {
	definitions := w.Place.Definitions(name)
	return !w.Local(name) && len(definitions) > 0 && definitions[0].Level == ir.SetByTask
}
