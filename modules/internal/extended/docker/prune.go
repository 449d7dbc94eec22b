package docker

import (
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

var pruneSpec = module.Spec{
	Name: "community.docker.docker_prune", Aliases: []string{"community.general.docker_prune"},
	Doc:           "Removes what an engine does not use.",
	TestedAgainst: engine.TestedAgainst, Rules: engine.Rules,
	Result: &ir.Record{Name: "docker_prune", Fields: []ir.Field{
		{Name: "containers"}, {Name: "containers_space_reclaimed", Type: ir.Int}, {Name: "images"}, {Name: "images_space_reclaimed", Type: ir.Int},
		{Name: "networks"}, {Name: "volumes"}, {Name: "volumes_space_reclaimed", Type: ir.Int},
		{Name: "builder_cache_space_reclaimed", Type: ir.Int}, {Name: "builder_cache_caches_deleted"},
	}},
	Main: module.Func[pruneArgs](runPrune),
}

type pruneArgs struct {
	engine.Options
	selection
	BuilderCache            bool                `default:"false" doc:"Take in the cache of builds."`
	BuilderCacheAll         bool                `default:"false" doc:"Take in every kind of that cache."`
	BuilderCacheFilters     *value.Dict         `doc:"The engine's filters for it."`
	BuilderCacheKeepStorage argspec.Opt[string] `doc:"How much of it to keep, such as 1G."`
}

func runPrune(h *module.Handle, a *pruneArgs) *value.Dict {
	e := engine.Connect(h, &a.Options)
	defer e.Close()
	keep, result := e.Size("builder_cache_keep_storage", a.BuilderCacheKeepStorage), module.Fields()
	for _, k := range a.kinds() {
		if k.chosen {
			answer, err := e.Post("/"+k.name+"/prune", nil, "filters", engine.Filters(k.filters))
			e.Must(err)
			module.Add(result, k.name, engine.Items(answer, strings.ToUpper(k.name[:1])+k.name[1:]+"Deleted"))
			if k.name != "networks" {
				result.Set(k.name+"_space_reclaimed", engine.At(answer, "SpaceReclaimed"))
			}
		}
	}
	if a.BuilderCache {
		answer, err := e.Post("/build/prune", nil, "filters", engine.Filters(a.BuilderCacheFilters), "all", a.BuilderCacheAll, "keep-storage", keep)
		e.Must(err)
		module.Add(result, "builder_cache_space_reclaimed", engine.At(answer, "SpaceReclaimed"),
			"builder_cache_caches_deleted", engine.At(answer, "CachesDeleted"))
	}
	changed := false
	for _, removed := range result.All() {
		changed = changed || value.Truth(removed)
	}
	return module.Add(result, "changed", changed)
}
