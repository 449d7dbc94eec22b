package engine

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/playbook"
)

// refuseOwn names a plugin of the user's that would take the place of a built-in one, where playc cannot let it.
func (e *Engine) refuseOwn(kind, name string, pos diag.Pos) *diag.Diagnostic {
	short := strings.TrimPrefix(name, "ansible.legacy.")
	file := e.catalog.OwnFile(kind, short)
	if file == "" || strings.Contains(short, ".") {
		return nil
	}
	d := diag.Parsef(pos, "The %s plugin %s hides the built-in %s, and playc cannot run it in that place.", kind, file, short)
	d.Name = "unsupported"
	return d.WithHint("rename the plugin, or ask for ansible.builtin.%s", short)
}

// hiddenBuiltins refuses the user's own cache and strategy plugins under built-in names.
func (e *Engine) hiddenBuiltins(programs []*ir.Program) (refusals diag.List) {
	refuse := func(kind, name, builtins string, pos diag.Pos) {
		if d := e.refuseOwn(kind, name, pos); d != nil && slices.Contains(strings.Fields(builtins), playbook.ShortName(name)) {
			refusals = append(refusals, d)
		}
	}
	refuse("cache", e.options.Config.String("CACHE_PLUGIN"), "memory jsonfile", diag.Pos{})
	const strategies = "linear free host_pinned debug"
	for _, program := range programs {
		for _, play := range program.Plays {
			written := play.Keywords.At("strategy")
			names := []string{cmp.Or(text(written), e.options.Config.String("DEFAULT_STRATEGY"))}
			if value.IsLazy(written) {
				names = strings.Fields(strategies)
			}
			for _, name := range names {
				refuse("strategy", name, strategies, play.Pos)
			}
		}
	}
	return refusals
}
