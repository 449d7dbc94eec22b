package vars

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/value"
)

var magicNames = []string{
	"playbook_dir", "ansible_role_names", "ansible_play_role_names", "ansible_dependent_role_names", "role_names",
	"ansible_play_name", "role_name", "role_path", "role_uuid", "ansible_collection_name", "ansible_role_name",
	"ansible_parent_role_names", "ansible_parent_role_paths", "groups", "ansible_play_hosts_all", "ansible_play_hosts",
	"ansible_play_batch", "play_hosts", "hostvars", "environment", "vars", "ansible_current_hosts", "ansible_failed_hosts",
	"ansible_search_path",
}

// magic returns a variable that playc itself provides here, or nil.
func (v *View) magic(name string) value.Value {
	switch name {
	case "playbook_dir":
		return value.String(v.Dir)
	case "groups":
		if v.groups == nil || !v.OneTask {
			v.groups = v.store.Inventory.Groups()
		}
		return v.groups
	case "hostvars":
		if v.Host != nil && v.Host.hostVars != nil {
			return v.Host.hostVars
		} else if !v.foreign {
			return hostVars{v}
		}
	}
	if v.Play == nil {
		return nil
	}
	switch name {
	case "vars":
		return variables{v, v.Env()}
	case "ansible_play_name":
		return v.Play.Title
	case "ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch", "play_hosts", "ansible_current_hosts", "ansible_failed_hosts":
		return v.Play.hostList(name)
	case "ansible_role_names":
		return roleNames(v.Play.AllRoles(), true, true)
	case "ansible_play_role_names", "role_names":
		return roleNames(v.Play.AllRoles(), true, false)
	case "ansible_dependent_role_names":
		return roleNames(v.Play.AllRoles(), false, true)
	}
	if v.Scope == nil {
		return nil
	}
	switch name {
	case "ansible_search_path":
		return value.Strings(v.Controller.SearchPath())
	case "environment":
		var layers []value.Value
		for s := v.Scope; s != nil; s = s.Parent {
			layers = slices.Concat(value.Listed(s.Keywords.At(name)), layers)
		}
		return value.NewList(layers...)
	}
	if v.Scope.Role == nil {
		return nil
	}
	return roleMagic(v.Scope.Role, name)
}

func roleMagic(role *ir.Role, name string) value.Value {
	switch name {
	case "role_name":
		return value.String(role.Name)
	case "ansible_role_name":
		return value.String(role.FullName())
	case "role_path":
		return value.String(role.Path)
	case "role_uuid":
		sum := sha256.Sum256([]byte(role.Key + role.Pos.String()))
		return value.String(fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]))
	case "ansible_collection_name":
		if role.Collection == "" {
			return value.None
		}
		return value.String(role.Collection)
	case "ansible_parent_role_names":
		return includers(role, (*ir.Role).FullName)
	case "ansible_parent_role_paths":
		return includers(role, func(r *ir.Role) string { return r.Path })
	}
	return nil
}
