package output

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"playc/ir/value"
	"playc/runtime/display"
	"playc/runtime/event"
)

// wholeRun is the key of the custom statistics that belong to no host.
const wholeRun = "_run"

func (t *transcript) recap(stats *event.Stats) {
	t.out.Banner("PLAY RECAP")
	for _, host := range stats.Hosts {
		t.out.PrintPieces(t.recapLine(host))
	}
	t.out.PrintTo("", display.Plain, display.ToStdout)
	if t.showCustom && stats.Custom.Len() > 0 {
		t.customStats(stats.Custom)
	}
	t.dryRunBanner()
}

func (t *transcript) recapLine(host event.HostStats) []display.Piece {
	tone, width := display.OK, 26
	if host.Failed > 0 || host.Unreachable > 0 {
		tone = display.Error
	} else if host.Changed > 0 {
		tone = display.Changed
	}
	if t.out.HasColor() {
		width += len("\x1b[0;32m\x1b[0m")
	}
	padding := strings.Repeat(" ", max(0, width-utf8.RuneCountInString(t.out.Paint(t.out.Harmless(host.Name), tone))))
	line := []display.Piece{{Text: host.Name, Tone: tone}, {Text: padding + " :"}}
	for _, count := range [...]struct {
		name string
		n    int
		tone display.Tone
	}{
		{"ok", host.OK, display.OK}, {"changed", host.Changed, display.Changed}, {"unreachable", host.Unreachable, display.Unreachable},
		{"failed", host.Failed, display.Error}, {"skipped", host.Skipped, display.Skip}, {"rescued", host.Rescued, display.OK}, {"ignored", host.Ignored, display.Warn},
	} {
		if count.n == 0 {
			count.tone = display.Plain
		}
		line = append(line, display.Piece{Text: " "}, display.Piece{Text: fmt.Sprintf("%s=%-4d", count.name, count.n), Tone: count.tone})
	}
	return line
}

func (t *transcript) customStats(custom *value.Dict) {
	line := func(label, key string) {
		data, _ := custom.At(key).(*value.Dict)
		t.out.Print("\t"+label+": "+strings.ReplaceAll(t.format.dumpIndented(data, 1), "\n", ""), display.Plain)
	}
	var hosts []string
	for host := range without(custom, wholeRun).All() {
		hosts = append(hosts, host)
	}
	slices.Sort(hosts)
	t.out.Banner("CUSTOM STATS: ")
	for _, host := range hosts {
		line(host, host)
	}
	if custom.Has(wholeRun) {
		t.out.PrintTo("", display.Plain, display.ToStdout)
		line("RUN", wholeRun)
	}
	t.out.PrintTo("", display.Plain, display.ToStdout)
}
