package python

import (
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
)

// describeTask gives a plugin its task. keywords are under the names of the reference's attributes.
func describeTask(task *ir.Task, resolved string, keywords *value.Dict) *value.Dict {
	role := value.None
	if r := task.Scope.Role; r != nil {
		role = value.Strings([]string{r.Name, r.Path, r.Collection})
	}
	module.Add(keywords, "tags", value.Strings(task.Tags), "vars", task.Scope.Vars.Copy(), "collections", listed(task.Keywords.At("collections")))
	return module.Fields("keywords", keywords, "written", task.Args.Copy(), "resolved", resolved, "role", role, "path", fmt.Sprintf("%s:%d", task.Pos.File, task.Pos.Line))
}

func listed(v value.Value) *value.List { return value.NewList(value.Listed(v)...) }

// writtenKeywords returns the keywords that hold in a scope, as they were written.
func writtenKeywords(scope *ir.Scope) *value.Dict {
	if scope == nil {
		return &value.Dict{}
	}
	keywords := writtenKeywords(scope.Parent)
	for name, v := range scope.Keywords.All() {
		switch name {
		case "when", "environment":
			keywords.Set(name, value.NewList(slices.Concat(value.Listed(keywords.At(name)), value.Listed(v))...))
		case "until", "changed_when", "failed_when", "notify":
			keywords.Set(name, listed(v))
		case "async":
			keywords.Set("async_val", v)
		case "loop_control", "module_defaults": // the reference has objects there
		default:
			keywords.Set(name, v)
		}
	}
	return keywords
}
