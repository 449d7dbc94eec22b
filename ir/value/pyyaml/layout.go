package pyyaml

import (
	"math"
	"unicode/utf8"
)

const longestSimpleKey = 128

// writer lays nodes out.
type writer struct {
	out         []byte
	step, width int
	newline     string
	column      int
	spaced      bool // what comes next needs no space before it
	atMargin    bool // the line holds only indentation and the - ? : that count as such
	keptBreaks  bool // the last block scalar keeps its final blank lines, so its end must be marked
}

// place is where a node stands.
type place struct {
	indent    int // of its parent's members; -1 for the root
	inFlow    bool
	inMapping bool
	simpleKey bool
}

func write(root *node, options Options) string {
	w := writer{step: options.Indent, width: options.Width, newline: options.LineBreak, spaced: true, atMargin: true}
	if w.step < 2 || w.step > 9 {
		w.step = 2
	}
	if w.width < 0 {
		w.width = math.MaxInt
	} else if w.width <= 2*w.step {
		w.width = 80
	}
	if w.newline != "\r" && w.newline != "\r\n" {
		w.newline = "\n"
	}
	if options.ExplicitStart {
		w.token("---")
	}
	w.node(root, place{indent: -1})
	w.indentTo(0)
	if options.ExplicitEnd || w.keptBreaks {
		w.token("...")
		w.indentTo(0)
	}
	return string(w.out)
}

// put writes text that holds no line break.
func (w *writer) put(text string) {
	w.out = append(w.out, text...)
	w.column += utf8.RuneCountInString(text)
	w.spaced, w.atMargin = false, false
}

// token is put, apart from what came before.
func (w *writer) token(text string) {
	if !w.spaced {
		w.put(" ")
	}
	w.put(text)
}

// marker starts a line with an indicator that a nested collection may follow at once.
func (w *writer) marker(text string, indent int) {
	w.indentTo(indent)
	w.put(text)
	w.atMargin = true
}

func (w *writer) breakLine() {
	w.out = append(w.out, w.newline...)
	w.column, w.spaced, w.atMargin = 0, true, true
}

// indentTo moves to a column, on a new line unless this one has nothing on it yet.
func (w *writer) indentTo(indent int) {
	if !w.atMargin || w.column > indent || w.column == indent && !w.spaced {
		w.breakLine()
	}
	for ; w.column < indent; w.column++ {
		w.out = append(w.out, ' ')
	}
	w.spaced, w.atMargin = true, true
}

func (w *writer) node(n *node, at place) {
	if n.anchor != "" {
		w.token("&" + n.anchor)
	}
	nested := max(at.indent, 0) + w.step
	switch {
	case n.kind == aliasNode:
		if w.token("*" + n.target.anchor); at.simpleKey {
			w.put(" ")
		}
	case n.kind == scalarNode:
		w.scalar(n, at, nested)
	case n.flow || at.inFlow || len(n.members) == 0:
		w.flow(n, nested)
	case at.indent < 0:
		w.block(n, 0)
	case n.kind == sequenceNode && at.inMapping && !w.atMargin:
		w.block(n, at.indent)
	default:
		w.block(n, nested)
	}
}

func (w *writer) block(n *node, indent int) {
	if n.kind == sequenceNode {
		for _, item := range n.members {
			w.marker("-", indent)
			w.node(item, place{indent: indent})
		}
		return
	}
	at := place{indent: indent, inMapping: true}
	for i := 0; i < len(n.members); i += 2 {
		if key := n.members[i]; isSimpleKey(key) {
			w.indentTo(indent)
			w.simpleKey(key, at)
		} else {
			w.marker("?", indent)
			w.node(key, at)
			w.marker(":", indent)
		}
		w.node(n.members[i+1], at)
	}
}

func (w *writer) flow(n *node, indent int) {
	at := place{indent: indent, inFlow: true, inMapping: n.kind == mappingNode}
	brackets, stride := "[]", 1
	if at.inMapping {
		brackets, stride = "{}", 2
	}
	w.token(brackets[:1])
	w.spaced = true
	for i := 0; i < len(n.members); i += stride {
		if i > 0 {
			w.put(",")
		}
		w.wrap(indent)
		if key := n.members[i]; at.inMapping && isSimpleKey(key) {
			w.simpleKey(key, at)
		} else if at.inMapping {
			w.token("?")
			w.node(key, at)
			w.wrap(indent)
			w.token(":")
		}
		w.node(n.members[i+stride-1], at)
	}
	w.put(brackets[1:])
}

func (w *writer) wrap(indent int) {
	if w.column > w.width {
		w.indentTo(indent)
	}
}

func (w *writer) simpleKey(key *node, at place) {
	at.simpleKey = true
	w.node(key, at)
	w.put(":")
}

func isSimpleKey(n *node) bool {
	return len(n.members) == 0 && len(n.text)+len(n.tag) <= longestSimpleKey && !hasBreak(n.text)
}
