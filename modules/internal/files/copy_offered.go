package files

import (
	"errors"
	"io"
	"path"
	"strings"
	"syscall"

	"playc/ir/value"
	"playc/modules/module"
)

// delivery is one request's worth of files from the controller. Its manifest has:
//
//	files     [name, origin, permissions] for each of the request's sources; no origin for given text
//	folders   the name of each folder in a tree
//	links     [name, target] for each link in a tree
//	max_diff  the largest size that a diff shows
//	joined    the one file is assemble's, whose result is always that of a whole copy
type delivery struct {
	h       *module.Handle
	args    *copyArgs
	dest    string
	follow  bool
	joined  bool
	maxDiff int64
	wanted  []int                 // the sources that differ and have not been asked for yet
	opened  map[int]io.ReadCloser // those that are on their way
}

// plan is what a look at the host says of one file.
type plan struct {
	original
	path          string
	kept, differs bool // kept: it is there, and force is off
}

func copyOffered(h *module.Handle, args *copyArgs, manifest *value.Dict) *value.Dict {
	files, folders, links := rows(manifest.At("files")), rows(manifest.At("folders")), rows(manifest.At("links"))
	maxDiff, _ := manifest.At("max_diff").(value.Int)
	d := delivery{h: h, args: args, dest: args.Dest, follow: args.Follow && len(folders) == 0, maxDiff: int64(maxDiff), opened: map[int]io.ReadCloser{}}
	d.joined = value.Truth(manifest.At("joined"))
	defer func() {
		for _, source := range d.opened {
			source.Close()
		}
	}()
	plans := make([]plan, len(files))
	for i, row := range files {
		plans[i] = d.look(i, rows(row))
	}
	var last *value.Dict
	changed := false
	note := func(result *value.Dict) { last, changed = result, changed || value.Truth(result.At("changed")) }
	// As in the reference, a folder that holds a file gets its attributes only when it is made.
	filled := map[string]bool{}
	for _, p := range plans {
		if !p.kept {
			note(d.deliver(p, len(plans) == 1))
			for dir := path.Dir(p.name); dir != "." && !filled[dir]; dir = path.Dir(dir) {
				filled[dir] = true
			}
		}
	}
	for _, folder := range folders {
		if name := value.Text(folder); !filled[name] {
			note(entry{h: h, path: join(d.dest, name), follow: true, attributes: folderAttributes(h, args)}.directory(false))
		}
	}
	for _, row := range links {
		e := entry{h: h, path: join(d.dest, value.Text(rows(row)[0])), follow: len(folders) == 0, attributes: h.Attributes()}
		if e.attributes.Mode == "preserve" {
			e.attributes.Mode = ""
		}
		note(e.symlink(rows(row)[1], true))
	}
	if last == nil || len(files) != 1 {
		h.PlainResult()
		return module.Fields("dest", d.dest, "src", args.Src, "changed", changed)
	}
	if shown, ok := last.Get("path"); ok && !last.Has("dest") {
		last.Set("dest", shown)
	}
	return module.Add(last, "changed", changed)
}

func rows(v value.Value) []value.Value {
	list, _ := v.(*value.List)
	return list.Items()
}

func (d *delivery) look(index int, row []value.Value) plan {
	h, source := d.h, d.h.Sources()[index]
	perm, _ := row[2].(value.Int)
	p := plan{path: d.dest, original: original{
		name: value.Text(row[0]), origin: value.Text(row[1]), size: source.Size, sha1: source.SHA1, perm: uint32(perm),
		open: func() (io.ReadCloser, error) { return d.open(index) },
	}}
	stat := h.Lstat
	if d.follow {
		stat = h.Stat
	}
	if strings.HasSuffix(d.dest, "/") {
		p.path += p.name
	}
	info, err := stat(p.path)
	if info.IsDir() {
		if p.origin == "" {
			h.Fail("can not use content with a dir as dest", "diff", []string{})
		}
		p.path = join(d.dest, p.name)
		info, err = stat(p.path)
	}
	if errors.Is(err, syscall.ENOTDIR) {
		h.PlainResult()
		h.Fail("Task failed: Failed to get information on remote file (" + p.path + "): Not a directory")
	}
	p.kept = err == nil && !d.args.Force
	if p.differs = !p.kept && (!info.IsRegular() || !p.matches(h, p.path)); p.differs {
		if !h.Check { // the other files need no look
			h.NoProbe()
		}
		d.wanted = append(d.wanted, index)
	}
	return p
}

// open returns a source, having asked for the small ones that come next: a tree then costs
// a round trip for each window of files, and not for each file.
func (d *delivery) open(index int) (io.ReadCloser, error) {
	const small = 64 << 10
	for ; len(d.wanted) > 0 && len(d.opened) < module.ReadAhead; d.wanted = d.wanted[1:] {
		if next := d.wanted[0]; next >= index && d.h.Sources()[next].Size <= small {
			source, err := d.h.OpenSource(next)
			if err != nil {
				return nil, err
			}
			d.opened[next] = source
		}
	}
	if source, ok := d.opened[index]; ok {
		delete(d.opened, index)
		return source, nil
	}
	return d.h.OpenSource(index)
}

// deliver settles one file. The reference shows a diff only for a file that travels alone.
func (d *delivery) deliver(p plan, alone bool) *value.Dict {
	h, result := d.h, module.Fields("diff", []string{})
	if !p.differs && !d.joined {
		e := entry{h: h, path: p.path, follow: true, attributes: p.attributes(h)}
		e.warnOfOwners()
		return module.Add(result.Update(e.file()), "checksum", p.sha1)
	}
	if h.Diff && alone && p.differs {
		result.Set("diff", value.NewList(d.diff(p)))
	}
	if h.Check && !d.joined {
		return module.Add(result, "changed", true)
	}
	return p.install(h, d.args, d.dest, d.follow, result)
}

func (d *delivery) diff(p plan) *value.Dict {
	h, diff := d.h, module.Fields()
	switch info, _ := h.Stat(p.path); {
	case !info.IsRegular():
		module.Add(diff, "before", "")
	case appearsBinary(h, p.path):
		module.Add(diff, "dst_binary", 1)
	case d.maxDiff > 0 && info.Size > d.maxDiff:
		module.Add(diff, "dst_larger", d.maxDiff)
	default:
		if before, err := h.ReadText(p.path); err == nil {
			module.Add(diff, "before_header", p.path, "before", before)
		}
	}
	if d.maxDiff > 0 && p.size > d.maxDiff {
		return module.Add(diff, "src_larger", d.maxDiff)
	}
	source, err := p.open()
	h.Must(err)
	defer source.Close()
	after, err := io.ReadAll(source)
	if h.Must(err); strings.Contains(string(after), "\x00") {
		return module.Add(diff, "src_binary", 1)
	}
	if p.origin == "" {
		p.origin = p.path
	}
	return module.Add(diff, "after_header", p.origin, "after", string(after))
}
