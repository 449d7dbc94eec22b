package argspec

import (
	"fmt"
	"slices"
	"strings"

	"playc/ir/value"
)

// Validation is the outcome of checking arguments against parameters.
type Validation struct {
	Values   *value.Dict // every parameter under its own name, converted to its type or None
	Problems []Problem   // in the reference's order; a module reports the first
	Warnings []string
	Secrets  []string // the texts of NoLog arguments
}

// Problem is one fault in the arguments, in the reference's words.
type Problem struct {
	Fault   Fault
	Message string
	Param   string   // the parameter at fault, where there is just one
	Unknown []string // the arguments that no parameter answers to, if that is the fault
}

// Fault is the kind of a Problem.
type Fault uint8

// The faults.
const (
	Invalid       Fault = iota // an argument's value
	Unknown                    // an argument's name
	Conflicting                // two arguments exclude each other
	Missing                    // the module, or an argument's value, asks for another argument
	Unaccompanied              // an argument's presence asks for another
)

// Environment is the host's, which paths and some parameters draw on.
type Environment interface {
	Lookup(name string) (string, bool)
	Expand(path string) string
}

// Validate checks and converts args, which it leaves alone. A template or an undefined
// value counts as given and is not looked at, so a task can be checked as it is written.
// With a nil env, paths are not expanded and no environment variable stands in.
func Validate(params []Param, rules Rules, args *value.Dict, env Environment) Validation {
	v := validator{env: env}
	v.Values = v.level(params, rules, args, nil)
	if len(v.unknown) > 0 {
		slices.Sort(v.unknown)
		v.unknown = slices.Compact(v.unknown)
		message := fmt.Sprintf("%s. Supported parameters include: %s.", strings.Join(v.unknown, ", "), listParams(v.supported))
		v.Problems = append(v.Problems, Problem{Fault: Unknown, Message: message, Unknown: v.unknown})
	}
	return v.Validation
}

type validator struct {
	Validation
	env       Environment
	unknown   []string
	supported []Param // where the last unknown argument was met
}

// level validates one dict of arguments. context names the parameters that it lies within.
func (v *validator) level(params []Param, rules Rules, given *value.Dict, context []string) *value.Dict {
	args := value.NewDict(len(params) + 2).Update(given)
	for i := range params {
		v.gather(&params[i], args)
	}
	for name := range given.All() {
		if Find(params, name) == nil {
			v.unknown = append(v.unknown, strings.Join(append(slices.Clip(context), name), "."))
			v.supported = params
		}
	}
	v.report(Conflicting, "", rules.exclusion(args), context)
	var missing []string
	for i := range params {
		if p := &params[i]; p.Default != nil && !args.Has(p.Name) {
			args.Set(p.Name, p.Default)
		} else if p.Required && !args.Has(p.Name) {
			missing = append(missing, p.Name)
		}
	}
	if slices.Sort(missing); len(missing) > 0 {
		v.report(Missing, "", "missing required arguments: "+strings.Join(missing, ", "), context)
	}
	for i := range params {
		v.convert(&params[i], args, context)
	}
	for i := range params {
		v.report(Invalid, params[i].Name, params[i].choose(args), context)
	}
	v.report(Unaccompanied, "", rules.together(args), context)
	v.report(Missing, "", rules.oneOf(args), context)
	v.report(Missing, "", rules.conditional(args), context)
	v.report(Unaccompanied, "", rules.implied(args), context)
	for i := range params {
		if !args.Has(params[i].Name) {
			args.Set(params[i].Name, value.None)
		}
		if params[i].Options != nil {
			v.descend(&params[i], args, context)
		}
	}
	return args
}

func (v *validator) report(fault Fault, param, message string, context []string) {
	if message == "" {
		return
	}
	if len(context) > 0 {
		message += " found in " + strings.Join(context, " -> ")
	}
	v.Problems = append(v.Problems, Problem{Fault: fault, Message: message, Param: param})
}

// gather puts a parameter's value under its own name. An alias beats the name.
func (v *validator) gather(p *Param, args *value.Dict) {
	for _, name := range p.Env {
		if v.env == nil {
			break
		}
		if text, ok := v.env.Lookup(name); ok && !args.Has(p.Name) {
			args.Set(p.Name, value.String(text))
		}
	}
	for _, alias := range p.Aliases {
		if given, ok := args.Get(alias); ok {
			if args.Has(p.Name) {
				v.Warnings = append(v.Warnings, fmt.Sprintf("Both option %s and its alias %s are set.", p.Name, alias))
			}
			args.Set(p.Name, given)
		}
	}
	if p.NoLog {
		v.Secrets = AppendSecrets(v.Secrets, args.At(p.Name))
	}
}

func (v *validator) convert(p *Param, args *value.Dict, context []string) {
	given, ok := args.Get(p.Name)
	if !ok || isUnknown(given) || given == value.None && !p.Required && p.Default == nil {
		return
	}
	within := ""
	if len(context) > 0 {
		within = " found in '" + strings.Join(context, " -> ") + "'"
	}
	converted, err := convert(p.Type, given, v.env)
	if err != nil {
		if within != "" {
			within += "."
		}
		v.report(Invalid, p.Name, fmt.Sprintf("argument '%s' is of type %s%s and we were unable to convert to %s: %v",
			p.Name, given.TypeName(), within, p.Type, err), nil)
		return
	}
	if list, ok := converted.(*value.List); ok && p.Elements != "" {
		items := value.NewList()
		for _, item := range list.Items() {
			if element, err := convert(p.Elements, item, v.env); err != nil {
				v.report(Invalid, p.Name, fmt.Sprintf("Elements value for option '%s'%s is of type %s and we were unable to convert to %s: %v",
					p.Name, within, item.TypeName(), p.Elements, err), nil)
			} else {
				items.Append(element)
			}
		}
		converted = items
	}
	args.Set(p.Name, converted)
}

// choose checks an argument against the choices. YAML's yes and no, which have become
// "True" and "False", are turned back into the one choice that spells them.
func (p *Param) choose(args *value.Dict) string {
	if p.Choices == nil {
		return ""
	}
	given, ok := args.Get(p.Name)
	if !ok || isUnknown(given) {
		return ""
	}
	if list, ok := given.(*value.List); ok {
		var strays []string
		for _, item := range list.Items() {
			if !slices.Contains(p.Choices, value.Text(item)) {
				strays = append(strays, value.Text(item))
			}
		}
		if strays == nil {
			return ""
		}
		return fmt.Sprintf("value of %s must be one or more of: %s. Got no match for: %s", p.Name, strings.Join(p.Choices, ", "), strings.Join(strays, ", "))
	}
	text := value.Text(given)
	if slices.Contains(p.Choices, text) {
		return ""
	}
	if text == "True" || text == "False" {
		spellings := slices.DeleteFunc(slices.Clone(p.Choices), func(choice string) bool {
			truth, ok := value.ParseBool(value.String(choice))
			return !ok || truth != (text == "True")
		})
		if len(spellings) == 1 {
			args.Set(p.Name, value.String(spellings[0]))
			return ""
		}
	}
	return fmt.Sprintf("value of %s must be one of: %s, got: %s", p.Name, strings.Join(p.Choices, ", "), text)
}

func (v *validator) descend(p *Param, args *value.Dict, context []string) {
	context = append(slices.Clip(context), p.Name)
	switch given := args.At(p.Name).(type) {
	case value.NoneType:
		if p.ApplyDefaults {
			args.Set(p.Name, v.level(p.Options, p.Rules, nil, context))
		}
	case *value.Dict:
		args.Set(p.Name, v.level(p.Options, p.Rules, given, context))
	case *value.List:
		items := slices.Clone(given.Items())
		for i, item := range items {
			if dict, ok := item.(*value.Dict); ok {
				items[i] = v.level(p.Options, p.Rules, dict, context)
			}
		}
		args.Set(p.Name, value.NewList(items...))
	}
}

func listParams(params []Param) string {
	var names, aliases []string
	for _, p := range params {
		names, aliases = append(names, p.Name), append(aliases, p.Aliases...)
	}
	slices.Sort(names)
	if slices.Sort(aliases); len(aliases) > 0 {
		return strings.Join(names, ", ") + " (" + strings.Join(aliases, ", ") + ")"
	}
	return strings.Join(names, ", ")
}

// AppendSecrets adds the texts in v that a result must not show.
func AppendSecrets(secrets []string, v value.Value) []string {
	switch v := v.(type) {
	case *value.Dict:
		for _, e := range v.Entries() {
			secrets = AppendSecrets(secrets, e.Value)
		}
	case *value.List:
		for _, item := range v.Items() {
			secrets = AppendSecrets(secrets, item)
		}
	case value.Str, value.Int, value.BigInt, value.Float:
		if value.Truth(v) {
			secrets = append(secrets, value.Text(v))
		}
	}
	return secrets
}
