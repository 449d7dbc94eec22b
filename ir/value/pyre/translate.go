package pyre

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNesting = 500

// SyntaxError is a pattern or a template that Python rejects, in Python's words.
type SyntaxError struct {
	Msg      string
	Position int // in characters, from 0
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s at position %d", e.Msg, e.Position) }

// translation is a pattern in the engine's syntax. Its groups are numbered and have no names,
// since the engine would count the named ones last.
type translation struct {
	source   string
	names    []string // of each group; "" if it has none
	required string   // text that every match holds, which rules most lines out cheaply
}

func (t *translation) groupIndex(name string) int {
	if i := slices.Index(t.names, name); i >= 0 && name != "" {
		return i + 1
	}
	return -1
}

type translator struct {
	translation
	pattern     []rune
	at          int
	open        []int // the groups that have not ended yet
	depth       int
	width       int          // of the group or branches that were read last
	widths      map[int]int  // of each group that has ended
	highestTest int          // the highest group that a conditional asks about
	err         *SyntaxError // the first problem; the rest of the pattern is then skipped
}

// element is one thing that a quantifier may follow.
type element struct {
	source   string
	literal  rune // the one character that it matches, or 0
	width    int  // how many characters it matches, or varies
	anchor   bool
	repeated bool
}

// varies is the width of what can match texts of different lengths.
const varies = -1

func translate(pattern string, flags Flags) (translation, error) {
	t := translator{pattern: decode(pattern), widths: map[int]int{}}
	flags = t.leadingFlags(flags)
	t.source = withCase(strings.Join(t.branches(flags), "|"), 0, flags)
	if t.more() {
		t.fail(t.at, "unbalanced parenthesis")
	}
	if t.highestTest > len(t.names) {
		t.fail(0, "invalid group reference %d", t.highestTest)
	}
	if t.err != nil {
		return translation{}, t.err
	}
	return t.translation, nil
}

func (t *translator) fail(at int, format string, args ...any) {
	if t.err == nil {
		t.err = &SyntaxError{fmt.Sprintf(format, args...), at}
	}
	t.at = len(t.pattern)
}

func (t *translator) more() bool { return t.at < len(t.pattern) }

// next consumes a character, or returns -1 at the end.
func (t *translator) next() rune {
	if !t.more() {
		return -1
	}
	t.at++
	return t.pattern[t.at-1]
}

func (t *translator) sees(ascii string) bool {
	end := t.at + len(ascii)
	return end <= len(t.pattern) && string(t.pattern[t.at:end]) == ascii
}

func (t *translator) take(ascii string) bool {
	seen := t.sees(ascii)
	if seen {
		t.at += len(ascii)
	}
	return seen
}

func (t *translator) takeWhile(accept func(rune) bool) string {
	start := t.at
	for t.more() && accept(t.pattern[t.at]) {
		t.at++
	}
	return string(t.pattern[start:t.at])
}

// skipRemarks passes comments, and white space if the pattern is verbose.
func (t *translator) skipRemarks(flags Flags) {
	for start := -1; start != t.at; {
		start = t.at
		if flags&Verbose != 0 {
			t.takeWhile(func(r rune) bool { return strings.ContainsRune(" \t\n\r\v\f", r) })
			if t.take("#") {
				t.takeWhile(func(r rune) bool { return r != '\n' })
			}
		}
		if t.take("(?#") {
			if t.takeWhile(func(r rune) bool { return r != ')' }); !t.take(")") {
				t.fail(start, "missing ), unterminated comment")
			}
		}
	}
}

func (t *translator) leadingFlags(flags Flags) Flags {
	for {
		t.skipRemarks(flags)
		start := t.at
		if !t.take("(?") {
			return flags
		}
		set := t.flagLetters(flags)
		if t.at == start+2 || !t.take(")") {
			t.at = start
			return flags
		}
		flags = set
	}
}

// flagLetters returns flags with the letters that come next turned on.
func (t *translator) flagLetters(flags Flags) Flags {
	const letters = "imsxau" // in the order of the bits
	for _, letter := range t.takeWhile(func(r rune) bool { return strings.ContainsRune(letters, r) }) {
		if letter == 'u' {
			flags &^= ASCII
		} else {
			flags |= 1 << strings.IndexRune(letters, letter)
		}
	}
	return flags
}

// withCase tells the engine of a change of IgnoreCase. The other flags are spelt out.
func withCase(source string, outer, inner Flags) string {
	switch {
	case outer&IgnoreCase == inner&IgnoreCase:
		return source
	case inner&IgnoreCase != 0:
		return "(?i:" + source + ")"
	}
	return "(?-i:" + source + ")"
}

func (t *translator) branches(flags Flags) []string {
	var branches []string
	for common := 0; ; {
		elements, width := t.sequence(flags), 0
		var b strings.Builder
		for _, e := range elements {
			if b.WriteString(e.source); width == varies || e.width == varies {
				width = varies
			} else {
				width += e.width
			}
		}
		if branches != nil && width != common {
			width = varies
		}
		common, t.width = width, width
		if branches = append(branches, b.String()); !t.take("|") {
			if t.depth == 0 && len(branches) == 1 && flags&IgnoreCase == 0 {
				t.required = longestLiteral(elements)
			}
			return branches
		}
	}
}

func longestLiteral(elements []element) string {
	var longest, run []rune
	for _, e := range elements {
		if e.literal == 0 || !utf8.ValidRune(e.literal) {
			run = nil
		} else if run = append(run, e.literal); len(run) > len(longest) {
			longest = run
		}
	}
	return string(longest)
}

func (t *translator) sequence(flags Flags) []element {
	var elements []element
	for t.skipRemarks(flags); t.more() && !t.sees("|") && !t.sees(")"); t.skipRemarks(flags) {
		start, last := t.at, len(elements)-1
		switch quantifier := t.quantifier(); {
		case quantifier == "":
			elements = append(elements, t.element(flags))
		case last < 0 || elements[last].anchor:
			t.fail(start, "nothing to repeat")
		case elements[last].repeated:
			t.fail(start, "multiple repeat")
		default:
			source := elements[last].source + quantifier
			if t.take("?") {
				source += "?"
			} else if t.take("+") {
				source = "(?>" + source + ")"
			}
			elements[last] = element{source: source, width: repeatedWidth(elements[last].width, quantifier), repeated: true}
		}
	}
	return elements
}

func repeatedWidth(width int, quantifier string) int {
	least, most, _ := strings.Cut(strings.Trim(quantifier, "{}"), ",")
	switch times, err := strconv.Atoi(most); {
	case width == 0 || err == nil && times == 0:
		return 0
	case width == varies || err != nil || least != strconv.Itoa(times):
		return varies
	default:
		return width * times
	}
}

// quantifier returns "" if none comes next. A brace that opens none is a literal.
func (t *translator) quantifier() string {
	start := t.at
	if t.take("*") || t.take("+") || t.take("?") {
		return string(t.pattern[start])
	}
	if t.sees("{}") || !t.take("{") {
		return ""
	}
	low := t.takeWhile(isDigit)
	high := low
	if t.take(",") {
		high = t.takeWhile(isDigit)
	}
	if !t.take("}") {
		t.at = start
		return ""
	}
	least, lowErr := strconv.ParseInt("0"+low, 10, 32)
	most, highErr := strconv.ParseInt("0"+high, 10, 32)
	if lowErr != nil || highErr != nil {
		t.fail(start, "the repetition number is too large")
	} else if high != "" && most < least {
		t.fail(start+1, "min repeat greater than max repeat")
	}
	return fmt.Sprintf("{%d,%s}", least, high)
}

func (t *translator) element(flags Flags) element {
	switch r := t.next(); {
	case r == '\\':
		return t.escape(flags)
	case r == '[':
		return element{source: t.class(flags), width: 1}
	case r == '(':
		source := t.group(flags)
		return element{source: source, width: t.width}
	case r == '.' && flags&DotAll != 0:
		return element{source: "(?s:.)", width: 1}
	case r == '.':
		return element{source: ".", width: 1}
	case (r == '^' || r == '$') && flags&Multiline != 0:
		return element{source: "(?m:" + string(r) + ")", anchor: true}
	case r == '^' || r == '$':
		return element{source: string(r), anchor: true}
	default:
		return element{source: quote(r), literal: r, width: 1}
	}
}

// group reads what follows an opening parenthesis.
func (t *translator) group(flags Flags) string {
	start := t.at - 1
	if !t.take("?") {
		return t.capture(start, "", flags)
	}
	for _, kind := range [...]string{":", "=", "!", "<=", "<!", ">"} {
		if t.take(kind) {
			source := "(?" + kind + strings.Join(t.body(start, flags), "|") + ")"
			if kind[0] == '<' && t.width == varies {
				t.fail(start, "look-behind requires fixed-width pattern")
			} else if kind != ":" && kind != ">" {
				t.width = 0
			}
			return source
		}
	}
	switch {
	case t.take("P<"):
		name := t.groupName('>')
		if earlier := t.groupIndex(name); earlier > 0 {
			t.fail(start+4, "redefinition of group name '%s' as group %d; was group %d", name, len(t.names)+1, earlier)
		}
		return t.capture(start, name, flags)
	case t.take("P="):
		return t.backreference(start, t.namedGroup(start+4))
	case t.take("("):
		return t.conditional(start, flags)
	}
	inner := t.flagLetters(flags)
	if t.take("-") {
		inner &^= t.flagLetters(0)
	}
	switch {
	case t.take(":"):
	case t.at == start+2:
		t.fail(start+1, "unknown extension ?%s", string(t.pattern[t.at:min(t.at+2, len(t.pattern))]))
	case t.take(")"):
		t.fail(start, "global flags not at the start of the expression")
	default:
		t.fail(t.at, "unknown flag")
	}
	return withCase("(?:"+strings.Join(t.body(start, inner), "|")+")", flags, inner)
}

func (t *translator) body(start int, flags Flags) []string {
	if t.depth++; t.depth > maxNesting {
		t.fail(start, "groups are nested too deeply")
	}
	branches := t.branches(flags)
	if t.depth--; !t.take(")") {
		t.fail(start, "missing ), unterminated subpattern")
	}
	return branches
}

func (t *translator) capture(start int, name string, flags Flags) string {
	t.names = append(t.names, name)
	t.open = append(t.open, len(t.names))
	source := "(" + strings.Join(t.body(start, flags), "|") + ")"
	t.widths[t.open[len(t.open)-1]] = t.width
	t.open = t.open[:len(t.open)-1]
	return source
}

func (t *translator) conditional(start int, flags Flags) string {
	group, err := strconv.Atoi(t.takeWhile(isDigit))
	if err != nil {
		group = t.namedGroup(start + 3)
	} else if group == 0 || !t.take(")") {
		t.fail(start+3, "bad group number")
	}
	t.highestTest = max(t.highestTest, group)
	branches := append(t.body(start, flags), "")
	if len(branches) > 3 {
		t.fail(start, "conditional backref with more than two branches")
	} else if len(branches) == 2 && t.width != 0 {
		t.width = varies
	}
	return fmt.Sprintf("(?(%d)(?:%s)|(?:%s))", group, branches[0], branches[1])
}

func (t *translator) groupName(end rune) string {
	start := t.at
	name := t.takeWhile(func(r rune) bool { return r != end })
	foreign := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	switch {
	case t.next() != end:
		t.fail(start, "missing %c, unterminated name", end)
	case name == "":
		t.fail(start, "missing group name")
	case isDigit(rune(name[0])) || strings.ContainsFunc(name, foreign):
		t.fail(start, "bad character in group name '%s'", name)
	}
	return name
}

func (t *translator) namedGroup(at int) int {
	name := t.groupName(')')
	group := t.groupIndex(name)
	if group < 0 {
		t.fail(at, "unknown group name '%s'", name)
	}
	return group
}

func (t *translator) backreference(start, group int) string {
	if group > len(t.names) {
		t.fail(start+1, "invalid group reference %d", group)
	} else if slices.Contains(t.open, group) {
		t.fail(start, "cannot refer to an open group")
	}
	t.width = t.widths[group]
	return fmt.Sprintf(`\k<%d>`, group)
}
