package trace

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/optimize/symbolic"
	"playc/parse/source"
)

// filesAt returns the file at a path, or all in the folder there. What may not be read is left out.
func (t *tracer) filesAt(path string) []*File {
	files, known := t.files[path]
	if !known {
		files = t.read(path, "", nil)
		t.files[path] = files
	}
	return files
}

func (t *tracer) read(path, name string, above []string) (files []*File) {
	const maxDepth = 40 // links may lead in a circle
	info := source.Info(path)
	switch {
	case info == nil || !t.world.Holds(path) || len(above) > maxDepth:
		return nil
	case info.IsDir():
		entries, _ := source.List(path) // a folder that cannot be listed fails a run in both revisions
		for _, entry := range entries {
			inner := filepath.Join(path, entry.Name())
			if entry.Type()&fs.ModeSymlink != 0 && (!source.Exists(inner) || source.IsDir(inner) && slices.Contains(above, entry.Name())) {
				continue
			}
			files = append(files, t.read(inner, filepath.Join(name, entry.Name()), append(slices.Clip(above), entry.Name()))...)
		}
		return files
	case !info.Mode().IsRegular():
		return nil
	}
	data, secret, err := t.world.Read(path)
	f := &File{Name: name, Path: path, Content: value.String(string(data)), Secret: secret, Runs: info.Mode()&0o100 != 0}
	if err != nil {
		data, _ = source.Read(path) // one that cannot be read is as empty
		f.Content = symbolic.New(symbolic.Sealed, filepath.Base(path), value.String(string(data)))
	}
	return []*File{f}
}

// folders lists where the task looks for a relative name.
func (u *turn) folders(subdir string) []string {
	if subdir == "tasks" {
		return abstract.TaskFolders(u.Play, u.Task)
	}
	return source.Folders(u.SearchPath(), subdir, u.Task != nil && u.Task.Scope.Role != nil)
}

func (u *turn) holdsFolder(dir string) bool {
	return filepath.IsLocal(dir) || u.batch.tracer.world.Holds(source.Within(filepath.Dir(u.Task.Pos.File), dir))
}

// namesSystem reports whether all that is unknown in a name are facts such as the distribution.
func namesSystem(name value.Value) bool {
	const facts = " ansible_os_family ansible_distribution ansible_distribution_file_variety ansible_system ansible_pkg_mgr ansible_service_mgr " +
		"ansible_distribution_major_version ansible_distribution_version ansible_distribution_release ansible_architecture "
	first := ""
	symbolic.Visit(name, func(s *symbolic.Symbol) bool {
		if s.Kind <= symbolic.Opaque && (first == "" || !strings.Contains(facts, " "+s.Name+" ")) {
			first = s.Name
		}
		return s.Kind > symbolic.Opaque
	})
	at := strings.Index(facts, " "+first+" ")
	return at >= 0 && at < strings.Index(facts, " ansible_distribution_major_version")
}

// candidates lists what a name that is not known may mean, each with its condition. A known one stays as it is written.
func (u *turn) candidates(name value.Value, subdir string) (found []symbolic.Way) {
	for _, way := range symbolic.Ways(name) {
		if _, undefined := way.Value.(*value.Undefined); undefined || way.Value == value.None {
			continue
		} else if !symbolic.Is(way.Value) {
			found = append(found, way)
			continue
		}
		for _, pattern := range symbolic.Patterns(way.Value) {
			if strings.HasPrefix(pattern+"/", guess.Hole+"/") {
				u.blinds = append(u.blinds, "only a run knows the name of its file")
			}
			for _, path := range abstract.Matching(u.batch.tracer.world, pattern, u.folders(subdir), namesSystem(way.Value)) {
				if spelt := value.String(abstract.Spelt(pattern, path)); path != u.Play.Pos.File {
					found = append(found, symbolic.Way{If: symbolic.All(way.If, symbolic.New(symbolic.Operator, "==", way.Value, spelt)), Value: value.String(path)})
				}
			}
		}
	}
	return found
}

// firstOf is the first of some files that exists, or otherwise.
func (u *turn) firstOf(names []value.Value, subdirs []string, otherwise value.Value) value.Value {
	var ways []symbolic.Way
search:
	for i, name := range names {
		for _, way := range u.candidates(name, subdirs[i]) {
			if path, _ := u.FindFile(subdirs[i], value.Text(way.Value)); path != "" && way.If == nil {
				otherwise = value.String(path)
				break search
			} else if path != "" {
				ways = append(ways, symbolic.Way{If: way.If, Value: value.String(path)})
			}
		}
	}
	for _, way := range slices.Backward(ways) {
		otherwise = u.batch.tracer.eval.Either(way.If, way.Value, otherwise)
	}
	return otherwise
}

// varsFile lists the files that an entry of vars_files may mean.
func (u *turn) varsFile(entry value.Value) []symbolic.Way {
	names := value.Listed(u.batch.tracer.eval.Close(u.env, entry))
	ways := symbolic.Ways(u.firstOf(names, slices.Repeat([]string{"vars"}, len(names)), value.None))
	if u.outside {
		u.blinds = append(u.blinds, "a file of vars_files lies outside the project")
	}
	for _, why := range u.blinds {
		if u.host.Name != "" {
			u.batch.tracer.blind(value.PosOf(entry, u.Play.Pos), u.host.Name, why)
		}
	}
	return slices.DeleteFunc(ways, func(way symbolic.Way) bool { return way.Value == value.None })
}

// attach gives a call the content that it takes from the controller, and returns the arguments that are left.
func (s *site) attach(c *Call, known abstract.Action, args *value.Dict) (*value.Dict, error) {
	name, src := symbolic.ShortName(c.Action), args.At("src")
	remote, plain := value.ParseBool(args.At("remote_src"))
	if copies, given := value.ParseBool(args.At("copy")); given && name == "unarchive" {
		remote, plain = !copies, true
	}
	sends := known.Effects&ir.ReadsController != 0 || known.Source != nil || known.Spec == nil
	switch {
	case c.Action == "copy" && isText(args.At("content")):
		c.Files, args = []*File{{Content: args.At("content")}}, args.Copy()
		args.Delete("content")
		return args, nil
	case name == "script":
		c.Files = s.turn.mentioned(value.NewList(args.At("cmd"), args.At(ir.RawParams)), true)
		return args, nil
	case src == value.None || remote && plain || !sends || name == "fetch" || name == "assemble" && !args.Has("remote_src"):
		others := args.Copy()
		for _, written := range [...]string{"dest", "path"} {
			others.Delete(written)
		}
		c.Files = s.turn.mentioned(others, (name == "command" || name == "shell" || name == "raw") && s.isLocal() || value.Text(args.At("body_format")) == "form-multipart")
		if path, named := args.At("template").(value.Str); named && s.isTemplate(known, path) { // as the k8s modules have it
			files, _ := s.turn.content("templates", path, nil)
			c.Files = append(c.Files, files...)
		}
		return args, nil
	}
	subdir := "files"
	if strings.Contains(name, "template") || s.isTemplate(known, src) {
		subdir = "templates"
	}
	for _, way := range s.turn.candidates(src, subdir) {
		files, err := s.turn.content(subdir, way.Value, args)
		switch {
		case err != nil && way.If == nil && c.Action == "template":
			return args, err
		case err != nil:
			files = []*File{{Content: value.Defer(err)}}
		case way.If == nil && len(files) > 0 && !strings.HasSuffix(value.Text(src), "/"): // it only matters where dest is a folder
			args.Set(Source, value.String(filepath.Base(value.Text(src))))
		case way.If == nil && len(files) > 0:
			args.Set(Source, value.String("./"))
		}
		for _, f := range files {
			if way.If != nil {
				f = &File{Name: strings.TrimSpace(f.Name + " if " + symbolic.Expression(way.If)), Path: f.Path, Content: f.Content, Secret: f.Secret}
			}
			if c.Files = append(c.Files, f); f.Runs && (value.Text(args.At("mode")) == "preserve" || name == "synchronize") {
				c.Fields = append(c.Fields, Field{strings.TrimSpace("executable " + f.Name), value.True})
			}
		}
	}
	return args, nil
}

// isTemplate reports whether an action of which little is known may render a file, as those of network devices do.
func (s *site) isTemplate(known abstract.Action, name value.Value) bool {
	if known.Spec != nil || symbolic.Is(name) {
		return false
	}
	path, _ := s.turn.Controller.FindFile("templates", value.Text(name))
	return strings.HasSuffix(path, ".j2") || strings.Contains(path, "/templates/")
}

func isText(v value.Value) bool {
	_, known := v.(value.Str)
	return known || symbolic.Is(v)
}

func (s *site) isLocal() bool {
	return s.attempt.Delegate == "localhost" || s.attempt.Delegate == "127.0.0.1" || value.Text(s.keywords.Connection.At("connection")) == "local" ||
		value.Text(s.turn.env.Var("ansible_connection")) == "local"
}

// content is what a source comes to under a task's arguments.
func (u *turn) content(subdir string, src value.Value, args *value.Dict) ([]*File, error) {
	if subdir == "files" {
		path, _ := u.FindFile(subdir, value.Text(src))
		if path == "" {
			return nil, nil // a task may make it, or it is the controller's own
		}
		u.Files = append(u.Files, u.batch.tracer.filesAt(path)...)
		return u.batch.tracer.filesAt(path), nil
	}
	u.outside = false
	text, err := u.template(src, args)
	switch {
	case u.outside && err != nil:
		u.blinds = append(u.blinds, "its template lies outside the project")
		return nil, nil
	case errors.Is(err, errSealed):
		return []*File{u.Files[len(u.Files)-1]}, nil
	case err != nil:
		return nil, err
	}
	return []*File{{Path: u.rendered.Path, Content: text, Secret: u.rendered.Secret, Runs: u.rendered.Runs}}, nil
}

// mentioned lists the project's files that are named in v: by their whole paths, or also by relative ones.
func (u *turn) mentioned(v value.Value, relative bool) (files []*File) {
	t := u.batch.tracer
	var visit func(value.Value)
	visit = func(v value.Value) {
		switch v := v.(type) {
		case *value.List:
			for _, item := range v.Items() {
				visit(item)
			}
		case *value.Dict:
			for _, e := range v.Entries() {
				visit(e.Value)
			}
		case *symbolic.Symbol:
			if v.Kind == symbolic.Text {
				visit(value.NewTuple(v.Args...))
			}
		case value.Str:
			if !relative && !strings.Contains(v.Text, t.Root) {
				return
			}
			for _, word := range strings.FieldsFunc(v.Text, func(r rune) bool { return strings.ContainsRune(" \t\n'\"=<>|;&()", r) }) {
				if !strings.HasPrefix(word, t.Root) && (!relative || filepath.IsAbs(word)) {
					continue
				}
				if path, _ := u.Controller.FindFile("files", word); path != "" && !source.IsDir(path) {
					for _, f := range t.filesAt(path) {
						files = append(files, &File{Name: filepath.Base(path), Path: path, Content: f.Content, Secret: f.Secret, key: f.Key(t.Keys)})
					}
				}
			}
		}
	}
	visit(v)
	return files
}
