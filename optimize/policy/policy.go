// Package policy reads .playc.yml: which findings count, and the project's own rules.
//
// A rule is an expression in expr (github.com/expr-lang/expr) over a Task. It is
// type-checked when the file is read, so a mistake in it is reported with its
// position before any playbook is looked at.
package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"playc/ir/diag"
	"playc/optimize/finding"
)

// FileName is what a project calls its policy.
const FileName = ".playc.yml"

const version = 1

// Policy is the content of a .playc.yml. The zero Policy has no rules and silences nothing.
type Policy struct {
	Inputs   []string // variables that a run is given with -e
	Ignore   []Ignore
	Errors   []string // warnings that count as errors
	Baseline string   // a path, relative to the policy's folder
	Rules    []*Rule
}

// Ignore silences the findings of one name.
type Ignore struct {
	Name  string
	Paths []string // files, folders or patterns, relative to the policy's folder; none means everywhere
}

// Rule forbids the tasks that Deny matches.
type Rule struct {
	Name     string
	Message  string
	Severity diag.Severity
	Deny     *Query
}

type document struct {
	Version  *int         `yaml:"version"`
	Inputs   []string     `yaml:"inputs"`
	Ignore   []ignoreText `yaml:"ignore"`
	Errors   []text       `yaml:"errors"`
	Baseline string       `yaml:"baseline"`
	Rules    []ruleText   `yaml:"rules"`
}

type ignoreText struct {
	Name  text     `yaml:"name"`
	Paths []string `yaml:"paths"`
}

type ruleText struct {
	Name     text   `yaml:"name"`
	Deny     text   `yaml:"deny"`
	Message  string `yaml:"message"`
	Severity text   `yaml:"severity"`
}

// text is a string that remembers its line and column.
type text struct {
	string
	line, col int32
}

func (t *text) UnmarshalYAML(node ast.Node) error {
	at := node.GetToken().Position
	t.line, t.col = int32(at.Line), int32(at.Column)
	return yaml.NodeToValue(node, &t.string)
}

// Parse reads a policy. Its error is a diag.List of every mistake, or a single *diag.Diagnostic.
func Parse(path string, data []byte) (*Policy, error) {
	source := strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
	doc, err := decode(path, source)
	if err != nil {
		return nil, err
	}
	r := reader{path: path, lines: strings.Split(source, "\n"), names: finding.Names()}
	p := &Policy{Inputs: doc.Inputs, Baseline: doc.Baseline}
	for _, rule := range doc.Rules {
		p.Rules = append(p.Rules, r.rule(rule))
	}
	for _, ignore := range doc.Ignore {
		p.Ignore = append(p.Ignore, Ignore{r.findingName(ignore.Name), ignore.Paths})
	}
	for _, name := range doc.Errors {
		p.Errors = append(p.Errors, r.findingName(name))
	}
	if len(r.mistakes) > 0 {
		return nil, r.mistakes
	}
	return p, nil
}

func decode(path, source string) (doc document, err error) {
	defer func() {
		// The YAML library panics on a few malformed documents.
		if recover() != nil {
			err = diag.Errorf(diag.Pos{File: path}, "the policy is not well-formed YAML")
		}
	}()
	var head struct {
		Version int `yaml:"version"`
	}
	// Asked first, since a later version may have keys that this one refuses.
	if yaml.Unmarshal([]byte(source), &head) == nil && head.Version > version {
		return doc, diag.Errorf(diag.Pos{File: path}, "the policy is of version %d, and this playc reads version %d", head.Version, version).
			WithHint("use a newer playc")
	}
	err = yaml.UnmarshalWithOptions([]byte(source), &doc, yaml.Strict())
	if mistake, ok := errors.AsType[yaml.Error](err); ok && mistake.GetToken() != nil {
		at := mistake.GetToken().Position
		return doc, diag.Errorf(diag.Pos{File: path, Line: int32(at.Line), Col: int32(at.Column)}, "%s", mistake.GetMessage())
	} else if err != nil {
		return doc, diag.Errorf(diag.Pos{File: path}, "%w", err)
	}
	return doc, nil
}

type reader struct {
	path     string
	lines    []string
	names    []string // of findings and of the rules so far
	mistakes diag.List
}

func (r *reader) fail(at text, format string, args ...any) *diag.Diagnostic {
	d := diag.Errorf(diag.Pos{File: r.path, Line: at.line, Col: at.col}, format, args...)
	r.mistakes = append(r.mistakes, d)
	return d
}

func (r *reader) findingName(name text) string {
	if !slices.Contains(r.names, name.string) {
		d := r.fail(name, "no finding or rule is named %q", name.string)
		if near := diag.Nearest(name.string, r.names); near != "" {
			d.Hint = fmt.Sprintf("did you mean %q?", near)
		}
	}
	return name.string
}

func (r *reader) rule(t ruleText) *Rule {
	rule := &Rule{Name: t.Name.string, Message: t.Message}
	switch {
	case rule.Name == "":
		_ = r.fail(t.Deny, "the rule has no name")
	case slices.Contains(r.names, rule.Name):
		_ = r.fail(t.Name, "the name %q is taken", rule.Name)
	}
	r.names = append(r.names, rule.Name)
	if rule.Message == "" {
		rule.Message = "the project's policy forbids this task"
	}
	switch t.Severity.string {
	case "", "error":
	case "warning":
		rule.Severity = diag.Warning
	default:
		_ = r.fail(t.Severity, "the severity is %q, and must be error or warning", t.Severity.string)
	}
	if strings.TrimSpace(t.Deny.string) == "" {
		_ = r.fail(t.Name, "the rule %q has no deny expression", rule.Name)
		return rule
	}
	var mistake *diag.Diagnostic
	if rule.Deny, mistake = compile(t.Deny.string, func(offset int) diag.Pos { return r.place(t.Deny, offset) }); mistake != nil {
		r.mistakes = append(r.mistakes, mistake)
	}
	return rule
}

// place finds a character of a scalar in the file, however the scalar is quoted or folded:
// its visible characters all stand there, in order.
func (r *reader) place(t text, offset int) diag.Pos {
	pos := diag.Pos{File: r.path, Line: t.line, Col: t.col}
	runes := []rune(t.string)
	wanted := []rune(strings.Join(strings.Fields(string(runes[:min(offset+1, len(runes))])), ""))
	for line := max(t.line, 1); int(line) <= len(r.lines); line++ {
		for col, char := range []rune(r.lines[line-1]) {
			if len(wanted) == 0 {
				return pos
			}
			if char == wanted[0] && (line > t.line || int32(col+1) >= t.col) {
				wanted, pos.Line, pos.Col = wanted[1:], line, int32(col+1)
			}
		}
	}
	return pos
}
