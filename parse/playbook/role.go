package playbook

import (
	"path"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
)

func (p Parser) roleRefs(v value.Value, pos diag.Pos) ([]*RoleRef, error) {
	list, ok := v.(*value.List)
	if !ok && v != value.None {
		return nil, diag.Parsef(pos, "roles must be given as a list, not a %s", v.TypeName()).Formerly("A malformed role declaration was encountered.")
	}
	refs := make([]*RoleRef, list.Len())
	for i, item := range list.Items() {
		var err error
		if refs[i], err = p.roleRef(item, value.PosOf(item, pos)); err != nil {
			return nil, err
		}
	}
	return refs, nil
}

func (p Parser) roleRef(v value.Value, pos diag.Pos) (*RoleRef, error) {
	ref := &RoleRef{Header: newHeader(nil, pos), Params: &value.Dict{}}
	switch v := v.(type) {
	case value.Str:
		if strings.Contains(v.Text, ",") {
			return nil, diag.Errorf(pos, "Invalid old style role requirement: %s", v.Text)
		}
		ref.Role = v
		return ref, nil
	case *value.Dict:
		name, ok := v.Get("role")
		if !ok {
			name = v.At("name")
		}
		if ref.Role, _ = name.(value.Str); ref.Role.Text == "" {
			return nil, diag.Errorf(pos, "role definitions must contain a role name")
		}
		for _, e := range v.Entries() {
			if !allowed(value.Text(e.Key), OnRole) {
				ref.Params.Put(e.Key, e.Value)
			} else if err := p.set(&ref.Header, e.Key, e.Value, OnRole, "RoleInclude"); err != nil {
				return nil, err
			}
		}
		ref.Keywords.Delete("role")
		return ref, nil
	}
	return nil, diag.Parsef(pos, "Invalid role definition.").WithHint("give the role's name, or a mapping with 'role:'")
}

// RoleMeta parses the content of a role's meta/main.yml.
func (p Parser) RoleMeta(file string, data value.Value) (*RoleMeta, error) {
	meta := &RoleMeta{}
	if !value.Truth(data) {
		return meta, nil
	}
	d, ok := data.(*value.Dict)
	if !ok {
		return nil, diag.Parsef(diag.Pos{File: file}, "a role's meta/main.yml must be a dictionary")
	}
	h := newHeader(d, diag.Pos{File: file})
	for _, e := range d.Entries() {
		if err := p.set(&h, e.Key, e.Value, OnRoleMeta, "RoleMetadata"); err != nil {
			return nil, err
		}
	}
	meta.AllowDuplicates = d.At("allow_duplicates") != value.False && value.Truth(d.At("allow_duplicates"))
	meta.Collections = value.Listed(d.At("collections"))
	meta.ArgumentSpecs, _ = d.At("argument_specs").(*value.Dict)
	deps := d.At("dependencies")
	if !value.Truth(deps) {
		return meta, nil
	}
	if list, ok := deps.(*value.List); ok {
		named := value.NewList()
		for _, dep := range list.Items() {
			named.Append(namedBySource(dep))
		}
		deps = named
	}
	var err error
	meta.Dependencies, err = p.roleRefs(deps, h.Pos)
	return meta, err
}

// namedBySource names a dependency that is written as a Galaxy requirement, with only a src.
func namedBySource(dep value.Value) value.Value {
	d, _ := dep.(*value.Dict)
	src, ok := d.At("src").(value.Str)
	if !ok || d.Has("role") || d.Has("name") {
		return dep
	}
	parts := strings.Split(src.Text, ",")
	name := parts[0]
	if len(parts) == 3 {
		name = parts[2]
	} else if strings.Contains(name, "://") || strings.Contains(name, "@") {
		name = strings.TrimSuffix(strings.TrimSuffix(path.Base(name), ".git"), ".tar.gz")
	}
	return d.Copy().Set("name", piece(src, name))
}
