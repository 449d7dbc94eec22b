package survey

import (
	"context"
	"io"
	"slices"
	"strings"

	"playc/cmd/playc/internal/bounds"
	"playc/cmd/playc/internal/cli"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/source"
	"playc/runtime/config"
	"playc/runtime/display"
)

// OpenAt is Open for a copy of the project whose top is root. move gives the path there that stands for one which the user has named.
// The copy has its own settings, inventory and variables. Vault passwords stay the user's.
func (f *Flags) OpenAt(ctx context.Context, app *cli.App, root string, move func(path string) string, quiet bool) (*Survey, error) {
	there, flags := *app, *f
	if there.Environ = slices.Clone(app.Environ); quiet {
		there.Display = display.New(io.Discard, io.Discard, display.Style{})
	}
	for i, pair := range there.Environ {
		if name, text, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "ANSIBLE_") && strings.HasPrefix(text, "/") {
			there.Environ[i] = name + "=" + strings.Join(moved(strings.Split(text, ":"), "", move), ":")
		}
	}
	flags.Inventory = moved(f.Inventory, "", move)
	flags.ExtraVars = moved(f.ExtraVars, "@", func(path string) string {
		if given := app.Config.Path(path); !source.Exists(move(path)) && source.Exists(given) {
			app.Display.Report(diag.Warnf(diag.Pos{}, "%s is not in both revisions, so both get it as it is now", path))
			return given
		}
		return move(path)
	})
	flags.ModulePaths, flags.Playbooks = moved(f.ModulePaths, "", move), moved(f.Playbooks, "", move)
	flags.Vault.PasswordFiles = moved(f.Vault.PasswordFiles, "", app.Config.Path)
	flags.Vault.IDs = slices.Clone(f.Vault.IDs)
	for i, id := range flags.Vault.IDs {
		if at := strings.IndexByte(id, '@') + 1; id[at:] != "prompt" && id[at:] != "-" {
			flags.Vault.IDs[i] = id[:at] + app.Config.Path(id[at:])
		}
	}
	cwd := move(app.Config.Dir())
	if f.bounds != nil {
		// The project itself stays one, so that none of its scripts passes for the user's own.
		home, _ := app.Config.Env("HOME")
		flags.bounds = bounds.New(cwd, home, slices.Concat([]string{root, app.Config.Dir()}, flags.Playbooks, moved(f.Playbooks, "", app.Config.Path)))
		flags.allowRead = slices.Concat(moved(f.allowRead, "", app.Config.Path), moved(f.allowRead, "", move))
		flags.bounds.Grant(flags.allowRead...)
		named, _ := app.Config.Env("ANSIBLE_CONFIG")
		if err := flags.bounds.CheckConfig(strings.Join(moved([]string{named}, "", move), "")); err != nil {
			return nil, err
		}
	}
	cfg, err := config.Load(there.Environ, cwd, there.Display.Report)
	if err != nil {
		return nil, err
	}
	for _, s := range config.Settings() {
		if v, origin, _ := app.Config.Value(s.Name); origin == "cli" && s.Type != config.PathSpec && s.Type != config.PathList || strings.Contains(s.Name, "VAULT") && v != value.None && origin != "default" {
			cfg = cfg.With(config.Name(s.Name), v)
		}
	}
	there.Config = flags.bounds.Adopt(cfg, there.Display.Report)
	return flags.Open(ctx, &there)
}

// moved moves the paths among some arguments, which are those that have a prefix and are no list of hosts.
func moved(arguments []string, prefix string, move func(string) string) []string {
	arguments = slices.Clone(arguments)
	for i, argument := range arguments {
		if path, isPath := strings.CutPrefix(argument, prefix); isPath && path != "" && !strings.Contains(path, ",") {
			arguments[i] = prefix + move(path)
		}
	}
	return arguments
}

// Config is the settings that the project was opened with.
func (s *Survey) Config() *config.Config { return s.app.Config }
