package module

import (
	"os"
	"strconv"
	"strings"

	"playc/ir/value"
)

// Attributes are what a task asks of a file besides its content. An empty field asks nothing.
type Attributes struct {
	Owner, Group string    // names or numbers
	Mode         string    // octal or symbolic
	Label        [4]string // SELinux user, role, type and level; "_default" takes the policy's
	Flags        string    // as chattr takes them
}

// fileArgs are the parameters that Spec.Files adds.
type fileArgs struct {
	Mode         value.Value `doc:"Permissions, in octal or as chmod's symbols."`
	Owner        string      `doc:"The owning user, by name or number."`
	Group        string      `doc:"The owning group, by name or number."`
	Seuser       string      `doc:"The user part of the SELinux label."`
	Serole       string      `doc:"The role part of the SELinux label."`
	Selevel      string      `doc:"The level part of the SELinux label."`
	Setype       string      `doc:"The type part of the SELinux label."`
	Attributes   string      `aliases:"attr" doc:"File flags, as chattr takes them."`
	UnsafeWrites bool        `default:"false" env:"ANSIBLE_UNSAFE_WRITES" doc:"Write in place where the file cannot be replaced whole."`
}

// Attributes reads the parameters that Spec.Files adds.
func (h *Handle) Attributes() Attributes {
	f := h.files
	return Attributes{
		Owner: f.Owner, Group: f.Group, Mode: ModeText(f.Mode), Flags: f.Attributes,
		Label: [4]string{f.Seuser, f.Serole, f.Setype, f.Selevel},
	}
}

// UnsafeWrites is the task's choice for Replacement.Unsafe. It needs Spec.Files.
func (h *Handle) UnsafeWrites() bool { return h.files.UnsafeWrites }

// ModeText turns a mode argument into Attributes.Mode. YAML has already read 0644 as a number.
func ModeText(mode value.Value) string {
	switch mode := mode.(type) {
	case value.NoneType:
		return ""
	case value.Int:
		return "0" + strconv.FormatInt(int64(mode), 8)
	}
	return value.Text(mode)
}

// HasMode reports whether permissions are asked for.
func (a Attributes) HasMode() bool { return a.Mode != "" }

func (a Attributes) hasAbsoluteMode() bool {
	_, ok := parseOctal(a.Mode)
	return ok
}

// SetAttributes gives a file, or a link itself, the attributes, and reports whether any differed.
// In check mode it only reports. If diff is not nil, its "before" and "after" get what differed.
func (h *Handle) SetAttributes(name string, want Attributes, diff *value.Dict) bool {
	if want == (Attributes{}) {
		return false
	}
	if h.Check && !h.Exists(name) {
		return true
	}
	changed := h.setLabel(name, want.Label, diff)
	changed = h.applyAccess(name, name, want, diff) || changed
	return h.setFlags(name, want.Flags, diff) || changed
}

// AttributesDiffer reports, and notes in diff, how owner, group and mode differ from those of a
// file, or from those that a new one would get. Replace sets them, so a module that reports them asks first.
func (h *Handle) AttributesDiffer(name string, want Attributes, diff *value.Dict) bool {
	info, err := h.Stat(name)
	if err != nil && h.Check { // its owner may be yet to come, too
		return want != Attributes{}
	} else if err != nil {
		info = Info{Mode: KindRegular | 0o666&^umask(), UID: os.Geteuid(), GID: os.Getegid()}
	}
	return h.reconcile("", name, info, want, diff)
}

// applyAccess sets owner, group and mode. A failure names the file as shown.
func (h *Handle) applyAccess(name, shown string, want Attributes, diff *value.Dict) bool {
	if want.Owner == "" && want.Group == "" && want.Mode == "" {
		return false
	}
	info, err := h.Lstat(name)
	if h.Must(err); h.Check {
		name = ""
	}
	return h.reconcile(name, shown, info, want, diff)
}

// reconcile compares info with what is wanted and, given a name, mends that file.
func (h *Handle) reconcile(name, shown string, info Info, want Attributes, diff *value.Dict) bool {
	uid, gid := h.resolveOwner(shown, want, info)
	changed := uid != info.UID || gid != info.GID
	if uid != info.UID {
		NoteDifference(diff, "owner", info.UID, uid)
	}
	if gid != info.GID {
		NoteDifference(diff, "group", info.GID, gid)
	}
	if changed && name != "" {
		if err := h.Lchown(name, uid, gid); err != nil && uid != info.UID {
			h.Fail("chown failed", "path", shown, "exception", ErrorText(err))
		} else if err != nil {
			h.Fail("chgrp failed", "path", shown)
		}
		info, _ = h.Lstat(name) // chown drops setuid and setgid
	}
	if want.Mode == "" {
		return changed
	}
	perm, err := ApplyMode(want.Mode, info, umask())
	if err != nil {
		h.Fail("mode must be in octal or symbolic form", "path", shown, "details", err.Error())
	}
	// A link's own mode means nothing on Linux, and chmod would reach its target.
	if perm &= 0o7777; perm == info.Perm() || info.IsLink() {
		return changed
	}
	NoteDifference(diff, "mode", FormatMode(info.Perm()), FormatMode(perm))
	if name == "" {
		return true
	}
	if err := h.Chmod(name, perm); err != nil {
		h.Fail("Task failed: Module failed: " + BytesErrorText(err))
	}
	after, _ := h.Lstat(name) // some file systems ignore chmod
	return changed || after.Perm() != info.Perm()
}

func (h *Handle) resolveOwner(shown string, want Attributes, info Info) (uid, gid int) {
	uid, gid = info.UID, info.GID
	if n, err := strconv.Atoi(want.Owner); err == nil {
		uid = n
	} else if user := h.LookupUser(want.Owner); user != nil {
		uid = user.UID
	} else if want.Owner != "" {
		h.Fail("chown failed: failed to look up user "+want.Owner, "path", shown)
	}
	if n, err := strconv.Atoi(want.Group); err == nil {
		gid = n
	} else if group := h.LookupGroup(want.Group); group != nil {
		gid = group.GID
	} else if want.Group != "" {
		h.Fail("chgrp failed: failed to look up group "+want.Group, "path", shown)
	}
	return uid, gid
}

// NoteDifference records one field in the "before" and "after" of a diff, unless that is nil.
func NoteDifference(diff *value.Dict, key string, before, after any) {
	if diff == nil {
		return
	}
	for i, side := range [...]string{"before", "after"} {
		fields, ok := diff.At(side).(*value.Dict)
		if !ok {
			fields = Fields()
		}
		diff.Set(side, Add(fields, key, [...]any{before, after}[i]))
	}
}

// FileFlags returns a file's flags in lsattr's letters, and its generation number if it has one.
func (h *Handle) FileFlags(name string) (flags, version string) { return fileFlags(h.locate(name)) }

func (h *Handle) setFlags(name, want string, diff *value.Dict) bool {
	operator := "="
	if want != "" && strings.ContainsAny(want[:1], "+-=") {
		operator, want = want[:1], want[1:]
	}
	if want == "" {
		return false
	}
	have, _ := h.FileFlags(name)
	// As in the reference, anything short of an exact match counts as a change.
	chattr := h.Which("chattr")
	if have == want && operator != "-" {
		return false
	} else if chattr == "" {
		h.Fail("chattr failed", "path", name, "details", "the host has no chattr program")
	}
	NoteDifference(diff, "attributes", have, operator+want)
	if !h.Check {
		if out := h.Change(chattr, operator+want, h.Abs(name)); out.Code != 0 || out.Stderr != "" {
			h.Fail("chattr failed", "path", name, "details", "Error while setting attributes: "+out.Stdout+out.Stderr)
		}
	}
	return true
}
