package compile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/survey"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/dump"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/optimize"
	"playc/optimize/check"
	"playc/optimize/symbolic"
	"playc/optimize/trace"
	"playc/runtime/display"
	"playc/runtime/project"
	"playc/runtime/vars"
	"playc/vm"
)

func (o *options) dump(app *cli.App, s *survey.Survey, program *ir.Program) error {
	passes := s.Compiler.OptimizeOptions()
	passes.StopAfter, passes.Verify = o.after, true
	raw := o.raw || o.after != ""
	result := o.walk(app, s, program, false)
	settings := dump.Options{Dir: app.Config.Dir(), Keep: o.keep(), Runner: func(task *ir.Task) string {
		if written := result.Written[task.Pos]; written != nil && !task.Implicit && task.Resolved != "" {
			return written.Runner()
		}
		return ""
	}}
	var err error
	if settings.Templates = sources(s, program); o.host != "" && !raw {
		if settings.Templates, err = o.rendered(app, s, program); err != nil {
			return err
		}
	}
	if o.host != "" {
		program.Plays = slices.DeleteFunc(program.Plays, func(play *ir.Play) bool { return !result.Walked[play] })
		if passes.Known = result.Known; len(program.Plays) == 0 {
			return fmt.Errorf("no play of %s has the host %s", s.Place(diag.Pos{File: program.Path}), o.host)
		}
	}
	if err := optimize.Program(program, passes); err != nil {
		return err
	} else if raw {
		app.Display.Print(strings.TrimSuffix(dump.Program(program, settings), "\n"), display.Plain)
		return nil
	}
	if settings.Includes, err = includes(result, passes); err != nil {
		return err
	}
	lines := dump.Listing(program, settings)
	if len(lines) == 0 && settings.Keep != nil {
		return diag.Errorf(diag.Pos{}, "no task is left").WithHint("--task takes a name or a pattern such as 'Write*', and `playc run --list-tasks` lists names, roles and tags")
	}
	var text strings.Builder
	for _, line := range lines {
		line.Text, line.Remark = app.Display.Harmless(line.Text), app.Display.Harmless(line.Remark)
		text.WriteString(line.Render(
			func(head string) string { return app.Display.Paint(head, toneOf(head)) },
			func(remark string) string { return app.Display.Paint(remark, display.Debug) },
		) + "\n")
	}
	_, err = app.Display.Write([]byte(text.String()))
	return err
}

func toneOf(head string) display.Tone {
	switch head {
	case "play", "task", "handler", "template":
		return display.OK
	case "call", "meta":
		return display.Changed
	case "fails":
		return display.Error
	}
	return display.Included
}

// keep tells the tasks that --task, --role and the tags leave. It is nil if they leave all.
func (o *options) keep() func(*ir.Task) bool {
	byTags := len(o.Tags)+len(o.SkipTags) > 0
	if o.task == "" && o.role == "" && !byTags {
		return nil
	}
	return func(task *ir.Task) bool {
		name := value.TextOrEmpty(task.Name)
		return (!byTags || !task.Excluded) && (o.task == "" || name == o.task || pypath.Match(o.task, name) || task.Title(name) == o.task) &&
			(o.role == "" || slices.ContainsFunc(vars.RoleChain(task.Scope.Role), func(role *ir.Role) bool { return role.Name == o.role || role.FullName() == o.role }))
	}
}

// includes gives what the walk has seen each include bring in, after the passes.
func includes(result *check.Result, passes optimize.Options) (func(*ir.Task) []dump.Include, error) {
	byPlace, done := map[diag.Pos][]dump.Include{}, map[*ir.Func]bool{}
	for pos, all := range result.Includes {
		for _, included := range all {
			byPlace[pos] = append(byPlace[pos], dump.Include{Body: included.Body, Handlers: included.Handlers})
			for fn := range (&ir.Program{Plays: []*ir.Play{{Body: included.Body, Handlers: included.Handlers}}}).Funcs() {
				if done[fn] {
					continue
				} else if err := optimize.Func(fn, passes); err != nil {
					return nil, err
				}
				done[fn] = true
			}
		}
	}
	return func(task *ir.Task) []dump.Include { return byPlace[task.Pos] }, nil
}

// sources gives the template that a task names, as it is written, with what its role has for the variables in it.
func sources(s *survey.Survey, program *ir.Program) func(*ir.Task) []dump.Template {
	return func(task *ir.Task) []dump.Template {
		name, plain := task.Args.At("src").(value.Str)
		if !strings.HasSuffix(task.Resolved, ".template") || !plain || name.IsTemplate() || task.MayHideOutput() {
			return nil
		}
		path, _ := (&project.Controller{Project: s.Compiler, Dir: program.Plays[0].Dir, Scope: task.Scope}).FindFile("templates", name.Text)
		text, vaulted, err := s.Files.ReadSecret(path)
		if err != nil || vaulted {
			return nil
		}
		t, read := dump.Template{Path: path, Text: string(text)}, map[string]bool{}
		namesIn(s.Compiler.Machine.Compiler.Compile(vm.Source{Text: value.Authored(t.Text, diag.Pos{File: path, Line: 1, Col: 1}), Kind: vm.FileSource}), read)
		for _, variable := range slices.Sorted(maps.Keys(read)) {
			if role := task.Scope.Role; role != nil && (role.Vars.Has(variable) || role.Defaults.Has(variable)) {
				own := role.Defaults.Copy().Update(role.Vars)
				shown := dump.Value(own.At(variable))
				if secret.Name(variable) || secret.Vaulted(value.NewList(own.Keys()...)) {
					shown = dump.Mask
				}
				t.Reads = append(t.Reads, variable+"="+shown)
			}
		}
		return []dump.Template{t}
	}
}

func namesIn(fn *ir.Func, names map[string]bool) {
	for _, in := range fn.Code {
		if in.Op == ir.OpLoad || in.Op == ir.OpLocal {
			names[fn.Text(in.A)] = true
		}
	}
	for _, inner := range fn.Funcs {
		namesIn(inner, names)
	}
}

// rendered gives a task's templates as the host gets them.
func (o *options) rendered(app *cli.App, s *survey.Survey, program *ir.Program) (func(*ir.Task) []dump.Template, error) {
	secrets := s.Secrets()
	fleet, err := s.Trace(survey.Tracing{Keys: &symbolic.Keys{}, Secrets: secrets, Root: app.Config.Dir()}, program)
	if err != nil {
		return nil, err
	}
	var calls []*trace.Call
	if h := fleet.Hosts[o.host]; h != nil {
		calls = h.Calls
	}
	return func(task *ir.Task) (all []dump.Template) {
		for _, call := range calls {
			if call.Action != "template" || call.Turn.Task.Pos != task.Pos || call.NoLog {
				continue
			}
			for _, f := range call.Files {
				if !f.Secret && f.Path != "" {
					all = append(all, dump.Template{Path: f.Path, Text: secrets.Text(symbolic.Plain(symbolic.Spell(f.Content)))})
				}
			}
		}
		return all
	}, nil
}
