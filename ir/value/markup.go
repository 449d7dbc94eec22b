package value

import "strings"

// Escaped returns v's text as it joins text that is safe in HTML.
func Escaped(v Value) string {
	if s, ok := v.(Str); ok && s.Markup {
		return s.Text
	}
	// The package html would add its table of entities to the agent.
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "'", "&#39;", `"`, "&#34;").Replace(Text(v))
}

// Like returns text that was made from s, and is as safe in HTML as s is.
func (s Str) Like(text string) Str { return Str{Text: text, Markup: s.Markup} }
