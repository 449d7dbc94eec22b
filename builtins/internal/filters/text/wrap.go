package text

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"playc/ir/value"
	"playc/ir/value/pystr"
)

// wrapper fills lines as Python's textwrap does.
type wrapper struct {
	width                    int
	breakWords, breakHyphens bool
}

func wordWrap(s string, width int, breakWords bool, lineEnd value.Value, breakHyphens bool) (string, error) {
	if width < 1 && s != "" {
		return "", fmt.Errorf("invalid width %d (must be > 0)", width)
	}
	newline := "\n"
	if lineEnd != value.None {
		newline = value.Text(lineEnd)
	}
	w := wrapper{width, breakWords, breakHyphens}
	paragraphs := pystr.Lines(s, false)
	for i, paragraph := range paragraphs {
		paragraphs[i] = strings.Join(w.fill(w.chunks([]rune(paragraph))), newline)
	}
	return strings.Join(paragraphs, newline), nil
}

// chunks cuts text at each place where a line may end.
func (w wrapper) chunks(text []rune) [][]rune {
	at := func(i int) rune {
		if i < 0 || i >= len(text) {
			return 0
		}
		return text[i]
	}
	blank := func(i int) bool { return at(i) == ' ' || at(i) == '\t' }
	letter := func(i int) bool { return isWord(at(i)) && !unicode.IsDigit(at(i)) }
	// A hyphen joins two words if it has two letters on each side, which may have a hyphen between them.
	joins := func(i int) bool {
		return at(i) == '-' && letter(i-1) && (letter(i-2) || at(i-2) == '-' && letter(i-3)) &&
			letter(i+1) && (letter(i+2) || at(i+2) == '-' && letter(i+3))
	}
	// dash is the length of a run of hyphens between two words.
	dash := func(i int) (n int) {
		if isWord(at(i-1)) || strings.ContainsRune(`!"'&.,?`, at(i-1)) {
			for at(i+n) == '-' {
				n++
			}
		}
		if n < 2 || !isWord(at(i+n)) {
			return 0
		}
		return n
	}
	var chunks [][]rune
	for start, end := 0, 1; start < len(text); end++ {
		if end == len(text) || blank(end) != blank(start) ||
			w.breakHyphens && (dash(end) > 0 || dash(start) == end-start || end-1 > start && joins(end-1)) {
			chunks, start = append(chunks, text[start:end]), end
		}
	}
	return chunks
}

func (w wrapper) fill(chunks [][]rune) (lines []string) {
	isBlank := func(chunk []rune) bool { return pystr.Strip(string(chunk)) == "" }
	for len(chunks) > 0 {
		if len(lines) > 0 && isBlank(chunks[0]) {
			chunks = chunks[1:]
		}
		var line [][]rune
		room := w.width
		for ; len(chunks) > 0 && len(chunks[0]) <= room; chunks = chunks[1:] {
			line, room = append(line, chunks[0]), room-len(chunks[0])
		}
		if tooLong := len(chunks) > 0 && len(chunks[0]) > w.width; tooLong && w.breakWords && room > 0 {
			cut := w.cut(chunks[0][:room])
			line, chunks[0] = append(line, chunks[0][:cut]), chunks[0][cut:]
		} else if tooLong && len(line) == 0 {
			line, chunks = append(line, chunks[0]), chunks[1:]
		}
		if last := len(line) - 1; last >= 0 && isBlank(line[last]) {
			line = line[:last]
		}
		if len(line) > 0 {
			lines = append(lines, string(slices.Concat(line...)))
		}
	}
	return lines
}

// cut says how much to take of the part of a long word that fits.
func (w wrapper) cut(fits []rune) int {
	for i := len(fits) - 1; w.breakHyphens && i > 0; i-- {
		if fits[i] == '-' && strings.Trim(string(fits[:i]), "-") != "" {
			return i + 1
		}
	}
	return len(fits)
}
