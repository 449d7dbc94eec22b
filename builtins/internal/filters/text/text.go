// Package text holds the filters that make text out of text: case, layout, patterns and markup.
package text

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"playc/builtins/internal/define"
	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pystr"
	"playc/ir/value/shlex"
)

// Rows lists the filters.
func Rows() []define.Row {
	return []define.Row{
		define.New("capitalize", "s", mapping(pystr.Capitalize), "Puts the first letter in upper case and the rest in lower case.", define.KeepsMarkup),
		define.New("center", "value, width=80", define.F2(center), "Pads with spaces on both sides.", define.KeepsMarkup),
		define.New("comment", "text, style='plain'", define.F3(comment), "Turns text into a comment in the style plain, c, cblock, erlang or xml."),
		define.New("escape e", "s", define.Total1(escape), "Escapes the characters that are special in HTML, once.", define.Textual),
		define.New("forceescape", "value", define.Total1(forceEscape), "Escapes for HTML, even text that is marked safe."),
		define.New("format", "value", define.F3(format), "Fills in a % format.", define.Gives(ir.KindStr), define.Textual),
		define.New("indent", "s, width=4, first=false, blank=false", define.F4(indent), "Indents every line but the first.", define.KeepsMarkup),
		define.New("lower", "s", mapping(pystr.Lower), "Puts text in lower case.", define.KeepsMarkup),
		define.New("pprint", "value", define.Total1(prettyPrint), "Shows a value as Python's pprint does.", define.Textual),
		define.New("quote", "a", define.Total1(quote), "Quotes text as one word for a shell.", define.Textual),
		define.New("regex_escape", "string, re_type='python'", define.F2(regexEscape), "Escapes text for a python or posix_basic pattern.", define.KeepsMarkup),
		define.New("regex_findall", "value, regex, multiline=false, ignorecase=false", define.F4(regexFindAll), "Lists every match, or its groups."),
		define.New("regex_replace", "value, pattern='', replacement='', ignorecase=false, multiline=false, count=0, mandatory_count=0", define.F7(regexReplace), "Replaces the matches of a pattern."),
		define.New("regex_search", "value, regex", define.F4(regexSearch), "Gives the first match, the groups asked for, or none.", define.Gives(ir.KindStr|ir.KindList|ir.KindNone)),
		define.New("replace", "s, old, new, count=none", define.F4(replace), "Replaces one text with another."),
		define.New("safe", "value", define.Total1(safe), "Marks text as needing no HTML escapes."),
		define.New("split", "value, sep=none, maxsplit=-1", define.F3(split), "Splits at a separator, or at white space."),
		define.New("string", "s", define.Total1(asString), "Converts to text.", define.Textual),
		define.New("striptags", "value", define.Total1(stripTags), "Removes HTML tags and folds white space."),
		define.New("title", "s", mapping(title), "Starts each word with a capital."),
		define.New("trim", "value, chars=none", define.F2(trim), "Removes white space, or the given characters, from both ends.", define.KeepsMarkup),
		define.New("truncate", "s, length=255, killwords=false, end='...', leeway=none", define.F5(truncate), "Shortens text that is too long."),
		define.New("upper", "s", mapping(pystr.Upper), "Puts text in upper case.", define.KeepsMarkup),
		define.New("urlize", "value, trim_url_limit=none, nofollow=false, target=none, rel=none, extra_schemes=none", define.F6(urlize), "Turns addresses in text into HTML links.", define.Textual),
		define.New("wordcount", "s", define.Total1(wordCount), "Counts the words."),
		define.New("wordwrap", "s, width=79, break_long_words=true, wrapstring=none, break_on_hyphens=true", define.F5(wordWrap), "Breaks lines at a width."),
		define.New("xmlattr", "d, autospace=true", define.F2(xmlAttributes), "Writes a dictionary as XML attributes."),
	}
}

func mapping(convert func(string) string) define.Impl {
	return define.Total1(func(s define.Text) string { return convert(string(s)) })
}

func asString(v value.Value) value.Str {
	if s, ok := v.(value.Str); ok {
		return s
	}
	return value.String(value.Text(v))
}

func center(s define.Text, width int) (string, error) {
	if width > value.MaxText {
		return "", value.ErrTooLarge
	}
	return pystr.Center(string(s), width, " "), nil
}

func format(v value.Value, args define.Rest, named define.Keywords) (value.Value, error) {
	switch {
	case named.Len() == 0:
		return value.Mod(asString(v), value.NewTuple(args...))
	case len(args) > 0:
		return nil, errors.New("give the arguments by position or by name, not both")
	}
	return value.Mod(asString(v), named.Dict)
}

// repeat is strings.Repeat within the limit on text. A negative count gives nothing.
func repeat(s string, count int) (string, error) {
	if count > value.MaxText/max(1, len(s)) {
		return "", value.ErrTooLarge
	}
	return strings.Repeat(s, max(0, count)), nil
}

func indent(s string, width value.Value, first, blank bool) (string, error) {
	margin, err := define.String(width)
	if count, ok := value.AsInt(width); ok {
		margin, err = repeat(" ", int(count))
	}
	if err != nil {
		return "", fmt.Errorf("width: %w", err)
	}
	lines := pystr.Lines(s+"\n", false)
	if len(lines)*len(margin) > value.MaxText {
		return "", value.ErrTooLarge
	}
	for i, line := range lines {
		if i == 0 && first || i > 0 && (blank || line != "") {
			lines[i] = margin + line
		}
	}
	return strings.Join(lines, "\n"), nil
}

func quote(v value.Value) string {
	if v == value.None {
		return shlex.Quote("")
	}
	return shlex.Quote(define.Raw(v))
}

func replace(s, old, replacement define.Text, count value.Value) (string, error) {
	limit, err := define.IntOr(count, -1)
	if limit < 0 && strings.Count(string(s), string(old))*(len(replacement)-len(old)) > value.MaxText {
		return "", value.ErrTooLarge
	}
	return strings.Replace(string(s), string(old), string(replacement), limit), err
}

func split(s string, separator value.Value, limit int) ([]string, error) {
	if separator == value.None {
		return pystr.Fields(s, limit), nil
	}
	sep, err := define.String(separator)
	switch {
	case err != nil:
		return nil, fmt.Errorf("sep: %w", err)
	case sep == "":
		return nil, errors.New("empty separator")
	case limit < 0:
		return strings.Split(s, sep), nil
	}
	return strings.SplitN(s, sep, limit+1), nil
}

func title(s string) string {
	parts := func(r rune) bool { return pystr.IsSpace(r) || strings.ContainsRune("-({[<", r) }
	var b strings.Builder
	for s != "" {
		word := strings.TrimLeftFunc(s, parts)
		b.WriteString(s[:len(s)-len(word)])
		s = strings.TrimLeftFunc(word, func(r rune) bool { return !parts(r) })
		_, size := utf8.DecodeRuneInString(word)
		b.WriteString(pystr.Upper(word[:size]) + pystr.Lower(word[size:len(word)-len(s)]))
	}
	return b.String()
}

func trim(s define.Text, chars value.Value) (string, error) {
	if chars == value.None {
		return pystr.Strip(string(s)), nil
	}
	set, err := define.String(chars)
	return strings.Trim(string(s), set), err
}

func truncate(v value.Value, length int, killWords bool, ending, leeway value.Value) (value.Value, error) {
	end, err := define.String(ending)
	if err != nil {
		return nil, fmt.Errorf("end: %w", err)
	}
	slack, err := define.IntOr(leeway, 5)
	room := length - utf8.RuneCountInString(end)
	if err != nil || length < 0 || room < 0 || slack < 0 {
		return nil, errors.Join(err, errors.New("length must leave room for end, and leeway must not be negative"))
	}
	if size, err := value.Length(v); err != nil || size-slack <= length {
		return v, err
	}
	s, err := define.String(v)
	if err != nil {
		return nil, err
	}
	kept := strings.Join(strings.SplitN(s, "", room+1)[:room], "")
	if space := strings.LastIndexByte(kept, ' '); space >= 0 && !killWords {
		kept = kept[:space]
	}
	return value.Add(asString(v).Like(kept), ending)
}

func isWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

func wordCount(s define.Text) int {
	return len(strings.FieldsFunc(string(s), func(r rune) bool { return !isWord(r) }))
}
