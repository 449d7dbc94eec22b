package files

import (
	"bytes"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/hashlib"
	"playc/modules/argspec"
	"playc/modules/fragments"
	"playc/modules/module"
)

var assembleSpec = module.Spec{
	Name:  "ansible.builtin.assemble",
	Doc:   "Joins the files of a folder, in the order of their names, into one.",
	Files: true, Check: true, Diff: true,
	Params: []argspec.Param{
		{Name: "src", Type: argspec.Path, Required: true, Doc: "The folder of fragments."},
		{Name: "dest", Type: argspec.Path, Required: true, Doc: "The file to write."},
		{Name: "remote_src", Type: argspec.Bool, Default: true, Doc: "`src` is on the host."},
		{Name: "delimiter", Doc: "A line to put between fragments."},
		{Name: "regexp", Doc: "Take only the files whose names match."},
		{Name: "ignore_hidden", Type: argspec.Bool, Default: false, Doc: "Leave out names that start with a dot."},
		{Name: "backup", Type: argspec.Bool, Default: false, Doc: "Keep the old file under a dated name."},
		{Name: "validate", Doc: "A command that must accept the new file, with `%s` for its path."},
		{Name: "decrypt", Type: argspec.Bool, Default: true, Doc: "Decrypt fragments on the controller that are vaults."},
	},
	Result: &ir.Record{Name: "assemble", Fields: []ir.Field{
		{Name: "src", Type: ir.Str}, {Name: "dest", Type: ir.Str}, {Name: "path", Type: ir.Str}, {Name: "checksum", Type: ir.Str}, {Name: "md5sum", Type: ir.Str},
		{Name: "validation", Type: ir.Dict}, {Name: "backup_file", Type: ir.Str}, {Name: "msg", Type: ir.Str},
	}},
	Run: runAssemble,
}

func runAssemble(h *module.Handle) *value.Dict {
	src, dest := h.Str("src"), h.Str("dest")
	if !h.Exists(src) {
		h.Failf("Source (%s) does not exist", src)
	} else if !h.IsDir(src) {
		h.Failf("Source (%s) is not a directory", src)
	}
	content, err := fragments.Join(h.Abs(src), h.Args, h.ReadFile)
	h.Must(err)
	sha1, md5 := hashlib.New("sha1"), hashlib.New("md5")
	sha1.Write(content)
	md5.Write(content)
	result := module.Fields("src", src, "dest", dest, "checksum", hexOf(sha1), "md5sum", hexOf(md5))
	changed := !original{size: int64(len(content)), sha1: hexOf(sha1)}.matches(h, dest)
	if changed && !h.Check {
		h.Must(h.Replace(dest, bytes.NewReader(content), module.Replacement{
			Attributes: h.Attributes(), Validate: h.Str("validate"), Unsafe: h.Bool("unsafe_writes"),
			Accepted: func(out module.Output) {
				module.Add(result, "validation", module.Fields("rc", out.Code, "stdout", out.Stdout, "stderr", out.Stderr))
			},
			Ready: func() {
				if h.Bool("backup") && h.Exists(dest) {
					module.Add(result, "backup_file", h.Backup(dest))
				}
			},
		}))
	}
	return module.Add(result, "changed", h.SetAttributes(dest, h.Attributes(), nil) || changed, "msg", "OK")
}
