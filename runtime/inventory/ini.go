package inventory

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyliteral"
	"playc/ir/value/shlex"
	"playc/runtime/inventory/internal/address"
)

type iniParser struct {
	graph   *graph
	pos     diag.Pos
	secret  bool
	section *group
	kind    string
	pending map[string]*mention
}

// mention is a group that has been named but has had no section of hosts or children yet.
type mention struct {
	pos     diag.Pos
	parents []*group // none if it was named by a :vars section
}

func (g *graph) parseINI(src *input) error {
	text, err := src.text()
	if err != nil {
		return err
	}
	p := iniParser{graph: g, pos: diag.Pos{File: src.name}, secret: text.secret, section: g.ungrouped, pending: map[string]*mention{}}
	content := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(text.content), "\ufeff"))
	for line := range strings.Lines(content) {
		p.pos.Line++
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		if err := p.line(line); err != nil {
			return diag.Errorf(p.pos, "%w", err)
		}
	}
	var first *diag.Diagnostic
	for name, m := range p.pending {
		switch {
		case first != nil && first.Pos.Line < m.pos.Line:
		case m.parents == nil:
			first = diag.Errorf(m.pos, "Section [%s:vars] not valid for undefined group '%s'.", name, name)
		default:
			first = diag.Errorf(m.pos, "Section [%s:children] includes undefined group '%s'.", m.parents[0].name, name)
		}
	}
	if first != nil {
		return first
	}
	return nil
}

// shown is a piece of the file for a message, unless the file is a vault.
func (p *iniParser) shown(text string) string {
	if p.secret {
		return "(not shown)"
	}
	return text
}

func isGroupName(name string) bool {
	return name != "" && !strings.ContainsAny(name, ":]") && !strings.ContainsFunc(name, unicode.IsSpace)
}

func isComment(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || text[0] == '#'
}

func (p *iniParser) line(line string) error {
	if names, _, _ := strings.Cut(line, "="); !utf8.ValidString(names) { // a value keeps its bytes
		return errors.New("the line is not UTF-8")
	}
	if line[0] == '[' {
		title, after, closed := strings.Cut(line[1:], "]")
		name, kind, hasKind := strings.Cut(title, ":")
		if closed && isComment(after) && isGroupName(name) && (!hasKind || kind != "" && identifier("_"+kind) == "_"+kind) {
			return p.startSection(name, kind)
		} else if strings.HasSuffix(line, "]") {
			return fmt.Errorf("invalid section entry: '%s'; it must have no spaces or other invalid characters", p.shown(line))
		}
	}
	switch p.kind {
	case "vars":
		key, text, ok := strings.Cut(line, "=")
		if !ok {
			return fmt.Errorf("expected key=value, got: %s", p.shown(line))
		}
		return p.graph.setVar(p.section.name, p.str(strings.TrimSpace(key)), pyliteral.Parse(strings.TrimSpace(text), p.str))
	case "children":
		return p.child(line)
	}
	return p.hostLine(line)
}

func (p *iniParser) str(text string) value.Str {
	s := value.Authored(text, p.pos)
	s.Origin.Secret = p.secret
	return s
}

func (p *iniParser) startSection(name, kind string) (err error) {
	if !slices.Contains([]string{"", "hosts", "children", "vars"}, kind) {
		return fmt.Errorf("section [%s:%s] has unknown type: %s", name, kind, kind)
	}
	name, p.kind = p.graph.groupName(name), kind
	if kind == "vars" && p.graph.groups[name] == nil && p.pending[name] == nil {
		p.pending[name] = &mention{pos: p.pos}
	}
	if p.section, err = p.graph.addGroup(name); err != nil || kind == "vars" || p.pending[name] == nil {
		return err
	}
	for _, parent := range p.pending[name].parents {
		if err := p.graph.addChild(parent, p.section); err != nil {
			return err
		}
	}
	delete(p.pending, name)
	return nil
}

func (p *iniParser) child(line string) error {
	name := strings.Fields(line)[0]
	if !isComment(line[len(name):]) || !isGroupName(name) {
		if name, _, _ = strings.Cut(name, "#"); !isGroupName(name) || !isComment(line[len(name):]) {
			return fmt.Errorf("expected group name, got: %s", p.shown(line))
		}
	}
	name = p.graph.groupName(name)
	if child := p.graph.groups[name]; child != nil {
		return p.graph.addChild(p.section, child)
	}
	if p.pending[name] == nil {
		p.pending[name] = &mention{pos: p.pos}
	}
	p.pending[name].parents = append(p.pending[name].parents, p.section)
	return nil
}

func (p *iniParser) hostLine(line string) error {
	words, err := shlex.Split(withoutComment(line))
	if err != nil || len(words) == 0 {
		return fmt.Errorf("error parsing host definition '%s': a quote is not closed, or a backslash ends the line", p.shown(line))
	}
	hostNames, port, err := address.Expand(words[0])
	switch {
	case err != nil:
		return err
	case words[0] == "---":
		return errors.New("invalid host pattern '---' supplied, '---' is normally a sign this is a YAML file")
	case strings.HasSuffix(words[0], ":"):
		return fmt.Errorf("invalid host pattern '%s' supplied, ending in ':' is not allowed, this character is reserved to provide a port", p.shown(words[0]))
	}
	vars := value.NewDict(len(words) - 1)
	for _, word := range words[1:] {
		key, text, ok := strings.Cut(word, "=")
		if !ok {
			return fmt.Errorf("expected key=value host variable assignment, got: %s", p.shown(word))
		}
		vars.Put(p.str(key), pyliteral.Parse(text, p.str))
	}
	return p.graph.addHosts(hostNames, p.section, port, vars)
}

// withoutComment cuts a line at the first # outside quotes, even in the middle of a word.
func withoutComment(line string) string {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != '\'':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '#':
			return line[:i]
		}
	}
	return line
}
