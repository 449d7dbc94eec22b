package ahead

import (
	"fmt"
	"time"

	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/transport"
)

// probeKey is a whole request.
type probeKey struct {
	target  transport.Target
	request string
}

func keyOf(target transport.Target, r *module.Request) probeKey {
	text := fmt.Appendf(nil, "%s %s %q %q %t %t %t %s", r.Module, r.Called, r.Env, r.Dir, r.Check, r.Diff, r.NoLog, value.Repr(r.Args))
	for _, source := range r.Sources {
		text = fmt.Appendf(text, " %d %s", source.Size, source.SHA1)
	}
	return probeKey{target, string(text)}
}

// answer is one probe's. Each has its own, so that a task waits for no other.
type answer struct {
	asked   time.Time
	arrived chan struct{}
	result  *value.Dict // nil is "unknown"
	err     error
}

func newAnswer() *answer { return &answer{asked: time.Now(), arrived: make(chan struct{})} }

func (a *answer) give(result *value.Dict) {
	a.result = result
	close(a.arrived)
}

func (a *answer) isFresh() bool { return time.Since(a.asked) < answerLife }

func inBackground(ask func() (*value.Dict, error)) *answer {
	a := newAnswer()
	go func() {
		var result *value.Dict
		result, a.err = ask()
		a.give(result)
	}()
	return a
}

// replica is a copy of a result that shares no container with it, since whoever gets a result may change it.
func replica(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.Dict:
		d := value.NewDict(v.Len())
		for _, e := range v.Entries() {
			d.Put(e.Key, replica(e.Value))
		}
		return d
	case *value.List:
		l := value.NewList()
		for _, item := range v.Items() {
			l.Append(replica(item))
		}
		return l
	}
	return v
}
