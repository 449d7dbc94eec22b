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
	"playc/modules/module"
	"playc/vm"
)

type templateArgs struct {
	Src                 string      `type:"path" is:"required" doc:"The template."`
	Dest                string      `type:"path" is:"required" doc:"Where to put the text."`
	Backup              bool        `default:"false" is:"relayed" doc:"Keep the old file under a dated name."`
	Force               bool        `default:"true" is:"relayed" doc:"Replace a file that is there."`
	Validate            string      `is:"relayed" doc:"A command that must accept the new file, with '%s' for its path."`
	Follow              bool        `default:"false" is:"relayed" doc:"Write through a link at 'dest'."`
	DirectoryMode       value.Value `is:"relayed" doc:"Permissions for the folders that are made."`
	Checksum            string      `is:"relayed" doc:"The SHA-1 that the text must have."`
	RemoteSrc           bool        `default:"false" refused:"a template is always on the controller" doc:"As in copy."`
	LocalFollow         bool        `is:"inert" doc:"As in copy, where it concerns trees only."`
	Decrypt             bool        `default:"true" is:"inert" doc:"As in copy. A template that is a vault is always decrypted."`
	NewlineSequence     string      `default:"\\n" doc:"The line end to write."`
	BlockStartString    string      `default:"{%" doc:"What opens a statement."`
	BlockEndString      string      `default:"%}" doc:"What closes a statement."`
	VariableStartString string      `default:"{{" doc:"What opens an expression."`
	VariableEndString   string      `default:"}}" doc:"What closes an expression."`
	CommentStartString  string      `default:"{#" doc:"What opens a comment."`
	CommentEndString    string      `default:"#}" doc:"What closes a comment."`
	TrimBlocks          bool        `default:"true" doc:"Drop the newline after a statement."`
	LstripBlocks        bool        `default:"false" doc:"Drop the indentation before a statement."`
	OutputEncoding      string      `default:"utf-8" doc:"The encoding to write."`
}

var templateSpec = module.Spec{
	Name:  "ansible.builtin.template",
	Doc:   "Renders a Jinja template on the controller, and copies the text to the host.",
	Files: true, Check: true, Diff: true,
	Main: module.Takes[templateArgs]{},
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
	valid, err := module.Validate[templateArgs](&templateSpec, args)
	if err != nil {
		return nil, err
	}
	options := templateOptions(valid)
	if newline := options.Newline; newline != "" && newline != "\r" && newline != "\r\n" {
		return nil, action.Failf("newline_sequence needs to be one of: \n, \r or \r\n")
	}
	path, err := find(t, "templates", valid.Src)
	if err != nil {
		return nil, action.Failf("%w", err)
	}
	rendered, err := templating.Render(t.Env(), templating.File{Name: valid.Src, Path: path, Dest: valid.Dest}, options)
	if err != nil {
		return nil, err
	}
	text := ""
	if data, ok := rendered.(value.Bytes); ok {
		text = string(data)
	} else if rendered != value.None {
		if text, err = pystr.Encode(value.Text(rendered), cmp.Or(valid.OutputEncoding, "utf-8")); err != nil {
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
func templateOptions(args *templateArgs) vm.TemplateOptions {
	setting := func(text, usual string) string {
		if text == usual {
			return ""
		}
		return text
	}
	newline := strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace(args.NewlineSequence)
	if newline == "\n" {
		newline = ""
	}
	return vm.TemplateOptions{
		BlockStart: setting(args.BlockStartString, "{%"), BlockEnd: setting(args.BlockEndString, "%}"),
		VariableStart: setting(args.VariableStartString, "{{"), VariableEnd: setting(args.VariableEndString, "}}"),
		CommentStart: setting(args.CommentStartString, "{#"), CommentEnd: setting(args.CommentEndString, "#}"),
		Newline: newline, NoTrimBlocks: !args.TrimBlocks, LStripBlocks: args.LstripBlocks,
	}
}
