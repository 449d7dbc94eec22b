package abstract

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/optimize/abstract/guess"
	"playc/vm/play"
)

// includeKey is one thing that one task includes.
type includeKey struct {
	task    diag.Pos
	name    string
	watched bool
}

func (w *Walker) includeTasks(args *value.Dict) {
	name, task := args.At(ir.RawParams), w.Task
	pos := PosOf(task.Args.At(ir.RawParams), task.Pos)
	dirs := TaskFolders(w.Play, task)
	if text, ok := guess.Text(name); ok {
		name = value.String(lower.IncludedFile(w.Play, task, text))
	}
	found, exact := w.candidates(name, dirs)
	if slices.ContainsFunc(guess.Texts(name), func(text string) bool { return strings.Contains(text, guess.Hole) }) { // it may also fit a playbook further out
		found = slices.DeleteFunc(found, func(path string) bool { return !strings.HasPrefix(path, dirs[0]+"/") && !w.holdsTasks(path) })
	}
	switch written := args.At(ir.RawParams); {
	case len(found) > 0:
	case exact && w.inProject(value.Text(written)):
		if !w.mayBeWritten(value.Text(written)) {
			w.tell(NotFound{Tasks, value.Text(written), dirs, w.isLiteral(written), pos})
		} else if w.Now() != dead {
			w.tell(Unfollowed{What: Tasks, Name: spelt([]value.Value{written}), Pos: pos, Guessed: true})
		}
		w.Host.Open = w.Host.Open || w.Now() != dead
	default:
		w.guessing(pos, spelt([]value.Value{written}), func() bool { return w.guessFiles(name, dirs, args) })
	}
	for _, path := range found {
		w.followFile(path, exact, args)
	}
	if len(found) > 0 && !exact && slices.ContainsFunc(guess.Texts(name), saysLittle) && !w.namesSystem() {
		w.guessing(pos, spelt([]value.Value{name}), func() bool { return w.guessFiles(name, dirs, args) })
	}
}

// namesSystem reports whether the task's arguments are made of facts.
func (w *Walker) namesSystem() bool {
	return strings.Contains(value.Text(w.Task.Args.At(ir.RawParams)), "ansible_")
}

func (w *Walker) includeRole(args *value.Dict) {
	if args = args.Copy(); !guess.IsKnown(args.At("apply")) || value.IsLazy(args.At("apply")) {
		args.Delete("apply")
	}
	given := cmp.Or(named(args, "name"), args.At("role"))
	args.Delete("role")
	if args.Set("name", given); guess.IsKnown(args) {
		w.followRole(true, args)
		return
	}
	names := w.roleCandidates(given)
	if args.Set("name", value.None); len(names) == 0 || !guess.IsKnown(args) {
		w.guessing(w.Task.Pos, "the role "+spelt([]value.Value{given}), func() bool { return w.guessRoles(given, args) })
		return
	}
	for _, name := range names {
		w.followRole(false, args.Copy().Set("name", value.String(name)))
	}
}

func (w *Walker) followRole(exact bool, args *value.Dict) {
	name := value.Text(args.At("name"))
	if from := args.At("tasks_from"); from != value.None {
		name += "/" + value.Text(from)
	}
	w.follow(name, exact, args, func(items []*value.Dict) (*lower.Included, error) { return w.stage.IncludeRole(w.Task, args, items) })
}

// roleCandidates lists the roles that a name such as "cloud-{{ provider }}" may mean. It gives none if some spelling of the name says nothing.
func (w *Walker) roleCandidates(name value.Value) (names []string) {
	for _, text := range guess.Texts(name) {
		if !strings.Contains(text, guess.Hole) {
			names = append(names, text)
			continue
		} else if strings.Trim(text, guess.Hole+"-_./") == "" {
			return nil
		}
		for role := range w.rolesLike(text) {
			names = append(names, role)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// rolesLike yields the name and folder of each role that a pattern fits: beside the playbook or the including role, or in the roles path.
func (w *Walker) rolesLike(pattern string) iter.Seq2[string, string] {
	dirs := append([]string{filepath.Join(w.Play.Dir, "roles")}, w.walk.RolesPath...)
	if role := w.Task.Scope.Role; role != nil {
		dirs = append(dirs, filepath.Dir(role.Path))
	}
	return func(yield func(string, string) bool) {
		for _, dir := range dirs {
			for _, tasks := range w.walk.World.Files(holesToGlob.Replace(filepath.Join(dir, pattern, "tasks"))) {
				if !yield(strings.TrimPrefix(filepath.Dir(tasks), filepath.Clean(dir)+string(filepath.Separator)), filepath.Dir(tasks)) {
					return
				}
			}
		}
	}
}

func named(args *value.Dict, name string) value.Value {
	v, _ := args.Get(name)
	return v
}

// follow loads what an include brings in, and makes it a target. If it is one candidate among several, it only may run.
// What only dead code includes is walked at once.
func (w *Walker) follow(name string, exact bool, args *value.Dict, compile func(items []*value.Dict) (*lower.Included, error)) {
	key, r := includeKey{w.Task.Pos, name, w.IsWatched()}, w.Now()
	if !exact {
		r = max(r, maybe)
	}
	if !exact && r == dead && !w.Remote {
		key.task = diag.Pos{} // a guess shows the same from every task
	}
	first := !w.walk.followed[key]
	// A file that includes itself is walked twice, which shows what the second round reads.
	if r == dead && !first && !w.Remote || count(w.Includes, name) > 1 || !exact && slices.Contains(w.Includes, name) {
		return
	}
	if w.walk.budget < 0 || len(w.Includes) > maxDepth {
		w.unfollowed(w.Task.Pos, Tasks, "'"+name+"'")
		return
	}
	w.walk.followed[key] = true
	items := append(slices.Clip(w.items), w.item)
	included, err := compile(items)
	if err != nil {
		w.failedToInclude(name, exact, err)
		return
	}
	w.tell(Includes{included, first})
	w.walk.budget -= len(included.Body.Tasks)
	for _, h := range included.Handlers {
		w.batch.expect(h.Body, items)
	}
	if r == dead && !w.Remote {
		for span := range included.Body.Spans() {
			w.takeAside(included.Body, span, items, append(slices.Clip(w.Includes), name))
		}
		return
	}
	w.batch.expect(included.Body, items)
	w.targets = append(w.targets, play.Target{
		Name: name, Args: args, Item: w.item, Reach: min(maybe, play.When(exact)),
		Unit: &play.Unit{Body: included.Body, Roles: included.Roles, Handlers: included.Handlers},
	})
}

func count(names []string, name string) int {
	n := 0
	for _, other := range names {
		if other == name {
			n++
		}
	}
	return n
}

func (w *Walker) failedToInclude(name string, exact bool, err error) {
	_, placed := errors.AsType[*diag.Diagnostic](err)
	switch absent := errors.Is(err, lower.ErrNoRole) || errors.Is(err, fs.ErrNotExist); {
	case absent && !exact:
		return // a run may never choose this candidate
	case !absent && placed && errors.Is(err, ErrNotStatic):
		w.unfollowed(w.Task.Pos, Tasks, "'"+name+"'")
		return
	case !absent:
		w.Host.Open = true
	}
	w.tell(IncludeFails{name, err})
	w.Host.Open = w.Host.Open || w.Now() != dead
}

// ErrNotStatic is what a Stage wraps when an import within an include is named by something that only a run knows.
var ErrNotStatic = errors.New("only a run can know it")

func (w *Walker) includeVars(args *value.Dict) {
	name := cmp.Or(named(args, "file"), named(args, ir.RawParams))
	pos, r := PosOf(cmp.Or(named(w.Task.Args, "file"), w.Task.Args.At(ir.RawParams)), w.Task.Pos), w.Now()
	var found []string
	if name != nil {
		found = w.needFile(name, Variables, pos)
	} else if name = args.At("dir"); guess.IsKnown(name) {
		r = max(r, maybe) // since its other arguments may leave files out
		for _, dir := range w.find(value.Text(name), w.searched("vars", w.Place.SearchPath())) {
			for _, pattern := range [...]string{"*.y*ml", "*.json", "*/*.y*ml"} {
				found = append(found, w.walk.World.Files(filepath.Join(dir, pattern))...)
			}
		}
	}
	if !guess.IsKnown(name) {
		r = max(r, maybe)
	}
	if len(found) == 0 && !args.Has("name") {
		if guess.IsKnown(name) && w.inProject(value.Text(name)) {
			w.Host.Open = w.Host.Open || r != dead
		} else {
			w.unfollowed(pos, Variables, spelt([]value.Value{name}))
		}
	}
	if args.Has("hash_behaviour") {
		r = max(r, maybe)
	}
	under, nested := args.Get("name")
	members := value.NewDict(0) // of every candidate
	for _, path := range found {
		vars := w.variablesIn(path, pos)
		if r == certain && !w.Tolerated() {
			w.walk.World.Needs(path)
		}
		if !nested {
			w.include(vars, r)
		}
		for _, e := range vars.Entries() {
			members.Put(e.Key, guess.Of(ir.Any))
		}
	}
	if nested && len(found) > 0 && !args.Has("hash_behaviour") {
		w.setNamed(under, func(key value.Str) { w.include(oneEntry(key, members), w.Now()) })
	} else if nested {
		w.setNamed(under, func(key value.Str) { w.include(oneEntry(key, guess.Of(ir.Dict)), r) })
	}
}

func oneEntry(key, v value.Value) *value.Dict {
	d := value.NewDict(1)
	d.Put(key, v)
	return d
}
