package config

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
)

// Release is the setting that names the ansible-core to follow.
const Release Name = "playc.ansible_core"

// pluralPaths is COLLECTIONS_PATHS with the spellings that it has under ir.PluralCollectionsPaths.
var pluralPaths = Setting{
	Name: "COLLECTIONS_PATHS, with its plural", Type: PathSpec,
	Env: "ANSIBLE_COLLECTIONS_PATHS ANSIBLE_COLLECTIONS_PATH", INI: "collections_paths collections_path",
}

// templateSettings have an effect under ir.TemplateSettings, and playc has none for them.
var templateSettings = [...]string{"DEFAULT_NULL_REPRESENTATION", "DEFAULT_UNDEFINED_VAR_BEHAVIOR", "DEFAULT_ALLOW_UNSAFE_LOOKUPS"}

// Dialect is the release of ansible-core that these settings choose.
func (c *Config) Dialect() ir.Dialect {
	if !c.IsSet(Release) {
		return ir.Dialect{}
	}
	d, _ := ir.ParseDialect(c.String(Release)) // Load and Refused report one that is none
	if c.IsSet("DEFAULT_JINJA2_NATIVE") && c.Bool("DEFAULT_JINJA2_NATIVE") {
		return d.Native()
	}
	return d
}

// WithDialect returns a Config that follows a release, as --ansible-core does.
func (c *Config) WithDialect(d ir.Dialect) *Config { return c.With(Release, value.String(d.String())) }

// resolveRelease checks the chosen release, and reads what only an older one does.
func (c *Config) resolveRelease() error {
	if e, ok := c.set[string(Release)]; ok && value.Text(e.value) == "" {
		delete(c.set, string(Release))
	} else if err := c.checkRelease(); err != nil {
		return optionsError(e.pos, "Invalid value for config '%s' from '%s': %v.", Release, e.origin, err)
	}
	return c.resolve(&pluralPaths)
}

func (c *Config) checkRelease() (err error) {
	if c.IsSet(Release) {
		_, err = ir.ParseDialect(c.String(Release))
	}
	return err
}

// entryOf returns what the user gave a setting, under the spellings that the dialect reads.
func (c *Config) entryOf(name string) (entry, bool) {
	if name == "COLLECTIONS_PATHS" && c.set[name].origin != "cli" && c.Dialect().Has(ir.PluralCollectionsPaths) {
		name = pluralPaths.Name
	}
	e, ok := c.set[name]
	return e, ok
}

// whyRefused says why playc would not honour a setting's value, or returns "".
func (c *Config) whyRefused(s *Setting, v value.Value) string {
	switch {
	case s.Name == string(Release) && c.checkRelease() != nil:
		return c.checkRelease().Error()
	case s.State == Refused && !c.accepts(s, v):
		return s.Note
	case slices.Contains(templateSettings[:], s.Name) && c.Dialect().Has(ir.TemplateSettings) && !c.accepts(s, v):
		return "ansible-core " + c.Dialect().String() + " acts on it, and playc does not"
	}
	return ""
}
