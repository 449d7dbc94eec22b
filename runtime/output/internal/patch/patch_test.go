package patch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestLastLineWithoutNewline(t *testing.T) {
	got := strings.Join(Unified("a\nb", "a\nb\n", "before", "after", 3), "")
	if want := "--- before\n+++ after\n@@ -1,2 +1,2 @@\n a\n-b\n\\ No newline at end of file\n+b\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

const difflib = `
import difflib, json, sys
print(json.dumps([
    "".join(difflib.unified_diff(p["A"].splitlines(True), p["B"].splitlines(True), "a", "b", n=p["Context"]))
    for p in json.load(sys.stdin)
]))`

func TestEqualsDifflib(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs python3, to compare with difflib")
	}
	type pair struct {
		A, B    string
		Context int
	}
	random := rand.New(rand.NewPCG(1, 2))
	var pairs []pair
	for range 600 {
		// Few distinct lines make ties, and long texts bring in the rule for common lines.
		distinct := []int{2, 5, 40, 300}[random.IntN(4)]
		line := func() string {
			return fmt.Sprint(random.IntN(1+random.IntN(distinct)), []string{"\n", "\n", "\n", "\r\n", "\f\n"}[random.IntN(5)])
		}
		a := make([]string, random.IntN([]int{4, 30, 400}[random.IntN(3)]))
		for i := range a {
			a[i] = line()
		}
		b := slices.Clone(a)
		for range random.IntN(12) {
			at := random.IntN(len(b) + 1)
			b = slices.Replace(b, at, min(len(b), at+random.IntN(3)), []string{line(), line()}[:random.IntN(3)]...)
		}
		pairs = append(pairs, pair{strings.Join(a, ""), strings.Join(b, ""), random.IntN(4)})
	}
	input, _ := json.Marshal(pairs)
	python := exec.Command("python3", "-c", difflib)
	python.Stdin = bytes.NewReader(input)
	out, err := python.Output()
	var wants []string
	if err == nil {
		err = json.Unmarshal(out, &wants)
	}
	if err != nil {
		t.Fatal(err)
	}
	for i, p := range pairs {
		if got := strings.Join(Unified(p.A, p.B, "a", "b", p.Context), ""); got != wants[i] {
			t.Fatalf("%q to %q:\ngot\n%s\nwant\n%s", p.A, p.B, got, wants[i])
		}
	}
}
