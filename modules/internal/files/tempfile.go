package files

import (
	"cmp"
	"crypto/rand"
	"os"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

var tempfileSpec = module.Spec{
	Name: "ansible.builtin.tempfile",
	Doc:  "Makes a private file or folder with a name of its own.",
	Params: []argspec.Param{
		{Name: "state", Default: "file", Choices: []string{"file", "directory"}, Doc: "What to make."},
		{Name: "path", Type: argspec.Path, Doc: "The folder to make it in. By default, the one for temporary files."},
		{Name: "prefix", Default: "ansible.", Doc: "The start of the name."},
		{Name: "suffix", Default: "", Doc: "The end of the name."},
	},
	Result: &ir.Record{Name: "tempfile", Fields: []ir.Field{{Name: "path", Type: ir.Str}}},
	Run: func(h *module.Handle) *value.Dict {
		dir := h.Str("path")
		for _, candidate := range [...]string{h.Env.Get("TMPDIR"), h.Env.Get("TEMP"), h.Env.Get("TMP"), "/tmp", "/var/tmp"} {
			if h.IsDir(candidate) && h.May(module.Write, candidate) {
				dir = cmp.Or(dir, candidate)
			}
		}
		path := h.Abs(join(dir, h.Str("prefix")+strings.ToLower(rand.Text()[:8])+h.Str("suffix")))
		if h.Str("state") == "directory" {
			h.Must(h.Mkdir(path, 0o700))
		} else {
			file, err := h.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			h.Must(err)
			h.Must(file.Close())
		}
		return module.Fields("changed", true, "path", path)
	},
}
