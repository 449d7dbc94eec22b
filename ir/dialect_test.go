package ir_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"playc/ir"
)

var update = flag.Bool("update", false, "rewrite the table in docs/releases.md")

func TestASwitchIsOnUntilTheReleaseThatEndedIt(t *testing.T) {
	for s, info := range ir.Switches {
		before, _ := ir.ParseDialect(fmt.Sprintf("2.%d", info.Until-1))
		after, _ := ir.ParseDialect(fmt.Sprintf("2.%d", info.Until))
		s := ir.Switch(s)
		if before.Has(s) == (info.Native == ir.IfNative) || before.Native().Has(s) == (info.Native == ir.UnlessNative) {
			t.Errorf("%s is wrong in %s", info.Name, before)
		}
		if after.Has(s) || after.Native().Has(s) || (ir.Dialect{}).Native().Has(s) {
			t.Errorf("%s is still on in %s", info.Name, after)
		}
	}
}

func TestParseDialect(t *testing.T) {
	for release, want := range map[string]string{
		"2.14": "2.14.18", "2.16.14": "2.16.14", "2.20": ir.Dialect{}.String(),
		"": "", "2.13": "", "2.21": "", "2.9": "", "3.16": "", "2.16.": "", "2.16.x": "", "2.016": "",
	} {
		if d, err := ir.ParseDialect(release); (err != nil) != (want == "") || err == nil && d.String() != want {
			t.Errorf("%q: got %s, %v; want %q", release, d, err, want)
		}
	}
}

func TestReleasesPageIsCurrent(t *testing.T) {
	const path, marker = "../docs/releases.md", "-update`. -->\n"
	var table strings.Builder
	table.WriteString("\n| Switch | Last in | What it does |\n|---|---|---|\n")
	for _, info := range ir.Switches {
		condition := [...]string{ir.UnlessNative: " Not with `jinja2_native`.", ir.IfNative: " Only with `jinja2_native`."}[info.Native]
		fmt.Fprintf(&table, "| %s | 2.%d | %s%s |\n", info.Name, info.Until-1, info.Doc, condition)
	}
	page, err := os.ReadFile(path)
	prose, written, _ := strings.Cut(string(page), marker)
	if *update && err == nil {
		written, err = table.String(), os.WriteFile(path, []byte(prose+marker+table.String()), 0o644)
	}
	if err != nil || written != table.String() {
		t.Errorf("%s is stale (%v); run go test ./ir -update", path, err)
	}
}
