package survey

import (
	"fmt"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/lower"
	"playc/optimize/check"
	"playc/parse/playbook"
	"playc/runtime/vars"
)

// stage is one host in one play.
type stage struct {
	*world
	play *vars.Play
	host *vars.Host
}

type includeKey struct {
	task *ir.Task
	name string
}

func (s *stage) Set(variables *value.Dict)     { s.host.Set(variables) }
func (s *stage) Include(variables *value.Dict) { s.host.Include(variables) }

func (s *stage) At(scope *ir.Scope, items []*value.Dict) (check.Place, error) {
	p := &place{}
	return p, s.store.Open(&p.View, vars.Place{
		Play: s.play, Host: s.host, Scope: scope, Items: items, Controller: s.Engine.Controller(s.ctx, s.play.Dir, scope),
	})
}

func (s *stage) IncludeTasks(task *ir.Task, path string, items []*value.Dict) (*lower.Included, error) {
	return s.include(includeKey{task, path}, items, func(play *ir.Play) (*lower.Included, error) {
		return s.Engine.Compiler().IncludeTasks(play, task, path, s.render(items))
	})
}

func (s *stage) IncludeRole(task *ir.Task, args *value.Dict, items []*value.Dict) (*lower.Included, error) {
	return s.include(includeKey{task, value.Repr(args)}, items, func(play *ir.Play) (*lower.Included, error) {
		return s.Engine.Compiler().IncludeRole(play, task, args, items[len(items)-1], s.render(items))
	})
}

// include compiles once for all hosts, unless the outcome may depend on a loop's item.
func (s *stage) include(key includeKey, items []*value.Dict, compile func(*ir.Play) (*lower.Included, error)) (*lower.Included, error) {
	included := s.included[key]
	if included == nil {
		play := *s.play.Play
		play.Roles = s.play.AllRoles()
		var err error
		if included, err = compile(&play); err != nil {
			return nil, err
		}
		if included.Shareable || !slices.ContainsFunc(items, func(item *value.Dict) bool { return item != nil }) {
			s.included[key] = included
		}
	}
	s.play.AddRoles(included.Roles)
	return included, nil
}

// render names the imports within an include. The items may hold values that only a run knows.
func (s *stage) render(items []*value.Dict) lower.Render {
	return func(play *ir.Play, scope *ir.Scope, v value.Value) (value.Value, error) {
		rendered, err := s.Engine.Renderer(s.ctx, items)(play, scope, v)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", check.ErrNotStatic, err)
		}
		return rendered, nil
	}
}

// place is a view of the variables.
type place struct {
	vars.View
}

func (p *place) SearchPath() []string { return p.Controller.SearchPath() }

func (p *place) Definitions(name string) []check.Definition {
	var all []check.Definition
	for _, d := range p.View.Definitions(name) {
		all = append(all, check.Definition{
			Label: d.Label, Value: d.Value, Pos: playbook.PosOf(d.Key, playbook.PosOf(d.Value, diag.Pos{})),
			Secret: secret.Vaulted(d.Key), Outside: isOutside(d.Label),
		})
	}
	return all
}

func isOutside(label string) bool {
	return slices.ContainsFunc([]string{"extra vars", "inventory", "group_vars", "host_vars"}, func(word string) bool { return strings.Contains(label, word) })
}
