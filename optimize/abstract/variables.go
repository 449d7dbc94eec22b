package abstract

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/vm"
)

// load reads a variable. A list or dict keeps its templates until a member is asked for.
func (w *Walker) load(f *frame, name string, pos diag.Pos) value.Value {
	v, ok := w.Variable(name)
	if !ok {
		v = guess.Missing(w.sees(&guess.Gap{Kind: guess.Variable, Name: name, Pos: pos}))
	}
	if w.unordered && !slices.Contains(w.batch.readers[name], w.Host) {
		w.batch.readers[name] = append(w.batch.readers[name], w.Host)
	}
	w.tell(Reads{name, v, f != nil && f.top})
	return v
}

func (w *Walker) Variable(name string) (value.Value, bool) {
	if v, ok := w.locals[name]; ok {
		return w.Resolve(v), true
	}
	if v, ok := w.Host.ghosts[name]; ok && w.Now() == dead {
		return v, true
	}
	raw, ok := w.Place.Lookup(name)
	switch {
	case name == "ansible_facts" && w.walk.CachedFacts && value.Truth(raw):
		return raw, true
	case w.varies(name) || w.isDoubted(name):
		return w.named(name), true
	case !ok && name == "omit":
		return vm.OmitIn(w.walk.Machine.Dialect), true
	case !ok && (vm.IsGlobal(name) || w.walk.declared[name] || w.mayBeFact(name)):
		return w.named(name), true
	case !ok:
		return guess.Of(ir.Any), false
	case name == "hostvars" || name == "vars":
		return w.walk.anyVariables, true
	}
	w.tell(Finds{name, raw})
	v := w.wholly(w.Resolve(w.veiled(raw)))
	if w.walk.HidePasswords && w.hides(name) {
		return guess.Hidden(v), true
	}
	return v, true
}

// varies reports whether a variable's value at run time may differ from the one that the layers hold now.
func (w *Walker) varies(name string) bool {
	switch name {
	case "ansible_facts", "ansible_local", "ansible_check_mode", "ansible_diff_mode", "ansible_verbosity", "ansible_run_tags",
		"ansible_skip_tags", "ansible_play_batch", "ansible_play_hosts", "play_hosts", "ansible_failed_hosts", "ansible_current_hosts":
		return true
	case "groups", "ansible_play_hosts_all": // group_by leaves out a host that has failed
		return w.walk.regrouped || w.walk.grouped || w.Host.Name == StandIn
	case "group_names":
		return w.walk.regrouped || w.Host.Name == StandIn
	case "inventory_hostname", "inventory_hostname_short", "inventory_dir", "inventory_file":
		return w.Host.Name == StandIn
	}
	return w.walk.inputs[name] || w.walk.shared[name] || w.Host.Name == StandIn && w.walk.InventoryLevel(name) != ""
}

// Conceals reports whether values are going to be shown, and those of the present task are not to be.
func (w *Walker) Conceals() bool {
	return w.walk.HidePasswords && w.Task != nil && w.Task.MayHideOutput()
}

func (w *Walker) hides(name string) bool {
	definitions := w.Place.Definitions(name)
	return secret.Name(name) || len(definitions) > 0 && definitions[0].Secret && !value.IsLazy(definitions[0].Value)
}

// CommonFacts are read often enough for a near miss to be a misspelling.
var CommonFacts = strings.Fields("ansible_os_family ansible_distribution ansible_distribution_version ansible_distribution_major_version " +
	"ansible_distribution_release ansible_architecture ansible_hostname ansible_default_ipv4 ansible_default_ipv6 ansible_date_time " +
	"ansible_pkg_mgr ansible_service_mgr ansible_memtotal_mb ansible_processor_vcpus ansible_virtualization_type ansible_interfaces " +
	"ansible_kernel ansible_system ansible_machine ansible_nodename ansible_mounts ansible_selinux ansible_managed ansible_version " +
	"ansible_check_mode ansible_facts ansible_local ansible_python_interpreter ansible_connection ansible_play_hosts ansible_play_batch")

// mayBeFact takes any name that facts or connections use as defined, since facts may come from a cache.
func (w *Walker) mayBeFact(name string) bool {
	if strings.HasPrefix(name, "ansible_") {
		may, asked := w.walk.factNames[name]
		if !asked {
			may = slices.Contains(CommonFacts, name) || diag.Misspelt(name, CommonFacts) == ""
			put(&w.walk.factNames, name, may)
		}
		return may
	}
	switch name {
	case "discovered_interpreter_python", "module_setup", "gather_subset":
		return true
	}
	return strings.HasPrefix(name, "facter_") || strings.HasPrefix(name, "ohai_") ||
		slices.ContainsFunc(w.Host.facts, func(pattern string) bool { return guess.Matches(pattern, name) })
}

// veiled replaces the text that came out of a vault, so that no finding can quote it.
func (w *Walker) veiled(v value.Value) value.Value {
	switch v.(type) {
	case *value.List, *value.Dict:
	default:
		return v
	}
	veiled, ok := w.walk.veils[v]
	if !ok {
		var veil func(value.Value) value.Value
		veil = func(v value.Value) value.Value {
			return guess.MapAll(v, veil, func(leaf value.Value) value.Value {
				if value.IsLazy(leaf) {
					return leaf
				}
				return w.Resolve(leaf)
			})
		}
		if veiled = v; secret.Vaulted(v) {
			veiled = veil(v)
		}
		w.walk.veils[v] = veiled
	}
	return veiled
}

// Resolve renders v if it is a template. It does not look into containers.
func (w *Walker) Resolve(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.Vaulted:
		w.tell(Opens{v})
		if w.walk.Reveal != nil {
			if plain, err := w.walk.Reveal(v); err == nil {
				return plain
			}
		}
		return &guess.Unknown{Type: ir.Str, Secret: true}
	case value.Str:
		var rendered value.Value = v
		if v.IsTemplate() {
			rendered = w.render(v)
		}
		if w.walk.Reveal == nil && secret.Vaulted(v) {
			return guess.Hidden(rendered)
		}
		return rendered
	}
	return v
}

// maxExpanded is how many templates and containers of one value are followed. The rest are unknown.
const maxExpanded = 100_000

// Expand renders every template in v.
func (w *Walker) Expand(v value.Value) value.Value {
	if !value.IsLazy(v) {
		return v
	}
	// Variables that each name another twice stand for more than could ever be written out.
	if w.expanded++; w.expansions == 0 {
		w.expanded = 0
	} else if w.expanded > maxExpanded {
		return guess.Of(ir.Any)
	}
	w.expansions++
	defer func() { w.expansions-- }()
	return guess.MapAll(v, w.Expand, func(leaf value.Value) value.Value {
		// A template may give a container that still holds the same template.
		if w.expanding++; w.expanding > maxDepth {
			leaf = guess.Of(ir.Any)
		}
		defer func() { w.expanding-- }()
		return w.Expand(w.Resolve(leaf))
	})
}

func (w *Walker) render(source value.Str) value.Value {
	if v, ok := w.cache[source]; ok {
		return v
	}
	if w.cache == nil {
		w.cache = map[value.Str]value.Value{}
	}
	cache := w.cache
	cache[source] = guess.Of(ir.Any) // for a template that leads back to itself
	decided := w.meanings.decided
	v := w.template(w.walk.compile(templateKey{source: source}), nil)
	if cache[source] = v; decided != w.meanings.decided { // it holds only on this path
		delete(cache, source)
	}
	return v
}

// sees tells of a gap, whether or not anything comes to use it.
func (w *Walker) sees(gap *guess.Gap) *guess.Gap {
	if w.tell(Lacks{gap}); w.Now() != certain {
		put(&w.meanings.guarded, gap, true)
	}
	return gap
}

// mention tells of a variable that is asked for by its name as text.
func (w *Walker) mention(name value.Value) {
	if text, ok := guess.Text(name); ok {
		w.tell(Tests{text})
	}
}

// guards notes that the author allows for v being undefined.
func (w *Walker) guards(v value.Value) {
	u, ok := v.(*guess.Unknown)
	if !ok {
		return
	}
	demands := w.asserting || w.Task != nil && w.Task.Resolved == "ansible.builtin.fail"
	for _, gap := range u.Gaps {
		if w.tell(Tests{gap.Name}); demands && w.Now() != dead {
			w.walk.Declare(gap.Name)
		}
	}
}

// IsAnyVariables reports whether v stands for hostvars, one of its members, or vars.
func (w *Walker) IsAnyVariables(v value.Value) bool { return v == w.walk.anyVariables }
