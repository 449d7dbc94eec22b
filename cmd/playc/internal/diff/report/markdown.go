package report

import (
	"fmt"
	"html"
	"strings"

	"playc/cmd/playc/internal/diff/compare"
	"playc/runtime/display"
)

// The bounds of a comment. GitHub takes 65,536 characters.
const (
	maxComment = 60_000
	maxSection = 12_000
	maxLine    = 300
)

// code is a user's text where no markup, mention or link is read.
func code(text string) string {
	var b strings.Builder
	for _, r := range html.EscapeString(oneLine(shortened(text))) {
		if strings.ContainsRune("`*_[]\\|~@$!", r) {
			fmt.Fprintf(&b, "&#%d;", r)
		} else {
			b.WriteRune(r)
		}
	}
	return "<code>" + b.String() + "</code>"
}

func shortened(line string) string {
	if len(line) > maxLine {
		return strings.ToValidUTF8(line[:maxLine], "") + " ..."
	}
	return line
}

// Markdown is the report for a pull request's comment. What cannot be told always has room in it.
func Markdown(r *compare.Report) string {
	named := *r
	named.From, named.To = code(r.From), code(r.To)
	head := "### playc diff\n\n" + Summary(&named) + "\n"
	open := blocks(sections(ofKind(r, compare.Unknown)), unknownTitle, maxComment/4) + blocks(sections(ofKind(r, compare.Unseen)), unseenTitle, maxComment/4)
	return head + blocks(sections(r.Changes), "", maxComment-len(head)-len(open)) + open
}

func blocks(all []*section, prefix string, room int) string {
	const forTheRest = 100
	var b strings.Builder
	for i, s := range all {
		block := s.block(prefix)
		if b.Len()+len(block)+forTheRest > room {
			fmt.Fprintf(&b, "\n%s left out, which `--format text` has.\n", display.Counted(len(all)-i, "more section"))
			break
		}
		b.WriteString(block)
	}
	return b.String()
}

func (s *section) block(prefix string) string {
	const folded = 40 // lines
	var body strings.Builder
	for i, line := range s.lines {
		if body.Len() > maxSection {
			fmt.Fprintf(&body, "  ... and %s\n", display.Counted(len(s.lines)-i, "more line"))
			break
		}
		body.WriteString(oneLine(shortened(line)) + "\n")
	}
	fence, state := "```", " open"
	for strings.Contains(body.String(), fence) {
		fence += "`"
	}
	if len(s.lines) > folded || prefix == unseenTitle { // which every change to the project repeats
		state = ""
	}
	return fmt.Sprintf("\n<details%s><summary>%s%s</summary>\n\n%sdiff\n%s%[4]s\n\n</details>\n", state, prefix, code(s.title), fence, &body)
}
