package pystr

import (
	"slices"
	"strings"
)

// signs pairs the characters that x/text, which follows Windows, and Python give for the same bytes.
type signs struct{ library, python []rune }

func signsOf(codec string) signs {
	switch canonical(codec) {
	case "shiftjis", "sjis", "eucjp":
		return signs{[]rune("\uff5e\u2225\uff0d\uffe0\uffe1\uffe2"), []rune("\u301c\u2016\u2212\u00a2\u00a3\u00ac")}
	case "gb2312":
		return signs{[]rune("\u00b7\u2014"), []rune("\u30fb\u2015")}
	case "big5":
		return signs{
			[]rune("\u2027\ufe51\u00af\uff5e\u2295\u2299\u2215\ufe68\uffe5\uffe0\uffe1"),
			[]rune("\u2022\uff64\u203e\u223c\u2641\u2609\uff0f\uff3c\u00a5\u00a2\u00a3"),
		}
	}
	return signs{}
}

func swap(text string, from, to []rune) string {
	if from == nil {
		return text
	}
	return strings.Map(func(r rune) rune {
		if i := slices.Index(from, r); i >= 0 {
			return to[i]
		}
		return r
	}, text)
}

func hasVendorSigns(big5 string) bool {
	for i := 0; i+1 < len(big5); i++ {
		if pair := big5[i : i+2]; pair >= "\xc6\xa1" && pair <= "\xc7\xfc" {
			return true
		} else if pair[0] >= 0x80 {
			i++
		}
	}
	return false
}
