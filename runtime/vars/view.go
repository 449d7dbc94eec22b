package vars

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/vm"
)

// Place says whose variables are wanted, and where. Any field but Controller may be left out.
type Place struct {
	Play  *Play
	Host  *Host
	Scope *ir.Scope
	// Items holds the loop variables of the dynamic includes around Scope, outermost first.
	Items      []*value.Dict
	Dir        string // playbook_dir, if there is no Play
	Controller vm.Controller
	// OneTask keeps groups as it is first read: a task of the reference does not see its own add_host.
	OneTask bool
}

// View is the variables at one Place. It serves one goroutine at a time.
type View struct {
	Place
	// Locals hide everything else: the loop's item, and what the task has registered so far.
	Locals *value.Dict
	// Fallback, if not nil, answers for names that no layer has.
	Fallback func(name string) (value.Value, bool)

	store     *Store
	inventory []Layer
	files     []Layer
	role      *roleLayers
	groups    *value.Dict // once it is read, under OneTask
	exact     bool        // walk layers as they were written
	inFiles   bool        // naming a vars_files entry, which sees nothing above the earlier ones
	foreign   bool        // reached through hostvars, which it then lacks
	nesting   int         // of look-ups through vars

	foreignEnv vm.Env
}

// Open points v at a place, and reads the variable files that bear on it.
func (s *Store) Open(v *View, place Place) error {
	*v = View{Place: place, store: s}
	if v.Play != nil {
		v.Dir = v.Play.Dir
		if v.Scope != nil && v.Scope.Role != nil {
			v.role = v.Play.roleLayers(v.Scope.Role)
		}
	}
	var err error
	if v.Host != nil {
		if v.inventory, err = v.Host.inventoryLayers(v.varsRoot()); err != nil {
			return err
		}
		if s.Cache != nil && v.Host.currentFacts().unread != nil {
			return v.Host.currentFacts().unread
		}
	}
	if v.Play != nil && v.Play.Keywords.Has("vars_files") {
		v.files, err = v.varsFiles()
	}
	return err
}

// varsRoot is the folders, joined by dirSeparator, whose group_vars and host_vars count as the playbook's.
func (v *View) varsRoot() string {
	if root := v.store.VarsRoot; root == "bottom" || root == "all" {
		switch dirs := TaskDirs(v.Scope); {
		case len(dirs) == 0:
		case root == "bottom":
			return dirs[0]
		default:
			return strings.Join(dirs, dirSeparator)
		}
	}
	return v.Dir
}

// Env returns an Env over v.
func (v *View) Env() vm.Env { return v.store.Machine.NewEnv(v, v.Controller) }

// Lookup returns a variable as it was written.
func (v *View) Lookup(name string) (value.Value, bool) {
	if found, ok := v.Defined(name); ok || v.Fallback == nil {
		return found, ok
	}
	return v.Fallback(name)
}

// Defined is Lookup without the Fallback.
func (v *View) Defined(name string) (value.Value, bool) {
	if found, ok := v.Locals.Get(name); ok {
		return found, true
	}
	if found := v.magic(name); found != nil {
		return found, true
	}
	var found value.Value
	var stronger []*value.Dict // under hash_behaviour=merge, dicts that reach down into weaker layers
	last := ir.InPlaybook
	v.walk(func(level ir.Level, _ string, vars *value.Dict) bool {
		x, ok := vars.Get(name)
		if !ok || level == last && (level == ir.InTaskVars || level == ir.InIncludeParams) { // within these, the innermost replaces the rest
			return true
		}
		if d, isDict := x.(*value.Dict); isDict && v.store.MergeHashes {
			stronger, last = append(stronger, d), level
			return true
		}
		found = x
		return false
	})
	if stronger == nil {
		return found, found != nil
	}
	merged := stronger[len(stronger)-1]
	for _, d := range slices.Backward(stronger[:len(stronger)-1]) {
		merged = v.store.Files.Combine(merged, d)
	}
	return merged, true
}

// Names lists the variables, those of weaker layers first.
func (v *View) Names() []string {
	var layers [][]value.Value
	v.walk(func(_ ir.Level, _ string, vars *value.Dict) bool {
		layers = append(layers, vars.Keys())
		return true
	})
	slices.Reverse(layers)
	var names []string
	seen := map[string]bool{}
	add := func(name string) {
		if !seen[name] {
			seen[name], names = true, append(names, name)
		}
	}
	for _, key := range slices.Concat(layers...) {
		add(value.Text(key))
	}
	for _, name := range magicNames {
		if v.magic(name) != nil {
			add(name)
		}
	}
	for _, key := range v.Locals.Keys() {
		add(value.Text(key))
	}
	return names
}

// Definition is one place that sets a variable.
type Definition struct {
	Level      ir.Level
	Label      string
	Key, Value value.Value // the Key has the position, if the author wrote it
}

// Definitions lists each layer that sets name, the one that wins first.
func (v *View) Definitions(name string) []Definition {
	var found []Definition
	if x := v.magic(name); x != nil {
		found = append(found, Definition{ir.InPlaybook, "magic variable", value.String(name), x})
	}
	exact := *v
	exact.exact = true
	exact.walk(func(level ir.Level, label string, vars *value.Dict) bool {
		if !vars.Has(name) {
			return true
		}
		for _, e := range vars.Entries() {
			if key, ok := e.Key.(value.Str); ok && key.Text == name && !slices.ContainsFunc(found, func(d Definition) bool { return d.Key == e.Key && d.Label == label }) {
				found = append(found, Definition{level, label, e.Key, e.Value})
			}
		}
		return true
	})
	return found
}

type visitor func(level ir.Level, label string, vars *value.Dict) (goOn bool)

// walk visits the layers from the strongest down. This is the order of precedence.
func (v *View) walk(visit visitor) {
	_ = visit(ir.InPlaybook, "magic variable", v.store.Magic) &&
		visit(ir.InExtraVars, "extra vars", v.store.Extra) &&
		(v.inFiles || v.walkTask(visit)) &&
		each(v.files, visit) &&
		(v.Play == nil || visit(ir.InPlaybook, "vars_prompt", v.Play.Prompted) && visit(ir.InPlaybook, "play vars", v.Play.Scope.Vars)) &&
		(v.Host == nil || visit(ir.InPlaybook, "host facts", v.Host.currentFacts().variables)) &&
		each(v.inventory, visit) &&
		(v.role == nil || v.eachOf(v.role.defaults, visit)) &&
		(v.Play == nil || v.eachOf(v.Play.exported.Load().defaults, visit))
}

// walkTask visits the layers between extra vars and vars_files.
func (v *View) walkTask(visit visitor) bool {
	items := v.Items
	for s := v.Scope; s != nil; s = s.Parent {
		if s.Dynamic && len(items) > 0 {
			if !visit(ir.InPlaybook, "an include's loop", items[len(items)-1]) {
				return false
			}
			items = items[:len(items)-1]
		}
		if s.Params != nil && !visit(ir.InIncludeParams, "include params", s.Params) {
			return false
		}
	}
	if v.role != nil && !each(v.role.params, visit) || v.Host != nil && !v.Host.walk(visit) {
		return false
	}
	for s := v.Scope; s != nil && s.Parent != nil; s = s.Parent {
		if s.Vars != nil && !s.Dynamic && !visit(ir.InTaskVars, "task or block vars", s.Vars) {
			return false
		}
	}
	return (v.role == nil || v.eachOf(v.role.vars, visit)) && (v.Play == nil || v.eachOf(v.Play.exported.Load().vars, visit))
}

func (h *Host) walk(visit visitor) bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return visit(ir.SetByTask, "set_fact or register", h.set) && visit(ir.InPlaybook, "include_vars", h.included)
}

func (v *View) eachOf(t tier, visit visitor) bool {
	if v.exact {
		return each(t.exact, visit)
	}
	return each(t.flat, visit)
}

func each(layers []Layer, visit visitor) bool {
	for i := len(layers) - 1; i >= 0; i-- {
		if !visit(layers[i].Level, layers[i].Label, layers[i].Vars) {
			return false
		}
	}
	return true
}
