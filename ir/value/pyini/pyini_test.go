package pyini

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	got, err := Dialect{}.Parse("# note\n[main]\nURL = a\n  b\n\n  c\n; note\nempty:\n[next]\n")
	if diff := cmp.Diff(File{{"main", []Option{{"url", "a\nb\n\nc", false, 3}, {"empty", "", false, 8}}, 2}, {"next", nil, 9}}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for _, bad := range []string{"a = 1", "[s]\nword", "[s]\n[s]", "[s]\na=1\nA=2"} {
		if _, err := (Dialect{}).Parse(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestReferencesInACircleEnd(t *testing.T) {
	file, _ := Dialect{}.Parse("[s]\na = %(b)s%(b)s\nb = %(a)s")
	if _, err := (Dialect{}).Interpolate("%(a)s", file.Options("s")); err == nil {
		t.Error("no error")
	}
}

func FuzzWhatIsWrittenReadsBack(f *testing.F) {
	f.Add("[main]\nurl = a\n  b\n[DEFAULT]\nx: %(url)s %%")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Dialect{}.Parse(text)
		if err != nil || strings.Count(text, "]") != len(file) {
			return
		}
		for _, section := range file {
			_, _ = Dialect{}.Interpolate(text, file.Options(section.Name)) // it may refuse, but must end
		}
		if again, err := (Dialect{}).Parse(file.String()); err != nil || again.String() != file.String() {
			t.Errorf("%v became %v: %v", file, again, err)
		}
	})
}
