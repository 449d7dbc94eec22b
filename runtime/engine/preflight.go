package engine

import (
	"cmp"
	"context"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize"
	"playc/runtime/vars"
)

// OptimizeOptions are the options with which this run's passes and pre-flight work.
func (e *Engine) OptimizeOptions() optimize.Options {
	return e.withBridge(optimize.Options{
		Level: e.settings.optimize, Library: e.machine.Library, Fold: e.machine.Fold,
		AllowMissingHandlers: !e.options.Config.Bool("ERROR_ON_MISSING_HANDLER"),
	})
}

func reason(check func(string) error) func(string) string {
	return func(name string) string {
		if err := check(name); err != nil {
			return err.Error()
		}
		return ""
	}
}

// Preflight names all that this build cannot run in programs that are not yet
// optimized, with the settings and the hosts that they would run on. It connects to nothing.
func (e *Engine) Preflight(ctx context.Context, programs ...*ir.Program) diag.List {
	return e.preflight(ctx, false, programs)
}

// refusal is findings as the error that stops a run. Each names the way round it.
func refusal(findings diag.List) diag.List {
	const wayRound = "--unsupported=when-reached runs all the same, and fails only a host that gets here"
	for _, d := range findings {
		if d.Hint != "" {
			d.Hint += "\nhint: "
		}
		d.Hint += wayRound
	}
	return findings
}

// preflight, before a run, lets a notify through unless the tags and the limit select its task.
func (e *Engine) preflight(ctx context.Context, running bool, programs []*ir.Program) diag.List {
	findings, options := append(e.options.Config.Refused(), e.hiddenBuiltins(programs)...), e.OptimizeOptions()
	if running {
		options.HasHosts = func(play *ir.Play) bool {
			plan, err := e.plan(ctx, e.store.Play(play))
			return err == nil && len(plan.hosts) > 0
		}
	}
	for _, program := range programs {
		findings = append(findings, optimize.Preflight(program, options)...)
		for _, play := range program.Plays {
			findings = append(findings, e.checkPlay(ctx, play)...)
		}
	}
	findings.Sort()
	return slices.CompactFunc(findings, func(a, b *diag.Diagnostic) bool { return a.Pos == b.Pos && a.Text == b.Text })
}

// checkPlay checks a play's strategy, and how its hosts are reached as far as the inventory tells.
func (e *Engine) checkPlay(ctx context.Context, play *ir.Play) diag.List {
	variables := e.store.Play(play)
	plan, err := e.plan(ctx, variables)
	if d, refused := err.(*diag.Diagnostic); refused && d.Name == unsupportedStrategy { // plan returns it as it is
		return diag.List{d}
	}
	if err != nil || !e.connects(play.Body) {
		return nil // other errors may come of variables that are not set yet, and are met in the run
	}
	var findings diag.List
	var view vars.View
	seen := map[string]bool{}
	place := vars.Place{Play: variables, Controller: &controller{engine: e, ctx: ctx, dir: play.Dir}}
	check := func(variable, setting string, exit int, test func(string) error) {
		v, set := view.Lookup(variable)
		name, _ := v.(value.Str)
		if !set && !play.Scope.Keywords.Has(variable[len("ansible_"):]) {
			name = value.String(e.options.Config.String(setting))
		}
		if name.Text == "" || name.IsTemplate() || seen[variable+name.Text] {
			return
		}
		seen[variable+name.Text] = true
		if err := test(name.Text); err != nil {
			d := diag.Errorf(cmp.Or(name.Pos(), play.Pos), "%s, for host %s", err, place.Host.Name)
			d.Name, d.Exit = "unsupported", exit
			findings = append(findings, d)
		}
	}
	for _, host := range plan.hosts {
		if place.Host = e.store.Host(host); e.store.Open(&view, place) != nil {
			continue
		}
		check("ansible_connection", "DEFAULT_TRANSPORT", diag.ExitParse, e.checkConnection)
		if become, _ := view.Lookup("ansible_become"); become != nil && value.Truth(become) || e.becomes(play) {
			check("ansible_become_method", "DEFAULT_BECOME_METHOD", diag.ExitFailed, e.checkBecome)
		}
	}
	return findings
}

// connects reports whether fn has a task that may need a connection.
func (e *Engine) connects(fn *ir.Func) bool {
	return slices.ContainsFunc(fn.Tasks, func(t *ir.Task) bool {
		return !t.Excluded && t.Resolved != metaAction && !e.isLocal(t)
	})
}

func (e *Engine) becomes(play *ir.Play) bool {
	return e.options.Config.Bool("DEFAULT_BECOME") || slices.ContainsFunc(play.Body.Tasks, func(t *ir.Task) bool {
		return value.Truth(inherited(t.Scope, "become"))
	})
}

// inherited returns the innermost value of a keyword as it was written, or None.
func inherited(scope *ir.Scope, keyword string) value.Value {
	for ; scope != nil; scope = scope.Parent {
		if v, ok := scope.Keywords.Get(keyword); ok {
			return v
		}
	}
	return value.None
}

// isLocal reports whether a task is known to stay on the controller.
func (e *Engine) isLocal(t *ir.Task) bool {
	if t.Resolved == "" {
		return false
	}
	action, err := e.catalog.Action(t.Resolved, nil)
	return err == nil && action.Native != nil && action.Native.Local
}
