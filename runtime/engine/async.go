package engine

import (
	"fmt"
	"time"

	"playc/builtins/action"
	"playc/ir/value"
	"playc/runtime/event"
)

// runAsync starts the task as a job on the host and, unless poll is 0, waits for it.
func (c *actionCall) runAsync() (*value.Dict, error) {
	limit := c.keywords.async
	if native := c.found.Native; native != nil && !native.Async {
		return nil, action.Failf("This action (%s) does not support async.", c.step.task.Action)
	}
	if spec := c.found.Module; c.keywords.check && (spec == nil || !spec.FreeForm) && c.found.Name != "ansible.builtin.shell" {
		return nil, action.Failf("check mode and async cannot be used on same task.")
	}
	dir, set, err := c.hostVariable("ansible_async_dir")
	if err != nil {
		return nil, err
	}
	if c.asyncDir = c.options.Config.String("sh.async_dir"); set {
		c.asyncDir = value.Text(dir)
	}
	if err := c.change(); err != nil {
		return nil, err
	}
	if c.keywords.poll <= 0 {
		c.changes.leaveRunning(time.Duration(min(limit, 1e9)) * time.Second)
	}
	c.detach = limit
	started, err := c.run()
	if c.detach = 0; err == nil {
		started.Set("changed", value.True)
	}
	if err != nil || c.keywords.poll <= 0 || value.Truth(started.At("failed")) || value.Truth(started.At("skipped")) {
		return started, err
	}
	result, err := c.await(started)
	if err != nil {
		return nil, err
	}
	if value.Truth(result.At("failed")) {
		c.progress(event.AsyncFailed, result.Copy())
	} else {
		c.progress(event.AsyncOK, result.Copy())
	}
	return result, nil
}

// await polls a job. A poll that cannot reach the host is tried again while there is time, since the job may restart sshd.
func (c *actionCall) await(started *value.Dict) (*value.Dict, error) {
	ask := func(mode string) (*value.Dict, error) {
		args := value.NewDict(3).Set("jid", started.At("ansible_job_id")).Set("mode", value.String(mode)).Set("_async_dir", value.String(c.asyncDir))
		return c.Module(action.ModuleCall{Name: "ansible.builtin.async_status", Args: args})
	}
	var status *value.Dict
	for left := c.keywords.async; left > 0; left -= c.keywords.poll {
		if err := sleep(c.ctx, float64(c.keywords.poll)); err != nil {
			return nil, err
		}
		var err error
		if status, err = ask("status"); err != nil {
			if left <= c.keywords.poll || c.ctx.Err() != nil {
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
		c.progress(event.AsyncPoll, status)
	}
	msg := fmt.Sprintf("async task did not complete within the requested time - %ds", c.keywords.async)
	return value.NewDict(4).Set("failed", value.True).Set("msg", value.String(msg)).Set("async_result", status), nil
}
