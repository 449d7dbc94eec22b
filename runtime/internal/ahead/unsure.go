package ahead

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/runtime/internal/invoke"
	"playc/vm/play"
)

// spoiled stands for a value that a scout lacks. Whatever reads it is unknown too.
var spoiled value.Value = &value.Undefined{Err: play.ErrUnknown, Broken: true}

// withoutVars spoils vars, which tells what names there are.
func withoutVars() *invoke.Edits { return &invoke.Edits{Vars: value.NewDict(1).Set("vars", spoiled)} }

// steers reports whether a task that finds nothing to do can still fail its host, or set variables that cannot be named.
// So does one that may or may not add facts, since ansible_facts tells which there are. unknown and named are what sets gives.
func (s *scout) steers(task *ir.Task, unknown play.SetVariables, named bool) bool {
	return task.JudgesFailure || !named || unknown.Vars != nil && unknown.Layer == play.Facts && !s.calls
}

// sets returns, as spoiled, the variables that a task may set. It returns false if they, or what else it does, cannot be told.
func (s *scout) sets(task *ir.Task) (unknown play.SetVariables, named bool) {
	found, err := s.runner.Project.Catalog.Action(task.Resolved, nil)
	var names []string
	switch {
	case task.Resolved == "" || err != nil:
		return unknown, false
	case !found.IsNative(): // the agent drops the probes behind a module that sets facts
		return unknown, s.leads && found.Plugin == ""
	case found.Module.SetsFacts():
		unknown.Layer, names = play.Facts, found.Module.FactNames(task.Args)
	case task.Resolved == ir.SetFactAction:
		unknown.Layer, names = play.SetFact, setFactNames(task.Args)
	default:
		return unknown, found.Native == nil || !found.Native.Local || task.Resolved == ir.DebugAction
	}
	unknown.Vars = value.NewDict(len(names))
	for _, name := range names {
		unknown.Vars.Set(name, spoiled)
	}
	return unknown, len(names) > 0 && !task.ArgsFrom && !task.Keywords.Has("module_defaults") && !task.Setting(ir.DelegateTo).IsSet()
}

// setFactNames is nil unless set_fact is given plain names and no more.
func setFactNames(args *value.Dict) (names []string) {
	for _, key := range args.Keys() {
		names = append(names, value.Text(key))
	}
	if slices.ContainsFunc(names, func(name string) bool { return !value.ValidName(name) || name == "cacheable" || name == ir.RawParams }) {
		return nil
	}
	return names
}
