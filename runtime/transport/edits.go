package transport

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"playc/ir/value"
	"playc/modules"
	"playc/modules/foreign"
	"playc/modules/module"
)

// edits keeps hosts that share a machine from editing one thing at once, where each would write over what the other has added.
// The reference races too, but its tasks are slow and its edits short, so it seldom loses.
type edits struct {
	mu   sync.Mutex
	busy map[edit]chan struct{} // closed when the edit is over
}

type edit struct {
	machine, subject string
}

// begin waits until nothing else edits what the request may.
func (e *edits) begin(ctx context.Context, t Target, r *module.Request) (end func(), err error) {
	key := edit{t.machine(), subjectOf(r)}
	for key.subject != "" {
		e.mu.Lock()
		over, busy := e.busy[key]
		if !busy {
			over = make(chan struct{})
			e.busy[key] = over
		}
		e.mu.Unlock()
		if !busy {
			return func() {
				e.mu.Lock()
				defer e.mu.Unlock()
				delete(e.busy, key)
				close(over)
			}, nil
		}
		select {
		case <-over:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return func() {}, nil
}

var foreignPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:path|dest)": "([^"]+)"`) })

// subjectOf names what a request edits: its file, or else all that its module manages, such as crontabs.
// It is "" for one that only reads, or that runs the user's program or waits, since another host's may be what it waits for.
func subjectOf(r *module.Request) string {
	if r.Check || r.Async > 0 {
		return ""
	}
	if r.Module == foreign.Spec.Name {
		if found := foreignPath().FindStringSubmatch(value.Text(r.Args.At("arguments"))); found != nil && !strings.Contains(value.Text(r.Args.At("name")), "wait") {
			return path.Clean(found[1])
		}
		return ""
	}
	spec := modules.Find(r.Module)
	switch {
	case spec == nil:
	case spec.Files:
		for _, name := range []string{"dest", "path", "destfile", "name"} {
			if file, ok := r.Args.At(name).(value.Str); ok {
				return path.Clean(file.Text)
			}
		}
		if spec.Param("dest") == nil {
			return spec.Name
		}
	case spec.Param("state") != nil && !slices.ContainsFunc([]string{"chdir", "timeout", "enabled", "dest"}, func(name string) bool { return spec.Param(name) != nil }):
		return spec.Name
	}
	return ""
}
