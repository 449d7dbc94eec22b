package output

import (
	"strings"

	"playc/ir/value"
	"playc/runtime/output/internal/patch"
)

// piece is a stretch of text in one tone.
type piece struct {
	text string
	tone Tone
}

// diffPieces renders a result's diff, which is one dict or a list of them.
func (f *resultFormat) diffPieces(diffs value.Value) []piece {
	if list, ok := diffs.(*value.List); ok {
		var pieces []piece
		for _, diff := range list.Items() {
			pieces = append(pieces, f.diffPieces(diff)...)
		}
		return pieces
	}
	diff, _ := diffs.(*value.Dict)
	var pieces []piece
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
			pieces = append(pieces, piece{"diff skipped: " + reason.text + "\n", Plain})
		}
	}
	if diff.Has("before") && diff.Has("after") {
		lines := patch.Unified(f.diffSide(diff, "before"), f.diffSide(diff, "after"), diffHeader(diff, "before"), diffHeader(diff, "after"), f.diffContext)
		for _, line := range lines {
			pieces = append(pieces, piece{line, DiffTone(line)})
		}
		if len(lines) > 0 {
			pieces = append(pieces, piece{"\n", Plain})
		}
	}
	if prepared := textAt(diff, "prepared"); prepared != "" {
		pieces = append(pieces, piece{prepared, Plain})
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
func DiffTone(line string) Tone {
	switch line[0] {
	case '+':
		return DiffAdd
	case '-':
		return DiffRemove
	case '@':
		return DiffLines
	}
	return Plain
}

// DiffText returns a result's diff as the plain text that --diff prints.
func DiffText(diff value.Value) string {
	var text strings.Builder
	for _, piece := range newResultFormat(nil).diffPieces(diff) {
		text.WriteString(piece.text)
	}
	return text.String()
}

func (d *Display) printPieces(pieces []piece) {
	var screen, plain strings.Builder
	for _, piece := range pieces {
		text := d.Harmless(piece.text)
		screen.WriteString(d.Paint(text, piece.tone))
		plain.WriteString(text)
	}
	d.emit(strings.TrimSuffix(screen.String(), "\n"), plain.String(), Plain, toStdout|toLog)
}
