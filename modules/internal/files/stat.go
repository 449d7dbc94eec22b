package files

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type statArgs struct {
	Path              string `aliases:"dest name" type:"path" is:"required" doc:"The path to describe."`
	Follow            bool   `default:"false" doc:"Describe a link's target."`
	GetChecksum       bool   `default:"true" doc:"Add a file's checksum."`
	GetMime           bool   `aliases:"mime mime_type mime-type" default:"true" doc:"Add what the 'file' program says."`
	GetAttributes     bool   `aliases:"attr attributes" default:"true" doc:"Add the flags that lsattr shows."`
	GetSelinuxContext bool   `default:"false" doc:"Add the SELinux label."`
	checksumArgs
}

type checksumArgs struct {
	ChecksumAlgorithm string `aliases:"checksum checksum_algo" default:"sha1" choices:"md5|sha1|sha224|sha256|sha384|sha512" doc:"The kind of checksum."`
}

type olderStatArgs struct {
	GetMD5 bool `doc:"Add the MD5 sum."`
}

var statSpec = module.Spec{
	Name:  "ansible.builtin.stat",
	Doc:   "Describes a path.",
	Check: true, TestedAgainst: "file",
	Older:  []module.Amendment{{Under: ir.StatMD5, Adds: module.Takes[olderStatArgs]{}}},
	Result: &ir.Record{Name: "stat", Fields: []ir.Field{{Name: "stat", Type: ir.Type{Kinds: ir.KindDict, Record: &description}}}},
	Main:   module.Func[statArgs](runStat),
}

var description = ir.Record{Name: "file description", Fields: []ir.Field{
	{Name: "exists", Type: ir.Bool}, {Name: "path", Type: ir.Str}, {Name: "mode", Type: ir.Str},
	{Name: "isdir", Type: ir.Bool}, {Name: "ischr", Type: ir.Bool}, {Name: "isblk", Type: ir.Bool}, {Name: "isreg", Type: ir.Bool},
	{Name: "isfifo", Type: ir.Bool}, {Name: "islnk", Type: ir.Bool}, {Name: "issock", Type: ir.Bool},
	{Name: "uid", Type: ir.Int}, {Name: "gid", Type: ir.Int}, {Name: "size", Type: ir.Int}, {Name: "inode", Type: ir.Int},
	{Name: "dev", Type: ir.Int}, {Name: "nlink", Type: ir.Int},
	{Name: "atime", Type: ir.Float}, {Name: "mtime", Type: ir.Float}, {Name: "ctime", Type: ir.Float},
	{Name: "wusr", Type: ir.Bool}, {Name: "rusr", Type: ir.Bool}, {Name: "xusr", Type: ir.Bool},
	{Name: "wgrp", Type: ir.Bool}, {Name: "rgrp", Type: ir.Bool}, {Name: "xgrp", Type: ir.Bool},
	{Name: "woth", Type: ir.Bool}, {Name: "roth", Type: ir.Bool}, {Name: "xoth", Type: ir.Bool},
	{Name: "isuid", Type: ir.Bool}, {Name: "isgid", Type: ir.Bool},
	{Name: "blocks", Type: ir.Int}, {Name: "block_size", Type: ir.Int}, {Name: "device_type", Type: ir.Int},
	{Name: "readable", Type: ir.Bool}, {Name: "writeable", Type: ir.Bool}, {Name: "executable", Type: ir.Bool},
	{Name: "lnk_source", Type: ir.Str}, {Name: "lnk_target", Type: ir.Str}, {Name: "pw_name", Type: ir.Str}, {Name: "gr_name", Type: ir.Str},
	{Name: "checksum", Type: ir.Str}, {Name: "mimetype", Type: ir.Str}, {Name: "charset", Type: ir.Str},
	{Name: "version"}, {Name: "attributes", Type: ir.Strs}, {Name: "attr_flags", Type: ir.Str}, {Name: "selinux_context", Type: ir.List},
}}

func runStat(h *module.Handle, args *statArgs) *value.Dict {
	path, look := args.Path, h.Lstat
	if args.Follow {
		look = h.Stat
	}
	info, err := look(path)
	if errors.Is(err, fs.ErrNotExist) {
		return module.Fields("changed", false, "stat", module.Fields("exists", false))
	} else if err != nil {
		h.Fail(module.ErrnoText(err))
	}
	readable := h.May(module.Read, path)
	d := addPermissions(addBasics(module.Add(value.NewDict(48), "exists", true), path, info), info)
	module.Add(d, "blocks", info.Blocks, "block_size", info.BlockSize, "device_type", info.Rdev,
		"readable", readable, "writeable", h.May(module.Write, path), "executable", h.May(module.Execute, path))
	if target, err := h.Readlink(path); err == nil && info.IsLink() {
		module.Add(d, "lnk_source", h.RealPath(path), "lnk_target", target)
	}
	if user := h.LookupUID(info.UID); user != nil {
		module.Add(d, "pw_name", user.Name)
	}
	if group := h.LookupGID(info.GID); group != nil {
		module.Add(d, "gr_name", group.Name)
	}
	if info.IsRegular() && readable && args.GetChecksum {
		sum, err := h.Digest(path, args.ChecksumAlgorithm)
		h.Must(err)
		module.Add(d, "checksum", sum)
	}
	if info.IsRegular() && readable && argspec.Read[olderStatArgs](h.Values()).GetMD5 {
		sum, err := h.Digest(path, "md5")
		h.Must(err)
		module.Add(d, "md5", sum)
	}
	if args.GetMime {
		mimetype, charset := mimeOf(h, path)
		module.Add(d, "mimetype", mimetype, "charset", charset)
	}
	if args.GetAttributes {
		addFlags(h, d, path)
	}
	if label := h.SELinuxLabel(path); args.GetSelinuxContext && label == "" {
		module.Add(d, "selinux_context", value.NewList(value.None, value.None, value.None))
	} else if args.GetSelinuxContext {
		module.Add(d, "selinux_context", strings.SplitN(label, ":", 4))
	}
	return module.Fields("changed", false, "stat", d)
}

func addBasics(d *value.Dict, path string, info module.Info) *value.Dict {
	kind := info.Kind()
	return module.Add(d, "path", path, "mode", fmt.Sprintf("%04o", info.Perm()),
		"isdir", info.IsDir(), "ischr", kind == module.KindChar, "isblk", kind == module.KindBlock, "isreg", info.IsRegular(),
		"isfifo", kind == module.KindFIFO, "islnk", info.IsLink(), "issock", kind == module.KindSocket,
		"uid", info.UID, "gid", info.GID, "size", info.Size, "inode", info.Inode, "dev", info.Device, "nlink", info.Links,
		"atime", seconds(info.Accessed), "mtime", seconds(info.Modified), "ctime", seconds(info.Changed))
}

func addPermissions(d *value.Dict, info module.Info) *value.Dict {
	names := [...]string{"wusr", "rusr", "xusr", "wgrp", "rgrp", "xgrp", "woth", "roth", "xoth", "isuid", "isgid"}
	for i, bit := range [len(names)]uint32{0o200, 0o400, 0o100, 0o20, 0o40, 0o10, 2, 4, 1, 0o4000, 0o2000} {
		d.Set(names[i], value.Bool(info.Mode&bit != 0))
	}
	return d
}

// mimeOf asks the file program, unless the kind of file already gives its answer.
func mimeOf(h *module.Handle, path string) (mimetype, charset string) {
	program := h.Which("file")
	switch info, _ := h.Lstat(path); {
	case program == "":
		return "unknown", "unknown"
	case info.IsDir():
		return "inode/directory", "binary"
	case info.IsRegular() && info.Size == 0:
		return "inode/x-empty", "binary"
	case specialType(info) != "" && h.Exists(path) && platform.IsStock(program):
		// The program follows links under this variable, and its releases differ over one that leads nowhere.
		if _, follows := h.Env.Lookup("POSIXLY_CORRECT"); !follows {
			return specialType(info), "binary"
		}
	}
	out := h.Query(program, "--brief", "--mime-type", "--mime-encoding", "--", path)
	mimetype, charset, found := strings.Cut(strings.TrimSpace(out.Stdout), "; charset=")
	if out.Code != 0 || !found {
		return "unknown", "unknown"
	}
	return mimetype, charset
}

// specialType is the MIME type of a file that has no content of its own, or "".
func specialType(info module.Info) string {
	return map[uint32]string{
		module.KindLink: "inode/symlink", module.KindFIFO: "inode/fifo", module.KindSocket: "inode/socket", module.KindChar: "inode/chardevice",
	}[info.Kind()]
}

func addFlags(h *module.Handle, d *value.Dict, path string) {
	flags, version := h.FileFlags(path)
	if version == "" {
		// The reference runs lsattr -v, which tells nothing where files have no generation.
		module.Add(d, "version", nil, "attributes", []string{}, "attr_flags", "")
		return
	}
	meanings := [...]string{"noatime", "append", "compressed", "nocow", "nodump", "dirsync", "extents", "encrypted",
		"immutable", "indexed", "journalled", "inline", "zero", "synchronous", "notail", "blockroot", "undelete"}
	var names []string
	for _, flag := range flags {
		if i := strings.IndexRune("AacCdDeEiIjNsStTu", flag); i >= 0 {
			names = append(names, meanings[i])
		}
	}
	module.Add(d, "version", version, "attributes", names, "attr_flags", flags)
}
