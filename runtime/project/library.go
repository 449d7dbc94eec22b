package project

import (
	"context"
	"slices"
	"strings"
	"sync"

	"playc/ir"
	"playc/ir/value"
	"playc/vm"
)

// library is the run's filters, tests and lookups: playc's own, and the plugins that add to or hide them.
type library struct {
	vm.Library
	project *Project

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
	key := builtinKey{kind, name, l.project.Catalog.Generation()}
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
	p := l.project
	native := l.Library.Find(kind, name)
	if native != nil && kind == vm.Test && (strings.HasSuffix(native.Name, ".filter") || strings.HasSuffix(native.Name, ".test")) {
		return l.knowingPlugins(*native)
	}
	plugin := native == nil && p.PluginFile(kind, name) != ""
	if short := strings.TrimPrefix(name, "ansible.legacy."); native != nil && !strings.Contains(short, ".") {
		may, sure := p.Catalog.MayShadow(kind.String(), short)
		if plugin = sure; may && !sure && p.Python.Missing() != nil {
			plugin = p.Catalog.Mentions(kind.String(), short) != "" // which the pre-flight then names
		} else if may && !sure && !p.NoExec {
			defined, err := p.Python.Defines(context.Background(), kind.String(), short)
			plugin = defined || err != nil // the call will then show the error
		}
	}
	switch {
	case !plugin:
		return native
	case p.Python.Missing() != nil:
		return nil
	}
	return p.Python.Builtin(kind, name)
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
		if found := l.Find(asked, name); found == nil || l.Library.Find(asked, name) != nil || l.project.NoExec {
			return value.Bool(found != nil), nil
		}
		defined, _ := l.project.Python.Defines(env.Controller().Context(), asked.String(), name) // one that does not load is not there
		return value.Bool(defined), nil
	}
	return &test
}

// watched has an impure builtin ask the turn that it is in, and counts one that may change something.
func (l *library) watched(builtin *vm.Builtin) *vm.Builtin {
	if builtin == nil || builtin.Effects&(ir.ReadsController|ir.Changes) == 0 || onlyLooks(builtin) {
		return builtin
	}
	watched, changes := *builtin, builtin.Effects&ir.Changes != 0
	watched.Fn = func(env vm.Env, call vm.Call) (value.Value, error) {
		if c, ok := env.Controller().(*Controller); ok && c.Turn != nil {
			if err := c.Turn.Impure(changes); err != nil {
				return nil, err
			}
		}
		if changes && l.project.Changing != nil {
			defer l.project.Changing()()
		}
		return builtin.Fn(env, call)
	}
	return &watched
}

// onlyLooks reports whether a lookup does no more than an action that finds and reads its source, through the Controller.
func onlyLooks(b *vm.Builtin) bool {
	return slices.Contains([]string{"first_found", "file", "template", "env", "vars"}, strings.TrimPrefix(b.Name, "ansible.builtin.")) && b.Effects&ir.Changes == 0
}
