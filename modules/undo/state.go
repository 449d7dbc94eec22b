// Package undo keeps, on a host, what the native modules of an undoable run replace, and puts it back.
//
// A store is a private folder for one run, host and user. Each request adds a step to it: a file of notes on how each
// path was before its first write and after the last, beside copies of the old content. A note and its copy reach the
// disk before the write that they are about.
package undo

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"syscall"

	"playc/ir/value/wire"
	"playc/modules/module"
)

// state is a path at one moment. The zero state is that nothing is there.
type state struct {
	kind, perm uint32
	uid, gid   int
	modified   int64 // in nanoseconds
	xattrs     map[string]string
	target     string // of a link
	sum        string // of a file's content; "" if that plays no part
	copy       string // the name of that content in the store; "" if it is not there
	shared     bool   // the file has other names
}

// unread stands for the sum of content that could not be read.
const unread = "?"

// canonical resolves the links that lead to a path, and not the path itself.
func canonical(h *module.Handle, name string) string {
	dir, base := path.Split(name)
	if base == "" || base == "." || base == ".." {
		return h.RealPath(name)
	}
	return path.Join(h.RealPath(dir+"."), base)
}

// look describes a canonical path. One that now leads through a link is not there.
func look(h *module.Handle, name string, content bool) (state, error) {
	info, err := h.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || canonical(h, name) != name {
		return state{}, nil
	} else if err != nil {
		return state{}, err
	}
	s := state{kind: info.Kind(), perm: info.Perm(), uid: info.UID, gid: info.GID, modified: info.Modified.UnixNano(), shared: info.IsRegular() && info.Links > 1}
	if s.xattrs, err = h.Xattrs(name); err == nil && info.IsLink() {
		s.target, err = h.Readlink(name)
	} else if err == nil && content && info.IsRegular() {
		if s.sum, _ = h.Digest(name, "sha256"); s.sum == "" {
			s.sum = unread
		}
	}
	return s, err
}

// sameContent reports whether two states agree as far as both tell, but for their attributes.
func (s state) sameContent(o state) bool {
	return s.kind == o.kind && s.target == o.target && (s.sum == "" || o.sum == "" || s.sum == o.sum && s.sum != unread)
}

// same leaves times out.
func (s state) same(o state) bool {
	return s.sameContent(o) && s.perm == o.perm && s.uid == o.uid && s.gid == o.gid && maps.Equal(s.xattrs, o.xattrs)
}

func (s state) encode(e *wire.Encoder) {
	for _, n := range [...]int64{int64(s.kind), int64(s.perm), int64(s.uid), int64(s.gid), s.modified} {
		e.Int(n)
	}
	e.Text(s.target)
	e.Text(s.sum)
	e.Text(s.copy)
	e.Bool(s.shared)
	e.Count(len(s.xattrs))
	for key, data := range s.xattrs {
		e.Text(key)
		e.Text(data)
	}
}

func decodeState(d *wire.Decoder) state {
	s := state{
		kind: uint32(d.Int()), perm: uint32(d.Int()), uid: int(d.Int()), gid: int(d.Int()), modified: d.Int(),
		target: d.Text(), sum: d.Text(), copy: d.Text(), shared: d.Bool(), xattrs: map[string]string{},
	}
	for range d.Count() {
		key := d.Text()
		s.xattrs[key] = d.Text()
	}
	return s
}
