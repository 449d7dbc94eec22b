package undo

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

// keeper keeps what one request replaces.
type keeper struct {
	keep   module.Keeping
	noLog  bool
	store  *store
	step   *os.File
	copies int
	dirty  bool // a copy has been made since the last sync

	before   map[string]state
	content  map[string]bool // whether a path's content is at stake
	services []string
	links    []string         // the folders whose links a service manager may change
	lost     []string         // what is not kept
	promised []module.Command // those that have said what they write
}

// NewKeeper returns the Keeper for a request that has a Keep.
func NewKeeper(r *module.Request) module.Keeper {
	return &keeper{keep: r.Keep, noLog: r.NoLog, before: map[string]state{}, content: map[string]bool{}}
}

// wholly names what a module changes, if none of that is kept. To take back only its files would leave the rest broken.
func wholly(h *module.Handle) string {
	switch name := h.Module(); name[strings.LastIndexByte(name, '.')+1:] {
	case "user", "group":
		return "an account"
	case "apt", "dnf", "dnf5", "yum", "package", "apk", "pacman", "zypper", "pip", "npm", "gem", "dpkg_selections", "debconf":
		return "packages"
	case "command", "shell", "expect", "make":
		return "a command"
	case "git", "subversion":
		return "a checkout"
	}
	return ""
}

func (k *keeper) notKept(what string) {
	if !slices.Contains(k.lost, what) && len(k.lost) < 20 {
		k.lost = append(k.lost, what)
	}
}

func (k *keeper) must(h *module.Handle, err error) {
	if err != nil {
		h.Failf("Nothing more was changed, since what it replaces could not be kept for an undo: %s", module.ErrorText(err))
	}
}

func (k *keeper) write(h *module.Handle, n note) (err error) {
	if k.step == nil {
		if k.store, err = openStore(h, k.keep); err != nil {
			return err
		} else if k.step, err = k.store.newStep(); err != nil {
			return err
		} else if _, err = k.step.Write(note{kind: opening, number: k.keep.Step, flag: k.noLog}.encode()); err != nil {
			return err
		}
	}
	if n.kind != opening {
		_, err = k.step.Write(n.encode())
	}
	return err
}

func (k *keeper) BeforeWrite(h *module.Handle, name string, extent module.Extent) {
	if what := wholly(h); what != "" {
		k.notKept(what)
		return
	}
	name = canonical(h, name)
	k.must(h, k.write(h, note{kind: opening}))
	k.must(h, k.keepPath(h, name, extent))
	if target := h.RealPath(name); extent&module.Followed != 0 && target != name {
		k.must(h, k.keepPath(h, target, extent))
	}
	if k.dirty { // only old content has anything to lose in a crash
		k.dirty = false
		k.must(h, errors.Join(k.step.Sync(), syncFolder(k.store.dir)))
	}
}

func (k *keeper) keepPath(h *module.Handle, name string, extent module.Extent) error {
	content := extent&module.Content != 0
	if strings.HasPrefix(name, "/proc/") || strings.HasPrefix(name, "/sys/") {
		k.notKept("a setting of the running kernel")
		return nil
	} else if name == path.Dir(k.store.dir) {
		return nil
	}
	if first, known := k.before[name]; !known || content && !k.content[name] && first.kind == module.KindRegular {
		if err := k.keepOne(h, name, content); err != nil {
			return err
		}
	}
	if k.content[name] = k.content[name] || content; extent&module.Tree == 0 {
		return nil
	}
	if info, _ := h.Lstat(name); info.IsDir() {
		entries, _ := h.ReadDir(name) // what cannot be listed cannot be removed either
		for _, entry := range entries {
			if err := k.keepPath(h, path.Join(name, entry.Name()), extent); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *keeper) keepOne(h *module.Handle, name string, content bool) error {
	s, err := look(h, name, false)
	if err != nil {
		k.notKept(name + ", which could not be looked at")
		return nil //nolint:nilerr // a write that meets that error too reports it in the module's words
	}
	if parent := path.Dir(name); s.kind == 0 && !h.Exists(parent) {
		err = k.keepPath(h, parent, 0)
	} else if content && s.kind == module.KindRegular {
		s.sum, s.copy, err = k.copyOf(h, name)
	}
	if err != nil {
		return err
	}
	if first, known := k.before[name]; known {
		first.sum, first.copy = s.sum, s.copy
		s = first
	}
	k.before[name] = s
	return k.write(h, note{kind: pathBefore, name: name, state: s})
}

// copyOf puts a file's content into the store, if there is room for it.
func (k *keeper) copyOf(h *module.Handle, name string) (sum, stored string, err error) {
	info, _ := h.Lstat(name)
	source, unreadable := h.Open(name)
	if unreadable != nil {
		h.Warn("An undo cannot restore " + name + ", since it cannot be read.")
		return unread, "", nil
	}
	defer source.Close()
	if k.store.used.Add(info.Size) > k.keep.Bytes {
		k.store.used.Add(-info.Size)
		h.Warn(fmt.Sprintf("An undo cannot restore %s, since the run may keep only %d MiB on a host (undo_size).", name, k.keep.Bytes>>20))
		sum, _ = h.Digest(name, "sha256") // by which an undo spares a backup of it
		return cmp.Or(sum, unread), "", nil
	}
	k.copies++
	stored = fmt.Sprintf("%s.%d", strings.TrimSuffix(path.Base(k.step.Name()), stepEnding), k.copies)
	file, err := os.OpenFile(path.Join(k.store.dir, stored), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", "", err
	}
	digest := sha256.New()
	_, err = io.Copy(io.MultiWriter(file, digest), source)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", "", errors.Join(err, os.Remove(file.Name()))
	}
	k.dirty = true
	return hex.EncodeToString(digest.Sum(nil)), stored, nil
}

// fileTask is what acl and capabilities say of the file that their program changes.
type fileTask struct {
	Path      string
	Recursive bool
}

func (k *keeper) BeforeCommand(h *module.Handle, c module.Command) {
	program, task := path.Base(c.Args[0]), argspec.Loose[fileTask](h.Values())
	switch name := h.Module(); {
	case name == specName:
	case wholly(h) != "":
		k.notKept(wholly(h))
	case c.Module:
		k.notKept("a module that is not native")
	case slices.Contains([]string{"ansible.builtin.service", "ansible.builtin.systemd_service", "ansible.builtin.sysvinit"}, name):
		k.beforeManager(h)
	case c.Writes != nil:
		for _, name := range c.Writes {
			k.BeforeWrite(h, name, module.Content)
		}
		k.promised = append(k.promised, c)
	case program == "setfacl" && task.Recursive:
		k.BeforeWrite(h, h.RealPath(task.Path), module.Tree)
	case program == "setfacl", program == "setcap":
		k.BeforeWrite(h, task.Path, module.Followed)
	default:
		k.notKept("what " + program + " did")
	}
}

func (k *keeper) BeforeOther(*module.Handle) { k.notKept("a request to a server") }

// Finish notes how each path is now, so that an undo can tell whether it has changed since.
func (k *keeper) Finish(h *module.Handle, result *value.Dict) {
	kept := len(k.services)
	for _, c := range k.promised {
		if slices.ContainsFunc(c.Writes, func(name string) bool { _, err := h.Lstat(name); return err != nil }) { // it may have written elsewhere
			k.notKept("what " + path.Base(c.Args[0]) + " did to files that are not listed")
		}
	}
	var err error
	if k.step != nil {
		err = k.noteNewLinks(h)
		for _, name := range slices.Sorted(maps.Keys(k.before)) {
			before := k.before[name]
			after, unseen := look(h, name, k.content[name] || before.kind == 0)
			if err = errors.Join(err, unseen); unseen != nil {
				continue
			}
			switch err = errors.Join(err, k.write(h, note{kind: pathAfter, name: name, state: after})); {
			case !after.same(before):
				kept++
			case before.kind == module.KindRegular && after.modified != before.modified && before.copy == "":
				k.notKept("the times of " + name)
			case before.copy != "" && err == nil:
				_ = os.Remove(path.Join(k.store.dir, before.copy)) // nothing reads it
			}
		}
		for _, name := range k.services {
			err = errors.Join(err, k.write(h, note{kind: serviceAfter, name: name, flag: runs(h, name)}))
		}
		err = errors.Join(err, k.step.Close())
	}
	if err != nil {
		h.Warn("An undo will take this task's files for changed since, because their new state could not be noted: " + module.ErrorText(err))
	}
	result.Set(module.Kept, module.Fields("step", k.keep.Step, "count", kept, "lost", k.lost))
}
