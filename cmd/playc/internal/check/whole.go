package check

import (
	"errors"
	"path/filepath"
	"slices"

	"playc/cmd/playc/internal/check/repository"
	"playc/cmd/playc/internal/cli"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/source"
)

// noHosts is an inventory for which each play is walked by a stand-in.
var noHosts = []string{","}

// findAll checks each playbook at or below the working folder, and then the roles and files that none of them has come to.
func (c *checking) findAll() error {
	if c.repository().Partial {
		return cli.Usagef("%s holds too much to look through (%s): name the playbooks, or start from their folder", c.app.Config.Dir(), repository.Limits)
	}
	sites := c.repository().Sites(c.app.Config.Dir())
	if len(sites) == 0 {
		return cli.Usagef("there is no playbook or role in %s: name one, or start from the project's folder", c.app.Config.Dir())
	}
	environ, given := slices.Clip(c.app.Environ), c.Inventory
	_, configured := c.app.Config.Env("ANSIBLE_CONFIG")
	top := c.app.Config
	defer func() { c.app.Environ, c.app.Config = environ, top }()
	enter := func(site *repository.Site) (err error) {
		if c.app.Environ, c.app.Config = environ, top; site.Config != "" && !configured {
			c.app.Environ = append(environ, "ANSIBLE_CONFIG="+site.Config)
			err = c.app.Reconfigure()
			c.app.Config = c.Bounds().Adopt(c.app.Config, c.app.Display.Report)
		}
		// A script may well tell a run of these.
		roles := append(slices.Clone(c.app.Config.List("DEFAULT_ROLES_PATH")), filepath.Join(site.Dir, "roles"))
		c.app.Config = c.app.Config.With("DEFAULT_ROLES_PATH", value.Strings(roles))
		return err
	}
	for _, site := range sites {
		if err := enter(site); err != nil {
			return err
		}
		for _, c.Inventory = range c.inventories(given, site.Inventories) {
			if err := c.find(site.Playbooks); err != nil {
				return err
			}
		}
	}
	for _, site := range sites {
		c.Inventory = noHosts // nothing tells which hosts such a role is for, or what its caller gives it
		if err := errors.Join(enter(site), c.findAlone(site), c.findUnreached(site)); err != nil {
			return err
		}
	}
	return nil
}

// inventories lists the -i of each check: what flags or settings name, or else each one that was found.
func (c *checking) inventories(given, found []string) (all [][]string) {
	if len(given) > 0 || c.app.Config.IsSet("DEFAULT_HOST_LIST") && slices.ContainsFunc(c.app.Config.List("DEFAULT_HOST_LIST"), source.Exists) {
		return [][]string{given}
	}
	for _, path := range found {
		all = append(all, []string{path})
	}
	if all == nil {
		return [][]string{noHosts}
	}
	return all
}

// outermost leaves out the playbooks that another one imports, since they may rest on what that one has done before.
func outermost(programs []*ir.Program) []*ir.Program {
	importers := map[diag.Pos][]*ir.Program{}
	for _, p := range programs {
		for _, play := range p.Plays {
			importers[play.Pos] = append(importers[play.Pos], p)
		}
	}
	return slices.DeleteFunc(slices.Clone(programs), func(p *ir.Program) bool {
		return !slices.ContainsFunc(p.Plays, func(play *ir.Play) bool {
			return !slices.ContainsFunc(importers[play.Pos], func(other *ir.Program) bool { return len(other.Plays) > len(p.Plays) })
		})
	})
}
