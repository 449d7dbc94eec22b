// Package define turns plain Go functions into builtins.
//
// A function's Go signature is the one source of the builtin's types, so what the
// passes read cannot disagree with what runs. A Row adds the names and defaults.
package define

import (
	"fmt"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/vm"
)

// Row describes one builtin.
type Row struct {
	names, params string
	impl          Impl
	doc           string
	traits        []Trait
}

// New returns a row. The names are parted by spaces, and the first is the main one; one without a
// collection is in ansible.builtin. The params are written as in Python: "value, width=4, end='...'".
func New(names, params string, impl Impl, doc string, traits ...Trait) Row {
	return Row{names, params, impl, doc, traits}
}

// Trait sets a property of a builtin that its function's signature does not show.
type Trait func(*vm.Builtin)

// Sparing marks a builtin that reads only some members of its arguments.
func Sparing(b *vm.Builtin) { b.Sparing = true }

// Shallow marks a builtin that reads no member of its arguments, so their templates need not run.
func Shallow(b *vm.Builtin) { b.Shallow, b.Sparing = true, true }

// KeepsMarkup marks a filter whose result is as safe in HTML as its input.
func KeepsMarkup(b *vm.Builtin) {
	run := b.Fn
	b.Fn = func(env vm.Env, call vm.Call) (value.Value, error) {
		v, err := run(env, call)
		if input, _ := call.Args[0].(value.Str); input.Markup && err == nil {
			v = input.Like(value.Text(v))
		}
		return v, err
	}
}

// Textual marks a builtin that only wants the text of its input, where its signature does not show that.
func Textual(b *vm.Builtin) { b.Textual = true }

// TakesUndefined marks a builtin that judges undefined arguments itself.
func TakesUndefined(b *vm.Builtin) { b.TakesUndefined, b.Sparing = true, true }

// ReadsController marks a builtin that depends on files, the environment, the clock or chance.
func ReadsController(b *vm.Builtin) { b.Effects |= ir.ReadsController }

// Has adds effects.
func Has(effects ir.Effects) Trait { return func(b *vm.Builtin) { b.Effects |= effects } }

// Gives narrows the result of a function that returns value.Value.
func Gives(kinds ir.Kinds) Trait { return func(b *vm.Builtin) { b.Result = ir.Type{Kinds: kinds} } }

// Add gives the row another trait.
func (r *Row) Add(trait Trait) { r.traits = append(r.traits, trait) }

// Names returns the row's names as they were written, parted by spaces.
func (r *Row) Names() string { return r.names }

// Builtin builds the row's builtin.
func (r *Row) Builtin() *vm.Builtin {
	names := strings.Fields(r.names)
	b := &vm.Builtin{
		Name: names[0], Aliases: names[1:], Doc: r.doc,
		Rest: r.impl.rest, Keywords: r.impl.keywords, Result: r.impl.result, Textual: r.impl.textual,
	}
	if !strings.Contains(b.Name, ".") {
		b.Name = "ansible.builtin." + b.Name
	}
	for text := range strings.SplitSeq(r.params, ", ") {
		if text == "" {
			break
		}
		name, literal, optional := strings.Cut(text, "=")
		param := vm.Param{Name: name}
		if optional {
			param.Default = parseLiteral(literal)
		}
		if i := len(b.Params); i < r.impl.count {
			param.Type = r.impl.types[i]
		}
		b.Params = append(b.Params, param)
	}
	b.Fn = r.impl.bind(b.Params)
	for _, trait := range r.traits {
		trait(b)
	}
	return b
}

func parseLiteral(text string) value.Value {
	switch text {
	case "none":
		return value.None
	case "true", "false":
		return value.Bool(text == "true")
	}
	if n, err := strconv.Atoi(text); err == nil {
		return value.Int(n)
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		return value.Float(f)
	}
	return value.String(strings.Trim(text, "'"))
}

// Warn reports a warning or a deprecation. It is dropped while a constant is folded, when there is no controller.
func Warn(env vm.Env, severity diag.Severity, format string, args ...any) {
	if env != nil && env.Controller() != nil {
		env.Controller().Warn(&diag.Diagnostic{Severity: severity, Text: fmt.Sprintf(format, args...)})
	}
}
