package compare

import (
	"maps"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/symbolic"
	"playc/optimize/trace"
	"playc/runtime/config"
)

// project compares what no host's calls show: settings, code, sealed vaults and what was not followed.
func (c *comparer) project(files, hosts []string) {
	tell := func(change *Change, hosts []string) {
		if len(hosts) == 0 {
			hosts = []string{"all"} // the inventory may be what was not read
		}
		for _, host := range hosts {
			c.found.add(change, example{host: host}, math.MaxInt)
		}
	}
	if change := c.settings(); change != nil {
		tell(change, hosts)
	}
	for _, name := range files {
		place := c.place(diag.Pos{File: filepath.Join(c.after.Root, name)})
		if isCode(name) {
			tell(&Change{Kind: Unknown, Why: "the code in " + place + " has changed, and is not run", Causes: []Cause{{place, "the file"}}}, c.callers(name, hosts))
		} else if base := path.Base(name); base == "requirements.yml" || base == "requirements.yaml" {
			tell(&Change{Kind: Unknown, Why: place + " has changed, and both revisions were given the roles and collections that are installed", Causes: []Cause{{place, "the file"}}}, hosts)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(c.before.Submodules)), maps.Keys(c.after.Submodules))))) {
		if was := c.before.Submodules[name]; was != c.after.Submodules[name] {
			tell(&Change{Kind: Unknown, Why: "the submodule " + name + " has changed, and both revisions were given the one that is checked out"}, hosts)
		}
	}
	c.vaults(files, hosts, tell)
	for _, blind := range slices.Concat(c.after.Fleet.Blind, c.before.Fleet.Blind) {
		change := &Change{Kind: Unseen, Why: strings.TrimPrefix(c.masked(blind.Why), c.dir+string(filepath.Separator))}
		if blind.Pos.File != "" {
			change.Causes = []Cause{{c.place(blind.Pos), "not followed"}}
		}
		if blind.Hosts == nil {
			tell(change, hosts)
		} else {
			tell(change, blind.Hosts)
		}
	}
}

// isCode reports whether a file is a module or a plugin, by its folder.
func isCode(name string) bool {
	folders := strings.Split(path.Dir(name), "/")
	return !slices.Contains(folders, "files") && !slices.Contains(folders, "templates") && !slices.Contains([]string{".md", ".rst", ".pyc"}, path.Ext(name)) &&
		slices.ContainsFunc(folders, func(folder string) bool {
			return folder == "library" || folder == "module_utils" || folder == "plugins" || strings.HasSuffix(folder, "_plugins")
		})
}

// callers narrows hosts to those that call the module in a file, if it is one that any does.
func (c *comparer) callers(file string, hosts []string) []string {
	module := strings.TrimSuffix(path.Base(file), path.Ext(file))
	callers := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool {
		return !slices.ContainsFunc(c.after.host(host).Calls, func(call *trace.Call) bool { return symbolic.ShortName(call.Action) == module })
	})
	if folder := path.Base(path.Dir(file)); len(callers) > 0 && (folder == "library" || folder == "modules") {
		return callers
	}
	return hosts
}

func (c *comparer) vaults(files, hosts []string, tell func(*Change, []string)) {
	readers := map[string][]string{}
	for _, side := range [...]*Side{c.after, c.before} {
		for _, file := range side.Sealed {
			readers[c.keys.Local(file)] = nil
		}
	}
	for _, host := range hosts {
		for _, file := range slices.Concat(c.after.host(host).Vaults, c.before.host(host).Vaults) {
			readers[c.keys.Local(file)] = append(readers[c.keys.Local(file)], host)
		}
	}
	var unchanged []string
	for _, file := range slices.Sorted(maps.Keys(readers)) {
		name, _ := filepath.Rel(c.keys.Local(c.after.Root), file) // one outside has not changed
		theirs := readers[file]
		if theirs == nil && !strings.Contains(file, "_vars"+string(filepath.Separator)) { // a role that an include has brought
			theirs = hosts
		}
		if place := c.place(diag.Pos{File: file}); len(theirs) > 0 && slices.Contains(files, filepath.ToSlash(name)) {
			tell(&Change{Kind: Unknown, Why: "the vault " + place + " has changed, and no password opens it", Causes: []Cause{{place, "the file"}}}, theirs)
		} else {
			unchanged = append(unchanged, theirs...)
		}
	}
	if unchanged != nil {
		tell(&Change{Kind: Unseen, Why: "no password opens their vaults, which are taken to hold only secrets that are not set elsewhere"}, unchanged)
	}
}

func (c *comparer) settings() *Change {
	change := &Change{Kind: Setting}
	for _, s := range config.Settings() {
		before, _, _ := c.before.Config.Value(s.Name)
		after, _, _ := c.after.Config.Value(s.Name)
		if !c.before.Config.IsSet(config.Name(s.Name)) && !c.after.Config.IsSet(config.Name(s.Name)) || c.keys.Of(before) == c.keys.Of(after) {
			continue
		}
		part := Part{Name: s.Name, Old: c.masked(value.Repr(before)), New: c.masked(value.Repr(after))}
		if s.Secret {
			part = Part{Name: s.Name, Note: "differs, and is a secret"}
		}
		change.Parts = append(change.Parts, part)
	}
	if change.Parts == nil {
		return nil
	}
	file := c.after.Config.File()
	if file == "" {
		file = c.before.Config.File()
	}
	change.Causes = []Cause{{c.place(diag.Pos{File: file}), "the file"}}
	return change
}
