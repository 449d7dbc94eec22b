package engine

import (
	"cmp"
	"slices"
	"strings"

	"playc/builtins/action"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/parse/playbook"
	"playc/runtime/event"
	"playc/runtime/vars"
	"playc/vm"
)

// The actions that the scheduler treats in a way of their own.
const (
	metaAction         = "ansible.builtin.meta"
	includeTasksAction = "ansible.builtin.include_tasks"
	includeRoleAction  = "ansible.builtin.include_role"
	addHostAction      = "ansible.builtin.add_host"
	groupByAction      = "ansible.builtin.group_by"
	setFactAction      = "ansible.builtin.set_fact"
	includeVarsAction  = "ansible.builtin.include_vars"
	debugAction        = "ansible.builtin.debug"
)

func isInclude(name string) bool        { return name == includeTasksAction || name == includeRoleAction }
func changesInventory(name string) bool { return name == addHostAction || name == groupByAction }
func bypassesHostLoop(name string) bool {
	return name == addHostAction || name == "ansible.builtin.pause"
}

// step is a task as the scheduler starts it. Its keywords are rendered for the first host.
type step struct {
	task        *ir.Task
	event       *event.Task
	once        bool   // the host for which it was started is the last that runs it
	sharer      *frame // the host whose result holds for the whole batch, under run_once
	waves       int    // how many rounds the reference's forks need for it
	errorsFatal bool
	local       bool
	throttle    int
}

func (b *batch) start(f *frame) (*step, error) {
	task, _ := f.task()
	var env vm.Env
	// Variable files that cannot be read end the run before the first banner.
	if !b.begun || task.Resolved != metaAction && (value.IsLazy(task.Name) || value.IsLazy(task.Keywords)) {
		b.begun = true
		view, err := b.view(b.ctx, vars.Place{Play: b.play, Host: f.host, Scope: task.Scope, Items: f.top().items})
		if err != nil {
			return nil, err
		}
		env = view.Env()
	}
	s := &step{task: task, event: b.describeTask(task, renderName(env, task)), local: isInclude(task.Resolved) || b.isLocal(task), waves: 1}
	s.event.Index = b.plan.places[taskIndex(&f.stack[0])]
	if task.Resolved == metaAction {
		s.once = !slices.Contains([]string{"noop", "reset_connection", "end_host", "flush_handlers", "end_role"}, text(task.Args.At(playbook.RawParams)))
		return s, nil
	}
	if err := b.readRunOnce(s, f, env); err != nil {
		return nil, err
	}
	throttle, err := keywordValue(env, task.Keywords, "throttle")
	if err != nil {
		return nil, diag.Errorf(task.Pos, "Failed to convert the throttle value to an integer: %s", action.Message(err))
	}
	n, _ := value.AsInt(throttle)
	s.throttle = int(n)
	s.event.Check = flag(env, task, "check_mode", b.options.Check)
	return s, nil
}

// readRunOnce settles whether f is the last host to run the task, and with that whether a failure is fatal.
func (b *batch) readRunOnce(s *step, f *frame, env vm.Env) error {
	task := s.task
	once, err := keywordValue(env, task.Keywords, "run_once")
	if err != nil {
		return diag.Errorf(task.Pos, "%s", action.Message(err))
	}
	if once == value.True {
		s.sharer = f
	} else if written := task.Keywords.At("run_once"); value.IsLazy(written) {
		// ansible-core 2.20 stops at the text "false" too, and then shares nothing.
		once, _ = env.Resolve(written)
	}
	s.once = once != value.Omit && value.Truth(once) || bypassesHostLoop(task.Resolved) || b.pluginRunsOnce(task)
	// It reads these two as they were written, so any template counts as true.
	fatal, set := task.Keywords.Get("any_errors_fatal")
	s.errorsFatal = (s.once || set && value.Truth(fatal) || !set && b.settings.errorsFatal) && !value.Truth(task.Keywords.At("ignore_errors"))
	return nil
}

// actors returns the hosts of a group that run its task: those up to the first for which run_once holds.
func (b *batch) actors(s *step, group []*frame) ([]*frame, error) {
	if !s.once && !value.IsLazy(s.task.Keywords.At("run_once")) || s.task.Resolved == metaAction && !s.once {
		return group, nil
	}
	count := 1
	for ; !s.once && count < len(group); count++ {
		f := group[count]
		view, err := b.view(b.ctx, vars.Place{Play: b.play, Host: f.host, Scope: s.task.Scope, Items: f.top().items})
		if err == nil {
			err = b.readRunOnce(s, f, view.Env())
		}
		if err != nil {
			return nil, err
		}
	}
	return group[:count], nil
}

// flag reads a boolean keyword outside the task's instructions. As in the
// reference, a template that cannot be rendered here counts as true.
func flag(env vm.Env, task *ir.Task, name string, fallback bool) bool {
	v, err := keywordValue(env, task.Keywords, name)
	return err != nil || v == value.True || v == value.None && fallback
}

// taskStart is the task instruction of the task that a is in.
func taskStart(a *activation) int {
	at := a.pc
	for a.fn.Code[at].Op != ir.OpTask {
		at--
	}
	return at
}

// taskIndex is the number of the task that a is in.
func taskIndex(a *activation) int { return int(a.fn.Code[taskStart(a)].A) }

func (b *batch) describeTask(task *ir.Task, name string) *event.Task {
	described := &event.Task{
		Source: task, Name: title(task, name), Action: task.Action, Resolved: task.Resolved, Pos: task.Pos, Args: task.Args, Tags: task.Tags,
		Handler: task.Handler, Include: isInclude(task.Resolved), Check: b.options.Check,
		NoLog: b.settings.noLog || value.Truth(task.Keywords.At("no_log")), LoopWith: text(task.Keywords.At("loop_with")),
	}
	if task.Scope.Role != nil {
		described.Role = task.Scope.Role.FullName()
	}
	return described
}

func title(task *ir.Task, name string) string {
	switch role := task.Scope.Role; {
	case task.Resolved == includeRoleAction:
		return cmp.Or(name, task.Action+" : "+lower.RoleName(task.Args))
	case role != nil:
		return role.FullName() + " : " + cmp.Or(name, task.Action)
	}
	return cmp.Or(name, task.Action)
}

// renderName renders a task's name. Each expression that fails leaves a note, and the task runs all the same.
func renderName(env vm.Env, task *ir.Task) string {
	if !value.IsLazy(task.Name) || task.Resolved == metaAction {
		return text(task.Name)
	}
	name, err := env.Resolve(task.Name)
	if name == value.Omit {
		return ""
	} else if err == nil {
		return text(name)
	}
	notes := action.Placeholders{Controller: env.Controller(), Pos: task.Pos}
	source, _ := task.Name.(value.Str)
	if !strings.Contains(source.Text, "}}") || strings.Contains(source.Text, "{%") {
		return notes.Note(err)
	}
	var out strings.Builder
	for part := range strings.SplitAfterSeq(source.Text, "}}") {
		literal, expression, ok := strings.Cut(part, "{{")
		if out.WriteString(literal); !ok {
			continue
		}
		if v, err := env.Resolve(value.Authored("{{"+expression, source.Pos())); err != nil {
			out.WriteString(notes.Note(err))
		} else {
			out.WriteString(text(v))
		}
	}
	return out.String()
}

func (b *batch) announce(s *step, frames []*frame) {
	hosts := make([]string, len(frames))
	for i, f := range frames {
		hosts[i] = f.name
	}
	b.out.emit(&event.Event{Kind: event.TaskStart, Play: b.event, Task: s.event, Hosts: hosts})
}
