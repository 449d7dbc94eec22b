package journal

import (
	"cmp"
	"maps"
	"slices"

	"playc/ir"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/ir/value/wire"
	"playc/runtime/mask"
	"playc/vm/play"
)

// format is that of what Encode writes. Decode must go on reading each earlier one.
const format = 1

type encoder struct {
	wire.Encoder
	sieve
	marks map[*ir.Func][]mark
}

// Encode returns the journal as bytes, and sets Withheld. Text from hosts has no origin there either, and so stays data.
// It leaves out the secrets or, if the caller seals the bytes, only those that are logins. With needs, it leaves out all other variables.
func (j *Journal) Encode(secrets *mask.Set, sealed bool, needs *Needs) ([]byte, error) {
	if sealed {
		secrets = secrets.Logins()
	}
	e := &encoder{wire.Encoder{Authored: true}, sieve{secrets: secrets, sealed: sealed, names: map[string]bool{}, needs: needs}, map[*ir.Func][]mark{}}
	if !sealed {
		e.mentioned = mask.WordsIn(j.Files)
		e.environ, e.borrowed = e.mentioned.Environment()
	}
	e.Uint(format)
	e.Bool(j.complete)
	e.Texts(j.Files)
	e.Count(len(j.plays))
	marks := playMarks(j.written)
	for _, p := range j.plays {
		if at := slices.Index(j.written, p.Written); at >= 0 {
			p.mark = marks[at]
		}
		e.play(p)
	}
	delete(e.names, "")
	j.Withheld = slices.Sorted(maps.Keys(e.names))
	e.Texts(j.Withheld)
	return e.Finish()
}

func (e *encoder) mark(m mark) {
	e.Text(m.key)
	e.Text(e.secrets.Text(m.title))
	for _, n := range [...]int{int(m.digest), m.ordinal, m.twins, m.rank, m.same} {
		e.Int(int64(n))
	}
}

func (e *encoder) play(p *Play) {
	e.mark(p.mark)
	answers := value.NewDict(p.Prompted.Len())
	for name, v := range p.Prompted.All() {
		if kept, isText := e.sift(v, "", mask.Name(name)).(value.Str); isText && !secret.IsLogin(name) { // any other is asked for again
			answers.Set(name, kept)
		}
	}
	e.Value(answers)
	e.Count(len(p.batches))
	for _, batch := range p.batches {
		e.Texts(batch)
	}
	e.Count(len(p.places.all))
	for _, at := range p.places.all {
		e.Int(int64(at.parent))
		e.Int(int64(at.nth))
		e.Bool(at.handler)
		e.Bool(at.gathers)
		if at.fn == nil {
			e.mark(at.mark)
			continue
		} else if e.marks[at.fn] == nil {
			e.marks[at.fn] = taskMarks(at.fn.Tasks)
		}
		e.mark(e.marks[at.fn][at.index])
	}
	hosts := p.Hosts()
	e.Count(len(hosts))
	for _, host := range hosts {
		e.Text(host)
		e.track(p.tracks[host])
	}
}

// The bits of an entry, above the three of its status.
const (
	ignoredBit = 8 << iota
	rescuedBit
	noLogBit
	idleBit
	passedBit
	memoBit
)

func bit(set bool, which uint64) uint64 {
	if set {
		return which
	}
	return 0
}

func (e *encoder) track(t *Track) {
	t.settle()
	e.Count(len(t.entries))
	for _, entry := range t.entries {
		v := entry.verdict
		entry.unfold()
		e.Uint(uint64(entry.place))
		e.Uint(uint64(v.Status) | bit(v.Ignored, ignoredBit) | bit(v.Rescued, rescuedBit) | bit(v.NoLog, noLogBit) | bit(v.Idle, idleBit) | bit(entry.passed, passedBit) | bit(entry.memo != nil, memoBit))
		if entry.memo != nil {
			e.memo(entry.memo, t.places.all[entry.place])
		}
	}
	e.Count(len(t.answered))
	for _, after := range slices.Sorted(maps.Keys(t.answered)) {
		e.Int(int64(after))
		e.Texts(t.answered[after])
	}
	if e.Bool(t.stop != nil); t.stop != nil {
		e.stop(t.stop, t.places)
	}
}

// registerOf names the variable that gets the result of the task at a place.
func registerOf(at *place, registered value.Value) string {
	if at.fn == nil || registered == nil {
		return "a registered result"
	}
	return at.task().Register()
}

func (e *encoder) memo(m *play.Memo, at *place) {
	e.Value(e.variable(m.Registered, registerOf(at, m.Registered), m.NoLog))
	e.Value(e.sift(value.NewList(m.Owed...), "notify", false))
	var traces []play.Trace
	for i, t := range m.Traces {
		if i+1 == len(m.Traces) || !supersedes(&m.Traces[i+1], &t) {
			traces = append(traces, t)
		}
	}
	e.Count(len(traces))
	for _, t := range traces {
		lasting := value.NewDict(1)
		for _, key := range play.LastingKeys {
			if v, ok := t.Data.Get(key); ok {
				lasting.Set(key, v)
			}
		}
		if t.Data = lasting; len(t.Targets) == 0 {
			t.Label = nil
		}
		e.trace(t, "")
	}
	if e.Bool(m.Failure != nil); m.Failure != nil {
		failure := *m.Failure
		failure.NoLog = m.NoLog || e.needs != nil && !e.needs.words["ansible_failed_result"] && !e.needs.words["ansible_failed_task"]
		e.trace(failure, "ansible_failed_result")
	}
}

// supersedes reports whether an item of a set_fact sets anew all that the one before has set.
// A value that a loop builds up is then stored once, and not in each of its versions.
func supersedes(later, earlier *play.Trace) bool {
	set, _ := earlier.Data.At("ansible_facts").(*value.Dict)
	anew, _ := later.Data.At("ansible_facts").(*value.Dict)
	return earlier.Action == ir.SetFactAction && later.Action == ir.SetFactAction && len(earlier.Notify) == 0 &&
		earlier.FactsOf == later.FactsOf && earlier.Cacheable == later.Cacheable && earlier.NoLog == later.NoLog &&
		slices.EqualFunc(set.Keys(), anew.Keys(), value.Equal)
}

func (e *encoder) trace(t play.Trace, name string) {
	e.Text(t.Action)
	e.Text(t.FactsOf)
	e.Value(e.sift(t.Data.Copy(), name, t.NoLog))
	e.Value(e.sift(t.Args.Copy(), name, t.NoLog))
	e.Value(e.sift(cmp.Or(t.Label, value.None), "", t.NoLog))
	e.Value(e.sift(value.NewList(t.Notify...), "notify", false))
	e.Int(int64(t.Index))
	e.Bool(t.Cacheable)
	e.Bool(t.NoLog)
	e.Bool(t.Last)
	e.Count(len(t.Targets))
	for _, target := range t.Targets {
		e.Text(e.secrets.Text(target.Name))
		e.Value(e.sift(target.Args.Copy(), "", false))
		if e.Bool(target.Item != nil); target.Item != nil {
			e.Value(e.sift(target.Item, "", t.NoLog))
		}
	}
}

func (e *encoder) stop(s *Stop, in *places) {
	name := ""
	if s.place != nowhere && s.Registered != nil {
		name = registerOf(in.all[s.place], s.Registered)
	}
	e.Int(int64(s.place))
	e.Bool(s.Failed)
	e.Bool(s.noLog)
	e.Bool(s.unwound)
	e.Value(e.sift(s.Registered, "", s.noLog))
	e.Value(e.sift(value.NewList(s.Owed...), "notify", false))
	e.Count(len(s.Items))
	for _, item := range s.Items {
		e.trace(item, name)
	}
	e.Count(len(s.Flights))
	for _, f := range s.Flights {
		e.Value(e.sift(f.Item, "", s.noLog))
		e.Text(f.Call)
		e.Text(f.Receipt)
	}
}
