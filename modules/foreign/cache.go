package foreign

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"playc/modules/module"
)

// unusedLife is how long a bundle stays on a host after its last use.
const unusedLife = 30 * 24 * time.Hour

// unpacking keeps the local hosts, which share an agent, from each unpacking the same bundle.
var unpacking sync.Mutex

func owns(h *module.Handle, dir string) bool {
	info, err := h.Lstat(dir)
	return err == nil && info.IsDir() && info.UID == os.Geteuid()
}

// cacheDirs are tried in turn, since a disk may be full or read-only.
func cacheDirs(h *module.Handle) []string {
	name := fmt.Sprint("playc-python-", os.Geteuid())
	dirs := []string{filepath.Join(os.TempDir(), name), filepath.Join("/dev/shm", name)}
	if home, err := os.UserHomeDir(); err == nil && owns(h, home) {
		return append([]string{filepath.Join(home, ".ansible", "playc", "python")}, dirs...)
	}
	return dirs
}

// installed returns the folder to import from if the request's bundle is in place, or "". It writes nothing.
func installed(h *module.Handle) string {
	sources := h.Sources()
	if dir := cacheDirs(h)[0]; len(sources) == 2 && filepath.IsLocal(sources[1].SHA1) && isPrivate(h, dir) && h.IsDir(filepath.Join(dir, sources[1].SHA1)) {
		return filepath.Join(dir, sources[1].SHA1)
	}
	return ""
}

func isPrivate(h *module.Handle, dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.Mode().Perm() == 0o700 && owns(h, dir)
}

// install puts the bundle and the module in place, and returns the folder to import from and the module's name there.
func install(h *module.Handle, args *foreignArgs) (root, name string, err error) {
	sources := h.Sources()
	if len(sources) != 2 || len(sources[0].SHA1) < 12 || !filepath.IsLocal(sources[1].SHA1) {
		return "", "", errors.New("the request lacks the module or its bundle")
	}
	unpacking.Lock()
	defer unpacking.Unlock()
	dirs := cacheDirs(h)
	err = fmt.Errorf("none of %s is a folder that only this user can write", strings.Join(dirs, ", "))
	for _, dir := range dirs {
		if os.MkdirAll(dir, 0o700) != nil || !owns(h, dir) || os.Chmod(dir, 0o700) != nil {
			continue
		}
		if root, name, err = installIn(h, args, dir); !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EDQUOT) {
			break
		}
	}
	return root, name, err
}

func installIn(h *module.Handle, args *foreignArgs, cache string) (root, name string, err error) {
	sources := h.Sources()
	root = filepath.Join(cache, sources[1].SHA1)
	if os.Chtimes(root, time.Time{}, time.Now()) != nil {
		if err := unpack(h, cache, root); err != nil {
			return "", "", err
		}
	}
	// The checksum in its name lets two versions of a module share a bundle.
	name = args.Name + "_" + sources[0].SHA1[:12]
	path := filepath.Join(root, filepath.FromSlash(strings.ReplaceAll(name, ".", "/"))+".py")
	if _, err := os.Stat(path); err == nil {
		return root, name, nil
	}
	source, err := h.OpenSource(0)
	if err != nil {
		return "", "", err
	}
	defer source.Close()
	partial := fmt.Sprint(path, ".", os.Getpid())
	if err := write(partial, source); err != nil {
		return "", "", err
	}
	return root, name, os.Rename(partial, path)
}

func unpack(h *module.Handle, cache, root string) error {
	entries, _ := os.ReadDir(cache) // what cannot be listed is cleared another time
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > unusedLife {
			_ = os.RemoveAll(filepath.Join(cache, entry.Name()))
		}
	}
	partial, err := os.MkdirTemp(cache, "partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	source, err := h.OpenSource(1)
	if err != nil {
		return err
	}
	defer source.Close()
	archive := tar.NewReader(source)
	for {
		header, err := archive.Next()
		if err == io.EOF {
			break
		}
		if err != nil || !filepath.IsLocal(header.Name) {
			return fmt.Errorf("the bundle of module_utils is damaged: %w", err)
		}
		if err := write(filepath.Join(partial, header.Name), archive); err != nil {
			return err
		}
	}
	if err := os.Rename(partial, root); err != nil && !h.IsDir(root) { // another run may have been quicker
		return err
	}
	return nil
}

func write(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
