package lower

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/playbook"
	"playc/parse/source"
)

// role is one use of a role, loaded and not yet laid out.
type role struct {
	*ir.Role
	keywords        *value.Dict
	deps            []*role
	tasks, handlers []playbook.Node
	missing         error // if not nil, the role exists nowhere
}

// roleUse is how a role is brought in, beyond what its reference says.
type roleUse struct {
	from           map[string]string // the names given for tasks, handlers, vars and defaults
	parent         *ir.Role
	includer       *ir.Role
	collections    []string
	included       bool // by include_role or import_role
	dynamic        bool
	skipValidation bool
}

// ErrNoRole is wrapped by the error for a role that exists nowhere.
var ErrNoRole = errors.New("was not found")

func (u *unit) listedRoles(refs []*playbook.RoleRef) ([]*role, error) {
	roles := make([]*role, len(refs))
	for i, ref := range refs {
		var err error
		if roles[i], err = u.loadRole(ref, roleUse{collections: collections(u.play.Scope)}); err != nil {
			return nil, err
		}
	}
	for _, r := range roles {
		u.play.Roles = append(u.play.Roles, r.Role)
	}
	return roles, nil
}

// findRole fills in the role's name, collection and path.
func (u *unit) findRole(r *ir.Role, name string, use roleUse) error {
	if r.Path, r.Collection, r.Name = u.Catalog.Role(name, use.collections); r.Path != "" {
		return nil
	}
	dirs := append([]string{filepath.Join(u.play.Dir, "roles")}, u.RolesPath...)
	if use.parent != nil {
		dirs = append(dirs, filepath.Dir(use.parent.Path))
	}
	dirs = append(dirs, u.play.Dir)
	r.Name = name
	hidden := ""
	for i, dir := range append(dirs, u.workDir()) {
		if written := source.Within(dir, name); u.hides(written) {
			if !u.hides(dir) || slices.Contains(u.RolesPath, dir) { // the role is not meant to be in, say, the working folder
				hidden = cmp.Or(hidden, written)
			}
		} else if path, err := filepath.EvalSymlinks(written); err == nil && name != "" {
			if r.Path = absolute(path); i == len(dirs) || name[0] == '~' { // it is a path, and no name in a folder of roles
				r.Name = filepath.Base(name)
			}
			if !u.Wary {
				u.Catalog.AddPluginDir(r.Path)
			} else if u.Catalog.WouldAddPlugins(r.Path) {
				return errors.New("the role has plugins")
			}
			return nil
		}
	}
	if hidden != "" {
		r.Path = absolute(hidden)
		return nil
	}
	return fmt.Errorf("the role '%s' %w in %s", name, ErrNoRole, strings.Join(slices.Concat(use.collections, dirs), ":"))
}

func (u *unit) loadRole(ref *playbook.RoleRef, use roleUse) (*role, error) {
	leave, err := u.enter(ref.Pos)
	if err != nil {
		return nil, err
	}
	defer leave()
	r := &role{keywords: ref.Keywords.Copy(), Role: &ir.Role{
		Pos: ref.Pos, Params: ref.Params, EntryVars: ref.Vars, Parent: use.parent, Includer: use.includer, Public: !use.dynamic,
	}}
	if u.PublicRoles != nil {
		r.Public = *u.PublicRoles
	}
	name, err := u.staticText(nil, ref.Role)
	if err != nil {
		return nil, diag.Errorf(ref.Pos, "the role's name cannot be rendered: %w", err)
	}
	if r.missing = u.findRole(r.Role, name, use); r.missing != nil {
		if u.Strict || use.dynamic {
			return nil, diag.Errorf(ref.Pos, "%w", r.missing)
		}
		return r, nil
	}
	r.Key = fmt.Sprint(r.FullName(), " ", r.Path, use.from, use.included, canonical(ref.Params), canonical(ref.Vars),
		value.Repr(value.NewList(value.Listed(ref.Keywords.At("when"))...)), value.Repr(ref.Keywords.At("tags")))
	if r.Vars, err = u.roleVariables(r.Role, "vars", use.from["vars"]); err != nil {
		return nil, err
	}
	if r.Defaults, err = u.roleVariables(r.Role, "defaults", use.from["defaults"]); err != nil {
		return nil, err
	}
	meta, err := u.roleMeta(r, use)
	if err != nil {
		return nil, err
	}
	if r.tasks, err = u.roleNodes(r.Role, "tasks", use.from["tasks"]); err != nil {
		return nil, err
	}
	if r.handlers, err = u.roleNodes(r.Role, "handlers", use.from["handlers"]); err != nil || use.skipValidation {
		return r, err
	}
	return r, u.checkArguments(r, meta, cmp.Or(use.from["tasks"], "main"))
}

// canonical is equal for dicts that are equal in any order.
func canonical(d *value.Dict) string {
	entries := make([]string, 0, d.Len())
	for key, v := range d.All() {
		if inner, ok := v.(*value.Dict); ok {
			entries = append(entries, key+"="+canonical(inner))
		} else {
			entries = append(entries, key+"="+value.Repr(v))
		}
	}
	slices.Sort(entries)
	return "{" + strings.Join(entries, " ") + "}"
}

func (u *unit) roleFile(r *ir.Role, part, from string) (path string, data value.Value, err error) {
	files, err := u.roleFiles(r, part, from, false)
	if len(files) == 0 {
		return "", value.None, err
	}
	data, err = u.Files.Load(files[0])
	return files[0], data, err
}

func (u *unit) roleNodes(r *ir.Role, part, from string) ([]playbook.Node, error) {
	files, err := u.roleFiles(r, part, from, false)
	if len(files) == 0 {
		return nil, err
	}
	return u.taskFile(files[0], part == "handlers")
}

// roleMeta reads meta/main.yml, and loads the dependencies that it names.
func (u *unit) roleMeta(r *role, use roleUse) (*playbook.RoleMeta, error) {
	path, data, err := u.roleFile(r.Role, "meta", "")
	if err != nil {
		return nil, err
	}
	meta, err := u.Parser.RoleMeta(path, data)
	if err != nil {
		return nil, err
	}
	r.AllowDuplicates = meta.AllowDuplicates
	var search []string
	if own := cmp.Or(r.Collection, u.Catalog.CollectionOf(u.play.Pos.File)); own != "" {
		search = append(search, own)
	}
	forDeps := slices.Concat(search, texts(value.Listed(r.keywords.At("collections"))))
	search = append(search, texts(meta.Collections)...)
	if r.Collection != "" && !slices.Contains(search, "ansible.legacy") {
		search = append(search, "ansible.builtin")
	}
	r.keywords.Set("collections", value.Strings(search))
	for _, ref := range meta.Dependencies {
		dep, err := u.loadRole(ref, roleUse{parent: r.Role, collections: slices.Concat(forDeps, texts(meta.Collections)), dynamic: use.dynamic})
		if err != nil {
			return nil, err
		}
		r.deps, r.Deps = append(r.deps, dep), append(r.Deps, dep.Role)
	}
	return meta, nil
}

// checkArguments puts the check of the role's argument spec, if it has one, before its tasks.
func (u *unit) checkArguments(r *role, meta *playbook.RoleMeta, entry string) error {
	specs := meta.ArgumentSpecs
	if slices.ContainsFunc(extensions[:3], func(ext string) bool {
		path := filepath.Join(r.Path, "meta", "argument_specs"+ext)
		return u.exists(path) && !u.hides(path)
	}) {
		_, data, err := u.roleFile(r.Role, "meta", "argument_specs")
		if err != nil {
			return err
		}
		specs = dictAt(data, "argument_specs")
	}
	spec := dictAt(specs, entry)
	if spec.Len() == 0 {
		return nil
	}
	title := "'" + entry + "'"
	if text, ok := spec.Get("short_description"); ok {
		title += " - " + value.Text(text)
	}
	check := argumentCheck(title, r.Pos, dictAt(spec, "options").Copy(), "role", r.Name, entry, r.Path)
	check.Args.Set("provided_arguments", r.Params.Copy())
	r.tasks = slices.Concat([]playbook.Node{check}, r.tasks)
	return nil
}

func (r *role) scope(parent *ir.Scope) *ir.Scope {
	return &ir.Scope{Parent: parent, Pos: r.Pos, Keywords: r.keywords, Role: r.Role}
}

// roleTasks lays out a role's dependencies and then its tasks. Whether they have
// already run is only known for each host, so every use is laid out in full.
func (u *unit) roleTasks(r *role, parent *ir.Scope, onFail ir.Operand) error {
	scope, b := r.scope(parent), u.b
	if r.missing != nil {
		info := &ir.Task{Name: value.String(r.Name), Action: "import_role", Pos: r.Pos, Scope: &ir.Scope{Parent: parent, Role: parent.Role}}
		u.refuse(info, refusal{r.missing.Error(), diag.ExitError, ir.MissingRole}, onFail)
		return nil
	}
	for _, dep := range r.deps {
		if err := u.roleTasks(dep, scope, onFail); err != nil {
			return err
		}
	}
	first := len(b.Func.Tasks)
	if err := u.file(r.tasks, scope, onFail); err != nil {
		return err
	}
	if own := slices.IndexFunc(b.Func.Tasks[first:], func(t *ir.Task) bool { return t.Scope.Role == r.Role }); own >= 0 {
		b.Pos = r.Pos
		b.Emit(ir.OpRoleDone, ir.Operand(first+own))
	}
	return nil
}

func (u *unit) roleHandlers(r *role, parent *ir.Scope) error {
	scope := r.scope(parent)
	for _, dep := range r.deps {
		if err := u.roleHandlers(dep, scope); err != nil {
			return err
		}
	}
	return u.handlers(r.handlers, scope)
}

func (u *unit) importRole(t *playbook.Task, parent *ir.Scope, onFail ir.Operand) error {
	leave, err := u.enter(t.Pos)
	if err != nil {
		return err
	}
	defer leave()
	scope := u.importScope(t, parent)
	args, err := u.static(scope, t.Args)
	if err != nil {
		return diag.Errorf(t.Pos, "the arguments of import_role cannot be rendered: %w", err).
			WithHint("an import cannot use facts or inventory variables; use include_role")
	}
	return u.bringRole(args.(*value.Dict), t.Vars, scope, collections(scope), false, onFail)
}

// bringRole lays out the role that the rendered arguments of an import_role or include_role name.
func (u *unit) bringRole(args, vars *value.Dict, scope *ir.Scope, search []string, dynamic bool, onFail ir.Operand) error {
	use := roleUse{from: map[string]string{}, includer: scope.Role, collections: search, included: true, dynamic: dynamic}
	for _, part := range []string{"tasks", "handlers", "vars", "defaults"} {
		if name := args.At(part + "_from"); name != value.None {
			use.from[part] = value.Text(name)
		}
	}
	validate, err := u.staticBool(scope, args.At("rolespec_validate"), true)
	if err != nil {
		return err
	}
	use.skipValidation = !validate
	r, err := u.loadRole(&playbook.RoleRef{Header: playbook.Header{Pos: scope.Pos, Vars: vars}, Role: value.String(ir.IncludedRole(args))}, use)
	if err != nil {
		return err
	}
	if r.AllowDuplicates, err = u.staticBool(scope, args.At("allow_duplicates"), true); err != nil {
		return err
	}
	if r.Public, err = u.staticBool(scope, args.At("public"), r.Public); err != nil {
		return err
	}
	// The roles that it imports come first, which lets its own variables and handlers outrank theirs.
	if err := u.roleTasks(r, scope, onFail); err != nil {
		return err
	}
	u.play.Roles = append(u.play.Roles, r.Role)
	return u.roleHandlers(r, scope)
}
