package method

import (
	"strings"
	"unicode"

	"playc/ir/value/pystr"
)

func changeCase(method, s string) string {
	switch method {
	case "lower":
		return pystr.Lower(s)
	case "upper":
		return pystr.Upper(s)
	case "capitalize":
		return pystr.Capitalize(s)
	case "casefold":
		return strings.ToLower(pystr.Upper(s))
	}
	var out strings.Builder
	inWord := false
	for char := range strings.SplitSeq(s, "") {
		r := []rune(char)[0]
		switch {
		case method == "swapcase" && unicode.IsLower(r):
			char = pystr.Upper(char)
		case method == "title" && !inWord:
			char = pystr.Capitalize(char)
		case pystr.IsCased(r):
			char = strings.ToLower(char)
		}
		out.WriteString(char)
		inWord = pystr.IsCased(r)
	}
	return out.String()
}

func classify(method, s string) bool {
	all := func(is func(rune) bool) bool { return !strings.ContainsFunc(s, func(r rune) bool { return !is(r) }) }
	switch method {
	case "isascii":
		return all(func(r rune) bool { return r <= unicode.MaxASCII })
	case "isprintable":
		return all(unicode.IsPrint)
	case "islower":
		return pystr.IsLower(s)
	case "isupper":
		return pystr.IsUpper(s)
	case "istitle":
		return strings.ContainsFunc(s, pystr.IsCased) && changeCase("title", s) == s
	case "isspace":
		return s != "" && all(pystr.IsSpace)
	case "isalpha":
		return s != "" && all(unicode.IsLetter)
	case "isdecimal":
		return s != "" && all(unicode.IsDigit)
	case "isdigit":
		return s != "" && all(func(r rune) bool {
			return unicode.IsDigit(r) || strings.ContainsRune("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉①②③④⑤⑥⑦⑧⑨", r)
		})
	case "isnumeric":
		return s != "" && all(unicode.IsNumber)
	case "isalnum":
		return s != "" && all(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
	}
	return s != "" && !unicode.IsDigit([]rune(s)[0]) &&
		all(func(r rune) bool {
			return r == '_' || unicode.In(r, unicode.L, unicode.Nd, unicode.Nl, unicode.Mn, unicode.Mc)
		})
}
