package play

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
)

// Notify passes on an outcome's notifications. It comes before the outcome is shown, since one that nothing answers ends the run there.
func (b *Batch) Notify(o *Outcome) error {
	if !slices.ContainsFunc(o.Attempts(), func(a Attempt) bool { return len(a.Notify) > 0 }) {
		return nil
	}
	changed := o.changed()
	if changed == Never {
		return nil
	}
	for _, a := range o.Attempts() {
		for _, name := range a.Notify {
			if r := max(changed, a.Reach); r != Never {
				if err := b.notify(o, Topic{name, r}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// notify keeps a notification for the next flush. One from a handler may still be answered in this flush.
func (b *Batch) notify(o *Outcome, topic Topic) error {
	h := o.Host
	if b.Run.Doubting {
		h.Doubts.Topics = addTopic(h.Doubts.Topics, Topic{topic.Name, Maybe})
	}
	switch {
	case !b.Run.Doubting && len(b.answering(topic.Name)) == 0:
		d := diag.Errorf(o.Task.Pos, "The requested handler '%s' was not found in either the main handlers list nor in the listening handlers list", value.Text(topic.Name))
		if !b.Run.MissingHandlers {
			return d
		}
		d.Severity = diag.Warning
		b.world.Tell(Problem{d})
	case flushAt(h.Stack) >= 0:
		b.wake(h, topic)
	default:
		h.Topics = addTopic(h.Topics, topic)
		b.world.Tell(Remark("Notification for handler " + value.Text(topic.Name) + " has been saved."))
	}
	return nil
}

func sameTopic(a, b value.Value) bool {
	return a == b || !isUnknown(a) && !isUnknown(b) && value.Text(a) == value.Text(b)
}

func addTopic(topics []Topic, topic Topic) []Topic {
	i := slices.IndexFunc(topics, func(t Topic) bool { return sameTopic(t.Name, topic.Name) })
	if i < 0 {
		return append(topics, topic)
	}
	topics[i].Reach = min(topics[i].Reach, topic.Reach)
	return topics
}

func (b *Batch) wake(h *Host, topic Topic) {
	for _, a := range b.answering(topic.Name) {
		r := max(topic.Reach, a.reach)
		if before, woken := h.Notified[a.handler.Index]; woken {
			h.Notified[a.handler.Index] = min(before, r)
			continue
		}
		if h.Notified == nil {
			h.Notified = map[int]Reach{}
		}
		h.Notified[a.handler.Index] = r
		b.world.Tell(Notified{h.Name, a.handler})
	}
}

// flush wakes the handlers for what the host has notified.
func (b *Batch) flush(h *Host, r Reach) {
	for i, topic := range h.Topics {
		b.wake(h, Topic{topic.Name, max(topic.Reach, r)})
		h.Topics[i].Reach = Maybe // for a later flush, if this one does not happen
		h.Owed = slices.DeleteFunc(h.Owed, func(owed value.Value) bool { return sameTopic(owed, topic.Name) })
	}
	if h.Flushing = r; r == Certain {
		h.Topics = nil
	}
}

// answering returns the handlers that a notification reaches: one with that name, and all that listen to it.
func (b *Batch) answering(topic value.Value) []answer {
	if found, ok := b.byTopic[value.Text(topic)]; ok && !isUnknown(topic) {
		return found
	}
	searched := slices.Clone(b.Handlers)
	slices.SortStableFunc(searched, func(x, y *Handler) int { return cmp.Compare(y.Group, x.Group) })
	var found []answer
	for _, h := range searched {
		if !b.render(h) {
			continue
		}
		r := max(h.Reach, b.called(h, h.name, topic))
		if r == Never {
			continue
		}
		if found = append(found, answer{h, max(r, min(Maybe, When(len(found) == 0)))}); r == Certain {
			break
		}
	}
	listening := map[string]Reach{} // of equal names, only the first answers
	for _, h := range searched {
		if len(h.Listen) == 0 {
			continue
		}
		r := Never
		for _, listen := range h.Listen {
			r = min(r, max(h.Reach, b.called(h, listen, topic)))
		}
		earlier, taken := listening[h.Name()]
		if unnamed := h.Name() == "" || h.name != nil && isUnknown(h.name); r == Never || taken && earlier == Certain && !unnamed {
			continue
		} else if taken && h.Name() != "" {
			r = Maybe
		}
		listening[h.Name()], found = r, append(found, answer{h, r})
	}
	if b.byTopic == nil {
		b.byTopic = map[string][]answer{}
	}
	if !isUnknown(topic) {
		b.byTopic[value.Text(topic)] = found
	}
	return found
}

// called is whether topic is name, on its own or after the handler's role.
func (b *Batch) called(h *Handler, name, topic value.Value) Reach {
	r := b.world.Same(name, topic)
	if role := h.Task().Scope.Role; role != nil && !isUnknown(name) && (isUnknown(topic) || strings.Contains(value.Text(topic), " : ")) {
		for _, prefix := range []string{role.Name, role.FullName()} {
			r = min(r, b.world.Same(value.String(prefix+" : "+value.Text(name)), topic))
		}
	}
	return r
}

// render renders a handler's name, with variables that belong to no host. It reports whether it has one.
func (b *Batch) render(h *Handler) bool {
	if task := h.Task(); h.name == nil {
		name, err := task.Name, error(nil)
		if value.IsLazy(name) {
			name, err = b.world.Render(Where{Scope: task.Scope, Items: h.Items}, name)
		}
		if err != nil {
			if len(h.Listen) == 0 {
				b.world.Tell(Problem{diag.Warnf(task.Pos, "Handler '%s' is unusable because it has no listen topics and the name could not be templated "+
					"(host-specific variables are not supported in handler names). The error: %v", value.TextOrEmpty(task.Name), err)})
			}
			return false
		}
		h.name = name
	}
	return value.TextOrEmpty(h.name) != ""
}

// Titled notes the name under which a step is shown. In the reference that becomes a handler's name for good,
// so it is no longer one of a kind with the handlers whose names still cannot be rendered.
func (b *Batch) Titled(s *Step, name string) {
	host := s.Hosts[0]
	if at := flushAt(host.Stack); at >= 0 {
		if h := b.Handlers[host.Stack[at].Order]; h.name == nil && h.Task() == s.Task && value.IsLazy(s.Task.Name) {
			h.name, b.byTopic = value.String(name), nil
		}
	}
}

// noteUnfinished keeps what a task that did not end well would have notified. A loop that fails
// notifies nobody, though its first items have changed the host.
func (h *Host) noteUnfinished(o *Outcome) {
	if h.CutOff = o.InFlight && !o.Ignored; o.Fatal == nil && o.Status < Failed || o.Ignored || o.Rescued {
		return
	}
	for _, a := range o.Items {
		if statusOf(a.Data, nil) == Changed {
			h.Owed = append(h.Owed, a.Notify...)
		}
	}
	h.Owed = append(h.Owed, o.inFlightNotify...)
}

// Due lists the handlers that a host was to run and has not, in their order.
func (b *Batch) Due(h *Host) []*Handler {
	due := maps.Clone(h.Notified)
	if due == nil {
		due = map[int]Reach{}
	}
	names := slices.Clone(h.Owed)
	for _, topic := range h.Topics {
		names = append(names, topic.Name)
	}
	for _, name := range names {
		for _, a := range b.answering(name) {
			due[a.handler.Index] = a.reach
		}
	}
	if at := flushAt(h.Stack); at >= 0 && h.State != Ended && !h.CutOff {
		due[h.Stack[at].Order] = Certain
	}
	var handlers []*Handler
	for _, index := range slices.Sorted(maps.Keys(due)) {
		handlers = append(handlers, b.Handlers[index])
	}
	return handlers
}
