package inventory

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/inventory/internal/address"
)

// Layer is a set of variables that comes from one place.
type Layer struct {
	Label string // such as "group_vars/web beside the playbook"
	Vars  *value.Dict
}

// varsFiles is what is known of the group_vars and host_vars folders.
type varsFiles struct {
	sourceDirs []string
	// atStart says whether those folders are read into the inventory's own variables, and onDemand whether as layers of their own.
	atStart, onDemand bool
	pythonVars        string // a vars plugin that is enabled, if any
	dirs              map[string]*varsDir
}

// varsDir is a folder that holds an inventory source or a playbook.
type varsDir struct {
	python  bool
	entries map[string]map[string]bool // of group_vars and host_vars; nil for one that is absent
	loaded  map[staged]*value.Dict     // from the files
	plugged map[staged]*value.Dict     // the same with what plugins give
}

// The stages at which vars plugins run: once as the inventory is read, and for the tasks.
const (
	inventoryStage = "inventory"
	taskStage      = "task"
)

type staged struct {
	entity
	stage string
}

type entity struct {
	folder, name string
	late         bool // may have got its file after the folder was listed
}

func (h *host) entity() entity   { return entity{"host_vars", h.name, h.late} }
func (gr *group) entity() entity { return entity{"group_vars", gr.name, gr.late} }

// Layers returns a host's variables from lowest to highest precedence: those of its groups,
// its own with inventory_hostname, inventory_hostname_short and group_names, and its host_vars.
// Each of playbookDirs, unless it is "", is searched after the folders of the sources. Empty layers are
// left out, and an unknown host has none. The caller owns the slice, but not the dicts.
func (inv *Inventory) Layers(host string, playbookDirs ...string) ([]Layer, error) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	g := inv.graph
	h := g.find(host)
	if h == nil {
		return nil, nil
	}
	m := g.membershipOf(h)
	key := strings.Join(playbookDirs, "\x00")
	shared, ok := m.layers[key]
	if !ok {
		var err error
		if shared, err = g.groupLayers(m, playbookDirs); err != nil {
			return nil, err
		}
		remember(&m.layers, key, shared)
	}
	s := stack{graph: g, layers: append(make([]Layer, 0, len(shared)+3), shared...)}
	s.hostLayers(h, playbookDirs)
	return s.layers, s.err
}

// OwnLayers returns the variables that are set on one host or group itself, without the magic ones.
func (inv *Inventory) OwnLayers(name string, isHost bool, playbookDirs ...string) ([]Layer, error) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	s := stack{graph: inv.graph}
	var own entity
	if gr := s.groups[name]; gr != nil && !isHost {
		own = gr.entity()
		s.push("inventory vars of group "+name, gr.vars)
	} else if h := s.find(name); h != nil && isHost {
		own = h.entity()
		s.push("inventory vars of the host", h.vars)
	} else {
		return nil, nil
	}
	s.fromSources(own)
	s.besidePlaybook(playbookDirs, own)
	return s.layers, s.err
}

// Merge flattens layers into one dict, as hash_behaviour says.
func (inv *Inventory) Merge(layers []Layer) *value.Dict { return inv.options.merge(layers) }

func (o *Options) merge(layers []Layer) *value.Dict {
	merged := value.NewDict(0)
	for _, layer := range layers {
		merged = o.Files.Combine(merged, layer.Vars)
	}
	return merged
}

// stack gathers layers, and keeps the first error.
type stack struct {
	*graph
	layers []Layer
	stage  string // taskStage if empty
	err    error
}

func (s *stack) push(label string, vars *value.Dict) {
	if vars.Len() > 0 {
		s.layers = append(s.layers, Layer{label, vars})
	}
}

func (s *stack) fromDir(dir, place string, entities ...entity) {
	for _, e := range entities {
		if s.err != nil {
			return
		}
		var vars *value.Dict
		if vars, s.err = s.varsOf(dir, staged{e, cmp.Or(s.stage, taskStage)}); vars.Len() > 0 {
			s.push(e.folder+"/"+e.name+" beside the "+place, vars)
		}
	}
}

func (s *stack) fromSources(entities ...entity) {
	for _, dir := range s.sourceDirs {
		s.fromDir(dir, "inventory", entities...)
	}
}

func (s *stack) besidePlaybook(dirs []string, entities ...entity) {
	for i, dir := range dirs {
		// In the default order, the last source's folder has just given the same layers.
		repeats := i == 0 && len(s.sourceDirs) > 0 && dir == s.sourceDirs[len(s.sourceDirs)-1] && !s.Config.IsSet("VARIABLE_PRECEDENCE")
		if dir != "" && !repeats {
			s.fromDir(dir, "playbook", entities...)
		}
	}
}

func (s *stack) hostLayers(h *host, playbookDirs []string) {
	s.push("inventory vars of the host", h.vars)
	s.push("magic variable", s.magicVars(h))
	s.fromSources(h.entity())
	s.besidePlaybook(playbookDirs, h.entity())
}

func (g *graph) magicVars(h *host) *value.Dict {
	short, _, dotted := strings.Cut(h.name, ".")
	if dotted && address.IsIP(h.name) {
		short = h.name
	}
	return value.NewDict(3).Set("inventory_hostname", value.String(h.name)).
		Set("inventory_hostname_short", value.String(short)).Set("group_names", g.membershipOf(h).names)
}

func (g *graph) groupLayers(m *membership, playbookDirs []string) ([]Layer, error) {
	s := stack{graph: g}
	groups := slices.DeleteFunc(slices.Clone(m.groups), func(gr *group) bool { return gr == g.all })
	entities := make([]entity, len(groups))
	for i, gr := range groups {
		entities[i] = gr.entity()
	}
	for _, level := range g.Config.List("VARIABLE_PRECEDENCE") {
		switch level {
		case "all_inventory":
			s.push("inventory vars of group all", g.all.vars)
		case "groups_inventory":
			for _, gr := range groups {
				s.push("inventory vars of group "+gr.name, gr.vars)
			}
		case "all_plugins_inventory":
			s.fromSources(g.all.entity())
		case "all_plugins_play":
			s.besidePlaybook(playbookDirs, g.all.entity())
		case "groups_plugins_inventory":
			s.fromSources(entities...)
		case "groups_plugins_play":
			s.besidePlaybook(playbookDirs, entities...)
		default:
			g.warnf("Ignoring unknown variable precedence entry: %s", level)
		}
	}
	return s.layers, s.err
}

func (g *graph) configureVars() {
	builtin := false
	for _, plugin := range g.Config.List("VARIABLE_PLUGINS_ENABLED") {
		own := g.own("vars", plugin)
		builtin = builtin || builtinName(plugin) == "host_group_vars" && (own == "" || g.shut)
		if builtinName(plugin) != "host_group_vars" || own != "" {
			g.pythonVars = cmp.Or(own, plugin)
		}
	}
	for _, dir := range g.Config.List("DEFAULT_VARS_PLUGIN_PATH") {
		g.pythonVars = cmp.Or(g.pythonVars, activePlugin(dir))
	}
	g.atStart = g.Config.String("RUN_VARS_PLUGINS") == "start"
	g.onDemand = !g.atStart
	if stage := g.Config.String("host_group_vars.stage"); stage != "" {
		g.atStart, g.onDemand = stage != "task", stage != "inventory"
	}
	g.atStart, g.onDemand = g.atStart && builtin, g.onDemand && builtin
}

// pythonPlugin returns a vars plugin that is to be asked about one of the folders, or "".
func (g *graph) pythonPlugin(paths ...string) string {
	var dirs []string
	for _, path := range paths {
		dirs = append(dirs, filepath.Join(path, "vars_plugins"))
	}
	if g.Python != nil && len(paths) > 0 {
		dirs = append(dirs, g.Python.VarsDirs()...)
	}
	plugin := g.pythonVars
	for _, dir := range dirs {
		plugin = cmp.Or(plugin, activePlugin(dir))
	}
	return plugin
}

// activePlugin returns a vars plugin in dir that the reference would run without its being enabled, or "".
func activePlugin(dir string) string {
	entries, _ := os.ReadDir(dir) // there is seldom such a folder
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); filepath.Ext(path) == ".py" && entry.Name() != "__init__.py" {
			if code, _ := os.ReadFile(path); !bytes.Contains(code, []byte("REQUIRES_ENABLED = True")) {
				return path
			}
		}
	}
	return ""
}

// absorbVarsFiles moves the variables of the inventory stage into the inventory itself.
func (g *graph) absorbVarsFiles() error {
	s := stack{graph: g, stage: inventoryStage}
	defer func() { g.dirs = nil }() // the playbooks' roles may bring further plugins
	absorb := func(vars **value.Dict, e entity) {
		s.layers = []Layer{{Vars: *vars}}
		s.fromSources(e)
		*vars = g.merge(s.layers)
	}
	for _, gr := range g.groupOrder {
		absorb(&gr.vars, gr.entity())
	}
	for _, name := range g.hostOrder {
		h := g.hosts[name]
		absorb(&h.vars, h.entity())
	}
	return s.err
}

// openDir lists a folder's group_vars and host_vars once, which saves several system calls for each host.
func (g *graph) openDir(path string) (*varsDir, error) {
	if dir := g.dirs[path]; dir != nil {
		return dir, nil
	}
	dir := &varsDir{entries: map[string]map[string]bool{}, loaded: map[staged]*value.Dict{}}
	plugin := g.pythonPlugin(path)
	dir.python = plugin != ""
	if dir.python && g.shut {
		if dir.python, g.withheld = false, true; g.Warn != nil {
			g.Warn(diag.Warnf(diag.Pos{}, "The vars plugin %s is not run without --allow-exec, so its variables are missing.", plugin))
		}
	} else if dir.python && (g.Python == nil || g.Python.Missing() != nil) {
		return nil, g.needsPython("vars", plugin)
	}
	for _, folder := range []string{"group_vars", "host_vars"} {
		entries, err := os.ReadDir(filepath.Join(path, folder))
		switch {
		case errors.Is(err, fs.ErrNotExist) || !g.atStart && !g.onDemand:
		case errors.Is(err, fs.ErrPermission):
			return nil, diag.Parsef(diag.Pos{}, "Could not read the variables: %w", err)
		case err != nil:
			g.warnf("Found %s that is not a directory, skipping: %s", folder, filepath.Join(path, folder))
		default:
			dir.entries[folder] = make(map[string]bool, len(entries))
			for _, entry := range entries {
				dir.entries[folder][entry.Name()] = true
			}
		}
	}
	remember(&g.dirs, path, dir)
	return dir, nil
}

func (g *graph) varsOf(path string, e staged) (*value.Dict, error) {
	dir, err := g.openDir(path)
	if err != nil {
		return nil, err
	}
	vars, err := g.filedVars(dir, path, e)
	if err != nil || !dir.python {
		return vars, err
	} else if all, known := dir.plugged[e]; known {
		return all, nil
	}
	before, after, err := g.Python.Vars(e.stage, path, e.name, e.folder == "host_vars")
	if err != nil {
		return nil, err
	}
	vars = g.Files.Combine(g.Files.Combine(before, vars), after)
	remember(&dir.plugged, e, vars)
	g.plugged.Store(g.plugged.Load() || e.stage == taskStage)
	return vars, nil
}

// AskPluginsAgain forgets what vars plugins have given for tasks, since a task has changed something that they may read.
func (inv *Inventory) AskPluginsAgain() {
	if !inv.options.plugged.Swap(false) {
		return
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	for _, dir := range inv.graph.dirs {
		dir.plugged = nil
	}
	for _, m := range inv.graph.memberships {
		m.layers = nil
	}
	inv.version.Add(1)
}

// filedVars returns what host_group_vars has for a host or group.
func (g *graph) filedVars(dir *varsDir, path string, e staged) (vars *value.Dict, err error) {
	vars, known := dir.loaded[e]
	entries := dir.entries[e.folder]
	if e.stage == inventoryStage && !g.atStart || e.stage == taskStage && !g.onDemand {
		entries = nil
	}
	if known || entries == nil {
		return vars, nil
	}
	listed := slices.ContainsFunc(g.Files.VarsNames(e.name), func(name string) bool { return entries[name] })
	// A name can come from a host's facts, so it must not lead out of the folder.
	if filepath.IsLocal(e.name) && (listed || e.late || strings.Contains(e.name, "/")) {
		if vars, err = g.Files.LoadVars(filepath.Join(path, e.folder), e.name); err != nil {
			return nil, asParseError(err)
		}
	}
	dir.loaded[e] = vars
	return vars, nil
}

// asParseError gives err the exit code of a file that does not load.
func asParseError(err error) error {
	d, ok := errors.AsType[*diag.Diagnostic](err)
	if !ok {
		return diag.Parsef(diag.Pos{}, "%w", err)
	}
	changed := *d
	changed.Exit = diag.ExitParse
	return &changed
}
