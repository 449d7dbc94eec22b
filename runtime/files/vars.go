package files

import (
	"path/filepath"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/source"
)

// FindVars returns the files that hold the variables called name in dir: the first of name,
// name.yml, name.yaml and name.json that exists, or everything in it if that is a folder.
func (l *Loader) FindVars(dir, name string) ([]string, error) {
	for _, path := range l.VarsNames(filepath.Join(dir, name)) {
		if l.Hides(path) {
			return []string{path}, nil
		} else if source.IsDir(path) {
			return source.DataFiles(path, l.extensions)
		} else if source.Exists(path) {
			return []string{path}, nil
		}
	}
	return nil, nil
}

// VarsNames lists the names under which FindVars looks for name, in order.
func (l *Loader) VarsNames(name string) []string {
	names := append(make([]string, 0, 1+len(l.extensions)), name)
	for _, ext := range l.extensions {
		if !strings.Contains(ext, ".") {
			ext = "." + ext
		}
		names = append(names, name+ext)
	}
	return names
}

// LoadVars combines the files that FindVars finds. It returns nil if there are no variables.
// The dict is shared and must not be changed.
func (l *Loader) LoadVars(dir, name string) (*value.Dict, error) {
	paths, err := l.FindVars(dir, name)
	if err != nil {
		return nil, err
	}
	var vars *value.Dict
	for _, path := range paths {
		more, err := l.LoadDict(path)
		if err != nil {
			return nil, err
		}
		vars = l.Combine(vars, more)
	}
	return vars, nil
}

// LoadDict loads a file of variables. An empty file gives nil.
func (l *Loader) LoadDict(path string) (*value.Dict, error) {
	v, err := l.Load(path)
	if err != nil || !value.Truth(v) {
		return nil, err
	}
	vars, ok := v.(*value.Dict)
	if !ok {
		return nil, diag.Parsef(diag.Pos{File: path}, "Could not process the variables: expected a dict, but the file holds a %s.", v.TypeName()).
			WithHint("Write one `name: value` a line.")
	}
	return vars, nil
}

// Combine lays high over low as hash_behaviour says. It changes neither, and may return either.
func (l *Loader) Combine(low, high *value.Dict) *value.Dict {
	switch {
	case low.Len() == 0:
		return high
	case high.Len() == 0:
		return low
	case !l.merge:
		return low.Copy().Update(high)
	}
	merged := low.Copy()
	for _, e := range high.Entries() {
		old, _ := low.Lookup(e.Key)
		below, _ := old.(*value.Dict)
		if above, ok := e.Value.(*value.Dict); ok {
			e.Value = l.Combine(below, above)
		}
		merged.Put(e.Key, e.Value)
	}
	return merged
}
