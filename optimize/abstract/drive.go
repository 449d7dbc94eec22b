package abstract

import (
	"path/filepath"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/vm/play"
)

// Steps takes a batch to its end. take gives the outcomes of a step, in the order of its actors.
// A keyword that fails between turns ends the batch, and is returned.
func Steps(machine *play.Batch, take func(*play.Step) []*play.Outcome) error {
	for {
		step, err := machine.Next()
		if step == nil || err != nil {
			return err
		}
		machine.Begin(step)
		outcomes := take(step)
		for _, o := range outcomes {
			_ = machine.Notify(o) // in doubt it never fails
		}
		if stop, err := machine.Commit(step, outcomes); stop || err != nil {
			return err
		}
	}
}

// Offline is the part of a play.World and a play.Driver that has nothing to do without a run.
type Offline struct{}

func (Offline) Gathered(string) bool   { return false }
func (Offline) RunsOnce(*ir.Task) bool { return false }
func (Offline) Close()                 {}
func (Offline) Tell(play.Notice)       {}

// Load is never needed, since a site gives each target with its code.
func (Offline) Load(*ir.Task, play.Target, []*value.Dict) (*play.Unit, error) {
	return nil, ErrNotStatic
}

// Refresh is never needed, since the machine only doubts.
func (Offline) Refresh() error { return ErrNotStatic }

// Same is whether two names are equal, given what each may spell.
func Same(a, b value.Value, spell func(value.Value) []string) play.Reach {
	_, firstUnknown := a.(play.Unknown)
	if _, unknown := b.(play.Unknown); !unknown && !firstUnknown {
		return play.When(value.Text(a) == value.Text(b))
	}
	for _, pattern := range spell(a) {
		if slices.ContainsFunc(spell(b), func(other string) bool { return guess.MayEqual(pattern, other) }) {
			return maybe
		}
	}
	return dead
}

// Matching lists the files that a name with holes can mean. A file hides only those of its own name in later dirs.
// A hole never stands for a folder. ofSystem says that the holes are facts such as the distribution.
func Matching(world World, name string, dirs []string, ofSystem bool) (found []string) {
	if filepath.IsAbs(name) {
		dirs = []string{""}
	}
	if name == guess.Hole || strings.HasPrefix(name, guess.Hole+"/") {
		return nil
	}
	bounds, bounded := world.(Bounded)
	open, taken := strings.Contains(name, guess.Hole), map[string]bool{}
	for _, dir := range dirs {
		if bounded && dir != "" && bounds.Hides(dir) {
			continue // or it would seem to hold every name
		}
		for _, path := range world.Files(holesToGlob.Replace(filepath.Join(dir, name))) {
			if spelt := Spelt(name, path); !taken[spelt] && (!ofSystem || !open || plausible(name, path)) {
				found, taken[spelt] = append(found, path), true
			}
		}
		if !open && found != nil {
			break
		}
	}
	return found
}

// Spelt is a name with its holes filled so that it means path.
func Spelt(name, path string) string {
	parts := strings.Split(path, "/")
	return strings.Join(parts[max(0, len(parts)-1-strings.Count(filepath.Clean(name), "/")):], "/")
}

// TaskFolders lists where an include_tasks looks for a name that has holes.
func TaskFolders(written *ir.Play, task *ir.Task) []string {
	dirs := []string{filepath.Dir(task.Pos.File), written.Dir}
	if role := task.Scope.Role; role != nil {
		dirs = slices.Insert(dirs, 0, filepath.Join(role.Path, "tasks"))
	}
	return dirs
}

// Bounded is a World that may not look everywhere. To its Files, a path that it hides is always there.
type Bounded interface {
	Hides(path string) bool
}
