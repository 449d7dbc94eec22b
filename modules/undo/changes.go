package undo

import (
	"os"
	"path"
	"strings"
)

// change is all that a run has done to one path.
type change struct {
	name        string
	first, last state
	steps       []int
	unfinished  bool // the last step did not get to say how it left the path
	meddled     bool // something else changed it between two steps
	noLog       bool
}

// switched is all that a run has done to one service.
type switched struct {
	name        string
	first, last bool // whether it ran
}

// changes is a store, read.
type changes struct {
	paths    map[string]*change
	services []*switched
	steps    []int // all that are there
}

func readChanges(dir string) (*changes, error) {
	all := &changes{paths: map[string]*change{}}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), stepEnding) {
			continue
		}
		notes, err := readStep(path.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		} else if len(notes) > 0 {
			all.add(notes[0], notes[1:])
		}
	}
	return all, err
}

func (all *changes) add(step note, notes []note) {
	all.steps = append(all.steps, step.number)
	before, after := map[string]state{}, map[string]state{}
	for _, n := range notes {
		switch n.kind {
		case pathBefore: // a second one adds the content to the first
			before[n.name] = n.state
		case pathAfter:
			after[n.name] = n.state
		case serviceBefore:
			all.service(n).last = !n.flag // unless the step says otherwise
		case serviceAfter:
			all.service(n).last = n.flag
		case opening:
		}
	}
	for name, was := range before {
		now, finished := after[name]
		if finished && now.same(was) {
			continue
		}
		c := all.paths[name]
		if c == nil {
			c = &change{name: name, first: was, last: was}
			all.paths[name] = c
		}
		c.meddled = c.meddled || !c.unfinished && !c.last.sameContent(was)
		if c.first.kind == was.kind && c.first.sum == "" { // so far only its attributes have changed
			c.first.sum, c.first.copy = was.sum, was.copy
		}
		if now.sum == "" && now.kind == c.last.kind {
			now.sum = c.last.sum
		}
		c.last, c.unfinished, c.steps, c.noLog = now, !finished, append(c.steps, step.number), c.noLog || step.flag
	}
}

func (all *changes) service(n note) *switched {
	for _, s := range all.services {
		if s.name == n.name {
			return s
		}
	}
	all.services = append(all.services, &switched{name: n.name, first: n.flag})
	return all.services[len(all.services)-1]
}
