package text

import (
	"fmt"
	"html"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/ir/value/pystr"
)

func safe(s define.Text) value.Str { return value.Str{Text: string(s), Markup: true} }

func forceEscape(s define.Text) value.Str { return escape(value.String(string(s))) }

func escape(v value.Value) value.Str { return safe(define.Text(value.Escaped(v))) }

func stripTags(s define.Text) string {
	var kept strings.Builder
	rest := string(s)
	for {
		before, tag, _ := strings.Cut(rest, "<")
		end := ">"
		if remark, ok := strings.CutPrefix(tag, "!--"); ok {
			tag, end = remark, "-->"
		}
		_, after, closed := strings.Cut(tag, end)
		if !closed {
			return html.UnescapeString(strings.Join(pystr.Fields(kept.String()+rest, -1), " "))
		}
		kept.WriteString(before)
		rest = after
	}
}

func xmlAttributes(attributes *value.Dict, leadingSpace bool) (string, error) {
	text := ""
	for name, v := range attributes.All() {
		if v == value.None || v == (value.Blank{}) {
			continue
		}
		if strings.ContainsAny(name, " \t\n\r\f\v/>=") {
			return "", fmt.Errorf("Invalid character in attribute name: %q", name)
		}
		text += " " + html.EscapeString(name) + `="` + escape(v).Text + `"`
	}
	if !leadingSpace {
		text = strings.TrimPrefix(text, " ")
	}
	return text, nil
}
