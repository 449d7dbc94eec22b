package python

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/python/internal/sidecar"
	"playc/vm"
)

// InTask is a vm.Controller that may be serving a host's turn at a task.
type InTask interface {
	// PluginSession returns the turn's Session, or nil outside a turn.
	PluginSession() *Session
}

// evaluate makes a call in the worker of a turn. Without a turn, the call has a fresh worker to itself.
func (b *Bridge) evaluate(ctx context.Context, s *Session, kind, name string, call sidecar.Call) (value.Value, error) {
	r, err := b.start()
	if err != nil {
		return nil, err
	}
	if s == nil {
		s = &Session{}
		defer s.End()
	}
	call.Args, call.Warned = module.Add(call.Args, "kind", kind, "name", name), s.warned
	call.Attribute = func(pickled, wanted string) (value.Value, bool) {
		found, err := b.evaluate(ctx, nil, kind, name, sidecar.Call{Function: "templates.attribute", Args: module.Fields("pickled", pickled, "wanted", wanted)})
		if list, _ := found.(*value.List); list.Len() == 1 {
			return list.Items()[0], true
		} else if err != nil {
			return value.Defer(err), true
		}
		return nil, false
	}
	w := s.take()
	if w == nil {
		if w, err = s.fork(ctx, r, sidecar.Templates, b.preloaded(kind, name, value.TextOrEmpty(call.Args.At("basedir")))...); err != nil {
			return nil, err
		}
	}
	defer s.put(w)
	return w.Call(ctx, call)
}

// forTemplates returns what the parent loads for any filter, test or lookup. All of it is ansible-core's.
func forTemplates(kind, basedir string) []sidecar.Plugin {
	return []sidecar.Plugin{{Kind: "core", Name: kind}, {Kind: "templates", Name: basedir}}
}

// preloaded returns what the parent may load for a plugin's workers.
func (b *Bridge) preloaded(kind, name, basedir string) []sidecar.Plugin {
	plugins := forTemplates(kind, basedir)
	if b.isInstalled(kind, name) {
		return append(plugins, sidecar.Plugin{Kind: kind, Name: name})
	}
	// Loading any filter or test first loads all of ansible-core's.
	if core := map[string]string{"filter": "bool", "test": "failed"}[kind]; core != "" && !b.run.Catalog.HasOwn(kind) {
		return append(plugins, sidecar.Plugin{Kind: kind, Name: core})
	}
	return plugins
}

// isInstalled reports whether loading a plugin imports nothing of the project's. Each fork can then start with it loaded.
// Loading any filter or test imports all of the user's own.
func (b *Bridge) isInstalled(kind, name string) bool {
	names := b.run.Catalog
	file := names.PluginFile(kind, name)
	playbookDirs, _ := names.Dirs()
	return file != "" && !names.HasOwn(kind) && !slices.ContainsFunc(append(playbookDirs, b.options.Config.Dir()), func(dir string) bool {
		return strings.HasPrefix(file, dir+string(filepath.Separator))
	})
}

// Builtin returns a stand-in that calls the filter, test or lookup with that name in the sidecar.
func (b *Bridge) Builtin(kind vm.BuiltinKind, name string) *vm.Builtin {
	return &vm.Builtin{
		Name: name, Rest: true, Keywords: true, TakesUndefined: true, Sparing: true, Shallow: true,
		Effects: ir.ReadsVariables | ir.ReadsController | ir.Changes,
		Fn: func(env vm.Env, c vm.Call) (value.Value, error) {
			undefined := firstUndefined(c)
			if undefined != nil && undefined.Broken {
				return undefined, nil
			}
			dir, ok := env.Variables().Lookup("playbook_dir")
			if !ok {
				dir = value.String(".")
			}
			var session *Session
			if task, ok := env.Controller().(InTask); ok {
				session = task.PluginSession()
			}
			members := &sidecar.Members{Env: env}
			args := module.Fields(
				"args", members.Withhold(value.NewList(slices.Clone(c.Rest)...)), "named", members.Withhold(c.Keywords.Copy()),
				"variables", sidecar.Variables(env.Variables()), "basedir", dir, "for_loop", c.Loop, "older", env.Dialect().Has(ir.UndefinedInTests),
			)
			call := sidecar.Call{Function: "templates.run", Args: args, Members: members}
			if session != nil {
				call.Args, call.Serve = module.Add(args, "environ", value.Strings(session.environ)), session.takeEnviron
			}
			result, err := b.evaluate(env.Controller().Context(), session, kind.String(), name, call)
			if u, ok := result.(*value.Undefined); ok && undefined != nil && u.Err.Error() == undefined.Err.Error() {
				return undefined, nil // which still knows its place
			}
			return result, err
		},
	}
}

// firstUndefined returns an undefined argument, and a broken one by preference. Only the sidecar knows whether the plugin takes such.
func firstUndefined(c vm.Call) (first *value.Undefined) {
	args := slices.Clone(c.Rest)
	for _, v := range c.Keywords.All() {
		args = append(args, v)
	}
	for _, v := range args {
		if u, ok := v.(*value.Undefined); ok && (first == nil || u.Broken && !first.Broken) {
			first = u
		}
	}
	return first
}

// Defines reports whether plugins outside ansible-core have a filter or test with that name.
func (b *Bridge) Defines(ctx context.Context, kind, name string) (bool, error) {
	defined, err := b.evaluate(ctx, nil, kind, name, sidecar.Call{Function: "templates.defines", Args: &value.Dict{}})
	return defined == value.True, err
}
