package shlex

import (
	"slices"
	"testing"
)

func FuzzWordsSurviveQuoting(f *testing.F) {
	f.Add("a b", `it's "$x"`)
	f.Add("", "-\\\n")
	f.Fuzz(func(t *testing.T, first, second string) {
		_, _ = Split(first)
		if words, err := Split(Join(first, second)); err != nil || !slices.Equal(words, []string{first, second}) {
			t.Errorf("%q and %q come back as %q, %v", first, second, words, err)
		}
	})
}
