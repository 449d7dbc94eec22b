package project

import (
	"context"
	"path/filepath"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/source"
	"playc/runtime/files"
	"playc/runtime/python"
	"playc/runtime/vars"
)

// Turn is a host's turn at a task, as far as its templates have to ask it.
type Turn interface {
	// Impure comes before a builtin that reads the controller, and that may also change something.
	Impure(changes bool) error
	// WillRead comes before a file of the controller is read.
	WillRead(path string) error
	Warn(*diag.Diagnostic)
	// Conceal is told of a secret that a lookup has made or read.
	Conceal(secret string)
	python.InTask
}

// Controller is this machine, as the templates in one scope see it. It is a vm.Controller.
type Controller struct {
	Project *Project
	Ctx     context.Context
	Dir     string    // playbook_dir
	Scope   *ir.Scope // nil outside a task
	Turn    Turn      // nil outside one
	// Ahead, if not nil, loads the data of a turn that the run may never take.
	Ahead *files.Loader
}

func (c *Controller) Context() context.Context { return c.Ctx }

func (c *Controller) SearchPath() []string {
	dirs := vars.TaskDirs(c.Scope)
	if slices.Contains(dirs, c.Dir) {
		return dirs
	}
	return append(dirs, c.Dir)
}

// FindFile also keeps the run's outputs off the file that it finds.
func (c *Controller) FindFile(subdir, name string) (path string, tried []string) {
	if path, tried = c.search(subdir, name); path != "" {
		c.Project.Config.Inputs().Add(path)
	}
	return path, tried
}

func (c *Controller) search(subdir, name string) (path string, tried []string) {
	// The reference's messages list the playbook's folder once as a task's and once as its own.
	dirs := c.SearchPath()
	if c.Scope == nil || filepath.Dir(c.Scope.Pos.File) == c.Dir {
		dirs = append(dirs, c.Dir)
	}
	return c.Project.Files.Find(source.Folders(dirs, subdir, c.Scope != nil && c.Scope.Role != nil), name)
}

func (c *Controller) ReadFile(path string) ([]byte, error) {
	if c.Turn != nil {
		if err := c.Turn.WillRead(path); err != nil {
			return nil, err
		}
	}
	return c.Project.Files.Read(path)
}

func (c *Controller) LoadData(path string) (value.Value, error) {
	if c.Ahead == nil {
		return c.Project.Files.Load(path)
	} else if err := c.Turn.WillRead(path); err != nil {
		return nil, err
	}
	return c.Ahead.Load(path)
}

func (c *Controller) Decrypt(ciphertext []byte) ([]byte, error) {
	return c.Project.Files.Decrypt(ciphertext)
}

func (c *Controller) Setting(name string) (value.Value, string, bool) {
	return c.Project.Config.Value(name)
}

func (c *Controller) MatchHosts(pattern string) ([]string, error) {
	return c.Project.Inventory.MatchUnlimited(pattern)
}

func (c *Controller) Warn(d *diag.Diagnostic) {
	if c.Turn != nil {
		c.Turn.Warn(d)
	} else {
		c.Project.Warn(d)
	}
}

// Conceal keeps a secret out of what playc shows beyond the transcript.
func (c *Controller) Conceal(secret string) {
	if c.Turn != nil {
		c.Turn.Conceal(secret)
	}
}

// ChangedEnviron implements vm.EnvironChanger.
func (c *Controller) ChangedEnviron() []string { return c.PluginSession().ChangedEnviron() }

// PluginSession implements python.InTask.
func (c *Controller) PluginSession() *python.Session {
	if c.Turn == nil {
		return nil
	}
	return c.Turn.PluginSession()
}
