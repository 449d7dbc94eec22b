package survey

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"playc/builtins"
	"playc/ir"
	"playc/ir/value"
	"playc/lower"
	"playc/optimize"
	"playc/optimize/abstract"
	"playc/optimize/check/moduledoc"
	"playc/parse/source"
	"playc/runtime/inventory"
	"playc/runtime/vars"
	"playc/vm"
)

// shared is what stays true from one playbook to the next.
type shared struct {
	actions map[string]abstract.Action
	files   map[string][]string
	hidden  map[string]bool
	native  vm.Library
}

// world is one run as a walk sees it. It has variables of its own, and no fact cache unless UseFactCache has opened it.
type world struct {
	survey   *Survey
	store    *vars.Store
	byValue  bool // hosts are alike only if their variables are equal
	dirs     []string
	included map[includeKey]*lower.Included
}

// World starts a run in which nothing has been set. byValue tells more hosts apart, as policies need.
func (s *Survey) World(byValue bool) abstract.World {
	if s.shared == nil {
		s.shared = &shared{actions: map[string]abstract.Action{}, files: map[string][]string{}, hidden: map[string]bool{}, native: builtins.Library()}
	}
	options := s.Compiler.Store.Options
	if options.Cache = nil; s.facts != nil {
		options.Cache = s.facts.cache
	}
	return &world{survey: s, store: vars.NewStore(options), byValue: byValue, included: map[includeKey]*lower.Included{}}
}

func (w *world) Match(pattern string) ([]string, error) { return w.survey.Inventory.Match(pattern) }
func (w *world) Groups() *value.Dict                    { return w.survey.Inventory.Groups() }
func (w *world) Sealed() bool {
	return len(w.survey.unread.sealed)+len(w.survey.unread.outside) > 0 || w.survey.Inventory.Withheld()
}
func (w *world) Needs(path string) { w.survey.unread.needed[path] = true }

func (w *world) Read(path string) (data []byte, secret bool, err error) {
	data, secret, err = w.survey.Files.ReadSecret(path)
	if err != nil && secret && len(w.survey.Keyring.Secrets()) > 0 && !slices.Contains(w.survey.unread.templates, path) {
		w.survey.unread.templates = append(w.survey.unread.templates, path)
	}
	return data, secret, err
}

func (w *world) Load(path string) (v value.Value, err error) {
	w.survey.unread.inCase(func() { v, err = w.survey.Files.Load(path) })
	return v, err
}

func (w *world) GroupBy(hosts []string, group string) bool {
	return !w.survey.willRun && !slices.ContainsFunc(hosts, func(host string) bool {
		_, err := w.survey.Inventory.GroupBy(host, group, []string{"all"})
		return err != nil
	})
}

func (w *world) Likeness(host string) string {
	var b strings.Builder
	b.WriteString(value.Repr(w.survey.Inventory.GroupNames(host)))
	for _, dir := range w.dirs {
		layers, _ := w.survey.Inventory.OwnLayers(host, true, dir) // the walk reports a file that does not load
		for _, layer := range layers {
			for name, v := range layer.Vars.All() {
				b.WriteString(" " + name)
				if _, isSwitch := value.ParseBool(v); isSwitch || w.byValue && name != "ansible_host" {
					b.WriteString("=" + value.Repr(v))
				} else if vaulted, ok := v.(*value.Vaulted); ok {
					_, cause := w.survey.undecryptable(vaulted)
					b.WriteString("=" + strconv.FormatBool(cause == nil))
				}
			}
		}
	}
	return b.String()
}

func (w *world) InventoryVariables(play *ir.Play) []abstract.Layer {
	if slices.Contains(w.dirs, play.Dir) {
		return nil
	}
	w.dirs = append(w.dirs, play.Dir)
	var all []abstract.Layer
	add := func(name string, isHost bool) {
		var layers []inventory.Layer
		sealed := w.survey.unread.inCase(func() { layers, _ = w.survey.Inventory.OwnLayers(name, isHost, play.Dir) }) // the walk reports a file that does not load
		if len(sealed) > 0 {
			w.survey.unread.of[name] = append(w.survey.unread.of[name], sealed...)
		}
		for _, layer := range layers {
			all = append(all, abstract.Layer{Label: layer.Label, Vars: layer.Vars})
		}
	}
	for group := range w.survey.Inventory.Groups().All() {
		add(group, false)
	}
	for _, host := range w.survey.Inventory.Hosts() {
		add(host, true)
	}
	return all
}

// Hides implements abstract.Bounded.
func (w *world) Hides(path string) bool {
	hidden, asked := w.survey.shared.hidden[path]
	if !asked {
		hidden = !w.survey.bounds.Holds(path)
		w.survey.shared.hidden[path] = hidden
	}
	return hidden
}

func (w *world) Files(pattern string) []string {
	found, ok := w.survey.shared.files[pattern]
	if !ok {
		found = source.Glob(pattern)
		if strings.Contains(pattern, "*") { // the names would be shown
			found = slices.DeleteFunc(found, func(path string) bool { return !w.survey.bounds.Holds(filepath.Dir(path)) })
		} else if w.Hides(pattern) {
			found = []string{pattern} // whether or not it is there, which a stranger's project is not to learn
		}
		w.survey.shared.files[pattern] = found
	}
	return found
}

func (w *world) IsPlugin(kind vm.BuiltinKind, name string) bool {
	return w.survey.shared.native.Find(kind, name) == nil && w.survey.Compiler.PluginFile(kind, name) != ""
}

func (w *world) Action(task *ir.Task) abstract.Action {
	a, ok := w.survey.shared.actions[task.Resolved]
	if ok {
		return a
	}
	a.Spec, a.Effects = optimize.Native(task.Resolved)
	if found, err := w.survey.Compiler.Catalog.Action(task.Resolved, nil); err == nil && !found.IsNative() {
		a.Spec, a.Plugin, a.Bridged = nil, found.Plugin, w.survey.Compiler.Python.Needed(found)
		a.Source, _ = w.moduleText(found.Source) // without it, less is checked
		a.PowerShell = filepath.Ext(found.Source) == ".ps1" || found.Source != "" && source.Exists(strings.TrimSuffix(found.Source, ".py")+".ps1")
		if a.PowerShell { // its documentation lies beside it, as Python or YAML
			a.Source, _ = w.moduleText(strings.TrimSuffix(found.Source, filepath.Ext(found.Source)) + ".ps1")
		}
		if found.Plugin == "" { // an action plugin may take other arguments than its module
			documented := a.Source
			for _, extension := range [...]string{".py", ".yml"} {
				if beside, ok := w.moduleText(strings.TrimSuffix(found.Source, filepath.Ext(found.Source)) + extension); ok {
					documented = beside
				}
			}
			a.Spec = moduledoc.Confirm(moduledoc.Read(found.Name, documented, w.fragment), a.Source, a.PowerShell)
		}
	}
	if a.Spec != nil {
		a.Spec = a.Spec.In(w.survey.Compiler.Machine.Dialect)
		a.Params = a.Spec.AllParams()
	}
	w.survey.shared.actions[task.Resolved] = a
	return a
}

func (w *world) fragment(name string) ([]byte, bool) {
	return w.moduleText(w.survey.Compiler.Catalog.PluginFile("doc_fragments", name))
}

// moduleText reads the text of a module or its documentation.
func (w *world) moduleText(path string) ([]byte, bool) {
	if path == "" || !w.survey.bounds.Holds(path) {
		return nil, false
	}
	text, err := source.Read(path)
	return text, err == nil
}

func (w *world) Enter(play *ir.Play, hosts []string, host string) abstract.Stage {
	s := &stage{world: w, play: w.store.Play(play), host: w.store.Host(host)}
	s.play.SetHosts(hosts, hosts)
	if len(w.survey.unread.of) > 0 && host != abstract.StandIn {
		for _, member := range hosts {
			for _, name := range append(value.Strings([]string{"all", member}).Items(), w.survey.Inventory.GroupNames(member).Items()...) {
				for _, path := range w.survey.unread.of[value.Text(name)] {
					w.Needs(path)
				}
			}
		}
	}
	return s
}
