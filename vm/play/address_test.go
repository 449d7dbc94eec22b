package play_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"playc/golden/generate"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/files"
	"playc/runtime/inventory"
	"playc/runtime/project"
	"playc/runtime/vars"
	"playc/vm"
	"playc/vm/play"
)

// stub drives the machine on one host, where each call changes something. What it leaves out, no task here asks for.
type stub struct {
	play.World
	play.Locals
	play.Doer
	*vm.Frame
	t       *testing.T
	project *project.Project
	vars    *vars.Play
	dir     string
	task    *ir.Task
	walked  []string
}

func (s *stub) Open([]string) play.World { return s }
func (s *stub) Close()                   {}

func (s *stub) Drive(b *play.Batch) error {
	for {
		step, err := b.Next()
		if step == nil {
			return err
		}
		b.Begin(step)
		h := step.Actors[0]
		s.task, s.walked = step.Task, append(s.walked, fmt.Sprint(h.Address()))
		o := new(play.Turn).Take(step, h, site{s})
		if err := b.Notify(o); err != nil || o.Status >= play.Failed {
			s.t.Fatal(err, o.Data)
		}
		if _, err := b.Commit(step, []*play.Outcome{o}); err != nil {
			return err
		}
	}
}

func (s *stub) Load(task *ir.Task, target play.Target, items []*value.Dict) (*play.Unit, error) {
	included, err := s.project.Include(s.vars, task, target, s.project.Renderer(s.t.Context(), items))
	if err != nil {
		return nil, err
	}
	return &play.Unit{Body: included.Body}, nil
}

func (*stub) Render(_ play.Where, v value.Value) (value.Value, error) { return v, nil }
func (*stub) Same(a, b value.Value) play.Reach                        { return play.When(value.Equal(a, b)) }
func (*stub) Selected() ([]string, error)                             { return []string{"a"}, nil }
func (*stub) RunsOnce(*ir.Task) bool                                  { return false }
func (*stub) Apply(play.Write) error                                  { return nil }
func (*stub) Tell(play.Notice)                                        {}

type site struct{ *stub }

func (s site) Include(args, item *value.Dict) ([]play.Target, error) {
	return []play.Target{{Name: filepath.Join(s.dir, value.Text(args.At(ir.RawParams))), Args: args, Item: item}}, nil
}

func (site) Call(*value.Dict) (*value.Dict, error) {
	return value.NewDict(1).Set("changed", value.True), nil
}

func (s site) Action(value.Value) (string, error)                   { return s.task.Resolved, nil }
func (site) Reach() play.Reach                                      { return play.Certain }
func (site) Render(v value.Value) (value.Value, error)              { return v, nil }
func (site) Items(terms value.Value, _ string) (value.Value, error) { return terms, nil }
func (site) Keyword(_ ir.Keyword, v value.Value) value.Value        { return v }
func (site) AsVariable(result *value.Dict, _ bool) value.Value      { return result }
func (site) Defined(string) bool                                    { return false }
func (site) Wait(float64) error                                     { return nil }
func (site) Fatal(err error) error                                  { return err }
func (site) Begin(*play.Attempt, *play.Keywords, int, play.Reach)   {}
func (site) Report(play.Progress, *play.Attempt)                    {}
func (site) SetItem(*value.Dict)                                    {}
func (site) SetLocal(string, value.Value)                           {}
func (site) SetLocals(play.Layer, *value.Dict, play.Reach)          {}
func (site) Warn(*diag.Diagnostic)                                  {}

func addresses(t *testing.T, playbook string) []string {
	s := &stub{t: t, dir: t.TempDir()}
	err := generate.Write(s.dir, map[string]string{"site.yml": playbook, "part.yml": "[{ping: }, {ping: }]", "roles/r/tasks/main.yml": "[{ping: }]"})
	if err != nil {
		t.Fatal(err)
	}
	hosts, _ := inventory.Load(t.Context(), []string{"a,"}, inventory.Options{})
	s.project = project.Open(project.Options{Files: files.New(nil, nil, nil), Inventory: hosts})
	defer s.project.Close()
	program, err := s.project.Compile(t.Context(), filepath.Join(s.dir, "site.yml"))
	if err != nil {
		t.Fatal(err)
	}
	s.vars, s.Frame = s.project.Store.Play(program.Plays[0]), s.project.Machine.NewFrame(nil, nil)
	plan, selected, err := s.project.Plan(t.Context(), s.vars)
	if err == nil {
		_, err = play.NewRun(play.Options{}).Play(plan, selected, s)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s.walked
}

func TestAnAddressNamesOneRunOfATaskWhereverItsLinesAre(t *testing.T) {
	const playbook = `
- hosts: a
  gather_facts: false
  handlers: [{name: restart, ping: }]
  tasks:
    - {name: twice, ping: , notify: restart}
    - meta: flush_handlers
    - {name: twice, ping: , notify: restart}
    - {include_tasks: part.yml, loop: [1, 2]}
    - import_tasks: part.yml
    - import_role: {name: r}
    - import_role: {name: r}
`
	before := addresses(t, playbook)
	if distinct := slices.Compact(slices.Sorted(slices.Values(before))); len(before) != 15 || len(distinct) != len(before) {
		t.Fatalf("%d addresses for %d runs of tasks:\n%s", len(distinct), len(before), strings.Join(before, "\n"))
	}
	after := addresses(t, strings.Replace(playbook, "  tasks:\n", "  tasks:\n\n    - {name: new, ping: }\n", 1))
	if !slices.Equal(after[1:], before) {
		t.Errorf("a new first task has changed the others:\n%s", strings.Join(after, "\n"))
	}
}
