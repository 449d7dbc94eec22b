package check

import (
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/vm/play"
)

// read is one variable as one task reads it. A task that an include brings in is told by its place, since Includes has its code only once.
type read struct {
	task  *ir.Task
	place diag.Pos
	name  string
}

// Known gives the value that a variable has whenever the task reads it. It is kept only with Options.Host.
func (r *Result) Known(task *ir.Task, name string) (value.Value, bool) {
	v, static := r.known[read{task: task, name: name}]
	if !static {
		v = r.known[read{place: task.Pos, name: name}]
	}
	return v, v != nil
}

// noteRead keeps a variable's value if the task always finds the same one.
func (c *checker) noteRead(w *abstract.Walker, e abstract.Reads) {
	if !e.ByTask || c.Host != w.Host.Name || w.Now() == play.Never && !w.Remote {
		return
	}
	key := read{task: w.Task, name: e.Name}
	if len(w.Includes) > 0 {
		key = read{place: w.Task.Pos, name: e.Name}
	}
	v := w.Expand(e.Value)
	earlier, seen := c.result.known[key]
	if !w.Sure() || !value.IsPlain(v) && v != value.Omit || seen && (earlier == nil || guess.Join(earlier, v) != earlier) {
		v = nil
	}
	c.result.known[key] = v
}
