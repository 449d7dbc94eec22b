package journal

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"playc/ir/value"
	"playc/ir/value/wire"
	"playc/vm/play"
)

type decoder struct {
	*wire.Decoder
	astray  bool     // a number names no place
	lacking []string // the variables that the environment no longer completes
}

// Decode reads what Encode wrote, in this release or an earlier one.
func Decode(data []byte) (*Journal, error) {
	d := &decoder{Decoder: wire.NewDecoder(data)}
	d.Authored, d.MaxItems = true, math.MaxInt
	if version := d.Uint(); version > format {
		return nil, fmt.Errorf("its journal has format %d, and this playc reads up to %d", version, format)
	}
	j := &Journal{complete: d.Bool(), Files: d.Texts()}
	for number := range d.Count() {
		j.plays = append(j.plays, d.play(number))
	}
	j.Withheld = slices.Compact(slices.Sorted(slices.Values(append(d.Texts(), d.lacking...))))
	if err := d.Finish(); err != nil {
		return nil, fmt.Errorf("its journal is damaged: %w", err)
	} else if d.astray {
		return nil, errors.New("its journal is damaged: it names a task that it lacks")
	}
	for _, p := range j.plays {
		for _, t := range p.tracks {
			t.rewind()
		}
	}
	return j, nil
}

func (d *decoder) number() int { return int(d.Int()) }

// place checks the number of a place, of which there are so many.
func (d *decoder) place(number, least int64, count int) int32 {
	if number < least || number >= int64(count) {
		d.astray = true
	}
	return int32(number)
}

func (d *decoder) mark() mark {
	key, title := d.Text(), d.Text()
	m := mark{identity: identity{key, uint32(d.Int())}, title: title, ordinal: d.number(), twins: d.number(), rank: d.number(), same: d.number()}
	d.astray = d.astray || m.ordinal < 0
	return m
}

// optional reads a value for which Omit means none.
func (d *decoder) optional() value.Value {
	if v := d.restore(d.Value()); v != value.Omit {
		return v
	}
	return nil
}

// dict reads a mapping. One that was withheld whole is empty.
func (d *decoder) dict() *value.Dict {
	dict, _ := d.restore(d.Value()).(*value.Dict)
	return dict.Copy()
}

func (d *decoder) list() []value.Value {
	list, _ := d.restore(d.Value()).(*value.List)
	return list.Items()
}

func (d *decoder) play(number int) *Play {
	p := &Play{Number: number, mark: d.mark(), Prompted: d.Dict(), tracks: map[string]*Track{}}
	for range d.Count() {
		p.batches = append(p.batches, d.Texts())
	}
	p.places.stored = map[frame][]int32{}
	for i := range d.Count() {
		at := &place{frame: frame{d.place(d.Int(), nowhere, i), d.number()}, handler: d.Bool(), gathers: d.Bool(), mark: d.mark()}
		d.astray = d.astray || at.handler && at.parent == nowhere
		p.places.all, p.places.stored[at.frame] = append(p.places.all, at), append(p.places.stored[at.frame], int32(i))
	}
	for range d.Count() {
		t := &Track{host: d.Text(), places: &p.places, answered: map[int][]string{}}
		d.track(t)
		p.tracks[t.host] = t
	}
	return p
}

func (d *decoder) track(t *Track) {
	for range d.Count() {
		at, bits := d.place(int64(d.Uint()), 0, len(t.places.all)), d.Uint()
		e := entry{place: at, passed: bits&passedBit != 0, verdict: play.Verdict{
			Status: min(play.Status(bits%ignoredBit), play.Lost), Ignored: bits&ignoredBit != 0, Rescued: bits&rescuedBit != 0, NoLog: bits&noLogBit != 0, Idle: bits&idleBit != 0,
		}}
		if bits&memoBit != 0 {
			e.memo = &play.Memo{Verdict: e.verdict, Registered: d.optional(), Owed: d.list(), Traces: d.traces()}
			if d.Bool() {
				e.memo.Failure = new(d.trace())
			}
		}
		t.entries = append(t.entries, e)
	}
	for range d.Count() {
		after := d.number()
		t.answered[after] = d.Texts()
	}
	if !d.Bool() {
		return
	}
	t.stop = &Stop{place: d.place(d.Int(), nowhere, len(t.places.all)), Failed: d.Bool(), noLog: d.Bool(), unwound: d.Bool(), Registered: d.optional(), Owed: d.list(), Items: d.traces()}
	for range d.Count() {
		t.stop.Flights = append(t.stop.Flights, Flight{d.restore(d.Value()), d.Text(), d.Text()})
	}
}

func (d *decoder) traces() (traces []play.Trace) {
	for range d.Count() {
		traces = append(traces, d.trace())
	}
	return traces
}

func (d *decoder) trace() play.Trace {
	t := play.Trace{
		Action: d.Text(), FactsOf: d.Text(), Data: d.dict(), Args: d.dict(), Label: d.restore(d.Value()), Notify: d.list(),
		Index: max(0, d.number()), Cacheable: d.Bool(), NoLog: d.Bool(), Last: d.Bool(),
	}
	for range d.Count() {
		target := play.Target{Name: d.Text(), Args: d.dict()}
		if d.Bool() {
			target.Item = d.dict()
		}
		t.Targets = append(t.Targets, target)
	}
	return t
}
