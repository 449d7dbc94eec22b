package bounds

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/config"
)

// CheckConfig refuses an ansible.cfg that is a link out of the project. It comes before the file is read, whose errors quote it.
func (b *Bounds) CheckConfig(named string) error {
	paths := []string{filepath.Join(b.cwd, "ansible.cfg")}
	if named != "" {
		paths = append(paths, named, filepath.Join(named, "ansible.cfg"))
	}
	for _, path := range paths {
		if b.spells(path) && exists(b.absolute(path)) && !b.Holds(path) {
			refusal := b.Refusal(b.absolute(path))
			return fmt.Errorf("%s; %s", refusal.Text, refusal.Hint)
		}
	}
	return nil
}

// GrantInventory adds a source with the variables beside it.
func (b *Bounds) GrantInventory(source string) {
	b.Grant(source, filepath.Join(filepath.Dir(source), "group_vars"), filepath.Join(filepath.Dir(source), "host_vars"))
}

// Adopt grants the places where the user keeps inventories, roles, collections and plugins: the default ones, and those from
// flags, the environment or a configuration file of the user's own. It returns cfg without the paths in which the project's
// own file names a variable of the environment, since messages show paths.
func (b *Bounds) Adopt(cfg *config.Config, warn diag.Sink) *config.Config {
	if b == nil {
		return cfg
	}
	users := []string{cfg.Path("~/.ansible.cfg"), "/etc/ansible/ansible.cfg"}
	named, _ := cfg.Env("ANSIBLE_CONFIG")
	strangers := cfg.File() != "" && !slices.Contains(users, cfg.File()) && (named == "" || b.InProject(cfg.File()) || within(b.cwd, cfg.File()))
	fromProject := func(name string) bool {
		_, origin, _ := cfg.Value(name)
		return strangers && origin == cfg.File()
	}
	guarded := cfg
	for _, s := range config.Settings() {
		isPath := s.Type == config.Path || s.Type == config.PathSpec || s.Type == config.PathList
		if isPath && fromProject(s.Name) {
			guarded = withoutVariables(guarded, &s, warn)
		}
		if s.Type != config.PathSpec && s.Name != "DEFAULT_HOST_LIST" && s.Name != "playc.policy" {
			continue
		}
		text, _ := s.DefaultText()
		places := filepath.SplitList(text)
		if !fromProject(s.Name) && (cfg.IsSet(config.Name(s.Name)) || !fromProject("ANSIBLE_HOME")) {
			places = append(places, cfg.List(config.Name(s.Name))...)
			if s.Type == config.Path && cfg.IsSet(config.Name(s.Name)) {
				places = append(places, cfg.String(config.Name(s.Name)))
			}
		}
		for _, place := range places {
			if b.Grant(cfg.Path(place)); s.Name == "DEFAULT_HOST_LIST" {
				b.GrantInventory(cfg.Path(place))
			}
		}
	}
	return guarded
}

// withoutVariables drops from a setting each path that is written with a variable other than those that tell of folders.
func withoutVariables(cfg *config.Config, s *config.Setting, warn diag.Sink) *config.Config {
	var written string
	for section, key := range s.Keys() {
		text, _ := cfg.INI(section, key)
		written = cmp.Or(text, written)
	}
	plain := strings.NewReplacer("$HOME/", "", "${HOME}/", "", "$PWD/", "", "${PWD}/", "")
	if !strings.Contains(plain.Replace(written), "$") {
		return cfg
	}
	warn(diag.Warnf(diag.Pos{File: cfg.File()}, "A path of %s names a variable of the environment, and is left out without --allow-exec.", s.Name))
	if s.Type == config.Path {
		return cfg.With(config.Name(s.Name), value.None)
	}
	separator := ","
	if s.Type == config.PathSpec {
		separator = string(os.PathListSeparator)
	}
	var kept []string
	paths := cfg.List(config.Name(s.Name))
	for i, item := range strings.Split(written, separator) {
		if i < len(paths) && !strings.Contains(plain.Replace(item), "$") {
			kept = append(kept, paths[i])
		}
	}
	return cfg.With(config.Name(s.Name), value.Strings(kept))
}
