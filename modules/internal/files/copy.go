package files

import (
	"bytes"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/hashlib"
	"playc/modules/argspec"
	"playc/modules/module"
)

type copyArgs struct {
	Src              argspec.Opt[string] `type:"path" doc:"The file or folder to copy. With a final slash, a folder's contents."`
	Content          string              `is:"relayed secret" doc:"The text to write, in place of 'src'."`
	Dest             string              `type:"path" is:"required" doc:"Where to put it. With a final slash, a folder, which is made if need be."`
	RemoteSrc        bool                `default:"false" is:"relayed" doc:"'src' is on the host."`
	Backup           bool                `default:"false" doc:"Keep the old file under a dated name."`
	Force            bool                `default:"true" doc:"Replace a file that is there."`
	Validate         string              `doc:"A command that must accept the new file, with '%s' for its path."`
	DirectoryMode    value.Value         `doc:"Permissions for the folders that are made."`
	Follow           bool                `default:"false" doc:"Write through a link at 'dest'."`
	LocalFollow      bool                `doc:"Copy what the links in a tree point to."`
	Checksum         string              `doc:"The SHA-1 that the source must have."`
	Decrypt          bool                `default:"true" is:"relayed" doc:"Decrypt a source that is a vault."`
	OriginalBasename string              `name:"_original_basename"`
	Manifest         *value.Dict         `name:"_manifest"`
}

var copySpec = module.Spec{
	Name:  "ansible.builtin.copy",
	Doc:   "Copies a file, a tree or given text to the host, or within it. Only what differs is sent.",
	Files: true, Check: true, Diff: true,
	Result: &ir.Record{Name: "copy", Fields: []ir.Field{
		{Name: "dest", Type: ir.Str}, {Name: "path", Type: ir.Str}, {Name: "src", Type: ir.Str}, {Name: "md5sum"}, {Name: "checksum"}, {Name: "backup_file", Type: ir.Str},
	}},
	Main: module.Func[copyArgs](func(h *module.Handle, args *copyArgs) *value.Dict {
		if manifest := args.Manifest; manifest != nil {
			h.Values().Delete("_manifest")
			return copyOffered(h, args, manifest)
		}
		return copyWithinHost(h, args)
	}),
}

// original is a file to be copied, on the controller or on the host.
type original struct {
	name    string // what it is called inside a dest that is a folder
	origin  string // where it comes from, for the result and the diff
	size    int64
	sha1    string
	perm    uint32
	open    func() (io.ReadCloser, error)
	local   bool // it is on the host
	unsized bool // size may be wrong
}

// matches reports whether a path leads to a file with the same content.
func (o original) matches(h *module.Handle, path string) bool {
	// A file in /proc or /sys has no blocks, and a size that says nothing.
	if info, err := h.Stat(path); err != nil || !info.IsRegular() || info.Size != o.size && info.Blocks > 0 && !o.unsized {
		return false
	}
	sum, _ := h.Digest(path, "sha1")
	return sum == o.sha1
}

func (o original) attributes(h *module.Handle) module.Attributes {
	attributes := h.Attributes()
	if attributes.Mode == "preserve" {
		attributes.Mode = module.FormatMode(o.perm)
	}
	return attributes
}

func folderAttributes(h *module.Handle, args *copyArgs) module.Attributes {
	attributes := h.Attributes()
	attributes.Mode = module.ModeText(args.DirectoryMode)
	return attributes
}

// install makes dest, or the file of o's name inside it, a copy of o. The result is filled in as it goes.
func (o original) install(h *module.Handle, args *copyArgs, dest string, follow bool, result *value.Dict) *value.Dict {
	if expected := args.Checksum; expected != "" && expected != o.sha1 {
		h.FailWith(module.Add(result, "checksum", o.sha1, "expected_checksum", expected), "Copied file does not match the expected checksum. Transfer failed.")
	}
	dest, changed := o.locate(h, args, dest)
	if h.Exists(dest) {
		if follow && h.IsLink(dest) {
			dest = h.RealPath(dest)
		}
		if !args.Force {
			return module.Add(result, "msg", "file already exists", "src", o.origin, "dest", dest, "changed", false)
		}
	}
	if problem := unwritable(h, dirname(dest)); problem != "" {
		o.fail(h, result, problem)
	}
	md5, backup := hashlib.New("md5"), ""
	if differs := h.IsLink(dest) || !o.matches(h, dest); differs && !h.Check {
		changed, backup = true, o.write(h, args, dest, md5, result)
	} else {
		changed = changed || differs
		source, err := o.open()
		h.Must(err)
		_, err = io.Copy(md5, source)
		h.Must(errors.Join(err, source.Close()))
	}
	module.Add(result, "dest", dest, "src", o.origin, "md5sum", hexOf(md5), "checksum", o.sha1, "changed", changed)
	if backup != "" {
		module.Add(result, "backup_file", backup)
	}
	return module.Add(result, "changed", h.SetAttributes(dest, o.attributes(h), nil) || changed)
}

func (o original) fail(h *module.Handle, result *value.Dict, msg string) {
	if !o.local {
		module.Add(result, "checksum", o.sha1)
	}
	h.FailWith(result, msg)
}

// locate returns the path of the copy. It makes the folders that a dest with a final slash asks for.
func (o original) locate(h *module.Handle, args *copyArgs, dest string) (path string, made bool) {
	if !strings.Contains(dest, "/") {
		dest = "./" + dest
	}
	if strings.HasSuffix(dest, "/") {
		if !o.local {
			dest += o.name
		}
		if dir := dirname(dest); !h.Exists(dir) {
			if made = true; h.Check {
				h.Exit(module.Fields("msg", "dest directory "+dir+" would be created", "changed", true, "src", o.origin))
			}
			_, err := makeParents(h, dir, func(dir string) { h.SetAttributes(dir, folderAttributes(h, args), nil) })
			h.Must(err)
		}
	}
	if h.IsDir(dest) {
		dest = join(dest, o.name)
	}
	return dest, made
}

func unwritable(h *module.Handle, dir string) string {
	if h.May(module.Write, dir) {
		return ""
	}
	switch _, err := h.Stat(dir); {
	case errors.Is(err, fs.ErrPermission):
		return "Destination directory " + dir + " is not accessible"
	case err != nil:
		return "Destination directory " + dir + " does not exist"
	case !h.UnsafeWrites():
		return "Destination " + dir + " not writable"
	}
	return ""
}

// write replaces dest, and returns the name of its backup if there is one.
func (o original) write(h *module.Handle, args *copyArgs, dest string, seen io.Writer, result *value.Dict) (backup string) {
	how := module.Replacement{
		Attributes: o.attributes(h), Validate: args.Validate, Unsafe: h.UnsafeWrites(), Fresh: o.local || h.IsLink(dest),
		Rejected: func(out module.Output) {
			o.fail(h, module.Add(result, "exit_status", out.Code, "stdout", out.Stdout, "stderr", out.Stderr), "failed to validate")
		},
		Ready: func() {
			if args.Backup {
				backup = h.Backup(dest)
			}
		},
	}
	// Within a host, the reference gives a file that it replaces the mode of the source, from which a symbolic mode starts.
	if o.local && (h.Exists(dest) || h.IsLink(dest)) {
		perm := o.perm
		if info, err := h.Stat(o.origin); err == nil && how.Attributes.HasMode() {
			perm, err = module.ApplyMode(how.Attributes.Mode, info, h.Umask())
			h.Must(err)
		} else if owners := (module.Attributes{Owner: how.Attributes.Owner, Group: how.Attributes.Group}); perm&0o6000 != 0 && h.AttributesDiffer(h.TempDir(), owners, nil) {
			perm &^= 0o6000 // they do not pass to an owner other than the copier, whose that folder is
		}
		how.Attributes.Mode = module.FormatMode(perm)
	}
	source, err := o.open()
	h.Must(err)
	defer source.Close()
	content := io.TeeReader(source, seen)
	if !o.local {
		content = &verified{content, hashlib.New("sha1"), o.sha1}
	}
	if err := h.Replace(dest, content, how); err != nil {
		o.fail(h, result, "Failed to copy '"+o.origin+"' to '"+dest+"': "+module.ErrorText(err))
	}
	if info, err := h.Stat(o.origin); o.local && err == nil {
		_ = h.Chtimes(dest, info.Accessed, info.Modified) // only the owner may, and the copy stands without
	}
	return backup
}

// verified fails at its end unless what it read has the checksum, so a broken transfer replaces nothing.
type verified struct {
	from io.Reader
	sum  hash.Hash
	want string
}

func (v *verified) Read(data []byte) (int, error) {
	n, err := v.from.Read(data)
	if v.sum.Write(data[:n]); errors.Is(err, io.EOF) && hexOf(v.sum) != v.want {
		return n, errors.New("the content does not match its checksum: the source changed while it was sent")
	}
	return n, err
}

func hexOf(sum hash.Hash) string { return hex.EncodeToString(sum.Sum(nil)) }

func appearsBinary(h *module.Handle, path string) bool {
	if !h.IsFile(path) {
		return false
	}
	file, err := h.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 8192)
	n, _ := io.ReadFull(file, head)
	return bytes.IndexByte(head[:n], 0) >= 0
}
