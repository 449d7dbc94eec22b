package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// project is a scratch copy, with the tasks of its playbook.
type project struct {
	playc, dir string
	args       []string
	tasks      []*task
	text       string // of all the files that hold tasks
}

// task is the lines of one task, written in block style.
type task struct {
	file, module string
	lines        []string // of its whole file
	first, end   int
	indent       string // before its dash
	reached      bool   // a run with this inventory may get to it
	shared       bool   // on several hosts
}

// edit is one mistake: the new content of some files.
type edit struct {
	files map[string]string
	note  string
}

func (p *project) command(words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], slices.Concat(words[1:], p.args)...)
	cmd.Dir = p.dir
	return cmd
}

// selected maps the place of each task that matches to its module.
func (p *project) selected(expression string) (places []string, modules map[string]string, err error) {
	out, err := p.command(p.playc, "compile", "--select", expression).Output()
	modules = map[string]string{}
	for line := range strings.Lines(string(out)) {
		if words := strings.Fields(line); len(words) > 1 && filepath.IsLocal(words[0]) {
			places, modules[words[0]] = append(places, words[0]), words[1]
		}
	}
	if err != nil {
		err = fmt.Errorf("playc compile --select: %w", err)
	}
	return places, modules, err
}

func (p *project) survey() error {
	places, modules, err1 := p.selected("!ignore_errors") // where a failure is ignored, a mistake is only a warning
	_, reached, err2 := p.selected("reached && !handler")
	_, shared, err3 := p.selected("len(hosts) > 1")
	files := map[string][]string{}
	slices.Sort(places)
	for _, place := range places {
		file, line, _ := strings.Cut(place, ":")
		if files[file] == nil {
			data, err := os.ReadFile(filepath.Join(p.dir, file))
			if err != nil {
				return err
			}
			files[file], p.text = strings.Split(string(data), "\n"), p.text+string(data)
		}
		number, _ := strconv.Atoi(line)
		t := &task{file: file, module: modules[place], lines: files[file], first: number - 1, reached: reached[place] != "", shared: shared[place] != ""}
		if t.measure() {
			p.tasks = append(p.tasks, t)
		}
	}
	return errors.Join(err1, err2, err3)
}

// measure finds the task's last line. It fails for a task that does not start with its dash.
func (t *task) measure() bool {
	var dashed bool
	if t.indent, _, dashed = strings.Cut(t.lines[max(t.first, 0)], "- "); !dashed || strings.TrimSpace(t.indent) != "" {
		return false
	}
	for t.end = t.first + 1; t.end < len(t.lines); t.end++ {
		if line := strings.TrimSpace(t.lines[t.end]); line != "" && line[0] != '#' && !strings.HasPrefix(t.lines[t.end], t.indent+" ") {
			break
		}
	}
	return true
}

func (t *task) body() string { return strings.Join(t.lines[t.first:t.end], "\n") + "\n" }

// rewritten is the edit that gives the task another text.
func (t *task) rewritten(body, note string) *edit {
	lines := slices.Concat(t.lines[:t.first], []string{strings.TrimSuffix(body, "\n")}, t.lines[t.end:])
	return &edit{map[string]string{t.file: strings.Join(lines, "\n")}, note}
}

// with makes an edit, runs try, and takes the edit back.
func (p *project) with(e *edit, try func() error) (err error) {
	for name, content := range e.files {
		path := filepath.Join(p.dir, name)
		original, unread := os.ReadFile(path)
		defer func() {
			if unread != nil {
				err = errors.Join(err, os.Remove(path))
			} else {
				err = errors.Join(err, os.WriteFile(path, original, 0o644))
			}
		}()
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	return try()
}
