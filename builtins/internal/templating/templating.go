// Package templating renders a template file, for the template action and the template lookup.
//
// The file is the author's text. It sees the task's variables, and beside them
// the template_* variables and ansible_managed, which describe the file itself.
package templating

import (
	"fmt"
	"os"
	"strings"
	"time"

	"playc/builtins/internal/paths"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/vm"
)

// File is a template that has been found.
type File struct {
	Name string      // as the author wrote it
	Path string      // where it is
	Dest string      // where the result goes; "" for a lookup
	Vars *value.Dict // hide all other variables
}

// Render evaluates the file. A lone expression keeps its type, and no output at all gives None.
func Render(env vm.Env, file File, options vm.TemplateOptions) (value.Value, error) {
	info, err := os.Stat(file.Path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the template: %w", err)
	}
	text, err := env.Controller().ReadFile(file.Path)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // a machine without a name still renders
	dest := value.None
	if file.Dest != "" {
		dest = value.String(file.Dest)
	}
	vars := value.NewDict(8).
		Set("template_host", value.String(host)).
		Set("template_path", value.String(file.Name)).
		Set("template_fullpath", value.String(file.Path)).
		Set("template_destpath", dest).
		Set("template_uid", paths.UserName(paths.Ownership(info).UID)).
		Set("template_mtime", localTime(info.ModTime())).
		Set("template_run_date", localTime(time.Now()))
	if _, set := env.Variables().Lookup("ansible_managed"); !set {
		managed, err := managedText(env.Controller(), info.ModTime())
		if err != nil {
			return nil, err
		}
		vars.Set("ansible_managed", managed)
	}
	source := value.Authored(string(text), diag.Pos{File: file.Path, Line: 1, Col: 1})
	return env.With(vars.Update(file.Vars)).Render(source, options)
}

func localTime(t time.Time) value.DateTime { return value.Naive(t.Round(time.Microsecond)) }

// managedText fills in the ansible_managed setting. Its fields become references to
// variables rather than their values, so that a file's name is never evaluated.
func managedText(controller vm.Controller, modified time.Time) (value.Value, error) {
	setting, origin, ok := controller.Setting("DEFAULT_MANAGED_STR")
	if !ok {
		return value.String("Ansible managed"), nil
	}
	text := value.Text(setting)
	if !strings.ContainsAny(text, "{}%") {
		return value.String(text), nil
	}
	text, err := value.Format(value.String(text), nil, value.NewDict(3).
		Set("host", value.String("{{ template_host }}")).
		Set("uid", value.String("{{ template_uid }}")).
		Set("file", value.String("{{ template_path }}")))
	if err != nil {
		return nil, fmt.Errorf("the ansible_managed setting in %s may only use {host}, {uid} and {file}: %w", origin, err)
	}
	return value.Authored(value.Strftime(value.DateTime{Time: modified, Aware: true}, text), diag.Pos{File: origin}), nil
}
