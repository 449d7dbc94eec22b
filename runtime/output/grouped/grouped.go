// Package grouped is `adhoc --group`: it prints each distinct result once, under the hosts that gave it.
package grouped

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/runtime/config"
	"playc/runtime/display"
	"playc/runtime/event"
	"playc/runtime/output"
	"playc/runtime/output/internal/patch"
)

// Results is the format. It prints when the run ends, however that comes about.
type Results struct {
	out        *display.Display
	fold       func(hosts []string) string
	gist       func(*event.Event) output.Gist
	json, diff bool
	context    int

	groups map[string]*group
	diffs  map[string]string // by host, until its result comes
	heard  map[string]bool
}

type group struct {
	output.Gist
	status event.Status
	hosts  []string
	isDiff bool   // it shows how a file changes, and a diff of that could not be read
	alike  string // Text, with a mark for the host's name
}

const hostMark = "<host>"

// New returns the format. fold writes hosts as a pattern.
func New(out *display.Display, cfg *config.Config, fold func(hosts []string) string) *Results {
	return &Results{
		out: out, fold: fold, gist: output.Gists(cfg), json: cfg.String("playc.group") == "json", diff: cfg.Bool("DIFF_ALWAYS"), context: cfg.Int("DIFF_CONTEXT"),
		groups: map[string]*group{}, diffs: map[string]string{}, heard: map[string]bool{},
	}
}

// Flush implements event.Consumer.
func (r *Results) Flush() error { return r.out.Flush() }

// Consume implements event.Consumer.
func (r *Results) Consume(e *event.Event) {
	switch e.Kind {
	case event.Diff:
		r.diffs[e.Host] += output.DiffText(e.Outcome.Data.At("diff"))
	case event.Result:
		g := group{Gist: r.gist(e), status: e.Outcome.Status}
		g.Text, g.isDiff = r.diffs[e.Host]+g.Text, r.diffs[e.Host] != ""
		r.add(e.Host, g)
	case event.Message:
		if e.Verbosity <= r.out.Verbosity() {
			r.out.Remark(e.Text, display.Verbose)
		}
	case event.Problem:
		if e.Task == nil || e.Diagnostic.Severity != diag.Error { // a failure's result says the same
			r.out.Report(e.Diagnostic)
		}
	case event.Ended:
		for _, ending := range e.Account.Endings {
			if !r.heard[ending.Host] && ending.Fate != event.Finished {
				r.add(ending.Host, group{Gist: output.Gist{Word: "NO RESULT", Tone: display.Warn, Data: value.NewDict(0)}, status: event.Unreachable})
			}
		}
		r.print()
	}
}

// add takes two hosts that cannot be reached as alike if their errors differ only in the name and in addresses.
func (r *Results) add(host string, g group) {
	if g.alike, r.heard[host] = g.Text, true; g.status == event.Unreachable {
		g.alike = regexp.MustCompile(`\b(\d+(\.\d+){3}(:\d+)?|`+regexp.QuoteMeta(strings.ToValidUTF8(host, ""))+`)\b`).ReplaceAllLiteralString(g.Text, hostMark)
	}
	key := g.Word + " " + g.Code + " " + g.alike
	if known := r.groups[key]; known == nil {
		r.groups[key] = &g
	} else if known.Text != g.Text {
		known.Text, known.Data = g.alike, known.Data.Copy().Set("msg", value.String(strings.TrimSpace(g.alike)))
	}
	r.groups[key].hosts = append(r.groups[key].hosts, host)
	delete(r.diffs, host)
}

func (r *Results) print() {
	var groups []*group
	for _, g := range r.groups {
		slices.Sort(g.hosts)
		groups = append(groups, g)
	}
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(len(b.hosts), len(a.hosts)), cmp.Compare(a.status, b.status), cmp.Compare(len(a.hosts[0]), len(b.hosts[0])), cmp.Compare(a.hosts[0], b.hosts[0]))
	})
	var commonest *group
	if at := slices.IndexFunc(groups, (*group).answered); at >= 0 && r.diff {
		commonest = groups[at]
	}
	if r.json {
		r.printJSON(groups, commonest)
		return
	}
	for _, g := range groups {
		r.printGroup(g, r.against(commonest, g))
	}
	if len(groups) > 0 {
		r.out.Remark(display.Counted(len(r.heard), "host")+", "+display.Counted(len(groups), "distinct result"), display.Plain)
	}
}

func (g *group) answered() bool { return g.status != event.Unreachable && g.status != event.Skipped }

// against returns the lines by which a result differs from the commonest, if that is wanted.
func (r *Results) against(commonest, g *group) []string {
	if commonest == nil || !g.answered() || g.isDiff || commonest.isDiff {
		return nil
	}
	return patch.Unified(commonest.Text, g.Text, "the commonest ("+display.Counted(len(commonest.hosts), "host")+")", "these", r.context)
}

func (r *Results) printGroup(g *group, diff []string) {
	head := r.fold(g.hosts) + " | " + display.Counted(len(g.hosts), "host") + " | " + g.Word
	if g.Code != "" {
		head += " | rc=" + g.Code
	}
	r.out.Print(head, g.Tone)
	var pieces []display.Piece
	for _, line := range diff {
		pieces = append(pieces, display.Piece{Text: "    " + line, Tone: output.DiffTone(line)})
	}
	for line := range strings.Lines(g.Text) {
		if diff == nil { // indented, so that no host's output passes for a heading
			pieces = append(pieces, display.Piece{Text: "    " + line, Tone: display.Plain})
		}
	}
	if len(pieces) > 0 {
		r.out.PrintPieces(pieces)
	}
	if len(pieces) > 1 {
		r.out.Print("", display.Plain)
	}
}

func (r *Results) printJSON(groups []*group, commonest *group) {
	list := value.NewList()
	for _, g := range groups {
		entry := value.NewDict(6).Set("limit", value.String(r.fold(g.hosts))).Set("count", value.Int(len(g.hosts))).Set("hosts", value.Strings(g.hosts)).
			Set("status", value.String(strings.ToLower(g.Word))).Set("result", g.Data).Set("text", value.String(g.Text))
		if diff := r.against(commonest, g); diff != nil {
			entry.Set("diff", value.String(strings.Join(diff, "")))
		}
		list.Append(entry)
	}
	text, err := pyjson.Encode(value.NewDict(2).Set("hosts", value.Int(len(r.heard))).Set("groups", list), pyjson.Options{})
	if err != nil {
		r.out.ReportError(err)
		return
	}
	_, _ = r.out.Write([]byte(text + "\n")) // the buffer keeps its error for Flush
}
