package source

import (
	"os"
	"path/filepath"

	"playc/ir/nss"
	"playc/ir/value/pypath"
)

// ExpandUser replaces a leading ~ or ~user by a home folder on the controller. An unknown user stays as written.
func ExpandUser(name string) string { return pypath.ExpandUser(name, os.LookupEnv, nss.Home) }

// Within resolves name against dir, unless it is absolute or in a home folder.
func Within(dir, name string) string {
	if name = ExpandUser(name); filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// Folders lists where a task looks for a file of the kind that belongs in subdir, such as "templates",
// given its search path. A role's task in a folder below tasks/ also looks in the role and in tasks/.
func Folders(searchPath []string, subdir string, inRole bool) []string {
	folders := make([]string, 0, 2*len(searchPath))
	for _, dir := range searchPath {
		if parent := filepath.Dir(dir); inRole && filepath.Base(parent) == "tasks" {
			folders = append(folders, filepath.Join(filepath.Dir(parent), subdir), parent)
		}
		folders = append(folders, filepath.Join(dir, subdir), dir)
	}
	return folders
}

// Find returns the path of name in the first of the folders that has it, or else the paths that it
// tried. A name that is absolute or in a home folder is not searched for.
func Find(folders []string, name string) (path string, tried []string) {
	if name = ExpandUser(name); filepath.IsAbs(name) {
		if !Exists(name) {
			return "", nil
		}
		return filepath.Clean(name), nil
	}
	for _, dir := range folders {
		if path = filepath.Join(dir, name); Exists(path) {
			return path, nil
		}
		tried = append(tried, path)
	}
	return "", tried
}
