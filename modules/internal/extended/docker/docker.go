// Package docker has the modules of community.docker: networks, volumes, logins and what only looks are here,
// and containers, images and Compose are in subpackages.
package docker

import (
	"playc/ir/value"
	"playc/modules/internal/extended/docker/compose"
	"playc/modules/internal/extended/docker/container"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/internal/extended/docker/image"
	"playc/modules/module"
)

// Specs are the family's modules.
var Specs = []*module.Spec{
	&container.Spec, &container.ExecSpec, &compose.Spec, &compose.PullSpec,
	&image.Spec, &image.PullSpec, &image.PushSpec, &image.TagSpec, &image.RemoveSpec, &image.InfoSpec,
	&networkSpec, &volumeSpec, &loginSpec, &pruneSpec,
	&containerInfoSpec, &networkInfoSpec, &volumeInfoSpec, &hostInfoSpec, &currentContainerSpec,
}

// outcome is what a task has done to a network or a volume.
type outcome struct {
	e           *engine.Engine
	actions     []string
	changes     engine.Differences // of its existence and its members
	differences engine.Differences // of its settings
}

// act notes a change, and reports whether it is to be made.
func (o *outcome) act(what string) bool {
	o.actions = append(o.actions, what)
	return !o.e.Check
}

// result gives the thing under a key, unless it is to be absent.
func (o *outcome) result(debug, present bool, key string, thing *value.Dict) *value.Dict {
	result, diff := module.Fields("changed", o.actions != nil), module.Fields()
	if o.e.Check || debug || !present {
		module.Add(result, "actions", o.actions)
	}
	if present {
		var names []string
		for _, d := range o.differences {
			names = append(names, d.Name)
		}
		module.Add(diff, "differences", names)
		module.Add(result, key, thing)
	}
	if o.e.Diff {
		append(o.changes, o.differences...).Into(diff)
	}
	if o.e.Check || debug || o.e.Diff {
		result.Set("diff", diff)
	}
	return result
}

// compareSettings notes the members that differ, or the whole if the thing has none.
func (o *outcome) compareSettings(name string, want *value.Dict, have value.Value) {
	if want.Len() > 0 && !value.Truth(have) {
		o.differences.Add(name, want, have)
	} else {
		o.differences.CompareMembers(name, want, engine.Dict(have))
	}
}
