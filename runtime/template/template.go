// Package template renders Ansible's templates from another Go program, with all of
// playc's filters, tests and lookups, and without a playbook or an inventory.
//
// The text that is passed in counts as the author's, so it is evaluated. A
// variable's string is only a template if it has an Origin: make it with
// value.Authored, or load it with the Trusted option of parse/yaml.
package template

import (
	"context"
	"errors"

	"playc/builtins"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower/jinja"
	"playc/parse/source"
	"playc/runtime/config"
	"playc/runtime/files"
	"playc/runtime/vault"
	"playc/vm"
)

// Options may all be left out.
type Options struct {
	SearchPath []string // the folders for lookups and includes; the working folder if empty
	Config     *config.Config
	Keyring    *vault.Keyring
	Files      *files.Loader // stands in for Keyring, to share a run's files and passwords
	Warn       diag.Sink
	// PureOnly refuses lookups and all else that reads the controller.
	PureOnly bool
}

// Engine compiles each template once. It is safe for concurrent use.
type Engine struct {
	options Options
	loader  *files.Loader
	machine *vm.Machine
}

// New returns an Engine.
func New(options Options) *Engine {
	if len(options.SearchPath) == 0 {
		options.SearchPath = []string{"."}
	}
	if options.Files == nil {
		options.Files = files.New(options.Config, options.Keyring, options.Warn)
	}
	dialect := options.Config.Dialect()
	return &Engine{options, options.Files, &vm.Machine{
		Dialect:                 dialect,
		Compiler:                jinja.CompilerFor(dialect),
		Library:                 builtins.LibraryFor(dialect, options.Config.List("STRING_TYPE_FILTERS")),
		PureOnly:                options.PureOnly,
		AllowBrokenConditionals: options.Config.Bool("ALLOW_BROKEN_CONDITIONALS"),
	}}
}

// Value evaluates text as a string in a playbook, where a lone expression keeps its type.
// An error is a *diag.Diagnostic.
func (e *Engine) Value(ctx context.Context, text string, vars *value.Dict) (value.Value, error) {
	return e.Env(ctx, vars).Resolve(value.Authored(text, diag.Pos{File: "<string>", Line: 1, Col: 1}))
}

// Condition evaluates text as `when` does.
func (e *Engine) Condition(ctx context.Context, text string, vars *value.Dict) (bool, error) {
	return e.Env(ctx, vars).Condition(value.Authored(text, diag.Pos{File: "<condition>", Line: 1, Col: 1}))
}

// File renders a template file to text.
func (e *Engine) File(ctx context.Context, path string, vars *value.Dict) (string, error) {
	text, err := e.loader.Read(path)
	if err != nil {
		return "", err
	}
	v, err := e.Env(ctx, vars).Render(value.Authored(string(text), diag.Pos{File: path, Line: 1, Col: 1}), vm.TemplateOptions{})
	if err != nil || v == value.None {
		return "", err
	}
	return value.Text(v), nil
}

// Env evaluates any number of templates and expressions against one set of variables.
func (e *Engine) Env(ctx context.Context, vars *value.Dict) vm.Env {
	return e.machine.NewEnv(variables{vars}, controller{ctx, e})
}

type variables struct{ dict *value.Dict }

func (v variables) Lookup(name string) (value.Value, bool) { return v.dict.Get(name) }

func (v variables) Names() (names []string) {
	for name := range v.dict.All() {
		names = append(names, name)
	}
	return names
}

type controller struct {
	ctx    context.Context
	engine *Engine
}

func (c controller) Context() context.Context { return c.ctx }

func (c controller) SearchPath() []string { return c.engine.options.SearchPath }

func (c controller) FindFile(subdir, name string) (string, []string) {
	return source.Find(source.Folders(c.SearchPath(), subdir, false), name)
}

func (c controller) ReadFile(path string) ([]byte, error) { return c.engine.loader.Read(path) }

func (c controller) LoadData(path string) (value.Value, error) { return c.engine.loader.Load(path) }

func (c controller) Decrypt(ciphertext []byte) ([]byte, error) {
	return c.engine.loader.Decrypt(ciphertext)
}

func (c controller) Setting(name string) (value.Value, string, bool) {
	return c.engine.options.Config.Value(name)
}

func (controller) MatchHosts(string) ([]string, error) {
	return nil, errors.New("there is no inventory outside a playbook")
}

func (c controller) Warn(d *diag.Diagnostic) {
	if warn := c.engine.options.Warn; warn != nil {
		warn(d)
	}
}
