// Package modules is the table of native modules: what runs on the target, with no Python.
// Each family of modules lives under internal/ and has one row here.
package modules

import (
	"context"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/modules/foreign"
	"playc/modules/internal/access"
	"playc/modules/internal/accounts"
	"playc/modules/internal/archives"
	"playc/modules/internal/commands"
	"playc/modules/internal/facts"
	"playc/modules/internal/files"
	"playc/modules/internal/jobs"
	"playc/modules/internal/network"
	"playc/modules/internal/packages"
	"playc/modules/internal/packages/apt"
	"playc/modules/internal/packages/distros"
	"playc/modules/internal/packages/languages"
	"playc/modules/internal/packages/rpm"
	"playc/modules/internal/rsync"
	"playc/modules/internal/services"
	"playc/modules/internal/system/firewall"
	"playc/modules/internal/system/kernel"
	"playc/modules/internal/system/schedule"
	"playc/modules/internal/system/security"
	"playc/modules/internal/system/settings"
	"playc/modules/internal/system/storage"
	"playc/modules/internal/text"
	"playc/modules/internal/vcs"
	"playc/modules/module"
	"playc/modules/undo"
)

func families() [][]*module.Spec { return append(coreFamilies(), extendedFamilies()...) }

func coreFamilies() [][]*module.Spec {
	return [][]*module.Spec{
		access.Specs,
		vcs.Specs,
		archives.Specs,
		network.Specs,
		text.Specs,
		files.Specs,
		commands.Specs,
		settings.Specs,
		schedule.Specs,
		security.Specs,
		firewall.Specs,
		storage.Specs,
		kernel.Specs,
		distros.Specs,
		languages.Specs,
		rpm.Specs,
		jobs.Specs,
		rsync.Specs,
		facts.Specs,
		accounts.Specs,
		services.Specs,
		packages.Specs,
		apt.Specs,
	}
}

// Find returns the module that a task calls by a short name, a full name or an alias, or nil.
func Find(name string) *module.Spec {
	if undo.Spec.Answers(name) { // which is `playc undo`'s own, and so is in no list
		return &undo.Spec
	}
	for _, family := range families() {
		for _, spec := range family {
			if spec.Answers(name) {
				return spec
			}
		}
	}
	return nil
}

// IsExtended reports whether the module with a full name is one that the core agent lacks.
func IsExtended(name string) bool {
	return slices.ContainsFunc(extendedFamilies(), func(family []*module.Spec) bool {
		return slices.ContainsFunc(family, func(spec *module.Spec) bool { return spec.Name == name })
	})
}

// All returns every module, sorted by full name.
func All() []*module.Spec {
	all := slices.Concat(families()...)
	slices.SortFunc(all, func(a, b *module.Spec) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Run serves one request. A failure is a result like any other; nil is a probe's "unknown".
func Run(ctx context.Context, request *module.Request, link module.Link) *value.Dict {
	if request.Keep.Store != "" && !request.Probe && !request.Check {
		request.Keeper = undo.NewKeeper(request)
	}
	if request.Module == foreign.Spec.Name {
		return module.Run(ctx, &foreign.Spec, request, link)
	}
	if spec := Find(request.Module); spec != nil {
		return module.Run(ctx, spec, request, link)
	}
	if request.Probe {
		return nil
	}
	return module.Fields("failed", true, "msg", "playc has no native module "+request.Module)
}
