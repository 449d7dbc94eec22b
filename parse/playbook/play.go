package playbook

import (
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
)

// Playbook parses the content of the playbook file path.
func (p Parser) Playbook(path string, data value.Value) ([]Entry, error) {
	pos := value.PosOf(data, diag.Pos{File: path})
	list, ok := data.(*value.List)
	switch {
	case data == value.None:
		return nil, diag.Parsef(pos, "Empty playbook, nothing to do")
	case !ok:
		return nil, diag.Parsef(pos, "A playbook must be a list of plays, got a %s instead", data.TypeName()).
			WithHint("start each play with '- hosts:'")
	case list.Len() == 0:
		return nil, diag.Parsef(pos, "A playbook must contain at least one play")
	}
	entries := make([]Entry, list.Len())
	for i, item := range list.Items() {
		d, ok := item.(*value.Dict)
		if !ok {
			return nil, diag.Parsef(value.PosOf(item, pos), "playbook entries must be either valid plays or 'import_playbook' statements")
		}
		var err error
		if slices.ContainsFunc(d.Keys(), func(k value.Value) bool { return ShortName(value.Text(k)) == "import_playbook" }) {
			entries[i], err = p.importPlaybook(d, pos)
		} else {
			entries[i], err = p.play(d, pos)
		}
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// ShortName drops the collection from the name of something that ansible-core itself provides.
func ShortName(name string) string {
	if short, ok := strings.CutPrefix(name, "ansible.builtin."); ok {
		return short
	}
	return strings.TrimPrefix(name, "ansible.legacy.")
}

func (p Parser) importPlaybook(d *value.Dict, outer diag.Pos) (*Import, error) {
	imp := &Import{Header: newHeader(d, outer)}
	for _, e := range d.Entries() {
		if ShortName(value.Text(e.Key)) != "import_playbook" {
			if err := p.set(&imp.Header, e.Key, e.Value, OnImportPlaybook, "PlaybookInclude"); err != nil {
				return nil, err
			}
			continue
		}
		if imp.Path != nil {
			return nil, diag.Errorf(imp.Pos, "Found conflicting import_playbook actions")
		}
		if _, ok := e.Value.(value.Str); !ok {
			return nil, diag.Parsef(imp.Pos, "import_playbook needs the name of a playbook, not a %s", e.Value.TypeName())
		}
		imp.Path = e.Value
	}
	return imp, nil
}

func (p Parser) play(d *value.Dict, outer diag.Pos) (*Play, error) {
	play := &Play{Header: newHeader(d, outer)}
	sections := map[string]*[]Node{"pre_tasks": &play.PreTasks, "tasks": &play.Tasks, "post_tasks": &play.PostTasks, "handlers": &play.Handlers}
	for _, e := range d.Entries() {
		name, pos := value.Text(e.Key), value.PosOf(e.Key, play.Pos)
		var err error
		switch {
		case sections[name] != nil && e.Value != value.None && e.Value.TypeName() != "list":
			err = notTasks(name, e.Value, pos)
		case sections[name] != nil:
			*sections[name], err = p.Tasks(e.Value, pos, name == "handlers")
		case name == "roles":
			play.Roles, err = p.roleRefs(e.Value, pos)
		case name == "user" && d.Has("remote_user"):
			err = diag.Parsef(pos, "both 'user' and 'remote_user' are set for this play.").WithHint("remove 'user'")
		case name == "user":
			play.Keywords.Set("remote_user", e.Value)
		default:
			err = p.set(&play.Header, e.Key, e.Value, OnPlay, "Play")
		}
		if err != nil {
			return nil, err
		}
	}
	if err := checkHosts(play); err != nil {
		return nil, err
	}
	return play, checkPrompts(play)
}

func checkHosts(play *Play) error {
	hosts, ok := play.Keywords.Get("hosts")
	if !ok {
		return diag.Parsef(play.Pos, "The field 'hosts' is required but was not set.")
	}
	if !value.Truth(hosts) {
		return diag.Parsef(play.Pos, "Hosts list cannot be empty. Please check your playbook")
	}
	for _, host := range value.Listed(hosts) {
		switch host.(type) {
		case value.Str, *value.Vaulted:
		default:
			return diag.Parsef(play.Pos, "Hosts list contains an invalid host value: '%s'", value.Text(host)).WithHint("put it in quotes")
		}
	}
	return nil
}

func checkPrompts(play *Play) error {
	keys := []string{"name", "prompt", "default", "private", "confirm", "encrypt", "salt_size", "salt", "unsafe"}
	for _, item := range value.Listed(play.Keywords.At("vars_prompt")) {
		prompt, _ := item.(*value.Dict)
		if !prompt.Has("name") {
			return diag.Parsef(value.PosOf(item, play.Pos), "Invalid vars_prompt data structure, missing 'name' key")
		}
		for _, key := range prompt.Keys() {
			if !slices.Contains(keys, value.Text(key)) {
				return diag.Parsef(value.PosOf(key, play.Pos), "Invalid vars_prompt data structure, found unsupported key '%s'", value.Text(key))
			}
		}
	}
	return nil
}
