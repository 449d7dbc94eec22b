package check

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/optimize/check/corpus"
	"playc/optimize/check/slips"
	"playc/optimize/finding"
	"playc/parse/jinja"
	"playc/vm"
)

// slipsAt reports the slips in a task's text, or in that of a variable or a template if w is nil.
func (c *checker) slipsAt(w *abstract.Walker) slips.Reporter {
	return func(s slips.Slip) {
		key := lineKey(s.Name, s.Pos)
		if c.slipped[key] { // once for a line
			return
		}
		c.slipped[key] = true
		f := c.report(s.Name, false, s.Pos, "", "%s", s.Text)
		if f.Hint = s.Hint; w != nil && w.Task != nil {
			f.Task = w.Task.Pos
		}
	}
}

func lineKey(name string, pos diag.Pos) reportKey {
	return reportKey{name: name, pos: diag.Pos{File: pos.File, Line: pos.Line}}
}

// checkSource looks through a template that is not a task's own.
func (c *checker) checkSource(source vm.Source) {
	if source.Kind == vm.FileSource || source.Kind == vm.IncludedSource {
		c.result.Templates[source.Text.Pos().File] = true
	}
	if source.Options == (vm.TemplateOptions{}) && source.Kind != vm.ConditionSource && source.Kind != vm.ExpressionSource && (source.Text.Origin == nil || !source.Text.Origin.Secret) {
		c.slipsAt(nil).Template(source.Text)
	}
}

// checkText looks through what is written on a task.
func (c *checker) checkText(w *abstract.Walker) {
	r, task := c.slipsAt(w), w.Task
	meaning := func(name string) slips.Meaning { return meaningOf(w, name) }
	look := func(key string, v value.Value) {
		r.Value(key, v, meaning)
		guess.Map(v, func(leaf value.Value) value.Value {
			if source, ok := leaf.(value.Str); ok && source.IsTemplate() && !source.Origin.Secret {
				r.Template(source)
			}
			return leaf
		})
	}
	look("", task.Args.Copy())                                                // which may be nil
	if task.Loop != nil && w.Builtin() != "assert" && !task.Args.Has("var") { // whose items are expressions
		if _, isList := task.Loop.(*value.List); isList {
			look("", task.Loop)
		} else {
			look("loop", task.Loop)
		}
	}
	switch w.Builtin() {
	case "set_fact":
		r.Keys(task.Args, c.corpus.Prints)
	case "assert":
		r.Conditions(value.Listed(task.Args.At("that")))
	case "copy":
		c.checkCopy(w)
	default:
		if action := c.walk.World.Action(task); action.Spec == nil && !task.Kind.Includes() && !strings.HasPrefix(task.Resolved, "ansible.builtin.") {
			r.Keys(task.Args, func(name string) bool { return corpus.HasWord(string(action.Source), name) })
		}
	}
}

// checkScopes looks through each scope around a task that has not been seen. If the task has been met before,
// as when a role is listed twice, that is only what leads to it this time.
func (c *checker) checkScopes(w *abstract.Walker, first bool) {
	r := c.slipsAt(w)
	meaning := func(name string) slips.Meaning { return meaningOf(w, name) }
	for scope := w.Task.Scope; scope != nil && !c.looked[scope]; scope = scope.Parent {
		if c.looked[scope] = true; !first && c.lookedAt[scope.Pos] {
			continue
		}
		c.lookedAt[scope.Pos] = true
		for _, keyword := range [...]string{"when", "changed_when", "failed_when", "until"} {
			r.Conditions(value.Listed(scope.Keywords.At(keyword)))
		}
		r.Value("", scope.Keywords, meaning)
		variables := []*value.Dict{scope.Vars, scope.Params}
		if scope.Role != nil && (scope.Parent == nil || scope.Parent.Role != scope.Role) {
			variables = append(variables, scope.Role.Params, scope.Role.EntryVars)
			r.RoleKeys(scope.Role.Params, c.corpus.Reads)
		}
		for _, d := range variables {
			r.Keys(d, c.corpus.Prints)
			r.Value("", d, meaning)
		}
	}
}

// meaningOf tells what a name, or a name with fields, stands for in the task.
func meaningOf(w *abstract.Walker, name string) slips.Meaning {
	root, fields, dotted := strings.Cut(name, ".")
	v, defined := w.Place.Lookup(root)
	if dotted {
		for field := range strings.SplitSeq(fields, ".") {
			d, _ := v.(*value.Dict)
			if v, defined = d.Get(field); !defined {
				return slips.Nothing
			}
		}
		return slips.Member
	}
	switch setter := w.Host.Setter(name); {
	case w.Task.Loop != nil && name == loopVariable(w.Task), setter != nil && setter.Register() == name:
		return slips.Result
	case name == "groups" || name == "hostvars" || name == "ansible_facts" || !defined && slices.Contains(abstract.CommonFacts, name):
		return slips.Given
	case defined && guess.TypeOf(v).Is(ir.KindList):
		return slips.Items
	case defined || setter != nil || name == "inventory_hostname":
		return slips.Variable
	}
	return slips.Nothing
}

// judgeValues looks through the variables of every file and scope, whether or not anything reads them.
func (c *checker) judgeValues() {
	r := c.slipsAt(nil)
	for vars := range c.learnt {
		for name, v := range vars.All() {
			if s, ok := v.(value.Str); ok && s.IsTemplate() && !s.Origin.Secret && readsItself(name, s.Text) {
				c.report(finding.FailingExpression, false, s.Pos(), name, "'%s' is defined by itself, and fails wherever this definition is read", name).
					Hint = "give one of the two another name"
			}
			r.Value("", v, func(word string) slips.Meaning {
				if _, defined := c.defined[word]; defined && word != name && !c.items[word] {
					return slips.Variable
				}
				return slips.Nothing
			})
		}
	}
}

func readsItself(name, template string) bool {
	rest, starts := strings.CutPrefix(strings.TrimLeft(strings.TrimPrefix(template, "{{"), " "), name)
	return starts && strings.HasPrefix(template, "{{") && rest != "" && strings.IndexByte(" |}.[", rest[0]) >= 0
}

// checkCopy reports a file that prints one of the host's variables, and is copied as it is.
func (c *checker) checkCopy(w *abstract.Walker) {
	args := w.Task.Args
	src, dest := value.Text(args.At("src")), value.Text(args.At("dest"))
	if strings.Contains(dest, ".j2") || strings.Contains(dest, "templ") || strings.HasSuffix(dest, "/") || args.Has("remote_src") || value.IsLazy(args.At("src")) {
		return
	}
	for _, path := range w.FilesNamed(src) {
		for _, printed := range strings.Split(c.corpus.Text(path), "{{")[1:] {
			name := strings.TrimSpace(printed[:max(0, strings.IndexAny(printed, "}|.["))])
			if _, defined := w.Place.Lookup(name); (defined || w.Host.Setter(name) != nil) && (strings.Contains(name, "_") || strings.HasSuffix(src, ".j2")) && !strings.HasSuffix(src, ".yml") {
				c.reportInTask(w, finding.CopiedTemplate, false, keyPos(args, "src", w.Task.Pos), "", "copy leaves '{{ %s }}' in the file as it is", name).Hint = "use the template module"
			}
		}
	}
}

// checkResultsAsText reports a whole result in a parameter that takes text.
func (c *checker) checkResultsAsText(w *abstract.Walker, action abstract.Action, args *value.Dict) {
	for name, v := range args.All() {
		if t := guess.TypeOf(v); t.Record != nil && t.Is(ir.KindDict|ir.KindUndefined) && takesText(action, name) && action.Effects&ir.Changes != 0 {
			c.reportInTask(w, finding.WrongType, false, keyPos(w.Task.Args, name, w.Task.Pos), name, "'%s' takes text, and is given a whole dict", name).
				Hint = "name one of its fields"
		}
	}
}

// Template looks through a template that no task was seen to render.
func Template(path, text string) (found []*finding.Finding) {
	source := value.Authored(text, diag.Pos{File: path, Line: 1, Col: 1})
	if _, err := jinja.Parse(source, jinja.Syntax{}); err != nil {
		f := FromError(err, source.Pos())
		f.Name = finding.TemplateSyntax
		return []*finding.Finding{f}
	}
	slips.Reporter(func(s slips.Slip) {
		found = append(found, &finding.Finding{Diagnostic: diag.Diagnostic{Severity: diag.Warning, Name: s.Name, Pos: s.Pos, Text: s.Text, Hint: s.Hint}})
	}).Template(source)
	return found
}
