package diag

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	contextLines = 2   // shown above the line at fault
	excerptWidth = 160 // longer lines are cut around the caret
)

// Render returns err as text for a terminal, ending in a newline. A Diagnostic comes with its
// position, an excerpt read from its file, its notes and its hint; a List gives one block each.
// A vault is never excerpted.
func Render(err error) string {
	var b strings.Builder
	if list, ok := err.(List); ok { //nolint:errorlint // a wrapped list keeps its wrapper's text, below
		for _, d := range list {
			d.render(&b)
		}
		return b.String()
	}
	var shown Diagnostic
	if d, ok := errors.AsType[*Diagnostic](err); ok {
		shown = *d
		shown.Text = strings.Replace(err.Error(), d.Error(), d.Text, 1) // keeps what wrappers added
	} else {
		shown.Text = err.Error()
	}
	shown.render(&b)
	return b.String()
}

// RenderFormer is Render in the words of before ansible-core 2.19.
func RenderFormer(d *Diagnostic) string {
	var b strings.Builder
	shown, label := *d, labels[d.Severity]
	if shown.Text = FormerMessage(d); d.Severity == Error {
		label = "ERROR!"
	}
	shown.renderAs(&b, label)
	return b.String()
}

var labels = [...]string{Error: "[ERROR]:", Warning: "[WARNING]:", Deprecation: "[DEPRECATION WARNING]:"}

func (d *Diagnostic) render(b *strings.Builder) { d.renderAs(b, labels[d.Severity]) }

func (d *Diagnostic) renderAs(b *strings.Builder, label string) {
	fmt.Fprintf(b, "%s %s\n", label, strings.TrimRight(d.Text, "\n"))
	if d.Pos.File != "" {
		fmt.Fprintf(b, "Origin: %s\n", d.Pos)
		if excerpt := Excerpt(d.Pos); excerpt != "" {
			fmt.Fprintf(b, "\n%s\n", excerpt)
		}
	}
	for _, note := range d.Notes {
		if note.Pos.File == "" {
			fmt.Fprintf(b, "note: %s\n", note.Text)
		} else {
			fmt.Fprintf(b, "note: %s: %s\n", note.Pos, note.Text)
		}
	}
	if d.Hint != "" {
		fmt.Fprintf(b, "hint: %s\n", d.Hint)
	}
}

// Excerpt returns the numbered lines that lead up to pos, with a caret under its column and stars for passwords.
// It returns "" if the file cannot be read or is a vault.
func Excerpt(pos Pos) string {
	// A pipe has been read already, and opening it again could block.
	if info, err := os.Stat(pos.File); err != nil || !info.Mode().IsRegular() || pos.Line <= 0 {
		return ""
	}
	data, err := os.ReadFile(pos.File)
	if err != nil || bytes.HasPrefix(data, []byte("$ANSIBLE_VAULT")) {
		return ""
	}
	lines := bytes.SplitN(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\n"), int(pos.Line)+1)
	if len(lines) < int(pos.Line) {
		return ""
	}
	var b strings.Builder
	margin := len(fmt.Sprint(pos.Line))
	skipped := 0
	if pos.Col > excerptWidth {
		skipped = int(pos.Col) - excerptWidth/2
	}
	for n := max(1, pos.Line-contextLines); n <= pos.Line; n++ {
		line := fmt.Sprintf("%*d %s", margin, n, printable(withoutPasswords(lines[n-1]), skipped))
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	if pos.Col > 0 {
		fmt.Fprintf(&b, "%*s^ column %d\n", margin+int(pos.Col)-skipped, "", pos.Col)
	}
	return b.String()
}

// assignedSecret matches a name such as ansible_password with its value, in YAML, JSON, INI or key=value.
var assignedSecret = sync.OnceValue(func() *regexp.Regexp {
	const quoted = `"(?:[^"\\]|\\.)*"?|'(?:[^']|'')*'?`
	return regexp.MustCompile(`(?i)(?:[_\s]pass|pass(?:word|wd|phrase)|secret|token|(?:api|private)_key)["']?(?:=((?:` + quoted + `|\\.|\S)+)|\s*[:=]\s*(` + quoted + `|\S.*))`)
})

// withoutPasswords puts a star for each character of a password in a line. A template only says where one is.
func withoutPasswords(line []byte) []byte {
	for _, at := range slices.Backward(assignedSecret().FindAllSubmatchIndex(line, -1)) {
		start, end := max(at[2], at[4]), max(at[3], at[5])
		if given := bytes.TrimLeft(line[start:end], `"'`); !bytes.HasPrefix(given, []byte("{{")) && !bytes.HasPrefix(given, []byte("!vault")) {
			line = slices.Concat(line[:start], bytes.Repeat([]byte("*"), utf8.RuneCount(line[start:end])), line[end:])
		}
	}
	return line
}

// printable cuts a line to the excerpt's width, with a space for each control character so that columns line up.
func printable(line []byte, skipped int) string {
	runes := bytes.Runes(line)
	runes = runes[min(skipped, len(runes)):]
	if len(runes) > excerptWidth {
		runes = append(runes[:excerptWidth], '…')
	}
	for i, r := range runes {
		if unicode.IsControl(r) {
			runes[i] = ' '
		}
	}
	return string(runes)
}
