package inventory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
)

const unsupported = "unsupported-plugin"

// errDeclined says that a source is not a plugin's kind of source.
var errDeclined = errors.New("declined")

// input is one file or list of hosts. Several plugins may try it, but it is read once.
type input struct {
	ctx  context.Context
	name string
	info fs.FileInfo // nil if it is no file
	text func() (fileText, error)
	data func() (value.Value, error)

	untried string // an enabled plugin that might have taken it, had there been a bridge
}

type fileText struct {
	content []byte
	secret  bool
}

// pluginOf returns the plugin that a configuration file names, or "".
func pluginOf(src *input) (string, *value.Dict) {
	if src.info == nil {
		return "", nil
	}
	data, _ := src.data() // the yaml plugin reports what is wrong with it
	settings, _ := data.(*value.Dict)
	name, _ := settings.At("plugin").(value.Str)
	return name.Text, settings
}

func builtinName(plugin string) string {
	return strings.TrimPrefix(strings.TrimPrefix(plugin, "ansible.builtin."), "ansible.legacy.")
}

// own returns the user's own plugin that hides the built-in one with that name, or "".
func (g *graph) own(kind, plugin string) string {
	short := strings.TrimPrefix(plugin, "ansible.legacy.")
	if g.options.Python == nil || !slices.Contains(strings.Fields(builtinPlugins), short) {
		return ""
	}
	return g.options.Python.Own(kind, short)
}

const builtinPlugins = "host_list advanced_host_list script auto yaml ini toml constructed generator host_group_vars"

func (g *graph) needsPython(kind, plugin string) error {
	d := diag.Parsef(diag.Pos{}, "The %s plugin %s is not built in, and the Python bridge is not available.", kind, plugin)
	if g.options.Python != nil {
		d.Text = fmt.Sprintf("The %s plugin %s needs ansible-core, but %v.", kind, plugin, g.options.Python.Missing())
	}
	d.Name = unsupported
	return d.WithHint("Save the inventory with Ansible's `ansible-inventory --list --yaml`, and give that file to playc.")
}
