package tests

import (
	"fmt"
	"slices"

	"playc/builtins/internal/define"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/vm"
)

func resultRows() []define.Row {
	return []define.Row{
		define.New("changed change", "result", define.Total1(changed), "The task, or one of its items, made a change.", define.Sparing, reads("changed", "results")),
		define.New("failed failure", "result", flag("failed", true), "The task failed.", define.Sparing, reads("failed")),
		define.New("finished", "result", asyncFlag("finished"), "The async job has ended.", define.Sparing, reads("finished")),
		define.New("reachable", "result", flag("unreachable", false), "The host was reached.", define.Sparing, reads("unreachable")),
		define.New("skipped skip", "result", flag("skipped", true), "The task was skipped.", define.Sparing, reads("skipped")),
		define.New("started", "result", asyncFlag("started"), "The async job has begun.", define.Sparing, reads("started")),
		define.New("success succeeded successful", "result", flag("failed", false), "The task did not fail.", define.Sparing, reads("failed")),
		define.New("timedout", "result", define.F1(timedOut), "The task ran out of time.", define.Sparing, reads("timedout")),
		define.New("unreachable", "result", flag("unreachable", true), "The host was not reached.", define.Sparing, reads("unreachable")),
	}
}

func reads(keys ...string) define.Trait {
	return define.EachArgument(func(env vm.Env, result value.Value) value.Value {
		for _, key := range keys {
			result = env.Open(result, vm.AllLevels, value.String(key))
		}
		return result
	})
}

func flag(key string, want bool) define.Impl {
	return define.F1(func(result *value.Dict) (bool, error) {
		v := result.At(key)
		return value.Truth(v) == want, define.Defined(v)
	})
}

func asyncFlag(key string) define.Impl {
	return define.Total2(func(env vm.Env, result *value.Dict) bool {
		if !result.Has(key) {
			define.Warn(env, diag.Warning, "The '%s' test expects an async task, but a non-async task was tested", key)
			return true
		}
		return value.Truth(result.At(key))
	})
}

func changed(result *value.Dict) bool {
	if items, looped := result.At("results").(*value.List); looped && !result.Has("changed") {
		return slices.ContainsFunc(items.Items(), func(item value.Value) bool {
			dict, _ := item.(*value.Dict)
			return value.Truth(dict.At("changed"))
		})
	}
	return value.Truth(result.At("changed"))
}

func timedOut(result *value.Dict) (bool, error) {
	if !value.Truth(result.At("timedout")) {
		return false, nil
	}
	details, err := define.Dict(result.At("timedout"))
	if err != nil {
		return false, fmt.Errorf("timedout: %w", err)
	}
	return value.Truth(details.At("period")), nil
}
