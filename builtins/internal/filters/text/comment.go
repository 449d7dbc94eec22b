package text

import (
	"cmp"
	"fmt"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/ir/value/pystr"
)

func commentStyle(name string) (beginning, decoration, end string, err error) {
	switch name {
	case "plain":
		return "", "# ", "", nil
	case "erlang":
		return "", "% ", "", nil
	case "c":
		return "", "// ", "", nil
	case "cblock":
		return "/*", " * ", " */", nil
	case "xml":
		return "<!--", " - ", "-->", nil
	}
	return "", "", "", fmt.Errorf("Invalid style '%s': use plain, erlang, c, cblock or xml", name)
}

func comment(text, style string, given define.Keywords) (string, error) {
	beginning, decoration, end, err := commentStyle(style)
	if err != nil {
		return "", err
	}
	part := func(name, fallback string) string {
		if v, ok := given.Get(name); ok && !value.Truth(v) {
			return ""
		} else if ok {
			return value.Text(v)
		}
		return fallback
	}
	lines := func(line, countName string) (string, error) {
		count, _ := pystr.ParseInt(cmp.Or(part(countName, "1"), "0"), 10)
		if n, ok := count.(value.Int); ok {
			return repeat(line, int(n))
		}
		return "", define.Mismatch("an integer for "+countName, given.At(countName))
	}
	newline, decoration := part("newline", "\n"), part("decoration", decoration)
	bare := strings.TrimRightFunc(decoration, pystr.IsSpace)
	if beginning = part("beginning", beginning); beginning != "" {
		beginning += newline
	}
	if end = part("end", end); end != "" {
		end = newline + end
	}
	prefix := part("prefix", bare)
	if prefix != "" && prefix != newline {
		prefix += newline
	}
	above, aboveErr := lines(prefix, "prefix_count")
	below, belowErr := lines(newline+part("postfix", bare), "postfix_count")
	body := decoration + strings.ReplaceAll(text, newline, newline+decoration)
	return beginning + above + strings.ReplaceAll(body, decoration+newline, bare+newline) + below + end, cmp.Or(aboveErr, belowErr)
}
