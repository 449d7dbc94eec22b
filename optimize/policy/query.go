package policy

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"playc/ir/diag"
	"playc/optimize/finding"
)

// Task is what a rule sees of a task, on the hosts for which it comes out the same.
type Task struct {
	Name       string         `expr:"name"`
	Module     string         `expr:"module"`
	FQCN       string         `expr:"fqcn"`
	Args       map[string]any `expr:"args"`
	Dynamic    []string       `expr:"dynamic"`
	Become     bool           `expr:"become"`
	BecomeUser string         `expr:"become_user"`
	DelegateTo string         `expr:"delegate_to"`
	NoLog      bool           `expr:"no_log"`
	Ignored    bool           `expr:"ignore_errors"`
	Role       string         `expr:"role"`
	Play       string         `expr:"play"`
	Tags       []string       `expr:"tags"`
	Hosts      []string       `expr:"hosts"`
	Effects    []string       `expr:"effects"`
	Keywords   []string       `expr:"keywords"`
	Handler    bool           `expr:"handler"`
	Reached    bool           `expr:"reached"`
	File       string         `expr:"file"`
	Line       int            `expr:"line"`
	Column     int            `expr:"column"`
}

// Pos is where the task is written.
func (t *Task) Pos() diag.Pos {
	return diag.Pos{File: t.File, Line: int32(t.Line), Col: int32(t.Column)}
}

// Query is a compiled expression over a Task.
type Query struct {
	program *vm.Program
	place   func(offset int) diag.Pos
}

// Compile type-checks an expression. A mistake's position is its column in a file called name.
func Compile(name, source string) (*Query, error) {
	q, mistake := compile(source, func(offset int) diag.Pos { return diag.Pos{File: name, Line: 1, Col: int32(offset + 1)} })
	if mistake != nil {
		return nil, mistake
	}
	return q, nil
}

func compile(source string, place func(int) diag.Pos) (*Query, *diag.Diagnostic) {
	q := &Query{place: place}
	var err error
	if q.program, err = expr.Compile(source, expr.Env(Task{}), expr.AsBool()); err != nil {
		d := q.mistake(err)
		if name, ok := strings.CutPrefix(d.Text, "unknown name "); ok {
			d.Hint = "a task has " + strings.Join(Fields(), ", ")
			if near := diag.Nearest(name, Fields()); near != "" {
				d.Hint = fmt.Sprintf("did you mean %q?", near)
			}
		}
		return nil, d
	}
	return q, nil
}

func (q *Query) mistake(err error) *diag.Diagnostic {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return diag.Errorf(q.place(located.From), "%s", located.Message)
	}
	return diag.Errorf(q.place(0), "%v", err)
}

// Fields lists the names that an expression may use.
func Fields() []string {
	var names []string
	for field := range reflect.TypeFor[Task]().Fields() {
		names = append(names, field.Tag.Get("expr"))
	}
	return names
}

// Matches evaluates the query. It can fail only on args, whose members have no declared type.
func (q *Query) Matches(task *Task) (bool, error) {
	result, err := expr.Run(q.program, *task)
	if err != nil {
		d := q.mistake(err)
		if task.NoLog { // the message may quote an argument
			d.Text = "the expression cannot be evaluated"
		}
		d.Notes = []diag.Note{{Pos: task.Pos(), Text: "for this task"}}
		return false, d.WithHint("test the module first, or give a missing argument a value with ??")
	}
	return result == true, nil
}

// Enforce returns a finding for each task and rule that denies it. A rule that cannot be
// evaluated is an error, since it would otherwise let the task through.
func (p *Policy) Enforce(tasks []*Task) ([]*finding.Finding, error) {
	var found []*finding.Finding
	for _, rule := range p.Rules {
		denied := map[diag.Pos]bool{}
		for _, task := range tasks {
			matches, err := rule.Deny.Matches(task)
			if err != nil {
				return nil, err
			}
			if matches && !denied[task.Pos()] {
				denied[task.Pos()] = true
				found = append(found, &finding.Finding{Subject: task.Name, Task: task.Pos(), Diagnostic: diag.Diagnostic{
					Severity: rule.Severity, Name: rule.Name, Pos: task.Pos(), Text: rule.Message,
					Notes: []diag.Note{{Pos: rule.Deny.place(0), Text: "the rule"}},
				}})
			}
		}
	}
	return found, nil
}
