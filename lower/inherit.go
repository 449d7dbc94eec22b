package lower

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/playbook"
)

// settings returns the values that a task has for a keyword, its own first and the play's last.
func settings(scope *ir.Scope, keyword string) []value.Value {
	inherited := playbook.FindKeyword(keyword).Inheritance != playbook.NotInherited
	var found []value.Value
	for s := scope; s != nil; s = s.Parent {
		if v, ok := s.Keywords.Get(keyword); ok {
			found = append(found, v)
		}
		if !inherited {
			break
		}
	}
	return found
}

// Accumulated returns the items of a keyword whose values add up, the play's first.
func Accumulated(scope *ir.Scope, keyword string) []value.Value {
	var items []value.Value
	for _, v := range slices.Backward(settings(scope, keyword)) {
		items = append(items, value.Listed(v)...)
	}
	return slices.DeleteFunc(items, func(v value.Value) bool { return v == value.None })
}

func texts(items []value.Value) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = value.Text(item)
	}
	return out
}

// collections returns the collections in which a scope's short names are looked for.
func collections(scope *ir.Scope) []string {
	if found := settings(scope, "collections"); len(found) > 0 {
		return texts(value.Listed(found[0]))
	}
	return nil
}

func (u *unit) tags(scope *ir.Scope) ([]value.Value, error) {
	var tags []value.Value
	for _, tag := range Accumulated(scope, "tags") {
		rendered, err := u.static(scope, tag)
		if err != nil {
			return nil, diag.Errorf(value.PosOf(tag, scope.Pos), "a tag cannot be rendered: %w", err).
				WithHint("tags are chosen before any host is known, so they can only use the play's variables and extra variables")
		}
		tags = append(tags, value.Listed(rendered)...)
	}
	return tags, nil
}

// selected applies --tags and --skip-tags to a task's tags.
func (o *Options) selected(tags []value.Value) bool {
	tagged := slices.ContainsFunc(tags, func(tag value.Value) bool { return value.Text(tag) != "untagged" })
	// As in the reference, a tag that YAML reads as a number matches no text.
	has := func(name string) bool {
		return !tagged && name == "untagged" || slices.ContainsFunc(tags, func(tag value.Value) bool { return value.Equal(tag, value.String(name)) })
	}
	only, skip := o.Tags, o.SkipTags
	broadly := len(only) == 0 || slices.Contains(only, "all") || tagged && slices.Contains(only, "tagged")
	if wanted := has("always") || slices.ContainsFunc(only, has) || broadly && !has("never"); !wanted {
		return false
	}
	if slices.Contains(skip, "all") {
		return has("always") && !slices.Contains(skip, "always")
	}
	return !slices.ContainsFunc(skip, has) && (!tagged || !slices.Contains(skip, "tagged"))
}

// moduleDefaults maps the full name of each action to its layers of default arguments, weakest first.
func (u *unit) moduleDefaults(scope *ir.Scope) (*value.Dict, error) {
	groups, direct := &value.Dict{}, &value.Dict{}
	for _, layer := range Accumulated(scope, "module_defaults") {
		for _, e := range layer.(*value.Dict).Entries() {
			name := value.Text(e.Key)
			if strings.HasPrefix(name, "group/") {
				groups.Put(e.Key, e.Value)
				continue
			}
			action, err := u.Catalog.Action(name, nil)
			if err != nil {
				return nil, diag.Parsef(value.PosOf(e.Key, scope.Pos), "Could not resolve action %s in module_defaults", name)
			}
			direct.Set(action.Name, e.Value)
			if short, own := strings.CutPrefix(action.Name, "ansible.legacy."); own { // they also hold for what the user's own hides
				direct.Set("ansible.builtin."+short, e.Value)
			}
		}
	}
	byAction := &value.Dict{}
	add := func(action string, defaults value.Value) {
		if defaults != value.None {
			byAction.Set(action, value.NewList(slices.Concat(value.Listed(byAction.At(action)), []value.Value{defaults})...))
		}
	}
	for _, e := range groups.Entries() {
		members, err := u.Catalog.Group(strings.TrimPrefix(value.Text(e.Key), "group/"))
		if err != nil {
			return nil, diag.Parsef(value.PosOf(e.Key, scope.Pos), "Error loading module_defaults: %w", err)
		}
		for _, action := range members {
			add(action, e.Value)
		}
	}
	for action, defaults := range direct.All() {
		add(action, defaults)
	}
	return byAction, nil
}

// WrittenKeywords gives every keyword of a task as it is written or inherited, and None for one that is not set.
func WrittenKeywords(task *ir.Task) *value.Dict {
	fields := value.NewDict(48)
	for _, name := range playbook.KeywordNames(playbook.OnTask) {
		switch found := settings(task.Scope, name); {
		case name == "local_action":
		case playbook.FindKeyword(name).Inheritance == playbook.Extended || name == "changed_when" || name == "failed_when" || name == "until":
			fields.Set(name, value.NewList(Accumulated(task.Scope, name)...))
		default:
			fields.Set(name, append(found, value.None)[0])
		}
	}
	return fields
}
