//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

type kind string

// The first five keep a journal, and the rest manage a file.
const (
	command    kind = "command"
	shell      kind = "shell"
	raw        kind = "raw"
	script     kind = "script"
	install    kind = "package"
	smallCopy  kind = "copy"
	lineInFile kind = "lineinfile"
	upload     kind = "upload"
	download   kind = "fetch"
)

// transferSize is far more than the rest of a run's traffic, so a count of bytes finds the middle of a transfer.
const transferSize = 1 << 20

type step struct {
	kind   kind
	become bool
}

func (s step) runs() bool {
	return slices.Contains([]kind{command, shell, raw, script, install}, s.kind)
}

// generate starts with a module, as a play does that gathers facts, and always installs the package.
func generate(random *rand.Rand) []step {
	kinds := []kind{shell, raw, script, smallCopy, lineInFile, upload, download}
	shuffle := func() { random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] }) }
	shuffle()
	kinds = append(kinds[:2+random.IntN(3)], install)
	shuffle()
	var steps []step
	for _, k := range append([]kind{command}, kinds...) {
		steps = append(steps, step{k, k == install || random.IntN(2) == 0})
	}
	return steps
}

func (t *trial) journal(index int) string { return fmt.Sprint(t.folder, "/journal/", index) }
func (t *trial) files() string            { return t.host.home() + "/files" }

// file returns the file that a step manages, with its content before and after.
func (t *trial) file(s step) (path, before, after string) {
	path, before = t.files()+"/"+string(s.kind), "old\n"
	switch s.kind {
	case lineInFile:
		return path, before, before + "new\n"
	case smallCopy:
		return path, before, "new\n"
	case download:
		path = t.folder + "/fetched/file"
	default:
	}
	return path, before, t.large
}

func (t *trial) playbook() string {
	type object = map[string]any
	var tasks []string
	for i, s := range t.steps {
		line := base + "/step " + t.journal(i)
		path, _, after := t.file(s)
		task := map[kind]object{
			command: {"command": line}, shell: {"shell": line + " | cat"}, raw: {"raw": line}, script: {"script": line},
			install: {
				"command":     "dpkg --force-script-chrootless --log=/dev/null --root=" + t.folder + "/root -i " + base + "/tiny.deb",
				"environment": object{"JOURNAL": t.journal(i)},
			},
			smallCopy:  {"copy": object{"dest": path, "content": after}},
			lineInFile: {"lineinfile": object{"path": path, "line": "new"}},
			upload:     {"copy": object{"dest": path, "src": t.folder + "/large"}},
			download:   {"fetch": object{"dest": path, "src": t.folder + "/large", "flat": true}},
		}[s.kind]
		if task["become"] = s.become; s.runs() {
			task["when"] = fmt.Sprintf("%d not in done", i)
		}
		text, _ := json.Marshal(task) // strings cannot fail
		tasks = append(tasks, "    - "+string(text)+"\n")
	}
	return "- hosts: all\n  gather_facts: false\n  tasks:\n" + strings.Join(tasks, "")
}
