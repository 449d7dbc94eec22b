package output

import (
	"strings"

	"playc/ir/value"
	"playc/runtime/display"
	"playc/runtime/output/internal/patch"
)

// diffPieces renders a result's diff, which is one dict or a list of them.
func (f *resultFormat) diffPieces(diffs value.Value) []display.Piece {
	if list, ok := diffs.(*value.List); ok {
		var pieces []display.Piece
		for _, diff := range list.Items() {
			pieces = append(pieces, f.diffPieces(diff)...)
		}
		return pieces
	}
	diff, _ := diffs.(*value.Dict)
	var pieces []display.Piece
	for _, reason := range [...]struct{ key, text string }{
		{"dst_binary", "destination file appears to be binary"},
		{"src_binary", "source file appears to be binary"},
		{"dst_larger", "destination file size is greater than "},
		{"src_larger", "source file size is greater than "},
	} {
		if limit, ok := diff.Get(reason.key); ok {
			if strings.HasSuffix(reason.text, " ") {
				reason.text += value.Text(limit)
			}
			pieces = append(pieces, display.Piece{Text: "diff skipped: " + reason.text + "\n", Tone: display.Plain})
		}
	}
	if diff.Has("before") && diff.Has("after") {
		lines := patch.Unified(f.diffSide(diff, "before"), f.diffSide(diff, "after"), diffHeader(diff, "before"), diffHeader(diff, "after"), f.diffContext)
		for _, line := range lines {
			pieces = append(pieces, display.Piece{Text: line, Tone: DiffTone(line)})
		}
		if len(lines) > 0 {
			pieces = append(pieces, display.Piece{Text: "\n", Tone: display.Plain})
		}
	}
	if prepared := textAt(diff, "prepared"); prepared != "" {
		pieces = append(pieces, display.Piece{Text: prepared, Tone: display.Plain})
	}
	return pieces
}

func (f *resultFormat) diffSide(diff *value.Dict, side string) string {
	switch v := diff.At(side).(type) {
	case *value.Dict:
		if f.yaml {
			return indented(f.dumpYAML(v, f.indent), "    ") + "\n"
		}
		return dumpJSON(v, jsonStyle{indent: f.indent, ascii: true}) + "\n"
	case value.Bytes:
		return string(v)
	}
	return textAt(diff, side)
}

func diffHeader(diff *value.Dict, side string) string {
	if header, ok := diff.Get(side + "_header"); ok {
		return side + ": " + value.Text(header)
	}
	return side
}

// DiffTone is the tone of a line of a diff, which is not empty.
func DiffTone(line string) display.Tone {
	switch line[0] {
	case '+':
		return display.DiffAdd
	case '-':
		return display.DiffRemove
	case '@':
		return display.DiffLines
	}
	return display.Plain
}

// DiffText returns a result's diff as the plain text that --diff prints.
func DiffText(diff value.Value) string {
	var text strings.Builder
	for _, piece := range newResultFormat(nil).diffPieces(diff) {
		text.WriteString(piece.Text)
	}
	return text.String()
}
