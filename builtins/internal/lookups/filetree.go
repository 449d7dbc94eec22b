package lookups

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"playc/builtins/internal/define"
	"playc/builtins/internal/paths"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/ir/value/pyre"
	"playc/modules/module"
	"playc/parse/source"
	"playc/vm"
)

// treeWalk describes what is below several roots. The first root that has a path wins.
type treeWalk struct {
	env     vm.Env
	exclude *pyre.Regexp
	seen    map[string]bool
	entries []value.Value
}

func fileTree(env vm.Env, terms define.Rest, o define.Options) ([]value.Value, error) {
	w := treeWalk{env: env, seen: map[string]bool{}}
	roots, err := define.Strings(terms)
	if pattern := o.Text("exclude"); pattern != "" && err == nil {
		w.exclude, err = pyre.Compile(pattern, 0)
	}
	for _, root := range roots {
		if above, _ := env.Controller().FindFile("files", pypath.Dir(root)); above != "" && err == nil {
			err = w.walk(pypath.Join(above, pypath.Base(root)), "")
		}
	}
	return w.entries, cmp.Or(err, o.Err())
}

func (w *treeWalk) walk(root, within string) error {
	var folders, others []string
	for _, name := range paths.List(pypath.Join(root, within)) {
		if w.exclude != nil {
			if m, err := w.exclude.Match(name); err != nil {
				return err
			} else if m != nil {
				continue
			}
		}
		if name = pypath.Join(within, name); source.IsDir(pypath.Join(root, name)) {
			folders = append(folders, name)
		} else {
			others = append(others, name)
		}
	}
	for _, name := range slices.Concat(folders, others) {
		if w.seen[name] {
			continue
		}
		if entry, err := describe(root, name); err != nil {
			define.Warn(w.env, diag.Warning, "filetree: %v", err)
		} else {
			w.entries, w.seen[name] = append(w.entries, entry), true
		}
	}
	for _, name := range folders {
		if _, notLink := os.Readlink(pypath.Join(root, name)); notLink != nil {
			if err := w.walk(root, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func describe(root, name string) (*value.Dict, error) {
	path := pypath.Join(root, name)
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	entry := value.NewDict(12).Set("root", value.String(root)).Set("path", value.String(name))
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		path, err := os.Readlink(path)
		if err != nil {
			return nil, err
		}
		entry.Set("state", value.String("link")).Set("src", value.String(path))
	case fs.ModeDir:
		entry.Set("state", value.String("directory"))
	case 0:
		entry.Set("state", value.String("file")).Set("src", value.String(path))
	default:
		return nil, fmt.Errorf("the file type of %s is not supported", path)
	}
	mode := info.Mode().Perm()
	for i, special := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if info.Mode()&special != 0 {
			mode |= 0o1000 << i
		}
	}
	owner := paths.Ownership(info)
	if label := strings.SplitN(module.LabelOf(path), ":", 4); len(label) == 4 {
		module.Add(entry, "seuser", label[0], "serole", label[1], "setype", label[2], "selevel", label[3])
	}
	return entry.Set("uid", value.Int(owner.UID)).Set("gid", value.Int(owner.GID)).
		Set("owner", paths.UserName(owner.UID)).Set("group", paths.GroupName(owner.GID)).
		Set("mode", value.String(fmt.Sprintf("0%03o", uint32(mode)))).Set("size", value.Int(info.Size())).
		Set("mtime", seconds(info.ModTime())).Set("ctime", seconds(paths.ChangeTime(path, info))), nil
}

func seconds(t time.Time) value.Float {
	return value.Float(float64(t.Unix()) + float64(t.Nanosecond())*1e-9)
}
