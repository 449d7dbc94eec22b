package pypath

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"*.log", "a/b.log", true}, {"?", "é", true}, {"[!a-c]x", "dx", true}, {"[!a-c]x", "bx", false}, {"[]]", "]", true},
		{"[a", "[a", true}, {"a*b*c", "abbbcb", false}, {"", "", true}, {strings.Repeat("*a", 40) + "b", strings.Repeat("a", 200), false},
	} {
		if got := Match(c.pattern, c.name); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.name, got)
		}
	}
}

func FuzzMatch(f *testing.F) {
	f.Add("[!]a-]*?", "x")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		if Match(pattern, name) && utf8.ValidString(pattern+name) && !Match("*"+pattern, "prefix"+name) {
			t.Errorf("%q matches %q, but not behind a star", pattern, name)
		}
	})
}

func TestWhatIsNotKnownStaysAsWritten(t *testing.T) {
	known := func(name string) (string, bool) {
		text, ok := map[string]string{"HOME": "/home/me/", "kim": "/srv/kim", "A": "a"}[name]
		return text, ok
	}
	for text, want := range map[string]string{
		"~": "/home/me", "~/x": "/home/me/x", "~kim/x/": "/srv/kim/x/", "~nobody/x": "~nobody/x", "x/~": "x/~",
		"$A/${A}b": "a/ab", "$Ab ${B} ${} $ ${A": "$Ab ${B} ${} $ ${A",
	} {
		if got := ExpandUser(ExpandVars(text, known), known, known); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
