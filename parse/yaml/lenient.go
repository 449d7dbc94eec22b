package yaml

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	goyaml "go.yaml.in/yaml/v4"
)

// maxRepairs bounds how often one file is read again.
const maxRepairs = 1000

// repair rewrites a place that the library rejects, as YAML 1.2 demands, and that libyaml and so
// the reference accept. No line moves, and nothing that the reference rejects becomes valid.
// It returns nil for any other error.
func repair(data []byte, err error) []byte {
	cause, ok := errors.AsType[*goyaml.LoadError](err)
	if !ok {
		return nil
	}
	at := offset(data, cause.Mark.Line, cause.Mark.Column)
	before, after := data[:at], data[at:]
	switch cause.Message {
	case "found a comment without preceding whitespace":
		if bytes.HasPrefix(after, []byte("#")) {
			return slices.Concat(before, []byte(" "), after)
		}
	case "mapping values are not allowed in this context":
		// Inside braces, the colon must lie right of the block's indentation.
		if gap := deepestIndent(data) + 2 - cause.Mark.Column; gap > 0 && bytes.HasPrefix(after, []byte(":")) && bytes.ContainsAny(before, "{[") {
			return slices.Concat(before, bytes.Repeat([]byte(" "), gap), after)
		}
	case "found incompatible YAML document":
		if rest, ok := bytes.CutPrefix(after, []byte("%YAML 1.2")); ok {
			return slices.Concat(before, []byte("%YAML 1.1"), rest)
		}
	}
	return nil
}

func lineOf(err error) int {
	if cause, ok := errors.AsType[*goyaml.LoadError](err); ok {
		return cause.Mark.Line
	}
	return 0
}

// offset finds a line and a column, both counted from 1.
func offset(data []byte, line, column int) int {
	rest := bytes.TrimPrefix(data, []byte("\ufeff"))
	for ; line > 1; line-- {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	for ; column > 1 && len(rest) > 0; column-- {
		_, size := utf8.DecodeRune(rest)
		rest = rest[size:]
	}
	return len(data) - len(rest)
}

// deepestIndent leaves out lines that start with a colon, which repair itself may have indented.
func deepestIndent(data []byte) (deepest int) {
	for line := range bytes.Lines(data) {
		if text := bytes.TrimLeft(line, " -"); !bytes.HasPrefix(text, []byte(":")) {
			deepest = max(deepest, len(line)-len(text))
		}
	}
	return deepest
}
