package play

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// Strategy says how a play's hosts wait for each other.
type Strategy string

// The strategies.
const (
	Linear     Strategy = "linear"
	Debug      Strategy = "debug" // linear, with the debugger
	Free       Strategy = "free"
	HostPinned Strategy = "host_pinned"
)

// InStep reports whether hosts take each task together.
func (s Strategy) InStep() bool { return s != Free && s != HostPinned }

// UnsupportedStrategy names the diagnostic for a strategy that playc lacks.
const UnsupportedStrategy = "unsupported-strategy"

// Plan is a play's own keywords, rendered.
type Plan struct {
	Play          *ir.Play
	Name, Pattern string
	Patterns      []string // nil if only a run knows them
	Strategy      Strategy
	Warning       *diag.Diagnostic // of the strategy

	order     string
	serial    []value.Value
	maxFail   value.Value // a percentage, or None
	gather    value.Value // a Bool, or None
	unordered bool        // only a run knows the order of hosts or of batches
}

// NewPlan renders a play's keywords, with variables that belong to no host.
func NewPlan(play *ir.Play, render ir.Render, defaultStrategy string) (*Plan, error) {
	p, rendered := &Plan{Play: play}, map[ir.Keyword]value.Value{}
	for _, keyword := range []ir.Keyword{ir.Strategy, ir.Title, ir.Hosts, ir.Serial, ir.Order, ir.MaxFailPercentage, ir.GatherFacts} {
		v, err := settingValue(play.Setting(keyword), render)
		if err != nil {
			return nil, err
		}
		if rendered[keyword] = v; !known(v) {
			rendered[keyword] = value.None
			p.unordered = p.unordered || keyword == ir.Strategy || keyword == ir.Serial || keyword == ir.Order
		}
	}
	p.order, p.serial, p.maxFail, p.gather = value.TextOrEmpty(rendered[ir.Order]), value.Listed(rendered[ir.Serial]), rendered[ir.MaxFailPercentage], rendered[ir.GatherFacts]
	if err := p.setStrategy(cmp.Or(value.TextOrEmpty(rendered[ir.Strategy]), defaultStrategy)); err != nil {
		return nil, err
	}
	revives := slices.ContainsFunc(play.Body.Tasks, func(t *ir.Task) bool { return t.Meta == ir.ClearHostErrors }) // a host comes back behind the others
	p.unordered = p.unordered || p.order == "shuffle" || !p.Strategy.InStep() || revives
	for _, pattern := range value.Listed(rendered[ir.Hosts]) {
		if strings.TrimSpace(value.TextOrEmpty(pattern)) == "" || pattern.TypeName() != "str" {
			return nil, diag.Parsef(play.Pos, "Keyword 'hosts' is required, and takes only names and patterns, not %s", value.Repr(pattern))
		}
		p.Patterns = append(p.Patterns, value.TextOrEmpty(pattern))
	}
	p.Pattern = strings.Join(p.Patterns, ",")
	p.Name = cmp.Or(value.TextOrEmpty(rendered[ir.Title]), p.Pattern)
	return p, nil
}

func (p *Plan) setStrategy(name string) error {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "ansible.builtin."), "ansible.legacy.")
	if plain, mitogen := strings.CutPrefix(name[strings.LastIndex(name, ".")+1:], "mitogen_"); mitogen {
		p.Warning, name = diag.Warnf(p.Play.Pos, "the strategy %s runs as %s: playc needs no Mitogen", name, plain), plain
	}
	if p.Strategy = Strategy(name); slices.Contains([]Strategy{Linear, Free, HostPinned, Debug}, p.Strategy) {
		return nil
	}
	d := diag.Errorf(p.Play.Pos, "Invalid play strategy specified: %s", name).
		WithHint("playc has linear, free, host_pinned and debug, and runs no strategy plugins")
	d.Name = UnsupportedStrategy
	return d
}

// settingValue renders a keyword and gives it its type. One that is not set, or omitted, is None.
func settingValue(s ir.Setting, render ir.Render) (value.Value, error) {
	v, err := s.Rendered(render)
	if err != nil || isUnknown(v) {
		return v, err
	}
	return s.Typed(v)
}

// flag reads a boolean keyword outside the task's instructions. As in the
// reference, a template that cannot be rendered there counts as true.
func flag(s ir.Setting, render ir.Render, fallback bool) bool {
	v, err := settingValue(s, render)
	return err != nil || truth(v) != Never || v == value.None && fallback
}
