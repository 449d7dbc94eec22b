package trace

import (
	"slices"
	"strings"

	"playc/ir/secret"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/symbolic"
	"playc/vm"
)

// leaf is the Symbol with a name, which is the same for every host.
func (t *tracer) leaf(name string) value.Value {
	return t.interned(name, func() *symbolic.Symbol { return symbolic.New(symbolic.Leaf, name) })
}

func (t *tracer) interned(id string, make func() *symbolic.Symbol) value.Value {
	if t.leaves[id] == nil {
		t.leaves[id] = make()
	}
	return t.leaves[id]
}

// lookup returns a variable as a host has it at a place, or nil.
func (b *batch) lookup(h *Host, place abstract.Place, name string) value.Value {
	t := b.tracer
	switch name {
	case "hostvars", "ansible_play_hosts", "ansible_play_batch", "play_hosts":
		if t.fleet.Coupled = true; name != "hostvars" {
			break
		}
		return hostVars{b}
	case "ansible_facts":
		return t.namespace(h)
	}
	v, defined := place.Lookup(name)
	if prompt := b.prompt(name); prompt != nil && len(place.Definitions(name)) == 0 {
		return t.interned("prompt "+name, func() *symbolic.Symbol { return symbolic.New(symbolic.Leaf, name, prompt) })
	}
	if !defined || name == "ansible_local" && !value.Truth(v) {
		return t.unset(h, name)
	}
	if s, is := v.(*symbolic.Symbol); is && s.Kind == symbolic.Choice {
		return b.withWeaker(h, place, name, s)
	}
	return t.unsealed(name, v)
}

func (b *batch) prompt(name string) value.Value {
	for _, prompt := range value.Listed(b.written.Keywords.At("vars_prompt")) {
		if d, _ := prompt.(*value.Dict); value.Text(d.At("name")) == name {
			return d.At("default")
		}
	}
	return nil
}

// withWeaker fills in what a variable holds where the tasks that would set it do not run.
func (b *batch) withWeaker(h *Host, place abstract.Place, name string, chosen *symbolic.Symbol) value.Value {
	t := b.tracer
	var fill func(v, layer value.Value) value.Value
	done := map[*symbolic.Symbol]value.Value{} // ways share their parts
	fill = func(v, layer value.Value) value.Value {
		if s, is := v.(*symbolic.Symbol); is && s.Kind == symbolic.Choice {
			if done[s] != nil {
				return done[s]
			} else if first, second := fill(s.Args[1], layer), fill(s.Args[2], layer); first != s.Args[1] || second != s.Args[2] {
				v = t.eval.Lazily(s.Args[0], first, second)
			}
			done[s] = v
		} else if v == (weaker{}) {
			definitions := place.Definitions(name)
			if i := slices.IndexFunc(definitions, func(d abstract.Definition) bool { return d.Value == layer }); i+1 < len(definitions) {
				return fill(t.unsealed(name, definitions[i+1].Value), definitions[i+1].Value)
			} else if v = t.unset(h, name); v == nil {
				return &value.Undefined{Err: &value.UndefinedError{Name: name}}
			}
		}
		return v
	}
	filled := fill(chosen, chosen)
	key := t.Keys.Of(filled).Value()
	if t.sealed[key] == nil { // so that hosts read the same
		t.sealed[key] = filled
	}
	return t.sealed[key]
}

// neverFacts are names that only playc or the author sets.
const neverFacts = " ansible_managed ansible_loop ansible_loop_var ansible_index_var ansible_limit ansible_role_name ansible_collection_name " +
	"ansible_parent_role_names ansible_parent_role_paths item role_name role_path varargs kwargs caller "

// setByARun are the starts of names that a connection, a failure or a later module sets, whatever facts have been gathered.
var setByARun = []string{"ansible_host", "ansible_user", "ansible_port", "ansible_ssh_", "ansible_connection", "ansible_become", "ansible_python_interpreter", "ansible_failed_"}

// unset is the value of a variable that no layer has, or nil if it is undefined.
func (t *tracer) unset(h *Host, name string) value.Value {
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	switch {
	case vm.IsGlobal(name) || strings.Contains(neverFacts, " "+name+" "):
		return nil
	case starts("ansible_", "facter_", "ohai_", "discovered_interpreter_") && (h.facts == nil || starts(setByARun...)):
		return t.leaf(name)
	case h.learnt != nil && (h.anyName || starts("ansible_", "getent_") || name == "packages" || name == "services"):
		return t.learnt(h, name)
	case len(h.Vaults) > 0 && (strings.Contains(name, "vault") || secret.Name(name)) && !starts("ansible_"):
		return t.leaf(name)
	}
	return nil
}

// learnt is a fact that a task has added.
func (t *tracer) learnt(h *Host, name string) value.Value {
	call := h.learnt.Key.Value()
	return t.interned(name+" "+value.Text(call), func() *symbolic.Symbol { return symbolic.New(symbolic.Result, name, value.String(name), call) })
}

// namespace is ansible_facts. Each of its members is the same as the variable for that fact.
func (t *tracer) namespace(h *Host) value.Value {
	build := func() *symbolic.Symbol {
		s, now := symbolic.New(symbolic.Leaf, "ansible_facts", h.facts.Copy(), h.cached.Copy()), *h
		s.Members = func(key value.Value) value.Value {
			name := value.Text(key)
			for _, spelling := range [...]string{name, "ansible_" + name} {
				if v, known := now.cached.Get(spelling); known {
					return v
				} else if v, known := now.facts.Get(spelling); known {
					return v
				}
			}
			switch {
			case now.learnt != nil && (now.facts != nil || strings.HasPrefix(name, "getent_") || name == "packages" || name == "services"):
				return t.learnt(&now, name)
			case now.facts != nil:
				return &value.Undefined{Err: &value.UndefinedError{Name: name, Within: &value.Dict{}}}
			}
			return t.leaf("ansible_" + strings.TrimPrefix(name, "ansible_"))
		}
		return s
	}
	if h.facts == nil && h.cached == nil && h.learnt == nil {
		return t.interned("ansible_facts", build)
	} else if h.namespace == nil {
		h.namespace = build()
	}
	return h.namespace
}

// unsealed stands a Symbol in for each inline vault that no password opens, and tells the Secrets of v.
func (t *tracer) unsealed(name string, v value.Value) value.Value {
	switch v.(type) {
	case *value.List, *value.Dict, *value.Vaulted:
	default:
		return v
	}
	if known := t.sealed[v]; known != nil {
		return known
	}
	found := false
	var open func(name string, v value.Value) value.Value
	open = func(name string, v value.Value) value.Value {
		switch v := v.(type) {
		case *value.Vaulted:
			if _, err := t.world.Controller("", nil).Decrypt([]byte(v.Ciphertext)); err != nil {
				found = true
				return symbolic.New(symbolic.Sealed, name, value.String(v.Ciphertext))
			}
		case *value.List:
			if value.IsLazy(v) {
				return symbolic.Map(v, func(part value.Value) value.Value { return open(name, part) })
			}
		case *value.Dict:
			if value.IsLazy(v) {
				d := value.NewDict(v.Len())
				for _, e := range v.Entries() {
					d.Put(e.Key, open(value.Text(e.Key), e.Value))
				}
				return d
			}
		}
		return v
	}
	if t.sealed[v] = open(name, v); !found {
		t.sealed[v] = v
	}
	if list, is := v.(*value.List); is && secret.Name(name) && value.IsPlain(list) {
		t.Secrets.Add(v)
	}
	t.Secrets.AddNamed(v)
	return t.sealed[v]
}

// hostVars is the hostvars variable. It is the same for all the hosts of a step, since variables are stored after it.
type hostVars struct{ batch *batch }

func (hostVars) TypeName() string      { return "HostVars" }
func (m hostVars) Len() int            { return len(m.batch.tracer.world.Hosts()) }
func (m hostVars) Keys() []value.Value { return value.Strings(m.batch.tracer.world.Hosts()).Items() }

func (m hostVars) Lookup(key value.Value) (value.Value, bool) {
	t, name := m.batch.tracer, value.TextOrEmpty(key)
	if known := t.foreigns[name]; known != nil && known.batch == m.batch {
		return known, true
	}
	place := t.world.Outside(name, m.batch.written.Dir)
	if place == nil {
		return nil, false
	}
	t.foreigns[name] = &foreign{batch: m.batch, host: t.host(name), place: place}
	return t.foreigns[name], true
}

// foreign is a member of hostvars.
type foreign struct {
	batch *batch
	host  *Host
	place abstract.Place
	depth int
}

func (*foreign) TypeName() string      { return "HostVarsVars" }
func (f *foreign) Owner() string       { return f.host.Name }
func (f *foreign) Len() int            { return len(f.Keys()) }
func (f *foreign) Keys() []value.Value { return namesOf(f.place) }

func namesOf(place abstract.Place) []value.Value {
	return value.Strings(slices.DeleteFunc(place.Names(), func(name string) bool { return name == "hostvars" || name == "vars" })).Items()
}

func (f *foreign) Lookup(key value.Value) (value.Value, bool) {
	const maxDepth = 20
	t, variables := f.batch.tracer, foreignVariables{f}
	v, defined := variables.Lookup(value.TextOrEmpty(key))
	if !defined || value.IsPlain(v) {
		if defined && secret.Name(value.Text(key)) {
			t.Secrets.Add(v)
		}
		return v, defined
	} else if f.depth == maxDepth {
		return t.eval.GiveUp("a variable that reads itself through hostvars"), true
	}
	f.depth++
	defer func() { f.depth-- }()
	return t.eval.Elsewhere(f.host.Name, func() value.Value { return t.eval.Close(t.machine.NewEnv(variables, t.turn), v) }), true
}

// foreignVariables is what the templates of another host see.
type foreignVariables struct{ foreign *foreign }

func (f foreignVariables) Names() []string { return f.foreign.place.Names() }

func (f foreignVariables) Lookup(name string) (value.Value, bool) {
	const mostReads = 1024 // they only serve to name a cause
	v, u := f.foreign.batch.lookup(f.foreign.host, f.foreign.place, name), f.foreign.batch.tracer.turn
	if len(u.Reads) < mostReads {
		u.Reads = append(u.Reads, Read{Name: name, Value: v, Host: f.foreign.host.Name, Setter: f.foreign.host.setters[name], place: f.foreign.place})
	}
	return v, v != nil
}

// ownVars is the vars variable.
type ownVars struct{ turn *turn }

func (ownVars) TypeName() string      { return "HostVarsVars" }
func (m ownVars) Len() int            { return len(m.Keys()) }
func (m ownVars) Keys() []value.Value { return value.Strings(m.turn.Names()).Items() }

func (m ownVars) Lookup(key value.Value) (value.Value, bool) {
	v, defined := m.turn.Lookup(value.TextOrEmpty(key))
	if !defined {
		return nil, false
	}
	return m.turn.batch.tracer.eval.Open(m.turn.env, v), true
}
