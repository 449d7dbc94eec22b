package lower

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/kv"
	"playc/parse/playbook"
	"playc/parse/source"
)

var extensions = []string{".yml", ".yaml", ".json", ""}

// exists and hides ask once for each path, since a large project imports one file from hundreds of plays.
func (u *unit) exists(path string) bool {
	return once(&u.paths, path, func() bool { return source.Exists(path) || u.hides(path) })
}

func (u *unit) hides(path string) bool {
	return u.Hides != nil && once(&u.hidden, path, func() bool { return u.Hides(path) })
}

func once(answers *map[string]bool, path string, ask func() bool) bool {
	answer, known := (*answers)[path]
	if !known {
		if answer = ask(); *answers == nil {
			*answers = map[string]bool{}
		}
		(*answers)[path] = answer
	}
	return answer
}

func (u *unit) workDir() string {
	if u.cwd == "" {
		u.cwd = absolute(".")
	}
	return u.cwd
}

// located gives an error that has no line of its own the place that led to it.
func located(err error, pos diag.Pos) error {
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok && d.Pos.Line > 0 {
		return err
	}
	d := diag.Errorf(pos, "%w", err)
	d.Exit = diag.ExitCode(err)
	return d
}

// findTaskFile finds the file that an import or include names. In a role an
// import looks beside the importing file first, and an include in tasks/ first.
func findTaskFile(workDir, playDir string, scope *ir.Scope, name string, handlers, dynamic bool, exists, hides func(string) bool) string {
	var nearby []string
	for s := scope; s != nil; s = s.Parent {
		if s.Dir != "" && s.Role == scope.Role {
			nearby = append(nearby, s.Dir)
		}
	}
	subdir := "tasks"
	if handlers {
		subdir = "handlers"
	}
	first := min(1, len(nearby))
	dirs := slices.Concat(nearby[:first], []string{playDir}, nearby[first:])
	if role := scope.Role; role != nil {
		own := []string{filepath.Join(role.Path, subdir), filepath.Join(role.Path, "tasks"), role.Path}
		shared := []string{filepath.Join(workDir, subdir), filepath.Join(playDir, subdir), playDir}
		if dirs = slices.Concat(nearby, own, shared); dynamic {
			dirs = slices.Concat(own, shared, nearby)
		}
	}
	name = kv.Unquote(name)
	for i, dir := range dirs {
		switch path := source.Within(dir, name); {
		case !exists(path) || hides(path) && hides(dir):
		case dynamic && i == 0 && strings.HasPrefix(name, ".") && (scope.Role != nil || len(nearby) > 0) && exists(dir+"/"+name):
			return dir + "/" + name // the reference prints its first guess as it was written
		default:
			return path
		}
	}
	return source.Within(playDir, name)
}

// importTasks reads the file of an import_tasks, and hands its tasks to lower.
func (u *unit) importTasks(t *playbook.Task, parent *ir.Scope, handlers bool, lower func([]playbook.Node, *ir.Scope) error) error {
	leave, err := u.enter(t.Pos)
	if err != nil {
		return err
	}
	defer leave()
	scope := u.importScope(t, parent)
	name, err := u.staticText(scope, t.Args.At(ir.RawParams))
	if err != nil {
		return diag.Parsef(t.Pos, "Error when evaluating variable in import path: %w", err).
			WithHint("an import cannot use facts or inventory variables; use include_tasks, or set the variable in vars, vars_files or with -e")
	}
	path := findTaskFile(u.workDir(), u.play.Dir, parent, name, handlers, false, u.exists, u.hides)
	nodes, err := u.taskFile(path, handlers)
	if err != nil {
		return located(err, t.Pos)
	}
	if len(nodes) == 0 {
		u.Warn(diag.Warnf(t.Pos, "file %s is empty and had no tasks to include", path))
	}
	scope.Dir = filepath.Dir(path)
	return lower(nodes, scope)
}

// importScope holds what an import hands down to its tasks.
func (u *unit) importScope(t *playbook.Task, parent *ir.Scope) *ir.Scope {
	for name := range t.Keywords.All() {
		if playbook.FindKeyword(name).Inheritance == playbook.NotInherited {
			u.noEffect(t.Pos, name, t.Action.Text)
		}
	}
	return newScope(parent, &t.Header)
}

// roleFiles finds the files of one part of a role, such as tasks/main.yml. from is the
// name given for it, if any. Where folders is set, a folder of that name stands for its files.
func (u *unit) roleFiles(role *ir.Role, part, from string, folders bool) ([]string, error) {
	dir, name, order := filepath.Join(role.Path, part), "main", extensions
	if u.hides(dir) {
		if part != "tasks" && u.hides(role.Path) { // one mention of the role will do
			return nil, nil
		}
		return []string{filepath.Join(dir, "main.yml")}, nil
	} else if !u.exists(dir) {
		return nil, nil
	}
	if from != "" {
		name, order = from, []string{"", ".yml", ".yaml", ".json"}
	}
	for _, ext := range order {
		path := source.Within(dir, name+ext)
		isDir := u.exists(path) && source.IsDir(path) && !u.hides(path)
		switch {
		case isDir && !folders || !u.exists(path):
			continue
		case !strings.HasPrefix(path, dir+string(filepath.Separator)):
			return nil, diag.Parsef(role.Pos, "Failed loading '%s' for role (%s) as it is not inside the expected role path: '%s'", path, role.Name, dir)
		case isDir:
			return source.DataFiles(path, extensions)
		}
		return []string{path}, nil
	}
	if from != "" {
		missing := diag.Parsef(role.Pos, "Could not find specified file in role: %s/%s", part, from)
		missing.Cause = fs.ErrNotExist
		return nil, missing
	}
	return nil, nil
}

// roleVariables loads a role's defaults or vars.
func (u *unit) roleVariables(role *ir.Role, part, from string) (*value.Dict, error) {
	files, err := u.roleFiles(role, part, from, true)
	var all *value.Dict
	for _, file := range files {
		data, err := u.Files.Load(file)
		if err != nil {
			return nil, err
		}
		d, ok := data.(*value.Dict)
		switch {
		case !value.Truth(data):
		case !ok:
			return nil, diag.Parsef(diag.Pos{File: file}, "The %s file for role '%s' must contain a dictionary of variables", part, role.Name)
		default:
			all = u.Files.Combine(all, d)
		}
	}
	return all, err
}
