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
	play     *vars.Play
	host     *vars.Host
	included map[includeKey]*lower.Included
}

type includeKey struct {
	task *ir.Task
	path string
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
	key := includeKey{task, path}
	if known := s.included[key]; known != nil {
		return known, nil
	}
	included, err := s.admit(s.Engine.Compiler().IncludeTasks(s.soFar(), task, path, s.render(items)))
	if err == nil && included.Shareable {
		s.included[key] = included
	}
	return included, err
}

func (s *stage) IncludeRole(task *ir.Task, args *value.Dict, items []*value.Dict) (*lower.Included, error) {
	return s.admit(s.Engine.Compiler().IncludeRole(s.soFar(), task, args, items[len(items)-1], s.render(items)))
}

func (s *stage) soFar() *ir.Play {
	play := *s.play.Play
	play.Roles = s.play.AllRoles()
	return &play
}

func (s *stage) admit(included *lower.Included, err error) (*lower.Included, error) {
	if err == nil {
		s.play.AddRoles(included.Roles)
	}
	return included, err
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
