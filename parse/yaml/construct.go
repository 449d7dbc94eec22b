package yaml

import (
	"encoding/base64"
	"slices"
	"strings"

	goyaml "go.yaml.in/yaml/v4"

	"playc/ir/diag"
	"playc/ir/value"
)

const (
	// maxAliased bounds the nodes that aliases stand for, and maxAliasedText their bytes. Aliases
	// share their value, so loading is cheap, but printing or rendering walks every copy.
	maxAliased     = 10_000_000
	maxAliasedText = 1 << 30
	maxDepth       = 1000
)

type weight struct{ nodes, text int }

type anchored struct {
	value  value.Value // nil while its content is being built
	weight weight
}

type constructor struct {
	name           string
	opts           Options
	anchors        map[*goyaml.Node]anchored
	total, aliased weight
	depth          int
	source         lineReader
}

func construct(name string, data []byte, node *goyaml.Node, opts Options) (value.Value, error) {
	if node.Kind == goyaml.DocumentNode {
		if len(node.Content) == 0 {
			return value.None, nil
		}
		node = node.Content[0]
	}
	c := constructor{name: name, opts: opts, source: lineReader{rest: data}}
	return c.build(node)
}

func (c *constructor) fail(node *goyaml.Node, format string, args ...any) *diag.Diagnostic {
	return diag.Parsef(position(c.name, node), "YAML parsing failed: "+format, args...)
}

// quote shows a piece of the text in a message, unless the text is secret.
func (c *constructor) quote(v value.Value) string {
	if c.opts.Secret {
		return "(not shown)"
	}
	return value.Repr(v)
}

func (c *constructor) warn(d *diag.Diagnostic) {
	if c.opts.Warn != nil {
		c.opts.Warn(d)
	}
}

func (c *constructor) deprecate(node *goyaml.Node, hint string) {
	d := diag.Warnf(position(c.name, node), "Use of the YAML `%s` tag is deprecated.", node.Tag).WithHint("%s", hint)
	d.Severity = diag.Deprecation
	c.warn(d)
}

func (c *constructor) build(node *goyaml.Node) (value.Value, error) {
	if node.Kind == goyaml.AliasNode {
		return c.alias(node)
	}
	before := c.total
	c.total.nodes++
	c.total.text += len(node.Value)
	if node.Anchor != "" {
		if c.anchors == nil {
			c.anchors = map[*goyaml.Node]anchored{}
		}
		c.anchors[node] = anchored{}
	}
	if c.depth++; c.depth > maxDepth {
		return nil, c.fail(node, "The data is nested more than %d levels deep.", maxDepth)
	}
	build := c.byKind
	if node.Style&goyaml.TaggedStyle != 0 {
		build = c.tagged
	}
	v, err := build(node)
	c.depth--
	if node.Anchor != "" {
		c.anchors[node] = anchored{v, weight{c.total.nodes - before.nodes, c.total.text - before.text}}
	}
	return v, err
}

func (c *constructor) alias(node *goyaml.Node) (value.Value, error) {
	target, seen := c.anchors[node.Alias]
	if !seen {
		return nil, c.fail(node, "Found an alias whose anchor is not a value of this document.")
	}
	if target.value == nil {
		return nil, c.fail(node, "Found an alias inside the value that it refers to.").WithHint("A value cannot contain itself.")
	}
	for _, sum := range []*weight{&c.total, &c.aliased} {
		sum.nodes += target.weight.nodes
		sum.text += target.weight.text
	}
	if c.aliased.nodes > maxAliased || c.aliased.text > maxAliasedText {
		return nil, c.fail(node, "Aliases expand to more than %d values or %d MiB of text.", maxAliased, maxAliasedText>>20).
			WithHint("Look for aliases of anchors that hold aliases themselves.")
	}
	return target.value, nil
}

func (c *constructor) byKind(node *goyaml.Node) (value.Value, error) {
	if node.Style&goyaml.FlowStyle != 0 {
		for _, child := range node.Content {
			// YAML 1.2, which the library follows, takes it as text. The reference takes it as a key.
			if child.Kind == goyaml.ScalarNode && child.Style == 0 && strings.HasPrefix(child.Value, "?") {
				return nil, c.fail(child, "Inside brackets, a value cannot start with `?`.").WithHint("Put quotes around it, or a space after the `?` if it is a key.")
			}
		}
	}
	switch node.Kind {
	case goyaml.MappingNode:
		return c.mapping(node)
	case goyaml.SequenceNode:
		items := make([]value.Value, len(node.Content))
		for i, child := range node.Content {
			var err error
			if items[i], err = c.build(child); err != nil {
				return nil, err
			}
		}
		return value.NewList(items...), nil
	}
	if node.Style&^goyaml.TaggedStyle != 0 {
		return c.str(node), nil
	}
	return c.plain(node)
}

func (c *constructor) str(node *goyaml.Node) value.Str {
	s := c.opts.str(node.Value, position(c.name, node))
	if s.Origin != nil {
		s.Origin.Layout = c.source.layout(node)
	}
	return s
}

func (c *constructor) plain(node *goyaml.Node) (value.Value, error) {
	if node.Value == "=" || node.Value == "<<" {
		return nil, c.fail(node, "A bare `%s` is not a value in YAML 1.1.", node.Value).WithHint("Put quotes around it.")
	}
	v, err := resolve(node.Value)
	if err != nil {
		return nil, c.fail(node, "%s looks like %v.", c.quote(value.String(node.Value)), err).WithHint("Put quotes around it to make it a string.")
	}
	if v == nil {
		return c.str(node), nil
	}
	return v, nil
}

func (c *constructor) tagged(node *goyaml.Node) (value.Value, error) {
	if c.opts.StandardTags && !strings.HasPrefix(node.Tag, "!!") && node.Tag != "!" {
		return nil, c.fail(node, "Could not determine a constructor for the tag %s.", c.quote(value.String(node.Tag)))
	}
	switch node.Tag {
	case "!unsafe":
		trusted := c.opts.Trusted
		c.opts.Trusted = false
		defer func() { c.opts.Trusted = trusted }()
		if node.Kind == goyaml.ScalarNode {
			return c.plain(node) // the reference types the text even if it is quoted
		}
		return c.byKind(node)
	case "!vault", "!vault-encrypted":
		if node.Tag != "!vault" {
			c.deprecate(node, "Use the `!vault` tag instead.")
		}
		if typed, _ := resolve(node.Value); node.Kind != goyaml.ScalarNode || typed != nil {
			return nil, c.fail(node, "The '%s' tag requires a string value.", node.Tag)
		}
		if c.opts.OnVault != nil {
			c.opts.OnVault(node.Value)
		}
		return &value.Vaulted{Ciphertext: node.Value, Pos: position(c.name, node)}, nil
	case "!!map", "!!python/dict", "!!set":
		if node.Kind != goyaml.MappingNode {
			return nil, c.fail(node, "The '%s' tag requires a mapping.", node.Tag)
		}
		d, err := c.mapping(node)
		if err == nil && node.Tag == "!!set" {
			return value.NewList(d.Keys()...), nil
		}
		return d, err
	case "!!seq", "!!omap", "!!pairs":
		if node.Kind != goyaml.SequenceNode {
			return nil, c.fail(node, "The '%s' tag requires a sequence.", node.Tag)
		}
		if node.Tag == "!!seq" {
			return c.byKind(node)
		}
		return c.pairs(node)
	case "!!str", "!!python/unicode", "!!null", "!!bool", "!!int", "!!float", "!!timestamp", "!!binary":
		if node.Kind != goyaml.ScalarNode {
			return nil, c.fail(node, "The '%s' tag requires a scalar.", node.Tag)
		}
		if v := c.taggedScalar(node); v != nil {
			return v, nil
		}
		return nil, c.fail(node, "%s is not a valid %s.", c.quote(value.String(node.Value)), node.Tag)
	}
	return nil, c.fail(node, "Could not determine a constructor for the tag %s.", c.quote(value.String(node.Tag))).
		WithHint("The tags are !unsafe and !vault. Put quotes around a value that starts with `!`.")
}

func (c *constructor) taggedScalar(node *goyaml.Node) value.Value {
	var v value.Value
	switch node.Tag {
	case "!!null":
		v = value.None
	case "!!bool":
		v = resolveBool(strings.ToLower(node.Value))
	case "!!int":
		v = parseInt(strings.TrimSpace(node.Value))
	case "!!float":
		v = parseFloat(strings.TrimSpace(node.Value))
	case "!!timestamp":
		v, _ = parseTimestamp(node.Value)
	case "!!binary":
		if data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(node.Value), "")); err == nil {
			v = value.Bytes(data)
		}
	default:
		v = c.str(node)
	}
	return v
}

func (c *constructor) pairs(node *goyaml.Node) (value.Value, error) {
	c.deprecate(node, "Use a standard mapping instead.")
	list := value.NewList()
	for _, child := range node.Content {
		item, err := c.build(child)
		if err != nil {
			return nil, err
		}
		d, _ := item.(*value.Dict)
		if d.Len() != 1 {
			return nil, c.fail(child, "Each item of %s must be a mapping with one key.", node.Tag)
		}
		list.Append(value.NewTuple(d.Entries()[0].Key, d.Entries()[0].Value))
	}
	return list, nil
}

func isBare(node *goyaml.Node, text string) bool {
	return node.Kind == goyaml.ScalarNode && node.Style == 0 && node.Value == text
}

func (c *constructor) mapping(node *goyaml.Node) (*value.Dict, error) {
	own := value.NewDict(len(node.Content) / 2)
	var merged *value.Dict
	for pair := range slices.Chunk(node.Content, 2) {
		if isBare(pair[0], "<<") || pair[0].Tag == "!!merge" && pair[0].Style&goyaml.TaggedStyle != 0 {
			if merged == nil {
				merged = value.NewDict(0)
			}
			if err := c.merge(merged, pair[1]); err != nil {
				return nil, err
			}
			continue
		}
		key, err := c.key(pair[0], node)
		if err != nil {
			return nil, err
		}
		member, err := c.build(pair[1])
		if err != nil {
			return nil, err
		}
		size := own.Len()
		if own.Put(key, member); own.Len() > size || c.opts.Duplicates == IgnoreDuplicates {
			continue
		}
		if c.opts.Duplicates == RefuseDuplicates {
			return nil, c.fail(pair[0], "Found duplicate mapping key %s.", c.quote(key)).Formerly(formerDuplicate, strings.Trim(c.quote(key), "'"))
		}
		d := diag.Warnf(position(c.name, pair[0]), "Found duplicate mapping key %s.", c.quote(key)).Formerly(formerDuplicate, strings.Trim(c.quote(key), "'"))
		d.Name = "duplicate-key"
		c.warn(d.WithHint("Using last defined value only."))
	}
	if merged != nil {
		return merged, c.override(merged, own, node)
	}
	return own, nil
}

// override lets a mapping's keys win over merged ones. That is what merging is for, so it gets no
// warning, but the reference counts them as duplicates where those are errors.
func (c *constructor) override(merged, over *value.Dict, node *goyaml.Node) error {
	for _, e := range over.Entries() {
		size := merged.Len()
		if merged.Put(e.Key, e.Value); merged.Len() == size && c.opts.Duplicates == RefuseDuplicates {
			return c.fail(node, "Found duplicate mapping key %s.", c.quote(e.Key)).WithHint("With duplicate_dict_key = error, a key that << merges cannot be overridden.")
		}
	}
	return nil
}

func (c *constructor) key(node, parent *goyaml.Node) (value.Value, error) {
	if isBare(node, "=") {
		return c.str(node), nil
	}
	key, err := c.build(node)
	switch key.(type) {
	case *value.Dict, *value.List:
		if node.Kind == goyaml.MappingNode && node.Style&parent.Style&goyaml.FlowStyle != 0 {
			return nil, c.fail(parent, unquotedTemplate).WithHint(unquotedTemplateHint)
		}
		return nil, c.fail(node, "A list or mapping cannot be a key.")
	case *value.Vaulted:
		return nil, c.fail(node, "A vaulted value cannot be a key.")
	}
	return key, err
}

// merge applies the value of a `<<` key. In a list, earlier mappings win.
func (c *constructor) merge(into *value.Dict, node *goyaml.Node) error {
	v, err := c.build(node)
	if err != nil {
		return err
	}
	sources := []value.Value{v}
	if list, ok := v.(*value.List); ok {
		sources = list.Items()
	}
	for _, source := range slices.Backward(sources) {
		d, ok := source.(*value.Dict)
		if !ok {
			return c.fail(node, "Expected a mapping or list of mappings for merging, but found %s.", source.TypeName())
		}
		if err := c.override(into, d, node); err != nil {
			return err
		}
	}
	return nil
}

const formerDuplicate = "found a duplicate dict key (%s)"
