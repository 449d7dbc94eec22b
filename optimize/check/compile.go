package check

import (
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/vm"
)

// templateKey names a template: a text of the author's, or a file.
type templateKey struct {
	source  value.Str
	path    string
	kind    vm.SourceKind
	options vm.TemplateOptions
}

// compile returns nil for a file that cannot be read, or that is in a vault and so is not to be quoted.
func (c *checker) compile(key templateKey) *ir.Func {
	fn, ok := c.compiled[key]
	if ok {
		return fn
	}
	source := vm.Source{Text: key.source, Kind: key.kind, Options: key.options}
	if key.path != "" {
		data, secret, err := c.World.Read(key.path)
		if err != nil || secret {
			c.compiled[key] = nil
			return nil
		}
		source.Text = value.Authored(string(data), diag.Pos{File: key.path, Line: 1, Col: 1})
	}
	c.compiled[key] = c.Machine.Compiler.Compile(source)
	return c.compiled[key]
}
