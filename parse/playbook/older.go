package playbook

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/kv"
)

// listedVariables joins the dicts in a `vars:` that is a list. It returns anything else as it is.
func (p Parser) listedVariables(v value.Value, pos diag.Pos) (value.Value, error) {
	list, isList := v.(*value.List)
	if !isList {
		return v, nil
	}
	all := value.NewDict(list.Len())
	for _, item := range list.Items() {
		d, ok := item.(*value.Dict)
		if !ok {
			return v, nil
		}
		all.Update(d)
	}
	if !p.Dialect.Has(ir.VarsAsList) {
		return nil, diag.Parsef(pos, "'vars' must be specified as a dictionary, not a list").WithHint("%s", ir.VarsAsList.Hint())
	}
	return all, nil
}

// withoutBareInclude returns a task with the import_tasks or include_tasks that its `include:` stands for.
// A handler stays as it is, and is refused.
func (p Parser) withoutBareInclude(d *value.Dict, handler bool) *value.Dict {
	if handler || !p.Dialect.Has(ir.BareInclude) {
		return d
	}
	at := slices.IndexFunc(d.Entries(), func(e value.Entry) bool { return ShortName(value.Text(e.Key)) == "include" })
	if at < 0 {
		return d
	}
	include := d.Entries()[at]
	line, _ := include.Value.(value.Str)
	params, err := kv.Parse(line, false)
	if err != nil || !params.Has(ir.RawParams) {
		return d
	}
	file, _ := params.Delete(ir.RawParams)
	dynamic := value.IsLazy(file) || slices.ContainsFunc(d.Keys(), func(key value.Value) bool {
		return value.Text(key) == "loop" || strings.HasPrefix(value.Text(key), "with_")
	})
	task := d.Copy()
	task.Delete(value.Text(include.Key))
	if own, isDict := d.At("vars").(*value.Dict); params.Len() > 0 && (isDict || !d.Has("vars")) {
		task.Set("vars", params.Update(own))
	} else if params.Len() > 0 {
		return d
	}
	action, args := "import_tasks", value.NewDict(2).Set("file", file)
	if dynamic {
		// In ansible-core 2.14 the tags select none of these out, and reach no task within.
		action = "include_tasks"
		if task.Set("tags", value.String("always")); !d.Has("name") {
			task.Set("name", value.String(value.Text(include.Key)))
		}
	}
	task.Put(value.Authored(action, value.PosOf(include.Key, diag.Pos{})), args)
	return task
}
