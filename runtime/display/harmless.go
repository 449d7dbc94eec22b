package display

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Harmless spells out the characters with which a host could drive the
// terminal, hide a line or forge an event for ansible-runner.
func (d *Display) Harmless(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	terminal := d.style.Columns > 0
	harmful := func(r rune) bool {
		if r == 0x1b || 0x80 <= r && r <= 0x9f && r != 0x85 {
			return true
		}
		// The other control characters start no sequence, so a pipe may have them.
		return terminal && r != '\n' && r != '\t' && unicode.IsControl(r)
	}
	if strings.IndexFunc(text, harmful) < 0 && utf8.ValidString(text) {
		return text
	}
	var b strings.Builder
	for _, r := range strings.ToValidUTF8(text, "?") {
		if harmful(r) {
			fmt.Fprintf(&b, `\u%04x`, r) // valid inside a JSON string too
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
