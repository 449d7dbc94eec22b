package galaxy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playc/builtins/catalog"
	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/galaxy/collection"
	"playc/cmd/playc/internal/galaxy/role"
	"playc/cmd/playc/internal/galaxy/version"
	"playc/ir/diag"
	"playc/parse/source"
)

// Unmet returns how the roles and collections that a playbook in dir would use differ from its requirements files.
// One that is missing is left to the pre-flight, which knows whether the playbook needs it.
func Unmet(app *cli.App, installed *catalog.Catalog, dir string) (unmet diag.List) {
	c := &command{app: app, paths: []string{filepath.Join(dir, "roles")}}
	for _, base := range slices.Compact([]string{dir, app.Config.Dir()}) {
		for _, name := range [...]string{"requirements", "roles/requirements", "collections/requirements"} {
			for _, extension := range [...]string{".yml", ".yaml"} {
				path := filepath.Join(base, name+extension)
				if !source.Exists(path) {
					continue
				}
				faults, err := c.unmetIn(path, installed)
				if err != nil {
					unmet = append(unmet, diag.From(err, diag.Pos{File: path}))
				}
				for _, fault := range faults {
					unmet = append(unmet, diag.Errorf(diag.Pos{}, "%s", fault).WithHint("playc galaxy install --force -r %s", path))
				}
			}
		}
	}
	return unmet
}

func (c *command) unmetIn(path string, installed *catalog.Catalog) (faults []string, err error) {
	roles, collections, err := c.readRequirements(path)
	if err != nil {
		return nil, err
	}
	specs, err := c.roleSpecs(roles, true)
	if err != nil {
		return nil, err
	}
	differs := func(what, dir, has, wanted string) {
		faults = append(faults, fmt.Sprintf("The %s in %s has %s, and %s asks for %s", what, dir, cmp.Or(has, "no recorded version"), filepath.Base(path), wanted))
	}
	for _, spec := range specs {
		if dir := c.findRole(spec.Name); dir != "" && spec.Version != "" {
			if has := role.Version(filepath.Join(dir, spec.Name)); strings.TrimPrefix(has, "v") != strings.TrimPrefix(spec.Version, "v") {
				differs("role "+spec.Name, dir, has, spec.Version)
			}
		}
	}
	for _, entry := range collections {
		wanted, invalid := collection.Parse(entry) // one that playc cannot install may be there all the same
		if invalid != nil || wanted.Name == "" || wanted.Kind == "git" {
			continue
		}
		if dir := installed.CollectionDir(wanted.Name); dir != "" {
			if has, err := collection.Open(dir); err == nil && !version.Within(has.Version, wanted.Range) {
				differs("collection "+wanted.Name, dir, has.Version, wanted.Range)
			}
		}
	}
	return faults, nil
}
