package inifile

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	got, err := Parse("# note\n[main]\nURL = a\n  b\n\n  c\n; note\nempty:\n[next]\n")
	if diff := cmp.Diff(File{{"main", []Option{{"url", "a\nb\n\nc"}, {"empty", ""}}}, {"next", nil}}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for _, bad := range []string{"a = 1", "[s]\nword", "[s]\n[s]", "[s]\na=1\nA=2"} {
		if _, err := Parse(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestReferencesInACircleEnd(t *testing.T) {
	file, _ := Parse("[s]\na = %(b)s%(b)s\nb = %(a)s")
	if _, err := file.Interpolated(file[0]); err == nil {
		t.Error("no error")
	}
}

func FuzzWhatIsWrittenReadsBack(f *testing.F) {
	f.Add("[main]\nurl = a\n  b\n[DEFAULT]\nx: %(url)s %%")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse(text)
		if err != nil || strings.Count(text, "]") != len(file) {
			return
		}
		for _, section := range file {
			_, _ = file.Interpolated(section) // it may refuse, but must end
		}
		if again, err := Parse(file.String()); err != nil || !cmp.Equal(file, again) {
			t.Errorf("%q became %q: %v", file, again, err)
		}
	})
}
