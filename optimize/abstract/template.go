package abstract

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/vm"
)

// maxDepth bounds how far templates, and includes, are followed into each other.
const maxDepth = 60

// scopes holds the names that a template sets.
type scopes struct {
	stack   []map[string]value.Value
	stored  map[string]bool // anywhere in it, so a read may find one that the walk has not met yet
	open    bool            // it extends or imports a template that was not followed
	options vm.TemplateOptions
}

func (s *scopes) survey(fn *ir.Func) {
	for _, in := range fn.Code {
		switch in.Op {
		case ir.OpStore:
			s.stored[fn.Text(in.A)] = true
		case ir.OpMacro:
			for _, param := range fn.Lists[in.B] {
				s.stored[value.Text(fn.Const(param))] = true
			}
		default:
		}
	}
	for _, inner := range fn.Funcs {
		s.survey(inner)
	}
}

func (s *scopes) find(name string) (value.Value, bool) {
	for i := len(s.stack) - 1; i >= 0; i-- {
		if v, ok := s.stack[i][name]; ok {
			return v, true
		}
	}
	return nil, false
}

// template walks a compiled template, and gives its value with the gaps that it has used.
func (w *Walker) template(fn *ir.Func, s *scopes) value.Value {
	if fn == nil || len(w.frames) > maxDepth {
		return guess.Of(ir.Any)
	}
	f := &frame{fn: fn, state: state{regs: make([]value.Value, fn.Regs), result: -1}, explore: !w.walk.visited[fn], scopes: s}
	if f.explore && s == nil {
		w.tell(NewTemplate{fn})
	}
	w.walk.visited[fn], w.frames = true, append(w.frames, f)
	w.run(f, 0, len(fn.Code))
	w.frames = w.frames[:len(w.frames)-1]
	w.tell(Rendered{fn})
	if f.value == nil {
		f.value = guess.Of(ir.Any)
	}
	if f.gaps == nil {
		return f.value
	}
	u := guess.Blur(f.value)
	u.Type, u.Truth, u.Gaps = u.Type.With(ir.KindUndefined), nil, guess.AddGaps(u.Gaps, f.gaps)
	return u
}

// statement carries out the instructions of Jinja's tags. It returns false for any other.
func (w *Walker) statement(f *frame, pc int) (value.Value, bool) {
	in := &f.fn.Code[pc]
	switch in.Op {
	case ir.OpBuffer:
		return value.None, true
	case ir.OpEmit:
		piece := w.Expand(w.operand(f, in.B))
		w.use(f, piece)
		f.regs[in.A] = appended(f.regs[in.A], guess.Settled(piece))
	case ir.OpCollect:
		return w.operand(f, in.A), true
	case ir.OpIter:
		over := w.operand(f, in.A)
		if guess.IsKnown(over) && guess.TypeOf(over).Is(ir.KindNone|ir.KindBool|ir.KindInt) && !in.A.IsConst() {
			over = w.broken(f, pc, guess.Of(ir.Any), fmt.Errorf("a for loop takes a list, and is given %s", Noun(guess.TypeOf(over))))
		}
		return w.loopObject(f, over), true
	case ir.OpOwn:
		// It may be changed in place from here on.
		if v := w.operand(f, in.A); guess.IsUnknown(v) || !guess.TypeOf(v).MayBe(ir.KindList|ir.KindDict) {
			return v, true
		}
		return guess.Blur(w.operand(f, in.A)), true
	case ir.OpTemplate:
		return w.template(f.fn.Funcs[in.A], w.scopesFor(f, f.fn.Funcs[in.A])), true
	case ir.OpEnter:
		f.scopes.stack = append(f.scopes.stack, map[string]value.Value{})
	case ir.OpLeave:
		f.scopes.stack = f.scopes.stack[:max(1, len(f.scopes.stack)-1)]
	case ir.OpStore:
		w.store(f, f.fn.Text(in.A), w.operand(f, in.B))
	case ir.OpLocal:
		return w.local(f, f.fn.Text(in.A), f.fn.Pos[pc]), true
	case ir.OpMacro:
		w.aside(f, f.fn.Funcs[in.A])
	case ir.OpDefBlock:
		w.aside(f, f.fn.Funcs[in.B])
	case ir.OpSource:
		return w.source(f, pc), true
	case ir.OpKeep, ir.OpSetAttr, ir.OpExtension, ir.OpKnown:
	default:
		return nil, false
	}
	return guess.Of(ir.Any), true
}

// appended is a buffer's content with one more piece. A lone piece keeps its type.
func appended(content, piece value.Value) value.Value {
	a, firstKnown := guess.Text(content)
	b, secondKnown := guess.Text(piece)
	const longest = 256 // a file's text is of no use to the walk
	switch {
	case content == value.None || content == nil:
		return piece
	case piece == value.None:
		return content
	case firstKnown && secondKnown && len(a)+len(b) < longest:
		return value.String(a + b)
	}
	if texts := guess.Texts(content); len(texts) == 0 || len(texts[0]) > longest {
		return guess.Derive(ir.Any, content, piece)
	}
	return guess.Concat(ir.Any, content, piece)
}

// loopObject stands for a for loop. It is false if the loop has no items.
func (w *Walker) loopObject(f *frame, over value.Value) value.Value {
	loop := &guess.Unknown{Type: ir.Type{Kinds: ir.KindOther, Elem: &guess.Element(over).Type}, Secret: guess.IsSecret(over)}
	if guess.IsUnknown(over) {
		w.use(f, over)
	} else if !value.Truth(over) {
		loop.Truth = value.False
	}
	return loop
}

func (*Walker) scopesFor(f *frame, fn *ir.Func) *scopes {
	s := &scopes{stored: map[string]bool{}}
	if f != nil && f.scopes != nil {
		*s = *f.scopes
	}
	s.stack = append(s.stack[:len(s.stack):len(s.stack)], map[string]value.Value{})
	s.survey(fn)
	return s
}

// aside walks a macro or a block as dead code: whether it is called, and with what, is not followed.
func (w *Walker) aside(f *frame, fn *ir.Func) {
	if !w.walk.visited[fn] {
		s := w.scopesFor(f, fn)
		s.stack = s.stack[len(s.stack)-1:]
		w.frames = append(w.frames, &frame{outer: dead})
		w.template(fn, s)
		w.frames = w.frames[:len(w.frames)-1]
	}
}

func (w *Walker) store(f *frame, name string, v value.Value) {
	if f.dead {
		return
	}
	if f.reach() != certain {
		earlier, ok := f.scopes.find(name)
		if !ok {
			earlier = guess.Of(ir.Any)
		}
		// Its gaps may belong to this path alone, and the read to another.
		v = guess.Join(earlier, guess.Settled(v))
	}
	f.scopes.stack[len(f.scopes.stack)-1][name] = v
}

func (w *Walker) local(f *frame, name string, pos diag.Pos) value.Value {
	s := f.scopes
	if s == nil {
		return w.load(f, name, pos)
	}
	if v, ok := s.find(name); ok {
		return v
	}
	if s.stored[name] || s.open || slices.Contains([]string{"varargs", "kwargs", "caller", "self"}, name) {
		return guess.Of(ir.Any)
	}
	return w.load(f, name, pos)
}

// source follows an include in a template. What is imported or extended is left alone.
func (w *Walker) source(f *frame, pc int) value.Value {
	in := &f.fn.Code[pc]
	name, known := guess.Text(w.operand(f, in.A))
	if f.scopes != nil && in.C&ir.SourceExtends != 0 {
		f.scopes.open = true
	}
	if !known || in.C&ir.SourceInclude == 0 || in.C&ir.SourceIsolated != 0 || f.fn.Text(in.B) != "" {
		return guess.Derive(ir.Any, w.operand(f, in.A))
	}
	dirs := w.searched("templates", append([]string{filepath.Dir(f.fn.Pos[pc].File)}, w.Place.SearchPath()...))
	if found := w.find(name, dirs); len(found) > 0 {
		var options vm.TemplateOptions
		if f.scopes != nil {
			options = f.scopes.options
		}
		return w.templateFile(f, found[0], options, nil)
	}
	if in.C&ir.SourceOptional == 0 {
		w.tell(NotFound{What: IncludedTemplate, Name: name, Literal: in.A.IsConst(), Pos: f.fn.Pos[pc]})
	}
	return guess.Of(ir.Any)
}

// The variables that a template file has beyond the task's.
const templateVariables = "ansible_managed template_host template_path template_mtime template_uid template_fullpath template_run_date template_destpath"

// templateFile walks the template in a file. within is the template that includes it, if one does.
func (w *Walker) templateFile(within *frame, path string, options vm.TemplateOptions, extra *value.Dict) value.Value {
	key := templateKey{path: path, options: options, kind: vm.FileSource}
	if within != nil {
		key.kind = vm.IncludedSource
	}
	fn := w.walk.compile(key)
	if fn == nil {
		return guess.Of(ir.Any)
	}
	if !w.walk.visited[fn] {
		w.tell(NewTemplate{fn})
	}
	locals, cache := w.locals, w.cache
	defer func() { w.locals, w.cache = locals, cache }()
	w.locals = maps.Clone(locals)
	for name := range strings.FieldsSeq(templateVariables) {
		w.setLocal(name, guess.Of(ir.Any))
	}
	for name, v := range extra.All() {
		w.setLocal(name, v)
	}
	if extra.Len() == 0 {
		w.cache = cache
	}
	s := w.scopesFor(within, fn)
	s.options = options
	return guess.Derive(ir.Any, w.template(fn, s))
}
