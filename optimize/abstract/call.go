package abstract

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/vm"
)

// call works out what a task's action does to the host's variables.
// args is nil if only a run knows them.
func (w *Walker) call(args *value.Dict) Action {
	action, known := w.walk.World.Action(w.Task), args != nil
	w.tell(Calls{action, args})
	switch name := w.Builtin(); name {
	case "include_tasks", "include_role":
	case "include_vars":
		w.includeVars(args)
	case "set_fact":
		w.setFacts(args, known)
	case "add_host", "group_by":
		w.regroup(args, name == "group_by" || !known)
	case "assert":
		w.assert()
	case "getent":
		w.Host.facts = append(w.Host.facts, "getent_"+guess.Hole)
	default:
		w.transfer(name, args)
		if w.foreignFacts(action); action.Spec != nil {
			w.Host.facts = append(w.Host.facts, action.Spec.Facts...)
		}
	}
	w.noteWritten(args)
	return action
}

// transfer looks for the files that an action takes from the controller.
func (w *Walker) transfer(action string, args *value.Dict) {
	src, pos := args.At("src"), PosOf(w.Task.Args.At("src"), w.Task.Pos)
	remote, plain := value.ParseBool(args.At("remote_src"))
	switch action {
	case "template":
		if options, ok := templateOptions(args); ok {
			w.use(w.frames[len(w.frames)-1], w.needTemplate(src, pos, options, nil))
		}
	case "copy", "unarchive":
		if !remote && (plain || !args.Has("remote_src")) && !args.Has("copy") {
			w.needFile(src, File, pos)
		}
	case "script":
		if line, ok := guess.Text(cmp.Or(named(args, "cmd"), args.At(ir.RawParams))); ok && !strings.ContainsAny(line, `"'`) {
			script, _, _ := strings.Cut(strings.TrimSpace(line), " ")
			w.needFile(value.String(script), File, pos)
		}
	}
}

// noteWritten keeps the text of tasks that may make files on the controller.
// Those of dead code count too, since the dead code that reads the file is judged by its text.
func (w *Walker) noteWritten(args *value.Dict) {
	if w.Task.Kind.Includes() {
		return
	}
	connection, _ := w.Variable("ansible_connection")
	fetches := strings.HasSuffix(w.Task.Resolved, ".fetch") // into a folder, under the name of its src
	if w.Keywords[ir.DelegateTo] == nil && w.Keywords[ir.Connection] == nil && !fetches && value.Text(connection) != "local" {
		return
	}
	for name, v := range args.All() {
		if (name != "src" || fetches) && !strings.HasSuffix(w.Task.Resolved, ".include_vars") && !strings.HasSuffix(w.Task.Resolved, ".script") {
			w.walk.written = append(w.walk.written, guess.Texts(v)...)
		}
	}
}

// foreignFacts allows for a module, not playc's own, that may return facts of any name.
func (w *Walker) foreignFacts(action Action) {
	unread := action.Source == nil && action.Spec == nil && strings.HasSuffix(w.Task.Action, "_facts") && !w.Task.Implicit
	if (w.Now() != dead || w.Remote) && (unread || bytes.Contains(action.Source, []byte("ansible_facts"))) {
		w.Host.Open = true
		if name := w.Task.Resolved[strings.LastIndexByte(w.Task.Resolved, '.')+1:]; !slices.Contains(w.Host.facts, name) {
			w.Host.facts = append(w.Host.facts, name) // as deploy_helper does
		}
	}
}

func (w *Walker) setFacts(args *value.Dict, known bool) {
	r := w.Now()
	if !known {
		w.Host.Open = w.Host.Open || r != dead
	}
	for _, e := range args.Entries() {
		if value.Text(e.Key) == "cacheable" {
			continue
		}
		w.setNamed(e.Key, func(key value.Str) {
			if v := w.storedFact(e.Value); v != value.Omit && w.Conceals() {
				w.set(key, guess.Hidden(v), r)
			} else if v != value.Omit {
				w.set(key, v, r)
			}
		})
	}
}

// setNamed sets a variable whose name may be a template. Of a name that is not known, the pattern is kept.
func (w *Walker) setNamed(name value.Value, set func(key value.Str)) {
	rendered := w.Resolve(name)
	if key, ok := rendered.(value.Str); ok {
		set(key)
	} else if w.Now() != dead || w.Remote {
		for _, pattern := range guess.Concat(ir.Str, rendered).Texts {
			if pattern == guess.Hole {
				w.Host.Open = true
			} else {
				w.Host.facts = append(w.Host.facts, pattern)
			}
		}
	}
}

func (w *Walker) regroup(args *value.Dict, opens bool) {
	if w.Now() == dead && !w.Remote {
		return
	}
	group, known := guess.Text(args.At("key"))
	if known && !args.Has("parents") && w.Now() == certain && w.Host.Name != StandIn && w.walk.World.GroupBy(w.Host.Alike, group) {
		w.walk.grouped = true
		return
	}
	if added := w.walk.hosts[value.Text(cmp.Or(named(args, "name"), named(args, "host"), args.At("hostname")))]; added != nil && !opens {
		added.Open = true // to the plays and the variables of its new groups
	}
	w.walk.regrouped, w.Host.Open = true, w.Host.Open || opens
	for _, e := range args.Entries() {
		if name := value.Text(e.Key); !opens && !slices.Contains([]string{"name", "host", "hostname", "groups", "group", "groupname"}, name) {
			w.walk.shared[name] = true
			w.tell(Defines{name, PosOf(e.Key, w.Task.Pos)})
		}
	}
}

func (w *Walker) assert() {
	f := w.frames[len(w.frames)-1]
	w.asserting = true
	for _, condition := range value.Listed(w.Task.Args.At("that")) {
		source, ok := condition.(value.Str)
		if !ok || source.IsTemplate() {
			w.Expand(condition)
			continue
		}
		verdict := w.Evaluate(w.Compile(source, vm.ConditionSource))
		w.use(f, verdict)
		if verdict == value.False {
			break
		}
	}
	w.asserting = false
}

// Builtin is the name of the task's action, which is short if it is one of ansible-core's own.
func (w *Walker) Builtin() string {
	return strings.TrimPrefix(strings.TrimPrefix(w.Task.Resolved, "ansible.builtin."), "ansible.legacy.")
}

// Keyword gives a keyword's value, or that of the connection variable that beats it. It may be nil.
func (w *Walker) Keyword(name ir.Keyword) value.Value {
	if raw, ok := w.Place.Lookup("ansible_" + name.String()); ok && (name == ir.Become || name == ir.BecomeUser) {
		return w.Resolve(raw)
	}
	return w.Keywords[name]
}
