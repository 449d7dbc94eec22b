package pyre

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"playc/ir/value"
	"playc/ir/value/pyjson"
)

// observe gives what testdata/record.py asks of Python.
func observe(pattern, text, template string) (value.Value, error) {
	re, err := Compile(pattern, 0)
	if err != nil {
		return value.None, err
	}
	replaced, _, err := re.Sub(text, template, 0)
	if err != nil {
		return value.None, err
	}
	matches, _ := re.FindAll(text)
	found := value.NewList()
	for _, m := range matches {
		groups := value.NewList()
		for i := range re.Groups() + 1 {
			groups.Append(value.String(m.Group(i)))
		}
		found.Append(groups)
	}
	start, _ := re.Match(text)
	full, _ := re.FullMatch(text)
	return value.NewList(found, value.Bool(start != nil), value.Bool(full != nil), value.String(replaced)), nil
}

func TestMatchesArePythons(t *testing.T) {
	recorded, err := os.ReadFile("testdata/matches.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(recorded)) {
		decoded, err := pyjson.Decode(line)
		if err != nil {
			t.Fatal(err)
		}
		row := decoded.(*value.List).Items()
		if got, err := observe(value.Text(row[0]), value.Text(row[1]), value.Text(row[2])); !value.Equal(got, row[3]) {
			t.Errorf("%s got %s, %v", line, value.Repr(got), err)
		}
	}
}

func TestBacktrackingIsCutOffWithoutQuotingTheText(t *testing.T) {
	re, err := compile(`^(\w+\s*)+$`, 0)
	if err != nil {
		t.Fatal(err)
	}
	engine, _ := re.engines[0][anywhere]()
	engine.MatchTimeout = time.Millisecond
	if _, err := re.Search(strings.Repeat("secret", 20) + "!"); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func FuzzCompile(f *testing.F) {
	for _, seed := range []string{`(?P<n>a|b)+?\1`, `(?x) [^\]\d-] {,3} # c`, `(a)?(?(1)b|c)`, `(?i:\x41\101)++`} {
		f.Add(seed, `\g<0>\1`)
	}
	f.Fuzz(func(t *testing.T, pattern, template string) {
		_, err := observe(pattern, "ab\xff é", template)
		if _, rejected := errors.AsType[*SyntaxError](err); err != nil && !rejected {
			t.Errorf("the engine refused a translation: %v", err)
		}
		escaped, err := Compile(Escape(pattern), Verbose)
		if err != nil {
			t.Fatal(err)
		}
		if m, _ := escaped.FullMatch(pattern); m == nil {
			t.Errorf("the escaped text does not match itself")
		}
	})
}

func TestPiecesMakeNoDifference(t *testing.T) {
	text := strings.Repeat("één a1\n\n b-2 \xff\n", 20)
	for _, pattern := range []string{`^`, `$`, `x*`, `\b`, `^.*$`, `(?<!a)\d`, `\S+$`, `\s+`, `\n`, `[^a]+`, `\A.`, `.\Z`, `(?s).+`, `\W`, `[\b-a]+`, `\B`, `(?-m:^).`} {
		for _, flags := range []Flags{0, Multiline, DotAll} {
			re, err := compile(pattern, flags)
			if err != nil {
				t.Fatal(err)
			}
			for _, count := range []int{0, 7} {
				re.piece = min(re.piece, 1)
				whole := *re
				whole.piece = 0
				got, n, _ := re.Sub(text, `<\g<0>>`, count)
				if want, m, _ := whole.Sub(text, `<\g<0>>`, count); got != want || n != m {
					t.Errorf("%s with flags %d: got %q, want %q", pattern, flags, got, want)
				}
			}
		}
	}
}
