package inputs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playc/builtins/action"
	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyre"
	"playc/modules/module"
	"playc/parse/vault"
	"playc/vm"
)

var includeVars = action.Action{
	Name: "ansible.builtin.include_vars", Spec: &includeVarsSpec, Local: true,
	Effects: ir.ReadsController | ir.ReadsVariables,
	Run:     runIncludeVars,
}

type includeVarsArgs struct {
	File                    string      `doc:"The file, looked for in vars/ and beside the task's file and the playbook."`
	RawParams               string      `name:"_raw_params" doc:"The file, given as bare text."`
	Name                    string      `doc:"Put the variables into one dict of this name."`
	HashBehaviour           string      `choices:"replace|merge" doc:"Whether a dict is merged into an existing variable."`
	Dir                     string      `doc:"A folder to load in sorted order, below the role's vars/ or beside the task's file."`
	Depth                   int         `default:"0" doc:"How many levels of the folder to load; 0 for all."`
	FilesMatching           string      `doc:"Load only the files whose names match this regular expression."`
	IgnoreFiles             value.Value `doc:"Regular expressions for the ends of names to leave out."`
	Extensions              []string    `default:"['yaml', 'yml', 'json']" doc:"The extensions that the folder's files may have."`
	IgnoreUnknownExtensions bool        `default:"false" doc:"Leave out other files instead of failing."`
}

var includeVarsSpec = module.Spec{
	Name: "ansible.builtin.include_vars", FreeForm: true, Check: true,
	Doc:  "Load variables from a YAML or JSON file, or from a folder of them, while the play runs.",
	Main: module.Takes[includeVarsArgs]{},
	Result: &ir.Record{Name: "include_vars", Fields: []ir.Field{
		{Name: "ansible_facts", Type: ir.Dict, Doc: "The variables."},
		{Name: "ansible_included_var_files", Type: ir.Strs, Doc: "The files that were loaded."},
		{Name: "message", Type: ir.Str, Doc: "Why loading failed."},
	}},
}

// varsLoad gathers the files of one include_vars.
type varsLoad struct {
	controller vm.Controller
	args       *includeVarsArgs
	vars       *value.Dict
	files      []string
	secret     bool
}

// loadFailure is a failure that the reference reports under `message`, beside what was loaded.
type loadFailure struct{ error }

func runIncludeVars(t action.Task) (*value.Dict, error) {
	given := t.Args()
	if (given.Has("file") || given.Has("_raw_params")) &&
		slices.ContainsFunc([]string{"dir", "depth", "files_matching", "ignore_files", "extensions", "ignore_unknown_extensions"}, given.Has) {
		return nil, errors.New("You are mixing file only and dir only arguments, these are incompatible")
	}
	for name := range given.All() {
		if includeVarsSpec.Param(name) == nil {
			return nil, fmt.Errorf("%s is not a valid option in include_vars", name)
		}
	}
	args, err := module.Validate[includeVarsArgs](&includeVarsSpec, given)
	if err != nil {
		return nil, err
	}
	l := varsLoad{controller: t.Env().Controller(), args: args, vars: value.NewDict(0)}
	if dir := args.Dir; dir != "" {
		err = l.loadDir(rootOf(dir, t.Info()))
	} else {
		err = l.loadNamed(cmp.Or(args.File, strings.TrimRight(args.RawParams, "\n")))
	}
	if name := args.Name; name != "" {
		l.vars = value.NewDict(1).Set(name, l.vars)
	}
	result := module.Fields("ansible_included_var_files", l.files, "changed", false)
	if failure, ok := errors.AsType[loadFailure](err); ok {
		module.Add(result, "failed", true, "message", failure.Error())
	} else if err != nil {
		return nil, err
	} else if args.HashBehaviour == "merge" {
		for _, e := range slices.Clone(l.vars.Entries()) {
			if existing, ok := t.Env().Variables().Lookup(value.Text(e.Key)); ok {
				l.vars.Put(e.Key, mergeDeep(existing, e.Value))
			}
		}
	}
	if l.secret {
		result.Set("_ansible_no_log", value.True)
	}
	return result.Set("ansible_facts", l.vars), nil
}

func mergeDeep(low, high value.Value) value.Value {
	below, lowIsDict := low.(*value.Dict)
	above, highIsDict := high.(*value.Dict)
	if !lowIsDict || !highIsDict {
		return high
	}
	merged := below.Copy()
	for _, e := range above.Entries() {
		old, _ := below.Lookup(e.Key)
		merged.Put(e.Key, mergeDeep(old, e.Value))
	}
	return merged
}

// rootOf places a relative dir: below the role's vars/, or else beside the task's file.
func rootOf(dir string, task *ir.Task) string {
	var role *ir.Role
	for scope := task.Scope; scope != nil && role == nil; scope = scope.Parent {
		role = scope.Role
	}
	switch first, _, _ := strings.Cut(dir, "/"); {
	case filepath.IsAbs(dir):
		return dir
	case role == nil:
		return filepath.Dir(task.Pos.File) + "/" + dir
	case first != "vars":
		return role.Path + "/vars/" + dir
	}
	if _, err := os.Stat(role.Path + "/" + dir); err == nil {
		return role.Path + "/" + dir
	}
	return dir
}

func (l *varsLoad) loadNamed(name string) error {
	if name == "" {
		return loadFailure{errors.New("Could not find file on the Ansible Controller.\n" +
			"If you are using a module and expect the file to exist on the remote, see the remote_src option")}
	}
	path, tried := l.controller.FindFile("vars", name)
	if path == "" {
		return loadFailure{action.NotFound(name, tried)}
	}
	if err := l.loadFile(path); err != nil {
		return loadFailure{err}
	}
	return nil
}

func (l *varsLoad) loadFile(path string) error {
	data, err := l.controller.LoadData(path)
	if err != nil {
		return err
	}
	l.secret = l.secret || isVault(path)
	vars, ok := data.(*value.Dict)
	if !ok && data != value.None {
		return loadFailure{fmt.Errorf("%s must be stored as a dictionary/hash", value.Repr(value.String(path)))}
	}
	l.vars.Update(vars)
	l.files = append(l.files, path)
	return nil
}

func isVault(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 32))
	return vault.IsEncrypted(start)
}

func (l *varsLoad) loadDir(root string) error {
	if info, err := os.Stat(root); err != nil {
		return loadFailure{fmt.Errorf("%s directory does not exist", root)}
	} else if !info.IsDir() {
		return loadFailure{fmt.Errorf("%s is not a directory", root)}
	}
	var found []dirFile
	if err := listDir(strings.TrimRight(root, "/"), l.args.Depth, &found); err != nil {
		return err
	}
	slices.SortStableFunc(found, func(a, b dirFile) int { return strings.Compare(a.dir, b.dir) })
	extensions := l.args.Extensions
	for _, file := range found {
		path := file.dir + "/" + file.name
		known := slices.Contains(extensions, strings.TrimPrefix(filepath.Ext(strings.TrimLeft(file.name, ".")), "."))
		wanted, err := l.wants(file.name)
		switch {
		case err != nil || !wanted:
		case known:
			err = l.loadFile(path)
		case !l.args.IgnoreUnknownExtensions:
			err = loadFailure{fmt.Errorf("%s does not have a valid extension: %s", value.Repr(value.String(path)), strings.Join(extensions, ", "))}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type dirFile struct{ dir, name string }

// listDir follows links. A depth of 1 is the folder's own files, and 0 has no limit.
func listDir(dir string, depth int, found *[]dirFile) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		switch info, err := os.Stat(dir + "/" + entry.Name()); {
		case err != nil: // a dangling link, or one too many
		case !info.IsDir():
			*found = append(*found, dirFile{dir, entry.Name()})
		case depth != 1:
			if err := listDir(dir+"/"+entry.Name(), max(0, depth-1), found); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *varsLoad) wants(name string) (bool, error) {
	if matches, err := search(l.args.FilesMatching, name); !matches {
		return false, err
	}
	var ignored []string
	listed, _ := l.args.IgnoreFiles.(*value.List)
	for _, pattern := range listed.Items() {
		ignored = append(ignored, value.Text(pattern))
	}
	if words, ok := l.args.IgnoreFiles.(value.Str); ok {
		ignored = strings.Fields(words.Text)
	}
	for _, pattern := range ignored {
		if matches, err := search(pattern+"$", name); matches || err != nil {
			return false, err
		}
	}
	return true, nil
}

func search(pattern, text string) (bool, error) {
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return false, fmt.Errorf("Invalid regular expression: '%s': %w", pattern, err)
	}
	m, err := re.Search(text)
	return m != nil, err
}
