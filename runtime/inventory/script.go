package inventory

import (
	"bytes"
	"errors"
	"fmt"

	"playc/builtins/gate"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/yaml"
)

// isScript tells a script from a plain inventory that only has the executable bit.
func (g *graph) isScript(src *input) bool {
	if src.info == nil || !src.info.Mode().IsRegular() || src.info.Mode()&0o111 == 0 {
		return false
	}
	text, _ := src.text() // the plugins report one that cannot be read
	return bytes.HasPrefix(text.content, []byte("#!"))
}

func (g *graph) parseScript(src *input) error {
	if g.options.shut {
		g.withheld = true
		return errors.New("scripts are not run without --allow-exec")
	}
	listing, err := g.runScript(src, "--list")
	if err != nil {
		return err
	}
	return g.addListing(listing, func(host string) (*value.Dict, error) { return g.runScript(src, "--host", host) })
}

// runScript returns the JSON object that a script prints. Its path is absolute, so PATH plays no part.
func (g *graph) runScript(src *input, args ...string) (*value.Dict, error) {
	var stderr bytes.Buffer
	script := gate.Command(src.ctx, src.name, args...)
	script.Dir, script.Env, script.Stderr = g.options.Config.Dir(), g.options.Config.Environ(), &stderr
	fail := func(format string, args ...any) error {
		d := diag.Errorf(diag.Pos{}, format, args...)
		if stderr.Len() > 0 {
			d.Text += "\nStandard error from inventory script:\n" + stderr.String()
		}
		return d
	}
	output, err := script.Output()
	if err != nil {
		return nil, fail("the script failed on %s: %w", args[0], err)
	}
	if args[0] == "--host" && len(bytes.TrimSpace(output)) == 0 {
		return nil, nil
	}
	answer, err := yaml.LoadJSON("<output of "+src.name+">", output, yaml.Options{Trusted: true})
	if err != nil {
		return nil, fail("the script's answer to %s could not be parsed as JSON: %w", args[0], err)
	}
	object, ok := answer.(*value.Dict)
	if !ok {
		return nil, fail("the script's answer to %s is a %s instead of a dict", args[0], answer.TypeName())
	}
	if args[0] == "--list" && g.options.Stderr != nil && g.options.Config.Bool("script.always_show_stderr") && stderr.Len() > 0 {
		_, _ = fmt.Fprintf(g.options.Stderr, "[ERROR]: %s\n", bytes.TrimSpace(stderr.Bytes()))
	}
	return object, nil
}

// addListing reads an answer to --list. If it has no _meta, askHost, which may be nil, gives each host's variables.
func (g *graph) addListing(listing *value.Dict, askHost func(string) (*value.Dict, error)) error {
	var listed []*host
	var hostvars *value.Dict
	for _, e := range listing.Entries() {
		if value.Text(e.Key) == "_meta" {
			meta, _ := e.Value.(*value.Dict)
			if hostvars, _ = meta.At("hostvars").(*value.Dict); hostvars == nil {
				return fmt.Errorf("'_meta.hostvars' is a %s instead of a dict", meta.At("hostvars").TypeName())
			}
			continue
		}
		hosts, err := g.addListedGroup(e.Key, e.Value)
		if err != nil {
			return err
		}
		listed = append(listed, hosts...)
	}
	if hostvars == nil && askHost != nil {
		g.deprecatef("Inventory scripts should always provide '_meta.hostvars'. Without it, the script is run with --host for each host.")
	}
	for _, h := range distinct(listed) {
		given, present := hostvars.Get(h.name)
		vars, ok := given.(*value.Dict)
		var err error
		if hostvars == nil && askHost != nil {
			vars, err = askHost(h.name)
		} else if present && !ok {
			err = fmt.Errorf("the variables of host '%s' are a %s instead of a dict", h.name, given.TypeName())
		}
		if err == nil {
			err = g.setVars(h.name, vars)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *graph) addListedGroup(name, body value.Value) ([]*host, error) {
	gr, err := g.groupNamed(name)
	if err != nil {
		return nil, err
	}
	sections, ok := body.(*value.Dict)
	if !ok {
		sections = value.NewDict(1).Set("hosts", body)
	} else if !sections.Has("hosts") && !sections.Has("vars") && !sections.Has("children") {
		g.deprecatef("Treating malformed group '%s' as the sole host of that group. Variables provided in this manner cannot be templated.", gr.name)
		sections = value.NewDict(2).Set("hosts", value.NewList(value.String(gr.name))).Set("vars", asData(body))
	}
	for section, content := range sections.All() {
		want := map[string]string{"hosts": "list", "children": "list", "vars": "dict"}[section]
		if got := content.TypeName(); want != "" && got != want && (section != "children" || got != "dict") {
			return nil, fmt.Errorf("'%s.%s' is a %s instead of a %s", gr.name, section, got, want)
		}
	}
	var hosts []*host
	for _, item := range membersOf(sections.At("hosts")) {
		hostName, err := nameOf("Host name", item)
		if err != nil {
			return nil, err
		}
		h, err := g.addHost(hostName, gr, 0)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, h)
	}
	for _, item := range membersOf(sections.At("children")) {
		child, err := g.groupNamed(item)
		if err == nil {
			err = g.addChild(gr, child)
		}
		if err != nil {
			return nil, err
		}
	}
	vars, _ := sections.At("vars").(*value.Dict)
	return hosts, g.setVars(gr.name, vars)
}

// membersOf returns the items of a list or the keys of a dict.
func membersOf(v value.Value) []value.Value {
	if d, ok := v.(*value.Dict); ok {
		return d.Keys()
	}
	list, _ := v.(*value.List)
	return list.Items()
}

// asData returns v with no template in it.
func asData(v value.Value) value.Value {
	switch v := v.(type) {
	case value.Str:
		return value.String(v.Text)
	case *value.List:
		list := value.NewList()
		for _, item := range v.Items() {
			list.Append(asData(item))
		}
		return list
	case *value.Dict:
		d := value.NewDict(v.Len())
		for _, e := range v.Entries() {
			d.Put(asData(e.Key), asData(e.Value))
		}
		return d
	}
	return v
}
