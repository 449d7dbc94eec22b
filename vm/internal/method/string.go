package method

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"playc/ir/value"
	"playc/ir/value/pystr"
)

func (c *call) onString(s string) value.Value {
	switch c.name {
	case "startswith", "endswith":
		return value.Bool(c.hasAffix(s))
	case "find", "rfind", "index", "rindex", "count":
		return c.search(s)
	case "split", "rsplit":
		return value.Strings(c.split(s))
	case "splitlines":
		c.signature("keepends=")
		return value.Strings(pystr.Lines(s, value.Truth(c.arg(0))))
	case "partition", "rpartition":
		return c.partition(s)
	case "encode":
		return c.encode(s)
	case "maketrans":
		return c.makeTable()
	case "isalnum", "isalpha", "isascii", "isdecimal", "isdigit", "isidentifier", "islower",
		"isnumeric", "isprintable", "isspace", "istitle", "isupper":
		c.signature("")
		return value.Bool(classify(c.name, s))
	}
	return value.String(c.rewrite(s))
}

// onMarkup escapes what a method puts into text that is safe in HTML, so that the result is safe too.
func (c *call) onMarkup(s value.Str) value.Value {
	escape := func(v value.Value) value.Value { return value.String(value.Escaped(v)) }
	switch {
	case c.name == "join" && c.has(0):
		given, err := value.Items(c.args[0])
		c.check(err)
		items := value.NewList()
		for _, item := range given {
			items.Append(escape(item))
		}
		c.args[0] = items
	case c.has(1) && slices.Contains([]string{"replace", "center", "ljust", "rjust"}, c.name):
		c.args[1] = escape(c.args[1])
	}
	return mapScalars(c.onString(s.Text), func(v value.Value) value.Value {
		if text, ok := v.(value.Str); ok {
			return s.Like(text.Text)
		}
		return v
	})
}

// rewrite runs the methods that give a string.
func (c *call) rewrite(s string) string {
	switch c.name {
	case "strip", "lstrip", "rstrip":
		return c.strip(s)
	case "removeprefix":
		c.signature("prefix")
		return strings.TrimPrefix(s, c.text(0, ""))
	case "removesuffix":
		c.signature("suffix")
		return strings.TrimSuffix(s, c.text(0, ""))
	case "replace":
		c.signature("old new count=")
		old, with, count := c.text(0, ""), c.text(1, ""), c.int(2, -1)
		if !c.fits(len(s) + strings.Count(s, old)*(len(with)-len(old))) {
			return ""
		}
		return strings.Replace(s, old, with, count)
	case "join":
		return c.join(s)
	case "center", "ljust", "rjust", "zfill":
		return c.pad(s)
	case "expandtabs":
		return c.expandTabs(s)
	case "format":
		text, err := value.Format(value.Str{Text: s, Markup: c.markup}, c.args, c.named)
		c.check(err)
		return text
	case "format_map":
		m, ok := c.arg(0).(value.Mapping)
		if !c.signature("mapping") || !ok {
			return value.Text(c.fail("format_map() needs a mapping"))
		}
		text, err := value.Format(value.Str{Text: s, Markup: c.markup}, nil, m)
		c.check(err)
		return text
	case "translate":
		return c.translate(s)
	}
	c.signature("")
	return changeCase(c.name, s)
}

func (c *call) fits(size int) bool {
	return size <= value.MaxText && c.err == nil || c.check(value.ErrTooLarge)
}

// window returns the part of s that the arguments 1 and 2 select, and how many characters precede it.
func (c *call) window(s string) (part string, offset int, ok bool) {
	if len(c.args) < 2 {
		return s, 0, true
	}
	chars := strings.Split(s, "")
	start, end := c.bounds(1, len(chars))
	if start > end {
		return "", 0, false
	}
	return strings.Join(chars[start:end], ""), start, true
}

func (c *call) hasAffix(s string) bool {
	if !c.signature("affix start? end?") {
		return false
	}
	part, _, ok := c.window(s)
	affixes := c.args[:1]
	if l, isList := c.arg(0).(*value.List); isList && l.IsTuple() {
		affixes = l.Items()
	}
	for _, affix := range affixes {
		text, isText := affix.(value.Str)
		if !isText {
			c.fail("%s first arg must be str or a tuple of str, not %s", c.name, affix.TypeName())
			break
		}
		if c.name == "startswith" && strings.HasPrefix(part, text.Text) || c.name == "endswith" && strings.HasSuffix(part, text.Text) {
			return ok
		}
	}
	return false
}

func (c *call) search(s string) value.Value {
	c.signature("sub start? end?")
	wanted := c.text(0, "")
	part, offset, ok := c.window(s)
	i := strings.Index(part, wanted)
	if c.name[0] == 'r' {
		i = strings.LastIndex(part, wanted)
	}
	switch {
	case c.name == "count" && !ok:
		return value.Int(0)
	case c.name == "count":
		return value.Int(strings.Count(part, wanted))
	case ok && i >= 0:
		return value.Int(offset + utf8.RuneCountInString(part[:i]))
	case strings.HasSuffix(c.name, "index"):
		return c.fail("substring not found")
	}
	return value.Int(-1)
}

func (c *call) split(s string) []string {
	c.signature("sep= maxsplit=")
	limit := c.int(1, -1)
	if c.arg(0) == value.None {
		if c.name == "split" || limit < 0 {
			return pystr.Fields(s, limit)
		}
		return fieldsFromRight(s, limit)
	}
	separator := c.text(0, "")
	if separator == "" {
		c.fail("empty separator")
		return nil
	}
	if limit < 0 || limit > len(s) {
		limit = len(s)
	}
	if c.name == "split" {
		return strings.SplitN(s, separator, limit+1)
	}
	parts := make([]string, min(limit, strings.Count(s, separator))+1)
	for n := len(parts) - 1; n > 0; n-- {
		i := strings.LastIndex(s, separator)
		s, parts[n] = s[:i], s[i+len(separator):]
	}
	parts[0] = s
	return parts
}

func fieldsFromRight(s string, limit int) []string {
	fields := pystr.Fields(s, -1)
	if limit >= len(fields) {
		return fields
	}
	for range limit {
		s = strings.TrimRightFunc(strings.TrimRightFunc(s, pystr.IsSpace), func(r rune) bool { return !pystr.IsSpace(r) })
	}
	fields = fields[len(fields)-limit-1:]
	fields[0] = strings.TrimRightFunc(s, pystr.IsSpace)
	return fields
}

func (c *call) partition(s string) value.Value {
	c.signature("sep")
	separator := c.text(0, "")
	if separator == "" {
		return c.fail("empty separator")
	}
	i, parts := strings.Index(s, separator), []string{s, "", ""}
	if c.name == "rpartition" {
		i, parts = strings.LastIndex(s, separator), []string{"", "", s}
	}
	if i >= 0 {
		parts = []string{s[:i], separator, s[i+len(separator):]}
	}
	return value.NewTuple(value.Strings(parts).Items()...)
}

func (c *call) strip(s string) string {
	c.signature("chars?")
	drop := pystr.IsSpace
	if c.arg(0) != value.None {
		chars := c.text(0, "")
		drop = func(r rune) bool { return strings.ContainsRune(chars, r) }
	}
	if c.name != "rstrip" {
		s = strings.TrimLeftFunc(s, drop)
	}
	if c.name != "lstrip" {
		s = strings.TrimRightFunc(s, drop)
	}
	return s
}

func (c *call) join(separator string) string {
	c.signature("items")
	items, err := value.Items(c.arg(0))
	c.check(err)
	texts, size := make([]string, len(items)), 0
	for i, item := range items {
		s, ok := item.(value.Str)
		if !ok {
			c.fail("sequence item %d: expected str instance, %s found", i, item.TypeName())
		}
		texts[i], size = s.Text, size+len(s.Text)+len(separator)
	}
	if !c.fits(size) {
		return ""
	}
	return strings.Join(texts, separator)
}

func (c *call) pad(s string) string {
	if c.name == "zfill" {
		c.signature("width")
	} else {
		c.signature("width fillchar?")
	}
	width, fill := c.int(0, 0), c.text(1, " ")
	if utf8.RuneCountInString(fill) != 1 {
		c.fail("the fill character must be exactly one character long")
	}
	if !c.fits(width) {
		return ""
	}
	switch missing := max(width-utf8.RuneCountInString(s), 0); c.name {
	case "ljust":
		return s + strings.Repeat(fill, missing)
	case "rjust":
		return strings.Repeat(fill, missing) + s
	case "zfill":
		sign := 0
		if strings.HasPrefix(s, "-") || strings.HasPrefix(s, "+") {
			sign = 1
		}
		return s[:sign] + strings.Repeat("0", missing) + s[sign:]
	}
	return pystr.Center(s, width, fill)
}

func (c *call) expandTabs(s string) string {
	c.signature("tabsize=")
	size := c.int(0, 8)
	if !c.fits(len(s) + size*strings.Count(s, "\t")) {
		return ""
	}
	var out strings.Builder
	column := 0
	for char := range strings.SplitSeq(s, "") {
		switch {
		case char == "\t" && size > 0:
			out.WriteString(strings.Repeat(" ", size-column%size))
			column = 0
		case char == "\n" || char == "\r":
			out.WriteString(char)
			column = 0
		case char != "\t":
			out.WriteString(char)
			column++
		}
	}
	return out.String()
}

func (c *call) makeTable() value.Value {
	c.signature("from to? delete?")
	table := value.NewDict(0)
	if m, ok := c.arg(0).(value.Mapping); ok && len(c.args) == 1 {
		for _, e := range value.AsDict(m).Entries() {
			if s, ok := e.Key.(value.Str); ok && utf8.RuneCountInString(s.Text) == 1 {
				e.Key = value.Int([]rune(s.Text)[0])
			} else if _, ok := e.Key.(value.Int); !ok {
				return c.fail("keys in a translate table must be integers or single characters")
			}
			table.Put(e.Key, e.Value)
		}
		return table
	}
	from, to := []rune(c.text(0, "")), []rune(c.text(1, ""))
	if len(from) != len(to) || len(c.args) < 2 {
		return c.fail("the first two maketrans arguments must have equal length")
	}
	for i := range from {
		table.Put(value.Int(from[i]), value.Int(to[i]))
	}
	for _, r := range c.text(2, "") {
		table.Put(value.Int(r), value.None)
	}
	return table
}

func (c *call) translate(s string) string {
	table, ok := c.arg(0).(value.Mapping)
	if !c.signature("table") || !ok {
		return value.Text(c.fail("translate() needs a mapping"))
	}
	var out strings.Builder
	for _, r := range s {
		switch to, _ := table.Lookup(value.Int(r)); to := to.(type) {
		case nil:
			out.WriteRune(r)
		case value.Str:
			out.WriteString(to.Text)
		case value.Int:
			out.WriteRune(rune(min(max(to, -1), unicode.MaxRune+1)))
		case value.NoneType:
		default:
			c.fail("character mapping must return integer, None or str")
		}
		if !c.fits(out.Len()) {
			return ""
		}
	}
	return out.String()
}
