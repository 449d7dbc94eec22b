package symbolic

import (
	"strconv"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
)

// mark stands before each place in a spelling that only a run can fill in.
const mark = "\ue000"

// IsOpen reports whether a spelling, or a line of one, has such a place.
func IsOpen(spelling string) bool { return strings.Contains(spelling, mark) }

// Plain is a spelling as it is printed.
func Plain(spelling string) string { return strings.ReplaceAll(spelling, mark, "") }

// longest bounds one expression. Its parts may be shared, so that writing it all out could take for ever.
const longest = 2000

// Spell writes v as the text that it comes to. A Symbol stands in angle brackets, or as Jinja's own if and for.
func Spell(v value.Value) string {
	var w speller
	w.text(v)
	return w.String()
}

// Expression writes v as a Jinja expression.
func Expression(v value.Value) string {
	var w speller
	w.expression(v, false)
	if w.Len() > longest {
		return strings.ToValidUTF8(w.String()[:longest], "") + " ..."
	}
	return w.String()
}

// Literal writes v as a literal, with its symbols in angle brackets.
func Literal(v value.Value) string {
	switch v := v.(type) {
	case value.Str:
		return strconv.Quote(v.Text)
	case value.NoneType, value.Bool:
		return strings.ToLower(value.Repr(v))
	case *value.List:
		items := make([]string, v.Len())
		for i, item := range v.Items() {
			items[i] = Literal(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case *value.Dict:
		entries := make([]string, v.Len())
		for i, e := range v.Entries() {
			entries[i] = Literal(e.Key) + ": " + Literal(e.Value)
		}
		return "{" + strings.Join(entries, ", ") + "}"
	case *Symbol:
		if v.Kind == Text {
			return strings.ReplaceAll(strconv.Quote(Spell(v)), `\ue000`, mark)
		}
		return mark + "<" + Expression(v) + ">"
	case *value.Undefined:
		return Spell(v)
	}
	return value.Repr(v)
}

type speller struct {
	strings.Builder
	blocks int
}

func (w *speller) add(texts ...string) {
	for _, text := range texts {
		w.WriteString(text)
	}
}

func (w *speller) text(v value.Value) {
	const mostBlocks = 100_000
	s, is := v.(*Symbol)
	switch u, undefined := v.(*value.Undefined); {
	case undefined:
		w.add(mark, "<fails: ", diag.Message(u.Err), ">")
	case v == value.None:
	case !is && Holds(v):
		w.add(Literal(v))
	case !is:
		w.add(value.Text(v))
	case s.Shown != "":
		w.add(s.Shown)
	case s.Kind == Filter && s.Name == newlines:
		w.text(s.Args[0])
		count, _ := value.AsInt(s.Args[1])
		w.add(missingNewlines(w.String(), int(count), value.Text(s.Args[2])))
	case s.Kind == Text:
		for _, part := range s.Args {
			w.text(part)
		}
	case s.Kind == Each:
		w.block([]string{"for " + Expression(s.Args[0]) + " in " + Expression(s.Args[1]), "endfor"}, s.Args[2])
	case s.Kind != Choice || !isBlock(s.Args[1]) && !isBlock(s.Args[2]) || w.blocks > mostBlocks:
		w.add(mark, "<", Expression(s), ">")
	case s.Args[2] == value.None:
		w.block([]string{"if " + Expression(s.Args[0]), "endif"}, s.Args[1])
	default:
		w.block([]string{"if " + Expression(s.Args[0]), "else", "endif"}, s.Args[1], s.Args[2])
	}
}

// isBlock reports whether one way of a choice reads better between tags than within an expression.
func isBlock(v value.Value) bool {
	if s, is := v.(*Symbol); is {
		return s.Kind == Text || s.Kind == Each || s.Name == newlines || s.Kind == Choice && (isBlock(s.Args[1]) || isBlock(s.Args[2]))
	}
	text, is := v.(value.Str)
	return v == value.None || is && strings.Contains(text.Text, "\n")
}

// block writes bodies between tags, which have lines of their own where the bodies are whole lines.
func (w *speller) block(tags []string, bodies ...value.Value) {
	w.blocks++
	ownLines := w.Len() == 0 || strings.HasSuffix(w.String(), "\n")
	texts := make([]string, len(bodies))
	for i, body := range bodies {
		inner := speller{blocks: w.blocks}
		inner.text(body)
		texts[i], w.blocks = inner.String(), inner.blocks
		ownLines = ownLines && (texts[i] == "" || strings.HasSuffix(texts[i], "\n"))
	}
	for i, tag := range tags {
		if w.add(mark, "{% ", tag, " %}"); ownLines {
			w.add("\n")
		}
		if i < len(texts) {
			w.add(texts[i])
		}
	}
}

func (w *speller) list(open string, items []value.Value, shut string) {
	w.add(open)
	for i, item := range items {
		if i > 0 {
			w.add(", ")
		}
		w.expression(item, false)
	}
	w.add(shut)
}

// expression puts what is inner in brackets, if it has an operator.
func (w *speller) expression(v value.Value, inner bool) {
	if w.Len() > longest {
		return
	}
	switch v := v.(type) {
	case *Symbol:
		if inner && (v.Kind == Operator || v.Kind == Choice || v.Kind == Text || v.Kind == Test) {
			w.add("(")
			defer w.add(")")
		}
		w.symbol(v)
	case *value.List:
		w.list("[", v.Items(), "]")
	case *value.Dict:
		entries := make([]value.Value, v.Len())
		for i, e := range v.Entries() {
			entries[i] = New(Operator, ":", e.Key, e.Value)
		}
		w.list("{", entries, "}")
	case *value.Undefined:
		w.add("undefined")
	case value.OmitType:
		w.add("omit")
	case value.Blank:
		w.add("''")
	case value.NoneType, value.Bool:
		w.add(strings.ToLower(value.Repr(v)))
	default:
		w.add(value.Repr(v))
	}
}

func (w *speller) symbol(s *Symbol) {
	switch s.Kind {
	case Leaf, Result:
		w.add(s.Name)
	case Sealed:
		w.add("vaulted ", s.Name)
	case Opaque:
		w.add("not followed: ", s.Name)
	case Member:
		w.expression(s.Args[0], true)
		if name, ok := s.Args[1].(value.Str); ok && value.ValidName(name.Text) {
			w.add(".", name.Text)
		} else {
			w.list("[", s.Args[1:], "]")
		}
	case Operator:
		w.operator(s)
	case Filter, Test, Method:
		w.expression(s.Args[0], true)
		if w.add(map[Kind]string{Filter: " | ", Test: " is ", Method: "."}[s.Kind], s.Name); len(s.Args) > 1 || s.Kind == Method {
			w.list("(", s.Args[1:], ")")
		}
	case Function:
		w.list(s.Name+"(", s.Args, ")")
	case Named:
		w.list(s.Name+"=", s.Args, "")
	case Choice:
		w.expression(s.Args[1], true)
		w.list(" if ", s.Args[:1], " else ")
		w.expression(s.Args[2], false)
	case Text:
		for i, part := range s.Args {
			if i > 0 {
				w.add(" ~ ")
			}
			w.expression(part, true)
		}
	case Each:
		w.list("[", s.Args[2:], " for ")
		w.list("", s.Args[:1], " in ")
		w.list("", s.Args[1:2], "]")
	case Of:
		w.add("hostvars[", value.Repr(value.String(s.Name)), "].")
		w.expression(s.Args[0], true)
	}
}

func (w *speller) operator(s *Symbol) {
	if len(s.Args) == 1 {
		w.add(s.Name, " ")
		w.expression(s.Args[0], true)
		return
	}
	logical := s.Name == "and" || s.Name == "or"
	for i, operand := range s.Args {
		if i > 0 && s.Name == ":" {
			w.add(": ")
		} else if i > 0 {
			w.add(" ", s.Name, " ")
		}
		o, is := operand.(*Symbol)
		w.expression(operand, !logical || is && (o.Kind == Choice || o.Name != s.Name && (o.Name == "and" || o.Name == "or")))
	}
}

// OpenTags lists the conditions and loops that the start of a spelling has opened and not closed.
func OpenTags(start string) (open []string) {
	for _, rest := range strings.Split(start, mark+"{% ")[1:] {
		switch tag, _, _ := strings.Cut(rest, " %}"); {
		case strings.HasPrefix(tag, "if ") || strings.HasPrefix(tag, "for "):
			open = append(open, tag)
		case len(open) == 0:
		case tag == "else":
			open[len(open)-1] = "unless" + strings.TrimPrefix(open[len(open)-1], "if")
		default:
			open = open[:len(open)-1]
		}
	}
	return open
}
