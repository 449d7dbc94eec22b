// Package trace works out each host's whole program without a run: every call with its condition, its arguments
// and the text of its files.
//
// It drives the play machine in the abstract world, for every host. What only a run knows is a symbolic.Symbol.
// Actions that stay on the controller, and the template action, are a run's own. It takes it that no task fails,
// other than into a rescue or always section.
package trace

import (
	"context"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/symbolic"
	"playc/vm"
	"playc/vm/play"
)

// World is the abstract world, with what an exact account needs beyond it.
type World interface {
	abstract.World
	// Stages starts a batch of a play. The stages that it gives share the play's variables and roles.
	Stages(play *ir.Play, all, batch []string) func(host string) abstract.Stage
	// Glance is Stage.At for a place that is only read until the next call.
	Glance(stage abstract.Stage, scope *ir.Scope, items []*value.Dict) (abstract.Place, error)
	// Outside returns a host's variables as hostvars has them, or nil for a host that the inventory lacks.
	Outside(host, dir string) abstract.Place
	Hosts() []string
	Controller(dir string, scope *ir.Scope) vm.Controller
	Edit(play.InventoryEdit) error
	// Facts returns those that a host is taken to have, or nil.
	Facts(host string) *value.Dict
	// Vaults lists the files of a host's variables that no password opens.
	Vaults(host string) []string
	// Holds reports whether a path may be read.
	Holds(path string) bool
}

// Secrets is told what is not to be shown. It is a mask.Set.
type Secrets interface {
	symbolic.Secrets
	AddNamed(value.Value)
}

// Options say what to trace with.
type Options struct {
	Machine       *vm.Machine // the project's
	Keys          *symbolic.Keys
	Secrets       Secrets
	Root          string // the project's folder
	Gathering     string
	Become        bool // the default of the keyword
	RoleInventory bool // playbook_vars_root has tasks read group_vars and host_vars beside their roles
	Trusted       bool // plugins, and lookups that run programs, may run
	// Watch, if set, is called for each host before each task, and at the end of each play.
	Watch func(*Viewpoint)
}

type tracer struct {
	Options
	ctx     context.Context
	world   World
	fleet   *Fleet
	machine *vm.Machine
	eval    *symbolic.Evaluator
	clock   int // counts steps, as the machine does
	turn    *turn

	logins    []string                    // the connection variables that the inventory has for some host
	varying   map[string]bool             // the variables that some host has of its own; nil if any may be
	leaves    map[string]value.Value      // by name, so that hosts read the same
	sealed    map[value.Value]value.Value // values with inline vaults, and what stands for them
	guards    map[*value.Dict]guard       // of the variables that the step in hand sets
	includes  map[string]inclusion        // by the name of their targets
	foreigns  map[string]*foreign
	files     map[string][]*File
	templates map[templateKey]*template
}

// Run traces playbooks that have not been optimised, as one run.
func Run(ctx context.Context, programs []*ir.Program, world World, o Options) (*Fleet, error) {
	t := &tracer{
		Options: o, ctx: ctx, world: world, fleet: &Fleet{Keys: o.Keys, Hosts: map[string]*Host{}},
		leaves: map[string]value.Value{}, sealed: map[value.Value]value.Value{},
		guards: map[*value.Dict]guard{}, includes: map[string]inclusion{}, foreigns: map[string]*foreign{}, files: map[string][]*File{},
		templates: map[templateKey]*template{},
	}
	if !o.RoleInventory {
		t.varying = map[string]bool{}
	}
	t.eval = &symbolic.Evaluator{Keys: o.Keys, Secrets: o.Secrets, Seal: func(v *value.Vaulted) value.Value { return t.unsealed("value", v) }}
	t.machine = &vm.Machine{
		Compiler: o.Machine.Compiler, Dialect: o.Machine.Dialect, AllowBrokenConditionals: o.Machine.AllowBrokenConditionals, Overseer: t.eval,
		Library: &symbolic.Library{Library: builtinsOf{o.Machine.Library, t}, Evaluator: t.eval, Outside: t.outside},
	}
	run := play.NewRun(play.Options{Doubting: true, Gathering: o.Gathering})
	for _, program := range programs {
		for _, written := range program.Plays {
			if err := t.play(run, written); err != nil {
				return nil, err
			}
		}
	}
	return t.fleet, ctx.Err()
}

func (t *tracer) play(run *play.Run, written *ir.Play) error {
	for _, layer := range t.world.InventoryVariables(written) {
		t.logins = addLogins(t.logins, layer.Vars.Keys())
		t.mayVary(layer.Vars)
	}
	t.fleet.Plays = append(t.fleet.Plays, written)
	b := &batch{tracer: t, written: written}
	b.Open(nil)
	plan, err := play.NewPlan(written, func(v value.Value) (value.Value, error) { return b.Render(play.Where{Scope: written.Scope}, v) }, string(play.Linear))
	if err == nil && plan.Patterns != nil {
		if b.members, err = t.world.Match(plan.Pattern); err == nil {
			_, err = run.Play(plan, b.members, b)
		}
	}
	switch {
	case t.ctx.Err() != nil:
		return t.ctx.Err()
	case err != nil:
		t.blind(written.Pos, "", "the play fails: "+diag.Message(err))
	case plan.Patterns == nil:
		t.blind(written.Pos, "", "only a run knows the play's hosts")
	}
	return nil
}

// blind notes what cannot be followed for a host, or for any if host is "".
func (t *tracer) blind(pos diag.Pos, host, why string) {
	i := slices.IndexFunc(t.fleet.Blind, func(b *Blind) bool { return b.Pos == pos && b.Why == why })
	if i < 0 {
		i, t.fleet.Blind = len(t.fleet.Blind), append(t.fleet.Blind, &Blind{Pos: pos, Why: why})
	}
	if b := t.fleet.Blind[i]; host != "" && (b.Hosts == nil || b.Hosts[len(b.Hosts)-1] != host) {
		b.Hosts = append(b.Hosts, host)
	}
}

// host returns the record of a host, which need not take part in a play.
func (t *tracer) host(name string) *Host {
	h := t.fleet.Hosts[name]
	if h == nil {
		h = &Host{Name: name, Vaults: t.world.Vaults(name), facts: t.world.Facts(name), listed: !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, name)}
		t.fleet.Hosts[name], t.fleet.Order = h, append(t.fleet.Order, name)
		t.mayVary(h.facts)
	}
	return h
}

func (h *Host) add(turn *Turn) {
	h.Turns, h.Calls = append(h.Turns, turn), append(h.Calls, turn.Calls...)
}

// seal gives a call its Key, and notes the results that it rests on.
func (t *tracer) seal(c *Call) {
	c.Key, c.Uses = t.Keys.Text(c.Action), nil
	for _, f := range c.Fields {
		c.Key = c.Key.With(t.Keys.Text(f.Name)).With(t.Keys.Of(f.Value))
		c.use("", f.Value)
	}
	conditions, _ := c.Field("that").(*value.List)
	failedWhen := c.Field(ir.FailedWhen.String())
	c.Halts = c.Halts || c.Action == "fail" || c.Action == "assert" && conditions.Len() > 0 || c.Field(Fails) != nil || failedWhen == value.True ||
		c.Action == "meta" && c.Turn.Task.Meta >= ir.ClearHostErrors || symbolic.Is(failedWhen) && !usesOwnResult(failedWhen)
	for _, f := range c.Files {
		c.Key = c.Key.With(t.Keys.Text(f.Name)).With(f.Key(t.Keys))
		c.use("", f.Content)
	}
	for _, mark := range c.Marks {
		c.Key = c.Key.With(t.Keys.Of(mark))
		c.use("", mark)
	}
}

func (c *Call) use(host string, v value.Value) {
	if !symbolic.RestsOnResults(v) {
		return
	}
	symbolic.Visit(v, func(s *symbolic.Symbol) bool {
		if s.Kind == symbolic.Of {
			c.use(s.Name, s.Args[0])
		}
		for _, arg := range s.Args {
			if key, isCall := arg.(value.Int); isCall && s.Kind == symbolic.Result {
				c.Uses = append(c.Uses, Use{host, symbolic.Key(key)}) //nolint:gosec // only the bits count
			}
		}
		return s.Kind != symbolic.Of
	})
}

// usesOwnResult reports whether a verdict is on the call's own result, and so only says what counts as its failure.
func usesOwnResult(verdict value.Value) (found bool) {
	symbolic.Visit(verdict, func(s *symbolic.Symbol) bool {
		found = found || s.Kind == symbolic.Result && len(s.Args) == 0
		return true
	})
	return found
}
