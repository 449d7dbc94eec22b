package trace

import (
	"errors"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/symbolic"
	"playc/vm"
	"playc/vm/play"
)

// turn is a Turn while it is taken. It is the variables and the controller of the task's templates, and notes what they read.
type turn struct {
	*Turn
	vm.Controller
	batch  *batch
	host   *Host
	frame  *vm.Frame
	env    vm.Env
	stand  standing
	locals *value.Dict
	inputs []input

	outcome  *play.Outcome
	failure  error
	sure     bool         // no condition stands in the way of that failure
	own      bool         // no other host can share it
	result   symbolic.Key // of the call whose result it registers, or 0
	earlier  int          // how often its host has made that call before
	guarded  value.Value  // the conditions under which it sets variables
	rendered *File        // the template that it has rendered last
	learnt   *Call
	halts    bool
	anyName  bool
	vaults   []string
	blinds   []string
	outside  bool                      // a builtin has asked for a file that may not be read
	finding  func(subdir, name string) // if set, it is told of each file that is looked for, and none is found
}

// turnAt starts a turn in a scope. It gives nil if the variables there do not load.
func (b *batch) turnAt(h *Host, stage abstract.Stage, scope *ir.Scope, items []*value.Dict) *turn {
	t := b.tracer
	place, err := stage.At(scope, items)
	if err != nil {
		t.blind(scope.Pos, h.Name, "the play fails: "+diag.Message(err))
		return nil
	}
	u := &turn{Turn: &Turn{Play: b.written, place: place, Clock: t.clock}, Controller: t.world.Controller(b.written.Dir, scope), batch: b, host: h}
	u.frame = t.machine.NewFrame(u, u)
	u.env, t.turn = u.frame.Env(), u
	t.eval.Begin(nil)
	t.eval.Failures = nil
	return u
}

// Lookup implements vm.Variables.
func (u *turn) Lookup(name string) (value.Value, bool) {
	if v, local := u.locals.Get(name); local {
		return v, true
	} else if name == "vars" {
		return ownVars{u}, true
	}
	at := slices.IndexFunc(u.Reads, func(r Read) bool { return r.Name == name && r.Host == "" })
	if at < 0 {
		if at = len(u.Reads); at == 0 {
			u.Reads = make([]Read, 0, 8)
		}
		u.Reads = append(u.Reads, Read{Name: name, Value: u.batch.lookup(u.host, u.place, name), Setter: u.host.setters[name], place: u.place})
	}
	v := u.Reads[at].Value
	if v == nil && isInput(u.inputs, name) {
		v = u.batch.tracer.leaf(name)
	}
	return v, v != nil
}

// Names implements vm.Variables.
func (u *turn) Names() []string {
	u.own = true
	var names []string
	for _, name := range append(namesOf(u.place), u.locals.Keys()...) {
		names = append(names, value.Text(name))
	}
	return names
}

// Render evaluates the templates in a value.
func (u *turn) Render(v value.Value) (value.Value, error) {
	if value.IsPlain(v) {
		return v, nil
	}
	t := u.batch.tracer
	return t.eval.Finish(u.env, vm.Omitted(t.machine.Dialect, t.eval.Open(u.env, t.unsealed("value", v)), false))
}

// logins gives those of the variables that are set.
func (u *turn) logins(names []string) (fields []Field) {
	for _, name := range names {
		if _, set := u.place.Lookup(name); set && !u.host.facts.Has(name) {
			written, _ := u.Lookup(name)
			fields = append(fields, Field{name, u.batch.tracer.eval.Close(u.env, written)})
		} else {
			u.Lookup(name)
		}
	}
	return fields
}

func (*turn) Warn(*diag.Diagnostic) {}

// Setting keeps the time of a template's last change out of ansible_managed, since each checkout has its own.
func (u *turn) Setting(name string) (value.Value, string, bool) {
	v, origin, known := u.Controller.Setting(name)
	if name == "DEFAULT_MANAGED_STR" && known {
		v = value.String(strings.ReplaceAll(value.Text(v), "%", "%%"))
	}
	return v, origin, known
}

func (u *turn) FindFile(subdir, name string) (path string, tried []string) {
	if u.finding != nil {
		u.finding(subdir, name)
		return "", nil
	}
	path, tried = u.Controller.FindFile(subdir, name)
	if path != "" && !u.batch.tracer.world.Holds(path) {
		path, u.outside = "", true
	}
	return path, tried
}

// errSealed is the error of reading a vault that no password opens.
var errSealed = errors.New("no password opens the vault")

func (u *turn) ReadFile(path string) ([]byte, error) {
	files := u.batch.tracer.filesAt(path)
	if len(files) != 1 || files[0].Name != "" {
		return u.Controller.ReadFile(path)
	}
	if !slices.Contains(u.Files, files[0]) {
		u.Files = append(u.Files, files[0])
	}
	text, known := files[0].Content.(value.Str)
	if !known {
		u.batch.tracer.eval.Marks = append(u.batch.tracer.eval.Marks, files[0].Content)
		return nil, errSealed
	}
	return []byte(text.Text), nil
}

func (u *turn) LoadData(path string) (value.Value, error) {
	t := u.batch.tracer
	if files := t.filesAt(path); len(files) == 1 && symbolic.Is(files[0].Content) {
		if u.vaults = append(u.vaults, path); u.Task == nil && !slices.Contains(u.host.Vaults, path) {
			u.host.Vaults = append(slices.Clip(u.host.Vaults), path)
		}
	}
	return t.world.Load(path)
}

// Viewpoint is one host at one place of a play.
type Viewpoint struct {
	Host string
	Play *ir.Play
	Task *ir.Task // nil at the end of the play

	open func(*ir.Scope) *turn
}

func (b *batch) watch(a *actor, task *ir.Task, scope *ir.Scope, items []*value.Dict) {
	if b.tracer.Watch == nil {
		return
	}
	b.tracer.Watch(&Viewpoint{Host: a.host.Name, Play: b.written, Task: task, open: func(within *ir.Scope) *turn {
		if within == nil {
			within = scope
		}
		return b.turnAt(a.host, a.stage, within, items)
	}})
}

var errNoVariables = errors.New("the host's variables do not load")

// Expression evaluates the text of an expression, or of a template.
func (p *Viewpoint) Expression(text value.Str) (value.Value, error) {
	u := p.open(nil)
	if u == nil {
		return nil, errNoVariables
	} else if strings.Contains(text.Text, "{{") || strings.Contains(text.Text, "{%") {
		return u.Render(text)
	}
	return u.evaluate(vm.Source{Text: text, Kind: vm.ExpressionSource})
}

// Template renders a file as a template task in a scope would, and reports whether it is a vault. scope may be nil.
func (p *Viewpoint) Template(path string, scope *ir.Scope) (text value.Value, secret bool, err error) {
	u := p.open(scope)
	if u == nil {
		return nil, false, errNoVariables
	}
	text, err = u.template(value.String(path), value.NewDict(1).Set("dest", u.batch.tracer.leaf("dest")))
	return text, u.rendered != nil && u.rendered.Secret, err
}

func (u *turn) evaluate(source vm.Source) (value.Value, error) {
	return evaluateIn(u.batch.tracer, u.env, source)
}

func evaluateIn(t *tracer, env vm.Env, source vm.Source) (value.Value, error) {
	v, err := vm.Evaluate(env, source)
	if err != nil {
		return nil, err
	}
	return t.eval.Finish(env, v)
}
