package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/argspec"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/optimize/policy"
	"playc/parse/playbook"
	"playc/vm/play"
)

// newView fills in what rules see of a task as it is written.
func newView(play *ir.Play, task *ir.Task, fqcn string, action abstract.Action) *policy.Task {
	view := &policy.Task{
		Name: display(task.Name), Module: fqcn[strings.LastIndexByte(fqcn, '.')+1:], FQCN: fqcn, Args: map[string]any{},
		Play: display(play.Name), Tags: task.Tags, Effects: effectNames(action.Effects), Handler: task.Handler,
		File: task.Pos.File, Line: int(task.Pos.Line), Column: int(task.Pos.Col),
	}
	if task.Scope.Role != nil {
		view.Role = task.Scope.Role.FullName()
	}
	for scope := task.Scope; scope != nil; scope = scope.Parent {
		for keyword := range scope.Keywords.All() {
			view.Keywords = append(view.Keywords, keyword)
		}
	}
	return view
}

// Call is one call of an action or module in a run, with its real arguments.
type Call struct {
	Play                         *ir.Play
	Task                         *ir.Task
	Action                       string // in full
	Args                         *value.Dict
	Host, BecomeUser, DelegateTo string
	Become, NoLog, IgnoreErrors  bool
}

// Describe returns the call as rules see it.
func (c Call) Describe(world abstract.World) []*policy.Task {
	action := world.Action(&ir.Task{Resolved: c.Action})
	view := newView(c.Play, c.Task, c.Action, action)
	view.Become, view.BecomeUser, view.DelegateTo, view.NoLog, view.Ignored = c.Become, c.BecomeUser, c.DelegateTo, c.NoLog, c.IgnoreErrors
	view.Hosts, view.Reached = []string{c.Host}, true
	views := describeArguments(view, action, c.Args)
	for _, view := range views {
		view.Dynamic = nil
	}
	return views
}

// describe records the task as policies see it, once for each way that it comes out.
func (c *checker) describe(w *abstract.Walker, action abstract.Action, args *value.Dict) {
	task := w.Task
	if task.Implicit {
		return
	}
	view := newView(w.Play, task, cmp.Or(task.Resolved, task.Action), action)
	view.Become, view.BecomeUser, view.DelegateTo = c.maySet(w, ir.Become, c.Become), cmp.Or(c.setting(w, ir.BecomeUser), "root"), c.setting(w, ir.DelegateTo)
	view.NoLog, view.Ignored = w.Keywords[ir.NoLog] != nil && w.Keywords[ir.NoLog] != value.False, c.maySet(w, ir.IgnoreErrors, false)
	view.Reached = w.Now() != play.Never
	if args == nil {
		args, view.Dynamic = task.Args, []string{"*"}
	}
	for _, variant := range describeArguments(view, action, args) {
		key := fmt.Sprint(*variant)
		if c.described[key] == nil {
			c.described[key], c.result.Tasks = variant, append(c.result.Tasks, variant)
		}
		if known := c.described[key]; view.Reached && w.Host.Name != abstract.StandIn && !slices.Contains(known.Hosts, w.Host.Name) {
			known.Hosts = append(known.Hosts, w.Host.Alike...)
		}
	}
}

// describeArguments fills in the arguments under their parameters' own names. One that
// may spell several texts gives a further view for each, so that a rule sees them all.
func describeArguments(view *policy.Task, action abstract.Action, args *value.Dict) []*policy.Task {
	others := map[string][]string{}
	for name, v := range args.All() {
		if v == value.Omit {
			continue
		}
		if name == ir.RawParams {
			if name = "file"; playbook.FreeForm(view.Module) {
				name = "cmd"
			}
		} else if action.Spec != nil && action.Spec.Param(name) != nil {
			p := action.Spec.Param(name)
			if truth, ok := value.ParseBool(v); ok && p.Type == argspec.Bool {
				v = value.Bool(truth)
			}
			if name = p.Name; name == "argv" && guess.IsUnknown(v) {
				v = value.NewList(v)
			}
		}
		if view.Args[name] = plain(v); !guess.IsKnown(v) {
			view.Dynamic = append(view.Dynamic, name)
		}
		if texts := guess.Texts(v); len(texts) > 1 {
			others[name] = texts[1:]
		}
	}
	views := []*policy.Task{view}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		for _, text := range others[name] {
			variant := *view
			variant.Args = maps.Clone(view.Args)
			variant.Args[name], views = guess.Spell(text), append(views, &variant)
		}
	}
	for _, view := range views {
		if respelt := otherSpelling(view); respelt != nil {
			views = append(views, respelt)
		}
	}
	return views
}

// otherSpelling gives a command's words also as a line, or its line also as words, so that a rule on one catches the other.
func otherSpelling(view *policy.Task) *policy.Task {
	line, isLine := view.Args["cmd"].(string)
	words, areWords := view.Args["argv"].([]any)
	if view.Module != "command" || isLine == areWords {
		return nil
	}
	if isLine {
		split, _ := shlex.Split(line) // a line that does not split is not run
		words = plain(value.Strings(split)).([]any)
	} else {
		texts := make([]string, len(words))
		for i, word := range words {
			texts[i] = fmt.Sprint(word)
		}
		line = strings.Join(texts, " ")
	}
	variant := *view
	variant.Args = maps.Clone(view.Args)
	variant.Args["cmd"], variant.Args["argv"] = line, words
	return &variant
}

// maySet takes a boolean keyword that is not known as true.
func (c *checker) maySet(w *abstract.Walker, name ir.Keyword, fallback bool) bool {
	v := w.Keyword(name)
	if v == nil || v == value.Omit || v == value.None {
		return fallback
	}
	set, known := value.ParseBool(v)
	return set || !known
}

func (c *checker) setting(w *abstract.Walker, name ir.Keyword) string {
	return display(w.Keyword(name))
}

func display(v value.Value) string {
	if v == nil || v == value.None || v == value.Omit {
		return ""
	}
	return fmt.Sprint(plain(v))
}

// plain converts a value for expr.
func plain(v value.Value) any {
	switch v := v.(type) {
	case value.NoneType:
		return nil
	case value.Bool:
		return bool(v)
	case value.Int:
		return int(v)
	case value.Float:
		return float64(v)
	case *guess.Unknown:
		return guess.Spell(guess.Concat(ir.Str, v).Texts[0])
	case *value.List:
		items := make([]any, v.Len())
		for i, item := range v.Items() {
			items[i] = plain(item)
		}
		return items
	case *value.Dict:
		members := make(map[string]any, v.Len())
		for name, member := range v.All() {
			members[name] = plain(member)
		}
		return members
	}
	return value.Text(v)
}

func effectNames(effects ir.Effects) []string {
	var names []string
	for i, name := range [...]string{"reads-variables", "reads-other-hosts", "reads-controller", "reads-host", "changes"} {
		if effects&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}
