package config

import (
	"fmt"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/ir/value/pyyaml"
	"playc/modules/module"
	"playc/runtime/config"
	"playc/runtime/display"
)

func (c *command) encode(document value.Value) (string, error) {
	if c.format == "json" {
		return pyjson.Encode(document, pyjson.Options{Indent: "    ", SortKeys: true})
	}
	return pyyaml.Dump(document, pyyaml.Options{})
}

// member returns the dict under key, which it adds if it is missing.
func member(d *value.Dict, key string) *value.Dict {
	if !d.Has(key) {
		d.Set(key, value.NewDict(0))
	}
	return d.At(key).(*value.Dict)
}

func (c *command) list() (string, error) {
	document := value.NewDict(0)
	for _, s := range c.sections() {
		into := document
		switch {
		case s.kind == serverKind:
			into = member(member(document, "GALAXY_SERVERS"), s.plugin)
		case s.kind != "" && c.kind == "all":
			into = member(member(member(document, "PLUGINS"), strings.ToUpper(s.kind)), s.plugin)
		case s.kind != "":
			into = member(member(member(document, "PLUGINS"), s.kind), s.plugin)
		}
		for _, row := range s.rows {
			into.Set(shortName(row.Name), Definition(&row))
		}
	}
	return c.encode(document)
}

// Definition describes a setting as the reference's documentation of an option does.
func Definition(s *config.Setting) *value.Dict {
	env, ini := value.NewList(), value.NewList()
	for name := range strings.FieldsSeq(s.Env) {
		env.Append(module.Fields("name", name))
	}
	for section, key := range s.Keys() {
		ini.Append(module.Fields("key", key, "section", section))
	}
	var defaults *config.Config
	fallback, _, _ := defaults.Value(s.Name)
	if text, ok := s.DefaultText(); ok && s.Type >= config.Path {
		fallback = value.String(text)
	}
	d := module.Fields("type", s.Type.String(), "default", fallback, "env", env, "ini", ini, "description", describe(s))
	if s.Choices != "" {
		module.Add(d, "choices", strings.Fields(s.Choices))
	}
	return d
}

// values returns the name, origin and value of each setting of a section that is to be shown.
func (c *command) values(s section) []value.Value {
	rows := s.rows
	if s.kind == "" {
		rows = sorted(append(rows, config.Setting{Name: "CONFIG_FILE"}))
	}
	var shown []value.Value
	for _, row := range rows {
		v, origin, known := c.app.Config.Value(row.Name)
		if !known {
			origin = "default"
		}
		if s.kind == serverKind && shortName(row.Name) == "timeout" && origin == "default" {
			v = value.Int(c.app.Config.Int("GALAXY_SERVER_TIMEOUT"))
		}
		if row.Secret && v != value.None {
			v = value.String("********")
		}
		entry := module.Fields("name", shortName(row.Name), "origin", origin, "value", v)
		if s.kind == serverKind && c.format != "display" { // the reference shows a server whole
			shown = append(shown, entry.Set("type", value.None))
		} else if origin != "default" || !c.onlyChanged {
			shown = append(shown, entry)
		}
	}
	return shown
}

func (c *command) dump() (string, error) {
	if c.format == "display" {
		return c.display(), nil
	}
	var entries []value.Value
	servers, byKind := value.NewDict(0), value.NewDict(0)
	for _, s := range c.sections() {
		shown := c.values(s)
		plugin := module.Fields(s.plugin, value.NewList(shown...))
		switch key := strings.ToUpper(s.kind) + "_PLUGINS"; {
		case s.kind == "":
			entries = append(shown, module.Fields("GALAXY_SERVERS", servers))
		case s.kind == serverKind:
			servers.Update(plugin)
		case len(shown) == 0:
		case c.kind == "all":
			earlier, _ := byKind.At(key).(*value.List)
			byKind.Set(key, value.NewList(append(slices.Clone(earlier.Items()), plugin)...))
		default:
			entries = append(entries, plugin)
		}
	}
	for key, plugins := range byKind.All() {
		entries = append(entries, module.Fields(key, plugins))
	}
	return c.encode(value.NewList(entries...))
}

func (c *command) display() string {
	var lines []string
	underlined := func(title, suffix, mark string) {
		lines = append(lines, "", title+suffix, strings.Repeat(mark, len(title)))
	}
	kind := ""
	for _, s := range c.sections() {
		shown := c.values(s)
		if s.kind == serverKind {
			underlined(s.plugin, "", "=")
		} else if s.kind != "" && len(shown) > 0 {
			if c.kind == "all" && kind != s.kind {
				kind = s.kind
				underlined(strings.ToUpper(kind), ":", "=")
			}
			underlined(s.plugin, ":", "_")
		}
		for _, entry := range shown {
			field := func(name string) string { return value.Text(entry.(*value.Dict).At(name)) }
			tone := display.Changed
			if field("origin") == "default" {
				tone = display.OK
			}
			lines = append(lines, c.app.Display.Paint(fmt.Sprintf("%s(%s) = %s", field("name"), field("origin"), field("value")), tone))
		}
		if s.kind == "" {
			lines = append(lines, "", "GALAXY_SERVERS:", "")
		}
	}
	return strings.Join(lines, "\n")
}
