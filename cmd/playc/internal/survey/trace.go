package survey

import (
	"maps"
	"slices"

	"playc/builtins/gate"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/symbolic"
	"playc/optimize/trace"
	"playc/runtime/mask"
	"playc/runtime/project"
	"playc/runtime/vars"
	"playc/vm"
	"playc/vm/play"
)

// Tracing is what a trace takes beyond the project.
type Tracing struct {
	Keys    *symbolic.Keys
	Secrets *mask.Set
	Root    string
	Facts   *Facts
	Watch   func(*trace.Viewpoint)
}

// Secrets starts the set of the project's secrets.
func (s *Survey) Secrets() *mask.Set {
	secrets := mask.New(s.Keyring.Opened)
	secrets.Spare(s.Inventory.Hosts())
	for _, password := range s.Keyring.Secrets() {
		secrets.Add(value.String(password.Reveal()))
	}
	s.maskKeys(secrets)
	secrets.AddNamed(s.ExtraVars)
	return secrets
}

// Trace works out what each host does in programs that have not been optimised.
func (s *Survey) Trace(t Tracing, programs ...*ir.Program) (*trace.Fleet, error) {
	w := &tracedWorld{world: s.World(false).(*world), facts: t.Facts, everyones: slices.Clone(s.unread.sealed), known: map[string]*vars.Host{}}
	fleet, err := trace.Run(s.ctx, programs, w, trace.Options{
		Machine: s.Compiler.Machine, Keys: t.Keys, Secrets: t.Secrets, Root: t.Root, Watch: t.Watch, Trusted: !gate.IsShut(s.ctx),
		RoleInventory: slices.Contains([]string{"bottom", "all"}, s.Compiler.Store.VarsRoot),
		Gathering:     s.app.Config.String("DEFAULT_GATHERING"), Become: s.app.Config.Bool("DEFAULT_BECOME"),
	})
	if err != nil {
		return nil, err
	}
	if s.Inventory.Withheld() {
		fleet.Blind = append(fleet.Blind, &trace.Blind{Why: "an inventory script or a plugin was not run without --allow-exec, so hosts or variables may be missing"})
	}
	for _, path := range s.unread.outside {
		fleet.Blind = append(fleet.Blind, &trace.Blind{Why: s.bounds.Refusal(path).Text})
	}
	return fleet, t.Facts.Err()
}

// Sealed lists the files of variables that no password has opened.
func (s *Survey) Sealed() []string {
	return slices.Compact(slices.Sorted(slices.Values(s.unread.sealed)))
}

// tracedWorld is a world whose hosts have the facts that they are given.
type tracedWorld struct {
	*world
	facts     *Facts
	everyones []string // the vaults that were sealed before any host's own were read
	known     map[string]*vars.Host
	glance    place
	glancing  project.Controller
}

func (w *tracedWorld) host(name string) *vars.Host {
	if name == "" {
		return nil
	}
	h := w.known[name]
	if h == nil {
		h = w.store.Host(name)
		if w.known[name] = h; w.Facts(name) != nil {
			h.AddFacts(w.Facts(name))
		}
	}
	return h
}

func (w *tracedWorld) Stages(written *ir.Play, all, batch []string) func(host string) abstract.Stage {
	shared := w.store.Play(written)
	if batch != nil {
		shared.SetHosts(all, batch)
	}
	return func(host string) abstract.Stage { return &stage{world: w.world, play: shared, host: w.host(host)} }
}

func (w *tracedWorld) Glance(of abstract.Stage, scope *ir.Scope, items []*value.Dict) (abstract.Place, error) {
	s := of.(*stage)
	w.glancing = project.Controller{Project: w.survey.Compiler, Ctx: w.survey.ctx, Dir: s.play.Dir, Scope: scope}
	return &w.glance, w.store.Open(&w.glance.View, vars.Place{Play: s.play, Host: s.host, Scope: scope, Items: items, Controller: &w.glancing})
}

func (w *tracedWorld) Outside(name, dir string) abstract.Place {
	host, listed := w.survey.Inventory.Host(name)
	p := &place{}
	if !listed || w.store.Open(&p.View, vars.Place{Host: w.host(host.Name), Dir: dir, Controller: w.Controller(dir, nil)}) != nil {
		return nil
	}
	return p
}

func (w *tracedWorld) Hosts() []string { return w.survey.Inventory.Hosts() }

func (w *tracedWorld) Controller(dir string, scope *ir.Scope) vm.Controller {
	return &project.Controller{Project: w.survey.Compiler, Ctx: w.survey.ctx, Dir: dir, Scope: scope}
}

func (w *tracedWorld) Edit(edit play.InventoryEdit) (err error) {
	if edit.Group != "" {
		_, err = w.survey.Inventory.GroupBy(edit.Host, edit.Group, edit.Groups)
	} else {
		_, err = w.survey.Inventory.AddHost(edit.Host, edit.Groups, edit.Vars)
	}
	return err
}

func (w *tracedWorld) Facts(host string) *value.Dict { return w.facts.Of(host) }

// Holds takes note of a private file, so that the report says that it is involved.
func (w *tracedWorld) Holds(path string) bool {
	holds := w.survey.bounds.Holds(path)
	if !holds && w.survey.bounds.Withholds(path) {
		w.survey.unread.addOutside(path)
	}
	return holds
}

func (w *tracedWorld) Vaults(host string) []string {
	of := w.survey.unread.of
	if len(of) == 0 {
		return w.everyones
	}
	var owned []string
	for paths := range maps.Values(of) {
		owned = append(owned, paths...)
	}
	vaults := slices.DeleteFunc(slices.Clone(w.everyones), func(path string) bool { return slices.Contains(owned, path) })
	for _, name := range append(value.Strings([]string{"all", host}).Items(), w.survey.Inventory.GroupNames(host).Items()...) {
		vaults = append(vaults, of[value.Text(name)]...)
	}
	return vaults
}

// CompileOrIdle is Compile, but takes a working folder that is no role for a play of all hosts with no task.
func (s *Survey) CompileOrIdle(name string) (*ir.Program, error) {
	dir := s.app.Config.Dir()
	if name != "." || isRole(dir) {
		return s.Compile(name)
	}
	play := value.NewDict(1).Set("hosts", value.Authored("all", diag.Pos{File: dir}))
	return s.Compiler.CompileData(s.ctx, dir, dir, value.NewList(play))
}
