package bounds

import (
	"path/filepath"
	"slices"
	"strings"

	"playc/parse/source"
)

// privacy is why a file of the project is not read, as the middle of a sentence.
type privacy string

const (
	public    privacy = ""
	key       privacy = "holds a password or a key"
	untracked privacy = "is kept out of git"
)

// WithholdKeys takes files that hold passwords or keys out of the bounds, whatever else grants them.
func (b *Bounds) WithholdKeys(paths ...string) {
	for _, path := range paths {
		if real := b.resolved(path); isFile(real) {
			b.private[strings.ToLower(real)] = key
		}
	}
}

// WithholdUntracked takes files and folders that are kept out of git out of the bounds.
// The roles and collections in them stay, and so does what the user has named in them.
func (b *Bounds) WithholdUntracked(paths, named []string) {
	for i, path := range slices.Concat(paths, named) {
		// A link at the end is not followed: what it leads to is judged for itself.
		place := strings.ToLower(filepath.Join(b.resolved(filepath.Dir(path)), filepath.Base(path)))
		if b.private[place] == key {
			continue
		} else if b.private[place] = untracked; i >= len(paths) {
			b.private[place] = public
		}
	}
}

// privacyOf judges a path without links. Case does not count, since some file systems ignore it.
func (b *Bounds) privacyOf(real string) privacy {
	if len(b.private) == 0 {
		return public
	}
	var between []string
	for dir := real; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		between = append(between, dir)
		if why, marked := b.private[strings.ToLower(dir)]; why != public && isFile(real) && !slices.ContainsFunc(between[1:], isInstalled) {
			return why
		} else if marked {
			break
		}
	}
	return public
}

// isInstalled knows a role or a collection by its files, since a change can make the settings name any folder.
func isInstalled(dir string) bool {
	return slices.ContainsFunc([]string{"tasks/main.yml", "tasks/main.yaml", "meta/main.yml", "meta/main.yaml", "MANIFEST.json", "galaxy.yml"},
		func(name string) bool { return exists(filepath.Join(dir, name)) })
}

func isFile(path string) bool {
	info := source.Info(path)
	return info != nil && !info.IsDir()
}

// Withholds reports whether a file is refused for what it is, and not for where it lies.
func (b *Bounds) Withholds(path string) bool {
	return b != nil && b.privacyOf(b.resolved(path)) != public
}
