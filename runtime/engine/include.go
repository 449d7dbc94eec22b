package engine

import (
	"cmp"
	"slices"
	"time"

	"playc/builtins/action"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/optimize"
	"playc/parse/playbook"
	"playc/runtime/event"
)

// maxIncludeDepth stops a file that includes itself without end.
const maxIncludeDepth = 1000

// includeKey keys the code of an included file that any host and item can share.
type includeKey struct {
	task *ir.Task
	path string
}

// includeGroup is the hosts that include the same thing with the same arguments and item.
type includeGroup struct {
	name     string // a file's path, or a role
	args     *value.Dict
	item     *value.Dict // the loop's variables
	label    value.Value
	outcomes []*outcome
}

// includeResult is the result of an include's own call, which only renders its arguments.
func includeResult(name string, args *value.Dict) *value.Dict {
	args.Delete("apply")
	result := value.NewDict(4)
	if name == includeTasksAction {
		file, _ := args.Delete(playbook.RawParams)
		if file == nil || !value.Truth(file) {
			return result.Set("failed", value.True).Set("msg", value.String("No include file was specified to the include"))
		}
		result.Set("include", file)
	}
	return result.Set("include_args", args)
}

// groupIncludes groups the hosts in the order first seen. A host that includes the same thing twice is in two groups.
func (b *batch) groupIncludes(s *step, outcomes []*outcome) []*includeGroup {
	var groups []*includeGroup
	byKey, paths := map[string][]*includeGroup{}, map[string]string{}
	for _, o := range outcomes {
		seen := map[string]int{}
		for _, a := range o.attempts() {
			args, included := a.data.At("include_args").(*value.Dict)
			if !included || statusOf(a.data, nil) > event.Changed {
				continue
			}
			g := &includeGroup{name: lower.RoleName(args), args: args, item: loopVariables(a.data), label: a.shown(event.OK).Label}
			if file := text(a.data.At("include")); s.task.Resolved == includeTasksAction {
				if paths[file] == "" {
					paths[file] = lower.IncludedFile(b.play.Play, s.task, file)
				}
				g.name = paths[file]
			}
			key := g.name + value.Repr(value.NewList(args, g.item.Copy(), cmp.Or(a.label, value.None)))
			if seen[key] == len(byKey[key]) {
				byKey[key], groups = append(byKey[key], g), append(groups, g)
			}
			g = byKey[key][seen[key]]
			g.outcomes = append(g.outcomes, o)
			seen[key]++
		}
	}
	return groups
}

// loopVariables picks the loop's variables out of an item's result.
func loopVariables(result *value.Dict) *value.Dict {
	if !result.Has("ansible_loop_var") {
		return nil
	}
	item := value.NewDict(3)
	for _, key := range []string{text(result.At("ansible_loop_var")), "ansible_loop_var", text(result.At("ansible_index_var")), "ansible_index_var", "ansible_loop"} {
		if v, ok := result.Get(key); ok {
			item.Set(key, v)
		}
	}
	return item
}

// include compiles what the outcomes include, and hands it to their frames.
func (b *batch) include(s *step, outcomes []*outcome) error {
	var failed []*frame
	for index, g := range b.groupIncludes(s, outcomes) {
		items := append(slices.Clip(g.outcomes[0].frame.top().items), g.item)
		fn, err := b.compileInclude(s.task, g, items)
		if _, refused := err.(diag.List); refused || diag.ExitCode(err) == diag.ExitParse { // the pre-flight's list comes as it is
			return err
		}
		if err != nil {
			failed = append(failed, b.failInclude(s, g, err)...)
			continue
		}
		hosts := make([]string, len(g.outcomes))
		for i, o := range g.outcomes {
			hosts[i] = o.frame.name
			if !o.frame.failing { // by another item
				o.frame.includes = append(o.frame.includes, inclusion{fn: fn, group: index, items: items})
			}
			b.stats.Of(o.frame.name).OK++
		}
		b.out.emit(&event.Event{
			Kind: event.Included, Play: b.event, Task: s.event, Hosts: hosts, Path: g.name,
			Outcome: &event.Outcome{Label: g.label, InLoop: g.item != nil},
		})
	}
	for _, f := range failed {
		b.giveUp(f)
		b.play.Remove(f.name)
		f.fail()
	}
	return nil
}

// failInclude reports what could not be loaded. As in the reference, neither ignore_errors nor rescue undoes it.
func (b *batch) failInclude(s *step, g *includeGroup, err error) (failed []*frame) {
	b.out.problem(diagnose(err, s.task.Pos))
	for _, o := range g.outcomes {
		o.data = o.data.Copy().Set("failed", value.True).Set("reason", value.String(action.Message(err)))
		o.data.Delete("include_args")
		shown := o.shown(event.Failed)
		shown.Loop, shown.Start, shown.End = o.loop, o.start, o.end
		b.stats.Of(o.frame.name).Failed++
		b.out.emit(&event.Event{Kind: event.Result, Play: b.event, Task: s.event, Host: o.frame.name, Outcome: shown})
		o.status, o.ignored = event.Failed, false
		failed = append(failed, o.frame)
	}
	return failed
}

func (b *batch) compileInclude(task *ir.Task, g *includeGroup, items []*value.Dict) (*ir.Func, error) {
	if len(items) > maxIncludeDepth {
		return nil, diag.Errorf(task.Pos, "includes nest more than %d deep", maxIncludeDepth).WithHint("give the include that recurses a condition that ends it")
	}
	key := includeKey{task, g.name}
	if fn := b.included[key]; fn != nil {
		return fn, nil
	}
	defer b.profile.since("compile", time.Now())
	play := *b.play.Play
	play.Roles = b.play.AllRoles()
	var included *lower.Included
	var err error
	if render := b.Renderer(b.ctx, items); task.Resolved == includeTasksAction {
		included, err = b.compiler.IncludeTasks(&play, task, g.name, render)
	} else {
		included, err = b.compiler.IncludeRole(&play, task, g.args, g.item, render)
	}
	if err != nil {
		return nil, err
	}
	if err := b.prepareIncluded(included); err != nil {
		return nil, err
	}
	b.play.AddRoles(included.Roles)
	b.handlers.add(included.Handlers, items)
	if included.Shareable {
		if b.included == nil {
			b.included = map[includeKey]*ir.Func{}
		}
		b.included[key] = included.Body
	}
	return included.Body, nil
}

// prepareIncluded gives included code the pre-flight and the passes that the playbook had.
func (b *batch) prepareIncluded(included *lower.Included) error {
	funcs, options := []*ir.Func{included.Body}, b.OptimizeOptions()
	for _, h := range included.Handlers {
		funcs = append(funcs, h.Body)
	}
	var findings diag.List
	for _, fn := range funcs {
		if !b.settings.whenReached {
			findings = append(findings, optimize.PreflightFunc(fn, options)...)
		}
		if err := optimize.Func(fn, options); err != nil {
			return err
		}
	}
	if len(findings) > 0 {
		return refusal(findings)
	}
	return nil
}
