package abstract

import (
	"path/filepath"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/optimize/abstract/guess"
)

// Where the name of an include says little, it may mean any role or file in its place. Each of those is
// walked once, as dead code: its text is checked, and what it sets is not counted on.

// guessing runs follow as dead code, and then says that the include is left to the run. follow reports whether it had candidates.
func (w *Walker) guessing(pos diag.Pos, name string, follow func() bool) {
	remote := w.Remote
	w.frames, w.Remote = append(w.frames, &frame{outer: dead}), false
	guessed := follow()
	w.frames, w.Remote = w.frames[:len(w.frames)-1], remote
	if w.Now() != dead || w.Remote {
		w.tell(Unfollowed{Tasks, name, pos, guessed})
		w.Host.Open = true
	}
}

// guessFiles follows each file of tasks that a name with holes fits, and reports whether there was one.
func (w *Walker) guessFiles(name value.Value, dirs []string, args *value.Dict) (some bool) {
	for _, text := range guess.Texts(name) {
		if !strings.Contains(text, guess.Hole) || text == guess.Hole || filepath.IsAbs(text) && !strings.HasPrefix(text, dirs[0]) && !strings.HasPrefix(text, w.Play.Dir) {
			continue
		}
		taken := map[string]bool{}
		for _, dir := range dirs {
			if filepath.IsAbs(text) {
				dir = ""
			}
			for _, path := range w.walk.World.Files(holesToGlob.Replace(filepath.Join(dir, text))) {
				if spelt := Spelt(text, path); !taken[spelt] && w.holdsTasks(path) {
					some, taken[spelt] = true, true
					w.followFile(path, false, args)
				}
			}
		}
	}
	return some
}

// holdsTasks tells a file of tasks from the playbooks and variables beside it, and from the file that is being walked.
func (w *Walker) holdsTasks(path string) bool {
	if path == w.Task.Pos.File || !isYAML(path) {
		return false
	}
	data, err := w.walk.World.Load(path)
	list, _ := data.(*value.List)
	if err != nil || list.Len() == 0 {
		return err != nil && filepath.Base(filepath.Dir(path)) == "tasks"
	}
	first, _ := list.Items()[0].(*value.Dict)
	return first != nil && !slices.ContainsFunc([]string{"hosts", "import_playbook", "ansible.builtin.import_playbook", "src", "version"}, first.Has) && (first.Len() > 1 || !first.Has("name"))
}

func (w *Walker) followFile(path string, exact bool, args *value.Dict) {
	w.follow(path, exact, args, func(items []*value.Dict) (*lower.Included, error) { return w.stage.IncludeTasks(w.Task, path, items) })
}

// guessRoles follows each role that a name fits, from each of its files that tasks_from fits.
func (w *Walker) guessRoles(name value.Value, args *value.Dict) (some bool) {
	from := args.At("tasks_from")
	for _, text := range guess.Concat(guess.TypeOf(name), name).Texts {
		for role, dir := range w.rolesLike(text) {
			entries := []value.Value{from}
			if !guess.IsKnown(from) {
				entries = nil
				for _, path := range w.walk.World.Files(holesToGlob.Replace(filepath.Join(dir, "tasks", guess.Hole+".y"+guess.Hole+"ml"))) {
					entries = append(entries, value.String(filepath.Base(path)))
				}
			}
			for _, entry := range entries {
				plain := value.NewDict(2).Set("name", value.String(role))
				if some = true; entry != value.None {
					plain.Set("tasks_from", entry)
				}
				w.followRole(false, plain)
			}
		}
	}
	return some
}

// globbed stands for the files that a loop with fileglob includes. Each only may run, since a task may add or remove some.
func (w *Walker) globbed(patterns []value.Value) value.Value {
	var found []string
	for _, pattern := range patterns {
		text, known := guess.Text(pattern)
		if !known || filepath.IsAbs(text) && !strings.HasPrefix(text, w.Play.Dir) {
			return guess.Derive(ir.Any, patterns...)
		}
		for _, dir := range w.searched("files", w.Place.SearchPath()) { // the lookup stops at the first folder with a match
			matches := Matching(w.walk.World, strings.ReplaceAll(text, "*", guess.Hole), []string{dir}, false)
			if found = append(found, matches...); matches != nil {
				break
			}
		}
	}
	if found == nil {
		return guess.Derive(ir.Any, patterns...)
	}
	return value.NewList(&guess.Unknown{Type: ir.Str, Texts: found})
}
