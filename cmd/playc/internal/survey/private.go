package survey

import (
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/parse/source"
	"playc/runtime/config"
	"playc/runtime/mask"
)

// Private are the files that a command which prints files must not read.
type Private struct {
	Keys      []string // beyond those that its own settings and flags name
	Untracked []string // files and folders
	Named     []string // by the user, and so read all the same
}

// KeyFiles lists the files that the settings and the flags name for passwords and keys.
func (f *Flags) KeyFiles(cfg *config.Config) (paths []string) {
	names := slices.Clone(f.Vault.PasswordFiles)
	for _, id := range slices.Concat(f.Vault.IDs, cfg.List("DEFAULT_VAULT_IDENTITY_LIST")) {
		names = append(names, id[strings.IndexByte(id, '@')+1:])
	}
	for _, setting := range [...]config.Name{"DEFAULT_VAULT_PASSWORD_FILE", "BECOME_PASSWORD_FILE", "CONNECTION_PASSWORD_FILE", "DEFAULT_PRIVATE_KEY_FILE"} {
		names = append(names, cfg.String(setting))
	}
	for _, name := range names {
		if name != "" {
			paths = append(paths, cfg.Path(name))
		}
	}
	return paths
}

// NamedFiles lists the files and folders that the command line names.
func (f *Flags) NamedFiles(cfg *config.Config) []string {
	named := slices.Concat(f.Inventory, f.Playbooks, f.allowRead)
	for _, argument := range append(strings.Split(f.Limit, ","), f.ExtraVars...) {
		if path, isFile := strings.CutPrefix(argument, "@"); isFile {
			named = append(named, path)
		}
	}
	return moved(named, "", cfg.Path)
}

// withhold takes the private files out of the bounds, and returns those with keys.
func (f *Flags) withhold(cfg *config.Config) (keys []string) {
	if f.Private == nil {
		return nil
	}
	if keys = append(f.KeyFiles(cfg), f.Private.Keys...); f.bounds == nil {
		return keys
	}
	allowed := moved(f.allowRead, "", cfg.Path)
	f.bounds.WithholdKeys(keys...)
	f.bounds.WithholdUntracked(slices.DeleteFunc(slices.Clone(f.Private.Untracked), func(path string) bool {
		return slices.ContainsFunc(allowed, func(dir string) bool { return strings.HasPrefix(path, dir+string(filepath.Separator)) })
	}), f.Private.Named)
	return keys
}

// maskKeys is for a trusted project, which has no bounds to withhold them.
func (s *Survey) maskKeys(secrets *mask.Set) {
	for _, path := range s.keyFiles {
		if info := source.Info(path); s.bounds == nil && info != nil && info.Mode().IsRegular() {
			text, _ := source.Read(path) // what cannot be read cannot be shown
			secrets.Add(value.String(strings.TrimSpace(string(text))))
		}
	}
}
