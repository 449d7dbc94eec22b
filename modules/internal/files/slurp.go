package files

import (
	"encoding/base64"
	"errors"
	"io"
	"io/fs"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/hashlib"
	"playc/modules/argspec"
	"playc/modules/module"
)

type slurpArgs struct {
	Src    string              `aliases:"path" type:"path" is:"required" doc:"The file to read."`
	Unless argspec.Opt[string] `name:"_unless"`
}

var slurpSpec = module.Spec{
	Name:   "ansible.builtin.slurp",
	Doc:    "Returns a file's content, in base64.",
	Check:  true,
	Result: &ir.Record{Name: "slurp", Fields: []ir.Field{{Name: "content", Type: ir.Str}, {Name: "source", Type: ir.Str}, {Name: "encoding", Type: ir.Str}}},
	Main:   module.Func[slurpArgs](runSlurp),
}

func runSlurp(h *module.Handle, args *slurpArgs) *value.Dict {
	source := args.Src
	refuse := func(msg, keyForFetch string) {
		if args.Unless.Given {
			h.Fail(msg+source, keyForFetch, true)
		}
		h.Fail(msg + source)
	}
	if info, err := h.Stat(source); err == nil && info.IsDir() {
		refuse("Source is a directory and must be a file: ", "_folder")
	} else if err == nil && (!info.IsRegular() || info.Size == 0) {
		h.NoProbe() // reading a pipe uses it up, and /proc changes by itself
	}
	file, err := h.Open(source)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		refuse("File not found: ", "_missing")
	case errors.Is(err, fs.ErrPermission):
		h.Fail("File is not readable: " + source)
	case err != nil:
		h.Fail("Unable to slurp file: "+source, "exception", module.ErrorText(err))
	}
	defer file.Close()
	if args.Unless.Given {
		return send(h, args, source, file)
	}
	content, err := module.ReadAll(file)
	h.Must(err)
	return module.Fields("content", base64.StdEncoding.EncodeToString(content), "source", source, "encoding", "base64")
}

func send(h *module.Handle, args *slurpArgs, source string, content io.Reader) *value.Dict {
	if known := args.Unless.V; known != "" && h.IsFile(source) {
		if sum, _ := h.Digest(source, "sha1"); sum == known {
			return module.Fields("source", source, "checksum", sum, "sent", false)
		}
	}
	info, err := h.Stat(source)
	h.Must(err)
	sum := hashlib.New("sha1")
	h.Must(h.Send(io.TeeReader(content, sum)))
	return module.Fields("source", source, "checksum", hexOf(sum), "sent", true, "mode", int(info.Perm()))
}
