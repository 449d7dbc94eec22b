package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/ir/secret"
	"playc/optimize/finding"
	"playc/runtime/display"
)

// Format is one way to print a report.
type Format struct {
	Name  string
	Print func(*Report) []byte
}

// Formats lists them, the default first.
var Formats = [...]Format{
	{"text", (*Report).text},
	{"json", (*Report).json},
	{"sarif", (*Report).sarif},
	{"github", (*Report).github},
}

func (r *Report) text() []byte {
	var b bytes.Buffer
	if r.ListTasks {
		r.listTasks(&b)
	}
	errors := 0
	for _, f := range r.Findings {
		if f.Severity == diag.Error {
			errors++
		}
		if f.Pos.File != "" {
			fmt.Fprintf(&b, "%s: ", r.shown(f.Pos))
		}
		fmt.Fprintf(&b, "%s: %s [%s]\n%s", severity(f), f.Text, f.Name, r.excerpt(f))
		for _, remark := range r.remarks(f) {
			fmt.Fprintf(&b, "    %s\n", remark)
		}
		b.WriteByte('\n')
	}
	if len(r.Tasks) > 0 {
		r.sumUpBridge(&b)
	}
	if r.Reached < r.InProject {
		fmt.Fprintf(&b, "reached %d of the project's %s (%d%%)\n", r.Reached, display.Counted(r.InProject, "task"), 100*r.Reached/r.InProject)
	}
	fmt.Fprintf(&b, "%s, %s", display.Counted(errors, "error"), display.Counted(len(r.Findings)-errors, "warning"))
	if r.Silenced > 0 {
		fmt.Fprintf(&b, ", %d silenced", r.Silenced)
	}
	if r.Accepted > 0 {
		fmt.Fprintf(&b, ", %d in the baseline", r.Accepted)
	}
	return append(b.Bytes(), '\n')
}

// excerpt quotes the line at pos, unless it is too long to help or may hold a password.
func (r *Report) excerpt(f *finding.Finding) string {
	const longest = 200
	pos := f.Pos
	line := strings.ReplaceAll(r.line(pos.File, pos.Line), "\t", " ")
	// In a file that does not load, nothing tells which task a no_log belongs to.
	if f.Concealed || (f.Name == finding.Syntax || f.Name == finding.DuplicateKey) && slices.ContainsFunc(r.sources[pos.File], func(line string) bool { return strings.Contains(line, "no_log") }) {
		return ""
	}
	for word := range strings.FieldsSeq(line) {
		if end := strings.IndexAny(word, ":="); end > 0 && secret.Name(strings.Trim(word[:end], `{["'`)) {
			return ""
		}
	}
	if line == "" || len(line) > longest {
		return ""
	}
	if pos.Col == 0 {
		return fmt.Sprintf("%6d | %s\n", pos.Line, line)
	}
	return fmt.Sprintf("%6d | %s\n       | %*s\n", pos.Line, line, min(int(pos.Col), longest), "^")
}

// remarks spells a finding's notes and its hint, one to a line.
func (r *Report) remarks(f *finding.Finding) []string {
	var lines []string
	for _, note := range f.Notes {
		if note.Pos.File == "" {
			lines = append(lines, "note: "+note.Text)
		} else {
			lines = append(lines, fmt.Sprintf("note: %s: %s", r.shown(note.Pos), note.Text))
		}
	}
	if f.Hint != "" {
		lines = append(lines, "hint: "+f.Hint)
	}
	return lines
}

type jsonPlace struct {
	File   string `json:"file"`
	Line   int32  `json:"line"`
	Column int32  `json:"column"`
	Text   string `json:"message"`
}

type jsonFinding struct {
	Name     string `json:"name"`
	Severity string `json:"severity"`
	jsonPlace
	Subject string      `json:"subject,omitempty"`
	Hint    string      `json:"hint,omitempty"`
	Notes   []jsonPlace `json:"notes,omitempty"`
}

func (r *Report) json() []byte {
	place := func(pos diag.Pos, text string) jsonPlace {
		return jsonPlace{File: r.shown(pos).File, Line: pos.Line, Column: pos.Col, Text: text}
	}
	findings := make([]jsonFinding, len(r.Findings))
	for i, f := range r.Findings {
		findings[i] = jsonFinding{Name: f.Name, Severity: severity(f), jsonPlace: place(f.Pos, f.Text), Subject: f.Subject, Hint: f.Hint}
		for _, note := range f.Notes {
			findings[i].Notes = append(findings[i].Notes, place(note.Pos, note.Text))
		}
	}
	return indented(struct {
		Version  int           `json:"version"`
		Findings []jsonFinding `json:"findings"`
		Silenced int           `json:"silenced"`
		Accepted int           `json:"baselined"`
		Tasks    jsonTasks     `json:"tasks"`
	}{1, findings, r.Silenced, r.Accepted, r.jsonTasks()})
}

// github prints workflow commands. The escapes keep a playbook's text from starting a command of its own.
func (r *Report) github() []byte {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var b bytes.Buffer
	for _, f := range r.Findings {
		fmt.Fprintf(&b, "::%s file=%s,line=%d,col=%d,title=%s::%s\n", severity(f), property.Replace(r.shown(f.Pos).File),
			max(f.Pos.Line, 1), max(f.Pos.Col, 1), property.Replace(f.Name),
			message.Replace(strings.Join(append([]string{f.Text}, r.remarks(f)...), "\n")))
	}
	return b.Bytes()
}

func indented(document any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		panic(err) // every document here is made of strings and numbers
	}
	return b.Bytes()
}
