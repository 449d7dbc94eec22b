package remote

import (
	"errors"
	"fmt"
	"time"

	"playc/builtins/action"
	"playc/builtins/wait"
	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
)

type waitArgs struct {
	ConnectTimeout float64 `default:"5" is:"inert" doc:"Has no effect, as in the reference: each try has the connection's own timeout."`
	Delay          float64 `default:"0" doc:"Seconds to wait before the first try."`
	Sleep          float64 `default:"1" doc:"Seconds to wait between tries."`
	Timeout        float64 `default:"600" doc:"Seconds to keep trying."`
}

var waitSpec = module.Spec{
	Name:   "ansible.builtin.wait_for_connection",
	Doc:    "Logs in again and again until the host can run modules.",
	Main:   module.Takes[waitArgs]{},
	Result: &ir.Record{Name: "wait_for_connection", Fields: []ir.Field{{Name: "elapsed", Type: ir.Int}}},
}

func runWait(t action.Task) (*value.Dict, error) {
	if t.Check() {
		return module.Fields("skipped", true), nil
	}
	args, err := validate[waitArgs](t, &waitSpec)
	if err != nil {
		return nil, err
	}
	whole := func(length float64) time.Duration { return seconds(int(length)) }
	start := time.Now()
	if err := wait.For(t.Context(), whole(args.Delay)); err != nil {
		return nil, err
	}
	last := keepTrying(t, whole(args.Timeout), func(int) time.Duration { return whole(args.Sleep) }, func() error {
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
