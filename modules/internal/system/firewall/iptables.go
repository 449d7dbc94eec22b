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

type iptablesArgs struct {
	Table            string              `default:"filter" choices:"filter|nat|mangle|raw|security" doc:"The table."`
	Chain            argspec.Opt[string] `doc:"The chain."`
	State            string              `default:"present" choices:"absent|present" doc:"Whether the rule, or without one the chain, is to be there."`
	Action           string              `default:"append" choices:"append|insert" doc:"Where a new rule goes."`
	RuleNum          string              `doc:"The place to insert it at."`
	IPVersion        string              `default:"ipv4" choices:"ipv4|ipv6|both" doc:"Which firewall."`
	ChainManagement  bool                `default:"false" doc:"Make and delete the chain."`
	Flush            bool                `default:"false" doc:"Delete all rules of the chain or table."`
	Policy           argspec.Opt[string] `choices:"ACCEPT|DROP|QUEUE|RETURN" doc:"The chain's policy."`
	Wait             argspec.Opt[string] `doc:"Seconds to wait for the lock."`
	Numeric          bool                `default:"false" doc:"Look up no names when listing a chain."`
	Protocol         string              `doc:"Match the protocol."`
	Source           string              `doc:"Match the source address."`
	Destination      string              `doc:"Match the destination address."`
	SrcRange         string              `doc:"Match a range of source addresses."`
	DstRange         string              `doc:"Match a range of destination addresses."`
	SourcePort       string              `doc:"Match the source port."`
	DestinationPort  string              `doc:"Match the destination port."`
	DestinationPorts []string            `default:"[]" doc:"Match any of several."`
	InInterface      string              `doc:"Match the interface that it came in by."`
	OutInterface     string              `doc:"Match the interface that it leaves by."`
	Match            []string            `default:"[]" doc:"Match extensions to load."`
	Ctstate          []string            `default:"[]" doc:"Match the connection's state."`
	Syn              string              `default:"ignore" choices:"ignore|match|negate" doc:"Match packets that open a connection."`
	TCPFlags         *tcpFlags           `doc:"Match TCP flags."`
	ICMPType         string              `doc:"Match the ICMP type."`
	Fragment         string              `doc:"Match later fragments."`
	MatchSet         argspec.Opt[string] `doc:"Match an ipset."`
	MatchSetFlags    argspec.Opt[string] `choices:"src|dst|src,dst|dst,src|src,src|dst,dst" doc:"What to look up in it."`
	Limit            string              `doc:"Match up to a rate."`
	LimitBurst       string              `doc:"The burst above that rate."`
	UIDOwner         string              `doc:"Match the sending user."`
	GIDOwner         string              `doc:"Match the sending group."`
	Jump             string              `doc:"The target."`
	Goto             string              `doc:"A chain to go on in, without return."`
	RejectWith       string              `doc:"The answer of REJECT, which it implies."`
	LogPrefix        string              `doc:"The prefix for LOG, which it implies."`
	LogLevel         string              `choices:"0|1|2|3|4|5|6|7|emerg|alert|crit|error|warning|notice|info|debug" doc:"The level for LOG, which it implies."`
	Gateway          string              `doc:"Where TEE sends its copy."`
	ToSource         string              `doc:"The address for SNAT."`
	ToDestination    string              `doc:"The address for DNAT."`
	ToPorts          string              `doc:"The ports for REDIRECT and MASQUERADE."`
	SetDscpMark      string              `doc:"The value for DSCP."`
	SetDscpMarkClass string              `doc:"The class for DSCP."`
	SetCounters      string              `doc:"The rule's first counts."`
	Comment          string              `doc:"A comment on the rule."`
}

type tcpFlags struct {
	Flags    []string `doc:"Those to look at."`
	FlagsSet []string `doc:"Those of them that must be set."`
}

var iptablesSpec = module.Spec{
	Name:  "ansible.builtin.iptables",
	Doc:   "Changes a rule, chain or policy of the running firewall. A leading `!` negates a match.",
	Check: true,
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
	Main:          module.Func[iptablesArgs](manageTables),
}

// rule collects the words of a rule. Their order is the reference's: a firewall tells rules apart by it.
type rule struct {
	args  *iptablesArgs
	words []string
}

func (r *rule) add(flag, text string) {
	if rest, negated := strings.CutPrefix(text, "!"); negated {
		r.words = append(r.words, "!", flag, rest)
	} else if text != "" {
		r.words = append(r.words, flag, text)
	}
}

// params takes pairs of argument and flag.
func (r *rule) params(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		r.add(pairs[i+1], pairs[i])
	}
}

// extension adds params, and before them the extension that has them unless `match` may and does load it.
func (r *rule) extension(name string, mayBeLoaded bool, pairs ...string) {
	start := len(r.words)
	if r.params(pairs...); len(r.words) > start && (!mayBeLoaded || !slices.Contains(r.args.Match, name)) {
		r.words = slices.Insert(r.words, start, "-m", name)
	}
}

func buildRule(args *iptablesArgs, jump, icmpFlag string) []string {
	r := &rule{args: args}
	r.params(args.Protocol, "-p", args.Source, "-s", args.Destination, "-d")
	for _, name := range args.Match {
		r.add("-m", name)
	}
	if flags := args.TCPFlags; flags != nil && flags.Flags != nil {
		r.words = append(r.words, "--tcp-flags", strings.Join(flags.Flags, ","), strings.Join(flags.FlagsSet, ","))
	}
	if r.add("-j", jump); strings.EqualFold(jump, "tee") {
		r.params(args.Gateway, "--gateway")
	}
	r.params(args.LogPrefix, "--log-prefix", args.LogLevel, "--log-level", args.ToDestination, "--to-destination")
	r.extension("multiport", false, strings.Join(args.DestinationPorts, ","), "--dports")
	r.params(args.ToSource, "--to-source", args.Goto, "-g", args.InInterface, "-i", args.OutInterface, "-o", args.Fragment, "-f", args.SetCounters, "-c",
		args.SourcePort, "--source-port", args.DestinationPort, "--destination-port", args.ToPorts, "--to-ports",
		args.SetDscpMark, "--set-dscp", args.SetDscpMarkClass, "--set-dscp-class")
	if args.SetDscpMark+args.SetDscpMarkClass != "" && !strings.EqualFold(jump, "dscp") {
		r.add("-j", "DSCP")
	}
	r.words = append(r.words, map[string][]string{"match": {"--syn"}, "negate": {"!", "--syn"}}[args.Syn]...)
	if loaded := args.Match; slices.Contains(loaded, "state") && !slices.Contains(loaded, "conntrack") {
		r.params(strings.Join(args.Ctstate, ","), "--state")
	} else {
		r.extension("conntrack", true, strings.Join(args.Ctstate, ","), "--ctstate")
	}
	r.extension("iprange", true, args.SrcRange, "--src-range", args.DstRange, "--dst-range")
	if r.extension("set", true, args.MatchSet.V, "--match-set"); args.MatchSet.Given && args.MatchSetFlags.Given {
		r.words = append(r.words, args.MatchSetFlags.V)
	}
	r.extension("limit", false, args.Limit, "--limit", args.LimitBurst, "--limit-burst")
	r.extension("owner", false, args.UIDOwner, "--uid-owner")
	r.extension("owner", false, args.GIDOwner, "--gid-owner")
	if jump == "" && args.RejectWith != "" {
		r.add("-j", "REJECT")
	}
	r.params(args.RejectWith, "--reject-with", args.ICMPType, icmpFlag)
	r.extension("comment", false, args.Comment, "--comment")
	return r.words
}

func manageTables(h *module.Handle, args *iptablesArgs) *value.Dict {
	jump := args.Jump
	if logs := args.LogPrefix+args.LogLevel != ""; logs && jump == "" {
		jump = "LOG"
	} else if logs && jump != "LOG" {
		h.Fail("Logging options can only be used with the LOG jump target.")
	}
	if args.IPVersion == "both" && args.ICMPType != "" && args.State == "present" {
		h.Fail("icmp_type cannot be used with ip_version both, since IPv4 and IPv6 number their types differently. Write a task for each.")
	}
	var icmpFlags []string
	changed := false
	for _, family := range [...]struct{ version, program, icmpFlag string }{{"ipv4", "iptables", "--icmp-type"}, {"ipv6", "ip6tables", "--icmpv6-type"}} {
		if version := args.IPVersion; version == family.version || version == "both" {
			changed = (tables{h, args, h.Require(family.program)}).apply(buildRule(args, jump, family.icmpFlag)) || changed
			icmpFlags = append(icmpFlags, family.icmpFlag)
		}
	}
	return module.Fields("changed", changed, "failed", false, "rule", strings.Join(buildRule(args, args.Jump, strings.Join(icmpFlags, " ")), " "),
		"ip_version", args.IPVersion, "table", args.Table, "chain", args.Chain, "flush", args.Flush, "state", args.State,
		"chain_management", args.ChainManagement, "wait", args.Wait)
}

// tables is the firewall of one IP version.
type tables struct {
	*module.Handle
	args    *iptablesArgs
	program string
}

func (t tables) command(verb string, rest []string) []string {
	args := []string{t.program, "-t", t.args.Table, verb}
	if t.args.Chain.Given {
		args = append(args, t.args.Chain.V)
	}
	if verb == "-I" && t.args.RuleNum != "" {
		args = append(args, t.args.RuleNum)
	}
	return t.Expanded(slices.Concat(args, platform.Option("-w", t.args.Wait), rest)...)
}

func (t tables) apply(rule []string) (changed bool) {
	present, verb := t.args.State == "present", ""
	listing := module.Command{Args: t.command("-L", platform.Flag("--numeric", t.args.Numeric)), Effect: module.Consults}
	switch {
	case t.args.Flush:
		changed, verb, rule = true, "-F", nil
	case t.args.Policy.Given:
		heading, _, _ := strings.Cut(t.MustRun(listing).Stdout, "\n")
		if !strings.Contains(heading, "(policy ") {
			t.Fail("Can't detect current policy")
		}
		changed, verb, rule = !strings.Contains(heading, "(policy "+t.args.Policy.V+")"), "-P", []string{t.args.Policy.V}
	case rule == nil:
		if changed, verb = (t.Run(listing).Code == 0) != present, "-X"; present {
			verb = "-N"
		}
		if !t.args.ChainManagement {
			return changed
		}
	default:
		if changed, verb = (t.Query(t.command("-C", rule)...).Code == 0) != present, "-D"; present {
			verb = "-" + strings.ToUpper(t.args.Action[:1])
		}
	}
	if changed && !t.Check {
		t.MustRun(module.Command{Args: t.command(verb, rule)})
	}
	return changed
}
