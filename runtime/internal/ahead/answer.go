package ahead

import (
	"fmt"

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
	arrived chan struct{}
	result  *value.Dict // nil is "unknown"
	err     error
}

func inBackground(ask func() (*value.Dict, error)) *answer {
	a := &answer{arrived: make(chan struct{})}
	go func() {
		defer close(a.arrived)
		a.result, a.err = ask()
	}()
	return a
}
