package trace

import (
	"errors"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/optimize/abstract"
	"playc/optimize/symbolic"
	"playc/vm/play"
)

// Include gives each file or role that may be meant, with its condition. The include itself is no call.
func (s *site) Include(args, item *value.Dict) (targets []play.Target, err error) {
	parameter := ir.RawParams
	if s.turn.Task.Kind == ir.IncludeRole {
		if parameter = "name"; !args.Has(parameter) {
			parameter = "role"
		}
	}
	if s.turn.stand.shadow {
		s.turn.blinds = append(s.turn.blinds, "only a run knows which host runs the include")
	}
	var ways []symbolic.Way
	if s.turn.Task.Kind == ir.IncludeTasks {
		ways = s.turn.candidates(args.At(parameter), "tasks")
	} else {
		ways = symbolic.Ways(args.At(parameter))
	}
	for _, way := range ways {
		one := args.Copy().Set(parameter, way.Value)
		if symbolic.Holds(one) || args == nil {
			s.turn.blinds = append(s.turn.blinds, "only a run knows what it includes")
			s.describe(abstract.Action{}, args)
			continue
		}
		target, err := s.target(one, item, way.If)
		switch {
		case errors.Is(err, lower.ErrNoRole):
			s.turn.blinds = append(s.turn.blinds, "the role '"+ir.IncludedRole(one)+"' is not installed")
			s.describe(abstract.Action{}, one)
		case err != nil && way.If == nil:
			s.turn.blinds = append(s.turn.blinds, "what it includes does not load: "+diag.Message(err))
			return nil, err
		case err == nil && target.Unit != nil:
			targets = append(targets, target)
		}
	}
	return targets, nil
}

// target loads one. It has no Unit if it has been included twice already, under conditions that only a run can end.
func (s *site) target(args, item *value.Dict, when value.Value) (target play.Target, err error) {
	const maxDepth = 100
	t, stage := s.turn.batch.tracer, s.turn.batch.byName[s.turn.host.Name].stage
	in := inclusion{when: symbolic.All(s.when(), when), turn: s.turn.Turn, file: value.Repr(args)}
	if s.turn.Task.Kind == ir.IncludeTasks {
		in.file = lower.IncludedFile(s.turn.Play, s.turn.Task, value.Text(args.At(ir.RawParams)))
	}
	rounds := len(slices.DeleteFunc(slices.Clone(s.at.Stack), func(p play.Position) bool { return t.includes[p.Name].file != in.file }))
	if len(s.at.Stack) > maxDepth || rounds > 1 && (in.when != nil || s.turn.stand.doubt != nil) {
		s.turn.blinds = append(s.turn.blinds, "only a run knows how often it includes itself")
		return target, nil
	} else if rounds > 0 && when != nil {
		return target, nil
	}
	var included *lower.Included
	if items := append(slices.Clip(s.at.Top().Items), item); s.turn.Task.Kind == ir.IncludeTasks {
		included, err = stage.IncludeTasks(s.turn.Task, in.file, items)
	} else {
		included, err = stage.IncludeRole(s.turn.Task, args, items)
	}
	if err != nil {
		return target, err
	}
	if in.when != nil && slices.ContainsFunc(included.Roles, func(role *ir.Role) bool { return role.Public }) {
		s.turn.blinds = append(s.turn.blinds, "only a run knows whether later tasks see the role's variables")
	}
	// The machine groups hosts by the name, so it tells apart all that their tasks rest on.
	key := t.Keys.Of(in.when).With(t.Keys.Of(item.Copy())).With(t.Keys.Text(s.turn.Task.Pos.String()))
	target = play.Target{
		Name: in.file + "#" + value.Text(key.Value()), Args: args, Item: item, Reach: min(play.Maybe, play.When(when == nil)),
		Unit: &play.Unit{Body: included.Body, Roles: included.Roles, Handlers: included.Handlers},
	}
	t.includes[target.Name] = in
	return target, nil
}
