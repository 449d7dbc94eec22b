package inventory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyre"
	"playc/parse/source"
	"playc/runtime/inventory/internal/address"
)

func read(ctx context.Context, sources []string, options *Options) (*graph, error) {
	g := newGraph(options)
	g.configureVars()
	anyParsed := false
	for _, name := range sources {
		if name == "" {
			continue
		}
		if source.Exists(g.options.Config.Path(name)) || !strings.Contains(name, ",") {
			name = g.options.Config.Path(name)
			dir := folderOf(name)
			g.sourceDirs = append(slices.DeleteFunc(g.sourceDirs, func(d string) bool { return d == dir }), dir)
		}
		failures := len(g.failed)
		parsed, err := g.readSource(ctx, name)
		if err != nil {
			return nil, err
		} else if source.IsDir(name) && !parsed && !g.withheld && len(g.failed) == failures {
			g.failed = append(g.failed, name) // it has no source in it, as when a volume is not mounted
		}
		anyParsed = anyParsed || parsed
	}
	g.setSource("")
	switch {
	case anyParsed:
		for _, gr := range g.groupOrder {
			g.settleGroup(gr)
		}
		for _, name := range g.hostOrder {
			g.settleHost(g.hosts[name])
		}
	case g.options.Config.Bool("INVENTORY_UNPARSED_IS_FAILED") && !g.withheld:
		return nil, diag.Errorf(diag.Pos{}, "No inventory was parsed, please check your configuration and options.")
	case g.options.Config.Bool("INVENTORY_UNPARSED_WARNING"):
		g.warnf("No inventory was parsed, only implicit localhost is available")
	}
	if g.loaded = true; g.atStart || !g.options.shut && g.pythonPlugin(g.sourceDirs...) != "" {
		return g, g.absorbVarsFiles()
	}
	return g, nil
}

func (g *graph) verbosef(level int, format string, args ...any) {
	if g.options.Verbose != nil {
		g.options.Verbose(level, fmt.Sprintf(format, args...))
	}
}

func (g *graph) readSource(ctx context.Context, name string) (parsed bool, err error) {
	if g.options.Files.Withhold != nil && filepath.IsAbs(name) && g.options.Files.Withhold(name) {
		g.withheld = true
		return false, nil
	}
	info := source.Info(name)
	if info != nil && info.IsDir() {
		if parsed, err = g.readFolder(ctx, name); parsed || err != nil {
			return parsed, err
		}
		return false, g.unparsed(name, info)
	}
	src := g.open(ctx, name, info)
	if g.options.shut && g.isScript(src) {
		g.withheld = true
		g.warnf("The inventory script %s is not run without --allow-exec, so its hosts and variables are missing.", name)
		return false, nil
	}
	g.setSource(name)
	var failures diag.List
	for _, plugin := range g.options.Config.List("INVENTORY_ENABLED") {
		err := g.runPlugin(plugin, src)
		if err == nil {
			g.verbosef(3, "Parsed %s inventory source with %s plugin", name, plugin)
			return true, nil
		}
		if d, ok := errors.AsType[*diag.Diagnostic](err); ok && d.Name == unsupported || ctx.Err() != nil {
			return false, errors.Join(ctx.Err(), err)
		}
		if !errors.Is(err, errDeclined) {
			failures = append(failures, failure(plugin, name, err))
		}
	}
	if name == "/etc/ansible/hosts" && info == nil {
		return false, nil
	}
	if src.untried != "" {
		return false, g.needsPython("inventory", src.untried)
	}
	for _, d := range failures {
		g.report(d)
	}
	return false, g.unparsed(name, info)
}

// unparsed reports a source that gave nothing, as an error if the configuration says so.
func (g *graph) unparsed(name string, info fs.FileInfo) error {
	if info == nil || !info.IsDir() { // a folder's files speak for themselves
		g.failed = append(g.failed, name)
	}
	if g.options.Config.Bool("INVENTORY_ANY_UNPARSED_IS_FAILED") && !g.withheld {
		return diag.Errorf(diag.Pos{}, "Completely failed to parse inventory source %s", name)
	}
	d := diag.Warnf(diag.Pos{}, "Unable to parse %s as an inventory source", name)
	if info == nil {
		d.Hint = "There is no such file. A list of hosts needs a comma, even after a single name."
	} else if ext := filepath.Ext(name); ext != strings.ToLower(ext) {
		d.Hint = "The extension decides the format, and must be in lower case."
	}
	g.report(d)
	return nil
}

func (g *graph) open(ctx context.Context, name string, info fs.FileInfo) *input {
	src := &input{ctx: ctx, name: name, info: info}
	src.text = sync.OnceValues(func() (text fileText, err error) {
		text.content, text.secret, err = g.options.Files.ReadSecret(name)
		return text, err
	})
	src.data = sync.OnceValues(func() (value.Value, error) {
		text, err := src.text()
		if err != nil {
			return nil, err
		}
		return g.options.Files.Parse(name, text.content, text.secret)
	})
	return src
}

// failure words a plugin's error as a warning.
func failure(plugin, name string, err error) *diag.Diagnostic {
	d := diag.Diagnostic{Pos: diag.Pos{File: name}, Text: err.Error()}
	if cause, ok := errors.AsType[*diag.Diagnostic](err); ok {
		if d.Text, d.Hint = strings.Replace(d.Text, cause.Error(), cause.Text, 1), cause.Hint; cause.Pos.File != "" {
			d.Pos = cause.Pos
		}
	}
	d.Severity, d.Text = diag.Warning, fmt.Sprintf("Failed to parse inventory with '%s' plugin: %s", plugin, d.Text)
	return &d
}

func (g *graph) readFolder(ctx context.Context, dir string) (anyParsed bool, err error) {
	entries, err := source.List(dir)
	if err != nil {
		return false, diag.Errorf(diag.Pos{}, "Unable to read the inventory: %w", err)
	}
	for _, entry := range entries {
		ignored, err := g.ignores(entry.Name())
		if cfg := g.options.Config; !ignored && cfg.Dialect().Has(ir.IgnoredINIFiles) && !cfg.IsSet("INVENTORY_IGNORE_EXTS") && strings.HasSuffix(entry.Name(), ".ini") {
			ignored, g.passedOver = true, append(g.passedOver, filepath.Join(dir, entry.Name()))
		}
		if err == nil && !ignored {
			var parsed bool
			parsed, err = g.readSource(ctx, filepath.Join(dir, entry.Name()))
			anyParsed = anyParsed || parsed
		}
		if err != nil {
			return false, err
		}
	}
	return anyParsed, nil
}

func (g *graph) ignores(name string) (bool, error) {
	if name[0] == '.' || name == "group_vars" || name == "host_vars" || name == "vars_plugins" ||
		slices.ContainsFunc(g.options.Config.List("INVENTORY_IGNORE_EXTS"), func(ext string) bool { return strings.HasSuffix(name, ext) }) {
		return true, nil
	}
	for _, pattern := range g.options.Config.List("INVENTORY_IGNORE_PATTERNS") {
		re, err := pyre.Compile(pattern, 0)
		if err != nil {
			return false, fmt.Errorf("the inventory's ignore_patterns has %q: %w", pattern, err)
		}
		if m, err := re.Search(name); m != nil || err != nil {
			return true, err
		}
	}
	return false, nil
}

func (g *graph) runPlugin(plugin string, src *input) error {
	ext := filepath.Ext(src.name)
	isConfig := ext == "" || ext == ".config" || slices.Contains(g.options.Config.List("YAML_FILENAME_EXTENSIONS"), ext)
	if own := g.own("inventory", plugin); own != "" {
		if g.withheld = g.withheld || g.options.shut; g.options.shut {
			g.warnf("The inventory plugin %s is not run without --allow-exec, and the built-in one stands in for it.", own)
		} else if err := g.options.Python.Missing(); err != nil {
			return g.needsPython("inventory", own)
		} else {
			return g.runPython(plugin, src)
		}
	}
	var parse func(*input) error
	wanted := src.info != nil
	switch name := builtinName(plugin); name {
	case "host_list", "advanced_host_list":
		if wanted || !strings.Contains(src.name, ",") {
			return errDeclined
		}
		return g.parseHostList(src.name, name == "advanced_host_list")
	case "script":
		parse, wanted = g.parseScript, wanted && src.info.Mode().IsRegular() && src.info.Mode()&0o111 != 0
	case "auto":
		parse, wanted = g.parseAuto, wanted && (ext == ".yml" || ext == ".yaml")
	case "yaml":
		parse, wanted = g.parseYAML, wanted && (ext == "" || slices.Contains(g.options.Config.List("yaml.yaml_extensions"), ext))
	case "ini":
		parse, wanted = g.parseINI, wanted && ext != ".toml"
	case "toml":
		parse, wanted = g.parseTOML, wanted && ext == ".toml"
	case "constructed":
		parse, wanted = g.parseConstructed, wanted && isConfig
	case "generator":
		parse, wanted = g.parseGenerator, wanted && isConfig
	default:
		return g.runPython(plugin, src)
	}
	if !wanted {
		return errDeclined
	}
	return parse(src)
}

// listing returns what has been read so far, as a script would list it.
func (g *graph) listing() *value.Dict {
	listing, hostvars := value.NewDict(len(g.groupOrder)+1), value.NewDict(len(g.hostOrder))
	for _, gr := range g.groupOrder {
		children := value.NewList()
		for _, child := range gr.children {
			children.Append(value.String(child.name))
		}
		listing.Set(gr.name, value.NewDict(3).Set("hosts", value.NewList()).Set("children", children).Set("vars", gr.vars.Copy()))
	}
	for _, name := range g.hostOrder {
		hostvars.Set(name, g.hosts[name].vars.Copy())
		for _, gr := range g.hosts[name].groups {
			listing.At(gr.name).(*value.Dict).At("hosts").(*value.List).Append(value.String(name))
		}
	}
	return listing.Set("_meta", value.NewDict(1).Set("hostvars", hostvars))
}

func (g *graph) runPython(plugin string, src *input) error {
	if !g.options.shut && g.options.Python != nil && g.options.Python.Missing() == nil {
		listing, err := g.options.Python.Inventory(src.ctx, plugin, src.name, g.listing())
		if err != nil {
			return err
		} else if listing == nil {
			return errDeclined
		}
		return g.addListing(listing, nil)
	}
	g.withheld = g.withheld || g.options.shut
	// Going on without the plugin's hosts would be a run that differs in silence.
	if named, _ := pluginOf(src); named == plugin && g.options.shut {
		return fmt.Errorf("the plugin %s is not run without --allow-exec", plugin)
	} else if named == plugin {
		return g.needsPython("inventory", plugin)
	}
	if !g.options.shut && g.options.Python != nil && g.options.Python.Own("inventory", plugin) != "" { // it might take the source, where a later one reads it otherwise
		return g.needsPython("inventory", plugin)
	}
	if !g.options.shut && src.info != nil {
		src.untried = plugin
	}
	g.warnf("Failed to load inventory plugin, skipping %s", plugin)
	return errDeclined
}

func (g *graph) parseAuto(src *input) error {
	plugin, _ := pluginOf(src)
	if plugin == "" || builtinName(plugin) == "auto" {
		return errDeclined
	}
	g.verbosef(1, "Using inventory plugin '%s' to process inventory source '%s'", plugin, src.name)
	err := g.runPlugin(plugin, src)
	if errors.Is(err, errDeclined) {
		return fmt.Errorf("inventory source '%s' could not be verified by inventory plugin '%s'", src.name, plugin)
	}
	return err
}

func (g *graph) parseHostList(list string, withRanges bool) error {
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		hostNames, port := []string{item}, 0
		if name, itsPort, _ := address.Parse(item); !strings.Contains(name, "[") {
			hostNames, port = []string{name}, itsPort
		} else if withRanges {
			var err error
			if hostNames, port, err = address.Expand(item); err != nil {
				return err
			}
		}
		hostNames = slices.DeleteFunc(hostNames, func(name string) bool { return name == "" || g.hosts[name] != nil })
		if err := g.addHosts(hostNames, g.ungrouped, port, nil); err != nil {
			return err
		}
	}
	return nil
}
