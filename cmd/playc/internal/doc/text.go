package doc

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"playc/ir/value"
	"playc/ir/value/pyyaml"
)

const pageWidth = 79

var markup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(RV|[BCEILMOPRUV])\(((?:[^\\)]|\\.)+)\)`) })

// plainText resolves the markup of Ansible's documentation, such as C(code) and L(title,address).
func plainText(text string) string {
	return markup().ReplaceAllStringFunc(text, func(match string) string {
		mark, inner, _ := strings.Cut(match[:len(match)-1], "(")
		switch title, target, _ := strings.Cut(inner, ","); mark {
		case "L":
			return title + " <" + strings.TrimSpace(target) + ">"
		case "R":
			return title
		case "M", "U":
			return inner
		case "P":
			name, _, _ := strings.Cut(inner, "#")
			return name
		case "B":
			return "*" + inner + "*"
		}
		return "`" + strings.NewReplacer(`\\`, `\`, `\)`, ")", `\(`, "(").Replace(inner) + "'"
	})
}

// sheet is a page being written.
type sheet struct{ strings.Builder }

// paragraph wraps text. Its first line starts with lead, and the others with margin.
func (s *sheet) paragraph(lead, margin, text string) {
	line, empty := lead, true
	for word := range strings.FieldsSeq(plainText(text)) {
		if !empty && len(line)+1+len(word) > pageWidth {
			s.WriteString(line + "\n")
			line, empty = margin, true
		}
		if !empty {
			line += " "
		}
		line, empty = line+word, false
	}
	s.WriteString(strings.TrimRight(line, " ") + "\n")
}

func (s *sheet) description(margin string, of *value.Dict) {
	for _, text := range texts(of.At("description")) {
		if text != "" {
			s.paragraph(margin, margin, text)
		}
	}
}

func sortedNames(d *value.Dict) (names []string) {
	for name := range d.All() {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func yamlText(v value.Value, flow pyyaml.Flow) string {
	text, err := pyyaml.Dump(v, pyyaml.Options{Flow: flow, Width: -1})
	if err != nil {
		return value.Repr(v)
	}
	return strings.TrimSuffix(strings.TrimSuffix(text, "...\n"), "\n")
}

// members describes options or returned values, and those within them.
func (s *sheet) members(margin string, all *value.Dict) {
	for _, name := range sortedNames(all) {
		member, mark := dictAt(all, name), "- "
		if value.Truth(member.At("required")) {
			mark = "= "
		}
		s.WriteString("\n" + margin + mark + name + "\n")
		inner := margin + "        "
		s.description(inner, member)
		for _, key := range sortedNames(member) {
			if !slices.Contains([]string{"description", "required", "options", "suboptions", "contains"}, key) {
				s.paragraph(inner+key+": ", inner+"  ", yamlText(member.At(key), pyyaml.FlowAll))
			}
		}
		for _, key := range [...]string{"options", "suboptions", "contains"} {
			s.members(inner, dictAt(member, key))
		}
	}
}

func (s *sheet) section(title string, all *value.Dict) {
	if all.Len() > 0 {
		s.WriteString("\n" + title + ":\n")
		s.members("", all)
	}
}

func (s *sheet) body(doc *value.Dict) {
	s.description("  ", doc)
	if deprecated := dictAt(doc, "deprecated"); deprecated != nil {
		s.paragraph("\nDEPRECATED: ", "  ", yamlText(deprecated, pyyaml.FlowAll))
	}
	s.section("OPTIONS (= marks those that are required)", dictAt(doc, "options"))
	s.section("ATTRIBUTES", dictAt(doc, "attributes"))
	for _, part := range [...][2]string{
		{"notes", "NOTES"}, {"requirements", "REQUIREMENTS"}, {"author", "AUTHOR"}, {"extends_documentation_fragment", "ALSO DOCUMENTED BY"},
	} {
		for i, text := range texts(doc.At(part[0])) {
			if i == 0 {
				s.WriteString("\n" + part[1] + ":\n")
			}
			s.paragraph("  * ", "    ", text)
		}
	}
}

func pageText(kind string, e *entry, page *value.Dict) string {
	if kind == "keyword" {
		return yamlText(value.NewDict(1).Set(e.name, page), pyyaml.Block) + "\n"
	}
	var s sheet
	fmt.Fprintf(&s, "> %s %s (%s)\n\n", strings.ToUpper(kind), e.name, e.origin())
	points := dictAt(page, "entry_points")
	for _, name := range sortedNames(points) {
		s.paragraph("ENTRY POINT: "+name+" - ", "  ", joined(dictAt(points, name).At("short_description"), " "))
		s.body(dictAt(points, name))
		s.WriteString("\n")
	}
	s.body(dictAt(page, "doc"))
	if examples := strings.TrimSpace(joined(page.At("examples"), "\n")); examples != "" {
		s.WriteString("\nEXAMPLES:\n" + examples + "\n")
	}
	s.section("RETURN VALUES", dictAt(page, "return"))
	return s.String()
}

// snippet is a task with every option, each left empty.
func snippet(e *entry, page *value.Dict) string {
	var s sheet
	doc := dictAt(page, "doc")
	fmt.Fprintf(&s, "- name: %s\n  %s:\n", yamlText(value.String(plainText(joined(doc.At("short_description"), " "))), pyyaml.Block), e.shortName())
	options := dictAt(doc, "options")
	for _, name := range sortedNames(options) {
		option := dictAt(options, name)
		text := joined(option.At("description"), " ")
		if value.Truth(option.At("required")) {
			text = "(required) " + text
		}
		s.paragraph(fmt.Sprintf("      %-22s # ", name+":"), strings.Repeat(" ", 29)+"# ", text)
	}
	return s.String()
}
