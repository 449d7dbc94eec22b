package container

import (
	"slices"
	"strconv"
	"strings"

	"playc/ir/value"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

// mountField is a member of a mount: its name in a task, and its place in the engine's description.
type mountField struct {
	name, place string
	kind        string // the type of mount that may have it, if not all
	unset       any    // what its absence from the description means
}

var mountFields = []mountField{
	{name: "type", place: "Type"},
	{name: "source", place: "Source"},
	{name: "target", place: "Target"},
	{name: "read_only", place: "ReadOnly", unset: false},
	{name: "consistency", place: "Consistency"},
	{name: "create_mountpoint", place: "BindOptions.CreateMountpoint", kind: "bind"},
	{name: "labels", place: "VolumeOptions.Labels", kind: "volume", unset: &value.Dict{}},
	{name: "no_copy", place: "VolumeOptions.NoCopy", kind: "volume", unset: false},
	{name: "non_recursive", place: "BindOptions.NonRecursive", kind: "bind"},
	{name: "propagation", place: "BindOptions.Propagation", kind: "bind"},
	{name: "read_only_force_recursive", place: "BindOptions.ReadOnlyForceRecursive", kind: "bind"},
	{name: "read_only_non_recursive", place: "BindOptions.ReadOnlyNonRecursive", kind: "bind"},
	{name: "subpath", place: "VolumeOptions.Subpath", kind: "volume"},
	{name: "tmpfs_size", place: "TmpfsOptions.SizeBytes", kind: "tmpfs"},
	{name: "tmpfs_mode", place: "TmpfsOptions.Mode", kind: "tmpfs"},
	{name: "tmpfs_options", place: "TmpfsOptions.Options", kind: "tmpfs"},
	{name: "volume_driver", place: "VolumeOptions.DriverConfig.Name", kind: "volume"},
	{name: "volume_options", place: "VolumeOptions.DriverConfig.Options", kind: "volume", unset: &value.Dict{}},
}

// claim fails if two mounts or volumes have one target.
func (t *task) claim(target, parameter string) {
	if earlier := t.targets[target]; earlier == parameter {
		t.e.Failf(`The mount point "%s" appears twice in the %s option`, target, parameter)
	} else if earlier != "" {
		t.e.Failf(`The mount point "%s" appears both in the %s and %s option`, target, parameter, earlier)
	}
	t.targets[target] = parameter
}

func (t *task) mount(m mount) *value.Dict {
	t.claim(m.Target, "mounts")
	if !m.Source.Given && m.Type != "tmpfs" && m.Type != "volume" {
		t.e.Failf(`source must be specified for mount "%s" of type "%s"`, m.Target, m.Type)
	}
	asked := engine.WithoutNone(module.Fields("target", m.Target, "source", str(m.Source), "type", m.Type, "read_only", truth(m.ReadOnly),
		"consistency", str(m.Consistency), "propagation", str(m.Propagation), "no_copy", truth(m.NoCopy), "labels", engine.Worded(m.Labels),
		"volume_driver", str(m.VolumeDriver), "volume_options", engine.Worded(m.VolumeOptions), "tmpfs_size", str(m.TmpfsSize),
		"tmpfs_mode", str(m.TmpfsMode), "non_recursive", truth(m.NonRecursive), "create_mountpoint", truth(m.CreateMountpoint),
		"read_only_non_recursive", truth(m.ReadOnlyNonRecursive), "read_only_force_recursive", truth(m.ReadOnlyForceRecursive),
		"subpath", str(m.Subpath)))
	for _, field := range mountFields {
		if asked.Has(field.name) && field.kind != "" && field.kind != m.Type {
			t.e.Failf(`%s cannot be specified for mount "%s" of type "%s" (needs type "%s")`, field.name, m.Target, m.Type, field.kind)
		}
	}
	if m.VolumeDriver.V == "" || m.VolumeOptions.Len() == 0 {
		asked.Delete("volume_options")
	}
	if m.TmpfsSize.Given {
		asked.Set("tmpfs_size", t.e.Size(`tmpfs_size of mount "`+m.Target+`"`, m.TmpfsSize))
	}
	if m.TmpfsMode.Given {
		mode, err := strconv.ParseInt(strings.TrimPrefix(m.TmpfsMode.V, "0o"), 8, 64)
		if err != nil {
			t.e.Failf(`tmp_fs mode of mount "%s" is not an octal string!`, m.Target)
		}
		asked.Set("tmpfs_mode", value.Int(mode))
	}
	return asked
}

func sendMounts(t *task, asked value.Value) any {
	if t.Mounts == nil {
		return nil
	}
	sent := value.NewList()
	for _, m := range engine.Items(asked) {
		described := module.Fields("Source", nil, "ReadOnly", nil)
		for _, field := range mountFields {
			if v := engine.At(m, field.name); value.Truth(v) || v != value.None && (field.kind == "" || field.kind == "bind") {
				put(described, field.place, v)
			}
		}
		sent.Append(described)
	}
	return sent
}

func findMounts(_ *task, found value.Value) any {
	return each(engine.Items(found), func(described value.Value) *value.Dict {
		m := value.NewDict(len(mountFields))
		for _, field := range mountFields {
			m.Set(field.name, engine.Or(engine.At(described, strings.Split(field.place, ".")...), field.unset))
		}
		return m
	})
}

func isVolumeMode(text string) bool {
	known := strings.Fields("rw ro z Z consistent delegated cached rprivate private rshared shared rslave slave nocopy")
	return !slices.ContainsFunc(strings.Split(text, ","), func(word string) bool { return !slices.Contains(known, word) })
}

// volumes returns those that have no source, and keeps the others in t.binds.
func (t *task) volumes() any {
	if t.Volumes == nil {
		return nil
	}
	anonymous := module.Fields()
	t.binds = []string{}
	for _, volume := range t.Volumes {
		parts := strings.Split(volume, ":")
		if len(parts) == 2 && !isVolumeMode(parts[1]) {
			parts = append(parts, "rw")
		}
		if len(parts) == 3 && !isVolumeMode(parts[2]) {
			t.e.Failf("Found invalid volumes mode: %s", parts[2])
		}
		if t.claim(parts[min(1, len(parts)-1)], "volumes"); len(parts) != 3 {
			anonymous.Set(volume, module.Fields())
			continue
		}
		if strings.IndexAny(volume, ".~") == 0 {
			parts[0] = t.e.Abs(t.e.Env.ExpandHome(parts[0]))
		}
		t.binds = append(t.binds, strings.Join(parts, ":"))
	}
	return anonymous
}

func expectVolumes(_ *task, asked value.Value, image *value.Dict) any {
	return engine.NonEmpty(module.Fields().Update(engine.Dict(image, "Config", "Volumes")).Update(engine.Dict(asked)))
}
