package lower

import (
	"path/filepath"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/playbook"
	"playc/parse/source"
)

// Playbook lowers the playbook in a file, or the one with that name in a collection.
func (c *Compiler) Playbook(name string, render Render) (*ir.Program, error) {
	path := c.Catalog.Playbook(name)
	if path == "" {
		path = absolute(name)
	}
	data, err := c.Files.Load(path)
	if err != nil {
		return nil, err
	}
	return c.Data(name, filepath.Dir(path), path, data, render)
}

// Data lowers a playbook that is already loaded. dir is its playbook_dir, and path names it in messages.
func (c *Compiler) Data(name, dir, path string, data value.Value, render Render) (*ir.Program, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	u := &unit{Compiler: c, render: render}
	plays, err := u.plays(dir, path, data, importer{})
	if err != nil {
		return nil, err
	}
	return &ir.Program{Path: name, Plays: plays}, nil
}

// importer is what import_playbook entries hand down to the plays that they import.
type importer struct {
	vars       *value.Dict
	tags, when []value.Value
}

func (u *unit) plays(dir, path string, data value.Value, from importer) ([]*ir.Play, error) {
	entries, err := u.Parser.Playbook(path, data)
	if err != nil {
		return nil, err
	}
	u.Catalog.AddPlaybookDir(dir)
	var plays []*ir.Play
	for _, entry := range entries {
		switch entry := entry.(type) {
		case *playbook.Play:
			play, err := u.lowerPlay(entry, dir, from)
			if err != nil {
				return nil, err
			}
			plays = append(plays, play)
		case *playbook.Import:
			imported, err := u.importPlaybook(entry, dir, from)
			if err != nil {
				return nil, err
			}
			plays = append(plays, imported...)
		}
	}
	return plays, nil
}

func (u *unit) importPlaybook(imp *playbook.Import, dir string, outer importer) ([]*ir.Play, error) {
	leave, err := u.enter(imp.Pos)
	if err != nil {
		return nil, err
	}
	defer leave()
	u.play = &ir.Play{Name: value.None, Dir: dir, Scope: &ir.Scope{Vars: imp.Vars}}
	name, err := u.staticText(nil, imp.Path)
	if err != nil {
		return nil, diag.Parsef(imp.Pos, "Error processing keyword 'import_playbook': %w", err)
	}
	path := u.Catalog.Playbook(name)
	if path == "" {
		path = source.Within(dir, name)
	}
	data, err := u.Files.Load(path)
	if err != nil {
		return nil, located(err, imp.Pos)
	}
	from := importer{
		vars: imp.Vars.Copy().Update(outer.vars),
		tags: slices.Concat(outer.tags, value.Listed(imp.Keywords.At("tags"))),
		when: slices.Concat(outer.when, value.Listed(imp.Keywords.At("when"))),
	}
	if tags, ok := from.vars.Delete("tags"); ok {
		for tag := range strings.SplitSeq(value.Text(tags), ",") {
			from.tags = append(from.tags, value.String(tag))
		}
	}
	for name := range imp.Keywords.All() {
		if name != "tags" && name != "when" {
			u.noEffect(imp.Pos, name, "import_playbook")
		}
	}
	return u.plays(filepath.Dir(path), path, data, from)
}

// noEffect warns of a keyword that the reference accepts and then ignores.
func (u *unit) noEffect(pos diag.Pos, keyword, place string) {
	d := diag.Warnf(pos, "'%s' has no effect on %s", keyword, place)
	d.Name = "keyword-without-effect"
	u.Warn(d)
}
