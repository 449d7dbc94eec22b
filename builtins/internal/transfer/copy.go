package transfer

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playc/builtins/action"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules"
	"playc/modules/fragments"
	"playc/modules/module"
	"playc/parse/source"
)

// manifest is an offer with the names under which the copy module is to put it.
type manifest struct {
	offer
	files, folders, links []value.Value
	joined                bool // by assemble
}

// name lists the content that was added last. Given text has no origin.
func (m *manifest) name(name, origin string, perm int) {
	m.files = append(m.files, value.NewList(value.String(name), value.String(origin), value.Int(perm)))
}

func (m *manifest) deliver(t action.Task, args *value.Dict) (*value.Dict, error) {
	fields := module.Fields("files", m.files, "folders", m.folders, "links", m.links)
	if m.joined {
		fields.Set("joined", value.True)
	}
	if limit, _, ok := t.Env().Controller().Setting("MAX_FILE_SIZE_FOR_DIFF"); ok && t.Diff() {
		fields.Set("max_diff", limit)
	}
	return m.send(t, copyName, args.Set("_manifest", fields))
}

func runCopy(t action.Task) (*value.Dict, error) {
	args := t.Args()
	for _, internal := range [...]string{"_original_basename", "_diff_peek", "_manifest"} {
		if args.At(internal) != value.None {
			return nil, action.Failf("Invalid parameter specified: %q", internal)
		}
	}
	hasSource, content := value.Truth(args.At("src")), args.At("content")
	switch {
	case !hasSource && content == value.None:
		return failure("src (or content) is required"), nil
	case !value.Truth(args.At("dest")):
		return failure("dest is required"), nil
	case hasSource && content != value.None:
		return failure("src and content are mutually exclusive"), nil
	case !hasSource && strings.HasSuffix(value.Text(args.At("dest")), "/"):
		return failure("can not use content with a dir as dest"), nil
	case !hasSource:
		return copyContent(t, content)
	case flag(args, "remote_src", false):
		return t.Module(action.ModuleCall{Name: copyName, Args: args})
	}
	src := value.Text(args.At("src"))
	path, err := find(t, "files", src)
	if err != nil {
		return nil, action.Failf("Unexpected AnsibleActionFail error: %w", err)
	}
	var m manifest
	if path = filepath.Clean(path); source.IsDir(path) {
		top := filepath.Base(path)
		if strings.HasSuffix(src, "/") {
			top, path = "", path+"/"
		}
		err = m.addTree(t, path, top, nil)
		args.Set("dest", value.String(strings.TrimSuffix(value.Text(args.At("dest")), "/")+"/"))
	} else {
		err = m.add(t, path, filepath.Base(path), true)
	}
	if err != nil {
		return nil, err
	}
	return m.deliver(t, args.Set("src", value.String(path)))
}

func copyContent(t action.Task, content value.Value) (*value.Dict, error) {
	text, err := contentText(content)
	if err != nil {
		return nil, fmt.Errorf("cannot write the content as JSON: %w", err)
	}
	var m manifest
	m.addBytes([]byte(text), true)
	m.name("content", "", 0o600)
	t.Args().Delete("content")
	return m.deliver(t, t.Args())
}

func contentText(content value.Value) (string, error) {
	switch content := content.(type) {
	case *value.Dict, *value.List:
		return pyjson.Encode(content, pyjson.Options{})
	case value.Bytes:
		return string(content), nil
	}
	return value.Text(content), nil
}

func (m *manifest) add(t action.Task, path, name string, inline bool) error {
	perm, err := m.addFile(t, path, inline)
	m.name(name, path, perm)
	return err
}

// addTree lists a folder's contents under a name. above has the real paths of the folders that lead to it.
func (m *manifest) addTree(t action.Task, dir, name string, above []string) error {
	if err := t.WillRead(dir); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	resolved, err := filepath.EvalSymlinks(dir)
	above = append(above, resolved)
	for _, entry := range entries {
		if err != nil {
			break
		}
		path, inner := filepath.Join(dir, entry.Name()), strings.TrimPrefix(name+"/"+entry.Name(), "/")
		isLink := entry.Type()&os.ModeSymlink != 0
		switch {
		case isLink && (!flag(t.Args(), "local_follow", true) || leadsNowhereOrBack(path, above)):
			var target string
			target, err = os.Readlink(path)
			m.links = append(m.links, value.Strings([]string{inner, target}))
		case entry.IsDir() || isLink && source.IsDir(path):
			m.folders = append(m.folders, value.String(inner))
			err = m.addTree(t, path, inner, above)
		default:
			err = m.add(t, path, inner, false)
		}
	}
	return err
}

// leadsNowhereOrBack reports whether a link dangles, or points at a folder that holds it.
func leadsNowhereOrBack(link string, above []string) bool {
	target, err := filepath.EvalSymlinks(link)
	return err != nil || slices.ContainsFunc(above, func(dir string) bool { return within(target, dir) })
}

// within reports whether path is dir or lies under it. Both are clean.
func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func runAssemble(t action.Task) (*value.Dict, error) {
	args := t.Args()
	if args.At("src") == value.None || args.At("dest") == value.None {
		return nil, action.Failf("src and dest are required")
	}
	if flag(args, "remote_src", true) {
		return t.Module(action.ModuleCall{Name: assembleName, Args: args})
	}
	follow, _ := args.Delete("follow")
	valid, err := module.Validate[fragments.Args](modules.Find(assembleName), args)
	if err != nil {
		return nil, err
	}
	dir, err := find(t, "files", valid.Src)
	if err != nil {
		return nil, err
	} else if !source.IsDir(dir) {
		return nil, action.Failf("Source (%s) is not a directory", dir)
	}
	read := t.Env().Controller().ReadFile
	if !valid.Decrypt {
		read = func(path string) ([]byte, error) {
			if err := t.WillRead(path); err != nil {
				return nil, err
			}
			return os.ReadFile(path)
		}
	}
	content, err := fragments.Join(dir, valid, read)
	if err != nil {
		return nil, err
	}
	m := manifest{joined: true}
	m.addBytes(content, true)
	m.name("src", dir, 0o600)
	for _, own := range [...]string{"remote_src", "regexp", "delimiter", "ignore_hidden"} {
		args.Delete(own)
	}
	if follow != nil {
		args.Set("follow", follow)
	}
	result, err := m.deliver(t, args)
	if err != nil {
		return nil, err
	}
	// Unlike copy, assemble has one diff or none.
	if diffs, ok := result.At("diff").(*value.List); ok && diffs.Len() == 0 {
		result.Delete("diff")
	} else if ok {
		result.Set("diff", diffs.Items()[0])
	}
	return result, nil
}
