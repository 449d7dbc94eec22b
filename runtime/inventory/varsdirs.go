package inventory

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/source"
)

func (g *graph) configureVars() {
	builtin := false
	for _, plugin := range g.options.Config.List("VARIABLE_PLUGINS_ENABLED") {
		own := g.own("vars", plugin)
		builtin = builtin || builtinName(plugin) == "host_group_vars" && (own == "" || g.options.shut)
		if builtinName(plugin) != "host_group_vars" || own != "" {
			g.pythonVars = cmp.Or(own, plugin)
		}
	}
	for _, dir := range g.options.Config.List("DEFAULT_VARS_PLUGIN_PATH") {
		g.pythonVars = cmp.Or(g.pythonVars, activePlugin(dir))
	}
	g.atStart = g.options.Config.String("RUN_VARS_PLUGINS") == "start"
	g.onDemand = !g.atStart
	if stage := g.options.Config.String("host_group_vars.stage"); stage != "" {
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
	if g.options.Python != nil && len(paths) > 0 {
		dirs = append(dirs, g.options.Python.VarsDirs()...)
	}
	plugin := g.pythonVars
	for _, dir := range dirs {
		plugin = cmp.Or(plugin, activePlugin(dir))
	}
	return plugin
}

// activePlugin returns a vars plugin in dir that the reference would run without its being enabled, or "".
func activePlugin(dir string) string {
	entries, _ := source.List(dir) // there is seldom such a folder
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); filepath.Ext(path) == ".py" && entry.Name() != "__init__.py" {
			if code, _ := source.Read(path); !bytes.Contains(code, []byte("REQUIRES_ENABLED = True")) {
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
		*vars = g.options.merge(s.layers)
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
	if dir.python && g.options.shut {
		if dir.python, g.withheld = false, true; g.options.Warn != nil {
			g.options.Warn(diag.Warnf(diag.Pos{}, "The vars plugin %s is not run without --allow-exec, so its variables are missing.", plugin))
		}
	} else if dir.python && (g.options.Python == nil || g.options.Python.Missing() != nil) {
		return nil, g.needsPython("vars", plugin)
	}
	for _, folder := range []string{"group_vars", "host_vars"} {
		entries, err := source.List(filepath.Join(path, folder))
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
	before, after, err := g.options.Python.Vars(e.stage, path, e.name, e.folder == "host_vars")
	if err != nil {
		return nil, err
	}
	vars = g.options.Files.Combine(g.options.Files.Combine(before, vars), after)
	remember(&dir.plugged, e, vars)
	g.options.plugged.Store(g.options.plugged.Load() || e.stage == taskStage)
	return vars, nil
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
	listed := slices.ContainsFunc(g.options.Files.VarsNames(e.name), func(name string) bool { return entries[name] })
	// A name can come from a host's facts, so it must not lead out of the folder.
	if filepath.IsLocal(e.name) && (listed || e.late || strings.Contains(e.name, "/")) {
		if vars, err = g.options.Files.LoadVars(filepath.Join(path, e.folder), e.name); err != nil {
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
