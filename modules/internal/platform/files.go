package platform

import (
	"errors"
	"io/fs"
	"strings"

	"playc/modules/module"
)

// Content returns a file's text, "" if there is no such file, and fails the module if it cannot be read.
func Content(h *module.Handle, file string) string {
	text, err := h.ReadText(file)
	if !errors.Is(err, fs.ErrNotExist) {
		h.Must(err)
	}
	return text
}

// Save replaces the content of a configuration file, through links and bind mounts. Check mode does nothing.
func Save(h *module.Handle, file, content string, attributes module.Attributes) {
	if h.Check {
		return
	}
	file = h.RealPath(file)
	h.Must(h.Replace(file, strings.NewReader(content), module.Replacement{Attributes: attributes, Unsafe: Root.IsMounted(file)}))
}

// Ensure gives a file the content and attributes, and reports whether either differed.
func Ensure(h *module.Handle, file, content string, attributes module.Attributes) bool {
	if h.Exists(file) && Content(h, file) == content {
		return h.SetAttributes(h.RealPath(file), attributes, nil)
	}
	Save(h, file, content, attributes)
	return true
}

// SetLine replaces the first line that matches, and drops the later ones. Without one it appends.
func SetLine(content, line string, matches func(line string) bool) string {
	var out strings.Builder
	pending := line + "\n"
	for old := range strings.Lines(content) {
		if old = strings.TrimSuffix(old, "\n"); matches(old) {
			out.WriteString(pending)
			pending = ""
		} else {
			out.WriteString(old + "\n")
		}
	}
	return out.String() + pending
}

// Assigns returns a test for the lines that set a shell variable.
func Assigns(name string) func(line string) bool {
	return func(line string) bool {
		key, _, ok := strings.Cut(line, "=")
		return ok && strings.TrimSpace(key) == name
	}
}

// UnixLines turns every line end into \n, as Python does on reading text.
func UnixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
