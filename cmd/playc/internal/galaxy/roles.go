package galaxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/galaxy/role"
	"playc/ir/value"
	"playc/modules/module"
)

// addRoleActions adds the actions on roles. Without a type, install also takes the collections of a requirements file.
func (c *command) addRoleActions(parent *cobra.Command, untyped bool) {
	install := c.add(parent, "install [SOURCE[,VERSION[,NAME]]]...", "Install roles from a server, a repository or an archive", nil,
		func(ctx context.Context, args []string) error { return c.installRoles(ctx, args, untyped) })
	c.addInstallFlags(install, "role-file")
	install.BoolVarP(&c.keepSCM, "keep-scm-meta", "g", false, "keep the repository's own data in the role")
	if untyped {
		c.addSignatureFlags(install)
	}
	info := c.add(parent, "info ROLE...", "Describe roles", cobra.MinimumNArgs(1), c.describeRoles)
	info.BoolVar(&c.offline, "offline", false, "ask no server")
	for _, flags := range []*pflag.FlagSet{
		install, info,
		c.add(parent, "list [ROLE]", "List the installed roles", cobra.MaximumNArgs(1), c.listRoles),
		c.add(parent, "remove ROLE...", "Delete installed roles", cobra.MinimumNArgs(1), c.removeRoles),
	} {
		flags.StringArrayVarP(&c.paths, "roles-path", "p", nil, "a `folder` of roles, to come before the configured ones")
	}
	c.addInit(parent, "role")
	var author, platforms, tags string
	search := c.add(parent, "search [TERM]...", "Search a server for roles", nil, func(ctx context.Context, terms []string) error {
		return c.searchRoles(ctx, map[string]string{"": strings.Join(terms, " "), "username_": author, "platforms_": platforms, "tags_": tags})
	})
	search.StringVar(&author, "author", "", "only this `owner`'s roles")
	search.StringVar(&platforms, "platforms", "", "only roles for these `platforms`")
	search.StringVar(&tags, "galaxy-tags", "", "only roles with these `tags`")
	for _, name := range []string{"import", "delete", "setup"} {
		parent.AddCommand(&cobra.Command{Use: name, Hidden: true, DisableFlagParsing: true, RunE: func(*cobra.Command, []string) error {
			return fmt.Errorf("playc does not support `role %s`, which manages an account on the server; use Ansible's own client", name)
		}})
	}
}

func (c *command) installRoles(ctx context.Context, args []string, untyped bool) (err error) {
	entries := value.Strings(args).Items()
	var collections []value.Value
	switch ext := filepath.Ext(c.requirements); {
	case c.requirements == "" && len(args) == 0:
		return cli.Optionsf("- you must specify a user/role name or a roles file")
	case c.requirements == "":
	case ext != ".yml" && ext != ".yaml":
		return errors.New("invalid role requirements file, it must end with a .yml or .yaml extension")
	default:
		if entries, collections, err = c.readRequirements(c.requirements); err != nil {
			return err
		}
	}
	specs, err := c.roleSpecs(entries, true)
	if err != nil {
		return err
	}
	if c.requirements != "" && len(args) > 0 {
		specs = slices.DeleteFunc(specs, func(s role.Spec) bool { return !slices.Contains(args, s.Name) })
	}
	if len(collections) > 0 && (!untyped || len(c.paths) > 0) {
		c.warnf("The requirements file '%s' contains collections which will be ignored. Install them with 'ansible-galaxy collection install -r'.", c.requirements)
		collections = nil
	}
	if len(specs) > 0 {
		c.say("Starting galaxy role install process")
		installer := role.Installer{
			Dirs: c.searchPath("DEFAULT_ROLES_PATH"), Work: c.work, Client: c.client, Servers: c.servers, Say: c.say, Warn: c.app.Display.Report,
			Force: c.force, ForceDeps: c.forceDeps, NoDeps: c.noDeps, IgnoreErrors: c.ignoreErrors, KeepSCM: c.keepSCM,
		}
		if err := installer.Install(ctx, specs); err != nil || len(collections) == 0 {
			return err
		}
	}
	return c.installCollections(ctx, collections)
}

func (c *command) roleSpecs(entries []value.Value, mayInclude bool) (specs []role.Spec, err error) {
	for _, entry := range entries {
		more := make([]role.Spec, 1)
		if fields, _ := entry.(*value.Dict); fields.Has("include") && mayInclude {
			var included []value.Value
			if included, _, err = c.readRequirements(value.Text(fields.At("include"))); err == nil {
				more, err = c.roleSpecs(included, false)
			}
		} else {
			more[0], err = role.Parse(entry)
		}
		if err != nil {
			return nil, err
		}
		specs = append(specs, more...)
	}
	return specs, nil
}

func (c *command) listRoles(_ context.Context, args []string) error {
	dirs, err := c.usable(c.searchPath("DEFAULT_ROLES_PATH"), "role")
	if err != nil {
		return err
	}
	show := func(dir, name string) {
		c.say("- %s, %s", name, cmp.Or(role.Version(filepath.Join(dir, name)), "(unknown version)"))
	}
	if len(args) > 0 {
		if dir := c.findRole(args[0]); dir == "" {
			c.warnf("- the role %s was not found", args[0])
		} else {
			c.say("# %s", dir)
			show(dir, args[0])
		}
		return nil
	}
	for _, dir := range dirs {
		c.say("# %s", dir)
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if role.IsRole(filepath.Join(dir, entry.Name())) {
				show(dir, entry.Name())
			}
		}
	}
	return nil
}

// findRole returns the first folder of roles that has one of this name, or "".
func (c *command) findRole(name string) string {
	for _, dir := range c.searchPath("DEFAULT_ROLES_PATH") {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.IsDir() {
			return dir
		}
	}
	return ""
}

func (c *command) removeRoles(_ context.Context, names []string) error {
	for _, name := range names {
		dir, err := role.Dir(c.searchPath("DEFAULT_ROLES_PATH")[0], name)
		if err != nil {
			return err
		} else if !role.IsRole(dir) {
			c.say("- %s is not installed, skipping.", name)
		} else if err := os.RemoveAll(dir); err != nil {
			return fmt.Errorf("failed to remove role %s: %w", name, err)
		} else {
			c.say("- successfully removed %s", name)
		}
	}
	return nil
}

func (c *command) describeRoles(ctx context.Context, names []string) error {
	for _, name := range names {
		facts, found := value.NewDict(0), false
		if dir := c.findRole(name); dir != "" {
			dir, found = filepath.Join(dir, name), true
			meta, err := role.Meta(dir)
			if err != nil {
				return err
			}
			fields, _ := meta.(*value.Dict)
			if info := role.InstallInfo(dir); info != nil {
				module.Add(facts, "install_date", info.At("install_date"), "installed_version", role.Version(dir))
			}
			module.Add(facts.Update(fields), "path", dir)
		}
		about, _ := facts.At("galaxy_info").(*value.Dict)
		description, _ := about.At("description").(value.Str)
		if !c.offline && strings.Contains(name, ".") {
			_, known, err := role.Find(ctx, c.servers, name)
			if err != nil {
				return err
			} else if known != nil {
				found, description = true, value.String(known.Description)
				module.Add(facts, "github_user", known.GitHubUser, "github_repo", known.GitHubRepo, "github_branch", known.GitHubBranch, "id", known.ID.String())
			}
		}
		if !found {
			c.say("- the role %s was not found", name)
			continue
		}
		c.say("\nRole: %s\n\tdescription: %s", name, description.Text)
		c.showFields(facts, "\t")
	}
	return nil
}

func (c *command) showFields(fields *value.Dict, indent string) {
	keys := fields.Keys()
	slices.SortFunc(keys, func(a, b value.Value) int { return cmp.Compare(value.Text(a), value.Text(b)) })
	for _, key := range keys {
		member, _ := fields.Lookup(key)
		if inner, ok := member.(*value.Dict); ok && indent == "\t" {
			c.say("\t%s:", value.Text(key))
			c.showFields(inner, "\t\t")
		} else if value.Text(key) != "description" {
			c.say("%s%s: %s", indent, value.Text(key), value.Text(member))
		}
	}
}

func (c *command) searchRoles(ctx context.Context, filters map[string]string) error {
	query := url.Values{}
	for prefix, words := range filters {
		if words != "" {
			query.Set(prefix+"autocomplete", strings.ReplaceAll(words, ",", " "))
		}
	}
	if len(query) == 0 {
		return errors.New("invalid query: at least one search term, platform, galaxy tag or author must be provided")
	}
	roles, count, err := c.servers[0].SearchRoles(ctx, query)
	if err != nil {
		return err
	} else if count == 0 {
		c.warnf("No roles match your search.")
		return nil
	}
	width := 0
	for _, r := range roles {
		width = max(width, len(r.Username)+1+len(r.Name))
	}
	c.say("\nFound %d roles matching your search:\n\n %-*s Description\n %-*s -----------", count, width, "Name", width, "----")
	for _, r := range roles {
		c.say(" %-*s %s", width, r.Username+"."+r.Name, r.Description)
	}
	return nil
}
