package check

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/check/corpus"
	"playc/optimize/finding"
)

// overrideUse records, for each definition of a variable that is read, whether it ever wins.
type overrideUse struct {
	asked map[overrideKey]bool
	won   map[diag.Pos]bool
	lost  map[diag.Pos]defeat
}

// overrideKey is equal where the same definitions are at stake.
type overrideKey struct {
	name   string
	winner any
	play   *ir.Play
	host   *abstract.Host
}

type defeat struct {
	name          string
	loser, winner abstract.Definition
}

func newOverrideUse() overrideUse {
	return overrideUse{asked: map[overrideKey]bool{}, won: map[diag.Pos]bool{}, lost: map[diag.Pos]defeat{}}
}

func (c *checker) noteWinner(w *abstract.Walker, name string, raw value.Value) {
	if w.Host.Setter(name) != nil || strings.HasPrefix(name, "ansible_") || c.items[name] {
		return
	}
	key := overrideKey{name, raw, w.Play, w.Host}
	if _, isText := raw.(value.Str); isText || !value.IsPlain(raw) {
		key.host = nil // it has a place of its own, which tells the hosts that share it
	}
	if s, ok := raw.(value.Str); ok && s.Origin != nil {
		key.winner = s.Origin // which is quicker to hash
	}
	if c.overrides.asked[key] {
		return
	}
	c.overrides.asked[key] = true
	definitions := w.Place.Definitions(name)
	for i, d := range definitions {
		if i == 0 || !surprises(d, definitions[0]) {
			c.overrides.won[d.Pos] = true
		} else {
			c.overrides.lost[d.Pos] = defeat{name, d, definitions[0]}
		}
	}
}

// surprises is false where overriding is the point: of role defaults and placeholders, by -e or a caller, and within the inventory.
func surprises(loser, winner abstract.Definition) bool {
	return loser.Pos.Line > 0 && loser.Level != ir.InRoleDefaults && winner.Level != ir.InInventory && winner.Level != ir.InExtraVars &&
		winner.Level != ir.InIncludeParams && (loser.Level != ir.InRoleVars || winner.Level == ir.InRoleVars) && (value.Truth(loser.Value) || loser.Value == value.False) && !value.Equal(loser.Value, winner.Value)
}

func (c *checker) judgeOverrides() {
	for pos, d := range c.overrides.lost {
		if !c.overrides.won[pos] && !slices.ContainsFunc(c.corpus.Uses(d.name), func(u corpus.Use) bool { return strings.Contains(u.Before, "hostvars") }) {
			f := c.report(finding.OverriddenVariable, false, pos, d.name, "'%s' is set in %s, and always overridden", d.name, d.loser.Label)
			f.Notes = []diag.Note{{Pos: d.winner.Pos, Text: "by " + d.winner.Label}}
		}
	}
}
