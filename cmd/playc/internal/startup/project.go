package startup

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"playc/builtins/gate"
	"playc/cmd/playc/internal/cli"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/kv"
	"playc/runtime/files"
	"playc/runtime/inventory"
	"playc/runtime/python"
	"playc/runtime/vault"
)

// Project is what the flags and settings name, read and ready.
type Project struct {
	Keyring   *vault.Keyring
	Files     *files.Loader
	ExtraVars *value.Dict
	Given     []*value.Dict // by each -e
	Python    *python.Bridge
	Inventory *inventory.Inventory

	// LacksPasswords says that a run would have a vault password from a script or a prompt, which Keyring has not.
	LacksPasswords bool
}

// Keyring gathers the vault passwords, and asks for those that the flags say to.
func (f *Flags) Keyring(ctx context.Context, app *cli.App) (*vault.Keyring, error) {
	return loadKeyring(ctx, app, f.Vault)
}

func loadKeyring(ctx context.Context, app *cli.App, from vault.Sources) (*vault.Keyring, error) {
	from.Prompt = func(text string) (string, error) { return app.AskSecret(ctx, text) }
	from.Stdin, from.Stderr, from.Warn = app.Stdin, app.Stderr, app.Display.Report
	return vault.Load(ctx, app.Config, from)
}

// OpenVariables reads the vault passwords and the extra variables, but no inventory.
func (f *Flags) OpenVariables(ctx context.Context, app *cli.App) (*Project, error) {
	return f.openVariables(ctx, app, Static{})
}

func (f *Flags) openVariables(ctx context.Context, app *cli.App, static Static) (*Project, error) {
	p, from := &Project{ExtraVars: value.NewDict(0)}, f.Vault
	if gate.IsShut(ctx) {
		cfg, all := withoutVaultScripts(app.Config)
		app.Config, p.LacksPasswords = cfg, !all
		from.UsersOwn = func(script string) bool {
			own := static.Bounds != nil && !static.Bounds.InProject(script)
			p.LacksPasswords = p.LacksPasswords || !own
			return own
		}
	}
	var err error
	if p.Keyring, err = loadKeyring(ctx, app, from); err != nil {
		return nil, err
	}
	if static.Warn == nil {
		static.Warn = app.Display.Report
	}
	p.Files = files.New(app.Config, p.Keyring, static.Warn)
	if p.Files.OnSealed = f.OnSealed; static.Bounds != nil {
		p.Files.Outside = func(path string) bool { return !static.Bounds.Holds(path) }
		p.Files.Withhold = func(path string) bool {
			outside := p.Files.Outside(path)
			if outside {
				static.OnOutside(path)
			}
			return outside
		}
	}
	for _, argument := range f.ExtraVars {
		vars, err := p.extraVars(app, argument)
		if err != nil {
			return nil, err
		}
		p.ExtraVars, p.Given = p.Files.Combine(p.ExtraVars, vars), append(p.Given, vars)
	}
	return p, nil
}

// Open reads the vault passwords, the extra variables and the inventory, and applies the limit.
func (f *Flags) Open(ctx context.Context, app *cli.App) (*Project, error) {
	return f.open(ctx, app, Static{})
}

func (f *Flags) open(ctx context.Context, app *cli.App, static Static) (*Project, error) {
	if f.NoExec {
		ctx = gate.Shut(ctx)
	}
	if len(f.ModulePaths) > 0 {
		app.Config = app.Config.With("DEFAULT_MODULE_PATH", value.Strings(f.modulePath(app)))
	}
	p, err := f.openVariables(ctx, app, static)
	if err != nil {
		return nil, err
	}
	p.Python = python.New(ctx, python.Options{
		Config: app.Config, Warn: app.Display.Report, Decrypt: p.Files.Decrypt, Stdout: app.Display, Stderr: app.Stderr, Columns: app.Columns(),
		Playbooks: f.Playbooks, ExtraVars: p.ExtraVars, FlushCache: f.FlushCache,
	})
	grantInstalled(p.Python, static.Bounds)
	p.Inventory, err = inventory.Load(ctx, f.sources(app), inventory.Options{
		Python: p.Python, Config: app.Config, Files: p.Files, ExtraVars: p.ExtraVars,
		Warn: app.Display.Report, Verbose: app.Display.Verbose, Stderr: app.Stderr,
	})
	if err == nil && f.Limit != "" {
		err = p.Inventory.SetLimit(f.Limit)
	}
	return p, err
}

func (f *Flags) sources(app *cli.App) []string {
	if len(f.Inventory) == 0 {
		return app.Config.List("DEFAULT_HOST_LIST")
	}
	sources := slices.Clone(f.Inventory)
	for i, source := range sources {
		if !strings.Contains(source, ",") {
			sources[i] = app.Config.Path(source)
		}
	}
	return sources
}

// extraVarsName stands where a file's name would in the position of a value from -e.
const extraVarsName = "<CLI option '-e'>"

func (p *Project) extraVars(app *cli.App, argument string) (*value.Dict, error) {
	var v value.Value
	var err error
	source := "A value of -e" // never the value itself, which may hold a secret
	switch {
	case argument == "":
		return nil, nil
	case argument[0] == '@':
		source = app.Config.Path(argument[1:])
		if v, err = p.Files.Load(source); errors.Is(err, fs.ErrNotExist) {
			err = diag.Errorf(diag.Pos{}, "Could not find or access '%s', which -e names.", source)
		}
	case argument[0] == '/' || argument[0] == '.':
		err = cli.Optionsf("Please prepend extra_vars filename '%s' with '@'", argument)
	case argument[0] == '[' || argument[0] == '{':
		v, err = p.Files.Parse(extraVarsName, []byte(argument), false)
	default:
		v, err = kv.Parse(value.Authored(argument, diag.Pos{File: extraVarsName}), false)
	}
	vars, isDict := v.(*value.Dict)
	if err == nil && !isDict {
		err = cli.Optionsf("Invalid extra vars data supplied. %s could not be made into a dictionary.", source)
	}
	return vars, err
}

// ErrNoHosts is the error of a pattern or limit that leaves nothing of an inventory that has hosts.
var ErrNoHosts = errors.New("Specified inventory, host pattern and/or --limit leaves us with no hosts to target.")

// Targets returns the hosts that match a pattern within the limit.
func (p *Project) Targets(app *cli.App, pattern string) ([]string, error) {
	empty := len(p.Inventory.Hosts()) == 0
	if empty && app.Config.Bool("LOCALHOST_WARNING") && !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, pattern) {
		app.Display.Report(diag.Warnf(diag.Pos{}, "provided hosts list is empty, only localhost is available. Note that the implicit localhost does not match 'all'"))
	}
	hosts, err := p.Inventory.Match(pattern)
	if err == nil && len(hosts) == 0 && !empty {
		err = ErrNoHosts
	}
	return hosts, err
}
