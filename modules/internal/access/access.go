// Package access has the modules that say who may log in, read or do what: SSH keys,
// passwords for web servers, ACLs, resource limits and sudo rules.
package access

import (
	"slices"
	"strings"

	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&authorizedKey, &knownHosts, &htpasswd, &acl, &pamLimits, &sudoers}

// readLines returns a file's text and its lines, each with a newline. A missing file has none.
func readLines(h *module.Handle, path string) (text string, lines []string) {
	if !h.Exists(path) {
		return "", nil
	}
	text, err := h.ReadText(path)
	h.Must(err)
	if lines = slices.Collect(strings.Lines(text)); text != "" && !strings.HasSuffix(text, "\n") {
		lines[len(lines)-1] += "\n"
	}
	return text, lines
}
