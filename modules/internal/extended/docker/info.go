package docker

import (
	"path"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

var containerInfoSpec = module.Spec{
	Name: "community.docker.docker_container_info", Aliases: []string{"community.general.docker_container_info"},
	Doc:   "Describes a container.",
	Check: true, TestedAgainst: engine.TestedAgainst, Rules: engine.Rules,
	Result: &ir.Record{Name: "docker_container_info", Fields: []ir.Field{{Name: "exists", Type: ir.Bool}, {Name: "container"}}},
	Main: module.Func[nameArgs](func(h *module.Handle, a *nameArgs) *value.Dict {
		return describe(h, &a.Options, "container", (*engine.Engine).Container, a.Name)
	}),
}

var networkInfoSpec = module.Spec{
	Name: "community.docker.docker_network_info", Aliases: []string{"community.general.docker_network_info"},
	Doc:   "Describes a network.",
	Check: true, TestedAgainst: engine.TestedAgainst, Rules: engine.Rules,
	Result: &ir.Record{Name: "docker_network_info", Fields: []ir.Field{{Name: "exists", Type: ir.Bool}, {Name: "network"}}},
	Main: module.Func[nameArgs](func(h *module.Handle, a *nameArgs) *value.Dict {
		return describe(h, &a.Options, "network", (*engine.Engine).Network, a.Name)
	}),
}

var volumeInfoSpec = module.Spec{
	Name: "community.docker.docker_volume_info", Aliases: []string{"community.general.docker_volume_info"},
	Doc:   "Describes a volume.",
	Check: true, TestedAgainst: engine.TestedAgainst, Rules: engine.Rules,
	Result: &ir.Record{Name: "docker_volume_info", Fields: []ir.Field{{Name: "exists", Type: ir.Bool}, {Name: "volume"}}},
	Main: module.Func[volumeInfoArgs](func(h *module.Handle, a *volumeInfoArgs) *value.Dict {
		return describe(h, &a.Options, "volume", (*engine.Engine).Volume, a.Name)
	}),
}

type nameArgs struct {
	engine.Options
	Name string `is:"required" doc:"Its name or id."`
}

type volumeInfoArgs struct {
	engine.Options
	Name string `aliases:"volume_name" is:"required" doc:"Its name."`
}

func describe(h *module.Handle, o *engine.Options, key string, find func(*engine.Engine, string) *value.Dict, name string) *value.Dict {
	e := engine.Connect(h, o)
	defer e.Close()
	thing := find(e, name)
	return module.Fields("changed", false, "exists", thing != nil, key, thing)
}

var hostInfoSpec = module.Spec{
	Name: "community.docker.docker_host_info", Aliases: []string{"community.general.docker_host_info"},
	Doc:   "Describes an engine, and lists what it holds.",
	Check: true, TestedAgainst: engine.TestedAgainst, Rules: engine.Rules,
	Result: &ir.Record{Name: "docker_host_info", Fields: []ir.Field{
		{Name: "can_talk_to_docker", Type: ir.Bool}, {Name: "host_info"}, {Name: "disk_usage"},
		{Name: "containers"}, {Name: "images"}, {Name: "networks"}, {Name: "volumes"},
	}},
	Main: module.Func[hostInfoArgs](runHostInfo),
}

// selection says which of the things in an engine a task is about.
type selection struct {
	Containers        bool        `default:"false" doc:"Take in containers."`
	ContainersFilters *value.Dict `doc:"The engine's filters for them."`
	Images            bool        `default:"false" doc:"Take in images."`
	ImagesFilters     *value.Dict `doc:"The engine's filters for them."`
	Networks          bool        `default:"false" doc:"Take in networks."`
	NetworksFilters   *value.Dict `doc:"The engine's filters for them."`
	Volumes           bool        `default:"false" doc:"Take in volumes."`
	VolumesFilters    *value.Dict `doc:"The engine's filters for them."`
}

type kind struct {
	name    string
	chosen  bool
	filters *value.Dict
	listing string // the path that lists them
	brief   string // the keys that a short description has
}

func (s *selection) kinds() []kind {
	return []kind{
		{"containers", s.Containers, s.ContainersFilters, "/containers/json", "Id Image Command Created Status Ports Names"},
		{"images", s.Images, s.ImagesFilters, "/images/json", "Id RepoTags Created Size"},
		{"networks", s.Networks, s.NetworksFilters, "/networks", "Id Driver Name Scope"},
		{"volumes", s.Volumes, s.VolumesFilters, "/volumes", "Driver Name"},
	}
}

type hostInfoArgs struct {
	engine.Options
	selection
	ContainersAll bool `default:"false" doc:"List stopped containers too."`
	DiskUsage     bool `default:"false" doc:"Say how much room things take."`
	VerboseOutput bool `default:"false" doc:"Describe each thing in full."`
}

func runHostInfo(h *module.Handle, a *hostInfoArgs) *value.Dict {
	e := engine.Connect(h, &a.Options, "can_talk_to_docker", false)
	defer e.Close()
	result := module.Fields("changed", false, "host_info", e.Info(), "can_talk_to_docker", true)
	e.OnFailure.Set("can_talk_to_docker", value.True)
	shown := func(thing value.Value, keys string) value.Value {
		if a.VerboseOutput {
			return thing
		}
		brief := module.Fields()
		for key := range strings.FieldsSeq(keys) {
			brief.Set(key, engine.At(thing, key))
		}
		return brief
	}
	if a.DiskUsage {
		usage, err := e.Get("/system/df")
		e.Checked(err, "Error inspecting docker host: ")
		result.Set("disk_usage", shown(usage, "LayersSize"))
	}
	for _, k := range a.kinds() {
		if !k.chosen {
			continue
		}
		listed, err := e.Get(k.listing, "all", engine.NonEmpty(k.name == "containers" && a.ContainersAll), "filters", engine.Filters(k.filters))
		e.Checked(err, "Error inspecting docker host for object '%s': ", k.name)
		things := value.NewList()
		for _, thing := range engine.Items(engine.Or(engine.At(listed, "Volumes"), listed)) {
			things.Append(shown(thing, k.brief))
		}
		result.Set(k.name, things)
	}
	return result
}

var currentContainerSpec = module.Spec{
	Name: "community.docker.current_container_facts", Doc: "Finds out whether the host is a container, and which.",
	Check: true, TestedAgainst: engine.TestedAgainst,
	Facts:  []string{"ansible_module_running_in_container", "ansible_module_container_id", "ansible_module_container_type"},
	Result: &ir.Record{Name: "current_container_facts", Fields: []ir.Field{{Name: "ansible_facts"}}},
	Main: module.Func[struct{}](func(h *module.Handle, _ *struct{}) *value.Dict {
		cpuset, _ := h.ReadText("/proc/self/cpuset")
		mounts, _ := h.ReadText("/proc/self/mountinfo")
		id, maker := ownContainer(cpuset, mounts)
		return module.Fields("changed", false, "ansible_facts", module.Fields("ansible_module_running_in_container", id != "",
			"ansible_module_container_id", id, "ansible_module_container_type", maker))
	}),
}

// ownContainer reads a container's id off its cgroup, or else off the file that it was given as /etc/hostname.
func ownContainer(cpuset, mounts string) (id, maker string) {
	parent, name := path.Split(strings.TrimSpace(cpuset))
	if known := map[string]string{"/docker/": "docker", "/azpl_job/": "azure_pipelines", "/actions_job/": "github_actions"}[parent]; known != "" {
		return name, known
	}
	for line := range strings.Lines(mounts) {
		if fields := strings.Fields(line); len(fields) > 4 && fields[4] == "/etc/hostname" && path.Base(fields[3]) == "hostname" {
			folder, isPodman := strings.CutSuffix(path.Dir(fields[3]), "/userdata")
			if name = path.Base(folder); len(name) == 64 && strings.Trim(name, "0123456789abcdef") == "" {
				id, maker = name, map[bool]string{false: "docker", true: "podman"}[isPodman]
			}
		}
	}
	return id, maker
}
