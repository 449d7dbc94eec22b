package python

import "playc/runtime/python/internal/sidecar"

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
