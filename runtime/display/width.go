package display

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// textWidth is the number of terminal cells that text fills.
func textWidth(text string) int {
	cells := 0
	for _, r := range text {
		switch {
		case unicode.IsControl(r), r >= utf8.RuneSelf && unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case r >= 0x1100 && isWide(r):
			cells += 2
		default:
			cells++
		}
	}
	return cells
}

func isWide(r rune) bool {
	kind := width.LookupRune(r).Kind()
	return kind == width.EastAsianWide || kind == width.EastAsianFullwidth
}
