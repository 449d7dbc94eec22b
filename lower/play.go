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

func (u *unit) lowerPlay(p *playbook.Play, dir string, from importer) (*ir.Play, error) {
	play := &ir.Play{Name: p.Name, Pos: p.Pos, Dir: dir, Keywords: &value.Dict{}}
	play.Scope = &ir.Scope{Pos: p.Pos, Vars: p.Vars, Keywords: &value.Dict{}}
	if from.vars.Len() > 0 {
		play.Scope.Vars = p.Vars.Copy().Update(from.vars)
	}
	for _, e := range p.Keywords.Entries() {
		if playbook.FindKeyword(value.Text(e.Key)).Inheritance == playbook.NotInherited {
			play.Keywords.Put(e.Key, e.Value)
		} else {
			play.Scope.Keywords.Put(e.Key, e.Value)
		}
	}
	inherited := play.Scope.Keywords
	if len(from.tags) > 0 {
		inherited.Set("tags", value.NewList(slices.Concat(value.Listed(inherited.At("tags")), from.tags)...))
	}
	if own := u.Catalog.CollectionOf(p.Pos.File); own != "" {
		inherited.Set("collections", value.NewList(slices.Concat([]value.Value{value.String(own)}, value.Listed(inherited.At("collections")))...))
	}
	u.play, u.b, u.ordinals = play, u.newBuilder("play"), nil

	// An import's condition holds for the tasks, and not for the handlers.
	tasks := play.Scope
	if len(from.when) > 0 {
		tasks = &ir.Scope{Parent: tasks, Pos: p.Pos, Keywords: value.NewDict(1).Set("when", value.NewList(from.when...))}
	}
	roles, err := u.listedRoles(p.Roles)
	if err != nil {
		return nil, err
	}
	for _, role := range roles {
		if err := u.roleHandlers(role, play.Scope); err != nil {
			return nil, err
		}
	}
	if err := u.handlers(p.Handlers, play.Scope); err != nil {
		return nil, err
	}
	end := u.b.Label()
	if err := u.preamble(tasks, end); err != nil {
		return nil, err
	}
	if err := u.sections(p, roles, tasks, end); err != nil {
		return nil, err
	}
	u.b.Mark(end)
	u.b.Emit(ir.OpEnd)
	play.Body = u.b.Finish()
	return play, nil
}

// sections lays out pre_tasks, roles with tasks, and post_tasks, each followed by a flush.
func (u *unit) sections(p *playbook.Play, roles []*role, scope *ir.Scope, end ir.Operand) error {
	force, err := u.staticBool(u.play.Scope, p.Keywords.At("force_handlers"), u.ForceHandlers)
	if err != nil {
		return err
	}
	var firstRole, firstHandler [3]int
	for i, nodes := range [][]playbook.Node{p.PreTasks, p.Tasks, p.PostTasks} {
		firstRole[i], firstHandler[i] = len(u.play.Roles), len(u.play.Handlers)
		if i != 1 && len(nodes) == 0 && (i == 0 || len(u.play.Handlers) == 0 && !u.includes()) {
			continue // nothing can have been notified
		}
		onFail := end
		if force {
			onFail = u.b.Label()
		}
		body := func() error {
			for _, role := range roles {
				if i == 1 {
					if err := u.roleTasks(role, scope, onFail); err != nil {
						return err
					}
				}
			}
			return u.file(nodes, scope, onFail)
		}
		forced := &ir.Block{Pos: p.Pos, Always: true} // under force_handlers, each section lies in a block of its own
		if force {
			err = u.within(forced, ir.Body, body)
		} else {
			err = body()
		}
		if err != nil {
			return err
		}
		u.b.Pos = p.Pos
		if !force {
			u.flush(end)
			continue
		}
		release := u.b.Label()
		u.b.Mark(onFail)
		u.b.Emit(ir.OpHold)
		u.region = &ir.Region{Block: &ir.Block{Pos: p.Pos}, Parent: &ir.Region{Block: forced, Section: ir.Always}}
		u.flush(release)
		u.region = nil
		u.b.Mark(release)
		u.b.Emit(ir.OpRelease, end)
	}
	// The reference loads post_tasks before tasks, which ranks the variables and handlers of imported roles.
	roleList, handlers := u.play.Roles, u.play.Handlers
	u.play.Roles = slices.Concat(roleList[:firstRole[1]], roleList[firstRole[2]:], roleList[firstRole[1]:firstRole[2]])
	u.play.Handlers = slices.Concat(handlers[:firstHandler[1]], handlers[firstHandler[2]:], handlers[firstHandler[1]:firstHandler[2]])
	for _, h := range handlers[firstHandler[1]:firstHandler[2]] {
		h.Group += len(handlers) - firstHandler[2]
	}
	for _, h := range handlers[firstHandler[2]:] {
		h.Group -= firstHandler[2] - firstHandler[1]
	}
	return nil
}

// includes reports whether the play so far has a dynamic include, which may bring handlers.
func (u *unit) includes() bool {
	return slices.ContainsFunc(u.b.Func.Tasks, func(t *ir.Task) bool { return t.Kind.Includes() })
}

// flush emits the flush that ends a section. It inherits nothing.
func (u *unit) flush(onFail ir.Operand) {
	u.meta(&ir.Task{
		Name: value.None, Action: "meta", Resolved: "ansible.builtin.meta", Pos: u.play.Pos, Implicit: true, Kind: ir.MetaTask, Meta: ir.FlushHandlers,
		Scope: &ir.Scope{Parent: u.play.Scope, Pos: u.play.Pos}, Tags: []string{"always"}, Excluded: slices.Contains(u.SkipTags, "always") && !u.Dialect.Has(ir.UntaggedFlushes),
		Args: value.NewDict(1).Set(ir.RawParams, value.String("flush_handlers")),
	}, onFail)
}

// preamble gathers facts and checks the play's arguments.
func (u *unit) preamble(scope *ir.Scope, onFail ir.Operand) error {
	play := u.play
	scope = &ir.Scope{Parent: scope, Pos: play.Pos, Keywords: value.NewDict(1).Set("run_once", value.False)}
	if gather, known := value.ParseBool(play.Keywords.At("gather_facts")); gather || !known {
		t := implicitTask("Gathering Facts", "gather_facts", play.Pos, !value.Truth(play.Scope.Keywords.At("tags")))
		for _, option := range []string{"gather_subset", "gather_timeout", "fact_path"} {
			if v := play.Keywords.At(option); v != value.None {
				t.Args.Set(option, v)
			} else if v, ok := u.Gathering.Get(option); ok {
				t.Args.Set(option, v)
			}
		}
		if err := u.task(t, scope, onFail, taskKind{implicit: true}); err != nil {
			return err
		}
	}
	t, err := u.playArgumentCheck()
	if t == nil {
		return err
	}
	return u.task(t, scope, onFail, taskKind{implicit: true})
}

func implicitTask(name, action string, pos diag.Pos, always bool) *playbook.Task {
	t := &playbook.Task{
		Header: playbook.Header{Pos: pos, Name: value.String(name), Keywords: &value.Dict{}},
		Action: value.String(action), Args: &value.Dict{},
	}
	if always {
		t.Keywords.Set("tags", value.Strings([]string{"always"}))
	}
	return t
}

func argumentCheck(title string, pos diag.Pos, options value.Value, kind, name, spec, path string) *playbook.Task {
	t := implicitTask("Validating arguments against arg spec "+title, "ansible.builtin.validate_argument_spec", pos, true)
	context := value.NewDict(4).Set("type", value.String(kind)).Set("name", value.String(name)).
		Set("argument_spec_name", value.String(spec)).Set("path", value.String(path))
	t.Args.Set("argument_spec", options).Set("validate_args_context", context)
	return t
}

// playArgumentCheck returns the task that validate_argspec asks for, or nil.
func (u *unit) playArgumentCheck() (*playbook.Task, error) {
	play := u.play
	wanted, err := u.static(nil, play.Keywords.At("validate_argspec"))
	if err != nil || wanted == value.Omit || !value.Truth(wanted) {
		return nil, err
	}
	if wanted == value.True {
		if wanted, err = u.static(nil, play.Name); err != nil {
			return nil, err
		}
	}
	name, ok := wanted.(value.Str)
	if !ok {
		return nil, diag.Parsef(play.Pos, "validate_argspec must be the name of an argument spec, or true in a play that has a name")
	}
	base := play.Pos.File
	if slices.Contains(extensions, filepath.Ext(base)) {
		base = strings.TrimSuffix(base, filepath.Ext(base))
	}
	for _, ext := range extensions {
		path := base + ".meta" + ext
		if !source.Exists(path) {
			continue
		}
		data, err := u.Files.Load(path)
		if err != nil {
			return nil, err
		}
		options := dictAt(data, "argument_specs", name.Text, "options")
		if options == nil {
			return nil, diag.Parsef(play.Pos, "No argument spec named '%s' in %s", name.Text, path)
		}
		return argumentCheck(name.Text, play.Pos, options, "play", name.Text, name.Text, path), nil
	}
	return nil, diag.Parsef(play.Pos, "A playbook meta file is required for validate_argspec").WithHint("write %s.meta.yml", base)
}

func dictAt(v value.Value, keys ...string) *value.Dict {
	d, _ := v.(*value.Dict)
	for _, key := range keys {
		d, _ = d.At(key).(*value.Dict)
	}
	return d
}
