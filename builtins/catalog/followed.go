package catalog

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"playc/modules"
	"playc/parse/source"
)

// followed is a collection whose major releases differ in parameters and defaults, so that
// its native modules stand in for one of them alone.
type followed struct {
	major string
	group string // the action group that holds all its modules
}

func follows(collection string) (followed, bool) {
	switch collection {
	case "community.crypto":
		return followed{major: "3"}, true
	case "community.docker":
		return followed{major: "5", group: "docker"}, true
	case "community.mysql":
		return followed{major: "4", group: "all"}, true
	case "community.postgresql":
		return followed{major: "4", group: "all"}, true
	}
	return followed{}, false
}

// hasOtherRelease reports whether the bridge could run a native action from another major release of its collection.
func (c *Catalog) hasOtherRelease(native *Action) bool {
	name, _ := splitName(native.Name)
	f, ok := follows(name)
	if !ok {
		return false
	}
	col := c.collection(name)
	if col == nil {
		return false
	}
	var manifest struct {
		Info struct{ Version string } `json:"collection_info"`
	}
	text, _ := source.Read(filepath.Join(col.dir, "MANIFEST.json")) // a checkout has none, and no release
	return json.Unmarshal(text, &manifest) == nil && !strings.HasPrefix(manifest.Info.Version, f.major+".") && c.core() != ""
}

// nativeGroup returns the native members of an action group, for when its collection is not installed.
func nativeGroup(name string) (members []string) {
	if name == builtin+".docker" {
		name = "community.docker.docker"
	}
	name = strings.Replace(name, "ansible.mysql.", "community.mysql.", 1)
	collection, short := splitName(name)
	if f, _ := follows(collection); f.group == short {
		for _, spec := range modules.All() {
			if strings.HasPrefix(spec.Name, collection+".") && len(spec.OwnParams()) > 0 { // one without any would fail on each default
				members = append(members, spec.Name)
			}
		}
	}
	return members
}
