package python

import (
	"playc/modules/foreign"
	"playc/modules/module"
	"playc/runtime/python/internal/sidecar"
)

// WarmActions readies the sidecar for an action plugin, in the background. It runs nothing of the project's.
func (b *Bridge) WarmActions() { b.warm(sidecar.Actions, sidecar.Plugin{Kind: "actions"}) }

// WarmTemplates does so for a filter, test or lookup. dir is the playbook's, or "".
func (b *Bridge) WarmTemplates(kind, dir string) {
	b.warm(sidecar.Templates, forTemplates(kind, dir)...)
}

// warm starts no untested release, whose warning belongs to the task that needs it.
func (b *Bridge) warm(role sidecar.Role, plugins ...sidecar.Plugin) {
	if found, err := b.install(); err != nil || found.age() != tested {
		return
	}
	if r, err := b.start(); err == nil {
		r.Warm(role, plugins...)
	}
}

// Herald returns what makes the probe that starts a module's fork server ahead of need, or nil. Only call.Module and call.Var count.
// Making it takes a while, and gives nil if the module_utils cannot be read.
func (b *Bridge) Herald(call ModuleCall) func() *module.Request {
	found, err := b.install()
	if err != nil || found.age() != tested {
		return nil
	}
	m, err := b.moduleFile(call.Module.Source)
	if err != nil || m.style != foreign.Python {
		return nil
	}
	name := importName(call.Module)
	args := module.Fields("style", m.style, "name", name, "arguments", "", "ahead", true)
	if b.chooseInterpreter(call, m, args) != nil {
		return nil
	}
	return func() *module.Request {
		bundle, err := b.bundle(found, name, m, true)
		if err != nil {
			return nil
		}
		return &module.Request{Module: foreign.Spec.Name, Args: args, Sources: []module.Source{{SHA1: m.source.sum}, {SHA1: bundle.sum}}}
	}
}
