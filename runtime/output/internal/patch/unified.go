package patch

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// edit replaces the old lines [aFrom, aTo) by the new lines [bFrom, bTo).
type edit struct{ aFrom, aTo, bFrom, bTo int }

// Unified returns the lines of the diff between two texts, each with its line ending, or nil if they are equal.
func Unified(before, after, beforeName, afterName string, context int) []string {
	if before == after {
		return nil
	}
	a, b := splitLines(before), splitLines(after)
	var edits []edit
	var last run
	for _, shared := range sharedRuns(a, b) {
		if e := (edit{last.a + last.size, shared.a, last.b + last.size, shared.b}); e.aFrom < e.aTo || e.bFrom < e.bTo {
			edits = append(edits, e)
		}
		last = shared
	}

	lines := []string{"--- " + beforeName + "\n", "+++ " + afterName + "\n"}
	add := func(mark string, texts []string) {
		for _, text := range texts {
			lines = append(lines, mark+text)
		}
	}
	for len(edits) > 0 {
		n := 1
		for n < len(edits) && edits[n].aFrom-edits[n-1].aTo <= 2*context {
			n++
		}
		first, final := edits[0], edits[n-1]
		lead, trail := min(context, first.aFrom), min(context, len(a)-final.aTo)
		lines = append(lines, fmt.Sprintf("@@ -%s +%s @@\n", span(first.aFrom-lead, final.aTo+trail), span(first.bFrom-lead, final.bTo+trail)))
		at := first.aFrom - lead
		for _, e := range edits[:n] {
			add(" ", a[at:e.aFrom])
			add("-", a[e.aFrom:e.aTo])
			add("+", b[e.bFrom:e.bTo])
			at = e.aTo
		}
		add(" ", a[at:at+trail])
		edits = edits[n:]
	}
	return lines
}

func span(from, to int) string {
	switch to - from {
	case 0:
		return strconv.Itoa(from) + ",0"
	case 1:
		return strconv.Itoa(to)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}

// splitLines splits where Python's str.splitlines does, and marks a last line that has no newline.
func splitLines(text string) []string {
	var lines []string
	for text != "" {
		end := len(text)
		if i := strings.IndexAny(text, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029"); i >= 0 {
			_, size := utf8.DecodeRuneInString(text[i:])
			if strings.HasPrefix(text[i:], "\r\n") {
				size++
			}
			end = i + size
		}
		lines, text = append(lines, text[:end]), text[end:]
	}
	if n := len(lines) - 1; n >= 0 && !strings.HasSuffix(lines[n], "\n") {
		lines[n] += "\n\\ No newline at end of file\n"
	}
	return lines
}
