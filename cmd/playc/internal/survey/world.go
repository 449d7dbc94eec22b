package survey

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"playc/builtins"
	"playc/ir"
	"playc/ir/value"
	"playc/lower"
	"playc/optimize"
	"playc/optimize/check"
	"playc/optimize/check/moduledoc"
	"playc/runtime/inventory"
	"playc/runtime/vars"
	"playc/vm"
)

// shared is what stays true from one playbook to the next.
type shared struct {
	actions map[string]check.Action
	files   map[string][]string
	native  vm.Library
}

// world is one run as the checker sees it. It has variables of its own, and no fact cache.
type world struct {
	*Survey
	store    *vars.Store
	byValue  bool // hosts are alike only if their variables are equal
	dirs     []string
	included map[includeKey]*lower.Included
}

// World starts a run in which nothing has been set. byValue tells more hosts apart, as policies need.
func (s *Survey) World(byValue bool) check.World {
	if s.shared == nil {
		s.shared = &shared{actions: map[string]check.Action{}, files: map[string][]string{}, native: builtins.Library()}
	}
	options := s.Compiler.Store.Options
	options.Cache = nil
	return &world{Survey: s, store: vars.NewStore(options), byValue: byValue, included: map[includeKey]*lower.Included{}}
}

func (w *world) Match(pattern string) ([]string, error) { return w.Inventory.Match(pattern) }
func (w *world) Groups() *value.Dict                    { return w.Inventory.Groups() }
func (w *world) Sealed() bool {
	return len(w.unread.sealed)+len(w.unread.outside) > 0 || w.Inventory.Withheld()
}
func (w *world) Needs(path string) { w.unread.needed[path] = true }

func (w *world) Read(path string) (data []byte, secret bool, err error) {
	data, secret, err = w.Project.Files.ReadSecret(path)
	if err != nil && secret && len(w.Keyring.Secrets()) > 0 && !slices.Contains(w.unread.templates, path) {
		w.unread.templates = append(w.unread.templates, path)
	}
	return data, secret, err
}

func (w *world) Load(path string) (v value.Value, err error) {
	w.unread.inCase(func() { v, err = w.Project.Files.Load(path) })
	return v, err
}

func (w *world) GroupBy(hosts []string, group string) bool {
	return !w.willRun && !slices.ContainsFunc(hosts, func(host string) bool {
		_, err := w.Inventory.GroupBy(host, group, []string{"all"})
		return err != nil
	})
}

func (w *world) Likeness(host string) string {
	var b strings.Builder
	b.WriteString(value.Repr(w.Inventory.GroupNames(host)))
	for _, dir := range w.dirs {
		layers, _ := w.Inventory.OwnLayers(host, true, dir) // the walk reports a file that does not load
		for _, layer := range layers {
			for name, v := range layer.Vars.All() {
				b.WriteString(" " + name)
				if _, isSwitch := value.ParseBool(v); isSwitch || w.byValue && name != "ansible_host" {
					b.WriteString("=" + value.Repr(v))
				} else if vaulted, ok := v.(*value.Vaulted); ok {
					_, cause := w.undecryptable(vaulted)
					b.WriteString("=" + strconv.FormatBool(cause == nil))
				}
			}
		}
	}
	return b.String()
}

func (w *world) InventoryVariables(play *ir.Play) []check.Layer {
	if slices.Contains(w.dirs, play.Dir) {
		return nil
	}
	w.dirs = append(w.dirs, play.Dir)
	var all []check.Layer
	add := func(name string, isHost bool) {
		var layers []inventory.Layer
		sealed := w.unread.inCase(func() { layers, _ = w.Inventory.OwnLayers(name, isHost, play.Dir) }) // the walk reports a file that does not load
		if len(sealed) > 0 {
			w.unread.of[name] = append(w.unread.of[name], sealed...)
		}
		for _, layer := range layers {
			all = append(all, check.Layer{Label: layer.Label, Vars: layer.Vars})
		}
	}
	for group := range w.Inventory.Groups().All() {
		add(group, false)
	}
	for _, host := range w.Inventory.Hosts() {
		add(host, true)
	}
	return all
}

func (w *world) Files(pattern string) []string {
	found, ok := w.shared.files[pattern]
	if !ok {
		found, _ = filepath.Glob(pattern)   // a malformed pattern matches nothing
		if strings.Contains(pattern, "*") { // the names would be shown
			found = slices.DeleteFunc(found, func(path string) bool { return !w.bounds.Holds(filepath.Dir(path)) })
		}
		w.shared.files[pattern] = found
	}
	return found
}

func (w *world) IsPlugin(kind vm.BuiltinKind, name string) bool {
	return w.shared.native.Find(kind, name) == nil && w.Compiler.PluginFile(kind, name) != ""
}

func (w *world) Action(task *ir.Task) check.Action {
	a, ok := w.shared.actions[task.Resolved]
	if ok {
		return a
	}
	a.Spec, a.Effects = optimize.Native(task.Resolved)
	if found, err := w.Compiler.Catalog.Action(task.Resolved, nil); err == nil && !found.IsNative() {
		a.Spec, a.Bridged = nil, w.Compiler.Python.Needed(found)
		a.Source, _ = w.source(found.Source) // without it, less is checked
		if found.Plugin == "" {              // an action plugin may take other arguments than its module
			documented := a.Source
			if beside, ok := w.source(strings.TrimSuffix(found.Source, filepath.Ext(found.Source)) + ".yml"); ok {
				documented = beside
			}
			a.Spec = moduledoc.Read(found.Name, documented, w.fragment)
		}
	}
	if a.Spec != nil {
		a.Params = a.Spec.AllParams()
	}
	w.shared.actions[task.Resolved] = a
	return a
}

func (w *world) fragment(name string) ([]byte, bool) {
	return w.source(w.Compiler.Catalog.PluginFile("doc_fragments", name))
}

// source reads the text of a module or its documentation.
func (w *world) source(path string) ([]byte, bool) {
	if path == "" || !w.bounds.Holds(path) {
		return nil, false
	}
	text, err := os.ReadFile(path)
	return text, err == nil
}

func (w *world) Enter(play *ir.Play, hosts []string, host string) check.Stage {
	s := &stage{world: w, play: w.store.Play(play), host: w.store.Host(host)}
	s.play.SetHosts(hosts, hosts)
	if len(w.unread.of) > 0 && host != check.StandIn {
		for _, member := range hosts {
			for _, name := range append(value.Strings([]string{"all", member}).Items(), w.Inventory.GroupNames(member).Items()...) {
				for _, path := range w.unread.of[value.Text(name)] {
					w.Needs(path)
				}
			}
		}
	}
	return s
}
