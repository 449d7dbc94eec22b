package yaml

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	goyaml "go.yaml.in/yaml/v4"

	"playc/ir/diag"
)

const (
	unquotedTemplate     = "This may be an issue with missing quotes around a template block."
	unquotedTemplateHint = `A value that starts with {{ needs quotes: write name: "{{ value }}".`
)

// syntaxError turns the library's error into a diagnostic that names the likely mistake.
func syntaxError(name string, data []byte, opts Options, err error) error {
	d := diag.Parsef(diag.Pos{File: name}, "YAML parsing failed: ")
	problem := err.Error()
	cause, ok := errors.AsType[*goyaml.LoadError](err)
	if ok {
		d.Pos.Line, d.Pos.Col = int32(cause.Mark.Line), int32(cause.Mark.Column)
		problem = strings.TrimSpace(cause.ContextMsg + " " + cause.Message)
		if mark := cause.ContextMark; cause.ContextMsg != "" && mark.Line != 0 && mark.Line != cause.Mark.Line {
			start := diag.Pos{File: name, Line: int32(mark.Line), Col: int32(mark.Column)}
			d.Notes = []diag.Note{{Pos: start, Text: "what was being read starts here"}}
		}
	}
	if ok && cause.Stage == goyaml.ReaderStage {
		d.Pos = firstBadCharacter(name, data)
		d.Hint = "Save the file as UTF-8, without control characters."
	} else if opts.Secret {
		problem = "the vault's content is not valid YAML" // the library's messages can quote it
	}
	d.Text += strings.ToUpper(problem[:1]) + problem[1:] + "."
	if d.Hint == "" {
		explain(d, lineAt(data, int(d.Pos.Line)))
		explainPasted(d, data)
	}
	return d
}

func firstBadCharacter(name string, data []byte) diag.Pos {
	pos := diag.Pos{File: name, Line: 1, Col: 1}
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		switch {
		case r == '\n':
			pos.Line, pos.Col = pos.Line+1, 0
		case r == utf8.RuneError && size == 1, r < ' ' && r != '\t' && r != '\r', r >= 0x7f && r < 0xa0 && r != 0x85:
			return pos
		}
		pos.Col++
		data = data[size:]
	}
	return diag.Pos{File: name}
}

func lineAt(data []byte, number int) string {
	for line := range bytes.Lines(data) {
		if number--; number == 0 {
			return strings.TrimRight(string(line), " \r\n")
		}
	}
	return ""
}

// explainPasted looks for what comes along with text from a web page or a chat, up to the line of the error.
func explainPasted(d *diag.Diagnostic, data []byte) {
	number := int32(0)
	for line := range bytes.Lines(data) {
		number++
		problem, hint := "", ""
		switch text := bytes.TrimLeft(line, " "); {
		case number > d.Pos.Line:
			return
		case number < d.Pos.Line-1:
		case bytes.HasPrefix(line, []byte("```")):
			problem, hint = "A Markdown fence is not YAML.", "Remove the lines of backticks."
		case bytes.HasPrefix(text, []byte("//")):
			problem, hint = "Neither YAML nor JSON has // comments.", "Start a comment with #."
		case bytes.HasPrefix(text, []byte("\u00a0")) || bytes.HasPrefix(text, []byte("-\u00a0")) || bytes.Contains(text, []byte(":\u00a0")):
			problem, hint = "A no-break space (U+00A0) does not count as a space.", "Type the spaces of this line again."
		}
		if problem != "" {
			d.Pos.Line, d.Pos.Col, d.Text, d.Hint, d.Notes = number, 1, "YAML parsing failed: "+problem, hint, nil
			return
		}
	}
}

// explain looks for the usual mistakes on the line at which the parser gave up.
func explain(d *diag.Diagnostic, line string) {
	start := len(regexp.MustCompile(`^ *(- +)*([\w.-]+ *: +)?`).FindString(line))
	text := line[start:]
	blame := func(offset int, problem, hint string) {
		d.Pos.Col = int32(utf8.RuneCountInString(line[:offset])) + 1
		d.Text, d.Hint, d.Notes = "YAML parsing failed: "+problem, hint, nil
	}
	switch {
	case text == "":
	case text[0] == '\t':
		blame(start, "Tabs are usually invalid in YAML.", "Indent with spaces.")
	case strings.HasPrefix(text, "{{"):
		blame(start, unquotedTemplate, unquotedTemplateHint)
	case text[0] == '"' || text[0] == '\'':
		_, after, closed := strings.Cut(text[1:], text[:1])
		if after = strings.TrimSpace(after); closed && after != "" && !only(after[:1], "#:,]}") {
			blame(start, "Values starting with a quote must end with the same quote, and not contain that quote.",
				`Put the other kind of quote around the whole value: write when: '"a" in b'.`)
		}
	case strings.Contains(line[:start], ":") && !only(text[:1], "{[") && strings.Contains(text+" ", ": "):
		blame(start+strings.Index(text+" ", ": "), "Colons in unquoted values must be followed by a non-space character.",
			`Put quotes around the whole value: write msg: "note: this".`)
	}
	if d.Hint == "" && (strings.Contains(d.Text, "block") || strings.Contains(d.Text, "not allowed")) {
		d.Hint = "Check the indentation of this line and of the one above it."
	}
}
