package pyjson

import (
	"os"
	"slices"
	"strings"
	"testing"

	"playc/ir/value"
)

// observe gives what testdata/record.py asks of Python.
func observe(text string) []string {
	v, err := Decode(text)
	if err != nil {
		return []string{err.Error()}
	}
	var texts []string
	for _, options := range []Options{{}, {Indent: "  ", SortKeys: true, Unicode: true}, {Multiline: true, ItemSeparator: ";", KeySeparator: "="}} {
		encoded, _ := Encode(v, options)
		texts = append(texts, encoded)
	}
	return texts
}

func TestTextsAndErrorsArePythons(t *testing.T) {
	recorded, err := os.ReadFile("testdata/texts.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(recorded)) {
		decoded, err := Decode(line)
		if err != nil {
			t.Fatal(err)
		}
		var row []string
		for _, cell := range decoded.(*value.List).Items() {
			row = append(row, value.Text(cell))
		}
		if got := observe(row[0]); !slices.Equal(got, row[1:]) {
			t.Errorf("%q:\n got %q\nwant %q", row[0], got, row[1:])
		}
	}
}

func TestOnlyAuthoredStringsAreTemplates(t *testing.T) {
	const text = "[1,\n \"{{ x }}\"]"
	if data, _ := Decode(text); value.IsLazy(data) {
		t.Error("data holds a template")
	}
	authored, _ := DecodeAuthored(text, "f.json")
	if s := authored.(*value.List).Items()[1].(value.Str); !s.IsTemplate() || s.Pos().String() != "f.json:2:2" {
		t.Errorf("got %+v", s.Origin)
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add(`{"a": [1, 2.5e3, "\ud83d\ude00\udcff", null, NaN]}`)
	f.Add(strings.Repeat("[", 3000))
	f.Fuzz(func(t *testing.T, text string) {
		if first := observe(text); len(first) > 1 && !slices.Equal(observe(first[0]), first) {
			t.Errorf("%q reads back as %q", first, observe(first[0]))
		}
	})
}
