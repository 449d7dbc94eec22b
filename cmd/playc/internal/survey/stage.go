package survey

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/lower"
	"playc/optimize/abstract"
	"playc/runtime/project"
	"playc/runtime/vars"
	"playc/vm/play"
)

// stage is one host in one play.
type stage struct {
	world *world
	play  *vars.Play
	host  *vars.Host
}

type includeKey struct {
	task *ir.Task
	name string
}

func (s *stage) Set(variables *value.Dict)     { s.host.Set(variables) }
func (s *stage) Include(variables *value.Dict) { s.host.Include(variables) }

func (s *stage) AddRoles(roles []*ir.Role) { s.play.AddRoles(roles) }

func (s *stage) At(scope *ir.Scope, items []*value.Dict) (abstract.Place, error) {
	p := &place{}
	return p, s.world.store.Open(&p.View, vars.Place{
		Play: s.play, Host: s.host, Scope: scope, Items: items, Controller: &project.Controller{Project: s.world.survey.Compiler, Ctx: s.world.survey.ctx, Dir: s.play.Dir, Scope: scope},
	})
}

func (s *stage) IncludeTasks(task *ir.Task, path string, items []*value.Dict) (*lower.Included, error) {
	return s.include(task, play.Target{Name: path}, items)
}

func (s *stage) IncludeRole(task *ir.Task, args *value.Dict, items []*value.Dict) (*lower.Included, error) {
	return s.include(task, play.Target{Name: value.Repr(args), Args: args, Item: items[len(items)-1]}, items)
}

// include compiles once for all hosts, unless the outcome may depend on a loop's item.
func (s *stage) include(task *ir.Task, target play.Target, items []*value.Dict) (included *lower.Included, err error) {
	key := includeKey{task, target.Name}
	if included = s.world.included[key]; included != nil {
		return included, nil
	}
	if included, err = s.world.survey.Compiler.Include(s.play, task, target, s.render(items)); err != nil {
		return nil, err
	}
	if included.Shareable || !slices.ContainsFunc(items, func(item *value.Dict) bool { return item != nil }) {
		s.world.included[key] = included
	}
	return included, nil
}

// render names the imports within an include. The items may hold values that only a run knows.
func (s *stage) render(items []*value.Dict) lower.Render {
	return func(play *ir.Play, scope *ir.Scope, v value.Value) (value.Value, error) {
		rendered, err := s.world.survey.Compiler.Renderer(s.world.survey.ctx, items)(play, scope, v)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", abstract.ErrNotStatic, err)
		}
		return rendered, nil
	}
}

// place is a view of the variables.
type place struct {
	vars.View
}

func (p *place) SearchPath() []string { return p.Controller.SearchPath() }

func (p *place) Definitions(name string) []abstract.Definition {
	var all []abstract.Definition
	for _, d := range p.View.Definitions(name) {
		all = append(all, abstract.Definition{
			Label: d.Label, Value: d.Value, Pos: value.PosOf(d.Key, value.PosOf(d.Value, diag.Pos{})),
			Secret: secret.Vaulted(d.Key), Level: d.Level,
		})
	}
	return all
}

// Sealed leaves out the vaults of other hosts and groups.
func (s *stage) Sealed() bool {
	survey := s.world.survey
	if !s.world.Sealed() || s.host.Name == abstract.StandIn || len(survey.unread.outside) > 0 || survey.Inventory.Withheld() {
		return s.world.Sealed()
	}
	own := append(value.Strings([]string{"all", s.host.Name}).Items(), survey.Inventory.GroupNames(s.host.Name).Items()...)
	return slices.ContainsFunc(survey.unread.sealed, func(path string) bool {
		parts := strings.Split(filepath.ToSlash(path), "/")
		i := max(slices.Index(parts, "group_vars"), slices.Index(parts, "host_vars"))
		return i < 0 || i+1 == len(parts) || slices.ContainsFunc(own, func(name value.Value) bool {
			return parts[i+1] == value.Text(name) || strings.TrimSuffix(parts[i+1], filepath.Ext(path)) == value.Text(name)
		})
	})
}
