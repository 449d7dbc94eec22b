package address

import (
	"fmt"
	"strings"
	"testing"
)

var expansions = map[string]string{
	"web:22":           "[web] 22",
	"[::1]:22":         "[::1] 22",
	"fe80::22":         "[fe80::22] 0",
	"a[08:12:2].b:1":   "[a08.b a10.b a12.b] 1",
	"[y:B][1:1]":       "[y1 z1 A1 B1] 0",
	"not a name:22":    "[not a name:22] 0",
	"a[1:99999999999]": "[] 0",
}

func TestExpand(t *testing.T) {
	for text, want := range expansions {
		if names, port, _ := Expand(text); fmt.Sprint(names, port) != want {
			t.Errorf("Expand(%q) = %v %d, want %s", text, names, port, want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	for text := range expansions {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		names, _, _ := Expand(text)
		if len(names) > MaxHosts || len(names) > 0 && strings.Contains(names[0], "[") {
			t.Errorf("Expand(%q) gave %d names, starting with %q", text, len(names), names[0])
		}
	})
}
