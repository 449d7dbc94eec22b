package module

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"

	"playc/ir/value/pypath"
	"playc/ir/value/shlex"
)

// Replacement says how Replace puts new content in place.
type Replacement struct {
	// Attributes are given to the new content before it appears under its name.
	Attributes Attributes
	// Validate is a command line in which %s stands for a draft in the private folder.
	Validate string
	// Rejected fails the module when Validate does. By default it reports rc and stderr in msg.
	Rejected func(Output)
	// Accepted is told what Validate said, when it succeeds.
	Accepted func(Output)
	// Ready is called when the new content is whole and valid, just before it is put in place.
	Ready func()
	// Fresh makes the file anew, keeping nothing of the one that it replaces.
	Fresh bool
	// Unsafe allows writing in place where the file cannot be renamed over, as in a bind mount.
	Unsafe bool
}

// WriteFile is Replace for text, with nothing special asked.
func (h *Handle) WriteFile(name, content string) error {
	return h.Replace(name, strings.NewReader(content), Replacement{})
}

// Replace gives a file new content, all of it or none. The file keeps its owner, mode, ACL,
// extended attributes and label; a new one gets what the umask and its folder give.
// A symbolic link is itself replaced: pass RealPath to write through it.
func (h *Handle) Replace(name string, content io.Reader, how Replacement) error {
	extent := Content
	if how.Unsafe {
		extent |= Followed
	}
	target := h.writable(name, extent)
	if how.Validate != "" {
		draft, err := h.validated(name, content, how)
		if err != nil {
			return err
		}
		defer draft.Close()
		content = draft
	}
	old, err := stat(target, true)
	existed := err == nil && old.IsRegular()
	inherits := existed && !how.Fresh
	// Content that will end up guarded is never readable on the way there.
	guarded := inherits || how.Attributes.HasMode()
	staged, err := stage(target, guarded)
	inPlace := err != nil && how.Unsafe
	if inPlace {
		staged, err = stage(h.TempDir()+"/content", true)
	}
	if err != nil {
		return err
	}
	renamed := false
	h.staged = staged.Name()
	defer func() {
		if !renamed {
			_ = os.Remove(staged.Name())
		}
	}()
	// Only an existing file has anything to lose in a crash, and syncing is slow.
	if err = pump(staged, content); err == nil && existed {
		err = staged.Sync()
	}
	if err = errors.Join(err, staged.Close()); err != nil {
		return err
	}
	if inherits {
		err = inherit(staged.Name(), target, old)
	} else if guarded && !how.Attributes.hasAbsoluteMode() {
		err = os.Chmod(staged.Name(), fileMode(0o666&^umask()))
	}
	if err != nil {
		return err
	}
	h.applyAccess(staged.Name(), name, how.Attributes, nil)
	if how.Ready != nil {
		how.Ready()
	}
	if !inPlace {
		if err = os.Rename(staged.Name(), target); err == nil || !how.Unsafe {
			if renamed = err == nil; renamed && !inherits {
				h.RestoreLabel(name)
			}
			return err
		}
	}
	return overwrite(target, staged.Name())
}

// StagedPrefix starts the name of new content that is on its way into place.
const StagedPrefix = ".playc_"

// stage creates a hidden file beside target. It has no extension, so no pattern such as *.conf takes it in.
func stage(target string, private bool) (*os.File, error) {
	perm := fs.FileMode(0o666)
	if private {
		perm = 0o600
	}
	dir, _ := path.Split(target)
	file, err := os.OpenFile(dir+StagedPrefix+rand.Text()[:10], os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		onPath.Path = target
	}
	return file, err
}

// inherit gives a file the owner, mode and extended attributes of another. ACLs and labels are among those.
func inherit(name, from string, info Info) error {
	perm := info.Perm()
	if err := os.Lchown(name, info.UID, info.GID); errors.Is(err, syscall.EPERM) {
		_ = os.Lchown(name, -1, info.GID) // an ordinary user cannot give a file away, but may keep its group
		perm &^= 0o6000                   // the program would run with the rights of its new owner
	} else if err != nil {
		return err
	}
	if err := copyXattrs(name, from); err != nil {
		return err
	}
	if err := os.Chmod(name, fileMode(perm)); err != nil && !errors.Is(err, syscall.EPERM) {
		return err
	}
	return nil
}

// validated returns the content once Validate has accepted it. Until then it stays out of
// the destination's folder, which a daemon may watch, and where the command may leave files of its own.
func (h *Handle) validated(name string, content io.Reader, how Replacement) (*os.File, error) {
	h.validating = true
	defer func() { h.validating = false }()
	extension := path.Ext(name) // which validators go by
	if len(extension) > 16 || pypath.Match("*[!a-zA-Z0-9_.]*", extension) {
		extension = ""
	}
	folder := h.TempDir()
	if strings.HasPrefix(how.Validate, "%s") { // the draft itself is run, which /tmp often forbids
		if own, err := os.MkdirTemp(h.Env.Get("HOME"), ".playc-"); err == nil {
			defer os.RemoveAll(own)
			folder = h.Abs(own)
		}
	}
	draft, err := os.CreateTemp(folder, "draft*"+extension)
	if err != nil {
		return nil, err
	}
	if err = errors.Join(pump(draft, content), draft.Close()); err != nil {
		return nil, err
	}
	h.applyAccess(draft.Name(), name, how.Attributes, nil)
	h.validate(draft.Name(), how)
	// The command may have rewritten the draft, and the task's mode may forbid reading it.
	if err = os.Chmod(draft.Name(), 0o600); err != nil {
		return nil, err
	}
	return os.Open(draft.Name())
}

func (h *Handle) validate(draft string, how Replacement) {
	if !strings.Contains(how.Validate, "%s") {
		h.Fail("validate must contain %s: " + how.Validate)
	}
	words, err := shlex.Split(how.Validate)
	h.Must(err)
	// The path goes in after splitting, so that its spaces stay text. A word that has spaces
	// of its own is a script for a shell, where the path needs quotes.
	for i, word := range words {
		location := draft
		if strings.Contains(word, " ") {
			location = shlex.Quote(location)
		}
		words[i] = strings.NewReplacer("%%", "%", "%s", location).Replace(h.Env.Expand(word))
	}
	if out := h.Run(Command{Args: words}); out.Code != 0 {
		if how.Rejected != nil {
			how.Rejected(out)
		}
		h.Failf("failed to validate: rc:%d error:%s", out.Code, out.Stderr)
	} else if how.Accepted != nil {
		how.Accepted(out)
	}
}

func overwrite(target, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := os.Create(target)
	if err != nil {
		return err
	}
	return errors.Join(pump(file, source), file.Close())
}

// Backup copies a file to a dated name beside it and returns that name, or "" if there is
// no such file. In check mode it only names the copy.
func (h *Handle) Backup(name string) string {
	info, err := h.Stat(name)
	if err != nil {
		return ""
	}
	// One agent makes many backups in a second, so the number that is a process id in the reference counts on.
	var backup string
	for n := os.Getpid(); backup == "" || h.Exists(backup); n++ {
		backup = fmt.Sprintf("%s.%d.%s", name, n, time.Now().Format("2006-01-02@15:04:05~"))
	}
	if h.Check {
		return backup
	}
	if err := duplicate(h.writable(backup, Content), h.locate(name), info); err != nil {
		h.Failf("Could not make backup of '%s' to '%s': %s", name, backup, ErrorText(err))
	}
	return backup
}

func duplicate(name, from string, info Info) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	source, err := os.Open(from)
	if err == nil {
		err = errors.Join(pump(file, source), source.Close())
	}
	if err = errors.Join(err, file.Close(), inherit(name, from, info), os.Chtimes(name, info.Accessed, info.Modified)); err != nil {
		_ = os.Remove(name)
	} else if info.UID != os.Geteuid() || info.GID != os.Getegid() {
		_ = os.Lchown(name, info.UID, info.GID) // takes the set-id bits from a copy of another's program, as the reference does
	}
	return err
}

// Inherit gives a file the owner, mode, ACL and extended attributes of another, as far as the user may.
func Inherit(name, from string) error {
	info, err := stat(from, true)
	if err != nil {
		return err
	}
	return inherit(name, from, info)
}
