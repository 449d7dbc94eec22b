// Package role installs roles, and reads what is installed.
//
// An installed role is a folder with meta/main.yml. meta/.galaxy_install_info records its
// version, in the form that the reference also reads and writes.
package role

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"playc/ir/value"
	"playc/parse/yaml"
)

const installInfo = "meta/.galaxy_install_info"

// Spec says which role to install, and from where.
type Spec struct{ Name, Source, SCM, Version string }

func (s Spec) String() string {
	if s.Version == "" {
		return s.Name
	}
	return s.Name + " (" + s.Version + ")"
}

// Parse reads a requirement: SOURCE[,VERSION[,NAME]], or a dict with src, name, scm and version.
func Parse(requirement value.Value) (Spec, error) {
	var s Spec
	switch v := requirement.(type) {
	case value.Str:
		parts := append(strings.Split(strings.TrimSpace(v.Text), ","), "", "")
		if len(parts) > 5 {
			return s, fmt.Errorf("invalid role line (%s); the format is role_name[,version[,name]]", v.Text)
		}
		s = Spec{Source: parts[0], Version: parts[1], Name: parts[2]}
	case *value.Dict:
		field := func(key string) string {
			if v.At(key) == value.None {
				return ""
			}
			return value.Text(v.At(key))
		}
		s = Spec{Name: cmp.Or(field("role"), field("name")), Source: field("src"), SCM: field("scm"), Version: field("version")}
		if strings.HasPrefix(s.Source, "http") && strings.Contains(s.Source, "github.com") && !strings.HasSuffix(s.Source, ".tar.gz") {
			s.SCM = "git"
		}
	}
	if s.Source = cmp.Or(s.Source, s.Name); s.Source == "" {
		return s, errors.New("must specify name or src for role")
	}
	if scm, source, ok := strings.Cut(s.Source, "+"); ok && !strings.ContainsAny(scm, "/:.") {
		s.SCM, s.Source = scm, source
	}
	if s.Name == "" || strings.Contains(s.Name, "://") {
		if s.Name = s.Source; strings.ContainsAny(s.Source, "@/") {
			s.Name = strings.TrimSuffix(strings.TrimSuffix(filepath.Base(s.Source), ".git"), ".tar.gz")
		}
	}
	return s, nil
}

// Dir returns the folder of a role in a folder of roles. A name cannot lead out of it.
func Dir(rolesDir, name string) (string, error) {
	if !filepath.IsLocal(name) || filepath.Clean(name) == "." {
		return "", fmt.Errorf("%q cannot be the name of a role", name)
	}
	return filepath.Join(rolesDir, name), nil
}

// load returns the first of the files that exists, or nil.
func load(dir string, names ...string) (value.Value, error) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if data, err := os.ReadFile(path); err == nil {
			return yaml.Load(path, data, yaml.Options{})
		}
	}
	return nil, nil
}

// Meta returns the content of a role's meta/main.yml, or nil if dir holds no role.
func Meta(dir string) (value.Value, error) { return load(dir, "meta/main.yml", "meta/main.yaml") }

// IsRole reports whether dir has a meta/main.yml.
func IsRole(dir string) bool {
	meta, err := Meta(dir)
	return meta != nil || err != nil
}

// InstallInfo returns what the installer recorded of a role, or nil.
func InstallInfo(dir string) *value.Dict {
	v, _ := load(dir, installInfo) // a damaged record counts as none
	info, _ := v.(*value.Dict)
	return info
}

// Version returns the version of an installed role, or "".
func Version(dir string) string {
	if v := InstallInfo(dir).At("version"); v != value.None {
		return value.Text(v)
	}
	return ""
}

// dependencies returns the roles that meta/main.yml and meta/requirements.yml name.
func dependencies(dir string) ([]Spec, error) {
	meta, err := Meta(dir)
	if err != nil {
		return nil, err
	}
	required, err := load(dir, "meta/requirements.yml", "meta/requirements.yaml")
	if err != nil {
		return nil, err
	}
	fields, _ := meta.(*value.Dict)
	var specs []Spec
	for _, listed := range []value.Value{fields.At("dependencies"), required} {
		list, ok := listed.(*value.List)
		if !ok && listed != nil && value.Truth(listed) {
			return nil, fmt.Errorf("expected the role's dependencies to be a list, not a %s", listed.TypeName())
		}
		for _, item := range list.Items() {
			spec, err := Parse(item)
			if err != nil {
				return nil, err
			}
			// A bare name or a path is a role that the playbook brings along.
			if spec.SCM != "" || strings.Contains(spec.Source, ".") && !strings.HasPrefix(spec.Source, ".") {
				specs = append(specs, spec)
			}
		}
	}
	return specs, nil
}
