package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"playc/runtime/config"
)

// namedInputs lists the files that flags and settings give a command to read.
func namedInputs(cfg *config.Config, flags *pflag.FlagSet) (paths []string) {
	sources := slices.Concat([]string{cfg.File()}, cfg.List("DEFAULT_HOST_LIST"), cfg.List("DEFAULT_VAULT_IDENTITY_LIST"))
	for _, setting := range [...]config.Name{"DEFAULT_VAULT_PASSWORD_FILE", "CONNECTION_PASSWORD_FILE", "BECOME_PASSWORD_FILE", "DEFAULT_PRIVATE_KEY_FILE", "playc.policy"} {
		sources = append(sources, cfg.String(setting))
	}
	flags.Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "inventory", "vault-id", "vault-password-file", "new-vault-id", "new-vault-password-file", "extra-vars", "limit":
			values := []string{flag.Value.String()}
			if list, ok := flag.Value.(pflag.SliceValue); ok {
				values = list.GetSlice()
			}
			sources = append(sources, values...)
		}
	})
	for _, source := range sources {
		if _, path, ok := strings.Cut(source, "@"); ok { // ID@FILE or @FILE
			paths = append(paths, cfg.Path(path))
		}
		if source != "" {
			paths = append(paths, cfg.Path(source))
		}
	}
	return paths
}
