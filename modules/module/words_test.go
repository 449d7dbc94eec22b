package module

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzWordsSurviveQuoting(f *testing.F) {
	f.Add("a b", `it's "$x"`)
	f.Add("", "-\\\n")
	f.Fuzz(func(t *testing.T, first, second string) {
		_, _ = SplitWords(first)
		if words, err := SplitWords(JoinWords(first, second)); err != nil || !slices.Equal(words, []string{first, second}) {
			t.Errorf("%q and %q come back as %q, %v", first, second, words, err)
		}
	})
}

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

func FuzzModes(f *testing.F) {
	f.Add("u=rwX,go-w+s", uint32(0o644))
	f.Add("=,a", uint32(0))
	f.Fuzz(func(t *testing.T, mode string, perm uint32) {
		_, octal := parseOctal(mode)
		if got, err := ApplyMode(mode, Info{Mode: perm}, 0o22); err == nil && !octal && got > 0o7777 {
			t.Errorf("%q on %o gives %o", mode, perm, got)
		}
	})
}

func TestPasswordsStayOutOfMessages(t *testing.T) {
	got := Command{Args: []string{"get", "--password", "s3", "--passwd=s3", "https://me:s3@host/a@b"}}.String()
	if strings.Contains(got, "s3") || !strings.Contains(got, "https://me:") {
		t.Error(got)
	}
}
