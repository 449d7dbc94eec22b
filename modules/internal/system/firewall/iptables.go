// Package firewall has the modules for iptables, ufw and firewalld. Each drives the firewall's own program.
package firewall

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&iptablesSpec, &ufwSpec, &firewalldSpec}

var iptablesSpec = module.Spec{
	Name:  "ansible.builtin.iptables",
	Doc:   "Changes a rule, chain or policy of the running firewall. A leading `!` negates a match.",
	Check: true,
	Params: []argspec.Param{
		{Name: "table", Default: "filter", Choices: []string{"filter", "nat", "mangle", "raw", "security"}, Doc: "The table."},
		{Name: "chain", Doc: "The chain."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the rule, or without one the chain, is to be there."},
		{Name: "action", Default: "append", Choices: []string{"append", "insert"}, Doc: "Where a new rule goes."},
		{Name: "rule_num", Doc: "The place to insert it at."},
		{Name: "ip_version", Default: "ipv4", Choices: []string{"ipv4", "ipv6", "both"}, Doc: "Which firewall."},
		{Name: "chain_management", Type: argspec.Bool, Default: false, Doc: "Make and delete the chain."},
		{Name: "flush", Type: argspec.Bool, Default: false, Doc: "Delete all rules of the chain or table."},
		{Name: "policy", Choices: []string{"ACCEPT", "DROP", "QUEUE", "RETURN"}, Doc: "The chain's policy."},
		{Name: "wait", Doc: "Seconds to wait for the lock."},
		{Name: "numeric", Type: argspec.Bool, Default: false, Doc: "Look up no names when listing a chain."},
		{Name: "protocol", Doc: "Match the protocol."},
		{Name: "source", Doc: "Match the source address."},
		{Name: "destination", Doc: "Match the destination address."},
		{Name: "src_range", Doc: "Match a range of source addresses."},
		{Name: "dst_range", Doc: "Match a range of destination addresses."},
		{Name: "source_port", Doc: "Match the source port."},
		{Name: "destination_port", Doc: "Match the destination port."},
		{Name: "destination_ports", Type: argspec.List, Elements: argspec.Str, Default: []string{}, Doc: "Match any of several."},
		{Name: "in_interface", Doc: "Match the interface that it came in by."},
		{Name: "out_interface", Doc: "Match the interface that it leaves by."},
		{Name: "match", Type: argspec.List, Elements: argspec.Str, Default: []string{}, Doc: "Match extensions to load."},
		{Name: "ctstate", Type: argspec.List, Elements: argspec.Str, Default: []string{}, Doc: "Match the connection's state."},
		{Name: "syn", Default: "ignore", Choices: []string{"ignore", "match", "negate"}, Doc: "Match packets that open a connection."},
		{Name: "tcp_flags", Type: argspec.Dict, Doc: "Match TCP flags.", Options: []argspec.Param{
			{Name: "flags", Type: argspec.List, Elements: argspec.Str, Doc: "Those to look at."},
			{Name: "flags_set", Type: argspec.List, Elements: argspec.Str, Doc: "Those of them that must be set."},
		}},
		{Name: "icmp_type", Doc: "Match the ICMP type."},
		{Name: "fragment", Doc: "Match later fragments."},
		{Name: "match_set", Doc: "Match an ipset."},
		{Name: "match_set_flags", Choices: []string{"src", "dst", "src,dst", "dst,src", "src,src", "dst,dst"}, Doc: "What to look up in it."},
		{Name: "limit", Doc: "Match up to a rate."},
		{Name: "limit_burst", Doc: "The burst above that rate."},
		{Name: "uid_owner", Doc: "Match the sending user."},
		{Name: "gid_owner", Doc: "Match the sending group."},
		{Name: "jump", Doc: "The target."},
		{Name: "goto", Doc: "A chain to go on in, without return."},
		{Name: "reject_with", Doc: "The answer of REJECT, which it implies."},
		{Name: "log_prefix", Doc: "The prefix for LOG, which it implies."},
		{Name: "log_level", Choices: []string{"0", "1", "2", "3", "4", "5", "6", "7", "emerg", "alert", "crit", "error", "warning", "notice", "info", "debug"},
			Doc: "The level for LOG, which it implies."},
		{Name: "gateway", Doc: "Where TEE sends its copy."},
		{Name: "to_source", Doc: "The address for SNAT."},
		{Name: "to_destination", Doc: "The address for DNAT."},
		{Name: "to_ports", Doc: "The ports for REDIRECT and MASQUERADE."},
		{Name: "set_dscp_mark", Doc: "The value for DSCP."},
		{Name: "set_dscp_mark_class", Doc: "The class for DSCP."},
		{Name: "set_counters", Doc: "The rule's first counts."},
		{Name: "comment", Doc: "A comment on the rule."},
	},
	Rules: argspec.Rules{
		MutuallyExclusive: [][]string{{"set_dscp_mark", "set_dscp_mark_class"}, {"flush", "policy"}},
		RequiredBy:        []argspec.Requirement{{Param: "set_dscp_mark", Needs: []string{"jump"}}, {Param: "set_dscp_mark_class", Needs: []string{"jump"}}},
		RequiredIf: []argspec.Requirement{{Param: "jump", Value: "TEE", Needs: []string{"gateway"}}, {Param: "jump", Value: "tee", Needs: []string{"gateway"}},
			{Param: "flush", Value: false, Needs: []string{"chain"}}},
	},
	Result: &ir.Record{Name: "iptables", Fields: []ir.Field{
		{Name: "rule", Type: ir.Str}, {Name: "table", Type: ir.Str}, {Name: "chain"}, {Name: "state", Type: ir.Str},
		{Name: "ip_version", Type: ir.Str}, {Name: "flush", Type: ir.Bool}, {Name: "chain_management", Type: ir.Bool}, {Name: "wait"},
	}},
	TestedAgainst: "a stand-in for iptables",
	Run:           manageTables,
}

// rule collects the words of a rule. Their order is the reference's: a firewall tells rules apart by it.
type rule struct {
	*module.Handle
	words []string
}

func (r *rule) add(flag, text string) {
	if rest, negated := strings.CutPrefix(text, "!"); negated {
		r.words = append(r.words, "!", flag, rest)
	} else if text != "" {
		r.words = append(r.words, flag, text)
	}
}

// params takes pairs of parameter and flag. A list is joined with commas.
func (r *rule) params(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		if _, isList := r.Arg(pairs[i]).(*value.List); isList {
			r.add(pairs[i+1], strings.Join(r.Strs(pairs[i]), ","))
		} else {
			r.add(pairs[i+1], r.Str(pairs[i]))
		}
	}
}

// extension adds params, and before them the extension that has them unless `match` may and does load it.
func (r *rule) extension(name string, mayBeLoaded bool, pairs ...string) {
	start := len(r.words)
	if r.params(pairs...); len(r.words) > start && (!mayBeLoaded || !slices.Contains(r.Strs("match"), name)) {
		r.words = slices.Insert(r.words, start, "-m", name)
	}
}

func buildRule(h *module.Handle, jump, icmpFlag string) []string {
	r := &rule{Handle: h}
	r.params("protocol", "-p", "source", "-s", "destination", "-d")
	for _, name := range h.Strs("match") {
		r.add("-m", name)
	}
	if flags := h.Sub("tcp_flags"); h.Given("tcp_flags") && flags.Given("flags") {
		r.words = append(r.words, "--tcp-flags", strings.Join(flags.Strs("flags"), ","), strings.Join(flags.Strs("flags_set"), ","))
	}
	if r.add("-j", jump); strings.EqualFold(jump, "tee") {
		r.params("gateway", "--gateway")
	}
	r.params("log_prefix", "--log-prefix", "log_level", "--log-level", "to_destination", "--to-destination")
	r.extension("multiport", false, "destination_ports", "--dports")
	r.params("to_source", "--to-source", "goto", "-g", "in_interface", "-i", "out_interface", "-o", "fragment", "-f", "set_counters", "-c",
		"source_port", "--source-port", "destination_port", "--destination-port", "to_ports", "--to-ports",
		"set_dscp_mark", "--set-dscp", "set_dscp_mark_class", "--set-dscp-class")
	if h.Str("set_dscp_mark")+h.Str("set_dscp_mark_class") != "" && !strings.EqualFold(jump, "dscp") {
		r.add("-j", "DSCP")
	}
	r.words = append(r.words, map[string][]string{"match": {"--syn"}, "negate": {"!", "--syn"}}[h.Str("syn")]...)
	if loaded := h.Strs("match"); slices.Contains(loaded, "state") && !slices.Contains(loaded, "conntrack") {
		r.params("ctstate", "--state")
	} else {
		r.extension("conntrack", true, "ctstate", "--ctstate")
	}
	r.extension("iprange", true, "src_range", "--src-range", "dst_range", "--dst-range")
	if r.extension("set", true, "match_set", "--match-set"); h.Given("match_set") && h.Given("match_set_flags") {
		r.words = append(r.words, h.Str("match_set_flags"))
	}
	r.extension("limit", false, "limit", "--limit", "limit_burst", "--limit-burst")
	r.extension("owner", false, "uid_owner", "--uid-owner")
	r.extension("owner", false, "gid_owner", "--gid-owner")
	if jump == "" && h.Str("reject_with") != "" {
		r.add("-j", "REJECT")
	}
	r.params("reject_with", "--reject-with", "icmp_type", icmpFlag)
	r.extension("comment", false, "comment", "--comment")
	return r.words
}

func manageTables(h *module.Handle) *value.Dict {
	jump := h.Str("jump")
	if logs := h.Str("log_prefix")+h.Str("log_level") != ""; logs && jump == "" {
		jump = "LOG"
	} else if logs && jump != "LOG" {
		h.Fail("Logging options can only be used with the LOG jump target.")
	}
	if h.Str("ip_version") == "both" && h.Str("icmp_type") != "" && h.Str("state") == "present" {
		h.Fail("icmp_type cannot be used with ip_version both, since IPv4 and IPv6 number their types differently. Write a task for each.")
	}
	var icmpFlags []string
	changed := false
	for _, family := range [...]struct{ version, program, icmpFlag string }{{"ipv4", "iptables", "--icmp-type"}, {"ipv6", "ip6tables", "--icmpv6-type"}} {
		if version := h.Str("ip_version"); version == family.version || version == "both" {
			changed = (tables{h, h.Require(family.program)}).apply(buildRule(h, jump, family.icmpFlag)) || changed
			icmpFlags = append(icmpFlags, family.icmpFlag)
		}
	}
	result := module.Fields("changed", changed, "failed", false, "rule", strings.Join(buildRule(h, h.Str("jump"), strings.Join(icmpFlags, " ")), " "))
	for _, param := range []string{"ip_version", "table", "chain", "flush", "state", "chain_management", "wait"} {
		result.Set(param, h.Arg(param))
	}
	return result
}

// tables is the firewall of one IP version.
type tables struct {
	*module.Handle
	program string
}

func (t tables) command(verb string, rest []string) []string {
	args := []string{t.program, "-t", t.Str("table"), verb}
	if t.Given("chain") {
		args = append(args, t.Str("chain"))
	}
	if verb == "-I" && t.Str("rule_num") != "" {
		args = append(args, t.Str("rule_num"))
	}
	return t.Expanded(slices.Concat(args, platform.Options(t.Handle, "wait", "-w"), rest)...)
}

func (t tables) apply(rule []string) (changed bool) {
	present, verb := t.Str("state") == "present", ""
	listing := module.Command{Args: t.command("-L", platform.Flags(t.Handle, "numeric", "--numeric")), Effect: module.Consults}
	switch {
	case t.Bool("flush"):
		changed, verb, rule = true, "-F", nil
	case t.Given("policy"):
		heading, _, _ := strings.Cut(t.MustRun(listing).Stdout, "\n")
		if !strings.Contains(heading, "(policy ") {
			t.Fail("Can't detect current policy")
		}
		changed, verb, rule = !strings.Contains(heading, "(policy "+t.Str("policy")+")"), "-P", []string{t.Str("policy")}
	case rule == nil:
		if changed, verb = (t.Run(listing).Code == 0) != present, "-X"; present {
			verb = "-N"
		}
		if !t.Bool("chain_management") {
			return changed
		}
	default:
		if changed, verb = (t.Query(t.command("-C", rule)...).Code == 0) != present, "-D"; present {
			verb = "-" + strings.ToUpper(t.Str("action")[:1])
		}
	}
	if changed && !t.Check {
		t.MustRun(module.Command{Args: t.command(verb, rule)})
	}
	return changed
}
