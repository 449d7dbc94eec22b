package yaml

import (
	"bytes"
	"math"

	goyaml "go.yaml.in/yaml/v4"

	"playc/ir/value"
)

// lineReader moves forward through a file, as the nodes do.
type lineReader struct {
	rest   []byte
	passed int // lines
}

// layout says where a scalar's text starts. A node does not know a block's indentation, so it is read from the file.
func (r *lineReader) layout(node *goyaml.Node) value.Layout {
	switch {
	case node.Style&(goyaml.SingleQuotedStyle|goyaml.DoubleQuotedStyle) != 0:
		return value.Quoted
	case node.Style&(goyaml.LiteralStyle|goyaml.FoldedStyle) == 0:
		return value.Verbatim
	}
	for ; r.passed < node.Line; r.passed++ {
		_, r.rest, _ = bytes.Cut(r.rest, []byte("\n"))
	}
	line := bytes.TrimLeft(r.rest, "\r\n")
	return value.Layout(min(len(line)-len(bytes.TrimLeft(line, " "))+1, math.MaxInt16))
}
