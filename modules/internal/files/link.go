package files

import (
	"crypto/rand"

	"playc/ir/value"
	"playc/modules/module"
)

// symlink makes the path a link to src. With src None, it settles a link that is there.
func (e entry) symlink(src value.Value, force bool) *value.Dict {
	h, state := e.h, stateOf(e.h, e.path)
	current, _ := h.Readlink(e.path)
	if src == value.None && state == "link" && e.follow && h.Exists(e.path) {
		src = value.String(current)
	}
	target, base := value.Text(src), dirname(e.path)
	if state == "directory" {
		base = e.path
	}
	switch {
	case !force && src != value.None && !h.Exists(join(base, target)):
		h.Fail("src file does not exist, use 'force=yes' if you really want to create the link: "+join(base, target), "path", e.path, "src", src)
	case !force && state != "link" && state != "absent":
		h.Fail("refusing to convert from "+state+" to symlink for "+e.path, "path", e.path)
	case state == "directory" && !isEmpty(h, e.path):
		h.Fail("the directory "+e.path+" is not empty, refusing to convert it", "path", e.path)
	case state != "link" && src == value.None:
		h.Fail("src is required for creating new symlinks")
	}
	diff, changed := e.newDiff(state, "link"), state != "link"
	if state == "link" && src != value.None && current != target {
		module.NoteDifference(diff, "src", current, target)
		changed = true
	}
	if changed && !h.Check {
		e.put(state, func(name string) error { return h.Symlink(target, name) })
	}
	if dangling := !h.Exists(e.path); dangling && e.follow && !h.Check {
		h.Warn("Cannot set fs attributes on a non-existent symlink target. follow should be set to False to avoid this.")
	} else if !dangling || !h.Check {
		changed = e.settle(e.resolved(), diff) || changed
	}
	return withDiff(module.Fields("dest", e.path, "src", src, "changed", changed), diff)
}

func isEmpty(h *module.Handle, dir string) bool {
	entries, err := h.ReadDir(dir)
	return err == nil && len(entries) == 0
}

// hardlink makes the path another name of src. With src None, it settles a hard link that is there.
func (e entry) hardlink(src value.Value, force bool) *value.Dict {
	h, state, target := e.h, stateOf(e.h, e.path), value.Text(src)
	here, _ := h.Stat(e.path)
	there, err := h.Stat(target)
	same := src == value.None || here.Inode == there.Inode && here.Device == there.Device
	fail := func(msg string) { h.Fail(msg, "dest", e.path, "src", src) }
	switch {
	case src == value.None && state != "hard":
		h.Fail("src is required for creating new hardlinks")
	case src != value.None && err != nil:
		fail("src does not exist")
	case state == "directory" && same:
		return module.Fields("path", e.path, "changed", false)
	case state == "directory" && !force:
		fail("Cannot link: different hard link exists at destination")
	case state == "hard" && !same && !force:
		fail("Cannot link, different hard link exists at destination")
	case state == "file" && !force:
		fail("Cannot link, file exists at destination")
	}
	diff, changed := e.newDiff(state, "hard"), state != "hard" || !same
	if current, err := h.Readlink(e.path); err == nil {
		if changed = current != target; changed {
			module.NoteDifference(diff, "src", current, target)
		}
	}
	if changed && !h.Check {
		if e.follow && h.IsLink(target) {
			target = h.RealPath(target)
		}
		e.put(state, func(name string) error { return h.Link(target, name) })
	}
	if !h.Check || h.Exists(e.path) {
		changed = e.settle(e.resolved(), diff) || changed
	}
	return withDiff(module.Fields("dest", e.path, "src", src, "changed", changed), diff)
}

// put makes a link at the path. What is there is replaced in one step, unless it is a folder.
func (e entry) put(state string, link func(name string) error) {
	h := e.h
	if state == "absent" {
		if err := link(e.path); err != nil {
			h.Fail("Error while linking: "+module.BytesErrorText(err), "path", e.path)
		}
		return
	}
	staged := join(dirname(e.path), ".playc_"+rand.Text()[:10])
	err := link(staged)
	if err == nil && state == "directory" {
		err = h.Remove(e.path)
	}
	if err == nil {
		err = h.Rename(staged, e.path)
	}
	// Renaming one name of a file over another leaves both.
	if _ = h.Remove(staged); err != nil {
		h.Fail("Error while replacing: "+module.BytesErrorText(err), "path", e.path)
	}
}
