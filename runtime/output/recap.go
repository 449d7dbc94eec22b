package output

import (
	"fmt"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/runtime/event"
)

// wholeRun is the key of the custom statistics that belong to no host.
const wholeRun = "_run"

func (t *transcript) recap(stats *event.Stats) {
	t.Banner("PLAY RECAP")
	var colorless Display
	for _, host := range stats.Hosts {
		host.Name = t.Harmless(host.Name)
		screen := t.recapLine(host)
		plain := screen
		if t.color {
			plain = colorless.recapLine(host)
		}
		t.emit(screen, plain, Plain, toStdout|toLog)
	}
	t.print("", Plain, toStdout)
	if t.showCustom && stats.Custom.Len() > 0 {
		t.customStats(stats.Custom)
	}
	t.dryRunBanner()
}

func (d *Display) recapLine(host event.HostStats) string {
	tone, width := OK, 26
	if host.Failed > 0 || host.Unreachable > 0 {
		tone = Error
	} else if host.Changed > 0 {
		tone = Changed
	}
	if d.color {
		width += len("\x1b[0;32m\x1b[0m")
	}
	line := fmt.Appendf(nil, "%-*s :", width, d.Paint(host.Name, tone))
	for _, count := range [...]struct {
		name string
		n    int
		tone Tone
	}{
		{"ok", host.OK, OK}, {"changed", host.Changed, Changed}, {"unreachable", host.Unreachable, Unreachable},
		{"failed", host.Failed, Error}, {"skipped", host.Skipped, Skip}, {"rescued", host.Rescued, OK}, {"ignored", host.Ignored, Warn},
	} {
		if count.n == 0 {
			count.tone = Plain
		}
		line = append(append(line, ' '), d.Paint(fmt.Sprintf("%s=%-4d", count.name, count.n), count.tone)...)
	}
	return string(line)
}

func (t *transcript) customStats(custom *value.Dict) {
	line := func(label, key string) {
		data, _ := custom.At(key).(*value.Dict)
		t.Print("\t"+label+": "+strings.ReplaceAll(t.format.dumpIndented(data, 1), "\n", ""), Plain)
	}
	var hosts []string
	for host := range without(custom, wholeRun).All() {
		hosts = append(hosts, host)
	}
	slices.Sort(hosts)
	t.Banner("CUSTOM STATS: ")
	for _, host := range hosts {
		line(host, host)
	}
	if custom.Has(wholeRun) {
		t.print("", Plain, toStdout)
		line("RUN", wholeRun)
	}
	t.print("", Plain, toStdout)
}
