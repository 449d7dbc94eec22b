// Package config reads ansible.cfg and the environment.
//
// One table describes every setting. A value comes from the last of its environment variables
// that is set, else from the first configuration file found, else from its default. A Config
// never changes, and a nil *Config has the defaults.
package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"playc/builtins/outfile"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/kv"
	"playc/parse/source"
)

// Config is the settings of one run.
type Config struct {
	file    string
	cwd     string
	environ []string
	env     map[string]string
	ini     iniFile
	set     map[string]entry
	inputs  *outfile.Inputs
}

// Name names a row of the table. A misspelt one would read as a setting without a value,
// so a test looks up every constant of this type in the module.
type Name string

type entry struct {
	value  value.Value
	origin string
	pos    diag.Pos
}

// Load finds and reads the configuration for a process with this environment and working folder.
func Load(environ []string, cwd string, warn diag.Sink) (*Config, error) {
	c := &Config{cwd: cwd, environ: environ, env: make(map[string]string, len(environ)), set: map[string]entry{}, inputs: &outfile.Inputs{}}
	for _, pair := range environ {
		if name, text, ok := strings.Cut(pair, "="); ok {
			c.env[name] = text
		}
	}
	if err := c.readFile(warn); err != nil {
		return nil, err
	}
	for i := range settings {
		if err := c.resolve(&settings[i]); err != nil {
			return nil, err
		}
	}
	if err := c.resolveRelease(); err != nil {
		return nil, err
	}
	for _, server := range c.List("GALAXY_SERVER_LIST") {
		for _, s := range ServerSettings(server) {
			if err := c.resolve(&s); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

func optionsError(pos diag.Pos, format string, args ...any) *diag.Diagnostic {
	d := diag.Errorf(pos, format, args...)
	d.Exit = diag.ExitOptions
	return d
}

func (c *Config) readFile(warn diag.Sink) error {
	var candidates []string
	if named, ok := c.env["ANSIBLE_CONFIG"]; ok {
		named = c.Path(named)
		if source.IsDir(named) {
			named = filepath.Join(named, "ansible.cfg")
		}
		candidates = append(candidates, named)
	}
	local := filepath.Join(c.cwd, "ansible.cfg")
	explicit := len(candidates)
	for i, path := range append(candidates, local, c.Path("~/.ansible.cfg"), "/etc/ansible/ansible.cfg") {
		data, err := source.Read(path)
		if err != nil {
			continue
		}
		if i == explicit && worldWritable(c.cwd) {
			if warn != nil {
				warn(diag.Warnf(diag.Pos{}, "playc is being run in a world writable directory (%s), ignoring it as an ansible.cfg source.", c.cwd).
					WithHint("Run `chmod o-w` on the directory, or name the file in ANSIBLE_CONFIG."))
			}
			continue
		}
		if ext := filepath.Ext(path); ext != ".cfg" && ext != ".ini" {
			return optionsError(diag.Pos{}, "Unsupported configuration file extension for %s: %q", path, ext).WithHint("The name must end in .cfg or .ini.")
		}
		c.file = path
		c.inputs.Add(path)
		c.ini, err = parseINI(path, data)
		return err
	}
	return nil
}

// written finds the text that the user gave a setting. It has no origin if there is none, and a position if it is in the file.
func (c *Config) written(s *Setting) (text, origin string, pos diag.Pos) {
	for name := range strings.FieldsSeq(s.Env) {
		if found, ok := c.env[name]; ok {
			text, origin = found, "env: "+name
		}
	}
	if origin == "" && c.file != "" {
		for section, key := range s.Keys() {
			if option, ok := c.ini.get(section, key); ok {
				text, origin, pos = option.text, c.file, diag.Pos{File: c.file, Line: option.line}
			}
		}
	}
	return text, origin, pos
}

// Written returns the text that the environment or the file gives a setting, which need not be in the table. It is not converted.
func (c *Config) Written(s *Setting) (string, bool) {
	text, origin, pos := c.orDefaults().written(s)
	if pos.File != "" {
		text = kv.Unquote(text)
	}
	return text, origin != ""
}

func (c *Config) resolve(s *Setting) error {
	text, origin, pos := c.written(s)
	base := c.cwd
	if pos.File != "" {
		base = filepath.Dir(pos.File)
	}
	if origin == "" {
		return nil
	}
	v := c.convert(s.Type, text, base, pos)
	switch {
	case v == nil && text == "" && pos.File == "":
		return nil
	case v == nil:
		d := optionsError(pos, "Config '%s' from '%s' has an invalid value: %q is not of type %s.", s.Name, origin, text, s.Type)
		if strings.ContainsAny(text, `#"'`) {
			d.Hint = "Write a number without quotes. After a value, a comment starts with ; and not with #."
		}
		return d
	case !s.allows(v):
		return optionsError(pos, "Invalid value %s for config '%s' from '%s'.", value.Repr(v), s.Name, origin).
			WithHint("Valid values are: %s", strings.ReplaceAll(s.Choices, " ", ", "))
	}
	c.set[s.Name] = entry{v, origin, pos}
	return nil
}

// orDefaults stands in for a nil Config.
func (c *Config) orDefaults() *Config {
	if c == nil {
		return &Config{}
	}
	return c
}

// File is the path of the configuration file in use, or "".
func (c *Config) File() string { return c.orDefaults().file }

// Inputs gathers the files that are read under these settings, so that no output is written over one.
func (c *Config) Inputs() *outfile.Inputs { return c.orDefaults().inputs }

// Dir is the working folder that relative paths start from.
func (c *Config) Dir() string { return c.orDefaults().cwd }

// Environ is the environment that was loaded, for child processes. The caller owns it.
func (c *Config) Environ() []string { return slices.Clone(c.orDefaults().environ) }

// Env returns a variable of that environment.
func (c *Config) Env(name string) (string, bool) {
	text, ok := c.orDefaults().env[name]
	return text, ok
}

// INI returns an option of the configuration file as it is written, whether or not the table knows it.
func (c *Config) INI(section, key string) (string, bool) {
	option, ok := c.orDefaults().ini.get(section, key)
	return option.text, ok
}

// Unknown lists, in the file's order, the options that are not among known.
func (c *Config) Unknown(known []Setting) diag.List {
	keys := map[string][]string{}
	for _, s := range known {
		for section, key := range s.Keys() {
			keys[section] = append(keys[section], key)
		}
	}
	var found diag.List
	for at, option := range c.orDefaults().ini {
		pos := diag.Pos{File: c.file, Line: option.line}
		switch valid, ok := keys[at.section]; {
		case !ok && at.key == "" && at.section != "DEFAULT":
			found = append(found, diag.Errorf(pos, "Found unknown section '%s' in '%s'.", at.section, c.file))
		case ok && at.key != "" && !slices.Contains(valid, at.key):
			d := diag.Errorf(pos, "Found unknown key '%s' in section '%s' in '%s'.", at.key, at.section, c.file)
			if near := diag.Nearest(at.key, valid); near != "" {
				d.Hint = "Did you mean " + near + "?"
			}
			found = append(found, d)
		}
	}
	found.Sort()
	return found
}

// With returns a Config in which a command-line flag has given a setting the value v.
func (c *Config) With(name Name, v value.Value) *Config {
	changed := *c.orDefaults()
	changed.set = map[string]entry{}
	maps.Copy(changed.set, c.orDefaults().set)
	changed.set[string(name)] = entry{value: v, origin: "cli"}
	return &changed
}

// FromFlags returns the settings that With has set.
func (c *Config) FromFlags() map[Name]value.Value {
	given := map[Name]value.Value{}
	for name, e := range c.orDefaults().set {
		if e.origin == "cli" {
			given[Name(name)] = e.value
		}
	}
	return given
}

// Secrets returns the values that the user gave to settings such as passwords, in no order.
func (c *Config) Secrets() (values []value.Value) {
	for name, e := range c.orDefaults().set {
		if s := Find(name); s != nil && s.Secret {
			values = append(values, e.value)
		}
	}
	return values
}

// IsSet reports whether the user gave the setting a value.
func (c *Config) IsSet(name Name) bool {
	_, ok := c.orDefaults().set[string(name)]
	return ok
}

// Value returns a setting and where it was set: "default", "env: NAME", "cli" or the file's
// path. A setting without a value is None. It returns false for a name that is not in the table.
func (c *Config) Value(name string) (v value.Value, origin string, ok bool) {
	c = c.orDefaults()
	if e, ok := c.entryOf(name); ok {
		return e.value, e.origin, true
	}
	if name == "CONFIG_FILE" {
		if c.file == "" {
			return value.None, "", true
		}
		return value.String(c.file), "", true
	}
	s := Find(name)
	if s == nil {
		return value.None, "", false
	}
	return c.defaultOf(s), "default", true
}

func (c *Config) defaultOf(s *Setting) value.Value {
	text := s.Default
	switch {
	case text == none:
		return value.None
	case text == "" && s.Type == List:
		return value.NewList()
	case strings.HasPrefix(text, homeMarker):
		text = c.String("ANSIBLE_HOME") + text[len(homeMarker):]
	}
	return c.convert(s.Type, text, c.cwd, diag.Pos{})
}

func (c *Config) get(name Name) value.Value {
	v, _, _ := c.Value(string(name))
	return v
}

// Bool returns a setting as a boolean.
func (c *Config) Bool(name Name) bool {
	result, _ := value.ParseBool(c.get(name))
	return result
}

// String returns a setting as text, which is "" if it has no value.
func (c *Config) String(name Name) string {
	if v := c.get(name); v != value.None {
		return value.Text(v)
	}
	return ""
}

// Int returns a setting as an integer, which is 0 if it has no value.
func (c *Config) Int(name Name) int { return int(c.Float(name)) }

// Float returns a setting as a number, which is 0 if it has no value.
func (c *Config) Float(name Name) float64 {
	switch v := c.get(name).(type) {
	case value.Int:
		return float64(v)
	case value.Float:
		return float64(v)
	case value.Str:
		f, _ := parseNumber(v.Text)
		return f
	}
	return 0
}

// List returns the items of a list or of a search path, without the empty ones.
func (c *Config) List(name Name) []string { return texts(c.get(name)) }

// PluginPaths returns the folders that the settings name for a kind of plugin, such as "filter".
func (c *Config) PluginPaths(kind string) []string {
	switch kind {
	case "modules":
		return c.List("DEFAULT_MODULE_PATH")
	case "module_utils":
		return c.List("DEFAULT_MODULE_UTILS_PATH")
	case "become":
		return c.List("BECOME_PLUGIN_PATH")
	case "doc_fragments":
		return c.List("DOC_FRAGMENT_PLUGIN_PATH")
	}
	return c.List(Name("DEFAULT_" + strings.ToUpper(kind) + "_PLUGIN_PATH"))
}

func texts(v value.Value) []string {
	list, _ := v.(*value.List)
	var result []string
	for _, item := range list.Items() {
		if text := value.Text(item); text != "" {
			result = append(result, text)
		}
	}
	return result
}

// Refused lists the settings that are set to something that playc would not honour.
func (c *Config) Refused() diag.List {
	c = c.orDefaults()
	var refusals diag.List
	for name, e := range c.set {
		s := Find(name)
		if s == nil || c.whyRefused(s, e.value) == "" {
			continue
		}
		shown := ""
		if !s.Secret {
			shown = fmt.Sprintf(" = %s", value.Repr(e.value))
		}
		d := diag.Parsef(e.pos, "The setting %s%s (%s) is not supported: %s.", name, shown, e.origin, c.whyRefused(s, e.value))
		d.Name = "unsupported-setting"
		refusals = append(refusals, d.WithHint("Remove the setting to run with playc."))
	}
	refusals.Sort()
	return refusals
}

func (c *Config) accepts(s *Setting, v value.Value) bool {
	fallback := c.defaultOf(s)
	if value.Repr(v) == value.Repr(fallback) || !value.Truth(fallback) && !value.Truth(v) {
		return true
	}
	return within(v, s.Accepts)
}

// WithText is With for a value as FromFlags gave it, in text.
func (c *Config) WithText(s *Setting, text string) *Config {
	if s.Type == Text || text == "" || text == "-" {
		return c.With(Name(s.Name), value.String(text))
	} else if v := c.convert(s.Type, text, c.Dir(), diag.Pos{}); v != nil {
		return c.With(Name(s.Name), v)
	}
	return c
}
