package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"playc/builtins/action"
	"playc/builtins/actiontable"
	"playc/ir/value"
	"playc/modules"
	"playc/modules/module"
	"playc/parse/source"
)

// ErrNotFound says that nothing has the name.
var ErrNotFound = errors.New("couldn't resolve module/action")

// ErrRemoved says that a collection once had the name.
var ErrRemoved = errors.New("has been removed")

// Action is what a task's action refers to. It has a controller's side, a host's side, or both.
type Action struct {
	Name string // in full, after redirects; a user's own is in ansible.legacy

	Control bool           // the scheduler carries it out: meta, includes and imports
	Native  *action.Action // the controller's side, in Go
	Plugin  string         // or the file of an action plugin
	Module  *module.Spec   // the host's side, in Go
	Source  string         // or the file of a module

	Once       bool   // its plugin runs for the first host only
	Deprecated string // a warning from the collection's routing

	pinned bool // the routing names the module's action plugin
}

// IsNative reports whether nothing but playc is needed to run it.
func (a *Action) IsNative() bool { return a.Plugin == "" && a.Source == "" }

const (
	builtin      = "ansible.builtin"
	legacy       = "ansible.legacy"
	maxRedirects = 20
)

// Action resolves a task's action, given the collections that the task searches.
func (c *Catalog) Action(name string, search []string) (*Action, error) {
	key := name
	if len(search) > 0 {
		key += " " + strings.Join(search, " ")
	}
	c.mu.RLock()
	found := c.actions[key]
	c.mu.RUnlock()
	if found != nil {
		return found, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	found, err := c.resolve(name, search)
	if err == nil {
		if found.Plugin == "" && found.Native == nil && !found.Control {
			found.Plugin = c.ownFile("action", "normal") // the reference's action for a module that has none
		}
		found.Once = found.Plugin != "" && bypassesHostLoop(found.Plugin)
		c.actions[key] = found
	}
	return found, err
}

func bypassesHostLoop(plugin string) bool {
	code, _ := source.Read(plugin) // running it reports a file that cannot be read
	for line := range strings.Lines(string(code)) {
		if strings.HasPrefix(strings.Join(strings.Fields(line), ""), "BYPASS_HOST_LOOP=True") {
			return true
		}
	}
	return false
}

func (c *Catalog) resolve(name string, search []string) (*Action, error) {
	collection, short := splitName(name)
	switch {
	case collection != "":
		search = []string{collection}
	case !slices.Contains(search, builtin) && !slices.Contains(search, legacy):
		search = append(slices.Clip(search), legacy)
	}
	missing := fmt.Errorf("%w '%s'", ErrNotFound, name)
	for _, collection := range search {
		found, err := c.inCollection(collection, short, 0)
		if errors.Is(err, ErrNotFound) {
			missing = err
		} else if found != nil || err != nil {
			return found, err
		}
	}
	return nil, missing
}

// inCollection returns nil, and no error, if the collection has no such action.
func (c *Catalog) inCollection(collection, short string, redirects int) (*Action, error) {
	name := collection + "." + short
	if collection == builtin || collection == legacy {
		return c.inCore(short, collection == legacy, redirects)
	}
	own := native(name)
	if own != nil && !c.yields(own) {
		return own, nil
	}
	col := c.collection(collection)
	if col == nil {
		return own, nil
	}
	runtime, err := c.runtimeOf(col)
	if err != nil {
		return nil, err
	}
	found, err := c.routed(col, short, member(runtime, "plugin_routing"), redirects)
	if found == nil && own != nil {
		return own, nil
	}
	return found, err
}

// routed follows a collection's routing. A module's action_plugin comes first, then an action plugin, then the module.
func (c *Catalog) routed(col *collection, short string, routing *value.Dict, redirects int) (found *Action, err error) {
	name, deprecated := col.name+"."+short, ""
	asModule, asAction := member(routing, "modules", short), member(routing, "action", short)
	for _, route := range []*value.Dict{asAction, asModule} {
		if tombstone := member(route, "tombstone"); tombstone != nil {
			return nil, fmt.Errorf("the '%s' module %w. %s", name, ErrRemoved, routeText(tombstone))
		} else if deprecation := member(route, "deprecation"); deprecation != nil {
			deprecated = name + " has been deprecated. " + routeText(deprecation)
		}
	}
	if target := routeTarget(asModule); target != "" {
		found, err = c.redirected(name, target, redirects)
	} else if source := c.inFolders(col, "modules", short); source != "" {
		found = &Action{Name: name, Source: source}
		if target, ok := asModule.At("action_plugin").(value.Str); ok {
			if other, _ := c.redirected(name, target.Text, redirects); other != nil {
				found.Plugin, found.pinned = other.Plugin, true
			}
		}
	}
	switch target := routeTarget(asAction); {
	case found != nil && found.pinned:
	case target != "":
		other, missing := c.redirected(name, target, redirects)
		if other != nil && other.Plugin != "" && found != nil {
			other.Source = found.Source
		}
		if other != nil || found == nil {
			found, err = other, missing
		}
	case c.inFolders(col, "action", short) != "":
		found, err = &Action{Name: name, Plugin: c.inFolders(col, "action", short), Source: cmp.Or(found, &Action{}).Source}, nil
	}
	return deprecatedAs(found, deprecated), err
}

func (c *Catalog) redirected(name, target string, redirects int) (*Action, error) {
	collection, short := splitName(target)
	if redirects == maxRedirects || collection == "" {
		return nil, fmt.Errorf("the redirect from %s to %s leads nowhere; see its collection's meta/runtime.yml", name, target)
	}
	found, err := c.inCollection(collection, short, redirects+1)
	if found == nil && err == nil && collection != builtin && collection != legacy && c.collection(collection) == nil {
		err = fmt.Errorf("%w '%s'. It is in the collection %s; install that with 'ansible-galaxy collection install %[3]s'", ErrNotFound, name, collection)
	}
	return found, err
}

func deprecatedAs(a *Action, warning string) *Action {
	if a != nil && warning != "" {
		a.Deprecated = warning
	}
	return a
}

func routeText(d *value.Dict) string {
	text, _ := d.At("warning_text").(value.Str)
	return text.Text
}

// inCore finds what ansible-core has, or what a user's own file puts in its place.
func (c *Catalog) inCore(short string, shadowed bool, redirects int) (*Action, error) {
	if first, again, _ := strings.Cut(short, "."); first == again { // as in ansible.builtin.set_fact.set_fact, which the reference takes
		short = first
	}
	switch short {
	case "meta", "include_tasks", "include_role", "import_tasks", "import_role":
		return &Action{Name: builtin + "." + short, Control: true}, nil
	}
	own := Action{Name: legacy + "." + short}
	if shadowed {
		own.Plugin = c.ownFile("action", short)
		own.Source = c.ownFile("modules", short)
	}
	found := native(short)
	if hidden := c.hiddenHelper(short); hidden != "" && own.Plugin == "" {
		if found, _ = c.inInstalledCore(short, redirects); found == nil {
			found = &Action{Name: builtin + "." + short, Plugin: hidden} // which the pre-flight then names
		}
	}
	// A native action speaks only to its native module, so the user's own module gets Ansible's action.
	if found == nil && own.IsNative() || found != nil && found.IsNative() && (c.yields(found) || own.Source != "" && found.Native != nil && !found.Native.Local) {
		if installed, err := c.inInstalledCore(short, redirects); installed != nil {
			found = installed
		} else if found == nil {
			return nil, err
		}
	}
	if own.IsNative() {
		return found, nil
	}
	if found != nil && own.Plugin == "" {
		own.Plugin, own.Native = found.Plugin, found.Native
	}
	if found != nil && own.Source == "" {
		own.Source, own.Module = found.Source, found.Module
	}
	return &own, nil
}

// hiddenHelper returns the user's own module or action plugin that the reference's action would call, or "".
func (c *Catalog) hiddenHelper(short string) string {
	var helpers string
	switch short {
	case "copy", "template":
		helpers = "copy file stat"
	case "assemble", "unarchive":
		helpers = "copy file stat " + short
	case "uri":
		helpers = "uri"
	case "wait_for_connection":
		helpers = "ping"
	case "fetch":
		helpers = "slurp stat"
	case "shell", "command":
		helpers = "command"
	case "gather_facts":
		helpers = "setup"
	case "package":
		helpers = "apt dnf dnf5 apk pacman zypper"
	case "service":
		helpers = "systemd sysvinit service"
	}
	for helper := range strings.FieldsSeq(helpers) {
		if path := c.ownFile("modules", helper); path != "" {
			return path
		} else if path := c.ownFile("action", helper); path != "" && helper != short {
			return path
		}
	}
	return ""
}

func native(name string) *Action {
	found := &Action{Native: actiontable.Find(name), Module: modules.Find(name)}
	switch {
	case found.Native != nil:
		found.Name = found.Native.Name
	case found.Module != nil:
		found.Name = found.Module.Name
	default:
		return nil
	}
	return found
}

// NativeNames lists the short names of the native actions and modules, to suggest from.
func NativeNames() []string {
	names := []string{"meta", "include_tasks", "include_role", "import_tasks", "import_role"}
	for _, a := range actiontable.All() {
		names = append(names, a.Name[strings.LastIndex(a.Name, ".")+1:])
	}
	for _, m := range modules.All() {
		names = append(names, m.Name[strings.LastIndex(m.Name, ".")+1:])
	}
	return names
}
