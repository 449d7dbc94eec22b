package abstract

import (
	"playc/ir/value"
	"playc/vm/play"
)

// Journal is what one host's tasks have set, with the writes that a failure before them may yet put in doubt.
type Journal struct {
	own    map[slot]value.Value
	writes []write
}

// slot is a variable in one of the layers that tasks set.
type slot struct {
	layer play.Layer
	name  string
}

type write struct {
	layer  play.Layer
	key    value.Value
	clock  int
	before value.Value
}

// Own returns what the tasks have set a variable to.
func (j *Journal) Own(layer play.Layer, name string) (value.Value, bool) {
	v, set := j.own[slot{layer, name}]
	return v, set
}

// Remember notes what a variable held before the write at a step.
func (j *Journal) Remember(layer play.Layer, key value.Value, clock int, before value.Value) {
	j.writes = append(j.writes, write{layer, key, clock, before})
}

// Put sets a variable.
func (j *Journal) Put(stage Stage, layer play.Layer, key, v value.Value) {
	if j.own == nil {
		j.own = map[slot]value.Value{}
	}
	if j.own[slot{layer, value.Text(key)}] = v; layer == play.IncludeVars {
		stage.Include(oneEntry(key, v))
	} else {
		stage.Set(oneEntry(key, v))
	}
}

// DoubtSince lets each variable that was set from a step on also have what it had before the write at a clock.
func (j *Journal) DoubtSince(stage Stage, since int, either func(before, now value.Value, clock int) value.Value) {
	for len(j.writes) > 0 && j.writes[len(j.writes)-1].clock >= since {
		last := j.writes[len(j.writes)-1]
		j.writes = j.writes[:len(j.writes)-1]
		j.Put(stage, last.layer, last.key, either(last.before, j.own[slot{last.layer, value.Text(last.key)}], last.clock))
	}
}
