package project

import (
	"cmp"
	"context"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/optimize"
	"playc/runtime/config"
	"playc/runtime/vars"
	"playc/vm/play"
)

// OptimizeOptions are the options with which this run's passes and pre-flight work.
func (p *Project) OptimizeOptions() optimize.Options {
	return optimize.Options{
		Connection: reason(p.checkConnection), BecomeMethod: reason(p.checkBecome), Plugin: p.unrunnablePlugin,
		HandsOver: func(name string) bool { return p.StandIn(name) != nil },
		Level:     p.Config.Int("playc.optimize"), Library: p.Machine.Library, Fold: p.Machine.Fold,
		AllowMissingHandlers: !p.Config.Bool("ERROR_ON_MISSING_HANDLER"),
	}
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
func (p *Project) Preflight(ctx context.Context, programs ...*ir.Program) diag.List {
	return p.preflight(ctx, false, programs)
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
func (p *Project) preflight(ctx context.Context, running bool, programs []*ir.Program) diag.List {
	p.Python.AdviseRelease()
	findings, options := append(p.Config.Refused(), p.hiddenBuiltins(programs)...), p.OptimizeOptions()
	if running {
		options.HasHosts = func(play *ir.Play) bool {
			_, hosts, err := p.Plan(ctx, p.Store.Play(play))
			return err == nil && len(hosts) > 0
		}
	}
	for _, program := range programs {
		findings = append(findings, optimize.Preflight(program, options)...)
		for _, play := range program.Plays {
			findings = append(findings, p.checkPlay(ctx, play)...)
		}
	}
	findings.Sort()
	return slices.CompactFunc(findings, func(a, b *diag.Diagnostic) bool { return a.Pos == b.Pos && a.Text == b.Text })
}

// checkPlay checks a play's strategy, and how its hosts are reached as far as the inventory tells.
func (p *Project) checkPlay(ctx context.Context, written *ir.Play) diag.List {
	variables := p.Store.Play(written)
	_, hosts, err := p.Plan(ctx, variables)
	if d, refused := err.(*diag.Diagnostic); refused && d.Name == play.UnsupportedStrategy { // Plan returns it as it is
		return diag.List{d}
	}
	if err != nil || !p.connects(written.Body) {
		return nil // other errors may come of variables that are not set yet, and are met in the run
	}
	var findings diag.List
	var view vars.View
	seen := map[string]bool{}
	place := vars.Place{Play: variables, Controller: &Controller{Project: p, Ctx: ctx, Dir: written.Dir}}
	check := func(keyword ir.Keyword, setting config.Name, exit int, test func(string) error) {
		variable := "ansible_" + keyword.String()
		v, set := view.Lookup(variable)
		name, _ := v.(value.Str)
		if !set && !written.Scope.Inherited(keyword).IsSet() {
			name = value.String(p.Config.String(setting))
		}
		if name.Text == "" || name.IsTemplate() || seen[variable+name.Text] {
			return
		}
		seen[variable+name.Text] = true
		if err := test(name.Text); err != nil {
			d := diag.Errorf(cmp.Or(name.Pos(), written.Pos), "%s, for host %s", err, place.Host.Name)
			d.Name, d.Exit = "unsupported", exit
			findings = append(findings, d)
		}
	}
	for _, host := range hosts {
		if place.Host = p.Store.Host(host); p.Store.Open(&view, place) != nil {
			continue
		}
		check(ir.Connection, "DEFAULT_TRANSPORT", diag.ExitParse, p.checkConnection)
		if become, _ := view.Lookup("ansible_become"); become != nil && value.Truth(become) || p.becomes(written) {
			check(ir.BecomeMethod, "DEFAULT_BECOME_METHOD", diag.ExitFailed, p.checkBecome)
		}
	}
	return findings
}

// connects reports whether fn has a task that may need a connection.
func (p *Project) connects(fn *ir.Func) bool {
	return slices.ContainsFunc(fn.Tasks, func(t *ir.Task) bool {
		return !t.Excluded && t.Kind != ir.MetaTask && !p.IsLocal(t)
	})
}

func (p *Project) becomes(play *ir.Play) bool {
	return p.Config.Bool("DEFAULT_BECOME") || slices.ContainsFunc(play.Body.Tasks, func(t *ir.Task) bool {
		return value.Truth(t.Scope.Inherited(ir.Become).Written)
	})
}

// Prepare refuses what cannot run in programs, unless that is to wait until a host gets there, and optimizes them.
func (p *Project) Prepare(ctx context.Context, programs ...*ir.Program) error {
	if p.refusesEarly() {
		if findings := p.preflight(ctx, true, programs); len(findings) > 0 {
			return refusal(findings)
		}
	}
	for _, program := range programs {
		if err := optimize.Program(program, p.OptimizeOptions()); err != nil {
			return err
		}
	}
	return nil
}

func (p *Project) refusesEarly() bool { return p.Config.String("playc.unsupported") != "when-reached" }

// PrepareIncluded gives included code the pre-flight and the passes that the playbook had.
func (p *Project) PrepareIncluded(included *lower.Included) error {
	funcs, options := []*ir.Func{included.Body}, p.OptimizeOptions()
	for _, h := range included.Handlers {
		funcs = append(funcs, h.Body)
	}
	var findings diag.List
	for _, fn := range funcs {
		if p.refusesEarly() {
			findings = append(findings, optimize.PreflightFunc(fn, options)...)
		}
		if err := optimize.Func(fn, options); err != nil {
			return err
		}
	}
	if len(findings) > 0 {
		return refusal(findings)
	}
	p.warm(p.needsOf(included.Body, included.Handlers), "")
	return nil
}
