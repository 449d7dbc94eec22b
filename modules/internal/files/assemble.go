package files

import (
	"bytes"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/hashlib"
	"playc/modules/fragments"
	"playc/modules/module"
)

var assembleSpec = module.Spec{
	Name:  "ansible.builtin.assemble",
	Doc:   "Joins the files of a folder, in the order of their names, into one.",
	Files: true, Check: true, Diff: true,
	Result: &ir.Record{Name: "assemble", Fields: []ir.Field{
		{Name: "src", Type: ir.Str}, {Name: "dest", Type: ir.Str}, {Name: "path", Type: ir.Str}, {Name: "checksum", Type: ir.Str}, {Name: "md5sum", Type: ir.Str},
		{Name: "validation", Type: ir.Dict}, {Name: "backup_file", Type: ir.Str}, {Name: "msg", Type: ir.Str},
	}},
	Main: module.Func[fragments.Args](runAssemble),
}

func runAssemble(h *module.Handle, args *fragments.Args) *value.Dict {
	src, dest := args.Src, args.Dest
	if !h.Exists(src) {
		h.Failf("Source (%s) does not exist", src)
	} else if !h.IsDir(src) {
		h.Failf("Source (%s) is not a directory", src)
	}
	if h.IsDir(dest) {
		h.Fail("attempted to take checksum of directory: " + dest)
	}
	content, err := fragments.Join(h.Abs(src), args, h.ReadFile)
	h.Must(err)
	sha1, md5 := hashlib.New("sha1"), hashlib.New("md5")
	sha1.Write(content)
	md5.Write(content)
	result := module.Fields("src", src, "dest", dest, "checksum", hexOf(sha1), "md5sum", hexOf(md5))
	changed := !original{size: int64(len(content)), sha1: hexOf(sha1)}.matches(h, dest)
	if changed && h.Check && args.Backup && h.Exists(dest) {
		module.Add(result, "backup_file", h.Backup(dest))
	} else if changed && !h.Check {
		h.Must(h.Replace(dest, bytes.NewReader(content), module.Replacement{
			Attributes: h.Attributes(), Validate: args.Validate, Unsafe: h.UnsafeWrites(),
			Accepted: func(out module.Output) {
				module.Add(result, "validation", module.Fields("rc", out.Code, "stdout", out.Stdout, "stderr", out.Stderr))
			},
			Ready: func() {
				if args.Backup && h.Exists(dest) {
					module.Add(result, "backup_file", h.Backup(dest))
				}
			},
		}))
	}
	return module.Add(result, "changed", h.SetAttributes(dest, h.Attributes(), nil) || changed, "msg", "OK")
}
