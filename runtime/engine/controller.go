package engine

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/vars"
)

// controller is this machine, as the templates of one task see it.
type controller struct {
	engine   *Engine
	ctx      context.Context
	dir      string    // playbook_dir
	scope    *ir.Scope // nil outside a task
	scouting bool      // the task is being run ahead, and must leave no trace
	turn     *turn     // nil outside one
}

func (c *controller) Context() context.Context { return c.ctx }

func (c *controller) SearchPath() []string {
	dirs := vars.TaskDirs(c.scope)
	if slices.Contains(dirs, c.dir) {
		return dirs
	}
	return append(dirs, c.dir)
}

func (c *controller) FindFile(subdir, name string) (path string, tried []string) {
	if home, err := os.UserHomeDir(); err == nil && (name == "~" || strings.HasPrefix(name, "~/")) {
		name = home + name[1:]
	}
	if filepath.IsAbs(name) {
		if _, err := os.Stat(name); err != nil {
			return "", nil
		}
		return filepath.Clean(name), nil
	}
	// The reference's messages list the playbook's folder once as a task's and once as its own.
	dirs := c.SearchPath()
	if c.scope == nil || filepath.Dir(c.scope.Pos.File) == c.dir {
		dirs = append(dirs, c.dir)
	}
	for _, dir := range dirs {
		candidates := []string{filepath.Join(dir, subdir, name), filepath.Join(dir, name)}
		if parent := filepath.Dir(dir); filepath.Base(parent) == "tasks" && c.scope != nil && c.scope.Role != nil {
			candidates = slices.Concat([]string{filepath.Join(filepath.Dir(parent), subdir, name), filepath.Join(parent, name)}, candidates)
		}
		for _, candidate := range candidates {
			if _, err := os.Stat(candidate); err == nil {
				return candidate, nil
			}
			tried = append(tried, candidate)
		}
	}
	return "", tried
}

func (c *controller) ReadFile(path string) ([]byte, error) {
	if c.turn != nil {
		if err := c.turn.scout.afford(path); err != nil {
			return nil, err
		}
	}
	return c.engine.options.Files.Read(path)
}

func (c *controller) LoadData(path string) (value.Value, error) {
	return c.engine.options.Files.Load(path)
}

func (c *controller) Decrypt(ciphertext []byte) ([]byte, error) {
	return c.engine.options.Files.Decrypt(ciphertext)
}

func (c *controller) Setting(name string) (value.Value, string, bool) {
	return c.engine.options.Config.Value(name)
}

func (c *controller) MatchHosts(pattern string) ([]string, error) {
	return c.engine.options.Inventory.MatchUnlimited(pattern)
}

func (c *controller) Warn(d *diag.Diagnostic) {
	if !c.scouting {
		c.engine.out.warn(d)
	}
}
