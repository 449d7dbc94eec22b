package trace

import (
	"errors"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/symbolic"
	"playc/vm"
)

// template is what the template action is about to render.
type template struct {
	variables *value.Dict
	source    vm.Source
	file      *File
}

type templateKey struct {
	task    *ir.Task
	args    symbolic.Key
	managed bool
}

// errCaptured stops the template action once it has found its file and read its options.
var errCaptured = errors.New("the template is rendered apart")

// template gives the text that the template action would send. The action is asked once for all hosts.
func (u *turn) template(src value.Value, args *value.Dict) (value.Value, error) {
	t, options := u.batch.tracer, value.NewDict(2).Set("src", src).Set("dest", value.String("dest"))
	for name, v := range args.All() {
		if name == "newline_sequence" || strings.HasSuffix(name, "_string") || strings.HasSuffix(name, "_blocks") {
			options.Set(name, v)
		}
	}
	if symbolic.Holds(options) {
		return t.eval.GiveUp("a template whose options only a run knows"), nil
	}
	_, managed := u.Lookup("ansible_managed")
	key := templateKey{u.Task, t.Keys.Of(options), managed}
	found := t.templates[key]
	if found == nil || u.Task == nil {
		found = &template{}
		if _, err := u.runAction("template", symbolicEnv{u.env, t, found}, options); !errors.Is(err, errCaptured) {
			return nil, err
		}
		found.file, t.templates[key] = t.filesAt(found.source.Text.Pos().File)[0], found
	}
	if u.rendered = found.file; len(u.Files) == 0 || u.Files[len(u.Files)-1] != found.file {
		u.Files = append(u.Files, found.file)
	}
	text, err := evaluateIn(t, u.env.With(found.variables.Set("template_destpath", args.At("dest"))), found.source)
	if _, isText := text.(value.Str); isText || err != nil || symbolic.Holds(text) {
		return text, err
	}
	return value.String(value.TextOrEmpty(text)), nil
}
