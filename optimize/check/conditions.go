package check

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/vm/play"
)

// conditionsOf lists a task's conditions as they are written, with those that it inherits.
func conditionsOf(task *ir.Task) (all []string) {
	for scope := task.Scope; scope != nil; scope = scope.Parent {
		for _, condition := range value.Listed(scope.Keywords.At("when")) {
			all = append(all, value.Text(condition))
		}
	}
	return all
}

// conditionsSay reports whether a task's conditions hold any of some words.
func conditionsSay(task *ir.Task, words ...string) bool {
	return slices.ContainsFunc(conditionsOf(task), func(condition string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(condition, word) })
	})
}

// demands has the text of what each fail and assert so far has tested. A host that goes on has passed them.
type demands map[*ir.Task]string

func (d demands) note(w *abstract.Walker) {
	if builtin := w.Builtin(); (builtin == "fail" || builtin == "assert") && d[w.Task] == "" && w.Now() != play.Never && !w.Tolerated() {
		d[w.Task] = strings.Join(conditionsOf(w.Task), " ") + " " + value.Text(w.Task.Args.At("that"))
	}
}

// cover reports whether each condition of a task starts with something that they have tested, so that it may well always hold.
func (d demands) cover(task *ir.Task) bool {
	return !slices.ContainsFunc(conditionsOf(task), func(condition string) bool {
		subject, _, _ := strings.Cut(strings.TrimLeft(strings.TrimPrefix(condition, "not "), " ("), " ")
		for _, tested := range d {
			if strings.Contains(tested, subject) {
				return false
			}
		}
		return true
	})
}
