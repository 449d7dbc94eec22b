package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"playc/builtins/action"
	"playc/builtins/catalog"
	"playc/builtins/gate"
	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
	"playc/optimize"
	"playc/parse/playbook"
	"playc/runtime/python"
	"playc/runtime/transport"
	"playc/runtime/vars"
	"playc/vm"
)

// Python is the run's bridge.
func (e *Engine) Python() *python.Bridge { return e.python }

func (e *Engine) openBridge() {
	options, cfg := e.options, e.options.Config
	if e.python = options.Python; e.python == nil {
		ctx := context.Background()
		if options.NoExec {
			ctx = gate.Shut(ctx)
		}
		e.python = python.New(ctx, python.Options{Config: cfg, Warn: e.out.warn, Decrypt: options.Files.Decrypt, ExtraVars: options.ExtraVars})
	}
	where := catalog.Options{
		Site: e.python.Site, PreferPython: !cfg.Bool("playc.native"), Load: options.Files.Load,
		CollectionPaths: cfg.List("COLLECTIONS_PATHS"), IgnoredEndings: cfg.List("MODULE_IGNORE_EXTS"),
		PluginPaths: func(kind string) []string { return cfg.List(pathSetting(kind)) },
	}
	if cfg.Bool("COLLECTIONS_SCAN_SYS_PATH") {
		where.ImportPath = e.python.ImportPath
	}
	if cfg.Bool("VALIDATE_ACTION_GROUP_METADATA") {
		where.Warn = e.out.warn
	}
	e.catalog = catalog.New(where)
	e.python.Use(python.Run{Catalog: e.catalog, Flags: e.flagsForPlugins, Variables: e.variablesForCallbacks})
}

// pathSetting names the setting with the folders for a kind of plugin.
func pathSetting(kind string) string {
	switch kind {
	case "modules":
		return "DEFAULT_MODULE_PATH"
	case "module_utils":
		return "DEFAULT_MODULE_UTILS_PATH"
	case "become":
		return "BECOME_PLUGIN_PATH"
	case "doc_fragments":
		return "DOC_FRAGMENT_PLUGIN_PATH"
	}
	return "DEFAULT_" + strings.ToUpper(kind) + "_PLUGIN_PATH"
}

// flagsForPlugins is the command line as the reference's parser leaves it.
func (e *Engine) flagsForPlugins() *value.Dict {
	o, cfg := e.options, e.options.Config
	flags := module.Fields(
		"check", o.Check, "diff", e.settings.diff, "forks", e.settings.forks, "inventory", value.Strings(o.Inventory.Sources()),
		"tags", e.store.Magic.At("ansible_run_tags"), "skip_tags", value.Strings(o.SkipTags), "extra_vars", value.NewList(),
		"connection", cfg.String("DEFAULT_TRANSPORT"), "become", cfg.Bool("DEFAULT_BECOME"), "become_method", cfg.String("DEFAULT_BECOME_METHOD"),
	)
	for name, given := range map[string]string{
		"subset": o.Limit, "start_at_task": o.StartAtTask, "remote_user": cfg.String("DEFAULT_REMOTE_USER"), "become_user": o.Connection.BecomeUser,
		"private_key_file": cfg.String("DEFAULT_PRIVATE_KEY_FILE"), "ssh_common_args": o.Connection.SSHCommonArgs, "ssh_extra_args": o.Connection.SSHExtraArgs,
	} {
		if flags.Set(name, value.None); given != "" {
			flags.Set(name, value.String(given))
		}
	}
	if o.Connection.Timeout != 0 {
		flags.Set("timeout", value.Int(o.Connection.Timeout))
	}
	return flags
}

// variablesForCallbacks reads as a scout does, since an event is being shown and a warning would have to wait for it.
func (e *Engine) variablesForCallbacks(play *ir.Play, host string) (vm.Variables, error) {
	place, view := vars.Place{Controller: &controller{engine: e, ctx: context.Background(), scouting: true}}, &vars.View{}
	if play != nil {
		place.Play = e.store.Play(play)
	}
	if host != "" {
		place.Host = e.store.Host(host)
	}
	return view, e.store.Open(view, place)
}

// withBridge tells the pre-flight what the bridge can run.
func (e *Engine) withBridge(o optimize.Options) optimize.Options {
	o.Connection, o.BecomeMethod, o.Plugin = reason(e.checkConnection), reason(e.checkBecome), e.unrunnablePlugin
	o.HandsOver = func(name string) bool { return e.standIn(name) != nil }
	return o
}

// needsBridge says why name, which file has, cannot run, or returns nil.
func (e *Engine) needsBridge(name, file string) error {
	if err := e.python.Missing(); err != nil {
		return fmt.Errorf("%s (%s) needs ansible-core, but %w", name, file, err)
	}
	return nil
}

// unrunnable says why an action that is not native cannot run, or "" if it can.
func (e *Engine) unrunnable(a *catalog.Action) string {
	if e.python.Needed(a) && e.python.Missing() != nil {
		return e.needsBridge(a.Name, cmp.Or(a.Plugin, a.Source)).Error()
	}
	return ""
}

func (e *Engine) unrunnablePlugin(kind vm.BuiltinKind, name string) string {
	if file := e.PluginFile(kind, name); file != "" && e.python.Missing() != nil {
		return e.needsBridge(name, file).Error()
	}
	return ""
}

// pluginFor returns the file of a connection or become method that playc lacks, or that the user's own
// hides playc's with. It returns "" if playc's serves, and an error if nothing can.
func (e *Engine) pluginFor(kind, name string, native func(string) error) (file string, err error) {
	if err = native(name); err != nil {
		file = e.catalog.PluginFile(kind, name)
	} else if short := strings.TrimPrefix(name, "ansible.legacy."); !strings.Contains(short, ".") {
		file = e.catalog.OwnFile(kind, short)
	}
	if file != "" {
		err = e.needsBridge(name, file)
	}
	return file, err
}

func (e *Engine) checkConnection(name string) error {
	_, err := e.pluginFor("connection", name, transport.CheckConnection)
	return err
}

func (e *Engine) checkBecome(name string) error {
	_, err := e.pluginFor("become", name, transport.CheckBecome)
	return err
}

// pluginRunsOnce reports whether the task's action plugin asks to run for the first host only.
func (e *Engine) pluginRunsOnce(task *ir.Task) bool {
	if task.Resolved == "" {
		return false
	}
	found, err := e.catalog.Action(task.Resolved, nil)
	return err == nil && found.Once
}

// standIn returns the action in Python that a native one hands over to, or nil.
func (e *Engine) standIn(name string) *catalog.Action {
	if found, err := e.catalog.Interpreted(name, nil); err == nil && !found.IsNative() && e.python.Missing() == nil {
		return found
	}
	return nil
}

// dispatch runs the action, and completes its result with what plugins have had to say.
func (c *actionCall) dispatch() (*value.Dict, error) {
	result, err := c.route()
	if err != nil || c.scout != nil {
		return result, err
	}
	if warnings := c.plugins.TakeWarnings(); warnings != nil {
		result.Set("warnings", value.NewList(slices.Concat(value.Strings(warnings).Items(), playbook.Listed(result.At("warnings")))...))
	}
	if c.found.Source != "" && !isUTF8(result) {
		return nil, errors.New("Refusing to deserialize an invalid UTF8 string value in the module's result.")
	}
	if result.At("changed") == value.True {
		c.options.Inventory.AskPluginsAgain()
	}
	return result, nil
}

func isUTF8(v value.Value) bool {
	switch v := v.(type) {
	case value.Str:
		return utf8.ValidString(v.Text)
	case *value.List:
		return !slices.ContainsFunc(v.Items(), func(item value.Value) bool { return !isUTF8(item) })
	case *value.Dict:
		return !slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return !isUTF8(e.Key) || !isUTF8(e.Value) })
	}
	return true
}

// route runs the action natively or through the bridge.
func (c *actionCall) route() (*value.Dict, error) {
	run := c.run
	if c.keywords.async > 0 {
		run = c.runAsync
	}
	if native := c.found.Native; native != nil && native.Local && c.found.Plugin == "" {
		return run()
	}
	if foreign, err := c.reachedByPlugins(); err != nil {
		return nil, err
	} else if foreign {
		return c.runPlugin(false)
	} else if c.found.Plugin != "" {
		return run()
	}
	given := c.args
	c.args = given.Copy() // an action may use its arguments up
	result, err := run()
	if missing, ok := errors.AsType[transport.NoAgentError](err); ok && c.python.Missing() == nil {
		c.args = given
		c.warnOfNoAgent(missing)
		return c.runPlugin(true)
	}
	if err == nil && c.found.IsNative() && refused(result) {
		if other := c.standIn(c.found.Name); other != nil {
			c.found, c.args = other, given
			return run()
		}
	}
	return result, err
}

// refused reports whether a native module has met an argument or a platform that it does not handle.
func refused(result *value.Dict) bool {
	if result.At("failed") != value.True {
		return false
	}
	name, _, ok := strings.Cut(value.Text(result.At("msg")), ": playc does not support ")
	return ok && !strings.Contains(name, " ")
}

// choice returns the name of the host's connection or become method.
func (c *actionCall) choice(keyword, setting string) string {
	v, set, _ := c.hostVariable("ansible_" + keyword) // resolving the target reports an error
	if !set {
		v = c.keywords.connection.At(keyword)
	}
	if name := text(v); name != "" {
		return name
	}
	return c.options.Config.String(setting)
}

// reachedByPlugins reports whether the host's connection, become method or shell is one that only a plugin has.
func (c *actionCall) reachedByPlugins() (bool, error) {
	target, err := c.target()
	shell := "sh"
	if chosen, set, _ := c.hostVariable("ansible_shell_type"); set {
		shell = cmp.Or(text(chosen), shell)
	}
	if own := c.catalog.OwnFile("shell", strings.TrimPrefix(shell, "ansible.legacy.")); own != "" || !slices.Contains([]string{"sh", "csh", "fish"}, shell[strings.LastIndex(shell, ".")+1:]) {
		return true, c.needsBridge("the shell "+shell, cmp.Or(own, "ansible_shell_type"))
	}
	if err == nil && c.catalog.OwnFile("connection", target.Kind()) == "" && !c.catalog.HasOwn("become") {
		return false, nil
	}
	file, missing := c.pluginFor("connection", c.choice("connection", "DEFAULT_TRANSPORT"), transport.CheckConnection)
	if file == "" && missing == nil && (err != nil || target != target.WithoutBecome()) {
		file, missing = c.pluginFor("become", c.choice("become_method", "DEFAULT_BECOME_METHOD"), transport.CheckBecome)
	}
	if file != "" {
		return true, missing
	}
	return false, err
}

// foreignCall returns the call of the agent that runs a module that is not native.
func (c *actionCall) foreignCall(found *catalog.Action, call action.ModuleCall, request *module.Request) (action.ModuleCall, error) {
	variable := func(name string) (value.Value, bool, error) {
		v, set, err := c.hostVariable(name)
		// The implicit localhost uses the Python that has ansible-core, and with it the libraries that were installed for it.
		if given, isText := v.(value.Str); name == "ansible_python_interpreter" && isText && given.Origin == nil && given.Text == "/usr/bin/python3" {
			if host, _ := c.options.Inventory.Host(c.Host()); host.Implicit {
				v = value.String(cmp.Or(c.python.Interpreter(), given.Text))
			}
		}
		return v, set, err
	}
	if target, err := c.target(); err == nil && c.scout == nil && !call.OnController {
		c.connections().pool.Warm(c.ctx, target) // the login goes on while module_utils are bundled
	}
	return c.python.Module(python.ModuleCall{
		Module: found, Name: call.Name, Request: request, Var: variable, Host: c.frame.name, Delegated: c.current.delegate != nil && !c.current.delegateFacts,
	})
}
