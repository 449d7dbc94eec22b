package remote

import (
	"errors"
	"fmt"
	"time"

	"playc/builtins/action"
	"playc/builtins/wait"
	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

var waitSpec = module.Spec{
	Name: "ansible.builtin.wait_for_connection",
	Doc:  "Logs in again and again until the host can run modules.",
	Params: []argspec.Param{
		{Name: "connect_timeout", Type: argspec.Float, Default: 5, Doc: "Has no effect, as in the reference: each try has the connection's own timeout."},
		{Name: "delay", Type: argspec.Float, Default: 0, Doc: "Seconds to wait before the first try."},
		{Name: "sleep", Type: argspec.Float, Default: 1, Doc: "Seconds to wait between tries."},
		{Name: "timeout", Type: argspec.Float, Default: 600, Doc: "Seconds to keep trying."},
	},
	Result: &ir.Record{Name: "wait_for_connection", Fields: []ir.Field{{Name: "elapsed", Type: ir.Int}}},
}

func runWait(t action.Task) (*value.Dict, error) {
	if t.Check() {
		return module.Fields("skipped", true), nil
	}
	args, err := validate(t, &waitSpec)
	if err != nil {
		return nil, err
	}
	whole := func(name string) time.Duration { return seconds(int(args.Float(name))) }
	start := time.Now()
	if err := wait.For(t.Context(), whole("delay")); err != nil {
		return nil, err
	}
	last := keepTrying(t, whole("timeout"), func(int) time.Duration { return whole("sleep") }, func() error {
		t.Reconnect()
		result, err := t.Module(action.ModuleCall{Name: "ansible.builtin.ping", Args: value.NewDict(0)})
		if err == nil && value.Text(result.At("ping")) != "pong" {
			return errors.New("ping test failed")
		}
		return err
	})
	elapsed := int(time.Since(start).Seconds())
	if last != nil {
		return failure(fmt.Sprintf("timed out waiting for ping module test: %v", last), "elapsed", elapsed), t.Context().Err()
	}
	return module.Fields("elapsed", elapsed), nil
}

// keepTrying returns nil once try does, and its last error when the time is up or the task is cancelled.
func keepTrying(t action.Task, limit time.Duration, pause func(failures int) time.Duration, try func() error) error {
	deadline := time.Now().Add(limit)
	for failures := 0; ; failures++ {
		err := try()
		if err == nil || wait.For(t.Context(), pause(failures)) != nil || !time.Now().Before(deadline) {
			return err
		}
	}
}
