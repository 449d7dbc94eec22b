package lookups

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playc/builtins/internal/define"
	"playc/builtins/internal/paths"
	"playc/builtins/internal/templating"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/ir/value/pystr"
	"playc/vm"
)

func find(env vm.Env, subdir, name string) (string, error) {
	path, tried := env.Controller().FindFile(subdir, name)
	if path == "" {
		return "", diag.Formerly(fmt.Errorf("Unable to access the file '%s': File not found. Tried %s", name, cmp.Or(strings.Join(tried, ", "), name)),
			"could not locate file in lookup: %s: file not found (No such file or directory)", name)
	}
	return path, nil
}

// readText finds a file, and decrypts it if it is a vault.
func readText(env vm.Env, name string) (string, error) {
	path, err := find(env, "files", name)
	if err != nil {
		return "", err
	}
	content, err := env.Controller().ReadFile(path)
	return string(content), err
}

// readEncoded reads the option `file` in the option `encoding`.
func readEncoded(env vm.Env, o define.Options, decode func(data, encoding string) (string, error)) (string, error) {
	data, err := readText(env, o.Text("file"))
	if err != nil {
		return "", err
	}
	text, err := decode(data, o.Text("encoding"))
	if err != nil {
		return "", fmt.Errorf("%s: %w. Give the file's own encoding", o.Text("file"), err)
	}
	return text, nil
}

func unvault(env vm.Env, name string, _ define.Options) ([]value.Value, error) {
	text, err := readText(env, name)
	return single(text), err
}

func file(env vm.Env, name string, o define.Options) ([]value.Value, error) {
	text, err := readText(env, name)
	if o.Bool("lstrip") {
		text = strings.TrimLeftFunc(text, pystr.IsSpace)
	}
	if o.Bool("rstrip") {
		text = strings.TrimRightFunc(text, pystr.IsSpace)
	}
	return single(text), err
}

func template(env vm.Env, name string, o define.Options) ([]value.Value, error) {
	path, err := find(env, "templates", name)
	if err != nil {
		return nil, err
	}
	reread := env.Dialect().Has(ir.TextResults) && o.Bool("convert_data")
	rendered, err := templating.Render(env, templating.File{Name: name, Path: path, Vars: o.Dict("template_vars")}, vm.TemplateOptions{
		VariableStart: o.Text("variable_start_string"), VariableEnd: o.Text("variable_end_string"),
		CommentStart: o.Text("comment_start_string"), CommentEnd: o.Text("comment_end_string"),
		NoTrimBlocks: !o.Bool("trim_blocks"), Reread: reread,
	})
	if s, ok := rendered.(value.Str); ok && env.Dialect().Rereads() && !reread {
		rendered = value.Str{Text: s.Text, Final: true}
	}
	return []value.Value{rendered}, err
}

// fileGlob gives the matches in the first folder that has any. Only the last part of the pattern is one.
func fileGlob(env vm.Env, pattern string, _ define.Options) ([]value.Value, error) {
	var folders []string
	if within := pypath.Dir(pattern); within == "" {
		for _, folder := range env.Controller().SearchPath() {
			folders = append(folders, pypath.Join(folder, "files"), folder)
		}
	} else if folder, _ := env.Controller().FindFile("files", within); folder != "" {
		folders = []string{folder}
	} else {
		define.Warn(env, diag.Warning, "Unable to find '%s' in expected paths", within)
	}
	for _, folder := range folders {
		if found := paths.Files(pypath.Join(folder, pypath.Base(pattern))); len(found) > 0 {
			return value.Strings(found).Items(), nil
		}
	}
	return nil, nil
}

// search gathers the candidates of first_found.
type search struct {
	options    define.Options // those of the latest dictionary among the terms hold for the terms after it
	inLoop     bool
	candidates []string
}

func firstFound(env vm.Env, terms define.Rest, o define.Options) ([]value.Value, error) {
	s, subdir := search{options: o, inLoop: o.IsSet("with_action")}, ""
	if s.inLoop {
		subdir = "files"
		for _, kind := range [...]string{"var", "template"} {
			if strings.Contains(o.Text("with_action"), kind) {
				subdir = kind + "s"
			}
		}
	}
	if len(terms) == 0 {
		terms = o.List("files")
	}
	if err := cmp.Or(define.Defined(o.Value("skip")), s.add(terms), o.Err()); err != nil {
		return nil, err
	}
	for _, candidate := range s.candidates {
		if path, _ := env.Controller().FindFile(subdir, candidate); path != "" {
			path, err := filepath.Abs(path)
			return single(path), err
		}
	}
	if s.options.Bool("skip") {
		return nil, nil
	}
	return nil, diag.Errorf(diag.Pos{}, "No file was found when using first_found.").
		WithHint("it tried %s; set skip=true to go on without one", cmp.Or(strings.Join(s.candidates, ", "), "nothing"))
}

// passesOver reports whether v is undefined in a loop, where that only rules a candidate out.
func (s *search) passesOver(v value.Value) bool {
	undefined, ok := v.(*value.Undefined)
	return ok && s.inLoop && !undefined.Broken
}

func (s *search) add(terms []value.Value) error {
	for _, term := range terms {
		var err error
		switch t := term.(type) {
		case *value.List:
			err = s.add(t.Items())
		case *value.Dict:
			err = s.addOptions(t)
		case value.Str:
			err = s.addFiles([]value.Value{t})
		default:
			if !s.passesOver(term) {
				err = define.Mismatch("a string, a dictionary or a list", term)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *search) addOptions(term *value.Dict) error {
	options := value.NewDict(3)
	for name, v := range term.All() {
		if s.options.Has(name) && !s.passesOver(v) {
			options.Set(name, v)
		}
	}
	s.options = s.options.Defaults().With(options)
	return s.addFiles(s.options.List("files"))
}

func (s *search) addFiles(files []value.Value) error {
	names, namesErr := s.split(files, ",;")
	folders, foldersErr := s.split(s.options.List("paths"), ",:;")
	if len(folders) == 0 {
		folders = []string{""}
	}
	for _, folder := range folders {
		for _, name := range names {
			s.candidates = append(s.candidates, pypath.Join(folder, name))
		}
	}
	return errors.Join(namesErr, foldersErr)
}

func (s *search) split(items []value.Value, separators string) (parts []string, err error) {
	for _, item := range slices.DeleteFunc(slices.Clone(items), s.passesOver) {
		var more []string
		switch item := item.(type) {
		case *value.List:
			more, err = s.split(item.Items(), separators)
		case value.Str:
			for _, separator := range separators[1:] {
				item.Text = strings.ReplaceAll(item.Text, string(separator), separators[:1])
			}
			more = strings.Split(item.Text, separators[:1])
		default:
			err = define.Mismatch("a path", item)
		}
		if err != nil {
			return nil, err
		}
		parts = append(parts, more...)
	}
	return parts, nil
}
