package config

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// Release is the setting that names the ansible-core to follow.
const Release Name = "playc.ansible_core"

// respelt are settings with all the spellings that they have under a switch.
var respelt = [...]struct {
	under          ir.Switch
	name, env, ini string
}{
	{ir.CallbackWhitelist, "CALLBACKS_ENABLED", "ANSIBLE_CALLBACK_WHITELIST ANSIBLE_CALLBACKS_ENABLED", "callback_whitelist callbacks_enabled"},
	{ir.PluralCollectionsPaths, "COLLECTIONS_PATHS", "ANSIBLE_COLLECTIONS_PATHS ANSIBLE_COLLECTIONS_PATH", "collections_paths collections_path"},
}

// gathering are the settings of ir.GatheringSettings, under the names of the keywords that replaced them.
var gathering = [...]Setting{
	{Name: "gather_subset", Type: List, Env: "ANSIBLE_GATHER_SUBSET", INI: "gather_subset"},
	{Name: "gather_timeout", Env: "ANSIBLE_GATHER_TIMEOUT", INI: "gather_timeout"},
	{Name: "fact_path", Env: "ANSIBLE_FACT_PATH", INI: "fact_path"},
}

// Gathering returns the options that the settings give to the implicit gathering of facts. It may be nil.
func (c *Config) Gathering() (options *value.Dict) {
	for _, s := range gathering {
		if e, ok := c.orDefaults().set[s.Name]; ok && c.Dialect().Has(ir.GatheringSettings) {
			options = options.Copy().Set(s.Name, e.value)
		}
	}
	return options
}

// Dropped warns of each setting that the user gave, and that a later dialect does not read.
func (c *Config) Dropped(later ir.Dialect) (dropped diag.List) {
	warn := func(under ir.Switch, name, hint string) {
		if e, ok := c.orDefaults().set[name]; ok && c.Dialect().Has(under) && !later.Has(under) {
			dropped = append(dropped, diag.Warnf(e.pos, "the setting %s, from %s, is no longer read", strings.TrimSuffix(name, olderSpelling), e.origin).WithHint("%s", hint))
		}
	}
	for _, s := range gathering {
		warn(ir.GatheringSettings, s.Name, "give each play the keyword "+s.Name)
	}
	for _, r := range respelt {
		if keys := strings.Fields(r.ini); !c.IsSet(Name(r.name)) {
			warn(r.under, r.name+olderSpelling, "spell it "+keys[len(keys)-1])
		}
	}
	return dropped
}

// olderSpelling ends the name under which such a setting is also kept, since a flag may yet choose the release.
const olderSpelling = " (older)"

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
	for _, r := range respelt {
		if err := c.resolve(&Setting{Name: r.name + olderSpelling, Type: Find(r.name).Type, Env: r.env, INI: r.ini}); err != nil {
			return err
		}
	}
	for i := range gathering {
		if err := c.resolve(&gathering[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) checkRelease() (err error) {
	if c.IsSet(Release) {
		_, err = ir.ParseDialect(c.String(Release))
	}
	return err
}

// entryOf returns what the user gave a setting, under the spellings that the dialect reads.
func (c *Config) entryOf(name string) (entry, bool) {
	for _, r := range respelt {
		if r.name == name && c.set[name].origin != "cli" && c.Dialect().Has(r.under) {
			name += olderSpelling
		}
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
