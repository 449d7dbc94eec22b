package startup

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playc/cmd/playc/internal/bounds"
	"playc/cmd/playc/internal/cli"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/config"
	"playc/runtime/python"
)

// Static is how a command looks at a project that may be a stranger's.
type Static struct {
	Bounds *bounds.Bounds
	// OnOutside is told of each file that is not read, and that counts as empty.
	OnOutside func(path string)
	// Warn, if not nil, takes the warnings about data files in place of the display.
	Warn diag.Sink
}

// NewBounds finds the project around the playbooks, and adds the files that the flags name and the given folders.
// It is called before the configuration is read.
func (f *Flags) NewBounds(app *cli.App, playbooks, folders []string) (*bounds.Bounds, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "The working folder cannot be read: %w", err)
	}
	environment := map[string]string{}
	for _, pair := range app.Environ {
		name, text, _ := strings.Cut(pair, "=")
		environment[name] = text
	}
	b := bounds.New(cwd, environment["HOME"], playbooks)
	b.Grant(folders...)
	return b, b.CheckConfig(environment["ANSIBLE_CONFIG"])
}

// grantNamed adds the files that the flags name.
func (f *Flags) grantNamed(cfg *config.Config, b *bounds.Bounds) {
	for _, source := range f.Inventory {
		if _, err := os.Stat(cfg.Path(source)); err == nil {
			b.GrantInventory(cfg.Path(source))
		}
	}
	for _, argument := range append(strings.Split(f.Limit, ","), f.ExtraVars...) {
		if path, ok := strings.CutPrefix(argument, "@"); ok {
			b.Grant(cfg.Path(path))
		}
	}
	for _, list := range f.ModulePaths {
		for _, dir := range filepath.SplitList(list) {
			b.Grant(cfg.Path(dir))
		}
	}
}

// grantInstalled adds ansible-core and the collections that are installed with it.
func grantInstalled(bridge *python.Bridge, b *bounds.Bounds) {
	if b == nil || bridge.Site() == "" {
		return
	}
	b.Grant(filepath.Join(bridge.Site(), "ansible"))
	for _, dir := range bridge.ImportPath() {
		b.Grant(filepath.Join(dir, "ansible_collections"))
	}
}

// OpenStatic is Open within bounds. ctx has its gate shut.
func (f *Flags) OpenStatic(ctx context.Context, app *cli.App, static Static) (*Project, error) {
	f.grantNamed(app.Config, static.Bounds)
	return f.open(ctx, app, static)
}

// withoutVaultScripts keeps only those configured sources of vault passwords that are plain files, and reports whether that is all of them.
func withoutVaultScripts(cfg *config.Config) (kept *config.Config, all bool) {
	unsafe := func(source string) bool {
		if _, path, labelled := strings.Cut(source, "@"); labelled {
			source = path
		}
		info, err := os.Stat(cfg.Path(source))
		return err != nil || source == "prompt" || !info.Mode().IsRegular() || info.Mode()&0o111 != 0
	}
	listed := cfg.List("DEFAULT_VAULT_IDENTITY_LIST")
	ids := slices.DeleteFunc(slices.Clone(listed), unsafe)
	all = len(ids) == len(listed) && !cfg.Bool("DEFAULT_ASK_VAULT_PASS")
	if file := cfg.String("DEFAULT_VAULT_PASSWORD_FILE"); file != "" && unsafe("@"+file) {
		cfg, all = cfg.With("DEFAULT_VAULT_PASSWORD_FILE", value.None), false
	}
	return cfg.With("DEFAULT_VAULT_IDENTITY_LIST", value.Strings(ids)).With("DEFAULT_ASK_VAULT_PASS", value.False), all
}
