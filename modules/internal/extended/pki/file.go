package pki

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"playc/ir/value"
	"playc/modules/module"
)

// file has the parameters of a module that keeps one file.
type file struct {
	Path          string `type:"path" is:"required" doc:"The file."`
	State         string `default:"present" choices:"present|absent" doc:"Whether the file should exist."`
	Force         bool   `default:"false" doc:"Make it anew even if it is as asked."`
	Backup        bool   `default:"false" doc:"Keep a dated copy of what is replaced or removed."`
	ReturnContent bool   `default:"false" doc:"Put the file's content in the result."`
}

const fileFields = " filename:str backup_file:str "

func (f *file) absent() bool { return f.State == "absent" }

// needFolder fails unless the folder of a path exists. Some modules put its name in quotes.
func needFolder(h *module.Handle, path, quote string) {
	folder := path[:strings.LastIndexByte(path, '/')+1]
	if folder = cmp.Or(strings.TrimRight(folder, "/"), folder, "."); !h.IsDir(folder) {
		h.Fail("The directory "+quote+folder+quote+" does not exist or the file is not a directory", "name", folder)
	}
}

// readIfThere returns a file's content, which is nil only if there is no such file.
func readIfThere(h *module.Handle, path string) []byte {
	content, err := h.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		h.Failf("Error while loading %s - %s", path, module.ErrorText(err))
	}
	return append([]byte{}, content...)
}

func (f *file) start() *value.Dict { return module.Fields("changed", false, "filename", f.Path) }

func (f *file) backUp(h *module.Handle, result *value.Dict) {
	if f.Backup && h.Exists(f.Path) {
		module.Add(result, "backup_file", h.Backup(f.Path))
	}
}

func (f *file) remove(h *module.Handle, result *value.Dict) {
	if there := h.Exists(f.Path); h.Check || !there && !h.IsLink(f.Path) {
		module.Add(result, "changed", there)
		return
	}
	f.backUp(h, result)
	h.Must(h.Remove(f.Path))
	module.Add(result, "changed", true)
}

// settle gives the file its attributes and, if it is stale, new content. In check mode it asks for none, and returns nil.
func (f *file) settle(h *module.Handle, result *value.Dict, stale bool, want module.Attributes, write writer, create func() []byte) (content []byte) {
	if stale && !h.Check {
		content = create()
		f.backUp(h, result)
		write(h, f.Path, content, want)
	}
	module.Add(result, "changed", h.SetAttributes(f.Path, want, nil) || stale)
	return content
}

type writer func(h *module.Handle, path string, content []byte, want module.Attributes)

func writePublic(h *module.Handle, path string, content []byte, want module.Attributes) {
	replace(h, path, content, module.Replacement{Attributes: want})
}

// writeSecret never lets a key have wider rights than it ends up with. The mode must be given.
func writeSecret(h *module.Handle, path string, content []byte, want module.Attributes) {
	old, err := h.Lstat(path)
	if err != nil || !old.IsRegular() {
		old = module.Info{Mode: module.KindRegular | 0o600}
	} else {
		h.SetAttributes(path, module.Attributes{Owner: want.Owner, Group: want.Group, Mode: want.Mode}, nil) // the new content starts with the rights of the old
	}
	if perm, err := module.ApplyMode(want.Mode, old, h.Umask()); err == nil {
		want.Mode = module.FormatMode(perm)
	}
	replace(h, path, content, module.Replacement{Attributes: want, Fresh: h.IsLink(path)})
}

func replace(h *module.Handle, path string, content []byte, how module.Replacement) {
	if err := h.Replace(path, bytes.NewReader(content), how); err != nil {
		h.Fail("Error while writing result: " + module.ErrorText(err))
	}
}
