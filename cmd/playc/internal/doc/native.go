package doc

import (
	"cmp"
	"strings"

	"playc/builtins"
	"playc/builtins/actiontable"
	"playc/ir"
	"playc/ir/value"
	"playc/modules"
	"playc/modules/argspec"
	"playc/modules/module"
	"playc/parse/playbook"
	"playc/runtime/output"
	"playc/vm"
)

// nativeEntries lists what playc itself has of a kind.
func nativeEntries(kind string) (found []*entry) {
	switch kind {
	case "module":
		for _, action := range actiontable.All() { // first, since an action takes the task before its module does
			if spec := cmp.Or(action.Spec, modules.Find(action.Name)); spec != nil {
				found = append(found, moduleEntry(action.Name, action.Aliases, spec, true))
			}
		}
		for _, spec := range modules.All() {
			found = append(found, moduleEntry(spec.Name, spec.Aliases, spec, false))
		}
		found = append(found, controlEntries()...)
	case "filter":
		return builtinEntries(vm.Filter)
	case "test":
		return builtinEntries(vm.Test)
	case "lookup":
		return builtinEntries(vm.Lookup)
	case "callback":
		for _, format := range output.Formats() {
			found = append(found, pluginEntry(format.Name, format.Summary))
		}
	default:
		return engineEntries(kind)
	}
	return found
}

func described(text string) *value.Dict {
	summary, _, _ := strings.Cut(text, ". ")
	return value.NewDict(8).Set("short_description", value.String(summary)).Set("description", value.Strings([]string{text}))
}

func builtinEntries(kind vm.BuiltinKind) (found []*entry) {
	library := builtins.Library()
	for _, name := range library.Names(kind) {
		builtin := library.Find(kind, name)
		e := &entry{name: builtin.Name, aliases: builtin.Aliases}
		e.load = func() (*value.Dict, error) {
			options := value.NewDict(len(builtin.Params))
			for _, param := range builtin.Params {
				option := value.NewDict(2).Set("type", value.String(param.Type.String()))
				if options.Set(param.Name, option); param.Default == nil {
					option.Set("required", value.True)
				} else if value.IsPlain(param.Default) {
					option.Set("default", param.Default)
				}
			}
			doc := described(builtin.Doc).Set("name", value.String(e.shortName())).Set("options", options)
			result := value.NewDict(1).Set("type", value.String(builtin.Result.String()))
			return newPage(e, doc, value.None, value.NewDict(1).Set("_value", result)), nil
		}
		found = append(found, e)
	}
	return found
}

func moduleEntry(name string, aliases []string, spec *module.Spec, isAction bool) *entry {
	e := &entry{name: name, aliases: aliases}
	e.load = func() (*value.Dict, error) {
		doc := described(spec.Doc).Set("module", value.String(e.shortName())).Set("has_action", value.Bool(isAction))
		doc.Set("options", parameters(spec.AllParams()))
		doc.Set("attributes", value.NewDict(2).Set("check_mode", support(spec.Check)).Set("diff_mode", support(spec.Diff)))
		if spec.TestedAgainst != "" {
			doc.Set("notes", value.Strings([]string{"Tested against: " + spec.TestedAgainst}))
		}
		return newPage(e, doc, value.None, returned(spec.Result)), nil
	}
	return e
}

func support(supported bool) *value.Dict {
	level := "none"
	if supported {
		level = "full"
	}
	return value.NewDict(1).Set("support", value.String(level))
}

func parameters(params []argspec.Param) *value.Dict {
	all := value.NewDict(len(params))
	for _, p := range params {
		if strings.HasPrefix(p.Name, "_") { // passed between an action and its module
			continue
		}
		description := []string{p.Doc}
		if p.RefusedValues != nil {
			description = append(description, "playc refuses "+strings.Join(p.RefusedValues, ", ")+": "+p.Refused)
		} else if p.Refused != "" {
			description = append(description, "playc refuses it: "+p.Refused)
		}
		option := value.NewDict(4).Set("description", value.Strings(description)).Set("type", value.String(string(cmp.Or(p.Type, argspec.Str))))
		if p.Default != nil {
			option.Set("default", p.Default)
		}
		for key, v := range value.NewDict(6).
			Set("required", value.Bool(p.Required)).Set("aliases", value.Strings(p.Aliases)).Set("choices", value.Strings(p.Choices)).
			Set("elements", value.String(string(p.Elements))).Set("no_log", value.Bool(p.NoLog)).Set("suboptions", parameters(p.Options)).All() {
			if value.Truth(v) {
				option.Set(key, v)
			}
		}
		all.Set(p.Name, option)
	}
	return all
}

func returned(record *ir.Record) value.Value {
	if record == nil {
		return value.None
	}
	all := value.NewDict(len(record.Fields))
	for _, field := range record.Fields {
		member := value.NewDict(2).Set("description", value.String(field.Doc)).Set("type", value.String(field.Type.String()))
		if field.Type.Record != nil {
			member.Set("contains", returned(field.Type.Record))
		}
		all.Set(field.Name, member)
	}
	return all
}

func keywordEntries() (found []*entry) {
	for _, keyword := range playbook.Keywords {
		var places []string
		for i, level := range [...]playbook.Level{playbook.OnPlay, playbook.OnRole, playbook.OnBlock, playbook.OnTask, playbook.OnHandler} {
			if keyword.Levels&level != 0 {
				places = append(places, [...]string{"Play", "Role", "Block", "Task", "Handler"}[i])
			}
		}
		if len(places) == 0 {
			continue
		}
		kind := map[ir.Kinds]string{0: "raw", ir.KindBool: "bool", ir.KindInt: "int", ir.KindFloat: "float", ir.KindStr: "string"}[ir.KeywordKind(keyword.Name)]
		page := value.NewDict(3).Set("applies_to", value.Strings(places)).Set("type", value.String(kind))
		page.Set("inherited", value.Bool(keyword.Inheritance != playbook.NotInherited))
		found = append(found, &entry{name: keyword.Name, load: func() (*value.Dict, error) { return page, nil }})
	}
	return found
}
