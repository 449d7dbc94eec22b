package pyyaml

import (
	"os"
	"strings"
	"testing"

	"playc/ir/value"
	"playc/ir/value/pyjson"
)

func TestDumpMatchesTheReference(t *testing.T) {
	recorded, err := os.ReadFile("testdata/dumps.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(recorded)) {
		decoded, err := pyjson.Decode(line)
		if err != nil {
			t.Fatal(err)
		}
		row := decoded.(*value.Dict)
		given := row.At("options").(*value.Dict)
		options := Options{
			Indent:        int(given.At("indent").(value.Int)),
			Width:         int(given.At("width").(value.Int)),
			Flow:          map[value.Value]Flow{value.None: FlowLeaves, value.True: FlowAll}[given.At("default_flow_style")],
			Unsorted:      given.At("sort_keys") == value.False,
			ExplicitStart: given.At("explicit_start") == value.True,
			ExplicitEnd:   given.At("explicit_end") == value.True,
		}
		if style, ok := given.At("default_style").(value.Str); ok {
			options.Style = style.Text[0]
		}
		got, err := Dump(row.At("value"), options)
		if want := value.Text(row.At("want")); got != want || err != nil {
			t.Errorf("%+v: %v\n got %q\nwant %q", options, err, got, want)
		}
	}
}

func TestAListThatHoldsItselfIsAnError(t *testing.T) {
	list := value.NewList()
	list.Append(list)
	if text, err := Dump(list, Options{}); err == nil {
		t.Errorf("got %q", text)
	}
}
