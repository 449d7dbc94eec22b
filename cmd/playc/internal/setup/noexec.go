package setup

import (
	"os"
	"slices"
	"strings"

	"playc/cmd/playc/internal/cli"
	"playc/ir/value"
	"playc/runtime/config"
)

// withoutVaultScripts keeps only those configured sources of vault passwords that are plain files.
// The configuration belongs to the project, which may be a stranger's. The flags are the user's own.
func withoutVaultScripts(app *cli.App) *config.Config {
	cfg := app.Config
	unsafe := func(source string) bool {
		if _, path, labelled := strings.Cut(source, "@"); labelled {
			source = path
		}
		info, err := os.Stat(cfg.Path(source))
		return err != nil || source == "prompt" || !info.Mode().IsRegular() || info.Mode()&0o111 != 0
	}
	if file := cfg.String("DEFAULT_VAULT_PASSWORD_FILE"); unsafe("@" + file) {
		cfg = cfg.With("DEFAULT_VAULT_PASSWORD_FILE", value.None)
	}
	ids := slices.DeleteFunc(cfg.List("DEFAULT_VAULT_IDENTITY_LIST"), unsafe)
	return cfg.With("DEFAULT_VAULT_IDENTITY_LIST", value.Strings(ids)).With("DEFAULT_ASK_VAULT_PASS", value.False)
}
