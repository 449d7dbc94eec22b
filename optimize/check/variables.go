package check

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/optimize/check/internal/guess"
	"playc/vm"
)

// load reads a variable. A list or dict keeps its templates until a member is asked for.
func (w *walker) load(f *frame, name string, pos diag.Pos) value.Value {
	v, ok := w.variable(name)
	if !ok {
		v = guess.Missing(w.sees(&guess.Gap{Kind: guess.Variable, Name: name, Pos: pos}))
	}
	if f != nil && f.top && w.Host == w.host.name && (w.now() != dead || w.remote) {
		w.noteRead(name, v)
	}
	if w.unordered && !slices.Contains(w.batch.readers[name], w.host) {
		w.batch.readers[name] = append(w.batch.readers[name], w.host)
	}
	if w.watch != nil && w.isWatched(w.host) {
		w.watch.reads(w, name)
	}
	return v
}

func (w *walker) variable(name string) (value.Value, bool) {
	if v, ok := w.locals[name]; ok {
		return w.resolve(v), true
	}
	if v, ok := w.host.ghosts[name]; ok && w.now() == dead {
		return v, true
	}
	if w.varies(name) || w.isDoubted(name) {
		return guess.Of(ir.Any), true
	}
	raw, ok := w.place.Lookup(name)
	switch {
	case !ok && name == "omit":
		return vm.OmitIn(w.Machine.Dialect), true
	case !ok:
		return guess.Of(ir.Any), vm.IsGlobal(name) || w.declared[name] || w.mayBeFact(name)
	case name == "hostvars" || name == "vars":
		return w.anyVariables, true
	}
	w.noteWinner(name, raw)
	v := w.wholly(w.resolve(w.veiled(raw)))
	if w.HidePasswords && w.hides(name) {
		return guess.Hidden(v), true
	}
	return v, true
}

// varies reports whether a variable's value at run time may differ from the one that the layers hold now.
func (w *walker) varies(name string) bool {
	switch name {
	case "ansible_facts", "ansible_local", "ansible_check_mode", "ansible_diff_mode", "ansible_verbosity", "ansible_run_tags",
		"ansible_skip_tags", "ansible_play_batch", "ansible_play_hosts", "play_hosts", "ansible_failed_hosts", "ansible_current_hosts":
		return true
	case "groups", "ansible_play_hosts_all": // group_by leaves out a host that has failed
		return w.regrouped || w.grouped || w.host.name == StandIn
	case "group_names":
		return w.regrouped || w.host.name == StandIn
	case "inventory_hostname", "inventory_hostname_short", "inventory_dir", "inventory_file":
		return w.host.name == StandIn
	}
	return w.inputs[name] || w.shared[name] || w.host.name == StandIn && w.inventory[name] != ""
}

// conceals reports whether values are going to be shown, and those of the present task are not to be.
func (w *walker) conceals() bool { return w.HidePasswords && w.task != nil && w.task.MayHideOutput() }

func (w *walker) hides(name string) bool {
	definitions := w.place.Definitions(name)
	return secret.Name(name) || len(definitions) > 0 && definitions[0].Secret && !value.IsLazy(definitions[0].Value)
}

// Facts that are read often enough for a near miss to be a misspelling.
const commonFacts = "ansible_os_family ansible_distribution ansible_distribution_version ansible_distribution_major_version " +
	"ansible_distribution_release ansible_architecture ansible_hostname ansible_default_ipv4 ansible_default_ipv6 ansible_date_time " +
	"ansible_pkg_mgr ansible_service_mgr ansible_memtotal_mb ansible_processor_vcpus ansible_virtualization_type ansible_interfaces " +
	"ansible_kernel ansible_system ansible_machine ansible_nodename ansible_mounts ansible_selinux ansible_managed ansible_version " +
	"ansible_check_mode ansible_facts ansible_local ansible_python_interpreter ansible_connection ansible_play_hosts ansible_play_batch"

// mayBeFact takes any name that facts or connections use as defined, since facts may come from a cache.
func (w *walker) mayBeFact(name string) bool {
	if strings.HasPrefix(name, "ansible_") {
		return strings.Contains(commonFacts+" ", name+" ") || misspelling(name, w.factNames) == ""
	}
	switch name {
	case "discovered_interpreter_python", "module_setup", "gather_subset":
		return true
	}
	return strings.HasPrefix(name, "facter_") || strings.HasPrefix(name, "ohai_") ||
		slices.ContainsFunc(w.host.facts, func(pattern string) bool { return guess.Matches(pattern, name) })
}

// veiled replaces the text that came out of a vault, so that no finding can quote it.
func (w *walker) veiled(v value.Value) value.Value {
	switch v.(type) {
	case *value.List, *value.Dict:
	default:
		return v
	}
	veiled, ok := w.veils[v]
	if !ok {
		var veil func(value.Value) value.Value
		veil = func(v value.Value) value.Value {
			return guess.MapAll(v, veil, func(leaf value.Value) value.Value {
				if value.IsLazy(leaf) {
					return leaf
				}
				return w.resolve(leaf)
			})
		}
		if veiled = v; secret.Vaulted(v) {
			veiled = veil(v)
		}
		w.veils[v] = veiled
	}
	return veiled
}

// resolve renders v if it is a template. It does not look into containers.
func (w *walker) resolve(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.Vaulted:
		if w.task != nil && w.now() == certain && !w.tolerated() {
			w.opened[v] = true
		}
		if w.Reveal != nil {
			if plain, err := w.Reveal(v); err == nil {
				return plain
			}
		}
		return &guess.Unknown{Type: ir.Str, Secret: true}
	case value.Str:
		var rendered value.Value = v
		if v.IsTemplate() {
			rendered = w.render(v)
		}
		if w.Reveal == nil && secret.Vaulted(v) {
			return guess.Hidden(rendered)
		}
		return rendered
	}
	return v
}

// expand renders every template in v.
func (w *walker) expand(v value.Value) value.Value {
	if !value.IsLazy(v) {
		return v
	}
	return guess.MapAll(v, w.expand, func(leaf value.Value) value.Value {
		// A template may give a container that still holds the same template.
		if w.expanding++; w.expanding > maxDepth {
			leaf = guess.Of(ir.Any)
		}
		defer func() { w.expanding-- }()
		return w.expand(w.resolve(leaf))
	})
}

func (w *walker) render(source value.Str) value.Value {
	if v, ok := w.cache[source]; ok {
		return v
	}
	if w.cache == nil {
		w.cache = map[value.Str]value.Value{}
	}
	cache := w.cache
	cache[source] = guess.Of(ir.Any) // for a template that leads back to itself
	cache[source] = w.template(w.compile(templateKey{source: source}), nil)
	return cache[source]
}

// noteRead keeps a variable's value if the task always finds the same one.
func (w *walker) noteRead(name string, v value.Value) {
	key := read{task: w.task, name: name}
	if len(w.includes) > 0 {
		key = read{place: w.task.Pos, name: name}
	}
	v = w.expand(v)
	earlier, seen := w.result.known[key]
	if !w.sure() || !value.IsPlain(v) && v != value.Omit || seen && (earlier == nil || guess.Join(earlier, v) != earlier) {
		v = nil
	}
	w.result.known[key] = v
}
