package check

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/check/internal/guess"
	"playc/optimize/finding"
	"playc/vm"
)

// call judges a task's arguments, and works out what its action does to the host's variables.
// args is nil if only a run knows them.
func (w *walker) call(args *value.Dict) Action {
	action, known := w.World.Action(w.task), args != nil
	if w.Describe {
		w.describe(action, args)
	}
	if known && value.IsLazy(w.task.Args) && w.now() != dead {
		w.checkArguments(action, args, false)
	}
	w.checkMode(args)
	switch name := strings.TrimPrefix(strings.TrimPrefix(w.task.Resolved, "ansible.builtin."), "ansible.legacy."); name {
	case "include_tasks", "include_role":
	case "include_vars":
		w.includeVars(args)
	case "set_fact":
		w.setFacts(args, known)
	case "add_host", "group_by":
		w.regroup(args, name == "group_by" || !known)
	case "validate_argument_spec":
		w.checkRoleArguments(args)
	case "assert":
		w.assert(args)
	case "debug", "fail":
		w.printed(args.At("msg"), "in its message")
		if expression, ok := w.task.Args.At("var").(value.Str); ok && !expression.IsTemplate() {
			w.printed(w.expand(w.template(w.compile(templateKey{source: expression, kind: vm.ExpressionSource}), nil)), "in its message")
		}
	case "command", "shell", "raw":
		w.printed(value.NewList(args.At(ir.RawParams), args.At("cmd"), args.At("argv")), "in the command line, if it fails or with -v")
	case "package_facts", "service_facts", "mount_facts":
		w.host.facts = append(w.host.facts, "packages", "services", "mount_points", "aggregate_mounts")
	case "getent":
		w.host.facts = append(w.host.facts, "getent_"+guess.Hole)
	default:
		w.transfer(name, args)
		w.foreignFacts(action)
	}
	if action.Effects&ir.ReadsHost != 0 && w.Undecryptable != nil {
		w.openPasswords()
	}
	w.noteWritten(args)
	return action
}

// transfer looks for the files that an action takes from the controller.
func (w *walker) transfer(action string, args *value.Dict) {
	src, pos := args.At("src"), posOf(w.task.Args.At("src"), w.task.Pos)
	remote, plain := value.ParseBool(args.At("remote_src"))
	switch action {
	case "template":
		if options, ok := templateOptions(args); ok {
			w.use(w.frames[len(w.frames)-1], w.needTemplate(src, pos, options, nil))
		}
	case "copy", "unarchive":
		if !remote && (plain || !args.Has("remote_src")) && !args.Has("copy") {
			w.needFile(src, "files", pos)
		}
	case "script":
		if line, ok := guess.Text(cmp.Or(named(args, "cmd"), args.At(ir.RawParams))); ok && !strings.ContainsAny(line, `"'`) {
			script, _, _ := strings.Cut(strings.TrimSpace(line), " ")
			w.needFile(value.String(script), "files", pos)
		}
	}
}

// noteWritten keeps the text of tasks that may make files on the controller.
// Those of dead code count too, since the dead code that reads the file is judged by its text.
func (w *walker) noteWritten(args *value.Dict) {
	connection, _ := w.variable("ansible_connection")
	fetches := strings.HasSuffix(w.task.Resolved, ".fetch") // into a folder, under the name of its src
	if w.keywords[ir.DelegateTo] == nil && w.keywords[ir.Connection] == nil && !fetches && value.Text(connection) != "local" {
		return
	}
	for name, v := range args.All() {
		if (name != "src" || fetches) && !strings.HasSuffix(w.task.Resolved, ".include_vars") && !strings.HasSuffix(w.task.Resolved, ".script") {
			w.written = append(w.written, guess.Texts(v)...)
		}
	}
}

// foreignFacts allows for a module, not playc's own, that may return facts of any name.
func (w *walker) foreignFacts(action Action) {
	unread := action.Source == nil && action.Spec == nil && strings.HasSuffix(w.task.Action, "_facts") && !w.task.Implicit
	if (w.now() != dead || w.remote) && (unread || bytes.Contains(action.Source, []byte("ansible_facts"))) {
		w.host.open = true
		if name := w.task.Resolved[strings.LastIndexByte(w.task.Resolved, '.')+1:]; !slices.Contains(w.host.facts, name) {
			w.host.facts = append(w.host.facts, name) // as deploy_helper does
		}
	}
}

func (w *walker) setFacts(args *value.Dict, known bool) {
	r := w.now()
	if !known {
		w.host.open = w.host.open || r != dead
	}
	for _, e := range args.Entries() {
		if value.Text(e.Key) == "cacheable" {
			continue
		}
		w.setNamed(e.Key, func(key value.Str) {
			if v := w.storedFact(e.Value); v != value.Omit && w.conceals() {
				w.set(key, guess.Hidden(v), r)
			} else if v != value.Omit {
				w.set(key, v, r)
			}
		})
	}
}

// setNamed sets a variable whose name may be a template. Of a name that is not known, the pattern is kept.
func (w *walker) setNamed(name value.Value, set func(key value.Str)) {
	rendered := w.resolve(name)
	if key, ok := rendered.(value.Str); ok {
		set(key)
	} else if w.now() != dead || w.remote {
		for _, pattern := range guess.Concat(ir.Str, rendered).Texts {
			if pattern == guess.Hole {
				w.host.open = true
			} else {
				w.host.facts = append(w.host.facts, pattern)
			}
		}
	}
}

func (w *walker) regroup(args *value.Dict, opens bool) {
	if w.now() == dead && !w.remote {
		return
	}
	group, known := guess.Text(args.At("key"))
	if known && !args.Has("parents") && w.now() == certain && w.host.name != StandIn && w.World.GroupBy(w.host.alike, group) {
		w.grouped = true
		return
	}
	if added := w.hosts[value.Text(cmp.Or(named(args, "name"), named(args, "host"), args.At("hostname")))]; added != nil && !opens {
		added.open = true // to the plays and the variables of its new groups
	}
	w.regrouped, w.host.open = true, w.host.open || opens
	for _, e := range args.Entries() {
		if name := value.Text(e.Key); !opens && !slices.Contains([]string{"name", "host", "hostname", "groups", "group", "groupname"}, name) {
			w.shared[name] = true
			w.learnName(name, posOf(e.Key, w.task.Pos))
		}
	}
}

func (w *walker) assert(args *value.Dict) {
	f := w.frames[len(w.frames)-1]
	w.asserting = true
	for _, condition := range value.Listed(w.task.Args.At("that")) {
		source, ok := condition.(value.Str)
		if !ok || source.IsTemplate() {
			w.expand(condition)
			continue
		}
		verdict := w.template(w.compile(templateKey{source: source, kind: vm.ConditionSource}), nil)
		w.use(f, verdict)
		if verdict == value.False {
			break
		}
	}
	w.asserting = false
	w.printed(value.NewList(args.At("fail_msg"), args.At("msg"), args.At("success_msg")), "in its message")
}

// printed warns of a secret that the transcript would show.
func (w *walker) printed(v value.Value, how string) {
	if v != nil && guess.IsSecret(v) && !w.task.MayHideOutput() && w.now() != dead {
		f := w.report(finding.SecretInOutput, false, w.task.Pos, value.Text(w.task.Name), "the task prints a value from a vault %s", how)
		f.Hint = "set no_log: true on the task"
	}
}

// checkWritten judges what is wrong with a task whatever the variables are.
func (w *walker) checkWritten() {
	if w.task.Args != nil {
		w.checkArguments(w.World.Action(w.task), w.task.Args, true)
	}
	for scope := w.task.Scope; scope != nil; scope = scope.Parent {
		for _, condition := range value.Listed(scope.Keywords.At("when")) {
			if w.neverHolds(condition) {
				w.report(finding.UnreachableTask, false, posOf(condition, scope.Pos), "", "this condition is never true, so what it guards can never run").Task = scope.Pos
			}
		}
	}
	if w.batch.stoppedAt != nil && w.batch.stoppedAt != w.task && !w.task.Handler && len(w.includes) == 0 {
		f := w.report(finding.UnreachableTask, false, w.task.Pos, "", "this task can never run")
		f.Notes, w.batch.stoppedAt = []diag.Note{{Pos: w.batch.stoppedAt.Pos, Text: "the play always ends here"}}, nil
	}
}

// neverHolds is true of a condition that reads nothing and is false.
func (w *walker) neverHolds(condition value.Value) bool {
	source, ok := condition.(value.Str)
	if !ok || source.IsTemplate() {
		return condition == value.False
	}
	fn := w.compile(templateKey{source: source, kind: vm.ConditionSource})
	return fn != nil && !slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return in.Op.Info().Effects != ir.Pure }) &&
		w.template(fn, nil) == value.False
}
