package rpm

import (
	"cmp"
	"path"
	"strings"
	"sync"

	"playc/ir/value/pypath"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// collection is what a name that starts with @ stands for: a group, an environment or a module's stream.
type collection struct {
	kind, id  string // the kind as dnf's messages start with it
	installed bool
}

const (
	groupKind       = "Group"
	environmentKind = "Environment"
	moduleKind      = "Module"
)

// collections finds those among the names. dnf5 is given them as they are.
func (d *dnf) collections(names []string) (found []collection, rest []string) {
	groups := sync.OnceValue(func() string { return d.consult("group list", "hidden", "ids") })
	for _, name := range names {
		spec, is := strings.CutPrefix(name, "@")
		if spec = strings.TrimSpace(spec); !is || d.five {
			rest = append(rest, name)
		} else if d.Run(module.Command{Args: append(d.command("module list"), "-q", spec), Effect: module.Consults}).Code == 0 {
			found = append(found, collection{moduleKind, spec, d.hasStream(spec)})
		} else if group, known := findGroup(groups(), strings.TrimPrefix(spec, "^")); known {
			found = append(found, group)
		} else {
			d.Fail("No group "+spec+" available.", "results", []string{})
		}
	}
	return found, rest
}

// findGroup reads lines such as "   Development Tools (development)", under headings such as "Installed Groups:". A group beats an environment.
func findGroup(listing, pattern string) (found collection, known bool) {
	heading := ""
	for line := range strings.Lines(listing) {
		at := strings.LastIndex(line, " (")
		if line[0] != ' ' || at < 0 {
			heading = line
			continue
		}
		name, id := strings.TrimSpace(line[:at]), strings.TrimRight(line[at+2:], ")\n")
		if !pypath.Match(strings.ToLower(pattern), strings.ToLower(name)) && !pypath.Match(strings.ToLower(pattern), strings.ToLower(id)) {
			continue
		}
		found, known = collection{environmentKind, id, strings.HasPrefix(heading, "Installed")}, true
		if !strings.Contains(heading, "Environment") {
			found.kind = groupKind
			break
		}
	}
	return found, known
}

// hasStream reports whether NAME[:STREAM][/PROFILE] is enabled.
func (d *dnf) hasStream(spec string) bool {
	spec, _, _ = strings.Cut(spec, "/")
	name, stream, _ := strings.Cut(spec, ":")
	stream, _, _ = strings.Cut(stream, ":")
	enabled := platform.Root.Settings(path.Join(d.Abs(d.args.Installroot), "etc/dnf/modules.d", name+".module"))["stream"]
	return enabled != "" && cmp.Or(stream, enabled) == enabled
}

func (d *dnf) act(c collection, verb, news string) {
	if c.kind != environmentKind && news != "" {
		d.notes = append(d.notes, c.kind+" "+c.id+" "+news)
	}
	if c.kind == moduleKind {
		d.transact("module "+strings.Replace(verb, "upgrade", "update", 1), c.id)
	} else {
		d.transact(verb, "@"+c.id)
	}
}

// installCollections returns the names of packages.
func (d *dnf) installCollections(names []string, latest bool) (rest []string) {
	found, rest := d.collections(names)
	for _, c := range found {
		switch {
		case c.installed && latest:
			d.act(c, "upgrade", "upgraded.")
		case c.installed && c.kind == moduleKind:
			d.act(c, "install", "")
		case c.kind != groupKind || !latest || !d.args.UpdateOnly:
			d.act(c, "install", "installed.")
		}
	}
	return rest
}

// removeCollections returns the names of packages.
func (d *dnf) removeCollections(names []string) (rest []string) {
	found, rest := d.collections(names)
	for _, c := range found {
		if c.installed && c.kind == moduleKind {
			d.act(c, "remove", "removed.")
			d.act(c, "reset", "")
		} else if c.installed {
			d.act(c, "remove", "")
		}
	}
	return rest
}
