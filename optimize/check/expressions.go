package check

import (
	"strings"

	"playc/ir"
	"playc/optimize"
	"playc/optimize/abstract"
	"playc/optimize/finding"
	"playc/optimize/internal/typing"
	"playc/vm"
	"playc/vm/play"
)

var builtinKinds = [...]struct{ finding, noun string }{
	vm.Filter: {finding.UnknownFilter, "filter"},
	vm.Test:   {finding.UnknownTest, "test"},
	vm.Lookup: {finding.UnknownLookup, "lookup"},
}

// checkBuiltins reports a filter, test or lookup that is neither built in nor a plugin.
func (c *checker) checkBuiltins(w *abstract.Walker, at abstract.Explores) {
	for kind, name := range typing.Builtins(at.Fn, at.PC) {
		if c.walk.World.IsPlugin(kind, name) {
			c.usesPlugin(w, at, name)
			continue
		} else if c.Machine.Find(kind, name) != nil {
			continue
		}
		k := builtinKinds[kind]
		f := c.mistake(w, k.finding, true, at.Fn.Pos[at.PC], name, "there is no %s named '%s'", k.noun, name)
		var names []string
		for _, full := range c.Machine.Library.Names(kind) {
			names = append(names, full, full[strings.LastIndexByte(full, '.')+1:])
		}
		if suggest(f, name, names); f.Hint == "" && strings.Contains(name, ".") {
			f.Hint = "install the collection that has it"
		}
		f.Cause = optimize.Absent{Plugin: name}
	}
}

// raised reports a raise instruction, which lowering emits for two kinds of mistake.
func (c *checker) raised(w *abstract.Walker, e abstract.Raises) {
	name := finding.TemplateSyntax
	if e.Kind == ir.BadArguments {
		name = finding.InvalidArgument
	}
	if f := c.mistake(w, name, true, e.Pos, e.Text, "%s", e.Text); e.Kind == ir.NestedTemplate {
		f.Hint = ir.NestedTemplates.Hint()
	}
}

func (c *checker) noBoolean(w *abstract.Walker, e abstract.NoBoolean) {
	if !c.BrokenConditionals && !c.Machine.Dialect.Has(ir.TruthyConditions) {
		const text = "the conditional gives %s, and must give a boolean"
		f := c.mistake(w, finding.NonBooleanCondition, e.Literal, e.Pos, "", text, ir.Type{Kinds: e.Type.Kinds})
		if !e.Literal && w.Now() == play.Never && e.Type.Is(ir.KindList|ir.KindDict) { // other inputs will hardly make it a boolean
			f = c.reportInTask(w, finding.NonBooleanCondition, false, e.Pos, "", text, ir.Type{Kinds: e.Type.Kinds})
		}
		f.Hint = "compare it with something, or add '| bool', '| length > 0' or 'is truthy'. " + ir.TruthyConditions.Hint()
	}
}
