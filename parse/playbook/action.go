package playbook

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/kv"
)

// FreeForm reports whether an action's text is a command line, in which = is not special.
func FreeForm(action string) bool {
	switch strings.TrimPrefix(ShortName(action), "ansible.windows.") {
	case "command", "shell", "raw", "script", "win_command", "win_shell":
		return true
	}
	return false
}

// action finds the one key of d that names what the task does, and reads its arguments.
func (p Parser) action(t *Task, d *value.Dict) error {
	found := false
	for _, e := range d.Entries() {
		name, pos := value.Text(e.Key), value.PosOf(e.Key, t.Pos)
		general := name == "action" || name == "local_action"
		if !general && (allowed(name, onTasks) || strings.HasPrefix(name, "with_") || name == "async_val" || name == "static") {
			continue
		}
		if found {
			return conflict(t, name, pos)
		}
		found = true
		var err error
		if general {
			err = p.namedInValue(t, e.Value, pos)
		} else {
			t.Action = value.Authored(name, pos)
			t.Args, err = arguments(name, e.Value, pos)
		}
		if err != nil {
			return err
		}
		if name == "local_action" {
			t.Keywords.Set("delegate_to", value.String("localhost"))
		}
	}
	if !found {
		return diag.Parsef(t.Pos, "no module/action detected in task.")
	}
	for name := range t.Args.All() {
		if strings.HasPrefix(name, "_ansible_") && !FreeForm(t.Action.Text) {
			return diag.Errorf(t.Pos, "Invalid parameter '%s' for action '%s': the prefix '_ansible_' is reserved", name, t.Action.Text)
		}
	}
	return p.extraArguments(t, d)
}

func conflict(t *Task, name string, pos diag.Pos) error {
	d := diag.Parsef(pos, "conflicting action statements: %s, %s", t.Action.Text, name)
	d.Hint = "a task has one action; check the indentation of its arguments"
	for _, candidate := range []string{t.Action.Text, name} {
		if near := diag.Nearest(candidate, append(KeywordNames(onTasks), "with_items")); near != "" {
			d.Hint = "is '" + candidate + "' meant to be the keyword '" + near + "'?"
		}
	}
	return d
}

// namedInValue reads `action: copy src=a` and `action: {module: copy, src: a}`.
func (p Parser) namedInValue(t *Task, v value.Value, pos diag.Pos) error {
	t.Args = &value.Dict{}
	if d, ok := v.(*value.Dict); ok {
		p.deprecated(pos, "Using a mapping for `action` is deprecated.")
		t.Args = d.Copy()
		v, _ = t.Args.Delete("module")
	}
	line, ok := v.(value.Str)
	if !ok {
		return diag.Parsef(pos, "no module/action detected in task.")
	}
	words, err := kv.Split(line.Text)
	if err != nil || len(words) == 0 {
		return diag.Parsef(pos, "the action %s cannot be split into a module and its arguments", value.Repr(line))
	}
	t.Action = piece(line, strings.TrimSpace(words[0]))
	args, err := arguments(t.Action.Text, piece(line, strings.Join(words[1:], " ")), pos)
	if err != nil {
		return err
	}
	t.Args.Update(args)
	if nested, ok := t.Args.Delete("args"); ok {
		args, err = arguments("", nested, pos)
		t.Args.Update(args)
	}
	return err
}

func arguments(action string, v value.Value, pos diag.Pos) (*value.Dict, error) {
	switch v := v.(type) {
	case *value.Dict:
		return v, nil
	case value.NoneType:
		return &value.Dict{}, nil
	case *value.Vaulted:
		return value.NewDict(1).Set(ir.RawParams, v), nil
	case value.Str:
		args, err := kv.Parse(v, FreeForm(action))
		if err != nil {
			return nil, diag.Parsef(value.PosOf(v, pos), "the arguments of %s cannot be read: %w", action, err)
		}
		return args, nil
	}
	return nil, diag.Parsef(pos, "unexpected parameter type in action: %s", v.TypeName()).
		WithHint("give the arguments as a mapping, or as text in quotes")
}

func (p Parser) extraArguments(t *Task, d *value.Dict) error {
	extra, given := d.Get("args")
	if dict, ok := extra.(*value.Dict); ok {
		t.Args = dict.Copy().Update(t.Args)
		return nil
	}
	switch {
	case !given:
	case extra == value.None:
		p.deprecated(t.Pos, "Ignoring empty task `args` keyword.")
	case value.IsWholeTemplate(extra):
		t.ArgsFrom = extra
	default:
		return diag.Parsef(value.PosOf(extra, t.Pos), "The value of the task `args` keyword is invalid.").
			WithHint("give a mapping, or a template that gives one")
	}
	return nil
}

// checkInclude checks the arguments of includes and imports, and moves a file's name to ir.RawParams.
func checkInclude(t *Task) error {
	action := ShortName(t.Action.Text)
	var valid []string
	switch action {
	case "include_tasks", "import_tasks":
		valid = []string{"file", ir.RawParams}
		if !value.Truth(t.Args.At(ir.RawParams)) {
			t.Args = t.Args.Copy()
			file, _ := t.Args.Delete("file")
			if file == nil || !value.Truth(file) {
				return diag.Parsef(t.Pos, "No file specified for %s", t.Action.Text)
			}
			t.Args.Set(ir.RawParams, file)
		}
	case "include_role", "import_role":
		valid = []string{"name", "role", "tasks_from", "vars_from", "defaults_from", "handlers_from", "public", "allow_duplicates", "rolespec_validate"}
		if t.Args.At("name") == value.None && t.Args.At("role") == value.None {
			return diag.Parsef(t.Pos, "'name' is a required field for %s.", t.Action.Text)
		}
	default:
		return nil
	}
	dynamic := strings.HasPrefix(action, "include_")
	if !dynamic && t.Loop != nil {
		return diag.Parsef(t.Pos, "You cannot use loops on '%s' statements. You should use 'include_%s' instead.", action, action[len("import_"):])
	}
	for name, v := range t.Args.All() {
		_, isDict := v.(*value.Dict)
		_, isText := v.(value.Str)
		switch {
		case name == "apply" && !isDict:
			return diag.Parsef(t.Pos, "Expected a dict for apply but got %s instead", v.TypeName())
		case name == "apply" && (dynamic || !value.Truth(v)):
		case !slices.Contains(valid, name):
			return diag.Parsef(t.Pos, "Invalid options for %s: %s", t.Action.Text, name)
		case strings.HasSuffix(name, "_from") && !isText:
			return diag.Parsef(t.Pos, "Expected a string for %s but got %s instead", name, v.TypeName())
		}
	}
	return nil
}
