package journal

import (
	"fmt"
	"slices"

	"playc/ir"
)

// Note is something that holds for some hosts.
type Note struct {
	Text  string
	Hosts []string
}

// Outlook is what a rehearsal has found.
type Outlook struct {
	Starts   []Note   // where hosts go on
	Changes  []Note   // how the playbook differs on the way there
	Unwound  []string // the hosts on which an always section ran after they had stopped
	Refusals []Note   // why hosts cannot

	started map[string]bool
}

func note(notes *[]Note, host, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	at := slices.IndexFunc(*notes, func(n Note) bool { return n.Text == text })
	if at < 0 {
		at, *notes = len(*notes), append(*notes, Note{Text: text})
	}
	if hosts := &(*notes)[at].Hosts; len(*hosts) == 0 || (*hosts)[len(*hosts)-1] != host {
		*hosts = append(*hosts, host)
	}
}

// Outlook comes after a rehearsal, in which hosts have followed their tracks and gone no further.
func (j *Journal) Outlook() *Outlook {
	o := &Outlook{started: map[string]bool{}}
	for _, p := range j.plays {
		for _, host := range p.leftOut {
			note(&o.Changes, host, "new to the play '%s', and left out of it", p.Title())
		}
		for _, host := range p.Hosts() {
			t := p.tracks[host]
			if p.absent[host] && t.stop != nil {
				note(&o.Changes, host, "no longer selected by the play '%s', and left unfinished", p.Title())
			} else if !p.absent[host] {
				o.add(t, p.Title())
			}
		}
	}
	return o
}

// Title is the play's name, or else its hosts.
func (p *Play) Title() string {
	if p.mark.title == "" {
		return playMarks([]*ir.Play{p.Written})[0].title
	}
	return p.mark.title
}

func (o *Outlook) add(t *Track, play string) {
	if why := t.lost(); why != "" {
		note(&o.Refusals, t.host, "%s", why)
		return
	}
	for _, e := range t.entries {
		switch p := t.places.all[e.place]; {
		case p.fn == nil && t.places.firstGone(e.place) == p:
			note(&o.Changes, t.host, "the task '%s' has run, and is gone", p.title)
		case p.now != nil && p.now.digest != p.digest && t.places.within(e.place, t.anchor()) < 0:
			note(&o.Changes, t.host, "the task '%s' has been edited, and is not run again", p.title)
		}
	}
	for _, at := range t.passed {
		// A meta action may have ended a host before a task that others had come to.
		if p := t.places.all[at]; (!p.task().Implicit || p.gathers) && (p.now == nil || !t.Finished()) {
			note(&o.Changes, t.host, "the task '%s' is new or moved, and is passed over", titleOf(p.task()))
		}
	}
	if !t.live || o.started[t.host] {
		return
	}
	if o.started[t.host] = true; t.stop != nil && t.stop.unwound {
		o.Unwound = append(o.Unwound, t.host)
	}
	switch anchor := t.anchor(); {
	case anchor == nowhere:
		note(&o.Starts, t.host, "at the start of the play '%s'", play)
	case t.stop.place == nowhere:
		note(&o.Starts, t.host, "after '%s'", t.places.all[anchor].title)
	default:
		p, rest := t.places.all[anchor], ""
		if p.now.digest != p.digest {
			rest = ", which has been edited"
		}
		if n := len(t.stop.Items); n > 0 {
			rest += fmt.Sprintf(", less its finished items (%d)", n)
		}
		if len(t.stop.Flights) > 0 {
			rest += ", which was in flight"
		}
		note(&o.Starts, t.host, "at '%s'%s", p.title, rest)
	}
}
