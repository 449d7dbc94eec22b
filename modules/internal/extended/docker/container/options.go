package container

import (
	"math"
	"strings"

	"playc/ir/value"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

// option is one property of a container that a task can ask for.
type option struct {
	name  string
	shape shape
	// place is where a container's description has it. That is also where it is sent, but that Config is left out.
	place string
	// ask returns what the task asks for, or None.
	ask func(t *task) any
	// live marks one that the engine can change in a container that exists.
	live bool

	// The rest are for options that are not sent, expected or found just as they are asked for.
	send   func(t *task, asked value.Value) any
	expect func(t *task, asked value.Value, image *value.Dict) any
	find   func(t *task, found value.Value) any
	// agree may accept a difference.
	agree func(t *task, want, have value.Value) bool
}

func str(o text) any      { return engine.Given(o) }
func truth(o flag) any    { return engine.Given(o) }
func num(o number) any    { return engine.Given(o) }
func strs(l []string) any { return engine.Listed(l) }

// options are in the order in which the reference reports differences.
var options = []option{
	{name: "auto_remove", place: "HostConfig.AutoRemove", ask: func(t *task) any { return truth(t.AutoRemove) }},
	{name: "blkio_weight", place: "HostConfig.BlkioWeight", live: true, ask: func(t *task) any { return num(t.BlkioWeight) }},
	{name: "capabilities", shape: set, place: "HostConfig.CapAdd", ask: func(t *task) any { return strs(t.Capabilities) }},
	{name: "cap_drop", shape: set, place: "HostConfig.CapDrop", ask: func(t *task) any { return strs(t.CapDrop) }},
	{name: "cgroupns_mode", place: "HostConfig.CgroupnsMode", ask: func(t *task) any { return str(t.CgroupnsMode) }},
	{name: "cgroup_parent", place: "HostConfig.CgroupParent", ask: func(t *task) any { return str(t.CgroupParent) }},
	{name: "command", shape: list, place: "Config.Cmd", ask: func(t *task) any { return t.words(t.Command) }, expect: expectCommand},
	{name: "cpu_period", place: "HostConfig.CpuPeriod", live: true, ask: func(t *task) any { return num(t.CPUPeriod) }},
	{name: "cpu_quota", place: "HostConfig.CpuQuota", live: true, ask: func(t *task) any { return num(t.CPUQuota) }},
	{name: "cpuset_cpus", place: "HostConfig.CpusetCpus", live: true, ask: func(t *task) any { return str(t.CpusetCpus) }},
	{name: "cpuset_mems", place: "HostConfig.CpusetMems", live: true, ask: func(t *task) any { return str(t.CpusetMems) }},
	{name: "cpu_shares", place: "HostConfig.CpuShares", live: true, ask: func(t *task) any { return num(t.CPUShares) }},
	{name: "entrypoint", shape: list, place: "Config.Entrypoint", ask: func(t *task) any { return t.words(engine.Listed(t.Entrypoint)) }},
	{name: "cpus", place: "HostConfig.NanoCpus", ask: func(t *task) any {
		return num(number{V: int(math.RoundToEven(t.Cpus.V * 1e9)), Given: t.Cpus.Given})
	}},
	{name: "detach", place: "Config.AttachStdout", ask: func(t *task) any { return truth(t.Detach) },
		send: func(t *task, _ value.Value) any { return !t.Detach.V },
		find: func(t *task, stdout value.Value) any {
			return !value.Truth(stdout) || !value.Truth(engine.At(t.container, "Config", "AttachStderr"))
		}},
	{name: "interactive", place: "Config.OpenStdin", ask: func(t *task) any { return truth(t.Interactive) },
		find: func(_ *task, open value.Value) any { return value.Truth(open) }},
	{name: "devices", shape: records, place: "HostConfig.Devices", ask: func(t *task) any { return each(t.Devices, device) }},
	{name: "device_read_bps", shape: records, place: "HostConfig.BlkioDeviceReadBps", ask: func(t *task) any { return each(t.DeviceReadBps, t.byteRate) }},
	{name: "device_write_bps", shape: records, place: "HostConfig.BlkioDeviceWriteBps", ask: func(t *task) any { return each(t.DeviceWriteBps, t.byteRate) }},
	{name: "device_read_iops", shape: records, place: "HostConfig.BlkioDeviceReadIOps", ask: func(t *task) any { return each(t.DeviceReadIops, operationRate.record) }},
	{name: "device_write_iops", shape: records, place: "HostConfig.BlkioDeviceWriteIOps", ask: func(t *task) any { return each(t.DeviceWriteIops, operationRate.record) }},
	{name: "device_requests", shape: records, place: "HostConfig.DeviceRequests", ask: func(t *task) any { return each(t.DeviceRequests, deviceRequest.record) }},
	{name: "device_cgroup_rules", shape: list, place: "HostConfig.DeviceCgroupRules", ask: func(t *task) any { return strs(t.DeviceCgroupRules) }},
	{name: "dns_servers", shape: list, place: "HostConfig.Dns", ask: func(t *task) any { return strs(t.DNSServers) }},
	{name: "dns_opts", shape: set, place: "HostConfig.DnsOptions", ask: func(t *task) any { return strs(t.DNSOpts) }},
	{name: "dns_search_domains", shape: list, place: "HostConfig.DnsSearch", ask: func(t *task) any { return strs(t.DNSSearchDomains) }},
	{name: "domainname", place: "Config.Domainname", ask: func(t *task) any { return str(t.Domainname) }},
	{name: "env", shape: set, place: "Config.Env", ask: (*task).environment, expect: expectEnvironment},
	{name: "etc_hosts", shape: set, place: "HostConfig.ExtraHosts", ask: func(t *task) any { return engine.Joined(t.EtcHosts, ":") }},
	{name: "groups", shape: set, place: "HostConfig.GroupAdd", ask: func(t *task) any { return strs(t.Groups) }},
	{name: "healthcheck", shape: dict, place: "Config.Healthcheck", ask: (*task).healthcheck, find: findHealthcheck},
	{name: "hostname", place: "Config.Hostname", ask: func(t *task) any { return str(t.Hostname) }},
	{name: "image"}, // see outdated
	{name: "init", place: "HostConfig.Init", ask: func(t *task) any { return truth(t.Init) }},
	{name: "ipc_mode", place: "HostConfig.IpcMode", ask: func(t *task) any { return t.namespace(t.IpcMode) }},
	{name: "kernel_memory", place: "HostConfig.KernelMemory", live: true, ask: func(t *task) any { return t.e.Size("kernel_memory", t.KernelMemory) }},
	{name: "labels", shape: dict, place: "Config.Labels", ask: func(t *task) any { return t.e.Labels(t.Labels) }, expect: expectLabels, agree: checkImageLabels},
	{name: "links", shape: set, place: "HostConfig.Links", ask: func(t *task) any { return each(t.Links, t.link) }},
	{name: "log_driver", place: "HostConfig.LogConfig.Type", ask: func(t *task) any { return str(t.LogDriver) }},
	{name: "log_options", shape: dict, place: "HostConfig.LogConfig.Config", ask: (*task).logOptions},
	{name: "mac_address", place: "Config.MacAddress", ask: func(t *task) any { return str(withColons(t.MacAddress)) }},
	{name: "memory", place: "HostConfig.Memory", live: true, ask: func(t *task) any { return t.e.Size("memory", t.Memory) }},
	{name: "memory_reservation", place: "HostConfig.MemoryReservation", live: true, ask: func(t *task) any { return t.e.Size("memory_reservation", t.MemoryReservation) }},
	{name: "memory_swap", place: "HostConfig.MemorySwap", live: true, ask: func(t *task) any { return t.e.SwapSize("memory_swap", t.MemorySwap) }},
	{name: "memory_swappiness", place: "HostConfig.MemorySwappiness", ask: func(t *task) any { return num(t.MemorySwappiness) }},
	{name: "stop_timeout", place: "Config.StopTimeout", ask: func(t *task) any { return num(t.StopTimeout) }},
	{name: "network_mode", place: "HostConfig.NetworkMode", ask: func(t *task) any { return t.namespace(t.NetworkMode) }, agree: isDefaultNetwork},
	{name: "networks", shape: records}, // see connect
	{name: "oom_killer", place: "HostConfig.OomKillDisable", ask: func(t *task) any { return truth(t.OomKiller) }},
	{name: "oom_score_adj", place: "HostConfig.OomScoreAdj", ask: func(t *task) any { return num(t.OomScoreAdj) }},
	{name: "pid_mode", place: "HostConfig.PidMode", ask: func(t *task) any { return t.namespace(t.PidMode) }},
	{name: "pids_limit", place: "HostConfig.PidsLimit", ask: func(t *task) any { return num(t.PidsLimit) }},
	{name: "platform", place: "platform", ask: func(t *task) any { return str(t.Platform) }, expect: expectPlatform, find: findPlatform,
		agree: func(_ *task, want, have value.Value) bool {
			return engine.SamePlatform(value.Text(want), value.Text(have))
		}},
	{name: "privileged", place: "HostConfig.Privileged", ask: func(t *task) any { return truth(t.Privileged) }},
	{name: "read_only", place: "HostConfig.ReadonlyRootfs", ask: func(t *task) any { return truth(t.ReadOnly) }},
	{name: "restart_policy", place: "HostConfig.RestartPolicy.Name", live: true, ask: func(t *task) any { return str(t.RestartPolicy) }},
	{name: "restart_retries", place: "HostConfig.RestartPolicy.MaximumRetryCount", live: true, ask: func(t *task) any { return num(t.RestartRetries) }},
	{name: "runtime", place: "HostConfig.Runtime", ask: func(t *task) any { return str(t.Runtime) }},
	{name: "security_opts", shape: set, place: "HostConfig.SecurityOpt", ask: func(t *task) any { return strs(t.SecurityOpts) }},
	{name: "shm_size", place: "HostConfig.ShmSize", ask: func(t *task) any { return t.e.Size("shm_size", t.ShmSize) }},
	{name: "stop_signal", place: "Config.StopSignal", ask: func(t *task) any { return str(t.StopSignal) }},
	{name: "storage_opts", shape: dict, place: "HostConfig.StorageOpt", ask: func(t *task) any { return t.StorageOpts }},
	{name: "sysctls", shape: dict, place: "HostConfig.Sysctls", ask: func(t *task) any { return engine.Stringed(t.Sysctls) }},
	{name: "tmpfs", shape: dict, place: "HostConfig.Tmpfs", ask: func(t *task) any { return split(t.Tmpfs, ":") }},
	{name: "tty", place: "Config.Tty", ask: func(t *task) any { return truth(t.TTY) }},
	{name: "ulimits", shape: records, place: "HostConfig.Ulimits", ask: func(t *task) any { return each(t.Ulimits, t.ulimit) }},
	{name: "user", place: "Config.User", ask: func(t *task) any { return str(t.User) }},
	{name: "userns_mode", place: "HostConfig.UsernsMode", ask: func(t *task) any { return str(t.UsernsMode) }},
	{name: "uts", place: "HostConfig.UTSMode", ask: func(t *task) any { return str(t.Uts) }},
	{name: "volume_driver", place: "HostConfig.VolumeDriver", ask: func(t *task) any { return str(t.VolumeDriver) }},
	{name: "volumes_from", shape: set, place: "HostConfig.VolumesFrom", ask: func(t *task) any { return strs(t.VolumesFrom) }},
	{name: "working_dir", place: "Config.WorkingDir", ask: func(t *task) any { return str(t.WorkingDir) }},
	{name: "mounts", shape: records, place: "HostConfig.Mounts", ask: func(t *task) any { return each(t.Mounts, t.mount) }, send: sendMounts, find: findMounts},
	{name: "volumes", shape: set, place: "Config.Volumes", ask: (*task).volumes, expect: expectVolumes},
	{name: "volume_binds", shape: set, place: "HostConfig.Binds", ask: func(t *task) any { return strs(t.binds) },
		expect: func(t *task, _ value.Value, _ *value.Dict) any { return distinct(t.binds) }},
	{name: "exposed_ports", shape: set, place: "Config.ExposedPorts", ask: (*task).exposedPorts, expect: expectExposed, find: findExposed},
	{name: "publish_all_ports", place: "HostConfig.PublishAllPorts", ask: func(t *task) any { return truth(t.PublishAllPorts) },
		send: func(t *task, _ value.Value) any { return engine.NonEmpty(t.PublishAllPorts.V) }},
	{name: "published_ports", shape: dict, place: "HostConfig.PortBindings", ask: (*task).publishedPorts},
}

// each converts the items of a list argument, or gives None.
func each[T, V any](items []T, convert func(T) V) any {
	if items == nil {
		return nil
	}
	converted := value.NewList()
	for _, item := range items {
		converted.Append(module.Value(convert(item)))
	}
	return converted
}

// split makes a dict of items that are each a name, perhaps with the separator and a value. nil stays nil.
func split(items []string, separator string) *value.Dict {
	if items == nil {
		return nil
	}
	pairs := value.NewDict(len(items))
	for _, item := range items {
		name, rest, _ := strings.Cut(item, separator)
		pairs.Set(name, value.String(rest))
	}
	return pairs
}

// put stores v under a path of keys, and makes the dicts on the way.
func put(body *value.Dict, path string, v value.Value) {
	key, rest, deeper := strings.Cut(path, ".")
	if !deeper {
		body.Set(key, v)
		return
	}
	if !body.Has(key) {
		body.Set(key, module.Fields())
	}
	put(engine.Dict(body, key), rest, v)
}

// describe returns what the engine is told of a new container or, with live, of one to update.
func (t *task) describe(live bool) *value.Dict {
	body := module.Fields()
	for i := range options {
		o, v := &options[i], t.asked[i]
		if o.send != nil {
			v = module.Value(o.send(t, v))
		}
		if v != value.None && (o.live || !live) {
			put(body, strings.TrimPrefix(o.place, "Config."), v)
		}
	}
	if t.RestartPolicy.Given {
		put(body, "HostConfig.RestartPolicy.MaximumRetryCount", engine.Given(t.RestartRetries))
	}
	if live {
		return engine.Dict(body, "HostConfig")
	}
	if t.LogDriver.Given && t.LogOptions == nil {
		put(body, "HostConfig.LogConfig.Config", module.Fields())
	}
	attached := t.Interactive.V && !t.Detach.V
	return module.Add(body, "AttachStderr", !t.Detach.V, "AttachStdin", attached, "StdinOnce", attached, "OpenStdin", truth(t.Interactive))
}
