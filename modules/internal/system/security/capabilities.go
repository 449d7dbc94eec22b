package security

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type capabilitiesArgs struct {
	Path       string `aliases:"key" is:"required" doc:"The program."`
	Capability string `aliases:"cap" is:"required" doc:"The capability, with its flags if it is to be present: 'cap_net_raw=ep'."`
	State      string `default:"present" choices:"absent|present" doc:"Whether the program is to have it."`
}

var capabilitiesSpec = module.Spec{
	Name:          "community.general.capabilities",
	Doc:           "Gives a program a capability, or takes it away.",
	Check:         true,
	Result:        &ir.Record{Name: "capabilities", Fields: []ir.Field{{Name: "state", Type: ir.Str}, {Name: "stdout", Type: ir.Str}}},
	TestedAgainst: "getcap, setcap",
	Main:          module.Func[capabilitiesArgs](manageCapability),
}

// capability is a name with its operator and flags, such as "=ep".
type capability struct{ name, flags string }

// parseCapabilities reads clauses such as "cap_chown,cap_kill=ep".
func parseCapabilities(text string) []capability {
	var all []capability
	for clause := range strings.FieldsSeq(strings.ToLower(text)) {
		names, flags := clause, ""
		if at := strings.IndexAny(clause, "=+-"); at >= 0 {
			names, flags = clause[:at], clause[at:]
		}
		for name := range strings.SplitSeq(names, ",") {
			all = append(all, capability{name, flags})
		}
	}
	return all
}

func manageCapability(h *module.Handle, args *capabilitiesArgs) *value.Dict {
	file, present, asked := strings.TrimSpace(h.Word(args.Path)), args.State == "present", parseCapabilities(h.Word(args.Capability))
	platform.Operands(h, file)
	getcap, setcap := h.Require("getcap"), h.Require("setcap")
	if asked == nil || present && asked[0].flags == "" {
		h.Fail("Couldn't find operator (one of: ('=', '-', '+'))")
	}
	out := h.Query(getcap, "-v", file)
	listed := strings.TrimSpace(strings.TrimPrefix(out.Stdout, file))
	if out.Code != 0 || out.Stderr != "" || strings.HasSuffix(listed, ")") {
		h.Fail("Unable to get capabilities of "+file, "stdout", strings.TrimSpace(out.Stdout), "stderr", out.Stderr)
	}
	held, changed := parseCapabilities(strings.TrimPrefix(listed, "= ")), false
	if listed == "=" {
		held = nil
	}
	for _, wanted := range asked {
		at := slices.IndexFunc(held, func(c capability) bool { return c.name == wanted.name })
		if present && at >= 0 && held[at] == wanted || !present && at < 0 {
			continue
		}
		if changed = true; at >= 0 {
			held = slices.Delete(held, at, at+1)
		}
		if present {
			held = append(held, wanted)
		}
	}
	if !changed {
		return module.Fields("changed", false, "state", args.State)
	} else if h.Check {
		return module.Fields("changed", true, "msg", "capabilities changed")
	}
	var clauses []string
	for _, c := range held {
		clauses = append(clauses, c.name+c.flags)
	}
	if out = h.Change(setcap, strings.Join(clauses, " "), file); out.Code != 0 {
		h.Fail("Unable to set capabilities of "+file, "stdout", out.Stdout, "stderr", out.Stderr)
	}
	return module.Fields("changed", true, "state", args.State, "msg", "capabilities changed", "stdout", out.Stdout)
}
