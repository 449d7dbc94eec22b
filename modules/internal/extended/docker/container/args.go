// Package container has docker_container, and the modules that work inside a container.
//
// options.go says what each parameter asks of a container and how the two are compared. converge.go acts on the outcome.
package container

import (
	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

// Spec is docker_container.
var Spec = module.Spec{
	Name: "community.docker.docker_container", Aliases: []string{"community.general.docker_container"},
	Doc:   "Keeps a container as described: makes it anew where it differs, or updates its limits and networks in place.",
	Check: true, Diff: true, TestedAgainst: engine.TestedAgainst,
	Rules: argspec.Rules{
		RequiredTogether: engine.Together,
		RequiredIf:       []argspec.Requirement{{Param: "state", Value: "present", Needs: []string{"image"}}},
		RequiredBy: []argspec.Requirement{
			{Param: "log_options", Needs: []string{"log_driver"}}, {Param: "restart_retries", Needs: []string{"restart_policy"}},
		},
	},
	Result: &ir.Record{Name: "docker_container", Fields: []ir.Field{{Name: "container"}, {Name: "status", Type: ir.Int}, {Name: "actions"}}},
	Main:   module.Func[arguments](run),
}

// A container is asked for nothing where an argument is missing.
type (
	text   = argspec.Opt[string]
	flag   = argspec.Opt[bool]
	number = argspec.Opt[int]
)

type arguments struct {
	engine.Options
	conduct
	process
	resources
	isolation
	networking
	storage
}

type conduct struct {
	Name                     string               `is:"required" doc:"The container's name or id."`
	State                    string               `default:"started" choices:"absent|present|healthy|started|stopped" doc:"How the container is to be left."`
	Image                    text                 `doc:"The image, by name or id."`
	Platform                 text                 `doc:"The platform of the image, such as linux/arm64."`
	Pull                     value.Value          `default:"missing" choices:"never|missing|always|True|False" doc:"When to pull the image."`
	PullCheckModeBehavior    string               `default:"image_not_present" choices:"image_not_present|always" doc:"When check mode counts a pull as a change."`
	Comparisons              *value.Dict          `doc:"For a parameter, or * for all: strict, ignore or allow_more_present."`
	ContainerDefaultBehavior string               `default:"no_defaults" choices:"compatibility|no_defaults" doc:"With compatibility, some missing arguments get old defaults."`
	CommandHandling          string               `default:"correct" choices:"compatibility|correct" doc:"With compatibility, a command's words are joined and split again."`
	ImageComparison          string               `default:"desired-image" choices:"desired-image|current-image" doc:"Whose variables, labels, ports and volumes are expected."`
	ImageLabelMismatch       string               `default:"ignore" choices:"ignore|fail" doc:"What to do where strict labels lack one of the image's."`
	ImageNameMismatch        string               `default:"recreate" choices:"ignore|recreate" doc:"What to do where the same image goes by another name."`
	Recreate                 bool                 `default:"false" doc:"Make the container anew in any case."`
	Restart                  bool                 `default:"false" doc:"Restart the container if it runs."`
	Paused                   flag                 `doc:"Whether a started container is frozen."`
	ForceKill                bool                 `aliases:"forcekill" default:"false" doc:"Kill the container rather than stop it."`
	KillSignal               text                 `doc:"The signal of force_kill."`
	KeepVolumes              bool                 `default:"true" doc:"Keep the anonymous volumes of a container that is removed."`
	Cleanup                  bool                 `default:"false" doc:"Remove a container that was not detached once it has ended."`
	OutputLogs               bool                 `default:"false" doc:"Write the output of a container that was not detached to the host's log."`
	RemovalWaitTimeout       argspec.Opt[float64] `doc:"Seconds to wait for a removal."`
	HealthyWaitTimeout       float64              `default:"300" doc:"Seconds to wait for health; 0 is no limit."`
}

type process struct {
	Command        value.Value `doc:"The command, as a list or a line."`
	Entrypoint     []string    `doc:"What the command is given to."`
	Env            *value.Dict `doc:"Environment variables, all of them texts."`
	EnvFile        text        `type:"path" doc:"A file of NAME=value on the host, which env overrides."`
	User           text        `doc:"The user to run as."`
	Groups         []string    `doc:"Further groups."`
	WorkingDir     text        `doc:"The working folder."`
	Labels         *value.Dict `doc:"Labels."`
	Detach         flag        `doc:"With false, wait for the container's end and return its output."`
	Interactive    flag        `doc:"Keep standard input open."`
	TTY            flag        `doc:"Give the container a terminal."`
	Init           flag        `doc:"Run an init as process 1."`
	AutoRemove     flag        `doc:"Have the engine remove the container when it ends."`
	RestartPolicy  text        `choices:"no|on-failure|always|unless-stopped" doc:"When the engine starts the container again."`
	RestartRetries number      `doc:"How often, with on-failure."`
	StopSignal     text        `doc:"The signal that stops the container."`
	StopTimeout    number      `doc:"Seconds between that signal and KILL."`
	Healthcheck    *health     `doc:"The check of its health."`
	LogDriver      text        `doc:"Where its output goes."`
	LogOptions     *value.Dict `aliases:"log_opt" doc:"The settings of log_driver."`
	Runtime        text        `doc:"The OCI runtime."`
}

type health struct {
	Test              value.Value `doc:"The command: a line for the shell, or a list that starts with CMD, CMD-SHELL or NONE."`
	TestCliCompatible bool        `default:"false" doc:"Without a test, keep the image's rather than turn it off."`
	Interval          text        `doc:"The time between checks, such as 1m30s."`
	Timeout           text        `doc:"The time that one may take."`
	StartPeriod       text        `doc:"The time in which failures do not count."`
	StartInterval     text        `doc:"The time between checks during start_period."`
	Retries           number      `doc:"How many failures make it unhealthy."`
}

type resources struct {
	BlkioWeight       number               `doc:"Its share of disk access."`
	Cpus              argspec.Opt[float64] `doc:"How many processors' time it may use."`
	CPUPeriod         number               `doc:"The scheduler's period, in microseconds."`
	CPUQuota          number               `doc:"Its time in each period."`
	CPUShares         number               `doc:"Its share of the processors."`
	CpusetCpus        text                 `doc:"The processors that it may use."`
	CpusetMems        text                 `doc:"The memory nodes that it may use."`
	KernelMemory      text                 `doc:"The limit of kernel memory."`
	Memory            text                 `doc:"The limit of memory, such as 256M."`
	MemoryReservation text                 `doc:"The soft limit of memory."`
	MemorySwap        text                 `doc:"The limit of memory and swap together, or unlimited."`
	MemorySwappiness  number               `doc:"How readily it is swapped, from 0 to 100."`
	OomKiller         flag                 `doc:"With true, spare it when memory runs out."`
	OomScoreAdj       number               `doc:"How readily it is killed when memory runs out."`
	PidsLimit         number               `doc:"The limit of processes."`
	ShmSize           text                 `doc:"The size of /dev/shm."`
	Ulimits           []string             `doc:"Limits, each as NAME:SOFT:HARD."`
	DeviceReadBps     []byteRate           `doc:"Limits of bytes read in a second."`
	DeviceWriteBps    []byteRate           `doc:"Limits of bytes written in a second."`
	DeviceReadIops    []operationRate      `doc:"Limits of reads in a second."`
	DeviceWriteIops   []operationRate      `doc:"Limits of writes in a second."`
}

type byteRate struct {
	Path string `is:"required" doc:"The device."`
	Rate text   `is:"required" doc:"The limit, such as 20M."`
}

type operationRate struct {
	Path string `is:"required" doc:"The device."`
	Rate int    `is:"required" doc:"The limit."`
}

type isolation struct {
	Capabilities      []string        `doc:"Capabilities to add."`
	CapDrop           []string        `doc:"Capabilities to take away."`
	Privileged        flag            `doc:"Give it all of root's power."`
	ReadOnly          flag            `doc:"Make its root read-only."`
	SecurityOpts      []string        `doc:"Settings of seccomp, AppArmor and SELinux."`
	Sysctls           *value.Dict     `doc:"Kernel settings for its namespaces."`
	CgroupParent      text            `doc:"The cgroup above its own."`
	CgroupnsMode      text            `choices:"private|host" doc:"Its cgroup namespace."`
	IpcMode           text            `doc:"Its IPC namespace."`
	PidMode           text            `doc:"Its process namespace."`
	UsernsMode        text            `doc:"Its user namespace."`
	Uts               text            `doc:"Its host name's namespace."`
	Devices           []string        `doc:"Devices, each as HOST:INSIDE:PERMISSIONS."`
	DeviceCgroupRules []string        `doc:"Rules that allow devices."`
	DeviceRequests    []deviceRequest `doc:"Devices to ask of drivers, such as graphics cards."`
}

type deviceRequest struct {
	Capabilities []value.Value `elements:"list" doc:"Lists of capabilities, of which one must be met."`
	Count        number        `doc:"How many devices; -1 is all."`
	DeviceIds    []string      `doc:"Which devices."`
	Driver       text          `doc:"The driver."`
	Options      *value.Dict   `doc:"The driver's settings."`
}

type networking struct {
	NetworkMode           text        `doc:"bridge, host, none, container:NAME or a network."`
	Networks              []endpoint  `doc:"The networks to be on."`
	NetworksCliCompatible bool        `default:"true" doc:"With networks, stay off the default one."`
	PublishedPorts        []string    `aliases:"ports" doc:"Ports to publish, each as ADDRESS:HOST:INSIDE/PROTOCOL."`
	ExposedPorts          []string    `aliases:"exposed expose" doc:"Ports that it declares."`
	PublishAllPorts       flag        `doc:"Publish every exposed port on a free one."`
	DefaultHostIP         text        `doc:"The address of published ports that name none."`
	Hostname              text        `doc:"Its host name."`
	Domainname            text        `doc:"Its domain."`
	MacAddress            text        `doc:"Its hardware address."`
	DNSServers            []string    `doc:"Its name servers."`
	DNSOpts               []string    `doc:"Its resolver's options."`
	DNSSearchDomains      []string    `doc:"Its resolver's domains."`
	EtcHosts              *value.Dict `doc:"Names and addresses for its /etc/hosts."`
	Links                 []string    `doc:"Containers that it knows by name, each as NAME:ALIAS."`
}

type endpoint struct {
	Name        string      `is:"required" doc:"The network."`
	IPv4Address text        `name:"ipv4_address" doc:"Its IPv4 address there."`
	IPv6Address text        `name:"ipv6_address" doc:"Its IPv6 address there."`
	Aliases     []string    `doc:"Its other names there."`
	Links       []string    `doc:"Containers that it knows by name there."`
	MacAddress  text        `doc:"Its hardware address there."`
	DriverOpts  *value.Dict `doc:"The settings of the network's driver for it."`
	GwPriority  number      `doc:"Which network gives the gateway. It is handed over."`
}

type storage struct {
	Volumes      []string    `doc:"Volumes and folders, each as SOURCE:INSIDE:MODE."`
	Mounts       []mount     `doc:"Mounts, in full."`
	Tmpfs        []string    `doc:"Folders in memory, each as PATH:OPTIONS."`
	VolumesFrom  []string    `doc:"Containers whose volumes it shares."`
	VolumeDriver text        `doc:"The driver of its volumes."`
	StorageOpts  *value.Dict `doc:"The settings of the storage driver."`
}

type mount struct {
	Target                 string        `is:"required" doc:"The path inside."`
	Source                 text          `doc:"The volume, or the path on the host."`
	Type                   string        `default:"volume" choices:"bind|volume|tmpfs|npipe|cluster|image" doc:"The kind. cluster and image are handed over."`
	ReadOnly               flag          `doc:"Forbid writing."`
	Consistency            text          `choices:"default|consistent|cached|delegated" doc:"How closely the two sides agree."`
	Propagation            text          `choices:"private|rprivate|shared|rshared|slave|rslave" doc:"Which way mounts below a bind pass."`
	NoCopy                 flag          `doc:"Do not fill a new volume from the image."`
	Labels                 *value.Dict   `doc:"The labels of a new volume."`
	VolumeDriver           text          `doc:"The driver of a new volume."`
	VolumeOptions          *value.Dict   `doc:"That driver's settings."`
	TmpfsSize              text          `doc:"The size of a tmpfs."`
	TmpfsMode              text          `doc:"The permissions of a tmpfs, in octal."`
	NonRecursive           flag          `doc:"Leave out the mounts below a bind."`
	CreateMountpoint       flag          `doc:"Make a missing source."`
	ReadOnlyNonRecursive   flag          `doc:"Leave the mounts below a read-only bind writable."`
	ReadOnlyForceRecursive flag          `doc:"Fail if those cannot be made read-only."`
	Subpath                text          `doc:"The folder of the volume to mount."`
	TmpfsOptions           []*value.Dict `doc:"The mount options of a tmpfs. They are handed over."`
}

// fillDefaults gives missing arguments the values that others imply.
func (a *arguments) fillDefaults() {
	if a.NetworksCliCompatible && len(a.Networks) > 0 && !a.NetworkMode.Given {
		a.NetworkMode = text{V: a.Networks[0].Name, Given: true}
	}
	if a.ContainerDefaultBehavior == "compatibility" {
		for _, off := range []*flag{&a.AutoRemove, &a.Init, &a.Interactive, &a.Privileged, &a.ReadOnly, &a.TTY} {
			off.Given = true
		}
		a.Detach, a.Memory = flag{V: a.Detach.Or(true), Given: true}, text{V: a.Memory.Or("0"), Given: true}
	}
}

// checkVersion fails over arguments that the engine is too old for.
func (a *arguments) checkVersion(e *engine.Engine) {
	e.Needs("1.41", "cgroupns_mode", a.CgroupnsMode.Given)
	e.Needs("1.40", "device_requests", a.DeviceRequests != nil)
	e.Needs("1.28", "device_cgroup_rules", a.DeviceCgroupRules != nil)
	e.Needs("1.41", "platform", a.Platform.Given)
	e.Needs("1.44", "healthcheck.start_interval", a.Healthcheck != nil && a.Healthcheck.StartInterval.Given)
	for _, n := range a.Networks {
		e.Needs("1.44", "networks.mac_address", n.MacAddress.Given)
		e.Needs("1.32", "networks.driver_opts", n.DriverOpts != nil)
		e.Uncompared("1.48", "networks.gw_priority", n.GwPriority.Given)
	}
	for _, m := range a.Mounts {
		e.Needs("1.40", "mounts.non_recursive", m.NonRecursive.Given)
		e.Needs("1.42", "mounts.create_mountpoint", m.CreateMountpoint.Given)
		e.Uncompared("1.42", "mounts.type=cluster", m.Type == "cluster")
		e.Needs("1.44", "mounts.read_only_non_recursive", m.ReadOnlyNonRecursive.Given)
		e.Needs("1.44", "mounts.read_only_force_recursive", m.ReadOnlyForceRecursive.Given)
		e.Needs("1.45", "mounts.subpath", m.Subpath.Given)
		e.Uncompared("1.46", "mounts.tmpfs_options", m.TmpfsOptions != nil)
		e.Uncompared("1.47", "mounts.type=image", m.Type == "image")
	}
}
