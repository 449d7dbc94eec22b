package revision

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func (r *Repository) ignored() ([]string, error) {
	return r.records("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
}

func (r *Repository) whole(names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(r.Root, name))
	}
	return paths
}

// Ignored lists the files and folders that git ignores, in the submodules too.
func (r *Repository) Ignored() ([]string, error) {
	names, err := r.ignored()
	submodules, listErr := r.submodules()
	paths, err := r.whole(names), errors.Join(err, listErr)
	for path := range submodules {
		if inner := r.inner(path); inner != nil && err == nil {
			var more []string
			more, err = inner.Ignored()
			paths = append(paths, more...)
		}
	}
	return paths, err
}

// Strays lists the untracked files that are no part of a change, although git does not ignore them now.
// Between two commits that is all of them. Otherwise it is those that the old revision ignores, since a change can edit .gitignore.
func (r *Repository) Strays(before, after *Tree) ([]string, error) {
	names, err := r.records("ls-files", "-z", "--others", "--exclude-standard")
	if err != nil || len(names) == 0 || after.Root != r.Root {
		return r.whole(names), err
	}
	dir, err := r.git(nil, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	old := &Repository{ctx: r.ctx, dir: before.Root, environ: append(slices.Clip(r.environ), "GIT_DIR="+strings.TrimSpace(dir), "GIT_WORK_TREE="+before.Root)}
	var asked strings.Builder
	for _, name := range names {
		if !throughLink(before.Root, name) { // which git refuses
			asked.WriteString("./" + name + "\x00")
		}
	}
	out, err := old.git(strings.NewReader(asked.String()), "check-ignore", "-z", "--stdin", "--no-index")
	if exit, ended := errors.AsType[*exec.ExitError](err); ended && exit.ExitCode() == 1 {
		return nil, nil // it ignores none
	}
	return r.whole(split(out)), err
}

func throughLink(root, name string) bool {
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if _, err := os.Readlink(filepath.Join(root, dir)); err == nil {
			return true
		}
	}
	return false
}
