package paths

import (
	"cmp"
	"os"
	"slices"

	"playc/ir/value/pypath"
)

// List returns the names in a folder in the file system's order, as Python does. It returns
// none for a folder that cannot be read.
func List(folder string) []string {
	file, err := os.Open(cmp.Or(folder, "."))
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(0)
	return names
}

// Files returns the regular files that glob.glob finds.
func Files(pattern string) []string {
	return slices.DeleteFunc(pypath.Glob(pattern, List), func(p string) bool { return !IsFile(p) })
}
