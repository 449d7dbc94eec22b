package engine

import (
	"context"
	"strings"
	"sync"

	"playc/ir"
	"playc/ir/value"
	"playc/runtime/python"
	"playc/vm"
)

// library is the run's filters, tests and lookups: playc's own, and the plugins that add to or hide them.
type library struct {
	vm.Library
	engine *Engine

	mu    sync.RWMutex
	found map[builtinKey]*vm.Builtin
}

type builtinKey struct {
	kind       vm.BuiltinKind
	name       string
	generation int32
}

func (l *library) Find(kind vm.BuiltinKind, name string) *vm.Builtin {
	if kind == vm.Global {
		return l.Library.Find(kind, name)
	}
	key := builtinKey{kind, name, l.engine.catalog.Generation()}
	l.mu.RLock()
	builtin, known := l.found[key]
	l.mu.RUnlock()
	if known {
		return builtin
	}
	builtin = l.watched(l.choose(kind, name))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.found[key] = builtin
	return builtin
}

func (l *library) choose(kind vm.BuiltinKind, name string) *vm.Builtin {
	e := l.engine
	native := l.Library.Find(kind, name)
	if native != nil && kind == vm.Test && (strings.HasSuffix(native.Name, ".filter") || strings.HasSuffix(native.Name, ".test")) {
		return l.knowingPlugins(*native)
	}
	plugin := native == nil && e.PluginFile(kind, name) != ""
	if short := strings.TrimPrefix(name, "ansible.legacy."); native != nil && !strings.Contains(short, ".") {
		may, sure := e.catalog.MayShadow(kind.String(), short)
		if plugin = sure; may && !sure && e.python.Missing() != nil {
			plugin = e.catalog.Mentions(kind.String(), short) != "" // which the pre-flight then names
		} else if may && !sure && !e.options.NoExec {
			defined, err := e.python.Defines(context.Background(), kind.String(), short)
			plugin = defined || err != nil // the call will then show the error
		}
	}
	switch {
	case !plugin:
		return native
	case e.python.Missing() != nil:
		return nil
	}
	return e.python.Builtin(kind, name)
}

// knowingPlugins has `is filter` or `is test` answer for plugins too.
func (l *library) knowingPlugins(test vm.Builtin) *vm.Builtin {
	asked := vm.Filter
	if strings.HasSuffix(test.Name, ".test") {
		asked = vm.Test
	}
	test.Effects = ir.ReadsController
	test.Fn = func(env vm.Env, call vm.Call) (value.Value, error) {
		name := value.Text(call.Args[0])
		if found := l.Find(asked, name); found == nil || l.Library.Find(asked, name) != nil || l.engine.options.NoExec {
			return value.Bool(found != nil), nil
		}
		defined, _ := l.engine.python.Defines(env.Controller().Context(), asked.String(), name) // one that does not load is not there
		return value.Bool(defined), nil
	}
	return &test
}

// watched has a builtin that may change something take a fork and count as a change, and keeps scouts from one that is impure.
func (l *library) watched(builtin *vm.Builtin) *vm.Builtin {
	if builtin == nil || builtin.Effects&(ir.ReadsController|ir.Changes) == 0 {
		return builtin
	}
	watched := *builtin
	watched.Fn = func(env vm.Env, call vm.Call) (value.Value, error) {
		c, _ := env.Controller().(*controller)
		if c != nil && c.scouting {
			return nil, errUnknown
		}
		if builtin.Effects&ir.Changes == 0 {
			return builtin.Fn(env, call)
		}
		if c != nil && c.turn != nil && !c.turn.outcome.held {
			if err := c.turn.hold(); err != nil {
				return nil, err
			}
		}
		defer l.engine.changes.begin()()
		return builtin.Fn(env, call)
	}
	return &watched
}

// PluginSession implements python.InTask.
func (c *controller) PluginSession() *python.Session {
	if c.turn == nil || !c.turn.outcome.end.IsZero() {
		return nil
	}
	return &c.turn.plugins
}

// PluginFile returns the Python file that has a filter, test or lookup, or "". It runs nothing.
func (e *Engine) PluginFile(kind vm.BuiltinKind, name string) string {
	return e.catalog.PluginFile(kind.String(), name)
}
