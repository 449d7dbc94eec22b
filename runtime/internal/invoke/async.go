package invoke

import (
	"context"
	"fmt"
	"time"

	"playc/builtins/action"
	"playc/builtins/wait"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/event"
)

// runAsync starts the task as a job on the host and, unless poll is 0, waits for it.
func (c *Call) runAsync(run func() (*value.Dict, error)) (*value.Dict, error) {
	limit := c.Turn.Keywords.Async
	if native := c.Found.Native; native != nil && !native.Async {
		return nil, diag.Formerly(action.Failf("This action (%s) does not support async.", c.Info().Action), "async is not supported for this task.")
	}
	if spec := c.Found.Module; c.Check() && (spec == nil || !spec.FreeForm) && c.Found.Name != "ansible.builtin.shell" {
		return nil, action.Failf("check mode and async cannot be used on same task.")
	}
	dir, set, err := c.Turn.hostVariable("ansible_async_dir")
	if err != nil {
		return nil, err
	}
	if c.asyncDir = c.Turn.config().String("sh.async_dir"); set {
		c.asyncDir = value.Text(dir)
	}
	if err := c.change(); err != nil {
		return nil, err
	}
	if c.Turn.Keywords.Poll <= 0 {
		c.Turn.Runner.Changes.LeaveRunning(time.Duration(min(limit, 1e9)) * time.Second)
	}
	c.detach = limit
	started, err := run()
	if c.detach = 0; err == nil {
		started.Set("changed", value.True)
	}
	if err != nil || c.Turn.Keywords.Poll <= 0 || value.Truth(started.At("failed")) || value.Truth(started.At("skipped")) {
		return started, err
	}
	result, err := c.await(started)
	if err != nil {
		return nil, err
	}
	if value.Truth(result.At("failed")) {
		c.Turn.progress(event.AsyncFailed, result.Copy())
	} else {
		c.Turn.progress(event.AsyncOK, result.Copy())
	}
	return result, nil
}

// await polls a job. A poll that cannot reach the host is tried again while there is time, since the job may restart sshd.
func (c *Call) await(started *value.Dict) (*value.Dict, error) {
	ask := func(mode string) (*value.Dict, error) {
		args := value.NewDict(3).Set("jid", started.At("ansible_job_id")).Set("mode", value.String(mode)).Set("_async_dir", value.String(c.asyncDir))
		return c.Module(action.ModuleCall{Name: "ansible.builtin.async_status", Args: args})
	}
	var status *value.Dict
	for left := c.Turn.Keywords.Async; left > 0; left -= c.Turn.Keywords.Poll {
		if err := sleep(c.ctx, float64(c.Turn.Keywords.Poll)); err != nil {
			return nil, err
		}
		var err error
		if status, err = ask("status"); err != nil {
			if left <= c.Turn.Keywords.Poll || c.ctx.Err() != nil {
				return nil, err
			}
			continue
		}
		if value.Truth(status.At("finished")) {
			_, _ = ask("cleanup") // a results file that stays behind does no harm
			return status, nil
		}
		if value.Truth(status.At("failed")) {
			break
		}
		c.Turn.progress(event.AsyncPoll, status)
	}
	msg := fmt.Sprintf("async task did not complete within the requested time - %ds", c.Turn.Keywords.Async)
	return value.NewDict(4).Set("failed", value.True).Set("msg", value.String(msg)).Set("async_result", status), nil
}
func sleep(ctx context.Context, seconds float64) error {
	_ = wait.For(ctx, time.Duration(min(seconds, 1e9)*float64(time.Second)))
	return ctx.Err() // callers compare with this, and not with the cause
}
