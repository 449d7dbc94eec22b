package undo

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"playc/modules/module"
)

// restore first removes what is in the way, from the leaves up, then makes what was there, and last gives that its attributes.
func (u *undoing) restore(jobs []job) {
	h, failed, removed := u.h, map[string]error{}, map[string]bool{}
	for _, j := range jobs {
		u.noteDiff(j)
		if j.first.copy != "" && !j.now.sameContent(j.first) { // before anything makes way for it
			if sum, _ := h.Digest(path.Join(u.dir, j.first.copy), "sha256"); sum != j.first.sum {
				failed[j.name] = errors.New("the copy that was kept is damaged or gone")
				u.unrestored[j.first.sum] = j.name
			}
		}
		// A folder that the run has locked must be opened before its content can be put back.
		if j.now.kind == module.KindDir && j.now.perm&0o700 != 0o700 && os.Geteuid() != 0 && !h.Check {
			_ = h.Chmod(j.name, j.now.perm|0o700) // what follows reports it
		}
	}
	for _, j := range slices.Backward(jobs) {
		if name, last := u.unrestored[j.now.sum]; last && j.now.sum != unread && !j.now.sameContent(j.first) { // a backup, or where it was moved to
			failed[j.name] = fmt.Errorf("it holds the old content of %s, which cannot be put back", name)
		}
		replaced := j.first.kind != 0 && j.first.kind != module.KindDir && j.now.kind != module.KindDir // by a rename
		if failed[j.name] == nil && j.now.kind != 0 && j.now.kind != j.first.kind && !replaced {
			failed[j.name] = u.remove(j, removed)
			removed[j.name] = failed[j.name] == nil
		}
	}
	for _, j := range jobs {
		if failed[j.name] == nil && !h.Check {
			failed[j.name] = u.create(j)
		}
	}
	for _, j := range slices.Backward(jobs) {
		if failed[j.name] == nil && !h.Check {
			if failed[j.name] = u.finish(j); failed[j.name] != nil && j.first.kind != 0 && !j.now.sameContent(j.first) {
				failed[j.name] = fmt.Errorf("it was written, but may not be all as it was, such as in its owner or group: %s", module.ErrnoText(failed[j.name]))
				u.undone = append(u.undone, j.steps...)
			}
		}
	}
	for _, j := range jobs {
		if err := failed[j.name]; errors.Is(err, errHolds) && j.first.kind == 0 {
			u.lost = append(u.lost, j.name+": "+err.Error())
		} else if err != nil {
			u.left = append(u.left, j.name+": "+module.ErrnoText(err))
		} else {
			u.done, u.undone = append(u.done, j.describe()), append(u.undone, j.steps...)
		}
	}
	u.reloadUnits(jobs)
}

func (j job) describe() string {
	switch {
	case j.first.kind == 0:
		return "remove " + j.name
	case j.now.kind == 0:
		return "bring back " + j.name
	case j.now.sameContent(j.first):
		return "restore the attributes of " + j.name
	}
	return "restore " + j.name
}

func (u *undoing) remove(j job, removed map[string]bool) error {
	h := u.h
	var entries []os.DirEntry
	if j.now.kind == module.KindDir {
		entries, _ = h.ReadDir(j.name)
	}
	// Not even --force removes what the run did not make: it may be a database's.
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return removed[path.Join(j.name, e.Name())] })
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !strings.HasPrefix(e.Name(), module.StagedPrefix) }) {
		return errHolds
	} else if h.Check {
		return nil
	}
	for _, e := range entries { // of an agent that was killed
		_ = h.Remove(path.Join(j.name, e.Name())) // or else the folder's own removal fails
	}
	return h.Remove(j.name)
}

var errHolds = errors.New("the folder holds files that stay")

var errMoved = errors.New("its folder is gone, or has become a link")

func (u *undoing) create(j job) error {
	h, was := u.h, j.first
	switch {
	case was.kind == 0 || j.now.sameContent(was):
		return nil
	case canonical(h, j.name) != j.name || !h.IsDir(path.Dir(j.name)):
		return errMoved
	case was.kind == module.KindDir:
		return h.Mkdir(j.name, 0o700)
	case was.kind == module.KindLink:
		staged := path.Join(path.Dir(j.name), module.StagedPrefix+rand.Text()[:10])
		if err := h.Symlink(was.target, staged); err != nil {
			return err
		} else if err := h.Rename(staged, j.name); err != nil {
			return errors.Join(err, h.Remove(staged))
		}
		return nil
	}
	content, err := os.Open(path.Join(u.dir, was.copy))
	if err != nil {
		return err
	}
	defer content.Close()
	access := module.Attributes{Mode: fmt.Sprintf("0%o", was.perm)}
	if os.Geteuid() == 0 {
		access.Owner, access.Group = fmt.Sprint(was.uid), fmt.Sprint(was.gid)
	}
	err = h.Replace(j.name, content, module.Replacement{Attributes: access, Fresh: true})
	if errors.Is(err, syscall.EBUSY) && j.now.kind == module.KindRegular { // it is mounted, so the run has written it in place too
		if _, err = content.Seek(0, io.SeekStart); err == nil {
			err = h.Replace(j.name, content, module.Replacement{Unsafe: true})
		}
	}
	if err != nil {
		return err
	}
	return h.Chtimes(j.name, time.Now(), time.Unix(0, was.modified))
}

// finish gives a path its attributes, and looks whether it is as it was.
func (u *undoing) finish(j job) error {
	h, was := u.h, j.first
	now, err := look(h, j.name, false)
	if err == nil && was.kind != 0 && now.kind == was.kind && !now.same(was) {
		if now.uid != was.uid || now.gid != was.gid {
			err = h.Lchown(j.name, was.uid, was.gid)
		}
		err = errors.Join(err, h.SetXattrs(j.name, was.xattrs)) // after the owner, whose change drops capabilities
		if was.kind != module.KindLink {
			err = errors.Join(err, h.Chmod(j.name, was.perm))
		}
	}
	if err != nil {
		return err
	}
	if now, err = look(h, j.name, was.sum != ""); err == nil && !now.same(was) {
		return errors.New("it could not be made as it was")
	}
	return err
}

const longestDiff = 100 << 10

func (u *undoing) noteDiff(j job) {
	if !u.h.Diff || j.noLog {
		return
	}
	side := func(s state, file string) string {
		text := ""
		if s.kind != 0 {
			text = fmt.Sprintf("(%s, mode %04o, owner %d:%d, %d extended attributes)\n", map[uint32]string{module.KindRegular: "file", module.KindDir: "folder", module.KindLink: "link to " + s.target}[s.kind], s.perm, s.uid, s.gid, len(s.xattrs))
		}
		if info, _ := u.h.Lstat(file); s.kind != module.KindRegular || j.now.sameContent(j.first) {
			return text
		} else if info.Size <= longestDiff {
			if content, err := u.h.ReadText(file); err == nil && utf8.ValidString(content) && !strings.Contains(content, "\x00") {
				return text + content
			}
		}
		return text + "(content that is large or binary)\n"
	}
	u.diffs = append(u.diffs, module.Fields(
		"before_header", j.name, "after_header", j.name, "before", side(j.now, j.name), "after", side(j.first, path.Join(u.dir, j.first.copy)),
	))
}
