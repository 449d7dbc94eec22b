package pyxml

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"playc/ir/value/pystr"
)

// MaxDepth is how deep elements may lie, as in libxml2.
const MaxDepth = 256

// Options are the choices of a parser.
type Options struct {
	DropBlanks bool // leave out the white space that only lays out elements
	PlainText  bool // make CDATA sections ordinary text
	AnyPrefix  bool // a prefix need not be declared
	Decoded    bool // the text is UTF-8, whatever it declares
}

// UnsupportedError names a part of XML that is not read.
type UnsupportedError string

func (e UnsupportedError) Error() string { return string(e) }

var (
	declaration = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^<\?xml\s+version\s*=\s*["']([^"']*)["'](?:\s+encoding\s*=\s*["']([^"']*)["'])?(?:\s+standalone\s*=\s*["'](?:yes|no)["'])?\s*\?>`)
	})
	doctype = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^<!DOCTYPE\s+([\w:.-]+)(?:\s+(?:(SYSTEM)|(PUBLIC)\s+["']([^"'\n]+)["'])\s+["']([^"'\n]+)["'])?\s*>$`)
	})
	// mixing finds text after which libxml2 keeps all of an element's white space.
	mixing = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|&[^;]*;)[ \t\n]|[^\x00-\x7f]`) })
)

const blanks = " \t\n"

// Parse reads a document.
func (o Options) Parse(text string) (*Node, error) {
	text, err := o.body(text)
	if err != nil {
		return nil, err
	}
	document := &Node{Kind: Document}
	p := parser{Options: o, open: []frame{{Node: document}}}
	decoder := xml.NewDecoder(strings.NewReader(text))
	for {
		start := decoder.InputOffset()
		token, err := decoder.RawToken()
		switch {
		case errors.Is(err, io.EOF) && len(p.open) == 1 && document.Root() != nil:
			return document, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("the document has no element, or ends inside one")
		case err != nil:
			return nil, err
		}
		if err := p.add(token, text[start:decoder.InputOffset()], text[decoder.InputOffset():]); err != nil {
			line, _ := decoder.InputPos()
			return nil, fmt.Errorf("%w, on line %d", err, line)
		}
	}
}

// body returns what follows the XML declaration, in UTF-8 and with Unix's line ends.
func (o Options) body(text string) (_ string, err error) {
	if strings.Contains(text[:min(4, len(text))], "\x00") {
		return "", UnsupportedError("XML in UTF-16 or UTF-32")
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
	if declared := declaration().FindStringSubmatch(text); declared != nil {
		text = strings.Repeat("\n", strings.Count(declared[0], "\n")) + text[len(declared[0]):]
		switch encoding := strings.ToLower(cmp.Or(declared[2], "utf-8")); {
		case declared[1] != "1.0":
			return "", UnsupportedError("XML " + declared[1])
		case o.Decoded || slices.Contains([]string{"utf-8", "utf8", "us-ascii", "ascii"}, encoding):
		case encoding == "iso-8859-1":
			text, err = pystr.Decode(text, "latin-1")
		default:
			return "", UnsupportedError("XML in the encoding " + declared[2])
		}
	}
	if !IsText(text) {
		return "", errors.New("the document has a control character, or bytes that are not in its encoding")
	}
	return text, err
}

// IsText reports whether XML can hold every character of a text.
func IsText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff
	})
}

// frame is an element that is still open.
type frame struct {
	*Node
	layout string // the xml:space that holds in it
	mixed  bool
}

type parser struct {
	Options
	open []frame
}

func (p *parser) add(token xml.Token, raw, rest string) error {
	top := &p.open[len(p.open)-1]
	switch token := token.(type) {
	case xml.StartElement:
		return p.start(top, token, raw)
	case xml.EndElement:
		if top.Kind != Element || token.Name != (xml.Name{Space: top.Prefix, Local: top.Local}) {
			return fmt.Errorf("%s closes no open element", raw)
		}
		p.open = p.open[:len(p.open)-1]
	case xml.CharData:
		if top.Kind == Element {
			p.text(top, string(token), raw, rest)
		} else if strings.Trim(raw, blanks) != "" {
			return errors.New("there is text outside the document's element")
		}
	case xml.Comment:
		top.Append(&Node{Kind: Comment, Data: string(token)})
	case xml.ProcInst:
		instruction := &Node{Kind: Instruction, Local: token.Target}
		if strings.EqualFold(token.Target, "xml") {
			return errors.New("the XML declaration is malformed, or not at the very start")
		} else if raw != "<?"+token.Target+"?>" {
			instruction.Data = " " + string(token.Inst)
		}
		top.Append(instruction)
	case xml.Directive:
		parts := doctype().FindStringSubmatch(raw)
		if parts == nil || top.Kind != Document || top.Root() != nil {
			return UnsupportedError("a DOCTYPE with declarations of its own")
		}
		text := strings.TrimSpace(parts[1] + " " + parts[2] + parts[3])
		for _, id := range parts[4:] {
			if id != "" {
				text += ` "` + id + `"`
			}
		}
		top.Append(&Node{Kind: Doctype, Data: text})
	}
	return nil
}

func (p *parser) start(parent *frame, tag xml.StartElement, raw string) error {
	if parent.Kind == Document && parent.Root() != nil {
		return errors.New("there is a second element at the top")
	} else if len(p.open) > MaxDepth {
		return fmt.Errorf("elements lie more than %d deep", MaxDepth)
	}
	if strings.ContainsAny(raw, "\t\n") { // in a value these are spaces, unless they are written as references
		again, _ := xml.NewDecoder(strings.NewReader(strings.NewReplacer("\t", " ", "\n", " ").Replace(raw))).RawToken()
		tag, _ = again.(xml.StartElement)
	}
	opened := frame{Node: &Node{Kind: Element, Prefix: tag.Name.Space, Local: tag.Name.Local}, layout: parent.layout}
	parent.Append(opened.Node)
	seen := map[xml.Name]bool{}
	for _, a := range tag.Attr {
		part := &Node{Kind: Attribute, Prefix: a.Name.Space, Local: a.Name.Local, Data: a.Value}
		switch name := part.Name(); {
		case seen[a.Name]:
			return fmt.Errorf("the attribute %s is given twice", name)
		case name == "xmlns":
			part.Kind, part.Local = Declaration, ""
		case part.Prefix == "xmlns":
			part.Kind, part.Prefix = Declaration, ""
		case name == "xml:space":
			opened.layout = a.Value
		}
		seen[a.Name] = true
		opened.Append(part)
	}
	for part := range opened.All() {
		if part.Kind == Element || part.Prefix != "" {
			if part.Space = opened.Resolve(part.Prefix); part.Space == "" && part.Prefix != "" && !p.AnyPrefix {
				return fmt.Errorf("the prefix %s is not declared", part.Prefix)
			}
		}
	}
	p.open = append(p.open, opened)
	return nil
}

func (p *parser) text(in *frame, text, raw, rest string) {
	kind, last := Text, &Node{}
	if len(in.Children) > 0 {
		last = in.Children[len(in.Children)-1]
	}
	if isSection := strings.HasPrefix(raw, "<"); isSection && !p.PlainText {
		kind = CData
	} else if !isSection && p.DropBlanks {
		isAll := len(in.Children) == 0 && strings.HasPrefix(rest, "</")
		amidText := last.Kind == Text || len(in.Children) > 0 && in.Children[0].Kind == Text
		if strings.Trim(raw, blanks) == "" && in.layout != "preserve" && !in.mixed && !isAll && !amidText {
			return
		}
		in.mixed = in.mixed || in.layout == "" && mixing().MatchString(raw)
	}
	if last.Kind == kind {
		last.Data += text
	} else {
		in.Append(&Node{Kind: kind, Data: text})
	}
}
