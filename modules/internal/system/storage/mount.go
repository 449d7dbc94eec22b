// Package storage has the modules that make and mount file systems.
package storage

import (
	"cmp"
	"path"
	"runtime"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&mountSpec, &filesystemSpec}

type mountArgs struct {
	Path      string              `aliases:"name" type:"path" is:"required" doc:"The mount point."`
	State     string              `choices:"absent|absent_from_fstab|mounted|present|unmounted|remounted|ephemeral" is:"required" doc:"mounted and absent concern both fstab and the kernel; present and absent_from_fstab only fstab; the rest only the kernel."`
	Src       argspec.Opt[string] `type:"path" doc:"The device or share."`
	Fstype    argspec.Opt[string] `doc:"The type of file system."`
	Opts      string              `doc:"The mount options. By default 'defaults'."`
	OptsNoLog bool                `default:"false" doc:"Keep the options out of the result."`
	Boot      bool                `default:"true" doc:"Mount it at boot. False adds 'noauto'."`
	Dump      string              `default:"0" doc:"fstab's fifth field."`
	Passno    string              `default:"0" doc:"Its place in the order of checks at boot."`
	Fstab     string              `doc:"Another file than /etc/fstab."`
	Backup    bool                `default:"false" doc:"Keep a dated copy of the file."`
}

var mountSpec = module.Spec{
	Name:  "ansible.posix.mount",
	Doc:   "Mounts and unmounts a file system, and keeps its line in fstab.",
	Check: true,
	Rules: argspec.Rules{RequiredIf: []argspec.Requirement{
		{Param: "state", Value: "mounted", Needs: []string{"src", "fstype"}}, {Param: "state", Value: "present", Needs: []string{"src", "fstype"}},
		{Param: "state", Value: "ephemeral", Needs: []string{"src", "fstype"}},
	}},
	Result: &ir.Record{Name: "mount", Fields: []ir.Field{
		{Name: "name", Type: ir.Str}, {Name: "src", Type: ir.Str}, {Name: "fstype", Type: ir.Str}, {Name: "opts", Type: ir.Str},
		{Name: "dump", Type: ir.Str}, {Name: "passno", Type: ir.Str}, {Name: "boot", Type: ir.Str}, {Name: "fstab", Type: ir.Str},
		{Name: "backup_file", Type: ir.Str},
	}},
	TestedAgainst: "mount, with tmpfs and bind mounts",
	Main:          module.Func[mountArgs](manageMount),
}

type mounter struct {
	*module.Handle
	args         *mountArgs
	entry        fstabEntry
	table, state string
	backup       string
}

func manageMount(h *module.Handle, args *mountArgs) *value.Dict {
	if runtime.GOOS != "linux" {
		h.Refuse("mounts on " + runtime.GOOS)
	}
	if platform.Operands(h, args.Path, args.Src.V); args.OptsNoLog {
		h.Hide(args.Opts)
	}
	options, boot := cmp.Or(args.Opts, "defaults"), "yes"
	if !args.Boot {
		options, boot = options+",noauto", "no"
	} else if slices.Contains(strings.Split(options, ","), "noauto") {
		h.Warn("Ignore the 'boot' due to 'opts' contains 'noauto'.")
	}
	m := &mounter{Handle: h, args: args, table: cmp.Or(args.Fstab, "/etc/fstab"), state: args.State,
		entry: fstabEntry{args.Src.V, args.Path, args.Fstype.V, options, args.Dump, args.Passno}}
	changed := true
	switch m.state {
	case "present":
		changed = m.editTable(true)
	case "absent_from_fstab":
		changed = m.editTable(false)
	case "absent":
		changed = m.remove()
	case "unmounted":
		changed = m.unmount()
	case "remounted":
		if complaint := m.remount(); complaint != "" {
			h.Failf("Error remounting %s: %s", m.entry.point, complaint)
		}
	default:
		changed = m.ensureMounted()
	}
	result := module.Fields("changed", changed, "name", m.entry.point, "opts", options, "dump", m.entry.dump, "passno", m.entry.pass,
		"fstab", m.table, "boot", boot, "backup_file", m.backup)
	if args.Src.Given {
		module.Add(result, "src", args.Src)
	}
	if args.Fstype.Given {
		module.Add(result, "fstype", args.Fstype)
	}
	return result
}

func (m *mounter) editTable(present bool) bool {
	content, changed := m.entry.edit(platform.UnixLines(platform.Content(m.Handle, m.table)), present)
	if again, _ := m.entry.edit(content, true); !present && lineCount(again) == lineCount(content) {
		m.Warn("The line for " + m.entry.point + " stays in " + m.table + ", since it ends in a comment. Remove the comment to have it removed")
	}
	if changed && !m.Check {
		if m.args.Backup {
			if backup := m.Backup(m.table); present { // the reference does not name the backup of a removal
				m.backup = backup
			}
		}
		m.Must(m.MkdirAll(path.Dir(m.table), 0o777))
		platform.Save(m.Handle, m.table, content, module.Attributes{})
	}
	return changed
}

// live returns what is mounted at the point, topmost.
func (m *mounter) live() (mount platform.LiveMount, mounted bool) {
	point := m.RealPath(m.entry.point)
	for _, candidate := range platform.Root.LiveMounts() {
		if candidate.Point == point {
			mount, mounted = candidate, true
		}
	}
	return mount, mounted
}

// run returns what a program said if it failed. Check mode runs nothing.
func (m *mounter) run(program string, args ...string) (complaint string) {
	if m.Check {
		return ""
	}
	if out := m.Change(append([]string{m.Require(program)}, m.Expanded(args...)...)...); out.Code != 0 {
		return cmp.Or(out.Stdout+out.Stderr, program+" failed")
	}
	return ""
}

func (m *mounter) mount(args ...string) (complaint string) {
	if m.state == "ephemeral" {
		if args = append(args, "-t", m.entry.kind); m.entry.options != "defaults" {
			args = append(args, "-o", m.entry.options)
		}
		args = append(args, m.entry.source)
	} else if m.table != "/etc/fstab" {
		args = append(args, "-T", m.table)
	}
	return m.run("mount", append(args, m.entry.point)...)
}

func (m *mounter) unmount() bool {
	_, mounted := m.live()
	if !mounted {
		return false
	}
	if complaint := m.run("umount", m.entry.point); complaint != "" {
		m.Failf("Error unmounting %s: %s", m.entry.point, complaint)
	}
	return true
}

// remount falls back on unmounting and mounting, unless that would lose the task's options.
func (m *mounter) remount() (complaint string) {
	options, ownOptions := "remount", m.state == "remounted" && m.entry.options != "defaults"
	if ownOptions {
		options += "," + m.entry.options
	}
	if complaint = m.mount("-o", options); complaint == "" {
		return ""
	} else if ownOptions {
		m.Fail("Options were specified with remounted, but the remount command failed. " +
			"Use state=unmounted and then state=mounted, with all the options. mount said: " + complaint)
	}
	if complaint = m.run("umount", m.entry.point); complaint != "" {
		return complaint
	}
	return m.mount()
}

func (m *mounter) remove() bool {
	changed := m.editTable(false)
	if changed && !m.Check {
		if m.unmount(); m.IsDir(m.entry.point) {
			if err := m.Remove(m.entry.point); err != nil {
				m.Failf("Error rmdir %s: %s", m.entry.point, module.ErrorText(err))
			}
		}
	}
	return changed
}

// ensureMounted leaves neither the new line nor new folders behind if mounting fails: the host might not boot.
func (m *mounter) ensureMounted() bool {
	var made []string
	for dir := m.Abs(m.entry.point); !m.Exists(dir) && !m.Check; dir = path.Dir(dir) {
		made = append(made, dir)
	}
	if made != nil {
		if err := m.MkdirAll(made[0], 0o777); err != nil {
			m.Failf("Error making dir %s: %s", m.entry.point, module.ErrorText(err))
		}
	}
	before := platform.Content(m.Handle, m.table)
	edited, complaint := m.state == "mounted" && m.editTable(true), ""
	switch live, mounted := m.live(); {
	case !mounted:
		complaint = m.mount()
	case m.state == "ephemeral" && !m.isSource(live):
		m.Fail("Ephemeral mount point is already mounted with a different source than the specified one. " +
			"Use state=unmounted first, or another path.")
	case edited || m.state == "ephemeral":
		complaint = m.remount()
	default:
		return false
	}
	if complaint != "" {
		if edited {
			platform.Save(m.Handle, m.table, before, module.Attributes{})
		}
		for _, dir := range made {
			_ = m.Remove(dir) // the failure to mount is the one to report
		}
		m.Failf("Error mounting %s: %s", m.entry.point, complaint)
	}
	return true
}

// isSource reports whether what is mounted is the task's device, or its folder under a bind mount.
func (m *mounter) isSource(live platform.LiveMount) bool {
	source, sourceErr := m.Stat(m.entry.source)
	point, pointErr := m.Stat(m.entry.point)
	return live.Device == m.entry.source || sourceErr == nil && pointErr == nil && source.Device == point.Device && source.Inode == point.Inode
}
