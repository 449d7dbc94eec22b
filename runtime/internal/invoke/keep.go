package invoke

import (
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/transport"
)

// askToKeep has the host keep what a request replaces, where an undo would look for it.
func (c *Call) askToKeep(target transport.Target, request *module.Request) {
	switch own, _ := c.Turn.target(); {
	case c.step == nil:
	case request.Async > 0:
		c.step.NotKept("an async job")
	case target != own:
		c.step.NotKept("work on the controller, or as another user")
	default:
		request.Keep = c.Turn.Runner.Ledger.Keeping(c.step)
	}
}

func (c *Call) noteKept(result *value.Dict) {
	kept, _ := result.At(module.Kept).(*value.Dict)
	if c.step == nil || kept == nil {
		return
	}
	if earlier, _ := value.AsInt(kept.At("step")); c.flight.owed != nil && int(earlier) < c.step.Number { // the result was only collected
		c.Turn.Runner.Ledger.End(c.step)
		c.step.Number = int(earlier)
	}
	count, _ := value.AsInt(kept.At("count"))
	c.step.Kept += int(count)
	for _, what := range value.Listed(kept.At("lost")) {
		if c.Turn.Keywords.NoLog {
			what = value.String("what no_log hides")
		}
		c.step.NotKept(value.Text(what))
	}
}
