package jinja

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/tokens"
	"go.yaml.in/yaml/v4"
	"golang.org/x/tools/txtar"

	"playc/ir/value"
	"playc/ir/value/pystr"
)

// gonja is the second reader: it shares no code with this package, so where both read a template alike, a slip is unlikely.
// It is wrong on parts of Jinja, which these tests name and leave to the recorded cases.

func TestGonjaReadsTheCasesAlike(t *testing.T) {
	var all comparison
	templates := templatesInCases(t)
	for _, text := range templates {
		all.add(t, text)
	}
	t.Logf("%d templates, of which %d are valid: %+v", len(templates), all.valid, all)
	// The exceptions must stay exceptions.
	if all.valid < 1500 || all.lexed < all.valid*98/100 || all.trees < all.expressions*95/100 {
		t.Errorf("too little was compared: %+v", all)
	}
}

func FuzzGonjaReadsAlike(f *testing.F) {
	for _, seed := range []string{
		"a {{- b.c[1:2] | d(e, f=1.5e3) if g is not h 'i' else -1 }} {# j #}{% raw %}{{{% endraw %}",
		`{% if not a in [1, (2,), {'b': "\""}] and c ~ d * 2 ** e >= f.0 or none %}{{ g(h)['i'] // 0x1F }}{% endif %}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { new(comparison).add(t, text) })
}

// comparison counts how far each template could be compared.
type comparison struct{ valid, lexed, expressions, trees int }

func (c *comparison) add(t *testing.T, text string) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	source, syntax := value.String(text), Syntax{KeepTrailingNewline: true}
	if _, err := ParseIncluded(source, syntax); err != nil || !utf8.ValidString(text) {
		return // gonja accepts much that Jinja does not
	}
	l := newLexer(source, syntax)
	l.template()
	ours := slices.DeleteFunc(l.tokens, func(tok token) bool {
		return tok.kind == tokenEnd || tok.kind == tokenText && pystr.Strip(tok.text) == ""
	})
	if c.valid++; gonjaMislexes(text, ours) {
		return
	}
	c.lexed++
	theirs := gonjaTokens(text)
	if !slices.EqualFunc(ours, theirs, sameToken) {
		t.Errorf("%q:\nplayc %v\ngonja %v", text, ours, theirs)
		return
	}
	for i, tok := range ours {
		start := i + 1
		if tok.kind == tokenTagStart && (ours[start].text == "if" || ours[start].text == "elif") {
			start++
		} else if tok.kind != tokenPrintStart {
			continue
		}
		end := start + slices.IndexFunc(ours[start:], func(tok token) bool { return tok.kind == tokenPrintEnd || tok.kind == tokenTagEnd })
		c.expressions++
		if mine, other, ok := trees(ours[start:end], theirs[start:end]); ok {
			if c.trees++; mine != other {
				t.Errorf("%q:\nplayc %s\ngonja %s", text, mine, other)
			}
		}
	}
}

// sameToken leaves out whitespace control and escapes in strings, which gonja gets wrong.
func sameToken(ours token, theirs tokens.Token) bool {
	switch theirs.Type {
	case tokens.Data:
		return ours.kind == tokenText && pystr.Strip(ours.text) == pystr.Strip(theirs.Val)
	case tokens.VariableBegin:
		return ours.kind == tokenPrintStart
	case tokens.VariableEnd:
		return ours.kind == tokenPrintEnd
	case tokens.BlockBegin:
		return ours.kind == tokenTagStart
	case tokens.BlockEnd:
		return ours.kind == tokenTagEnd
	case tokens.String:
		return ours.kind == tokenString && (ours.text == theirs.Val || strings.Contains(theirs.Val, `\`))
	case tokens.Integer, tokens.Float:
		return ours.kind == tokenNumber && ours.text == theirs.Val
	case tokens.Name, tokens.And, tokens.Or, tokens.Not, tokens.In, tokens.Is:
		return ours.kind == tokenName && ours.text == theirs.Val
	}
	return theirs.Type != tokens.Error && ours.kind == tokenOperator && ours.text == theirs.Val
}

var (
	rawEnd      = regexp.MustCompile(`\{%[-+]?\s*endraw`)
	wholeRawEnd = regexp.MustCompile(`\{%[-+]?\s*endraw\s*[-+]?%\}`)
)

// gonjaMislexes knows {{+, the likes of a.0.1 and `1if`, combining marks in names, and half an endraw.
func gonjaMislexes(text string, ours []token) bool {
	for i, tok := range ours[:max(0, len(ours)-1)] {
		next := ours[i+1]
		touches := next.pos.Line == tok.pos.Line && int(next.pos.Col-tok.pos.Col) == len(tok.text)
		if tok.kind == tokenNumber && touches && (next.text == "." || next.kind == tokenName || next.kind == tokenNumber) ||
			tok.kind == tokenName && strings.ContainsFunc(tok.text, unicode.IsMark) {
			return true
		}
	}
	text = legible(text)
	return strings.Contains(text, "{{+") || len(rawEnd.FindAllString(text, -1)) != len(wholeRawEnd.FindAllString(text, -1))
}

// legible returns a text of the same length without the escapes and the kinds of space that gonja does not know.
func legible(text string) string {
	var plain strings.Builder
	for _, r := range strings.NewReplacer(`\\`, "__", `\'`, "__", `\"`, "__").Replace(text) {
		if pystr.IsSpace(r) {
			plain.WriteString(strings.Repeat(" ", utf8.RuneLen(r)))
		} else {
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

// gonjaTokens gives gonja's tokens with their text as it was written, and without comments, raw's own tags and spaces.
func gonjaTokens(text string) (kept []tokens.Token) {
	lexer := tokens.NewLexer(legible(text), config.New())
	go lexer.Run()
	var all []tokens.Token
	for tok := range lexer.Tokens {
		all = append(all, *tok)
	}
	for i, tok := range all {
		switch tok.Type {
		case tokens.Whitespace, tokens.EOF, tokens.CommentBegin, tokens.CommentEnd:
			continue
		case tokens.String:
			tok.Val = text[tok.Pos+1 : all[i+1].Pos-1]
		case tokens.Data:
			if tok.Val = text[tok.Pos:][:len(tok.Val)]; pystr.Strip(tok.Val) == "" || i > 0 && all[i-1].Type == tokens.CommentBegin {
				continue
			}
		case tokens.BlockEnd:
			if n := len(kept) - 2; kept[n].Type == tokens.BlockBegin && (kept[n+1].Val == "raw" || kept[n+1].Val == "endraw") {
				kept = kept[:n]
				continue
			}
		}
		kept = append(kept, tok)
	}
	return kept
}

// templatesInCases gives each template file, templated string and conditional of the recorded cases once.
func templatesInCases(t *testing.T) (found []string) {
	paths, _ := filepath.Glob("../../golden/cases/*/*.txtar")
	var walk func(node *yaml.Node, conditional bool)
	walk = func(node *yaml.Node, conditional bool) {
		if (Syntax{}).IsTemplate(node.Value) {
			found = append(found, node.Value)
		} else if conditional && node.Kind == yaml.ScalarNode {
			found = append(found, fmt.Sprintf("{{ %s }}", node.Value))
		}
		for i, child := range node.Content {
			if node.Kind == yaml.MappingNode {
				conditional = i%2 == 1 && slices.Contains([]string{"when", "changed_when", "failed_when", "until", "that", "var"}, node.Content[i-1].Value)
			}
			walk(child, conditional)
		}
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			var document yaml.Node
			if filepath.Ext(file.Name) == ".yml" && yaml.Unmarshal(file.Data, &document) == nil {
				walk(&document, false)
			} else if text := string(file.Data); file.Name != "want" && (Syntax{}).IsTemplate(text) {
				found = append(found, text)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
