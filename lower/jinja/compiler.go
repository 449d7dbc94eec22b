package jinja

import (
	"sync"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	syntax "playc/parse/jinja"
	"playc/vm"
)

// Compiler compiles what is only known at run time. It is safe for concurrent use,
// and compiles each text once for each place where it was written.
type Compiler struct {
	dialect ir.Dialect

	mu    sync.RWMutex
	cache map[cacheKey]func() *ir.Func
}

type cacheKey struct {
	text, header string
	origin       value.Origin
	kind         vm.SourceKind
	options      vm.TemplateOptions
}

// NewCompiler returns a Compiler for the newest dialect.
func NewCompiler() *Compiler { return CompilerFor(ir.Dialect{}) }

// CompilerFor returns a Compiler with an empty cache.
func CompilerFor(d ir.Dialect) *Compiler {
	return &Compiler{dialect: d, cache: map[cacheKey]func() *ir.Func{}}
}

// Compile implements vm.Compiler.
func (c *Compiler) Compile(source vm.Source) *ir.Func {
	key := cacheKey{text: source.Text.Text, header: source.Header, kind: source.Kind, options: source.Options}
	if source.Text.Origin != nil {
		key.origin = *source.Text.Origin
	}
	c.mu.RLock()
	compiled := c.cache[key]
	c.mu.RUnlock()
	if compiled == nil {
		compiled = c.add(key, source)
	}
	return compiled()
}

func (c *Compiler) add(key cacheKey, source vm.Source) func() *ir.Func {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cache[key] == nil {
		c.cache[key] = sync.OnceValue(func() *ir.Func {
			b := ir.NewBuilder("template")
			b.Pos, b.Dialect = source.Text.Pos(), c.dialect
			b.Emit(ir.OpReturn, lowerSource(b, source))
			return b.Finish()
		})
	}
	return c.cache[key]
}

func lowerSource(b *ir.Builder, source vm.Source) ir.Operand {
	o := source.Options
	s := syntax.Syntax{
		BlockStart: o.BlockStart, BlockEnd: o.BlockEnd,
		VariableStart: o.VariableStart, VariableEnd: o.VariableEnd,
		CommentStart: o.CommentStart, CommentEnd: o.CommentEnd,
		Newline: o.Newline, NoTrimBlocks: o.NoTrimBlocks, LStripBlocks: o.LStripBlocks,
		PlainBackslashes: source.Kind == vm.StringSource, LooseHeader: b.Dialect.Has(ir.LooseHeaders),
	}
	switch source.Kind {
	case vm.ConditionSource:
		return Condition(b, source.Text)
	case vm.ExpressionSource:
		return expression(b, source.Text, false)
	case vm.SplicedSource:
		return spliced(b, source.Text)
	case vm.IncludedSource:
		return included(b, source, s)
	}
	if !s.IsTemplate(source.Text.Text) {
		return b.Const(value.String(source.Text.Text))
	}
	return template(b, source.Text, s, readingOf(b, source.Kind == vm.FileSource && !o.Reread))
}

// included lowers a file that runs in scopes which the VM has prepared.
func included(b *ir.Builder, source vm.Source, s syntax.Syntax) ir.Operand {
	var err error
	if source.Header != "" {
		if s, err = s.WithHeader(source.Header); err != nil {
			return raise(b, diag.Errorf(b.Pos, "%w", err))
		}
	}
	body, err := syntax.ParseIncluded(source.Text, s)
	if err != nil {
		return raise(b, err)
	}
	u := &unit{origin: source.Text.Origin, header: source.Header, scoped: true, open: true, reading: readingOf(b, true)}
	u.survey(body)
	return (&lowerer{unit: u, b: b}).root(body)
}
