package inventory

import (
	"errors"
	"fmt"

	"playc/ir/value"
	"playc/runtime/factcache"
	"playc/runtime/template"
	"playc/vm"
)

// pluginSettings returns a file that configures the named plugin.
func pluginSettings(src *input, plugin string) (*value.Dict, error) {
	named, settings := pluginOf(src)
	if builtinName(named) != plugin {
		return nil, errDeclined
	}
	return settings, nil
}

// templates returns what evaluates a plugin's templates against a set of variables.
func (g *graph) templates(src *input) func(vars *value.Dict) vm.Env {
	engine := template.New(template.Options{SearchPath: []string{g.options.Config.Path(".")}, Config: g.options.Config, Files: g.options.Files, Warn: g.options.Warn, PureOnly: g.options.shut})
	return func(vars *value.Dict) vm.Env { return engine.Env(src.ctx, vars) }
}

// constructor derives variables and groups from what earlier sources know of each host.
type constructor struct {
	graph                    *graph
	env                      func(vars *value.Dict) vm.Env
	facts                    *factcache.Cache
	settings                 *value.Dict
	strict, useExtra, useDir bool
	leadingSeparator         bool
}

func (g *graph) parseConstructed(src *input) error {
	settings, err := pluginSettings(src, "constructed")
	if err != nil {
		return err
	}
	for name, want := range map[string]string{"compose": "dict", "groups": "dict", "keyed_groups": "list"} {
		if v := settings.At(name); v != value.None && v.TypeName() != want {
			return fmt.Errorf("%s must be a %s, not a %s", name, want, v.TypeName())
		}
	}
	option := func(name string, fallback bool) bool {
		if settings.At(name) == value.None {
			return fallback
		}
		on, _ := value.ParseBool(settings.At(name))
		return on
	}
	c := constructor{
		graph: g, env: g.templates(src), settings: settings,
		strict:           option("strict", false),
		useExtra:         option("use_extra_vars", g.options.Config.Bool("constructed.use_extra_vars")),
		useDir:           option("use_vars_plugins", false),
		leadingSeparator: option("leading_separator", true),
	}
	switch {
	case g.options.shut: // a cache lies where the project says
		g.withheld = g.withheld || builtinName(g.options.Config.String("CACHE_PLUGIN")) != "memory"
	case g.options.Python != nil:
		c.facts, err = factcache.OpenWith(g.options.Config, g.options.Python.FactCache)
	default:
		c.facts, err = factcache.Open(g.options.Config)
	}
	if err != nil {
		return err
	}
	for _, name := range g.hostOrder {
		if err := c.construct(g.hosts[name]); err != nil {
			return fmt.Errorf("for host %s: %w", name, err)
		}
	}
	return nil
}

// lenient drops the error of an expression unless the file says strict.
func (c *constructor) lenient(err error, doing string) error {
	if !c.strict {
		return nil
	}
	return fmt.Errorf("could not %s: %w", doing, err)
}

// envs returns the host's variables for conditions, and for other expressions.
func (c *constructor) envs(h *host) (conditions, expressions vm.Env, err error) {
	s := stack{graph: c.graph, stage: inventoryStage}
	if c.graph.onDemand {
		s.stage = taskStage
	}
	var entities []entity
	for _, gr := range c.graph.membershipOf(h).groups {
		s.push("", gr.vars)
		entities = append(entities, gr.entity())
	}
	if c.useDir {
		s.fromSources(entities...)
	}
	s.push("", h.vars)
	s.push("", c.graph.magicVars(h))
	if c.useDir {
		s.fromSources(h.entity())
	}
	if s.err == nil {
		var facts *value.Dict
		facts, s.err = c.facts.Get(h.name)
		s.push("", facts)
	}
	vars := c.graph.options.merge(s.layers)
	if !c.useExtra {
		env := c.env(vars)
		return env, env, s.err
	}
	return c.env(vars), c.env(c.graph.options.Files.Combine(vars, c.graph.options.ExtraVars)), s.err
}

func evaluate(env vm.Env, expression value.Value) (value.Value, error) {
	source, ok := expression.(value.Str)
	if !ok {
		return nil, fmt.Errorf("an expression must be a string, not a %s", expression.TypeName())
	}
	v, err := env.Expression(source)
	if err != nil {
		return nil, err
	}
	return env.Resolve(v)
}

func (c *constructor) construct(h *host) error {
	conditions, expressions, err := c.envs(h)
	if err != nil {
		return err
	}
	compose, _ := c.settings.At("compose").(*value.Dict)
	for _, e := range compose.Entries() {
		v, err := evaluate(expressions, e.Value)
		if err != nil {
			err = c.lenient(err, "set "+value.Text(e.Key))
		} else if v != value.Omit {
			err = c.graph.setVar(h.name, e.Key, v)
		}
		if err != nil {
			return err
		}
	}
	if compose.Len() > 0 {
		if conditions, expressions, err = c.envs(h); err != nil {
			return err
		}
	}
	groups, _ := c.settings.At("groups").(*value.Dict)
	for name, condition := range groups.All() {
		holds, err := conditions.Condition(condition)
		if err != nil {
			err = c.lenient(err, "add it to group "+name)
		} else if holds {
			err = c.place(h, name, "")
		}
		if err != nil {
			return err
		}
	}
	for _, rule := range membersOf(c.settings.At("keyed_groups")) {
		if err := c.applyKeyed(h, expressions, rule); err != nil {
			return err
		}
	}
	return nil
}

func (c *constructor) place(h *host, name, parentName string) error {
	gr, err := c.graph.addGroup(identifier(name))
	if err != nil {
		return err
	}
	if c.graph.join(gr, h); parentName == "" {
		return nil
	}
	parent, err := c.graph.addGroup(identifier(parentName))
	if err != nil {
		return err
	}
	return c.graph.addChild(parent, gr)
}

func isBlank(v value.Value) bool { return v == value.None || value.Text(v) == "" }

func (c *constructor) applyKeyed(h *host, env vm.Env, entry value.Value) error {
	rule, _ := entry.(*value.Dict)
	if rule.Len() == 0 {
		return errors.New("invalid keyed group entry, it must be a dictionary")
	}
	key, err := evaluate(env, rule.At("key"))
	if err != nil {
		return c.lenient(err, "generate a group from "+value.Text(rule.At("key")))
	}
	if rule.At("trailing_separator") != value.None && rule.At("default_value") != value.None {
		return errors.New("parameters are mutually exclusive for keyed groups: default_value|trailing_separator")
	}
	if !value.Truth(key) && (!isBlank(key) || rule.At("default_value") == value.None) {
		if _, isContainer := key.(interface{ Len() int }); isContainer {
			return nil
		}
		return c.lenient(errors.New("no key or key resulted empty"), "generate a group from "+value.Text(rule.At("key")))
	}
	parent, err := env.Resolve(rule.At("parent_group"))
	if err != nil {
		return c.lenient(err, "generate the parent group")
	}
	if parent == value.Omit || !value.Truth(parent) {
		parent = value.String("")
	}
	prefix, separator := "", "_"
	if v, ok := rule.Get("prefix"); ok {
		prefix = value.Text(v)
	}
	if v, ok := rule.Get("separator"); ok {
		separator = value.Text(v)
	}
	suffixes, err := keyedNames(key, rule, separator)
	if prefix != "" || c.leadingSeparator {
		prefix += separator
	}
	for _, suffix := range suffixes {
		if err := c.place(h, prefix+suffix, value.Text(parent)); err != nil {
			return err
		}
	}
	return err
}

// keyedNames returns the names that a key's value stands for, before their prefix.
func keyedNames(key value.Value, rule *value.Dict, separator string) ([]string, error) {
	orDefault := func(v value.Value) string {
		if fallback := rule.At("default_value"); isBlank(v) && fallback != value.None {
			v = fallback
		}
		return value.Text(v)
	}
	var result []string
	switch key := key.(type) {
	case value.Str, value.NoneType:
		result = append(result, orDefault(key))
	case *value.List:
		for _, item := range key.Items() {
			result = append(result, orDefault(item))
		}
	case *value.Dict:
		for name, v := range key.All() {
			if !isBlank(v) || rule.At("trailing_separator") != value.False {
				name += separator + orDefault(v)
			}
			result = append(result, name)
		}
	default:
		return nil, fmt.Errorf("invalid group name format, expected a string or a list of them or dictionary, got: %s", key.TypeName())
	}
	return result, nil
}
