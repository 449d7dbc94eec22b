package firewall

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

var ufwSpec = module.Spec{
	Name:  "community.general.ufw",
	Doc:   "Switches ufw on and off, and sets its rules, policies and logging.",
	Check: true,
	Params: []argspec.Param{
		{Name: "state", Choices: []string{"enabled", "disabled", "reloaded", "reset"}, Doc: "What the firewall is to do."},
		{Name: "default", Aliases: []string{"policy"}, Choices: []string{"allow", "deny", "reject"}, Doc: "The policy for `direction`."},
		{Name: "logging", Choices: []string{"full", "high", "low", "medium", "off", "on"}, Doc: "How much it logs."},
		{Name: "rule", Choices: []string{"allow", "deny", "limit", "reject"}, Doc: "What a rule does."},
		{Name: "direction", Choices: []string{"in", "incoming", "out", "outgoing", "routed"}, Doc: "The traffic that the rule or policy is for."},
		{Name: "delete", Type: argspec.Bool, Default: false, Doc: "Remove the rule."},
		{Name: "route", Type: argspec.Bool, Default: false, Doc: "The rule is for forwarded packets."},
		{Name: "insert", Type: argspec.Int, Doc: "The rule's place."},
		{Name: "insert_relative_to", Default: "zero", Choices: []string{"zero", "first-ipv4", "last-ipv4", "first-ipv6", "last-ipv6"},
			Doc: "The rule that `insert` counts from."},
		{Name: "interface", Aliases: []string{"if"}, Doc: "The interface, in `direction`."},
		{Name: "interface_in", Aliases: []string{"if_in"}, Doc: "The interface that packets come in by."},
		{Name: "interface_out", Aliases: []string{"if_out"}, Doc: "The interface that they leave by."},
		{Name: "from_ip", Aliases: []string{"from", "src"}, Default: "any", Doc: "The source address."},
		{Name: "from_port", Doc: "The source port."},
		{Name: "to_ip", Aliases: []string{"dest", "to"}, Default: "any", Doc: "The destination address."},
		{Name: "to_port", Aliases: []string{"port"}, Doc: "The destination port."},
		{Name: "proto", Aliases: []string{"protocol"}, Choices: []string{"ah", "any", "esp", "ipv6", "tcp", "udp", "gre", "igmp", "vrrp"}, Doc: "The protocol."},
		{Name: "name", Aliases: []string{"app"}, Doc: "An application's profile."},
		{Name: "log", Type: argspec.Bool, Default: false, Doc: "Log the new connections that match."},
		{Name: "comment", Doc: "A comment on the rule."},
	},
	Rules: argspec.Rules{
		MutuallyExclusive: [][]string{{"name", "proto", "logging"}, {"direction", "interface_in"}, {"direction", "interface_out"}},
		RequiredOneOf:     [][]string{{"state", "default", "rule", "logging"}},
		RequiredBy:        []argspec.Requirement{{Param: "interface", Needs: []string{"direction"}}},
	},
	Result:        &ir.Record{Name: "ufw", Fields: []ir.Field{{Name: "commands", Type: ir.Strs}}},
	TestedAgainst: "a stand-in for ufw",
	Run:           manageUFW,
}

// ufw tells a change by the status and the rules before and after; check mode has to predict it.
type ufw struct {
	*module.Handle
	program, status string
	commands        []string
}

func (u *ufw) run(effect module.Effect, args ...string) string {
	args = append([]string{u.program}, slices.DeleteFunc(args, func(word string) bool { return word == "" })...)
	u.commands = append(u.commands, shlex.Join(args...))
	out := u.Run(module.Command{Args: u.Expanded(args...), Effect: effect})
	if out.Code != 0 {
		u.Fail(cmp.Or(out.Stderr, out.Stdout), "commands", u.commands)
	}
	return out.Stdout
}

func (u *ufw) change(args ...string) {
	if !u.Check {
		u.run(module.Changes, args...)
	}
}

// tuples picks the lines in which ufw records its rules.
func tuples(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return !strings.HasPrefix(line, "### tuple") })
}

func storedRules() []string {
	var rules []string
	for _, dir := range []string{"/lib/ufw/", "/etc/ufw/", "/var/lib/ufw/"} {
		rules = slices.Concat(rules, tuples(platform.Root.Text(dir+"user.rules")), tuples(platform.Root.Text(dir+"user6.rules")))
	}
	return rules
}

func manageUFW(h *module.Handle) *value.Dict {
	platform.SpeakPlainly(h)
	u, direction := &ufw{Handle: h, program: h.Require("ufw")}, h.Str("direction")
	switch forRules := direction == "in" || direction == "out"; {
	case h.Given("default") && forRules:
		h.Fail(`For default, direction must be one of "outgoing", "incoming" and "routed", or direction must not be specified.`)
	case h.Given("rule") && !forRules && direction != "":
		h.Fail(`For rules, direction must be one of "in" and "out", or direction must not be specified.`)
	case h.Given("rule") && !h.Bool("route") && h.Given("interface_in") && h.Given("interface_out"):
		h.Fail("Only route rules can combine interface_in and interface_out")
	}
	u.status = u.run(module.Consults, "status", "verbose")
	rules, certain, predicted := storedRules(), false, false
	if state := h.Str("state"); state != "" {
		certain = state == "reloaded" || state == "reset"
		predicted = strings.Contains(u.status, " active") != (state == "enabled")
		u.change("-f", map[string]string{"enabled": "enable", "disabled": "disable", "reloaded": "reload", "reset": "reset"}[state])
	}
	if policy := h.Str("default"); policy != "" {
		traffic := " (" + cmp.Or(direction, "incoming") + ")"
		predicted = predicted || !platform.ContainsAny(u.status, policy+traffic, "disabled"+traffic)
		u.change("default", policy, direction)
	}
	if h.Given("rule") && h.Check {
		predicted = u.wouldChange(rules, u.run(module.Consults, append([]string{"--dry-run"}, u.ruleWords()...)...)) || predicted
	} else if h.Given("rule") {
		u.change(u.ruleWords()...)
	}
	if level := h.Str("logging"); level != "" {
		certain = certain || !platform.ContainsAny(u.status, "Logging: "+level, "Logging: on ("+level+")")
		u.change("logging", level)
	}
	if h.Check {
		return module.Fields("changed", certain || predicted, "commands", u.commands)
	}
	status := u.run(module.Consults, "status", "verbose")
	return module.Fields("changed", certain || status != u.status || !slices.Equal(rules, storedRules()),
		"commands", u.commands, "msg", strings.TrimRight(status, " \n"))
}

func (u *ufw) ruleWords() []string {
	h := u.Handle
	words := platform.Flags(h, "route", "route", "delete", "delete")
	if place, ok := u.place(); ok {
		words = append(words, "insert", strconv.Itoa(place))
	}
	words = append(words, h.Str("rule"), h.Str("direction"))
	add := func(pairs ...string) {
		for i := 0; i < len(pairs); i += 2 {
			if text := h.Str(pairs[i]); text != "" {
				words = append(append(words, strings.Fields(pairs[i+1])...), text)
			}
		}
	}
	add("interface", "on", "interface_in", "in on", "interface_out", "out on")
	words = append(words, platform.Flags(h, "log", "log")...)
	add("from_ip", "from", "from_port", "port", "to_ip", "to", "to_port", "port", "proto", "proto", "name", "app", "comment", "comment")
	return words
}

// place is the number to insert at. ufw takes none beyond its last rule, where a rule is appended instead.
func (u *ufw) place() (int, bool) {
	if !u.Given("insert") || u.Bool("delete") {
		return 0, false
	} else if u.Str("insert_relative_to") == "zero" {
		return u.Int("insert"), true
	}
	last, last4 := 0, 0
	for line := range strings.Lines(u.run(module.Consults, "status", "numbered")) {
		if strings.HasPrefix(line, "[") {
			if last++; !strings.Contains(line, "(v6)") {
				last4 = last
			}
		}
	}
	place := u.Int("insert") + map[string]int{"first-ipv4": 1, "last-ipv4": max(last4, 1), "first-ipv6": last4 + 1,
		"last-ipv6": max(last, last4+1)}[u.Str("insert_relative_to")]
	return place, place <= last
}

// wouldChange reads a dry run, which prints the rules of only the IP versions that it touches.
func (u *ufw) wouldChange(rules []string, dryRun string) bool {
	if lines := strings.Count(dryRun, "\n"); lines > 0 && strings.Count(dryRun, "Skipping") == lines {
		return false
	}
	after := tuples(dryRun)
	for _, param := range []string{"from_ip", "to_ip"} {
		if own, ok := leadingAddress(u.Str(param)); ok {
			ofOtherVersion := func(tuple string) bool {
				return !slices.ContainsFunc(strings.Fields(tuple), func(word string) bool {
					address, ok := leadingAddress(word)
					return ok && address.Is4() == own.Is4()
				})
			}
			return !slices.Equal(slices.DeleteFunc(slices.Clone(rules), ofOtherVersion), slices.DeleteFunc(after, ofOtherVersion))
		}
	}
	return !slices.Equal(rules, after)
}

func leadingAddress(word string) (netip.Addr, bool) {
	word, _, _ = strings.Cut(word, "/")
	address, err := netip.ParseAddr(word)
	return address, err == nil
}
