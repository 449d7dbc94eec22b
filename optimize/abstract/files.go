package abstract

import (
	"path/filepath"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/parse/source"
	"playc/vm"
)

// searched lists the folders in which a relative name is looked for.
func (w *Walker) searched(subdir string, path []string) []string {
	return source.Folders(path, subdir, w.Task != nil && w.Task.Scope.Role != nil)
}

var holesToGlob = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", guess.Hole, "*")

// find lists the files that a name, which may have holes, can mean. A hole never stands for a folder.
func (w *Walker) find(name string, dirs []string) []string {
	found := Matching(w.walk.World, name, dirs, true)
	if len(found) < 2 {
		return found
	}
	first := found[0] // further out, a name for variables may fit tasks too
	return slices.DeleteFunc(found, func(path string) bool {
		return filepath.Dir(path) != filepath.Dir(first) && w.holdsList(path) != w.holdsList(first)
	})
}

func (w *Walker) holdsList(path string) bool {
	if !isYAML(path) {
		return false
	}
	data, _ := w.walk.World.Load(path) // whoever uses the file reports that
	_, isList := data.(*value.List)
	return isList
}

func isYAML(path string) bool { return filepath.Ext(path) == ".yml" || filepath.Ext(path) == ".yaml" }

const systems = "aix alma alpine amazon arch centos darwin debian dragonfly fedora flatcar freebsd gentoo linux mac netbsd openbsd opensuse " +
	"openeuler oracle raspbian redhat rhel rocky scientific sles solaris sunos suse ubuntu void windows " +
	"apt apk dnf yum zypper pacman systemd sysvinit openrc upstart"

func stem(name string) string { return strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)) }

// saysLittle is true of a file's name that is all holes.
func saysLittle(name string) bool { return strings.Trim(stem(name), guess.Hole+"-_.") == "" }

// plausible keeps a name that is all holes from matching every file in its folder.
// Such a name is nearly always made of facts about the system.
func plausible(name, path string) bool {
	if !saysLittle(name) {
		return true
	}
	for system := range strings.FieldsSeq(systems) {
		if strings.HasPrefix(strings.ToLower(stem(path)), system) {
			return true
		}
	}
	return false
}

// firstFound lists the files that may be the first of names to exist. It is exact if nothing was unknown up to there.
func (w *Walker) firstFound(names []value.Value, paths, dirs []string) (found []string, exact bool) {
	exact = true
	for _, path := range paths {
		for _, name := range names {
			if w.guards(name); guess.IsMissing(name) {
				continue
			}
			known := guess.IsKnown(name) && !strings.Contains(path, guess.Hole)
			exact = exact && known
			for _, text := range guess.Texts(name) {
				if !filepath.IsAbs(text) {
					text = filepath.Join(path, text)
				}
				matches := w.find(text, dirs)
				if found = append(found, matches...); known && len(matches) > 0 {
					slices.Sort(found)
					return slices.Compact(found), exact
				}
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found), exact
}

func (w *Walker) lookupFirstFound(terms []value.Value, named *value.Dict, pos diag.Pos) value.Value {
	var names []value.Value
	var paths []string
	skip := named.Has("errors")
	var gather func(value.Value)
	gather = func(term value.Value) {
		switch term := term.(type) {
		case *value.List:
			for _, item := range term.Items() {
				gather(item)
			}
		case *value.Dict:
			gather(term.At("files"))
			for _, path := range value.Listed(term.At("paths")) {
				paths = append(paths, guess.Concat(ir.Str, path).Texts...)
			}
			skips, _ := value.ParseBool(term.At("skip"))
			skip = skip || skips || guess.IsUnknown(term.At("skip"))
		case value.NoneType:
		default:
			names = append(names, term)
		}
	}
	gather(value.NewList(value.NewList(terms...), w.Expand(named.Copy())))
	if paths == nil {
		paths = []string{""}
	}
	subdir := "files"
	if w.Task != nil && strings.Contains(w.Task.Action, "template") {
		subdir = "templates"
	} else if w.Task != nil && strings.Contains(w.Task.Action, "var") {
		subdir = "vars"
	}
	found, exact := w.firstFound(names, paths, w.searched(subdir, w.Place.SearchPath()))
	var result value.Value = &guess.Unknown{Type: ir.Str, Texts: found}
	switch {
	case exact && len(found) == 1:
		result = value.String(found[0])
	case (exact || len(found) == 0) && named.Has("errors") && !named.Has("wantlist"):
		return guess.Of(ir.Any) // null, where nothing is found
	case exact && skip:
		return value.NewList()
	case exact && !slices.ContainsFunc(names, func(name value.Value) bool { return strings.ContainsAny(value.Text(name), ",;:~") }):
		w.tell(NotFound{What: FirstFound, Name: spelt(names), Pos: pos})
	case skip && len(found) == 0 && !slices.ContainsFunc(names, func(name value.Value) bool { return guess.Texts(name) == nil }):
		return value.NewList()
	}
	if named.Has("wantlist") {
		return value.NewList(result)
	}
	return result
}

// spelt writes names for a person to read.
func spelt(names []value.Value) string {
	var all []string
	for _, name := range names {
		for _, text := range guess.Concat(ir.Str, name).Texts {
			all = append(all, "'"+guess.Spell(text)+"'")
		}
	}
	return strings.Join(all, " or ")
}

// candidates lists the files that name may mean. It is exact if name is known.
func (w *Walker) candidates(name value.Value, dirs []string) (found []string, exact bool) {
	for _, text := range guess.Texts(name) {
		found = append(found, w.find(text, dirs)...)
	}
	slices.Sort(found)
	return slices.Compact(found), guess.IsKnown(name)
}

// isLiteral reports whether the author wrote v in the task as it stands.
func (w *Walker) isLiteral(v value.Value) bool {
	s, ok := v.(value.Str)
	return ok && w.Task != nil && slices.ContainsFunc(w.Task.Args.Entries(), func(e value.Entry) bool {
		written, ok := e.Value.(value.Str)
		return ok && written.Text == s.Text
	})
}

// needFile finds a file on the controller, and tells of it if it is certainly not in the project.
func (w *Walker) needFile(name value.Value, what Sought, pos diag.Pos) []string {
	dirs := w.searched([...]string{Template: "templates", File: "files", Variables: "vars"}[what], w.Place.SearchPath())
	found, exact := w.candidates(name, dirs)
	text := value.Text(name)
	if !exact || len(found) > 0 || guess.Texts(name) == nil || text == "" || !w.inProject(text) || w.mayBeWritten(text) {
		return found
	}
	w.tell(NotFound{what, text, dirs, w.isLiteral(name), pos})
	return nil
}

// inProject is false for a path that depends on the machine that runs the playbook.
func (w *Walker) inProject(path string) bool {
	if !filepath.IsAbs(path) {
		return !strings.HasPrefix(path, "~") && !strings.Contains(path, "://")
	}
	return w.Task != nil && w.Task.Scope.Role != nil && strings.HasPrefix(path, w.Task.Scope.Role.Path+string(filepath.Separator))
}

// mayBeWritten reports whether an earlier task may have made the file on the controller.
func (w *Walker) mayBeWritten(path string) bool {
	return slices.ContainsFunc(w.walk.written, func(text string) bool { return strings.Contains(text, filepath.Base(path)) })
}

// needTemplate walks each template file that name may mean.
func (w *Walker) needTemplate(name value.Value, pos diag.Pos, options vm.TemplateOptions, extra *value.Dict) value.Value {
	var results []value.Value
	found := w.needFile(name, Template, pos)
	if !guess.IsKnown(name) {
		// It may be meant for other variables than these, so only its text is judged.
		w.frames = append(w.frames, &frame{outer: dead})
		defer func() { w.frames = w.frames[:len(w.frames)-1] }()
	}
	for _, path := range found {
		if result := w.templateFile(nil, path, options, extra); guess.IsKnown(name) {
			results = append(results, result)
		}
	}
	return guess.Derive(ir.Any, results...)
}

// variablesIn loads a file of variables. It gives nil if the file does not load.
func (w *Walker) variablesIn(path string, pos diag.Pos) *value.Dict {
	data, err := w.walk.World.Load(path)
	if err != nil {
		w.failedToLoad(err, pos)
		return nil
	}
	vars := value.NewDict(0)
	for _, part := range value.Listed(data) {
		d, _ := part.(*value.Dict)
		w.tell(Loads{d})
		vars.Update(d)
	}
	return vars
}

func (w *Walker) failedToLoad(err error, pos diag.Pos) {
	w.tell(LoadFails{err, pos})
	w.Host.Open = true
}

// unfollowed gives up on a file. From there on, any variable may be defined.
func (w *Walker) unfollowed(pos diag.Pos, what Sought, name string) {
	if w.Now() != dead || w.Remote {
		w.tell(Unfollowed{What: what, Name: name, Pos: pos})
		w.Host.Open = true
	}
}

// FilesNamed lists the files that the src of a copy or a template task means.
func (w *Walker) FilesNamed(name string) []string {
	subdir := "files"
	if w.Builtin() == "template" {
		subdir = "templates"
	}
	return w.find(name, w.searched(subdir, w.Place.SearchPath()))
}
