package sidecar

import (
	"playc/ir/value"
	"playc/vm"
)

// Members stands in for the templates within a call's arguments. Each is rendered when the plugin
// reads it, so a lookup in a member that nothing reads does not run. One that comes back unread is a template again.
type Members struct {
	Env       vm.Env
	templates []value.Value
}

// member is a template's place among Members.
type member int

func (member) TypeName() string { return "str" }

// Withhold returns v with a stand-in for each template among its members.
func (m *Members) Withhold(v value.Value) value.Value {
	if !value.IsLazy(v) {
		return v
	}
	switch v := v.(type) {
	case *value.List:
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = m.Withhold(item)
		}
		return v.Like(items)
	case *value.Dict:
		d := value.NewDict(v.Len())
		for _, e := range v.Entries() {
			d.Put(e.Key, m.Withhold(e.Value))
		}
		return d
	}
	m.templates = append(m.templates, v)
	return member(len(m.templates) - 1)
}

func (m *Members) template(index value.Value) value.Value {
	if i, ok := value.AsInt(index); ok && m != nil && 0 <= i && i < int64(len(m.templates)) {
		return m.templates[i]
	}
	return value.NewUndefined("the arguments of an earlier call are gone")
}

func (m *Members) render(index value.Value) value.Value {
	template := m.template(index)
	if !value.IsLazy(template) {
		return template
	}
	return m.Withhold(m.Env.Open(template, 0))
}
