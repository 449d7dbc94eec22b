// Package dump prints the IR: as a listing for people, or with every instruction for work on the compiler.
//
// In the second form a line holds an instruction's position, its result with its type, its opcode
// and its operands. Everything but a few spellings comes from the opcode table.
// Secrets are masked: what came out of a vault, the constants of a no_log task,
// and whatever flows into a parameter that is named like a password.
package dump

import (
	"fmt"
	"path/filepath"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// Options says how to print.
type Options struct {
	Dir string // paths under this folder are shown relative to it
	// Runner, if not nil, says what runs a task, to be shown after its place.
	Runner func(*ir.Task) string
	// Keep, if not nil, tells the tasks that are to be shown.
	Keep func(*ir.Task) bool
	// Includes and Templates, if not nil, give a listing what a task brings in and what it renders.
	Includes  func(*ir.Task) []Include
	Templates func(*ir.Task) []Template
}

// Program returns the text of every play and handler.
func Program(p *ir.Program, o Options) string {
	w := writer{Options: o}
	for i, play := range p.Plays {
		if i > 0 {
			w.WriteByte('\n')
		}
		w.line(strings.TrimSpace("play "+title(play.Name)), w.place(play.Pos))
		for keyword, v := range play.Keywords.All() {
			w.line("      "+keyword+": "+Value(v), "")
		}
		w.function(play.Body)
		for _, handler := range play.Handlers {
			if !o.keeps(handler.Body.Tasks[0]) {
				continue
			}
			w.WriteByte('\n')
			head := strings.TrimSpace("handler " + title(handler.Body.Tasks[0].Name))
			if len(handler.Listen) > 0 {
				head += ", listens to " + Value(value.NewList(handler.Listen...))
			}
			w.line(head, "")
			w.function(handler.Body)
		}
	}
	return w.String()
}

// Func returns the text of one function and of those within it.
func Func(fn *ir.Func, o Options) string {
	w := writer{Options: o}
	w.function(fn)
	return w.String()
}

type writer struct {
	Options
	strings.Builder
}

// remarkColumn is where positions and effects stand, if the instruction leaves room.
const remarkColumn = 76

func (w *writer) line(text, remark string) {
	if remark == "" {
		fmt.Fprintln(w, strings.TrimRight(text, " "))
		return
	}
	fmt.Fprintf(w, "%-*s  %s\n", remarkColumn, text, remark)
}

func (w *writer) place(pos diag.Pos) string {
	if rel, err := filepath.Rel(w.Dir, pos.File); w.Dir != "" && err == nil && filepath.IsLocal(rel) {
		pos.File = filepath.ToSlash(rel)
	}
	pos.Col = 0
	return pos.String()
}

func title(name value.Value) string {
	if name == nil || name == value.None {
		return ""
	}
	return Value(name)
}

func (w *writer) function(fn *ir.Func) { w.body(fn, false) }

func (w *writer) body(fn *ir.Func, hideAll bool) {
	innerHidden := make([]bool, len(fn.Funcs))
	var shown diag.Pos
	for span := range fn.Spans() {
		if span.Task != nil && !w.keeps(span.Task) {
			continue
		}
		hidden := hiddenInstructions(fn, span, hideAll)
		for pc := span.Start; pc < span.End; pc++ {
			in := instruction{fn: fn, pc: pc, hidden: hidden[pc-span.Start]}
			remark := ""
			// A play's instructions share their task's place. A template's each have a line.
			if pos := fn.Pos[pc]; fn.Code[pc].Op == ir.OpTask || fn.Code[pc].Op == ir.OpUnsupported ||
				len(fn.Tasks) == 0 && pos.Line != shown.Line {
				remark, shown = w.place(pos), pos
				if fn.Code[pc].Op == ir.OpTask && w.Runner != nil {
					remark = strings.TrimSpace(remark + "  " + w.Runner(span.Task))
				}
			} else if fn.Code[pc].Op == ir.OpCall && fn.EffectsAt(pc) != ir.Pure {
				remark = fn.EffectsAt(pc).String()
			}
			w.line(fmt.Sprintf("%4d  %s", pc, in), remark)
			for n, o := range fn.Code[pc].Operands() {
				if fn.Code[pc].Op.Info().Operands[n] == ir.FuncRef && in.hidden {
					innerHidden[*o] = true
				}
			}
		}
	}
	for i, inner := range fn.Funcs {
		w.line(fmt.Sprintf("func f%d %s", i, word(value.String(inner.Name))), "")
		w.body(inner, hideAll || innerHidden[i])
	}
}
