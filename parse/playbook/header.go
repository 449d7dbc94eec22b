package playbook

import (
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// Parser holds the settings that bear on the grammar.
type Parser struct {
	Warn diag.Sink
	// Lenient makes a task's unknown keyword a warning, as invalid_task_attribute_failed=false does.
	Lenient bool
	Dialect ir.Dialect
}

func (p Parser) warn(d *diag.Diagnostic) {
	if p.Warn != nil {
		p.Warn(d)
	}
}

func (p Parser) deprecated(pos diag.Pos, text string) {
	p.warn(&diag.Diagnostic{Severity: diag.Deprecation, Pos: pos, Text: text})
}

func newHeader(d *value.Dict, outer diag.Pos) Header {
	return Header{Pos: value.PosOf(d, outer), Name: value.None, Keywords: &value.Dict{}}
}

// set checks one keyword of a level and stores it.
func (p Parser) set(h *Header, key, v value.Value, level Level, what string) error {
	name, pos := value.Text(key), value.PosOf(key, h.Pos)
	if !allowed(name, level) {
		return unknownKeyword(pos, name, level, what)
	}
	switch v.(type) {
	case *value.List, *value.Dict:
		if ir.KeywordKind(name) == ir.KindStr {
			return diag.Parsef(pos, "The field '%s' is supposed to be a string type, however the incoming data structure is a %s", name, v.TypeName())
		}
	}
	var err error
	switch name {
	case "name":
		h.Name = v
		return nil
	case "vars":
		if v, err = p.listedVariables(v, pos); err == nil {
			h.Vars, err = variables(v, pos)
		}
		return err
	case "tags":
		v, err = tags(v, pos)
	case "module_defaults":
		err = checkModuleDefaults(v, pos)
	case "register":
		if s, ok := v.(value.Str); v != value.None && (!ok || !value.ValidName(s.Text)) {
			err = diag.Parsef(value.PosOf(v, pos), "Invalid 'register' specified: Invalid variable name %s.", value.Repr(v)).WithHint(nameRule).
				Formerly("Invalid variable name in 'register' specified: %s", value.Repr(v))
		}
	}
	h.Keywords.Put(key, v)
	return err
}

const nameRule = "a variable's name starts with a letter or an underscore, and has only letters, digits and underscores"

func unknownKeyword(pos diag.Pos, name string, level Level, what string) *diag.Diagnostic {
	d := diag.Parsef(pos, "'%s' is not a valid attribute for a %s", name, what)
	d.Name = "unknown-keyword"
	if near := diag.Nearest(name, KeywordNames(level)); near != "" {
		d.Hint = "did you mean '" + near + "'?"
	} else if level == OnInclude && allowed(name, OnBlock) {
		d.Hint = "put it under the include's 'apply' argument, or on a block around the include"
	}
	return d
}

func variables(v value.Value, pos diag.Pos) (*value.Dict, error) {
	if v == value.None {
		return nil, nil
	}
	d, ok := v.(*value.Dict)
	if !ok {
		return nil, diag.Parsef(pos, "'vars' must be specified as a dictionary, not a %s", v.TypeName())
	}
	for _, e := range d.Entries() {
		if s, ok := e.Key.(value.Str); !ok || !value.ValidName(s.Text) {
			return nil, diag.Errorf(value.PosOf(e.Key, pos), "Invalid variable name %s.", value.Repr(e.Key)).WithHint(nameRule)
		}
	}
	return d, nil
}

func tags(v value.Value, pos diag.Pos) (value.Value, error) {
	switch v := v.(type) {
	case *value.List:
		return v, nil
	case value.Str:
		list := value.NewList()
		for part := range strings.SplitSeq(v.Text, ",") {
			list.Append(piece(v, strings.TrimSpace(part)))
		}
		return list, nil
	}
	return nil, diag.Errorf(pos, "tags must be specified as a list")
}

// piece returns part of whole, with the trust of the whole.
func piece(whole value.Str, text string) value.Str {
	if whole.Origin == nil {
		return value.String(text)
	}
	origin := *whole.Origin
	origin.Templated = origin.Vault == nil && value.HasMarkers(text)
	return value.Str{Text: text, Origin: &origin}
}

func checkModuleDefaults(v value.Value, pos diag.Pos) error {
	for _, layer := range value.Listed(v) {
		if _, ok := layer.(*value.Dict); !ok {
			return diag.Parsef(pos, "'module_defaults' must be a dictionary or a list of dictionaries").
				WithHint("the keys are fixed names of modules or groups; only the values may be templates")
		}
	}
	return nil
}
