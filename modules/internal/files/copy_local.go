package files

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/modules/module"
)

// copyWithinHost serves remote_src.
func copyWithinHost(h *module.Handle, args *copyArgs) *value.Dict {
	src := args.Src.V
	info, err := h.Stat(src)
	switch {
	case !args.Src.Given:
		h.Fail("src (or content) is required")
	case err != nil:
		h.Failf("Source %s not found", src)
	case !h.May(module.Read, src):
		h.Failf("Source %s not readable", src)
	case info.IsDir():
		return copyLocalTree(h, args, src, info)
	case !info.IsRegular():
		h.Failf("Cannot copy invalid source '%s': not a file", src)
	}
	o := localOriginal(h, src, info)
	o.name = cmp.Or(args.OriginalBasename, o.name)
	return o.install(h, args, args.Dest, args.Follow, module.Fields())
}

func localOriginal(h *module.Handle, path string, info module.Info) original {
	sum, err := h.Digest(path, "sha1")
	h.Must(err)
	return original{
		name: basename(path), origin: path, size: info.Size, sha1: sum, perm: info.Perm(), local: true, unsized: info.Blocks == 0,
		open: func() (io.ReadCloser, error) { return h.Open(path) },
	}
}

func copyLocalTree(h *module.Handle, args *copyArgs, src string, info module.Info) *value.Dict {
	top := original{name: basename(src), origin: src, perm: info.Perm(), local: true}
	dest, changed := top.locate(h, args, args.Dest)
	if h.Exists(dest) && !args.Force {
		return module.Fields("msg", "file already exists", "src", src, "dest", dest, "changed", false)
	}
	if problem := unwritable(h, dirname(dest)); problem != "" {
		h.Fail(problem)
	}
	if given := args.Dest; h.Exists(given) && !h.IsDir(given) {
		h.Failf("Cannot copy the directory %s over the file %s", src, given)
	}
	target := args.Dest
	if !strings.HasSuffix(src, "/") {
		target = join(target, top.name)
	}
	m := mirror{h: h, args: args, owners: module.Attributes{Owner: h.Attributes().Owner, Group: h.Attributes().Group}, target: h.RealPath(target)}
	if m.folder(src, target, nil); m.owners != (module.Attributes{}) && h.Exists(target) {
		own := func(path string, _ bool) { m.changed = h.SetAttributes(path, m.owners, nil) || m.changed }
		own(target, true)
		walk(h, target, own)
	}
	changed = h.SetAttributes(dest, top.attributes(h), nil) || m.changed || changed
	return module.Fields("dest", dest, "src", src, "md5sum", nil, "checksum", nil, "changed", changed)
}

// mirror adds to one tree on the host what another has. New files keep their source's mode.
type mirror struct {
	h       *module.Handle
	args    *copyArgs
	owners  module.Attributes
	target  string
	changed bool
}

// folder copies a folder's contents. above has the real paths that lead to it, against links that loop.
func (m *mirror) folder(from, to string, above []string) {
	h := m.h
	resolved := h.RealPath(from)
	if slices.Contains(above, resolved) || resolved == m.target && above != nil {
		return
	}
	entries, err := h.ReadDir(from)
	h.Must(err)
	fresh := !h.Exists(to)
	if m.changed = m.changed || fresh; fresh && h.Check {
		return
	} else if fresh {
		h.Must(h.MkdirAll(to, 0o777))
	}
	for _, e := range entries {
		source, target := join(from, e.Name()), join(to, e.Name())
		m.member(source, target, append(above, resolved))
		// As in the reference, files keep their times only in a folder that is new.
		if fresh && h.IsFile(target) && !h.IsLink(target) {
			info, err := h.Stat(source)
			h.Must(err)
			h.Must(h.Chtimes(target, info.Accessed, info.Modified))
		}
	}
	if info, err := h.Stat(from); fresh && err == nil {
		h.Must(h.Chmod(to, info.Perm()))
		h.Must(h.Chtimes(to, info.Accessed, info.Modified))
	}
}

func (m *mirror) member(from, to string, above []string) {
	h := m.h
	// Unless local_follow says otherwise, links stay links.
	if target, err := h.Readlink(from); err == nil && !m.args.LocalFollow {
		if current, _ := h.Readlink(to); current != target && !h.IsDir(to) {
			if m.changed = true; !h.Check {
				entry{h: h, path: to}.put(stateOf(h, to), func(name string) error { return h.Symlink(target, name) })
			}
		}
		return
	}
	info, err := h.Stat(from)
	if h.Must(err); info.IsDir() {
		m.folder(from, to, above)
		return
	} else if !info.IsRegular() {
		h.Failf("Cannot copy invalid source '%s': not a file", from)
	}
	if localOriginal(h, from, info).matches(h, to) {
		return
	}
	if m.changed = true; !h.Check {
		source, err := h.Open(from)
		h.Must(err)
		defer source.Close()
		how := module.Replacement{Attributes: module.Attributes{Mode: module.FormatMode(info.Perm())}, Unsafe: h.UnsafeWrites()}
		h.Must(h.Replace(h.RealPath(to), source, how))
	}
}
