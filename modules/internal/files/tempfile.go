package files

import (
	"cmp"
	"crypto/rand"
	"os"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
)

type tempfileArgs struct {
	State  string `default:"file" choices:"file|directory" doc:"What to make."`
	Path   string `type:"path" doc:"The folder to make it in. By default, the one for temporary files."`
	Prefix string `default:"ansible." doc:"The start of the name."`
	Suffix string `default:"" doc:"The end of the name."`
}

var tempfileSpec = module.Spec{
	Name:   "ansible.builtin.tempfile",
	Doc:    "Makes a private file or folder with a name of its own.",
	Result: &ir.Record{Name: "tempfile", Fields: []ir.Field{{Name: "path", Type: ir.Str}}},
	Main: module.Func[tempfileArgs](func(h *module.Handle, args *tempfileArgs) *value.Dict {
		dir := args.Path
		for _, candidate := range [...]string{h.Env.Get("TMPDIR"), h.Env.Get("TEMP"), h.Env.Get("TMP"), "/tmp", "/var/tmp"} {
			if h.IsDir(candidate) && h.May(module.Write, candidate) {
				dir = cmp.Or(dir, candidate)
			}
		}
		path := h.Abs(join(dir, args.Prefix+strings.ToLower(rand.Text()[:8])+args.Suffix))
		if args.State == "directory" {
			h.Must(h.Mkdir(path, 0o700))
		} else {
			file, err := h.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			h.Must(err)
			h.Must(file.Close())
		}
		return module.Fields("changed", true, "path", path)
	}),
}
