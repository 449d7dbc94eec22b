// Package revision lays out the revisions of a project as folders, and tells which files differ between two.
//
// It only asks git for objects and names. So no filter, hook or monitor runs, whatever the repository's
// configuration and attributes say, nothing is fetched, and the checkout is not touched.
package revision

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playc/builtins/gate"
	"playc/ir/diag"
	"playc/parse/source"
)

// Repository is the one around a folder.
type Repository struct {
	Root string // spelt as the folder is

	ctx     context.Context
	dir     string
	environ []string
}

// Open finds the repository around dir. ctx must have its gate open: git is the user's program, and not the project's.
func Open(ctx context.Context, dir string, environ []string) (*Repository, error) {
	r := &Repository{ctx: ctx, dir: dir, environ: append(slices.Clone(environ), "GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1", "GIT_OPTIONAL_LOCKS=0")}
	up, err := r.git(nil, "rev-parse", "--show-cdup")
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "%w", err).WithHint("run it in a git checkout, or compare with a folder: --from DIR")
	}
	r.Root = filepath.Join(dir, strings.TrimSpace(up))
	r.dir = r.Root
	return r, nil
}

func (r *Repository) run(stdin io.Reader, stdout io.Writer, args ...string) error {
	var said bytes.Buffer
	cmd := gate.Command(r.ctx, "git", append([]string{"--no-pager", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = r.dir, r.environ, stdin, stdout, &said
	if err := cmd.Run(); err != nil && said.Len() > 0 {
		return fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(said.String()), err)
	} else if err != nil {
		return fmt.Errorf("git %s: %w", args[0], err)
	}
	return nil
}

func (r *Repository) git(stdin io.Reader, args ...string) (string, error) {
	var out strings.Builder
	err := r.run(stdin, &out, args...)
	return out.String(), err
}

func (r *Repository) records(args ...string) ([]string, error) {
	out, err := r.git(nil, args...)
	return split(out), err
}

func split(records string) []string {
	return strings.FieldsFunc(records, func(c rune) bool { return c == 0 })
}

func (r *Repository) resolve(name string) (string, error) {
	id, err := r.git(nil, "rev-parse", "--verify", "--quiet", "--end-of-options", name)
	if err == nil { // apart, since :/TEXT would take the suffix for more text
		id, err = r.git(nil, "rev-parse", "--verify", "--quiet", "--end-of-options", strings.TrimSpace(id)+"^{commit}")
	}
	if err != nil {
		return "", diag.Errorf(diag.Pos{}, "the repository has no revision '%s'", name).WithHint("a shallow clone may need `git fetch` first")
	}
	return strings.TrimSpace(id), nil
}

// Range lays out both ends of OLD, OLD..NEW, OLD...NEW or COMMIT^! under scratch. With OLD alone, the new end is the working tree.
func (r *Repository) Range(spec, scratch string) (before, after *Tree, err error) {
	if commit, alone := strings.CutSuffix(spec, "^!"); alone {
		spec = commit + "^.." + commit
	}
	from, to, both := strings.Cut(spec, "..")
	to, fromBase := strings.CutPrefix(to, ".")
	ends := []string{from, to}
	for i := range ends {
		if ends[i] == "" {
			ends[i] = "HEAD"
		}
	}
	ids := make([]string, 2)
	for i, name := range ends {
		if ids[i], err = r.resolve(name); err != nil {
			return nil, nil, err
		}
	}
	if fromBase {
		if ids[0], err = r.git(nil, "merge-base", ids[0], ids[1]); err != nil {
			return nil, nil, diag.Errorf(diag.Pos{}, "%s and %s have no common ancestor", ends[0], ends[1]).WithHint("a shallow clone needs `git fetch --unshallow` first")
		}
	}
	ignored, err := r.ignored()
	if err != nil {
		return nil, nil, err
	}
	if before, err = r.layOut(ends[0], strings.TrimSpace(ids[0]), filepath.Join(scratch, "old"), ignored); err != nil {
		return nil, nil, err
	} else if both {
		after, err = r.layOut(ends[1], ids[1], filepath.Join(scratch, "new"), ignored)
		return before, after, err
	}
	after = &Tree{Name: "the working tree", Root: r.Root, shared: before.shared}
	after.Submodules, err = r.submodules()
	return before, after, err
}

// submodules gives the commit that each has checked out, or else the one that is staged.
func (r *Repository) submodules() (map[string]string, error) {
	commits := map[string]string{}
	staged, err := r.records("ls-files", "-z", "--stage")
	for _, record := range staged {
		if head, path, _ := strings.Cut(record, "\t"); strings.HasPrefix(head, submodule) {
			commits[path] = strings.Fields(head)[1]
			if inner := r.inner(path); inner != nil && err == nil {
				commits[path], err = inner.resolve("HEAD")
			}
		}
	}
	return commits, err
}

// inner is a submodule, or nil if it is not checked out.
func (r *Repository) inner(path string) *Repository {
	dir := filepath.Join(r.Root, path)
	if !source.Exists(filepath.Join(dir, ".git")) {
		return nil
	}
	// A hook's environment names the outer repository.
	environ := slices.DeleteFunc(slices.Clone(r.environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	return &Repository{Root: dir, ctx: r.ctx, dir: dir, environ: environ}
}

// The modes of git's entries.
const (
	executable = "100755"
	link       = "120000"
	submodule  = "160000"
)

type entry struct{ mode, id, path string }

// layOut writes a commit's files under dir. What git ignores, such as installed roles, and the submodules are the working tree's.
func (r *Repository) layOut(name, id, dir string, ignored []string) (*Tree, error) {
	t := &Tree{Name: name, Root: filepath.Join(dir, filepath.Base(r.Root)), Submodules: map[string]string{}, shared: map[string]bool{}}
	records, err := r.records("ls-tree", "-r", "-z", "--full-tree", id)
	if err = errors.Join(err, os.MkdirAll(t.Root, 0o700)); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(t.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var files []entry
	for _, record := range records {
		head, path, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(head); fields[0] == submodule {
			t.Submodules[path], ignored = fields[2], append(slices.Clip(ignored), path)
		} else {
			files = append(files, entry{fields[0], fields[2], path})
		}
	}
	if err := r.write(root, files); err != nil {
		return nil, fmt.Errorf("the files of %s cannot be laid out: %w", name, err)
	}
	for _, path := range ignored {
		path = filepath.Clean(path)
		if root.MkdirAll(filepath.Dir(path), 0o700) == nil && root.Symlink(filepath.Join(r.Root, path), path) == nil { // the commit may have its own
			t.shared[path] = true
		}
	}
	return t, nil
}

// write streams the files' objects into root, which no name and no link can leave.
func (r *Repository) write(root *os.Root, files []entry) error {
	var ids strings.Builder
	for _, f := range files {
		ids.WriteString(f.id + "\n")
	}
	reader, writer := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		writer.CloseWithError(r.run(strings.NewReader(ids.String()), writer, "cat-file", "--batch", "--buffer"))
	}()
	defer func() { reader.Close(); <-done }()
	objects, made := bufio.NewReaderSize(reader, 1<<16), ""
	for _, f := range files {
		var id, kind string
		var size int64
		if _, err := fmt.Fscanln(objects, &id, &kind, &size); kind == "missing" {
			return fmt.Errorf("the repository lacks the content of %s, as a partial clone may", f.path)
		} else if err != nil {
			return fmt.Errorf("%s: %w", f.path, err)
		}
		if dir := filepath.Dir(f.path); dir != made {
			if err := root.MkdirAll(dir, 0o700); err != nil {
				return err
			}
			made = dir
		}
		if err := f.create(root, io.LimitReader(objects, size)); err != nil {
			return err
		}
		if _, err := objects.Discard(1); err != nil {
			return err
		}
	}
	return nil
}

func (f entry) create(root *os.Root, content io.Reader) error {
	if f.mode == link {
		target, err := io.ReadAll(content)
		return errors.Join(err, root.Symlink(string(target), f.path))
	}
	perm := os.FileMode(0o644)
	if f.mode == executable {
		perm = 0o755
	}
	file, err := root.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
