// Package render evaluates templates outside a play, as inventory plugins and skeletons do.
//
// There is no host and no inventory: a template sees the variables that it is given, and its
// lookups look for files in the working folder.
package render

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"playc/builtins"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower/jinja"
	"playc/runtime/config"
	"playc/runtime/files"
	"playc/vm"
)

// Renderer compiles each template once, for all the Envs that it makes.
type Renderer struct {
	machine    vm.Machine
	controller controller
}

// New returns a Renderer. cfg and warn may be nil.
func New(ctx context.Context, cfg *config.Config, loader *files.Loader, warn diag.Sink) *Renderer {
	return &Renderer{
		machine:    vm.Machine{Compiler: jinja.NewCompiler(), Library: builtins.Library(), AllowBrokenConditionals: cfg.Bool("ALLOW_BROKEN_CONDITIONALS")},
		controller: controller{ctx, cfg, loader, warn},
	}
}

// PureIf makes a new Renderer refuse lookups and all else that reads the controller, if pure is set.
func (r *Renderer) PureIf(pure bool) *Renderer {
	r.machine.PureOnly = pure
	return r
}

// Env evaluates templates against vars.
func (r *Renderer) Env(vars *value.Dict) vm.Env {
	return r.machine.NewEnv(variables{vars}, &r.controller)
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
	cfg    *config.Config
	loader *files.Loader
	warn   diag.Sink
}

func (c *controller) Context() context.Context                        { return c.ctx }
func (c *controller) SearchPath() []string                            { return []string{c.cfg.Path(".")} }
func (c *controller) ReadFile(path string) ([]byte, error)            { return c.loader.Read(path) }
func (c *controller) LoadData(path string) (value.Value, error)       { return c.loader.Load(path) }
func (c *controller) Decrypt(text []byte) ([]byte, error)             { return c.loader.Decrypt(text) }
func (c *controller) Setting(name string) (value.Value, string, bool) { return c.cfg.Value(name) }

func (c *controller) FindFile(subdir, name string) (path string, tried []string) {
	tried = []string{c.cfg.Path(name)}
	if !filepath.IsAbs(name) {
		tried = []string{c.cfg.Path(filepath.Join(subdir, name)), tried[0]}
	}
	for _, path := range tried {
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	return "", tried
}

func (c *controller) MatchHosts(string) ([]string, error) {
	return nil, errors.New("hosts can be looked up only in a play")
}

func (c *controller) Warn(d *diag.Diagnostic) {
	if c.warn != nil {
		c.warn(d)
	}
}
