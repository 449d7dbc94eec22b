package transfer

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"playc/builtins/action"
	"playc/builtins/internal/templating"
	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pystr"
	"playc/modules"
	"playc/modules/argspec"
	"playc/modules/module"
	"playc/vm"
)

var templateSpec = module.Spec{
	Name:  "ansible.builtin.template",
	Doc:   "Renders a Jinja template on the controller, and copies the text to the host.",
	Files: true, Check: true, Diff: true,
	Params: []argspec.Param{
		{Name: "src", Type: argspec.Path, Required: true, Doc: "The template."},
		{Name: "dest", Type: argspec.Path, Required: true, Doc: "Where to put the text."},
		{Name: "backup", Type: argspec.Bool, Default: false, Doc: "Keep the old file under a dated name."},
		{Name: "force", Type: argspec.Bool, Default: true, Doc: "Replace a file that is there."},
		{Name: "validate", Doc: "A command that must accept the new file, with `%s` for its path."},
		{Name: "follow", Type: argspec.Bool, Default: false, Doc: "Write through a link at `dest`."},
		{Name: "directory_mode", Type: argspec.Raw, Doc: "Permissions for the folders that are made."},
		{Name: "checksum", Doc: "The SHA-1 that the text must have."},
		{Name: "remote_src", Type: argspec.Bool, Default: false, Refused: "a template is always on the controller", Doc: "As in copy."},
		{Name: "local_follow", Type: argspec.Bool, Doc: "As in copy, where it concerns trees only."},
		{Name: "decrypt", Type: argspec.Bool, Default: true, Doc: "As in copy. A template that is a vault is always decrypted."},
		{Name: "newline_sequence", Default: `\n`, Doc: "The line end to write."},
		{Name: "block_start_string", Default: "{%", Doc: "What opens a statement."},
		{Name: "block_end_string", Default: "%}", Doc: "What closes a statement."},
		{Name: "variable_start_string", Default: "{{", Doc: "What opens an expression."},
		{Name: "variable_end_string", Default: "}}", Doc: "What closes an expression."},
		{Name: "comment_start_string", Default: "{#", Doc: "What opens a comment."},
		{Name: "comment_end_string", Default: "#}", Doc: "What closes a comment."},
		{Name: "trim_blocks", Type: argspec.Bool, Default: true, Doc: "Drop the newline after a statement."},
		{Name: "lstrip_blocks", Type: argspec.Bool, Default: false, Doc: "Drop the indentation before a statement."},
		{Name: "output_encoding", Default: "utf-8", Doc: "The encoding to write."},
	},
	Result: &ir.Record{Name: "template", Fields: []ir.Field{
		{Name: "dest", Type: ir.Str}, {Name: "path", Type: ir.Str}, {Name: "src", Type: ir.Str}, {Name: "md5sum"}, {Name: "checksum"}, {Name: "backup_file", Type: ir.Str},
	}},
}

func runTemplate(t action.Task) (*value.Dict, error) {
	args := t.Args()
	if state, _ := args.Delete("state"); state != nil && state != value.None {
		return nil, action.Failf("'state' cannot be specified on a template")
	}
	if args.At("src") == value.None || args.At("dest") == value.None {
		return nil, action.Failf("src and dest are required")
	}
	valid, err := templateSpec.Validate(args)
	if err != nil {
		return nil, err
	}
	options := templateOptions(valid)
	if newline := options.Newline; newline != "" && newline != "\r" && newline != "\r\n" {
		return nil, action.Failf("newline_sequence needs to be one of: \n, \r or \r\n")
	}
	path, err := find(t, "templates", valid.Str("src"))
	if err != nil {
		return nil, action.Failf("%w", err)
	}
	rendered, err := templating.Render(t.Env(), templating.File{Name: valid.Str("src"), Path: path, Dest: valid.Str("dest")}, options)
	if err != nil {
		return nil, err
	}
	text := ""
	if data, ok := rendered.(value.Bytes); ok {
		text = string(data)
	} else if rendered != value.None {
		if text, err = pystr.Encode(value.Text(rendered), cmp.Or(valid.Str("output_encoding"), "utf-8")); err != nil {
			return nil, err
		}
	}
	perm := 0
	if info, err := os.Stat(path); err == nil {
		perm = permissions(info)
	}
	var m manifest
	m.addBytes([]byte(text), true)
	m.name(filepath.Base(path), path, perm)
	copySpec, shared := modules.Find(copyName), value.NewDict(args.Len()+1)
	for name, v := range args.All() {
		if copySpec.Param(name) != nil {
			shared.Set(name, v)
		}
	}
	return m.deliver(t, shared)
}

// templateOptions leaves each default as the zero value, so that equal settings share compiled templates.
func templateOptions(args module.Args) vm.TemplateOptions {
	setting := func(name string) string {
		if text := args.Str(name); text != templateSpec.Param(name).Default {
			return text
		}
		return ""
	}
	newline := strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace(setting("newline_sequence"))
	if newline == "\n" {
		newline = ""
	}
	return vm.TemplateOptions{
		BlockStart: setting("block_start_string"), BlockEnd: setting("block_end_string"),
		VariableStart: setting("variable_start_string"), VariableEnd: setting("variable_end_string"),
		CommentStart: setting("comment_start_string"), CommentEnd: setting("comment_end_string"),
		Newline: newline, NoTrimBlocks: !args.Bool("trim_blocks"), LStripBlocks: args.Bool("lstrip_blocks"),
	}
}
