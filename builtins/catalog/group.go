package catalog

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
)

// Group returns the full names of the actions in an action group of module_defaults. A short name is ansible-core's.
func (c *Catalog) Group(name string) ([]string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	name = qualified(builtin, name)
	members, ok := c.group(name, map[string]bool{})
	if !ok {
		return nil, fmt.Errorf("could not resolve the module_defaults group %s", name)
	}
	return members, nil
}

func qualified(collection, name string) string {
	if own, _ := splitName(name); own != "" {
		return name
	}
	return collection + "." + name
}

// groupsOf returns a collection's action groups. A file that does not load has none.
func (c *Catalog) groupsOf(collection string) *value.Dict {
	var runtime *value.Dict
	if collection == builtin && c.core() != "" {
		data, _ := c.options.Load(filepath.Join(c.core(), "config", coreRuntime))
		runtime, _ = data.(*value.Dict)
	} else if col := c.collection(collection); col != nil {
		runtime, _ = c.runtimeOf(col)
	}
	return member(runtime, "action_groups")
}

func (c *Catalog) group(name string, seen map[string]bool) (members []string, ok bool) {
	collection, short := splitName(name)
	if seen[name] {
		return nil, true
	}
	seen[name] = true
	groups := c.groupsOf(collection)
	list, ok := groups.At(name).(*value.List)
	if !ok {
		list, ok = groups.At(short).(*value.List)
	}
	if !ok {
		members = nativeGroup(name)
		return members, members != nil
	}
	var metadata *value.Dict
	for _, item := range list.Items() {
		if entry, isMetadata := item.(*value.Dict); isMetadata {
			c.checkMetadata(name, entry, metadata != nil)
			if given := member(entry, "metadata"); given != nil {
				metadata = given
			}
		} else if a, err := c.resolve(qualified(collection, value.Text(item)), nil); err == nil {
			members = append(members, a.Name)
		}
	}
	others, _ := metadata.At("extend_group").(*value.List)
	if one, isText := metadata.At("extend_group").(value.Str); isText {
		others = value.NewList(one)
	}
	for _, other := range others.Items() {
		more, _ := c.group(qualified(collection, value.Text(other)), seen)
		members = append(members, more...)
	}
	return members, ok
}

// checkMetadata warns of an entry that is not {metadata: {extend_group: NAMES}}.
func (c *Catalog) checkMetadata(group string, entry *value.Dict, repeated bool) {
	var faults []string
	keys := func(d *value.Dict, but string) string {
		var names []string
		for name := range d.All() {
			if name != but {
				names = append(names, name)
			}
		}
		return strings.Join(slices.Sorted(slices.Values(names)), ", ")
	}
	metadata := member(entry, "metadata")
	switch {
	case entry.Len() != 1 || !entry.Has("metadata"):
		faults, metadata = append(faults, "The only expected key is metadata, but got keys: "+keys(entry, "")), nil
	case metadata == nil:
		faults = append(faults, "The metadata is not a dictionary. Got "+value.Text(entry.At("metadata")))
	case repeated:
		faults = append(faults, "The group contains multiple metadata entries.")
	}
	if others := keys(metadata, "extend_group"); others != "" {
		faults = append(faults, "The metadata contains unexpected keys: "+others)
	}
	if extends, set := metadata.Get("extend_group"); set && extends.TypeName() != "list" && extends.TypeName() != "str" {
		faults = append(faults, "The metadata contains unexpected key types: extend_group is "+value.Text(extends)+" (expected type list)")
	}
	if len(faults) > 0 && c.options.Warn != nil {
		c.options.Warn(diag.Warnf(diag.Pos{}, "Invalid metadata was found for action_group %s while loading module_defaults. %s", group, strings.Join(faults, " ")))
	}
}
