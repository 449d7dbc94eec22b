// Package files has the modules that make, copy and describe whole files and folders.
package files

import (
	"strings"

	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&fileSpec, &copySpec, &statSpec, &findSpec, &slurpSpec, &tempfileSpec, &assembleSpec}

// Results show paths as the task spelt them, so these work as Python's os.path does and clean nothing.

func join(dir, name string) string {
	switch {
	case dir == "" || strings.HasPrefix(name, "/"):
		return name
	case strings.HasSuffix(dir, "/"):
		return dir + name
	}
	return dir + "/" + name
}

func dirname(path string) string {
	dir := path[:strings.LastIndexByte(path, '/')+1]
	if trimmed := strings.TrimRight(dir, "/"); trimmed != "" {
		return trimmed
	}
	return dir
}

func basename(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// stateOf is absent, link, directory, hard or file.
func stateOf(h *module.Handle, path string) string {
	if info, err := h.Lstat(path); err == nil {
		return info.State()
	}
	return "absent"
}

// walk visits everything under a folder, parents first, without following links.
func walk(h *module.Handle, dir string, visit func(path string, isDir bool)) {
	entries, _ := h.ReadDir(dir) // as in the reference, what cannot be listed is passed over
	for _, entry := range entries {
		path := join(dir, entry.Name())
		if visit(path, entry.IsDir()); entry.IsDir() {
			walk(h, path, visit)
		}
	}
}

// makeParents creates a folder and its missing parents, and calls made for each, outermost first.
func makeParents(h *module.Handle, dir string, made func(dir string)) (failedAt string, err error) {
	for end := 1; end <= len(dir); end++ {
		if end < len(dir) && dir[end] != '/' || h.Exists(dir[:end]) {
			continue
		}
		// Hosts that share a file system race for the same folder.
		if err := h.Mkdir(dir[:end], 0o777); err != nil && !h.IsDir(dir[:end]) {
			return dir[:end], err
		}
		made(dir[:end])
	}
	return "", nil
}
