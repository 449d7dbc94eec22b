package playbook

import (
	"cmp"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
)

func notTasks(section string, data value.Value, pos diag.Pos) error {
	return diag.Parsef(value.PosOf(data, pos), "%s must be given as a list, not a %s", section, data.TypeName()).WithHint("start each task with '- '").
		Formerly("A malformed block was encountered while loading %s: %s should be a list or None", section, cmp.Or(number(data), "this"))
}

// number spells v if it is one. Anything else might be a secret.
func number(v value.Value) string {
	if value.IsNumber(v) {
		return value.Text(v)
	}
	return ""
}

// Tasks parses a list of tasks or handlers. pos stands in where data has no position.
func (p Parser) Tasks(data value.Value, pos diag.Pos, handlers bool) ([]Node, error) {
	list, ok := data.(*value.List)
	if !ok && data != value.None {
		return nil, notTasks("tasks", data, pos)
	}
	nodes := make([]Node, 0, list.Len())
	for _, item := range list.Items() {
		if item == value.None {
			continue
		}
		d, ok := item.(*value.Dict)
		if !ok {
			return nil, diag.Parsef(value.PosOf(item, pos), "a task must be a mapping, not a %s", item.TypeName())
		}
		var node Node
		var err error
		if d.Has("block") || d.Has("rescue") || d.Has("always") {
			node, err = p.Block(d, pos, handlers)
		} else {
			node, err = p.task(p.withoutBareInclude(d, handlers), pos, handlers)
		}
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

// Block parses a block, or the keywords that an include applies.
func (p Parser) Block(d *value.Dict, outer diag.Pos, handlers bool) (*Block, error) {
	b := &Block{Header: newHeader(d, outer)}
	for _, e := range d.Entries() {
		var section *[]Node
		switch value.Text(e.Key) {
		case "block":
			section = &b.Body
		case "rescue":
			section = &b.Rescue
		case "always":
			section = &b.Always
		}
		var err error
		switch pos := value.PosOf(e.Key, b.Pos); {
		case section == nil:
			err = p.set(&b.Header, e.Key, e.Value, OnBlock, "Block")
		case e.Value == value.None:
			err = diag.Parsef(pos, "A malformed block was encountered: '%s' has no tasks", value.Text(e.Key))
		default:
			*section, err = p.Tasks(e.Value, pos, handlers)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(b.Body) == 0 && len(b.Rescue)+len(b.Always) > 0 {
		return nil, diag.Parsef(b.Pos, "'rescue' and 'always' cannot be used without 'block'")
	}
	return b, nil
}

func (p Parser) task(d *value.Dict, outer diag.Pos, handler bool) (*Task, error) {
	t := &Task{Header: newHeader(d, outer)}
	if err := p.action(t, d); err != nil {
		return nil, err
	}
	level, what := OnTask, "Task"
	if handler {
		level, what = OnHandler, "Handler"
	}
	if short := ShortName(t.Action.Text); short == "include_tasks" || short == "include_role" {
		level, what = OnInclude, "TaskInclude"
	}
	for _, e := range d.Entries() {
		var err error
		switch name := value.Text(e.Key); {
		case name == t.Action.Text || name == "action" || name == "local_action" || name == "args":
		case name == "loop" || strings.HasPrefix(name, "with_"):
			err = t.setLoop(name, e.Value)
		case name == "loop_control":
			t.LoopControl, err = p.loopControl(e.Value, value.PosOf(e.Key, t.Pos))
		case name == "listen" && handler:
			t.Keywords.Put(e.Key, e.Value)
		case name == "delegate_to" && d.Has("local_action"):
		case name == "async_val":
			t.Keywords.Set("async", e.Value)
		case p.Lenient && !allowed(name, level):
			p.warn(diag.Warnf(value.PosOf(e.Key, t.Pos), "Ignoring invalid attribute: %s", name))
		default:
			err = p.set(&t.Header, e.Key, e.Value, level, what)
		}
		if err != nil {
			return nil, err
		}
	}
	return t, checkInclude(t)
}

func (t *Task) setLoop(keyword string, v value.Value) error {
	lookup, with := strings.CutPrefix(keyword, "with_")
	switch {
	case v == value.None && with:
		return diag.Errorf(t.Pos, "you must specify a value when using %s", keyword)
	case v == value.None:
		return nil
	case t.Loop != nil && with:
		return diag.Errorf(t.Pos, "duplicate loop in task: %s", lookup)
	}
	if t.Loop = v; with {
		t.LoopWith = lookup
		if s, ok := v.(value.Str); ok {
			t.Loop = piece(s, strings.TrimSpace(s.Text))
		}
	}
	return nil
}

func (p Parser) loopControl(v value.Value, pos diag.Pos) (*value.Dict, error) {
	d, ok := v.(*value.Dict)
	if !ok {
		return nil, diag.Parsef(pos, "the `loop_control` value must be specified as a dictionary and cannot be a variable itself (though it can contain variables)")
	}
	h := newHeader(d, pos)
	for _, e := range d.Entries() {
		if err := p.set(&h, e.Key, e.Value, OnLoopControl, "LoopControl"); err != nil {
			return nil, err
		}
	}
	return h.Keywords, nil
}
