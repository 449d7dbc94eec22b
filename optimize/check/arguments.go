package check

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/ir/value/pyre"
	"playc/modules/argspec"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/optimize/check/moduledoc"
	"playc/optimize/finding"
	"playc/parse/playbook"
	"playc/vm/play"
)

// forValidation turns what is not known into what argspec.Validate passes over.
// An argument that may be omit is left out, unless generous is set.
func forValidation(args *value.Dict, generous bool) *value.Dict {
	plain := value.NewDict(args.Len())
	for name, v := range args.All() {
		u, unknown := v.(*guess.Unknown)
		switch {
		case v == value.Omit:
		case (unknown && u.Omits || value.IsWholeTemplate(v)) && !generous:
		case !guess.IsKnown(v) || secret.Name(name) || secret.Vaulted(v):
			plain.Set(name, &value.Undefined{})
		default:
			plain.Set(name, v)
		}
	}
	return plain
}

// checkArguments validates a task's arguments: literal ones as they are written, or else as they were worked out.
func (c *checker) checkArguments(w *abstract.Walker, action abstract.Action, args *value.Dict, literal bool) {
	spec := action.Spec
	if spec == nil || spec.Open {
		return
	}
	if args.Has(ir.RawParams) && spec.Param(ir.RawParams) == nil {
		args = args.Copy()
		args.Delete(ir.RawParams)
	}
	// Arguments may come from elsewhere too.
	partial := literal && w.Task.ArgsFrom || w.Task.Keywords.Has("module_defaults") || spec.Backend != nil || w.Task.Args.Has(ir.RawParams)
	var problems []argspec.Problem
	given := -1
	for _, generous := range [...]bool{true, false} {
		if plain := forValidation(args, generous); plain.Len() != given {
			problems, given = argspec.Validate(action.Params, spec.Rules, plain, nil).Problems, plain.Len()
		}
		for _, problem := range problems {
			name := problemName(problem)
			switch {
			case generous == (name == finding.ConflictingArguments), name == finding.MissingArgument && (partial || dependsOnValues(problem, args)):
			case name == finding.InvalidArgument && takes(action.Source, value.Text(args.At(problem.Param))):
			case name == finding.UnknownArgument:
				c.unknownArguments(w, action, args, problem.Unknown, literal)
			default:
				if name == finding.InvalidArgument && slices.ContainsFunc(w.NamesIn(w.Task.Args.At(problem.Param)), secret.Name) {
					problem.Message = "the value of " + problem.Param + " is not valid" // the module's own message would quote it
				}
				_ = c.reportInTask(w, name, c.refusalFails(w, literal), keyPos(w.Task.Args, problem.Param, w.Task.Pos), problem.Param,
					"%s: %s", spec.ShortName(), problem.Message)
			}
		}
	}
}

// refusalFails reports whether the play stops if the module refuses its arguments.
func (c *checker) refusalFails(w *abstract.Walker, literal bool) bool {
	verdict, _ := w.Task.Written("failed_when")
	fails, plain := value.ParseBool(verdict)
	return (literal || isSure(w)) && !w.Tolerated() && (fails || !plain)
}

// dependsOnValues is true of a demand that follows from the presence of an argument which may turn out to be omit.
func dependsOnValues(problem argspec.Problem, args *value.Dict) bool {
	return problem.Fault == argspec.Unaccompanied && !guess.IsKnown(args)
}

func problemName(problem argspec.Problem) string {
	switch problem.Fault {
	case argspec.Unknown:
		return finding.UnknownArgument
	case argspec.Conflicting:
		return finding.ConflictingArguments
	case argspec.Missing, argspec.Unaccompanied:
		return finding.MissingArgument
	}
	return finding.InvalidArgument
}

func (c *checker) unknownArguments(w *abstract.Walker, action abstract.Action, args *value.Dict, unknown []string, literal bool) {
	var names []string
	for _, p := range action.Params {
		names = append(append(names, p.Name), p.Aliases...)
	}
	for _, name := range unknown {
		last := name[strings.LastIndexByte(name, '.')+1:]
		// Documentation may leave out what the code takes, and a backend takes more than its front.
		if value.HasMarkers(name) || takes(action.Source, last) || action.Spec.Backend != nil && diag.Misspelt(name, names) == "" {
			continue
		}
		// One that is omitted does no harm.
		u, _ := args.At(name).(*guess.Unknown)
		mayOmit := u != nil && u.Omits || value.IsWholeTemplate(args.At(name)) && strings.Contains(value.Text(args.At(name)), "omit")
		if mayOmit && literal && diag.Misspelt(last, names) == "" {
			continue
		}
		short := action.Spec.ShortName()
		grave := c.refusalFails(w, literal) && !mayOmit && short != "fetch" && short != "raw" // which ignore what they do not know
		f := c.reportInTask(w, finding.UnknownArgument, grave, keyPos(w.Task.Args, name, w.Task.Pos), name, "%s has no parameter '%s'", short, name)
		if suggest(f, last, names); f.Hint == "" && name != "name" && playbook.FindKeyword(name) != nil {
			f.Hint = "'" + name + "' is a keyword of the task: check its indentation"
		}
	}
}

func takesText(action abstract.Action, name string) bool {
	if action.Spec == nil || action.Spec.Param(name) == nil {
		return false
	}
	t := action.Spec.Param(name).Type
	return t == argspec.Path || t == argspec.Str && name != "content" && name != "msg"
}

// takes reports whether a module's code has the name as a string or as a keyword argument.
func takes(source []byte, name string) bool {
	return slices.ContainsFunc([]string{`"` + name + `"`, "'" + name + "'", " " + name + "=dict(", "(" + name + "=dict("}, func(spelling string) bool {
		return bytes.Contains(source, []byte(spelling))
	})
}

// checkPattern reports a regular expression that the module cannot compile.
func (c *checker) checkPattern(w *abstract.Walker, args *value.Dict) {
	for _, name := range patternParameters[w.Builtin()] {
		pattern, known := guess.Text(args.At(name))
		if !known || c.patterns[pattern] || strings.HasPrefix(name, "insert") && args.Has("state") && value.Text(args.At("state")) != "present" {
			continue
		}
		_, err := pyre.Compile(pattern, 0)
		literal := !value.IsLazy(w.Task.Args.At(name))
		if c.patterns[pattern] = err == nil; err != nil && (w.Now() != play.Never || literal) {
			_ = c.reportInTask(w, finding.InvalidArgument, c.refusalFails(w, literal), keyPos(w.Task.Args, name, w.Task.Pos), name,
				"%s: %s does not compile: %v", w.Builtin(), name, err)
		}
	}
}

// patternParameters has those that each module compiles by themselves.
var patternParameters = map[string][]string{
	"lineinfile":  {"regexp", "regex", "insertafter", "insertbefore"},
	"blockinfile": {"insertafter", "insertbefore"},
	"replace":     {"regexp"},
	"wait_for":    {"search_regex"},
}

// checkMode reports a mode such as 644, which YAML reads as decimal. The value cannot tell 420
// from 0644, so it is reported only if its digits make a sensible mode and its bits do not.
func (c *checker) checkMode(w *abstract.Walker, args *value.Dict) {
	for _, name := range [...]string{"mode", "directory_mode"} {
		n, ok := args.At(name).(value.Int)
		meant, err := strconv.ParseInt(value.Text(n), 8, 32)
		if spec := c.walk.World.Action(w.Task).Spec; !ok || err != nil || spec == nil || spec.Param(name) == nil || spec.Param(name).Type != argspec.Raw ||
			!sensibleMode(meant) || sensibleMode(int64(n)) {
			continue
		}
		if literal := w.Task.Args.At(name) == n; literal || w.Now() != play.Never {
			f := c.report(finding.DecimalMode, true, keyPos(w.Task.Args, name, w.Task.Pos), name, "the mode %d is a decimal number, and means %04o", n, int64(n))
			f.Hint, f.Task = fmt.Sprintf("write \"%04o\", in quotes", meant), w.Task.Pos
		}
	}
}

func sensibleMode(mode int64) bool {
	const read, write, sticky = 4, 2, 0o1000
	owner, group, others := mode>>6&7, mode>>3&7, mode&7
	writesBlind := func(bits int64) bool { return bits&(read|write) == write }
	return mode <= 0o7777 && owner&read != 0 && (group|others)&^owner == 0 &&
		(mode&sticky != 0 && owner == 7 || mode&sticky == 0 && !writesBlind(group) && !writesBlind(others))
}

// checkRoleArguments validates the variables that an argument spec describes.
func (c *checker) checkRoleArguments(w *abstract.Walker, args *value.Dict) {
	options, _ := w.Task.Args.At("argument_spec").(*value.Dict)
	provided, _ := args.At("provided_arguments").(*value.Dict)
	context, _ := w.Task.Args.At("validate_args_context").(*value.Dict)
	owner := value.Text(context.At("type")) + " " + value.Text(context.At("name"))
	params, given := moduledoc.Params(options), provided.Copy()
	if context == nil || w.Now() == play.Never {
		return
	}
	for i := range params {
		p := &params[i]
		if v, ok := w.Variable(p.Name); ok && !given.Has(p.Name) {
			given.Set(p.Name, w.Expand(v))
		}
		if slices.ContainsFunc(p.Choices, value.HasMarkers) {
			p.Choices = nil
		}
		if p.Required {
			c.walk.Declare(p.Name)
		}
		p.Required = p.Required && w.Host.Name != abstract.StandIn
	}
	for _, problem := range argspec.Validate(params, argspec.Rules{}, forValidation(given, true), nil).Problems {
		if problem.Unknown != nil {
			problem.Message = "there is no option " + strings.Join(problem.Unknown, ", ")
		}
		literal := provided.Has(problem.Param) && !value.IsLazy(w.Task.Args.At("provided_arguments"))
		_ = c.mistake(w, finding.RoleArgument, literal, w.Task.Pos, problem.Message, "%s: %s", owner, problem.Message)
	}
}
