package repository

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"playc/ir/value"
	"playc/parse/playbook"
)

// Site is what is run from one folder: the top one, or one with an ansible.cfg of its own.
type Site struct {
	Dir       string
	Config    string // "" for the top one, whose settings are found as usual
	Playbooks []string
	Roles     []string
	TaskFiles []string // in a folder named tasks
	Templates []File
	// Inventories are those in the usual places, each for runs of its own.
	Inventories []string
}

// Sites finds the playbooks and roles at or below a folder.
func (r *Repository) Sites(top string) []*Site {
	const templates = string(filepath.Separator) + "templates" + string(filepath.Separator)
	sites := []*Site{{Dir: top}}
	own := slices.DeleteFunc(slices.Clone(r.Files), func(f File) bool {
		return !within(top, f.Path) || !r.isOwn(strings.Replace(f.Path, templates, string(filepath.Separator), 1))
	})
	for _, f := range own {
		if dir := filepath.Dir(f.Path); filepath.Base(f.Path) == "ansible.cfg" && dir != top && r.isOwn(f.Path) {
			sites = append(sites, &Site{Dir: dir, Config: f.Path})
		}
	}
	slices.SortStableFunc(sites, func(a, b *Site) int { return len(b.Dir) - len(a.Dir) })
	for _, f := range own {
		site, dir := sites[slices.IndexFunc(sites, func(s *Site) bool { return within(s.Dir, f.Path) })], filepath.Dir(f.Path)
		if f.isYAML() && f.isList() && r.isUnder(f.Path, "tasks") && !f.isPlaybook() {
			site.TaskFiles = append(site.TaskFiles, f.Path)
		}
		switch {
		case r.isUnder(f.Path, "templates"):
			if strings.HasSuffix(f.Path, ".j2") {
				site.Templates = append(site.Templates, f)
			}
		case f.isYAML() && filepath.Base(dir) == "tasks" && strings.HasPrefix(filepath.Base(f.Path), "main.") && r.isRole(filepath.Dir(dir)):
			site.Roles = append(site.Roles, filepath.Dir(dir))
		case f.isPlaybook():
			site.Playbooks = append(site.Playbooks, f.Path)
		default:
			if source := r.inventoryOf(f); source != "" && !slices.Contains(site.Inventories, source) {
				site.Inventories = append(site.Inventories, source)
			}
		}
	}
	sites = slices.DeleteFunc(sites, func(s *Site) bool { return len(s.Playbooks)+len(s.Roles) == 0 })
	if len(sites) == 0 && r.has[filepath.Join(top, "tasks", "main.yml")] { // with no playbook to serve, it is a role
		return []*Site{{Dir: top, Roles: []string{top}}}
	}
	return sites
}

// RoleOf returns the role that a file of tasks is in, or "".
func (s *Site) RoleOf(path string) string {
	for _, role := range s.Roles {
		if within(filepath.Join(role, "tasks"), path) {
			return role
		}
	}
	return ""
}

func within(dir, path string) bool {
	return strings.HasPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator))+string(filepath.Separator))
}

// isRole tells a role from a playbook's folder that has a tasks/main.yml.
func (r *Repository) isRole(dir string) bool {
	return r.isUnder(dir, "roles") || r.has[filepath.Join(dir, "meta")] || r.has[filepath.Join(dir, "defaults")]
}

var playKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^( {0,4}-? +|.*\{)["']?(hosts|(ansible\.(builtin|legacy)\.)?import_playbook)["']? *:`)
})

// isPlaybook is also true of a file that starts like one and does not load.
func (f File) isPlaybook() bool {
	if !f.isYAML() || !f.isList() || !playKey().MatchString(f.Text) {
		return false
	}
	data, err := f.load()
	return err != nil && (strings.Contains(f.Text, "- hosts:") || strings.Contains(f.Text, "\n  hosts:")) || slices.ContainsFunc(mappings(data), isPlay)
}

func isPlay(d *value.Dict) bool {
	for key := range d.All() {
		if key == "hosts" && (d.Has("roles") || d.Has("tasks") || d.Has("pre_tasks") || d.Has("post_tasks")) || playbook.ShortName(key) == "import_playbook" {
			return true
		}
	}
	return false
}

// isList spares the parser the files of variables.
func (f File) isList() bool {
	for line := range strings.Lines(strings.TrimPrefix(f.Text, "\ufeff")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != '%' && !strings.HasPrefix(line, "---") {
			return line[0] == '-' || line[0] == '['
		}
	}
	return false
}

// inventoryOf returns the inventory that a file belongs to, or "": the file itself if it is named like one or lies right in inventories/,
// and otherwise its folder, as for inventory/ and inventories/staging/.
func (r *Repository) inventoryOf(f File) string {
	name, dir := filepath.Base(f.Path), filepath.Dir(f.Path)
	extension := filepath.Ext(name)
	isHolder := func(dir string) bool {
		return len(dir) > len(r.Root) && slices.Contains([]string{"inventory", "inventories", "hosts", "environments"}, filepath.Base(dir))
	}
	switch stem := strings.TrimSuffix(name, extension); {
	case !slices.Contains([]string{"", ".ini", ".yml", ".yaml"}, extension) || r.isUnder(f.Path, "roles", "vars", "tasks") || f.isYAML() && f.isList():
		return ""
	case isHolder(dir) && filepath.Base(dir) == "inventory":
		return dir
	case stem == "hosts" || stem == "inventory" || isHolder(dir) && !strings.EqualFold(stem, "readme"):
		return f.Path
	}
	return ""
}
