package engine

import (
	"cmp"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/event"
	"playc/runtime/vars"
)

// handler is one entry of a play's table.
type handler struct {
	*ir.Handler
	index, group int
	items        []*value.Dict // of the includes that brought it in
	name         string
	named        bool // name is rendered
}

func (h *handler) task() *ir.Task { return h.Body.Tasks[0] }

// shownName is the name as far as a search has rendered it.
func (h *handler) shownName() string { return cmp.Or(h.name, text(h.task().Name)) }

// handlerTable holds a play's handlers in the order in which they run. include_role extends it.
type handlerTable struct {
	all     []*handler
	byTopic map[string][]*handler
}

func (t *handlerTable) add(handlers []*ir.Handler, items []*value.Dict) {
	base := len(t.all)
	for _, h := range handlers {
		t.all, t.byTopic = append(t.all, &handler{Handler: h, index: len(t.all), group: base + h.Group, items: items}), nil
	}
}

// answering returns the handlers that a notification reaches: one with that name, and all that listen to it.
func (b *batch) answering(topic string) []*handler {
	table := &b.handlers
	if known, ok := table.byTopic[topic]; ok {
		return known
	}
	searched := slices.Clone(table.all)
	slices.SortStableFunc(searched, func(x, y *handler) int { return cmp.Compare(y.group, x.group) })
	var found []*handler
	if i := slices.IndexFunc(searched, func(h *handler) bool { return b.named(h) && h.name != "" && h.called(h.name, topic) }); i >= 0 {
		found = append(found, searched[i])
	}
	listening := map[string]bool{}
	for _, h := range searched {
		if slices.ContainsFunc(h.Listen, func(v value.Value) bool { return h.called(value.Text(v), topic) }) {
			if name := h.shownName(); name == "" || !listening[name] {
				listening[name], found = true, append(found, h)
			}
		}
	}
	if table.byTopic == nil {
		table.byTopic = map[string][]*handler{}
	}
	table.byTopic[topic] = found
	return found
}

// called reports whether topic is name, on its own or after the handler's role.
func (h *handler) called(name, topic string) bool {
	role := h.task().Scope.Role
	return topic == name || role != nil && (topic == role.Name+" : "+name || topic == role.FullName()+" : "+name)
}

// named renders a handler's name, with variables that belong to no host.
func (b *batch) named(h *handler) bool {
	if h.named {
		return true
	}
	name := h.task().Name
	if value.IsLazy(name) {
		view, err := b.view(b.ctx, vars.Place{Play: b.play, Scope: h.task().Scope, Items: h.items})
		if err == nil {
			name, err = view.Env().Resolve(name)
		}
		if err != nil {
			if len(h.Listen) == 0 {
				b.out.warn(diag.Warnf(h.task().Pos, "Handler '%s' is unusable because it has no listen topics and the name could not be templated "+
					"(host-specific variables are not supported in handler names). The error: %v", text(h.task().Name), err))
			}
			return false
		}
	}
	h.name, h.named = text(name), true
	return true
}

// notify keeps a notification for the next flush. One from a handler may still be answered in this flush.
func (b *batch) notify(f *frame, task *ir.Task, topic string) error {
	switch {
	case len(b.answering(topic)) == 0:
		d := diag.Errorf(task.Pos, "The requested handler '%s' was not found in either the main handlers list nor in the listening handlers list", topic)
		if b.options.Config.Bool("ERROR_ON_MISSING_HANDLER") {
			return d
		}
		d.Severity = diag.Warning
		b.out.warn(d)
	case f.inHandler():
		b.wake(f, topic)
	default:
		if !slices.Contains(f.topics, topic) {
			f.topics = append(f.topics, topic)
		}
		if b.settings.verbosity >= 2 {
			b.out.message(2, "Notification for handler "+topic+" has been saved.")
		}
	}
	return nil
}

func (b *batch) wake(f *frame, topic string) {
	for _, h := range b.answering(topic) {
		if f.notified[h] {
			continue
		}
		if f.notified == nil {
			f.notified = map[*handler]bool{}
		}
		f.notified[h] = true
		b.out.emit(&event.Event{Kind: event.Notified, Play: b.event, Host: f.name, Task: b.describeTask(h.task(), h.shownName())})
	}
}

// enterHandler opens the first notified handler from index on, if there is one.
func (b *batch) enterHandler(f *frame, index int, flush *ir.Scope) bool {
	var next *handler
	for h := range f.notified {
		if h.index >= index && (next == nil || h.index < next.index) {
			next = h
		}
	}
	if next == nil {
		return false
	}
	delete(f.notified, next)
	f.stack = append(f.stack, activation{fn: next.Body, order: next.index, items: next.items, flush: flush})
	return true
}
